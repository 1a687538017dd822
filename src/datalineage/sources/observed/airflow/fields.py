"""A stored argument's text: what Airflow cut off, masked, or has yet to render."""

import re
from collections.abc import Iterator
from typing import Any

_CUT = "Truncated. You can change this behaviour in [core]max_templated_field_length. "
_LITERAL = re.compile(r"""(['"])((?:(?!\1)[^\\]|\\.)*+)""" r"(?:\1|\\?\Z)", re.S)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JINJA = re.compile(r"\{\{(?P<value>.*?)\}\}|\{%[-+]?\s*(?P<word>\w+).*?%\}|\{#.*?#\}", re.S)
_PARAM = re.compile(r"""params((?:\.\w+|\[['"]\w+['"]\])+)""")
# How an object that only has a value at run time is stored.
_OBJECT = re.compile(r"<[\w. <>]+>|DYNAMIC \(set during execution\)|NOTSET|(?:MappedArgument|XComArg)\(.*", re.S)
# Airflow masks each word that is also a password, and a password is often a word such as "postgres".
_MASK = re.compile(r"(?<![*/])\*\*\*(?![*/])|(?<=\w/)\*\*\*(?=/\w)")
_BRANCH = re.compile(r"\{%[-+]?\s*if\b")


class Cut(str):
    """The start of a text whose end was not stored."""


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for own in value.values() if isinstance(value, dict) else value:
            yield from strings(own)
    elif isinstance(value, str):
        yield value


def branches(value: Any) -> bool:
    """Whether another run may render it to other code."""
    return any(map(_BRANCH.search, strings(value)))


def readable(value: Any, params: dict[str, Any] | None) -> Any:
    """With `${name}` for each part that is not known. A value with no `params` has been rendered."""
    if isinstance(value, list):
        return [readable(own, params) for own in value]
    if isinstance(value, dict):
        return {key: readable(own, params) for key, own in value.items()}
    if not isinstance(value, str):
        return value
    if value.startswith(_CUT):
        return Cut(readable(_uncut(value.removeprefix(_CUT)), params))
    if _OBJECT.fullmatch(value):
        return "${value}"
    if params is None:
        return _MASK.sub("${masked}", value)
    end = max(value.rfind(own) for own in ("}}", "%}", "#}")) + 2  # No tag that opens later is ever closed.
    return _JINJA.sub(lambda tag: _hole(tag, params), value[:end]) + value[end:]


def _uncut(text: str) -> str:
    """Airflow 2 stores the `repr` of the start. A list or a dictionary was made a string first."""
    is_quoted = text.endswith("... ")
    text = text.removesuffix(" ").removesuffix("...")
    if is_quoted:
        text = "".join(_literals(text))
    return ";\n".join(_literals(text)) if re.match(r"""[\[({]+['"]""", text) else text


def _literals(text: str) -> Iterator[str]:
    for _, body in _LITERAL.findall(text):
        yield re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), body, flags=re.S)


def _hole(tag: re.Match[str], params: dict[str, Any]) -> str:
    """Conditions and loops stay, since each of their branches is read as SQL."""
    if tag["value"] is None:
        return "${include}" if tag["word"] == "include" else tag[0] if tag["word"] else ""
    source = tag["value"].strip("-+ \t\r\n")
    if path := _PARAM.fullmatch(source):
        value: Any = params
        for key in re.findall(r"\w+", path[1]):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str | int | float) and not re.search(r"(?i)passw|pwd|secret|token|_key\b", source):
            return str(value)
    called = re.match(r"""var\.\w+\.get\(\s*['"](\w+)""", source)
    names = [called[1]] if called else re.findall(r"[A-Za-z_]\w*", re.split(r"[(|]", source)[0])
    return f"${{{names[-1] if names else 'value'}}}"
