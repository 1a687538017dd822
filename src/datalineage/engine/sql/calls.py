"""Calls of procedures. A T-SQL procedure's results are read as a table function's are."""

from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment, joined
from datalineage.engine.sql.tokens import Tokens, bracketed, dotted, entries, text_of

_NO_CALL = words("SELECT WITH INSERT UPDATE DELETE MERGE CREATE ALTER DROP RETURN (")


def is_bare_call(tokens: Tokens) -> bool:
    """PL/SQL calls a procedure by its name alone."""
    rest = dotted(tokens)[1]
    return tokens[0].word not in _NO_CALL and (not rest or (rest[0].word == "(" and not bracketed(rest)[1]))


def results(text: Fragment, call: Tokens) -> Fragment | None:
    """A query for what `exec [@status =] name ...` returns. None if a variable holds the name."""
    name = dotted(call[3:] if call[2:] and call[2].word == "=" else call[1:])[0]
    if not name or name[0].word.startswith("@") or name[0].word == "AS":
        return None
    return joined("select * from [exec]('", text_of(text, name), "')")


def outputs(parameters: Tokens) -> list[str]:
    """The variables that are marked OUTPUT, in a call or in a procedure's header."""
    parameters = bracketed(parameters)[0] if parameters and parameters[0].word == "(" else parameters
    marked = (entry for entry in entries(parameters) if any(token.word in ("OUT", "OUTPUT") for token in entry))
    variables = ([token.word.lower() for token in entry if token.word[0] == "@"] for entry in marked)
    return [names[-1] for names in variables if names]
