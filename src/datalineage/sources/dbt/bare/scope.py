"""What a project's templates can name before any of its resources is known: macros, vars and the target."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from datalineage.sources.dbt.bare.environment import Environment
from datalineage.sources.dbt.bare.packages import Package
from datalineage.sources.dbt.jinja.frozen import Frozen
from datalineage.sources.dbt.jinja.macros import MacroSource, macros_in, own_macros

# An adapter falls back on the macros of the one that it is built on.
_PARENTS = {"redshift": ["postgres"], "databricks": ["spark"], "synapse": ["fabric"], "sqlserver": ["fabric"]}
_UNQUOTED = ("snowflake", "spark", "oracle")
_OURS = ("dbt", "dbt_utils")


class Scope:
    """Its public methods answer a rendering's questions. `packages` start with the project itself."""

    def __init__(self, packages: list[Package], given: Mapping[str, Any], environment: Environment) -> None:
        self._packages = {package.name: package for package in packages}
        self._root, self._given, self._environment = packages[0], given, environment
        self.fields = Frozen()

    @cached_property
    def macros(self) -> dict[str, dict[str, MacroSource]]:
        found = {name: own_macros(name) for name in _OURS}
        for name, package in self._packages.items():
            generic = [path for path, inner in package.find("test", ".sql").items() if inner.startswith("generic/")]
            texts = ((path, package.files.text(path) or "") for path in [*package.find("macro", ".sql"), *generic])
            found[name] = {macro.name: macro for path, text in texts for macro in macros_in(text, name, path)}
        return found

    def target(self) -> Frozen:
        return self.fields

    def project_name(self) -> str:
        return self._root.name

    def quoting(self) -> tuple[bool, ...]:
        given = self._root.config.get("quoting")
        policy, default = given if isinstance(given, dict) else {}, self.fields.get("type") not in _UNQUOTED
        return tuple(bool(policy.get(part, default)) for part in ("database", "schema", "identifier"))

    def env(self, name: str) -> str | bool:
        return self._environment.value(name)

    def installed(self, package: str) -> bool:
        return package in self._packages

    def var(self, package: str, name: str) -> tuple[Any, ...]:
        """Its value, or nothing."""
        layers: list[Any] = [self._given]
        for owner in dict.fromkeys((self._root, self._packages.get(package, self._root))):
            values = owner.config.get("vars")
            layers += [values.get(package), values] if isinstance(values, dict) else []
        return next(((layer[name],) for layer in layers if isinstance(layer, Mapping) and name in layer), ())

    def name(self, package: str, name: str) -> MacroSource | bool:
        """The macro that a bare name means in a package's resource, or else whether it is a package."""
        for owner in (package, self._root.name, "dbt"):
            if found := self.macro(owner, name):
                return found
        if name in self.macros:
            return True
        # dbt lets a package's macros call their neighbours by bare names.
        others = (macros[name] for macros in self.macros.values() if name in macros)
        return next((macro for macro in others if macro.path or name.startswith("_")), False)

    def macro(self, package: str, name: str) -> MacroSource | None:
        macros = self.macros.get(package, {})
        if name in macros or package in self._packages or package not in _OURS:
            return macros.get(name)
        # Before 1.0, dbt_utils had the cross-database macros.
        return macros.get(f"default__{name}") or (self.macro("dbt", name) if package != "dbt" else None)

    def dispatch(self, package: str, namespace: str, name: str) -> MacroSource | None:
        adapter = str(self.fields.get("type"))
        names = [f"{prefix}__{name}" for prefix in (adapter, *_PARENTS.get(adapter, ()), "default")]
        if not namespace:
            return next((macro for own in names if isinstance(macro := self.name(package, own), MacroSource)), None)
        order = [self._root.name, namespace]
        configured = self._root.config.get("dispatch")
        for entry in configured if isinstance(configured, list) else ():
            if isinstance(entry, dict) and entry.get("macro_namespace") == namespace:
                order = [*map(str, entry.get("search_order") or ()), namespace]
        return next((found for owner in order for own in names if (found := self.macros.get(owner, {}).get(own))), None)
