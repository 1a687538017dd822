"""The store's tables. A change here needs a migration, and `REVISION` names the last of those.

A `body` is the JSON of a value in `models.observed`. The other columns only find and order it.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, MetaData, String, Table, Text

REVISION = "0001"
# The database may be shared with other programs, some of which use Alembic too.
VERSION_TABLE = "datalineage_version"
KEY_LENGTH = 255

metadata = MetaData()

origins = Table(
    "datalineage_origins",
    metadata,
    Column("origin", String(KEY_LENGTH), primary_key=True),
    Column("stamp", String(32), nullable=False),
    Column("body", Text, nullable=False),
)

# `history` is what a later merge needs to know of the records behind the body. A table with only one has none.
jobs, tables = (
    Table(
        name,
        metadata,
        Column("origin", String(KEY_LENGTH), primary_key=True),
        Column("name", String(KEY_LENGTH), primary_key=True),
        Column("body", Text, nullable=False),
        Column("history", Text),
    )
    for name in ("datalineage_jobs", "datalineage_tables")
)

# Each origin has its own record of a run, so that to forget one costs the others nothing.
runs = Table(
    "datalineage_runs",
    metadata,
    Column("name", String(KEY_LENGTH), primary_key=True),
    Column("origin", String(KEY_LENGTH), primary_key=True),
    Column("job", String(KEY_LENGTH), nullable=False),
    Column("is_task", Boolean, nullable=False),
    Column("microseconds", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
    Index("datalineage_runs_by_time", "microseconds"),
    Index("datalineage_runs_by_job", "job", "microseconds"),
)
