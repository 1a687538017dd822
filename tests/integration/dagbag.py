"""Run by Airflow's own Python: prints each DAG of a folder, with its owners and its tasks' order and rendered words."""

import json
import sys
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag


def sql_of(task):
    if not isinstance(getattr(task, "sql", None), str | list):
        return []
    context = {"params": {**task.dag.params, **task.params}, "task": task, "dag": task.dag}
    sql = task.render_template(task.sql, context)
    return [own.split() for own in ([sql] if isinstance(sql, str) else sql)]


bag = DagBag(sys.argv[1])
found = {
    name: {
        "owners": sorted({own.strip() for own in dag.owner.split(",")} - {"airflow", ""}),
        "tasks": {
            task.task_id: {"after": sorted(task.get_flat_relative_ids(upstream=True)), "sql": sql_of(task)}
            for task in dag.tasks
        },
    }
    for name, dag in bag.dags.items()
}
Path(sys.argv[2]).write_text(json.dumps({"dags": found, "errors": bag.import_errors}))
