"""Close the gaps of code whose SQL or names are set at run time, where a run shows what they were."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.traverse import nodes_in, rewritten
from datalineage.graph.names import Keys
from datalineage.graph.observed.plans import names_read, names_written
from datalineage.models.observed import FILE
from datalineage.sources.protocol import Code

_ANY_COLUMNS = plan.Select(None, (plan.Item(plan.Star(of=plan.Call("set at run time", ()))),))


class Witness(NamedTuple):
    """A recorded task: how many of its `statements` the source lacks, and which of its `tables`."""

    tool: str
    whole: bool
    statements: int
    tables: frozenset[Keys]


def fills(witnesses: Sequence[Witness], scripts: Sequence[tuple[Code, plan.Script]]) -> bool:
    """If the runs show less than the source hides, some of that sits in a branch that no run took."""
    statements = [(code.document, own) for code, script in scripts for own in script.statements]
    unknown = {doc.locate(own.start, own.start) for doc, own in statements if isinstance(own, plan.Unread)}
    names = {
        name.keys
        for _, own in statements
        for name in (*names_read(own), *names_written(own))
        if isinstance(own, plan.Write) and _is_hole(name)
    }
    return (
        all(own.whole for own in witnesses)
        and sum(own.statements for own in witnesses) >= len(unknown)
        and len({keys for own in witnesses for keys in own.tables}) >= len(names)
    )


def has_holes(statement: plan.Statement) -> bool:
    """A step that we cannot follow is no hole: the record of a run does not follow it either."""
    if isinstance(statement, plan.Unread):
        return statement.kind == "dynamic"
    if any(map(_is_hole, (*names_read(statement), *names_written(statement)))):
        return True
    return isinstance(statement, plan.Write) and any(map(_is_filled_in, nodes_in(statement.query)))


def closed(statement: plan.Statement) -> list[plan.Statement]:
    """What the source does say of it still counts, and keeps its line."""
    if not has_holes(statement):
        return [statement]
    if not isinstance(statement, plan.Write):
        return []
    stand_ins = {
        name: replace(name, keys=(f"@{number}",), parts=(f"@{name}",))
        for number, name in enumerate(statement.reads)
        if _is_hole(name)
    }

    def fill(node: Any) -> Any:
        return plan.Constant(node.text) if _is_filled_in(node) else node

    reads = tuple(stand_ins.get(name, name) for name in statement.reads)
    write = replace(statement, query=rewritten(statement.query, fill), reads=reads)
    if write.target and _is_hole(write.target):
        write = replace(write, effect="result", target=None, columns=(), fixed=(), temporary=False)
    start = write.start
    tables = (plan.Write("define", own, _ANY_COLUMNS, (), start, start, temporary=True) for own in stand_ins.values())
    return [*tables, write]


def _is_hole(name: plan.TableName) -> bool:
    return "${" in name.keys[-1] and name.keys[0] != FILE and not name.function


def _is_filled_in(node: Any) -> bool:
    return isinstance(node, plan.Dynamic) and not node.reason
