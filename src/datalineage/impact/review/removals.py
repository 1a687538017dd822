"""DROP and RENAME statements that a pull request adds, for tables that their script does not make."""

import re
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import folded
from datalineage.graph.graph import Graph
from datalineage.graph.names import Names
from datalineage.graph.nodes import Node
from datalineage.impact.review.pairing import Pairing, is_same_name
from datalineage.impact.review.texts import Texts
from datalineage.models import Gap
from datalineage.sources.protocol import Code

_SCHEMA = re.compile(r"drop schema (?:if exists )?(?:\S+ \. )?(\S+) cascade|alter schema (?:\S+ \. )?(\S+) rename ")


def removals(pairing: Pairing, texts: Texts) -> Iterator[tuple[Node, Gap, bool]]:
    """Tables that a new statement drops or renames without making them again, and whether that surely lasts."""
    before = {name.keys for _, name, _ in _removed(pairing.base.scripts)}
    names = Names()
    for node in pairing.head.assets:
        if node.relation and not node.relation.function:
            names.add(node.relation.keys, node)
    for code, name, verb in (*_removed(pairing.head.scripts), *_with_their_schema(pairing, texts)):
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
        made: dict[str, list[plan.TableName]] = {}
        for name in (name for _, statement in run for name in _made(statement)):
            made.setdefault(name.keys[-1], []).append(name)
        for code, statement in run:
            if isinstance(statement, plan.Drop | plan.Rename) and not any(
                is_same_name(name.keys, statement.target.keys) for name in made.get(statement.target.keys[-1], ())
            ):
                yield code, statement.target, "drops" if isinstance(statement, plan.Drop) else "renames"


def _with_their_schema(pairing: Pairing, texts: Texts) -> Iterator[tuple[Code, plan.TableName, str]]:
    before = {part for text in texts.removed for part in text.commands}
    for text in texts.added:
        for part in text.commands:
            found = _SCHEMA.match(" ".join(part.names))
            # A script that makes the schema again is setting it up.
            if not found or part in before or any(own.words[:2] == ("create", "schema") for own in text.commands):
                continue
            for node in pairing.twins:
                if (
                    node.relation
                    and not node.internal
                    and tuple(map(folded, node.relation.keys[-2:-1])) == (found[1] or found[2],)
                ):
                    name = replace(node.relation, start=part.start, end=part.start)
                    yield text.code, name, "drops" if found[1] else "renames"


def renamed_copies(head: Graph, removed: Collection[Node]) -> set[Node]:
    """A RENAME makes its new table from the old one while that is still there."""
    renames = {
        (code, own.start) for code, script in head.scripts for own in script.statements if isinstance(own, plan.Rename)
    }
    readers = (reader for node in removed for reader in head.base.order.readers[node])
    return {node for node in readers if any((s.code, s.statement.start) in renames and s.defines for s in node.steps)}


def _made(statement: plan.Statement) -> Sequence[plan.TableName]:
    match statement:
        case plan.Write(effect="define", target=plan.TableName() as name):
            return [name]
        case plan.Rename():
            return [statement.to, statement.target][: 1 + statement.swap]
        case plan.Unread(defines=True):
            return statement.targets
    return []
