"""Any other database's catalog, through its SQLAlchemy dialect. Dialects differ in how much they offer."""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import inspect
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.engine.reflection import ObjectKind

from datalineage.models.observed import Name
from datalineage.sources.observed.catalog.listing import Kind, Listing, query_of
from datalineage.warehouse.connect import SqlAlchemyWarehouse, WarehouseError

_T = TypeVar("_T")
_SYSTEM = {
    "mysql": r"mysql|performance_schema|sys",
    "tsql": r"sys|guest|db_(?:\w+admin|owner|\w*data(?:reader|writer)|backupoperator)",
    "oracle": r"sys|system|(?:aud|ctx|dv|lbac|md|ojvm|olap|ord|wm|appqos)sys|xdb|outln|dbsnmp|gsmadmin_internal",
    "clickhouse": r"system",
    "redshift": r"pg_\w+|catalog_history",
    "postgres": r"pg_\w+|crdb_internal",
}
# In these a schema is the top level.
_NO_DATABASE = ("mysql", "oracle", "clickhouse", "hive", "athena")


def reflect(warehouse: SqlAlchemyWarehouse, listing: Listing) -> None:
    with warnings.catch_warnings(action="ignore"):  # Of each type that a dialect does not know.
        with warehouse.attempt():
            reader = _Reader(warehouse, listing)
            names = {reader.stored(name): name for name in reader.inspector.get_schema_names()}
        system = re.compile(f"information_schema|{_SYSTEM.get(warehouse.dialect, '')}", re.I)
        for schema in listing.choose(name for name in names if not system.fullmatch(name)):
            reader.schema(names[schema])


class _Reader:
    def __init__(self, warehouse: SqlAlchemyWarehouse, listing: Listing) -> None:
        self.warehouse, self.listing = warehouse, listing
        self.inspector, self.dialect = inspect(warehouse.connection), warehouse.connection.dialect
        self.database = self._database()

    def stored(self, name: str) -> str:
        """SQLAlchemy puts Snowflake's and Oracle's names in lower case."""
        folds = getattr(self.dialect, "requires_name_normalize", False)
        return str(self.dialect.denormalize_name(name) if folds else name)

    def schema(self, schema: str) -> None:
        inspector, prefix = self.inspector, (*self.database, self.stored(schema))
        kinds: dict[str, Kind] = {}
        listers: list[tuple[Kind, Callable[[str], list[str]]]] = [
            ("table", inspector.get_table_names),
            ("view", inspector.get_view_names),
            ("materialized view", inspector.get_materialized_view_names),
        ]
        for kind, lister in listers:
            names = self._ask(partial(lister, schema), list[str]())
            if names is None:
                self.listing.refused((), f"the {kind}s of {'.'.join(prefix)} could not be listed")
            kinds |= dict.fromkeys(names or (), kind)
        # BigQuery's dialect lists `dataset.table`, and takes that back only with no schema.
        qualified = self.dialect.name == "bigquery" and any("." in table for table in kinds)
        owner, in_bulk = None if qualified else schema, bool(kinds) and not qualified
        columns = self._ask(partial(inspector.get_multi_columns, owner, kind=ObjectKind.ANY)) if in_bulk else None
        notes = self._ask(partial(inspector.get_multi_table_comment, owner, kind=ObjectKind.ANY)) if in_bulk else None
        for table, kind in kinds.items():
            found = (columns or {}).get((owner, table)) or self._ask(partial(inspector.get_columns, table, owner))
            sql = self._ask(partial(inspector.get_view_definition, table, owner)) if kind != "table" else None
            self.listing.add(
                (*prefix, self.stored(table.removeprefix(f"{schema}.") if qualified else table)),
                kind,
                self._columns(found) if found else None,
                (notes or {}).get((owner, table), {"text": None})["text"],
                query_of(sql, self.warehouse.dialect),
            )

    def _columns(self, columns: Sequence[ReflectedColumn]) -> list[tuple[str, str]]:
        # BigQuery's dialect lists a struct's fields as columns too.
        own = (column for column in columns if self.dialect.name != "bigquery" or "." not in column["name"])
        return [(self.stored(column["name"]), self._type(column)) for column in own]

    def _type(self, column: ReflectedColumn) -> str:
        try:
            return str(column["type"].compile(self.dialect))
        except Exception:  # It has no type, or one that the dialect cannot spell.
            return ""

    def _database(self) -> Name:
        url = self.warehouse.connection.engine.url
        if self.dialect.name == "sqlite":
            name = Path(self.warehouse.location.place).stem
        elif self.dialect.name == "bigquery":
            name = url.host or getattr(self.dialect, "project_id", "")
        elif self.dialect.name == "databricks":
            name = str(url.query.get("catalog", ""))
        else:
            name = "" if self.warehouse.dialect in _NO_DATABASE else (url.database or "").partition("/")[0]
        return (self.stored(name),) if name else ()

    def _ask(self, question: Callable[[], _T], unsupported: _T | None = None) -> _T | None:
        """None if the database refuses."""
        try:
            with self.warehouse.attempt():
                try:
                    return question()
                except NotImplementedError:
                    return unsupported
        except WarehouseError:
            return None
