"""Lower recorded statements into plans, each with a text for its evidence to point into."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS, Rules, find_dialect, folded
from datalineage.engine.mentions import unread
from datalineage.engine.request import SqlRequest
from datalineage.engine.traverse import names_read, names_written, nodes_in
from datalineage.graph.observed.spelling import Speller, table_of
from datalineage.models import Role
from datalineage.models.observed import Blind, ColumnUse, Flow, Job, Name, Sql, Statement, Task
from datalineage.models.places import recorded_path
from datalineage.sources.lower import lower_all
from datalineage.sources.protocol import Project
from datalineage.sources.text import Document

KIND = "observed"


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """One statement of a recorded `fact`. A doubtful one may keep the `columns` that it names."""

    fact: Statement
    document: Document
    rules: Rules
    statement: plan.Statement
    columns: frozenset[str] | None = None


def columns_named(statement: plan.Statement) -> frozenset[str]:
    """A star is among them as `*`."""
    if not isinstance(statement, plan.Write):
        return frozenset()
    nodes = nodes_in((statement.query, statement.columns))
    refs = (part for own in nodes if isinstance(own, plan.Ref) and not own.soft for part in own.path[-1:])
    joined = (name.key for own in nodes if isinstance(own, plan.Join) for name in own.using)
    stars = ("*" for own in nodes if isinstance(own, plan.Star) and own.of is None)
    return frozenset(map(folded, (*refs, *joined, *stars, *(name.key for name in statement.columns))))


class Lowerer:
    """Parses all of `texts` at once, which uses every core."""

    def __init__(self, project: Project, speller: Speller, texts: Sequence[Sql]) -> None:
        self._speller, self._default = speller, project.dialect or DIALECTS["ansi"]
        requests = list(dict.fromkeys(self._request(sql) for sql in texts if not sql.truncated))
        scripts = lower_all(requests, project.cache, lambda done, total: project.progress("Parsing", done, total))
        self._scripts = dict(zip(requests, scripts, strict=True))

    def task(self, job: Job, task: Task) -> list[Piece]:
        """An ALTER of one of the source's tables has run, and the source says what came of it."""
        pieces = self.pieces(recorded_path(job.tool, job.name, task.name), task.statements)
        return [own for own in pieces if not self._alters_source(own.statement)]

    def _alters_source(self, statement: plan.Statement) -> bool:
        node = self._speller.node(statement.target) if isinstance(statement, plan.Alter) else None
        return node is not None and bool(node.declared or node.steps)

    def pieces(self, path: str, facts: Sequence[Statement]) -> Iterator[Piece]:
        """The statements of one session. Each fact after the first gets a number in its path."""
        temporary: set[tuple[str, ...]] = set()
        for number, fact in enumerate(facts, 1):
            own_path = path if len(facts) == 1 else f"{path}/{number}"
            if isinstance(fact, Sql):
                yield from self._sql(Document(own_path, fact.text), fact, temporary)
                continue
            sheet = _Sheet()
            statement = _flow(fact, sheet) if isinstance(fact, Flow) else _blind(fact)
            document = Document(own_path, sheet.text)
            yield Piece(fact, document, DIALECTS["spark"], self._spelled(statement, (), temporary))

    def _request(self, sql: Sql) -> SqlRequest:
        rules = find_dialect(sql.dialect) if sql.dialect else None
        return SqlRequest(sql.text, (rules or self._default).name, guessed=rules is None)

    def _sql(self, document: Document, sql: Sql, temporary: set[tuple[str, ...]]) -> Iterator[Piece]:
        request, schema = self._request(sql), tuple(filter(None, (sql.database, sql.schema))) if sql.schema else ()
        statements: Sequence[plan.Statement]
        if sql.truncated:
            remedy = "Have the tool record longer SQL, and import a newer run."
            found = unread(sql.text, "truncated", "the record holds only the start of its SQL", remedy, anything=True)
            statements = [replace(found, defines=False)]
        else:
            statements = self._scripts[request].statements
        for statement in statements:
            schema = () if isinstance(statement, plan.Use) else schema
            if getattr(statement, "temporary", False):
                temporary.update(name.keys for name in names_written(statement))
            yield Piece(sql, document, DIALECTS[request.dialect], self._spelled(statement, schema, temporary))

    def _spelled(self, statement: plan.Statement, schema: Name, temporary: set[tuple[str, ...]]) -> plan.Statement:
        def spell(name: plan.TableName, created: bool = False) -> plan.TableName:
            return name if name.keys in temporary else self._speller.spelled(name, schema, created)

        match statement:
            case plan.Write():
                target = statement.target and spell(statement.target, statement.effect == "define")
                return replace(statement, target=target, reads=tuple(map(spell, statement.reads)))
            case plan.Unread():
                reads, targets = tuple(map(spell, statement.reads)), tuple(map(spell, statement.targets))
                return replace(statement, reads=reads, targets=targets, words=(*statement.words, *_bare(reads)))
            case plan.Rename(swap=True):
                return replace(statement, target=spell(statement.target), to=spell(statement.to))
            case plan.Alter() | plan.Drop() | plan.Rename():
                return replace(statement, target=spell(statement.target))
        return statement


