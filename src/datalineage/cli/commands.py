"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from datalineage._version import __version__
from datalineage.cli.output import ProgressLine, show, width
from datalineage.models import ChangeType, DataLineageError, UsageError

if TYPE_CHECKING:
    from datalineage.service.workspace import Workspace

app = typer.Typer(
    help="What breaks if I change this column? Column-level impact analysis for SQL and dbt.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Format(StrEnum):
    text = "text"
    json = "json"


class ReportFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    csv = "csv"
    sarif = "sarif"


class LineageFormat(StrEnum):
    text = "text"
    tree = "tree"
    mermaid = "mermaid"
    json = "json"


def _open(project: Path, dialect: str | None) -> "Workspace":
    from datalineage.service.workspace import Workspace

    return Workspace(project, dialect, ProgressLine())


def _complete_asset(ctx: typer.Context, incomplete: str) -> list[str]:
    from datalineage.service.assets import names
    from datalineage.service.workspace import Workspace

    mark = incomplete[: len(incomplete) - len(incomplete.lstrip("+@"))]
    try:
        known = names(Workspace(ctx.params.get("project") or ".", ctx.params.get("dialect")))
    except DataLineageError:
        return []
    return [mark + name for name in known if (mark + name).startswith(incomplete)]


def _complete_dialect(incomplete: str) -> list[str]:
    from datalineage.engine.dialects import DIALECTS

    return [name for name in DIALECTS if name.startswith(incomplete)]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"datalineage {__version__}")
        raise typer.Exit


Project = Annotated[Path, typer.Option(metavar="DIR", help="The folder to read.")]
Dialect = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The dialect of SQL files; detected if not given.", autocompletion=_complete_dialect
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="List everything, however long.")]
Tests = Annotated[bool, typer.Option("--tests", help="Include dbt tests.")]
# Lists, so that a flag given twice is refused rather than half ignored.
Columns = list[str] | None


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to write it; temporary if not given.")
    ] = None,
) -> None:
    """Write a small example project, and show what renaming one of its columns would break."""
    from datalineage.render.impact import impact_lines
    from datalineage.service.demo import run_demo

    show(impact_lines(run_demo(folder), width()))
    if folder:
        print(f"\nThe example is in {folder}. From there, try:\n  datalineage impact raw.orders --drop coupon")
        print("  datalineage lineage +mart.customers.lifetime_value")
    else:
        print("\nTo keep the example and try more: datalineage demo DIR")


@app.command()
def scan(
    project: Project = Path(),
    dialect: Dialect = None,
    format: Annotated[Format, typer.Option(help="How to print the result.")] = Format.text,
    everything: Everything = False,
) -> None:
    """Build the graph. Say what was found and what could not be read."""
    from datalineage.render import data, inventory
    from datalineage.service.scan import scan as run

    report = run(_open(project, dialect))
    if format is Format.json:
        print(data.to_json(report))
    else:
        show(inventory.scan_lines(report, width(), everything))


@app.command()
def impact(
    asset: Annotated[str, typer.Argument(help="A model or table.", autocompletion=_complete_asset)],
    drop: Annotated[Columns, typer.Option(metavar="COL", help="Drop a column.")] = None,
    rename: Annotated[Columns, typer.Option(metavar="OLD=NEW", help="Rename a column.")] = None,
    retype: Annotated[Columns, typer.Option(metavar="COL=TYPE", help="Change a column's type.")] = None,
    logic: Annotated[Columns, typer.Option(metavar="COL", help="Change how a column is computed.")] = None,
    add: Annotated[Columns, typer.Option(metavar="COL", help="Add a column.")] = None,
    project: Project = Path(),
    dialect: Dialect = None,
    format: Annotated[ReportFormat, typer.Option(help="How to print the report.")] = ReportFormat.text,
    everything: Everything = False,
) -> None:
    """Say what a change would break. With no change given, the whole asset is dropped."""
    from datalineage.render import data, markdown
    from datalineage.render.impact import impact_lines
    from datalineage.service.impact import analyze, change_of

    flags = {
        ChangeType.DROP_COLUMN: drop,
        ChangeType.RENAME_COLUMN: rename,
        ChangeType.CHANGE_TYPE: retype,
        ChangeType.CHANGE_LOGIC: logic,
        ChangeType.ADD_COLUMN: add,
    }
    given = [(kind, value) for kind, values in flags.items() for value in values or ()]
    if len(given) > 1:
        raise UsageError("give one change at a time: --drop, --rename, --retype, --logic or --add.")
    kind, column = given[0] if given else (ChangeType.DROP_ASSET, None)
    to = None
    if column is not None and (rename or retype):
        column, _, to = (part.strip() for part in column.partition("="))
        if not (column and to):
            raise UsageError(f"write it as {'--rename OLD=NEW' if rename else '--retype COL=TYPE'}.")

    report = analyze(_open(project, dialect), change_of(asset, kind, column, to))
    if format is ReportFormat.text:
        show(impact_lines(report, width(), everything))
    elif format is ReportFormat.markdown:
        print(markdown.to_markdown(report, everything))
    else:
        print({"json": data.to_json, "csv": data.to_csv, "sarif": data.to_sarif}[format](report))


@app.command()
def lineage(
    selector: Annotated[
        list[str], typer.Argument(help="Such as +model, model+2 or +model.column.", autocompletion=_complete_asset)
    ],
    project: Project = Path(),
    dialect: Dialect = None,
    format: Annotated[LineageFormat, typer.Option(help="How to print it; text is the tree.")] = LineageFormat.text,
    tests: Tests = False,
) -> None:
    """Show where a table or a column comes from, and what it feeds."""
    from datalineage.render.data import to_json
    from datalineage.render.lineage import to_mermaid, tree_lines
    from datalineage.service.lineage import lineage as run

    result = run(_open(project, dialect), " ".join(selector), tests)
    if format in (LineageFormat.text, LineageFormat.tree):
        show(tree_lines(result))
    else:
        print(to_json(result) if format is LineageFormat.json else to_mermaid(result))


@app.command()
def ls(
    query: Annotated[
        list[str] | None, typer.Argument(help="Words to find in names, columns, tags and owners, or a selector.")
    ] = None,
    project: Project = Path(),
    dialect: Dialect = None,
    format: Annotated[Format, typer.Option(help="How to print the list.")] = Format.text,
    columns: Annotated[bool, typer.Option("--columns", help="List each asset's columns.")] = False,
    tests: Tests = False,
) -> None:
    """List or search the assets."""
    from datalineage.render import data, inventory
    from datalineage.service.assets import assets

    found = assets(_open(project, dialect), " ".join(query or ()))
    found = [asset for asset in found if tests or asset.kind != "test"] or found
    if format is Format.json:
        print(data.to_json(found))
    elif found:
        show(inventory.asset_lines(found, columns))
    else:
        typer.echo(
            "Nothing matches." if query else "No assets here. Give the project's folder with --project.", err=True
        )
