"""A statement without its data: no comments, and blanks for its values."""

import re
from hashlib import blake2b
from typing import NamedTuple

from datalineage.engine.dialects import words
from datalineage.engine.sql.lexer import QUOTED, STRING, Token, lex
from datalineage.sources.observed.history.literals import Bracket, is_code, is_needed

_NUMBER = re.compile(r"0x[\da-f]+|\d[\d_]*(?:\.\d*)?(?:e[+-]?\d+)?(?![\w.])", re.I)
_STRING = re.compile(r"""[en]?(\$\w*\$|'''(?!')|\"\"\"|['"])(.*)\1""", re.I | re.S)
# As long as a postcode or an account's number.
_LONGEST_PLAIN_NUMBER = 4
_CUT_MARK = re.compile(r"(?:\.\.\.|…|[<\[(]truncated[>\])])+\s*\Z", re.I)
_UNFINISHED = words(". = ( SELECT FROM WHERE AND OR JOIN BY AS WHEN THEN UNION")
_ENDS_POSITIONS = words("LIMIT OFFSET HAVING QUALIFY UNION SELECT WINDOW FETCH ROWS RANGE ;")
_BEFORE_VALUE = words("( [ , = < > + - * / SELECT WHERE AND OR THEN ELSE WHEN BETWEEN ARRAY IN")
# pg_stat_statements puts a parameter where only a string can stand: `date $1`.
_BEFORE_STRING = words("DATE TIME TIMESTAMP TIMESTAMPTZ ZONE JSON JSONB UUID TEXT NUMERIC BOOLEAN INET ESCAPE")
# In these a statement is one letter for each token: a Constant, In, Values, a bracket, a comma or something else.
_LIST = re.compile(r"(?:I\(|\[)c(?:,c)*+(?=[)\]])")
_ROW = r"\((?:c|,|t)++\)"
_ROWS = re.compile(rf"V({_ROW})((?:,{_ROW})*+)")
_LETTERS = {"IN": "I", "VALUES": "V", "NULL": "t", "TRUE": "t", "FALSE": "t", "DEFAULT": "t"} | {m: m for m in "()[],"}
_DEEPEST_CODE = 4
_CLAUSE = re.compile(r"\b(?:from|join|where|set|values|select)\s", re.I)
_NAME = re.compile(r"[A-Za-z_][\w.$]*")
_UNKNOWN_TEXT = "unknown_text"


class Shape(NamedTuple):
    """Statements with the same `key` differ only in their values, comments, spacing and the case of their words."""

    key: bytes
    text: str
    truncated: bool


def shape_of(sql: str, dialect: str, truncated: bool = False, depth: int = 0) -> Shape:
    sql = sql.replace("\0", " ").encode(errors="replace").decode()
    if cut := _CUT_MARK.search(sql, max(len(sql) - 40, 0)):
        sql = sql[: cut.start()]
    tokens, unclosed = _tokens(sql, dialect)
    if unclosed and not dialect and "\\'" in sql:  # It may be a dialect in which a backslash escapes a quote.
        tokens, unclosed = _tokens(sql, "redshift")
    while tokens and tokens[-1].word == ";":
        tokens.pop()
    blanker = _Blanker(sql, tokens, dialect, depth)
    blanker.run()
    last = tokens[-1].word if tokens else ""
    unfinished = last in _UNFINISHED or (last == "," and dialect != "bigquery") or len(blanker.inside) > 1
    truncated = truncated or unclosed or unfinished or bool(cut and tokens and tokens[-1].end >= len(sql.rstrip()))
    key = blake2b(f"{truncated} {' '.join(filter(None, blanker.keys))}".encode(), digest_size=16).digest()
    return Shape(key, "".join(blanker.texts).strip(), truncated)


def _tokens(sql: str, dialect: str) -> tuple[list[Token], bool]:
    """They stop short of a quote or a comment that is never closed, since what follows it is not code."""
    tokens = lex(sql, dialect)
    for index, (word, start, end, _) in enumerate(tokens):
        if (word in (QUOTED, "`") and end - start == 1) or (word == STRING and not _STRING.fullmatch(sql, start, end)):
            return tokens[:index], True
    return tokens, False


