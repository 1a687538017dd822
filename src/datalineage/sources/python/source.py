"""The source: evaluates each entry point, and declares its jobs and DAGs."""

import re
from functools import cache

from datalineage.engine.limits import LOWERING_FRAMES, frames
from datalineage.sources.protocol import Findings, Project


class PythonSource:
    order = 50

    def read(self, project: Project, findings: Findings) -> None:
        if any(path.endswith((".py", ".ipynb")) for path in project.files):
            with frames(LOWERING_FRAMES):
                _read(project, findings)


def _read(project: Project, findings: Findings) -> None:
    # A project with no Python should not pay for these imports.
    from datalineage.sources.python.dbt_models import read_models
    from datalineage.sources.python.entries import Entry, candidates
    from datalineage.sources.python.files import Files
    from datalineage.sources.python.jobs import declare_jobs
    from datalineage.sources.python.library import Library
    from datalineage.sources.python.sql import Sql

    files, sql = Files(project), Sql(project, findings)

    @cache
    def connections() -> dict[str, str]:
        paths = (path for path in project.files if _DECLARES_CONNECTIONS.search(path))
        texts = (document.text for document in map(files.document, paths) if document)
        found = (match for text in texts for pattern in _CONNECTIONS for match in pattern.findall(text))
        return {name.lower(): kind for name, kind in (*found, *project.settings.connections.items())}

    models = read_models(files, findings, lambda: Library(sql, connections))
    sources = candidates(files, findings.claimed | models)
    entries = [Entry(files, source, Library(sql, connections)) for source in sources]
    for done, entry in enumerate(entries, 1):
        entry.run()
        project.progress("Reading Python", done, len(entries))
    launches: dict[str, dict[tuple[str, ...], None]] = {}
    for task in (task for entry in entries for job in entry.recorder.jobs for task in job.tasks):
        for path, argv in task.scripts:
            launches.setdefault(path, {})[tuple(argv)] = None
    for number, source in enumerate(sources):
        lines = launches.get(source.document.path, {})
        if any(lines):  # It is read again, with the arguments that it is really given.
            entries[number] = Entry(files, source, Library(sql, connections))
            for line in lines:
                entries[number].run(list(line))
    entered = {node for entry in entries for node in entry.machine.entered}
    called = {name for source in sources for name in re.findall(r"(?<!def )\b(\w++)\(", source.code)}
    for waiting in (called, set[str]()):
        for entry in entries:
            entry.run_uncalled(entered, waiting)
    for entry in entries:
        entry.finish()
    declare_jobs([entry.recorder for entry in entries], findings)


_DECLARES_CONNECTIONS = re.compile(
    r"(?:^|/)(?:[^/]*compose[^/]*\.ya?ml|\.env[^/]*|airflow_settings\.ya?ml|connections\.ya?ml|Dockerfile)$"
)
_CONNECTIONS = (
    re.compile(r"""AIRFLOW_CONN_(\w+)\W{1,6}(?:conn_type\W{1,6})?([a-z]+)"""),
    re.compile(r"""conn_id:\s*['"]?([\w.-]+)['"]?\s+conn_type:\s*['"]?(\w+)"""),
    re.compile(r"""(?m)^([\w.-]+):\s+conn_type:\s*['"]?(\w+)"""),
)
