"""Execute statements. Where a condition cannot be decided, every branch runs and their names are merged."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from datalineage.sources.python.evaluator.expressions import arguments, assign, define, evaluate, place_of
from datalineage.sources.python.evaluator.objects import Class, Function, Lazy, Module, Partial, Scope
from datalineage.sources.python.evaluator.operators import operate, truth
from datalineage.sources.python.evaluator.values import Call, External, Model, Unknown

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

Flow = Literal["next", "break", "continue", "return", "raise"]

_BINDING = {"staticmethod": "", "classmethod": "", "property": "", "cached_property": "property"}
_REPORTS = ("print", "debug", "info", "warning", "warn", "error", "exception", "critical")


def execute(machine: Machine, scope: Scope, body: Sequence[ast.stmt]) -> Flow:
    for node in body:
        machine.step()
        machine.place, machine.scope = place_of(scope, node), scope
        if scope.source is machine.main.source:
            machine.main_place = machine.place
        if (flow := _statement(machine, scope, node)) != "next":
            return flow
    return "next"


def _statement(machine: Machine, scope: Scope, node: ast.stmt) -> Flow:
    of = partial(evaluate, machine, scope)
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))) as call):
            result, owner = of(call), scope.names.get(name)
            if isinstance(owner, Unknown) and not _only_reports([node]):  # Called for what it does to its object.
                owner.touch(result)
        case ast.Expr():
            of(node.value)
        case ast.Assign():
            value = of(node.value)
            for target in node.targets:
                assign(machine, scope, target, value)
        case ast.AnnAssign() if node.value:
            assign(machine, scope, node.target, of(node.value))
        case ast.AugAssign():
            old, new = of(node.target), of(node.value)
            if isinstance(old, list) and isinstance(node.op, ast.Add):
                machine.method(old, "extend", Call([new]))
            else:
                assign(machine, scope, node.target, operate(machine, type(node.op).__name__, [old, new]))
        case ast.Return():
            scope.returns.append(of(node.value) if node.value else None)
            return "return"
        case ast.Raise() | ast.Assert():
            child = node.exc if isinstance(node, ast.Raise) else node.test
            machine.show(child and of(child))
            return "raise" if isinstance(node, ast.Raise) else "next"
        case ast.Break() | ast.Continue():
            return "break" if isinstance(node, ast.Break) else "continue"
        case ast.If():
            condition = of(node.test)
            if (decision := truth(machine, condition)) is not None:
                flow = execute(machine, scope, node.body if decision else node.orelse)
                # Code that runs today passes its own checks, whatever we make of them.
                return "next" if flow == "raise" else flow
            return _branches(machine, scope, condition, [node.body, node.orelse])
        case ast.Match():
            subject = of(node.subject)
            machine.show(subject)
            patterns = [ast.dump(own) for case in node.cases for own in (case.pattern, case.guard) if own]
            return _branches(machine, scope, [subject, patterns], [*(case.body for case in node.cases), []])
        case ast.For() | ast.AsyncFor() | ast.While():
            return _loop(machine, scope, node)
        case ast.With() | ast.AsyncWith():
            return _with(machine, scope, node)
        case ast.Try() | ast.TryStar():
            return _try(machine, scope, node)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            scope.names[node.name] = _decorated(machine, scope, node.decorator_list, define(machine, scope, node))
        case ast.ClassDef():
            scope.names[node.name] = _class(machine, scope, node)
        case ast.Import() | ast.ImportFrom():
            _import(machine, scope, node)
        case ast.Global() | ast.Nonlocal():
            scope.shared.update(node.names)
        case ast.Delete():
            for target in (own for own in node.targets if isinstance(own, ast.Subscript)):
                machine.method(of(target.value), "pop", Call([of(target.slice)]))
    return "next"


def _only_reports(body: Sequence[ast.stmt]) -> bool:
    def reports(node: ast.stmt) -> bool:
        callee = node.value.func if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None
        return isinstance(node, ast.Raise | ast.Pass) or getattr(callee, "attr", getattr(callee, "id", "")) in _REPORTS

    return all(map(reports, body))


def _branches(machine: Machine, scope: Scope, condition: Any, bodies: Sequence[Sequence[ast.stmt]]) -> Flow:
    if not all(map(_only_reports, bodies)):
        machine.recorder.steer(condition)
    return _any_of(machine, scope, condition, [partial(execute, machine, scope, body) for body in bodies])


def _any_of(machine: Machine, scope: Scope, condition: Any, branches: Sequence[Callable[[], Flow]]) -> Flow:
    before, ends, flows = scope.names, [], []
    for number, branch in enumerate(branches):
        scope.names = dict(before)
        machine.step(len(before) // 20)
        with machine.undecided([condition, number]):
            flows.append(branch())
        if flows[-1] not in ("return", "raise"):
            ends.append(scope.names)
    scope.names = before
    for name in dict.fromkeys(name for end in ends for name in end):
        values = [end[name] for end in ends if name in end]
        if any(value is not values[0] for value in values):
            values = [machine.either([own.load() if isinstance(own, Lazy) else own for own in values])]
        before[name] = values[0]
    return next(flow for flow in ("next", "continue", "break", "return", "raise") if flow in flows)


def _loop(machine: Machine, scope: Scope, node: ast.For | ast.AsyncFor | ast.While) -> Flow:
    def round_(item: Any) -> Flow:
        if isinstance(node, ast.While):
            machine.show(evaluate(machine, scope, node.test))
        else:
            assign(machine, scope, node.target, item)
        return execute(machine, scope, node.body)

    subject = ast.dump(node.test) if isinstance(node, ast.While) else evaluate(machine, scope, node.iter)
    items, exact = machine.items(subject)
    if not exact:  # One round stands for all, so counters and flags may hold anything.
        machine.recorder.steer(subject if isinstance(node, ast.While) or isinstance(subject, Unknown) else None)
        stored = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        for name in (name for name in stored if isinstance(scope.names.get(name, ""), int | float | None)):
            scope.names[name] = Unknown(name, scope.names[name])
    for item in items:
        if exact:
            flow = round_(item)
        else:
            with machine.undecided("loop"):
                before = dict(scope.names)
                round_(item)
                flow = "next"
            for name, old in before.items():
                # Text that a loop builds up is taken as built; anything else may also be as it was.
                if (new := scope.names.get(name, old)) is not old and not isinstance(old, str | Lazy):
                    scope.names[name] = machine.either([old, new])
        if flow in ("return", "raise"):
            return flow
        if flow == "break":
            return "next"
    return execute(machine, scope, node.orelse)


def _with(machine: Machine, scope: Scope, node: ast.With | ast.AsyncWith) -> Flow:
    entered = []
    try:
        for item in node.items:
            value = evaluate(machine, scope, item.context_expr)
            if isinstance(value, Model):
                entered.append(value)
                value = value.enter(machine)
            if item.optional_vars:
                assign(machine, scope, item.optional_vars, value)
        return execute(machine, scope, node.body)
    finally:
        for value in reversed(entered):
            value.leave(machine)


def _try(machine: Machine, scope: Scope, node: ast.Try | ast.TryStar) -> Flow:
    flow = execute(machine, scope, [*node.body, *node.orelse])
    imports = all(isinstance(own, ast.Import | ast.ImportFrom) for own in node.body)
    kept, returned = dict(scope.names), len(scope.returns)
    for handler in () if imports else node.handlers:
        scope.names[handler.name or "_"] = Unknown("error")
        with machine.undecided("except"):
            handled = execute(machine, scope, handler.body)
        flow = handled if flow == "raise" else flow
    # A fallback of None or of an empty value would only blur what the body found.
    for name, value in kept.items():
        other = scope.names[name]
        if other is not value:
            scope.names[name] = machine.either([value, other]) if other and not isinstance(value, Lazy) else value
    if returned and flow == "return":
        scope.returns[returned:] = [own for own in scope.returns[returned:] if own]
    final = execute(machine, scope, node.finalbody)
    return flow if final == "next" else final


def _decorated(machine: Machine, scope: Scope, decorators: list[ast.expr], function: Function) -> Any:
    result: Any = function
    for node in reversed(decorators):
        decorator = evaluate(machine, scope, node.func if isinstance(node, ast.Call) else node)
        given = arguments(machine, scope, node) if isinstance(node, ast.Call) else Call()
        if isinstance(decorator, External):
            if decorator.label in _BINDING:
                function.kind = _BINDING[decorator.label] or decorator.label
            result = machine.library.decorate(machine, decorator, given, result)
        elif isinstance(decorator, Function | Partial):
            decorator = machine.call(decorator, given) if isinstance(node, ast.Call) else decorator
            wrapped = machine.call(decorator, Call([result])) if isinstance(decorator, Function | Partial) else None
            result = wrapped if isinstance(wrapped, Model) and not isinstance(wrapped, Unknown) else result
    return result


def _class(machine: Machine, scope: Scope, node: ast.ClassDef) -> Class:
    bases = [evaluate(machine, scope, own.value if isinstance(own, ast.Subscript) else own) for own in node.bases]
    inner = Scope(scope.source, scope, is_class=True)
    execute(machine, inner, node.body)
    fields = [own.target.id for own in node.body if isinstance(own, ast.AnnAssign) and isinstance(own.target, ast.Name)]
    names = {name: own.load() if isinstance(own, Lazy) else own for name, own in inner.names.items()}
    cls = Class(node.name, bases, names, fields)
    for value in names.values():
        if isinstance(value, Function) and value.owner is None:
            value.owner = cls
    machine.library.define(machine, cls)
    return cls


def _import(machine: Machine, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
    def module(name: str, level: int = 0) -> Model:
        stem = machine.files.resolve(scope.source.document.path, name, level)
        return External(name) if stem is None else Module(stem, name)

    def member(name: str) -> Any:
        assert isinstance(node, ast.ImportFrom)
        return module(node.module or "", node.level).attribute(machine, name)

    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            scope.names[alias.asname or name] = module(name)
        elif alias.name == "*":
            scope.stars.append(module(node.module or "", node.level))
        else:
            scope.names[alias.asname or alias.name] = Lazy(partial(member, alias.name))
