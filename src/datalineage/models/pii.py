"""Where personal data ends up, and where it stops."""

from dataclasses import dataclass, field
from enum import StrEnum

from datalineage.models.places import Gap, Location


class PiiStatus(StrEnum):
    """A `possible` place is one where a gap hides whether the value arrives."""

    TAGGED = "tagged"
    REACHED = "reached"
    POSSIBLE = "possible"


class StopReason(StrEnum):
    """Why a read of personal data leaves none in its result."""

    HASH = "hash"
    COUNT = "count"
    LENGTH = "length"
    BOOLEAN = "boolean"
    CONDITION = "condition"
    FILTER = "filter"
    JOIN = "join"
    GROUP = "group"
    SORT = "sort"
    WINDOW = "window"
    CLEARED = "cleared"


@dataclass(frozen=True, slots=True, kw_only=True)
class PiiColumn:
    """A column that holds personal data. With no `column`, we cannot say which of the asset's do.

    A `column` of `*` is every one that we cannot list.

    `origins` are the tagged columns that the data comes from, and `via` is one path from an origin to here.
    `gap` is what hides the flow to a possible place.
    """

    asset: str
    asset_id: str
    column: str | None
    tool: str
    kind: str
    status: PiiStatus
    location: Location
    owners: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    via: list[str] = field(default_factory=list)
    gap: Gap | None = None

    @property
    def name(self) -> str:
        return f"{self.asset}.{self.column}" if self.column else self.asset

    def __repr__(self) -> str:
        return f"<PiiColumn {self.name} {self.status}>"


@dataclass(frozen=True, slots=True, kw_only=True)
class PiiStop:
    """The asset reads `source`, but `column` does not keep its value. With no `column`, no one column is its result."""

    asset: str
    asset_id: str
    column: str | None
    source: str
    reason: StopReason
    location: Location
    owners: list[str] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.asset}.{self.column}" if self.column else self.asset

    def __repr__(self) -> str:
        return f"<PiiStop {self.source} at {self.name}: {self.reason}>"


@dataclass(frozen=True, slots=True, kw_only=True)
class PiiReport:
    """`columns` run from upstream to downstream. `gaps` belong to no asset, and may hide tags.

    Whatever the `query`, `tagged` counts the project's tagged columns, and `unmatched` has the patterns in the
    settings that tag nothing.
    """

    query: str | None = None
    columns: list[PiiColumn] = field(default_factory=list)
    stops: list[PiiStop] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    tagged: int = 0
    unmatched: list[str] = field(default_factory=list)

    def with_status(self, status: PiiStatus | str) -> list[PiiColumn]:
        return [column for column in self.columns if column.status == status]

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(self.with_status(status))} {status}" for status in PiiStatus)
        return f"<PiiReport {counts}, {len(self.stops)} stopped>"
