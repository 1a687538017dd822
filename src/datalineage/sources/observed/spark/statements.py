"""Readings of plans as the statements that are stored, each one once."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from msgspec.structs import replace

from datalineage.engine.request import SqlRequest
from datalineage.models import Role
from datalineage.models.observed import Blind, ColumnUse, Flow, Name, Output, Sql, Statement, Table
from datalineage.sources.observed.secrets import scrubbed
from datalineage.sources.observed.spark.rdds import Rdds
from datalineage.sources.observed.spark.reading import Reading, ordered
from datalineage.sources.observed.spark.relations import Relation, path_name

# Statements and their columns, together.
MOST_FACTS = 200_000
_LONGEST_PARSED_QUERY = 4_000
_DECLARE = "Declare what the job reads and writes with @track, or add its source to the project."


class Statements:
    """They are `complete` until a table is known to be missing from them."""

    def __init__(self, rdds: Rdds, jdbc_database: str) -> None:
        self._rdds, self._database = rdds, jdbc_database
        self._seen: dict[Statement, datetime | None] = {}
        self._collected: dict[Relation, None] = {}
        self.tables: dict[Name, Table] = {}
        self.reads: dict[Name, None] = {}
        self.writes: dict[Name, None] = {}
        self.complete, self._facts = True, 0

    def all(self) -> tuple[Statement, ...]:
        return tuple(replace(statement, seen=seen) for statement, seen in self._seen.items())

    def keep(self, statement: Statement, seen: datetime | None) -> None:
        if statement not in self._seen:
            self._facts += _size(statement)
        if self._facts > MOST_FACTS:
            reason = f"its queries have more than {MOST_FACTS:,} columns between them"
            statement = Blind(reason=reason, remedy="Split it into several applications.", anything=True)
        self._seen[statement] = seen
        if isinstance(statement, Blind) and statement.anything:
            self.complete = False

    def add(self, reading: Reading, seen: datetime | None, failed: bool) -> None:
        for statement in self._statements(reading):
            self.keep(statement, seen)
        if self._facts > MOST_FACTS:
            return
        target, temporary = reading.target, reading.target and reading.target.kind == "temporary"
        self.complete &= not reading.hollow and not any(own.others for own in reading.relations)
        self.reads |= dict.fromkeys(() if temporary else reading.tables)
        places = [(own.name, own.location) for own in reading.relations]
        if target and target.name and not failed:
            self.writes[target.name] = None
            places.append((target.name, target.location))
            if target.kind == "view":
                self.tables[target.name] = Table(name=target.name, kind="view", seen=seen)
        for name, location in places:
            if name and location:
                self.tables[name] = Table(name=name, location=location, seen=seen)
        if target is None and any(output.sources for output in reading.outputs):
            self._collected |= reading.relations

    def add_outside(self, seen: datetime | None) -> None:
        for statement in self._blind("it reads through the RDD API", self._rdds.outside, None):
            self.keep(statement, seen)
        self.reads |= dict.fromkeys(sorted(own.name for own in self._rdds.outside if own.name))
        self.complete &= not self._rdds.saved

    def _statements(self, reading: Reading) -> Iterator[Statement]:
        kind, target = (reading.target.kind, reading.target.name) if reading.target else ("", None)
        if kind == "temporary":  # It moves no rows, but it does fail when a column is gone.
            if mentions := _mentions(reading.named):
                whole = not (reading.doubt or reading.unnamed or reading.passed - reading.named)
                yield Flow(tables=reading.tables, uses=ordered(mentions), shows="names" if whole else "results")
            return
        if kind in ("table", "edit") and target is None:
            self.complete = False
            yield Blind(reason="its plan does not name a table that it writes", remedy=_DECLARE, tables=reading.tables)
        if kind == "edit":
            yield Blind(reason=reading.doubt, remedy=_DECLARE, tables=reading.tables, target=target)
        elif reading.tables or target:
            yield _flow(reading, target)
        if reading.unnamed:
            yield from self._blind("its plan does not name a source that it reads", [Relation()], target)
        queries = [own for own in reading.relations if own.query]
        if target:
            yield from self._blind("it writes the result of a JDBC query", queries, target)
        else:
            yield from (Sql(text=own.query, database=self._database) for own in queries)
        beside = [path_name(own.name[1].rpartition("/")[0]) for own in reading.relations if own.others and own.name]
        yield from self._blind("it reads several paths, and its plan shows only one", map(Relation, beside), target)
        origins = self._rdds.of(reading.rdds)
        # A table that was broadcast to an RDD is read by a job of its own.
        behind = origins.relations and origins.relations | self._rdds.outside
        yield from self._blind("rows pass through an RDD, which hides their columns", behind, target)
        if target and (reading.driver or origins.driver):
            yield from self._blind("it writes rows that may have passed through the driver", self._collected, target)

    def _blind(self, reason: str, relations: Iterable[Relation], target: Name | None) -> Iterator[Statement]:
        tables: set[Name | None] = set()
        for relation in sorted(relations, key=lambda own: own.query):
            if relation.query:
                yield Sql(text=relation.query, database=self._database)
            tables.update(self._queried(relation.query) if relation.query else [relation.name])
        if tables:
            named = tuple(sorted(filter(None, tables)))
            yield Blind(reason=reason, remedy=_DECLARE, tables=named, target=target, anything=None in tables)

    def _queried(self, query: str) -> Iterator[Name | None]:
        from datalineage.engine.sql.script import lower_sql

        if len(query) > _LONGEST_PARSED_QUERY:  # The parser could overflow its stack.
            yield None
            return
        for statement in lower_sql(SqlRequest(query, "ansi", guessed=True)).statements:
            for name in getattr(statement, "reads", ()):
                yield (self._database, *name.parts) if self._database and len(name.parts) < 3 else name.parts


def _size(statement: Statement) -> int:
    if isinstance(statement, Flow):
        return 1 + len(statement.uses) + sum(len(output.sources) or 1 for output in statement.outputs)
    return 1 + (len(statement.tables) if isinstance(statement, Blind) else len(statement.text) // 100)


def _mentions(columns: set[tuple[Name, str]]) -> set[ColumnUse]:
    return {ColumnUse(table=table, column=column, role=Role.MENTION) for table, column in columns}


def _flow(reading: Reading, target: Name | None) -> Flow:
    shown = reading.shown()
    shows: Literal["names", "results", "some"] = "results"
    if reading.doubt or reading.hollow or reading.unnamed:
        shows = "some"
    elif reading.analysed and reading.passed <= shown | reading.named:
        shows = "names"
    return Flow(
        tables=reading.tables,
        target=target,
        outputs=_outputs(reading.outputs, stored=target is not None),
        uses=ordered(reading.uses | _mentions(reading.named - shown)),
        shows=shows,
        replaced=bool(target and reading.target and reading.target.replaced),
    )


def _outputs(outputs: list[Output], stored: bool) -> tuple[Output, ...]:
    """Spark names an expression with no alias by its text, literals and all."""
    kept: dict[str, Output] = {}
    for place, output in enumerate(outputs):
        if stored or output.sources:
            plain = stored or re.fullmatch(r"[\w ]+", output.name)
            name = scrubbed(output.name) if plain and output.name.lower() not in kept else f"_c{place}"
            kept[name.lower()] = replace(output, name=name)
    return tuple(kept.values())
