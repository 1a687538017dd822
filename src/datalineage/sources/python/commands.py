"""Command lines that a job launches: other scripts, SQL files, and dbt with its selection."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import find_dialect
from datalineage.sources.protocol import Declared
from datalineage.sources.python.evaluator.strings import as_text
from datalineage.sources.python.evaluator.values import Place, leaves, text
from datalineage.sources.python.sql import looks_like_sql

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(&&|\|\||[;|\n])|([^\s;|&"']+)""")
_CLIENTS = {"psql": "postgres", "bq": "bigquery", "snowsql": "snowflake", "beeline": "hive", "sqlcmd": "tsql"}
_KINDS = {"run": ("model",), "test": ("test",), "seed": ("seed",), "snapshot": ("snapshot",)}
_LAUNCH_NOTHING = frozenset(("echo", "cp", "mv", "rm", "ls", "chmod", "cd", "git", "mkdir", "export", "pip"))
_BUILT = ("model", "test", "seed", "snapshot")
_TERM = re.compile(r"(@|\d*\+)?(.*?)(\+\d*)?")


def launch(machine: Machine, command: Any, depth: int = 0) -> None:
    parts = [as_text(machine, own) for own in leaves(command) if own is not None]
    line = " ".join(f'"{own}"' if looks_like_sql(own, surely=True) and '"' not in own else own for own in parts)
    words: list[str] = []
    origin = text("", *parts)
    for found in _WORD.finditer(re.sub(r"(?m)^\s*#.*$", "", line.replace("\\\n", " ")) + "\n"):
        if found[3]:
            _simple(machine, words, depth)
            words = []
        else:
            words.append(text(found[1] or found[2] or found[4] or "", origin))


def _simple(machine: Machine, words: list[str], depth: int) -> None:
    task, folder = machine.recorder.task, machine.main.source.folder
    if not words or words[0] in _LAUNCH_NOTHING:
        return
    programs = [posixpath.basename(word) for word in words]
    verb = next((n for n, word in enumerate(words) if word in (*_KINDS, "build") and "dbt" in programs[:n]), None)
    if verb is not None:
        task.commands.append([machine.recorder.spelled(part) for word in words[verb:] for part in word.split()])
        return
    rules = find_dialect(_CLIENTS.get(programs[0], programs[0].removesuffix("-sql")))
    for rest, (previous, word) in enumerate(zip(["", *words], words, strict=False), 1):
        if looks_like_sql(word, surely=True):
            machine.library.sql.run(machine, word, rules)
        elif previous == "-m" and (stem := machine.files.resolve(machine.main.source.document.path, word)):
            path = machine.files.path_of(f"{stem}/__main__") or machine.files.path_of(stem)
            task.scripts += [(path, words[rest:])] if path else []
        elif " " in word and depth < 3:  # `bash -c "..."`
            launch(machine, word, depth + 1)
        elif word.endswith((".py", ".ipynb")):
            path = machine.files.locate(word.rpartition("=")[2], folder)
            task.scripts += [(path, words[rest:])] if path else []
        elif word.endswith((".sql", ".hql", ".sh")) and (file := machine.files.find(word.rpartition("=")[2], folder)):
            content = text(file.text, Place(file, 1, file.text.count("\n") + 1))
            if not word.endswith(".sh"):
                machine.library.sql.run(machine, content, rules)
            elif depth < 3:
                launch(machine, content, depth + 1)


def dbt_selection(command: Sequence[str], assets: Sequence[Declared]) -> tuple[list[str], bool]:
    """The ids of what a dbt command builds, and whether that is certain. If it is not, they are all that it may."""
    flags: dict[str, list[str]] = {}
    current = flags.setdefault("", [])
    for word in command[1:]:
        if word.startswith("-"):
            flag, _, value = word.partition("=")
            current = flags.setdefault("--select" if flag in ("-s", "-m", "--models", "--model") else flag, [])
            word = value
        current += [word] * bool(word)
    project = posixpath.basename("".join(flags.get("--project-dir", ())[:1]).rstrip("/"))
    assets = [own for own in assets if project in own.path.split("/")[:-1]] or assets
    wanted, certain = _selected(flags["--select"], assets) if "--select" in flags else ({a.id for a in assets}, True)
    excluded, surely = _selected(flags.get("--exclude", []), assets)
    wanted -= excluded if surely else set()
    wanted |= {own.id for own in assets if own.kind == "test" and not wanted.isdisjoint(own.depends_on)} - excluded
    kinds = _KINDS.get(command[0], _BUILT)
    return [own.id for own in assets if own.id in wanted and own.kind in kinds], certain and "--selector" not in flags


def _selected(terms: Iterable[str], assets: Sequence[Declared]) -> tuple[set[str], bool]:
    parents = {own.id: list(own.depends_on) for own in assets}
    children: dict[str, list[str]] = {}
    for own in assets:
        for parent in own.depends_on:
            children.setdefault(parent, []).append(own.id)
    found, certain = set[str](), True
    for union in terms:
        common = set(parents)
        for term in filter(None, map(_TERM.fullmatch, union.split(","))):
            up, what, down = term.groups("")
            method, _, value = what.rpartition(":")
            if "$" in what or method not in ("", "tag", "path", "source", "fqn", "resource_type", "file"):
                certain = False
                continue
            roots = {own.id for own in assets if _fits(own, method, value)}
            below = _spread(roots, children, down or "+" * (up == "@"))
            common &= below | _spread(below if up == "@" else roots, parents, up)
        found |= common
    return found, certain


def _spread(roots: set[str], edges: dict[str, list[str]], operator: str) -> set[str]:
    found, hops = set(roots), operator.strip("+@")
    for _ in range(int(hops[:6]) if hops else len(edges) if operator else 0):
        if not (roots := {other for own in roots for other in edges.get(own, ())} - found):
            break
        found |= roots
    return found


def _fits(asset: Declared, method: str, value: str) -> bool:
    if method in ("tag", "resource_type"):
        return any(fnmatchcase(own, value) for own in (asset.tags if method == "tag" else [asset.kind]))
    if method == "source":
        return asset.kind == "source" and (fnmatchcase(asset.name, value) or asset.name.startswith(f"{value}."))
    path = f"/{posixpath.splitext(asset.path)[0]}/"
    wanted = value.removesuffix(".sql").removesuffix("*").strip("./")
    folders = wanted if "/" in wanted else wanted.replace(".", "/")
    in_package = (
        f".{wanted.partition('.')[0]}." in asset.id and f"/{folders.partition('/')[2]}/".replace("//", "/") in path
    )
    return asset.kind != "source" and (fnmatchcase(asset.name, value) or f"/{folders}/" in path or in_package)
