"""Where data comes from and where it goes."""

from datalineage.graph.graph import Graph
from datalineage.graph.selectors import Point, Selectors
from datalineage.graph.walk import Walker
from datalineage.models import ColumnSource, Lineage, LineageEdge, LineageNode, Role
from datalineage.service.workspace import Workspace


def lineage(workspace: Workspace, selector: str, tests: bool = False) -> Lineage:
    with workspace.open() as scanned:
        graph, walker = scanned.graph, Walker(scanned.graph)
        groups = Selectors(scanned.finder, scanned.facts).parse(selector)
        roots = {root for terms in groups for term in terms for root in term.roots}
        points = [point for point in walker.select(groups) if tests or point in roots or point[0].kind != "test"]
        nodes = {point: _node(graph, point) for point in points}
        edges = [
            LineageEdge(
                source=nodes[source].id,
                target=nodes[target].id,
                roles=tuple(role for role in Role if role in roles),
                known_by=walker.known_by(source, target),
            )
            for (source, target), roles in walker.among(points).items()
        ]
        return Lineage(
            selector=selector,
            roots=[nodes[point].id for point in points if point in roots],
            nodes=list(nodes.values()),
            edges=edges,
            gaps=[gap for node in dict.fromkeys(node for node, _ in points) for gap in graph.gaps_of(node)],
        )


def column_sources(workspace: Workspace, asset: str, column: str) -> list[ColumnSource]:
    with workspace.open() as scanned:
        graph, node = scanned.graph, scanned.finder.asset(asset)[0]
        key = scanned.finder.column(node, column)[0][0]
        roles: dict[tuple[str, str], Role] = {}
        for use, source in sorted(graph.uses_for(node, key), key=lambda entry: list(Role).index(entry[0].role)):
            if use.role.carries_value and (use.source, source) != (node, key):
                roles[use.source.name, graph.column_name(use.source, source)] = use.role
        return sorted(ColumnSource(*names, role) for names, role in roles.items())


def _node(graph: Graph, point: Point) -> LineageNode:
    node, key = point
    column = None if key is None else graph.column_name(node, key)
    suffix = f".{column}" if column else ""
    return LineageNode(
        id=node.id + suffix,
        name=node.name + suffix,
        asset_id=node.id,
        column=column,
        tool=node.tool,
        kind=node.kind,
        path=node.path,
    )
