"""Rewrite clauses that sqlglot refuses or misreads into ones with the same reads and writes.

Unlike those in `respell`, these hold expressions, so it takes tokens to find where they end.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment, joined
from datalineage.engine.sql.lexer import STRING, lex
from datalineage.engine.sql.parse import UnreadableError, parse
from datalineage.engine.sql.strings import unquoted
from datalineage.engine.sql.tokens import CHANGES, Tokens, bracketed, dotted, entries, find, places, skip, text_of

# Where the old text starts and ends, and the parts of the new.
_Edit = tuple[int, int, list[str | Fragment]]
_Edits = Iterator[_Edit]
_MODIFIERS = words("LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE")
_LOCKS = words("TABLOCK TABLOCKX ROWLOCK PAGLOCK HOLDLOCK UPDLOCK XLOCK SERIALIZABLE KEEPIDENTITY KEEPDEFAULTS")


def _top(text: Fragment, tokens: Tokens) -> _Edits:
    """T-SQL's `delete top (1000) from t` works in batches, to the same end."""
    for index in places(tokens, "TOP", "("):
        count, rest = bracketed(tokens[index + 1 :])
        if index and tokens[index - 1].word in CHANGES and rest and find(count, "SELECT") == len(count):
            yield tokens[index].start, rest[rest[0].word == "PERCENT"].start, []


def _modifiers(text: Fragment, tokens: Tokens) -> _Edits:
    """MySQL's `update low_priority ignore t`."""
    if tokens[0].word in CHANGES and (rest := skip(tokens[1:], *_MODIFIERS)):
        yield tokens[0].end, rest[0].start, [" "]


def _hints(text: Fragment, tokens: Tokens) -> _Edits:
    """T-SQL's `insert into t with (tablock)` and `option (recompile)`."""
    locks = [index for lock in _LOCKS for index in places(tokens, "WITH", "(", lock)]
    for index in [*locks, *(index for index in places(tokens, "OPTION", "(") if not tokens[index].depth)]:
        yield tokens[index].start, tokens[index + len(bracketed(tokens[index + 1 :])[0]) + 2].end, [" "]


def _cursor_clauses(text: Fragment, tokens: Tokens) -> _Edits:
    """A cursor's query is a probe, which already steers the rows that `where current of` changes."""
    for index in places(tokens, "FOR", "READ", "ONLY"):
        yield tokens[index].start, tokens[index + 2].end, []
    for index in places(tokens, "WHERE", "CURRENT", "OF"):
        yield tokens[index].start, skip(tokens[index + 3 :], "GLOBAL")[0].end, []


def _updatable_cursor(text: Fragment, tokens: Tokens) -> _Edits:
    """T-SQL's `for update of a, b`. Those columns must exist, as sort keys must."""
    for index in places(tokens, "FOR", "UPDATE"):
        columns = tokens[index + 3 :]
        keyword = ", " if places(tokens[find(tokens, "ORDER") :], "ORDER", "BY") else " order by "
        yield tokens[index].start, tokens[-1].end, [keyword, text_of(text, columns)] if columns else []


def _named_partitions(text: Fragment, tokens: Tokens) -> _Edits:
    """In Oracle's and MySQL's `t partition (p1)`, p1 is no column."""
    for index in places(tokens, "PARTITION", "(") if tokens[0].word != "ALTER" else ():
        names = bracketed(tokens[index + 1 :])[0]
        is_read = any(token.word == "SELECT" for token in tokens[:index])
        new: list[str | Fragment] = [f"partition ({' '.join(token.word for token in names)!r})"]
        if is_read or tokens[0].word in CHANGES:
            yield tokens[index].start, tokens[index + len(names) + 2].end, new if is_read else []


def _updated_query(text: Fragment, tokens: Tokens) -> _Edits:
    """In `update (select ...) set`, the parser takes SET for an alias."""
    if tokens[0].word == "UPDATE" and (rest := bracketed(tokens[1:])[1]) and rest[0].word == "SET":
        yield rest[0].start, rest[0].start, [" updated "]


def _schema_evolution(text: Fragment, tokens: Tokens) -> _Edits:
    """With a star it adds the source's columns to the target, which a plan cannot say."""
    if not places(tokens, "SET", "*") and not places(tokens, "INSERT", "*"):
        for index in places(tokens, "WITH", "SCHEMA", "EVOLUTION"):
            yield tokens[index].start, tokens[index + 2].end, []


def _delete_output(text: Fragment, tokens: Tokens) -> _Edits:
    """The parser takes OUTPUT only before DELETE's FROM."""
    for index in places(tokens, "DELETE"):
        start = index + 1 + (tokens[index + 1].word == "FROM")
        rest = tokens[start:]
        output, source = find(rest, "OUTPUT"), find(rest, "FROM")
        if tokens[index - 1].word == "THEN" or not 0 < output < min(source, find(rest, "WHERE")):
            continue
        yield tokens[index].end, rest[0].start, [" "]
        if source == len(rest):
            end = rest[find(rest, "WHERE", "OPTION", start=output) - 1].end
            table = text_of(text, rest[:output])
            yield rest[0].start, rest[output].start, [text_of(text, dotted(rest)[0]), " "]
            yield end, end, [" from ", table]


