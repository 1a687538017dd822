"""Expressions as Spark prints them: a column is `name#id`, and neither names nor strings are quoted.

So the columns that are in scope are found first, by id and name, and *masked*. Only then do brackets and commas count.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from datalineage.models import Role
from datalineage.models.observed import ColumnUse

Sources = frozenset[ColumnUse]
CUT = re.compile(r"\.\.\. \d+ more fields?")
MASKED = re.compile(r"\x01(\d+)\x02")
_ID = re.compile(r"#(\d{1,18})L?")
_LISTED = re.compile(r"#(\d{1,18})L?(?:, ?|$)")
_LAST_ID = re.compile(r"(?:#(\d{1,18})L?|\x01(\d+)\x02)$")
_PHYSICAL_SUBQUERY = re.compile(r"(?:ReusedSubquery )?Subquery (?:scalar-)?(subquery#\d+), \[id=#\d+\]")
_NO_COLUMN = re.compile(r"(?:\blambda | AS )[^#\x01]{0,200}?#\d+|dynamicpruning#\d+")
_STRAY = re.compile(r"(?<![#\w])(\w+)#(\d{1,18})")
_TOKEN = re.compile(r"\x01(\d+)\x02( \[)?|(CASE WHEN | WHEN | THEN | END\b)|(\b\w+\(|FILTER \(|\bif \(|[(\[])|[)\]]")
_UNCHANGED = re.compile(
    r"(?:(?:empty2null|knownfloatingpointnormalized|normalizenanandzero|knownnotnull|assertnotnull|outer)\()*"
    r"\x01\d+\x02\)*"
)
_AGGREGATES = (
    "sum try_sum avg try_avg mean count count_if min max min_by max_by first last first_value last_value any_value "
    "collect_list collect_set listagg median mode percentile percentile_approx approx_percentile approx_count_distinct "
    "stddev stddev_samp stddev_pop variance var_samp var_pop corr covar_samp covar_pop bool_and bool_or"
)
_OPENS = {f"{name}(": Role.AGGREGATION for name in _AGGREGATES.split()} | {
    "windowspecdefinition(": Role.WINDOW,
    "FILTER (": Role.CONDITIONAL,
    "if (": Role.CONDITIONAL,
}
# What the optimiser adds to a filter by itself.
_INFERRED = ("isnotnull(", "dynamicpruningexpression(", "might_contain(")


class UnreadableError(Exception):
    """A node's text is not in the form that its name promises."""


class Column(NamedTuple):
    name: str
    sources: Sources = frozenset()


class Item(NamedTuple):
    """One entry of a list of named expressions. A column that is only passed on has no `expression`."""

    id: int
    name: str
    expression: str = ""


class Reference(NamedTuple):
    id: int
    role: Role
    inferred: bool = False


def mask(text: str, scope: Mapping[int, Column]) -> str:
    text = _PHYSICAL_SUBQUERY.sub(r"\1", text).replace("\x01", " ").replace("\x02", " ")
    parts, end = [], len(text)
    # From the right, since a name may hold other ids: `sum(amount#3)#9`.
    for match in reversed(list(_ID.finditer(text))):
        if match.end() <= end and (column := scope.get(int(match[1]))):
            start = match.start() - len(column.name)
            if start >= 0 and text[start : match.start()].lower() == column.name.lower():
                parts += [text[match.end() : end], f"\x01{int(match[1])}\x02"]
                end = start
    return text[:end] + "".join(reversed(parts))


def strays(masked: str) -> list[tuple[str, int]]:
    """What looks like a column and is not in scope."""
    found = _STRAY.findall(_NO_COLUMN.sub("", masked)) if "#" in masked else []
    return [(name, int(number)) for name, number in found]


