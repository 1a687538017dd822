"""DROP and RENAME statements that a pull request adds, for tables that their script does not make."""

from collections.abc import Iterator, Sequence

from datalineage.engine import plan
from datalineage.graph.names import Names
from datalineage.graph.nodes import Node
from datalineage.impact.review.pairing import Pairing
from datalineage.models import Gap
from datalineage.sources.protocol import Code


def removals(pairing: Pairing) -> Iterator[tuple[Node, Gap, bool]]:
    """Tables that a new statement drops or renames without making them again, and whether that surely lasts."""
    before = {name.keys for _, name, _ in _removed(pairing.base.scripts)}
    names = Names()
    for node in pairing.head.assets:
        if node.relation and not node.relation.function:
            names.add(node.relation.keys, node)
    for code, name, verb in _removed(pairing.head.scripts):
        table, possible = names.match(name.keys) if name.keys not in before else (None, [])
        place = code.document.locate(name.start, name.end)
        for node in [table] if table else possible:
            reason = f"a new statement {verb} {name}, which other code may not make again in time"
            gap = Gap(place.path, place.line, "order", reason, "Check the order in which the scripts run.", node.name)
            only_declared = not any(step.defines and any(step.inputs) for step in node.steps)
            yield node, gap, table is not None and only_declared


def _removed(scripts: Sequence[tuple[Code, plan.Script]]) -> Iterator[tuple[Code, plan.TableName, str]]:
    runs: dict[object, list[tuple[Code, plan.Statement]]] = {}
    for code, script in scripts:
        if code.asset is None:
            runs.setdefault(code.sequence or code, []).extend((code, own) for own in script.statements)
    for run in runs.values():
        made = {name.keys[-1] for _, statement in run for name in _made(statement)}
        for code, statement in run:
            if isinstance(statement, plan.Drop | plan.Rename) and statement.target.keys[-1] not in made:
                yield code, statement.target, "drops" if isinstance(statement, plan.Drop) else "renames"


def _made(statement: plan.Statement) -> Sequence[plan.TableName]:
    match statement:
        case plan.Write(effect="define", target=plan.TableName() as name):
            return [name]
        case plan.Rename():
            return [statement.to, statement.target][: 1 + statement.swap]
        case plan.Unread(defines=True):
            return statement.targets
    return []
