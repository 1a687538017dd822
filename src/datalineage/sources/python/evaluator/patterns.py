"""`re`, on known text. A pattern is only run if the time that it can take is bounded."""

from __future__ import annotations

import re
import warnings
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Call, External, Handler, Model, Unknown, is_known, text

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_MOST_WORK = 200_000_000
_LONGEST = 300
_ATOM = re.compile(r"(\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.)([*+?]|\{[\d,]*\})?[?+]?", re.S)


def _is_quick(pattern: str, flags: int, subject: str) -> bool:
    """A repeat can stop anywhere in the longest run of its character. A group that repeats has no such bound."""
    work = len(subject) + 1
    for atom, repeat in _ATOM.findall(pattern):
        if (atom == ")" and repeat not in ("", "?")) or re.fullmatch(r"\\\d", atom) or flags & re.X:
            return False
        if atom == "|" or (repeat == "?" and atom != "("):
            work *= 2
        elif repeat and atom != "(":
            work *= 1 + max(map(len, re.findall(f"{atom}+", subject, flags)), default=0)
    return work <= _MOST_WORK


def _flags(value: Any) -> int | None:
    found = getattr(re, value.label, None) if isinstance(value, External) else value
    return int(found) if isinstance(found, int) else None


class _Match(Model):
    label = "match"
    is_true = True

    def __init__(self, found: re.Match[str], source: str) -> None:
        self._found, self._source = found, source

    def item(self, machine: Machine, key: Any) -> Any:
        if key not in (*range(self._found.re.groups + 1), *self._found.re.groupindex):
            return Unknown("group", self._source, key)
        return self._found[key] and text(self._found[key], self._source)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "groups":
            return tuple(self.item(machine, number + 1) for number in range(self._found.re.groups))
        return self.item(machine, call.get(0, default=0)) if name == "group" else Unknown(name, self._source)


class _Pattern(Model):
    label = "pattern"

    def __init__(self, pattern: Any, flags: Any) -> None:
        self._pattern, self._flags = pattern, flags

    def origin(self) -> str:
        return Call([self._pattern, self._flags]).origin()

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        def on(subject: Any) -> Any:
            flags, result = _flags(self._flags), NotImplemented
            is_plain = is_known(self._pattern) and len(self._pattern) < _LONGEST and is_known(subject)
            if is_plain and flags is not None and len(call.values()) == 1 + (name == "sub"):
                try:
                    with warnings.catch_warnings(action="ignore"):
                        compiled = re.compile(self._pattern, flags)
                        if _is_quick(self._pattern, compiled.flags, subject):
                            machine.step(100)
                            result = _matched(machine, compiled, name, subject, call.get(0, "repl"))
                except (re.error, IndexError, OverflowError, ValueError):
                    pass
            if result is NotImplemented:
                machine.show(subject)
                return Unknown(name, self, subject, call.origin())
            return result

        return machine.each(call.get(int(name == "sub"), "string"), on)


def _matched(machine: Machine, pattern: re.Pattern[str], name: str, subject: str, replacement: Any) -> Any:
    def placed(own: Any) -> Any:
        return tuple(map(placed, own)) if isinstance(own, tuple) else own and text(own, subject)

    if name in ("split", "findall"):
        return list(map(placed, getattr(pattern, name)(subject)))
    if name in ("match", "search", "fullmatch") and not getattr(subject, "assumed", False):
        return (found := getattr(pattern, name)(subject)) and _Match(found, subject)
    if name != "sub":
        return NotImplemented
    parts, position = list[Any](), 0
    for found in pattern.finditer(subject):
        machine.step()
        parts.append(text(subject[position : found.start()], subject))
        is_text, position = isinstance(replacement, str), found.end()
        given = Call([_Match(found, subject)])
        parts.append(text(found.expand(replacement), replacement) if is_text else machine.call(replacement, given))
    return concatenated(machine, [*parts, text(subject[position:], subject)])


def _function(name: str) -> Handler:
    def handle(machine: Machine, call: Call) -> Any:
        options = {key: own for key, own in call.kwargs.items() if key != "flags"}
        pattern = _Pattern(call.get(0, "pattern"), call.get(None, "flags", default=0))
        return pattern.method(machine, name, Call(call.args[1:], options))

    return handle


FUNCTIONS: dict[str, Handler] = {
    **{f"re.{name}": _function(name) for name in ("sub", "split", "findall", "match", "search", "fullmatch")},
    "re.compile": lambda machine, call: _Pattern(call.get(0, "pattern"), call.get(1, "flags", default=0)),
}
