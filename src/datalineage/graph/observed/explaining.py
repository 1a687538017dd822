"""Whether a recorded statement is one that the source already has."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import folded
from datalineage.engine.mentions import is_dynamic
from datalineage.engine.traverse import names_read, names_written, nodes_in
from datalineage.graph.names import Keys, compatible, is_pattern
from datalineage.graph.nodes import Node
from datalineage.graph.observed.builds import is_audit, is_dbt_built
from datalineage.graph.observed.plans import Piece, columns_named
from datalineage.graph.observed.spelling import Speller
from datalineage.graph.order import reachable
from datalineage.sources.protocol import Code

_DBT_COPY = re.compile(r"__dbt_(?:tmp|backup)\w*$")
_DBT_ALIAS = re.compile(r"\bdbt_(?:internal|incremental)_|__dbt_tmp", re.I)
# A test, a look at a table's columns, a snapshot's or a source's check, or a seed's load.
_DBT_CHECK = re.compile(
    r"\b(?:dbt_internal_test|__dbt_sbq|dbt_unique_key|as\s+max_loaded_at)\b|\(describe\s|^copy\s+\S+\s+from\s", re.I
)

Shape = tuple[str, ...]


class Estate:
    """All of the source, for statements that are recorded without the job that sent them."""

    def __init__(self, scripts: Sequence[tuple[Code, plan.Script]], speller: Speller) -> None:
        self._scripts, self._speller = scripts, speller
        self._has_dbt = any(code.tool == "dbt" for code, _ in scripts)

    def is_dbts(self, piece: Piece) -> bool:
        """dbt builds a model under another name first, and wraps a test in a count."""
        if written := names_written(piece.statement):
            return all(map(self._is_dbts_table, written)) and self._is_dbts_change(piece)
        read = names_read(piece.statement)
        if any(_DBT_COPY.search(name.keys[-1]) and self._is_dbts_table(name) for name in read):
            return True
        is_ours = (self._is_dbts_table(name) or ((n := self._node(name)) and n.tool == "dbt") for name in read)
        return bool(read and _DBT_CHECK.search(piece.document.text)) and all(is_ours)

    def writers(self, piece: Piece) -> list[tuple[Code, bool]]:
        """The code that writes the same table from the same ones, and whether it names all of the same columns."""
        own, written = piece.statement, names_written(piece.statement)
        if len(written) != 1:
            return []
        node, target = self._speller.node(written[0]), written[0].keys
        named = (*self._writers.get(folded(target[-1]), ()), *self._writers.get("", ()))
        found = [(code, other) for keys, code, other in named if compatible(keys, target)]
        # A file that is only a query may be a table too.
        found += [(step.code, step.statement) for step in node.steps if _is_query(step.statement)] if node else []
        return [(code, _has_columns(own, code, other)) for code, other in found if self._is_like(own, code, other)]

    def _is_like(self, own: plan.Statement, code: Code, other: plan.Statement) -> bool:
        if isinstance(own, plan.Write) and isinstance(other, plan.Write) and own.effect != other.effect:
            # A frame is written in several statements, and a query's runner wraps it in one.
            is_wrapped = other.effect == "result" or (code.run is not None and other.effect in ("define", "insert"))
            if not (is_wrapped and own.effect in ("define", "insert")):
                return False
        names = (*names_read(other), *names_written(other))
        known = [self._speller.aliased(name).keys for name in names]
        known += [tuple(word.split(".")) for word in other.words] if isinstance(other, plan.Unread) else []
        return all(any(compatible(keys, name.keys) for keys in known) for name in names_read(own))

    @cached_property
    def _writers(self) -> dict[str, list[tuple[Keys, Code, plan.Statement]]]:
        """By the last part of the table's name, which is empty if that is set at run time."""
        found: dict[str, list[tuple[Keys, Code, plan.Statement]]] = {}
        for code, script in self._scripts:
            for own in (own for own in script.statements if isinstance(own, plan.Write | plan.Unread)):
                for keys in (self._speller.aliased(name).keys for name in names_written(own)):
                    if not is_dynamic(keys):
                        found.setdefault("" if is_pattern(keys[-1]) else folded(keys[-1]), []).append((keys, code, own))
        return found

    def query_of(self, piece: Piece) -> Shape | None:
        """The shape of a query that the source has too."""
        own = piece.statement
        if not isinstance(own, plan.Write) or own.target:
            return None
        shapes = self._shapes.get(frozenset(folded(name.keys[-1]) for name in names_read(own)))
        if not shapes:
            return None
        shape, tables = _shape(own), _scanned(own)
        is_same = (all(map(compatible, tables, theirs)) for theirs in shapes.get(shape, ()))
        return (*shape, *(".".join(keys) for keys in tables)) if any(is_same) else None

    @cached_property
    def _shapes(self) -> dict[frozenset[str], dict[Shape, list[list[Keys]]]]:
        """By their tables' last names, and each with its tables in full."""
        statements = ((code, own) for code, script in self._scripts if not code.asset for own in script.statements)
        writes = (own for code, own in statements if isinstance(own, plan.Write) and (code.run or not own.target))
        found: dict[frozenset[str], dict[Shape, list[list[Keys]]]] = {}
        for write in writes:
            for part in _parts(replace(write, reads=tuple(map(self._speller.aliased, write.reads)))):
                tables = _scanned(part)
                shapes = found.setdefault(frozenset(folded(keys[-1]) for keys in tables), {})
                shapes.setdefault(_shape(part), []).append(tables)
        return found

    def _is_dbts_change(self, piece: Piece) -> bool:
        """dbt changes a model's rows from a copy, from the model's inputs, or in a hook. Anybody else may, too."""
        own, model = piece.statement, self._node(names_written(piece.statement)[0])
        if not isinstance(own, plan.Write) or own.effect not in ("insert", "update", "delete"):
            return True
        if model is None or model.kind == "seed" or _DBT_ALIAS.search(piece.document.text):
            return True
        hooks = (step.statement for step in model.steps if names_written(step.statement))
        if any(getattr(hook, "effect", own.effect) == own.effect for hook in hooks):
            return True
        inputs = reachable(model.parents, lambda node: () if node.relation else node.parents)
        read = {self._node(name) for name in names_read(own)} - {model}
        return bool(read) and read <= inputs.keys()

    def _is_dbts_table(self, name: plan.TableName) -> bool:
        """dbt's name for a copy gives a model away in any schema."""
        last = _DBT_COPY.sub("", name.keys[-1])
        if is_audit(name.keys):
            return self._has_dbt
        return is_dbt_built(self._node(name)) or (last != name.keys[-1] and bool(self._speller.models_called(last)))

    def _node(self, name: plan.TableName) -> Node | None:
        return self._speller.node(replace(name, keys=(*name.keys[:-1], _DBT_COPY.sub("", name.keys[-1]))))


