"""Uses of a column `c`, for checking that we call a retype breaking only where an engine refuses it."""

from itertools import product

from projects import verdicts

TYPES = {"int": "1", "text": "'1'", "date": "date '2024-01-02'", "boolean": "true"}
USES = [
    *(
        f"select {f}(c) from t"
        for f in ["upper", "lower", "length", "trim", "sum", "avg", "abs", "round", "floor", "max", "stddev"]
    ),
    *(f"select c {op} {other} from t" for op, other in product(["+", "-", "*", "/", "=", "<", "||"], "nsd")),
    *(f"select coalesce(c, {other}) from t" for other in "nsd"),
    *(f"select c from t union all select {other} from t" for other in "nsd"),
    "select case when n > 0 then c else n end from t",
    "select substring(c, 1, 1), replace(c, '1', '2') from t",
    "select date_trunc('day', c) from t",
    "select extract(year from c) from t",
    "select n from t where c",
    "select n from t where c and n > 0",
    "select n from t where c like '1%'",
    "select n from t where c = 'paid'",
    "select n from t where c in (1, 2)",
    "select n from t where c between 1 and 2",
    "select unnest(c) from t",
]


def disagreements(project, runs):
    """`runs(table, query)` asks the engine. Returns our false breaks, and the counts of its refusals and ours."""
    false_breaks, refused, caught = [], 0, 0
    project.sql("create table t (c unknown_type, n int, s text, d date)")
    for number, use in enumerate(USES):
        project.write(f"use{number}.sql", f"create table mart.use{number} as {use}")
    client = project.client
    for kind, value in TYPES.items():
        found = verdicts(client.get_impact("t", "change_type", "c", kind))
        others = "1 as n, cast('1' as text) as s, date '2024-01-02' as d"
        table = f"create temp table t as select cast({value} as {kind}) as c, {others}"
        for number, use in enumerate(USES):
            works, breaks = runs(table, use), found[f"mart.use{number}"] == "breaking"
            false_breaks += [(kind, use)] * (works and breaks)
            refused, caught = refused + (not works), caught + breaks
    return false_breaks, refused, caught
