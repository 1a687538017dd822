"""What would a change break?"""

from dataclasses import replace

from datalineage.impact.proposal import propose
from datalineage.impact.report import assess
from datalineage.models import ChangeType, ImpactReport, SchemaChange, Severity, UsageError
from datalineage.service.workspace import Workspace


def analyze(workspace: Workspace, change: SchemaChange) -> ImpactReport:
    with workspace.open() as scanned:
        if change.change_type is ChangeType.ADD_ASSET and not scanned.finder.matches(change.asset):
            return ImpactReport(
                changes=[change],
                all_affected=[],
                ruled_out=[],
                gaps=[],
                severity=Severity.NONE,
                severity_factors=[],
                has_critical_path_impact=False,
                assumptions=scanned.graph.assumptions,
            )
        report = assess(scanned.graph, scanned.facts, propose(scanned.graph, scanned.finder, change))
        return replace(report, folder=scanned.tree.folder)


def change_of(asset: str, change: ChangeType | str | None, column: str | None, to: str | None) -> SchemaChange:
    """`to` is a new name or a new type. With no kind of change given, the column or else the asset is dropped."""
    default = ChangeType.DROP_ASSET if column is None else ChangeType.RENAME_COLUMN if to else ChangeType.DROP_COLUMN
    kind = ChangeType(change or default)
    if kind is ChangeType.RENAME_COLUMN:
        return SchemaChange(asset, kind, column, to)
    if kind is ChangeType.CHANGE_TYPE:
        return SchemaChange(asset, kind, column, column, to)
    if kind is ChangeType.ADD_COLUMN:
        return SchemaChange(asset, kind, None, column, to)
    if to is not None:
        raise UsageError(f"{kind} takes no new name or type.")
    return SchemaChange(asset, kind, column, column if kind is ChangeType.CHANGE_LOGIC else None)
