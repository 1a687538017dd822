"""What people say of code: `@track` on a function, and a team's own readers and writers in the settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.sources.locations import is_location
from datalineage.sources.python.databases import run_query
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, leaves
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.columns import columns, expression, new_name
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.recorder import Job
from datalineage.sources.python.sql import named_table
from datalineage.sources.settings import Function

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


class Tracked(Model):
    """A function that is a job of its own, whoever calls it."""

    def __init__(self, machine: Machine, target: Any, given: Call) -> None:
        self.target, self.given, self.label = target, given, getattr(target, "label", "job")
        self.place = machine.place
        self._job: Job | None = None

    @property
    def is_called(self) -> bool:
        return self._job is not None

    def call(self, machine: Machine, call: Call) -> Any:
        recorder, name = machine.recorder, self.given.get(None, "name")
        if self._job is None:
            self._job = Job(name if is_known(name) else self.label, "job", self.place, tracked=True)
            self._job.imported = self.place.document is not machine.main.source.document
            self._job.owners += filter(is_known, leaves(self.given.get(None, "owner", "owners")))
            self._job.tags += filter(is_known, leaves(self.given.get(None, "tags")))
            recorder.jobs.append(self._job)
        recorder.task.jobs.append(self._job)
        # What is declared stands in for what cannot be worked out.
        speculating, recorder.speculating = recorder.speculating, True
        try:
            with recorder.inside(recorder.new_task(self._job)):
                result = machine.call(self.target, call)
                machine.show(result)
                recorder.settle(machine, recorder.task)
                recorder.speculating, machine.place = False, self.place
                self._declare(machine)
                return result
        finally:
            recorder.speculating = speculating

    def escape(self, machine: Machine, into: str) -> None:
        self.call(machine, Call(spread=True))

    def _declare(self, machine: Machine) -> None:
        writes = [own for _, _, own in machine.recorder.task.statements if isinstance(own, plan.Write)]
        seen_reads = {name.keys[-2:] for own in writes for name in own.reads}
        seen_writes = {own.target.keys[-2:] for own in writes if own.target}
        inputs = []
        for name, fields in _entries(self.given.get(None, "reads")):
            table = _read(machine, "spark", name)
            if not isinstance(table, Table):
                continue
            table.frame.used = True
            if fields:
                inputs.append(table.project(machine, columns(machine, fields)))
            elif not any(own.keys[-2:] in seen_reads for own in table.frame.reads):
                inputs.append(table.opaque(machine, f"it does not say which columns of {name} it uses"))
        machine.show(inputs)
        values = plan.Call("made from", tuple(expression(machine, own) for own in inputs))
        for name, fields in _entries(self.given.get(None, "writes")):
            target = storage.location(machine, name) if _is_file(name) else named_table(machine, name)
            if target and target.keys[-2:] not in seen_writes:
                names = tuple(new_name(machine, own) for own in leaves(fields) if is_known(own))
                query = plan.Select(None, (plan.Item(plan.Star(target.start, target.end, of=values)),))
                machine.recorder.emit(machine, plan.Write("insert", target, query, (), target.start, target.end, names))


def _entries(given: Any) -> list[tuple[Any, Any]]:
    """From `["a", {"b": ["x"]}, ("c", ["y"])]` or `{"b": ["x"]}`, each table with its columns."""
    entries: list[tuple[Any, Any]] = []
    for own in given if isinstance(given, list | tuple) else [given] * (given is not None):
        is_pair = isinstance(own, list | tuple) and len(own) == 2
        entries += own.items() if isinstance(own, dict) else [(own[0], own[1]) if is_pair else (own, None)]
    return entries


def _is_file(name: Any) -> bool:
    spelled = getattr(name, "spelled", name)
    return isinstance(spelled, str) and is_location(spelled)


def _read(machine: Machine, library: str, name: Any) -> Any:
    return (storage.read_files if _is_file(name) else storage.read_table)(machine, library, name)


def configured_call(machine: Machine, function: Function, call: Call) -> Any:
    def argument(where: str | int | list[str | int]) -> Any:
        places = where if isinstance(where, list) else [where]
        position = next((own for own in places if isinstance(own, int) and own >= 0), None)
        # A name alone also fits the first string that is given by position.
        first = next((own for own in call.args if isinstance(own, str)), None) if position is None else None
        return call.get(
            position, *(own for own in places if isinstance(own, str)), default=first or Unknown("argument")
        )

    result = next((own for own in call.values() if isinstance(own, Table)), None)
    if function.sql is not None:
        result = run_query(machine, function.returns, argument(function.sql), None)
    elif function.reads is not None:
        result = _read(machine, function.returns, argument(function.reads))
    if function.writes is None:
        return result
    name = argument(function.writes)
    if not isinstance(result, Table):
        storage.load(machine, name, None, call.values())
    elif _is_file(name):
        storage.save_file(machine, result, name)
    else:
        storage.save_table(machine, result, name, "replace")
    return Unknown("result")
