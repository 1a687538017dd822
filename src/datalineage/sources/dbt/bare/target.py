"""Choose the target that models are rendered for. Dashboards and jobs name production's tables, so it comes first."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datalineage.engine.dialects import DIALECTS, Rules, find_dialect
from datalineage.engine.markers import MARKER, marker
from datalineage.sources.dbt.bare.files import Files
from datalineage.sources.dbt.bare.packages import Package
from datalineage.sources.dbt.config import PRODUCTION
from datalineage.sources.detect import guessed_dialect, stated_dialect

_PROFILES = re.compile(r"(?:.*/)?\.?(?:\w+[._-])?profiles(?:[._-]\w+)?\.ya?ml(?:\.\w+)?", re.I)
_NOT_PRODUCTION = re.compile(r"dev\w*|local|test\w*|ci|qa|pre|non|staging|sandbox", re.I)
# Nothing else of a profile is read, since it may be a credential.
_FIELDS = "type schema dataset database dbname project catalog path warehouse role threads location"
_SAMPLED_FILES = 200


@dataclass(frozen=True, slots=True)
class Target:
    """`fields` are what templates see of it. `path` is the file that has it, if any does.

    `others` are the schemas of the profile's other targets in the same kind of warehouse.
    `choices` are the names of all its targets.
    """

    fields: dict[str, Any]
    rules: Rules
    guessed: bool
    path: str | None
    others: tuple[str, ...]
    choices: tuple[str, ...]

    def describe(self) -> str:
        where = f"in {self.path}" if self.path else "(no profiles.yml has it, so database and schema are not known)"
        guess = "; --dialect sets another" if self.guessed else ""
        return f"for the target {self.fields['name']} {where}, as {self.rules.name}{guess}"


def choose_target(files: Files, root: Package, wanted: str | None, render: Callable[[Any], Any]) -> Target:
    chosen = files.project.dialect
    profile = str(render(root.config.get("profile")) or root.name)
    path, outputs, default = _profile(files, root, profile)

    def rank(name: str) -> tuple[bool, ...]:
        words, kind = re.split(r"[\W_]+", name), str(outputs[name].get("type"))
        return (
            name == wanted,
            chosen is not None and find_dialect(kind) is chosen,
            bool(PRODUCTION.fullmatch(name)),
            any(map(PRODUCTION.fullmatch, words)) and not any(map(_NOT_PRODUCTION.fullmatch, words)),
            name == render(default),
        )

    name = max(outputs, key=rank, default=wanted or "prod")
    given = {key: render(outputs[name][key]) for key in _FIELDS.split() if key in outputs.get(name, ())}
    rules, guessed = _dialect(files, root, str(given.get("type")))
    schema = given.get("schema") or given.get("dataset") or ("main" if given.get("type") == "duckdb" else None)
    database = next((str(given[key]) for key in ("database", "dbname", "project", "catalog") if given.get(key)), None)
    if given.get("type") == "duckdb" and not database:
        file = posixpath.basename(str(given.get("path") or ":memory:")).partition("?")[0].removeprefix("md:")
        database = posixpath.splitext(file)[0].strip(":")
    fields = {"type": rules.name, "threads": 1, **given, "name": name, "target_name": name, "profile_name": profile}
    fields |= dict.fromkeys(("schema", "dataset"), str(schema or marker("target_schema")))
    fields |= dict.fromkeys(("database", "dbname", "project", "catalog"), database)
    fields["stands_in"] = name != wanted and not PRODUCTION.fullmatch(name)
    alike = (own for own in outputs.values() if own.get("type") == outputs[name].get("type"))
    others = {str(render(own.get("schema") or own.get("dataset")) or "").lower() for own in alike}
    others = {own for own in others if own and own != fields["schema"].lower() and not MARKER.search(own)}
    return Target(fields, rules, guessed, path, tuple(sorted(others)), tuple(outputs))


def _profile(files: Files, root: Package, name: str) -> tuple[str | None, dict[str, dict[str, Any]], Any]:
    """From the nearest file that has it: that file, the profile's targets, and its default."""

    def distance(path: str) -> tuple[bool, int, int]:
        shared = len(posixpath.commonprefix([root.root.split("/"), path.split("/")]))
        return not path.endswith("/profiles.yml") and path != "profiles.yml", -shared, path.count("/")

    found = [path for path in files.project.files if "profiles" in path and _PROFILES.fullmatch(path)]
    for path in sorted({*found, root.root + "profiles.yml"}, key=lambda path: (distance(path), path)):
        profile = files.yaml(path).get(name)
        outputs = profile.get("outputs") if isinstance(profile, dict) else None
        if isinstance(profile, dict) and isinstance(outputs, dict):
            targets = {str(key): value for key, value in outputs.items() if isinstance(value, dict)}
            return path, targets, profile.get("target")
    return None, {}, None


def _dialect(files: Files, root: Package, adapter: str) -> tuple[Rules, bool]:
    project = files.project
    if rules := find_dialect(adapter):
        return rules, project.dialect not in (None, rules)
    if project.dialect:
        return project.dialect, False
    if stated := stated_dialect(project):
        return stated[0], True
    models = list(root.find("model", ".sql"))
    sample = models[:: len(models) // _SAMPLED_FILES + 1]
    return guessed_dialect(files.text(path) or "" for path in sample) or DIALECTS["ansi"], True
