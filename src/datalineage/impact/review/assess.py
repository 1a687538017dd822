"""Put a pull request's changes, verdicts and selector into one report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from datalineage.engine.difference import Difference
from datalineage.graph.facts import Facts
from datalineage.graph.find import Finder
from datalineage.graph.graph import Graph
from datalineage.graph.nodes import Node
from datalineage.impact.doubts import Doubt
from datalineage.impact.judge import Subject, judge
from datalineage.impact.report import report
from datalineage.impact.review.changes import UNLISTED, Classifier
from datalineage.impact.review.edits import statements
from datalineage.impact.review.pairing import Pairing, has_moved, is_built, pair
from datalineage.impact.review.selector import selectors
from datalineage.impact.review.worlds import Worlds
from datalineage.models import ChangeType, Gap, ImpactReport, Location, SchemaChange, Verdict
from datalineage.sources.owners import FileOwners


def assess(base: Graph, head: Graph, owners: FileOwners, files: Sequence[str], gaps: Sequence[Gap]) -> ImpactReport:
    """`gaps` are edits that neither graph shows."""
    pairing = pair(base, head)
    worlds = Worlds(pairing)
    edited = [node for node in head.assets if node in worlds.edited]
    new = {node for node in edited if not pairing.old(node)}
    differences = {node: found for node, found in worlds.differences().items() if node not in new}
    own = {node: found for node, found in Classifier(worlds, differences).changes().items() if found}
    for node in edited:
        # Whatever else made it differ, such as a source that names another table, gives it other rows.
        unexplained = differences.keys().isdisjoint(node.parents) and node not in own and node in pairing.twins
        if (
            unexplained
            and not (worlds.is_first_seen(node) and is_built(node))
            and (found := differences.get(node))
            and (found.rows or found.changed)
            and not found.gone
        ):
            own[node] = [SchemaChange(node.name, ChangeType.CHANGE_ROWS, location=node.location)]

    targets = {node: _inherited(node, changes, differences) for node, changes in own.items() if node.kind != "test"}
    targets |= {node: Difference() for node in (*pairing.gone, *worlds.removed, *edited) if node not in pairing.twins}
    targets |= {node: Difference() for node in worlds.removed}
    targets |= {
        node: Difference() for node in edited if node not in targets and worlds.is_first_seen(node) and node.steps
    }
    targets = {n: found for n, found in targets.items() if n not in new or (n.kind != "test" and _is_asset(n))}
    shown = [n for n in edited if n not in targets and n in pairing.twins and _is_rewritten(pairing.twins[n], n)]
    doubts = {node: [Doubt(gap, None) for gap in found] for node, found in worlds.gaps.items() if found}
    for node, doubt in _doubts(pairing):
        doubts.setdefault(node, []).append(doubt)
    subject = Subject(targets=targets, edited=worlds.edited, shown=shown, doubts=doubts, lost=_lost(pairing, worlds))
    judgement = judge(head, worlds.before, worlds.after, differences, subject)

    changes = [change for node, found in own.items() if node.kind != "test" for change in found]
    changes += _assets_changed(worlds, new)
    notes = [
        f"{node.name}.{old} is taken to be renamed to {key}, which has its position and type."
        for node, renames in worlds.renames.items()
        for key, old in renames.items()
    ]
    known = {replace(gap, line=0) for gap in base.project_gaps}
    unread = [*gaps, *(gap for gap in head.project_gaps if replace(gap, line=0) not in known)]
    result = report(head, _BothFacts(pairing, owners), judgement, changes, notes, unread)

    findings = judgement.findings
    rebuilt = {node for node, found in findings.items() if found.verdict is not Verdict.SAFE and not found.standing}
    rebuilt |= {*targets, *new, *(node for node in shown if not differences.keys().isdisjoint(node.parents))}
    rebuilt |= {node for node in edited if node in pairing.twins and has_moved(pairing.twins[node], node)}
    return replace(result, selectors=selectors(head, rebuilt, files))


def _is_asset(node: Node) -> bool:
    """Not merely a name that some code reads."""
    return bool(node.declared or node.steps or node.attached)


def _is_rewritten(old: Node, new: Node) -> bool:
    return new.kind != "test" and statements(old) != statements(new)


def _inherited(node: Node, changes: list[SchemaChange], differences: Mapping[Node, Difference]) -> Difference:
    """The part of an edited asset's difference that comes from upstream."""
    arriving = [differences[parent] for parent in node.parents if parent in differences]
    if not arriving:
        return Difference()
    whole = differences[node]
    named = {name.lower() for change in changes for name in (change.before, change.after) if name}
    own_rows = any(change.change_type is ChangeType.CHANGE_ROWS for change in changes)
    # Other rows give each aggregate another value, whatever arrives.
    values = not own_rows or any(found.changed or found.retyped for found in arriving)

    def others(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name.lower() not in named)

    return Difference(
        removed=others(whole.removed),
        added=others(whole.added),
        retyped=others(whole.retyped),
        changed=others(whole.changed) * values,
        unlisted=whole.unlisted and values and UNLISTED not in named,
        rows=whole.rows and (not own_rows or any(found.rows for found in arriving)),
    )


