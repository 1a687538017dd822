"""Jobs whose verdicts the real libraries gave, and what we say of them.

To record the answers again:  python tests/frame_cases.py FILE [PYTHON]
A file with `needs` takes a PYTHON that has those packages, pandas and SQLAlchemy.
"""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import real_frames
import tools
import yaml

FOLDER = Path(__file__).with_name("sources") / "python" / "frame_cases"
CHANGES = {"drop": ("drop_column", None), "rename": ("rename_column", "fresh"), "logic": ("change_logic", None)}
LETTERS = {"breaking": "B", "indirect": "I", "unknown": "?", "safe": "."}
# What comes before a job, how it reads a table, and how it writes `out`.
SCRIPTS = {
    "pandas": ("", "pd.read_sql('select * from raw.{}', url)", "out.to_csv('s3://b/out')"),
    "polars": ("", "pl.read_database('select * from raw.{}', url)", "out.write_csv('s3://b/out')"),
    "spark": ("spark = SparkSession.builder.getOrCreate()", "spark.table('raw.{}')", "out.write.csv('s3://b/out')"),
    "database": (
        "import sqlite3\nconn, engine = sqlite3.connect('shop.db'), sa.create_engine('sqlite:///shop.db')",
        None,
        "out.to_csv('s3://b/out')",
    ),
}


@dataclass(frozen=True)
class Case:
    """`real` and `ours` have, for each change in turn, a letter for each column."""

    name: str
    library: str
    data: str
    code: str
    real: tuple[str, ...]
    ours: tuple[str, ...]
    needs: bool
    in_ci: bool

    @property
    def tables(self):
        return real_frames.TABLES[self.data]

    def script(self):
        head, read, write = SCRIPTS[self.library]
        used = [table for table in self.tables if read and real_frames.names_table(self.code, table)]
        reads = [f"{table} = {read.format(table)}" for table in used]
        writes = [write] if re.search(r"\bout = ", self.code) else []
        return "\n".join([real_frames.IMPORTS[self.library], head, *reads, self.code, *writes])


def _cases(path):
    file = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    for number, job in enumerate(file["jobs"]):
        code = file.get("preludes", {}).get(job.get("after"), "") + job["code"]
        real, ours = (tuple(job.get(key, job["real"]).split(" | ")) for key in ("real", "ours"))
        in_ci = job.get("in_ci", file["library"] != "spark" or file["data"] == "small")
        yield Case(f"{path.stem}-{number}", file["library"], file["data"], code, real, ours, "needs" in file, in_ci)


def load():
    return [case for path in sorted(FOLDER.glob("*.yml")) for case in _cases(path)]


def real_answers(cases, changes=3, python=None):
    """Runs them in one process, and so in one Spark session."""
    jobs = [[case.library, case.code, case.data, list(CHANGES)[: min(changes, len(case.real))]] for case in cases]
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "jobs.json"), Path(folder, "answers.json")
        files[0].write_text(json.dumps(jobs))
        if python:
            subprocess.run([python, real_frames.__file__, *files], cwd=folder, check=True)
        else:
            tools.run("spark", "python", real_frames.__file__, *files, cwd=folder, timeout=3600)
        return [tuple(own) for own in json.loads(files[1].read_text())]


if __name__ == "__main__":
    target = Path(sys.argv[1])
    answers = iter(real_answers(list(_cases(target)), python=next(iter(sys.argv[2:]), None)))
    target.write_text(
        re.sub(r"(?m)^(  real: ).*", lambda line: f'{line[1]}"{" | ".join(next(answers))}"', target.read_text())
    )
