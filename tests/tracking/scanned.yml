# `@track` as a scan reads it. `job.py` follows `import crm` and `from datalineage import track`.
# raw.orders has id, status, amount and note. raw.people has id and name.

any way to import it:
  job.py: |
    import datalineage, datalineage as dl
    from datalineage import track as follow
    from datalineage.tracking import track as deep
    alias = track
    @dl.track(reads={"raw.orders": ["amount"]})
    def a(): crm.sync()
    @follow(reads={"raw.orders": ["amount"]})
    def b(): crm.sync()
    @datalineage.track(reads={"raw.orders": ["amount"]})
    def c(): crm.sync()
    @deep(reads={"raw.orders": ["amount"]})
    def d(): crm.sync()
    @alias(reads={"raw.orders": ["amount"]})
    def e(): crm.sync()
  drop:
    amount: {job:a: breaking, job:b: breaking, job:c: breaking, job:d: breaking, job:e: breaking}
    note: {}

passed on by a module of the project:
  files:
    lineage.py: from datalineage import track
    other.py: |
      import crm
      from lineage import track
      @track(reads={"raw.orders": ["amount"]})
      def a(): crm.sync()
  drop:
    amount: {job:a: breaking}

imported by a star:
  files:
    other.py: |
      from datalineage import *
      @track(reads={"raw.orders": ["amount"]})
      def a(): pass
  drop:
    amount: {job:a: breaking}

imported where it is installed:
  files:
    other.py: |
      try:
          from datalineage import track
      except ImportError:
          def track(**_):
              return lambda function: function
      @track(reads={"raw.orders": ["amount"]})
      def a(): pass
  drop:
    amount: {job:a: breaking}

another library's track is not ours:
  files:
    other.py: |
      import pandas
      from datalineage_extras import track
      @track(reads={"raw.orders": ["amount"]})
      def a(): pass
  drop:
    amount: {}

called as a function:
  job.py: |
    def a(): crm.sync()
    def b(): crm.sync()
    a = track(reads={"raw.orders": ["amount"]})(a)
    track(b, reads={"raw.orders": ["status"]})()
  drop:
    amount: {job:a: breaking}
    status: {job:b: breaking}

kept in a variable:
  job.py: |
    on_orders = track(reads={"raw.orders": ["amount"]})
    @on_orders
    def a(): crm.sync()
  drop:
    amount: {job:a: breaking}

behind a team's own decorator:
  job.py: |
    from functools import partial
    def job(*columns):
        return track(reads={"raw.orders": columns}, owner="data")
    ours = partial(track, owner="data")
    @job("amount")
    def a(): crm.sync()
    @ours(reads={"raw.orders": ["status"]})
    def b(): crm.sync()
  drop:
    amount: {job:a: breaking}
    status: {job:b: breaking}

bare:
  job.py: |
    @track
    def a(cursor): cursor.execute("select amount from raw.orders")
    @track()
    def b(cursor): cursor.execute("select status from raw.orders")
  drop:
    amount: {job:a: breaking}
    status: {job:b: breaking}
    note: {}

methods that nothing calls:
  job.py: |
    class Export:
        TABLE = "raw.orders"
        def __init__(self):
            self.query = "select note from raw.orders"
        @track(reads={TABLE: ["amount"]})
        def a(self, cursor): cursor.execute(self.query)
        @classmethod
        @track(reads={TABLE: ["status"]})
        def b(cls, cursor): cursor.execute(f"select id from {cls.TABLE}")
        @track(reads={TABLE: ["status"]})
        @staticmethod
        def c(): crm.sync()
  drop:
    amount: {job:a: breaking}
    note: {job:a: breaking}
    id: {job:b: breaking}
    status: {job:b: breaking, job:c: breaking}

methods get their object and their arguments:
  job.py: |
    class Export:
        def __init__(self, table): self.table = table
        @track
        def a(self, column): crm.cursor().execute(f"select {column} from {self.table}")
        @classmethod
        @track
        def b(cls, column): crm.cursor().execute(f"select {column} from raw.orders")
        @track
        @staticmethod
        def c(column): crm.cursor().execute(f"select {column} from raw.orders")
    export = Export("raw.orders")
    export.a("amount"), Export.b("status"), export.c("note")
  drop:
    amount: {job:a: breaking}
    status: {job:b: breaking}
    note: {job:c: breaking}
    id: {}

stacked with other decorators:
  job.py: |
    import functools, tenacity
    def logged(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, **kwargs)
        return wrapper
    @track(reads={"raw.orders": ["amount"]})
    @logged
    def a(): crm.cursor().execute("select note from raw.orders")
    @logged
    @track(reads={"raw.orders": ["amount"]})
    def b(): crm.sync()
    @tenacity.retry(stop=3)
    @track(reads={"raw.orders": ["amount"]})
    @functools.cache
    def c(): crm.sync()
  drop:
    amount: {job:a: breaking, job:b: breaking, job:c: breaking}
    note: {job:a: breaking}

