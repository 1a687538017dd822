"""Files and object-store paths as tables, so that one job's output is another's input."""

import posixpath
import re

from datalineage.engine.plan import TableName
from datalineage.models.places import FILE as FILE

_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfs": "abfss", "wasb": "wasbs"}
_HOLE = re.compile(r"\$\{[^{}]*\}|\{\{.*?\}\}")
# A partition, a glob or a part stands for the folder that holds it.
_PART = re.compile(r"[^/]*=[^/]*|\*+(?:\.\w+)*|part-[^/]*|\$\{\w*\}")
_CONTAINER = re.compile(r"^/(?:opt/airflow|usr/local/airflow|home/airflow/gcs|usr/src/app|app)/")


def is_location(text: str) -> bool:
    return "/" in text or bool(re.search(r"\.(?:csv|tsv|parquet|jsonl?|orc|avro|xlsx?|feather|gz)$", text, re.I))


def file_name(location: str, start: int = 0, end: int = 0) -> TableName | None:
    """None if too little of it is known to tell it from any other file. Credentials in it are left out."""
    scheme, _, path = _HOLE.sub("${}", location.strip()).replace("\\", "/").rpartition("://")
    scheme = _SCHEMES.get(scheme.lower(), scheme.lower())
    if scheme in ("", "file"):
        scheme, path = "", _CONTAINER.sub("", path.removeprefix("dbfs:"))
    else:
        path = re.sub(r"^[^@]*:[^@]*@", "", path.partition("?")[0])
    parts = posixpath.normpath(path).split("/")
    while len(parts) > 1 and _PART.fullmatch(parts[-1]):
        parts.pop()
    path = "/".join(parts)
    if not re.search(r"[^\W_]", re.sub(r"(?:\.\w+)+$", "", path)):
        return None
    text = f"{scheme}://{path}" if scheme else path
    # The slash keeps a file called `orders` apart from the table.
    return TableName((FILE, text.lower() if "/" in text else f"./{text.lower()}"), (text,), start, end)


def known_parts(path: str) -> list[str]:
    """What lies between its holes and globs."""
    return re.split(r"\$\{\}|\*", path.removeprefix("./"))


def has_parts(text: str, parts: list[str], before: str = "", after: str = "") -> bool:
    """With anything between them, and the patterns `before` and `after`. Many holes would make the match slow."""
    return len(parts) < 6 and bool(re.fullmatch(before + ".*".join(map(re.escape, parts)) + after, text))


def is_same_file(one: str, other: str) -> bool:
    """Either path may have holes or a glob, or be a folder that holds the other."""

    def fits(pattern: str, path: str) -> bool:
        return has_parts(path.removeprefix("./"), known_parts(pattern), after="(?:/.*)?")

    return fits(one, other) or fits(other, one)
