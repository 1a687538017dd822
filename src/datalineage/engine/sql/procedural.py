"""Peel control flow off a script, leaving the statements that touch tables.

We do not follow branches: every statement counts as run. A query in a condition or an assignment
becomes a probe, on which the later statements depend.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from datalineage.engine.dialects import words
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.lexer import BATCH_END, QUOTED, STRING, Token, lex
from datalineage.engine.sql.split import chunks
from datalineage.engine.sql.tokens import Tokens, dotted, find, skip, text_of

_ROUTINES = words("PROCEDURE PROC FUNCTION MACRO")
_BEFORE_KIND = words("CREATE ALTER OR REPLACE TEMP TEMPORARY SECURE EDITIONABLE NONEDITIONABLE TABLE AGGREGATE")
_STATEMENTS = words("SELECT WITH INSERT UPDATE DELETE MERGE CREATE ALTER DROP")
_QUERY = ("SELECT", "WITH")
_BLOCK_ENDS = words("IF LOOP WHILE FOR REPEAT CASE")
_MAX_BODY_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Piece:
    """`words` are a statement's tokens. `dynamic` text is what is known of SQL built at run time."""

    kind: Literal["statement", "probe", "expression", "dynamic", "foreign", "enter", "leave"]
    fragment: Fragment
    words: Sequence[str] = ()


