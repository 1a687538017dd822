# Jobs that need more than one file, or a service. The verdicts are reasoned, and the form is that of `jobs.yml`.

rows that a cursor inserts depend on the rows that it fetched:
  files:
    ddl.sql: create table mart.copy (id int, amount int); create view mart.total as select sum(amount) n from mart.copy
    job.py: |
      import psycopg2
      cur = psycopg2.connect("").cursor()
      cur.execute("select id, amount from raw.orders")
      cur.executemany("insert into mart.copy (id, amount) values (%s, %s)", cur.fetchall())
  logic:
    amount: {job:job: indirect, mart.copy: indirect, mart.total: indirect}
    note: {}

fetched rows must fit the placeholders:
  files:
    job.py: |
      import psycopg2
      cur = psycopg2.connect("").cursor()
      cur.execute("select * from raw.people")
      cur.executemany("insert into mart.people (a, b) values (%s, %s)", cur.fetchall())
  drop: {raw.people.name: {job:job: breaking, mart.people: indirect}}

named placeholders pick columns of the records:
  files:
    job.py: |
      import pandas as pd, sqlalchemy as sa
      rows = pd.read_sql("select * from raw.orders", url).to_dict("records")
      sa.create_engine(url).connect().execute(sa.text("insert into mart.x (a) values (cast(:amount as int))"), rows)
  drop: {amount: {job:job: breaking, mart.x: indirect}, note: {}}

predictions depend on the training data:
  files:
    view.sql: create view mart.best as select max(score) n from mart.scores
    job.py: |
      import pandas as pd
      from sklearn.linear_model import Ridge
      orders, people = pd.read_sql("select * from raw.orders", c), pd.read_sql("select id from raw.people", c)
      model = Ridge()
      model.fit(orders[["id"]], orders["amount"])
      people["score"] = model.predict(people[["id"]])
      people.to_sql("scores", c, schema="mart", if_exists="replace")
  logic:
    amount: {job:job: indirect, mart.scores: indirect, mart.best: indirect}
    note: {}

a lookup inside a function flows into the column:
  files:
    view.sql: create view mart.names as select name from mart.named
    job.py: |
      import pandas as pd
      orders, people = pd.read_sql("select id from raw.orders", c), pd.read_sql("select * from raw.people", c)
      orders["name"] = orders["id"].apply(lambda key: people.loc[people.id == key, "name"].iloc[0])
      orders.to_sql("named", c, schema="mart", if_exists="replace")
  logic: {raw.people.name: {job:job: indirect, mart.named: indirect, mart.names: indirect}}

a row that is serialised flows into the column:
  files:
    view.sql: create view mart.docs as select doc from mart.out
    job.py: |
      import json, pandas as pd
      orders = pd.read_sql("select * from raw.orders", c)
      orders["doc"] = orders.apply(lambda row: json.dumps(row.to_dict()), axis=1)
      orders[["doc"]].to_sql("out", c, schema="mart", if_exists="replace")
  drop: {note: {job:job: indirect, mart.out: indirect, mart.docs: indirect}}

a column that is handed to another library is in doubt:
  files:
    job.py: |
      from acme import clamp
      from pyspark.sql import functions as F
      spark.table("raw.orders").select((F.col("id") + clamp(F.col("amount"))).alias("n")).show()
  drop: {amount: {job:job: unknown}, note: {}}

a CSV file with a schema is read by position:
  files:
    write.py: spark.table("raw.orders").write.csv("s3://lake/orders", header=True)
    read.py: |
      orders = spark.read.schema("a int, b string, c decimal(9, 2), d string").csv("s3://lake/orders", header=True)
      orders.select("c").show()
  drop:
    status: {job:write: indirect, "s3://lake/orders": indirect, job:read: indirect}
    note: {job:write: indirect, "s3://lake/orders": indirect}

a Parquet file that lacks a column of the schema gives nulls:
  files:
    write.py: spark.table("raw.orders").write.parquet("s3://lake/orders")
    read.py: spark.read.schema("id int, amount int").parquet("s3://lake/orders").show()
  drop:
    amount: {job:write: indirect, "s3://lake/orders": indirect, job:read: indirect}
    note: {job:write: indirect, "s3://lake/orders": indirect}

