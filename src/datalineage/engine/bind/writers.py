"""Combine everything that writes one table into that table's schema."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from datalineage.engine import schema
from datalineage.engine.bind.tables import BoundWrite
from datalineage.engine.bind.values import REST, ROWS
from datalineage.engine.dialects import folded
from datalineage.engine.fingerprint import mix
from datalineage.engine.schema import Column, Rest, Schema


def with_changes(target: Schema, changes: Sequence[BoundWrite]) -> Schema:
    """A table combines its writers, in no order."""
    causes: dict[str, set[str]] = {}
    for change in changes:
        rows = "".join(value.fingerprint for key, value in change.outputs if key == ROWS)
        for key, value in change.outputs:
            causes.setdefault(key, set()).add(mix("from", value.fingerprint, rows))
    return with_causes(target, causes)


def with_causes(target: Schema, causes: dict[str, set[str]]) -> Schema:
    """Makes each named column (or `ROWS`, or `REST`: every unlisted one) depend on more fingerprints."""
    if not causes:
        return target
    anywhere = causes.get(REST, set())
    columns = []
    for own in target.columns:
        found = causes.get(own.key) or causes.get(folded(own.key))
        columns.append(schema.restamp(own, *sorted(found)) if found else own)
    rests = tuple(schema.restamp_rest(rest, *sorted(anywhere)) if anywhere else rest for rest in target.rests)
    if rests:  # A writer shows that an unlisted column exists.
        listed = {folded(own.key) for own in target.columns} | {ROWS, REST}
        for key in causes:
            shown = None if folded(key) in listed else schema.any_of(Schema((), rests).unlisted(key))
            columns += [schema.restamp(replace(shown, key=key), *sorted(causes[key]))] if shown else []
    rows = mix("also", target.rows, *sorted(causes[ROWS])) if ROWS in causes else target.rows
    return Schema(tuple(columns), rests, rows)


def merged(definitions: Sequence[Schema], lost: Collection[str] = (), in_turn: bool = False) -> Schema:
    """One table that several files create. Any of them may have run last, so what one has `lost` is gone.

    Definitions that run `in_turn`, as an incremental model's first and later ones do, cannot trade places.
    """
    if len(definitions) == 1:
        return definitions[0]

    repeated = {id(own): _repeated(own) for own in definitions}

    def combined(key: str) -> Column | None:
        listed = [own.column(key) for own in definitions]
        unlisted = [c for own, found in zip(definitions, listed, strict=True) if not found for c in own.unlisted(key)]
        # A query's result may have a name twice.
        again = [
            c
            for own, first in zip(definitions, listed, strict=True)
            for c in repeated[id(own)]
            if first and c.key == first.key
        ]
        return None if folded(key) in lost else schema.any_of([*filter(None, listed), *again, *unlisted])

    columns: dict[str, Column | None] = {}
    named: set[str] = set()
    for own in definitions:
        columns |= {column.key: combined(column.key) for column in own.columns if folded(column.key) not in named}
        named.update(map(folded, columns))
    rests = [rest for own in definitions for rest in own.rests]
    if rests:
        edited = [key for rest in rests for key, _ in rest.edits if folded(key) not in named]
        edits = {key: combined(key) for key in edited} | {key: None for key in columns if not columns[key]}
        hidden = frozenset.intersection(*(rest.hidden for rest in rests))
        fingerprint = mix("any", *sorted({rest.fingerprint for rest in rests}))
        unsure = frozenset(key for rest in rests for key in rest.unsure)
        rests = [Rest(fingerprint, tuple(edits.items()), hidden, all(rest.weak for rest in rests), unsure)]
    versions = list(dict.fromkeys(own.rows for own in definitions))
    rows = mix("any", *(versions if in_turn else sorted(versions))) if versions[1:] else versions[0]
    return Schema(tuple(filter(None, columns.values())), tuple(rests), rows)


def side_by_side(results: Sequence[Schema]) -> Schema:
    """The results of many queries, which nothing reads as one table. It differs whenever one of them does."""
    versions: dict[str, list[Column]] = {}
    for column in (column for own in results for column in own.columns):
        versions.setdefault(column.key, []).append(column)
    columns = (schema.restamp(own[0], *sorted(c.fingerprint for c in own)) for own in versions.values())
    rests = sorted(repr((rest.fingerprint, rest.edits)) for own in results for rest in own.rests)
    rows = mix("any", *sorted(own.rows for own in results))
    return Schema(tuple(columns), (Rest(mix("any", *rests)),) if rests else (), rows)


def _repeated(table: Schema) -> list[Column]:
    first: dict[str, Column] = {}
    return [column for column in table.columns if first.setdefault(column.key, column) is not column]
