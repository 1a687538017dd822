"""Which of a warehouse's schemas hold a dbt project's models under another name than its profile gives."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from datalineage.engine.dialects import folded
from datalineage.graph.names import Keys
from datalineage.graph.nodes import Node


def is_dbt_built(node: Node | None) -> bool:
    return node is not None and node.tool == "dbt" and node.kind != "source"


def builds(models: Mapping[str, list[Node]], unmatched: Iterable[Keys], sources: Collection[str]) -> dict[Keys, Node]:
    """The model that each listed table is.

    A schema is a build of one of the project's if they share at least two names, and half of the names of each.
    The schemas of the project's `sources` are none.
    """
    sizes = Counter(_schema(node) for nodes in models.values() for node in nodes)
    schemas: dict[Keys, list[str]] = {}
    for keys in unmatched:
        if len(keys) > 1 and keys[-2] not in sources:
            schemas.setdefault(keys[:-1], []).append(keys[-1])
    found = {}
    for schema, names in schemas.items():
        shared = Counter(_schema(node) for name in names for node in models.get(name, ()))
        alike = {own for own, count in shared.items() if count >= max(2, sizes[own] / 2)}
        if sum(shared[own] for own in alike) >= len(names) / 2:
            for name in names:
                nodes = [node for node in models.get(name, ()) if _schema(node) in alike]
                found.update({(*schema, name): nodes[0]} if len(nodes) == 1 else {})
    return found


def _schema(node: Node) -> Keys:
    return tuple(map(folded, node.relation.keys[:-1])) if node.relation else ()
