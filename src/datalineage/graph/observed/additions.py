"""What recorded jobs add to the source: assets, and statements."""

from collections.abc import Iterable, Sequence

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS
from datalineage.graph.nodes import Suspect
from datalineage.graph.observed.plans import Piece
from datalineage.models import JobStatus
from datalineage.models.observed import Flow, Job
from datalineage.models.places import recorded_path
from datalineage.sources.protocol import Code, Declared, Run

Scripts = list[tuple[Code, plan.Script]]


def name_of(job: Job) -> str:
    return f"{job.kind}:{job.name}"


class Additions:
    """`scripts` start as the source's. `ids` and `statuses` go by each recorded job's kind and name."""

    def __init__(self, assets: Sequence[Declared], scripts: Scripts) -> None:
        self._taken = {asset.id for asset in assets}
        self.assets: list[Declared] = []
        self.scripts = list(scripts)
        self.ids: dict[str, str] = {}
        self.statuses: dict[str, JobStatus] = {}

    def add(self, job: Job, run: Run, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            script = plan.Script((piece.statement,))
            code: Code
            if piece.columns is not None:
                code = Suspect(piece.document, job.tool, piece.rules, script, run=run, columns=piece.columns)
            else:
                pruned = isinstance(piece.fact, Flow) and piece.fact.shows == "results"
                code = Code(piece.document, job.tool, piece.rules, script, run=run, pruned=pruned)
            self.scripts.append((code, script))

    def declare(self, job: Job, status: JobStatus = JobStatus.NEW) -> Declared:
        uid = name_of(job)
        while uid in self._taken:
            uid += f"#{job.tool}"
        self._taken.add(uid)
        self.ids[name_of(job)], self.statuses[name_of(job)] = uid, status
        asset = Declared(
            id=uid,
            name=name_of(job),
            tool=job.tool,
            kind=job.kind,
            path=recorded_path(job.tool, job.name),
            rules=DIALECTS["ansi"],
            description=job.description,
            owners=job.owners or [job.name] * (job.kind == "queries"),
            tags=job.tags,
        )
        self.assets.append(asset)
        return asset
