# Each case also has raw.orders (id, status, amount, note) and raw.people (id, name). Under `drop`, a column of
# raw.orders, or of the table that it names, has every asset that is not safe.

constants from a sibling module, format and percent:
  files:
    lib/names.py: |
      class Tables:
          orders = "{}.{t}".format("raw", t="orders")
    job.py: |
      import psycopg2
      from lib.names import Tables
      psycopg2.connect("").cursor().execute("select %s from %s where status = %%s" % ("amount", Tables.orders), [1])
  drop: {amount: {job:job: breaking}, status: {job:job: breaking}, note: {}}

both sides of a condition that is decided at run time:
  files:
    job.py: |
      import os, sqlite3
      sql = "select id from raw.orders"
      if os.getenv("MODE", "all") == "paid":
          sql += " where status = 'paid'"
      else:
          sql += " where amount > 0"
      sqlite3.connect("x").execute(sql)
  drop: {amount: {job:job: breaking}, status: {job:job: breaking}, note: {}}

a counter in a loop does not decide a condition:
  files:
    job.py: |
      import sqlite3, sys
      seen, count = [], 0
      for line in sys.stdin:
          if count > 3:
              sqlite3.connect("x").execute("select amount from raw.orders")
          count += 1
          seen.append(line)
      if len(seen) > 5:
          sqlite3.connect("x").execute("select status from raw.orders")
  drop: {amount: {job:job: breaking}, status: {job:job: breaking}, note: {}}

a branch that constants rule out is not run:
  files:
    job.py: |
      import sqlite3
      def load(full=False):
          sqlite3.connect("x").execute("select note from raw.orders" if full else "select id from raw.orders")
      load()
  drop: {id: {job:job: breaking}, note: {}}

a partly known name matches by its known part:
  files:
    job.py: |
      import os
      from google.cloud import bigquery
      bigquery.Client().query(f"select amount from `{os.environ['DATASET']}.orders`")
  drop: {amount: {job:job: breaking}, note: {}}

an unknown clause taints only the table that it is on:
  files:
    job.py: |
      import sqlite3, sys
      sqlite3.connect("x").execute(f"select id from raw.orders {sys.argv[1]}")
  drop: {note: {job:job: unknown}, raw.people.name: {}}

an unknown method taints only its frame:
  files:
    job.py: |
      import pandas as pd
      pd.read_sql("select id, amount from raw.orders", con).frobnicate().to_sql("x", con, "mart")
      print(pd.read_sql("select * from raw.people", con)["id"])
  drop: {note: {}, raw.people.name: {}}
  logic: {amount: {job:job: unknown, mart.x: unknown}}

a frame that escapes:
  files:
    job.py: |
      import pandas as pd, vendor
      vendor.upload(pd.read_sql("select * from raw.orders", con))
  drop: {note: {job:job: unknown}, raw.people.name: {}}

a function that nothing calls:
  files:
    assets.py: |
      from dagster import asset
      @asset
      def totals(database):
          with database.get_connection() as conn:
              conn.execute("create table mart.totals as select sum(amount) as n from raw.orders")
      def run(cursor, sql):
          cursor.execute(sql)
  drop: {amount: {job:totals: breaking, mart.totals: indirect}, note: {}}

one writer's failure is not another's:
  files:
    ddl.sql: create table mart.all (id int, amount int)
    a.py: |
      import duckdb
      duckdb.execute("insert into mart.all (id, amount) select id, amount from raw.orders")
    b.py: |
      import duckdb
      duckdb.execute("insert into mart.all (id) select id from raw.people")
  drop:
    amount: {job:a: breaking, mart.all: indirect}
    mart.all.amount: {job:a: breaking}

what a broken script would have written is below it:
  files:
    job.py: |
      import pandas as pd
      orders = pd.read_sql("select * from raw.orders", con)
      assert orders["amount"].min() > 0
      orders[["id"]].to_sql("ids", con, schema="mart")
  drop: {amount: {job:job: breaking, mart.ids: indirect}, note: {}}

two results with one name:
  files:
    job.py: |
      print(cur.execute("select id from raw.people").fetchall())
      print(cur.execute("select p.id, o.id from raw.people p, raw.orders o").fetchall())
  logic: {id: {job:job: indirect}}

only the tasks after a broken one are held up:
  files:
    dags/d.py: |
      from airflow import DAG
      from airflow.utils.task_group import TaskGroup
      from airflow.providers.postgres.operators.postgres import PostgresOperator as Op
      dag = DAG("d")
      with TaskGroup("g", dag=dag) as first:
          Op(task_id="a", sql="create table mart.a as select amount from raw.orders", dag=dag)
      second = Op(task_id="b", sql="create table mart.b as select name from raw.people", dag=dag)
      Op(task_id="c", sql="create table mart.c as select id from raw.people", dag=dag)
      first >> second
  drop: {amount: {dag:d: breaking, mart.a: indirect, mart.b: indirect}}

templates with loops, conditions and variables:
  files:
    airflow_variables.json: '{"schema": "raw"}'
    dags/sql/q.sql: |
      select {% for c in params.columns %}{{ c }}{% if not loop.last %}, {% endif %}{% endfor %}
      from {{ var.value.schema }}.orders
      {% if dag_run.conf.get('paid') %} where status = 'paid' {% endif %}
    dags/d.py: |
      from airflow.sdk import DAG
      from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator
      with DAG("d"):
          SnowflakeOperator(task_id="q", sql="sql/q.sql", params={"columns": ["id", "amount"]})
  drop: {amount: {dag:d: breaking}, status: {dag:d: breaking}, note: {}}

