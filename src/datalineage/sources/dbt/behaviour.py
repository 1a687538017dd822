"""What decides a resource's rows besides its SQL, in a form that does not depend on how or where it is written."""

from collections.abc import Sequence
from typing import Any

from datalineage.sources.dbt.artifacts import Resource
from datalineage.sources.dbt.hooks import normal_sql, statements
from datalineage.sources.dbt.implied import has_contract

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
    if has_contract(resource):
        parts.append(("contract", "enforced"))
    return repr((materialized, parts, [(key, normal_sql(sql)) for key, sql in statements(resource, hooks)]))


def _normal(value: Any) -> str:
    if isinstance(value, dict):
        return " , ".join(sorted(f"{key} = {_normal(entry)}" for key, entry in value.items() if entry is not None))
    if isinstance(value, list):
        return " , ".join(sorted(map(_normal, value)))
    return normal_sql(str(value))
