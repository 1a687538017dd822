"""Lower a whole script. Whatever cannot be lowered becomes an `Unread`, and the rest goes on."""

import re
from collections.abc import Sequence, Set
from contextlib import suppress

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.dialects import dialect
from datalineage.engine.limits import LOWERING_FRAMES, frames
from datalineage.engine.markers import IF_PRESENT
from datalineage.engine.mentions import is_dynamic, table_name, unread
from datalineage.engine.request import SqlRequest
from datalineage.engine.sql.alter import lower_alter
from datalineage.engine.sql.clauses import with_plain_clauses
from datalineage.engine.sql.commands import command
from datalineage.engine.sql.coverage import unaccounted
from datalineage.engine.sql.ddl import lower_create
from datalineage.engine.sql.dml import lower_change, target_of
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.holes import trim_stars, widen
from datalineage.engine.sql.lexer import lex
from datalineage.engine.sql.lowering import Held, Lowering
from datalineage.engine.sql.output import without_into
from datalineage.engine.sql.parse import UnreadableError, parse, too_deep
from datalineage.engine.sql.pieces import QUERY, Piece
from datalineage.engine.sql.placeholders import Placeholders, branches
from datalineage.engine.sql.procedural import Reader
from datalineage.engine.sql.queries import lower_query
from datalineage.engine.sql.respell import respelled
from datalineage.engine.sql.salvage import changed_table, declared_table, without_options
from datalineage.engine.sql.sources import scan
from datalineage.engine.sql.split import run_together, with_semicolons
from datalineage.engine.sql.targets import UnclearTargetError
from datalineage.engine.sql.tokens import Spelling, text_of

_REMEDIES = {
    "syntax": "Check the SQL, or name its dialect with --dialect.",
    "limit": "Split the statement into smaller steps.",
    "unsupported": "Check it by hand; it counts as unknown for every table that it names.",
}
_HARMLESS_DYNAMIC = re.compile(
    r"\s*(?:grant|revoke|truncate|analy[sz]e|vacuum|refresh|drop|comment|set|use|call|reindex"
    r"|(?:create|alter)\s+(?:unique\s+)?(?:index|schema|role|user|sequence|database|session|warehouse)"
    r"|alter\s+table\s.{1,200}\s(?:attach|detach|owner)|create\s+table\s.{1,200}\spartition\s+of)\b",
    re.I | re.S,
)


def lower_sql(request: SqlRequest) -> plan.Script:
    with frames(LOWERING_FRAMES):
        return plan.Script(tuple(_Script(request).statements()))


