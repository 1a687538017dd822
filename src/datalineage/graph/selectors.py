"""dbt-style selectors: `+model`, `model+2`, `@model`, `tag:finance`, `+model.column`.

Spaces unite and commas intersect.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from datalineage.graph.facts import Facts
from datalineage.graph.find import Finder, label
from datalineage.graph.nodes import Node
from datalineage.models import UnknownAssetError, UsageError
from datalineage.models.errors import closest, did_you_mean

_TERM = re.compile(r"(?:(?P<at>@)|(?P<up>\d{0,6})(?P<plus>\+))?(?P<what>[^+]+?)(?:(?P<more>\+)(?P<down>\d{0,6}))?")
_UNLIMITED = 10**9

# An asset, or one of its columns by key.
Point = tuple[Node, str | None]


@dataclass(frozen=True, slots=True)
class Term:
    """`up` and `down` are how many hops to follow. `everything_needed` adds what the descendants depend on."""

    roots: list[Point]
    up: int = 0
    down: int = 0
    everything_needed: bool = False


class Selectors:
    def __init__(self, finder: Finder, facts: Facts) -> None:
        self._finder = finder
        self._methods: dict[str, Callable[[Node], Iterable[str]]] = {
            "tag": facts.tags,
            "owner": facts.owners,
            "kind": lambda node: [node.kind.replace(" ", "_")],
            "resource_type": lambda node: [node.kind.replace(" ", "_")],
            "tool": lambda node: [node.tool],
            "path": lambda node: _prefixes(node.path, "/"),
            "source": lambda node: _prefixes(node.name, ".") if node.kind == "source" else [],
            "exposure": lambda node: [node.name] * (node.kind == "exposure"),
            "metric": lambda node: [node.name] * (node.kind == "metric"),
        }

    def parse(self, selector: str) -> list[list[Term]]:
        """A union of intersections."""
        if not selector.strip():
            raise UsageError("the selector is empty. Try a name, such as +orders or orders.total+.")
        # Some names have spaces in them.
        if " " in selector.strip() and (whole := _TERM.fullmatch(selector.strip())) and self._is_one(whole["what"]):
            return [[self._term(selector.strip())]]
        return [[self._term(term) for term in group.split(",")] for group in selector.split()]

    def _is_one(self, what: str) -> bool:
        """`orders.total customers` is two names, not the column "total customers"."""
        last = what.split()[-1]
        ends_in_another = "." not in last and (":" in last or self._finder.matches(last))
        return bool(self._finder.matches(what) or (not ends_in_another and self._named(what)))

    def _term(self, text: str) -> Term:
        match = _TERM.fullmatch(text)
        if match is None or (match["at"] and match["more"]):
            raise UsageError(f"{text!r} is not a selector. Try name, +name, name+, 2+name+1, @name or tag:value.")
        up = int(match["up"] or _UNLIMITED) if match["plus"] else 0
        down = int(match["down"] or _UNLIMITED) if match["more"] else _UNLIMITED if match["at"] else 0
        return Term(self._roots(match["what"]), up, down, bool(match["at"]))

    def _roots(self, what: str) -> list[Point]:
        if found := self._named(what):
            return found
        method, colon, value = what.partition(":")
        if colon and method in self._methods:
            wanted = value.lower().rstrip("/")
            nodes = dict.fromkeys(node for node, _ in self._finder.entries)
            known = {node: list(self._methods[method](node)) for node in nodes}
            found = [(n, None) for n in nodes if any(fnmatchcase(own.lower(), wanted) for own in known[n])]
            options = closest(value, (own for values in known.values() for own in values)) if not found else []
        elif "*" in what or "?" in what:
            names = ((entry[0], label(entry)[1].lower()) for entry in self._finder.entries)
            found, options = list(dict.fromkeys((n, None) for n, name in names if fnmatchcase(name, what.lower()))), []
        elif colon and method not in ("job", "dag", "table"):
            raise UsageError(f"{method!r} is not a selector method. Use one of: {', '.join(self._methods)}.")
        else:
            error = self._finder.no_such_asset(what)
            raise self._finder.no_such_asset(what.rpartition(".")[0]) if "." in what and not error.candidates else error
        if not found:
            raise UnknownAssetError(f"nothing matches {what!r}.{did_you_mean(options)}", what, options)
        return found

    def _named(self, what: str) -> list[Point]:
        if self._finder.matches(what):
            return [(self._finder.asset(what)[0], None)]
        asset, _, column = what.rpartition(".")
        if asset and "*" not in column and self._finder.matches(asset):
            node = self._finder.asset(asset)[0]
            return [(node, self._finder.column(node, column)[0][0])]
        return []


def _prefixes(path: str, separator: str) -> list[str]:
    parts = path.split(separator)
    return [separator.join(parts[: count + 1]) for count in range(len(parts))]