a stream's batches are all that it hands on:
  files:
    job.py: |
      def save(batch, number):
          batch.select("id", "amount").show()
      stream = spark.readStream.table("raw.orders").where("status = 'paid'")
      stream.writeStream.foreachBatch(save).trigger(availableNow=True).start().awaitTermination()
  drop: {amount: {job:job: breaking}, status: {job:job: breaking}, note: {}}

a stream adds to its table by name:
  files:
    ddl.sql: create table mart.live (id int, amount int)
    job.py: spark.readStream.table("raw.orders").select("id", "amount").writeStream.toTable("mart.live")
  drop: {mart.live.amount: {job:job: breaking}, note: {}}

a stream into memory is a view:
  files:
    job.py: |
      spark.readStream.table("raw.orders").writeStream.format("memory").queryName("seen").start()
      spark.sql("select amount from seen").show()
  drop: {amount: {job:job: breaking}, note: {}}

messages that are parsed with a schema reach a file:
  files:
    ingest.py: |
      from pyspark.sql import functions as F
      events = spark.readStream.format("kafka").option("subscribe", "views").load()
      views = events.select(F.from_json(F.col("value").cast("string"), "id int, page string").alias("m")).select("m.*")
      named = views.join(spark.table("raw.people"), "id")
      named.writeStream.format("parquet").option("path", "s3://lake/views").start()
    report.py: |
      import pandas as pd
      print(pd.read_parquet("s3://lake/views")["name"])
  drop: {raw.people.name: {job:ingest: indirect, "s3://lake/views": indirect, job:report: breaking}}

a prefix on the columns of a table that is not declared:
  files:
    other.sql: create view mart.v as select total from raw.open
    job.py: |
      import pandas as pd
      print(pd.read_sql("select * from raw.open", c).add_prefix("o_")["o_total"])
  drop: {raw.open.total: {job:job: unknown, mart.v: breaking}}

a notebook that is run by another sees its names:
  files:
    nb/main.py: |
      # Databricks notebook source
      table, measure = "raw.orders", "amount"

      # COMMAND ----------

      # MAGIC %run "./shared steps/load-it"

      # COMMAND ----------

      # MAGIC %python
      # MAGIC display(loaded.where("status = 'paid'").select("id"))
    nb/shared steps/load-it.py: |
      # Databricks notebook source
      loaded = spark.table(table).where(f"{measure} > 0")
  drop: {amount: {job:nb/main: breaking}, status: {job:nb/main: breaking}, note: {}, raw.people.name: {}}

notebooks that run each other come to an end:
  files:
    a.py: "# Databricks notebook source\n# MAGIC %run ./b\n\n# COMMAND ----------\nspark.sql('select amount from raw.orders')"
    b.py: "# Databricks notebook source\n# MAGIC %run ./a"
  drop: {amount: {job:a: breaking, job:b: breaking}, note: {}}

a notebook breaks with one that it launches:
  files:
    nb/all.py: |
      # Databricks notebook source
      spark.conf.set("a", "b")
      dbutils.notebook.run("./step", 600)
    nb/step.py: |
      # Databricks notebook source
      display(spark.table("raw.orders").select("amount"))
  drop: {amount: {job:nb/all: breaking, job:nb/step: breaking}, note: {}}

a SQL cell that starts on the line of its magic:
  files:
    n.ipynb: |
      {"cells": [{"cell_type": "code", "source": ["%sql select id,\n", "  amount\n", "from raw.orders"]}]}
  drop: {amount: {job:n: breaking}, note: {}}

BigQuery's rows, pages and copies:
  dialect: bigquery
  files:
    rows.py: |
      from google.cloud import bigquery
      for page in bigquery.Client().query("select * from raw.orders").result().to_dataframe_iterable():
          print(page["amount"].sum())
    fields.py: |
      from google.cloud import bigquery
      client = bigquery.Client()
      print(client.list_rows("raw.orders", selected_fields=[bigquery.SchemaField("status", "STRING")]).to_dataframe())
    backup.py: |
      from google.cloud import bigquery
      bigquery.Client().copy_table("raw.people", "mart.people").result()
    export.py: |
      from google.cloud import bigquery
      bigquery.Client().extract_table("raw.people", "gs://lake/people.csv").result()
    stream.py: |
      from google.cloud import bigquery
      bigquery.Client().insert_rows_json("raw.log", [{"note": "x"}])
    log.sql: create table raw.log (id int64, note string)
  drop:
    amount: {job:rows: breaking}
    status: {job:fields: breaking}
    note: {}
    raw.log.note: {job:stream: breaking}
    raw.people.name: {job:backup: indirect, mart.people: indirect, job:export: indirect, "gs://lake/people.csv": indirect}

