"""Origins, with their jobs, tables and runs."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datalineage_origins",
        Column("origin", String(255), primary_key=True),
        Column("stamp", String(32), nullable=False),
        Column("body", Text, nullable=False),
    )
    for name in ("datalineage_jobs", "datalineage_tables"):
        op.create_table(
            name,
            Column("origin", String(255), primary_key=True),
            Column("name", String(255), primary_key=True),
            Column("body", Text, nullable=False),
            Column("history", Text),
        )
    op.create_table(
        "datalineage_runs",
        Column("name", String(255), primary_key=True),
        Column("origin", String(255), primary_key=True),
        Column("job", String(255), nullable=False),
        Column("is_task", Boolean, nullable=False),
        Column("microseconds", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_index("datalineage_runs_by_time", "datalineage_runs", ["microseconds"])
    op.create_index("datalineage_runs_by_job", "datalineage_runs", ["job", "microseconds"])
