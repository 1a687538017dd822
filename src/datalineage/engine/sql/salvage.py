"""A second try at a statement that the parser refuses: leave out its options, which name no data.

Warehouses add table options faster than any parser learns them, and one such word should not hide a table.
"""

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment, joined
from datalineage.engine.sql.tokens import (
    CHANGES,
    Spelling,
    Tokens,
    bracketed,
    column_list,
    dotted,
    entries,
    find,
    is_constraint,
    skip,
    text_of,
)

_QUERY = ("SELECT", "WITH", "VALUES")
_BEFORE_TARGET = words("INTO FROM OVERWRITE TABLE ONLY WITH SCHEMA EVOLUTION IGNORE LOW_PRIORITY QUICK DELAYED")
_TRAILERS = ("DISTRIBUTED", "PARTITIONED", "OPTION", "WITH")


def without_options(fragment: Fragment, tokens: Tokens) -> Fragment | None:
    """A CREATE ... AS or an export, cut down to its target and its query."""
    said = [token.word for token in tokens]
    if said[0] == "CREATE" and find(tokens, "INDEX") < find(tokens, "ON", "TABLE", "VIEW") < len(tokens) - 1:
        return _index(fragment, tokens)
    if said[:2] == ["LOAD", "DATA"] and "SELECT" not in said:
        return _load(fragment, tokens)
    if said[0] == "CREATE" and (header := _header(tokens)):
        kind, name, rest = header
        columns, _ = column_list(rest)
        bare = len(rest) > 2 and rest[0].word in _QUERY and (rest[0].word != "WITH" or rest[2].word == "AS")
        query = rest if bare else _query_after(rest, "AS")  # Spark needs no AS.
        if not query:
            return None
        names = [fragment.text[entry[0].start : entry[0].end] for entry in entries(columns) if not is_constraint(entry)]
        listed = f"({', '.join(names)})" if names else ""
        edits = [(0, name[0].start, f"create {kind} "), (name[-1].end, query[0].start, f" {listed} as ")]
        return fragment.rewritten([*edits, (query[-1].end, len(fragment.text), "")])

    start = find(tokens, "INSERT", "EXPORT", "COPY")
    if "DIRECTORY" in said[start : start + 4] or said[0] == "EXPORT":
        query = _query_after(tokens[start:], None)
        return fragment.rewritten([(tokens[start].start, query[0].start, " ")]) if query else None
    if (outfile := find(tokens, "OUTFILE", "DUMPFILE")) < len(tokens):
        end = find(tokens, "FROM", start=outfile)
        return fragment.rewritten([(tokens[outfile - 1].start, tokens[end - 1].end, " ")])
    if said[0] == "COPY":
        # Its options follow the place that it copies from or to.
        way = find(tokens, "FROM", "TO")
        if tokens[way + 1 :]:
            last = tokens[find(tokens, ")", start=way)] if said[way + 1] == "(" else None
            cut = (last.end, len(fragment.text), "") if last else (tokens[way].end, len(fragment.text), " 'file'")
            staged = said[way] == "FROM" and not last and (said[2][:1] in ("@", "'"))
            return None if staged else fragment.rewritten([cut])
    return None


def _index(fragment: Fragment, tokens: Tokens) -> Fragment:
    """An index, as the list of its keys, its included columns and its filter."""
    table, rest = dotted(skip(tokens[find(tokens, "ON") + 1 :], "TABLE", "ONLY"))
    rest = rest[: find(rest, "WITH", "ON", "OPTIONS", "STORAGE", "LOCAL", "GLOBAL")]
    where = find(rest, "WHERE")
    opens = [n for n, token in enumerate(rest[:where]) if token.word == "(" and not token.depth]
    groups = [*(bracketed(rest[n:])[0] for n in opens), rest[where + 1 :]]
    parts = [part for group in groups if group for part in (text_of(fragment, group), ", ")]
    return joined("create index i on ", text_of(fragment, table), " (", *parts, "1)")


def _load(fragment: Fragment, tokens: Tokens) -> Fragment | None:
    """MySQL's LOAD DATA, as an INSERT of the columns that it names."""
    into = find(tokens, "TABLE", start=find(tokens, "INTO"))
    if into + 1 >= len(tokens):
        return None
    table, rest = dotted(tokens[into + 1 :])
    sets = next((n for n, t in enumerate(rest) if t.word == "SET" and rest[n - 1].word != "CHARACTER"), len(rest))
    opens = [n for n, token in enumerate(rest[:sets]) if token.word == "(" and rest[n - 1].word != "PARTITION"]
    listed = [*(entries(bracketed(rest[opens[-1] :])[0]) if opens else ()), *entries(rest[sets + 1 :])]
    names = [text_of(fragment, entry[:1]) for entry in listed if entry[0].word[0] != "@"]
    parts = [part for name in names for part in (" = null, ", name)][1:]
    rows = [" set ", *parts, " = null"] if names else [" default values"]
    return joined("insert into ", text_of(fragment, table), *rows)


