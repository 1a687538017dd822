"""The shortest dbt selection that rebuilds a set of nodes, and no others."""

from collections.abc import Callable, Collection, Sequence

from datalineage.graph.graph import Graph
from datalineage.graph.nodes import Node
from datalineage.graph.order import reachable

_BUILT = ("model", "seed", "snapshot")


def selectors(graph: Graph, nodes: Collection[Node], files: Sequence[str]) -> dict[str, str]:
    """By the folder of each dbt project."""
    folders = [path.removesuffix("dbt_project.yml") for path in files if path.split("/")[-1] == "dbt_project.yml"]

    def folder_of(node: Node) -> str:
        return (
            max((folder for folder in folders if node.path.startswith(folder)), key=len, default="").rstrip("/") or "."
        )

    def holds(folder: str) -> Callable[[Node], bool]:
        return lambda node: folder_of(node) == folder

    projects: dict[str, list[Node]] = {}
    for node in graph.base.order.rank:
        if node in nodes and node.tool == "dbt" and node.kind in (*_BUILT, "test"):
            projects.setdefault(folder_of(node), []).append(node)
    return {folder: _selection(graph, own, holds(folder)) for folder, own in sorted(projects.items())}


def _selection(graph: Graph, nodes: list[Node], in_project: Callable[[Node], bool]) -> str:
    wanted = {node for node in nodes if node.kind in _BUILT}

    def children(node: Node) -> list[Node]:
        built = (child for child in graph.children[node] if child.tool == "dbt" and child.kind in _BUILT)
        return [child for child in built if in_project(child)]

    # `name+` is exact only if nothing else lies below it.
    edge = [node for node in wanted if not wanted.issuperset(children(node))]
    partial = reachable(edge, lambda node: (parent for parent in node.parents if parent in wanted))
    whole = wanted - partial.keys()
    names = [node.name for node in partial]
    names += [node.name + "+" * bool(children(node)) for node in whole if whole.isdisjoint(node.parents)]
    # dbt adds the tests of whatever it builds.
    names += [node.name for node in nodes if node.kind == "test" and wanted.isdisjoint(node.parents)]
    return " ".join(sorted(set(names)))
