"""Snowflake's `a ->> b`, where `from $1` reads the result of the statement before."""

from collections.abc import Iterator

from datalineage.engine.sql.fragment import Fragment, Replacement
from datalineage.engine.sql.pieces import QUERY
from datalineage.engine.sql.tokens import Tokens, places, skip, text_of

_CLAUSES = ("SELECT", "FROM", "JOIN", "USING", "WHERE", "BY", "SET")


def unchained(text: Fragment, tokens: Tokens) -> Iterator[Fragment]:
    """Each statement of a chain, with its queries as temporary views. Nothing if this is no chain."""
    arrows = [index for index in places(tokens, "-", ">>") if not tokens[index].depth]
    links = [tokens[start + 2 : end] for start, end in zip([-2, *arrows], [*arrows, len(tokens)], strict=True)]
    results: list[str] = []
    for link in links if arrows and all(links) else ():
        offset = link[0].start
        is_query = skip(link, "(")[0].word in QUERY and link is not links[-1]
        name = f"result_at_{text.origin(offset)}" if is_query else "table(result_scan(last_query_id()))"
        edits: list[Replacement] = [(0, 0, f"create temporary view {name} as ")] * is_query
        for index in places(link[:-1], "$"):
            number = link[index + 1]
            if number.word.isdecimal() and 0 < int(number.word) <= len(results) and _is_table(link, index):
                edits.append((link[index].start - offset, number.end - offset, results[-int(number.word)]))
        results.append(name)
        yield text_of(text, link).rewritten(edits)


def _is_table(tokens: Tokens, index: int) -> bool:
    """Anywhere else, `$1` is a column."""
    before = (token for token in reversed(tokens[:index]) if token.depth <= tokens[index].depth)
    clause = next((token for token in before if token.word in _CLAUSES or token.depth < tokens[index].depth), None)
    return (
        clause is not None and clause.word in ("FROM", "JOIN", "USING") and tokens[index - 1].word in (clause.word, ",")
    )