def _renamed(pairing: Pairing) -> Iterator[tuple[Node, Node]]:
    pairs = ((old, new) for new, old in pairing.twins.items() if not new.internal and new.kind != "test")
    return ((old, new) for old, new in pairs if old.name != new.name and is_built(old) and is_built(new))


def _assets_changed(worlds: Worlds, new: set[Node]) -> Iterator[SchemaChange]:
    pairing = worlds.pairing

    def change(kind: ChangeType, node: Node, name: object = None) -> SchemaChange:
        return SchemaChange(str(name or node.name), kind, location=node.location)

    yield from (change(ChangeType.DROP_ASSET, old) for old in pairing.dropped if old.kind != "test")
    for node, gap in worlds.removed.items():
        yield SchemaChange(node.name, ChangeType.DROP_ASSET, location=Location(gap.path, gap.line))
    for old, node in _renamed(pairing):
        if node.declared or (old.relation and has_moved(old, node)):
            yield from (change(ChangeType.DROP_ASSET, old), change(ChangeType.ADD_ASSET, node))
    for node, old in pairing.twins.items():
        if old.name == node.name and is_built(old) and is_built(node) and has_moved(old, node):
            yield change(ChangeType.DROP_ASSET, node, old.relation)
            yield from [change(ChangeType.ADD_ASSET, node, node.relation)] * bool(node.relation)
    for node in pairing.head.assets:
        twin = pairing.twins.get(node)
        made = twin is not None and not _is_asset(twin) and is_built(node)
        if made or (node in new and node.kind != "test" and _is_asset(node)):
            yield change(ChangeType.ADD_ASSET, node)


def _lost(pairing: Pairing, worlds: Worlds) -> dict[Node, Node]:
    """Consumers that break, each with an input that it had and that is no more."""
    left = {*pairing.dropped, *(old for old, _ in _renamed(pairing))} - set(pairing.gone.values())
    broken = (node for node, outcome in worlds.after.outcomes.items() if outcome.errors and node in pairing.twins)
    return {node: old for node in broken for old in pairing.twins[node].parents if old in left}


def _doubts(pairing: Pairing) -> Iterator[tuple[Node, Doubt]]:
    """Consumers that may have needed a table which is no longer made under its name."""
    successors = {old: new for new, old in pairing.twins.items()}
    moved = [old for new, old in pairing.twins.items() if not new.internal and is_built(old) and has_moved(old, new)]
    for old in (*filter(is_built, pairing.dropped), *moved):
        opaque = [child for child in pairing.base.children[old] if child.declared and child.declared.opaque]
        for child in (*pairing.base.possible_children[old], *opaque):
            node = successors.get(child)
            if node and (child in opaque or pairing.base.gaps_of(child) == [] or pairing.head.gaps_of(node)):
                place, name = node.location, old.relation or old.name
                reason = f"it may read {name}, which is no longer made under that name"
                if node.path:
                    yield node, Doubt(Gap(place.path, place.line, "name", reason, "Check it by hand.", node.name), old)


class _BothFacts(Facts):
    """An edit cannot make an asset matter less to its own review."""

    def __init__(self, pairing: Pairing, owners: FileOwners) -> None:
        super().__init__(pairing.head, Finder(pairing.head), owners)
        self._old, self._base = pairing.old, Facts(pairing.base, Finder(pairing.base), owners)

    def why_critical(self, node: Node) -> str | None:
        old = self._old(node)
        return super().why_critical(node) or (self._base.why_critical(old) if old else None)

    def is_dashboard(self, node: Node) -> bool:
        old = self._old(node)
        return super().is_dashboard(node) or bool(old and self._base.is_dashboard(old))

    def is_ml(self, node: Node) -> bool:
        old = self._old(node)
        return super().is_ml(node) or bool(old and self._base.is_ml(old))

    def pii(self, node: Node, columns: Iterable[str] | None) -> list[str]:
        old, names = self._old(node), None if columns is None else list(columns)
        return list(dict.fromkeys([*super().pii(node, names), *(self._base.pii(old, names) if old else ())]))
