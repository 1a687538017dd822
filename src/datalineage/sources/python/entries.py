"""Which files are worth evaluating, and evaluating one: first as a script, then whatever nothing called."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import Any

from datalineage.sources.python.evaluator.expressions import look_up
from datalineage.sources.python.evaluator.machine import Machine
from datalineage.sources.python.evaluator.objects import Class, Function
from datalineage.sources.python.evaluator.values import Call, Unknown
from datalineage.sources.python.files import Files, Source
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.library import Library
from datalineage.sources.python.recorder import Recorder

_LEFT_OUT = re.compile(
    r"(?:^|/)(?:tests?|testing|alembic|migrations|\.ipynb_checkpoints|dbt_packages)/"
    r"|(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests|conftest|setup)\.py$"
)
_LIBRARIES = (
    "airflow|cosmos|pyspark|pandas|polars|duckdb|sqlalchemy|sqlmodel|psycopg2?|asyncpg|pymysql|pyodbc"
    "|snowflake|bigquery|awswrangler|geopandas|pandas_gbq|datalineage"
)
_ABOUT_DATA = re.compile(
    rf"import (?:{_LIBRARIES})\b|from (?:{_LIBRARIES})\b"
    r"|\.read_sql\w*\(|spark\.|__sql_magic__"
    r"|\.sql['\"]|(?:SELECT|select)\s[^;]{1,2000}?\s(?:FROM|from)\s+[\w\"`{]+\b(?![\w.]* import)"
    r"|(?i:insert into|delete from|create table)\s|(?i:update [\w.]+ set)\s"
)
# Not enough to make a file that cannot be parsed a gap.
_MAY_RUN_SQL = re.compile(r"\.(?:execute|executemany|sql|cursor)\(")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]+(\([^)]*|.*)|import[ \t]+([\w.]+))")
_ENTRY_NAMES = ("main", "handler", "lambda_handler")


def candidates(files: Files, claimed: set[str]) -> list[Source]:
    """Those that show a sign of data, and those that import one that does."""
    paths = [path for path in files.project.files if path.endswith((".py", ".ipynb")) and path not in claimed]
    sources = [files.source(path) for path in paths]
    sources = [own for own in sources if not _LEFT_OUT.search(own.document.path) or _is_dag(own)]
    taught = [name.rpartition(".")[2] for name in files.project.settings.functions]
    found = {own for own in sources if _ABOUT_DATA.search(own.code) or any(name in own.code for name in taught)}
    found |= {own for own in sources if _MAY_RUN_SQL.search(own.code) and not own.problem}
    found |= {own for own in sources if not own.document.text and own.problem}
    importers: dict[str | None, list[Source]] = {}
    for source in sources if found else ():
        for stem in _imports(files, source) if source not in found else ():
            importers.setdefault(files.path_of(stem), []).append(source)
    pending = list(found)
    while pending:
        more = set(importers.get(pending.pop().document.path, ())) - found
        found |= more
        pending += more
    return [own for own in sources if own in found]


def _is_dag(source: Source) -> bool:
    path = source.document.path
    return "dags/" in path and not re.search(r"(?:^|/)tests?/", path) and bool(re.search(r"DAG\(|@dag", source.code))


def _imports(files: Files, source: Source) -> Iterator[str]:
    for dots, module, names, plain in _IMPORT.findall(source.code):
        if (stem := files.resolve(source.document.path, plain or module, len(dots))) is not None:
            yield stem
            yield from (f"{stem}/{name}".lstrip("/") for name in re.findall(r"\w+", names))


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

    def run_uncalled(self, entered: set[ast.AST], named: set[str]) -> None:
        """A scheduler, a framework or another repository may call them. Those that others have `named` can wait."""
        machine = self.machine
        for tracked in self.library.tracked:
            target = tracked.target
            if isinstance(target, Function) and target.scope.source is self.source and not tracked.is_called:
                with self.recorder.guarded(machine):
                    tracked.call(machine, Call(spread=True))
        for owner, name, function in self._functions():
            if function.node in entered or function.node in machine.entered or name in named:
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
        entered |= machine.entered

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

    def _functions(self) -> Iterator[tuple[Class | None, str, Function]]:
        for name, value in list(self.machine.main.names.items()):
            members = value.names.items() if isinstance(value, Class) else [(name, value)]
            for key, own in list(members):
                if isinstance(own, Function) and own.scope.source is self.source and own.kind != "property":
                    yield value if isinstance(value, Class) else None, key, own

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
