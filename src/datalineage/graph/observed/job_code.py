"""Whether a job's recorded statement uses only what that job's source does."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from datalineage.engine import plan
from datalineage.engine.dialects import folded
from datalineage.engine.traverse import nodes_in, tables_named
from datalineage.graph.names import Keys
from datalineage.graph.observed.plans import Piece
from datalineage.graph.observed.spelling import Speller, is_spelling_of
from datalineage.models import Role
from datalineage.models.observed import Flow


class JobCode:
    """The tables and the column names that one job's source has."""

    def __init__(self, statements: Sequence[plan.Statement], speller: Speller) -> None:
        self._writes = [own for own in statements if isinstance(own, plan.Write)]
        self._by_table: dict[Keys, list[plan.Statement]] = {}
        for own in statements:
            for keys in {n.keys for name in tables_named(own) for n in (name, speller.aliased(name))}:
                self._by_table.setdefault(keys, []).append(own)
        self._spellings: dict[Keys, list[Keys]] = {}
        self._columns: dict[Keys, set[str]] = {}

    def lacks(self, pieces: Iterable[Piece]) -> frozenset[Keys]:
        """The tables that they use and it does not name."""
        return frozenset(
            name.keys for own in pieces for name in tables_named(own.statement) if not self._spelled(name.keys)
        )

    def has_columns_of(self, piece: Piece) -> bool:
        nodes = nodes_in(piece.statement)
        named = {folded(own.path[-1]) for own in nodes if isinstance(own, plan.Ref) and not own.soft}
        if not isinstance(piece.fact, Flow):
            named.update("*" for own in nodes if isinstance(own, plan.Star) and not own.of)
            tables = (keys for name in tables_named(piece.statement) for keys in self._spelled(name.keys))
            return not named.difference(*map(self._columns_with, tables)) or not tables_named(piece.statement)
        if "*" not in self._all_columns:
            return named <= self._all_columns
        # A plan lists the columns that a star stands for.
        copied = (use.column for own in piece.fact.outputs for use in own.sources if use.role is Role.IDENTITY)
        return self._has_open_result or self._all_columns.issuperset(map(folded, copied))

    def _spelled(self, recorded: Keys) -> list[Keys]:
        if recorded not in self._spellings:
            self._spellings[recorded] = [own for own in self._by_table if is_spelling_of(own, recorded)]
        return self._spellings[recorded]

    def _columns_with(self, table: Keys) -> set[str]:
        if table not in self._columns:
            self._columns[table] = _words(self._by_table[table])
        return self._columns[table]

    @cached_property
    def _all_columns(self) -> set[str]:
        return _words(self._writes)

    @cached_property
    def _has_open_result(self) -> bool:
        return any(map(_is_open, self._writes))


def _words(statements: Iterable[plan.Statement]) -> set[str]:
    nodes = nodes_in(tuple(own for own in statements if isinstance(own, plan.Write)))
    words = {folded(part) for own in nodes if isinstance(own, plan.Ref) for part in own.path}
    words.update(folded(own.key) for own in nodes if isinstance(own, plan.Name))
    return words | {"*" for own in nodes if isinstance(own, plan.Star) and own.of is None}


def _is_open(write: plan.Write) -> bool:
    """Whether columns that it does not name may reach its result."""
    nodes = nodes_in(write.query)
    ctes = {own.number: own.query for own in nodes if isinstance(own, plan.Cte)}
    pending = [write.query]
    while pending:
        match query := pending.pop():
            case plan.With():
                pending.append(query.body)
            case plan.CteRef():
                pending += [ctes.pop(query.number)] if query.number in ctes else []
            case plan.Aliased():
                pending.append(query.input)
            case plan.Joined():
                pending += [query.first, *(join.right for join in query.joins)]
            case plan.SetOp():
                pending += query.branches
            case plan.Select():
                has_star = any(isinstance(own.expr, plan.Star) or own.each for own in query.items)
                pending += [query.source] if query.source and has_star else []
            case _:
                return True
    return any(isinstance(own, plan.Dynamic | plan.Position) or getattr(own, "pattern", None) for own in nodes)
