"""Lower ALTER TABLE from its tokens. Every dialect has its own spellings, and sqlglot knows only some."""

from collections.abc import Iterator

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.sql.commands import holds_another
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.parse import UnreadableError
from datalineage.engine.sql.tokens import (
    Spelling,
    Tokens,
    bracketed,
    dotted,
    entries,
    find,
    is_constraint,
    skip,
)

_COLUMN_VERBS = words("ADD DROP ALTER MODIFY CHANGE RENAME REPLACE")
# What ADD or DROP may be followed by, other than a column.
_OTHER_THINGS = words(
    "CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK INDEX KEY PARTITION PARTITIONS SUBPARTITION DEFAULT CLUSTERING ROW "
    "SEARCH FULLTEXT SPATIAL PROJECTION PERIOD SYSTEM FEATURE BRANCH TAG DATA ALL SUPPLEMENTAL DISTKEY DISTSTYLE "
    "SORTKEY COMPOUND ENCODE TTL SETTING ORDER COMMENT"
)
_NOT_A_TYPE = words("SET DROP UNSET ADD COMMENT NOT NULL DEFAULT RESET RESTART ENCODE REMOVE FIRST AFTER OPTIONS")
_FILLERS = ("IF", "NOT", "EXISTS")


def lower_alter(spelling: Spelling, tokens: Tokens) -> tuple[list[plan.Statement], list[Fragment]]:
    """What it does, and an UPDATE for each `alter column c type t using expression`."""
    if holds_another([token.word for token in tokens if not token.depth]):
        raise UnreadableError("syntax", "a semicolon seems to be missing after its ALTER")
    updates: list[Fragment] = []
    return _alter(spelling, tokens, updates), updates


def _alter(spelling: Spelling, tokens: Tokens, updates: list[Fragment]) -> list[plan.Statement]:
    name, rest = dotted(skip(tokens[find(tokens, "TABLE", "VIEW") + 1 :], *_FILLERS, "ONLY"))
    if not name:
        raise UnreadableError("syntax", "its ALTER names no table")
    target, start = spelling.table(name), spelling.fragment.origin(tokens[0].start)
    if [token.word for token in rest[:2]] == ["ON", "CLUSTER"]:
        rest = rest[3:]
    said = [token.word for token in rest[:3]]
    if said[:2] in (["RENAME", "TO"], ["RENAME", "AS"], ["SWAP", "WITH"]) and said[2:]:
        return [plan.Rename(target, spelling.table(dotted(rest[2:])[0]), start, swap=said[0] == "SWAP")]
    if said[:1] == ["RENAME"] and len(rest) > 1 and not dotted(rest[1:])[1]:
        return [plan.Rename(target, spelling.table(rest[1:]), start)]
    if said[:2] == ["SET", "SCHEMA"] and said[2:]:
        schema = spelling.table(dotted(rest[2:])[0])
        to = plan.TableName(schema.keys + target.keys[-1:], schema.parts + target.parts[-1:], schema.start, schema.end)
        return [plan.Rename(target, to, start)]
    if said[:2] == ["REPLACE", "COLUMNS"]:
        raise UnreadableError("unsupported", f"ALTER TABLE ... {said[0]} is not supported")

    edits: list[plan.ColumnEdit] = []
    verb, optional = "", False
    for action in entries(rest):
        if action[0].word in _COLUMN_VERBS and len(action) > 1:
            verb, action = action[0].word, action[1:]
            explicit = action[0].word in ("COLUMN", "COLUMNS")
            optional = any(token.word == "EXISTS" for token in action[:4])
            action = skip(action[explicit:], *_FILLERS)
            if not action or (not explicit and action[0].word in _OTHER_THINGS and not _is_plain_column(verb, action)):
                verb = ""
        elif action[0].word in ("SET", "RESET", "OWNER", "ENABLE", "DISABLE", "ALGORITHM", "LOCK", "ENGINE"):
            verb = ""
        # With no verb of its own, it goes on from the last: `add a int, b int`.
        for entry in (entries(bracketed(action)[0]) if action[0].word == "(" else [action]) if verb else ():
            edits += (replace(edit, optional=optional) for edit in _edit(spelling, verb, skip(entry, "COLUMN")))
            if verb == "ALTER" and (formula := entry[find(entry, "USING") + 1 :]):
                updates.append(spelling.update(name, entry[:1], formula))
    return [plan.Alter(target, tuple(edits), start)] if edits else []


def _is_plain_column(verb: str, action: Tokens) -> bool:
    """`add comment text` and `drop tag` name columns, though the words are keywords."""
    if action[0].word not in ("COMMENT", "TAG", "DATA", "FEATURE", "BRANCH", "PERIOD", "SYSTEM"):
        return False
    return len(action) == 1 if verb == "DROP" else len(action) > 1 and action[1].word not in ("FOR", "METRIC", "'")


def _edit(spelling: Spelling, verb: str, tokens: Tokens) -> Iterator[plan.ColumnEdit]:
    path, rest = dotted(tokens)
    name = spelling.name(path[0])
    if len(path) > 1:  # A struct's field: the column's old type no longer holds.
        yield plan.ColumnEdit("retype", name)
        return
    after = find(rest, "AFTER", "FIRST")
    place = None if after == len(rest) else spelling.name(rest[after + 1]).key if rest[after + 1 :] else ""
    if verb == "ADD" and not is_constraint(tokens):
        yield plan.ColumnEdit("add", name, None, spelling.type(rest), place)
    elif verb == "DROP":
        yield plan.ColumnEdit("drop", name)
    elif verb == "RENAME" and len(rest) > 1:
        yield plan.ColumnEdit("rename", name, spelling.name(rest[1]))
    elif verb == "CHANGE" and len(rest) > 1 and rest[0].word not in (*_NOT_A_TYPE, "TYPE"):
        yield plan.ColumnEdit("rename", name, spelling.name(rest[0]), spelling.type(rest[1:]), place)
    elif verb in ("ALTER", "MODIFY", "CHANGE") and rest:
        keyword = find(rest[:3], "TYPE")
        type_ = rest[keyword + 1 :] if keyword < len(rest[:3]) else () if rest[0].word in _NOT_A_TYPE else rest
        if type_ or place is not None:
            yield plan.ColumnEdit("rename", name, None, spelling.type(type_), place)
