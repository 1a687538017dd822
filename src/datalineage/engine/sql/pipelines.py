"""Databricks' declarative pipelines, as plain statements: flows, change data capture and expectations."""

from collections.abc import Iterator

from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment, Replacement, joined
from datalineage.engine.sql.lexer import lex
from datalineage.engine.sql.pieces import Piece
from datalineage.engine.sql.tokens import Tokens, bracketed, column_list, dotted, entries, find, places, skip, text_of

_MODIFIERS = words("OR REFRESH REPLACE TEMPORARY TEMP PRIVATE STREAMING INCREMENTAL LIVE MATERIALIZED")
_MARKS = words("REFRESH STREAMING LIVE")
_CDC_CLAUSES = ("KEYS", "WHERE", "IGNORE", "APPLY", "SEQUENCE", "COLUMNS", "STORED", "TRACK")


def pipeline_pieces(text: Fragment, tokens: Tokens) -> list[Piece] | None:
    """None for any other statement, and for a form that we do not know."""
    said = [token.word for token in tokens[:8]]
    flow = said[:2] in (["APPLY", "CHANGES"], ["AUTO", "CDC"], ["CREATE", "FLOW"])
    kind = find(tokens[:8], "TABLE", "VIEW")
    modifiers = set(said[1:kind])
    dataset = said[0] == "CREATE" and kind + 1 < len(tokens) and modifiers <= _MODIFIERS
    if not flow and not (dataset and (modifiers & _MARKS or places(tokens, "EXPECT", "("))):
        return None
    # LIVE is no schema: it stands for the pipeline's own tables.
    offset = tokens[0].start
    live = [(tokens[n].start - offset, tokens[n + 1].end - offset, "") for n in places(tokens, "LIVE", ".")]
    text = text_of(text, tokens).rewritten(live)
    tokens = lex(text.text, "databricks")
    try:
        return _flow(text, tokens) if flow else list(_dataset(text, tokens, kind))
    except IndexError:  # A clause is cut short, which the parser will report.
        return None


def _flow(text: Fragment, tokens: Tokens) -> list[Piece] | None:
    target, rest = dotted(skip(tokens[find(tokens, "INTO") + 1 :], "ONCE"))
    head = joined("create table ", text_of(text, target), " as ")
    if [token.word for token in rest[:2]] == ["BY", "NAME"]:
        return [Piece("flow", joined(head, text_of(text, rest[2:])))]
    if rest[0].word != "FROM":
        return None
    starts = [n for n, t in enumerate(rest) if t.word in _CDC_CLAUSES and not t.depth and _opens_clause(rest, n)]
    source = text_of(text, rest[: starts[0]])
    columns: str | Fragment = "*"
    tracked: Fragment | None = None
    steering: list[str | Fragment] = []
    sequence: str | Fragment = "null"
    history = False
    for start, end in zip(starts, [*starts[1:], len(rest)], strict=True):
        word, clause = rest[start].word, rest[start + 1 : end]
        if word == "COLUMNS":
            columns = _listed(text, clause)
        elif word == "TRACK":
            tracked = _listed(text, clause[2:])
        elif word in ("STORED", "IGNORE"):
            history = history or (word == "STORED" and clause[-1].word == "2")
            steering += [", ", repr(" ".join(token.word for token in clause))]
        else:
            value = _listed(text, clause[{"APPLY": 3, "SEQUENCE": 1}.get(word, 0) :])
            sequence = joined("struct(", value, ")") if word == "SEQUENCE" else sequence
            steering += [f", '{clause[1].word if word == 'APPLY' else word}', ", value]
    periods: list[str | Fragment] = []
    if history:  # A change to any tracked column starts a new row.
        steering += [", struct(", tracked or columns, ")"]
        periods = [", ", sequence, " as __START_AT, ", sequence, " as __END_AT"]
    return [Piece("flow", joined(head, "select ", columns, *periods, " ", source, " where hash(1", *steering, ")"))]


def _opens_clause(tokens: Tokens, index: int) -> bool:
    """Most of these words can also name a column."""
    word, before = tokens[index].word, tokens[index - 1].word
    after = tokens[index + 1].word if index + 1 < len(tokens) else ""
    needs = {"KEYS": "(", "IGNORE": "NULL", "APPLY": "AS", "SEQUENCE": "BY", "STORED": "AS", "TRACK": "HISTORY"}
    return after == needs.get(word, after) and before not in (".", ",", "BY", "WHEN")


def _listed(text: Fragment, tokens: Tokens) -> Fragment:
    """A list, with or without brackets around it."""
    inside, rest = bracketed(tokens) if tokens[0].word == "(" else (tokens, ())
    return text_of(text, tokens if rest else inside)


def _dataset(text: Fragment, tokens: Tokens, kind: int) -> Iterator[Piece]:
    name, rest = dotted(skip(tokens[kind + 1 :], "IF", "NOT", "EXISTS"))
    inside, after = column_list(rest)
    expectations = [entry for entry in entries(inside) if entry[0].word == "CONSTRAINT" and entry[2].word == "EXPECT"]
    columns = [text_of(text, entry).text for entry in entries(inside) if entry not in expectations]
    # A view is seen by the whole pipeline, so even a temporary one outlives its file.
    materialized = "materialized " * (find(tokens, "MATERIALIZED") < kind)
    edits: list[Replacement] = [(tokens[0].end, tokens[kind].start, f" {materialized}")]
    if expectations:
        edits.append((rest[0].start, rest[len(inside) + 1].end, f"({', '.join(columns)})" if columns else ""))
    if columns or find(after, "AS") < len(after):  # Otherwise its flows give it its columns.
        yield Piece("statement", text.rewritten(edits), ["CREATE", tokens[kind].word])
    for entry in expectations:
        condition, action = bracketed(entry[3:])
        rows = joined("delete from ", text_of(text, name), " where not (", text_of(text, condition), ")")
        yield Piece("statement" if action else "check", rows, ["DELETE"])
