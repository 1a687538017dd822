"""What does a pull request change, and what does that break?"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from datalineage.graph.build import build
from datalineage.impact.review.assess import assess
from datalineage.models import Gap, ImpactReport, ProjectError
from datalineage.service.workspace import Workspace
from datalineage.sources.history import merge_base
from datalineage.sources.owners import FileOwners
from datalineage.sources.revision import Proposed, Revision
from datalineage.sources.settings import Settings, load_settings
from datalineage.sources.snapshot import WorkTree


def review(workspace: Workspace, base: str | None = None) -> ImpactReport:
    """The work tree against the commit where it left `base`."""
    tree = WorkTree(workspace.root)
    commit = merge_base(tree, base)
    with workspace.cache() as cache, closing(Revision(tree, commit)) as before:
        after = Proposed(tree, before)
        if after.files and not before.files and not any(map(before.tracks, after.files)):
            raise ProjectError(f"git ignores {workspace.root}, so there is nothing to compare. Give the source folder.")
        settings, notes = _settings(before, after)
        # Artifacts match one side at most, and dbt's SQL is never compared with ours.
        options = replace(workspace.options, compiled=False)
        old, new = [
            build(side, settings, workspace.dialect, options, cache, workspace.progress) for side in (before, after)
        ]
        report = assess(old, new, FileOwners(tree, before), after.files, list(_missed(before)))
    if left_out := sum(path.startswith(before.folder) for path in before.sparse):
        notes.append(f"The sparse checkout leaves out {left_out:,} of the project's files. They are not reviewed.")
    if not before.files:
        notes.append("The base has no files in this folder, so everything counts as new.")
    return replace(report, base=commit, folder=before.folder, assumptions=[*notes, *report.assumptions])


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
