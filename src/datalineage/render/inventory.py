"""A scan and a list of assets, for the terminal."""

from collections import Counter
from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from datalineage.models import Asset, ScanReport
from datalineage.render.impact import paragraph
from datalineage.render.plain import clean, count

_MOST_GAPS = 12


def scan_lines(report: ScanReport, width: int, everything: bool = False) -> Iterator[Text]:
    if not report.total:
        yield Text("No SQL files or dbt artifacts here. Give the folder that has them with --project.")
        return
    totals = (count(report.total, "asset"), count(report.columns, "column"), count(report.dependencies, "dependency"))
    yield Text(", ".join(totals), "bold")
    for tool, kinds in report.assets.items():
        yield Text(f"{clean(tool):<10}{', '.join(count(number, clean(kind)) for kind, number in kinds.items())}")
    if report.open_assets:
        yield Text(f"{'':<10}{count(report.open_assets, 'table')} with columns that are not all known", "dim")

    yield Text()
    kinds_of_gap = ", ".join(
        f"{number:,} {kind}" for kind, number in Counter(g.kind for g in report.gaps).most_common()
    )
    yield (
        Text(f"{count(len(report.gaps), 'gap')}: {kinds_of_gap}", "magenta")
        if report.gaps
        else Text("No gaps.", "green")
    )
    by_remedy: dict[str, list[Text]] = {}
    for gap in report.gaps:
        line = Text.assemble("  ", (clean(f"{gap.path}:{gap.line}"), "cyan"), "  ", clean(gap.reason))
        by_remedy.setdefault(gap.remedy, []).append(line)
    share = None if everything else max(_MOST_GAPS // (len(by_remedy) or 1), 2)
    for remedy, lines in by_remedy.items():
        yield from lines[:share]
        more = f"And {len(lines) - share:,} more (--all lists them). " if share and len(lines) > share else ""
        yield Text(f"    {more}{clean(remedy)}", "dim")
    yield from paragraph("Assumed", report.assumptions, width)


def asset_lines(assets: list[Asset], columns: bool = False) -> Iterator[Text]:
    rows = [
        [
            clean(cell)
            for cell in (asset.name, f"{asset.tool} {asset.kind}", _size(asset), asset.path, ", ".join(asset.owners))
        ]
        for asset in assets
    ]
    header = ["NAME", "KIND", "COLUMNS", "PATH", "OWNER"]
    widths = [min(max(cell_len(row[column]) for row in [header, *rows]), 70) for column in range(len(header))]

    def line(row: list[str], styles: tuple[str, ...]) -> Text:
        cells = zip(row, widths, styles, strict=True)
        return Text.assemble(*((cell + " " * max(size - cell_len(cell) + 2, 2), style) for cell, size, style in cells))

    yield line(header, ("dim",) * 5)
    for asset, row in zip(assets, rows, strict=True):
        yield line(row, ("bold", "", "", "cyan", "dim"))
        for column in asset.columns if columns else ():
            notes = " ".join([(column.type or "")[:60], *(f"#{tag}" for tag in column.tags)])
            yield Text.assemble(f"  {clean(column.name)}  ", (clean(notes), "dim"))


def _size(asset: Asset) -> str:
    return f"{len(asset.columns)}{'' if asset.columns_complete else '+'}" if asset.columns else "-"
