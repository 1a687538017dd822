"""The command line: arguments in, a rendered result out."""

import gc
import os
import sys

from datalineage.cli.commands import app
from datalineage.models import DataLineageError


def _discard_output() -> None:
    """Or Python would try to flush it again on the way out, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A name that the terminal cannot show must not stop the report.
            stream.reconfigure(errors="replace")
    gc.disable()  # A command makes millions of objects, keeps them all, and ends.
    try:
        try:
            app(prog_name="datalineage")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough.
        _discard_output()
    except OSError as error:
        print(f"error: {error.strerror or error}: {error.filename or 'the output'}", file=sys.stderr)
        _discard_output()
        sys.exit(2)
    except DataLineageError as error:
        from datalineage.render.plain import clean

        print(f"error: {clean(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Spares the exit a walk over them.
        gc.enable()
