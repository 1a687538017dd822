"""Which tables each RDD comes from. A plan shows nothing below an RDD, but each job lists the RDDs that it computes."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import DecodeError, json

from datalineage.sources.observed.spark import relations
from datalineage.sources.observed.spark.events import JobStart, Rdd, Scope
from datalineage.sources.observed.spark.relations import Relation
from datalineage.sources.observed.spark.trees import inline_node

_MOST_REMEMBERED = 100_000
# A reader runs these to list files and to learn their columns.
_READERS = re.compile(r"(?:csv|json|parquet|orc|text|xml|load|table|sql|listLeafFiles\w*) at ")
_HOLDS_NO_TABLE = re.compile(r"ParallelCollectionRDD|EmptyRDD")


class Origins(NamedTuple):
    """A `Relation` with no name and no query may be anything. `driver` is for rows that the driver held."""

    relations: frozenset[Relation] = frozenset()
    driver: bool = False


_UNKNOWN = Origins(frozenset([Relation()]))


class Rdds:
    """`outside` is what jobs outside any SQL execution read. With `saved`, one of them wrote files."""

    def __init__(self, jdbc_database: str) -> None:
        self._database = jdbc_database
        self._origins: dict[int, Origins] = {}
        self.outside: set[Relation] = set()
        self.saved = False

    def of(self, numbers: Iterable[int | None]) -> Origins:
        found = {_UNKNOWN if number is None else self._origins.get(number, _UNKNOWN) for number in numbers}
        if len(found) == 1:
            return found.pop()
        return Origins(frozenset().union(*(own.relations for own in found)), any(own.driver for own in found))

    def add(self, job: JobStart) -> None:
        if len(self._origins) > _MOST_REMEMBERED:
            self._origins.clear()
        rdds = sorted((rdd for stage in job.stages for rdd in stage.rdds), key=lambda rdd: rdd.id)
        for rdd in rdds:
            if rdd.name.startswith("Delta Table State"):
                self._origins[rdd.id] = Origins()
            # After a checkpoint, its only parent is the copy.
            if rdd.id not in self._origins:
                self._origins[rdd.id] = self.of(rdd.parents) if rdd.parents else self._leaf(rdd)
        own = [rdd for rdd in rdds if "CheckpointRDD" not in rdd.name]
        if own and job.execution is None and not _READERS.match(own[-1].callsite):
            self.outside |= self._origins[own[-1].id].relations
            self.saved |= own[-1].callsite.startswith("saveAs")

    def _leaf(self, rdd: Rdd) -> Origins:
        if _HOLDS_NO_TABLE.match(rdd.name) or rdd.callsite.startswith(("readRDDFrom", "parallelize")):
            return Origins(driver=True)
        if "/" in rdd.name:  # `textFile` names it for its paths.
            return Origins(frozenset(Relation(relations.path_name(path)) for path in rdd.name.split(",")))
        try:
            scope = json.decode(rdd.scope, type=Scope).name
        except (DecodeError, RecursionError):
            return _UNKNOWN
        return Origins(frozenset([relations.scanned(inline_node(scope.strip()), self._database)]))
