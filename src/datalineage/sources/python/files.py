"""The project's Python files: their text and syntax, what an import means, and what a path in code means."""

import ast
import codecs
import json
import posixpath
import re
import sys
import warnings
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from datalineage.sources.protocol import Project
from datalineage.sources.python.evaluator.values import HOLE, MAX_TEXT, Place
from datalineage.sources.python.notebooks import notebook_code, without_magics
from datalineage.sources.snapshot import UnreadableFileError
from datalineage.sources.text import Document, decode

MAX_SOURCE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000

_CODING = re.compile(rb"(?:[ \t]*(?:#[^\n]*)?\r?\n)?[ \t]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_TYPE_PARAMETERS = re.compile(r"(?m)^([ \t]*)(?:((?:async )?def \w+|class \w+)\[[^\n(]*\]|type (\w+)(?:\[[^\n=]*\])?)")
# A folder of the project may share such a name, but an import of it still means the library.
_LIBRARIES = ("airflow", "pyspark", "pandas", "polars", "sqlalchemy", "duckdb", "cosmos", "datalineage", "dagster")


class Source:
    """`code` is what is parsed, and `lines` maps its lines to the file's where they differ, as in a notebook."""

    def __init__(self, document: Document, code: str, lines: list[int] | None = None, problem: str = "") -> None:
        self.document, self.code, self._lines = document, code, lines
        self.stem = posixpath.splitext(document.path)[0]
        self.folder = posixpath.dirname(document.path)
        self._problem = problem

    @property
    def body(self) -> list[ast.stmt]:
        return self._parsed[0]

    @property
    def problem(self) -> tuple[str, int] | None:
        """Why it cannot be parsed, and on which line."""
        return self._parsed[1]

    @cached_property
    def _parsed(self) -> tuple[list[ast.stmt], tuple[str, int] | None]:
        if self._problem:
            return [], (self._problem, 1)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                try:
                    return ast.parse(self.code).body, None
                except SyntaxError:  # Type parameters came with Python 3.12, and decide nothing here.
                    return ast.parse(_TYPE_PARAMETERS.sub(r"\1\2\3", self.code)).body, None
        except SyntaxError as error:
            line = self.place(error.lineno or 1, 1).line
            return [], ("it is not Python that this version of Python can parse", line)
        except (ValueError, RecursionError, MemoryError):
            return [], ("it is not text, or is nested too deeply", 1)

    def place(self, first: int, last: int) -> Place:
        if self._lines:
            first, last = (self._lines[min(line, len(self._lines)) - 1] for line in (first, last))
        return Place(self.document, first, last)


class Files:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._paths = set(project.files)
        self._sources: dict[str, Source] = {}
        self._documents: dict[str, Document | None] = {}
        self._modules: dict[str, set[str]] = {}
        for path in (path for path in project.files if path.endswith(".py")):
            stem = path[:-3]
            while stem:
                self._modules.setdefault(posixpath.basename(stem), set()).add(stem)
                stem = posixpath.dirname(stem)

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = self._read(path)
        return self._sources[path]

    def _read(self, path: str) -> Source:
        is_notebook = path.endswith(".ipynb")
        try:
            data = self.project.snapshot.read(path, MAX_NOTEBOOK_BYTES if is_notebook else MAX_SOURCE_BYTES)
        except UnreadableFileError as error:
            return Source(Document(path, ""), "", problem=f"the file {error}")
        if coding := _CODING.match(data):
            with suppress(LookupError, ValueError):
                name = codecs.lookup(coding[1].decode()).name
                data = data if name.startswith("utf") else data.decode(name).encode()
        document = Document(path, decode(data))
        if not is_notebook:
            return Source(document, without_magics(document.text))
        found = notebook_code(document.text)
        return Source(document, *found) if found else Source(document, document.text, problem="it is not a notebook")

    def is_module(self, stem: str) -> bool:
        return stem in self._modules.get(posixpath.basename(stem), ())

    def module(self, stem: str) -> Source | None:
        path = self.path_of(stem)
        return self.source(path) if path else None

    def path_of(self, stem: str) -> str | None:
        return next((path for path in (f"{stem}.py", f"{stem}/__init__.py".lstrip("/")) if path in self._paths), None)

    def resolve(self, importer: str, name: str, level: int = 0) -> str | None:
        """The stem of a module of the project. Any folder may be on the path, so the nearest that fits is taken."""
        tail = name.replace(".", "/")
        if level:
            return "/".join([*importer.split("/")[:-level], *([tail] if tail else [])])
        if name.partition(".")[0] in _LIBRARIES and not (name.startswith("airflow.") and self.path_of(tail)):
            return None
        fitting = [
            stem
            for stem in self._modules.get(posixpath.basename(tail), ())
            if f"/{stem}".endswith(f"/{tail}") and f"{stem}.py" != importer
        ]

        def is_near(stem: str) -> bool:
            return importer.startswith(stem[: -len(tail)])

        # A module deep inside a package cannot be imported by its last name from elsewhere.
        fitting = [
            s
            for s in fitting
            if is_near(s)
            or f"{s[: -len(tail)]}__init__.py" not in self._paths
            or "/" in tail
            or s[: -len(tail)].endswith(("dags/", "plugins/"))
        ]
        if name.partition(".")[0] in sys.stdlib_module_names:
            fitting = [
                stem
                for stem in fitting
                if stem == posixpath.join(posixpath.dirname(importer), tail)
                and f"{posixpath.dirname(importer)}/__init__.py" not in self._paths
                and self.path_of(stem)
            ]
        return min(
            fitting,
            key=lambda stem: (not is_near(stem), not self.path_of(stem), _distance(stem, importer), stem),
            default=None,
        )

    def locate(self, spelled: str, *near: str) -> str | None:
        """The file that a path in code means. Its start may be a container's folder, or not be known."""
        known = HOLE.split(spelled)[-1] if "\ue000" in spelled else spelled
        known = re.split(r"\}\}?|\$\w+", known)[-1]
        if (known != spelled and not known.startswith("/")) or len(known) > 1_000 or "\n" in known:
            return None
        path = posixpath.normpath(known.removeprefix("/app/"))
        folders = [posixpath.dirname(own) if own in self._paths else own for own in near]
        for folder in (*folders, "") if not known.startswith("/app/") else ("",):
            if (candidate := posixpath.normpath(posixpath.join(folder, path.lstrip("/")))) in self._paths:
                return candidate
        parts = [part for part in path.split("/") if part not in ("", "..")]
        named = self._by_name.get(parts[-1], []) if parts else []
        for size in range(len(parts), 0, -1):
            fitting = [own for own in named if own.split("/")[-size:] == parts[-size:]]
            if fitting:
                ranked = sorted((_distance(own, near[0] if near else ""), own) for own in fitting)
                return ranked[0][1] if len(ranked) == 1 or ranked[0][0] < ranked[1][0] else None
        return None

    def find(self, spelled: str, *near: str) -> Document | None:
        path = self.locate(spelled, *near)
        return self.document(path) if path else None

    def document(self, path: str) -> Document | None:
        if path not in self._documents:
            self._documents[path] = None
            with suppress(UnreadableFileError):
                self._documents[path] = Document(path, decode(self.project.snapshot.read(path, MAX_TEXT)))
        return self._documents[path]

    def matching(self, pattern: str, folder: str) -> list[str] | None:
        """What a glob finds, from the project's folder or the script's. None if that is not in the repository."""
        pattern = re.sub(r"^/(?:app|opt/airflow|usr/local/airflow|home/airflow/gcs)/", "", pattern)
        fixed = posixpath.dirname(pattern.partition("*")[0])
        for start in ("", folder, *sorted(self._tops)) if pattern.count("*") < 6 else ():
            if posixpath.normpath(posixpath.join(start, fixed)) not in self._folders:
                continue
            glob = re.escape(posixpath.normpath(posixpath.join(start, pattern)))
            fits = re.compile(glob.replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*")).fullmatch
            found = list(filter(fits, [*self.project.files, *self._folders]))
            if found or pattern.endswith((".sql", ".yml", ".yaml")):  # Data files may only exist at run time.
                return found
        return None

    @cached_property
    def _folders(self) -> dict[str, None]:
        return dict.fromkeys(str(folder) for path in self.project.files for folder in PurePosixPath(path).parents)

    @cached_property
    def _tops(self) -> list[str]:
        """The folders that a container may have as its Airflow home."""
        return [posixpath.dirname(folder) for folder in self._folders if folder.endswith("/dags")]

    @cached_property
    def variables(self) -> dict[str, Any]:
        """Airflow's variables, from the files that they are imported from. Production's have the last word."""
        found: dict[str, Any] = {}
        paths = (path for path in self.project.files if re.search(r"variables[^/]*\.json$", path))
        for document in filter(None, map(self.document, sorted(paths, key=lambda path: "prod" in path))):
            with suppress(ValueError, TypeError, RecursionError):
                found |= json.loads(document.text)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.project.files:
            found.setdefault(posixpath.basename(path), []).append(path)
        return found


def _distance(path: str, other: str) -> int:
    return -len(posixpath.commonprefix([path.split("/")[:-1], other.split("/")[:-1]]))
