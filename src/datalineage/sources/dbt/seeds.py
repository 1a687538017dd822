"""A seed's columns and content, from its CSV file."""

import csv
import re
from dataclasses import dataclass
from itertools import islice

from datalineage.engine.dialects import Rules
from datalineage.engine.fingerprint import digest
from datalineage.sources.dbt.artifacts import Resource
from datalineage.sources.snapshot import Snapshot
from datalineage.sources.text import decode

MAX_SEED_BYTES = 200_000_000

_SAMPLED_ROWS = 5


@dataclass(frozen=True, slots=True)
class Seed:
    columns: list[tuple[str, str]] | None
    content: str
    problem: str = ""


def read_seed(snapshot: Snapshot, path: str, resource: Resource, rules: Rules) -> Seed:
    """Raises `UnreadableFileError`."""
    lines = [line for line in decode(snapshot.read(path, MAX_SEED_BYTES)).replace("\r", "").split("\n") if line.strip()]
    header: list[str] = []
    try:
        rows = csv.reader(lines, delimiter=resource.setting("delimiter") or ",")
        header = next(rows, [])
        wider = any(len(row) > len(header) for row in islice(rows, _SAMPLED_ROWS) if any(row[len(header) :]))
    except csv.Error:  # A field too long for the reader.
        wider = False
    except (TypeError, ValueError):
        header, wider = [], False
    content = digest("\n".join(lines))
    if wider or not header or (len(header) == 1 and re.search(r"[;\t|]", header[0])):
        return Seed(None, content, "its first line is not a header with this seed's delimiter")
    # dbt quotes a seed's columns on some adapters only, so either case may be what the warehouse has.
    quoted = resource.setting("quote_columns")
    fold = str.upper if rules.case == "upper" and not quoted else str
    fold = str.lower if rules.case == "lower" and quoted is False else fold
    given = resource.setting("column_types")
    types = {str(name).lower(): str(type_) for name, type_ in given.items()} if isinstance(given, dict) else {}
    columns = [(fold(name.strip()), types.get(name.strip().lower(), "")) for name in header if name.strip()]
    return Seed(columns, content)
