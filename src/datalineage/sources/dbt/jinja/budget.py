"""What one rendering may cost. It counts work, not time, so a template is cut off at the same place on any machine."""

import re
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from jinja2.utils import Namespace

from datalineage.engine.limits import MAX_SQL_BYTES
from datalineage.sources.dbt.jinja.frozen import Frozen

MAX_STEPS = 2_000_000
MAX_CALL_DEPTH = 100
MAX_NUMBER_BITS = 4_096

_CHARACTERS_PER_STEP = 100
_ITEM = 8
_RECORD = 200
_WIDTH = re.compile(r"[%:][^%{}\w]*\w??[<>^=]?[^%{}\w]*(\d[\d.]{4,})")
_PADDING = frozenset({"center", "ljust", "rjust", "zfill", "expandtabs", "to_bytes", "indent", "batch", "slice"})


class LimitError(Exception):
    """The message completes "its Jinja ..."."""


class Budget:
    def __init__(self) -> None:
        self.left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise LimitError(f"takes more than {MAX_STEPS:,} steps")

    def allow(self, size: int) -> None:
        """Before a value of about this many characters is made."""
        if size > MAX_SQL_BYTES:
            raise LimitError(f"makes a value of more than {MAX_SQL_BYTES // 1_000_000} MB")
        self.spend(max(size, 0) // _CHARACTERS_PER_STEP)

    def weigh(self, value: Any) -> int:
        """About how long it would be in print. A list that holds another twice, 60 deep, is small until then."""
        size, pending = 0, [value]
        while pending and size <= MAX_SQL_BYTES:
            own = pending.pop()
            kind = type(own)
            if kind is str or kind is bytes:
                size += len(own)
            elif own is None or kind is bool:
                size += 1
            elif kind is int:
                size += own.bit_length() // 3
            elif kind is Frozen:
                size += _RECORD
            elif kind is range:
                size += _ITEM * len(own)
            elif kind is Namespace:
                pending.append(object.__getattribute__(own, "_Namespace__attrs"))
                self.spend(1)
            elif isinstance(own, list | tuple | dict | KeysView | ValuesView | ItemsView):
                parts = [*own, *own.values()] if isinstance(own, dict) else own
                size += _ITEM * len(parts)
                if set(map(type, parts)) <= {str}:
                    size += sum(map(len, parts))
                    self.spend(1)
                else:
                    pending += parts
                    self.spend(len(parts))
        self.allow(size)
        return size

    def metered(self, values: Iterable[Any], steps: int = 1) -> Iterator[Any]:
        for value in values:
            self.spend(steps)
            yield value

    def check_operator(self, operator: str, left: Any, right: Any) -> None:
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > MAX_NUMBER_BITS and abs(left) > 1:
                raise LimitError("makes a number that is too large")
        elif operator == "*":
            count, repeated = (left, right) if isinstance(left, int) else (right, left)
            self.allow(self.weigh(repeated) * count if isinstance(count, int) else 0)
        elif operator == "%" and isinstance(left, str | bytes):
            self.check_call("format", left, right if isinstance(right, tuple) else (right,), {})
        else:
            self.allow(self.weigh(left) + self.weigh(right))

    def check_call(self, name: str, subject: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
        """For a filter or a method. Some give a result that is the product of their arguments' sizes."""
        given = [*args, *kwargs.values()]
        size = sum(map(self.weigh, given))
        if name in _PADDING or name in ("format", "format_map", "round", "tojson"):
            widest = max((abs(number) for number in given if isinstance(number, int)), default=0)
            text = str(subject) if isinstance(subject, str | bytes) else ""
            if name == "round":
                self.check_operator("**", 10, widest)
            elif name == "tojson":
                self.allow(self.weigh(subject) * (widest + size))
            elif name in _PADDING:
                repeats = 1 + text.count("\n") + text.count("\t") if name in ("indent", "expandtabs") else 1
                self.allow((widest + size) * repeats * (_RECORD if name == "slice" else 1))
            else:
                widths = [int(part[:20]) for width in _WIDTH.findall(text) for part in width.split(".") if part]
                if re.search(r"%[^a-z%]*\*|:[^{}]*\{", text):  # The width is an argument.
                    widths += [widest, *(int(n[:20]) for n in re.findall(r"\d+", repr(given)))]
                self.allow((max(widths, default=0) + size) * (text.count("%") + text.count("{")))
        elif name == "wordwrap":
            self.allow(len(str(subject)) * (size + len(str(subject)) // 10_000))
        elif name == "replace" and len(given) > 1:
            text = str(subject)
            self.allow(text.count(given[0] if isinstance(given[0], str) else "") * self.weigh(given[1]))
        elif name in ("join", "translate", "sum") and given and hasattr(subject, "__len__"):
            pieces = given[0] if name == "join" and isinstance(subject, str | bytes) else ""
            count = max(len(pieces), 1) if hasattr(pieces, "__len__") else 1
            self.allow(len(subject) * (count if pieces else self.weigh(subject) if name == "sum" else size))
