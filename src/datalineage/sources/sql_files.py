"""Folders of `.sql` and `.hql` files."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from datalineage.engine.dialects import DIALECTS, Rules, dialect
from datalineage.engine.limits import MAX_SQL_BYTES
from datalineage.engine.mentions import unread
from datalineage.engine.plan import Script
from datalineage.engine.request import SqlRequest
from datalineage.engine.sql.placeholders import LAUNCH_EXAMPLE
from datalineage.sources.detect import guessed_dialect, stated_dialect
from datalineage.sources.protocol import Code, Findings, Project
from datalineage.sources.settings import path_matcher
from datalineage.sources.snapshot import UnreadableFileError
from datalineage.sources.text import Document, decode

_MIGRATION_FOLDER = re.compile(r"(?:^|/)(?:\w+[_-])?(?:migrations?|migrate|flyway|changelogs?|changesets?)(?=/)", re.I)
_FLYWAY = re.compile(r"[VUR][\d._]*__.*")
_UNDO_FILE = re.compile(r"(?:.*/)?(?:U[\d._]+__[^/]*|(?i:(?:[^/]*[._-])?(?:down|rollback|undo)\.sql))")
_UNDO_PART = re.compile(r"^[ \t]*--[ \t]*(?:\+(?:goose|migrate)\s+down|migrate:down|//\s*@undo|!downs)\b", re.I | re.M)
_SAMPLED_FILES = 300
_EXCLUDE = "or exclude it in datalineage.toml."


class SqlSource:
    order = 100

    def read(self, project: Project, findings: Findings) -> None:
        documents, unreadable = [], []
        for path in project.files:
            if path.lower().endswith((".sql", ".hql")) and path not in findings.claimed:
                try:
                    documents.append(Document(path, decode(project.snapshot.read(path, MAX_SQL_BYTES))))
                except UnreadableFileError as error:
                    unreadable.append((path, f"the file {error}"))
        for path, reason in unreadable:
            findings.unreadable(path, "sql", DIALECTS["ansi"], "file", reason, f"Split or repair it, {_EXCLUDE}")
        if not documents:
            return

        dialect_of = _dialects(project, findings, documents)
        if any("${" in document.text and LAUNCH_EXAMPLE.search(document.text) for document in documents):
            findings.assumptions.append("Placeholders take their values from the launch examples in header comments.")
        placeholders = tuple(sorted(project.settings.placeholders.items()))
        for document in sorted(documents, key=lambda document: _natural(document.path)):
            rules, guessed = dialect_of(document.path)
            sequence = _sequence(document.path)
            # Only the way forward makes today's schema.
            undoes = sequence is not None and _UNDO_FILE.fullmatch(document.path)
            text = "" if undoes else _UNDO_PART.split(document.text)[0]
            body: SqlRequest | Script = SqlRequest(text, rules.name, guessed=guessed, placeholders=placeholders)
            if "\0" in text:
                searched = text.replace("\0", " ")
                body = Script((unread(searched, "file", "the file is not text", f"Save it as text, {_EXCLUDE}"),))
            findings.code.append(Code(document, "sql", rules, body, sequence=sequence))


def _dialects(project: Project, findings: Findings, documents: list[Document]) -> Callable[[str], tuple[Rules, bool]]:
    """For a path, its dialect and whether that is a guess."""
    by_path = [(path_matcher([glob]), dialect(name)) for glob, name in project.settings.dialects.items()]
    general = [d for d in documents if not any(matches(d.path) for matches, _ in by_path)]
    plain = [document for document in general if not document.path.lower().endswith(".hql")]
    rules, guessed = project.dialect or DIALECTS["ansi"], False
    if project.dialect is None and plain:
        adapters = [(dialect(name), path) for name, path in findings.dialects.items()]
        if stated := adapters[0] if len(adapters) == 1 else stated_dialect(project):
            rules, why = stated[0], f"as {stated[1]} says"
        else:
            sample = plain[:: len(plain) // _SAMPLED_FILES + 1]
            rules, guessed = guessed_dialect(document.text for document in sample) or rules, True
            why = "as nothing names a dialect" if rules.name == "ansi" else "going by their syntax"
            why += "; --dialect sets another"
        findings.assumptions.append(f"SQL files are read as {rules.name}, {why}.")
    hive = rules if project.dialect or rules.name in ("spark", "databricks") else DIALECTS["hive"]
    if project.dialect is None and len(plain) < len(general):
        findings.assumptions.append(f".hql files are read as {hive.name}.")

    def dialect_of(path: str) -> tuple[Rules, bool]:
        chosen = next((chosen for matches, chosen in reversed(by_path) if matches(path)), None)
        return (chosen, False) if chosen else (hive, False) if path.lower().endswith(".hql") else (rules, guessed)

    return dialect_of


def is_migration(path: str) -> bool:
    return _sequence(path) is not None


def _sequence(path: str) -> str | None:
    """The migration folder that a file belongs to."""
    if folder := _MIGRATION_FOLDER.search(path):
        return path[: folder.end()]
    file = PurePosixPath(path)
    return str(file.parent) if _FLYWAY.fullmatch(file.name) else None


def _natural(path: str) -> list[tuple[int, int, str]]:
    """`V2__` runs before `V2.1__` and `V10__`, and Flyway's repeatable `R__` after all of them."""
    path = re.sub(r"(^|/)R__", r"\1~", path).replace("__", " ")
    return [(0, int(part), "") if part.isdecimal() else (1, 0, part.lower()) for part in re.split(r"(\d{1,30})", path)]
