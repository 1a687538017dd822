"""Values of which any may be the real one, and which of those can occur together."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from datalineage.sources.python.evaluator.values import MAX_OPTIONS, OneOf, World


def versions(value: Any) -> Iterator[tuple[Any, World]]:
    return zip(value.options, value.worlds, strict=True) if isinstance(value, OneOf) else iter([(value, {})])


def joint(first: World, second: World) -> World | None:
    """Where both hold. None if they never do, as with the two branches of one `if`."""
    if not first or not second:
        return first or second
    shared = {choice: first[choice] & second[choice] for choice in first.keys() & second.keys()}
    return {**first, **second, **shared} if all(shared.values()) else None


def widened(first: World, second: World) -> World:
    """Holds wherever either does."""
    return {choice: first[choice] | second[choice] for choice in first.keys() & second.keys()}


def combinations(parts: Sequence[Sequence[tuple[str, World]]]) -> list[tuple[list[str], World]] | None:
    """Each way to take one version of every part. None if there are too many."""
    found: list[tuple[list[str], World]] = [([], {})]
    for part in parts:
        if len(part) == 1:
            for taken, _ in found:
                taken.append(part[0][0])
            continue
        pairs = (([*taken, own], joint(world, theirs)) for taken, world in found for own, theirs in part)
        found = [(taken, world) for taken, world in pairs if world is not None]
        if not 0 < len(found) <= MAX_OPTIONS:
            return None
    return found


def covering(texts: Sequence[str]) -> list[str] | None:
    """A few versions of a statement that between them have every pair of adjacent words that any version has."""
    pairs = {own: set(pairwise(["", *re.findall(r"\w+|\S", own)])) for own in texts}
    missing = set[tuple[str, str]]().union(*pairs.values())
    chosen: list[str] = []
    while missing and len(chosen) < MAX_OPTIONS:
        chosen.append(max(texts, key=lambda own: len(pairs[own] & missing)))
        missing -= pairs[chosen[-1]]
    return None if missing else chosen
