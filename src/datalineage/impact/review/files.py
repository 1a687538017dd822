"""Edited files whose effect neither graph can show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from datalineage.engine.limits import MAX_SQL_BYTES
from datalineage.graph.graph import Graph
from datalineage.models import Gap
from datalineage.sources.dbt.yamls import YamlError, parse_yaml
from datalineage.sources.settings import path_matcher
from datalineage.sources.snapshot import Snapshot, UnreadableFileError
from datalineage.sources.text import decode

_PACKAGE_LISTS = ("packages.yml", "dependencies.yml", "package-lock.yml")
_MACROS = re.compile(r"\{%[-+]?\s*(?:macro|test|docs)\b")
# What dbt runs around the models, rather than in them.
_AROUND_MODELS = re.compile(
    r"\{%[-+]?\s*materialization\b|\bmacro\s+\w*(?:get_incremental_\w+|get_merge_sql|create_(?:table|view)_as)\s*\("
    r"|\bcreate\s+(?:or\s+replace\s+)?(?:\w+\s+)?function\b",
    re.I,
)
_COMMENT = re.compile(r"\{#.*?#\}|--[^\n]*", re.S)


def unseen_files(before: Snapshot, after: Snapshot, base: Graph, head: Graph) -> tuple[list[Gap], list[Gap]]:
    """Those whose effect on the assets is unknown, and those that are only left out of the review."""
    known = {code.document.path for graph in (base, head) for code, _ in graph.scripts}
    known.update(asset.path for graph in (base, head) for asset, _ in graph.declared)
    excluded = path_matcher(head.settings.exclude)
    unknown, left_out = [], []
    for path in sorted({*before.files, *after.files} - known):
        is_sql = path.lower().endswith(".sql")
        if not (is_sql or path.split("/")[-1] in _PACKAGE_LISTS) or excluded(path):
            continue
        old, new = _text(before, path), _text(after, path)
        if _COMMENT.sub("", old).split() == _COMMENT.sub("", new).split():
            continue
        if not is_sql:
            if changed := sorted(_packages(old) - _packages(new)):
                reason = f"it changes the package {changed[0][0]}, and both sides were rendered with the same macros"
                unknown.append(Gap(path, 1, "package", reason, "Read the package's release notes."))
        elif old and (found := _AROUND_MODELS.search(new) or _AROUND_MODELS.search(old)):
            reason = "it edits a materialization or a warehouse function, whose effect we do not follow"
            line = new.count("\n", 0, found.start()) + 1 if found.string is new else 1
            unknown.append(Gap(path, line, "edit", reason, "Check the edit by hand."))
        elif new and not _MACROS.search(new):
            reason = "it is edited, but dbt does not build it for this target"
            left_out.append(
                Gap(path, 1, "disabled", reason, "Review again with the --target or --vars that enable it.")
            )
    return unknown, left_out


def _text(snapshot: Snapshot, path: str) -> str:
    with suppress(UnreadableFileError):
        return decode(snapshot.read(path, MAX_SQL_BYTES))
    return ""


def _packages(text: str) -> set[tuple[str, str]]:
    """Each package's name, with its version. A local one is in the repository, and so is compared like any code."""
    return {
        (_name(entry), repr([entry.get(key) for key in ("version", "revision", "subdirectory")]))
        for entry in _entries(text)
        if "local" not in entry
    }


def _name(entry: dict[Any, Any]) -> str:
    # A URL may hold a token, so only its last part is kept.
    source = next((entry[key] for key in ("package", "git", "private", "tarball") if key in entry), "")
    return str(source).split("?")[0].rstrip("/").rsplit("/", 1)[-1]


def _entries(text: str) -> Iterator[dict[Any, Any]]:
    try:
        document = parse_yaml(text)
    except YamlError:  # The dbt source reports it.
        document = None
    entries = document.get("packages") if isinstance(document, dict) else None
    return (entry for entry in entries if isinstance(entry, dict)) if isinstance(entries, list) else iter(())
