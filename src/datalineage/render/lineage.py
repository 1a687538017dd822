"""Lineage as a tree, or as a Mermaid diagram."""

import re
from collections.abc import Iterator

from rich.text import Text

from datalineage.models import Lineage, LineageEdge, Role
from datalineage.render.plain import clean, count

_Branches = dict[str, list[tuple[str, LineageEdge]]]


def tree_lines(lineage: Lineage) -> Iterator[Text]:
    up: _Branches = {}
    down: _Branches = {}
    for edge in lineage.edges:
        up.setdefault(edge.target, []).append((edge.source, edge))
        down.setdefault(edge.source, []).append((edge.target, edge))
    nodes = {node.id: node for node in lineage.nodes}
    printed: set[str] = set()

    def describe(node_id: str, edge: LineageEdge | None = None) -> Text:
        node = nodes[node_id]
        printed.add(node_id)
        roles = ", ".join(edge.roles) if edge and edge.roles != (Role.IDENTITY,) else ""
        kind = f"  [{clean(node.tool)} {clean(node.kind)}]"
        return Text.assemble((clean(node.name), "" if edge else "bold"), (kind, "dim"), (f"  {roles}", "yellow"))

    def branches(root: str, following: _Branches, expanded: set[str]) -> Iterator[Text]:
        """Each node is opened once, or a lattice of joins would print for ever."""

        def below(node_id: str, prefix: str) -> list[tuple[str, LineageEdge, str, bool]]:
            expanded.add(node_id)
            children = sorted(following.get(node_id, ()), key=lambda child: nodes[child[0]].name, reverse=True)
            return [(child, edge, prefix, number == 0) for number, (child, edge) in enumerate(children)]

        pending = below(root, "  ")
        while pending:
            node_id, edge, prefix, last = pending.pop()
            again = node_id in expanded and node_id in following
            yield Text.assemble(
                (prefix + ("└─ " if last else "├─ "), "dim"), describe(node_id, edge), (" (shown above)" * again, "dim")
            )
            pending += [] if again else below(node_id, prefix + ("   " if last else "│  "))

    seen_up, seen_down = set[str](), set[str]()
    for root in dict.fromkeys([*lineage.roots, *nodes]):
        if root in printed and root not in lineage.roots:
            continue
        yield describe(root)
        for heading, following, expanded in (("upstream", up, seen_up), ("downstream", down, seen_down)):
            if root in following and root not in expanded:
                yield Text(f"  {heading}", "italic")
                yield from branches(root, following, expanded)
    if not lineage.edges and "+" not in lineage.selector:
        yield Text("Put + before the name for what it comes from, or after it for what it feeds.", "dim")
    if lineage.gaps:
        yield Text()
        yield Text(
            f"This may be incomplete: {count(len(lineage.gaps), 'gap')}, such as {clean(str(lineage.gaps[0]))}",
            "magenta",
        )


def to_mermaid(lineage: Lineage) -> str:
    """A dotted arrow is a read that steers without passing its value on."""
    keys = {node.id: f"n{number}" for number, node in enumerate(lineage.nodes)}
    lines = ["flowchart LR"]
    for node in lineage.nodes:
        name = re.sub(r"[^\w .-]", lambda match: f"#{ord(match[0])};", clean(node.name))
        lines.append(f'  {keys[node.id]}["{name}"]')
    for edge in lineage.edges:
        arrow = "-->" if not edge.roles or any(role.carries_value for role in edge.roles) else "-.->"
        roles = f"|{', '.join(edge.roles)}|" if edge.roles and edge.roles != (Role.IDENTITY,) else ""
        lines.append(f"  {keys[edge.source]} {arrow}{roles} {keys[edge.target]}")
    lines += [f"  style {keys[root]} stroke-width:3px" for root in lineage.roots]
    return "\n".join(lines)
