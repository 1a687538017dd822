"""The Python interface."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from datalineage.models import (
    Asset,
    ChangeType,
    ColumnSource,
    ImpactReport,
    Lineage,
    PiiReport,
    Read,
    ScanReport,
    SchemaChange,
)
from datalineage.service import assets, impact, lineage, pii, review, scan
from datalineage.service.workspace import Workspace
from datalineage.sources.protocol import Options


class LineageClient:
    """Answers questions about the project in a folder. It scans on first use, and again when a file has changed.

    An asset can be named by its name, its id, or any unambiguous suffix of its warehouse name.
    `target` and `vars` are dbt's. `env` names the environment variables that dbt templates may read.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] = ".",
        dialect: str | None = None,
        *,
        target: str | None = None,
        vars: Mapping[str, Any] | None = None,
        env: Sequence[str] = (),
    ) -> None:
        names = (env,) if isinstance(env, str) else tuple(env)
        self._workspace = Workspace(project, dialect, options=Options(target=target, vars=dict(vars or {}), env=names))

    def __repr__(self) -> str:
        return f"<LineageClient {self._workspace.root}>"

    def scan(self) -> ScanReport:
        """What was found, and what could not be read."""
        return scan.scan(self._workspace)

    def get_impact(
        self, asset: str, change: ChangeType | str | None = None, column: str | None = None, to: str | None = None
    ) -> ImpactReport:
        """`to` is the column's new name or type. With no `change`, the column, or else the asset, is dropped."""
        return self.analyze_impact(impact.change_of(asset, change, column, to))

    def analyze_impact(self, change: SchemaChange) -> ImpactReport:
        return impact.analyze(self._workspace, change)

    def review(self, base: str | None = None) -> ImpactReport:
        """The work tree against the commit where it left `base`: by default CI's target branch, or the main one."""
        return review.review(self._workspace, base)

    def assets(self, query: str | None = None) -> list[Asset]:
        """Every asset, or those that a selector or some search words pick."""
        return assets.assets(self._workspace, query)

    def asset(self, name: str) -> Asset:
        return assets.asset(self._workspace, name)

    def reads(self, asset: str) -> list[Read]:
        """Each place where the asset's code reads a column, with its role."""
        return assets.reads(self._workspace, asset)

    def lineage(self, selector: str, *, tests: bool = False) -> Lineage:
        """The part of the graph that a selector such as `+fct_orders.total` picks."""
        return lineage.lineage(self._workspace, selector, tests)

    def column_sources(self, asset: str, column: str) -> list[ColumnSource]:
        """The columns, one hop upstream, whose values flow into this one."""
        return lineage.column_sources(self._workspace, asset, column)

    def pii(self, selector: str | None = None) -> PiiReport:
        """Where the columns that are tagged as personal data end up, and where their values stop."""
        return pii.pii(self._workspace, selector)