over a decorator from another module:
  files:
    retries.py: |
      from functools import wraps
      def retried(function):
          @wraps(function)
          def wrapper(*args, **kwargs):
              return function(*args, **kwargs)
          return wrapper
  job.py: |
    from retries import retried
    @track(reads={"raw.orders": ["amount"]})
    @retried
    def a(): crm.sync()
  drop:
    amount: {job:a: breaking}

as Airflow's tasks:
  job.py: |
    from airflow.decorators import dag, task
    from airflow.operators.python import PythonOperator
    @task
    @track(reads={"raw.orders": ["amount"]})
    def a(): crm.sync()
    @track(reads={"raw.orders": ["status"]})
    @task
    def b(): crm.cursor().execute("select id from raw.orders")
    @track(reads={"raw.orders": ["note"]})
    def c(): crm.sync()
    @dag
    def nightly():
        a() >> b.override(task_id="x")() >> PythonOperator(task_id="c", python_callable=c)
    nightly()
  drop:
    amount: {job:a: breaking, dag:nightly: breaking}
    status: {job:b: breaking, dag:nightly: breaking}
    id: {job:b: breaking, dag:nightly: breaking}
    note: {job:c: breaking, dag:nightly: breaking}

as a task of Prefect or Celery:
  job.py: |
    from prefect import task
    @task
    @track
    def a(column): crm.cursor().execute(f"select {column} from raw.orders")
    a.submit("amount")
  drop:
    amount: {job:a: breaking}
    note: {}

as a command, an asset or a context manager:
  job.py: |
    import click, contextlib, dagster
    @click.command()
    @click.option("--day")
    @track
    def a(day): crm.cursor().execute("select amount from raw.orders where id = %s", [day])
    @dagster.asset
    @track(reads={"raw.orders": ["status"]})
    def b(): crm.sync()
    @contextlib.contextmanager
    @track(reads={"raw.orders": ["note"]})
    def c(): yield crm.sync()
    a()
  drop:
    amount: {job:a: breaking}
    status: {job:b: breaking}
    note: {job:c: breaking}

over a decorator that gives an object:
  job.py: |
    class Retried:
        def __init__(self, function): self.function = function
        def __call__(self): return self.function()
    @track(reads={"raw.orders": ["amount"]}, name="a")
    @Retried
    def a(): crm.cursor().execute("select note from raw.orders")
  drop:
    amount: {job:a: breaking}
    note: {job:a: breaking}
    id: {}

constants from other modules:
  files:
    tables.py: |
      import enum
      SCHEMA = "raw"
      ORDERS = f"{SCHEMA}.orders"
      MONEY = ("amount",)
      DECLARED = dict(reads={ORDERS: {"status"}}, name="named")
      class Table(str, enum.Enum):
          PEOPLE = "raw.people"
  job.py: |
    import tables
    from tables import MONEY, Table
    @track(reads={tables.ORDERS: ["id", *MONEY]})
    def a(): crm.sync()
    @track(**tables.DECLARED)
    def b(): crm.sync()
    @track(reads=[Table.PEOPLE])
    def c(): crm.sync()
  drop:
    amount: {job:a: breaking}
    status: {job:named: breaking}
    note: {}
    raw.people.name: {job:c: unknown}

a table with no columns may lose any:
  job.py: |
    @track(reads=["raw.orders"], writes=["mart.totals"])
    def a(): crm.sync()
    @track(reads="RAW.PEOPLE")
    def b(): crm.sync()
    @track(reads={"raw.people": []})
    def c(): crm.sync()
    @track(reads={"raw.people": ["*"]})
    def d(): crm.sync()
  drop:
    amount: {job:a: unknown, mart.totals: unknown}
    raw.people.name: {job:b: unknown, job:c: unknown, job:d: unknown}

columns that are not known may be any:
  job.py: |
    @track(reads={"raw.orders": crm.columns()})
    def a(): crm.sync()
    @track(reads={"raw.orders": ["amount", *crm.columns()]})
    def b(): crm.sync()
  drop:
    amount: {job:a: unknown, job:b: breaking}
    note: {job:a: unknown, job:b: unknown}
    raw.people.name: {}

a table that is known in part:
  job.py: |
    import os
    @track(reads={f"{os.environ['SCHEMA']}.orders": ["amount"]})
    def a(): crm.sync()
  affected:
    amount: [job:a]
    note: []

