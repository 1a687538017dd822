"""Find the macros in a file without parsing it, so that only those that are called get compiled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import blake2b
from importlib.resources import files

_BLOCK = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|\Z)"
    r"|\{%[-+]?\s*(?P<end>end)?(?P<kind>macro|test|snapshot|docs)\b\s*(?P<name>\w*)",
    re.S,
)


@dataclass(frozen=True, slots=True)
class Block:
    """`start` and `end` take in its tags, and `body` is what lies between them."""

    kind: str
    name: str
    start: int
    end: int
    body: tuple[int, int]


def blocks(text: str) -> Iterator[Block]:
    """The outermost ones. One that is never closed runs to the end, where Jinja will refuse it."""
    opened: list[re.Match[str]] = []

    def after(tag: re.Match[str]) -> int:
        close = text.find("%}", tag.end())
        return close + 2 if close >= 0 else len(text)

    for tag in _BLOCK.finditer(text):
        if tag["kind"] and not tag["end"]:
            opened.append(tag)
        elif tag["kind"] and opened and opened[-1]["kind"] == tag["kind"]:
            first = opened.pop()
            if not opened:
                yield Block(first["kind"], first["name"], first.start(), after(tag), (after(first), tag.start()))
    for first in opened[:1]:
        yield Block(first["kind"], first["name"], first.start(), len(text), (after(first), len(text)))


@dataclass(frozen=True, eq=False)
class MacroSource:
    """A generic test is a macro whose name starts with `test_`. Ours have no `path`."""

    package: str
    name: str
    text: str
    path: str = ""
    line: int = 1

    @cached_property
    def digest(self) -> str:
        return blake2b(f"{self.package} {self.text}".encode(errors="replace"), digest_size=8).hexdigest()

    @property
    def as_macro(self) -> str:
        if not re.match(r"\{%[-+]?\s*test\b", self.text):
            return self.text
        opened = re.sub(r"test\s+(\w+)\s*(\()?", lambda m: f"macro test_{m[1]}{m[2] or '()'}", self.text, count=1)
        return re.sub(r"endtest(?=\s*[-+]?%\}$)", "endmacro", opened)


def macros_in(text: str, package: str, path: str) -> Iterator[MacroSource]:
    line, counted = 1, 0
    for block in blocks(text):
        if block.kind in ("macro", "test"):
            line, counted = line + text.count("\n", counted, block.start), block.start
            name = block.name if block.kind == "macro" else f"test_{block.name}"
            yield MacroSource(package, name, text[block.start : block.end], path, line)


@cache
def own_macros(package: str) -> dict[str, MacroSource]:
    """Our versions of `dbt` or `dbt_utils`. Each `default__x` also stands for an `x` that dispatches to it."""
    folder = files(__package__) / "builtin" / package
    texts = (file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name))
    return {macro.name: macro for text in texts for macro in macros_in(text, package, "")}
