"""Run by spark-submit, in the folder that gets its logs and data: each case, and then one small log in each codec."""

import json
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

ROOT, VERSION = Path.cwd(), int(pyspark.__version__[0])
JDBC = "jdbc:derby:memory:shop;create=true"
WIDE = ", ".join(f"{number} c{number}" for number in range(40))
SETUP = [
    "create database raw",
    "create table raw.orders using parquet partitioned by (day) as select 1L id, 1 user_id, 2.0d amount, 'paid' status,"
    " array('a') tags, named_struct('zip', 1, 'city', 'x') address, 'd1' day",
    "create table raw.users using parquet as select 1 id, 'Ann' name, 'eu' region union all select 2, 'Bo', 'us'",
    f"create table raw.wide using parquet as select {WIDE}",
    "create table sink (a int, b string) using parquet",
    "create view european as select id, name from raw.users where region = 'eu'",
]


def session(name, settings):
    (ROOT / name).mkdir()
    defaults = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(ROOT / name)}
    defaults |= {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "1", "spark.secret.word": "hunter2"}
    spark = SparkSession.builder.master("local[1]").appName(name).config(map=defaults | settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def run_cases(cases):
    # Compiling each query takes far longer than running it on two rows.
    quick = {"spark.sql.codegen.wholeStage": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN"}
    spark = session("cases", {"spark.sql.catalogImplementation": "hive" if VERSION == 3 else "in-memory"} | quick)
    for statement in SETUP:
        spark.sql(statement)
    names = {"spark": spark, "F": F, "Window": Window, "JDBC": JDBC, "root": ROOT}
    names |= {name: spark.table(f"raw.{name}") for name in ("orders", "users", "wide")}
    for name, case in cases.items():
        if case.get("only", VERSION) != VERSION:
            continue
        before = {key: spark.conf.get(key) for key in case.get("settings", {})}
        for key, value in case.get("settings", {}).items():
            spark.conf.set(key, value)
        if "sql" in case:
            spark.sql(f"create table {name} using parquet as {case['sql']}")
        elif "frame" in case:
            eval(case["frame"], names).write.saveAsTable(name)
        else:
            exec(case["code"], names)
        for key, value in before.items():
            spark.conf.set(key, value)
        spark.catalog.clearCache()
    spark.stop()


def run_small(name, settings, padding=0, fails=False):
    spark = session(
        name, {"spark.sql.catalogImplementation": "in-memory", "spark.sql.codegen.wholeStage": "true"} | settings
    )
    for number in range(padding):
        spark.sparkContext.setJobDescription(f"{number} " * 400_000)
        spark.range(1).collect()
    spark.sparkContext.setJobDescription(None)
    users = spark.read.schema("name string").parquet(str(ROOT / "spark-warehouse/raw.db/users"))
    users.select(F.upper("name").alias("shout")).write.parquet(str(ROOT / "copies" / name))
    if fails:
        try:
            users.select(F.raise_error("name")).collect()
        except Exception:
            print("failed, as it should")
    spark.stop()


run_cases(json.loads(Path(sys.argv[1]).read_text()))
for codec in ("lz4", "snappy", "lzf"):
    run_small(codec, {"spark.eventLog.compress": "true", "spark.eventLog.compression.codec": codec})
ROLLING = {"spark.eventLog.rolling.enabled": "true", "spark.eventLog.rolling.maxFileSize": "10m"}
run_small("rolling", ROLLING | {"spark.eventLog.compress": "false"}, padding=5)
run_small("failing", {"spark.eventLog.compress": "false", "spark.eventLog.rolling.enabled": "false"}, fails=True)
