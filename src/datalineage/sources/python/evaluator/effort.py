"""Give up on a helper that only computes, once it is clear that it computes on values that we do not know.

A project's own SQL formatter or parser would otherwise use up the budget of every job that calls it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.functions import Function
from datalineage.sources.python.evaluator.values import Call, External, Model, Unknown, leaves
from datalineage.sources.python.survey import is_inert

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

PATIENCE = 10_000
_LAYS_OUT = re.compile(r"re_?format|pretty|prettify|beautify|minify")


class _GivenUp(BaseException):
    """No `Exception`, since that would become a gap on its way up."""


class Effort:
    """Each open call has its function and arguments, and the steps and undecided conditions at its start."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._open: list[tuple[Function, Call, int, int]] = []
        self._hopeless: set[Function] = set()

    def check(self) -> None:
        machine = self._machine
        for depth, (function, call, steps, doubt) in enumerate(self._open):
            is_idle = machine.doubt > doubt or _LAYS_OUT.search(function.label)
            if machine.steps - steps > PATIENCE and is_idle and self._only_computes(function, call):
                raise _GivenUp(depth)

    def call(self, function: Function, call: Call, run: Callable[[], Any]) -> Any:
        if function not in self._hopeless or not self._only_computes(function, call):
            self._open.append((function, call, self._machine.steps, self._machine.doubt))
            try:
                return run()
            except _GivenUp as stop:
                if stop.args[0] < len(self._open) - 1:
                    raise
                self._hopeless.add(function)
            finally:
                self._open.pop()
        for own in call.values():
            if isinstance(own, list | dict):
                self._machine.loosen(own)
        if call.args and _LAYS_OUT.search(function.label):
            return call.args[0]
        return Unknown(function.label, function, call.origin())

    def _only_computes(self, function: Function, call: Call) -> bool:
        is_plain = all(
            isinstance(own, Unknown | External) or not isinstance(own, Model) for own in leaves(call.values())
        )
        return is_plain and function.scope.parent is None and is_inert(self._machine.files, function.scope.source)
