"""Random pipelines of several statements and files, against what DuckDB really leaves in each table."""

import random
import tempfile
from pathlib import Path

import duckdb
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import Project

SOURCES = {"raw.p": ["k", "a", "b"], "raw.q": ["k", "b", "c"]}
DDL = "".join(f"create table {name} ({' int, '.join(columns)} int);" for name, columns in SOURCES.items())


class Pipeline:
    """Each file builds one table, and may go on to change it or to write an earlier one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tables = {name: list(columns) for name, columns in SOURCES.items()}
        self.files = [self.file(f"mart.t{number}") for number in range(self.random.randint(2, 4))]

    def pick(self, options):
        return self.random.choice(list(options))

    def query(self, width=None):
        table = self.pick(self.tables)
        columns = self.tables[table]
        where = self.pick(["", "", f" where {self.pick(columns)} > 1"])
        if width in (None, len(columns)) and self.random.random() < 0.4:
            return f"select * from {table}{where}", list(columns)
        names = self.random.sample("kabcde", width or self.random.randint(2, 3))
        items = ", ".join(f"{self.pick(columns)}{self.pick(['', ' + 1'])} as {name}" for name in names)
        return f"select {items} from {table}{where}", names

    def change(self, table, own):
        columns = self.tables[table]
        column, other = self.pick(columns), self.pick(columns)
        fresh = next(name for name in "uvwxyz" if name not in columns)
        match self.random.randint(0, 8 if own else 4):
            case 0:
                return f"insert into {table} {self.query(len(columns))[0]}"
            case 1:
                return f"insert into {table} ({column}) {self.query(1)[0]}"
            case 2:
                return f"update {table} set {column} = {other} + 2"
            case 3:
                return f"delete from {table} where {column} in ({self.query(1)[0]})"
            case 4:
                return f"update {table} set {column} = (select max(m) from ({self.query(1)[0]}) as s (m))"
            case 5:
                columns[columns.index(column)] = fresh
                return f"alter table {table} rename column {column} to {fresh}"
            case 6 if len(columns) > 1:
                columns.remove(column)
                return f"alter table {table} drop column {column}"
            case 7:
                return f"create or replace table {table} as select * from {table} where {column} < 4"
        columns.append(fresh)
        return f"alter table {table} add column {fresh} int; update {table} set {fresh} = {column}"

    def file(self, table):
        statements = []
        if staged := self.random.random() < 0.3:
            query, self.tables["staged"] = self.query()
            statements += [f"create temp table staged as {query}", self.change("staged", True)]
        query, columns = self.query()
        if self.random.random() < 0.3:
            statements += [f"create table {table} ({' int, '.join(columns)} int)", f"insert into {table} {query}"]
        else:
            statements.append(f"create table {table} as {query}")
        self.tables[table] = columns
        for _ in range(self.random.randint(0, 3)):
            target = self.pick([table, *(name for name in self.tables if name.startswith("mart"))])
            statements.append(self.change(target, target == table))
        if staged:
            del self.tables["staged"]
            statements.append("drop table staged")
        return ";\n".join(statements)


def run(db, pipeline, change):
    """What each table holds in the end. None if a statement fails."""
    db.execute("drop schema if exists raw cascade; drop schema if exists mart cascade; drop table if exists staged")
    db.execute(f"create schema raw; create schema mart; {DDL}")
    for table in SOURCES:
        db.execute(f"insert into {table} select n % 4, n % 5, n % 3 + 1 from range(9) as r (n)")
    db.execute(change)
    for script in pipeline.files:
        try:
            db.execute(script)
        except (duckdb.BinderException, duckdb.CatalogException):
            return None
    tables = (name for name in pipeline.tables if name not in SOURCES)
    return {name: (db.table(name).columns, sorted(map(repr, db.table(name).fetchall()))) for name in tables}


def check(db, seed, table, index, with_ddl):
    pipeline, column = Pipeline(seed), SOURCES[table][index]
    if not any(table in script for script in pipeline.files):
        return
    before = run(db, pipeline, "select 1")
    changes = {
        "drop_column": f"alter table {table} drop {column}",
        "change_logic": f"update {table} set {column} = 4 - {column}",
    }
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.sql(*pipeline.files, *[DDL] * with_ddl)
        client = project.client
        for change, statement in changes.items():
            after = run(db, pipeline, statement)
            flagged = {item.name for item in client.get_impact(table, change, column).all_affected}
            shown = "\n--\n".join([statement, *pipeline.files])
            if after is None:
                assert flagged, shown
            else:
                assert {name for name in before if before[name] != after[name]} <= flagged, shown


def test_no_table_that_differs_is_safe():
    @settings(max_examples=150)
    @given(st.integers(0, 10**9), st.sampled_from(list(SOURCES)), st.integers(0, 2), st.booleans())
    def holds(seed, table, index, with_ddl):
        check(db, seed, table, index, with_ddl)

    with duckdb.connect(config={"threads": 1}) as db:
        holds()
