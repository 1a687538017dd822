"""The project's own functions, classes and modules."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from datalineage.engine.fingerprint import digest
from datalineage.sources.python.evaluator.values import Call, External, Model, Unknown, describe, leaves

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine
    from datalineage.sources.python.files import Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(eq=False, slots=True)
class Scope:
    """`stars` are the modules of `from m import *`, and `shared` the names that are `global` or `nonlocal`."""

    source: Source
    parent: Scope | None = None
    names: dict[str, Any] = field(default_factory=dict)
    stars: list[Any] = field(default_factory=list)
    shared: set[str] = field(default_factory=set)
    returns: list[Any] = field(default_factory=list)
    yields: list[Any] | None = None
    function: Function | None = None
    is_class: bool = False

    def chain(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(frozen=True, slots=True)
class Lazy:
    """An import, which is followed only if its name is used."""

    load: Callable[[], Any]


class Function(Model):
    """`kind` is the decorator that decides how it binds, and `owner` the class that defines it."""

    def __init__(self, node: Definition, scope: Scope, defaults: dict[str, Any]) -> None:
        self.node, self.scope, self.defaults = node, scope, defaults
        self.label = getattr(node, "name", "lambda")
        self.kind = ""
        self.owner: Class | None = None
        self._origin = ""

    @property
    def key(self) -> str:
        """The same in every process."""
        return f"{self.scope.source.document.path}:{self.node.lineno}:{self.node.col_offset}"

    def origin(self) -> str:
        """Its code, and that of the functions and constants that it names."""
        if not self._origin:
            self._origin = self.label
            body: list[ast.AST] = [*self.node.body] if isinstance(self.node.body, list) else [self.node.body]
            body = [own for own in body if not (isinstance(own, ast.Expr) and isinstance(own.value, ast.Constant))]
            names = sorted({n.id for own in body for n in ast.walk(own) if isinstance(n, ast.Name)})
            found = [next((s.names[name] for s in self.scope.chain() if name in s.names), None) for name in names]
            found = [own.load() if isinstance(own, Lazy) else own for own in found]
            self._origin = digest("".join(map(ast.dump, body)) + describe([found, self.defaults]))
        return self._origin

    def call(self, machine: Machine, call: Call) -> Any:
        return machine.invoke(self, call)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        """The ways in which Prefect and Celery call a task."""
        args = [own.value if isinstance(own, Future) else own for own in call.args]
        kwargs = {key: own.value if isinstance(own, Future) else own for key, own in call.kwargs.items()}
        if name == "map":
            return machine.library_call(External("builtins.map"), Call([Partial(self, Call([], kwargs)), *args]))
        if name in ("submit", "delay", "fn"):
            result = machine.invoke(self, Call(args, kwargs, call.spread))
            return result if name == "fn" else Future(result)
        return self if name == "with_options" else machine.unknown_call(self, name, call)

    def escape(self, machine: Machine, into: str) -> None:
        machine.call_back(self)


class Partial(Model):
    def __init__(self, target: Any, given: Call) -> None:
        self.target, self.given = target, given
        self.label = getattr(target, "label", "function")

    def origin(self) -> str:
        return describe([self.target, self.given.origin()])

    def call(self, machine: Machine, call: Call) -> Any:
        given = self.given
        return machine.call(self.target, Call(given.args + call.args, given.kwargs | call.kwargs, call.spread))

    def escape(self, machine: Machine, into: str) -> None:
        machine.call_back(self)


class Class(Model):
    def __init__(self, name: str, bases: list[Any], names: dict[str, Any], fields: list[str]) -> None:
        self.label, self.bases, self.names, self.fields = name, bases, names, fields
        inherited = (own for base in bases if isinstance(base, Class) for own in base.lineage)
        self.lineage: list[Class] = list(reversed(dict.fromkeys(reversed([self, *inherited]))))

    def origin(self) -> str:
        return self.label

    def foreign(self) -> list[External]:
        return [base for own in self.lineage for base in own.bases if isinstance(base, External)]

    def find(self, name: str, after: Class | None = None) -> Any:
        """`NotImplemented` if no class of the project has it."""
        lineage = self.lineage[self.lineage.index(after) + 1 :] if after in self.lineage and after else self.lineage
        return next((own.names[name] for own in lineage if name in own.names), NotImplemented)

    def attribute(self, machine: Machine, name: str) -> Any:
        found = self.find(name)
        if isinstance(found, Function) and found.kind == "classmethod":
            return Partial(found, Call([self]))
        if found is NotImplemented:
            return self.label if name == "__name__" else Unknown(name, self, name)
        if hasattr(found, "on_class"):
            return found.on_class(machine)
        return self._member(name, found) if self._is_enum() and not isinstance(found, Function) else found

    def set_attribute(self, machine: Machine, name: str, value: Any) -> None:
        self.names[name] = machine.settled(self.names.get(name, value), value, 0)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if self.find(name) is NotImplemented:
            return machine.library.class_method(machine, self, name, call)
        return super().method(machine, name, call)

    def element(self, machine: Machine) -> Any:
        names = [name for name, own in self.names.items() if self._is_enum() and not isinstance(own, Function)]
        return machine.either([self.attribute(machine, name) for name in names])

    def call(self, machine: Machine, call: Call) -> Any:
        return machine.library.construct(machine, self, call)

    def build(self, machine: Machine, call: Call) -> Instance:
        instance = Instance(self, machine.doubt)
        if self.find("__init__") is not NotImplemented:
            machine.method(instance, "__init__", call)
            return instance
        fields = dict.fromkeys(name for own in reversed(self.lineage) for name in own.fields)
        instance.attributes |= dict(zip(fields, call.args, strict=False)) | call.kwargs
        if self.find("__post_init__") is not NotImplemented:
            machine.method(instance, "__post_init__", Call())
        return instance

    def _is_enum(self) -> bool:
        return any(base.label.endswith("Enum") for base in self.foreign())

    def _member(self, name: str, value: Any) -> Instance:
        member = Instance(self, 0)
        member.attributes = {"name": name, "value": value}
        member.spelled = value if isinstance(value, str) else None
        return member


class Instance(Model):
    """`doubt` is how many undecided conditions it was made under. `foreign` answers for a base class of a library."""

    spelled: str | None = None
    foreign: Any = None

    def __init__(self, cls: Class, doubt: int) -> None:
        self.cls, self.label, self.doubt = cls, cls.label, doubt
        self.attributes: dict[str, Any] = {}

    def origin(self) -> str:
        plain = [own for own in leaves(self.attributes) if isinstance(own, Unknown) or not isinstance(own, Model)]
        return describe([self.label, plain])

    def attribute(self, machine: Machine, name: str, after: Class | None = None) -> Any:
        if name in self.attributes and after is None:
            return self.attributes[name]
        found = self.cls.find(name, after)
        if found is NotImplemented:
            special = {"__class__": self.cls, "__dict__": self.attributes}
            return special[name] if name in special else Unknown(name, self.label, name)
        if not isinstance(found, Function) or found.kind == "staticmethod":
            return found
        bound = Partial(found, Call([self.cls if found.kind == "classmethod" else self]))
        return machine.call(bound, Call()) if found.kind == "property" else bound

    def set_attribute(self, machine: Machine, name: str, value: Any) -> None:
        self.attributes[name] = machine.settled(self.attributes.get(name, value), value, self.doubt)

    def method(self, machine: Machine, name: str, call: Call, after: Class | None = None) -> Any:
        if (name in self.attributes and after is None) or self.cls.find(name, after) is not NotImplemented:
            return machine.call(self.attribute(machine, name, after), call)
        if name == "__init__":
            self.attributes |= call.kwargs
            return None
        return machine.library.inherited(machine, self, name, call)

    def call(self, machine: Machine, call: Call) -> Any:
        return self.method(machine, "__call__", call)

    def item(self, machine: Machine, key: Any) -> Any:
        if isinstance(key, int) and 0 <= key < len(self.cls.fields):  # a named tuple
            return self.attribute(machine, self.cls.fields[key])
        return self.method(machine, "__getitem__", Call([key]))

    def unpack(self, machine: Machine, count: int) -> list[Any]:
        return [self.item(machine, number) for number in range(count)]

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        return self.foreign.operate(machine, op, operands) if self.foreign else NotImplemented

    def escape(self, machine: Machine, into: str) -> None:
        machine.escape([own for own in leaves(self.attributes) if hasattr(own, "as_expression")], into)

    def enter(self, machine: Machine) -> Any:
        return self if self.cls.find("__enter__") is NotImplemented else self.method(machine, "__enter__", Call())


class Super(Model):
    def __init__(self, instance: Instance, after: Class) -> None:
        self.instance, self.after = instance, after

    def attribute(self, machine: Machine, name: str) -> Any:
        return self.instance.attribute(machine, name, self.after)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return self.instance.method(machine, name, call, self.after)


class Module(Model):
    """`stem` is its path without a suffix. A folder is one even without an `__init__.py`."""

    def __init__(self, stem: str, name: str) -> None:
        self.stem, self.name, self.label = stem, name, stem.rpartition("/")[2]

    def origin(self) -> str:
        return self.stem

    def find(self, machine: Machine, name: str) -> Any:
        scope = machine.load(self.stem)
        found = machine.own_name(scope, name) if scope else NotImplemented
        if found is NotImplemented and machine.files.is_module(inner := f"{self.stem}/{name}".lstrip("/")):
            return Module(inner, f"{self.name}.{name}")
        return found

    def attribute(self, machine: Machine, name: str) -> Any:
        found = self.find(machine, name)
        # A folder may share its name with a library, as `airflow/` often does.
        return External(f"{self.name}.{name}") if found is NotImplemented else found


class Generated(Model):
    """What a generator yields. As a context manager, it is the first of them."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def origin(self) -> str:
        return describe(self.items)

    def enter(self, machine: Machine) -> Any:
        return machine.either(self.items)

    def show(self, machine: Machine) -> None:
        machine.show(self.items)

    def escape(self, machine: Machine, into: str) -> None:
        machine.escape(self.items, into)


class Future(Model):
    def __init__(self, value: Any) -> None:
        self.value = value

    def origin(self) -> str:
        return describe(self.value)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return self.value if name == "result" else Unknown(name, self)

    def show(self, machine: Machine) -> None:
        machine.show(self.value)

    def escape(self, machine: Machine, into: str) -> None:
        machine.escape(self.value, into)
