"""A dataset's namespace and name as a table or a file, by OpenLineage's naming conventions."""

import re

from datalineage.engine.dialects import find_dialect, words
from datalineage.models.observed import FILE, Name
from datalineage.sources.locations import file_name
from datalineage.sources.observed.openlineage.events import Key
from datalineage.sources.observed.secrets import scrubbed

_LOCAL = words("file dbfs")
_PLACES = words(
    "s3 s3a s3n gs gcs abfs abfss wasb wasbs adl hdfs viewfs oss ftp sftp http https box filenet mssharepoint "
    "kafka kinesis pubsub inmemory"
)
_DIALECTS = {"awsathena": "athena", "arn": "spark", "fabric-warehouse": "tsql", "unitycatalog": "databricks"}
_PART = re.compile(r'"((?:[^"]|"")*)"|`([^`]*)`|\[([^\]]*)\]|([^.]+)')
# What stands first in a name and is no part of it: Spark's session, dbt's missing database, Airflow's mask.
_NO_DATABASE = ("spark_catalog", "None", "***")


def store_of(namespace: str) -> str:
    return re.split(r"[:+]", namespace.strip().lower().removeprefix("jdbc:"))[0]


def dialect_of(store: str) -> str:
    rules = find_dialect(_DIALECTS.get(store, store))
    return rules.name if rules and rules.name != "ansi" else ""


def name_of(key: Key) -> Name:
    namespace, name = key
    store = store_of(namespace)
    own_names = store in ("arn", "azurecosmos", "azurekusto") or dialect_of(store)
    if store in _LOCAL or store in _PLACES or ("/" in name and not own_names):
        return FILE, location_of(key)
    return table_name(key)


def location_of(key: Key) -> str:
    """Spelled as the source readers spell it, so a partition stands for its folder."""
    namespace, name = key
    store = store_of(namespace)
    if "://" in name or store in _LOCAL or not (store in _PLACES or "://" in namespace):
        text = name.removeprefix("file:") if "://" not in name else name
    else:
        text = f"{store}://" + f"{namespace.partition('://')[2].rstrip('/')}/{name.lstrip('/')}".lstrip("/")
    found = file_name(text)
    return scrubbed(found.parts[0] if found else text)


def table_name(key: Key) -> Name:
    return tuple(filter(None, _parts(*key))) or (key[1],)


def _parts(namespace: str, name: str) -> Name:
    store = store_of(namespace)
    if store == "arn" and "/" in name:
        return tuple(name.removeprefix("table/").split("/"))
    if store == "azurecosmos":
        return *re.findall(r"/dbs/([^/]+)", namespace), name.strip("/").removeprefix("colls/")
    if store == "azurekusto":
        return tuple(name.split("/"))
    if store == "bigquery":  # project:dataset.table is the older form, and table$20240101 a partition
        name = re.sub(r"^([^.:]+):", r"\1.", re.sub(r"`|\$\w+`?$", "", name))
        return tuple(name.rsplit(".", 2))
    parts = tuple(filter(None, ("".join(part).replace('""', '"') for part in _PART.findall(name.strip()))))
    # An Oracle name starts with the service, which SQL cannot name.
    if len(parts) > 2 and (parts[0] in _NO_DATABASE or store == "oracle"):
        return parts[1:]
    return parts
