"""What decides a resource's rows besides its SQL, in a form that does not depend on how or where it is written."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from datalineage.sources.dbt.artifacts import Resource
from datalineage.sources.dbt.config import HOOKS
from datalineage.sources.dbt.implied import strings

_SETTINGS = {
    "incremental": (
        "unique_key incremental_strategy incremental_predicates predicates merge_update_columns merge_exclude_columns "
        "on_schema_change full_refresh event_time batch_size lookback begin partitions matched_condition "
        "not_matched_condition not_matched_by_source_condition not_matched_by_source_action skip_matched_step "
        "skip_not_matched_step"
    ),
    "snapshot": (
        "unique_key strategy updated_at check_cols hard_deletes invalidate_hard_deletes dbt_valid_to_current "
        "snapshot_meta_column_names"
    ),
}
_DEFAULTS = {"on_schema_change": "ignore", "hard_deletes": "ignore", "lookback": 1, "invalidate_hard_deletes": False}
_REPLACES_PARTITIONS = ("insert_overwrite", "replace_where", "microbatch")
_TOKEN = re.compile(r"""(--[^\n]*|/\*.*?(?:\*/|\Z))|('[^']*'|"[^"]*")|([\w$]+|\S)""", re.S)
_HARMLESS = re.compile(
    r"(?:grant|revoke|analy[sz]e|vacuum|optimize|use|begin|commit|end|set session|reset|alter (?:session|warehouse)"
    r"|comment on (?!column)|alter (?:table|view) \S+(?: \. \S+)* (?:owner|execute|set (?:tbl)?properties))\b|$"
)


def behaviour_of(resource: Resource, hooks: Sequence[str] | None = None) -> str:
    """`hooks` are its rendered hooks, each after its key. Without them, it has only their Jinja."""
    if resource.resource_type not in ("model", "seed", "snapshot"):
        return ""
    materialized = str(resource.setting("materialized") or "view")
    # A materialization of the project's own may act on any of these.
    keys = "" if materialized in ("view", "table", "ephemeral", "seed") else _SETTINGS["incremental"]
    keys = _SETTINGS.get(materialized, keys) + " sql_header"
    keys += " partition_by" * (resource.setting("incremental_strategy") in _REPLACES_PARTITIONS)
    given = ((key, resource.setting(key)) for key in keys.split())
    parts = [
        (key, _normal(value)) for key, value in given if value not in (None, _DEFAULTS.get(key)) and _normal(value)
    ]
    contract = resource.setting("contract")
    if isinstance(contract, dict) and contract.get("enforced"):
        parts.append(("contract", "enforced"))
    return repr((materialized, parts, list(_statements(resource, hooks))))


def hook_words(resource: Resource, hooks: Sequence[str] | None = None) -> frozenset[str]:
    """The names in the SQL that runs around a model."""
    predicates = [sql for key in ("incremental_predicates", "predicates") for sql in strings(resource.setting(key))]
    texts = [*(statement for _, statement in _statements(resource, hooks)), *predicates]
    return frozenset(re.findall(r"\w+", " ".join(texts).lower()))


def _statements(resource: Resource, hooks: Sequence[str] | None) -> Iterator[tuple[str, str]]:
    written = (f"{key} {sql}" for key in HOOKS for sql in strings(resource.setting(key)))
    for hook in written if hooks is None else hooks:
        key, _, sql = hook.partition(" ")
        statements = (statement.strip() for statement in f" {_normal(sql)} ".split(" ; "))
        yield from ((key, statement) for statement in statements if not _HARMLESS.match(statement))


def _normal(value: Any) -> str:
    if isinstance(value, dict):
        return " , ".join(sorted(f"{key} = {_normal(entry)}" for key, entry in value.items() if entry is not None))
    if isinstance(value, list):
        return " , ".join(sorted(map(_normal, value)))
    return " ".join(quoted or word.lower() for comment, quoted, word in _TOKEN.findall(str(value)) if not comment)
