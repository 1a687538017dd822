"""Strings that are only partly known, and the ways that Python puts strings together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import Formatter
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import words
from datalineage.sources.python.evaluator.choices import combinations, versions
from datalineage.sources.python.evaluator.values import (
    HOLE,
    MAX_TEXT,
    Call,
    LimitError,
    Model,
    Unknown,
    describe,
    is_known,
    text,
)

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_REWRITES = words(
    "lower upper strip lstrip rstrip title capitalize casefold replace removeprefix removesuffix split rsplit "
    "splitlines partition rpartition expandtabs swapcase"
)
_QUESTIONS = words("startswith endswith isdigit isalpha isidentifier find count")
_PERCENT = re.compile(r"%(?:\((\w+)\))?[-#0 +]*\d*(?:\.\d+)?([a-zA-Z%])")


def hole(value: Any) -> str:
    label = value.label if isinstance(value, Model) else "value"
    return f"\ue000{re.sub(r'[^A-Za-z0-9_]', '_', label)}\ue001{describe(value)}\ue002"


def as_text(machine: Machine, value: Any) -> str:
    """`str(value)`."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, int | float):
        return str(value)
    if isinstance(value, list | tuple) and all(isinstance(own, str | int | float) for own in value):
        return (
            text(repr(value), *value)
            if all(is_known(own) or not isinstance(own, str) for own in value)
            else hole(value)
        )
    spelled = getattr(value, "spelled", None)
    if isinstance(spelled, str):
        return spelled
    if hasattr(value, "as_string") and isinstance(spelled := value.as_string(machine), str):
        return spelled
    machine.show(value)
    return hole(value)


def concatenated(machine: Machine, parts: Sequence[Any]) -> Any:
    # Code that runs today puts no None into its SQL where it could put anything else.
    given = ([pair for pair in versions(part) if pair[0] is not None] or [(None, {})] for part in parts)
    choices = [[(as_text(machine, own), world) for own, world in part] for part in given]
    if sum(max(len(own) for own, _ in part) for part in choices) > MAX_TEXT:
        raise LimitError(f"it builds a string of more than {MAX_TEXT:,} characters")
    found = combinations(choices)
    if found is None:  # Too many to try together, so each version of each part is tried once.
        machine.recorder.steer(list(parts))
        found = [([part[n % len(part)][0] for part in choices], {}) for n in range(max(map(len, choices)))]
    return machine.either([text("".join(taken), *taken) for taken, _ in found], [world for _, world in found])


def percent(machine: Machine, template: str, values: Any) -> Any:
    parts: list[Any] = []
    pending, position = list(values) if isinstance(values, tuple) else [values], 0
    for match in _PERCENT.finditer(template):
        parts.append(text(template[position : match.start()], template))
        position = match.end()
        if match[2] == "%":
            parts.append("%")
            continue
        value = machine.item(values, match[1]) if match[1] else pending.pop(0) if pending else Unknown("value", values)
        parts += ["'", value, "'"] if match[2] == "r" and isinstance(value, str) else [value]
    return concatenated(machine, [*parts, text(template[position:], template)])


def formatted(machine: Machine, template: str, call: Call, mapping: Any = None) -> Any:
    parts: list[Any] = []
    try:
        fields = list(Formatter().parse(template))
    except ValueError:
        return Unknown("text", template, call.origin())
    count = 0
    for literal, name, _, conversion in fields:
        parts.append(text(literal, template))
        if name is None:
            continue
        first, *steps = re.split(r"[.\[]", name)
        number = int(first) if first.isdecimal() and len(first) < 5 else None if first else count
        count += not first
        value = (
            call.get(number, first, default=Unknown(first, first)) if mapping is None else machine.item(mapping, first)
        )
        for step in steps:
            key = step.removesuffix("]")
            if key == step:
                value = machine.attribute(value, step)
            else:
                value = machine.item(value, int(key) if key.isdecimal() and len(key) < 5 else key)
        parts += ["'", value, "'"] if conversion == "r" and isinstance(value, str) else [value]
    return concatenated(machine, parts)


def string_method(machine: Machine, own: str, name: str, call: Call) -> Any:
    if name == "format":
        return formatted(machine, own, call)
    if name == "format_map" and isinstance(call.get(0), dict | Model):
        return formatted(machine, own, Call(), call.args[0])
    if name == "join" and call.args:
        return machine.each(call.args[0], lambda items: _joined(machine, own, items))
    if name in ("encode", "decode", "as_string", "bindparams", "execution_options", "columns"):
        machine.recorder.steer(call.kwargs or None)
        return own
    if name == "replace" and len(call.args) == 2 and is_known(call.args[0]) and call.args[0]:
        first, *others = (text(part, own) for part in own.split(call.args[0]))
        return concatenated(machine, [first, *(part for other in others for part in (call.args[1], other))])
    plain = all(is_known(arg) or isinstance(arg, int | tuple) for arg in call.values()) and name != "replace"
    certain = is_known(own) and not getattr(own, "assumed", False)
    if plain and (name in _REWRITES or (name in _QUESTIONS and certain)):
        try:
            result = getattr(own, name)(*call.args, **call.kwargs)
        except (TypeError, ValueError):
            return Unknown(name, own)
        if name in _QUESTIONS:
            return result
        pieces = [result] if isinstance(result, str) else list(result)
        if all("\ue000" not in (rest := HOLE.sub("", piece)) and "\ue002" not in rest for piece in pieces):
            if isinstance(result, str):
                return text(result, own)
            pieces = [text(piece, own) for piece in pieces]
            return pieces if is_known(own) else machine.loosen(pieces)
    return Unknown(name, own, call.origin())


def _joined(machine: Machine, separator: str, items: Any) -> Any:
    parts = [part for item in machine.items(items)[0] for part in (separator, item)]
    return concatenated(machine, parts[1:])
