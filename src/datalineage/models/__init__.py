"""The values that the client takes and returns."""

from datalineage.models.assets import Asset, Column, ColumnSource, Provenance, Read, Role
from datalineage.models.changes import ChangeType, SchemaChange
from datalineage.models.errors import (
    AmbiguousNameError,
    DataLineageError,
    NameLookupError,
    ProjectError,
    UnknownAssetError,
    UnknownColumnError,
    UsageError,
)
from datalineage.models.imports import ImportReport, JobStatus, Usage
from datalineage.models.pii import PiiColumn, PiiReport, PiiStatus, PiiStop, StopReason
from datalineage.models.places import Gap, Location
from datalineage.models.reports import (
    SCHEMA_VERSION,
    AffectedAsset,
    ImpactReport,
    Lineage,
    LineageEdge,
    LineageNode,
    ScanReport,
    Severity,
    SeverityFactor,
    Verdict,
)

__all__ = [
    "SCHEMA_VERSION",
    "AffectedAsset",
    "AmbiguousNameError",
    "Asset",
    "ChangeType",
    "Column",
    "ColumnSource",
    "DataLineageError",
    "Gap",
    "ImpactReport",
    "ImportReport",
    "JobStatus",
    "Lineage",
    "LineageEdge",
    "LineageNode",
    "Location",
    "NameLookupError",
    "PiiColumn",
    "PiiReport",
    "PiiStatus",
    "PiiStop",
    "ProjectError",
    "Provenance",
    "Read",
    "Role",
    "ScanReport",
    "SchemaChange",
    "Severity",
    "SeverityFactor",
    "StopReason",
    "UnknownAssetError",
    "UnknownColumnError",
    "Usage",
    "UsageError",
    "Verdict",
]
