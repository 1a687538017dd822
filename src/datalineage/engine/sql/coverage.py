"""A check on the parser and on ourselves: which names in a query did lowering never look at?

sqlglot accepts some syntax by dropping it or by taking a column for something else. Any name that is
unaccounted for could be a read, so a change to a column of that name cannot be called safe.
"""

from collections.abc import Sequence

from sqlglot.tokens import Token, TokenType

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.sql.expressions import DATE_PART
from datalineage.engine.sql.lowering import Lowering

_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
# A name before one of these is a function or a parameter; after one, a type, a path's key or a variable.
_BEFORE = (TokenType.L_PAREN, TokenType.FARROW, TokenType.COLON_EQ)
_AFTER = (TokenType.DCOLON, TokenType.COLON, TokenType.PARAMETER, TokenType.ALIAS, TokenType.COLLATE)
_KEYWORDS = words(
    "at both by columns passing safe current data first following for group groups ignore include json last leading local matched name "
    "next no nulls of only option others over path position preceding respect rows source target ties time to "
    "trailing type unbounded value with within without xml zone"
)


def unaccounted(lowering: Lowering, tokens: Sequence[Token]) -> tuple[plan.Name, ...]:
    seen, found, in_query = lowering.seen, {}, False
    for index, token in enumerate(tokens):
        kind = token.token_type
        if kind is TokenType.SELECT or kind is TokenType.SET or kind is TokenType.WHERE:
            in_query = True
        elif in_query and kind in _NAMES and token.start not in seen:
            word = token.text.lower()
            if word in seen or word in _KEYWORDS or DATE_PART.fullmatch(word) or tokens[index - 1].token_type in _AFTER:
                continue
            if index + 1 == len(tokens) or tokens[index + 1].token_type not in _BEFORE:
                origin = lowering.fragment.origin
                found.setdefault(word, plan.Name(word, token.text, origin(token.start), origin(token.end + 1)))
    return tuple(found.values())
