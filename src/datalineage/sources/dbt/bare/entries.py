"""Take what is wanted from YAML that may have any shape."""

from typing import Any

Entry = dict[str, Any]


def entries(value: Any, key: str = "name") -> list[Entry]:
    listed = value if isinstance(value, list) else ()
    return [entry for entry in listed if isinstance(entry, dict) and entry.get(key) is not None]


def mapping(value: Any) -> Entry:
    return {str(key): entry for key, entry in value.items()} if isinstance(value, dict) else {}


def text_of(value: Any) -> str | None:
    return None if value is None or isinstance(value, dict | list) else str(value).strip()
