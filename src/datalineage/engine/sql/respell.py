"""Rewrite a statement that sqlglot does not know into one with the same reads and writes."""

import re
from collections.abc import Callable, Sequence

from datalineage.engine.sql.commands import pattern
from datalineage.engine.sql.fragment import Fragment, Replacement
from datalineage.engine.sql.strings import unescaped

_Edits = Callable[[re.Match[str]], list[Replacement]]


def _around(before: str, between: str, after: str = "") -> _Edits:
    """Keeps only the two names that the pattern caught."""
    return lambda m: [(0, m.start(1), before), (m.end(1), m.start(2), between), (m.end(2), m.end(), after)]


def _mutation(match: re.Match[str]) -> list[Replacement]:
    verb, keyword = ("update ", " set") if match[2].lower() == "update" else ("delete from ", "")
    return [(0, match.start(1), verb), (match.end(1), match.end(2), keyword)]


def _switch(match: re.Match[str]) -> list[Replacement]:
    return [(0, match.start(1), f"insert into {match[2]} select * from "), (match.end(1), match.end(), "")]


def _recursive_view(match: re.Match[str]) -> list[Replacement]:
    head = f"create view {match[1]} as with recursive {match[1].rsplit('.', 1)[-1]} {match[2]} as ("
    return [(0, match.start(3), head), (match.end(), match.end(), f"\n) select * from {match[1].rsplit('.', 1)[-1]}")]


def _needs(match: re.Match[str]) -> list[Replacement]:
    return _around("create index i on ", " (", ")")(match)


# By first word: a pattern for the whole statement, and the edits to make. The first that fits is used.
_WHOLE: dict[str, Sequence[tuple[str, _Edits]]] = {
    "BULK": [
        (r"bulk insert NAME from .*", lambda m: [(0, m.start(1), "insert "), (m.end(1), m.end(), " default values")])
    ],
    "REPLACE": [
        (r"replace table .*", lambda m: [(0, 0, "create or ")]),
        (r"replace( .*)", lambda m: [(0, m.start(1), "insert")]),
    ],
    "UPSERT": [(r"upsert( .*)", lambda m: [(0, m.start(1), "insert")])],
    "UNLOAD": [(r"unload\s*(\(.*\)) to '.*", lambda m: [(0, m.start(1), ""), (m.end(1), m.end(), "")])],
    "COPY": [(r".* from (stdin)", lambda m: [(*m.span(1), "'stdin'")])],
    "COMMENT": [(r"comment on column NAME\.(\w+|\"[^\"]+\") is .*", _needs)],
    "OPTIMIZE": [(r"optimize NAME .*?zorder by\s*\(?([^()]+)\)?", _needs)],
    "ALTER": [
        (r"(alter) (?:materialized )?view .*?\bas\b[\s(]*(?:select|with)\b.*", lambda m: [(*m.span(1), "create")]),
        (r"alter table NAME(?: on cluster \S+)? (update|delete)\b.*", _mutation),
        (r"alter table NAME switch .*?\bto NAME.*", _switch),
        (
            r"alter table NAME (?:append from|(?:replace|attach) partition .*? from|exchange .*? with table) NAME.*",
            _around("insert into ", " select * from "),
        ),
        (
            r"alter table (?:only )?NAME add (?:constraint \S+ )?(?:primary key|unique|foreign key)\s*\(([^()]+)\)"
            r"(?:(?!\b(?:add|drop|alter|rename|modify|change)\b).)*",
            _needs,
        ),
    ],
    "CREATE": [
        # Another name for a table's columns.
        (
            r"create (?:or replace )?(?:public )?(?:stream|synonym) (?:if not exists )?NAME "
            r"(?:.*?\bon (?:table|view)|for) NAME.*",
            _around("create view ", " as select * from "),
        ),
        (
            r"create .*?\btable (?:if not exists )?NAME (?:(?:deep|shallow) )?clone NAME\s.+",
            _around("create table ", " clone "),
        ),
        (r"create snapshot table NAME clone NAME", _around("create table ", " clone ")),
        (r"create (?:or replace )?recursive view NAME\s*(\([^()]*\)) as (.*)", _recursive_view),
        (
            r"create .*?\b(?:table|view) NAME as ((?:un)?pivot .*)",
            lambda m: [(m.start(2), m.start(2), "select * from ("), (m.end(), m.end(), "\n)")],
        ),
        (r"create type NAME as enum\s*(\(\s*select .*)", lambda m: [(0, m.start(2), "")]),
    ],
}
_COMPILED = {word: [(pattern(text), edits) for text, edits in rules] for word, rules in _WHOLE.items()}
_UNLOAD = pattern(r"unload\s*\(\s*(?:'((?:[^'\\]|\\.|'')*)'|\$\$(.*?)\$\$).*")

# DuckDB's default way to match columns, but not a column that is called position.
_BY_POSITION = r"\b((?:order|siblings|group|partition|cluster|sort|distribute) by position)|\bby position\b"
# Anywhere in a statement that has all of these words: what to find, and what it becomes.
_PARTS = [
    (frozenset(needs.split()), pattern(text), new)
    for needs, text, new in (
        ("INSERT BY POSITION", _BY_POSITION, r"\1"),
        ("MERGE BY POSITION", _BY_POSITION, r"\1"),
        # The modifier only marks the star as matching by name.
        ("MERGE BY NAME", r"\b(then insert) by name\b", r"\1 * exclude (by_name)"),
        ("MERGE BY NAME", r"\b(then update) by name\b", r"\1 set * exclude (by_name)"),
        (
            "MERGE REMOVE DUPLICATES",
            r"\bremove duplicates\b",
            "when matched then update when not matched then insert row",
        ),
        ("UPDATE SET +", r"([\w.\[\]]+)\s*([-+*/|&])=", r"\1 = \1 \2"),
        ("UPDATE SET -", r"([\w.\[\]]+)\s*([-+*/|&])=", r"\1 = \1 \2"),
        ("WINDOW GROUP", r"(?<![.\w])window(?=\s*\()", "time_window"),
        ("BULK COLLECT", r"\bbulk collect\b", ""),
        (": NEW", r":(?=new\.)", ""),
        (": OLD", r":(?=old\.)", ""),
    )
]


def respelled(fragment: Fragment, said: Sequence[str]) -> Fragment:
    if said[0] == "UNLOAD" and (match := _UNLOAD.fullmatch(fragment.text)):
        return unescaped(fragment.slice(*match.span(match.lastindex or 0)))
    for whole, edits in _COMPILED.get(said[0], ()):
        if match := whole.fullmatch(fragment.text):
            return fragment.rewritten(edits(match))
    present = set(said)
    for needs, part, new in _PARTS:
        if needs <= present:
            fragment = fragment.rewritten(
                [(*found.span(), found.expand(new)) for found in part.finditer(fragment.text)]
            )
    return fragment
