"""A check on the parser and on ourselves: which names in a query did lowering never look at?

sqlglot accepts some syntax by dropping it or by taking a column for something else. Any name that is
unaccounted for could be a read, so a change to a column of that name cannot be called safe.
"""

from collections.abc import Sequence

from sqlglot.tokenizer_core import Token, TokenType

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.sql.expressions import DATE_PART
from datalineage.engine.sql.lowering import Lowering

_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
# A name before one of these is a function, a parameter or a keyword; after one, a type, a key or a variable.
_BEFORE = (TokenType.L_PAREN, TokenType.FARROW, TokenType.COLON_EQ, TokenType.STRING)
_AFTER = (TokenType.DCOLON, TokenType.COLON, TokenType.PARAMETER, TokenType.ALIAS, TokenType.COLLATE)
_KEYWORDS = words(
    "at both by columns current first following for group groups ignore include last leading local matched next no "
    "nulls only others over passing preceding respect rows safe ties to trailing unbounded with within without zone"
)
# Words that are common names for a column, and keywords only after another.
_PHRASES = {
    "by": words("name position source target"),
    "for": words("json xml"),
    "no": words("data"),
    "with": words("data"),
}


def unaccounted(lowering: Lowering, tokens: Sequence[Token]) -> tuple[plan.Name, ...]:
    seen, origin, in_query = lowering.seen, lowering.fragment.origin, False
    found: dict[str, plan.Name] = {}
    for index, token in enumerate(tokens):
        kind = token.token_type
        if kind is TokenType.SELECT or kind is TokenType.SET or kind is TokenType.WHERE:
            in_query = True
        elif in_query and kind in _NAMES and token.start not in seen:
            word = token.text.lower()
            if word not in seen and not _is_syntax(word, tokens[index - 1], tokens[index + 1 : index + 2]):
                found.setdefault(word, plan.Name(word, token.text, origin(token.start), origin(token.end + 1)))
    return tuple(found.values())


def _is_syntax(word: str, before: Token, following: Sequence[Token]) -> bool:
    if word in _KEYWORDS or DATE_PART.fullmatch(word) or word in _PHRASES.get(before.text.lower(), ()):
        return True
    return before.token_type in _AFTER or any(token.token_type in _BEFORE for token in following)
