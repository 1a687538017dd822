"""dbt projects, read from their compiled artifacts."""

from datalineage.sources.dbt.source import DbtSource

__all__ = ["DbtSource"]
