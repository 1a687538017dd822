"""Dagster's assets and jobs, and Prefect's flows. Each is a job of its own."""

from __future__ import annotations

import ast
import re
from functools import partial
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.definitions import annotated_class
from datalineage.sources.python.evaluator.functions import Function
from datalineage.sources.python.evaluator.values import Call, Unknown, is_known, leaves
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.table import KINDS, Table
from datalineage.sources.python.recorder import Job

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_ASSETS = ("asset", "multi_asset", "graph_asset", "asset_check")
_LIBRARIES = {"polars": r"\b(?:pl|polars)\.|LazyFrame", "spark": r"(?i)spark"}


class Orchestrators:
    """`assets` are those that have yet to be run, each with its decorator's arguments."""

    def __init__(self) -> None:
        self.assets: dict[Function, Call] = {}
        self._jobs: dict[Function, Job] = {}
        self._results: dict[str, Any] = {}
        self._made: dict[Function, Call] = {}

    def decorate(self, label: str, given: Call, target: Function) -> None:
        if label in _ASSETS:
            self.assets[target] = self._made[target] = given
            # Whoever is handed an asset, such as `Definitions`, leaves it to be run as a job of its own.
            target.around = lambda machine, own, call: Unknown(own.label) if call.spread else machine.invoke(own, call)
            target.label = _key(given.get(None, "name", "key")) or target.label
        elif label in ("flow", "job"):
            target.around = partial(self._run, given)
        elif label == "op":
            target.around = _run_op

    def _job(self, machine: Machine, given: Call, function: Function) -> Job:
        if function not in self._jobs:
            name, source = given.get(None, "name"), function.scope.source
            place = source.place(function.node.lineno, function.node.lineno)
            job = Job(str(name) if is_known(name) else function.label, "job", place, tracked=True, shared=True)
            job.imported = source is not machine.main.source
            job.owners += filter(is_known, leaves(given.get(None, "owners")))
            tags = given.get(None, "tags")
            job.tags += filter(is_known, list(tags) if isinstance(tags, dict | list) else ())
            job.description = own if is_known(own := given.get(None, "description")) else ""
            machine.recorder.jobs.append(self._jobs.setdefault(function, job))
        return self._jobs[function]

    def _run(self, given: Call, machine: Machine, function: Function, call: Call) -> Any:
        recorder, job = machine.recorder, self._job(machine, given, function)
        recorder.task.jobs.append(job)
        with recorder.inside(recorder.new_task(job)):
            return machine.invoke(function, call)

    def materialize(self, machine: Machine, asset: Function) -> None:
        """An asset is handed those that its parameters are named after. A frame gets there through storage."""
        given, recorder = self.assets.pop(asset), machine.recorder
        job, ins = self._job(machine, given, asset), given.get(None, "ins")
        waited = leaves([given.get(None, key) for key in ("deps", "non_argument_deps", "asset")])
        names = {own.arg: _key(ins.get(own.arg) if isinstance(ins, dict) else None) for own in _parameters(asset)}
        names = {name: key or name for name, key in names.items()}
        here = {own.label: own for own in self._made}
        for earlier in (here[key] for key in names.values() if key in here):
            if earlier in self.assets:
                self.materialize(machine, earlier)
        job.announces.append(f"dagster:{asset.label}")
        job.waits_for += [f"dagster:{key}" for key in (*map(_key, waited), *names.values()) if key]
        with recorder.inside(recorder.new_task(job)), recorder.guarded(machine):
            machine.place, inputs = job.place, with_resources(machine, asset)
            for own in _parameters(asset):
                key, kind = names[own.arg], ast.unparse(own.annotation) if own.annotation else ""
                if key in self._results and not isinstance(self._results[key], Table | Unknown):
                    inputs[own.arg] = self._results[key]
                elif key in here or "Frame" in kind or key in machine.files.decorated("asset"):
                    inputs[own.arg] = storage.read_files(machine, self._library(key, kind), f"dagster://{key}")
            result = self._results[asset.label] = machine.invoke(asset, Call([], inputs, spread=True))
            machine.place = job.place
            if isinstance(result, Table):
                storage.save_file(machine, result, f"dagster://{asset.label}")
            else:
                machine.show(result)

    def _library(self, key: str, annotation: str) -> str:
        made = (name for name in ("pandas", *_LIBRARIES) if type(self._results.get(key)) is KINDS[name])
        stated = (name for name, pattern in _LIBRARIES.items() if re.search(pattern, annotation))
        return next(stated, None) or next(made, "pandas")


def _key(value: Any) -> str:
    """The last part of an asset's key, however that is given."""
    parts = [own.label if isinstance(own, Function) else own for own in leaves(value)]
    return str(parts[-1]).rpartition("/")[2] if parts and is_known(parts[-1]) else ""


def _parameters(function: Function) -> list[ast.arg]:
    return [*function.node.args.args, *function.node.args.kwonlyargs]


def with_resources(machine: Machine, function: Function) -> dict[str, Any]:
    """A parameter that is annotated with a class of the project gets an instance of it."""
    kinds = {own.arg: annotated_class(machine, function.scope, own.annotation) for own in _parameters(function)}
    return {name: cls.build(machine, Call(spread=True)) for name, cls in kinds.items() if cls and not cls.is_a("Enum")}


def _run_op(machine: Machine, op: Function, call: Call) -> Any:
    """A job passes only the inputs."""
    given = with_resources(machine, op)
    names = [own.arg for own in _parameters(op)]
    inputs = [name for name in names if name not in given and name not in ("context", "_")]
    return machine.invoke(op, Call([], given | dict(zip(inputs, call.args, strict=False)) | call.kwargs, spread=True))
