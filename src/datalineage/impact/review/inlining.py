"""A query that only one side has as a table counts as part of its readers.

So a CTE that becomes a model, a model that is folded into its reader, and a renamed model change nothing below.
"""

from datalineage.engine.plan import Write
from datalineage.graph.nodes import Node
from datalineage.impact.review.pairing import Pairing
from datalineage.impact.review.unplanned import Unplanned

_PLAIN = ("", "view", "table", "ephemeral")


def inline_unpaired(pairing: Pairing, unplanned: Unplanned) -> None:
    for graph, nodes in zip((pairing.base, pairing.head), pairing.unpaired(), strict=True):
        chosen = [node for node in nodes if graph.base.order.readers[node] and _is_one_query(node)]
        chosen = [n for n in chosen if len(graph.base.order.of([n])[0]) == 1 and not unplanned.is_steered(n)]
        for node in chosen:
            node.inline = True
        graph.base = graph.base.adjusted({node: lambda schema: schema for node in chosen})


def _is_one_query(node: Node) -> bool:
    """Whether that query's fingerprints say all there is to say of the table."""
    steps = [
        step
        for step in node.steps
        if not (isinstance(step.statement, Write) and step.statement.effect in ("check", "index"))
    ]
    if len(steps) != 1 or node.guards or node.remarks or node in node.bound_inputs:
        return False
    write = steps[0].statement
    is_query = isinstance(write, Write) and write.effect == "define" and not write.empty and not write.if_absent
    asset = node.declared
    # Its materialization is the first line of its behaviour, and must be the only one.
    is_plain = asset is None or (asset.materialization in _PLAIN and "\n" not in asset.behaviour and not asset.ordered)
    return is_query and is_plain