either of two declarations:
  job.py: |
    @track(reads={"raw.orders": ["amount"]} if crm.is_new() else {"raw.people": ["name"]})
    def a(): crm.sync()
  drop:
    amount: {job:a: breaking}
    raw.people.name: {job:a: breaking}
    note: {}

a pair of tables is not a table and its column:
  job.py: |
    @track(reads=[("raw.orders", "raw.people")])
    def a(): crm.sync()
    @track(reads=[("raw.orders", ["amount"])])
    def b(): crm.sync()
  drop:
    amount: {job:a: unknown, job:b: breaking}
    raw.people.name: {job:a: unknown}

a body that reads a table by name does not hide a declared column:
  job.py: |
    @track(reads={"raw.orders": ["amount"]})
    def a(cursor): cursor.execute("select status from raw.orders")
  drop:
    amount: {job:a: breaking}
    status: {job:a: breaking}
    note: {}

a body that also runs SQL that we cannot read:
  job.py: |
    @track(reads=["raw.orders"])
    def a(cursor):
        cursor.execute("select count(*) from raw.orders")
        cursor.execute(crm.query())
  drop:
    amount: {job:a: unknown}
    raw.people.name: {}

with nothing declared, SQL that we cannot read is a gap:
  job.py: |
    @track
    def a(): crm.cursor().execute(crm.query())
    a()
  gaps: {job:a: [dynamic]}

written columns:
  files:
    next.sql: create table mart.next as select name from raw.people
  job.py: |
    @track(reads={"raw.orders": ["amount"]}, writes={"raw.people": ["name"]})
    def a(): crm.sync()
  affected:
    raw.people.name: [job:a, mart.next]
    raw.people.id: []
    amount: [job:a, mart.next, raw.people]

a table that is written with no columns may lose any:
  job.py: |
    @track(writes=["raw.people"])
    def a(): crm.sync()
  affected:
    raw.people.name: [job:a]

what the body reads reaches what is only declared as written:
  files:
    next.sql: create table mart.next as select total from crm.totals
  job.py: |
    @track(reads=["raw.orders"], writes=["crm.totals"])
    def a(cursor):
        cursor.execute("select amount from raw.orders")
        crm.upload(cursor.fetchone()[0])
  logic:
    amount: {job:a: indirect, crm.totals: indirect, mart.next: indirect}
    note: {}

what is only declared as read reaches what the body writes:
  job.py: |
    @track(reads={"raw.orders": ["amount"]}, writes=["crm.totals"])
    def a(cursor):
        cursor.execute("insert into crm.totals (total) values (%s)", [crm.total()])
  logic:
    amount: {job:a: indirect, crm.totals: indirect}

files join jobs:
  job.py: |
    from pathlib import Path
    @track(reads={"raw.orders": ["amount"]}, writes=["s3://lake/totals/", Path("out") / "totals.csv"])
    def a(): crm.sync()
    @track(reads={"s3a://lake/totals/day=1": ["total"]})
    def b(): crm.sync()
    @track(reads={"out/totals.csv": ["total"]})
    def c(): crm.sync()
  logic:
    amount: {job:a: indirect, job:b: indirect, job:c: indirect, "s3://lake/totals": indirect, out/totals.csv: indirect}

generators, and functions made in a loop:
  job.py: |
    @track(reads={"raw.orders": ["amount"]})
    async def a(): yield crm.row()
    for column in ("status", "note"):
        @track(reads={"raw.orders": [column]}, name=f"load_{column}")
        def load(): yield crm.row()
  drop:
    amount: {job:a: breaking}
    status: {job:load_status: breaking}
    note: {job:load_note: breaking}

inside a function that nothing calls:
  job.py: |
    def register():
        @track(reads={"raw.orders": ["amount"]})
        def a(): crm.sync()
  drop:
    amount: {job:a: breaking}

called from two other files:
  files:
    one.py: "from job import a\na('raw.orders', 'amount')"
    two.py: "from job import a\na('raw.people', 'id')"
  job.py: |
    @track(writes=["crm.totals"])
    def a(table, column): print(crm.cursor().execute(f"select {column} from {table}").fetchall())
  drop:
    amount: {job:one: breaking}
    raw.people.id: {job:two: breaking}
    raw.people.name: {}

a misspelt argument is a gap on the tables that it names:
  job.py: |
    @track(read=["raw.orders"])
    def a(): crm.sync()
    @track(["raw.orders"])
    def b(): crm.sync()
  drop:
    amount: {job:a: unknown, job:b: unknown}
    raw.people.name: {}

tables that are not known are a gap:
  job.py: |
    @track(reads=crm.tables())
    def a(): crm.sync()
    @track(**crm.declared())
    def b(): crm.sync()
  gaps: {job:a: [dynamic], job:b: [dynamic]}
