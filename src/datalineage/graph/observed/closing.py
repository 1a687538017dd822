"""Close the gaps of code whose SQL or names are set at run time, where a run shows what they were."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.traverse import names_read, names_written, nodes_in, rewritten
from datalineage.graph.names import Keys
from datalineage.graph.observed.additions import Scripts
from datalineage.graph.observed.plans import KIND, Piece, columns_named
from datalineage.graph.observed.spelling import is_spelling_of
from datalineage.models.observed import FILE, Job

_ANY_COLUMNS = plan.Select(None, (plan.Item(plan.Star(of=plan.Call("set at run time", ()))),))


class Witness(NamedTuple):
    """A recorded task: how many of its `statements` the source lacks, and which of its `tables`."""

    job: Job
    task: str
    whole: bool
    pieces: Sequence[Piece]
    statements: int
    tables: frozenset[Keys]


def fills(witnesses: Sequence[Witness], scripts: Scripts) -> bool:
    """If the runs show less than the source hides, some of that sits in a branch that no run took."""
    statements = [(code.document, own) for code, script in scripts for own in script.statements]
    unknown = {doc.locate(own.start, own.start) for doc, own in statements if isinstance(own, plan.Unread)}
    writes = _with_holes(scripts)
    names = {name.keys for own in writes for name in (*names_read(own), *names_written(own)) if _is_hole(name)}
    targets = (own.target for own in writes if own.target and not own.temporary and not _is_hole(own.target))
    written = {name.keys for piece in _pieces(witnesses) for name in names_written(piece.statement)}
    return (
        all(own.whole for own in witnesses)
        and sum(own.statements for own in witnesses) >= len(unknown)
        and len({keys for own in witnesses for keys in own.tables}) >= len(names)
        and all(any(is_spelling_of(target.keys, keys) for keys in written) for target in targets)
    )


def only_filler(witnesses: Sequence[Witness], scripts: Scripts) -> plan.TableName | None:
    """The table that a hole stood for, where there is no choice."""
    holes = [name for own in _with_holes(scripts) for name in names_read(own) if _is_hole(name)]
    unread = any(isinstance(own, plan.Unread) for _, script in scripts for own in script.statements)
    tables = _fillers(witnesses)
    return tables[0] if len(holes) == len(tables) == 1 and not unread else None


def untaken(witnesses: Sequence[Witness], scripts: Scripts) -> list[Piece]:
    """The source may read columns from a hole that the runs do not show, as in a branch that none took."""
    writes = (own for own in _with_holes(scripts) if any(map(_is_hole, names_read(own))))
    pieces = _pieces(witnesses)
    shown = {"*"}.union(*(columns_named(own.statement) for own in pieces))
    columns = frozenset().union(*map(columns_named, writes)) - shown
    if not columns:
        return []
    reads = tuple(dict.fromkeys(name for own in pieces for name in names_read(own.statement)))
    reason = "its source names a column that its runs do not show, of a table that is set at run time"
    found = plan.Unread(
        KIND, reason, "Check it by hand.", 0, (), reads, tuple(name.keys[-1] for name in reads if not name.keys[1:])
    )
    return [Piece(pieces[0].fact, pieces[0].document, pieces[0].rules, found, columns)]


def _pieces(witnesses: Sequence[Witness]) -> list[Piece]:
    return [piece for own in witnesses for piece in own.pieces]


def _fillers(witnesses: Sequence[Witness]) -> list[plan.TableName]:
    lacked = {keys for own in witnesses for keys in own.tables}
    read = {name.keys: name for own in _pieces(witnesses) for name in names_read(own.statement)}
    return [name for keys, name in read.items() if keys in lacked]


def _with_holes(scripts: Scripts) -> list[plan.Write]:
    return [own for _, script in scripts for own in script.statements if isinstance(own, plan.Write) and has_holes(own)]


def has_holes(statement: plan.Statement) -> bool:
    """A step that we cannot follow is no hole: the record of a run does not follow it either."""
    if isinstance(statement, plan.Unread):
        return statement.kind == "dynamic"
    if any(map(_is_hole, (*names_read(statement), *names_written(statement)))):
        return True
    return isinstance(statement, plan.Write) and any(map(_is_filled_in, nodes_in(statement.query)))


def closed(statement: plan.Statement, filler: plan.TableName | None) -> list[plan.Statement]:
    """What the source does say of it still counts, and keeps its line."""
    if not has_holes(statement):
        return [statement]
    if not isinstance(statement, plan.Write):
        return []
    stand_ins = {
        name: replace(name, keys=(f"@{number}",), parts=(f"@{name}",))
        for number, name in enumerate(statement.reads)
        if _is_hole(name) and filler is None
    }
    filled = {
        name: replace(name, keys=filler.keys, parts=filler.parts)
        for name in statement.reads
        if filler and _is_hole(name)
    }

    def fill(node: Any) -> Any:
        return plan.Constant(node.text) if _is_filled_in(node) else node

    reads = tuple((stand_ins | filled).get(name, name) for name in statement.reads)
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
