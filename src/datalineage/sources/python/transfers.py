"""Files that get from one job to another by any other way than a frame's own reader and writer."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from datalineage.engine import plan
from datalineage.engine.dialects import words
from datalineage.sources.locations import file_name
from datalineage.sources.python.evaluator.strings import as_text, concatenated
from datalineage.sources.python.evaluator.values import (
    HOLE,
    OUTSIDE,
    Call,
    External,
    Model,
    Unknown,
    is_outside,
    leaves,
    text,
)
from datalineage.sources.python.frames import storage
from datalineage.sources.python.frames.rows import Rows
from datalineage.sources.python.frames.table import Table
from datalineage.sources.python.outcome import SOMEWHERE

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

# What is copied where, as patterns over the arguments: each is a position and its names.
_COPIES = {
    **dict.fromkeys(("os.rename", "os.replace"), ("{0 src}", "{1 dst}")),
    **dict.fromkeys(("shutil.move", "shutil.copy", "shutil.copy2", "shutil.copyfile"), ("{0 src}", "{1 dst}")),
    "upload_file": ("{0 Filename}", "s3://{1 Bucket}/{2 Key}"),
    "download_file": ("s3://{0 Bucket}/{1 Key}", "{2 Filename}"),
}
_FORMATS = words("csv parquet json ndjson orc excel feather delta avro")
_PATH_ARGUMENTS = ("path", "path_or_buf", "filepath_or_buffer", "source", "file")


def copy_call(machine: Machine, name: str, call: Call) -> Any:
    if name not in _COPIES:
        return NotImplemented
    sides = []
    for pattern in _COPIES[name]:
        pieces = [own.split() if n % 2 else own for n, own in enumerate(re.split("[{}]", pattern))]
        parts = [own if isinstance(own, str) else call.get(int(own[0]), *own[1:]) for own in pieces]
        if any(own is None for own in parts):
            return NotImplemented
        sides.append(concatenated(machine, parts))
    source, target = sides
    name_of = file_name(HOLE.sub("${}", source)) if isinstance(source, str) else None
    written = (own.target for _, _, own in machine.recorder.task.statements if isinstance(own, plan.Write))
    # A local file that this task did not write is most likely no data.
    is_data = name_of and ("://" in source or any(own and own.keys == name_of.keys for own in written))
    if is_data and isinstance(table := storage.read_files(machine, "polars", source), Table):
        storage.save_file(machine, table, target)
    return Unknown("result", call.origin())


def file_rows(machine: Machine, file: Any) -> Any:
    table = storage.read_files(machine, "relation", file) if isinstance(getattr(file, "spelled", None), str) else None
    return Rows(table) if isinstance(table, Table) else Unknown("rows", file)


def write_file(machine: Machine, file: Any, values: Any) -> None:
    """Any of the values may land in any of its columns."""
    data = [own for own in leaves(values) if hasattr(own, "as_expression")]
    if data:
        storage.save_file(machine, storage.from_data(machine, "polars", [*data, None]), file)


def name_unknown_path(machine: Machine, owner: Any, method: str, call: Call) -> None:
    """Gives a path that is wholly set at run time a stand-in, by which readers and writers can still meet."""
    name = method or getattr(owner, "label", "")
    verb, _, kind = name.rpartition("_")
    is_frames = ".frames." in type(owner).__module__
    if verb in ("read", "scan"):
        fits = isinstance(owner, External) and owner.name.startswith(("pandas", "polars"))
    else:
        fits = is_frames and (verb in ("to", "write", "sink") or type(owner).__name__ in ("Reader", "Writer"))
    key = next((own for own in _PATH_ARGUMENTS if own in call.kwargs), None)
    if not fits or (kind not in _FORMATS and name not in ("load", "save")) or not (call.args or key):
        return
    given = call.get(0, *_PATH_ARGUMENTS)
    if isinstance(given, Model) and not isinstance(given, Unknown) and not hasattr(given, "spelled"):
        return
    path = as_text(machine, given)
    if OUTSIDE not in path or not is_outside(path) or file_name(machine.recorder.spelled(path)):
        return
    labels = "+".join(label for label, _ in HOLE.findall(path))
    # An environment variable means the same in each job, and an option does not.
    owner_path = "" if labels.isupper() else f"{machine.main.source.document.path}/"
    stand_in = text(f"{SOMEWHERE}{owner_path}{labels}.{kind if kind in _FORMATS else 'data'}", machine.place)
    if call.args:
        call.args[0] = stand_in
    elif key:
        call.kwargs[key] = stand_in
