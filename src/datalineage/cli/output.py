"""Results to stdout, progress to stderr."""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.text import Text

_PIPED_WIDTH = 120


def width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() or "COLUMNS" in os.environ else _PIPED_WIDTH


def show(lines: Iterable["Text"]) -> None:
    from rich.console import Console

    console = Console(soft_wrap=True, highlight=False)
    styled = console.is_terminal and not os.environ.get("NO_COLOR")
    for line in lines:
        line.rstrip()
        if styled:
            console.print(line)
        else:
            print(line.plain)


class ProgressLine:
    """Silent for short work. It has no thread of its own, since lowering forks."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._due = time.monotonic() + (0.5 if self._live else 5)
        self._drawn = 0

    def __call__(self, what: str, done: int, total: int) -> None:
        if done == total and self._drawn:
            print("\r" + " " * self._drawn, end="\r", file=sys.stderr, flush=True)
            self._drawn = 0
        elif done < total and time.monotonic() >= self._due:
            self._due = time.monotonic() + (0.1 if self._live else 5)
            line = f"{what} {done:,} of {total:,}"
            self._drawn = len(line) * self._live
            print(line, end="\r" if self._live else "\n", file=sys.stderr, flush=True)
