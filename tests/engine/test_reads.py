import pytest


def test_each_read_has_its_role_line_and_column(orders):
    orders.write(
        "q.sql",
        "create table mart.q as\n"
        "with unused as (select note from raw.orders)\n"
        "select o.id, o.amount * 2 as twice, max(p.amount) as most,\n"
        "  case when o.status = 'é🌍' then 1 end as flag, rank() over (order by o.note) as place\n"
        "from raw.orders o join raw.orders p on p.customer_id = 7\n"
        "where p.status <> '' group by all order by p.id",
    )
    reads = {(r.location.line, r.location.column, r.column, r.role.value) for r in orders.client.reads("mart.q")}
    assert {read for read in reads if read[3] != "group"} == {
        (2, 24, "note", "mention"),
        (3, 8, "id", "identity"),
        (3, 14, "amount", "transformation"),
        (3, 41, "amount", "aggregation"),
        (4, 13, "status", "conditional"),
        (4, 71, "note", "window"),
        (5, 40, "customer_id", "join"),
        (6, 7, "status", "filter"),
        (6, 44, "id", "sort"),
    }
    assert (3, 8, "id", "group") in reads


def test_a_read_through_a_temporary_table_is_the_assets_own(orders):
    orders.write(
        "q.sql",
        "create temp table t as select id, status, note from raw.orders;\n"
        "create table mart.q as select id from t where status = 'paid';",
    )
    reads = {(read.asset, read.column, read.role.value, read.location.line) for read in orders.client.reads("mart.q")}
    assert reads == {
        ("raw.orders", "id", "identity", 1),
        ("raw.orders", "status", "filter", 1),
        ("raw.orders", "note", "mention", 1),
    }


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("hive", "-- ${a}\nselect '${long_name_here}',\n ${x} = id, status from ${db}.orders"),
        ("postgres", "do $$ begin\n\n  execute 'insert into t select ''a'', status from raw.orders'; end $$"),
        ("tsql", "create procedure p as\r\nset nocount on\r\ninsert into t select status from raw.orders\r\nGO"),
        ("mysql", "delimiter //\ncreate procedure p() begin\ninsert into t select status from raw.orders; end//"),
    ],
)
def test_a_place_survives_every_rewriting_of_the_text(orders, dialect, script):
    orders.dialect = dialect
    orders.write("q.sql", script)
    (place,) = orders.impact("raw.orders.status").all_affected[0].evidence
    assert (place.line, place.code[place.column - 1 :][: place.length]) == (3, "status")


def test_row_order_is_no_result_until_a_limit_takes_the_first_rows(orders):
    orders.sql(
        "create table mart.sorted as select id from raw.orders order by amount",
        "create table mart.first as select * from (select id from raw.orders order by amount) limit 1",
    )
    assert orders.logic("raw.orders.amount") == {"mart.sorted": "safe", "mart.first": "indirect"}


def test_a_difference_spreads_round_a_cycle_and_no_further(orders):
    orders.sql(
        "create table a.x (p int, q int); create table a.y (p int, q int)",
        "insert into a.x select amount, id from raw.orders; update a.x set q = (select max(q) from a.y)",
        "insert into a.y select 0, 0; update a.y set p = (select max(p) from a.x)",
        "create table mart.p as select p from a.y",
        "create table mart.q as select q from a.y",
    )
    assert orders.logic("raw.orders.amount") == {
        "a.x": "indirect",
        "a.y": "indirect",
        "mart.p": "indirect",
        "mart.q": "safe",
    }


def test_a_launch_example_names_the_table_but_not_its_database(orders):
    orders.dialect = "hive"
    orders.write(
        "q.hql",
        "--  hive -f q.hql \\\n--   -d source=scratch.orders -d day=2024-01-01\nselect note, ${day} from ${source}",
    )
    report = orders.impact("raw.orders.note")
    assert (report.all_affected[0].verdict, "launch examples" in report.assumptions[0]) == ("breaking", True)


def test_both_branches_of_a_template_are_read(orders):
    orders.sql(
        "create table mart.q as select id from raw.orders\n"
        "{% if full %} where status = 'x' {% else %} where amount > {{ floor }} {% endif %}"
    )
    assert [orders.drop(f"raw.orders.{name}")["mart.q"] for name in ("status", "amount", "note")] == [
        "breaking",
        "breaking",
        "safe",
    ]
