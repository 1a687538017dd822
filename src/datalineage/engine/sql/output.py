"""T-SQL's `OUTPUT ... INTO t (a, b)`, whose target the parser can read only if it is one bare name."""

import re

from msgspec.structs import replace

from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.lexer import lex
from datalineage.engine.sql.lowering import Into
from datalineage.engine.sql.tokens import CHANGES, Spelling, column_list, dotted, entries, find

_SIGN = re.compile(r"\boutput\s", re.I)


def without_into(spelling: Spelling) -> tuple[Fragment, Into | None]:
    """The statement without that target, and the target."""
    text = spelling.fragment
    if spelling.rules.name not in ("tsql", "ansi") or not _SIGN.search(text.text):
        return text, None
    tokens = lex(text.text, spelling.rules.name)
    output = find(tokens, "OUTPUT", start=find(tokens, *CHANGES))
    into = find(tokens, "INTO", "FROM", "SELECT", start=output)
    if into + 1 >= len(tokens) or tokens[into].word != "INTO":
        return text, None
    name, rest = dotted(tokens[into + 1 :])
    columns, rest = column_list(rest)
    table = spelling.table(name)
    if table.parts[0].startswith("@"):  # A table variable is a temporary table.
        table = replace(table, keys=(f"#{table.keys[0][1:]}",), parts=(f"#{table.parts[0][1:]}",))
    cut = (tokens[into].start, rest[0].start if rest else len(text.text), " ")
    return text.rewritten([cut]), (table, tuple(spelling.name(entry[0]) for entry in entries(columns)))
