"""The command line: arguments in, a rendered result out."""

import sys

from datalineage.cli.commands import app
from datalineage.models import DataLineageError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A name that the terminal cannot show must not stop the report.
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="datalineage")
    except DataLineageError as error:
        from datalineage.render.plain import clean

        print(f"error: {clean(str(error))}", file=sys.stderr)
        sys.exit(2)