Snowflake's batches, and Snowpark's own spellings:
  dialect: snowflake
  files:
    batches.py: |
      import snowflake.connector
      cur = snowflake.connector.connect().cursor()
      cur.execute("select * from raw.orders")
      for batch in cur.fetch_pandas_batches():
          print(batch["AMOUNT"].sum())
    park.py: |
      from snowflake.snowpark import Session, functions as F
      orders = Session.builder.configs({}).create().table("raw.orders").cache_result()
      orders = orders.rename(F.col("status"), "state").with_columns(["n"], [F.iff(orders.col("id") > 1, "amount", 0)])
      orders.group_by("n").agg((F.col("id"), "max")).show()
  drop:
    amount: {job:batches: breaking}
    status: {job:park: breaking}
    note: {}

an incremental dbt model reads itself:
  dialect: snowflake
  files:
    dbt_project.yml: "{name: shop, profile: shop}"
    models/sources.yml: "sources: [{name: raw, tables: [{name: orders}]}]"
    models/recent.py: |
      def model(dbt, session):
          dbt.config(materialized="incremental")
          orders = dbt.source("raw", "orders")
          if dbt.is_incremental:
              newest = session.sql(f"select max(id) from {dbt.this}").collect()[0][0]
              orders = orders.filter(orders.id > newest)
          return orders.select("id", "amount")
  drop: {amount: {recent: breaking}, note: {}}

a dbt model in pandas:
  dialect: snowflake
  files:
    dbt_project.yml: "{name: shop, profile: shop}"
    models/sources.yml: "sources: [{name: raw, tables: [{name: orders}]}]"
    models/totals.py: |
      def model(dbt, session):
          orders = dbt.source("raw", "orders").to_pandas()
          orders.columns = orders.columns.str.lower()
          return orders.groupby("status", as_index=False).agg(total=("amount", "sum"))
    models/top.sql: select max(total) as n from {{ ref('totals') }}
  drop: {amount: {totals: breaking, top: indirect}, note: {}}

a dbt model in BigQuery DataFrames:
  dialect: bigquery
  files:
    dbt_project.yml: "{name: shop, profile: shop}"
    models/sources.yml: "sources: [{name: raw, tables: [{name: orders}]}]"
    models/paid.py: |
      def model(dbt, session):
          dbt.config(submission_method="bigframes")
          orders = dbt.source("raw", "orders")
          return orders.drop(columns=["status"])[["id"]]
  drop: {status: {paid: breaking}, note: {}}

Django names a table after its app, and a view runs the query set that it declares:
  files:
    ddl.sql: create table shop_order (id int, buyer_id int, total int, old int); create table shop_buyer (id int, city text)
    shop/models.py: |
      import psycopg
      from django.db import models
      class Buyer(models.Model):
          city = models.TextField()
      class Order(models.Model):
          buyer = models.ForeignKey("Buyer", models.CASCADE)
          total = models.IntegerField()
    shop/views.py: |
      from django.views.generic import ListView
      from shop.models import Order
      class Local(ListView):
          queryset = Order.objects.filter(buyer__city__iexact="Oslo")
  drop: {shop_order.total: {job:shop/views: breaking}, shop_buyer.city: {job:shop/views: breaking}, shop_order.old: {}}

Flask-SQLAlchemy names a table after its class:
  files:
    ddl.sql: create table order_line (id int, units int, old int)
    app.py: |
      import sqlalchemy
      from flask_sqlalchemy import SQLAlchemy
      db = SQLAlchemy()
      class OrderLine(db.Model):
          id = db.Column(db.Integer, primary_key=True)
          units = db.Column(db.Integer)
      def line(number):
          return OrderLine.query.get_or_404(number).id
  drop: {order_line.units: {job:app: breaking}, order_line.old: {}}

a frame that is not followed must still fit the table that it is inserted into:
  files:
    job.py: |
      import acme, pyspark
      acme.people().write.mode("append").insertInto("raw.people")
  drop: {raw.people.name: {job:job: breaking}, note: {}}
