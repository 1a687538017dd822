"""What a source is given, and what it hands back. A new tool is one class behind this protocol."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol

from datalineage.engine.dialects import Rules
from datalineage.engine.plan import Effect, Script, TableName, Unread
from datalineage.engine.request import SqlRequest
from datalineage.models import Gap, ProjectError
from datalineage.sources.settings import Settings
from datalineage.sources.snapshot import Snapshot
from datalineage.sources.text import Document

# What an asset's own code calls the asset.
THIS = "__this__"


@dataclass(slots=True, eq=False)
class Code:
    """A script, as SQL still to be lowered or as a plan.

    With an `asset`, its last query is that asset's `effect`. Scripts of one `sequence` run as one, in order.
    """

    document: Document
    tool: str
    rules: Rules
    body: SqlRequest | Script
    asset: str | None = None
    effect: Effect = "define"
    sequence: str | None = None


@dataclass(frozen=True, slots=True)
class ColumnNote:
    name: str
    type: str = ""
    description: str = ""
    tags: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Unseen:
    """Code that runs but is not in the plan. Only a change to a column among its `words` can touch it."""

    words: frozenset[str]
    gap: Gap


@dataclass(slots=True, kw_only=True, eq=False)
class Declared:
    """An asset that a tool names. Tables that only SQL names need no declaration.

    `relation` is its name in the warehouse, and `handles` are what its dependents' SQL may call it instead.
    `listed` are its columns as the warehouse has them; `notes` are those that somebody documented.
    An `opaque` asset reads its dependencies in ways that it does not state, as a dashboard does.
    """

    id: str
    name: str
    tool: str
    kind: str
    path: str
    document: Document | None = None
    rules: Rules
    relation: TableName | None = None
    handles: Sequence[str] = ()
    synonyms: Sequence[str] = ()
    depends_on: Sequence[str] = ()
    listed: Sequence[tuple[str, str]] | None = None
    content: str = ""
    notes: Sequence[ColumnNote] = ()
    description: str = ""
    owners: Sequence[str] = ()
    tags: Sequence[str] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    opaque: bool = False
    unseen: Sequence[Unseen] = ()


@dataclass(slots=True)
class Findings:
    """Sources add to one of these in turn. `claimed` files are left alone by the sources that come later."""

    assets: list[Declared] = field(default_factory=list)
    code: list[Code] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    claimed: set[str] = field(default_factory=set)
    dialects: dict[str, str] = field(default_factory=dict)

    def unreadable(self, path: str, tool: str, rules: Rules, kind: str, reason: str, remedy: str) -> None:
        """A file whose text we never saw may touch anything."""
        self.code.append(Code(Document(path, ""), tool, rules, Script((Unread(kind, reason, remedy, anything=True),))))


@dataclass(frozen=True, slots=True)
class Project:
    """`files` are the snapshot's, less those that the settings exclude. `dialect` is the user's choice, if any."""

    snapshot: Snapshot
    files: Sequence[str]
    settings: Settings
    dialect: Rules | None


class Source(Protocol):
    """Registered under the entry point group `datalineage.sources`. Lower `order` reads first."""

    order: int

    def read(self, project: Project, findings: Findings) -> None: ...


_BUILT_IN = {"dbt": "datalineage.sources.dbt:DbtSource", "sql": "datalineage.sources.sql_files:SqlSource"}


def installed_sources() -> list[Source]:
    from importlib.metadata import entry_points

    targets = {point.name: point.value for point in entry_points(group="datalineage.sources")} | _BUILT_IN
    sources: list[Source] = []
    for name, target in sorted(targets.items()):
        module, _, attribute = target.partition(":")
        try:
            sources.append(getattr(import_module(module), attribute)())
        except (ImportError, AttributeError) as error:
            # Going on without it would leave its consumers out of every report.
            raise ProjectError(f"the source {name!r} cannot be loaded ({error}). Repair or uninstall it.") from error
    return sorted(sources, key=lambda source: source.order)
