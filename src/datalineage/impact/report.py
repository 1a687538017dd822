"""Assess a proposed change, and write the report."""

from datalineage.graph.facts import Facts
from datalineage.graph.graph import Graph
from datalineage.graph.nodes import Node
from datalineage.impact import severity
from datalineage.impact.explain import explain
from datalineage.impact.judge import Judgement, judge
from datalineage.impact.proposal import Proposal
from datalineage.models import AffectedAsset, ImpactReport, Verdict


def assess(graph: Graph, facts: Facts, proposal: Proposal) -> ImpactReport:
    target = proposal.node
    before = graph.base.assuming({target: proposal.assumed}) if proposal.assumed else graph.base
    judgement = judge(graph, before, before.after({target: proposal.edit}), target)
    findings = judgement.findings
    items = [_item(graph, facts, judgement, node) for node in findings]
    ranks = list(Verdict)
    items.sort(key=lambda item: (ranks.index(item.verdict), item.kind == "test", len(item.via), item.name, item.id))

    affected = {node: finding for node, finding in findings.items() if finding.verdict is not Verdict.SAFE}
    factors = list(severity.factors(facts, affected, judgement.differences))
    gaps = {doubt.gap for finding in affected.values() for doubt in finding.doubts}
    notes = [f"Gaps in {glob} are waived." for glob in graph.settings.waive]
    return ImpactReport(
        changes=[proposal.change],
        all_affected=[item for item in items if item.verdict is not Verdict.SAFE],
        ruled_out=[item for item in items if item.verdict is Verdict.SAFE],
        gaps=sorted(gaps, key=lambda gap: (gap.path, gap.line, gap.reason, gap.asset or "")) + graph.project_gaps,
        severity=severity.level(factors),
        severity_factors=factors,
        has_critical_path_impact=any(item.critical for item in items if item.verdict is not Verdict.SAFE),
        assumptions=[*proposal.notes, *graph.assumptions, *notes],
    )


def _item(graph: Graph, facts: Facts, judgement: Judgement, node: Node) -> AffectedAsset:
    finding = judgement.findings[node]
    told = explain(graph, judgement, node, finding)
    return AffectedAsset(
        id=node.id,
        name=node.name,
        tool=node.tool,
        kind=node.kind,
        path=node.path,
        verdict=finding.verdict,
        impact_type=f"{finding.verdict.upper()} ({told.label})",
        reason=told.reason,
        via=_path(judgement, node),
        direct=judgement.target in (*node.parents, *node.possible_parents),
        columns=list(told.columns),
        evidence=told.evidence,
        owners=facts.owners(node),
        critical=node.kind != "test" and facts.why_critical(node) is not None,
    )


def _path(judgement: Judgement, node: Node) -> list[str]:
    path: dict[Node, None] = {}
    cause = judgement.findings[node].cause
    while cause is not None and cause is not judgement.target and cause not in path and cause is not node:
        path[cause] = None
        cause = judgement.findings[cause].cause if cause in judgement.findings else None
    return [judgement.target.name, *(step.name for step in reversed(path))]
