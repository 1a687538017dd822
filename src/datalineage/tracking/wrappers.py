"""A wrapper of the same kind and with the same parameters as its function.

It is compiled, as a dataclass's `__init__` is, because `*args, **kwargs` shows: PySpark counts a function's
parameters, and a wrong call of a coroutine or a generator would fail only when it is first resumed.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache, update_wrapper
from types import CellType, CodeType, FunctionType
from typing import Any

# The flags of a code object. `inspect` has them too, but is slow to import.
_VARARGS, _VARKEYWORDS, _GENERATOR, _COROUTINE, _AWAITABLE, _ASYNC_GENERATOR = 4, 8, 32, 128, 256, 512

# A generator shares its caller's context, so it must not become the parent of what that caller goes on to run.
_TEMPLATES = {
    0: """
    def wrapper({parameters}):
        with _tracked_run(True):
            return _tracked_function({arguments})""",
    _COROUTINE: """
    async def wrapper({parameters}):
        with _tracked_run(True):
            return await _tracked_function({arguments})""",
    _GENERATOR: """
    def wrapper({parameters}):
        with _tracked_run(False):
            return (yield from _tracked_function({arguments}))""",
    _ASYNC_GENERATOR: """
    async def wrapper({parameters}):
        with _tracked_run(False):
            _tracked_inner = _tracked_function({arguments})
            # An event loop closes all the generators that it knows of at once, so it must know only the outer one.
            import sys as _tracked_sys
            _tracked_hooks = _tracked_sys.get_asyncgen_hooks()
            _tracked_sys.set_asyncgen_hooks(None, lambda inner: None)
            _tracked_step = _tracked_inner.asend(None)
            _tracked_sys.set_asyncgen_hooks(*_tracked_hooks)
            while True:
                try:
                    _tracked_items = [await _tracked_step]
                except StopAsyncIteration:
                    return
                try:
                    _tracked_step = _tracked_inner.asend((yield _tracked_items.pop()))
                except BaseException as _tracked_error:
                    _tracked_step = _tracked_inner.athrow(_tracked_error)""",
}


def wrapped(function: FunctionType, run: Callable[[bool], AbstractContextManager[Any]]) -> Callable[..., Any]:
    own = function.__code__
    code = _compiled(own.co_flags & (_GENERATOR | _COROUTINE | _ASYNC_GENERATOR), *_signature(own))
    code = code.replace(co_flags=code.co_flags | (own.co_flags & _AWAITABLE))
    cells = {"_tracked_function": function, "_tracked_run": run}
    closure = tuple(CellType(cells[name]) for name in code.co_freevars)
    # With the function's globals, in which frameworks look up the names in its annotations.
    wrapper = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    wrapper.__kwdefaults__ = function.__kwdefaults__
    return update_wrapper(wrapper, function)


def _signature(code: CodeType) -> tuple[str, str]:
    """The parameters, and the arguments that pass them on."""
    names = iter(code.co_varnames)
    positional = [next(names) for _ in range(code.co_argcount)]
    keywords = [next(names) for _ in range(code.co_kwonlyargcount)]
    star = [f"*{next(names)}"] if code.co_flags & _VARARGS else []
    stars = [f"**{next(names)}"] if code.co_flags & _VARKEYWORDS else []
    arguments = [*positional, *star, *(f"{name}={name}" for name in keywords), *stars]
    if code.co_posonlyargcount:
        positional.insert(code.co_posonlyargcount, "/")
    return ", ".join([*positional, *(star or ["*"] * bool(keywords)), *keywords, *stars]), ", ".join(arguments)


@lru_cache(maxsize=256)
def _compiled(kind: int, parameters: str, arguments: str) -> CodeType:
    inner = _TEMPLATES[kind].format(parameters=parameters, arguments=arguments)
    code = compile(f"def outer(_tracked_function, _tracked_run):{inner}", "<datalineage.track>", "exec")
    for _ in ("outer", "wrapper"):
        code = next(own for own in code.co_consts if isinstance(own, CodeType))
    return code
