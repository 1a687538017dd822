"""Paths, and the project's files that code opens: SQL, YAML, JSON and TOML."""

from __future__ import annotations

import json
import posixpath
import tomllib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from datalineage.sources.dbt.yamls import YamlError, parse_yaml
from datalineage.sources.python.evaluator.strings import as_text, concatenated
from datalineage.sources.python.evaluator.values import Call, Model, Place, Text, Unknown, describe, is_known, text

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


class Path(Model):
    label = "path"

    def __init__(self, spelled: str) -> None:
        self.spelled = spelled

    def origin(self) -> str:
        return describe(self.spelled)

    def attribute(self, machine: Machine, name: str) -> Any:
        folder, last = posixpath.split(self.spelled)
        if name == "parent":
            return Path(folder)
        if name == "parents":
            return [Path(self.spelled.rsplit("/", n)[0]) for n in range(1, self.spelled.count("/") + 1)]
        stem, suffix = posixpath.splitext(last)
        return {"name": last, "stem": stem, "suffix": suffix}.get(name) or Unknown(name, self, name)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("resolve", "absolute", "expanduser"):
            return self
        if name == "as_posix":
            return self.spelled
        if name == "joinpath":
            return _path(machine, Call([self, *call.args]))
        if name == "with_name":
            return _path(machine, Call([posixpath.dirname(self.spelled), *call.args]))
        if name == "with_suffix" and is_known(call.get(0)):
            return Path(posixpath.splitext(self.spelled)[0] + call.args[0])
        if name in ("read_text", "read_bytes"):
            return content(machine, self)
        if name == "open":
            return opened(machine, Call([self, *call.args], call.kwargs))
        if name in ("glob", "rglob", "iterdir"):
            found = _listing(machine, f"{self.spelled}/{'**/' * (name == 'rglob')}{call.get(0, default='*')}")
            return [Path(own) for own in found] if isinstance(found, list) else found
        machine.show(call.values())
        return Unknown(name, self, name)

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        return _path(machine, Call(operands)) if op == "Div" else NotImplemented


class File(Model):
    label = "file"

    def __init__(self, path: Any, writing: bool) -> None:
        self.path, self.writing = path, writing
        self.spelled = getattr(path, "spelled", path)

    def origin(self) -> str:
        return describe(self.path)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "read" and not self.writing:
            return content(machine, self.path)
        if name == "readlines" and not self.writing:
            return machine.method(content(machine, self.path), "splitlines", Call([True]))
        machine.show(call.values())
        return Unknown(name, self, name)


def content(machine: Machine, path: Any) -> Any:
    def read(own: Any) -> Any:
        document = machine.files.find(as_text(machine, own), machine.place.document.path, machine.main.source.folder)
        if document is None:
            return Unknown("file", own)
        return text(document.text, Place(document, 1, document.text.count("\n") + 1))

    return machine.each(path, read)


def opened(machine: Machine, call: Call) -> File:
    mode = call.get(1, "mode", default="r")
    return File(call.get(0, "file"), isinstance(mode, str) and "r" not in mode)


def _join(machine: Machine, call: Call) -> Any:
    parts: list[Any] = []
    for own in call.args:
        spelled = getattr(own, "spelled", own)
        parts = (
            [own] if isinstance(spelled, str) and spelled.startswith("/") else [*parts, "/", own] if parts else [own]
        )
    return concatenated(machine, parts)


def _path(machine: Machine, call: Call) -> Any:
    return machine.each(_join(machine, call) if call.args else ".", Path)


def _on_text(change: Callable[[str], Any]) -> Callable[[Machine, Call], Any]:
    return lambda machine, call: machine.each(call.get(0, default=""), lambda own: change(as_text(machine, own)))


def _listing(machine: Machine, pattern: str) -> Any:
    found = machine.files.matching(pattern, machine.main.source.folder) if is_known(pattern) else None
    return Unknown("file", pattern) if found is None else [f"/app/{path}" for path in found]


def _listdir(machine: Machine, call: Call) -> Any:
    found = _listing(machine, f"{as_text(machine, call.get(0, default='.'))}/*")
    return [posixpath.basename(own) for own in found] if isinstance(found, list) else found


def _parser(parse: Callable[[str], Any]) -> Callable[[Machine, Call], Any]:
    def load(machine: Machine, call: Call) -> Any:
        first = call.get(0, "stream", "fp")
        return machine.each(content(machine, first.path) if isinstance(first, File) else first, parsed)

    def parsed(source: Any) -> Any:
        try:
            return _placed(parse(str(source)), source) if is_known(source) else Unknown("config", source)
        except (YamlError, ValueError, RecursionError):
            return Unknown("config", source)

    return load


def _placed(value: Any, source: Text) -> Any:
    if isinstance(value, dict):
        return {key: _placed(own, source) for key, own in value.items() if isinstance(key, str | int | None)}
    if isinstance(value, list):
        return [_placed(own, source) for own in value]
    return value if isinstance(value, int | float | None) else text(str(value), source)


FUNCTIONS: dict[str, Callable[[Machine, Call], Any]] = {
    **dict.fromkeys(("pathlib.Path", "pathlib.PurePath", "pathlib.PurePosixPath", "pathlib.Path.cwd"), _path),
    **dict.fromkeys(("os.path.join", "posixpath.join"), _join),
    **dict.fromkeys((f"os.path.{n}" for n in ("abspath", "realpath", "normpath", "expanduser")), _on_text(str)),
    **dict.fromkeys(("yaml.safe_load", "yaml.load", "yaml.full_load"), _parser(parse_yaml)),
    **dict.fromkeys(("json.load", "json.loads"), _parser(json.loads)),
    **dict.fromkeys(("tomllib.load", "tomllib.loads", "toml.load", "tomli.load"), _parser(tomllib.loads)),
    **dict.fromkeys(("io.open", "codecs.open"), opened),
    "os.fspath": _on_text(str),
    "os.getcwd": lambda machine, call: ".",
    "os.path.dirname": _on_text(posixpath.dirname),
    "os.path.basename": _on_text(posixpath.basename),
    "os.path.split": _on_text(posixpath.split),
    "os.path.splitext": _on_text(posixpath.splitext),
    "os.listdir": _listdir,
    "glob.glob": lambda machine, call: _listing(machine, as_text(machine, call.get(0))),
}