class _Script:
    def __init__(self, request: SqlRequest) -> None:
        self.request = request
        self.rules = dialect(request.dialect)
        self.held: Held = {}
        self.scans_results = self.rules.name == "snowflake" and "result_scan" in request.text.lower()
        self.placeholders = (
            Placeholders.left_in(request.text)
            if request.rendered
            else Placeholders(request.text, dict(request.placeholders))
        )

    def statements(self) -> list[plan.Statement]:
        whole = Fragment(self.request.text)
        if self.request.rendered:
            lowered = self._lower(whole, "result", frozenset())
            single = len(lowered) == 1 and isinstance(lowered[0], plan.Write)
            return lowered if single or ";" not in whole.text else self._script(whole)
        first, *others = [self._script(with_semicolons(self.placeholders.filled(text))) for text in branches(whole)]
        for other in others:
            _merge_branch(first, other)
        return first

    def _script(self, text: Fragment) -> list[plan.Statement]:
        reader = Reader(self.rules.name)
        self.held = {}
        return [statement for piece in reader.read(text) for statement in self._piece(piece, reader.variables)]

    def _piece(self, piece: Piece, variables: Set[str]) -> list[plan.Statement]:
        fragment = piece.fragment
        # Snowflake's RESULT_SCAN reads an earlier query's rows.
        if piece.kind in ("probe", "record") or (
            self.scans_results and piece.kind == "statement" and piece.words[0] in QUERY
        ):
            return self._probe(piece, variables)
        if piece.kind == "flow":
            lowered = self._lower(fragment, "result", variables)
            return [replace(s, alternative=True) if isinstance(s, plan.Write) else s for s in lowered]
        if piece.kind == "check":
            lowered = self._lower(fragment, "result", variables)
            return [replace(s, effect="check") if isinstance(s, plan.Write) else s for s in lowered]
        if piece.kind == "fetch":
            if cursor := self.held.get(piece.words[0]):
                self._hold(cursor[0], piece.into)
            return []
        if piece.kind == "leave":
            self.held = {}
            return [plan.Routine()]
        text, start = self.placeholders.restored(fragment.text), fragment.origin(0)
        if piece.kind == "enter":
            return [plan.Routine(replace(table_name(text, start), function=True))]
        if piece.kind == "invoke":
            return [plan.Invoke(replace(table_name(text, start), function=True, end=start + len(text)))]
        if piece.kind == "expression":
            reads = re.search(r"\bfrom\b", text, re.I)
            return self._lower(fragment.rewritten([(0, 0, "select ")]), "result", variables) if reads else []
        if piece.kind == "foreign":
            reason = f"its body is written in {piece.words[0].lower()}"
            return [unread(text, "language", reason, _REMEDIES["unsupported"], start)]
        if piece.kind == "dynamic" or re.fullmatch(r"\$\{[^{}]*\}", text):
            kept = [part for part in text.split(";") if part.strip() and not _HARMLESS_DYNAMIC.match(part)]
            if not kept and text.strip():
                return []
            found = _dynamic(";".join(kept), start)
            return _steering(found) if piece.into else [found]
        plainer = respelled(fragment, piece.words)
        known = command(text, piece.words, start, self.rules.name) if plainer is fragment else None
        statements = self._lower(plainer, "result", variables) if known is None else known
        if any(isinstance(statement, plan.Unread) and statement.kind == "syntax" for statement in statements):
            return self._apart(fragment, variables) or statements
        return statements

    def _apart(self, fragment: Fragment, variables: Set[str]) -> list[plan.Statement]:
        """Several statements with no semicolons between them, if each can then be read."""
        parted = run_together(fragment, lex(fragment.text, self.rules.name))
        pieces = Reader(self.rules.name).read(parted) if parted is not fragment else []
        statements = (
            [statement for piece in pieces for statement in self._piece(piece, variables)] if pieces[1:] else []
        )
        return [] if any(isinstance(statement, plan.Unread) for statement in statements) else statements

    def _probe(self, piece: Piece, variables: Set[str]) -> list[plan.Statement]:
        """Its result is a hidden table, which the variables that it fills then stand for."""
        statements = self._lower(respelled(piece.fragment, piece.words or ["SELECT"]), "probe", variables)
        probe = statements[-1] if statements else None
        if isinstance(probe, plan.Unread):
            statements[-1:] = _steering(probe)
            probe = statements[-1]
        if not piece.into or not isinstance(probe, plan.Write):
            return statements
        name = table_name(f"@{piece.into[0]}@{probe.start}", probe.start)
        if piece.kind != "record":
            self._hold(name, piece.into)
            return [*statements[:-1], replace(probe, target=name)]
        # A record's fields are followed one by one, so only its rows steer everything that comes after.
        self.held |= dict.fromkeys(piece.into, (name, None))
        rows = plan.Write("probe", None, plan.Select(plan.Scan(0), ()), (name,), probe.start, probe.end)
        return [*statements[:-1], replace(probe, effect="define", target=name, temporary=True), rows]

    def _hold(self, table: plan.TableName, variables: Sequence[str]) -> None:
        self.held |= {name: (table, number) for number, name in enumerate(variables, 1)}

    def _lower(self, fragment: Fragment, effect: plan.Effect, variables: Set[str]) -> list[plan.Statement]:
        try:
            return self._either_way(fragment, effect, variables)
        except UnreadableError as error:
            return [self._unread(fragment, error)]
        except RecursionError:
            return [self._unread(fragment, too_deep())]
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            # The parser accepts half-formed SQL, and leaves out whatever was missing.
            reason = f"it has a form that we do not expect ({type(error).__name__})"
            return [self._unread(fragment, UnreadableError("unsupported", reason))]

    def _either_way(self, fragment: Fragment, effect: plan.Effect, variables: Set[str]) -> list[plan.Statement]:
        fragment = with_plain_clauses(fragment, self.rules.name)
        spelling = Spelling(fragment, self.rules, self.placeholders)
        if fragment.text[:5].lower() == "alter":
            statements, conversions = lower_alter(spelling, lex(fragment.text, self.rules.name))
            return [s for update in conversions for s in self._parsed(update, effect, variables)] + statements
        try:
            return self._parsed(fragment, effect, variables)
        except UnreadableError as error:
            tokens = lex(fragment.text, self.rules.name) if error.kind == "syntax" else None
            if tokens and (table := declared_table(spelling, tokens)):
                return [table[0], *(s for update in table[1] for s in self._parsed(update, effect, variables))]
            if tokens and (plainer := without_options(fragment, tokens)):
                with suppress(UnreadableError):
                    return self._parsed(plainer, effect, variables)
            raise

    def _parsed(self, fragment: Fragment, effect: plan.Effect, variables: Set[str]) -> list[plan.Statement]:
        statements: list[plan.Statement] = []
        fragment, into = without_into(Spelling(fragment, self.rules, self.placeholders))
        nodes, tokens = parse(fragment.text, self.rules.parser, self.request.guessed)
        for node in nodes:
            if self.request.rendered and self.placeholders.names:
                widen(node)
            if self.request.rendered and IF_PRESENT in fragment.text:
                trim_stars(node)
            lowering = Lowering(
                self.rules, fragment, self.placeholders, variables, self.request.inlined, lower_query, lower_change
            )
            lowering.held, lowering.into = self.held, into
            _statement(lowering, node, effect)
            missed = unaccounted(lowering, tokens) if len(nodes) == 1 else ()
            statements += [replace(w, unaccounted=missed) for w in lowering.writes]
            for sql, start in lowering.embedded:
                found = unread(sql, "dynamic", "it runs SQL that is held in a string", _REMEDIES["unsupported"], start)
                statements.append(replace(found, targets=tuple(w.target for w in lowering.writes if w.target)))
        return statements

    def _unread(self, fragment: Fragment, error: UnreadableError) -> plan.Unread:
        text, reason = map(self.placeholders.restored, (fragment.text, error.reason))
        found = unread(text, error.kind, reason, _REMEDIES[error.kind], fragment.origin(error.offset))
        if isinstance(error, UnclearTargetError):
            return replace(found, targets=found.reads)
        if name := changed_table(lex(fragment.text, self.rules.name)):
            target = table_name(self.placeholders.restored(text_of(fragment, name).text), found.start)
            if all(target.keys != other.keys for other in found.targets):
                return replace(found, targets=(*found.targets, target))
        return found


