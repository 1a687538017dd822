"""dbt projects, read from their compiled artifacts or rendered from their source."""

from datalineage.sources.dbt.source import DbtSource

__all__ = ["DbtSource"]
