"""What does a pull request change, and what does that break?"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from datalineage.graph.build import build
from datalineage.impact.review.assess import assess
from datalineage.impact.review.files import unseen_files
from datalineage.models import Gap, ImpactReport, ProjectError
from datalineage.service.records import load_record
from datalineage.service.workspace import Workspace
from datalineage.sources.history import merge_base
from datalineage.sources.owners import FileOwners
from datalineage.sources.revision import Proposed, Revision
from datalineage.sources.settings import Settings, load_settings
from datalineage.sources.snapshot import WorkTree


def review(workspace: Workspace, base: str | None = None) -> ImpactReport:
    """The work tree against the commit where it left `base`."""
    tree = WorkTree(workspace.root)
    commit = merge_base(tree, base or None)
    with workspace.cache() as cache, closing(Revision(tree, commit)) as before:
        after = Proposed(tree, before)
        if after.files and not before.files and not any(map(before.tracks, after.files)):
            raise ProjectError(f"git ignores {workspace.root}, so there is nothing to compare. Give the source folder.")
        settings, notes = _settings(before, after)
        # Artifacts match one side at most, and dbt's SQL is never compared with ours.
        options = replace(workspace.options, compiled=False)
        record = load_record(tree, [before, after])
        old, new = [
            build(side, settings, workspace.dialect, options, cache, workspace.progress, record)
            for side in (before, after)
        ]
        if not (old.assets or new.assets or new.project_gaps):
            raise ProjectError(f"{workspace.root} has no SQL files or dbt project to review. Check --project.")
        unknown, left_out = unseen_files(before, after, old, new)
        report = assess(old, new, FileOwners(tree, before), after.files, [*unknown, *_missed(before)])
    if absent := sorted(path[len(before.folder) :] for path in before.sparse if path.startswith(before.folder)):
        reason = f"the sparse checkout leaves out {len(absent):,} of the project's files"
        left_out.append(Gap(absent[0], 1, "history", reason, "Check out the whole project."))
    if not before.files:
        notes.append("The base has no files in this folder, so everything counts as new.")
    notes += report.assumptions
    return replace(report, base=commit, folder=before.folder, gaps=[*left_out, *report.gaps], assumptions=notes)


def _settings(before: Revision, after: Proposed) -> tuple[Settings, list[str]]:
    """The base's, or else a pull request could exclude or waive what it breaks."""
    proposed = load_settings(after)
    try:
        settings = load_settings(before)
    except ProjectError:
        return Settings(), ["The base's settings are not valid, so the defaults apply to both sides."]
    return settings, ["The edited settings apply once they are merged. This review uses the base's."] * (
        proposed != settings
    )


def _missed(before: Revision) -> Iterator[Gap]:
    for path in sorted(before.missed):
        if path.startswith(before.folder):
            reason = "this clone does not have it as it was in the base"
            yield Gap(path.removeprefix(before.folder), 1, "history", reason, "Fetch the base, with its submodules.")