a frame goes from task to task:
  files:
    dags/d.py: |
      from airflow.decorators import dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      @task
      def pull():
          return PostgresHook().get_pandas_df("select * from raw.orders")
      @task
      def total(orders):
          print(orders["amount"].sum())
      @dag
      def d():
          total(pull())
      d()
  drop: {amount: {dag:d: breaking}, note: {}}

a task's result that no task takes:
  files:
    dags/d.py: |
      from airflow.decorators import dag, task
      import pandas as pd
      @dag()
      def d():
          @task
          def pull():
              orders = pd.read_sql("select * from raw.orders", con)
              print(len(orders))
              return orders
          pull()
      d()
  drop: {note: {dag:d: indirect}}

assets, triggers and sensors put one DAG below another:
  files:
    dags/d.py: |
      from airflow.sdk import DAG, Asset
      from airflow.operators.all import *
      from airflow.operators.sql import SQLCheckOperator, TriggerDagRunOperator, ExternalTaskSensor
      with DAG("first"):
          SQLCheckOperator(task_id="a", sql="select amount from raw.orders", outlets=[Asset("s3://x")])
          TriggerDagRunOperator(task_id="b", trigger_dag_id="triggered")
      DAG("scheduled", schedule=[Asset("s3://x")])
      DAG("triggered")
      DAG("apart")
      with DAG("waiting"):
          ExternalTaskSensor(task_id="w", external_dag_id="first")
  drop: {amount: {dag:first: breaking, dag:scheduled: indirect, dag:triggered: indirect, dag:waiting: indirect}}

launches of dbt, a module and a SQL file:
  files:
    shop/dbt_project.yml: "name: shop"
    shop/models/paid.sql: "{{ config(tags=['money']) }} select amount from raw.orders"
    shop/models/notes.sql: select note from raw.orders
    etl/status.py: "import duckdb\nduckdb.sql('select status from raw.orders')"
    sql/ids.sql: select id from raw.orders
    dags/d.py: |
      from airflow import DAG
      from airflow.operators.bash import BashOperator, KubernetesPodOperator
      from cosmos import DbtDag, ProjectConfig, RenderConfig
      with DAG("shell"):
          BashOperator(task_id="a", bash_command="cd /x && dbt run -s tag:money; psql -f /opt/airflow/sql/ids.sql")
      with DAG("pod"):
          KubernetesPodOperator(task_id="a", cmds=["python"], arguments=["-m", "etl.status"])
      DbtDag(dag_id="cosmos", project_config=ProjectConfig("/x/shop"), render_config=RenderConfig(select=["notes"]))
  drop:
    amount: {paid: breaking, dag:shell: breaking}
    note: {notes: breaking, dag:cosmos: breaking}
    status: {job:etl/status: breaking, dag:pod: breaking}
    id: {dag:shell: breaking}

a dbt Python model:
  dialect: snowflake
  files:
    dbt_project.yml: "name: shop"
    models/base.sql: select * from raw.orders
    models/big.py: |
      def model(dbt, session):
          dbt.config(materialized="table")
          orders = dbt.ref("base").to_pandas()
          return orders[orders["amount"] > 9][["id", "status"]]
    models/ids.sql: select id from {{ ref('big') }}
  drop:
    amount: {base: indirect, big: breaking, ids: indirect}
    note: {base: indirect}

files match through partitions and an unknown root:
  files:
    write.py: |
      import sys
      spark.table("raw.orders").write.parquet(f"{sys.argv[1]}/silver/orders/dt={sys.argv[2]}")
    read.py: |
      import pandas as pd
      print(pd.read_parquet("s3://lake/silver/orders/*.parquet")["amount"])
  drop:
    amount: {job:write: indirect, "${}/silver/orders": indirect, job:read: breaking}

a Delta merge:
  dialect: databricks
  files:
    job.py: |
      from delta.tables import DeltaTable
      new = spark.table("raw.orders").alias("n")
      DeltaTable.forName(spark, "raw.people").alias("p").merge(new, "p.id = n.id").whenMatchedUpdate(
          set={"name": "n.note"}
      ).execute()
  drop: {note: {job:job: breaking, raw.people: indirect}, amount: {}}

a Databricks notebook:
  files:
    names.py: "# Databricks notebook source\nTABLE = 'raw.orders'"
    book.py: |
      # Databricks notebook source
      # MAGIC %run ./names

      # COMMAND ----------
      # MAGIC %sql
      # MAGIC select status from raw.orders

      # COMMAND ----------
      display(spark.table(TABLE).select("amount"))
  drop: {amount: {job:book: breaking}, status: {job:book: breaking}, note: {}}

SQLAlchemy's statements:
  files:
    job.py: |
      import sqlalchemy as sa
      people = sa.Table("people", sa.MetaData(schema="raw"), sa.Column("id"), sa.Column("name"))
      orders = sa.table("orders", sa.column("id"), sa.column("amount"), sa.column("note"), schema="raw")
      with sa.create_engine("postgresql://db").begin() as conn:
          conn.execute(sa.select(orders.c.id).where(orders.c.amount > 1)).all()
          conn.execute(sa.update(people).values(name="x"))
  drop:
    amount: {job:job: breaking, raw.people: indirect}
    note: {}
    raw.people.name: {job:job: breaking}

track with columns, and without:
  files:
    job.py: |
      import crm
      from datalineage import track
      @track(reads={"raw.orders": ["amount"]}, writes=["crm.totals"])
      def totals():
          crm.sync()
      @track(reads=["raw.people"])
      async def mail():
          crm.mail()
      @track(reads=["raw.orders"])
      def readable(cursor):
          cursor.execute("select status from raw.orders")
  drop:
    amount: {job:totals: breaking, crm.totals: indirect}
    status: {job:readable: breaking}
    note: {}
    raw.people.name: {job:mail: unknown}

