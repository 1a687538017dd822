"""Peel control flow off a script, leaving the statements that touch tables.

We do not follow branches: every statement counts as run. A query in a condition or an assignment
becomes a probe, on which the later statements depend.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from datalineage.engine.dialects import words
from datalineage.engine.sql.calls import is_bare_call, outputs, results
from datalineage.engine.sql.chains import unchained
from datalineage.engine.sql.fragment import Fragment, Replacement, joined
from datalineage.engine.sql.lexer import BATCH_END, STRING, lex
from datalineage.engine.sql.pieces import QUERY, Piece, invoked, probes
from datalineage.engine.sql.pipelines import pipeline_pieces
from datalineage.engine.sql.split import chunks, later_writes
from datalineage.engine.sql.strings import UNKNOWN, Strings, unquoted
from datalineage.engine.sql.tokens import Tokens, bracketed, dotted, entries, find, skip, text_of

_ROUTINES = words("PROCEDURE PROC FUNCTION MACRO")
_WRAPPERS = words("TASK PIPE PACKAGE EVENT TRIGGER")
_BEFORE_KIND = words("CREATE ALTER OR REPLACE TEMP TEMPORARY SECURE EDITIONABLE NONEDITIONABLE TABLE AGGREGATE")
_STATEMENTS = words("SELECT WITH INSERT UPDATE DELETE MERGE CREATE ALTER DROP")
_CONTROL = words("IF ELSIF ELSEIF WHILE WHEN CASE UNTIL FOR FOREACH")
_BLOCK_ENDS = words("IF LOOP WHILE FOR REPEAT CASE")
_SETTINGS = words("SEARCH_PATH SCHEMA CATALOG LOCAL SESSION")
_DECLARE_SECTIONS = words("postgres redshift oracle snowflake ansi")
_RUNS = (_STATEMENTS - set(QUERY)) | words("EXECUTE CALL COPY")
_PIPELINES = words("databricks spark ansi")
_MAX_BODY_DEPTH = 8


@dataclass
class Reader:
    dialect: str
    found: list[Piece] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    records: set[str] = field(default_factory=set)
    # A query for each OUTPUT parameter of the open routine.
    returned: list[Fragment] = field(default_factory=list)
    strings: Strings = field(default_factory=Strings)
    blocks: int = 0
    bodies: int = 0
    in_routine: bool = False
    declaring: bool = False

    def read(self, text: Fragment) -> list[Piece]:
        for tokens in chunks(lex(text.text, self.dialect), self.dialect):
            first = len(self.found)
            self._all(text, tokens)
            # Where a semicolon was forgotten, a write can pass for the rest of an assignment or a call.
            for index in later_writes(text, tokens):
                if not any(piece.covers(text.origin(tokens[index].start)) for piece in self.found[first:]):
                    self._all(text, tokens[index:])
        if self.returned and not self.bodies:
            self._leave(text)
        return self.found

    def _all(self, text: Fragment, tokens: Tokens) -> None:
        while tokens:
            tokens = self._peel(text, tokens)

    def _peel(self, text: Fragment, tokens: Tokens) -> Tokens:
        """Takes one construct off the front, and returns what is left."""
        first, second, third = [*(token.word for token in tokens[:3]), "", ""][:3]
        if first == "<<":
            return tokens[3:]
        if second == ":" and third not in (":", "NEW", "OLD") and first not in _CONTROL:  # a label
            return tokens[2:]
        if first in ("ELSE", "LOOP", "REPEAT", "EXCEPTION"):
            return tokens[1:]
        if first == "BEGIN":
            if second in ("TRAN", "TRANSACTION", "WORK", "ISOLATION") or not (second or self.dialect == "tsql"):
                return ()
            self.blocks, self.declaring = self.blocks + 1, False
            return tokens[2:] if second in ("TRY", "CATCH", "ATOMIC") else tokens[1:]
        if first == "DECLARE" and third == "HANDLER":
            return _after_conditions(tokens[4:])
        if (first, second) == ("ASYNC", "("):
            return bracketed(tokens[1:])[0]
        if first in _CONTROL:
            return self._control(text, tokens)
        if first == "FORALL":
            self.variables.add(second.lower())
            return tokens[find(tokens, *_STATEMENTS) :]
        if (kind := _kind(tokens)) is not None:
            return (self._routine if tokens[kind].word in _ROUTINES else self._wrapper)(text, tokens, kind)
        if first in ("EXECUTE", "EXEC", "PREPARE", "CALL") or (first, second) == ("RETURN", "QUERY"):
            return self._execute(text, tokens)

        if first == "END" and second not in _BLOCK_ENDS:
            self.blocks = max(self.blocks - 1, 0)
        if first in ("END", BATCH_END):
            if first == BATCH_END or not (self.blocks or self.bodies or self.dialect == "tsql"):
                self._leave(text)
        elif first == "DO" and (string := find(tokens, STRING)) < len(tokens):
            self._body(unquoted(text, tokens[string]))
        elif first == "PERFORM":
            self.found.append(Piece("probe", text_of(text, tokens).rewritten([(0, len(first), "select")])))
        elif first == "FETCH" and (into := find(tokens, "INTO")) < len(tokens):
            cursor, targets = tokens[find(tokens, "BULK", "INTO") - 1], tokens[into + 1 : find(tokens, "LIMIT")]
            self.found.append(Piece("fetch", text, [cursor.word.lower()], _names(targets)))
        elif self.dialect == "snowflake" and (links := list(unchained(text, tokens))):
            for link in links:
                self._all(link, lex(link.text, self.dialect))
        elif self.dialect in _PIPELINES and (pieces := pipeline_pieces(text, tokens)) is not None:
            self.found += pieces
        elif first == "INSERT" and self.dialect == "tsql" and (call := find(tokens, "EXEC", "EXECUTE")) < len(tokens):
            self._insert_results(text, tokens[:call], tokens[call:])
        elif self.dialect == "oracle" and self.blocks and not self.declaring and is_bare_call(tokens):
            self.found += probes(text, tokens[1:], self.records)
        elif not self._assignment(text, tokens):
            self._statement(text, tokens)
        return ()

    def _control(self, text: Fragment, tokens: Tokens) -> Tokens:
        end = find(tokens, "THEN", "LOOP", "DO", start=1)
        inside = list(probes(text, tokens[1:end], self.records))
        if (execute := find(tokens, "EXECUTE")) < end:
            first = len(self.found)
            self._execute(text, tokens[execute:end])
            self._fill(first, [tokens[1].word.lower()])
        elif tokens[0].word in ("FOR", "FOREACH") and len(tokens) > 3:
            name = tokens[1].word.lower()
            self.variables.add(name)
            if skip(tokens[3:], "(")[0].word in QUERY and inside:
                self.records.add(name)
                inside[0] = replace(inside[0], kind="record", into=[name])
            elif not inside:  # It may be a cursor.
                inside.append(Piece("fetch", text, [tokens[3].word.lower()], [name]))
        self.found += inside
        return tokens[end + 1 :]

    def _assignment(self, text: Fragment, tokens: Tokens) -> bool:
        """Declarations, assignments, and the statements that only steer a procedure."""
        said = [token.word for token in tokens[:5]]
        first, parts = said[0], [tokens]
        if first == "DECLARE" and "TABLE" in said[2:4]:  # A table variable is a temporary table.
            name = text.text[tokens[1].start : tokens[1].end].lstrip("@")
            edit = (0, tokens[said.index("TABLE", 2)].end - tokens[0].start, f"create table #{name}")
            self.found.append(Piece("statement", text_of(text, tokens).rewritten([edit]), ["CREATE", "TABLE"]))
            return True
        if first in ("DECLARE", "LET", "CURSOR") or (first == "SET" and _SETTINGS.isdisjoint(said[1:2])):
            self.declaring = self.declaring or (first == "DECLARE" and self.dialect in _DECLARE_SECTIONS)
            rest = skip(tokens[1:], "OR", "REPLACE", "VAR", "VARIABLE")
            parts = [rest] * bool(rest) if find(rest, *QUERY) < len(rest) else list(entries(rest))
        elif first in ("RETURN", "OPEN", "RAISE", "ASSERT", "PRINT", "EXIT"):
            if first == "OPEN" and (execute := find(tokens, "EXECUTE")) < len(tokens):
                self._execute(text, tokens[execute:])
            returned = first == "RETURN"
            inside = probes(text, tokens, self.records - {"new", "old"} if len(tokens) == 2 else self.records)
            self.found += (replace(piece, kind="statement") if returned else piece for piece in inside)
            return True
        elif first in _STATEMENTS or not (self.declaring or _assigns(tokens)):
            return False
        for part in parts:
            self._assign(text, part)
        return True

    def _assign(self, text: Fragment, tokens: Tokens) -> None:
        names = _names(bracketed(tokens)[0]) if tokens[0].word == "(" else [tokens[0].word.lower()]
        self.variables.update(names)
        sign = find(tokens, "=", ":=", "DEFAULT")
        if sign < len(tokens):
            self.strings.assign(tokens[0].word, text, tokens[sign + 1 :])
        value = skip(tokens[sign + 1 :], "ASYNC")
        if value[1:] and value[0].word == "(" and value[1].word in _RUNS and self.dialect == "snowflake":
            first = len(self.found)  # A result set can hold any statement.
            self._all(text, bracketed(value)[0])
            self._fill(first, names)
            return
        percent = find(tokens, "%")
        if 3 < percent < len(tokens) - 1 and tokens[percent + 1].word == "TYPE":  # `m raw.orders.amount%type`
            start = percent - 1
            while start > 2 and tokens[start - 1].word == ".":
                start -= 2
            if table := tokens[start : percent - 2]:
                head = f"select 1 from {text_of(text, table).text} where false order by "
                query = text_of(text, tokens[percent - 1 : percent]).rewritten([(0, 0, head)])
                self.found.append(Piece("probe", query, ["SELECT"]))
        whole = len(dotted(tokens)[0]) == 1 or tokens[0].word == "("
        inside = probes(text, tokens[whole:], self.records)
        self.found += (replace(piece, into=names * whole) for piece in inside)

    def _fill(self, first: int, names: list[str]) -> None:
        """The queries found since `first` put their results into these variables."""
        self.variables.update(names)
        for index, piece in enumerate(self.found[first:], first):
            if piece.kind == "dynamic":
                self.found[index] = replace(piece, into=names)
            elif piece.kind == "statement" and piece.words[0] in QUERY:
                self.found[index] = replace(piece, kind="probe", into=names)

    def _statement(self, text: Fragment, tokens: Tokens) -> None:
        said, offset = [token.word for token in tokens], tokens[0].start
        edits: list[Replacement] = []
        for index in (n for n, word in enumerate(said[:-3]) if word == "IDENTIFIER") if "IDENTIFIER" in said else ():
            argument = bracketed(tokens[index + 1 :])[0]
            if argument and (name := self.strings.constant(text, argument)):
                edits.append((argument[0].start - offset, argument[-1].end - offset, repr(name.text)))

        into = find(tokens, "INTO", start=find(tokens, "SELECT", "RETURNING"))
        targets = skip(tokens[into + 1 :], "STRICT")
        first = targets[0].word if targets else ""
        only_variables = self.dialect in ("oracle", "mysql", "snowflake") and first not in ("", "OUTFILE", "DUMPFILE")
        names: list[str] = []
        if first.lower() in self.variables or first[:1] in ("@", ":") or only_variables:
            rest = dotted(skip(targets, ":"))[1]
            while len(rest) > 1 and rest[0].word == ",":
                rest = dotted(skip(rest[1:], ":"))[1]
            listed = targets[: len(targets) - len(rest)]
            names, begin = _names(listed), into - 2 * (said[into - 1] == "COLLECT")
            edits.append((tokens[begin].start - offset, listed[-1].end - offset, " "))
        elif said[0] == "SELECT":
            items = entries(tokens[1 : find(tokens, "FROM")])
            pairs = (pair for item in items for pair in pairwise(token.word for token in item[:6]))
            names = [a.lower() for a, b in pairs if a[:1] == "@" and b in (":=", "=" * (self.dialect != "mysql"))]

        fragment = text_of(text, tokens).rewritten(sorted(edits))
        if not names or said[0] not in QUERY:
            self.found.append(Piece("statement", fragment, said))
        elif len(names) == 1 and said[1:3] == ["*", "INTO"]:
            self.records.add(names[0])
            self.found.append(Piece("record", fragment, said, names))
        else:
            self.found.append(Piece("probe", fragment, said, names))

    def _routine(self, text: Fragment, tokens: Tokens, kind: int) -> Tokens:
        rest = self._enter(text, tokens[kind + 1 :])
        start = find(rest, "AS", "IS", "BEGIN", "RETURN" if self.dialect != "oracle" else "AS")
        while 0 < start < len(rest) - 1 and rest[start - 1].word.startswith(("EXEC", "@")):
            start = find(rest, "AS", "IS", "BEGIN", start=start + 1)
        self.variables.update(token.word.lower() for token in rest[:start] if token.depth)
        self._returned_table(text, rest[:start])
        place = text.slice(tokens[kind].start, tokens[kind].start)
        self.returned = [joined(place, f"select {name}") for name in outputs(rest[:start])]
        body = rest[start + 1 :] if start < len(rest) and rest[start].word in ("AS", "IS") else rest[start:]
        body = body[1:] if [token.word for token in body[:2]] == ["R", STRING] else body
        language = next((b.word for a, b in pairwise(rest) if a.word == "LANGUAGE"), "SQL")
        if body and body[0].word == STRING:
            if language in ("SQL", "PLPGSQL", STRING):
                self._body(unquoted(text, body[0]))
            elif tokens[kind].word == "PROCEDURE":
                self.found.append(Piece("foreign", unquoted(text, body[0]), [language]))
        elif body[1:] and tokens[kind].word == "MACRO" and body[0].word == "TABLE":
            self.found.append(Piece("statement", text_of(text, body[1:]), ["SELECT"]))
        elif body[1:] and body[0].word == "(" and body[1].word in QUERY and tokens[kind].word == "FUNCTION":
            self.found.append(Piece("statement", text_of(text, bracketed(body)[0]), ["SELECT"]))
        elif body and (tokens[kind].word == "MACRO" or (body[0].word == "(" and tokens[kind].word == "FUNCTION")):
            end = find(body, "OPTIONS")
            self.found.append(Piece("expression", text_of(text, body[:end] or body)))
        else:
            return self._open_body(text, body)
        self._leave(text)
        return ()

    def _returned_table(self, text: Fragment, header: Tokens) -> None:
        """T-SQL's `returns @rows table (...)` declares a variable, which the body fills."""
        declared = header[find(header, "RETURNS") + 1 :]
        if declared[2:] and declared[0].word[0] == "@" and declared[1].word == "TABLE":
            name = text.slice(declared[0].start + 1, declared[0].end)
            columns = text_of(text, declared[2 : find(declared, ")") + 1])
            self.found.append(Piece("statement", joined("create table #", name, " ", columns), ["CREATE", "TABLE"]))
            self.found.append(Piece("statement", joined("select * from #", name), ["SELECT"]))

    def _wrapper(self, text: Fragment, tokens: Tokens, kind: int) -> Tokens:
        """A task, pipe or event is the statement that it runs, and a package is its routines."""
        if tokens[kind].word != "TRIGGER":
            return tokens[find(tokens, "AS", "IS", "DO") + 1 :]
        table, rest = dotted(tokens[find(tokens, "ON") + 1 :])
        start = find(rest, "AS", "ROW", "BEGIN", "DECLARE")
        if not table or start == len(rest) or find(rest, "EXECUTE") < len(rest):  # PostgreSQL's body is elsewhere.
            self._statement(text, tokens)
            if table and (call := rest[find(rest, "EXECUTE") + 2 :]):  # The table's rows depend on that function.
                prefix = f"delete from {text_of(text, table).text} where "
                self.found.append(Piece("statement", text_of(text, call).rewritten([(0, 0, prefix)]), ["DELETE"]))
            return ()
        self._enter(text, tokens[kind + 1 :])
        rows = text_of(text, table).rewritten([(0, 0, "select * from ")])
        for name in ("inserted", "deleted") if self.dialect == "tsql" else ():
            view = rows.rewritten([(0, 0, f"create temporary view {name} as ")])
            self.found.append(Piece("statement", view, ["CREATE", "VIEW"]))
        if self.dialect != "tsql":
            self.records.update(("new", "old"))
            self.found.append(Piece("record", rows, ["SELECT"], ["new", "old"]))
        body = rest[start + (rest[start].word in ("AS", "ROW")) :]
        if body and body[0].word == "WHEN":
            condition, body = bracketed(body[1:])
            self.found += probes(text, condition, self.records)
        return self._open_body(text, body)

    def _enter(self, text: Fragment, tokens: Tokens) -> Tokens:
        self._leave(text)
        name, rest = dotted(skip(tokens, "IF", "NOT", "EXISTS"))
        self.found.append(Piece("enter", text_of(text, name)))
        self.variables.update(("new", "old", name[-1].word.lower()))  # `my_function.my_argument`
        self.in_routine = True
        return rest

    def _open_body(self, text: Fragment, body: Tokens) -> Tokens:
        """A block goes on through the statements that follow. A lone statement ends the routine."""
        if self.dialect == "tsql" or (body and (self.dialect == "oracle" or body[0].word in ("BEGIN", "DECLARE"))):
            self.declaring = self.dialect == "oracle"
            return body
        self._all(text, body)
        if not self.blocks:
            self._leave(text)
        return ()

    def _leave(self, text: Fragment) -> None:
        if self.in_routine:
            self.found += (Piece("statement", query, ["SELECT"]) for query in self.returned)
            self.found.append(Piece("leave", text))
            self.returned = []
            self.records.clear()
        self.in_routine = self.declaring = False

    def _body(self, body: Fragment) -> None:
        tokens = lex(body.text, self.dialect)
        if self.bodies >= _MAX_BODY_DEPTH:
            self.found.append(Piece("dynamic", body))
        elif (
            self.in_routine
            and not self.bodies
            and tokens
            and find(tokens, "BEGIN", "RETURN", "TABLE", *_STATEMENTS) == len(tokens)
        ):
            self.found.append(Piece("expression", body))
        else:
            self.bodies += 1
            self.read(body)
            self.bodies -= 1
            self.declaring = False

    def _execute(self, text: Fragment, tokens: Tokens) -> Tokens:
        said = [token.word for token in tokens]
        if said[0] == "RETURN":
            return tokens[2:]
        if said[0] == "PREPARE" and (statement := find(tokens, "AS")) < len(tokens):
            return tokens[statement + 1 :]
        argument = self._executed(tokens)
        if "SP_RENAME" in said[:4]:
            self.found.append(Piece("statement", text_of(text, tokens), ["SP_RENAME"]))
        elif not argument and self.dialect == "tsql" and (rows := results(text, tokens)):
            if outputs(tokens):
                self.found.append(Piece("probe", rows, ["SELECT"]))
            if self.in_routine:  # Its rows go on to this procedure's caller.
                self.found.append(Piece("statement", rows, ["SELECT"]))
        self.found += probes(text, tokens[1:], self.records)
        if not argument and (said[0] == "CALL" or self.dialect in ("tsql", "oracle")):
            self.found += invoked(text, tokens)
        first = len(self.found)
        if constant := self.strings.constant(text, argument):
            self._body(constant)
        elif argument:
            known = self.strings.known_text(text, argument)
            self.found.append(Piece("dynamic", Fragment(known, lambda _: text.origin(tokens[0].start))))
        if targets := tokens[find(tokens, "INTO") + 1 :]:
            self._fill(first, _names(targets[: find(targets, "USING")]))
        return ()

    def _executed(self, tokens: Tokens) -> Tokens:
        """The expression that gives the SQL to run. A call has none."""
        said = [token.word for token in tokens[:6]]
        if said[0] == "PREPARE":
            return tokens[find(tokens, "FROM") + 1 :]
        if "SP_EXECUTESQL" in said:
            return next(entries(tokens[said.index("SP_EXECUTESQL") + 1 :]), ())
        if said[1:2] in (["IMMEDIATE"], ["("]) or (said[0] == "EXECUTE" and self.bodies and self.dialect != "tsql"):
            return tokens[1 + (said[1:2] == ["IMMEDIATE"]) : find(tokens, "USING", "INTO")]
        return ()

    def _insert_results(self, text: Fragment, insert: Tokens, call: Tokens) -> None:
        """T-SQL's INSERT ... EXEC."""
        head, argument = text_of(text, insert), self._executed(call)
        rows = self.strings.constant(text, argument) if argument else results(text, call)
        statements = list(chunks(lex(rows.text, self.dialect), self.dialect)) if rows else []
        if rows and len(statements) == 1 and statements[0][0].word == "SELECT":
            self.found.append(Piece("statement", joined(head, " ", text_of(rows, statements[0])), ["INSERT"]))
            return
        known = self.strings.known_text(text, argument)
        source = "" if "from" in known.lower().split() else f" from {UNKNOWN}"
        self.found.append(Piece("dynamic", joined(head, f" {known}{source}")))


def _after_conditions(tokens: Tokens) -> Tokens:
    """The statement in `declare exit handler for sqlstate '23000', not found <statement>`."""
    while (tokens := skip(tokens, "NOT", "SQLSTATE", "VALUE")[1:]) and tokens[0].word == ",":
        tokens = tokens[1:]
    return tokens


def _assigns(tokens: Tokens) -> bool:
    return any(token.word in (":=", "=", "[") for token in dotted(tokens)[1][:1])


def _names(tokens: Tokens) -> list[str]:
    return [entry[-1].word.lower() for entry in entries(tokens)]


def _kind(tokens: Tokens) -> int | None:
    """Where a word such as PROCEDURE or TASK stands, if this opens one."""
    definer = len(tokens) > 1 and tokens[1].word == "DEFINER"
    for index, token in enumerate(tokens[:12]):
        if token.word in _ROUTINES or (token.word in _WRAPPERS and tokens[0].word == "CREATE"):
            named = index + 2 < len(tokens) and tokens[index + 1].word != "("
            return (
                index
                if named and (not index or tokens[index - 1].word != "TABLE" or token.word == "FUNCTION")
                else None
            )
        if token.word == "VIEW" or (token.word not in _BEFORE_KIND and not definer):
            break
    return None
