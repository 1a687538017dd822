"""`@track`. This runs inside the user's job, so it imports only the standard library, and never raises or prints."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from types import FunctionType, MethodType
from typing import Any, TypeVar, overload

from datalineage.tracking.runs import TrackedJob, is_on
from datalineage.tracking.wrappers import wrapped

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Tables = str | os.PathLike[str] | Mapping[str, Collection[str] | None]


@overload
def track(
    function: _Function,
    /,
    *,
    reads: _Tables | Collection[_Tables] = (),
    writes: _Tables | Collection[_Tables] = (),
    name: str | None = None,
    owner: str | Collection[str] | None = None,
    tags: str | Collection[str] = (),
) -> _Function: ...


@overload
def track(
    *,
    reads: _Tables | Collection[_Tables] = (),
    writes: _Tables | Collection[_Tables] = (),
    name: str | None = None,
    owner: str | Collection[str] | None = None,
    tags: str | Collection[str] = (),
) -> Callable[[_Function], _Function]: ...


def track(*given: Any, reads: Any = (), writes: Any = (), name: Any = None, **_: Any) -> Any:
    """Makes a function the job `job:<name>`, and records the start and the end of each call.

    `reads` and `writes` are tables or files: `["raw.orders"]`, or with columns, `{"raw.orders": ["id", "total"]}`.
    `name` is the function's own by default. Columns, `owner` and `tags` are read from the source by a scan, which
    also reports arguments that make no sense. `DATALINEAGE_TRACK=0` turns recording off.
    """

    def decorate(function: Any) -> Any:
        with suppress(Exception):
            if type(function) in (staticmethod, classmethod):
                return type(function)(decorate(function.__func__))
            if isinstance(function, MethodType):
                return MethodType(decorate(function.__func__), function.__self__)
            # Any other callable has behaviour of its own, which a wrapper would hide.
            if isinstance(function, FunctionType) and is_on():
                return wrapped(function, TrackedJob(function, name, reads, writes))
        return function

    is_bare = len(given) == 1 and (callable(given[0]) or hasattr(type(given[0]), "__get__"))
    return decorate(given[0]) if is_bare else decorate
