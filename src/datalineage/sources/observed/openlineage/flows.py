"""A record's datasets and column lineage as `Flow`s, each claiming no more than its producer surely reports."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import structs

from datalineage.models import Role
from datalineage.models.observed import ColumnUse, Flow, Name, Output
from datalineage.sources.observed.openlineage import facets
from datalineage.sources.observed.openlineage.datasets import Datasets, change_of, columns_of, lists_every_column
from datalineage.sources.observed.openlineage.events import Key
from datalineage.sources.observed.openlineage.places import tool_of
from datalineage.sources.observed.openlineage.records import Latest, Record

_ROLES = {role.name: role for role in Role} | {"GROUP_BY": Role.GROUP}
_OF_ROWS = (Role.FILTER, Role.JOIN, Role.GROUP, Role.SORT)


def flows_of(record: Record, datasets: Datasets) -> list[Flow]:
    explicit = record.job_facets.facet("lineage", facets.JobLineage)
    entries = {(e.namespace, e.name): e for e in explicit.entries if e.type == "DATASET"} if explicit else {}
    outputs = dict.fromkeys(entries, Latest()) | record.outputs
    flows = [
        _flow(record, key, own, entries.get(key), datasets)
        for key, own in sorted(outputs.items(), key=lambda entry: entry[0])
        if change_of(own) != "DROP"
    ]
    coverage = record.job_facets.facet(facets.COVERAGE, facets.Coverage)
    uses = _uses(coverage.reads if coverage else (), datasets, Role.MENTION)
    told = {table for flow in flows for table in flow.tables}
    untold = {datasets.name(key) for key in record.inputs} - told
    if coverage and any(flow.shows == "some" for flow in flows):  # What only unread code names may reach any output.
        loose = untold - {datasets.name(source.key) for source in coverage.reads}
        flows = [structs.replace(flow, tables=tuple(sorted({*flow.tables, *loose}))) for flow in flows]
        untold -= loose
    if tables := untold | {use.table for use in uses}:
        flows.append(Flow(tables=tuple(sorted(tables)), uses=uses, shows=_claim(coverage)))
    return flows


def _flow(record: Record, key: Key, dataset: Latest, entry: facets.Lineage | None, datasets: Datasets) -> Flow:
    lineage = dataset.facet("columnLineage", facets.Lineage) or dataset.facet("lineage", facets.Lineage) or entry
    lineage, coverage = lineage or facets.Lineage(), dataset.facet(facets.COVERAGE, facets.Coverage)
    fields = {name: (own.input_fields or ()) + (own.inputs or ()) for name, own in (lineage.fields or {}).items()}
    sources = {
        name: _uses(fields[name], datasets, Role.IDENTITY if _is_copy(own) else Role.TRANSFORMATION)
        for name, own in (lineage.fields or {}).items()
    }
    of_table = (lineage.dataset or ()) + (lineage.inputs or ()) + (coverage.reads if coverage else ())
    uses = _uses(of_table, datasets, Role.FILTER)
    if sources and not coverage:  # Spark repeats what decides the rows under every column.
        shared = set.intersection(*({use for use in own if use.role in _OF_ROWS} for own in sources.values()))
        sources = {name: tuple(use for use in own if use not in shared) for name, own in sources.items()}
        uses = _ordered([*uses, *shared])

    inputs = [*of_table, *(source for own in fields.values() for source in own)]
    traced = {datasets.name(source.key) for source in inputs if source.name and source.type != "JOB"}
    # Without a list of its own, an output may come from any of the job's inputs.
    own_list = coverage is not None or lineage.inputs is not None
    tables = traced if own_list else traced | {datasets.name(key) for key in record.inputs}
    columns = [name for name, _ in columns_of(dataset)]
    listed = lists_every_column(record, key, dataset, written=True)
    shows = _claim(coverage)
    if not coverage and tool_of(record) == "spark" and inputs and tables == traced:
        # Releases that report filters and joins also say how each input is used. A column that they could not trace
        # looks just like a constant.
        described = all(source.transformations for source in inputs)
        shows = "results" if described and columns and all(fields.get(name) for name in columns) else "some"
    replaced = listed and (coverage.defines if coverage else change_of(dataset) in ("CREATE", "OVERWRITE"))
    replaced = replaced and bool(sources or coverage) and sources.keys() <= set(columns)
    return Flow(
        tables=tuple(sorted(tables)),
        target=datasets.name(key),
        outputs=tuple(Output(name, sources.get(name, ())) for name in (columns if replaced else sources)),
        uses=uses,
        shows=shows,
        replaced=replaced,
    )


def _claim(coverage: facets.Coverage | None) -> Literal["names", "results", "some"]:
    if coverage is None or not coverage.lineage_complete:
        return "some"
    return "names" if coverage.shows_names else "results"


def _is_copy(derivation: facets.Derivation) -> bool:
    return (derivation.transformation_type or "").upper() == "IDENTITY"


def _uses(inputs: Iterable[facets.Input], datasets: Datasets, default: Role) -> tuple[ColumnUse, ...]:
    columns = ((datasets.name(own.key), own) for own in inputs if own.name and own.field)
    return _ordered(use for table, own in columns for use in _roles(table, own, default))


def _roles(table: Name, source: facets.Input, default: Role) -> Iterator[ColumnUse]:
    for own in source.transformations or [facets.Transformation()]:
        indirect = (own.type or "").upper() == "INDIRECT" and default.carries_value
        role = _ROLES.get((own.subtype or "").upper(), Role.CONDITIONAL if indirect else default)
        yield ColumnUse(table, source.field or "", role)


def _ordered(uses: Iterable[ColumnUse]) -> tuple[ColumnUse, ...]:
    return tuple(sorted(set(uses), key=lambda use: (use.table, use.column, use.role)))
