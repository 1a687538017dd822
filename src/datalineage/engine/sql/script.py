"""Lower a whole script. Whatever cannot be lowered becomes an `Unread`, and the rest goes on."""

import re
from collections.abc import Set
from contextlib import suppress

from msgspec.structs import replace
from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.dialects import dialect
from datalineage.engine.limits import LOWERING_FRAMES, frames
from datalineage.engine.mentions import table_name, unread
from datalineage.engine.request import SqlRequest
from datalineage.engine.sql.alter import lower_alter
from datalineage.engine.sql.commands import command, parsable
from datalineage.engine.sql.ddl import lower_create
from datalineage.engine.sql.dml import lower_change, target_of
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.lexer import lex
from datalineage.engine.sql.lowering import Lowering
from datalineage.engine.sql.parse import UnreadableError, parse, too_deep
from datalineage.engine.sql.placeholders import Placeholders, branches
from datalineage.engine.sql.procedural import Piece, Reader
from datalineage.engine.sql.queries import lower_query
from datalineage.engine.sql.salvage import declared_table, without_options
from datalineage.engine.sql.sources import scan
from datalineage.engine.sql.split import with_semicolons
from datalineage.engine.sql.tokens import Spelling

_REMEDIES = {
    "syntax": "Check the SQL, or name its dialect with --dialect.",
    "limit": "Split the statement into smaller steps.",
    "unsupported": "Check it by hand; it counts as unknown for every table that it names.",
}
_HARMLESS_DYNAMIC = re.compile(
    r"\s*(?:grant|revoke|truncate|analy[sz]e|vacuum|refresh|drop|comment|set|use|call|reindex"
    r"|(?:create|alter)\s+(?:unique\s+)?(?:index|schema|role|user|sequence|database|session|warehouse))\b",
    re.I,
)


def lower_sql(request: SqlRequest) -> plan.Script:
    with frames(LOWERING_FRAMES):
        return plan.Script(tuple(_Script(request).statements()))


class _Script:
    def __init__(self, request: SqlRequest) -> None:
        self.request = request
        self.rules = dialect(request.dialect)
        self.placeholders = Placeholders("" if request.rendered else request.text, dict(request.placeholders))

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
        return [statement for piece in reader.pieces(text) for statement in self._piece(piece, reader.variables)]

    def _piece(self, piece: Piece, variables: Set[str]) -> list[plan.Statement]:
        fragment = piece.fragment
        text, start = self.placeholders.restored(fragment.text), fragment.origin(0)
        match piece.kind:
            case "enter":
                return [plan.Routine(replace(table_name(text, start), function=True))]
            case "leave":
                return [plan.Routine()]
            case "probe":
                return self._lower(fragment, "probe", variables)
            case "expression":
                if not re.search(r"\bfrom\b", text, re.I):
                    return []
                return self._lower(fragment.rewritten([(0, 0, "select ")]), "result", variables)
            case "foreign":
                reason = f"its body is written in {piece.words[0].lower()}"
                return [unread(text, "language", reason, _REMEDIES["unsupported"], start)]
            case "dynamic":
                return [] if _HARMLESS_DYNAMIC.match(text) else [_dynamic(text, start)]
        if re.fullmatch(r"\$\{[^{}]*\}", text):
            return [_dynamic(text, start)]
        known = command(text, piece.words, start, self.rules.name)
        return self._lower(parsable(fragment, piece.words), "result", variables) if known is None else known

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
        spelling = Spelling(fragment, self.rules, self.placeholders)
        if fragment.text[:5].lower() == "alter":
            return lower_alter(spelling, lex(fragment.text, self.rules.name))
        try:
            return self._parsed(fragment, effect, variables)
        except UnreadableError as error:
            tokens = lex(fragment.text, self.rules.name) if error.kind == "syntax" else None
            if tokens and (table := declared_table(spelling, tokens)):
                return [table]
            if tokens and (plainer := without_options(fragment, tokens)):
                with suppress(UnreadableError):
                    return self._parsed(plainer, effect, variables)
            raise

    def _parsed(self, fragment: Fragment, effect: plan.Effect, variables: Set[str]) -> list[plan.Statement]:
        statements: list[plan.Statement] = []
        for node in parse(fragment.text, self.rules.parser, self.request.guessed):
            lowering = Lowering(
                self.rules, fragment, self.placeholders, variables, self.request.inlined, lower_query, lower_change
            )
            _statement(lowering, node, effect)
            statements += [replace(write, reads=tuple(lowering.reads)) for write in lowering.writes]
        return statements

    def _unread(self, fragment: Fragment, error: UnreadableError) -> plan.Unread:
        text, reason = map(self.placeholders.restored, (fragment.text, error.reason))
        return unread(text, error.kind, reason, _REMEDIES[error.kind], fragment.origin(error.offset))


def _merge_branch(statements: list[plan.Statement], other: list[plan.Statement]) -> None:
    """Adds what another branch of a template does differently, each after the statement that it varies."""
    for statement in other:
        if statement not in statements:
            start = getattr(statement, "start", None)
            earlier = [n for n, own in enumerate(statements, 1) if start is None or getattr(own, "start", 0) <= start]
            varied = replace(statement, alternative=True) if isinstance(statement, plan.Write) else statement
            statements.insert(max(earlier, default=0), varied)


def _dynamic(text: str, start: int) -> plan.Unread:
    remedy = "Write the SQL out, or waive this file in datalineage.toml."
    found = unread(text, "dynamic", "its SQL is put together at run time", remedy, start)
    names = found.reads + found.targets
    if names and not any(name.parts[-1].startswith("${") for name in names):
        return found
    targets = tuple(name for name in found.targets if not name.parts[-1].startswith("${"))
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
