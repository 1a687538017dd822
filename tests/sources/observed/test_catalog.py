import sqlite3
from contextlib import closing

import duckdb
import pytest
from sqlalchemy.dialects.sqlite.base import SQLiteDialect
from views import faults, write_catalog

from datalineage.models import DataLineageError
from datalineage.sources.observed.catalog import read_warehouse
from datalineage.sources.observed.catalog.listing import query_of

SHOP = """
create schema raw; create schema mart;
create table raw.orders (id int, customer_id int, status enum('paid', 'new'), amount decimal(9, 2), placed timestamp,
    tags text[], address struct(city text, "Zip Code" text), payload json, attrs map(text, int));
create table raw.customers (id int, name text, "Full Name" text, since date);
comment on table raw.orders is 'One row for each order';
"""
DUCKDB_VIEWS = """
select * from raw.orders
select * exclude (payload) replace (amount * 2 as amount) from raw.orders
select * rename (id as order_id) from raw.orders
from raw.customers
select columns('^(id|name)$') from raw.customers
select max(columns(*)) from raw.customers
select o.id, c."Full Name" from raw.orders o left join raw.customers c on c.id = o.customer_id
select * from raw.orders join raw.customers using (id)
select o.id from raw.orders o asof join raw.customers c on o.customer_id = c.id and o.placed >= c.since
select o.id from raw.orders o semi join raw.customers c on o.customer_id = c.id
select a.id, b.name from raw.orders a positional join raw.customers b
select status, count(*), sum(amount) filter (where amount > 1) as big from raw.orders group by all order by all
select status, customer_id, count(*) as n from raw.orders group by rollup (status, customer_id)
select distinct on (customer_id) customer_id, id from raw.orders order by customer_id, placed desc nulls last
select id, sum(amount) over w as run from raw.orders window w as (order by placed rows 2 preceding) qualify run > 1
select id, lag(amount ignore nulls) over (partition by customer_id order by id) as before from raw.orders
select address.city, address."Zip Code", tags[1] as tag, tags[1:2] as few, attrs['a'] as a from raw.orders
select address.* from raw.orders
select id, unnest(tags) as tag from raw.orders
select id, t.tag from raw.orders, unnest(tags) t(tag)
select payload ->> 'a' as a, payload -> '$.b[0]' as b from raw.orders
select list_transform(tags, lambda t: upper(t)) as up, [t for t in tags if t <> ''] as kept from raw.orders
select {'a': id, 'b': amount} as s, [id, 2] as l, map {'a': id} as m, (id, amount) as r from raw.orders
select placed + interval 1 day as a, extract(year from placed) as y, placed at time zone 'UTC' as z from raw.orders
select case status when 'paid' then 1 end as a, try_cast(amount as int) as b, id between 1 and 2 as c from raw.orders
select id from raw.customers where name like 'a%' or name not ilike 'b%' or name similar to 'c' or name glob 'd'
select id from raw.customers where name like 'a!%' escape '!' and name collate nocase = 'a' and name ^@ 'a'
select id from raw.orders where customer_id in (select id from raw.customers) and id not in (1, 2) and true
select id from raw.orders o where not exists (select 1 from raw.customers c where c.id = o.id) and id > all (select 1)
select id, id // 2 as a, id ** 2 as b, -id as c, id is distinct from 1 as d, coalesce(id, 0) as e from raw.orders
select string_agg(name, ',' order by id) as a, percentile_cont(0.5) within group (order by id) as m from raw.customers
select trim(both 'x' from name) as a, substring(name from 1 for 2) as b, position('a' in name) as c from raw.customers
with paid as materialized (select * from raw.orders where status = 'paid') select id from paid limit 5 offset 1
with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select i from n
select id from raw.orders union all by name select id, name from raw.customers
select id from raw.orders except select id from raw.customers intersect select 1
select * from (select id, status, amount from raw.orders) pivot (sum(amount) for status in ('paid', 'new'))
select * from (select id, name, "Full Name" from raw.customers) unpivot (v for k in (name, "Full Name"))
select id, x.n from raw.orders o, lateral (select count(*) as n from raw.customers c where c.id = o.id) x
select * from (values (1, 'a'), (2, 'b')) v(n, label)
select r.i, current_date as today from range(3) r(i)
select id from raw.orders using sample 10 percent
select id from raw.orders tablesample reservoir(5 rows) repeatable (1)
select id from raw.orders limit 10%
select name.upper().lower() as n, date '2020-01-01' as d, count(distinct id) as c from raw.customers group by 1
""".strip().splitlines()


@pytest.fixture
def duck(tmp_path_factory):
    def make(script):
        path = tmp_path_factory.mktemp("data") / "shop.duckdb"
        with duckdb.connect(path) as connection:
            connection.execute(script)
        return str(path)

    return make


@pytest.fixture
def lite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(
            """
            create table orders (id integer primary key autoincrement, note, total real generated always as (id * 2));
            create view "as is" as /* all */ select id from orders;
            create view renamed (n) as select id from orders;
            create table gone (id int); create view broken as select id from gone; drop table gone;
            """
        )
    return f"sqlite:///{tmp_path}/shop.db"


def by_name(observations):
    return {".".join(table.name): table for table in observations.tables}


