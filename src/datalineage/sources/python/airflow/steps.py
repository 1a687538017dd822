"""What `>>` joins: tasks, their groups and their results."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.objects import Instance
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, describe, is_known, leaves
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.recorder import Task

if TYPE_CHECKING:
    from datalineage.sources.python.airflow.dags import Airflow
    from datalineage.sources.python.airflow.objects import Dag
    from datalineage.sources.python.airflow.subclasses import Subclassed
    from datalineage.sources.python.evaluator.machine import Machine


class Joinable(Model):
    label = "task"
    _declared = 0

    def __init__(self, members: list[Step]) -> None:
        self.members = members

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("set_downstream", "set_upstream"):
            self.operate(machine, "RShift" if name == "set_downstream" else "LShift", [self, call.get(0)])
        elif name == "as_teardown":
            order(machine, call.get(None, "setups"), self)
        return self

    def enter(self, machine: Machine) -> Any:
        """The tasks in `with teardown:` run after its setups and before it."""
        self._declared = len(machine.library.airflow.runner.pending)
        return self

    def leave(self, machine: Machine) -> None:
        inside = machine.library.airflow.runner.pending[self._declared :]
        order(machine, [own.after for own in self.members], inside)
        order(machine, inside, self)

    def operate(self, machine: Machine, op: str, operands: list[Any]) -> Any:
        if not op.endswith("Shift"):
            return NotImplemented
        order(machine, *(operands if op == "RShift" else operands[::-1]))
        return operands[1] if steps_of(operands[1]) else operands[0]


class Step(Joinable):
    """A task, or one instance of a mapped one. `name` is its `id` without the prefixes of its groups.

    It `is_foreign` if its operator is not one of Airflow's own, and `is_inner` if another task made it.
    Settings that are `defaulted` come from `default_args`, and may be meant for other operators.
    Once it has run it has one of the recorder's `tasks`, and an `output` that another may have `taken`.
    """

    taken = False
    is_foreign = False
    output: Any = None
    _linked = 0

    def __init__(self, airflow: Airflow, machine: Machine, operator: str, settings: dict[str, Any]) -> None:
        super().__init__([self])
        self.airflow, self.machine, self.operator, self.settings = airflow, machine, operator, settings
        self.dag: Dag | None = None
        self.id = self.name = ""
        self.instance: Subclassed | None = None
        self.is_inner = airflow.runner.current is not None
        self.defaulted: set[str] = set()
        self.after: list[Step] = []
        self.tasks: list[Task] = []
        self.pushed: dict[Any, Any] = {}
        # What held where it was declared.
        self.place, self.guards, self.latest = machine.place, list(machine.guards), airflow.latest

    def origin(self) -> str:
        return describe([self.id, self.output])

    def link(self) -> None:
        """Hands its order on to the recorder, as far as the tasks have run."""
        for task in self.tasks:
            task.run.after += [
                own.tasks[0].run for own in self.after[self._linked :] if own.tasks and own.tasks != [task]
            ]
            self._linked = len(self.after)

    def result(self, machine: Machine) -> Any:
        self.airflow.runner.run(machine, self)
        self.taken = True
        return Unknown("xcom") if self.output is None else _own_copy(self.output)

    def pulled(self, machine: Machine, key: Any) -> Any:
        """What it pushed under that key, or else that one of its several outputs."""
        if key in (None, "return_value"):
            return self.result(machine)
        self.airflow.runner.run(machine, self)
        return _own_copy(self.pushed[key]) if key in self.pushed else machine.item(self.result(machine), key)

    def attribute(self, machine: Machine, name: str) -> Any:
        if name == "output":
            return Result([self], self.result, self.id)
        known = self.settings | {"task_id": self.id or Unknown(name, name), "dag": self.dag, "operator": self}
        return known.get(name, Unknown(name, name))

    def set_attribute(self, machine: Machine, name: str, value: Any) -> None:
        if name == "dag":
            self.dag = self.airflow.dag_in(value)
        elif not name.startswith(("doc", "ui_")):
            self.settings[name] = machine.settled(self.settings.get(name, value), value, len(self.guards))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name in ("execute", "poke"):
            return self.result(machine)
        if name == "render_template":
            return self.airflow.runner.rendered(machine, call.get(0, "content"), self)
        return super().method(machine, name, call)


class Result(Joinable):
    """An `XComArg`. In a string it is the template that pulls it, as in Airflow."""

    def __init__(self, members: list[Step], result: Callable[[Machine], Any], task_id: str = "", key: str = "") -> None:
        super().__init__(members)
        self.result, self.task_id, self.key = result, task_id, key
        pull = f"ti.xcom_pull(task_ids={task_id!r}, key={key or 'return_value'!r})"
        self.spelled = f"{{{{ {pull} }}}}" if task_id else None

    def origin(self) -> str:
        return describe([self.spelled, self.members])

    def attribute(self, machine: Machine, name: str) -> Any:
        if name == "output":  # of a mapped operator
            return self
        return self.members[0] if name == "operator" and self.members else Unknown(name, name)

    def set_attribute(self, machine: Machine, name: str, value: Any) -> None:
        """Documentation and colours change no task."""

    def item(self, machine: Machine, key: Any) -> Any:
        def result(machine: Machine) -> Any:
            if isinstance(key, str) and len(self.members) == 1 and not self.key:
                return self.members[0].pulled(machine, key)
            return machine.item(self.result(machine), key)

        return Result(self.members, result, *((self.task_id, str(key)) if is_known(key) and not self.key else ()))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name not in ("map", "zip", "concat"):
            return super().method(machine, name, call)

        def result(machine: Machine) -> Any:
            lists = [elements(machine, own) for own in ([self] if name == "map" else [self, *call.args])]
            if name == "map":
                return machine.loosen([machine.call(call.get(0), Call([own])) for own in lists[0]])
            joined = zip(*lists, strict=False) if name == "zip" else (item for own in lists for item in own)
            return machine.loosen(list(joined))

        return Result([*self.members, *steps_of(call.args)], result)


class Group(Joinable):
    """`prefix` goes before the id of each of its tasks."""

    def __init__(self, airflow: Airflow, call: Call) -> None:
        super().__init__([])
        self.airflow, self.settings = airflow, call.kwargs
        self.parent = airflow.group_in(call.get(None, "parent_group"))
        self.dag: Dag | None = airflow.dag_in(call.get(None, "dag"), self.parent)
        name, start = call.get(0, "group_id"), self.parent.prefix if self.parent else ""
        self.id: str = start + str(name) if isinstance(name, str) else ""
        if call.get(None, "add_suffix_on_collision"):
            self.id = airflow.unique(self.dag, self.id)
        self.prefix: str = f"{self.id}." if self.id and call.get(1, "prefix_group_id") is not False else ""
        own = call.get(None, "default_args")
        self.defaults: dict[str, Any] = (self.parent.defaults if self.parent else {}) | (
            own if isinstance(own, dict) else {}
        )

    def add(self, step: Step) -> None:
        self.members.append(step)
        if self.parent:
            self.parent.add(step)

    def attribute(self, machine: Machine, name: str) -> Any:
        known = {"group_id": self.id, "dag": self.dag, "roots": self.members, "leaves": self.members}
        return (self.settings | known).get(name, Unknown(name, name))

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        if name == "add":
            for step in steps_of(call.values()):
                self.add(step)
        return super().method(machine, name, call)

    def enter(self, machine: Machine) -> Any:
        self.airflow.groups.append(self)
        return self

    def leave(self, machine: Machine) -> None:
        self.airflow.groups.remove(self)


def _own_copy(value: Any) -> Any:
    """What one task does to a frame that it pulls, no other sees."""
    return copy(value) if isinstance(value, Table) else value


def itself(value: Any) -> Any:
    """The library's part of an object of the project's own class."""
    return value.foreign if isinstance(value, Instance) and value.foreign else value


def steps_of(value: Any) -> list[Step]:
    return [step for own in map(itself, leaves(value)) if isinstance(own, Joinable) for step in own.members]


def order(machine: Machine, earlier: Any, later: Any) -> None:
    first, then = steps_of(earlier), steps_of(later)
    machine.step(len(first) * len(then) // 10)
    dag = next((own.dag for own in (*first, *then) if own.dag), None)
    for step in (*first, *then):
        step.dag = step.dag or dag
    for step in then:
        step.after += [own for own in first if own is not step]
        if step.airflow.runner.has_started:
            step.link()


def results_in(value: Any) -> list[Result]:
    return [own for own in leaves(value) if isinstance(own, Result)]


def resolved(machine: Machine, value: Any, depth: int = 0) -> Any:
    """With what each task returns in the place of its `Result`."""
    if isinstance(value, Result):
        return value.result(machine)
    if not isinstance(value, list | tuple | dict) or depth > 4 or not results_in(value):
        return value
    if isinstance(value, dict):
        return {key: resolved(machine, own, depth + 1) for key, own in value.items()}
    return [resolved(machine, own, depth + 1) for own in value]


def elements(machine: Machine, value: Any) -> list[Any]:
    """What a task is mapped over. Of a dictionary, that is its entries."""
    value = resolved(machine, value)
    return list(value.items()) if isinstance(value, dict) else machine.items(value)[0]
