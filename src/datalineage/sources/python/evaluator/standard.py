"""Built-in functions, and the parts of the standard library that names and SQL are put together with."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import words
from datalineage.sources.python.evaluator import paths
from datalineage.sources.python.evaluator.containers import Open, is_exact, is_plain, like, sized, update
from datalineage.sources.python.evaluator.objects import Class, Function, Future, Instance, Partial
from datalineage.sources.python.evaluator.operators import operate
from datalineage.sources.python.evaluator.strings import concatenated
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, text, unless_secret

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_Handler = Callable[["Machine", Call], Any]

# They use their arguments whole, and name no column of them.
_SHOWS = words("print repr int float bool round sum min max abs any all format hash dumps dump pprint display tabulate")
_IGNORES = words("isinstance type hasattr id callable issubclass")
_POOLS = ("concurrent.futures.ThreadPoolExecutor", "concurrent.futures.ProcessPoolExecutor", "multiprocessing.Pool")
_LONGEST_RANGE = 50
_OPERATORS = {"and_": "BitAnd", "or_": "BitOr", "add": "Add", "mul": "Mult"}


def standard_call(machine: Machine, name: str, call: Call) -> Any:
    module, _, last = name.rpartition(".")
    if handler := _FUNCTIONS.get(name.removeprefix("builtins.")) or paths.FUNCTIONS.get(name):
        return handler(machine, call)
    if module == "operator" and last in _OPERATORS and len(call.args) == 2:
        return operate(machine, _OPERATORS[last], call.args)
    if module in ("builtins", "json", "pprint", "IPython.display", "tabulate"):
        if last in _SHOWS or last.endswith(("Error", "Exception")):
            machine.show(call.values())
        elif last not in _IGNORES:
            return NotImplemented
        return Unknown(last, name, call.origin())
    return NotImplemented


def setting(machine: Machine, name: Any, default: Any = None) -> Any:
    """A value from the environment. It is never read from ours: the settings give it, or else its default does."""
    if is_known(name) and name in machine.files.project.settings.placeholders:
        return text(machine.files.project.settings.placeholders[name], machine.place)
    if isinstance(default, str) and default:
        return unless_secret(name, text(default, default, machine.place, assumed=True))
    if isinstance(default, list | dict) and default:
        return machine.loosen(default)
    return Unknown(name if isinstance(name, str) else "setting", name, default)


class _Parser(Model):
    """`argparse`: both the parser and what it parses."""

    label = "args"

    def __init__(self) -> None:
        self._defaults: dict[str, Any] = {}
        self._given: dict[str, Any] = {}
        self._positional = 0

    def attribute(self, machine: Machine, name: str) -> Any:
        return self._given[name] if name in self._given else setting(machine, name, self._defaults.get(name))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        flags = sorted((own for own in call.args if is_known(own)), key=lambda own: not own.startswith("--"))
        if name == "add_argument" and flags:
            dest = str(call.get(None, "dest") or flags[0].lstrip("-").replace("-", "_"))
            self._defaults[dest] = call.get(None, "default")
            if values := self._launched_with(machine.argv or [], flags):
                plain = not call.kwargs.keys() & {"type", "action"}
                self._given[dest] = (
                    Unknown(dest, values) if not plain else values if "nargs" in call.kwargs else values[0]
                )
        elif name == "set_defaults":
            self._defaults |= call.kwargs
        return (self, Unknown("args")) if name == "parse_known_args" else self

    def _launched_with(self, argv: list[str], flags: list[str]) -> list[str]:
        parts = [part for word in argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
        start = next((number + 1 for number, part in enumerate(parts) if part in flags), len(parts))
        if not flags[0].startswith("-"):
            start, self._positional = self._positional, self._positional + 1
            parts = list(takewhile(lambda part: not part.startswith("-"), parts))
        return list(takewhile(lambda part: not part.startswith("-"), parts[start:]))


class _Pool(Model):
    """An executor, which runs what it is given on the spot."""

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "submit":
            return Future(machine.call(call.get(0), Call(call.args[1:], call.kwargs)))
        return _map(machine, call) if name in ("map", "imap") else machine.unknown_call(self, name, call)


class _Template(Model):
    def __init__(self, source: str) -> None:
        self._source = source

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        given = call.args[0] | call.kwargs if call.args and isinstance(call.args[0], dict) else call.kwargs
        pieces = re.split(r"\$(\w+|\{\w+\})", self._source)
        parts = [
            machine.item(given, piece.strip("{}")) if number % 2 else text(piece, self._source)
            for number, piece in enumerate(pieces)
        ]
        return concatenated(machine, parts)


def _listed(machine: Machine, call: Call) -> Any:
    first = call.get(0, default=[])
    if isinstance(first, Model) and hasattr(first, "listed"):
        return first.listed(machine)
    items, exact = machine.items(first)
    return items if exact else machine.loosen(items)


def _sorted(machine: Machine, call: Call) -> Any:
    items = _listed(machine, call)
    if isinstance(items, list) and all(map(is_known, items)) and not call.kwargs:
        items.sort()
    machine.escape(call.get(None, "key"), "sorted()")
    return items


def _set(machine: Machine, call: Call) -> Any:
    items = _listed(machine, call)
    return (
        like(machine, items, list(dict.fromkeys(items)))
        if isinstance(items, list) and all(map(is_plain, items))
        else items
    )


def _dict(machine: Machine, call: Call) -> Any:
    if len(call.values()) == 1 and hasattr(call.get(0), "by_name"):
        return call.args[0]
    result: dict[Any, Any] = Open() if call.spread else {}
    for other in (*call.args, call.kwargs):
        update(machine, result, other)
    return result


def _zip(machine: Machine, call: Call) -> Any:
    if (
        len(call.args) == 2
        and hasattr(call.args[1], "by_name")
        and (row := call.args[1].by_name(machine, call.args[0]))
    ):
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
    if isinstance(first, list | tuple | dict) and is_exact(machine, first):
        return len(first)
    return first.count(machine) if isinstance(first, Model) and hasattr(first, "count") else Unknown("number", first)


def _map(machine: Machine, call: Call) -> Any:
    rounds = _zip(machine, Call(call.args[1:]))
    return like(machine, rounds, [machine.call(call.get(0), Call(list(own))) for own in rounds])


def _filter(machine: Machine, call: Call) -> Any:
    items = machine.items(call.get(1))[0]
    machine.recorder.steer(call.get(0))
    machine.show([machine.call(call.get(0), Call([item])) for item in items])
    return machine.loosen([item for item in items if item is not None])


def _reduce(machine: Machine, call: Call) -> Any:
    result, *others = [*call.args[2:], *machine.items(call.get(1))[0]] or [Unknown("result")]
    for item in others:
        result = machine.call(call.get(0), Call([result, item]))
    return result


def _getattr(machine: Machine, call: Call) -> Any:
    owner, name = call.get(0), call.get(1)
    if is_known(name):
        found = machine.attribute(owner, name)
        return machine.either([found, *call.args[2:]]) if isinstance(found, Unknown) else found
    machine.escape(owner, "getattr()")
    return Unknown("value", call.args)


def _setattr(machine: Machine, call: Call) -> None:
    if isinstance(call.get(0), Model) and is_known(call.get(1)):
        call.args[0].set_attribute(machine, call.args[1], call.get(2))


def _copy(machine: Machine, call: Call) -> Any:
    first = call.get(0)
    if isinstance(first, Instance | Function | Unknown | str):
        return first
    return machine.method(first, "copy", Call())


def _dedent(machine: Machine, call: Call) -> Any:
    return machine.each(call.get(0), lambda own: text(textwrap.dedent(own), own) if isinstance(own, str) else own)


def _chain(machine: Machine, call: Call) -> Any:
    return machine.loosen(sized([item for own in call.args for item in machine.items(own)[0]]))


def _first(machine: Machine, call: Call) -> Any:
    return call.get(0, default=Unknown("value"))


def _environment(machine: Machine, call: Call) -> Any:
    return setting(machine, call.get(0, "key"), call.get(1, "default"))


def _argument(machine: Machine, call: Call) -> Any:
    return machine.item(["", *machine.argv], call.get(0)) if machine.argv else Unknown("argv", call.args)


def _named_tuple(machine: Machine, call: Call) -> Any:
    given = call.get(1, "field_names")
    fields = given.replace(",", " ").split() if isinstance(given, str) else machine.items(given)[0]
    return Class(str(call.get(0)), [], {}, fields) if all(map(is_known, fields)) else Unknown("class")


def _field(machine: Machine, call: Call) -> Any:
    factory = call.get(None, "default_factory")
    return machine.call(factory, Call()) if factory else call.get(0, "default", default=Unknown("value"))


def _hidden(machine: Machine, call: Call) -> Any:
    machine.recorder.hidden_code(machine, call.get(0))
    return Unknown("result", call.origin())


_FUNCTIONS: dict[str, _Handler] = {
    "str": lambda machine, call: concatenated(machine, call.args[:1]),
    **dict.fromkeys(("list", "tuple", "iter", "tqdm.tqdm"), _listed),
    **dict.fromkeys(("set", "frozenset"), _set),
    **dict.fromkeys(("dict", "collections.OrderedDict", "types.SimpleNamespace"), _dict),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _copy),
    **dict.fromkeys(("textwrap.dedent", "inspect.cleandoc"), _dedent),
    **dict.fromkeys(("contextlib.closing", "asyncio.run", "textwrap.indent", "sys.exit", "exit"), _first),
    **dict.fromkeys(("os.getenv", "os.environ.get", "os.environ.__getitem__", "decouple.config"), _environment),
    **dict.fromkeys(("dataclasses.field", "pydantic.Field"), _field),
    **dict.fromkeys(("exec", "eval"), _hidden),
    **dict.fromkeys(_POOLS, lambda machine, call: _Pool()),
    "collections.namedtuple": _named_tuple,
    "sorted": _sorted,
    "reversed": lambda machine, call: like(machine, call.get(0), machine.items(call.get(0))[0][::-1]),
    "next": lambda machine, call: machine.either([*machine.items(call.get(0))[0], *call.args[1:]]),
    "zip": _zip,
    "enumerate": _enumerate,
    "range": _range,
    "len": _len,
    "map": _map,
    "filter": _filter,
    "getattr": _getattr,
    "setattr": _setattr,
    "open": paths.opened,
    "itertools.chain": _chain,
    "collections.defaultdict": lambda machine, call: Open(),
    "functools.reduce": _reduce,
    "functools.partial": lambda machine, call: Partial(call.get(0), Call(call.args[1:], call.kwargs)),
    "typing.cast": lambda machine, call: call.get(1),
    "sys.argv.__getitem__": _argument,
    "argparse.ArgumentParser": lambda machine, call: _Parser(),
    "string.Template": lambda machine, call: (
        _Template(concatenated(machine, call.args[:1])) if isinstance(call.get(0), str) else Unknown("template")
    ),
}
