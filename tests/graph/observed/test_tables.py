from datetime import UTC, datetime

import duckdb
from projects import item, verdicts
from records import record, table, user

from datalineage.models import Usage
from datalineage.models.observed import Sql

ORDERS = table("shop.raw.orders", "id integer, status varchar, note varchar")
PAID = table("shop.mart.paid", "id integer", "select id from raw.orders where status = 'paid'")


def test_a_warehouse_alone_is_a_project(project):
    record(project, ORDERS, PAID)
    assert project.drop("raw.orders.status") == {"shop.mart.paid": "breaking"}
    assert project.drop("raw.orders.note") == {"shop.mart.paid": "safe"}


def test_its_columns_open_a_star_and_settle_a_bare_name(project):
    project.sql("create table mart.wide as select * from raw.orders")
    project.sql("create table mart.notes as select note from raw.orders, raw.users")
    assert project.drop("raw.users.note")["mart.notes"] == "unknown"
    record(project, ORDERS, table("shop.raw.users", "key integer"))
    assert [own.name for own in project.client.asset("mart.wide").columns] == ["id", "status", "note"]
    assert project.drop("raw.orders.note")["mart.notes"] == "breaking"
    orders = project.client.asset("shop.raw.orders")
    assert (orders.name, orders.columns_complete, orders.columns_known_by) == ("raw.orders", True, "observed")


def test_the_source_speaks_for_a_view_that_it_defines(orders):
    orders.sql("create view mart.paid as select id from raw.orders")
    record(orders, ORDERS, PAID)
    assert orders.drop("raw.orders.status") == {"mart.paid": "safe"}


def test_a_view_keeps_the_names_that_the_warehouse_lists(project):
    record(project, ORDERS, table("shop.mart.v", "key integer", "select id from raw.orders"))
    assert [own.column for own in project.client.column_sources("mart.v", "key")] == ["id"]


def test_a_view_that_cannot_be_parsed_is_unknown(project):
    record(project, ORDERS, table("shop.mart.v", "id integer", "select id from raw.orders where ) ("))
    assert project.drop("raw.orders.note") == {"shop.mart.v": "unknown"}


def test_a_name_with_no_schema_finds_the_warehouses_table(project):
    project.sql("select status from orders")
    record(project, ORDERS)
    assert project.drop("raw.orders.status") == {"job:q0": "breaking"}


def test_bare_ddl_is_the_warehouses_only_table_of_that_name(project):
    project.sql("create table orders (id int, status text)")
    record(project, ORDERS, PAID)
    assert project.drop("orders.status") == {"shop.mart.paid": "breaking"}


def test_another_database_is_unknown_until_an_alias_settles_it(project):
    project.sql("create table dev.raw.orders (id int, status text, note text)")
    record(project, ORDERS, table("shop.mart.paid", "id integer", "select id from shop.raw.orders"))
    report = project.impact("dev.raw.orders.id")
    assert verdicts(report)["shop.mart.paid"] == "unknown"
    assert "[aliases]" in report.gaps[0].remedy
    project.write("datalineage.toml", '[aliases]\n"shop.raw.*" = "dev.raw.*"')
    assert project.drop("dev.raw.orders.id") == {"shop.mart.paid": "breaking"}


def test_two_databases_that_differ_are_not_chosen_between(project):
    project.sql("create table mart.wide as select * from raw.orders")
    record(project, ORDERS, table("dev.raw.orders", "id integer"))
    assert not project.client.asset("mart.wide").columns_complete
    assert "in dev or in shop" in project.client.scan().gaps[0].reason


def test_history_gives_consumers_and_usage(orders):
    day = datetime(2026, 3, 1, tzinfo=UTC)
    orders.sql("create table raw.unused (id int)")
    chart = Sql(text="select sum(amount) from orders", dialect="duckdb", schema="raw", calls=40, seen=day)
    record(orders, user("looker", chart, "select o.id from raw.orders o, raw.orders p"), user("etl", "select 1"))
    assert orders.drop("raw.orders.amount") == {"queries:looker": "breaking"}
    assert orders.drop("raw.orders.note") == {"queries:looker": "safe"}
    usage = orders.client.asset("raw.orders").usage
    assert (usage.reads, usage.readers) == (41, ["looker"])
    assert orders.client.asset("raw.unused").usage == Usage(reads=0)


