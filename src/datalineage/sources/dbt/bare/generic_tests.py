"""The tests that YAML puts on a resource, under the names and ids that dbt gives them."""

import re
from collections.abc import Iterator
from hashlib import md5
from typing import Any

from datalineage.sources.dbt.bare.entries import Entry, mapping
from datalineage.sources.dbt.bare.packages import Package
from datalineage.sources.dbt.bare.resources import configure, new_job
from datalineage.sources.dbt.jinja.jobs import Job

_SETTINGS = (
    "severity tags enabled where limit warn_if error_if fail_calc store_failures store_failures_as meta database "
    "schema alias"
)


def test_jobs(
    package: Package, root: Package, tested: Job, entry: Entry, columns: list[Entry], path: str, folders: list[str]
) -> Iterator[Job]:
    for column, holder in ((None, entry), *((column, column) for column in columns)):
        tests = holder.get("data_tests") or holder.get("tests")
        for test in tests if isinstance(tests, list) else ():
            kind, arguments = _parts(test)
            if not kind:
                continue
            arguments |= mapping(arguments.pop("arguments", None))
            if column:
                arguments["column_name"] = f'"{column["name"]}"' if column.get("quote") else str(column["name"])
            config = {key: arguments.pop(key) for key in _SETTINGS.split() if key in arguments}
            config |= mapping(arguments.pop("config", None))
            custom, _ = arguments.pop("name", None), arguments.pop("description", None)
            namespace, _, kind = kind.rpartition(".")
            name = str(custom or _name(namespace, kind, tested, arguments))
            metadata = {"namespace": namespace or None, "name": kind, "kwargs": {**arguments, "model": _model(tested)}}
            job = new_job(package, root, "test", name, path, [*folders, name], test_metadata=metadata)
            digest = md5((name + repr(_canonical(metadata))).encode(), usedforsecurity=False).hexdigest()
            job.uid += f".{digest[-10:]}"
            job.resource.attached_node = tested.uid
            job.resource.column_name = str(arguments["column_name"]) if arguments.get("column_name") else None
            configure(job, package, root, {"tags": column and column.get("tags")}, config)
            yield job


def _parts(test: Any) -> tuple[str, Entry]:
    if isinstance(test, str):
        return test, {}
    given = mapping(test)
    if "test_name" in given:
        return str(given.pop("test_name")), given
    return next(((name, mapping(arguments)) for name, arguments in given.items()), ("", {}))


def _name(namespace: str, kind: str, tested: Job, arguments: Entry) -> str:
    resource, parts = tested.resource, []
    for _, value in sorted(arguments.items()):
        parts += list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    subject = "_".join(
        filter(None, (resource.source_name, resource.name, f"v{resource.version}" * bool(resource.version)))
    )
    prefix = "_".join(filter(None, (namespace, "source" if resource.source_name else "", kind)))
    return f"{prefix}_{subject}_" + "__".join(re.sub(r"[^0-9a-zA-Z_]+", "_", str(part)) for part in parts)


def _model(tested: Job) -> str:
    resource = tested.resource
    version = f", version='{resource.version}'" if resource.version else ""
    call = f"source('{resource.source_name}', " if resource.source_name else "ref("
    return f"{{{{ get_where_subquery({call}'{resource.name}'{version})) }}}}"


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(value[key]) for key in sorted(value, key=str)}
    return list(map(_canonical, value)) if isinstance(value, list) else str(value)
