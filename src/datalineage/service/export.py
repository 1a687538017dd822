"""Hand the graph to other tools."""

from datetime import UTC, datetime
from typing import Any

from datalineage.graph.outline import outline
from datalineage.graph.selectors import Selectors
from datalineage.graph.walk import Walker
from datalineage.models import ProjectError, UsageError
from datalineage.render.openlineage import EventWriter
from datalineage.service.workspace import Workspace
from datalineage.sources.observed.secrets import scrubbed


def openlineage_events(
    workspace: Workspace,
    *,
    namespace: str = "datalineage",
    dataset_namespace: str | None = None,
    selector: str | None = None,
    now: datetime | None = None,
    as_runs: bool = False,
) -> list[dict[str, Any]]:
    """Dataset events and then job events, or with `as_runs`, one COMPLETE event for each job.

    `dataset_namespace` is the warehouse as other producers name it, such as `postgres://db.internal:5432`.
    """
    for what, given in (("namespace", namespace), ("dataset namespace", dataset_namespace)):
        if given is not None and (not given.strip() or scrubbed(given) != given):
            raise UsageError(f"the {what} is empty or holds a secret. Give a name, or only a scheme, host and port.")
    with workspace.open() as scanned:
        selected = None
        if selector is not None:
            points = Walker(scanned.graph).select(Selectors(scanned.finder, scanned.facts).parse(selector))
            selected = {node for node, _ in points}
        found = outline(scanned.graph, scanned.facts, selected)
    writer = EventWriter(namespace, dataset_namespace, now or datetime.now(UTC), scrubbed)
    events = writer.run_events(found) if as_runs else writer.static_events(found)
    if events:
        return events
    if found.datasets:
        raise UsageError("no job reads or writes these tables, so there is no run event. Export static events.")
    if selector is not None:
        raise UsageError(f"{selector!r} selects no table or job. Tests are not exported.")
    raise ProjectError(f"there is no table or job to export in {workspace.root}. Run `datalineage scan` to see why.")