class _Blanker:
    """`texts`, `keys` and `letters` have one entry for each word or value."""

    def __init__(self, sql: str, tokens: list[Token], dialect: str, depth: int) -> None:
        self.sql, self.tokens, self.dialect, self.depth = sql, tokens, dialect, depth
        self.texts: list[str] = []
        self.keys: list[str] = []
        self.letters: list[str] = []
        self.said: list[str] = []
        self.inside = [Bracket("")]
        # How deep the GROUP BY or ORDER BY is, in which a number is a column's position.
        self.positions = 0
        # The SQL that this statement's strings have put together so far.
        self.built = ""

    def run(self) -> None:
        sql, position = self.sql, 0
        for index, (word, start, end, _) in enumerate(self.tokens):
            if start < position:
                continue
            space = sql[position:start]
            if space.strip(" \t\n"):
                space = "\n" if "\n" in space else " "
            value = self._value(index) if word[0] in "'$-0123456789" else None
            if value:
                text, key, end = value
                word = STRING if word == STRING else "0"
            else:
                text = sql[start:end]
                key = text if word == QUOTED else word
                self._follow(word)
            self.texts.append(space + text)
            self.keys.append(key)
            self.letters.append("c" if value and key == "?" else _LETTERS.get(word, "x"))
            self.said.append(word)
            if word == ";":
                self.said, self.inside, self.built = [], [Bracket("")], ""
            position = end
        self._shorten()

    def _follow(self, word: str) -> None:
        inside, last = self.inside, self.said[-1] if self.said else ""
        if word == "(":
            inside.append(Bracket(last))
        elif word == "[":
            inside.append(Bracket("[" if last in _BEFORE_VALUE else "[]"))
        elif word in (")", "]") and len(inside) > 1:
            inside.pop()
            self.positions *= self.positions <= len(inside)
        elif word == ",":
            inside[-1].commas += 1
        elif word == "BY" or (word == "ON" and last == "DISTINCT"):
            self.positions = len(inside)
        elif word in _ENDS_POSITIONS:
            self.positions = 0
        elif word in ("PIVOT", "USING", "WHERE"):
            inside[-1].pivots = word == "PIVOT" and self.dialect in ("duckdb", "")

    def _value(self, index: int) -> tuple[str, str, int] | None:
        """What to show, what to compare, and where it ends."""
        word, start, end, _ = self.tokens[index]
        sql, last = self.sql, self.said[-1] if self.said else ""
        if word == STRING:
            return *self._string(index), end
        if word == "-" and last not in _BEFORE_VALUE:
            return None
        number = _NUMBER.match(sql, end if word in "$-" else start)
        if number is None:
            return None
        text, end = sql[start : number.end()], number.end()
        if word == "$":
            return (text, text, end) if self.dialect == "snowflake" else (self._parameter(text), "?", end)
        # Part of a name, as in `project-123.sales` and DuckDB's `#1`.
        in_name = (
            start and sql[start - 1] in "-#." and sql[start - 2 : start - 1].isalpha() and self.dialect != "postgres"
        )
        if (in_name and sql[end : end + 1] in "-.") or (self.positions and last in ("BY", ",", "(") and len(text) < 4):
            return text, text, end
        return "1" if len(number[0]) > _LONGEST_PLAIN_NUMBER and text[1] not in "xX." else text, "?", end

    def _parameter(self, text: str) -> str:
        last = self.said[-1] if self.said else ""
        if self.inside[-1].name == "[]":  # The parser refuses one in a slice.
            return "1"
        if last == "(" and self.inside[-1].name == "EXTRACT":
            return "epoch"
        return "'1'" if last == "INTERVAL" else "''" if last in _BEFORE_STRING else text

    def _string(self, index: int) -> tuple[str, str]:
        _, start, end, _ = self.tokens[index]
        match = _STRING.fullmatch(self.sql, start, end)
        assert match
        quote, value = match.groups()
        last = self.said[-1] if self.said else ""
        continues = self.built and (last in ("|", "+") or self.inside[-1].name in ("FORMAT", "CONCAT"))
        if is_code(value, self.said, self.inside, quote[0] == "$") or (continues and _CLAUSE.search(value)):
            self.built += value
            return self._code(quote, value) if self.depth < _DEEPEST_CODE else (_UNKNOWN_TEXT, _UNKNOWN_TEXT)
        if continues:
            # A blank would leave a statement that seems whole. Until a quote opens, a piece is a name and no value.
            text = match[0] if _NAME.fullmatch(value) and not re.search("'|%L", self.built) else _UNKNOWN_TEXT
            return text, text
        if self._names_a_table(value):
            return match[0], match[0]
        after = [token.word for token in self.tokens[index + 1 : index + 4]]
        if is_needed(value, self.said, after, self.inside, self.dialect):
            return match[0], "?" if last == "INTERVAL" else match[0]
        return "''", "?"

    def _names_a_table(self, value: str) -> bool:
        """As in `set src = 'raw.orders'; select * from identifier($src)`."""
        if self.said[:1] not in (["SET"], ["LET"]) or len(self.said) < 2 or not _NAME.fullmatch(value):
            return False
        return bool(re.search(rf"(?i)\b(?:identifier|table)\s*\(\s*[$:]?{re.escape(self.said[1])}\b", self.sql))

    def _code(self, quote: str, code: str) -> tuple[str, str]:
        escaped = f"\\{quote}" if self.dialect in ("bigquery", "spark", "databricks") else quote * 2
        if len(quote) == 1:
            code = code.replace(escaped, quote).replace(f"\\{quote}", quote).replace("\\n", "\n")
        # In another database, double quotes may be around a name.
        inner = shape_of(code, "" if self.inside[-1].name == "EXTERNAL_QUERY" else self.dialect, depth=self.depth + 1)
        text = " " * code[:1].isspace() + inner.text + ";" * code.rstrip().endswith(";")
        text += " " * (code[-1:].isspace() or (len(quote) > 1 and text.endswith(quote[0])))
        return quote + (text.replace(quote, escaped) if len(quote) == 1 else text) + quote, inner.key.hex()

    def _shorten(self) -> None:
        """A list of values keeps its first, and so does a list of rows."""
        letters = "".join(self.letters)
        spans = [(match.start() + match[0].index("c") + 1, match.end()) for match in _LIST.finditer(letters)]
        for match in _ROWS.finditer(letters):
            spans.append(match.span(2))
            for index in range(*match.span(1)):
                self.keys[index] = "?" if letters[index] == "t" else self.keys[index]
        for start, end in spans:
            self.texts[start:end] = self.keys[start:end] = [""] * (end - start)