def test_duckdb_tables_have_columns_types_and_comments(duck):
    found = read_warehouse(path := duck(SHOP))
    assert (found.origin, found.snapshot, found.problems) == (f"warehouse:duckdb:///{path}", True, ())
    customers, orders = found.tables
    assert (customers.name, customers.complete, customers.dialect) == (("shop", "raw", "customers"), True, "duckdb")
    assert customers.columns == (("id", "INTEGER"), ("name", "VARCHAR"), ("Full Name", "VARCHAR"), ("since", "DATE"))
    assert orders.description == "One row for each order"


def test_what_duckdb_prints_for_a_view_binds_to_the_same_columns(duck, project):
    views = "".join(f"create view mart.v{number} as {sql};" for number, sql in enumerate(DUCKDB_VIEWS))
    tables = read_warehouse(
        duck(SHOP + views + "create view mart.named (a) as select id, name from raw.customers")
    ).tables
    assert len(tables) == len(DUCKDB_VIEWS) + 3
    assert faults(project, tables) == []


def test_a_duckdb_view_looks_in_its_own_schema_and_then_in_main(duck, project):
    script = """
    create schema s; create table t (a int); create table s.t (a int); create table u (a int, t int);
    create view s.own as select a from t; create view s.outside as select u.a from u, u as again;
    create view s.by_database as select a from shop.u; create view s.shadow as with u as (select 1 as a) from u"""
    write_catalog(project, read_warehouse(duck(script)).tables)
    assert project.drop("s.t.a") == {"s.own": "breaking"}
    assert project.drop("main.u.a") == {"s.outside": "breaking", "s.by_database": "breaking"}


def test_a_star_view_has_the_columns_of_today(duck):
    found = read_warehouse(duck("create table t (a int); create view v as from t; alter table t add column b int"))
    assert [name for name, _ in by_name(found)["shop.main.v"].columns] == ["a", "b"]


def test_a_view_of_a_file_is_listed_without_reading_the_file(duck, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    path = duck(f"create view v as select * from read_csv('{tmp_path}/t.csv')")
    (tmp_path / "t.csv").write_text("other\n1\n")
    assert [name for name, _ in read_warehouse(path).tables[0].columns] == ["a", "b"]


def test_a_view_that_reads_through_a_macro_is_a_problem(duck):
    script = """
    create table t (a int); create macro paid() as table from t; create macro twice(n) as n * 2;
    create view hidden as from paid(); create view plain as select twice(a) from t"""
    assert [(gap.asset, gap.kind) for gap in read_warehouse(duck(script)).problems] == [
        ("shop.main.hidden", "function")
    ]


def test_schemas_are_chosen_in_any_case_and_named_in_the_origin(duck):
    path = duck(SHOP + "create table mart.t (a int); create table other (a int)")
    found = read_warehouse(path, schemas=["MART", "main"])
    assert (list(by_name(found)), found.origin.partition(" ")[2]) == (
        ["shop.main.other", "shop.mart.t"],
        "(main, mart)",
    )
    with pytest.raises(DataLineageError, match=r"no schema 'marts'.*Did you mean 'mart'"):
        read_warehouse(path, schemas=["marts"])


def test_an_empty_database_is_no_success(duck):
    with pytest.raises(DataLineageError, match="no table or view"):
        read_warehouse(duck("create schema s"))


def test_reflection_reads_sqlite(lite):
    found = read_warehouse(lite)
    tables = by_name(found)
    assert tables["shop.main.orders"].columns == (("id", "INTEGER"), ("note", ""), ("total", "REAL"))
    assert {name: table.definition.text for name, table in tables.items() if table.kind == "view"} == {
        "shop.main.as is": "select id from orders",
        "shop.main.broken": "select id from gone",
        "shop.main.renamed": "select * from (select id from orders) as renamed (n)",
    }
    assert (len(tables), tables["shop.main.broken"].complete) == (4, False)
    assert [(gap.asset, gap.kind) for gap in found.problems] == [("shop.main.broken", "access")]


def test_a_definition_that_is_withheld_is_a_problem(lite, monkeypatch):
    monkeypatch.setattr(SQLiteDialect, "get_view_definition", lambda *_, **__: None)
    found = read_warehouse(lite)
    assert "the definition of shop.main.renamed could not be read" in [gap.reason for gap in found.problems]
    assert by_name(found)["shop.main.renamed"].columns == (("n", "INTEGER"),)


@pytest.mark.parametrize(
    ("dialect", "definition", "query"),
    [
        ("postgres", " SELECT a AS b\n FROM t;", "SELECT a AS b\n FROM t"),
        ("snowflake", "create secure view d.s.v comment = 'x as y' as select 1 as a;", "select 1 as a"),
        (
            "snowflake",
            "create view v(\nA comment 'a', B) as select 1, 2",
            "select * from (select 1, 2) as renamed (A, B)",
        ),
        ("snowflake", "create materialized view v cluster by (a) as select a from t", "select a from t"),
        ("tsql", "-- as\nCREATE VIEW [dbo].[as] WITH SCHEMABINDING AS SELECT 1 WITH CHECK OPTION", "SELECT 1"),
        ("mysql", "CREATE ALGORITHM=UNDEFINED DEFINER=`a`@`%` VIEW `v` AS select `t`.`a`", "select `t`.`a`"),
        ("redshift", "create view v as (select a from s.t) with no schema binding;", "(select a from s.t)"),
        ("snowflake", "", ""),
    ],
)
def test_a_definition_is_its_query_alone(dialect, definition, query):
    assert query_of(definition, dialect) == query
