"""A stranger's words inside Markdown. Each function gives text that GitHub and GitLab show and do not act on."""

import re

from datalineage.render.plain import clean, clip

_LONGEST = 400
_MARKUP = re.compile(r"[\\`*\[\]{}<>|~&$!#%^]|^[-+=/]")
_UNDERSCORES = re.compile(r"((?<=[^\W_])_+(?=[^\W_]))|_")
# Both hosts look for these after they have undone the escapes, so only a character in between stops them.
_REFERENCE = re.compile(r"@|://|www(?=\.)|[#!](?=\d)|\bGH(?=-\d)|:(?=[\w+-]+:)", re.IGNORECASE)


def text(words: str) -> str:
    """No markup, link, mention or quick action. An underscore inside a word is none of those."""
    escaped = _MARKUP.sub(r"\\\g<0>", clip(clean(words).strip(), _LONGEST))
    escaped = _UNDERSCORES.sub(lambda run: run[1] or "\\_", escaped)
    unlisted = re.sub(r"^\d+(?=[.)])", r"\g<0>\\", escaped)
    return _REFERENCE.sub(r"\g<0>&#8203;", unlisted)


def code(words: str) -> str:
    inner, ticks = _fenced(clip(clean(words).strip(), _LONGEST), 1)
    padding = " " * (len(ticks) > 1)
    return f"{ticks}{padding}{inner}{padding}{ticks}" if inner else ""


def cell(words: str) -> str:
    """Code in a table, where a bar ends the cell even between backticks."""
    return re.sub(r"\\*\|", r"\\|", code(words))


def block(lines: list[str], language: str = "") -> list[str]:
    """No line may start with a user's own character: older GitLab runs `/close` inside a long fence."""
    inner, ticks = _fenced("\n".join(map(clean, lines)), 3)
    return [ticks + language, *inner.split("\n"), ticks]


def _fenced(inner: str, least: int) -> tuple[str, str]:
    # Parsers give up on a very long fence, and would then read what it holds as markup.
    inner = re.sub("`{9,}", "`" * 8, inner)
    return inner, "`" * max(least, max(map(len, re.findall("`+", inner)), default=0) + 1)
