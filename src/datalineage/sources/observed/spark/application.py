"""One application's events, folded as they come into its job and its runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from msgspec import DecodeError, Struct, json

from datalineage.models.errors import ProjectError
from datalineage.models.observed import Job, Observations, Run, Task
from datalineage.models.places import Gap
from datalineage.sources.observed.secrets import scrubbed
from datalineage.sources.observed.spark import events, trees
from datalineage.sources.observed.spark.executions import read_execution
from datalineage.sources.observed.spark.logs import COPY_AGAIN, Log
from datalineage.sources.observed.spark.rdds import Rdds
from datalineage.sources.observed.spark.reading import CUT_LIST, Reading
from datalineage.sources.observed.spark.relations import Target, path_name
from datalineage.sources.observed.spark.statements import Statements
from datalineage.sources.observed.spark.tracer import Session

TOOL = "spark"
_MOST_OPEN = 1_000
_MOST_OPEN_TEXT = 1 << 27
_MOST_FAILURES = 100
_ERROR_CLASS = re.compile(
    r"\A\[([A-Z][A-Z_.\d]{3,120})\]|\b(?:org|java|scala|com|io|py4j)\.[\w.]{0,200}\.(\w{1,80}(?:Exception|Error))\b"
)
_SCRIPT = re.compile(r"(?<!-files)(?<!-archives)(?<!--arg) ([^\s=,]+\.(?:py|R))(?= |$)")
_WRITE = re.compile(r"Execute \w*(?:InsertInto|TableAsSelect)")


@dataclass
class _Execution:
    """One that has not ended. `inside` is what those that it started have shown."""

    root: int
    time: int
    text: str
    stream: str
    locations: dict[str, str]
    counters: set[int]
    inside: list[Reading] = field(default_factory=list)
    rdds: set[int] = field(default_factory=set)
    rows: int | None = None
    error: str = ""


def read_application(log: Log, jdbc_database: str) -> Observations:
    application = _Application(log, jdbc_database)
    for kind, line in log.events(events.EVENTS):
        try:
            event = _decoded(line, events.EVENTS[kind])
        except (DecodeError, RecursionError):
            log.lose(f"a {kind} event is damaged")
        else:
            application.take(event)
    return application.finish()


def _decoded(line: bytes, kind: type[Struct]) -> Struct:
    try:
        return json.decode(line, type=kind)
    except UnicodeDecodeError:  # Before Spark 3.0.1, logs were in the driver's own encoding.
        return json.decode(line.decode("cp1252", "replace"), type=kind)


class _Application:
    def __init__(self, log: Log, jdbc_database: str) -> None:
        self._log, self._session = log, Session(jdbc_database)
        self._rdds = Rdds(jdbc_database)
        self._statements = Statements(self._rdds, jdbc_database)
        self._start: events.ApplicationStart | None = None
        self._end: events.ApplicationEnd | None = None
        self._script = self._last_error = ""
        self._time: int | None = None
        self._rows: int | None = None
        self._open: dict[int, _Execution] = {}
        self._jobs: dict[int, int | None] = {}
        self._failures: dict[str, tuple[int | None, int | None, str]] = {}
        self._doubts: dict[str, Gap] = {}
        self._batches: dict[str, list[Reading]] = {}

    def take(self, event: Struct) -> None:
        match event:
            case events.ApplicationStart():
                if self._start:
                    raise ProjectError(f"{self._log.path} holds several applications. Give each its own file.")
                self._start, self._time = event, event.time
            case events.ApplicationEnd():
                self._end, self._time = event, event.time
            case events.Environment():
                script = _SCRIPT.search(event.system.command)
                self._script = scrubbed(script[1].partition("?")[0].removeprefix("file:")) if script else self._script
            case events.ExecutionStart():
                self._open_execution(event)
            case events.AdaptiveUpdate() if (own := self._open.get(event.execution_id)) and own.counters:
                own.counters |= _counters(_plan_info(event))
            case events.DriverUpdates() if own := self._open.get(event.execution_id):
                own.rows = next((rows for counter, rows in event.accum_updates if counter in own.counters), own.rows)
            case events.ExecutionEnd() if own := self._open.get(event.execution_id):
                if event.error_message is not None:
                    own.error = event.error_message and _error_class(event.error_message)
                self._time = event.time
                self._close(event.execution_id)
            case events.ExecutionEnd():
                self._log.lose("the start of a query is missing")
            case events.JobStart():
                self._start_job(event)
            case events.JobEnd():
                self._end_job(event)
            case events.StreamProgress():
                sink = re.fullmatch(r"(?:File|Delta)Sink\[(.*)\]", event.progress.sink.description)
                self._end_batch(event.progress.run_id, Target(path_name(sink[1])) if sink else None)

    def _open_execution(self, event: events.ExecutionStart) -> None:
        while len(self._open) >= _MOST_OPEN or sum(len(own.text) for own in self._open.values()) > _MOST_OPEN_TEXT:
            self._close(next(iter(self._open)))
        info, text = event.spark_plan_info, event.physical_plan_description
        stream = re.search(r"\nrunId = (\S+)\nbatch = ", event.description or "")
        locations = {own.simple_string: own.metadata.location for own in _nodes(info) if own.metadata.location}
        root = event.execution_id if event.root_execution_id is None else event.root_execution_id
        self._time = event.time
        self._open[event.execution_id] = _Execution(
            root, event.time, text, stream[1] if stream else "", locations, _counters(info)
        )

    def _close(self, number: int) -> None:
        own = self._open.pop(number)
        readings = self._read(own)
        for reading in readings:
            if None in reading.rdds and own.rdds:  # Its plan gives no number, but it is among those of its jobs.
                reading.rdds = {*own.rdds, *reading.rdds} - {None}
        if own.rows is not None and not own.error:
            self._rows = (self._rows or 0) + own.rows
        around = [outer for key, outer in self._open.items() if outer.root == own.root and key < number]
        if around and len(around[-1].inside) < _MOST_OPEN:
            around[-1].inside += readings
            return
        if own.stream and not own.error:  # Only the progress report after it says where its rows went.
            self._end_batch(own.stream, None)
            self._batches[own.stream], readings = readings[-1:], readings[:-1]
        self._keep(readings, bool(own.error))
        if own.root == number and (own.text or own.error):
            self._ended(f"query {number}", own.time, own.error)

    def _read(self, own: _Execution) -> list[Reading]:
        if not own.text.strip():  # As when analysis failed.
            self._statements.complete = False
            return own.inside
        if re.search(r"\.\.\. \d+ more characters\s*$", own.text[-50:]):
            return [*own.inside, Reading(doubt="a plan is cut at spark.sql.maxPlanStringLength", unnamed=True)]
        try:
            plans = trees.parse(own.text)
            if plans.physical:
                trees.restore_locations(plans.physical, own.locations)
                return read_execution(plans, own.inside, self._session)
        except RecursionError:
            pass
        return [*own.inside, Reading(doubt="a query's plan cannot be read", unnamed=True)]

    def _keep(self, readings: list[Reading], failed: bool = False) -> None:
        for reading in readings:
            self._statements.add(reading, _moment(self._time), failed)
            if reading.doubt and not (reading.target and reading.target.kind in ("temporary", "edit")):
                remedy = "Add the job's source to the project."
                if reading.doubt == CUT_LIST:
                    remedy = "Set spark.sql.debug.maxToStringFields to 1000, and import a newer run."
                path, line = self._log.place or (self._log.path, 1)
                if len(self._doubts) < _MOST_FAILURES:
                    self._doubts.setdefault(reading.doubt, Gap(str(path), line, "observed", reading.doubt, remedy))

    def _end_batch(self, stream: str, sink: Target | None) -> None:
        self._keep([replace(own, target=own.target or sink) for own in self._batches.pop(stream, [])])

    def _start_job(self, event: events.JobStart) -> None:
        self._rdds.add(event)
        if len(self._jobs) < _MOST_OPEN:
            self._jobs[event.id] = event.execution
        if event.execution in self._open:
            self._open[event.execution].rdds |= {
                rdd.id for stage in event.stages for rdd in stage.rdds if not rdd.parents
            }

    def _end_job(self, event: events.JobEnd) -> None:
        known, execution = event.id in self._jobs, self._jobs.pop(event.id, None)
        message = (event.result.failure.message or "") if event.result.failure else None
        if message and "cancelled" in message[:200]:  # An adaptive plan cancels the stages that it no longer needs.
            return
        error = "" if message is None else _error_class(message)
        if execution in self._open:
            self._open[execution].error = self._open[execution].error or error
        elif known and execution is None:
            self._ended(f"job {event.id}", None, error)

    def _ended(self, name: str, start: int | None, error: str) -> None:
        self._last_error = error
        if error and len(self._failures) < _MOST_FAILURES:
            self._failures[name] = (start, self._time if start else None, error)

    def _state(self) -> tuple[Literal["running", "success", "failed"], str]:
        """A driver that dies of an exception still ends its log as usual, so the last query has the say."""
        if self._end is None:
            return "running", ""
        error = self._last_error or (f"exit code {self._end.exit_code}" if self._end.exit_code else "")
        return "failed" if error else "success", error

    def finish(self) -> Observations:
        log, start, statements = self._log, self._start, self._statements
        if start is None:
            problem = log.gaps[0].reason if log.gaps else "no application starts in it"
            raise ProjectError(f"{log.path} is not a usable Spark event log: {problem}. {COPY_AGAIN}")
        if self._end is None and not log.gaps:
            log.lose("the log stops before the application ends")
        elif self._open and not log.gaps:
            log.lose("the application ends in the middle of a query", "Import a run that finished its work.")
        state, error = self._state()
        for number in reversed(list(self._open)):
            self._close(number)
        for stream in list(self._batches):
            self._end_batch(stream, None)
        seen = _moment(self._time)
        statements.add_outside(seen)
        name = scrubbed(start.name.strip()) or start.id or TOOL
        whole = state == "success" and statements.complete and not (log.gaps or self._failures)
        task = Task(statements=statements.all(), whole=whole, seen=seen)
        run = Run(
            id=":".join(filter(None, (TOOL, start.id or f"{name}@{start.time}", start.attempt))),
            job=f"job:{name}",
            tool=TOOL,
            state=state,
            started=_moment(start.time),
            ended=seen if self._end else None,
            error=error,
            rows=self._rows,
            reads=tuple(statements.reads),
            writes=tuple(statements.writes),
        )
        return Observations(
            origin=TOOL,
            jobs=(Job(name=name, kind="job", tool=TOOL, tasks=(task,), file=self._script, seen=seen),),
            tables=tuple(statements.tables.values()),
            runs=(run, *self._failed_runs(run)),
            problems=tuple(replace(gap, asset=run.job) for gap in (*log.gaps, *self._doubts.values())),
        )

    def _failed_runs(self, run: Run) -> Iterator[Run]:
        for name, (start, end, error) in self._failures.items():
            yield Run(
                id=f"{run.id}/{name.replace(' ', '-')}",
                job=run.job,
                tool=TOOL,
                state="failed",
                task=name,
                parent=run.id,
                started=_moment(start),
                ended=_moment(end),
                error=error,
            )


def _moment(milliseconds: int | None) -> datetime | None:
    if milliseconds is None or not 0 <= milliseconds < 10**14:
        return None
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)


def _error_class(message: str) -> str:
    found = _ERROR_CLASS.search(message[:20_000])
    return (found[1] or found[2]) if found else "Exception"


def _nodes(info: events.PlanInfo | None) -> Iterator[events.PlanInfo]:
    waiting = [info] if info else []
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children


def _plan_info(event: events.AdaptiveUpdate) -> events.PlanInfo | None:
    try:
        return json.decode(event.spark_plan_info, type=events.PlanInfo)
    except (DecodeError, RecursionError, UnicodeDecodeError):
        return None


def _counters(info: events.PlanInfo | None) -> set[int]:
    writes = (node for node in _nodes(info) if _WRITE.match(node.node_name))
    return {own.accumulator_id for node in writes for own in node.metrics if own.name == "number of output rows"}