def _merge_delete(text: Fragment, tokens: Tokens) -> _Edits:
    """Oracle's `when matched then update ... delete where ...`."""
    for index in places(tokens, "DELETE", "WHERE") if tokens[0].word == "MERGE" else ():
        if tokens[index - 1].word != "THEN":
            condition = text_of(text, tokens[index + 2 : find(tokens, "WHEN", start=index)])
            end = tokens[find(tokens, "WHEN", start=index) - 1].end
            yield tokens[index].start, end, ["when matched and ", condition, " then delete"]


def _log_errors(text: Fragment, tokens: Tokens) -> _Edits:
    for index in places(tokens, "LOG", "ERRORS") if tokens[0].word in CHANGES else ():
        if not tokens[index].depth and "FROM" not in (token.word for token in tokens[index:]):
            yield tokens[index].start, tokens[-1].end, []


def _pipe_operators(text: Fragment, tokens: Tokens) -> _Edits:
    """SET, DROP and RENAME are a star's modifiers."""
    for index in places(tokens, "|", ">"):
        operator, end = tokens[index + 2], index + 3
        if operator.word not in ("SET", "DROP", "RENAME"):
            continue
        while end < len(tokens) and tokens[end].depth >= operator.depth:
            if tokens[end].depth == operator.depth and text.text.startswith("|>", tokens[end].start):
                break
            end += 1
        parts: list[str | Fragment] = []
        for entry in entries(tokens[index + 3 : end]):
            if operator.word == "SET":
                parts += [", ", text_of(text, entry[2:]), " as ", text_of(text, entry[:1])]
            elif operator.word == "RENAME":
                parts += [", ", text_of(text, entry[:1]), " as ", text_of(text, entry[-1:])]
            else:
                parts += [", ", text_of(text, entry)]
        modifier = {"SET": "replace", "DROP": "except", "RENAME": "rename"}[operator.word]
        yield operator.start, tokens[end - 1].end, [f"select * {modifier} (", *parts[1:], ")"]


def _implicit_unnest(text: Fragment, tokens: Tokens) -> _Edits:
    """BigQuery's `from t, t.items with offset`."""
    for index in places(tokens, "WITH", "OFFSET"):
        start = index
        while start and tokens[start - 1].word not in (",", "JOIN", "FROM", ")"):
            start -= 1
        if start and start < index and tokens[start - 1].word != ")":
            path, alias = dotted(tokens[start:index])
            name: list[str | Fragment] = [] if alias else [" as ", text_of(text, path[-1:])]
            yield path[0].start, path[-1].end, ["unnest(", text_of(text, path), ")", *name]


def _change_history(text: Fragment, tokens: Tokens) -> _Edits:
    """BigQuery's `appends(table t, since, until)` is some of t's rows."""
    for function in ("APPENDS", "CHANGES"):
        for index in places(tokens, function, "(", "TABLE"):
            inside = bracketed(tokens[index + 1 :])[0]
            table, end = inside[1 : find(inside, ",")], tokens[index + len(inside) + 2]
            times = text.slice(table[-1].end, end.end)
            yield (
                tokens[index].start,
                end.end,
                ["(select * from ", text_of(text, table), f" where {function}(1", times, ")"],
            )


def _using_alias(text: Fragment, tokens: Tokens) -> _Edits:
    """In `join b using (id) as j`, j has only the keys. Joining on them again keeps them out of a star."""
    for index in places(tokens, "USING", "("):
        keys, rest = bracketed(tokens[index + 1 :])
        is_join = any(token.word == "JOIN" and token.depth == tokens[index].depth for token in tokens[:index])
        if is_join and rest[1:] and rest[0].word == "AS" and all(len(key) == 1 for key in entries(keys)):
            names, alias = text_of(text, keys), text_of(text, rest[:2])
            yield rest[0].start, rest[1].end, ["join lateral (select ", names, ") ", alias, " using (", names, ")"]


def _quoted_query(text: Fragment, tokens: Tokens) -> _Edits:
    """DuckDB's `from query('select ...')`."""
    for index in places(tokens, "QUERY", "(", STRING, ")"):
        if tokens[index - 1].word in ("FROM", "JOIN"):
            yield tokens[index].start, tokens[index + 3].end, ["(", unquoted(text, tokens[index + 2]), "\n)"]


def _bracketed_lambda(text: Fragment, tokens: Tokens) -> _Edits:
    """DuckDB prints a view's lambdas in brackets."""
    for index in places(tokens, "(", "LAMBDA"):
        inside = bracketed(tokens[index:])[0]
        if tokens[index - 1].word in (",", "(") and find(inside, ":") < len(inside):
            for bracket in (tokens[index], tokens[index + len(inside) + 1]):
                yield bracket.start, bracket.end, [" "]


