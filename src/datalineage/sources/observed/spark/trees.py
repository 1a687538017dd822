"""The text of a plan as a tree. Spark prints either a line for each node, or an outline and then numbered blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_PART = re.compile(r"^== (Parsed Logical|Analyzed Logical|Optimized Logical|Physical) Plan ==\n", re.M)
_SECTION = re.compile(r"^(?:Subquery:\d+ Hosting operator id = (.*)|Subplan:\d+|=====.*=====)\n", re.M)
_BLOCK = re.compile(r"\n\n\((\d+)\) ")
_BRANCH = re.compile(r"[ :]*[+:]- ")
_STAGE = re.compile(r"^[!']?(?:\*(?:\(\d+\))? ?)?")
_NUMBER = re.compile(r" \((\d+|unknown)\)(?:, Statistics\(.*| \(\w+=.*\))?$")
_NAME = re.compile(r"(?:Execute )?(\w*)")
_FIELD = re.compile(r"\n([A-Z][A-Za-z]*(?: [A-Za-z]+){0,2}) ?(?:\[(\d{1,9})\])?: ")
_INLINE_FIELD = re.compile(r"[ ,](Location|[A-Z]\w+Filters|Pushed\w+|ReadSchema|Format|Batched): ")
_HEADING = re.compile(r"== \w+ Plan ==")
_LEAF = re.compile(r"Scan$|InMemoryRelation|ReusedExchange")


class _Place(NamedTuple):
    """Where a node's name starts, and whether it is its parent's last child."""

    column: int
    last: bool


@dataclass(eq=False)
class Node:
    """`title` is its line. `inner` plans are subqueries, or what a command or a cache holds.

    `counts` are the lengths that Spark states for some of the `fields`.
    """

    title: str
    number: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    inner: list[Node] = field(default_factory=list)
    name: str = field(init=False)

    def __post_init__(self) -> None:
        self.name = match[1] if (match := _NAME.match(self.title)) else ""

    @property
    def arguments(self) -> str:
        return self.fields.get("Arguments", "")

    @property
    def text(self) -> str:
        return "\n".join([self.title, *self.fields.values()] if self.number else [self.title])

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children + node.inner)


@dataclass
class Plans:
    """`subqueries` are the physical plan's, by their expression's id. `numbered` has the nodes of all of those."""

    analysed: Node | None = None
    physical: Node | None = None
    subqueries: dict[int, Node] = field(default_factory=dict)
    numbered: dict[str, Node] = field(default_factory=dict)


def parse(text: str) -> Plans:
    _, *rest = _PART.split(text.replace("\r\n", "\n"))
    parts = dict(zip(rest[::2], rest[1::2], strict=True))
    plans = Plans()
    if analysed := parts.get("Analyzed Logical", "").strip():
        # The first line lists the result's columns, if there are any.
        first, _, others = analysed.partition("\n")
        plans.analysed = _inline(others if others and not _BRANCH.match(others) and ": " in first else analysed)
    physical = parts.get("Physical", "")
    if not _BLOCK.search(physical):
        plans.physical = _inline(physical.strip())
        return plans
    main, *sections = _SECTION.split(physical)
    plans.physical = _outlined(main, plans.numbered)
    for host, section in zip(sections[::2], sections[1::2], strict=True):
        root = _outlined(section, plans.numbered)
        if root and (subquery := re.search(r"subquery#(\d+)", host or "")):
            plans.subqueries.setdefault(int(subquery[1]), root)
    return plans


def _inline(text: str) -> Node | None:
    lines: list[list[str]] = []
    for line in text.split("\n") if text else ():
        if not lines or _BRANCH.match(line) or _HEADING.search(lines[-1][0]):
            lines.append([line])
        else:  # A line break in a literal.
            lines[-1].append(line)
    placed = []
    for parts in lines:
        place, title = _placed("\n".join(parts))
        placed.append((place, inline_node(title)))
    return _tree(placed)


def inline_node(title: str) -> Node:
    node = Node(title)
    arguments = title.removeprefix("Execute ")[len(node.name) :].strip()
    arguments, *rest = _INLINE_FIELD.split(arguments) if "Scan" in node.name else [arguments]
    node.fields = {"Arguments": arguments}
    node.fields |= {key: value.rstrip(", ") for key, value in zip(rest[::2], rest[1::2], strict=True)}
    return node


def _outlined(text: str, numbered: dict[str, Node]) -> Node | None:
    outline, *rest = _BLOCK.split(text)
    blocks: dict[str, list[str]] = {}
    for number, block in zip(rest[::2], rest[1::2], strict=True):
        blocks.setdefault(number, []).append(block)
    placed, held = [], []
    for line in outline.strip("\n").split("\n"):
        held.append(line)  # A JDBC query keeps its line breaks.
        if (end := _NUMBER.search(line)) or _HEADING.search(line):
            place, title = _placed("\n".join([*held[:-1], line[: end.start()] if end else line]))
            node, held = Node(title.strip(), end[1] if end else ""), []
            own = [block for block in blocks.get(node.number, ()) if block.startswith(node.title.partition(" ")[0])]
            if len(set(own)) == 1:
                _fill(node, own[0].removeprefix(node.title).rstrip("\n"))
                numbered[node.number] = node
            elif not own and (earlier := numbered.get(node.number)) and earlier.title == node.title:
                node.fields, node.counts = earlier.fields, earlier.counts
            elif end:
                node.fields["Missing"] = ""
            placed.append((place, node))
    return _tree(placed)


def _fill(node: Node, block: str) -> None:
    node.fields["Remark"], *rest = _FIELD.split(block)
    key = "Remark"
    for found, count, value in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        if key in ("Arguments", "Condition", "Join condition"):  # These come last, so this is a line of theirs.
            node.fields[key] += f"\n{found}: {value}"
            continue
        key = found
        node.fields[key] = value
        if count:
            node.counts[key] = int(count)
    if "Scan" in node.name and "]\n" in node.fields.get("Output", ""):
        output, _, node.fields["Description"] = node.fields["Output"].partition("]\n")
        node.fields["Output"] = output + "]"


def _placed(line: str) -> tuple[_Place, str]:
    branch = _BRANCH.match(line)
    column = branch.end() if branch else len(line) - len(line.lstrip(" :"))
    return _Place(column, not branch or branch[0].endswith("+- ")), _STAGE.sub("", line[column:])


def _tree(placed: list[tuple[_Place, Node]]) -> Node | None:
    """A child stands three columns to the right of its parent, and an inner plan six.

    An adaptive plan that has run has two forms under headings, which lose their indentation when it is nested.
    """
    path: list[tuple[int, Node]] = []
    closed: set[tuple[Node, int]] = set()
    for place, node in placed:
        if _HEADING.match(node.title):
            node.name = "Heading"
        while path:
            above, parent = path[-1]
            if node.name == "Heading":
                step, fits = 3, parent.name == "AdaptiveSparkPlan" and len(parent.children) < 2
            elif parent.name == "Heading":
                step, fits = 3, not parent.children
            else:
                step = place.column - above
                fits = (parent, step) not in closed and (step == 6 or (step == 3 and not _LEAF.search(parent.name)))
            if fits:
                (parent.children if step == 3 else parent.inner).append(node)
                closed.update([(parent, 6)] if step == 3 else (), [(parent, step)] if place.last else ())
                break
            path.pop()
        if not path and node is not placed[0][1]:
            return None
        path.append((place.column, node))
    return placed[0][1] if placed else None


def restore_locations(root: Node, locations: dict[str, str]) -> None:
    """A one-line scan cuts its path short. The event has it whole, beside another copy of that line."""
    whole = {line.partition(" Batched: ")[0]: location for line, location in locations.items()}
    for node in root.walk():
        if not node.number and (location := whole.get(node.title.partition(" Batched: ")[0])):
            node.fields["Location"] = location