def changed_table(tokens: Tokens) -> Tokens:
    """The name of the table that an INSERT, UPDATE, DELETE or MERGE changes, if this is one."""
    verb = find(tokens, *CHANGES)
    if not tokens or tokens[0].word not in (*CHANGES, "WITH") or verb + 1 >= len(tokens):
        return ()
    rest = skip(tokens[verb + 1 :], *_BEFORE_TARGET)
    if rest[0].word == "TOP":
        rest = skip(bracketed(rest[1:])[1], "PERCENT", *_BEFORE_TARGET)
    if not rest or rest[0].word in ("(", "ALL", "FIRST", "DIRECTORY", "LOCAL", "SET"):
        return ()
    name, rest = dotted(rest)
    subquery = find(rest, "SELECT", any_depth=True)
    for index, token in enumerate(rest[:-1]) if tokens[verb].word in ("UPDATE", "DELETE") else ():
        # It may be an alias from there. Until a subquery starts, a bracket that is left open makes no difference.
        if token.word in ("FROM", "JOIN", ",") and (not token.depth or index < subquery):
            table, alias = dotted(rest[index + 1 :])
            if [own.word for own in skip(alias, "AS")[:1]] == [own.word for own in name]:
                return table
    return name


def declared_table(spelling: Spelling, tokens: Tokens) -> tuple[plan.Write, list[Fragment]] | None:
    """A CREATE TABLE that only lists columns, and an UPDATE for each that is computed. None if it copies any."""
    header = _header(tokens) if tokens[0].word == "CREATE" else None
    if header is None or "table" not in header[0]:
        return None
    kind, name, rest = header
    rest = rest[3:] if [token.word for token in rest[:2]] == ["ON", "CLUSTER"] else rest
    if not rest or rest[0].word != "(" or _query_after(rest, "AS"):
        return None
    inside, options = bracketed(rest)
    columns = [entry for entry in entries(inside) if not is_constraint(entry)]
    partitioned = find(options, "PARTITIONED")
    if [token.word for token in options[partitioned + 1 : partitioned + 3]] == ["BY", "("]:
        keys = entries(bracketed(options[partitioned + 2 :])[0])
        columns += [entry for entry in keys if len(entry) > 1 and entry[1].word != "("]
    if not columns or any(entry[0].word == "LIKE" for entry in columns) or find(options, "INHERITS") < len(options):
        return None
    updates = [spelling.update(name, entry[:1], formula) for entry in columns if (formula := _formula(entry))]
    # As in `ddl`: what an INSERT by position skips.
    skips = {"tsql": ("IDENTITY", "AS"), "duckdb": ("AS",), "clickhouse": ("MATERIALIZED", "ALIAS")}.get(
        spelling.rules.name, ()
    )
    fixed = tuple(spelling.name(entry[0]) for entry in columns if find(entry, *skips, start=1) < len(entry))
    items = tuple(plan.Item(plan.Stored(spelling.type(entry[1:])), spelling.name(entry[0])) for entry in columns)
    target, origin = spelling.table(name), spelling.fragment.origin
    temporary = kind.startswith("temp") or target.parts[-1].startswith("#")
    query, end = plan.Select(None, items), origin(tokens[-1].end)
    write = plan.Write("define", target, query, (), origin(0), end, fixed=fixed, temporary=temporary, empty=True)
    return write, updates


def _formula(column: Tokens) -> Tokens:
    rest = column[find(column, "AS", "MATERIALIZED", "ALIAS", start=1) + 1 :]
    if not rest or rest[0].word in ("IDENTITY", "ROW"):
        return ()
    return rest[: find(rest, "PERSISTED", "STORED", "VIRTUAL", "NOT", "COMMENT", "CODEC", start=1)]


def _header(tokens: Tokens) -> tuple[str, Tokens, Tokens] | None:
    """The kind of thing that is created, its name, and what follows."""
    index = find(tokens, "TABLE", "VIEW")
    before = {token.word for token in tokens[:index]}
    if index + 1 >= len(tokens) or not before.isdisjoint(("AS", "ON", "RETURNS")):
        return None
    temporary = "temporary " * (not before.isdisjoint(("TEMP", "TEMPORARY", "VOLATILE")))
    return temporary + tokens[index].word.lower(), *dotted(skip(tokens[index + 1 :], "IF", "NOT", "EXISTS"))


def _query_after(tokens: Tokens, keyword: str | None) -> Tokens:
    """The first query outside brackets, without the `WITH CHECK OPTION` or the like that may follow it."""
    for index, token in enumerate(tokens[:-1]):
        if (
            token.depth == tokens[0].depth
            and keyword in (None, token.word)
            and skip(tokens[index + 1 :], "(")[0].word in _QUERY
        ):
            if tokens[index + 1].depth != token.depth:
                continue
            query = tokens[index + 1 :]
            trailer = find(query, *_TRAILERS, start=max(find(query, "FROM"), len(query) - 12, 1))
            hint = (
                trailer + 1 < len(query)
                and query[trailer].word == "WITH"
                and query[trailer + 1].word in ("(", "OFFSET", "ORDINALITY", "ROLLUP", "CUBE", "TIES")
            )
            return query if hint else query[:trailer]
    return ()
