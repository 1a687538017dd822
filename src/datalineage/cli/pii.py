"""The command that follows personal data."""

from pathlib import Path
from typing import Annotated

import typer

from datalineage.cli.options import (
    Dialect,
    Env,
    Everything,
    Format,
    Project,
    Target,
    Vars,
    complete_asset,
    open_workspace,
)
from datalineage.cli.output import show, width


def pii(
    selector: Annotated[
        list[str] | None,
        typer.Argument(help="Such as raw.users.email, a model or tag:finance.", autocompletion=complete_asset),
    ] = None,
    project: Project = Path(),
    dialect: Dialect = None,
    target: Target = None,
    variables: Vars = None,
    env: Env = None,
    format: Annotated[Format, typer.Option(help="How to print the result.")] = Format.text,
    everything: Everything = False,
) -> None:
    """List where columns that are tagged as personal data end up."""
    from datalineage.render.data import to_json
    from datalineage.render.pii import pii_lines
    from datalineage.service.pii import pii as run

    report = run(open_workspace(project, dialect, target, variables, env), " ".join(selector or ()))
    if format is Format.json:
        print(to_json(report))
    else:
        show(pii_lines(report, width(), everything))
