"""What a rendering is given and what it gives back. All of it is plain data, so it can be cached."""

from typing import Any, Protocol

from msgspec import Struct

from datalineage.sources.dbt.artifacts import Resource

# A method of the project's index, and its arguments.
Question = tuple[str, ...]


class Answers(Protocol):
    """A rendering learns of its project only through this, so what it asked decides when it is out of date."""

    def answer(self, question: Question) -> Any: ...


class Job(Struct):
    """A resource, with the settings that its own code comes after. The root project's `overrides` come last."""

    uid: str
    resource: Resource
    path: str
    fqn: list[str]
    text: str = ""
    overrides: dict[str, Any] = {}


class Place(Struct, frozen=True, array_like=True, gc=False):
    """Where a resource lives. An ephemeral model's `type` is "cte"."""

    uid: str
    database: str | None
    schema: str | None
    identifier: str
    type: str = "table"
    quoted: tuple[bool, ...] = (True, True, True)


class Hole(Struct, frozen=True, array_like=True, gc=False):
    """A part that we could not render. It can touch the columns among its `words`, or if it is `wide`, any."""

    line: int
    kind: str
    reason: str
    remedy: str
    content: str
    words: tuple[str, ...] = ()
    wide: bool = False


class Sql(Struct, frozen=True, array_like=True, gc=False):
    """Each mark is an offset in the text, the offset in the file that it came from, and the length of the tag there.

    `when` names the guesses that it was rendered under.
    """

    text: str
    marks: tuple[tuple[int, int, int], ...] = ()
    when: str = ""


class Output(Struct, array_like=True):
    """`variants` are the SQL under each answer to `is_incremental()` and the like.

    `queries` ran while it was rendered. `config` is what its own code set. `introspected` are the resources whose
    columns it asked for. `asked` pairs each question with a stamp of its answer.
    It is `unresolved` if it refs something that is disabled or missing. `trail` stands for what it did to
    unknown values.
    """

    variants: list[Sql] = []
    queries: list[Sql] = []
    hooks: list[str] = []
    config: dict[str, Any] = {}
    place: Place | None = None
    parents: list[str] = []
    introspected: list[str] = []
    holes: list[Hole] = []
    faults: list[tuple[int, str]] = []
    trail: str = ""
    unresolved: bool = False
    asked: dict[Question, str] = {}