@dataclass
class Reader:
    dialect: str
    variables: set[str] = field(default_factory=set)
    strings: dict[str, list[str]] = field(default_factory=dict)
    blocks: int = 0
    in_routine: bool = False
    declaring: bool = False
    bodies: int = 0

    def pieces(self, fragment: Fragment) -> Iterator[Piece]:
        for chunk in chunks(lex(fragment.text, self.dialect), self.dialect):
            tokens: Tokens = chunk
            while tokens:
                found: list[Piece] = []
                tokens = self._peel(fragment, tokens, found)
                yield from found

    def _peel(self, text: Fragment, tokens: Tokens, found: list[Piece]) -> Tokens:
        """Takes one construct off the front, and returns what is left."""
        first, second = tokens[0].word, tokens[1].word if len(tokens) > 1 else ""
        if first == BATCH_END:
            self._leave(text, found)
            return ()
        if first == "<<":
            return tokens[3:]
        if second == ":" and [token.word for token in tokens[2:3]] != [":"]:  # a label
            return tokens[2:]
        if first == "BEGIN":
            if second in ("TRAN", "TRANSACTION", "WORK", "ISOLATION") or not (second or self.dialect == "tsql"):
                return ()
            self.blocks, self.declaring = self.blocks + 1, False
            return tokens[2:] if second in ("TRY", "CATCH", "ATOMIC") else tokens[1:]
        if first == "END":
            if second not in _BLOCK_ENDS:
                self.blocks = max(self.blocks - 1, 0)
                if not self.blocks and not self.bodies and self.dialect != "tsql":
                    self._leave(text, found)
            return ()
        if first in ("ELSE", "LOOP", "REPEAT", "EXCEPTION"):
            return tokens[1:]
        if first in ("IF", "ELSIF", "ELSEIF", "WHILE", "WHEN", "CASE", "UNTIL", "FOR", "FOREACH"):
            return self._control(text, tokens, found)
        if (kind := _routine_kind(tokens)) is not None:
            return self._routine(text, tokens, kind, found)
        if first == "CREATE" and (body := _after_header(tokens)) is not None:
            return body
        if first == "DO" and (string := find(tokens, STRING)) < len(tokens):
            self._body(_unquoted(text, tokens[string]), found)
        elif first in ("EXECUTE", "EXEC", "PREPARE", "CALL") or (first, second) == ("RETURN", "QUERY"):
            return self._execute(text, tokens, found)
        elif first == "PERFORM":
            found.append(Piece("probe", text_of(text, tokens).rewritten([(0, len(first), "select")])))
        elif not self._assignment(text, tokens, found):
            found.append(self._statement(text, tokens))
        return ()

    def _control(self, text: Fragment, tokens: Tokens, found: list[Piece]) -> Tokens:
        end = find(tokens, "THEN", "LOOP", "DO", start=1)
        if tokens[0].word in ("FOR", "FOREACH") and len(tokens) > 1:
            self.variables.add(tokens[1].word.lower())
        if (execute := find(tokens, "EXECUTE")) < end:
            self._execute(text, tokens[execute:end], found)
        else:
            found += _probes(text, tokens[1:end])
        return tokens[end + 1 :]

    def _assignment(self, text: Fragment, tokens: Tokens, found: list[Piece]) -> bool:
        """Declarations, assignments, and the statements that only steer a procedure."""
        said = [token.word for token in tokens[:4]]
        first, names = said[0], tokens[:1]
        if first == "DECLARE":
            if "TABLE" in said[2:]:  # A table variable is a temporary table.
                at = tokens[said.index("TABLE", 2)]
                name = text.text[tokens[1].start : tokens[1].end]
                edit = (0, at.end - tokens[0].start, f"create table #{name.lstrip('@')}")
                found.append(Piece("statement", text_of(text, tokens).rewritten([edit]), ["CREATE", "TABLE"]))
                return True
            self.declaring = self.dialect in ("postgres", "redshift", "oracle", "snowflake", "ansi")
            names = [b for a, b in zip(tokens, tokens[1:], strict=False) if a.word in ("DECLARE", ",") and not a.depth]
        elif first in ("LET", "SET") and said[1:2] not in (
            ["SEARCH_PATH"],
            ["SCHEMA"],
            ["CATALOG"],
            ["LOCAL"],
            ["SESSION"],
        ):
            names = tokens[1:2]
        elif first in ("RETURN", "OPEN", "RAISE", "ASSERT", "PRINT", "EXIT", "CURSOR"):
            names = tokens[1:2] if first == "CURSOR" else ()
        elif first in _STATEMENTS or not (self.declaring or ":=" in said or said[1:2] == ["="]):
            return False
        for name in names:
            self.variables.add(name.word.lower())
            if find(tokens, STRING, any_depth=True) < len(tokens):
                self.strings.setdefault(name.word, []).append(self._known_text(text, tokens[2:]))
        if first == "OPEN" and (execute := find(tokens, "EXECUTE")) < len(tokens):
            self._execute(text, tokens[execute:], found)
        found += _probes(text, tokens, "statement" if first == "RETURN" else "probe")
        return True

    def _statement(self, text: Fragment, tokens: Tokens) -> Piece:
        fragment, said = text_of(text, tokens), [token.word for token in tokens]
        into = find(tokens, "INTO", start=find(tokens, "SELECT", "RETURNING"))
        variable = said[into + 1] if into + 1 < len(said) else ""
        if (
            variable.lower() in self.variables
            or variable in ("STRICT", ":")
            or variable[:1] == "@"
            or (variable and self.dialect in ("oracle", "mysql", "snowflake"))
        ):
            begin, end = into - 2 * (said[into - 1] == "COLLECT"), find(tokens, "FROM", start=into)
            span = (tokens[begin].start - tokens[0].start, tokens[end - 1].end - tokens[0].start, " ")
            return Piece("probe" if said[0] in _QUERY else "statement", fragment.rewritten([span]), said)
        if said[0] == "SELECT" and any(
            a[:1] == "@" and b in ("=", ":=") for a, b in zip(said[1:5], said[2:6], strict=False)
        ):
            return Piece("probe", fragment, said)
        return Piece("statement", fragment, said)

    def _routine(self, text: Fragment, tokens: Tokens, kind: int, found: list[Piece]) -> Tokens:
        self._leave(text, found)
        name, rest = dotted(skip(tokens[kind + 1 :], "IF", "NOT", "EXISTS"))
        last = len(tokens) - len(rest) - 1
        found.append(Piece("enter", text_of(text, name)))
        self.in_routine = True

        start = find(tokens, "AS", "IS", "BEGIN", "RETURN" if self.dialect != "oracle" else "AS", start=last + 1)
        while 0 < start < len(tokens) - 1 and (
            tokens[start - 1].word in ("EXECUTE", "EXEC") or tokens[start - 1].word[:1] == "@"
        ):
            start = find(tokens, "AS", "IS", "BEGIN", start=start + 1)
        self.variables.update(token.word.lower() for token in tokens[last + 1 : start] if token.depth)
        self.variables.update(("new", "old"))
        body = tokens[start + 1 :] if start < len(tokens) and tokens[start].word in ("AS", "IS") else tokens[start:]
        body = body[1:] if [token.word for token in body[:2]] == ["R", STRING] else body
        language = next((b.word for a, b in zip(tokens, tokens[1:], strict=False) if a.word == "LANGUAGE"), "SQL")
        if body and body[0].word == STRING:
            if language in ("SQL", "PLPGSQL", STRING):
                self._body(_unquoted(text, body[0]), found)
            elif tokens[kind].word == "PROCEDURE":
                found.append(Piece("foreign", _unquoted(text, body[0]), [language]))
        elif body and body[0].word == "(" and tokens[kind].word != "PROCEDURE":
            found.append(Piece("expression", text_of(text, body[: find(body, ")") + 1])))
        elif body and tokens[kind].word == "MACRO":
            table = body[0].word == "TABLE"
            found.append(Piece("statement" if table else "expression", text_of(text, body[table:] or body), ["SELECT"]))
        elif body or self.dialect == "tsql":
            self.declaring = self.dialect in ("oracle", "snowflake") and body[0].word != "BEGIN"
            if self.dialect in ("oracle", "tsql") or body[0].word in ("BEGIN", "DECLARE"):
                return body
            while body:  # A body of one statement ends with it.
                body = self._peel(text, body, found)
        self._leave(text, found)
        return ()

    def _leave(self, text: Fragment, found: list[Piece]) -> None:
        if self.in_routine:
            found.append(Piece("leave", text))
        self.in_routine = self.declaring = False

    def _body(self, body: Fragment, found: list[Piece]) -> None:
        if self.bodies >= _MAX_BODY_DEPTH:
            found.append(Piece("dynamic", body))
            return
        self.bodies += 1
        tokens = lex(body.text, self.dialect)
        if self.in_routine and tokens and find(tokens, "BEGIN", "RETURN", *_STATEMENTS) == len(tokens):
            found.append(Piece("expression", body))
        else:
            found += self.pieces(body)
        self.bodies -= 1
        self.declaring = False

    def _execute(self, text: Fragment, tokens: Tokens, found: list[Piece]) -> Tokens:
        said = [token.word for token in tokens]
        if said[0] == "RETURN":
            return tokens[2:]
        if said[0] == "PREPARE" and (statement := find(tokens, "AS")) < len(tokens):
            return tokens[statement + 1 :]
        if "SP_RENAME" in said[:4]:
            found.append(Piece("statement", text_of(text, tokens), ["SP_RENAME"]))
            return ()
        if said[0] == "PREPARE":
            argument = tokens[find(tokens, "FROM") + 1 :]
        elif "SP_EXECUTESQL" in said[:6]:
            argument = tokens[said.index("SP_EXECUTESQL") + 1 :]
            argument = argument[: find(argument, ",")]
        elif said[1:2] in (["IMMEDIATE"], ["("]) or (said[0] == "EXECUTE" and self.bodies and self.dialect != "tsql"):
            argument = tokens[1 + (said[1:2] == ["IMMEDIATE"]) : find(tokens, "USING", "INTO")]
        else:  # A call: the procedure is judged where it is defined.
            found += _probes(text, tokens[1:])
            return ()
        inner = [token for token in argument if token.word not in ("(", ")")]
        if len(inner) == 1 and inner[0].word == STRING:
            self._body(_unquoted(text, inner[0]), found)
        else:
            known = self._known_text(text, argument)
            found.append(Piece("dynamic", Fragment(known, lambda _: text.origin(tokens[0].start))))
            found += _probes(text, argument)
        return ()

    def _known_text(self, text: Fragment, tokens: Tokens) -> str:
        """A string expression, with a placeholder for each part that is only known at run time."""
        parts: list[str] = []
        formatted = find(tokens, "FORMAT", any_depth=True) < find(tokens, STRING, any_depth=True)
        for token in tokens:
            if formatted and parts and token.word == ",":  # The arguments go where the pattern says.
                arguments = (other for other in tokens if other.start > token.start and other.word == STRING)
                return " ".join(["".join(parts), *(_unquoted(text, other).text for other in arguments)])
            if token.word == STRING:
                parts.append(re.sub(r"%(?:\d+\$)?[IsLdtT]", "${?}", _unquoted(text, token).text))
            elif token.word in self.strings:
                parts.append(" ".join(self.strings[token.word])[:100_000])
            elif parts and (token.word == QUOTED or token.word[-1].isalnum()) and parts[-1] != "${?}":
                parts.append("${?}")
        return "".join(parts)


