"""Compile each of a project's macros and settings once, when it is first used."""

from typing import Any

from jinja2 import Template, TemplateSyntaxError, nodes
from jinja2.runtime import Macro

from datalineage.engine.dialects import Rules
from datalineage.sources.dbt.jinja.library import library
from datalineage.sources.dbt.jinja.macros import MacroSource
from datalineage.sources.dbt.jinja.sandbox import RefusedError, Sandbox
from datalineage.sources.dbt.jinja.templates import value_of, valued

# Under its own name, a macro that calls that name would skip any override.
_EXPORT = "exported__macro"


class Compiler:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.sandbox = rules, Sandbox()
        self.library = library(self.sandbox)
        self._macros: dict[MacroSource, Macro] = {}
        self._settings: dict[str, Template] = {}

    def macro(self, source: MacroSource) -> Macro:
        if source not in self._macros:
            try:
                tree = self.sandbox.parse(source.as_macro)
                for node in tree.body:
                    if isinstance(node, nodes.Macro):
                        node.name = _EXPORT
                template = self.sandbox.load(tree)
            except TemplateSyntaxError as error:
                place = f"{source.path}:{source.line + error.lineno - 1}"
                raise RefusedError(f"the macro {source.name} is not valid Jinja ({place}: {error.message})") from None
            self._macros[source] = getattr(template.module, _EXPORT)
            self._macros[source].name = source.name
        return self._macros[source]

    def evaluate(self, text: str) -> Any:
        if text not in self._settings:
            self.sandbox.budget.spend(2_000 + 10 * len(text))
            self._settings[text] = valued(self.sandbox, text)
        return value_of(self._settings[text])
