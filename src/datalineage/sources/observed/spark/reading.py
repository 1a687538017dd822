"""What one plan shows, and the rows that pass between its nodes while it is read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from datalineage.engine.bind.trace import through
from datalineage.models import Role
from datalineage.models.observed import ColumnUse, Name, Output
from datalineage.sources.observed.spark.expressions import Column, Sources
from datalineage.sources.observed.spark.relations import Relation, Target

CUT_LIST = "Spark cut a long list short in a plan"


@dataclass
class Frame:
    """A node's rows. `columns` are ids in `scope`, in order, and None where the plan does not show them all.

    A column that is not in scope may come from any of `loose`, or be a hidden column of the one `open` table.
    `partial` has the sources of each function of an aggregate that a later node finishes.
    """

    columns: list[int] | None = field(default_factory=list)
    scope: dict[int, Column] = field(default_factory=dict)
    loose: Sources = frozenset()
    open: tuple[Name | None, ...] = ()
    partial: list[Sources] | None = None

    def everything(self) -> Sources:
        columns = self.scope.values() if self.columns is None else self.listed()
        return self.loose.union(*(column.sources for column in columns))

    def listed(self) -> list[Column]:
        return [self.scope[number] for number in self.columns or ()]

    def add(self, number: int, column: Column) -> None:
        self.scope[number] = column
        if self.columns is not None:
            self.columns = [*self.columns, number]

    def take_in(self, other: Frame) -> None:
        """Its columns come into scope. Two copies of one plan can share ids."""
        for number, column in other.scope.items():
            own = self.scope.get(number, column)
            self.scope[number] = own if own is column else Column(own.name, own.sources | column.sources)
        self.loose |= other.loose
        self.open += other.open
        self.partial = None


@dataclass
class Reading:
    """`named` columns are in the code. `passed` ones may be, or may have come from a star.

    A `doubt` says why columns may be missing. A plan is `hollow` if the optimiser has left a table out of it.
    Rows may also come from `rdds` (None for one with no number), JDBC `queries`, the `driver` or an `unnamed` source.
    """

    analysed: bool = False
    target: Target | None = None
    relations: dict[Relation, None] = field(default_factory=dict)
    outputs: list[Output] = field(default_factory=list)
    uses: set[ColumnUse] = field(default_factory=set)
    named: set[tuple[Name, str]] = field(default_factory=set)
    passed: set[tuple[Name, str]] = field(default_factory=set)
    doubt: str = ""
    hollow: bool = False
    rdds: set[int | None] = field(default_factory=set)
    driver: bool = False
    unnamed: bool = False

    @property
    def tables(self) -> tuple[Name, ...]:
        return tuple(dict.fromkeys(relation.name for relation in self.relations if relation.name))

    def doubted(self, reason: str) -> None:
        self.doubt = self.doubt or reason

    def shown(self) -> set[tuple[Name, str]]:
        return columns_of(self.uses).union(*(columns_of(output.sources) for output in self.outputs))


def columns_of(uses: Iterable[ColumnUse]) -> set[tuple[Name, str]]:
    return {(use.table, use.column) for use in uses}


def read_as(role: Role, sources: Sources) -> Sources:
    if role is Role.IDENTITY:
        return sources
    return frozenset(ColumnUse(table=use.table, column=use.column, role=through(role, use.role)) for use in sources)


def ordered(uses: Iterable[ColumnUse]) -> tuple[ColumnUse, ...]:
    return tuple(sorted(uses, key=lambda use: (use.table, use.column, use.role)))