def _outside_brackets(text: str, separator: str) -> list[str] | None:
    """None if a string has upset the brackets."""
    parts, start, opened = [], 0, []
    for match in re.finditer(rf"[(\[]|[)\]]|{separator}", text):
        if match[0] in "([":
            opened.append(match[0])
        elif match[0] in ")]":
            if not opened or opened.pop() + match[0] not in ("()", "[]"):
                return None
        elif not opened:
            parts.append(text[start : match.start()])
            start = match.end()
    return None if opened else [*parts, text[start:]]


def split(text: str) -> list[str]:
    parts = _outside_brackets(text, ", ?") if text else []
    if parts is None:
        raise UnreadableError
    return parts


def inside(text: str) -> str:
    match = re.fullmatch(r"\[(.*)\]|(?:List|Vector|ArrayBuffer|ArraySeq)\((.*)\)", text.strip(), re.S)
    if not match:
        raise UnreadableError
    return match[1] or match[2] or ""


def attributes(text: str) -> list[Item]:
    """The entries of a plain list, `a#1, b#2L`, as far as it is shown."""
    *parts, _ = _LISTED.split(text)
    return [Item(int(number), name) for name, number in zip(parts[::2], parts[1::2], strict=True)]


def items(masked: str, count: int | None = None) -> list[Item]:
    """The entries of a list such as `a#1, f(b#2) AS c#3`, as far as it is shown."""
    # Brackets in strings may balance by chance, so the list is also read with no regard to brackets.
    ways = (_joined(parts, count) for parts in (_outside_brackets(masked, ", "), masked.split(", ")) if parts)
    found = [way for way in ways if way is not None] if masked else [[]]
    if not found or (count is None and found[0] != found[-1]):
        raise UnreadableError
    return found[0]


def _joined(parts: list[str], count: int | None) -> list[Item] | None:
    found, held, aliased = [], [], False
    for part in parts:
        held.append(part)
        aliased |= " AS " in part
        possible = aliased or len(held) == 1 or "\x01" not in part
        if possible and _LAST_ID.search(part[-24:]) and (item := _item(", ".join(held))):
            found.append(item)
            held, aliased = [], False
    cut = len(held) == 1 and CUT.fullmatch(held[0])
    return found if cut or (not held and count in (None, len(found))) else None


def _item(text: str) -> Item | None:
    end = _LAST_ID.search(text)
    assert end
    number, body = int(end[1] or end[2]), text[: end.start()]
    parts = _outside_brackets(body, " AS ") or body.rsplit(" AS ", 1)
    if len(parts) > 1:
        return Item(number, parts[-1], " AS ".join(parts[:-1]) or "''")
    bare = not body if end[2] else "\x01" not in body and _outside_brackets(body, ", ") is not None
    return Item(number, body) if bare else None


def references(masked: str) -> Iterator[Reference]:
    if _UNCHANGED.fullmatch(masked):
        yield from (Reference(int(number), Role.IDENTITY) for number in MASKED.findall(masked))
        return
    if _outside_brackets(masked, ", ") is None:
        yield from (Reference(int(number), Role.TRANSFORMATION) for number in MASKED.findall(masked))
        return
    stack = [("", Role.TRANSFORMATION)]
    for match in _TOKEN.finditer(masked):
        number, correlated, keyword, opening = match.groups()
        word, role = stack[-1]
        steering = Role.CONDITIONAL if role.carries_value else role
        if number:
            yield Reference(int(number), role, any(word in _INFERRED for word, _ in stack))
            if correlated:  # The outer columns that a subquery reads.
                stack.append(("[", steering))
        elif opening:
            stack.append((opening, _OPENS.get(opening, role) if role.carries_value else role))
        elif keyword == "CASE WHEN ":
            stack += [("CASE", role), ("WHEN", steering)]
        elif keyword == " WHEN ":
            stack += [("WHEN", steering)] if word == "CASE" else []
        elif keyword:
            if word == ("WHEN" if keyword == " THEN " else "CASE"):
                stack.pop()
        else:
            while stack.pop()[0] in ("CASE", "WHEN"):
                pass
