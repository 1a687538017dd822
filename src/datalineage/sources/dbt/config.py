"""Combine a resource's settings from `dbt_project.yml`, its YAML entry and its own code."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

HOOKS = ("pre-hook", "post-hook")
PRODUCTION = re.compile(r"prod|production|prd|live", re.I)

_APPENDED = (*HOOKS, "tags")
_UPDATED = ("meta", "column_types", "quoting", "contract", "docs", "snapshot_meta_column_names")
_SPELLINGS = {"pre_hook": "pre-hook", "post_hook": "post-hook", "project": "database", "dataset": "schema"}


def merged(*layers: Mapping[Any, Any]) -> dict[str, Any]:
    """Later layers win, except where dbt adds to a setting."""
    config: dict[str, Any] = {}
    for layer in layers:
        for written, value in layer.items():
            key = _SPELLINGS.get(written, str(written))
            if key in _APPENDED:
                value = [*config.get(key, ()), *(value if isinstance(value, list) else [value] if value else ())]
            elif key in _UPDATED:
                value = {**config.get(key, {}), **(value if isinstance(value, dict) else {})}
            config[key] = value
    return config


def along(tree: Any, path: Sequence[str]) -> list[dict[str, Any]]:
    """The settings at each level of a section of `dbt_project.yml`, from the top down to one resource."""
    layers = []
    for step in (*path, None):
        if not isinstance(tree, dict):
            break
        layers.append(
            {
                str(key).removeprefix("+").strip(): value
                for key, value in tree.items()
                if str(key).startswith("+") or not isinstance(value, dict | None) or key == "column_types"
            }
        )
        tree = tree.get(step)
    return layers


def is_enabled(config: Mapping[str, Any]) -> bool:
    return str(config.get("enabled")).strip().lower() not in ("false", "0")
