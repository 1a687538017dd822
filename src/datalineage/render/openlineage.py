"""An outline as OpenLineage events, to spec 2-0-2."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_URL, uuid5

from datalineage._version import __version__
from datalineage.models import Asset, Role
from datalineage.models.assets import COMMITTER_LABEL
from datalineage.models.outline import Dataset, Outline, Process, Source, Written
from datalineage.models.places import is_recorded

Json = dict[str, Any]

PRODUCER = f"urn:datalineage:{__version__}"
# Says how much of the lineage is known, for which the standard has no facet.
COVERAGE = "datalineage_coverage"
_SPEC = "https://openlineage.io/spec"
_VERSIONS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DatasetTypeDatasetFacet": "1-0-1",
    "DocumentationDatasetFacet": "1-1-0",
    "DocumentationJobFacet": "1-1-0",
    "JobTypeJobFacet": "2-0-4",
    "OwnershipDatasetFacet": "1-0-1",
    "OwnershipJobFacet": "1-0-1",
    "SchemaDatasetFacet": "1-2-0",
    "SourceCodeLocationJobFacet": "1-1-0",
    "TagsDatasetFacet": "1-0-0",
    "TagsJobFacet": "1-0-0",
}
# Stores whose names are paths. An object store's keys have no leading slash.
_FILE_SYSTEMS = ("hdfs", "viewfs", "sftp", "ftp")


@dataclass(frozen=True, slots=True)
class EventWriter:
    """`scrub` takes the secrets out of text that people wrote."""

    namespace: str
    dataset_namespace: str | None
    now: datetime
    scrub: Callable[[str], str]

    def static_events(self, outline: Outline) -> list[Json]:
        """Of two assets with one name in the warehouse, the first describes it."""
        datasets: dict[tuple[str, ...], Json] = {}
        for own in outline.datasets:
            datasets.setdefault(tuple(self._name(own).values()), self._described(own))
        return [
            *(self._event("DatasetEvent", dataset=own) for own in datasets.values()),
            *(self._event("JobEvent", **self._job(own, self._name)) for own in outline.processes),
        ]

    def run_events(self, outline: Outline) -> list[Json]:
        """With no dataset events, each input is described where it is read."""
        return [
            self._event("RunEvent", eventType="COMPLETE", run=self._run(own), **self._job(own, self._described))
            for own in outline.processes
        ]

    @property
    def _time(self) -> str:
        time = self.now if self.now.tzinfo else self.now.replace(tzinfo=UTC)
        return time.astimezone(UTC).isoformat().replace("+00:00", "Z")

    def _event(self, kind: str, **fields: Any) -> Json:
        return {"eventTime": self._time, "producer": PRODUCER, "schemaURL": _schema_url(kind), **fields}

    def _run(self, process: Process) -> Json:
        return {"runId": str(uuid5(NAMESPACE_URL, ascii((self.namespace, process.name, self._time))))}

    def _name(self, dataset: Dataset) -> Json:
        """Source code does not say which server holds a table, so by default the dialect stands for it."""
        if dataset.is_file:
            scheme, found, rest = self.scrub(dataset.parts[0]).partition("://")
            host, _, path = rest.partition("/")
            path = f"/{path}" if scheme in _FILE_SYSTEMS or not path else path
            return {"namespace": f"{scheme}://{host}" if found else "file", "name": path if found else scheme}
        namespace = self.dataset_namespace or (self.namespace if dataset.dialect == "ansi" else dataset.dialect)
        parts = dataset.parts if dataset.dialect == "bigquery" else map(_quoted, dataset.parts)
        return {"namespace": namespace, "name": self.scrub(".".join(parts))}

    def _described(self, dataset: Dataset) -> Json:
        asset = dataset.asset
        tags = [_tag(tag) | {"field": column.name} for column in asset.columns for tag in column.tags]
        tags += [] if asset.columns_complete else [_tag("datalineage_columns:incomplete")]
        facets = self._notes(asset, "Dataset", tags)
        if asset.columns:
            fields = [
                _without_blanks(name=own.name, type=own.type, description=self.scrub(own.description))
                for own in asset.columns
            ]
            facets["schema"] = _facet("SchemaDatasetFacet", fields=fields)
        if dataset.is_file or dataset.is_view:
            facets["datasetType"] = _facet("DatasetTypeDatasetFacet", datasetType="FILE" if dataset.is_file else "VIEW")
        facets[COVERAGE] = _facet("DatasetFacet", columnsComplete=asset.columns_complete)
        return self._name(dataset) | {"facets": facets}

    def _notes(self, asset: Asset, of: str, tags: Sequence[Json]) -> Json:
        facets: Json = {}
        if asset.description:
            facets["documentation"] = _facet(f"Documentation{of}Facet", description=self.scrub(asset.description))
        # A recent committer is only our guess at an owner.
        if owners := [{"name": own} for own in asset.owners if not own.endswith(COMMITTER_LABEL)]:
            facets["ownership"] = _facet(f"Ownership{of}Facet", owners=owners)
        if tags := [*(_tag(self.scrub(tag)) for tag in asset.tags), *tags]:
            facets["tags"] = _facet(f"Tags{of}Facet", tags=tags)
        return facets

    def _job(self, process: Process, input_of: Callable[[Dataset], Json]) -> Json:
        asset = process.asset
        facets = self._notes(asset, "Job", [_tag("datalineage_lineage:incomplete")] * bool(process.gaps))
        kind = asset.kind.upper().replace(" ", "_") if asset.tool == "dbt" or asset.kind == "dag" else "JOB"
        facets["jobType"] = _facet(
            "JobTypeJobFacet", processingType="BATCH", integration=asset.tool.upper(), jobType=kind
        )
        if asset.path and not is_recorded(asset.path):
            url = f"file:{quote(asset.path, errors='replace')}"
            facets["sourceCodeLocation"] = _facet("SourceCodeLocationJobFacet", type="file", url=url, path=asset.path)
        facets[COVERAGE] = _facet(
            "JobFacet",
            tool=asset.tool,
            **self._coverage(process, process.others, not process.gaps),
            touchesAnything=process.anything,
            # A gap's reason may quote the code.
            gaps=[{"kind": gap.kind, "path": gap.path, "line": gap.line} for gap in process.gaps],
        )
        return {
            "job": {"namespace": self.namespace, "name": self.scrub(process.name), "facets": facets},
            "inputs": [input_of(own) for own in process.inputs],
            "outputs": [self._output(own, process) for own in process.outputs],
        }

    def _output(self, written: Written, process: Process) -> Json:
        output = self._described(written.dataset)
        facets = output["facets"]
        if written.columns or written.rows:
            fields = {name: {"inputFields": self._sources(own)} for name, own in written.columns.items()}
            rows = self._sources(written.rows)
            facets["columnLineage"] = _facet("ColumnLineageDatasetFacet", fields=fields, dataset=rows)
        facets[COVERAGE] |= self._coverage(process, written.others, written.complete) | {"defines": written.defines}
        return output

    def _coverage(self, process: Process, others: Iterable[Source], complete: bool) -> Json:
        return {"lineageComplete": complete, "showsNames": process.by_name, "reads": self._sources(others)}

    def _sources(self, sources: Iterable[Source]) -> list[Json]:
        return [
            self._name(own.dataset)
            | _without_blanks(field=own.column, transformations=[_transformation(role) for role in own.roles])
            for own in sources
        ]


def _transformation(role: Role) -> Json:
    return {
        "type": "DIRECT" if role.carries_value else "INDIRECT",
        "subtype": "GROUP_BY" if role is Role.GROUP else role.name,
    }


def _tag(text: str) -> Json:
    key, colon, value = text.partition(":")
    return {"key": key, "value": value if colon else "true", "source": "DATALINEAGE"}


def _facet(kind: str, **fields: Any) -> Json:
    return {"_producer": PRODUCER, "_schemaURL": _schema_url(kind), **fields}


def _schema_url(kind: str) -> str:
    file = f"facets/{_VERSIONS[kind]}/{kind}.json" if kind in _VERSIONS else "2-0-2/OpenLineage.json"
    return f"{_SPEC}/{file}#/$defs/{kind}"


def _quoted(part: str) -> str:
    return '"' + part.replace('"', '""') + '"' if "." in part else part


def _without_blanks(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