def _merge_branch(statements: list[plan.Statement], other: list[plan.Statement]) -> None:
    """Adds what another branch of a template does differently, each after the statement that it varies."""
    for statement in other:
        if statement not in statements:
            start = getattr(statement, "start", None)
            earlier = [n for n, own in enumerate(statements, 1) if start is None or getattr(own, "start", 0) <= start]
            varied = replace(statement, alternative=True) if isinstance(statement, plan.Write) else statement
            statements.insert(max(earlier, default=0), varied)


def _steering(query: plan.Unread) -> list[plan.Statement]:
    """A query that fills variables steers what follows, even if we cannot read it."""
    if query.targets:
        return [query]
    hidden = table_name(f"@unread@{query.start}", query.start)
    probe = plan.Write("probe", None, plan.select_all(plan.Scan(0)), (hidden,), query.start, query.start)
    return [replace(query, targets=(hidden,), defines=True, temporary=True), probe]


def _dynamic(text: str, start: int) -> plan.Unread:
    remedy = "Write the SQL out, or waive this file in datalineage.toml."
    found = unread(text, "dynamic", "its SQL is put together at run time", remedy, start)
    names = found.reads + found.targets
    if names and not any(is_dynamic(name.keys) for name in names):
        return found
    targets = tuple(name for name in found.targets if not is_dynamic(name.keys))
    return replace(
        found, anything=True, targets=targets, reason="its SQL, tables included, is put together at run time"
    )


