"""Join a warehouse's tables and views to the source's."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS, Rules, find_dialect
from datalineage.graph.names import Keys
from datalineage.graph.nodes import Listed, Node
from datalineage.graph.observed.additions import Scripts
from datalineage.graph.observed.builds import is_audit, is_dbt_built
from datalineage.graph.observed.plans import Lowerer
from datalineage.graph.observed.record import Record
from datalineage.graph.observed.spelling import Speller, table_of
from datalineage.models import Gap
from datalineage.models.observed import Table
from datalineage.models.places import recorded_path
from datalineage.sources.protocol import Code, Declared
from datalineage.sources.text import Document


class Tables:
    """`listings` are for the source's own nodes, by name. `folders` are the tables' files, as aliases."""

    def __init__(self, record: Record, speller: Speller, lowerer: Lowerer, source: Scripts) -> None:
        self._record, self._speller, self._lowerer = record, speller, lowerer
        statements = (own for _, script in source for own in script.statements)
        self._routines = {own.name.keys[-1] for own in statements if isinstance(own, plan.Routine) and own.name}
        self._problems: dict[str | None, list[Gap]] = {}
        for gap in record.problems:
            self._problems.setdefault(gap.asset, []).append(gap)
        self.assets: list[Declared] = []
        self.scripts: list[tuple[Code, plan.Script]] = []
        self.gaps: list[Gap] = []
        self.listings: dict[Keys, Listed] = {}
        self.folders: dict[str, str] = {}
        groups: dict[Keys, list[Table]] = {}
        for table in record.tables:
            name = speller.spelled(table_of(table.name))
            if table.location:
                self.folders[table.location] = ".".join(f'"{part}"' for part in name.parts)
            if (table.complete or table.definition or table.kind != "table") and not is_audit(name.keys):
                groups.setdefault(name.keys, []).append(table)
        for tables in groups.values():
            self._add(tables)

    def _add(self, tables: Sequence[Table]) -> None:
        # A catalog, which has the definitions, is surer than a run's account of its inputs.
        table = max(tables, key=lambda own: (bool(own.definition), own.seen.timestamp() if own.seen else 0))
        name, node = self._speller.spelled(table_of(table.name)), self._speller.node(table_of(table.name))
        rules = find_dialect(table.dialect) or DIALECTS["spark"]
        path = recorded_path("warehouse", str(name))
        databases = sorted({own.name[0] for own in tables if len(own.name) == 3})
        versions = {(own.columns, own.definition and own.definition.text): own for own in tables if databases[1:]}
        is_model = is_dbt_built(node)  # Any number of environments may have a build of it.
        if len(versions) > 1 and not is_model:
            reason = f"{name} may be the table in {' or in '.join(databases[:3])}, which differ"
            self.gaps.append(Gap(path, 1, "name", reason, "Import only the database that the project builds."))
        is_built = self._record.settles(("table", table.name), node is not None and node.is_defined)
        if is_built and not (node and node.is_defined):
            return
        is_sure = len({own.columns for own in tables}) == 1 or not (versions or is_model)
        if node is None:
            self.assets.append(_declared(replace(table, complete=table.complete and is_sure), name, rules, path))
        elif table.complete and is_sure:
            self.listings[name.keys] = Listed(table.columns, rules)
        if not self._record.settles(("query", table.name), node is not None and _has_query(node)):
            for own in versions.values() or [table]:
                self.scripts += self._view(own, name, path)
            self.scripts += self._unseen(table, name, rules, path)

    def _unseen(
        self, table: Table, name: plan.TableName, rules: Rules, path: str
    ) -> Iterator[tuple[Code, plan.Script]]:
        """A view whose query we may not read, or which calls a function that nobody has shown us."""
        for gap in self._problems.get(".".join(table.name), ()) if table.kind != "table" else ():
            called = re.search(r"calls (?:\w+\.)*(\w+)", gap.reason)
            if not (called and called[1].lower() in self._routines):
                script = plan.Script((plan.Unread(gap.kind, gap.reason, gap.remedy, targets=(name,), anything=True),))
                yield Code(Document(path, ""), "warehouse", rules, script), script

    def _view(self, table: Table, name: plan.TableName, path: str) -> Iterator[tuple[Code, plan.Script]]:
        for piece in self._lowerer.pieces(path, [table.definition] if table.definition else []):
            own = piece.statement
            if isinstance(own, plan.Write):
                own = replace(
                    own, effect="define", target=name, kind=table.kind, columns=_renamed(table, own, piece.rules)
                )
            elif isinstance(own, plan.Unread):
                own = replace(own, targets=(name,), defines=True)
            script = plan.Script((own,))
            yield Code(piece.document, "warehouse", piece.rules, script), script


def _has_query(node: Node) -> bool:
    """A schema dump may list a view's columns as if it were a table."""
    is_dumped = all(getattr(step.statement, "empty", False) for step in node.steps if step.defines)
    return node.is_defined and (is_dbt_built(node) or not is_dumped or any(own.defines for _, own in node.unread()))


def _declared(table: Table, name: plan.TableName, rules: Rules, path: str) -> Declared:
    return Declared(
        id=f"table:{'.'.join(name.keys)}",
        name=str(name),
        tool="warehouse",
        kind=table.kind,
        path=path,
        rules=rules,
        relation=name,
        listed=table.columns if table.complete else None,
        description=table.description,
    )


def _renamed(table: Table, write: plan.Write, rules: Rules) -> tuple[plan.Name, ...]:
    """The names of `create view v (a, b)`, which some warehouses keep apart from the query."""
    query = write.query
    while isinstance(query, plan.With | plan.SetOp):
        query = query.body if isinstance(query, plan.With) else query.branches[0]
    items = query.items if isinstance(query, plan.Select) else ()
    if len(items) != len(table.columns) or any(isinstance(own.expr, plan.Star) or own.each for own in items):
        return ()
    return tuple(plan.Name(rules.key(column), column) for column, _ in table.columns)
