"""SQLAlchemy's tables, mapped classes and statements, as the frames that they stand for."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.sources.python.evaluator.objects import Class, Instance
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, leaves
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.columns import Column, applied, columns, expression
from datalineage.sources.python.frames.rows import Row, Rows
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_STATEMENTS = ("select", "insert", "update", "delete")
_RUNS = ("all", "first", "one", "one_or_none", "scalar", "count", "get", "delete", "update", "yield_per")


class Stored(Model):
    """A table. `fields` has the column of each attribute, and is empty if the database is asked for them."""

    def __init__(self, name: Any, schema: Any, fields: dict[str, Any]) -> None:
        self.name, self.schema, self.fields = name, schema, fields
        self._table: Any = None

    def table(self, machine: Machine) -> Any:
        if self._table is None:
            self._table = storage.read_table(machine, "polars", self.name, self.schema)
            if isinstance(self._table, Table):
                self._table.frame.used = True
        return self._table

    def everything(self, machine: Machine) -> list[Any]:
        table = self.table(machine)
        if not self.fields and isinstance(table, Table):
            return [table.series(machine, "*")]
        return [machine.method(machine.item(table, own), "alias", Call([key])) for key, own in self.fields.items()]

    def attribute(self, machine: Machine, name: str) -> Any:
        return self if name in ("c", "columns") else self.item(machine, name)

    def item(self, machine: Machine, key: Any) -> Any:
        return machine.item(self.table(machine), self.fields.get(key, key) if isinstance(key, str) else key)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in _STATEMENTS:
            return Statement(name, [self], call.args)
        return Stored(self.name, self.schema, self.fields) if name == "alias" else Unknown(name, name)


class Field(Model):
    """A `Column(...)`. On a mapped class, it knows its table."""

    stored: Stored | None = None

    def __init__(self, name: Any) -> None:
        self.name = name

    def on_class(self, machine: Machine) -> Any:
        return machine.item(self.stored.table(machine), self.name) if self.stored else self


class Statement(Model):
    """`conditions` are whatever its clauses name, each of which decides the rows."""

    def __init__(self, verb: str, chosen: list[Any], conditions: list[Any], bound: bool = False) -> None:
        self.verb, self.chosen, self.conditions, self.bound = verb, chosen, conditions, bound
        self.values: dict[Any, Any] = {}

    def attribute(self, machine: Machine, name: str) -> Any:
        if name in ("excluded", "inserted"):
            return Unknown(name)
        return self if name == "statement" else machine.attribute(self.as_table(machine), name) if name != "c" else self

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        result = copy.copy(self)
        stored = next(filter(None, map(stored_of, self.chosen)), None)
        if name == "values" or (self.bound and name in ("update", "delete")):
            given = [
                own
                for own in (*call.args, *(call.args[0] if isinstance(call.get(0), list) else ()))
                if isinstance(own, dict)
            ]
            result.values = self.values | {key: own for row in given for key, own in row.items()}
            result.values |= call.kwargs if name == "values" else {}
            result.verb = self.verb if name == "values" else name
        elif name == "filter_by" and stored:
            result.conditions = [*self.conditions, *(stored.item(machine, key) for key in call.kwargs), call.kwargs]
        elif name in ("with_entities", "with_only_columns"):
            result.chosen = call.args
        else:
            result.conditions = [*self.conditions, name, *call.values()]
        if not self.bound or name not in _RUNS:
            return result
        found = result.run(machine)
        return machine.method(found, name, Call()) if name in ("first", "one", "one_or_none", "scalar") else found

    def element(self, machine: Machine) -> Any:
        return machine.either(machine.items(self.run(machine))[0])

    def show(self, machine: Machine) -> None:
        machine.show(self.as_table(machine))

    def escape(self, machine: Machine, into: str) -> None:
        self.show(machine)

    def as_expression(self, machine: Machine) -> plan.Expr:
        return expression(machine, self.as_table(machine))

    def as_table(self, machine: Machine) -> Any:
        chosen: list[Any] = []
        for own in leaves(self.chosen) if self.verb == "select" else ():
            stored = stored_of(own)
            chosen += stored.everything(machine) if stored else [own]
        conditions = [
            s.table(machine).count(machine) if (s := stored_of(own)) and isinstance(s.table(machine), Table) else own
            for own in leaves([self.conditions, self.values])
        ]
        owners = (getattr(own, "owner", None) for own in leaves([chosen, conditions]))
        tables = [*(s.table(machine) for own in self.chosen if (s := stored_of(own))), *owners]
        base = next((own for own in tables if isinstance(own, Table)), None)
        if base is None:
            return Unknown("rows")
        # A clause in SQL's own words may name any column.
        texts = [own for own in conditions if isinstance(own, str) and " " in own.strip()]
        base = base.opaque(machine, "a clause of its query is text", texts, keep=True) if texts else base
        return base.project(machine, columns(machine, chosen), where=base.expr(machine, conditions))

    def run(self, machine: Machine, rows: Any = None) -> Any:
        table, stored = self.as_table(machine), next(filter(None, map(stored_of, self.chosen)), None)
        if self.verb != "select" and stored:
            given = [
                *self.values,
                *(key for own in (rows if isinstance(rows, list) else [rows]) if isinstance(own, dict) for key in own),
            ]
            names = [own.name if isinstance(own, Column) else stored.fields.get(own, own) for own in given]
            storage.load(machine, stored.name, names, table, self.values, rows, schema=stored.schema)
            return Unknown("result")
        if not isinstance(table, Table):
            return table
        return (
            Entities(table) if stored and len(self.chosen) == 1 and isinstance(self.chosen[0], Class) else Rows(table)
        )


class Entities(Rows):
    """Objects of a mapped class, whose other attributes are no columns."""

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name.startswith("scalar"):
            return self if name == "scalars" else Row(self.table)
        return super().method(machine, name, call)


def stored_of(value: Any) -> Stored | None:
    found = value.find("__table__") if isinstance(value, Class) else value
    return found if isinstance(found, Stored) else None


def map_class(machine: Machine, cls: Class) -> None:
    name, arguments = cls.names.get("__tablename__"), cls.find("__table_args__")
    if not isinstance(name, str):
        return
    settings = arguments[-1] if isinstance(arguments, tuple) and arguments else arguments
    inherited = {
        key: own for base in reversed(cls.lineage) for key, own in base.names.items() if isinstance(own, Field)
    }
    annotated = (key for base in cls.lineage for key in base.fields if key not in base.names)
    fields = dict.fromkeys(annotated) | {key: own.name for key, own in inherited.items()}
    stored = Stored(
        name, settings.get("schema") if isinstance(settings, dict) else None, {k: v or k for k, v in fields.items()}
    )
    cls.names["__table__"] = stored
    for key, own in stored.fields.items():
        cls.names[key] = Field(own)
        cls.names[key].stored = stored


def orm_call(machine: Machine, name: str, call: Call) -> Any:
    module, _, last = name.rpartition(".")
    if not name.startswith(("sqlalchemy.", "sqlmodel.")):
        return NotImplemented
    if last in ("Column", "mapped_column", "Field", "column"):
        return Field(call.get(0, "name") if isinstance(call.get(0, "name"), str) else None)
    if last in ("Table", "table"):
        fields = {own.name: own.name for own in call.args if isinstance(own, Field) and is_known(own.name)}
        shared = call.get(1).get("schema") if isinstance(call.get(1), dict) else None
        return Stored(
            call.get(0, "name"), call.get(None, "schema") or shared, {} if call.get(None, "autoload_with") else fields
        )
    if last == "MetaData":
        return {"schema": call.get(None, "schema")}
    if last in _STATEMENTS:
        return Statement(last, call.args, [])
    if module.endswith("func") or any(isinstance(own, Column) for own in leaves(call.values())):
        return applied(machine, last, call.values())
    return NotImplemented


def session_call(machine: Machine, name: str, call: Call) -> Any:
    """A method of a session or a connection, if it is given anything of SQLAlchemy's."""
    first = call.get(0)
    if isinstance(first, Statement) and name in ("execute", "exec", "scalars", "scalar"):
        result = first.run(machine, call.get(1))
        return machine.method(result, name, Call()) if name.startswith("scalar") else result
    if name in ("query", "get") and (stored_of(first) or isinstance(first, Column)):
        statement = Statement("select", call.args[:1] if name == "get" else call.args, [], bound=True)
        return statement.method(machine, "first", Call(call.args[1:])) if name == "get" else statement
    added = [own for own in leaves(first) if isinstance(own, Instance)] if name in ("add", "add_all", "merge") else []
    for own in added:
        if stored := stored_of(own.cls):
            storage.load(machine, stored.name, list(stored.fields.values()), own.attributes, schema=stored.schema)
    return None if any(stored_of(own.cls) for own in added) else NotImplemented
