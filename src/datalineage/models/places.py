"""Places in the user's files, and what we could not read there."""

from dataclasses import dataclass

# The first part of a file's name as a table, which no schema has.
FILE = "<file>"


def recorded_path(tool: str, *names: str) -> str:
    """Stands for a file where code is known only from a record of it: `<airflow>/churn/train`."""
    return "/".join([f"<{tool}>", *filter(None, names)])


def is_recorded(path: str) -> bool:
    return path.startswith("<") and path.partition("/")[0].endswith(">")


@dataclass(frozen=True, slots=True, order=True)
class Location:
    """`line` and `column` count from 1. `column` is 0 when only the line is known."""

    path: str
    line: int = 1
    column: int = 0
    length: int = 0
    code: str = ""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"

    def __repr__(self) -> str:
        return f"<Location {self}>"


@dataclass(frozen=True, slots=True, order=True)
class Gap:
    """Something that we could not read or resolve, and what would close it."""

    path: str
    line: int
    kind: str
    reason: str
    remedy: str
    asset: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.reason}"

    def __repr__(self) -> str:
        return f"<Gap {self}>"
