"""What a DAG's file holds: DAGs, tasks and their order, assets, and decorated functions."""

from __future__ import annotations

from itertools import islice, product
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.containers import Open
from datalineage.sources.python.evaluator.objects import Instance
from datalineage.sources.python.evaluator.values import (
    HOLE,
    Call,
    External,
    Model,
    Unknown,
    describe,
    is_known,
    leaves,
    options,
)
from datalineage.sources.python.recorder import Job, Task

if TYPE_CHECKING:
    from datalineage.sources.python.airflow.dags import Airflow
    from datalineage.sources.python.evaluator.machine import Machine

_MOST_MAPPED = 200


class Dag(Model):
    label = "dag"

    def __init__(self, airflow: Airflow, machine: Machine, call: Call) -> None:
        self.airflow, self.settings = airflow, call.kwargs
        name = call.get(0, "dag_id")
        self.name = HOLE.sub(r"${\1}", name) if isinstance(name, str) else machine.main.source.stem.rpartition("/")[2]
        self.job = Job(self.name, "dag", machine.main_place, "airflow", imported=machine.importing > 0)
        self.job.tags += filter(is_known, leaves(call.get(None, "tags")))
        self.job.description = str(own) if is_known(own := call.get(None, "description")) else ""
        self.job.waits_for += assets_of(call.get(None, "schedule"))
        self.results: dict[Any, Any] = {}
        machine.recorder.jobs.append(self.job)
        airflow.latest = self

    def mapping(self, name: str) -> dict[Any, Any]:
        return {
            key: value
            for own in options(self.settings.get(name))
            if isinstance(own, dict)
            for key, value in own.items()
        }

    def attribute(self, machine: Machine, name: str) -> Any:
        if name == "task":
            return External("airflow.decorators.task")
        return self.name if name == "dag_id" else self.settings.get(name, Unknown(name, name))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return Unknown(name, name)

    def enter(self, machine: Machine) -> Any:
        self.airflow.open.append(self)
        return self

    def leave(self, machine: Machine) -> None:
        self.airflow.open.remove(self)


class Step(Model):
    """A task, or a group of them, as `>>` sees it. `output` is what it returns, which another may have `taken`."""

    label = "task"
    taken = False

    def __init__(
        self, airflow: Airflow, tasks: list[Task], output: Any = None, settings: dict[str, Any] | None = None
    ) -> None:
        self.airflow, self.tasks, self.output, self.settings = airflow, tasks, output, settings or {}

    def origin(self) -> str:
        return describe(self.output)

    def attribute(self, machine: Machine, name: str) -> Any:
        return self if name == "output" else self.settings.get(name, Unknown(name, name))

    def item(self, machine: Machine, key: Any) -> Any:
        return Step(self.airflow, self.tasks, machine.item(outputs_of(self), key))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("set_downstream", "set_upstream"):
            self.operate(machine, "RShift" if name == "set_downstream" else "LShift", [self, call.args])
        return (
            Step(self.airflow, self.tasks, Unknown(name, self, call.origin()))
            if name in ("map", "zip", "concat")
            else self
        )

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        if not op.endswith("Shift"):
            return NotImplemented
        first, then = (tasks_of(own) for own in (operands if op == "RShift" else operands[::-1]))
        machine.step(len(first) * len(then) // 10)
        for task in then:
            task.run.after += [own.run for own in first if own is not task]
        return operands[1] if tasks_of(operands[1]) else operands[0]

    def enter(self, machine: Machine) -> Any:
        self.airflow.groups.append(self)
        return self

    def leave(self, machine: Machine) -> None:
        self.airflow.groups.remove(self)


def tasks_of(value: Any) -> list[Task]:
    steps = (own.foreign if isinstance(own, Instance) else own for own in leaves(value))
    return [task for step in steps if isinstance(step, Step) for task in step.tasks]


def outputs_of(value: Any, depth: int = 0) -> Any:
    if isinstance(value, list | tuple) and depth < 4 and tasks_of(value):
        return [outputs_of(own, depth + 1) for own in value]
    if isinstance(value, dict) and depth < 4 and tasks_of(value):
        return {key: outputs_of(own, depth + 1) for key, own in value.items()}
    if not isinstance(value, Step):
        return value
    value.taken = True
    return Unknown("xcom") if value.output is None else value.output


class Asset(Model):
    def __init__(self, names: list[str]) -> None:
        self.names = names

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        return Asset(assets_of(operands))


def assets_of(value: Any) -> list[str]:
    return [name for own in leaves(value) if isinstance(own, Asset) for name in own.names]


class Running(Model):
    """`ti`: what earlier tasks returned or pushed."""

    def __init__(self, dag: Dag) -> None:
        self.dag = dag

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "xcom_push":
            machine.show(call.get(1, "value"))
            self.dag.results["key", describe(call.get(0, "key"))] = call.get(1, "value")
        key, task = call.get(None, "key"), call.get(0, "task_ids")
        wanted = ("key", describe(key)) if key not in (None, "return_value") else str(task).rpartition(".")[2]
        found = self.dag.results.get(wanted)
        return Unknown("xcom", task, key) if found is None else outputs_of(found)


class Factory(Model):
    """What makes tasks when it is called or expanded: a decorated function, or an operator's `partial`."""

    def __init__(
        self, airflow: Airflow, kind: str, target: Any, settings: dict[str, Any], given: dict[str, Any] | None = None
    ) -> None:
        self.airflow, self.kind, self.target, self.settings, self.given = airflow, kind, target, settings, given or {}
        self.label = getattr(target, "label", "task")

    def attribute(self, machine: Machine, name: str) -> Any:
        return self.target if name == "function" else Unknown(name, name)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("override", "partial"):
            settings, given = (call.kwargs, {}) if name == "override" else ({}, call.kwargs)
            return Factory(self.airflow, self.kind, self.target, self.settings | settings, self.given | given)
        if name == "expand_kwargs":
            rounds = [own if isinstance(own, dict) else Open() for own in machine.items(outputs_of(call.get(0)))[0]]
        else:
            choices = [machine.items(outputs_of(own))[0] or [Unknown(key)] for key, own in call.kwargs.items()]
            rounds = [dict(zip(call.kwargs, own, strict=True)) for own in islice(product(*choices), _MOST_MAPPED + 1)]
        if len(rounds) > _MOST_MAPPED:
            rounds = [{key: Unknown(key) for key in rounds[0]}]
        steps = [self.call(machine, Call([], dict(own), isinstance(own, Open))) for own in rounds]
        mapped = Step(self.airflow, tasks_of(steps), machine.loosen([outputs_of(own) for own in steps]))
        mapped.operate(machine, "LShift", [mapped, call.values()])
        return mapped

    def call(self, machine: Machine, call: Call) -> Any:
        airflow, call = self.airflow, Call(call.args, self.given | call.kwargs, call.spread)
        if self.kind == "operator":
            return machine.call(self.target, call)
        if self.kind == "dag":
            dag = Dag(airflow, machine, Call([], {"dag_id": self.label} | self.settings)).enter(machine)
            try:
                machine.call(self.target, Call(call.args, call.kwargs, spread=True))
            finally:
                dag.leave(machine)
            return dag
        if self.kind == "task_group":
            group = Step(airflow, [], None, self.settings).enter(machine)
            try:
                group.output = outputs_of(machine.call(self.target, call))
            finally:
                group.leave(machine)
            return group
        settings = {
            "task_id": self.label,
            "python_callable": self.target,
            "op_args": call.args,
            "op_kwargs": call.kwargs,
        }
        return airflow.task(machine, f"@{self.kind}", self.settings | settings)
