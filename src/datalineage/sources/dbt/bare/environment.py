"""The environment variables that templates may see."""

import os
import re
from functools import cached_property

from datalineage.sources.dbt.bare.files import Files

_SECRET = "DBT_ENV_SECRET"
_CODE = (".sql", ".hql", ".yml", ".yaml", ".py", ".toml")
_HARMLESS = re.compile(r"true|false|\d{1,4}", re.I)


class Environment:
    """Whatever a template is told can reach a report. So it is told a value only if the repository spells it."""

    def __init__(self, files: Files) -> None:
        self._files, self._project = files, files.project

    def value(self, name: str) -> str | bool:
        """Its value, or else whether it has one that must stay unknown."""
        settings = self._project.settings
        if name.upper().startswith(_SECRET):
            return False
        if name not in (*self._project.options.env, *settings.env) or name not in os.environ:
            return settings.placeholders.get(name, False)
        value = os.environ[name]
        public = _HARMLESS.fullmatch(value) or all(self._spelled(part.strip()) for part in value.split(","))
        return value if public else True

    def _spelled(self, value: str) -> bool:
        pattern = re.compile(rf"(?<!\w){re.escape(value.lower())}(?!\w)")
        return any(value.lower() in text and pattern.search(text) for text in self._texts)

    @cached_property
    def _texts(self) -> list[str]:
        reader = Files(self._project)  # Its own, so that a file that is no part of dbt's cannot become a gap.
        return [(reader.text(path) or "").lower() for path in self._project.files if path.lower().endswith(_CODE)]