a team's own functions, and an alias:
  files:
    datalineage.toml: |
      aliases = { "legacy.*" = "raw.*" }
      [functions]
      "acme.fetch" = { reads = "table" }
      "acme.store" = { writes = ["to", 1] }
    job.py: |
      from acme import fetch, store
      store(fetch("legacy.orders")[["amount"]], to="mart.amounts")
  drop: {amount: {job:job: breaking, mart.amounts: indirect}, note: {}}

code that does not parse:
  files:
    old.py: |
      print "starting"
      cursor.execute("select id from raw.orders")
  drop: {note: {job:old: unknown}, raw.people.name: {}}

a frame goes from one Dagster asset to the next:
  files:
    assets.py: |
      import dagster as dg, pandas as pd
      @dg.asset
      def totals(orders):
          return orders[["amount"]]
      @dg.asset(group_name="raw")
      def orders():
          return pd.read_sql("select * from raw.orders", con)
  drop:
    amount: {job:orders: indirect, "dagster://orders": indirect, job:totals: breaking, "dagster://totals": indirect}
    note: {job:orders: indirect, "dagster://orders": indirect}

a script takes the arguments that it is launched with:
  files:
    jobs/copy.py: |
      import argparse
      parser = argparse.ArgumentParser()
      parser.add_argument("--table", default="raw.people")
      def first[T](items: list[T]) -> T: return items[0]
      spark.table(first([parser.parse_args().table])).select("id").show()
    dags/d.py: |
      from airflow import DAG
      from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator as Submit
      with DAG("d"):
          Submit(task_id="a", application="/opt/jobs/copy.py", application_args=["--table", "raw.orders"])
  drop: {id: {job:jobs/copy: breaking, dag:d: breaking}, raw.people.id: {}}

rows as dictionaries, named tuples and executors:
  files:
    job.py: |
      import psycopg2
      from collections import namedtuple
      from concurrent.futures import ThreadPoolExecutor
      Check = namedtuple("Check", "table column")
      def run(check):
          cur = psycopg2.connect("").cursor()
          cur.execute(f"select * from {check.table}")
          for row in cur:
              print(dict(zip([d[0] for d in cur.description], row))[check.column])
      with ThreadPoolExecutor() as pool:
          pool.map(run, [Check("raw.orders", "amount")])
  drop: {amount: {job:job: breaking}, note: {}}

a method that checks what another has set:
  files:
    job.py: |
      class Report:
          def __init__(self):
              self.cursor = None
          def build(self):
              if self.cursor is None:
                  return
              self.cursor.execute("select amount from raw.orders")
  drop: {amount: {job:job: breaking}, note: {}}

an operator that we have not met, and a file that is only partly run:
  files:
    dags/q.sql: select 1 from raw.orders where id > 0; create table mart.notes as select note, note as again from raw.orders
    dags/d.py: |
      from airflow import DAG
      from vendor import ReportOperator
      with DAG("d"):
          ReportOperator(task_id="a", view={"q": "select amount from raw.orders"}, doc="select status from raw.orders")
          ReportOperator(task_id="b", sql=open("q.sql").read().split(";")[0])
  drop: {amount: {dag:d: breaking}, status: {}, note: {mart.notes: breaking}}

a table whose columns are listed at run time stays open:
  files:
    job.py: |
      import duckdb, sys
      duckdb.sql(f"create table ext.t (id int, {', '.join(f'{c} text' for c in sys.argv)})")
    reader.sql: create table mart.r as select colour from ext.t
  drop: {ext.t.colour: {mart.r: breaking}, ext.t.id: {}}

a job breaks with the procedures that it calls:
  files:
    procedures.sql: |
      create procedure etl.inner_step(day date) language plpgsql as $$
      begin insert into mart.totals (n) select sum(amount) from raw.orders; end $$;
      create procedure etl.load() language plpgsql as $$ begin call etl.inner_step(current_date); call etl.load(); end $$;
      create function etl.names() returns void language sql as $$ insert into mart.names select name from raw.people $$;
    dags/d.py: |
      from airflow import DAG
      from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
      with DAG("d"):
          SQLExecuteQueryOperator(task_id="t", sql="CALL etl.load()")
    a.py: |
      import psycopg2
      psycopg2.connect().cursor().callproc("etl.inner_step", ["2025-01-01"])
    b.py: |
      import psycopg2
      psycopg2.connect().cursor().execute("select etl.names()")
  drop:
    amount: {dag:d: breaking, job:a: breaking, mart.totals: breaking}
    raw.people.name: {job:b: breaking, mart.names: breaking}
    note: {}
  logic: {amount: {dag:d: indirect, job:a: indirect, mart.totals: indirect}}

a procedure that the project lacks may touch anything, unless it is the warehouse's own:
  dialect: tsql
  files:
    a.py: |
      import pyodbc
      pyodbc.connect().execute("exec @status = [dbo].[load orders] 1")
    b.py: |
      import pyodbc
      pyodbc.connect().execute("exec sp_updatestats")
  drop: {note: {job:a: unknown}}

a loop over a string:
  files:
    job.py: |
      import pandas as pd
      for letter in "st":
          print(pd.read_sql(f"select {letter}tatus from raw.orders" if letter == "s" else "select 1", c))
  drop: {status: {job:job: breaking}, note: {}}

a costly helper that only computes does not use up the job's budget:
  files:
    layout.py: |
      def score(text):
          total = 0
          for n in [0] * 400:
              for m in [1] * 400:
                  if text[n] > text[m]:
                      total += 1
          return total
    job.py: |
      import sys
      import pandas as pd
      from layout import score
      print(score(sys.argv[1]), pd.read_sql("select amount from raw.orders", c))
  drop: {amount: {job:job: breaking}, note: {}}