def test_the_projects_own_statements_in_a_history_are_no_consumers(orders):
    orders.sql("insert into mart.paid select id from raw.orders where status = 'paid'")
    orders.write("report.py", "import pandas as pd\nprint(pd.read_sql('select id from raw.orders where id > 5', c))")
    sent = (
        "insert into mart.paid select id from raw.orders where status = $1",
        "SELECT id FROM raw.orders WHERE id > $1",
    )
    assert record(orders, user("etl", *sent)).jobs == {"queries:etl": "confirmed"}
    assert orders.drop("raw.orders.id") == {"mart.paid": "breaking", "job:report": "breaking"}
    assert orders.client.asset("raw.orders").usage.reads == 2


def test_the_projects_query_from_two_users_may_be_a_copy(orders):
    orders.sql("select id from raw.orders")
    record(orders, user("etl", "select id from raw.orders"), user("looker", "select id from raw.orders"))
    assert orders.drop("raw.orders.id")["queries:looker"] == "unknown"


def test_what_dbt_sent_is_no_consumer(shop):
    shop.models(totals="select sum(amount) as total from {{ ref('orders') }}")
    built = "create table main.totals__dbt_tmp as (select sum(amount) as total from main.orders)"
    tested = "select count(*) from (select total from main.totals where total is null) dbt_internal_test"
    record(shop, user("dbt", built, "alter table main.totals__dbt_tmp rename to totals", tested))
    assert shop.drop("orders.amount") == {"totals": "breaking"}


def test_past_ddl_changes_nothing_and_a_temporary_table_is_followed(orders):
    sent = ["alter table raw.orders drop column note", "drop table raw.orders"]
    sent += ["create temp table t as select * from raw.orders", "insert into mart.x (a) select status from t"]
    record(orders, user("cron", *sent))
    assert orders.drop("raw.orders.note")["mart.x"] == "safe"
    assert item(orders.impact("raw.orders.status"), "queries:cron").verdict == "breaking"


def test_one_users_broken_or_stale_query_leaves_the_rest_alone(orders):
    orders.sql("create table raw.users (id int)")
    sent = ("select gone from raw.users", "select note from raw.orders", "insert into mart.x select id from raw.orders")
    record(orders, user("cron", *sent))
    assert orders.drop("raw.orders.note") == {"queries:cron": "breaking", "mart.x": "safe"}
    assert orders.drop("raw.orders.status")["queries:cron"] == "safe"


def test_a_user_with_hundreds_of_queries_gets_the_same_verdicts(orders):
    sent = [f"select id as c{n} from raw.orders" for n in range(300)]
    sent += [
        "select * from raw.open",
        "select amount from raw.orders",
        "select 1 as x from raw.orders where status = ''",
    ]
    record(orders, user("bi", *sent))
    assert orders.drop("raw.orders.note") == {"queries:bi": "safe"}
    assert orders.drop("raw.orders.status") == {"queries:bi": "breaking"}
    for found in (orders.drop("raw.open.x"), orders.logic("raw.orders.amount"), orders.logic("raw.orders.status")):
        assert found == {"queries:bi": "indirect"}


def test_a_view_that_differs_between_two_databases_is_judged_by_both(orders):
    orders.sql("create table mart.r as select id from mart.paid")
    record(orders, PAID, table("dev.mart.paid", "id integer", "select id from raw.orders where note = ''"))
    assert (
        orders.drop("raw.orders.status")
        == orders.drop("raw.orders.note")
        == {"mart.paid": "breaking", "mart.r": "indirect"}
    )


def test_a_dump_of_a_views_columns_does_not_hide_its_query(orders):
    orders.sql("create table mart.paid (id int)")
    record(orders, ORDERS, PAID)
    assert orders.drop("raw.orders.status") == {"mart.paid": "breaking"}


def test_a_view_that_calls_a_macro_is_unknown_until_the_project_has_it(project):
    macro = "create macro paid() as (select count(*) from orders where status = 'paid')"
    with duckdb.connect(project.root / "shop.duckdb") as db:
        db.execute(f"create table orders (status text, note text); {macro}; create view v as select paid() as n")
    project.client.import_warehouse(project.root / "shop.duckdb")
    assert project.drop("orders.status") == {"shop.main.v": "unknown"}
    project.sql(macro)
    assert project.drop("orders.status")["shop.main.v"] == "indirect"
    assert project.drop("orders.note")["shop.main.v"] == "safe"
