"""The command line: arguments in, a rendered result out."""

import gc
import sys

from datalineage.cli.commands import app
from datalineage.models import DataLineageError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A name that the terminal cannot show must not stop the report.
            stream.reconfigure(errors="replace")
    gc.disable()  # A command makes millions of objects, keeps them all, and ends.
    try:
        app(prog_name="datalineage")
    except DataLineageError as error:
        from datalineage.render.plain import clean

        print(f"error: {clean(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the exit a walk over them.
        gc.enable()
