"""The tables and views that a live database has."""

from collections.abc import Sequence
from datetime import UTC, datetime

from datalineage.models import ProjectError
from datalineage.models.observed import Observations
from datalineage.sources.observed.catalog.listing import Listing
from datalineage.warehouse.connect import DuckDbWarehouse, SqlAlchemyWarehouse, connect


def read_warehouse(url: str, *, schemas: Sequence[str] = ()) -> Observations:
    """Reads the named `schemas`, or all but the system's own. No row of any table is read."""
    with connect(url) as warehouse:
        listing = Listing(warehouse.address, warehouse.dialect, schemas, datetime.now(UTC))
        if isinstance(warehouse, DuckDbWarehouse):
            from datalineage.sources.observed.catalog.duckdb import list_duckdb

            list_duckdb(warehouse, listing)
        elif isinstance(warehouse, SqlAlchemyWarehouse) and _is_recent_postgres(warehouse):
            from datalineage.sources.observed.catalog.postgres import list_postgres

            list_postgres(warehouse, listing)
        elif isinstance(warehouse, SqlAlchemyWarehouse):
            from datalineage.sources.observed.catalog.reflection import reflect

            reflect(warehouse, listing)
    if not listing.tables:
        cause = listing.problems[0].reason if listing.problems else "it has no table or view that this user can see"
        raise ProjectError(f"nothing was read from {listing.address}: {cause}. Check the database and its schemas.")
    return Observations(
        origin=f"warehouse:{listing.address}" + (f" ({', '.join(listing.chosen)})" if schemas else ""),
        snapshot=True,
        tables=tuple(sorted(listing.tables, key=lambda table: table.name)),
        problems=tuple(listing.problems),
    )


def _is_recent_postgres(warehouse: SqlAlchemyWarehouse) -> bool:
    dialect = warehouse.connection.dialect
    return dialect.name == "postgresql" and (dialect.server_version_info or ()) >= (12,)
