"""Column-level impact analysis: what breaks if I change this column?"""

from typing import TYPE_CHECKING, Any

from datalineage._version import __version__

if TYPE_CHECKING:
    from datalineage.client import LineageClient
    from datalineage.models import DataLineageError
    from datalineage.tracking import track

__all__ = ["DataLineageError", "LineageClient", "__version__", "track"]

_HOMES = {
    "LineageClient": "datalineage.client",
    "DataLineageError": "datalineage.models",
    "track": "datalineage.tracking",
}


def __getattr__(name: str) -> Any:
    # Deferred, so that importing the package costs nothing until it is used.
    if name in _HOMES:
        from importlib import import_module

        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'datalineage' has no attribute {name!r}")
