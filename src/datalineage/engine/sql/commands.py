"""Statements that need no parser: those that touch no column, and a few that sqlglot does not know."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.engine.mentions import table_name

_HARMLESS = words(
    "GRANT REVOKE DENY COMMENT COMMIT ROLLBACK SAVEPOINT RELEASE START ANALYZE ANALYSE VACUUM REINDEX CLUSTER OPTIMIZE "
    "REFRESH MSCK ADD RESET UNSET SHOW DESCRIBE DESC TRUNCATE LOCK UNLOCK INSTALL PRAGMA CHECKPOINT ATTACH DETACH PUT "
    "GET LIST LS REMOVE RM UNCACHE CLOSE FETCH DEALLOCATE RAISERROR THROW BREAK CONTINUE LEAVE ITERATE GOTO NULL "
    "WAITFOR DBCC LISTEN NOTIFY DISCARD SIGNAL RESIGNAL SYSTEM FLUSH INVALIDATE COMPUTE UNDROP DEFINE SET "
    "SAVE ENABLE DISABLE RESTORE BACKUP FSCK REORG AWAIT"
)
_HARMLESS_OBJECTS = words(
    "SCHEMA DATABASE CATALOG SEQUENCE ROLE USER LOGIN GROUP EXTENSION TYPE DOMAIN WAREHOUSE STAGE FORMAT INTEGRATION "
    "SECRET TABLESPACE SERVER TAG SHARE SESSION SYSTEM ACCOUNT PRIVILEGES COLLATION CAST OPERATOR VOLUME STATISTICS "
    "FUNCTION PROCEDURE TASK PIPE"
)
_OBJECTS = _HARMLESS_OBJECTS | words("TABLE VIEW INDEX TRIGGER POLICY STREAM RULE SYNONYM MODEL")
_STATEMENT_STARTS = {("INSERT", "INTO"), ("MERGE", "INTO"), ("DELETE", "FROM"), ("CREATE", "TABLE"), ("ALTER", "TABLE")}
# A list of privileges reads like statements, but never like these.
_NEVER_PRIVILEGES = {("AS", "SELECT"), ("AS", "WITH"), ("INSERT", "INTO"), ("MERGE", "INTO")}
_NAME = r"""(?:\$\{[^{}]*\}|[\w$#]|"[^"]*"|`[^`]*`|\[[^\]]*\]|\.|(?<=\w)-)+"""


def pattern(text: str) -> re.Pattern[str]:
    """A space stands for any white space, and NAME for a qualified name."""
    return re.compile(text.replace(" ", r"\s+").replace("NAME", f"({_NAME})"), re.I | re.S)


_SEARCH_PATH = pattern(r"set (?:local |session )?(?:search_path|schema)\s*(?:to\b|=)?\s*(.+)")
_USE = pattern(r"(?:use|set) (?:(database|catalog|schema|namespace) )?NAME")
_CURRENT_SCHEMA = pattern(r"alter session set current_schema\s*=\s*NAME")
_RENAME = pattern(r"NAME (?:to|and) NAME")
_TRANSFER = pattern(r"alter schema NAME transfer NAME")
_DROP = pattern(r"drop (?:\w+ )?(?:table|view) (?:if exists )?(.+?)(?: (?:cascade|restrict|purge|sync|on)\b.*)?")


def holds_another(said: Sequence[str]) -> bool:
    """Whether a query or a write follows the first word, as it does where a semicolon was forgotten."""
    if said[0] in ("GRANT", "REVOKE", "DENY", "SP_RENAME"):
        return not _NEVER_PRIVILEGES.isdisjoint(pairwise(said))
    pairs = set(pairwise(said[1:]))
    return (
        ("SELECT" in said and "FROM" in said)
        or not pairs.isdisjoint(_STATEMENT_STARTS)
        or ("UPDATE" in said[1:] and "SET" in said and ("ON", "UPDATE") not in pairs)
    )


def command(text: str, said: Sequence[str], start: int, dialect: str) -> list[plan.Statement] | None:
    """What the statement does, or None if it takes the parser to say."""
    first = said[0]
    if holds_another(said):
        return None
    if first == "SET" and (match := _SEARCH_PATH.fullmatch(text)):
        names = [name.strip(" \t\r\n'") for name in match[1].split(",")]
        return [plan.Use(schemas=tuple(table_name(name) for name in names if "$user" not in name))]
    if first == "USE" or list(said[:2]) == ["SET", "CATALOG"]:
        return _use(_USE.fullmatch(text), dialect)
    if list(said[:2]) == ["UPDATE", "STATISTICS"] and dialect == "tsql":
        return []
    if first in _HARMLESS or (first == "LOAD" and list(said[1:2]) != ["DATA"]):
        return []
    if first in ("RENAME", "EXCHANGE"):
        pairs = _RENAME.findall(text.split(None, 2)[-1] if said[1:2] in (["TABLE"], ["TABLES"]) else text)
        return [plan.Rename(table_name(a, start), table_name(b, start), start, first == "EXCHANGE") for a, b in pairs]
    if first == "SP_RENAME":
        return _sp_rename(re.findall(r"'([^']*)'", text), start)
    if first == "DROP":
        match = _DROP.fullmatch(text)
        return [plan.Drop(table_name(name.strip())) for name in match[1].split(",")] if match else []
    if first in ("CREATE", "ALTER"):
        return _create_or_alter(text, said, start)
    return None


def _use(match: re.Match[str] | None, dialect: str) -> list[plan.Statement]:
    if match is None:  # USE ROLE, USE WAREHOUSE
        return []
    kind, name = (match[1] or "").lower(), table_name(match[2])
    is_database = kind == "catalog" or (kind in ("", "database") and dialect in ("snowflake", "tsql"))
    if len(name.keys) > 1:
        database = replace(name, keys=name.keys[:1], parts=name.parts[:1])
        return [plan.Use(database, (replace(name, keys=name.keys[1:], parts=name.parts[1:]),))]
    return [plan.Use(name, ()) if is_database else plan.Use(schemas=(name,))]


def _sp_rename(strings: list[str], start: int) -> list[plan.Statement]:
    kind = strings[2].lower() if len(strings) > 2 else "object"
    if len(strings) < 2 or kind not in ("object", "column"):
        return []
    old, new = table_name(strings[0], start), table_name(strings[1], start)
    if kind == "object":
        return [plan.Rename(old, new, start)]
    edit = plan.ColumnEdit("rename", plan.Name(old.keys[-1], old.parts[-1]), plan.Name(new.keys[-1], new.parts[-1]))
    return [plan.Alter(replace(old, keys=old.keys[:-1], parts=old.parts[:-1]), (edit,), start)] if old.keys[1:] else []


def _create_or_alter(text: str, said: Sequence[str], start: int) -> list[plan.Statement] | None:
    if match := _CURRENT_SCHEMA.fullmatch(text):
        return [plan.Use(schemas=(table_name(match[1]),))]
    if moved := _TRANSFER.fullmatch(text):
        schema, name = map(table_name, moved.groups())
        to = plan.TableName(schema.keys + name.keys[-1:], schema.parts + name.parts[-1:], start, start)
        return [plan.Rename(name, to, start)]
    kind = next((word for word in said[1:8] if word in _OBJECTS), "")
    return [] if kind in _HARMLESS_OBJECTS or (said[0] == "ALTER" and kind not in ("TABLE", "VIEW")) else None
