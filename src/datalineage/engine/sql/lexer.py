"""A forgiving lexer that only has to find where statements begin and end.

sqlglot's own gives up on a whole file for one bad quote, and swallows the text after words that it takes
for commands, which is where a procedure keeps its statements.
"""

import re
from functools import cache
from typing import NamedTuple

STRING = "'"
QUOTED = '"'
BATCH_END = "GO;"


class Token(NamedTuple):
    """`word` is a keyword or name in upper case, a punctuation mark, `STRING`, `QUOTED` or `BATCH_END`."""

    word: str
    start: int
    end: int
    depth: int


@cache
def _pattern(dialect: str) -> re.Pattern[str]:
    escapes = dialect in ("bigquery", "mysql", "snowflake", "spark", "databricks", "hive", "clickhouse", "redshift")
    double_quoted_strings = escapes and dialect not in ("snowflake", "clickhouse", "redshift")
    comments = [r"--[^\n]*", r"/\*.*?\*/", r"^[ \t]*\\(?!copy)[^\n]*"]
    comments += {"bigquery": [r"\#[^\n]*"], "mysql": [r"\#[^\n]*"], "snowflake": [r"//[^\n]*"]}.get(dialect, [])
    comments += [r"^[ \t]*![^\n=]*$"] * (dialect in ("hive", "snowflake"))
    comments += [r"^[ \t]*(?:prompt|rem|spool|whenever|set\ \w+\ o(?:n|ff))\b[^\n]*"] * (dialect == "oracle")
    strings = [r"'''.*?'''", r'""".*?"""'] * (dialect == "bigquery")
    strings += [r"\$(?P<tag>\w*)\$.*?(?:\$(?P=tag)\$|\Z)"] * (dialect not in ("tsql", "mysql", "oracle"))
    strings += [r"e'(?:[^'\\]|\\.|'')*+'", r"n?'(?:[^'\\]|\\.|'')*+'" if escapes else r"n?'(?:[^']|'')*+'"]
    strings += [r'"(?:[^"\\]|\\.)*+"'] * double_quoted_strings
    strings += [r"/\*.*"]  # A comment that is never closed must not hide the rest without a word.
    quoted = [r'"(?:[^"]|"")*+"', r"`[^`]*`"] + [r"\[[^\]\n]*\]"] * (dialect == "tsql")
    batch = r"go(?:[ \t]+\d+)?[ \t;]*(?:--[^\n]*)?" if dialect == "tsql" else "/" if dialect == "oracle" else "(?!)"
    batch = "(?-i:GO)" if dialect in ("spark", "databricks") else batch  # Home-made migration runners borrow it.
    return re.compile(
        rf"(?P<batch>^[ \t]*{batch}[ \t\r]*$)|(?P<comment>{'|'.join(comments)})"
        r"|(?P<data>from\ stdin\b[^;]*;.*?^\\\.)"
        rf"|(?P<string>{'|'.join(strings)})|(?P<quoted>{'|'.join(quoted)})|[@\#]*\w[\w$\#]*|:=|<<|>>|\S",
        re.I | re.S | re.M | re.X,
    )


def lex(text: str, dialect: str) -> list[Token]:
    """`depth` counts the brackets around a token, and starts again at each semicolon."""
    tokens, depth = [], 0
    for match in _pattern(dialect).finditer(text):
        kind = match.lastgroup
        if kind is None:
            word = match[0].upper()
            if word == ")" and depth:
                depth -= 1
            elif word == ";":
                depth = 0
            tokens.append(Token(word, match.start(), match.end(), depth))
            depth += word == "("
        elif kind == "data":  # The rows that pg_dump writes after COPY.
            cut = match.start() + len("from stdin")
            tokens += [Token("FROM", match.start(), cut, 0), Token(";", cut, cut, 0)]
        elif kind != "comment":
            word = {"string": STRING, "quoted": QUOTED, "batch": BATCH_END}[kind]
            depth *= kind != "batch"
            tokens.append(Token(word, match.start(), match.end(), depth))
    return tokens