def _unquoted(text: Fragment, token: Token) -> Fragment:
    raw = text.text[token.start : token.end]
    prefix = raw[0] in "nNeE"
    if raw[0] == "$":
        size = raw.index("$", 1) + 1
    else:
        size = 3 if len(raw) >= 6 and raw[:3] in ('"""', "'''") and raw.endswith(raw[:3]) else 1
    inner = text.slice(token.start + prefix + size, token.end - size)
    if raw[0] == "$" or size == 3:
        return inner
    return inner.rewritten([(*match.span(), "'") for match in re.finditer(r"''|\\'", inner.text)])


def _probes(text: Fragment, tokens: Tokens, kind: Literal["probe", "statement"] = "probe") -> Iterator[Piece]:
    """The queries inside an expression."""
    index = 0
    while index < len(tokens):
        if tokens[index].word in _QUERY:
            depth, end = tokens[index].depth, index
            while end < len(tokens) and tokens[end].depth >= depth:
                end += 1
            if any(token.word == "FROM" for token in tokens[index:end]):
                yield Piece(kind, text_of(text, tokens[index:end]), ["SELECT"])
            index = end
        index += 1


def _routine_kind(tokens: Tokens) -> int | None:
    """Where the word PROCEDURE or FUNCTION stands, if this opens one."""
    definer = len(tokens) > 1 and tokens[1].word == "DEFINER"
    for index, token in enumerate(tokens[:12]):
        if token.word in _ROUTINES:
            return index if index + 2 < len(tokens) and tokens[index + 1].word != "(" else None
        if token.word == "VIEW" or (token.word not in _BEFORE_KIND and not definer):
            break
    return None


def _after_header(tokens: Tokens) -> Tokens | None:
    """The statement that a Snowflake task or pipe runs, or what an Oracle package holds."""
    head = [token.word for token in tokens[1:5] if token.word not in ("OR", "REPLACE", "EDITIONABLE")]
    if head[:1] in (["TASK"], ["PIPE"], ["PACKAGE"]):
        return tokens[find(tokens, "AS", "IS") + 1 :]
    return None
