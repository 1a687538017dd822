"""Compile a model so that its output says which part of the file each piece came from."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from traceback import walk_stack, walk_tb
from typing import Any

from jinja2 import Template, nodes

from datalineage.sources.dbt.jinja.sandbox import Sandbox

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TAG = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:endraw\s*[-+]?%\}|\Z)"
    rf"|\{{%(?:{_STRING}|.)*?(?:%\}}|\Z)|(\{{\{{(?:{_STRING}|.)*?(?:\}}\}}+|\Z))",
    re.S,
)
_MARK = re.compile("\0(\\d{1,9})\0")
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}>")
# Their output is a value, which the template may go on to test or change.
_CAPTURING = (nodes.Macro, nodes.CallBlock, nodes.FilterBlock, nodes.AssignBlock)


def has_jinja(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


@dataclass(frozen=True, slots=True)
class Traced:
    """Each of `pieces` is an offset in the file, and the length of the tag there (0 for plain text)."""

    template: Template
    pieces: list[tuple[int, int]]

    def render(self) -> tuple[str, list[tuple[int, int, int]]]:
        """The text, and for each piece of it, its offset there followed by its entry in `pieces`."""
        first, *rest = _MARK.split(run(self.template))
        texts, marks, size = [first], [], len(first)
        for number, text in zip(rest[::2], rest[1::2], strict=True):
            if text and int(number) < len(self.pieces):
                marks.append((size, *self.pieces[int(number)]))
            texts.append(text)
            size += len(text)
        return "".join(texts), marks

    def line(self, error: BaseException | None = None) -> int:
        """The line of the file that is running, or that was when `error` was raised."""
        frames = reversed(list(walk_tb(error.__traceback__))) if error else walk_stack(sys._getframe())
        own = (line for frame, line in frames if frame.f_globals.get("__jinja_template__") is self.template)
        return self.template.get_corresponding_lineno(next(own, 0))


def run(template: Template) -> str:
    text = template.environment.concat(template.root_render_func(template.new_context()))
    return _ADDRESS.sub(">", text) if " at 0x" in text else str(text)


def traced(sandbox: Sandbox, text: str) -> Traced:
    tree = sandbox.parse(text)
    tags = [tag.span() for tag in _TAG.finditer(text) if tag[1]]
    lines = [0, *(match.end() for match in re.finditer("\n", text))]
    outputs = list(_outputs(tree, captured=False))
    aligned = len(tags) == sum(not isinstance(n, nodes.TemplateData) for output, _ in outputs for n in output.nodes)
    pieces: list[tuple[int, int]] = []
    cursor, remaining = 0, iter(tags)
    for output, captured in outputs:
        marked: list[Any] = []
        for child in output.nodes:
            line = lines[min(child.lineno or 1, len(lines)) - 1]
            if isinstance(child, nodes.TemplateData):
                start = max(text.find(child.data, max(cursor, line)), line)
                cursor, length = start + len(child.data), 0
            else:
                start, cursor = next(remaining) if aligned else (line, line + 1)
                length = cursor - start
            marked += [nodes.TemplateData(f"\0{len(pieces)}\0", lineno=child.lineno), child]
            pieces.append((start, length))
        if not captured:
            output.nodes = marked
    return Traced(sandbox.load(tree), pieces)


def _outputs(node: nodes.Node, captured: bool) -> Iterator[tuple[nodes.Output, bool]]:
    for child in node.iter_child_nodes():
        if isinstance(child, nodes.Output):
            yield child, captured
        elif isinstance(child, nodes.Stmt):
            recursive = isinstance(child, nodes.For) and child.recursive
            yield from _outputs(child, captured or recursive or isinstance(child, _CAPTURING))


def valued(sandbox: Sandbox, text: str) -> Template:
    """For a setting. One that is a single expression keeps that expression's type, as the export `value`."""
    tree = sandbox.parse(text)
    match tree.body:
        case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
            tree.body = [nodes.Assign(nodes.Name("value", "store"), only, lineno=1)]
        case _:
            tree.body = [nodes.AssignBlock(nodes.Name("value", "store"), None, tree.body, lineno=1)]
    return sandbox.load(tree)


def value_of(template: Template) -> Any:
    context = template.new_context()
    list(template.root_render_func(context))
    return context.vars["value"]
