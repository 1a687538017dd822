"""A piece of text that remembers where each character came from."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Replacement = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Fragment:
    """`origin` maps an offset in `text` to one in the user's file."""

    text: str
    origin: Callable[[int], int] = int

    def slice(self, start: int, end: int) -> Fragment:
        origin = self.origin
        return Fragment(self.text[start:end], lambda offset: origin(offset + start))

    def rewritten(self, replacements: Iterable[Replacement]) -> Fragment:
        """`replacements` are (start, end, new text), in order and apart."""
        pieces, new_starts, old_spans = [], [], []
        position = length = 0
        for start, end, text in [*replacements, (len(self.text), len(self.text), "")]:
            for piece, span in ((self.text[position:start], (position, start)), (text, (start, end))):
                pieces.append(piece)
                new_starts.append(length)
                old_spans.append(span)
                length += len(piece)
            position = end
        if len(pieces) == 2:
            return self

        def origin(offset: int) -> int:
            index = bisect_right(new_starts, offset) - 1
            start, end = old_spans[index]
            return self.origin(min(start + offset - new_starts[index], end))

        return Fragment("".join(pieces), origin)


def joined(*parts: str | Fragment) -> Fragment:
    """Fragments in any order, with new text between them. That is located where the fragment before it ends."""
    first = next(part for part in parts if isinstance(part, Fragment))
    fragments, starts = [], []
    previous, length = first.slice(0, 0), 0
    for part in parts:
        if isinstance(part, Fragment):
            previous = part
            fragments.append(part)
        else:
            fragments.append(_located(part, previous.origin(len(previous.text))))
        starts.append(length)
        length += len(fragments[-1].text)

    def origin(offset: int) -> int:
        index = bisect_right(starts, offset) - 1
        return fragments[index].origin(offset - starts[index])

    return Fragment("".join(fragment.text for fragment in fragments), origin)


def _located(text: str, place: int) -> Fragment:
    return Fragment(text, lambda _: place)
