"""Everything that lowering a piece of SQL may depend on. It is also the cache key."""

from msgspec import Struct


class SqlRequest(Struct, frozen=True, array_like=True, gc=False):
    """`rendered` text is one query with no placeholders left, as dbt compiles it.

    `guessed` lets other dialects' parsers try what this one refuses. CTEs whose names start with
    `inlined` are copies of other assets, and are read as tables.
    """

    text: str
    dialect: str
    rendered: bool = False
    guessed: bool = False
    placeholders: tuple[tuple[str, str], ...] = ()
    inlined: str = ""
