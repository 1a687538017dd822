"""A value that only the warehouse, the environment or a missing package could give."""

import re
from collections.abc import Callable, Iterator

from datalineage.engine.markers import marker

# Given a name for a question that we cannot answer, says which answer this rendering assumes.
Decide = Callable[[str], bool]


class Unknown(str):
    """It prints as a marker that lowering knows, and whatever is taken from it is unknown too.

    A test of it is answered one way, and the template is rendered again with the other answer.
    """

    _decide: Decide
    # If it stands for the rest of a list, says whether a name is among them.
    _includes: Decide | None = None

    def __new__(cls, label: str, decide: Decide, opaque: bool = False) -> "Unknown":
        self = super().__new__(cls, marker(re.sub(r"[^A-Za-z0-9]+", "_", label).strip("_") or "value", opaque))
        self._decide = decide
        return self

    def _test(self, question: str, other: object = "") -> bool:
        operand = str(other) if isinstance(other, str | int | float) else ""
        return self._decide(f"{self!s} {question} {operand}")

    def _same(self) -> "Unknown":
        return self

    __neg__ = __pos__ = _same

    def __getitem__(self, key: object) -> "Unknown":
        return self

    def __iter__(self) -> Iterator["Unknown"]:
        """One round of a loop shows what each round reads."""
        yield self

    def __bool__(self) -> bool:
        return self._test("is true")

    def __contains__(self, other: object) -> bool:
        return self._test("holds", other)

    def __eq__(self, other: object) -> bool:
        return other is self or self._test("equals", other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __gt__(self, other: object) -> bool:
        return self._test("exceeds", other)

    def __le__(self, other: object) -> bool:
        return not self > other

    def __ge__(self, other: object) -> bool:
        return self._test("reaches", other)

    def __lt__(self, other: object) -> bool:
        return not self >= other

    __hash__ = str.__hash__
