"""Evaluate one file: first as a script, then whatever nothing called."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

from datalineage.sources.python.evaluator.expressions import look_up
from datalineage.sources.python.evaluator.machine import Machine
from datalineage.sources.python.evaluator.objects import Class, Function
from datalineage.sources.python.evaluator.values import Call, Unknown
from datalineage.sources.python.files import Files, Source
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.library import Library
from datalineage.sources.python.outcome import Outcome, Request, outcome_of
from datalineage.sources.python.recorder import Recorder

_ENTRY_NAMES = ("main", "handler", "lambda_handler")


def evaluate_file(files: Files, library: Library, request: Request) -> Outcome:
    entry = Entry(files, files.source(request.path), library)
    for line in request.lines or [None]:
        entry.run(None if line is None else list(line))
    entry.run_uncalled(request.idle)
    entry.finish()
    return outcome_of(entry.recorder, files, sorted(entry.machine.entered_keys), entry.idle())


class Entry:
    def __init__(self, files: Files, source: Source, library: Library) -> None:
        self.source, self.library, self.recorder = source, library, Recorder(source)
        self.machine = Machine(files, source, library, self.recorder)
        self._assets: dict[str, Any] = {}
        self._taken: set[str] = set()

    def run(self, argv: list[str] | None = None) -> None:
        self.machine.argv = argv
        self.recorder.unparsed(self.source)
        with self.recorder.guarded(self.machine):
            self.machine.run()
            for factory in self.library.airflow.uncalled:
                factory.call(self.machine, Call())

    def run_uncalled(self, names: Sequence[str]) -> None:
        """A scheduler, a framework or another repository may call them."""
        machine = self.machine
        for tracked in self.library.tracked:
            target = tracked.target
            if isinstance(target, Function) and target.scope.source is self.source and not tracked.is_called:
                with self.recorder.guarded(machine):
                    tracked.call(machine, Call(spread=True))
        functions = dict(self._functions())
        for label in (own for own in names if own in functions):
            (owner, function), name = functions[label], label.rpartition(".")[2]
            if function.node in machine.entered:
                continue
            self.recorder.speculating = function not in self.library.decorated and name not in _ENTRY_NAMES
            machine.place = self.source.place(function.node.lineno, function.node.lineno)
            with self.recorder.guarded(machine):
                if function in self.library.assets:
                    self._materialize(function)
                elif owner is None:
                    machine.show(machine.call(function, Call(spread=True)))
                else:
                    instance = owner.build(machine, Call(spread=True))
                    for key, own in instance.attributes.items():  # Other methods may have run first.
                        instance.attributes[key] = Unknown(key, key) if isinstance(own, int | None) else own
                        machine.loosen(own)
                    machine.show(machine.method(instance, name, Call(spread=True)))
        self.recorder.speculating = False

    def idle(self) -> list[tuple[str, str]]:
        return [(name, own.key) for name, (_, own) in self._functions() if own.node not in self.machine.entered]

    def _materialize(self, asset: Function) -> Any:
        """Dagster hands an asset those that its parameters are named after."""
        if asset.label not in self._assets:
            self._assets[asset.label] = Unknown(asset.label)
            given = {own.arg: look_up(self.machine, asset.scope, own.arg) for own in asset.node.args.args}
            inputs = {
                name: self._materialize(own)
                for name, own in given.items()
                if isinstance(own, Function) and own in self.library.assets
            }
            self._taken.update(inputs)
            copies = {name: copy.copy(own) if isinstance(own, Table) else own for name, own in inputs.items()}
            self._assets[asset.label] = self.machine.call(asset, Call([], copies, spread=True))
        return self._assets[asset.label]

    def _functions(self) -> Iterator[tuple[str, tuple[Class | None, Function]]]:
        for name, value in list(self.machine.main.names.items()):
            members = value.names.items() if isinstance(value, Class) else [(name, value)]
            for key, own in list(members):
                if isinstance(own, Function) and own.scope.source is self.source and own.kind != "property":
                    yield (f"{name}.{key}", (value, own)) if isinstance(value, Class) else (key, (None, own))

    def finish(self) -> None:
        for step in (own for own in self.library.airflow.steps if not own.taken):
            with self.recorder.inside(step.tasks[0]), self.recorder.guarded(self.machine):
                self.machine.show(step.output)
        with self.recorder.guarded(self.machine):
            self.machine.show([own for name, own in self._assets.items() if name not in self._taken])
        for task in (task for job in self.recorder.jobs for task in job.tasks):
            with self.recorder.inside(task), self.recorder.guarded(self.machine):
                self.recorder.settle(self.machine, task)
        self.recorder.sheet.close()
