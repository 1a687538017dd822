"""A seed's columns and content, from its CSV file."""

import csv
import io
import re
from dataclasses import dataclass

from datalineage.engine.dialects import Rules
from datalineage.engine.fingerprint import digest
from datalineage.sources.dbt.artifacts import Resource
from datalineage.sources.protocol import Cells
from datalineage.sources.snapshot import Snapshot
from datalineage.sources.text import decode

MAX_SEED_BYTES = 200_000_000

_SAMPLED_ROWS = 5


@dataclass(frozen=True, slots=True)
class Seed:
    columns: list[tuple[str, str]] | None
    content: str
    problem: str = ""
    cells: Cells | None = None


def read_seed(snapshot: Snapshot, path: str, resource: Resource, rules: Rules) -> Seed:
    """Raises `UnreadableFileError`."""
    text = decode(snapshot.read(path, MAX_SEED_BYTES)).replace("\r", "")
    try:
        header, *rows = _rows(text, resource.setting("delimiter") or ",")
    except (csv.Error, TypeError, ValueError):
        header, rows = [], []
    wider = any(any(row[len(header) :]) for row in rows[:_SAMPLED_ROWS])
    if wider or not header or (len(header) == 1 and re.search(r"[;\t|]", header[0])):
        return Seed(None, digest(text), "its first line is not a header with this seed's delimiter")
    # dbt quotes a seed's columns on some adapters only, so either case may be what the warehouse has.
    quoted = resource.setting("quote_columns")
    fold = str.upper if rules.case == "upper" and not quoted else str
    fold = str.lower if rules.case == "lower" and quoted is False else fold
    given = resource.setting("column_types")
    types = {str(name).lower(): str(type_) for name, type_ in given.items()} if isinstance(given, dict) else {}
    columns = [(fold(name.strip()), types.get(name.strip().lower(), "")) for name in header if name.strip()]
    # Only a key can put the rows in an order that an edit to another column leaves alone.
    if len({row[0] for row in rows}) == len(rows):
        rows.sort()
    numbers = [number for number, name in enumerate(header) if name.strip()]
    values = tuple(digest("\0".join([row[n] if n < len(row) else "" for row in rows])) for n in numbers)
    return Seed(columns, digest(repr((columns, values))), cells=Cells(len(rows), values))


def _rows(text: str, delimiter: str) -> list[list[str]]:
    limit = csv.field_size_limit(MAX_SEED_BYTES)
    try:
        return [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row[1:] or "".join(row).strip()]
    finally:
        csv.field_size_limit(limit)
