"""Jinja's sandbox, with a budget on all that a template can repeat or grow."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial, wraps
from re import Match
from types import BuiltinMethodType, GeneratorType, MethodType
from typing import Any

from jinja2 import Template, Undefined, nodes, pass_context
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import missing

from datalineage.sources.dbt.jinja.budget import MAX_CALL_DEPTH, Budget, LimitError
from datalineage.sources.dbt.jinja.unknown import Unknown

_CALL = 4
_NODES_PER_STEP = 8
_COMPARISONS_PER_STEP = 30
# Their results change from run to run, or their cost is out of all proportion.
_LEFT_OUT = ("random", "urlize", "pprint", "striptags")
# These look only at the outside of their subject, or at one entry.
_SHALLOW = frozenset({"length", "count", "first", "last", "default", "d", "attr", "items"})
_SHALLOW_METHODS = frozenset({"append", "get", "items", "keys", "values", "update", "setdefault", "extend", "add"})
# Each leads round the budget.
_CLOSED: dict[type, tuple[str, ...]] = {
    partial: ("func", "args", "keywords"),
    Match: ("re", "expand"),
    str: ("encode",),
}


class Return(Exception):
    """dbt's `return()`, which ends the macro that calls it."""

    def __init__(self, value: Any) -> None:
        self.value = value


class RefusedError(Exception):
    """dbt itself would stop here. The message is a whole reason."""


class Absent(Undefined):
    """A name that nothing defines. `package.macro` is one too, so that a call of it can say what is missing."""

    __slots__ = ()


class _Context(Context):
    def resolve_or_missing(self, key: str) -> Any:
        assert isinstance(self.environment, Sandbox)
        return self.vars[key] if key in self.vars else self.environment.lookup(key)


