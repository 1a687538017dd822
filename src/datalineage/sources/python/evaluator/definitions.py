"""The statements that bind a name to a decorated function, a class or a module."""

from __future__ import annotations

import ast
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.expressions import arguments, evaluate, look_up
from datalineage.sources.python.evaluator.functions import Function, Lazy, Module, Native, Partial, Scope, Suspended
from datalineage.sources.python.evaluator.modules import find_module, has_effects
from datalineage.sources.python.evaluator.objects import Class, Instance
from datalineage.sources.python.evaluator.values import Call, External, Model, Unknown

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_BINDING = {"staticmethod": "", "classmethod": "", "property": "", "cached_property": "property"}


def decorated(machine: Machine, scope: Scope, decorators: list[ast.expr], function: Function) -> Any:
    result: Any = function
    for node in reversed(decorators):
        target = node.func if isinstance(node, ast.Call) else node
        is_accessor = isinstance(target, ast.Attribute) and target.attr in ("setter", "deleter")
        if is_accessor and isinstance(getter := scope.names.get(function.label), Function):
            getter.setter = function if ast.unparse(target).endswith("setter") else getter.setter
            return getter
        decorator = evaluate(machine, scope, target)
        given = arguments(machine, scope, node) if isinstance(node, ast.Call) else Call()
        if isinstance(decorator, External):
            if decorator.label in _BINDING:
                function.kind = _BINDING[decorator.label] or decorator.label
            if decorator.label.endswith("contextmanager"):
                function.around = lambda _, own, call: Suspended(own, call)
            result = machine.library.decorate(machine, decorator, given, result)
        elif isinstance(decorator, Unknown):
            machine.library.register(machine, decorator.label, given, result)
        else:
            result = _wrapped(
                machine, machine.call(decorator, given) if isinstance(node, ast.Call) else decorator, result
            )
    return result


def _wrapped(machine: Machine, decorator: Any, target: Any) -> Any:
    is_ours = isinstance(decorator, Function | Partial | Native | Class | Instance)
    wrapped = machine.call(decorator, Call([target])) if is_ours else None
    return wrapped if isinstance(wrapped, Model) and not isinstance(wrapped, Unknown) else target


def define_class(machine: Machine, scope: Scope, node: ast.ClassDef, inner: Scope) -> Class:
    """`inner` is where its body has run."""
    bases = [evaluate(machine, scope, own.value if isinstance(own, ast.Subscript) else own) for own in node.bases]
    annotated = (own for own in node.body if isinstance(own, ast.AnnAssign))
    fields = {own.target.id: own.annotation for own in annotated if isinstance(own.target, ast.Name)}
    names = {name: own.load() if isinstance(own, Lazy) else own for name, own in inner.names.items()}
    cls = Class(node.name, bases, names, list(fields))
    cls.path = scope.source.document.path
    for name, annotation in fields.items() if cls.is_a("BaseModel", "BaseSettings") else ():
        if kind := annotated_class(machine, scope, annotation):
            cls.nested[name] = (kind, annotation)
    for value in names.values():
        if isinstance(value, Function) and value.owner is None:
            value.owner = cls
    for base in (own for own in bases if isinstance(own, Class)):
        base.subclasses.append(cls)
    if isinstance(hook := cls.find("__init_subclass__", after=cls), Function):
        given = {own.arg: evaluate(machine, scope, own.value) for own in node.keywords if own.arg}
        machine.call(hook, Call([cls], given))
    machine.library.define(machine, cls)
    for decorator in reversed(node.decorator_list):  # The project's own may put it into a registry.
        found = evaluate(machine, scope, decorator.func if isinstance(decorator, ast.Call) else decorator)
        if isinstance(found, Function | Partial):
            _wrapped(machine, evaluate(machine, scope, decorator), cls)
    return cls


def annotated_class(machine: Machine, scope: Scope, annotation: ast.expr | None) -> Class | None:
    """The project's class that an annotation names."""
    found = (
        look_up(machine, scope, name) for name in re.findall(r"\w+", ast.unparse(annotation) if annotation else "")
    )
    return next((own for own in found if isinstance(own, Class)), None)


def import_names(machine: Machine, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
    def module(name: str, level: int = 0) -> Model:
        return find_module(machine, scope.source.document.path, name, level)

    def for_effect(found: Model, alias: str) -> None:
        """An import is otherwise followed only once its name is used."""
        source = machine.files.module(found.stem) if isinstance(found, Module) else None
        if source and isinstance(found, Module) and "airflow" not in source.code:
            is_unused = len(re.findall(rf"\b{re.escape(alias)}\b", scope.source.code)) < 2
            if (is_unused and "\n@" in source.code) or has_effects(source.body):
                machine.load(found.stem)

    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            scope.names[alias.asname or name] = module(name)
            for_effect(module(alias.name), alias.asname or alias.name)
            continue
        parent = module(node.module or "", node.level)
        if alias.name == "*":
            scope.stars.append(parent)
            continue
        scope.names[alias.asname or alias.name] = Lazy(partial(parent.attribute, machine, alias.name))
        if isinstance(parent, Module):
            for own in (parent, Module(f"{parent.stem}/{alias.name}".lstrip("/"), alias.name)):
                for_effect(own, alias.asname or alias.name)
