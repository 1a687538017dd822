"""Random pull requests over three layers of tables, against what DuckDB builds on each side."""

import random
import tempfile
from pathlib import Path

import duckdb
from engine.random_queries import TABLES, Queries, rows
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from projects import Project, verdicts

DDL = "".join(f"create table raw.{name} ({' int, '.join(columns)} int);" for name, columns in TABLES.items())


def staging(rng, table):
    """Two ways to pass a raw table on, and one that may change it."""
    columns = TABLES[table]
    one, other = rng.sample(columns, 2)
    name = rng.choice(["fresh", *(n for n in "cdf" if n not in columns)])

    def listed(**edits):
        return ", ".join(filter(None, (edits.get(column, column) for column in columns)))

    same = ["*", listed()]
    edits = [
        *same,
        listed(**{one: ""}),
        listed(**{one: f"{one} as {name}"}),
        listed(**{one: f"{one} + 1 as {one}"}),
        listed(**{one: other, other: one}),
        listed(**{one: f"{other} as {one}", other: f"{one} as {other}"}),
        f"{listed()}, {one} * 2 as {name}",
        f"* exclude ({one})",
        f"* replace (-{one} as {one})",
        f"* rename ({one} as {name})",
        f"*, 1 as {name}",
    ]
    before = f"select {rng.choice(same)} from raw.{table}"
    after = f"select {rng.choice(edits)} from raw.{table}" + f" where {one} > 0" * (rng.random() < 0.1)
    return [before, after if rng.random() < 0.45 else before]


def split(seed, edit, prefix):
    """The query with a table for each subquery, and those tables."""
    queries = Queries(seed, edit=edit, ctes=True)
    query = queries.select(2)[0].replace("cte_", prefix)
    parts = (cte.replace("cte_", prefix).split(" as ", 1) for cte in queries.ctes)
    return query, {name: [None, text[1:-1]] for name, text in parts}


def pull_request(rng):
    tables = {f"stg.{table}": staging(rng, table) for table in TABLES}
    for number in range(4):
        seed = rng.randrange(10**9)
        query = Queries(seed).query()
        edited = [Queries(seed, edit=rng.randint(1, 15)).query(), Queries(seed, ctes=True).query(), f"{query} -- note"]
        after = rng.choice([*edited, query, query, query])
        if rng.random() < 0.25:
            after, parts = split(seed, rng.randint(1, 30), f"mart.part{number}")
            tables |= parts
        tables[f"mart.q{number}"] = [query, after]
        for kind, items in {"all": "*", "count": "count(*) as n", "one": rng.choice("abdxyz")}.items():
            tables[f"mart.{kind}{number}"] = [f"select {items} from mart.q{number}"] * 2
    return tables


def built(queries):
    """Each table's rows by column name; "error" if its own code fails, and "skipped" if an input is missing."""
    results = {}
    with duckdb.connect(config={"threads": 1}) as db:
        db.execute(f"create schema raw; create schema stg; create schema mart; {DDL}")
        for table in TABLES:
            values = ", ".join(str(tuple(row)).replace("None", "null") for row in rows(table))
            db.execute(f"insert into raw.{table} values {values}")
        for name, query in queries.items():
            try:
                cursor = db.execute(f"create table {name} as {query}\n; from {name}")
            except duckdb.CatalogException:
                results[name] = "skipped"
            except (duckdb.BinderException, duckdb.ParserException):
                results[name] = "error"
            else:
                names = [column[0] for column in cursor.description]
                results[name] = (
                    sorted(names),
                    sorted(repr(sorted(zip(names, r, strict=True))) for r in cursor.fetchall()),
                )
    return results


def check(seed):
    tables = pull_request(random.Random(seed))
    before = built({name: sides[0] for name, sides in tables.items() if sides[0]})
    tables = {name: sides for name, sides in tables.items() if before.get(name) not in ("error", "skipped")}
    after = built({name: sides[1] for name, sides in tables.items()})
    files = {
        f"{name}.sql": [side and f"create table {name} as {side}" for side in sides] for name, sides in tables.items()
    }
    for ddl in (DDL, ""):
        with tempfile.TemporaryDirectory() as folder:
            report = Project(Path(folder)).review({"schema.sql": ddl, **files})
        found, changed = verdicts(report), {change.asset for change in report.changes}
        assert changed <= {name for name, (old, new) in tables.items() if old != new}, seed
        for name in tables:
            verdict, where = (
                found.get(name, "safe"),
                f"seed {seed}, {'with' if ddl else 'no'} DDL: {name} {tables[name]}",
            )
            if after[name] != before.get(name) and (ddl or name.startswith("mart.")):
                assert verdict != "safe" or name in changed, where
            if ddl and after[name] != "skipped" and name in before:
                assert (verdict == "breaking") == (after[name] == "error"), where


@settings(max_examples=25)
@given(st.integers(0, 10**9))
def test_nothing_that_differs_is_safe_and_only_what_fails_breaks(seed):
    check(seed)


@settings(max_examples=25)
@given(st.integers(0, 10**9))
def test_subqueries_that_become_tables_change_nothing(seed):
    query, parts = split(seed, None, "mart.part")
    assume("order by all" not in query + str(parts))  # A subquery hands its order on, and a table does not.
    tables = {**parts, "mart.q": [Queries(seed).query(), query]}
    files = {
        f"{name}.sql": [side and f"create table {name} as {side}" for side in sides] for name, sides in tables.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        report = project.review({"schema.sql": DDL.replace("raw.", "stg."), **files})
        assume(not project.client.scan().gaps)
    assert (sorted(map(str, report.changes)), report.all_affected) == (sorted(f"add {name}" for name in parts), [])
