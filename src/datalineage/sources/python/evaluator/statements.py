"""Execute statements. Where a condition cannot be decided, every branch runs and their names are merged."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from datalineage.sources.python.evaluator.definitions import decorated, define_class, import_names
from datalineage.sources.python.evaluator.expressions import assign, define, evaluate, place_of
from datalineage.sources.python.evaluator.functions import Lazy, Scope, Suspended
from datalineage.sources.python.evaluator.operators import operate, truth
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, World, is_known, options

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

Flow = Literal["next", "break", "continue", "return", "raise"]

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
            scope.names[node.name] = decorated(machine, scope, node.decorator_list, define(machine, scope, node))
        case ast.ClassDef():
            execute(machine, inner := Scope(scope.source, scope, is_class=True), node.body)
            scope.names[node.name] = define_class(machine, scope, node, inner)
        case ast.Import() | ast.ImportFrom():
            import_names(machine, scope, node)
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
            truth(machine, evaluate(machine, scope, node.test))
        else:
            assign(machine, scope, node.target, item)
        return _round(machine, scope, node.body)

    subject = ast.dump(node.test) if isinstance(node, ast.While) else evaluate(machine, scope, node.iter)
    items, exact = ([None], False) if isinstance(node, ast.While) else machine.items(subject)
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