def doubtful(piece: Piece, reason: str, remedy: str) -> Piece:
    """All that is left of it is which tables it may touch."""
    reads, start = tuple(names_read(piece.statement)), getattr(piece.statement, "start", 0)
    targets = () if getattr(piece.statement, "temporary", False) else tuple(names_written(piece.statement))
    found = plan.Unread(KIND, reason, remedy, start, targets, reads, _bare(reads))
    return Piece(piece.fact, piece.document, piece.rules, found)


def suspect(piece: Piece, reason: str, remedy: str) -> Piece:
    """A doubt for its sender alone, and only about the columns that it names."""
    own = piece.statement
    changed = names_written(own) if isinstance(own, plan.Write) and own.effect != "define" else []
    reads, nodes = (*names_read(own), *changed), nodes_in(own)
    words = {folded(part) for ref in nodes if isinstance(ref, plan.Ref) for part in ref.path} | columns_named(own)
    is_open = (
        not isinstance(own, plan.Write)
        or "*" in words
        or (own.effect == "insert" and not own.columns and not names_read(own))
    )
    is_open = is_open or any(isinstance(n, plan.Position | plan.Dynamic) or getattr(n, "natural", 0) for n in nodes)
    found = plan.Unread(KIND, reason, remedy, getattr(own, "start", 0), (), reads, _bare(reads))
    return Piece(piece.fact, piece.document, piece.rules, found, None if is_open else frozenset(words))


def _bare(reads: Sequence[plan.TableName]) -> tuple[str, ...]:
    """Unread text finds a table with no qualifier only among its words."""
    return tuple(name.keys[0] for name in reads if len(name.keys) == 1)


def _blind(fact: Blind) -> plan.Unread:
    reads, targets = tuple(map(table_of, fact.tables)), (table_of(fact.target),) if fact.target else ()
    return plan.Unread(KIND, fact.reason, fact.remedy, 0, targets, reads, anything=fact.anything)


class _Sheet:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._length = 0

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def line(self, before: str, word: str, after: str = "") -> tuple[int, int]:
        start = self._length + len(before)
        self._lines.append(f"{before}{word}{after}".replace("\n", " ") + "\n")
        self._length += len(self._lines[-1])
        return start, start + len(word)


def _flow(flow: Flow, sheet: _Sheet) -> plan.Write:
    uses = [*flow.uses, *(use for output in flow.outputs for use in output.sources)]
    tables = list(dict.fromkeys([*flow.tables, *(use.table for use in uses)]))
    target = flow.target and table_of(flow.target, *sheet.line("writes ", str(table_of(flow.target))))
    reads = tuple(table_of(name, *sheet.line("reads ", str(table_of(name)))) for name in tables)
    scans = [plan.Aliased(plan.Scan(n, name.start, name.end), (f"t{n}",)) for n, name in enumerate(reads)]

    def read(use: ColumnUse, before: str = "") -> plan.Expr:
        number = tables.index(use.table)
        span = sheet.line(f"{before}{reads[number]}.", use.column, f" ({use.role})")
        ref = plan.Ref((f"t{number}", use.column.lower()), use.column, *span)
        if use.role in (Role.TRANSFORMATION, Role.AGGREGATION):
            return plan.Call(use.role, (ref,), kind="aggregate" if use.role is Role.AGGREGATION else "scalar")
        return ref if use.role in (Role.IDENTITY, Role.MENTION) else plan.Steer(use.role, ref)

    items = []
    for output in {own.name.lower(): own for own in flow.outputs}.values():
        values = tuple(read(use, f"{output.name} <- ") for use in output.sources)
        value = values[0] if len(values) == 1 else plan.Call("made from", values)
        items.append(plan.Item(value, plan.Name(output.name.lower(), output.name)))
    # Each clause gives what it reads its role.
    by_role: dict[Role, tuple[plan.Expr, ...]] = {}
    for use in flow.uses:
        role = use.role if use.role in (Role.JOIN, Role.GROUP, Role.SORT, Role.MENTION) else Role.FILTER
        role = Role.FILTER if role is Role.JOIN and not scans[1:] else role
        by_role[role] = (*by_role.get(role, ()), read(use))
    deciding = by_role.get(Role.FILTER, ())
    if flow.shows == "some" and reads:
        reason = "its record does not show every column that it uses"
        deciding += (plan.Dynamic(KIND, reads[0].start, reads[0].end, reason),)
    if target and (flow.shows == "some" or not items):
        items.append(plan.Item(plan.Star(target.start, target.end, of=plan.Call("made from", ()))))
    joins = [plan.Join(scan) for scan in scans[1:]]
    if Role.JOIN in by_role:
        joins[-1] = replace(joins[-1], on=plan.Call("keys", by_role[Role.JOIN]))
    source = plan.Joined(scans[0], tuple(joins)) if joins else scans[0] if scans else None
    order = by_role.get(Role.SORT, ())
    query = plan.Select(
        source,
        tuple(items),
        group=by_role.get(Role.GROUP),
        order=order,
        limit=plan.Constant("some") if order else None,  # A record does not say whether the order decides the rows.
        extras=deciding,
        mentions=by_role.get(Role.MENTION, ()),
    )
    effect: plan.Effect = "result" if target is None else "define" if flow.replaced else "insert"
    return plan.Write(effect, target or None, query, reads, 0, len(sheet.text), match="name")
