"""Execute statements. Where a condition cannot be decided, every branch runs and their names are merged."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from datalineage.sources.python.evaluator.expressions import arguments, assign, define, evaluate, look_up, place_of
from datalineage.sources.python.evaluator.functions import Function, Lazy, Module, Native, Partial, Scope, Suspended
from datalineage.sources.python.evaluator.modules import find_module, has_effects
from datalineage.sources.python.evaluator.objects import Class, Instance
from datalineage.sources.python.evaluator.operators import operate, truth
from datalineage.sources.python.evaluator.values import Call, External, Model, Unknown, World, is_known, options

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

Flow = Literal["next", "break", "continue", "return", "raise"]

_BINDING = {"staticmethod": "", "classmethod": "", "property": "", "cached_property": "property"}
_MOST_TURNS = 200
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
            elif isinstance(old, dict) and isinstance(node.op, ast.BitOr):
                machine.method(old, "update", Call([new]))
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
            flow: Flow = "break" if isinstance(node, ast.Break) else "continue"
            machine.step(len(scope.names) // 20)
            scope.exits.append((flow, dict(scope.names)))
            return flow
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
            bodies = []
            for case in node.cases:
                fits = _matches(machine, scope, case.pattern, subject)
                bodies += [case.body] * (fits is not False)
                if fits and not case.guard:
                    break
            else:
                bodies.append([])
            return _branches(machine, scope, [subject, patterns], bodies)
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


def _matches(machine: Machine, scope: Scope, pattern: ast.pattern, value: Any) -> bool | None:
    """None if it depends on the run. It sets the names that the pattern captures."""
    inner: list[tuple[ast.pattern, Any]] = []
    match pattern:
        case ast.MatchAs():
            scope.names[pattern.name or "_"] = value
            return _matches(machine, scope, pattern.pattern, value) if pattern.pattern else True
        case ast.MatchValue():
            return truth(machine, operate(machine, "Eq", [value, evaluate(machine, scope, pattern.value)]))
        case ast.MatchMapping():
            inner = list(zip(pattern.patterns, (evaluate(machine, scope, own) for own in pattern.keys), strict=True))
        case ast.MatchSequence() if not any(isinstance(own, ast.MatchStar) for own in pattern.patterns):
            inner = [(own, number) for number, own in enumerate(pattern.patterns)]
    return False if False in [_matches(machine, scope, own, machine.item(value, key)) for own, key in inner] else None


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
        if flows[-1] == "next":
            ends.append(scope.names)
    scope.names = before
    _merge(machine, scope, ends)
    return next(flow for flow in ("next", "continue", "break", "return", "raise") if flow in flows)


def _merge(machine: Machine, scope: Scope, ends: Sequence[dict[str, Any]]) -> None:
    """Each name holds whatever it does at the end of any of the paths that meet here."""
    choice = object()
    for name in dict.fromkeys(name for end in ends for name in end):
        values = [end[name] for end in ends if name in end]
        if any(value is not values[0] for value in values):
            worlds: list[World] = [{choice: frozenset([n])} for n, end in enumerate(ends) if name in end]
            values = [machine.either([own.load() if isinstance(own, Lazy) else own for own in values], worlds)]
        scope.names[name] = values[0]


def _rejoin(machine: Machine, scope: Scope, exit_: Flow, goes_on: bool) -> bool:
    """Brings in the paths that left by this kind of exit, and says whether there were any."""
    ends = [names for flow, names in scope.exits if flow == exit_]
    if ends:
        scope.exits = [own for own in scope.exits if own[0] != exit_]
        _merge(machine, scope, ends + [dict(scope.names)] * goes_on)
    return bool(ends)


def _loop(machine: Machine, scope: Scope, node: ast.For | ast.AsyncFor | ast.While) -> Flow:
    outer, scope.exits = scope.exits, []
    flow = (isinstance(node, ast.While) and _known_turns(machine, scope, node)) or _rounds(machine, scope, node)
    own, scope.exits = scope.exits, outer
    if flow == "next":
        flow = execute(machine, scope, node.orelse)
    outer, scope.exits = scope.exits, own
    has_left = _rejoin(machine, scope, "break", flow == "next")
    scope.exits = outer
    return "next" if has_left else flow


def _round(machine: Machine, scope: Scope, body: Sequence[ast.stmt]) -> Flow:
    flow = execute(machine, scope, body)
    return "next" if _rejoin(machine, scope, "continue", flow == "next") else flow


def _rounds(machine: Machine, scope: Scope, node: ast.For | ast.AsyncFor | ast.While) -> Flow:
    def round_(item: Any) -> Flow:
        if isinstance(node, ast.While):
            machine.show(evaluate(machine, scope, node.test))
        else:
            assign(machine, scope, node.target, item)
        return _round(machine, scope, node.body)

    subject = ast.dump(node.test) if isinstance(node, ast.While) else evaluate(machine, scope, node.iter)
    items, exact = machine.items(subject)
    if exact:
        return next((flow for flow in map(round_, items) if flow != "next"), "next")
    # One round stands for all, so counters and flags may hold anything.
    machine.recorder.steer(subject if isinstance(node, ast.While) or isinstance(subject, Unknown) else None)
    stored = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
    for name in (name for name in stored if isinstance(scope.names.get(name, ""), int | float | None)):
        scope.names[name] = Unknown(name, scope.names[name])
    for item in items:
        with machine.undecided("loop"):
            before = dict(scope.names)
            round_(item)
            if any(_is_carried(node, name, old, scope.names.get(name)) for name, old in before.items()):
                round_(item)
        for name, old in before.items():
            # Text that a loop builds up is taken as built; anything else may also be as it was.
            new = scope.names.get(name, old)
            is_built = isinstance(old, str) and any(not isinstance(own, str) or old in own for own in options(new))
            if new is not old and not is_built and not isinstance(old, Lazy):
                scope.names[name] = machine.either([old, new])
    return "next"


def _known_turns(machine: Machine, scope: Scope, node: ast.While) -> Flow | None:
    """A loop over a queue or by an index, for as long as its test can be decided."""
    names = (own.id for own in ast.walk(node.test) if isinstance(own, ast.Name))
    if not any(isinstance(scope.names.get(name), list | tuple | dict) for name in names):
        return None
    for _ in range(_MOST_TURNS):
        decision = truth(machine, evaluate(machine, scope, node.test))
        if not decision:
            return None if decision is None else "next"
        if (flow := _round(machine, scope, node.body)) != "next":
            return flow
    return None


def _is_carried(loop: ast.stmt, name: str, old: Any, new: Any) -> bool:
    """Whether a later round starts with other text under this name, which it reads before it sets it."""
    if new is old or not (is_known(old) and is_known(new)) or old in new:
        return False
    uses = [own for own in ast.walk(loop) if isinstance(own, ast.Name) and own.id == name]
    return bool(uses) and isinstance(min(uses, key=lambda own: (own.lineno, own.col_offset)).ctx, ast.Load)


def _with(machine: Machine, scope: Scope, node: ast.With | ast.AsyncWith, position: int = 0) -> Flow:
    if position == len(node.items):
        return execute(machine, scope, node.body)
    item, flows = node.items[position], list[Flow]()

    def inside(value: Any) -> None:
        if item.optional_vars:
            assign(machine, scope, item.optional_vars, value)
        flows.append(_with(machine, scope, node, position + 1))

    manager = evaluate(machine, scope, item.context_expr)
    if isinstance(manager, Suspended):
        result = machine.invoke(manager.function, manager.given, inside)
        if not flows:
            inside(result)
        return flows[0]
    try:
        inside(machine.entered_value(manager))
    finally:
        if isinstance(manager, Model):
            manager.leave(machine)
    return flows[0]


def _try(machine: Machine, scope: Scope, node: ast.Try | ast.TryStar) -> Flow:
    texts = {name: own for name, own in scope.names.items() if isinstance(own, str) and own}
    flow = execute(machine, scope, [*node.body, *node.orelse])
    imports = all(isinstance(own, ast.Import | ast.ImportFrom) for own in node.body)
    kept, returned = dict(scope.names), len(scope.returns)
    for handler in () if imports else node.handlers:
        scope.names[handler.name or "_"] = Unknown("error")
        with machine.undecided("except"):
            handled = execute(machine, scope, handler.body)
        for name, old in texts.items() if handled == "next" else ():  # The body may not have got as far as setting it.
            if scope.names[name] is kept[name] and isinstance(kept[name], str) and old not in kept[name]:
                scope.names[name] = old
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


def _class(machine: Machine, scope: Scope, node: ast.ClassDef) -> Any:
    bases = [evaluate(machine, scope, own.value if isinstance(own, ast.Subscript) else own) for own in node.bases]
    inner = Scope(scope.source, scope, is_class=True)
    execute(machine, inner, node.body)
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


def _import(machine: Machine, scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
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
