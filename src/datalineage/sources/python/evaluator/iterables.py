"""Built-in functions over collections, with `itertools` and `collections`."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.containers import (
    Defaulting,
    Open,
    is_exact,
    is_plain,
    like,
    ordered,
    sized,
    update,
)
from datalineage.sources.python.evaluator.functions import Native
from datalineage.sources.python.evaluator.operators import truth
from datalineage.sources.python.evaluator.values import MAX_ITEMS, Call, Handler, Model, OneOf, Unknown, is_known

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_LONGEST_RANGE = 50


def listed(machine: Machine, call: Call) -> Any:
    first = call.get(0, default=[])
    if isinstance(first, OneOf):
        return machine.each(first, lambda own: listed(machine, Call([own])))
    if isinstance(first, Model) and hasattr(first, "listed"):
        return first.listed(machine)
    items, exact = machine.items(first)
    return items if exact else machine.loosen(items)


def _sorted(machine: Machine, call: Call) -> Any:
    items = listed(machine, call)
    if isinstance(items, list):
        return ordered(machine, items, call)
    if hasattr(items, "exists"):
        ordered(machine, machine.items(items)[0], call)
    else:
        machine.escape(call.get(None, "key"), "sorted()")
    return items


def _extreme(machine: Machine, call: Call) -> Any:
    """`max(rows, key=...)` is one of them."""
    if len(call.args) != 1 or call.get(None, "key") is None:
        return NotImplemented
    items = machine.items(call.args[0])[0]
    if not any(hasattr(own, "exists") for own in items):
        return NotImplemented
    return machine.either(ordered(machine, items, call))


def _set(machine: Machine, call: Call) -> Any:
    items = listed(machine, call)
    is_simple = isinstance(items, list) and all(map(is_plain, items))
    return like(machine, items, list(dict.fromkeys(items))) if is_simple else items


def dictionary(machine: Machine, call: Call) -> Any:
    if len(call.values()) == 1 and hasattr(call.get(0), "by_name"):
        return call.args[0]
    result: dict[Any, Any] = Open() if call.spread else {}
    for other in (*call.args, call.kwargs):
        update(machine, result, other)
    return result


def _from_keys(machine: Machine, call: Call) -> Any:
    keys, exact = machine.items(call.get(0))
    result = dictionary(machine, Call([[(key, call.get(1)) for key in keys]]))
    return result if exact else machine.loosen(result)


def _zip(machine: Machine, call: Call) -> Any:
    is_row = len(call.args) == 2 and hasattr(call.args[1], "by_name")
    if is_row and (row := call.args[1].by_name(machine, call.args[0])):
        return row
    sides = [machine.items(own) for own in call.args]
    if all(exact for _, exact in sides):
        return list(zip(*(items for items, _ in sides), strict=False))
    return machine.loosen([tuple(machine.either(items) for items, _ in sides)])


def _enumerate(machine: Machine, call: Call) -> Any:
    (items, exact), start = machine.items(call.get(0)), call.get(1, "start", default=0)
    if exact and isinstance(start, int):
        return list(enumerate(items, start))
    return machine.loosen([(Unknown("number"), item) for item in items])


def _range(machine: Machine, call: Call) -> Any:
    if 0 < len(call.args) < 4 and all(isinstance(own, int) and abs(own) < 10**9 for own in call.args):
        numbers = range(*call.args) if call.get(2, default=1) else range(0)
        if len(numbers) <= _LONGEST_RANGE:
            return list(numbers)
    return Unknown("number", call.args)


def _len(machine: Machine, call: Call) -> Any:
    first = call.get(0)
    if (isinstance(first, list | tuple | dict) and is_exact(machine, first)) or (is_known(first) and is_plain(first)):
        return len(first)
    return first.count(machine) if isinstance(first, Model) and hasattr(first, "count") else Unknown("number", first)


def mapped(machine: Machine, call: Call) -> Any:
    rounds = _zip(machine, Call(call.args[1:]))
    return like(machine, rounds, [machine.call(call.get(0), Call(list(own))) for own in machine.items(rounds)[0]])


def star_mapped(machine: Machine, call: Call) -> Any:
    rounds, exact = machine.items(call.get(1))
    calls = (Call(list(own)) if isinstance(own, list | tuple) else Call(spread=True) for own in rounds)
    results = [machine.call(call.get(0), own) for own in calls]
    return results if exact else machine.loosen(results)


def _filter(machine: Machine, call: Call) -> Any:
    test, (items, exact) = call.get(0), machine.items(call.get(1))
    decisions = [truth(machine, item if test is None else machine.call(test, Call([item]))) for item in items]
    kept = [item for item, decision in zip(items, decisions, strict=True) if decision is not False]
    if None in decisions:
        machine.recorder.steer(test)
    return kept if exact and None not in decisions else machine.loosen(kept)


def _reduce(machine: Machine, call: Call) -> Any:
    result, *others = [*call.args[2:], *machine.items(call.get(1))[0]] or [Unknown("result")]
    for item in others:
        result = machine.call(call.get(0), Call([result, item]))
    return result


def _next(machine: Machine, call: Call) -> Any:
    """An iterator is a list here, and keeps no position."""
    return machine.either([*machine.items(call.get(0))[0], *call.args[1:]])


def _over(combine: Callable[[list[list[Any]]], Any]) -> Handler:
    def handle(machine: Machine, call: Call) -> Any:
        sides = [machine.items(own) for own in call.args]
        result = sized(list(itertools.islice(combine([items for items, _ in sides]), MAX_ITEMS + 1)))
        is_certain = all(exact for _, exact in sides) and not call.spread and not call.kwargs
        return result if is_certain else machine.loosen(result)

    return handle


_chain = _over(itertools.chain.from_iterable)


def _flattened(machine: Machine, call: Call) -> Any:
    parts, exact = machine.items(call.get(0))
    return _chain(machine, Call(parts, spread=not exact))


def _group_by(machine: Machine, call: Call) -> Any:
    (items, exact), key = machine.items(call.get(0)), call.get(1, "key")
    keys = [item if key is None else machine.call(key, Call([item])) for item in items]
    if not exact or not all(map(is_plain, keys)):
        return machine.loosen([(own, machine.loosen([item])) for own, item in zip(keys, items, strict=True)])
    groups = itertools.groupby(zip(keys, items, strict=True), lambda pair: pair[0])
    return [(own, [item for _, item in group]) for own, group in groups]


def _getter(get: Callable[[Machine, Any, Any], Any]) -> Handler:
    def make(_: Machine, given: Call) -> Native:
        def take(machine: Machine, call: Call) -> Any:
            found = tuple(get(machine, call.get(0), key) for key in given.args)
            return found[0] if len(found) == 1 else found

        return Native(take, given.args)

    return make


def _default_dict(machine: Machine, call: Call) -> Defaulting:
    result = Defaulting(dictionary(machine, Call(call.args[1:], call.kwargs)))
    result.factory = call.get(0)
    return result


FUNCTIONS: dict[str, Handler] = {
    **dict.fromkeys(("list", "tuple", "iter", "tqdm.tqdm", "tqdm.auto.tqdm", "collections.deque"), listed),
    **dict.fromkeys(("set", "frozenset"), _set),
    **dict.fromkeys(("dict", "collections.OrderedDict", "types.SimpleNamespace", "types.MappingProxyType"), dictionary),
    **dict.fromkeys(("queue.Queue", "queue.SimpleQueue"), lambda machine, call: machine.loosen([])),
    "dict.fromkeys": _from_keys,
    "sorted": _sorted,
    **dict.fromkeys(("min", "max"), _extreme),
    "reversed": lambda machine, call: like(machine, call.get(0), machine.items(call.get(0))[0][::-1]),
    "next": _next,
    "zip": _zip,
    "enumerate": _enumerate,
    "range": _range,
    "len": _len,
    "map": mapped,
    "filter": _filter,
    "functools.reduce": _reduce,
    "itertools.chain": _chain,
    "itertools.chain.from_iterable": _flattened,
    "itertools.product": _over(lambda sides: itertools.product(*sides)),
    "itertools.islice": lambda machine, call: machine.loosen(machine.items(call.get(0))[0]),
    "itertools.starmap": star_mapped,
    "itertools.groupby": _group_by,
    "operator.itemgetter": _getter(lambda machine, own, key: machine.item(own, key)),
    "operator.attrgetter": _getter(lambda machine, own, name: machine.attribute(own, str(name))),
    "collections.defaultdict": _default_dict,
    "collections.ChainMap": lambda machine, call: dictionary(machine, Call(call.args[::-1])),
}
