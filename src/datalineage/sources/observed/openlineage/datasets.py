"""What all of the events together say of each dataset: its name, its place and its columns."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from datalineage.models.observed import FILE, Name, Table
from datalineage.sources.observed.openlineage import facets
from datalineage.sources.observed.openlineage.events import Key
from datalineage.sources.observed.openlineage.names import dialect_of, location_of, name_of, store_of, table_name
from datalineage.sources.observed.openlineage.places import is_dbt, tool_of
from datalineage.sources.observed.openlineage.records import Latest, Record, Records
from datalineage.sources.observed.secrets import scrubbed

_KINDS: dict[str, Literal["view", "materialized view"]] = {"VIEW": "view", "MATERIALIZED_VIEW": "materialized view"}


@dataclass(frozen=True, slots=True, order=True)
class _Listing:
    seen: datetime
    complete: bool
    columns: tuple[tuple[str, str], ...]


class Datasets:
    def __init__(self, records: Records) -> None:
        self._facets: dict[Key, Latest] = defaultdict(Latest)
        self._complete: dict[Key, _Listing] = {}
        self._seen: dict[Key, tuple[datetime, bool]] = {}
        self._names: dict[Key, Name] = {}
        for record in records:
            for written, datasets in ((False, record.inputs), (True, record.outputs)):
                for key, own in datasets.items():
                    self._facets[key].take(own)
                    seen = (record.last, change_of(own) == "DROP" and record.outcome in ("COMPLETE", ""))
                    self._seen[key] = max(self._seen.get(key, seen), seen)
                    if lists_every_column(record, key, own, written):
                        listing = _Listing(own["schema"][0][0], True, columns_of(own))
                        self._complete[key] = max(self._complete.get(key, listing), listing)

    def name(self, key: Key) -> Name:
        """A file that any event links to a table goes by the table's name."""
        if key not in self._names:
            name = name_of(key)
            tables = [link.key for link in self._links(key) if (link.type or "").upper() == "TABLE"]
            self._names[key] = max(map(table_name, tables), key=len) if tables and name[0] == FILE else name
        return self._names[key]

    def tables(self) -> tuple[Table, ...]:
        keys: dict[Name, list[Key]] = defaultdict(list)
        for key, (_, dropped) in sorted(self._seen.items(), key=lambda entry: (entry[1], entry[0]), reverse=True):
            keys[self.name(key)] += [key] * (not dropped)
        tables = (self._table(name, own) for name, own in sorted(keys.items()) if own)
        return tuple(table for table in tables if table.columns or table.location or table.description)

    def _links(self, key: Key) -> tuple[facets.Link, ...]:
        links = self._facets[key].facet("symlinks", facets.Symlinks) if key in self._facets else None
        return tuple(link for link in (links and links.identifiers) or () if link.name)

    def _listing(self, key: Key) -> _Listing | None:
        """A complete list stands until a newer one names a column that it lacks."""
        columns, complete = columns_of(self._facets[key]), self._complete.get(key)
        if not columns:
            return None
        if complete and _names(columns) <= _names(complete.columns):
            return complete
        return _Listing(self._facets[key]["schema"][0][0], False, columns)

    def _table(self, name: Name, keys: list[Key]) -> Table:
        """Two servers may each have a table of this name. If they differ, neither list is the whole truth."""
        listings = [listing for key in keys if (listing := self._listing(key))]
        listings.sort(key=lambda listing: not listing.complete)
        columns: dict[str, tuple[str, str]] = {}
        for listing in listings:
            known = _names(tuple(columns.values()))
            columns |= {own[0]: own for own in listing.columns if own[0].lower() not in known}
        full = [listing for listing in listings if listing.complete]
        merged = Latest()
        for key in keys:
            merged.take(self._facets[key])
        places = [key for key in keys if name_of(key)[0] == FILE]
        places += [link.key for key in keys for link in self._links(key) if (link.type or "").upper() == "LOCATION"]
        kind = merged.facet("datasetType", facets.DatasetType)
        documentation = merged.facet("documentation", facets.Documentation)
        return Table(
            name=name,
            kind=_KINDS.get((kind.dataset_type or "").upper(), "table") if kind else "table",
            columns=tuple(columns.values()),
            complete=bool(full) and all(len(listing.columns) == len(columns) for listing in full),
            dialect=dialect_of(store_of(keys[0][0])),
            location=location_of(places[0]) if places and name[0] != FILE else "",
            description=scrubbed(documentation.description or "") if documentation else "",
            seen=listings[0].seen if listings else self._seen[keys[0]][0],
        )


def _names(columns: tuple[tuple[str, str], ...]) -> set[str]:
    return {name.lower() for name, _ in columns}


def columns_of(dataset: Latest) -> tuple[tuple[str, str], ...]:
    schema = dataset.facet("schema", facets.Schema)
    return tuple({own.name: own.type or "" for own in (schema and schema.fields) or ()}.items())


def change_of(dataset: Latest) -> str:
    change = dataset.facet("lifecycleStateChange", facets.Lifecycle)
    return change.lifecycle_state_change.upper() if change else ""


def lists_every_column(record: Record, key: Key, dataset: Latest, written: bool) -> bool:
    """Spark gives an input the columns that the job asked for, and dbt gives those that somebody documented."""
    if not columns_of(dataset):
        return False
    if coverage := dataset.facet(facets.COVERAGE, facets.Coverage):
        return coverage.columns_complete
    tool = tool_of(record)
    if tool == "spark":
        return written and record.outcome == "COMPLETE" and change_of(dataset) in ("CREATE", "OVERWRITE")
    # Airflow's SQL operators ask the warehouse's own catalog.
    asked = "sql" in record.job_facets or (written and store_of(key[0]) == "bigquery")
    typed = all(type_ for _, type_ in columns_of(dataset))
    return tool == "airflow" and asked and typed and not is_dbt(record) and name_of(key)[0] != FILE
