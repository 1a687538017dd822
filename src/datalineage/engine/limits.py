"""The stated limits on one piece of code."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

MAX_NESTING = 200
MAX_COLUMNS = 50_000
MAX_STRUCT_DEPTH = 8
MAX_SQL_BYTES = 10_000_000

# Binding a plan takes more frames than lowering it did, so whatever was lowered can be bound.
LOWERING_FRAMES = 8_000
BINDING_FRAMES = 30_000


class TooWideError(Exception):
    pass


@contextmanager
def frames(limit: int) -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, limit))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
