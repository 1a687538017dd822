"""Jinja, as far as SQL and commands need it. Its expressions are near enough to Python for our own evaluator."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.expressions import arguments, assign, evaluate
from datalineage.sources.python.evaluator.objects import Scope
from datalineage.sources.python.evaluator.operators import truth
from datalineage.sources.python.evaluator.standard import setting
from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Call, LimitError, Model, Place, Unknown, is_known, text
from datalineage.sources.python.files import Source

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})", re.S)
_DEEPEST = 30
# What Airflow fills in with a date, which can never be a column.
_DATES = re.compile(
    r"\s*(?:(?:prev_|next_|yesterday_|tomorrow_)?(?:ds|ts)(?:_nodash\w*)?|macros|data_interval_\w+|\w+_date)\b"
)
_Filter = Callable[["Machine", Any, Call], Any]
_FILTERS: dict[str, _Filter] = {
    "join": lambda machine, value, call: machine.method(call.get(0, default=""), "join", Call([value])),
    "default": lambda machine, value, call: (
        setting(machine, None, call.get(0)) if isinstance(value, Unknown) else value
    ),
    **dict.fromkeys(("safe", "string", "list", "int", "trim", "sqlsafe"), lambda machine, value, call: value),
}


class Variables(Model):
    """`var.value`, `var.json` and the `Variable` class."""

    def attribute(self, machine: Machine, name: str) -> Any:
        return self if name in ("value", "json") else self.item(machine, name)

    def item(self, machine: Machine, key: Any) -> Any:
        return self.method(machine, "get", Call([key]))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        key, default = call.get(0, "key"), call.get(1, "default_var", "default")
        stored = machine.files.variables.get(key) if is_known(key) else None
        return setting(machine, key, default if stored is None else copy.deepcopy(stored))


class Template(Model):
    """`jinja2.Template`, or with no source an `Environment`."""

    def __init__(self, source: Any = None) -> None:
        self.source = source

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("from_string", "get_template"):
            return Template(call.get(0) if name == "from_string" else template_file(machine, call.get(0), ()))
        given = call.args[0] | call.kwargs if isinstance(call.get(0), dict) else call.kwargs
        return render(machine, self.source, given, ()) if name == "render" else Unknown(name)


def template_file(machine: Machine, name: Any, folders: Sequence[str]) -> Any:
    name = getattr(name, "spelled", name)
    if not isinstance(name, str):
        return Unknown("file", name)
    near = [own.removeprefix("/app/").removeprefix("/opt/airflow/") for own in folders]
    document = machine.files.find(name, machine.main.source.folder, *near)
    return text(document.text, Place(document, 1, document.text.count("\n") + 1)) if document else Unknown("file", name)


def render(machine: Machine, value: Any, names: dict[str, Any], folders: Sequence[str], depth: int = 0) -> Any:
    """Every string in the value, however it is nested."""
    if depth > _DEEPEST:
        raise LimitError(f"its templates are nested more than {_DEEPEST} deep")
    machine.step()
    if isinstance(value, list | tuple):
        return [render(machine, own, names, folders, depth + 1) for own in value]
    if isinstance(value, dict):
        return {key: render(machine, own, names, folders, depth + 1) for key, own in value.items()}
    if not isinstance(value, str):
        return machine.each(
            value, lambda own: render(machine, own, names, folders, depth + 1) if isinstance(own, str) else own
        )
    if "{" not in value or not _TAG.search(value):
        return value
    scope = Scope(
        Source(machine.place.document, "", [machine.place.line]),
        names={"true": True, "false": False, "none": None} | names,
    )
    tokens = [text(own, value) for own in _TAG.split(value)]
    return concatenated(machine, list(_Renderer(machine, scope, folders, depth).block(tokens)))


class _Renderer:
    def __init__(self, machine: Machine, scope: Scope, folders: Sequence[str], depth: int) -> None:
        self.machine, self.scope, self.folders, self.depth = machine, scope, folders, depth

    def block(self, tokens: Sequence[str]) -> Iterator[Any]:
        position = 0
        while position < len(tokens):
            token, (word, rest) = tokens[position], _statement(tokens[position])
            position += 1
            self.machine.step()
            if word in ("if", "for"):
                branches, position = _branches(tokens, position - 1)
                yield from self.choice(branches) if word == "if" else self.loop(rest, branches[0][1])
            elif word == "set" and "=" in rest:
                self.scope.names[rest.partition("=")[0].strip()] = self.value(rest.partition("=")[2])
            elif word == "include":
                found = template_file(self.machine, self.value(rest), self.folders)
                yield render(self.machine, found, self.scope.names, self.folders, self.depth + 1)
            elif word and word not in ("raw", "endraw"):
                yield Unknown(word, token)
            elif token.startswith("{{") and token.endswith("}}"):
                yield self.output(token[2:-2].strip("-"), tokens[position - 2] if position > 1 else "")
            elif not word and not token.startswith("{#"):
                yield token

    def output(self, source: str, before: str) -> Any:
        value = self.value(source)
        if isinstance(value, Unknown) and _DATES.match(source) and re.search(r"[\s(,]$", before):
            self.machine.recorder.steer(value)
            return "20000101"
        return value

    def choice(self, branches: list[tuple[str, Sequence[str]]]) -> Iterator[Any]:
        versions = []
        for condition, body in (*branches, ("", ())):
            value = self.value(condition) if condition else True
            if (decision := truth(self.machine, value)) is not False:
                versions.append(concatenated(self.machine, list(self.block(body))))
            if decision:
                break
            self.machine.recorder.steer(value if decision is None else None)
        yield self.machine.either(versions)

    def loop(self, head: str, body: Sequence[str]) -> Iterator[Any]:
        target, _, source = head.partition(" in ")
        items, parsed = self.machine.items(self.value(source))[0], _parsed(target)
        for number, item in enumerate(items):
            if parsed:
                assign(self.machine, self.scope, parsed, item)
            self.scope.names["loop"] = {"index": number + 1, "first": not number, "last": number == len(items) - 1}
            yield from self.block(body)

    def value(self, source: str) -> Any:
        node = _parsed(re.sub(r"""('[^']*'|"[^"]*")|~""", lambda found: found[1] or "+", source))
        node = node or _parsed(f"{source} else ''")
        place = self.machine.place
        result = self._filtered(node) if node else Unknown("template", source)
        self.machine.place = place
        return result

    def _filtered(self, node: ast.expr) -> Any:
        if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)):
            return evaluate(self.machine, self.scope, node)
        value, right = self._filtered(node.left), node.right
        call = arguments(self.machine, self.scope, right) if isinstance(right, ast.Call) else Call()
        name = getattr(right.func if isinstance(right, ast.Call) else right, "id", "filter")
        if name in _FILTERS:
            return _FILTERS[name](self.machine, value, call)
        return self.machine.method(value, name, call) if is_known(value) else Unknown(name, value, call.origin())


def _parsed(source: str) -> ast.expr | None:
    try:
        return ast.parse(f"({source.strip()})", mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return None


def _statement(token: str) -> tuple[str, str]:
    found = re.fullmatch(r"\{%[-+]?\s*(\w+)(.*?)[-+]?%\}", token, re.S)
    return (found[1], found[2].strip()) if found else ("", "")


def _branches(tokens: Sequence[str], start: int) -> tuple[list[tuple[str, Sequence[str]]], int]:
    """Each branch's condition and body, and where the block ends."""
    branches, depth, opened = [], 0, start
    for position in range(start + 1, len(tokens) + 1):
        word = _statement(tokens[position])[0] if position < len(tokens) else "end"
        if word == "end" or (not depth and word in ("elif", "else", "endif", "endfor")):
            branches.append((_statement(tokens[opened])[1], tokens[opened + 1 : position]))
            opened = position
            if word.startswith("end"):
                break
        depth += (word in ("if", "for")) - (word in ("endif", "endfor"))
    return branches, opened + 1
