"""One task, from its serialized form and from what its runs rendered."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from datalineage.models.observed import Blind, Flow, Name, Sql, Statement, Task
from datalineage.sources.observed.airflow.fields import branches, readable, strings
from datalineage.sources.observed.airflow.serialized import SerializedTask, asset_names
from datalineage.sources.observed.airflow.statements import Connections, Work, work_of
from datalineage.sources.observed.secrets import scrubbed
from datalineage.sources.python.airflow.operators import asset_table

MAX_TEXTS = 2_000
_MOMENT = re.compile(r"(?<=')(?:19|20)\d\d-?\d\d-?\d\d(?:[T ][\d:.]+(?:\+[\d:]+|Z)?)?(?=')")
_TABLE_ENTITY = re.compile(r"Table\(database='([^']*)', cluster='[^']*', name='([^']+)'")
_LINKS = {"trigger_dag_id": "run", "external_dag_id": "dag"}
_TOO_MANY = Blind(
    reason=f"it ran more than {MAX_TEXTS:,} different statements",
    remedy="Scan the DAG's source as well.",
    anything=True,
)


class TaskRecord:
    """`links` are the other DAGs that it starts (`run:<id>`) or waits for (`dag:<id>`)."""

    def __init__(self, task: SerializedTask, connections: Connections) -> None:
        self.task, self._connections = task, connections
        self.links: dict[str, None] = {}
        self._statements: dict[object, Statement] = {}
        self._works: dict[tuple[int, int], Work] = {}
        self._commands: dict[str, None] = {}
        # For each run, how many instances were rendered.
        self._rendered: dict[str, int] = {}
        self._is_covered = False
        self._is_complete = True
        self._seen: datetime | None = None

    def add_rendered(self, run: str, index: int, text: str, seen: datetime | None) -> None:
        """`text` is its fields as JSON. If that is damaged, the serialized form is left to speak for the task."""
        index = min(max(index, 0), len(self.task.rounds) - 1)
        key = index, hash(_MOMENT.sub("", text))
        work = self._works.get(key)
        if work is None:
            if not (fields := _fields(text)):
                return
            stored = {name: own for name, own in self.task.rounds[index].items() if name not in fields}
            work = self._work(readable(stored, stored.get("params", {})) | readable(fields, None))
            if len(self._works) < MAX_TEXTS:
                self._works[key] = work
        self._add(work, seen)
        self._rendered[run] = self._rendered.get(run, 0) + 1

    def add_outcome(self, run: str, instances: int, succeeded: int, seen: datetime | None) -> None:
        """Comes after all that was rendered."""
        self._seen = max(filter(None, (self._seen, seen)), default=None)
        is_rendered = self._rendered.get(run, 0) >= instances or not self.task.is_templated
        self._is_covered |= is_rendered and succeeded == instances

    def finish(self, after: list[str]) -> Task:
        rounds = self.task.rounds
        is_partial = not self._rendered or (self.task.is_mapped and not self._is_covered)
        for arguments in rounds if is_partial or branches(rounds) else ():
            self._add(self._work(readable(arguments, arguments["params"])), None)
        statements = list(self._statements.values())
        statements += _declared(self.task, " ".join(map(repr, statements)).lower())
        # A subclass may do anything besides.
        whole = self._is_covered and self._is_complete and self.task.module.startswith("airflow.")
        return Task(
            name=self.task.id,
            statements=tuple(statements),
            after=tuple(after),
            commands=tuple(self._commands),
            whole=whole,
            seen=self._seen,
        )

    def _work(self, arguments: dict[str, Any]) -> Work:
        for name, kind in _LINKS.items():
            self.links |= {f"{kind}:{own}": None for own in strings(arguments.get(name)) if "${" not in own}
        return work_of(self.task.operator, arguments, self._connections)

    def _add(self, work: Work, seen: datetime | None) -> None:
        self._is_complete &= work.complete
        for command in work.commands if len(self._commands) < MAX_TEXTS else ():
            self._commands[command] = None
        for statement in work.statements:
            # Each day's run has its own dates, which make no difference to what is read or written.
            key = replace(statement, text=_MOMENT.sub("", statement.text)) if isinstance(statement, Sql) else statement
            if key not in self._statements and len(self._statements) >= MAX_TEXTS:
                key, statement, self._is_complete = _TOO_MANY, _TOO_MANY, False
            self._statements[key] = _merged(self._statements.get(key), replace(statement, seen=seen))


def _fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _merged(old: Statement | None, new: Statement) -> Statement:
    if old is None or new.seen is None:
        return old or new
    newest = old if old.seen and old.seen > new.seen else new
    return replace(newest, calls=old.calls + 1) if isinstance(old, Sql) else newest


def _declared(task: SerializedTask, known: str) -> Iterator[Flow]:
    """The tables among its inlets and outlets, but for those that its own statements say more of."""
    read, written = (
        [name for name in dict.fromkeys(_tables(lets)) if not re.search(rf"\b{re.escape(name[-1].lower())}\b", known)]
        for lets in (task.inlets, task.outlets)
    )
    for target in written:
        yield Flow(tables=tuple(read), target=target)
    if read and not written:
        yield Flow(tables=tuple(read))


def _tables(lets: list[Any]) -> Iterator[Name]:
    yield from filter(None, (asset_table(scrubbed(own)) for own in asset_names(lets)))
    for found in filter(None, (_TABLE_ENTITY.match(own) for own in lets if isinstance(own, str))):
        yield (*filter(None, found[1].split(".")), *found[2].split("."))[-3:]
