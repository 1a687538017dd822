"""Jinja's statements, over the evaluator's values. Jinja only parses a template, and never runs it.

A condition that the run decides is taken both ways, each in a version of the whole text, so that a condition which
comes up twice goes the same way both times.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2 import nodes

from datalineage.sources.python.airflow.jinja_values import Names, Values
from datalineage.sources.python.airflow.templates import DEEPEST, Environment, template_file
from datalineage.sources.python.evaluator.operators import truth
from datalineage.sources.python.evaluator.strings import as_text, hole
from datalineage.sources.python.evaluator.values import (
    MAX_OPTIONS,
    Call,
    LimitError,
    Model,
    Unknown,
    describe,
    options,
    text,
)

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_PARSER = jinja2.Environment(keep_trailing_newline=True, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
# What Airflow fills in with a date, which can never be a column.
_DATES = re.compile(
    r"(?:(?:prev_|next_|yesterday_|tomorrow_)?(?:ds|ts)(?:_nodash\w*)?|data_interval_\w+|(?:dag_run\.)?\w+_date"
    r"|macros\.(?:ds_\w+|date\w+|time\w*|random))\b"
)


@lru_cache(maxsize=256)
def _parse(source: str) -> nodes.Template | None:
    try:
        return _PARSER.parse(source)
    except jinja2.TemplateSyntaxError:
        return None


def versions_of(machine: Machine, source: str, environment: Environment) -> list[Any]:
    """Enough of them for each branch to be in one. Text that is no template stays as it is."""
    versions: list[Any] = []
    taken: set[tuple[int, str, bool]] = set()
    pending: list[tuple[tuple[int, str, bool] | None, dict[str, bool]]] = [(None, {})]
    for branch, decided in pending:
        if branch in taken:
            continue
        if len(versions) >= MAX_OPTIONS - 1:
            return [*versions[: MAX_OPTIONS - 1], text(hole(Unknown("template", source)), source)]
        rendering = _Rendering(machine, environment, decided, taken)
        versions += options(rendering.template(source, Names(environment.names)))
        pending += rendering.others
    return versions


class _Macro(Model):
    def __init__(self, label: str, run: Callable[[Call], Any]) -> None:
        self.label, self._run = label, run

    def call(self, machine: Machine, call: Call) -> Any:
        return self._run(call)


class _Rendering(Values):
    """One version. It keeps to what is `decided`, and notes the `others` that would take a branch not yet `taken`."""

    def __init__(
        self, machine: Machine, environment: Environment, decided: dict[str, bool], taken: set[tuple[int, str, bool]]
    ) -> None:
        super().__init__(machine, environment)
        self.decided, self.taken = decided, taken
        self.others: list[tuple[tuple[int, str, bool], dict[str, bool]]] = []
        self.blocks: dict[str, tuple[nodes.Block, str]] = {}
        self.depth = 0

    def decide(self, test: nodes.Node, names: Names) -> bool:
        if isinstance(test, nodes.Not):
            return not self.decide(test.node, names)
        if isinstance(test, nodes.And | nodes.Or):
            sides = (self.decide(own, names) for own in (test.left, test.right))
            return all(sides) if isinstance(test, nodes.And) else any(sides)
        value = self.value(test, names)
        if (known := truth(self.machine, value)) is not None:
            return known
        self.machine.recorder.steer(value)
        key = describe(value)
        if key not in self.decided:
            choice = (id(test), key, True) not in self.taken
            self.others.append(((id(test), key, not choice), self.decided | {key: not choice}))
            self.decided[key] = choice
        self.taken.add((id(test), key, self.decided[key]))
        return self.decided[key]

    def template(self, source: Any, names: Names) -> Any:
        if not isinstance(source, str):
            return source
        self.machine.step(len(source) // 200)
        tree = _parse(str(source))
        if tree is None:
            return source
        for block in tree.find_all(nodes.Block):
            self.blocks.setdefault(block.name, (block, source))
        parent = next((own for own in tree.body if isinstance(own, nodes.Extends)), None)
        body = tree.body if parent is None else [*(own for own in tree.body if _only_defines(own)), parent]
        return self.text(body, names, source)

    def text(self, body: Iterable[nodes.Node], names: Names, source: str) -> Any:
        if self.depth > DEEPEST:
            raise LimitError(f"its templates are nested more than {DEEPEST} deep")
        outer, self.source, self.depth = self.source, source, self.depth + 1
        parts: list[Any] = [text("", source)]
        self.run(body, names, parts)
        self.source, self.depth = outer, self.depth - 1
        choices = [[as_text(self.machine, own) for own in options(part)] for part in parts]
        widest = range(max(map(len, choices)))
        some = ([own[min(number, len(own) - 1)] for own in choices] for number in widest)
        picks: Iterable[Sequence[str]] = product(*choices) if prod(map(len, choices)) <= MAX_OPTIONS else some
        return self.machine.either([text("".join(own), *own) for own in picks])

    def load(self, name: nodes.Node, names: Names, into: Names) -> Any:
        def loaded(own: Any) -> Any:
            return self.template(template_file(self.machine, own, self.environment.folders), into)

        return self.machine.each(self.value(name, names), loaded)

    def run(self, body: Iterable[nodes.Node], names: Names, parts: list[Any]) -> nodes.Node | None:
        """Gives the `break` or `continue` that ended it."""
        for node in body:
            self.machine.step()
            match node:
                case nodes.Output():
                    for child in node.nodes:
                        parts.append(self.output(child, names, parts[-1]))
                case nodes.If():
                    chosen = next((own.body for own in (node, *node.elif_) if self.decide(own.test, names)), node.else_)
                    if ended := self.run(chosen, names, parts):
                        return ended
                case nodes.For():
                    self.loop(node, names, parts)
                case nodes.Break() | nodes.Continue():
                    return node
                case nodes.With():
                    inner = names.new_child()
                    for target, value in zip(node.targets, node.values, strict=True):
                        self.assign(target, self.value(value, names), inner)
                    self.run(node.body, inner, parts)
                case nodes.Include() | nodes.Extends():
                    parts.append(self.load(node.template, names, names.new_child()))
                case nodes.Block():
                    block, source = self.blocks[node.name]
                    parts.append(self.text(block.body, names.new_child(), source))
                case nodes.FilterBlock():
                    parts.append(self.filtered(node.filter, self.text(node.body, names, self.source), names))
                case nodes.CallBlock():
                    call = self.arguments(node.call, names)
                    call.kwargs["caller"] = self.macro("caller", node, names)
                    parts.append(self.machine.call(self.value(node.call.node, names), call))
                case _:
                    parts += [] if self.define(node, names) else [Unknown("template", type(node).__name__)]
        return None

    def define(self, node: nodes.Node, names: Names) -> bool:
        match node:
            case nodes.Assign():
                self.assign(node.target, self.value(node.node, names), names)
            case nodes.AssignBlock():
                value = self.text(node.body, names.new_child(), self.source)
                self.assign(node.target, self.filtered(node.filter, value, names) if node.filter else value, names)
            case nodes.Macro():
                names[node.name] = self.macro(node.name, node, names)
            case nodes.Import() | nodes.FromImport():
                module = names.new_child()
                self.load(node.template, names, module)
                if isinstance(node, nodes.Import):
                    names[node.target] = dict(module.maps[0])
                for own in node.names if isinstance(node, nodes.FromImport) else ():
                    name, alias = (own, own) if isinstance(own, str) else own
                    names[alias] = module.get(name, Unknown(name, name))
            case nodes.ExprStmt():
                self.value(node.node, names)
            case _:
                return False
        return True

    def macro(self, name: str, node: nodes.Macro | nodes.CallBlock, names: Names) -> _Macro:
        source, wanted = self.source, [own.name for own in node.args]

        def run(call: Call) -> Any:
            defaults = zip(reversed(wanted), reversed(node.defaults), strict=False)
            given = dict.fromkeys(wanted) | {key: self.value(own, names) for key, own in defaults}
            given |= dict(zip(wanted, call.args, strict=False)) | call.kwargs
            return self.text(node.body, names.new_child(given), source)

        return _Macro(name, run)

    def loop(self, node: nodes.For, names: Names, parts: list[Any]) -> None:
        rounds = []
        for item in self.machine.items(self.value(node.iter, names))[0]:
            inner = names.new_child()
            self.assign(node.target, item, inner)
            if node.test is None or self.decide(node.test, inner):
                rounds.append(inner)
        for number, inner in enumerate(rounds):
            left = len(rounds) - number
            inner["loop"] = {"index": number + 1, "index0": number, "revindex": left, "revindex0": left - 1}
            inner["loop"] |= {"first": not number, "last": left == 1, "length": len(rounds)}
            if isinstance(self.run(node.body, inner, parts), nodes.Break):
                break
        self.run(() if rounds else node.else_, names, parts)

    def output(self, node: nodes.Node, names: Names, before: Any) -> Any:
        value = self.value(node, names)
        stands_alone = isinstance(before, str) and before.endswith((" ", "\n", "\t", "(", ","))
        if isinstance(value, Unknown) and stands_alone and _DATES.match(_path(node)):
            self.machine.recorder.steer(value)
            return "20000101"
        return value


def _only_defines(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Assign | nodes.AssignBlock | nodes.Macro | nodes.Import | nodes.FromImport)


def _path(node: nodes.Node) -> str:
    """The dotted name that an expression starts with."""
    if isinstance(node, nodes.Name):
        return node.name
    inner = getattr(node, "node", None) or getattr(node, "left", None)
    start = _path(inner) if inner else ""
    return f"{start}.{node.attr}" if isinstance(node, nodes.Getattr) else start