class Sandbox(SandboxedEnvironment):
    """Names come from `lookup`, and a call of one that is absent goes to `missing`. Each rendering sets both."""

    context_class = _Context
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "**", "%"})
    lookup: Callable[[str], Any]
    missing: Callable[[str, tuple[Any, ...], dict[str, Any]], Any]

    def __init__(self) -> None:
        super().__init__(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            undefined=Absent,
            optimized=False,
            finalize=pass_context(lambda context, value: value if type(value) is str else self._sized(value)),
        )
        self.budget, self._depth = Budget(), 0
        # What was done to unknown values, which the markers that they print as do not show.
        self.trail: list[tuple[str, str]] = []
        self.concat = self._joined  # type: ignore[method-assign]
        self.filters |= {"as_text": str, "as_bool": _literal, "as_number": _literal, "as_native": _literal}
        self.filters["is_list"] = lambda value: isinstance(value, list)
        self.filters = {name: self._guarded(name, own) for name, own in self.filters.items() if name not in _LEFT_OUT}
        self.filters["random"] = self.filters["first"]
        self.tests = {name: self._guarded_test(own) for name, own in self.tests.items()}
        # No template can spell these names.
        self.filters |= {"<rounds>": self._rounds, "<sized>": self._sized, "<spend>": lambda n: self.budget.spend(n)}
        self.filters["<among>"] = self._among
        self.filters["<joined>"] = lambda parts: self._joined([str(self._sized(part)) for part in parts])

    def load(self, tree: nodes.Template) -> Template:
        _meter(tree)
        return self.from_string(tree.set_environment(self))  # type: ignore[arg-type]

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if kind is Unknown:
            return self._derived(obj, attribute)
        if kind is Absent and obj._undefined_obj is missing and obj._undefined_name and not obj._undefined_hint:
            return Absent(name=f"{obj._undefined_name}.{attribute}")
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(argument) is Unknown:
            return self._derived(argument, "indexes", obj)
        if type(obj) is Unknown:
            return self._derived(obj, argument)
        if type(obj) is Absent and isinstance(argument, str):
            return self.getattr(obj, argument)
        return super().getitem(obj, self._sized(argument))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return attr not in _CLOSED.get(type(obj), ()) and super().is_safe_attribute(obj, attr, value)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        safe = super().wrap_str_format(value)

        def checked(*args: Any, **kwargs: Any) -> str:
            assert safe is not None
            self.budget.check_call("format", value.__self__, args, kwargs)
            return safe(*args, **kwargs)

        return safe and checked

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
        return self.invoke(obj, *args, **kwargs)

    def invoke(self, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        self.budget.spend(_CALL)
        if isinstance(obj, Macro | LoopContext):
            return self._descend(obj, args, kwargs)
        if type(obj) is Absent and obj._undefined_obj is missing and not obj._undefined_hint:
            return self.missing(str(obj._undefined_name), args, kwargs)
        if type(obj) is Unknown:
            return self._derived(obj, *args, kwargs)
        subject, name = None, ""
        if type(obj) is BuiltinMethodType:
            subject, name = obj.__self__, obj.__name__
            if name not in _SHALLOW_METHODS:
                self.budget.weigh(subject)
            args = tuple(list(self.budget.metered(arg)) if isinstance(arg, Iterator) else arg for arg in args)
        elif type(obj) is MethodType and isinstance(obj.__self__, list):
            self.budget.weigh(obj.__self__)
        self.budget.check_call(name, subject, args, kwargs)
        try:
            result = obj(*args, **kwargs)
            if subject is None and type(result) in (list, dict):  # It may be a fresh copy of our data.
                self.budget.spend(len(result) // _NODES_PER_STEP)
            return result
        except (TypeError, ValueError):
            for argument in (*args, *kwargs.values()):
                if type(argument) is Unknown:
                    return argument
            raise

    def _descend(self, macro: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._depth += 1
        try:
            if self._depth > MAX_CALL_DEPTH:
                raise LimitError(f"calls macros more than {MAX_CALL_DEPTH} deep")
            return macro(*args, **kwargs)
        except Return as returned:
            return returned.value
        finally:
            self._depth -= 1

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for own, other in ((left, right), (right, left)):
            if type(own) is Unknown:
                if operator == "+" and isinstance(other, list):
                    return [*left, *right]
                if not isinstance(other, str):
                    return self._derived(own, left, operator, right)
        self.budget.check_operator(operator, left, right)
        result = self.binop_table[operator](left, right)
        # The difference of two dictionaries' keys is a set, whose order would differ from run to run.
        return [entry for entry in left if entry in result] if type(result) is set else result

    def _derived(self, value: Unknown, *operation: Any) -> Unknown:
        self.budget.spend(_CALL)
        self.trail.append((str(value), repr(self._sized(operation))))
        return value

    def _sized(self, value: Any) -> Any:
        if type(value) is Absent and "." in str(value._undefined_name):
            value._fail_with_undefined_error()
        self.budget.weigh(value)
        return value

    def _among(self, pair: list[Any]) -> bool:
        value, values = pair
        if type(value) is not str or not isinstance(values, list | dict):
            self._sized(pair)
        elif type(values) is list:
            self.budget.spend(len(values) * (len(value) // 1_000 + 1) // _COMPARISONS_PER_STEP)
            if Unknown in set(map(type, values)):
                rests = [own._includes for own in values if type(own) is Unknown and own._includes]
                if rests:
                    return value in map(str, values) or any(includes(value) for includes in rests)
        return value in values

    def _joined(self, parts: Iterable[str]) -> str:
        kept, size = [], 0
        for part in parts:
            kept.append(part)
            size += len(part)
            if not len(kept) % 64:
                self.budget.allow(size if size > 1_000_000 else 0)
        self.budget.allow(size)
        return "".join(kept)

    def _rounds(self, values: Any, steps: int, names: int) -> Iterable[Any]:
        if type(values) is Unknown and names:
            return [(values,) * names]
        return self.budget.metered(values, steps)

    def _guarded(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        at = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            subject, budget = args[at], self.budget
            if type(subject) is Unknown:
                return self._derived(subject, name, *args[at + 1 :], kwargs)
            budget.spend(_CALL)
            if name not in _SHALLOW:
                if isinstance(subject, Iterator) and not isinstance(subject, Sized):
                    subject = list(budget.metered(subject))
                    args = (*args[:at], subject, *args[at + 1 :])
                budget.weigh(subject)
                budget.check_call(name, subject, args[at + 1 :], kwargs)
            result = function(*args, **kwargs)
            return self._weighed(result) if type(result) is GeneratorType else result

        return guarded

    def _weighed(self, values: Iterable[Any]) -> Iterator[Any]:
        return (self._sized(value) for value in self.budget.metered(values))

    def _guarded_test(self, function: Any) -> Callable[..., Any]:
        @wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            self.budget.spend(1)
            if len(args) + len(kwargs) > 1:
                self.budget.weigh([*args, *kwargs.values()])
            return function(*args, **kwargs)

        return guarded


def _literal(value: Any) -> Any:
    from ast import literal_eval

    try:
        parsed = literal_eval(value) if isinstance(value, str) and len(value) < 10_000 else value
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value
    return value if isinstance(parsed, set) else parsed


def _filtered(node: nodes.Node, name: str, *args: int) -> nodes.Filter:
    return nodes.Filter(node, name, [nodes.Const(arg) for arg in args], [], None, None, lineno=node.lineno)


def _hooked(node: nodes.Node) -> nodes.Node:
    if isinstance(node, nodes.Concat):
        return _filtered(nodes.List(node.nodes, lineno=node.lineno), "<joined>")
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice):
        return _filtered(node, "<sized>")
    if isinstance(node, nodes.Compare) and len(node.ops) == 1 and node.ops[0].op in ("in", "notin"):
        test = _filtered(nodes.List([node.expr, node.ops[0].expr], lineno=node.lineno), "<among>")
        return test if node.ops[0].op == "in" else nodes.Not(test, lineno=node.lineno)
    return node


def _meter(node: nodes.Node) -> int:
    """Routes loops, `~` and comparisons, for which the sandbox has no hook, through the budget. Returns its size."""
    size = 1
    for field in node.fields:
        value = getattr(node, field, None)
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            if isinstance(child, nodes.Node):
                size += _meter(child)
                children[index] = _hooked(child)
                setattr(node, field, children if children is value else children[0])
    steps = size // _NODES_PER_STEP + 1
    if isinstance(node, nodes.For):
        names = len(node.target.items) if isinstance(node.target, nodes.Tuple) else 0
        node.iter = _filtered(node.iter, "<rounds>", steps, names)
    if isinstance(node, nodes.Macro | nodes.CallBlock) or (isinstance(node, nodes.For) and node.recursive):
        node.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(steps), "<spend>"), lineno=node.lineno))
    elif isinstance(node, nodes.Compare):
        # Comparing costs no more than the smaller side.
        for operand in node.ops:
            if not isinstance(operand.expr, nodes.Const) and (len(node.ops) > 1 or "in" not in operand.op):
                operand.expr = _filtered(operand.expr, "<sized>")
    elif isinstance(node, nodes.Pair) and not isinstance(node.key, nodes.Const):
        node.key = _filtered(node.key, "<sized>")
    return size
