"""Decide when two spellings are one table."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from datalineage.engine.dialects import folded
from datalineage.graph.nodes import Node

Keys = tuple[str, ...]

_DEFAULT_SCHEMAS = ("public", "main", "dbo", "default")


def is_pattern(key: str) -> bool:
    return "${" in key or key.endswith("*")


@cache
def _pattern(key: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, re.split(r"\$\{[^{}]*\}|\*", folded(key)))))


def _same_part(a: str, b: str) -> bool:
    if a == b or folded(a) == folded(b):
        return True
    return bool(
        (is_pattern(a) and _pattern(a).fullmatch(folded(b))) or (is_pattern(b) and _pattern(b).fullmatch(folded(a)))
    )


def compatible(a: Keys, b: Keys) -> bool:
    """One is the other with more qualifiers. SQL Server's `db..t` leaves the schema out."""
    return a == b or all(_same_part(x, y) for x, y in zip(reversed(a), reversed(b), strict=False))


class Names:
    def __init__(self) -> None:
        self._by_last: dict[str, list[tuple[Keys, Node]]] = {}
        self._by_schema: dict[Keys, list[tuple[Keys, Node]]] = {}
        self._exact: dict[Keys, Node] = {}

    def exactly(self, keys: Keys) -> Node | None:
        return self._exact.get(keys)

    def add(self, keys: Keys, node: Node) -> None:
        self._exact.setdefault(keys, node)
        schema = folded(keys[-2]) if len(keys) > 1 and not is_pattern(keys[-2]) else ""
        self._by_schema.setdefault((schema, folded(keys[-1])), []).append((keys, node))
        self._by_last.setdefault(folded(keys[-1]), []).append((keys, node))

    def ending_in(self, keys: Keys) -> list[Node]:
        return [node for own, node in self._by_last.get(folded(keys[-1]), ()) if compatible(keys, own)]

    def like(self, keys: Keys) -> list[Node]:
        """The tables that a name with a wildcard or a placeholder in its last part may mean."""
        fits = _pattern(keys[-1]).fullmatch
        entries = (entry for last, entries in self._by_last.items() if fits(last) for entry in entries)
        return [node for own, node in entries if not is_pattern(own[-1]) and compatible(keys[:-1], own[:-1])]

    def same(self, keys: Keys) -> Node | None:
        """The table that a CREATE under this name also means. It takes no chances."""
        entries = self._by_last.get(folded(keys[-1]), ())
        exact = self._exact.get(keys)
        found = {node for own, node in entries if own[-len(keys) :] == keys and _surely(keys, own)}
        return exact or (found.pop() if len(found) == 1 else None)

    def match(self, keys: Keys, other_than: Collection[Node] = ()) -> tuple[Node | None, list[Node]]:
        """The table that a read means, or else those that it might."""
        last = folded(keys[-1])
        entries = self._by_last.get(last, [])
        if exact := self._exact.get(keys):
            return exact, []
        if len(keys) > 1 and not is_pattern(keys[-2]):  # Hundreds of schemas may each have a table of this name.
            entries = [*self._by_schema.get((folded(keys[-2]), last), ()), *self._by_schema.get(("", last), ())]
        fitting = [(own, node) for own, node in entries if node not in other_than and compatible(keys, own)]
        for tier in (
            _nodes(node for own, node in fitting if len(own) == len(keys) and not any(map(is_pattern, own + keys))),
            _nodes(node for own, node in fitting if _surely(keys, own)),
            _nodes(node for own, node in fitting if len(own) > len(keys)),
        ):
            if tier:
                return (tier[0], []) if len(tier) == 1 else (None, tier)
        return None, _nodes(node for _, node in fitting)


def _surely(a: Keys, b: Keys) -> bool:
    """Both name a schema, or the one that does names the default."""
    longer = max(a, b, key=len)
    return min(len(a), len(b)) > 1 or (len(longer) > 1 and longer[-2] in _DEFAULT_SCHEMAS)


def _nodes(nodes: Iterable[Node]) -> list[Node]:
    return list(dict.fromkeys(nodes))
