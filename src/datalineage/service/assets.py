"""List, search and describe assets."""

import re

from datalineage.engine.bind.values import ROWS
from datalineage.graph.find import label
from datalineage.graph.selectors import Selectors
from datalineage.graph.walk import Walker
from datalineage.models import Asset, Read
from datalineage.service.workspace import Workspace


def asset(workspace: Workspace, name: str) -> Asset:
    with workspace.open() as scanned:
        return scanned.facts.asset(scanned.finder.asset(name))


def assets(workspace: Workspace, query: str | None = None) -> list[Asset]:
    """`query` is a selector if it looks like one, and otherwise words to find in names, columns, tags and owners."""
    with workspace.open() as scanned:
        entries, words = scanned.finder.entries, (query or "").lower().split()
        if query and re.search(r"[+*,]|^@|\b(?!job:|dag:)\w+:", query):
            points = Walker(scanned.graph).select(Selectors(scanned.finder, scanned.facts).parse(query))
            chosen = {node for node, _ in points}
            entries, words = [entry for entry in entries if entry[0] in chosen], []
        found = [scanned.facts.asset(entry) for entry in sorted(entries, key=lambda entry: label(entry)[::-1])]
    return [asset for asset in found if all(word in _searchable(asset) for word in words)]


def reads(workspace: Workspace, name: str) -> list[Read]:
    with workspace.open() as scanned:
        graph = scanned.graph
        uses = [use for use in graph.uses(scanned.finder.asset(name)[0]) if use.column != ROWS]
        return sorted({Read(u.location, u.source.name, graph.column_name(u.source, u.column), u.role) for u in uses})


def _searchable(asset: Asset) -> str:
    columns = (text for column in asset.columns for text in (column.name, *column.tags))
    return "\n".join([asset.name, asset.relation or "", asset.path, *asset.tags, *asset.owners, *columns]).lower()


def names(workspace: Workspace) -> list[str]:
    """Needs no binding, so it is quick enough for shell completion."""
    with workspace.open() as scanned:
        return sorted({label(entry)[1] for entry in scanned.finder.entries if entry[0].kind != "test"})
