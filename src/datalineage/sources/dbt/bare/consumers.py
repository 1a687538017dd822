"""Exposures and the semantic layer, which YAML alone defines."""

from collections.abc import Callable, Iterator
from typing import Any

from datalineage.sources.dbt.artifacts import Dependencies
from datalineage.sources.dbt.bare.entries import Entry, entries, mapping, text_of
from datalineage.sources.dbt.bare.packages import Package
from datalineage.sources.dbt.bare.resources import configure, new_job
from datalineage.sources.dbt.implied import strings
from datalineage.sources.dbt.jinja.jobs import Job

_KINDS = {
    "exposures": "exposure",
    "semantic_models": "semantic_model",
    "metrics": "metric",
    "saved_queries": "saved_query",
}


def consumer_jobs(
    package: Package, root: Package, document: Entry, path: str, folders: list[str], describe: Callable[[Entry], str]
) -> Iterator[Job]:
    """The text of each calls `ref` and `source` for what it reads. `link_metrics` adds the rest."""
    for section, kind in _KINDS.items():
        for entry in entries(document.get(section)):
            for own, described in ((kind, entry), *(("metric", metric) for metric in _implied_metrics(entry))):
                name = str(described["name"])
                job = new_job(package, root, own, name, path, [*folders, name], description=describe(described))
                configure(job, package, root, mapping(described.get("config")))
                _fill(job, described)
                yield job


def _implied_metrics(model: Entry) -> list[Entry]:
    measures = (measure["name"] for measure in entries(model.get("measures")) if measure.get("create_metric"))
    return [{"name": name, "type_params": {"measure": name}} for name in measures]


def _fill(job: Job, entry: Entry) -> None:
    resource = job.resource
    calls = [*strings(entry.get("depends_on")), *strings(entry.get("model"))]
    calls = [call.strip("{} ") for call in calls]
    job.text = "".join(f"{{{{ {call} }}}}" for call in calls if not call.startswith("metric"))
    resource.meta, resource.tags = mapping(entry.get("meta")), strings(entry.get("tags"))
    resource.type, resource.maturity = text_of(entry.get("type")), text_of(entry.get("maturity"))
    resource.owner, resource.defaults = mapping(entry.get("owner")), mapping(entry.get("defaults"))
    resource.entities, resource.measures = _elements(entry.get("entities")), _elements(entry.get("measures"))
    resource.dimensions = [*_elements(entry.get("dimensions")), *strings(entry.get("dimensions"))]
    resource.filter, resource.filters = entry.get("filter"), entries(entry.get("filters"), "field")
    resource.expression, resource.timestamp = text_of(entry.get("expression")), text_of(entry.get("timestamp"))
    resource.query_params, params = mapping(entry.get("query_params")), mapping(entry.get("type_params"))
    conversion = mapping(params.get("conversion_type_params"))
    measures = _names([params.get("measure"), conversion.get("base_measure"), conversion.get("conversion_measure")])
    metrics = _names([params.get("numerator"), params.get("denominator"), params.get("metrics")])
    metrics += _names([resource.query_params.get("metrics")])
    metrics += [call.partition("(")[2].strip("'\") ") for call in calls if call.startswith("metric")]
    inputs = {"input_measures": [{"name": name} for name in measures], "input_metrics": metrics}
    resource.type_params = {**params, "measure": None, "written": params.get("measure"), **inputs}


def _elements(value: Any) -> list[Entry]:
    return [
        {**entry, "name": str(entry["name"]), "agg_time_dimension": text_of(entry.get("agg_time_dimension"))}
        for entry in entries(value)
    ]


def _names(value: Any) -> list[str]:
    if isinstance(value, list):
        return [name for entry in value for name in _names(entry)]
    return strings(value.get("name") if isinstance(value, dict) else value)


def link_metrics(jobs: list[Job]) -> dict[str, str]:
    """Gives each what it depends on by name. Returns why dbt would refuse some, by id."""
    holders = {("measure", m["name"]): job.uid for job in jobs for m in job.resource.measures or ()}
    holders |= {("metric", job.resource.name): job.uid for job in jobs if job.resource.resource_type == "metric"}
    faults = {}
    for job in jobs:
        params = job.resource.type_params or {}
        wanted = [("measure", measure["name"]) for measure in params.get("input_measures", ())]
        wanted += [("metric", name) for name in params.get("input_metrics", ())]
        if wanted:
            job.resource.depends_on = Dependencies([holders[key] for key in wanted if key in holders])
        for kind, name in (key for key in wanted if key not in holders):
            faults[job.uid] = f"it needs the {kind} {name}, which does not exist"
    return faults