def _statement(lowering: Lowering, node: exp.Expr, effect: plan.Effect) -> None:
    if isinstance(node, exp.Query | exp.Values | exp.Pivot):
        _query(lowering, node, effect)
    elif isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge | exp.MultitableInserts):
        lower_change(lowering, node)
    elif isinstance(node, exp.Create):
        lower_create(lowering, node)
    elif isinstance(node, exp.Copy):
        _copy(lowering, node)
    elif isinstance(node, exp.LoadData):
        _load(lowering, node.this, ())
    elif isinstance(node, exp.Cache):
        if node.expression:
            write = lowering.write("define", lowering.table_name(node.this), lower_query(lowering, node.expression))
            lowering.writes.append(replace(write, temporary=True))
    elif isinstance(node, exp.Export | exp.Describe | exp.Summarize):
        lowering.writes.append(lowering.write("result", None, lower_query(lowering, node.this)))
    else:
        raise UnreadableError("syntax", "it is not a statement that we know")


def _query(lowering: Lowering, node: exp.Expr, effect: plan.Effect) -> None:
    first = node
    while isinstance(first, exp.SetOperation | exp.Subquery):
        first = first.this
    query, into = lower_query(lowering, node), first.args.get("into")
    if into is None or not isinstance(into.this, exp.Table):
        lowering.writes.append(lowering.write(effect, None, query))
        return
    target = lowering.table_name(into.this)
    temporary = bool(into.args.get("temporary")) or target.parts[-1].startswith("#")
    lowering.writes.append(replace(lowering.write("define", target, query), temporary=temporary))


def _copy(lowering: Lowering, node: exp.Copy) -> None:
    files = node.args.get("files") or []
    query = next((entry for entry in [node.this, *files] if isinstance(entry, exp.Query)), None)
    table, columns = target_of(lowering, node.this)
    outbound = (
        not node.args.get("kind") or not isinstance(table, exp.Table) or not isinstance(table.this, exp.Identifier)
    )
    if not outbound and query is None:
        _load(lowering, table, columns)
    elif not outbound and query is not None:
        write = lowering.write("insert", lowering.table_name(table), lower_query(lowering, query))
        lowering.writes.append(replace(write, columns=columns))
    elif query is not None:
        lowering.writes.append(lowering.write("result", None, lower_query(lowering, query)))
    else:
        source = (
            next((entry for entry in files if isinstance(entry, exp.Table)), table) if node.args.get("kind") else table
        )
        items = tuple(plan.Item(plan.Ref((name.key,), name.text, name.start, name.end), name) for name in columns)
        everything = (plan.Item(plan.Star(*lowering.span(source.this))),)
        lowering.writes.append(lowering.write("result", None, plan.Select(scan(lowering, source), items or everything)))


def _load(lowering: Lowering, table: exp.Expr, columns: tuple[plan.Name, ...]) -> None:
    """Rows from a file. Its layout is not ours to see, so only the columns that are named can break."""
    table = table.this if isinstance(table, exp.Schema) else table
    write = lowering.write("insert", lowering.table_name(table), plan.Select(None, ()))
    lowering.writes.append(replace(write, match="name", fixed=columns))
