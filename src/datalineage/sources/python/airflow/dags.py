"""Builds DAGs and their tasks. A task is evaluated where it is declared, as a run of its own."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from datalineage.sources.python.airflow.execution import run_operator
from datalineage.sources.python.airflow.objects import Asset, Dag, Factory, Running, Step, assets_of, outputs_of
from datalineage.sources.python.airflow.templates import Variables, render, template_file
from datalineage.sources.python.commands import launch
from datalineage.sources.python.databases import Connection, Options, run_query
from datalineage.sources.python.evaluator.containers import Open
from datalineage.sources.python.evaluator.objects import Class, Function, Instance, Partial
from datalineage.sources.python.evaluator.values import (
    Call,
    External,
    Unknown,
    is_known,
    leaves,
)

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_TEMPLATE_FILES = (".sql", ".hql", ".sh", ".bash", ".sql.j2", ".sql.jinja", ".sql.jinja2")


def is_operator(name: str) -> bool:
    return name.endswith(("Operator", "Sensor", "OperatorAsync", "SensorAsync", "GenericTransfer", "DbtTaskGroup"))


class Airflow:
    """One entry point's DAGs. A task belongs to the `open` one, or else to the `latest`."""

    def __init__(self) -> None:
        self.open: list[Dag] = []
        self.groups: list[Step] = []
        self.latest: Dag | None = None
        self.context: dict[str, Any] = Open()
        self.uncalled: list[Factory] = []
        self.steps: list[Step] = []

    def call(self, machine: Machine, name: str, call: Call) -> Any:
        module, _, last = name.rpartition(".")
        if is_operator(last) or (last == "partial" and is_operator(module)):
            if last == "partial":
                return Factory(self, "operator", External(module), {}, call.kwargs)
            return (
                self.task(machine, last, call.kwargs)
                if "task_id" in call.kwargs or name.startswith(("airflow", "cosmos"))
                else NotImplemented
            )
        if not name.startswith(("airflow", "cosmos")):
            return NotImplemented
        if last in ("DAG", "DbtDag"):
            dag = Dag(self, machine, call)
            if last == "DbtDag":
                self.task(machine, last, call.kwargs | {"dag": dag})
            return dag
        if last in ("RenderConfig", "ProjectConfig"):
            return Options(call.kwargs | {"dbt_project_path": call.get(0, "dbt_project_path")})
        if last in ("Asset", "Dataset", "AssetAlias", "DatasetAlias", "AssetAll", "AssetAny", "AssetOrTimeSchedule"):
            return Asset(
                [own for own in (call.get(0, "name"), call.get(1, "uri")) if isinstance(own, str)]
                + assets_of(call.values())
            )
        if last in ("chain", "cross_downstream", "chain_linear"):
            for pair in pairwise(call.args):
                Step(self, []).operate(machine, "RShift", list(pair))
            return None
        if last in ("task", "dag", "task_group") or module.endswith(".task"):  # as a function rather than a decorator
            return (
                self.decorate(External(name), Call([], call.kwargs), call.args[0])
                if isinstance(call.get(0), Function)
                else NotImplemented
            )
        simple: dict[str, Callable[[], Any]] = {
            "TaskGroup": lambda: Step(self, [], None, call.kwargs),
            "Param": lambda: Variables().method(machine, "get", Call([None, call.get(0, "default")])),
            "get_current_context": lambda: self.context,
            "get_hook": lambda: Connection(machine.library.connection(call.values())),
        }
        if module.endswith(".Variable"):
            return Variables().method(machine, last, call)
        return simple[last]() if last in simple else NotImplemented

    def decorate(self, decorator: External, given: Call, target: Any) -> Any:
        module, _, last = decorator.name.rpartition(".")
        if not (last in ("dag", "task", "task_group", "asset") or module.endswith(".task")):
            return target
        kind = "dag" if last == "asset" else last
        if last == "asset":  # a DAG of one task, which announces the asset
            target = Factory(self, "task", target, {"outlets": Asset([target.label])})
        factory = Factory(
            self, kind, target, given.kwargs | ({"dag_id": given.args[0]} if given.args and kind == "dag" else {})
        )
        self.uncalled += [factory] * (last == "asset")
        return factory

    def construct(self, machine: Machine, cls: Class, call: Call) -> Any:
        """An instance of the project's own subclass of an operator or of DAG."""
        bases = [base.label for base in cls.foreign()]
        if "DAG" in bases:
            return Dag(self, machine, Call(call.args, call.kwargs | cls.build(machine, call).attributes))
        base = next(filter(is_operator, bases), None)
        if base is None:
            return NotImplemented
        init = cls.find("__init__")
        wanted = (
            {own.arg for own in (*init.node.args.args, *init.node.args.kwonlyargs)}
            if isinstance(init, Function)
            else set()
        )
        defaults = {key: own for key, own in self._defaults(machine, call.kwargs)[1].items() if key in wanted}
        instance = cls.build(machine, Call(call.args, defaults | call.kwargs, call.spread))
        instance.foreign = self.task(machine, base, call.kwargs | instance.attributes, instance)
        return instance

    def _defaults(self, machine: Machine, settings: dict[str, Any]) -> tuple[Dag, dict[str, Any]]:
        given = settings.get("dag")
        dag = (
            given
            if isinstance(given, Dag)
            else self.open[-1]
            if self.open
            else self.latest or Dag(self, machine, Call())
        )
        defaults = dag.mapping("default_args")
        for own in (*(group.settings for group in self.groups), settings):
            defaults |= own["default_args"] if isinstance(own.get("default_args"), dict) else {}
        return dag, defaults

    def task(self, machine: Machine, operator: str, given: dict[str, Any], instance: Instance | None = None) -> Step:
        dag, defaults = self._defaults(machine, given)
        settings, task = defaults | given, machine.recorder.new_task(dag.job)
        task.run.name = str(own) if is_known(own := settings.get("task_id")) else ""
        step = Step(self, [task], None, settings)
        self.steps.append(step)
        for group in self.groups:
            group.tasks.append(task)
        step.operate(machine, "LShift", [step, [own for key, own in given.items() if key != "task_group"]])
        owner: Any = settings.get("owner")
        dag.job.owners += [own.strip() for own in owner.split(",") if own != "airflow"] if is_known(owner) else []
        dag.job.announces += assets_of(settings.get("outlets"))
        dag.job.waits_for += [f"dag:{own}" for own in leaves(settings.get("external_dag_id")) if is_known(own)]
        dag.job.announces += [f"run:{own}" for own in leaves(settings.get("trigger_dag_id")) if is_known(own)]
        layers = (dag.mapping("params"), defaults.get("params"), given.get("params"))
        params = Open({key: value for own in layers if isinstance(own, dict) for key, value in own.items()})
        names = {"params": params, "var": Variables(), "ti": Running(dag), "task_instance": Running(dag), "dag": dag}
        outer, self.context = self.context, Open(dag.mapping("user_defined_macros") | names)
        try:
            with machine.recorder.inside(task), machine.recorder.guarded(machine):
                step.output = self._run(machine, operator, settings, dag, instance)
                machine.show(step.output if operator.startswith(("@branch", "@short", "@sensor")) else None)
        finally:
            self.context = outer
        dag.results[str(settings.get("task_id"))] = step
        return step

    def argument(self, machine: Machine, value: Any, dag: Dag | None) -> Any:
        searched = leaves(dag.settings.get("template_searchpath")) if dag else ()
        folders = [spelled for own in searched if isinstance(spelled := getattr(own, "spelled", own), str)]

        def loaded(own: Any) -> Any:
            is_file = isinstance(own, str) and own.endswith(_TEMPLATE_FILES) and len(own.split()) == 1
            return template_file(machine, own, folders) if is_file else own

        value = outputs_of(value)
        value = (
            list(map(loaded, value))
            if isinstance(value, list) and all(isinstance(o, str) and o.endswith("ql") for o in value)
            else value
        )
        return render(machine, machine.each(value, loaded), dict(self.context), folders)

    def inherited(self, machine: Machine, operator: str, settings: dict[str, Any], dag: Dag | None = None) -> Any:
        """What the library's own operator does when it is executed."""
        dag = dag or self.context.get("dag")

        def argument(name: str) -> Any:
            return self.argument(machine, settings.get(name), dag)

        target = settings.get("python_callable")
        if target is None:
            run_operator(machine, operator, argument, settings)
            return Unknown("xcom", operator)
        args, kwargs = (
            render(machine, outputs_of(settings.get(key)), dict(self.context), ()) for key in ("op_args", "op_kwargs")
        )
        call = Call(
            machine.items(args or [])[0],
            dict(kwargs) if isinstance(kwargs, dict) else {},
            not isinstance(kwargs, dict | None),
        )
        inner = target.target if isinstance(target, Partial) else target
        if isinstance(inner, Function):
            spec = inner.node.args
            wanted = [own.arg for own in (*spec.args[len(call.args) :], *spec.kwonlyargs)]
            context = self.context | {"templates_dict": argument("templates_dict")}
            call.kwargs = {key: own for key, own in context.items() if spec.kwarg or key in wanted} | call.kwargs
            call.kwargs |= {
                key: Unknown(key, key)
                for key in wanted
                if key in ("ds", "ts", "logical_date", "dag_run") and key not in call.kwargs
            }
            call.open_keywords = True
        result = machine.call(target, call)
        if operator == "@bash":
            launch(machine, self.argument(machine, result, dag))
        elif operator == "@sql":
            run_query(
                machine,
                "polars",
                self.argument(machine, result, dag),
                machine.library.connection([settings.get("conn_id")]),
            )
        return result

    def _run(
        self, machine: Machine, operator: str, settings: dict[str, Any], dag: Dag, instance: Instance | None
    ) -> Any:
        method = instance and next(
            (own for own in ("execute", "poke") if instance.cls.find(own) is not NotImplemented), None
        )
        if instance is None or not method:
            return self.inherited(machine, operator, settings, dag)
        instance.attributes = settings | instance.attributes
        for name in leaves(instance.cls.find("template_fields")):
            if is_known(name) and name in instance.attributes:
                instance.attributes[name] = self.argument(machine, instance.attributes[name], dag)
        return instance.method(machine, method, Call([self.context]))
