import pytest
from lineage_events import dataset, dataset_event, event, hive_table

from datalineage.models.observed import FILE
from datalineage.sources.observed.openlineage import read_events


@pytest.mark.parametrize(
    ("namespace", "name", "parts", "dialect"),
    [
        ("postgres://db:5432", "shop.raw.orders", "shop raw orders", "postgres"),
        ("postgres://db:5432", 'shop."raw.v2".orders', "shop raw.v2 orders", "postgres"),
        ("snowflake://org-account", "SHOP.RAW.ORDERS", "SHOP RAW ORDERS", "snowflake"),
        ("redshift://cluster.eu-west-1:5439", "shop.raw.orders", "shop raw orders", "redshift"),
        ("bigquery", "my-shop.raw.orders", "my-shop raw orders", "bigquery"),
        ("bigquery", "my-shop:raw.orders$20250301", "my-shop raw orders", "bigquery"),
        ("bigquery", "example.com:shop.raw.orders", "example.com:shop raw orders", "bigquery"),
        ("bigquery", "${project}.raw.orders_${day}", "${project} raw orders_${day}", "bigquery"),
        ("mysql://db:3306", "shop.orders", "shop orders", "mysql"),
        ("mssql://db:1433", "[shop].[dbo].[orders]", "shop dbo orders", "tsql"),
        ("sqlserver://db:1433", "dbo.orders", "dbo orders", "tsql"),
        ("fabric-warehouse://endpoint", "shop.dbo.orders", "shop dbo orders", "tsql"),
        ("oracle://db:1521", "ORCL.SHOP.ORDERS", "SHOP ORDERS", "oracle"),
        ("trino://db:8080", "hive.raw.orders", "hive raw orders", "trino"),
        ("hive://metastore:9083", "spark_catalog.raw.orders", "raw orders", "hive"),
        ("awsathena://athena.eu-west-1.amazonaws.com", "cat.raw.orders", "cat raw orders", "athena"),
        ("arn:aws:glue:eu-west-1:123456789012", "table/raw/orders", "raw orders", "spark"),
        ("unitycatalog://host", "main.raw.orders", "main raw orders", "databricks"),
        ("duckdb://data/shop.duckdb", "shop.main.orders", "shop main orders", "duckdb"),
        ("azurecosmos://host/dbs/shop", "colls/orders", "shop orders", ""),
        ("azurekusto://host.kusto.windows.net", "shop/orders", "shop orders", ""),
        ("cassandra://db:9042", "shop.orders", "shop orders", ""),
        ("***://db:5432", "***.raw.orders", "raw orders", ""),
        ("my-team", "raw.orders", "raw orders", ""),
    ],
)
def test_a_table_is_named_as_sql_names_it(namespace, name, parts, dialect):
    (table,) = read_events([dataset_event(dataset(name, namespace, "id int"))]).tables
    assert (table.name, table.dialect) == (tuple(parts.split()), dialect)


@pytest.mark.parametrize(
    ("namespace", "name", "location"),
    [
        ("s3://lake", "raw/orders.csv", "s3://lake/raw/orders.csv"),
        ("s3a://lake/", "/raw/orders/day=2025-03-01", "s3://lake/raw/orders"),
        ("s3://lake", "/", "s3://lake"),
        ("s3://key:hunter2@lake", "orders", "s3://lake/orders"),
        ("gs://lake", "orders.csv", "gs://lake/orders.csv"),
        ("abfss://raw@lake.dfs.core.windows.net", "orders", "abfss://raw@lake.dfs.core.windows.net/orders"),
        ("hdfs://node:8020", "/data/orders", "hdfs://node:8020/data/orders"),
        ("dbfs://workspace", "/mnt/orders", "/mnt/orders"),
        ("file", "/data/orders.csv", "/data/orders.csv"),
        ("file://worker", "/opt/airflow/data/orders.csv", "data/orders.csv"),
        ("kafka://broker:9092", "shop.orders", "kafka://broker:9092/shop.orders"),
        ("pubsub", "topic:shop:orders", "pubsub://topic:shop:orders"),
        ("my-team", "s3://lake/orders", "s3://lake/orders"),
    ],
)
def test_a_file_is_named_as_code_names_it(namespace, name, location):
    (run,) = read_events([event(reads=[dataset(name, namespace)])]).runs
    assert run.reads == ((FILE, location),)


def test_a_file_that_any_event_links_to_a_table_takes_its_name():
    by_path = event("report", run="r2", reads=[dataset("warehouse/raw.orders", "s3://lake")])
    found = read_events([by_path, event(writes=[hive_table("raw.orders")])])
    assert [(run.reads, run.writes) for run in found.runs] == [((), (("raw", "orders"),)), ((("raw", "orders"),), ())]
    assert [(table.name, table.location) for table in found.tables] == [
        (("raw", "orders"), "s3://lake/warehouse/raw.orders")
    ]


def test_a_table_is_linked_to_its_files():
    link = {"identifiers": [{"namespace": "s3://lake", "name": "orders", "type": "LOCATION"}]}
    (table,) = read_events([dataset_event(dataset("raw.orders", "hive://metastore", symlinks=link))]).tables
    assert (table.name, table.location) == (("raw", "orders"), "s3://lake/orders")
