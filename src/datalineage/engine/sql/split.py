"""Cut a script into statements."""

import re
from collections.abc import Iterator, Sequence

from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment, Replacement
from datalineage.engine.sql.lexer import BATCH_END, Token
from datalineage.engine.sql.tokens import CHANGES

_DELIMITER = re.compile(r"^[ \t]*delimiter[ \t]+(\S+)[ \t\r]*$", re.I | re.M)
_PSQL_COPY = re.compile(r"^[ \t]*(\\)copy\b[^\n]*()$", re.I | re.M)
_WRITE = re.compile(
    r"(?:INSERT|MERGE) (?:INTO|OVERWRITE) |DELETE FROM |UPDATE .+ SET |CREATE (?:\w+ ){0,3}(?:TABLE|VIEW) (?!TO |ON |,)"
)
_OPENERS = CHANGES | words("SELECT WITH CREATE ALTER DROP TRUNCATE GRANT")
_TSQL_STARTS = CHANGES | words(
    "SELECT WITH CREATE ALTER DROP TRUNCATE SET DECLARE EXEC EXECUTE IF ELSE WHILE BEGIN END PRINT RETURN USE COMMIT "
    "ROLLBACK RAISERROR THROW OPEN CLOSE FETCH DEALLOCATE GRANT REVOKE DENY WAITFOR BREAK CONTINUE GOTO DBCC BULK"
)


def with_semicolons(fragment: Fragment) -> Fragment:
    """Undoes MySQL's `DELIMITER $$`, and its versioned comments, and ends psql's one-line `\\copy`."""
    if "/*!" in fragment.text:  # mysqldump wraps a view's definition in comments that MySQL runs.
        wrapped = re.finditer(r"/\*!\d{5}(.*?)\*/", fragment.text, re.S)
        fragment = fragment.rewritten(
            [e for m in wrapped for e in ((m.start(), m.start(1), " "), (m.end(1), m.end(), " "))]
        )
    text = fragment.text
    marks = list(_DELIMITER.finditer(text))
    replacements: list[Replacement] = []
    for mark, following in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
        replacements.append((mark.start(), mark.end(), ""))
        found = re.compile(re.escape(mark[1])).finditer(text, mark.end(), following)
        replacements += [(match.start(), match.end(), ";") for match in found]
    for match in () if marks else _PSQL_COPY.finditer(text):
        replacements += [(*match.span(1), ""), (*match.span(2), "\n;")]
    return fragment.rewritten(replacements)


def chunks(tokens: Sequence[Token], dialect: str) -> Iterator[Sequence[Token]]:
    """Each statement's tokens. The end of a batch is a chunk of its own."""
    start = 0
    for index, token in enumerate([*tokens, Token(";", 0, 0, 0)]):
        if token.word == ";" or token.word == BATCH_END:
            if start < index:
                yield from _unterminated(tokens[start:index]) if dialect == "tsql" else [tokens[start:index]]
            if token.word == BATCH_END:
                yield [token]
            start = index + 1


def run_together(fragment: Fragment, tokens: Sequence[Token]) -> Fragment:
    """Puts in the semicolons that a file which is run by hand, a statement at a time, tends to lack."""
    starts = (chunk[0] for chunk in list(_unterminated(tokens))[1:])
    cuts = [t.start for t in starts if t.word in _OPENERS and fragment.text[t.start - 1] == "\n"]
    return fragment.rewritten([(cut, cut, ";") for cut in cuts])


def later_writes(fragment: Fragment, tokens: Sequence[Token]) -> Iterator[int]:
    """Where a line, other than the first, opens a statement that writes a table."""
    for index, token in enumerate(tokens[1:], 1):
        if token.word in _OPENERS and not token.depth and "\n" in fragment.text[tokens[index - 1].end : token.start]:
            said = " ".join(later.word for later in tokens[index : index + 12])
            if _WRITE.match(said):
                yield index


def _unterminated(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """T-SQL needs no semicolons: a statement ends where a keyword cannot continue it."""
    start = cases = 0
    seen: list[str] = []
    for index, token in enumerate(tokens):
        word = token.word
        if token.depth:
            continue
        if word == "CASE" or (cases and word in ("END", "ELSE")):
            cases += (word == "CASE") - (word == "END")
        elif word in _TSQL_STARTS or word == "VALUES":
            if index > start and word != "VALUES" and not _continues(tokens, index, seen):
                yield tokens[start:index]
                start, seen = index, []
            if word != "WITH" or _starts_cte(tokens, index):
                seen.append(word)
    yield tokens[start:]


def _continues(tokens: Sequence[Token], index: int, seen: list[str]) -> bool:
    word, before = tokens[index].word, tokens[index - 1].word
    after = tokens[index + 1].word if index + 1 < len(tokens) else ""
    last = seen[-1] if seen else ""
    if before in (".", ",", "OR", "FOR", "GRANT", "DENY", "REVOKE", "AFTER", "OF", "WITH", "BULK") or after == "JOIN":
        return True
    if word == "SELECT":
        return before in ("UNION", "ALL", "EXCEPT", "INTERSECT", "AS", "RETURN") or last in ("WITH", "INSERT")
    if word in CHANGES:
        return last == "WITH" or before == "THEN" or (before == "ON" and seen[0] in ("CREATE", "ALTER"))
    if word == "WITH":
        return before in ("AS", "RETURN") or not _starts_cte(tokens, index)
    if word == "SET":
        return last == "UPDATE" or before == "DELETE" or (last == "ALTER" and after in ("(", "DEFAULT"))
    if word in ("EXEC", "EXECUTE"):
        return last == "INSERT"
    if word in ("ALTER", "DROP"):
        return after in ("COLUMN", "CONSTRAINT")
    if word == "IF":
        return last == "DROP" and after == "EXISTS" and tokens[index - 2].word == "DROP"
    return word == "FETCH" and before in ("ROW", "ROWS")


def _starts_cte(tokens: Sequence[Token], index: int) -> bool:
    following = [token.word for token in tokens[index + 1 : index + 400] if not token.depth][:5]
    return following[1:3] == ["AS", "("] or following[1:5] == ["(", ")", "AS", "("]
