# Pull requests. A file that is a list is its text before and after. Each case also has raw.orders (id, status, amount,
# note), a `db.run`, and the tables `ids` and `amounts`, which read those columns of mart.t. `want` has those not safe.

a column leaves a constant in a sibling module:
  files:
    names.py: ["COLUMNS = ['id', 'amount']", "COLUMNS = ['id']"]
    job.py: &named |
      from db import run
      from names import COLUMNS
      run(f"create table mart.t as select {', '.join(COLUMNS)} from raw.orders")
  want: {amounts: breaking}

a column is added to it:
  files: {job.py: *named, names.py: ["COLUMNS = ['id', 'amount']", "COLUMNS = ['id', 'amount', 'note']"]}
  want: {}

a list becomes a tuple:
  files: {job.py: *named, names.py: ["COLUMNS = ['id', 'amount']", "# All of them\nCOLUMNS = ('id', 'amount')"]}
  want: {}

the module that holds it is deleted:
  files: {job.py: *named, names.py: ["COLUMNS = ['id', 'amount']", null]}
  want: {ids: unknown, amounts: unknown}

a filter is edited in YAML:
  files:
    c.yml: ["where: id > 1", "where: id > 2"]
    job.py: &configured |
      import yaml
      from db import run
      run("create table mart.t as select id, amount from raw.orders where " + yaml.safe_load(open("c.yml"))["where"])
  want: {ids: indirect, amounts: indirect}

another key is edited in YAML:
  files: {job.py: *configured, c.yml: ["where: id > 1\nemail: a", "email: b\nwhere: id > 1"]}
  want: {}

production's section is edited, and the default is another:
  files:
    c.json: ['{"dev": "amount", "prod": "amount"}', '{"dev": "amount", "prod": "amount * 2"}']
    job.py: |
      import json, os
      from db import run
      value = json.load(open("c.json"))[os.getenv("ENV", "dev")]
      run(f"create table mart.t as select id, {value} as amount from raw.orders")
  want: {amounts: indirect}

an INI file is edited:
  files:
    c.ini: ["[t]\ncolumns = id, amount", "[t]\ncolumns = id, amount as total"]
    job.py: |
      import configparser
      from db import run
      c = configparser.ConfigParser()
      c.read("c.ini")
      run(f"create table mart.t as select {c['t']['columns']} from raw.orders")
  want: {amounts: breaking}

a SQL file that is opened by path is edited:
  files:
    q/t.sql: ["select id, amount from raw.orders", "select id, amount + 1 as amount from raw.orders"]
    job.py: "from db import run\nrun('create table mart.t as ' + open('q/t.sql').read())"
  want: {amounts: indirect}

SQL moves into a helper:
  files:
    job.py:
      - "from db import run\nrun('create table mart.t as select id, amount from raw.orders')"
      - |
        from db import run
        def build(name, *columns):
            run("create table mart.{} as select {} from raw.orders".format(name, ", ".join(columns)))
        build("t", "id", "amount")
  want: {}

a base class is edited:
  files:
    base.py: ["class Base:\n    scale = 1", "class Base:\n    scale = 100"]
    job.py: |
      from base import Base
      from db import run
      class Job(Base):
          def go(self):
              run(f"create table mart.t as select id, amount * {self.scale} as amount from raw.orders")
      Job().go()
  want: {amounts: indirect}

an argument's default is edited:
  files:
    lib.py:
      - "def query(least=0):\n    return f'select id, amount from raw.orders where amount > {least}'"
      - "def query(least=5):\n    return f'select id, amount from raw.orders where amount > {least}'"
    job.py: "import db, lib\ndb.run('create table mart.t as ' + lib.query())"
  want: {ids: indirect, amounts: indirect}

a numeric option's default is edited:
  files:
    days.py: ["DAYS = 7", "DAYS = 30"]
    job.py: |
      import argparse, db, days
      parser = argparse.ArgumentParser()
      parser.add_argument("--days", type=int, default=days.DAYS)
      db.run(f"create table mart.t as select id, amount from raw.orders where id > {parser.parse_args().days}")
  want: {ids: unknown, amounts: unknown}

a wrapper rewrites what it is given:
  files:
    wrap.py:
      - "import db\ndef save(name, sql):\n    db.run(f'create table {name} as {sql}')"
      - "import db\ndef save(name, sql):\n    db.run(f'create table {name} as select distinct * from ({sql})')"
    job.py: "import wrap\nwrap.save('mart.t', 'select id, amount from raw.orders')"
  want: {ids: indirect, amounts: indirect}

a statement comes under a flag:
  files:
    job.py:
      - "import db, sys\ndb.run('create table mart.t as select id, amount from raw.orders')"
      - "import db, sys\nif sys.argv[1]:\n    db.run('create table mart.t as select id, amount from raw.orders')"
  want: {ids: unknown, amounts: unknown}

an unused wrapper is added to a module that the job imports:
  files:
    lib.py: ["from db import run", "from db import run\ndef go(sql):\n    run(sql)"]
    job.py: "import lib\nlib.run('create table mart.t as select id, amount from raw.orders')"
  want: {}

one Dagster asset of two is edited:
  files:
    floor.py: ["FLOOR = 1", "FLOOR = 2"]
    job.py: |
      import dagster as dg, db, floor
      @dg.asset
      def t():
          db.run("create table mart.t as select id, amount from raw.orders")
      @dg.asset
      def u():
          db.run(f"create table mart.u as select id from raw.orders where id > {floor.FLOOR}")
  want: {}

a Prefect flow passes its task other columns:
  files:
    columns.py: ["ALL = 'id, amount'", "ALL = 'amount'"]
    job.py: |
      import columns, db
      from prefect import flow, task
      @task
      def build(names):
          db.run(f"create table mart.t as select {names} from raw.orders")
      @flow
      def nightly():
          build.submit(columns.ALL)
  want: {ids: breaking}
