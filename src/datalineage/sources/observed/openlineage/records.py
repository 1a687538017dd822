"""Fold events into one record for each run. The newest word on each facet wins, whatever order they come in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct

from datalineage.models import UsageError
from datalineage.sources.observed.openlineage.events import Event, Facets, Key
from datalineage.sources.observed.openlineage.facets import Parent

MOST_RUNS = 500_000
# The order of events that have the same time.
_RANKS = {"START": 0, "COMPLETE": 2, "ABORT": 3, "FAIL": 4}
Stamp = tuple[datetime, int]
F = TypeVar("F", bound=Struct)


class Latest(dict[str, tuple[Stamp, bytes, Struct | None]]):
    """Each facet with its time, and with its JSON, which settles a tie."""

    __slots__ = ()

    def facet(self, name: str, kind: type[F]) -> F | None:
        value = self[name][2] if name in self else None
        return value if isinstance(value, kind) else None

    def take(self, other: "Latest") -> None:
        self.update({name: own for name, own in other.items() if name not in self or own[:2] > self[name][:2]})


@dataclass(slots=True, eq=False)
class Record:
    """A run, or with no `id`, what static events say of a job. One for dataset events has no `job`."""

    id: str
    job: Key | None
    producer: str
    first: datetime
    last: datetime
    started: datetime | None = None
    ending: tuple[datetime, int, str] | None = None
    run_facets: Latest = field(default_factory=Latest)
    job_facets: Latest = field(default_factory=Latest)
    inputs: dict[Key, Latest] = field(default_factory=dict)
    outputs: dict[Key, Latest] = field(default_factory=dict)

    @property
    def parent(self) -> Parent | None:
        return self.run_facets.facet("parent", Parent) or self.run_facets.facet("parentRun", Parent)

    @property
    def parent_id(self) -> str:
        return self.parent.run.run_id.lower() if self.parent else ""

    @property
    def outcome(self) -> str:
        return self.ending[2] if self.ending else ""


class Records:
    def __init__(self) -> None:
        self._records: dict[tuple[str, Key | None, Key | None], Record] = {}
        self._shared: dict[tuple[type, bytes], tuple[bytes, Struct | None]] = {}
        # For static jobs: the newest list of their inputs, and of their outputs.
        self._declared: dict[tuple[Record, bool], tuple[datetime, set[Key]]] = {}

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Record]:
        """Oldest first. A run's events add up, but a job event's list of datasets replaces the one before."""
        for (record, written), (_, keys) in self._declared.items():
            datasets = record.outputs if written else record.inputs
            for key in datasets.keys() - keys:
                del datasets[key]
        ordered = sorted(self._records.items(), key=lambda entry: (entry[1].first, entry[1].last, str(entry[0])))
        return (record for _, record in ordered)

    def add(self, event: Event) -> None:
        key = (event.run, event.job, None if event.job else next(iter(event.outputs or ())))
        if key not in self._records:
            if len(self._records) >= MOST_RUNS:
                raise UsageError(f"there are more than {MOST_RUNS:,} runs in these events. Import them in parts.")
            self._records[key] = Record(event.run, event.job, event.producer, event.time, event.time)
        record, stamp = self._records[key], (event.time, _RANKS.get(event.type, 1))
        record.first, record.last = min(record.first, event.time), max(record.last, event.time)
        record.producer = max(record.producer, event.producer)
        if event.type == "START":
            record.started = min(record.started or event.time, event.time)
        elif event.type in _RANKS:
            ending = (*stamp, event.type)
            record.ending = max(record.ending or ending, ending)
        record.run_facets.take(self._stamped(event.run_facets, stamp))
        record.job_facets.take(self._stamped(event.job_facets, stamp))
        for written, given, kept in ((False, event.inputs, record.inputs), (True, event.outputs, record.outputs)):
            for dataset, facets in (given or {}).items():
                kept.setdefault(dataset, Latest()).take(self._stamped(facets, stamp))
            # The Python client writes empty lists into an event that only brings a facet.
            if not event.run and (event.inputs or event.outputs) and given is not None:
                time, keys = self._declared.get((record, written), (event.time, set()))
                if event.time >= time:
                    self._declared[record, written] = (event.time, {*given, *(keys if event.time == time else ())})

    def _stamped(self, facets: Facets, stamp: Stamp) -> Latest:
        """Every run of a job repeats the same facets, which are held once."""
        latest = Latest()
        for name, value in facets.items():
            text = msgspec.json.encode(value)
            latest[name] = (stamp, *self._shared.setdefault((type(value), text), (text, value)))
        return latest