def _is_query(statement: plan.Statement) -> bool:
    return isinstance(statement, plan.Write) and statement.effect == "result"


def _has_columns(own: plan.Statement, code: Code, other: plan.Statement) -> bool:
    if not (isinstance(own, plan.Write) and isinstance(other, plan.Write)):
        return True
    nodes = nodes_in(other)
    if any(isinstance(node, plan.Dynamic) for node in nodes):
        return True
    if code.run or other.effect == "result":  # Whatever runs it may list the table's columns.
        own = replace(own, columns=())
    names = {folded(part) for node in nodes if isinstance(node, plan.Ref) for part in node.path}
    return columns_named(own) <= names | columns_named(other)


def _parts(write: plan.Write) -> Iterator[plan.Write]:
    """The SQL that starts a DataFrame chain is one of its CTEs."""
    yield write
    if isinstance(write.query, plan.With):
        yield from (replace(write, query=cte.query) for cte in write.query.ctes)


def _scanned(write: plan.Write) -> list[Keys]:
    return [write.reads[own.table].keys for own in nodes_in(write.query) if isinstance(own, plan.Scan)]


def _shape(write: plan.Write) -> Shape:
    """Its tables, columns, aliases and aggregates in order, which a warehouse's history keeps as they were sent."""
    found = []
    for own in nodes_in(write.query):
        if isinstance(own, plan.Scan):
            found.append(f"from {folded(write.reads[own.table].keys[-1])}")
        elif isinstance(own, plan.Ref) and not own.soft:
            found.append(folded(own.path[-1]))
        elif isinstance(own, plan.Item) and own.aliased and own.name:
            found.append(f"as {folded(own.name.key)}")
        elif isinstance(own, plan.Call) and own.kind == "aggregate":
            found.append(f"{own.op}()")
        elif isinstance(own, plan.Join):
            found += [folded(name.key) for name in own.using]
        elif isinstance(own, plan.Star):
            found.append("*")
    return tuple(found)