def _grouped_digits(text: Fragment, tokens: Tokens) -> _Edits:
    """In `100_000`, the parser takes `_000` for an alias."""
    for token in tokens:
        is_name = re.fullmatch(r"[^\W\d]\.", text.text[max(token.start - 2, 0) : token.start])
        if re.fullmatch(r"\d+(?:_\d+)+", token.word) and not is_name:
            yield token.start, token.end, [token.word.replace("_", "")]


def _json_keys(text: Fragment, tokens: Tokens) -> _Edits:
    """In `json_object(a || b : c)`, the parser takes only a plain key."""
    for index in places(tokens, "JSON_OBJECT", "("):
        for entry in entries(bracketed(tokens[index + 1 :])[0]):
            colon = find(entry, ":")
            while entry[colon + 1 :] and entry[colon + 1].word == ":":  # a cast
                colon = find(entry, ":", start=colon + 2)
            if 0 < colon < len(entry) and [token.word for token in entry[:colon]] != [STRING]:
                yield entry[0].start, entry[colon].start, ["(", text_of(text, entry[:colon]), ") "]
            if [token.word for token in entry[colon:]] == [":", "VALUE"]:  # a column, not the keyword
                yield entry[-1].start, entry[-1].end, ["(", text_of(text, entry[-1:]), ")"]


def _external_query(text: Fragment, tokens: Tokens) -> _Edits:
    """BigQuery's `external_query('connection', 'select ...')`, if it means the same here as in that database.

    A table with no schema could be taken for one of ours, and a quoted name for a string.
    """
    for index in places(tokens, "EXTERNAL_QUERY", "(", STRING, ",", STRING, ")"):
        query = unquoted(text, tokens[index + 4])
        inner = lex(query.text, "bigquery")
        inner = inner[: find(inner, ";")] if inner else inner
        tables = [dotted(inner[n + 1 :])[0] for n, token in enumerate(inner) if token.word in ("FROM", "JOIN")]
        if tables and all(table[1:] for table in tables) and not re.search(r'["\\]', query.text):
            with suppress(UnreadableError):
                parse(text_of(query, inner).text, "bigquery", False)
                yield tokens[index].start, tokens[index + 5].end, ["(", text_of(query, inner), ")"]


_Rule = Callable[[Fragment, Tokens], _Edits]
# The dialects that have a clause, and a quick test that spares most statements the lexer.
_RULES: list[tuple[frozenset[str], re.Pattern[str], _Rule]] = [
    (words(dialects), re.compile(sign, re.I), rule)
    for dialects, sign, rule in (
        ("tsql ansi", r"\btop\s*\(", _top),
        ("tsql ansi", rf"\boption\s*\(|\(\s*(?:{'|'.join(sorted(_LOCKS))})\b", _hints),
        ("tsql oracle postgres ansi", r"\b(?:current\s+of|read\s+only)\b", _cursor_clauses),
        ("tsql", r"\bfor\s+update\b", _updatable_cursor),
        ("mysql", rf"^\w+\s+(?:{'|'.join(sorted(_MODIFIERS))})\s", _modifiers),
        ("oracle mysql", r"\bpartition\s*\(", _named_partitions),
        ("oracle ansi", r"^update\b[^(]*\(\s*select\b", _updated_query),
        ("databricks spark", r"\bschema\s+evolution\b", _schema_evolution),
        ("tsql ansi", r"\boutput\s", _delete_output),
        ("oracle ansi", r"\blog\s+errors\b", _log_errors),
        ("oracle ansi", r"\bdelete\s+where\b", _merge_delete),
        ("bigquery spark databricks ansi", r"\|>", _pipe_operators),
        ("bigquery ansi", r"\bwith\s+offset\b", _implicit_unnest),
        ("bigquery ansi", r"\(\s*table\s", _change_history),
        ("postgres ansi", r"\busing\s*\([^()]*\)\s*as\b", _using_alias),
        ("duckdb", r"\bquery\s*\(", _quoted_query),
        ("duckdb", r"\(\s*lambda\s", _bracketed_lambda),
        ("trino athena presto postgres ansi", r"(?<!\w)\d+_\d", _grouped_digits),
        ("trino athena postgres ansi", r"\bjson_object\s*\(", _json_keys),
        ("bigquery", r"\bexternal_query\s*\(", _external_query),
    )
]


def with_plain_clauses(text: Fragment, dialect: str) -> Fragment:
    for dialects, sign, rule in _RULES:
        if dialect in dialects and sign.search(text.text):
            parts: list[str | Fragment] = []
            position = 0
            for start, end, new in _edits(rule, text, dialect):
                if start >= position:  # One inside another is left for the parser to refuse.
                    parts += [text.slice(position, start), *new]
                    position = end
            text = joined(*parts, text.slice(position, len(text.text))) if parts else text
    return text


def _edits(rule: _Rule, text: Fragment, dialect: str) -> list[_Edit]:
    try:
        return sorted(rule(text, lex(text.text, dialect)), key=lambda edit: edit[:2])
    except IndexError:  # A clause is cut short, which the parser will report.
        return []
