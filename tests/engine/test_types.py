import duckdb
import pytest
from engine.refusals import disagreements

from datalineage.engine import types


def test_a_retype_breaks_only_where_duckdb_refuses(project):
    def runs(table, query):
        try:
            db.execute(f"drop table if exists t; {table}; {query}").fetchall()
        except duckdb.Error:
            return False
        return True

    with duckdb.connect() as db:
        false_breaks, refused, caught = disagreements(project, runs)
    assert false_breaks == []
    assert caught > 0.7 * refused


def test_an_unknown_type_never_breaks(orders):
    orders.sql("create table mart.q as select upper(status) as s from raw.orders")
    assert orders.impact("raw.orders.status", "change_type", "my_enum").all_affected[0].verdict == "indirect"


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("ARRAY<STRUCT<`k` STRING, v NUMERIC(10, 2)>>", [("k", "text"), ("v", "numeric(10, 2)")]),
        ("struct<a:int,b:map<string,int>>", [("a", "int"), ("b", "map<string,int>")]),
        ('STRUCT("a b" INTEGER)[]', [("a b", "int")]),
        ("struct<a:int,... 3 more fields>", None),
        ("RECORD", None),
    ],
)
def test_struct_fields_are_read_from_any_warehouses_spelling(text, fields):
    assert types.struct_fields(types.normal(text)) == fields
