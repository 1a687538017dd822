"""A gap is never a `safe`, and taints only what it can touch."""

import pytest
from projects import item, verdicts

from datalineage.graph import binding


def test_unparsable_text_is_unknown_for_the_tables_that_it_names(orders):
    orders.sql(
        "create table raw.other (x int)",
        "-- fine\ncreate table mart.odd as select id ,, from raw.orders where ((",
        "create table mart.below as select id from mart.odd",
    )
    report = orders.impact("raw.orders.note")
    assert verdicts(report) == {"mart.odd": "unknown", "mart.below": "unknown"}
    (gap,) = report.gaps
    assert (gap.path, gap.line, gap.kind, gap.asset) == ("q1.sql", 2, "syntax", "mart.odd")
    assert orders.drop("raw.other.x") == {}


def test_one_bad_statement_costs_only_itself(orders):
    orders.sql("create table mart.a as selec id from raw.orders;\ncreate table mart.b as select id from raw.orders;")
    assert orders.drop("raw.orders.note") == {"mart.a": "unknown", "mart.b": "safe"}


@pytest.mark.parametrize("first", ["truncate mart.x", "use mart", "drop table mart.x", "alter table mart.x add x int"])
def test_a_forgotten_semicolon_hides_nothing(orders, first):
    orders.sql(f"{first}\ninsert into mart.q select note from raw.orders")
    orders.sql(f"{first} insert into mart.r select note from raw.orders")
    found = orders.drop("raw.orders.note")
    assert (found["mart.q"], found["mart.r"]) == ("breaking", "unknown")


def test_an_error_on_both_sides_is_a_gap_and_not_a_break(orders):
    orders.sql("create table mart.q as select id, nope from raw.orders")
    assert orders.drop("raw.orders.note") == {"mart.q": "unknown"}
    assert orders.drop("raw.orders.id") == {"mart.q": "breaking"}
    assert [gap.reason for gap in orders.client.asset("mart.q").gaps] == ["no input has the column nope"]


def test_a_bare_name_between_two_open_tables_is_unknown_for_both(project):
    project.sql("create table mart.q as select x, a.y from raw.a a join raw.b b on a.id = b.id")
    assert project.drop("raw.a.x") == project.drop("raw.b.x") == {"mart.q": "unknown"}
    assert project.drop("raw.a.y") == {"mart.q": "breaking"}
    assert project.drop("raw.b.y") == {"mart.q": "safe"}


def test_a_lost_column_is_not_looked_for_in_an_open_table_beside_it(orders):
    orders.sql("create table mart.q as select note from raw.orders o join raw.open p on p.id = o.id")
    assert orders.drop("raw.orders.note") == {"mart.q": "breaking"}


def test_a_name_in_an_open_subquery_may_be_the_outer_tables(orders):
    orders.sql(
        "create table mart.q as select id from raw.orders where exists (select 1 from raw.open p where p.k = note)"
    )
    assert orders.drop("raw.orders.note") == {"mart.q": "unknown"}


def test_a_slip_in_an_open_tables_column_is_pointed_out(project):
    project.sql("create table mart.q as select amount from raw.t")
    assert "Did you mean 'amount'?" in project.impact("raw.t.amuont").assumptions[0]


def test_wholly_dynamic_sql_can_touch_anything_until_it_is_waived(orders):
    orders.dialect = "postgres"
    orders.write("run.sql", "create procedure go(q text) language plpgsql as $$ begin execute q; end $$")
    assert list(orders.drop("raw.orders.note").values()) == ["unknown"]
    orders.write("datalineage.toml", 'waive = ["run.sql"]')
    assert orders.drop("raw.orders.note") == {}


def test_dynamic_sql_with_a_known_schema_touches_only_that_schema(orders):
    orders.dialect = "postgres"
    body = "execute format('insert into mart.q select * from raw.%I', t); execute format('grant all on %I to x', t)"
    orders.sql("create table other.t (x int)", f"do $$ begin {body}; end $$")
    assert (orders.drop("raw.orders.note"), orders.drop("other.t.x")) == ({"mart.q": "unknown"}, {})


def test_a_placeholder_taints_only_where_it_could_be_a_column(orders):
    orders.dialect = "spark"
    orders.sql(
        "create table mart.value as select id from ${db}.orders where amount > ${least} limit ${n}",
        "create table mart.list as select ${columns} from raw.orders",
        "create table mart.anywhere as select note from ${table}",
        "create table mart.elsewhere as select other from ${table}",
    )
    assert orders.drop("raw.orders.note") == {"mart.value": "safe", "mart.list": "unknown", "mart.anywhere": "unknown"}
    orders.write("datalineage.toml", '[placeholders]\ncolumns = "id, status"\ntable = "raw.orders"')
    assert {name: verdict for name, verdict in orders.drop("raw.orders.note").items() if "else" not in name} == {
        "mart.value": "safe",
        "mart.list": "safe",
        "mart.anywhere": "breaking",
    }


def test_a_name_that_could_be_either_of_two_tables_is_unknown_for_both(project):
    project.sql("create table a.t (x int, y int); create table b.t (x int)", "create table mart.q as select x from t")
    assert project.drop("a.t.x") == project.drop("b.t.x") == {"mart.q": "unknown"}
    assert project.drop("a.t.y") == {"mart.q": "safe"}


def test_a_change_under_an_unsettled_name_reaches_the_tables_that_it_may_be(project):
    project.sql(
        "create table t (x int)",
        "create view one as select x from a.t; create view two as select x from b.t",
        "create view own as select x from t",
    )
    assert project.drop("a.t.x") == {"one": "breaking", "own": "unknown"}


def test_a_name_that_the_plan_does_not_explain_is_never_safe(orders):
    orders.dialect = "mysql"
    orders.sql("create table mart.q as select id from raw.orders for update of note")
    report = orders.impact("raw.orders.note")
    assert item(report, "mart.q").reason == "it names note in a way that we do not understand"
    assert orders.drop("raw.orders.status") == {"mart.q": "safe"}


def test_a_fault_in_the_binder_costs_one_asset(orders, monkeypatch):
    real = binding.bind_definition

    def faulty(table, *args):
        if table == "table:mart.bad":
            raise KeyError(table)
        return real(table, *args)

    monkeypatch.setattr(binding, "bind_definition", faulty)
    orders.sql(
        "create table mart.bad as select id from raw.orders", "create table mart.good as select id from raw.orders"
    )
    assert orders.drop("raw.orders.note") == {"mart.bad": "unknown", "mart.good": "safe"}
