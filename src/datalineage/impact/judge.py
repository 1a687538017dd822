"""Give every asset that a change can reach its verdict."""

from dataclasses import dataclass, field, replace

from datalineage.engine.difference import Difference, difference
from datalineage.graph.graph import Graph, name_gap
from datalineage.graph.nodes import Node
from datalineage.graph.order import reachable
from datalineage.graph.world import Located, World
from datalineage.impact.doubts import Doubt, Doubter
from datalineage.models import Verdict


@dataclass(slots=True)
class Finding:
    """`cause` is the input through which the change arrives. `below` is the broken or unknown asset above it."""

    verdict: Verdict
    cause: Node | None
    errors: list[Located] = field(default_factory=list)
    difference: Difference = field(default_factory=Difference)
    doubts: list[Doubt] = field(default_factory=list)
    below: Node | None = None


@dataclass(frozen=True, slots=True)
class Judgement:
    before: World
    after: World
    target: Node
    differences: dict[Node, Difference]
    findings: dict[Node, Finding]


def judge(graph: Graph, before: World, after: World, target: Node) -> Judgement:
    changes = ((node, difference(before[node].schema, after[node].schema)) for node in after.outcomes)
    differences = {node: found for node, found in changes if found and not node.internal}
    downstream = reachable([target], lambda node: (*graph.children[node], *graph.possible_children[node]))
    dropped = after[target].schema is None
    findings: dict[Node, Finding] = {}

    nearest = {node: rank for rank, node in enumerate(downstream)}

    def cause_of(node: Node) -> Node | None:
        changed = [parent for parent in node.parents if parent in differences and parent in nearest]
        return None if node is target else min(changed, key=nearest.__getitem__, default=downstream[node])

    for node in downstream:
        errors = [error for own in node.family if own in after.outcomes for error in after.outcomes[own].errors]
        if errors or (dropped and target in node.parents):
            findings[node] = Finding(Verdict.BREAKING, cause_of(node), errors)
    broken = list(findings)
    for node, found in differences.items():
        if found.matters and node is not target and node not in findings:
            findings[node] = Finding(Verdict.INDIRECT, cause_of(node), difference=found)
    _mark_below(graph, broken, findings, Verdict.INDIRECT, target, both=False)
    for node in downstream:  # A dashboard shows other rows whichever columns it uses.
        moved = next((p for p in node.parents if p in differences and differences[p].rows), None)
        if moved and node.declared and node.declared.opaque and node not in findings:
            findings[node] = Finding(Verdict.INDIRECT, moved, difference=Difference(rows=True))

    def disturbed(node: Node) -> bool:
        return node in differences or node in findings

    doubter = Doubter(graph, before, after, target, differences, disturbed)
    doubted = {node: doubts for node in graph.assets if (doubts := doubter.doubts(node))}
    for node, doubts in doubted.items():
        findings.setdefault(node, Finding(Verdict.UNKNOWN, doubts[0].cause)).doubts = doubts
    _mark_below(graph, list(doubted), findings, Verdict.UNKNOWN, target, both=True)
    _mark_written(graph, findings, target)

    for node, parent in downstream.items():
        if node is not target and node not in findings:
            findings[node] = Finding(Verdict.SAFE, cause_of(node) or parent)
    # A name that only may be the changed table is not itself a consumer.
    consumers = {node: finding for node, finding in findings.items() if node.steps or node.declared or node.attached}
    return Judgement(before, after, target, differences, consumers)


def _mark_written(graph: Graph, findings: dict[Node, Finding], target: Node) -> None:
    """What is written under a name that we could not settle may land in any of the tables that it fits."""
    gaps = {node: name_gap(node) for node in graph.assets if node.may_be and node.steps}
    waiting = {node: gap for node, gap in gaps.items() if gap and not graph.waived(gap.path)}

    def disturbed(node: Node) -> bool:
        found = findings.get(node)
        only_its_name = found and found.verdict is Verdict.UNKNOWN and {d.gap for d in found.doubts} == {gaps[node]}
        return bool(found) and not only_its_name

    while writer := next(filter(disturbed, waiting), None):
        gap = waiting.pop(writer)
        tables = [table for table in writer.may_be if not table.internal and table is not target]
        for table in tables:
            doubt = Doubt(replace(gap, asset=table.name), writer)
            findings.setdefault(table, Finding(Verdict.UNKNOWN, writer)).doubts.append(doubt)
        _mark_below(graph, tables, findings, Verdict.UNKNOWN, target, both=False)


def _mark_below(
    graph: Graph, starts: list[Node], findings: dict[Node, Finding], verdict: Verdict, target: Node, both: bool
) -> None:
    """Whatever sits below an asset that does not get built is not built either. `both` follows possible edges too."""
    origins: dict[Node, Node] = {}
    following = reachable(starts, lambda n: (*graph.children[n], *(graph.possible_children[n] if both else ())))
    for node, parent in following.items():
        origins[node] = origins[parent] if parent else node
        if parent is None or node is target:
            continue
        finding = findings.setdefault(node, Finding(verdict, parent))
        if finding.verdict is verdict and not finding.doubts:
            finding.below = origins[node]
