"""Join recorded jobs to the source's: confirm them, add what the source hides, and declare those that it lacks."""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress

from datalineage.engine import plan
from datalineage.engine.dialects import DIALECTS
from datalineage.graph.observed.closing import Witness, closed, fills, has_holes
from datalineage.graph.observed.explaining import Estate, JobCode
from datalineage.graph.observed.history import History
from datalineage.graph.observed.matching import Matcher, Written, fits
from datalineage.graph.observed.plans import KIND, Lowerer, Piece, doubtful, names_read, names_written
from datalineage.graph.observed.record import Record
from datalineage.graph.observed.spelling import Speller
from datalineage.models import JobStatus
from datalineage.models.observed import Blind, Flow, Job, Task
from datalineage.models.places import recorded_path
from datalineage.sources.protocol import Code, Declared, Run
from datalineage.sources.python.commands import dbt_selection

Scripts = list[tuple[Code, plan.Script]]
_SPARK = ("spark", "databricks")


class Jobs:
    """`scripts` start as the source's. `statuses` say what each recorded job did to them, by its kind and name."""

    def __init__(
        self,
        record: Record,
        assets: Sequence[Declared],
        scripts: Scripts,
        estate: Estate,
        speller: Speller,
        lowerer: Lowerer,
    ) -> None:
        self._record, self._estate, self._speller, self._lowerer = record, estate, speller, lowerer
        self._source_assets, self._source_scripts = assets, scripts
        self._matcher = Matcher(assets, scripts)
        self._taken = {asset.id for asset in assets}
        self._ids: dict[str, str] = {}
        self.assets: list[Declared] = []
        self.scripts = list(scripts)
        self.statuses: dict[str, JobStatus] = {}

        users = [(job, self._pieces(job, task)) for job in record.jobs if job.kind == "queries" for task in job.tasks]
        self.history = History(record, estate, users)
        for job, pieces in users:
            self._add_user(job, pieces)
        matched: dict[Written, list[Job]] = {}
        for job in (job for job in record.jobs if job.kind != "queries"):
            written = self._matcher.match(job)
            is_ours = record.settles(("job", _name(job)), written is not None) or bool(job.pinned)
            if written:
                matched.setdefault(written, []).append(job)
            elif is_ours:
                self.statuses[_name(job)] = JobStatus.REMOVED
            else:
                self._add_stranger(job)
        for written, jobs in matched.items():
            self._confirm(written, jobs)
        self._link()

    def _pieces(self, job: Job, task: Task) -> list[Piece]:
        return list(self._lowerer.pieces(recorded_path(job.tool, job.name, task.name), task.statements))

    def _add(self, job: Job, run: Run, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            script = plan.Script((piece.statement,))
            pruned = isinstance(piece.fact, Flow) and piece.fact.shows == "results"
            self.scripts.append((Code(piece.document, job.tool, piece.rules, script, run=run, pruned=pruned), script))

    def _declare(self, job: Job) -> Declared:
        uid = _name(job)
        while uid in self._taken:
            uid += f"#{job.tool}"
        self._taken.add(uid)
        self._ids[_name(job)], self.statuses[_name(job)] = uid, JobStatus.NEW
        asset = Declared(
            id=uid,
            name=_name(job),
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

    def _add_user(self, job: Job, pieces: list[Piece]) -> None:
        self.statuses[_name(job)] = JobStatus.CONFIRMED
        if sessions := self.history.sessions(job, pieces):
            uid = self._declare(job).id
            for session in sessions:
                self._add(job, Run(uid, whole=False), session)

    def _add_stranger(self, job: Job) -> None:
        """A job whose code is not in the project."""
        tasks = {task: self._pieces(job, task) for task in job.tasks}
        left = {
            task: [own for n, own in enumerate(pieces) if not self._settles(job, task, n, self._estate.is_dbts(own))]
            for task, pieces in tasks.items()
        }
        if job.tool == "dbt" and not any(left.values()):
            self.statuses[_name(job)] = JobStatus.CONFIRMED
            return
        asset = self._declare(job)
        runs = {task.name: Run(asset.id, whole=job.kind != "dag", launches=bool(task.commands)) for task in job.tasks}
        unseen = []
        for task, pieces in left.items():
            runs[task.name].after += [runs[name] for name in task.after if name in runs]
            self._add(job, runs[task.name], pieces)
            launched = [uid for command in task.commands for uid in self._launched(command)]
            asset.launches = [*asset.launches, *launched]
            if not (task.whole or task.statements or launched):
                unseen.append(task.name)
        if unseen:
            what = f"its task {unseen[0]}" + f" and {len(unseen) - 1} more" * bool(unseen[1:]) if unseen[0] else "it"
            reason = f"its code is not in the project, and the record does not show what {what} did"
            remedy = f'Scan its repository, or waive "{asset.path}" in datalineage.toml.'
            blind = Blind(reason=reason, remedy=remedy, anything=True)
            self._add(job, Run(asset.id, whole=False), self._lowerer.pieces(asset.path, [blind]))

    def _launched(self, command: str) -> list[str]:
        words = command.split()
        with suppress(ValueError):
            words = shlex.split(command)
        paths = {own.asset.path: uid for uid, own in self._matcher.by_id.items() if own.asset.kind == "job"}
        found = [uid for word in words for path, uid in paths.items() if f"/{word}".endswith(f"/{path}")]
        dbt = [asset for asset in self._source_assets if asset.tool == "dbt"]
        for call in re.findall(r"\bdbt\s+((?:build|run|test|seed|snapshot)\b[^;&|\n]*)", " ".join(words)):
            found += dbt_selection(call.split(), dbt)[0]
        return found

    def _confirm(self, written: Written, jobs: Sequence[Job]) -> None:
        """Several recorded jobs are one in the source when their names are set at run time."""
        launched = [self._matcher.by_id[uid] for uid in written.asset.launches if uid in self._matcher.by_id]
        scripts = [self._source_scripts[number] for own in (written, *launched) for number in own.scripts]
        code = JobCode([own for _, script in scripts for own in script.statements], self._speller)
        is_current = all(written.is_what_ran(job, self._record.snapshots) for job in jobs)
        holes: dict[Run, list[int]] = {}
        for number in written.scripts:
            own, script = self._source_scripts[number]
            if own.run and any(map(has_holes, script.statements)):
                holes.setdefault(own.run, []).append(number)
        names = {run.name for own, _ in scripts if (run := own.run)}
        shown: dict[Run, list[Witness]] = {}
        status = JobStatus.CONFIRMED if is_current else JobStatus.OUTDATED
        for job, task in ((own, task) for own in jobs for task in own.tasks):
            runs = [run for run in holes if _is_run_of(run, task, names)]
            pieces, news = self._pieces(job, task), []
            for number, piece in enumerate(pieces):
                known = not code.lacks([piece]) and (not is_current or code.has_columns_of(piece))
                known = known or self._estate.is_dbts(piece) or isinstance(piece.fact, Blind)
                if not self._settles(job, task, number, known):
                    news.append(piece)
            for run in runs:
                shown.setdefault(run, []).append(
                    Witness(job.tool, task.whole and bool(pieces), len(news), code.lacks(news))
                )
            if not is_current:
                reason = "when it last ran it used tables that its source does not show, and that has been edited since"
                touching = (own for own in news if names_read(own.statement) or names_written(own.statement))
                news = [doubtful(own, reason, "Import a newer run.") for own in touching]
            elif news:
                status = JobStatus.EXTENDED
            self._add(job, Run(written.asset.id, whole=job.kind != "dag"), pieces if runs and is_current else news)
        for run, witnesses in shown.items() if is_current else ():
            if self._close(holes[run], witnesses):
                status = JobStatus.CLOSED
        for job in jobs:
            self._ids[_name(job)], self.statuses[_name(job)] = written.asset.id, status

    def _close(self, numbers: list[int], witnesses: list[Witness]) -> bool:
        if any(own.tool == "spark" for own in witnesses):  # Its log has no SQL that went to anything else.
            numbers = [number for number in numbers if self._source_scripts[number][0].rules.name in _SPARK]
        if not numbers or not fills(witnesses, [self._source_scripts[number] for number in numbers]):
            return False
        for number in numbers:
            code, script = self._source_scripts[number]
            self.scripts[number] = (code, plan.Script(tuple(new for own in script.statements for new in closed(own))))
        return True

    def _settles(self, job: Job, task: Task, number: int, by_source: bool) -> bool:
        return self._record.settles((KIND, _name(job), task.name, number), by_source)

    def _link(self) -> None:
        """The source has the order among its own jobs, so only a link with a recorded job at one end is added."""
        announcers: dict[str, list[str]] = {}
        jobs = [(self._ids[_name(job)], job) for job in self._record.jobs if _name(job) in self._ids]
        for uid, job in jobs:
            for signal in (*job.announces, _name(job)):
                announcers.setdefault(signal, []).append(uid)
        for uid in self._matcher.by_id:
            announcers.setdefault(uid, [uid])
        ours = {asset.id: asset for asset in self.assets}
        for uid, job in jobs:
            signals = (*job.waits_for, *[f"run:{job.name}"] * (job.kind == "dag"))
            above = [own for signal in signals for own in announcers.get(signal, ()) if own != uid]
            asset = ours.get(uid) or self._matcher.by_id[uid].asset
            asset.depends_on = list(dict.fromkeys([*asset.depends_on, *(n for n in above if uid in ours or n in ours)]))


def _name(job: Job) -> str:
    return f"{job.kind}:{job.name}"


def _is_run_of(run: Run, task: Task, names: set[str]) -> bool:
    """A task's id has its groups before it, and a number after it if the id was taken."""
    if run.whole:
        return not task.name
    last = re.sub(r"__\d+$", "", task.name)
    named = {name for name in names if name and fits(f"${{}}.{name}", f".{last}")}
    return run.name in named if run.name else not named