a costly helper that may reach data is a gap:
  files:
    job.py: |
      import sys
      import pandas as pd
      def score(text):
          for n in [0] * 400:
              for m in [1] * 400:
                  if text[n] > text[m]:
                      pass
          return pd.read_sql("select amount from raw.orders", c)
      print(score(sys.argv[1]))
  drop: {amount: {job:job: unknown}}

a known file may be the one that is written to an unknown path:
  files:
    dump.py: |
      import sys
      import pandas as pd
      pd.read_sql("select * from raw.orders", c).to_csv(sys.argv[1])
    use.py: |
      import pandas as pd
      print(pd.read_csv("s3://lake/orders.csv")["amount"])
    other.py: |
      import pandas as pd
      print(pd.read_parquet("s3://lake/other.parquet")["amount"])
  drop: {amount: {job:dump: indirect, "unknown://dump.py/argv.csv": indirect, job:use: unknown}}

an app that imports only Django:
  files:
    shop/models.py: |
      from django.db import models
      class Order(models.Model):
          amount = models.IntegerField()
          class Meta:
              db_table = '"raw"."orders"'
    report.py: |
      from shop.models import Order
      print(Order.objects.values("amount"))
  drop: {amount: {job:report: breaking}}

SQL and Python meet through files, in both directions:
  dialect: duckdb
  files:
    dump.py: |
      import pandas as pd
      frame = pd.read_sql("select * from raw.orders", c)
      frame.to_parquet("s3://lake/orders/day=1/part-0.parquet")
      frame.to_csv("out/a.csv")
      frame.to_csv("out/b.csv")
    totals.sql: create table mart.totals as select sum(amount) as n from read_parquet('s3://lake/orders/*/*.parquet')
    notes.sql: create table mart.notes as select note from 'out/a.csv'
    states.sql: create table mart.states as select status from read_csv(['out/a.csv', 'out/b.csv'], header = true)
    export.sql: copy (select * from raw.people) to 'out/people.parquet'
    names.py: |
      import pandas as pd
      print(pd.read_parquet("out/people.parquet")["name"])
  drop:
    amount: {job:dump: indirect, s3://lake/orders: indirect, out/a.csv: indirect, out/b.csv: indirect, mart.totals: breaking}
    note: {job:dump: indirect, s3://lake/orders: indirect, out/a.csv: indirect, out/b.csv: indirect, mart.notes: breaking}
    status: {job:dump: indirect, s3://lake/orders: indirect, out/a.csv: indirect, out/b.csv: indirect, mart.states: breaking}
    raw.people.name: {job:export: indirect, out/people.parquet: indirect, job:names: breaking}

a frame goes through an XCom as text:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      import pandas as pd
      from io import StringIO
      @dag()
      def d():
          @task
          def extract():
              return PostgresHook("w").get_df("select * from raw.a").to_json(orient="records")
          @task
          def load(payload):
              df = pd.read_json(StringIO(payload))
              df[["id", "amt"]].to_sql("b", PostgresHook("w").get_sqlalchemy_engine(), schema="mart", if_exists="replace")
          load(extract())
      d()
  drop:
    raw.a.amt: {dag:d: breaking, mart.b: indirect}
    raw.a.id: {dag:d: breaking, mart.b: indirect}

text goes through a bucket with the S3 hook:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      from airflow.providers.amazon.aws.hooks.s3 import S3Hook
      @dag()
      def d():
          @task
          def export():
              df = PostgresHook("w").get_pandas_df("select * from raw.a")
              S3Hook("aws").load_string(df.to_csv(index=False), key="x/a.csv", bucket_name="lake", replace=True)
          export()
      d()
    dags/e.py: |
      from airflow.sdk import DAG, dag, task
      import io
      import pandas as pd
      from airflow.providers.amazon.aws.hooks.s3 import S3Hook
      @dag()
      def e():
          @task
          def use():
              body = S3Hook("aws").read_key("x/a.csv", bucket_name="lake")
              print(pd.read_csv(io.StringIO(body))["amt"].sum())
          use()
      e()
  drop:
    raw.a.amt: {dag:e: breaking, dag:d: indirect, "s3://lake/x/a.csv": indirect}
    raw.a.note: {dag:d: indirect, "s3://lake/x/a.csv": indirect}

a buffer goes through a bucket with boto3:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import io, boto3
      df = pd.read_sql("select * from raw.a", engine)
      buf = io.BytesIO()
      df.to_parquet(buf, index=False)
      boto3.client("s3").put_object(Bucket="lake", Key="x/a.parquet", Body=buf.getvalue())
    etl/r.py: |
      import io, boto3
      import pandas as pd
      obj = boto3.client("s3").get_object(Bucket="lake", Key="x/a.parquet")
      df = pd.read_parquet(io.BytesIO(obj["Body"].read()))
      print(df.amt.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/w: indirect, "s3://lake/x/a.parquet": indirect}
    raw.a.note: {job:etl/w: indirect, "s3://lake/x/a.parquet": indirect}

a temporary file is uploaded:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      import tempfile
      from airflow.providers.amazon.aws.hooks.s3 import S3Hook
      @dag()
      def d():
          @task
          def export(ds=None):
              df = PostgresHook("w").get_pandas_df("select * from raw.a")
              with tempfile.NamedTemporaryFile(suffix=".parquet") as tmp:
                  df.to_parquet(tmp.name)
                  S3Hook("aws").load_file(tmp.name, key=f"a/dt={ds}/part.parquet", bucket_name="lake")
          export()
      d()
    jobs/r.py: |
      from pyspark.sql import SparkSession, functions as F
      spark = SparkSession.builder.getOrCreate()
      spark.read.parquet("s3a://lake/a/").select("amt").write.saveAsTable("mart.x")
  drop:
    raw.a.amt: {job:jobs/r: breaking, dag:d: indirect, "s3://lake/a/dt=${}/part.parquet": indirect, mart.x: indirect}
    raw.a.note: {dag:d: indirect, "s3://lake/a/dt=${}/part.parquet": indirect}

text is uploaded to a blob:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      from google.cloud import storage
      df = pd.read_sql("select * from raw.a", engine)
      storage.Client().bucket("lake").blob("x/a.csv").upload_from_string(df.to_csv(index=False), "text/csv")
    etl/r.py: |
      import pandas as pd
      print(pd.read_csv("gs://lake/x/a.csv").amt.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, "gs://lake/x/a.csv": indirect, job:etl/w: indirect}
    raw.a.note: {"gs://lake/x/a.csv": indirect, job:etl/w: indirect}

a client's COPY writes a file:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import psycopg2
      conn = psycopg2.connect("")
      with conn.cursor() as cur, open("data/a.csv", "w") as fh:
          cur.copy_expert("copy (select * from raw.a where id > 0) to stdout with csv header", fh)
    etl/r.py: |
      import csv
      with open("data/a.csv") as fh:
          print(sum(int(r["amt"]) for r in csv.DictReader(fh)))
  drop:
    raw.a.amt: {job:etl/r: breaking, data/a.csv: indirect, job:etl/w: indirect}
    raw.a.note: {data/a.csv: indirect, job:etl/w: indirect}
    raw.a.id: {job:etl/w: breaking, data/a.csv: indirect, job:etl/r: indirect}

a client's COPY loads a buffer:
  files:
    schema.sql: |
      create table raw.a (id int, amt int, note int);
      create table core.b (id int, amt int);
    etl/w.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import io
      df = pd.read_sql("select * from raw.a", engine)
      df["amt"] = df["amt"] * 2
      buf = io.StringIO()
      df[["id", "amt"]].to_csv(buf, index=False, header=False)
      buf.seek(0)
      engine.raw_connection().cursor().copy_expert("copy core.b (id, amt) from stdin with csv", buf)
    sql/x.sql: create table mart.x as select amt from core.b;
  drop:
    raw.a.amt: {job:etl/w: breaking, core.b: indirect, mart.x: indirect}
    raw.a.note: {}
    core.b.amt: {job:etl/w: breaking, mart.x: breaking}

a CSV file takes its header from the cursor:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import psycopg2
      conn = psycopg2.connect("")
      import csv
      cur = conn.cursor()
      cur.execute("select * from raw.a")
      with open("data/a.csv", "w", newline="") as fh:
          w = csv.writer(fh)
          w.writerow([d[0] for d in cur.description])
          w.writerows(cur)
    etl/r.py: |
      import pandas as pd
      print(pd.read_csv("data/a.csv", usecols=["amt"]).sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, data/a.csv: indirect, job:etl/w: indirect}
    raw.a.note: {data/a.csv: indirect, job:etl/w: indirect}

a CSV file has a header of its own:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import psycopg2
      conn = psycopg2.connect("")
      import csv
      cur = conn.cursor()
      cur.execute("select id, amt from raw.a")
      with open("data/a.csv", "w") as fh:
          w = csv.writer(fh)
          w.writerow(["id", "amount"])
          for r in cur:
              w.writerow(r)
    etl/r.py: |
      import pandas as pd
      print(pd.read_csv("data/a.csv").amount.sum())
  drop:
    raw.a.amt: {job:etl/w: breaking, data/a.csv: indirect, job:etl/r: indirect}
    raw.a.note: {}

rows go through a JSON file:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import psycopg2
      conn = psycopg2.connect("")
      import json
      from psycopg2.extras import RealDictCursor
      cur = conn.cursor(cursor_factory=RealDictCursor)
      cur.execute("select * from raw.a")
      with open("data/a.json", "w") as fh:
          json.dump(cur.fetchall(), fh, default=str)
    etl/r.py: |
      import json
      with open("data/a.json") as fh:
          for r in json.load(fh):
              print(r["amt"])
  drop:
    raw.a.amt: {job:etl/r: breaking, data/a.json: indirect, job:etl/w: indirect}
    raw.a.note: {data/a.json: indirect, job:etl/w: indirect}

rows go through a file of JSON lines:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import json, gzip
      with gzip.open("out/a.jsonl.gz", "wt") as f:
          for r in engine.connect().execute(text("select * from raw.a")).mappings():
              f.write(json.dumps(dict(r)) + "\n")
    jobs/r.py: |
      from pyspark.sql import SparkSession, functions as F
      spark = SparkSession.builder.getOrCreate()
      spark.read.json("out/a.jsonl.gz").select("amt").show()
  drop:
    raw.a.amt: {job:jobs/r: breaking, job:etl/w: indirect, out/a.jsonl.gz: indirect}
    raw.a.note: {job:etl/w: indirect, out/a.jsonl.gz: indirect}

pyarrow writes a file whose path is bound to a query:
  dialect: duckdb
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import duckdb
      import pyarrow as pa, pyarrow.parquet as pq
      df = duckdb.connect("w.db").execute("select * from raw.a").df()
      pq.write_table(pa.Table.from_pandas(df), "out/a.parquet")
    etl/r.py: |
      import duckdb
      print(duckdb.execute("select sum(amt) from read_parquet(?)", ["out/a.parquet"]).fetchone())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/w: indirect, out/a.parquet: indirect}
    raw.a.note: {job:etl/w: indirect, out/a.parquet: indirect}

pyarrow reads a file:
  dialect: duckdb
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import duckdb
      con = duckdb.connect("w.db")
      df = con.execute("select * from raw.a").fetchdf()
      con.register("v", df.rename(columns={"amt": "amount"}))
      con.execute("copy (select * from v) to 'out/a.parquet' (format parquet)")
    etl/r.py: |
      import pyarrow.parquet as pq
      t = pq.read_table("out/a.parquet", columns=["amount"])
      print(t.to_pandas().amount.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/w: indirect, out/a.parquet: indirect}
    raw.a.note: {job:etl/w: indirect, out/a.parquet: indirect}

a load that truncates takes the columns of its file:
  dialect: bigquery
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      from google.cloud import bigquery
      c = bigquery.Client()
      c.query("select * from raw.a").to_dataframe().to_parquet("gs://lake/a.parquet")
    etl/l.py: |
      from google.cloud import bigquery
      cfg = bigquery.LoadJobConfig(source_format=bigquery.SourceFormat.PARQUET, write_disposition=bigquery.WriteDisposition.WRITE_TRUNCATE)
      bigquery.Client().load_table_from_uri("gs://lake/a.parquet", "core.a", job_config=cfg).result()
    sql/x.sql: create table mart.x as select amt from core.a;
  drop:
    raw.a.amt: {mart.x: breaking, "gs://lake/a.parquet": indirect, job:etl/w: indirect, core.a: indirect, job:etl/l: indirect}
    raw.a.note: {"gs://lake/a.parquet": indirect, job:etl/w: indirect, core.a: indirect, job:etl/l: indirect}

a row is spread into a dataclass by name:
  files:
    schema.sql: |
      create table raw.a (id int, amt int, note int);
      create table raw.b (id int, amt int, note int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      from dataclasses import dataclass
      @dataclass
      class A:
          id: int
          amt: int
          note: str
      with engine.connect() as c:
          items = [A(**r) for r in c.execute(text("select * from raw.a")).mappings()]
          print(sum(i.amt for i in items))
          for r in c.execute(text("select * from raw.b")):
              print(r.id, r._mapping["amt"])
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.note: {job:etl/r: breaking}
    raw.b.amt: {job:etl/r: breaking}
    raw.b.id: {job:etl/r: breaking}
    raw.b.note: {}

a row is spread into a dataclass by position:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      import psycopg2
      conn = psycopg2.connect("")
      from dataclasses import dataclass
      @dataclass
      class A:
          id: int
          amt: int
          note: str
      cur = conn.cursor()
      cur.execute("select * from raw.a")
      for a in [A(*r) for r in cur.fetchall()]:
          print(a.amt)
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.note: {job:etl/r: breaking}

a row is made into a named tuple:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      import psycopg2
      conn = psycopg2.connect("")
      from collections import namedtuple
      A = namedtuple("A", "id amt note")
      cur = conn.cursor()
      cur.execute("select * from raw.a")
      print([a.amt for a in map(A._make, cur.fetchall())])
    etl/s.py: |
      import psycopg2
      conn = psycopg2.connect("")
      import pandas as pd
      cur = conn.cursor()
      cur.execute("select * from raw.a")
      df = pd.DataFrame(cur.fetchall(), columns=[d[0] for d in cur.description])
      print(df["amt"].sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/s: breaking}
    raw.a.note: {job:etl/r: breaking}

a pydantic model needs only its required fields:
  files:
    schema.sql: create table raw.a (id int, amt int, note int, memo int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      from pydantic import BaseModel
      class A(BaseModel):
          id: int
          amt: int
          memo: int | None = None
      for r in engine.connect().execute(text("select * from raw.a")).mappings():
          print(A.model_validate(dict(r)).model_dump_json())
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.note: {}
    raw.a.memo: {job:etl/r: indirect}

a row is spread into a function:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      def notify(id, amt, **rest):
          print(id, amt)
      for r in engine.connect().execute(text("select * from raw.a")).mappings():
          notify(**r)
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.note: {}

rows are sorted by a key and formatted by name:
  files:
    schema.sql: create table a (id int, amt int, note int);
    etl/r.py: |
      import sqlite3
      from contextlib import closing
      from operator import itemgetter
      with closing(sqlite3.connect("x.db")) as c:
          c.row_factory = sqlite3.Row
          rows = c.execute("select * from a").fetchall()
      for r in sorted(rows, key=itemgetter("amt"))[:3]:
          print("{id}".format(**r))
  drop:
    a.amt: {job:etl/r: breaking}
    a.id: {job:etl/r: breaking}
    a.note: {}

the greatest of some rows is one of them:
  files:
    schema.sql: create table raw.a (id int, amt int, note int, city int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      groups = {}
      for r in engine.connect().execute(text("select * from raw.a")).mappings():
          groups.setdefault(r["city"], []).append(r)
      for city, items in groups.items():
          print(city, max(items, key=lambda x: x["amt"])["id"])
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.id: {job:etl/r: breaking}
    raw.a.city: {job:etl/r: breaking}
    raw.a.note: {}

testing for a row uses none of its columns:
  dialect: mysql
  files:
    schema.sql: create table shop.a (id int, amt int, note int);
    etl/r.py: |
      import mysql.connector
      c = mysql.connector.connect(database="shop")
      cur = c.cursor(dictionary=True)
      cur.execute("SELECT * FROM a WHERE `id` = %s", (1,))
      row = cur.fetchone()
      if row and row["amt"] > 3:
          print("big")
  drop:
    shop.a.amt: {job:etl/r: breaking}
    shop.a.id: {job:etl/r: breaking}
    shop.a.note: {}

a loop that fetches batches:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      import psycopg2
      conn = psycopg2.connect("")
      cur = conn.cursor()
      cur.execute("select * from raw.a")
      while True:
          rows = cur.fetchmany(100)
          if not rows:
              break
          for r in rows:
              print(r[1])
  drop:
    raw.a.id: {job:etl/r: indirect}
    raw.a.amt: {job:etl/r: indirect}
    raw.a.note: {}

a dictionary that is made from a row has its columns:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      rows = [{**r, "src": "a"} for r in engine.connect().execute(text("select * from raw.a")).mappings()]
      print([r["amt"] for r in rows])
    etl/s.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      rows = [{k.lower(): v for k, v in r.items()} for r in engine.connect().execute(text("select * from raw.a")).mappings()]
      print([r["amt"] for r in rows])
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/s: breaking}

a subquery is selected whole:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      from sqlalchemy import table, column, select, literal_column
      t = table("a", column("id"), column("amt"), column("note"), schema="raw")
      sub = select(t.c.id).where(text("amt > 3")).subquery()
      print(engine.connect().execute(select(sub)).scalars().all())
  drop:
    raw.a.amt: {job:etl/r: breaking}
    raw.a.id: {job:etl/r: breaking}
    raw.a.note: {}

a script is split into statements:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    sql/steps/01.sql: |
      create table stg.a as select * from raw.a;
      create table mart.a as select amt from stg.a;
    etl/r.py: |
      import psycopg2
      conn = psycopg2.connect("")
      import sqlparse
      from pathlib import Path
      for f in sorted(Path("sql/steps").glob("*.sql")):
          for st in sqlparse.split(f.read_text()):
              if st.strip():
                  conn.cursor().execute(st)
  drop:
    raw.a.amt: {job:etl/r: breaking, mart.a: breaking, stg.a: indirect}
    raw.a.note: {job:etl/r: indirect, stg.a: indirect}

a SQL magic takes the notebook's variables:
  files:
    schema.sql: create table raw.a (id int, amt int, note int, city int);
    nb/a.ipynb: |
      {"cells": [{"cell_type": "code", "source": "%load_ext sql\ntbl = \"raw.a\""},
        {"cell_type": "code", "source": "%%sql res <<\nselect * from {{tbl}} where city = 1"},
        {"cell_type": "code", "source": "df = res.DataFrame()\ndf.amt.sum()"}]}
  drop:
    raw.a.amt: {job:nb/a: breaking}
    raw.a.city: {job:nb/a: breaking}
    raw.a.note: {}

papermill sets a notebook's parameters:
  files:
    schema.sql: |
      create table raw.a (id int, amt int, note int);
      create table raw.b (id int, amt int, note int);
    nb/a.ipynb: |
      {"cells": [{"cell_type": "code", "metadata": {"tags": ["parameters"]}, "source": "table = \"raw.a\""},
        {"cell_type": "code", "source": "import pandas as pd\nfrom sqlalchemy import create_engine, text\nengine = create_engine('')\nprint(pd.read_sql(f\"select amt from {table}\", engine))"}]}
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.papermill.operators.papermill import PapermillOperator
      with DAG("d"):
          PapermillOperator(task_id="n", input_nb="/opt/airflow/nb/a.ipynb", output_nb="/tmp/o.ipynb", parameters={"table": "raw.b"})
  drop:
    raw.b.amt: {job:nb/a: breaking, dag:d: breaking}
    raw.b.note: {}

psql copies a query:
  files:
    schema.sql: create table raw.a (id int, amt int, note int, city int, fee int);
    dags/scripts/x.sh: |
      #!/bin/bash
      set -e
      psql "$URL" <<SQL
      select fee from raw.a
      SQL
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.operators.bash import BashOperator
      with DAG("d"):
          BashOperator(task_id="a", bash_command="""psql $URL -c "\\copy (select amt from raw.a) to '/tmp/x.csv' csv" && echo note""")
          BashOperator(task_id="b", bash_command="scripts/x.sh")
          @task.bash
          def c():
              return "cd /opt/airflow && python -m etl.cities --day {{ ds }}"
          c()
    etl/cities.py: |
      import psycopg2
      conn = psycopg2.connect("")
      conn.cursor().execute("select city from raw.a")
  drop:
    raw.a.amt: {dag:d: breaking, /tmp/x.csv: indirect}
    raw.a.fee: {dag:d: breaking}
    raw.a.city: {dag:d: breaking, job:etl/cities: breaking}
    raw.a.note: {}

an insert lists the columns of its frame:
  files:
    schema.sql: |
      create table raw.a (id int, amt int, note int);
      create table mart.b (id int, amt int, note int);
    etl/r.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      def upsert(df, table):
          cols = list(df.columns)
          q = f"insert into {table} ({', '.join(cols)}) values ({', '.join(':' + c for c in cols)})"
          with engine.begin() as c:
              c.execute(text(q), df.to_dict("records"))
      upsert(pd.read_sql("select id, amt from raw.a", engine), "mart.b")
  drop:
    raw.a.amt: {job:etl/r: breaking, mart.b: indirect}
    raw.a.note: {}
    mart.b.amt: {job:etl/r: breaking}

a hook inserts the columns of a frame:
  files:
    schema.sql: |
      create table raw.a (id int, amt int, note int);
      create table core.b (id int, amt int, note int);
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      @dag()
      def d():
          @task
          def t():
              h = PostgresHook("w")
              df = h.get_pandas_df("select * from raw.a")
              h.insert_rows("core.b", df.values.tolist(), target_fields=df.columns.tolist())
          t()
      d()
  drop:
    core.b.amt: {dag:d: breaking}
    raw.a.note: {core.b: indirect, dag:d: indirect}

rows are sent in a request:
  files:
    schema.sql: create table raw.a (id int, email int, note int);
    etl/r.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import requests
      for r in engine.connect().execute(text("select * from raw.a")).mappings():
          requests.post("https://crm.example/x", json={"note": "hi", "to": r["email"]})
    etl/all.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import requests
      for r in engine.connect().execute(text("select * from raw.a")).mappings():
          requests.post("https://crm.example/x", json=dict(r))
  drop:
    raw.a.email: {job:etl/r: breaking, job:etl/all: indirect}
    raw.a.note: {job:etl/all: indirect}

a path writes and reads the text of rows:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      from pathlib import Path
      import json
      rows = [dict(r) for r in engine.connect().execute(text("select * from raw.a")).mappings()]
      Path("out/a.json").write_text(json.dumps(rows))
    etl/r.py: |
      import json
      from pathlib import Path
      for r in json.loads(Path("out/a.json").read_text()):
          print(r["amt"])
    etl/s.py: |
      import pandas as pd
      print(pd.read_json("out/a.json").amt.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/s: breaking, job:etl/w: indirect, out/a.json: indirect}
    raw.a.note: {job:etl/w: indirect, out/a.json: indirect}

each line of a file is parsed as JSON:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      pd.read_sql("select * from raw.a", engine).to_json("out/a.jsonl", orient="records", lines=True)
    etl/r.py: |
      import json
      with open("out/a.jsonl") as f:
          for line in f:
              print(json.loads(line)["amt"])
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/w: indirect, out/a.jsonl: indirect}
    raw.a.note: {job:etl/w: indirect, out/a.jsonl: indirect}

an object is opened as a file:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import pandas as pd
      from sqlalchemy import create_engine, text
      engine = create_engine("")
      import s3fs
      fs = s3fs.S3FileSystem()
      with fs.open("s3://lake/a.csv", "w") as f:
          pd.read_sql("select * from raw.a", engine).to_csv(f, index=False)
    etl/r.py: |
      import pandas as pd
      from smart_open import open
      with open("s3://lake/a.csv") as f:
          print(pd.read_csv(f).amt.sum())
    etl/s.py: |
      import pandas as pd, fsspec
      with fsspec.open("s3://lake/a.csv") as f:
          print(pd.read_csv(f).amt.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, job:etl/s: breaking, job:etl/w: indirect, "s3://lake/a.csv": indirect}
    raw.a.note: {job:etl/w: indirect, "s3://lake/a.csv": indirect}

a path in an object store names its connection:
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    dags/d.py: |
      from airflow.sdk import DAG, dag, task
      from airflow.providers.postgres.hooks.postgres import PostgresHook
      from airflow.sdk import ObjectStoragePath
      base = ObjectStoragePath("s3://aws_default@lake/")
      @dag()
      def d():
          @task
          def t():
              with (base / "a.parquet").open("wb") as f:
                  PostgresHook("w").get_pandas_df("select * from raw.a").to_parquet(f)
          t()
      d()
    etl/r.py: |
      import pandas as pd
      print(pd.read_parquet("s3://lake/a.parquet").amt.sum())
  drop:
    raw.a.amt: {job:etl/r: breaking, dag:d: indirect, "s3://lake/a.parquet": indirect}
    raw.a.note: {dag:d: indirect, "s3://lake/a.parquet": indirect}

UNLOAD writes a file:
  dialect: redshift
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import psycopg2
      conn = psycopg2.connect("")
      conn.cursor().execute("unload ('select * from raw.a') to 's3://lake/a/' iam_role default format as parquet")
    jobs/r.py: |
      from pyspark.sql import SparkSession, functions as F
      spark = SparkSession.builder.getOrCreate()
      spark.read.parquet("s3://lake/a/").select("amt").show()
  drop:
    raw.a.amt: {job:jobs/r: breaking, job:etl/w: indirect, "s3://lake/a": indirect}
    raw.a.note: {job:etl/w: indirect, "s3://lake/a": indirect}

EXPORT DATA writes a file:
  dialect: bigquery
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      from google.cloud import bigquery
      bigquery.Client().query("export data options(uri='gs://lake/a/*.parquet', format='PARQUET') as select * from raw.a").result()
    jobs/r.py: |
      from pyspark.sql import SparkSession, functions as F
      spark = SparkSession.builder.getOrCreate()
      spark.read.parquet("gs://lake/a/").select("amt").show()
  drop:
    raw.a.amt: {job:jobs/r: breaking, "gs://lake/a": indirect, job:etl/w: indirect}
    raw.a.note: {"gs://lake/a": indirect, job:etl/w: indirect}

COPY INTO a location writes a file:
  dialect: snowflake
  files:
    schema.sql: create table raw.a (id int, amt int, note int);
    etl/w.py: |
      import snowflake.connector
      snowflake.connector.connect().cursor().execute("copy into 's3://lake/a/' from (select * from raw.a) file_format=(type=parquet) header=true")
    jobs/r.py: |
      from pyspark.sql import SparkSession, functions as F
      spark = SparkSession.builder.getOrCreate()
      spark.read.parquet("s3://lake/a/").select("amt").show()
  drop:
    raw.a.amt: {job:jobs/r: breaking, job:etl/w: indirect, "s3://lake/a": indirect}
    raw.a.note: {job:etl/w: indirect, "s3://lake/a": indirect}

a table that COPY fills sits below the file:
  files:
    w.py: |
      import pandas as pd
      pd.read_sql("select id, status from raw.orders", c).to_csv("s3://lake/p.csv", index=False)
    l.py: |
      import psycopg2
      psycopg2.connect().cursor().execute("copy raw.people from 's3://lake/p.csv'")
  drop:
    status: {job:w: breaking, "s3://lake/p.csv": indirect, job:l: indirect, raw.people: indirect}
    note: {}

a merge fails without its only shared column:
  files:
    job.py: |
      import pandas as pd
      print(pd.merge(pd.read_sql("select * from raw.orders", c), pd.read_sql("select * from raw.people", c)))
  drop: {id: {job:job: breaking}}
