"""Records of what ran, written as a reader would give them."""

from datetime import UTC, datetime, timedelta

from datalineage.models import Role
from datalineage.models.observed import FILE, ColumnUse, Flow, Job, Observations, Output, Sql, Table, Task
from datalineage.service.imports import save
from datalineage.service.workspace import Workspace


def soon():
    """Later than any file that a test has written."""
    return datetime.now(UTC) + timedelta(minutes=1)


def name(text):
    return (FILE, text) if "/" in text else tuple(text.split("."))


def use(text):
    """`raw.orders.id`, or with a role: `raw.orders.id join`."""
    column, _, role = text.partition(" ")
    table, _, column = column.rpartition(".")
    return ColumnUse(table=name(table), column=column, role=Role(role or "identity"))


def flow(target=None, uses=(), shows="names", tables=(), replaced=True, **outputs):
    found = tuple(Output(name=key, sources=tuple(map(use, own.split(", ")))) for key, own in outputs.items())
    uses = tuple(map(use, uses))
    read = dict.fromkeys([*map(name, tables), *(own.table for own in (*uses, *(u for o in found for u in o.sources)))])
    target = target and name(target)
    return Flow(tables=tuple(read), target=target, outputs=found, uses=uses, shows=shows, replaced=replaced)


def task(name="", *statements, whole=True, **more):
    own = tuple(Sql(text=own, dialect="duckdb") if isinstance(own, str) else own for own in statements)
    return Task(name=name, statements=own, whole=whole, **more)


def dag(name, *tasks, **more):
    return Job(**{"name": name, "kind": "dag", "tool": "airflow", "tasks": tasks, "seen": soon(), **more})


def app(name, *statements, whole=True, **more):
    return dag(name, task("", *statements, whole=whole), kind="job", tool="spark", **more)


def user(name, *statements):
    return dag(name, task("", *statements), kind="queries", tool="duckdb")


def table(text, columns, definition=None, **more):
    listed = tuple(tuple(own.split()) for own in columns.split(", "))
    if definition:
        more |= {"kind": "view", "definition": Sql(text=definition, dialect="duckdb")}
    return Table(name=name(text), columns=listed, complete=True, dialect="duckdb", **more)


def record(project, *facts, origin="test", **more):
    jobs, tables = (tuple(own for own in facts if isinstance(own, kind)) for kind in (Job, Table))
    seen = Observations(origin=origin, jobs=jobs, tables=tables, **more)
    return save(Workspace(project.root, project.dialect), seen)
