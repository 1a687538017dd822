"""What Airflow hands to a task that runs, and to its templates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.sources.python.airflow.objects import Dag, assets_of
from datalineage.sources.python.airflow.steps import Step
from datalineage.sources.python.airflow.templates import Variables
from datalineage.sources.python.evaluator.containers import Open
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine


def context_of(step: Step, dag: Dag) -> dict[str, Any]:
    layers = (dag.params(), step.settings.get("params"))
    params = Open({key: value for own in layers if isinstance(own, dict) for key, value in own.items()})
    instance = _Instance(step, dag)
    return Open(
        dag.mapping("user_defined_macros"),
        params=params,
        var=Variables(),
        ti=instance,
        task_instance=instance,
        task=step,
        dag=dag,
        dag_run=_DagRun(),
        outlet_events=_Events(dag),
    )


class _Instance(Model):
    """`ti`: what earlier tasks returned or pushed."""

    def __init__(self, step: Step, dag: Dag) -> None:
        self.step, self.dag = step, dag

    def attribute(self, machine: Machine, name: str) -> Any:
        known = {"task": self.step, "task_id": self.step.id, "dag_id": self.dag.name}
        return known.get(name) or Unknown(name, name)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "xcom_push":
            key, value = call.get(0, "key"), call.get(1, "value")
            machine.show(value)
            if isinstance(key, str):
                self.step.pushed[key] = machine.settled(self.step.pushed.get(key, value), value, len(self.step.guards))
        if name != "xcom_pull" or call.get(1, "dag_id") not in (None, self.dag.name):
            return Unknown("xcom", name, call.origin())
        ids, key = call.get(0, "task_ids"), call.get(2, "key")
        if isinstance(ids, list | tuple):
            return [self._pulled(machine, self.dag.find(own), key) for own in ids]
        everyone = (step for own in self.dag.steps.values() for step in own)
        steps = [own for own in everyone if key in own.pushed] if ids is None and is_known(key) else self.dag.find(ids)
        return self._pulled(machine, steps, key) if steps else Unknown("xcom", ids, key)

    def _pulled(self, machine: Machine, steps: list[Step], key: Any) -> Any:
        found = [own.pulled(machine, key) for own in steps] if isinstance(key, str | None) else []
        is_mapped = len(found) > 1 and steps[0].id == steps[-1].id
        return machine.loosen(found) if is_mapped else machine.either(found or [Unknown("xcom", key)])


class _DagRun(Model):
    label = "dag_run"

    def attribute(self, machine: Machine, name: str) -> Any:
        return Open() if name == "conf" else Unknown(name, name)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        return Unknown(name, name, call.origin())


class _Events(Model):
    """`outlet_events[alias].add(asset)` announces an asset that the task does not declare."""

    def __init__(self, dag: Dag) -> None:
        self.dag = dag

    def item(self, machine: Machine, key: Any) -> Any:
        return self

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        self.dag.job.announces += assets_of(call.values())
        return Unknown(name)
