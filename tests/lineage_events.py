"""OpenLineage events, in the shapes that real producers give them."""

POSTGRES = "postgres://db.internal:5432"
SQL_OPERATOR = "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator"
PYTHON_OPERATOR = "airflow.providers.standard.operators.python.PythonOperator"


def at(minute):
    return f"2025-03-01T10:{minute:02}:00Z"


def dataset(name, namespace=POSTGRES, columns="", **facets):
    if columns:
        fields = [dict(zip(("name", "type"), own.split(), strict=False)) for own in columns.split(",")]
        facets["schema"] = {"fields": fields}
    return {"namespace": namespace, "name": name, "facets": facets}


def source(dataset, field, *subtypes):
    direct = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
    steps = [{"type": "DIRECT" if own in direct else "INDIRECT", "subtype": own} for own in subtypes]
    return {"namespace": dataset["namespace"], "name": dataset["name"], "field": field, "transformations": steps}


def lineage(*of_rows, **fields):
    return {"fields": {name: {"inputFields": own} for name, own in fields.items()}, "dataset": list(of_rows)}


def parent(run, job, namespace="prod"):
    return {"run": {"runId": run}, "job": {"namespace": namespace, "name": job}}


def event(job="load", type="COMPLETE", *, run="r1", minute=0, namespace="prod", reads=(), writes=(), **facets):
    """With no `run`, a job event. `of_run` has the run's facets, and other keywords are the job's."""
    of_run = facets.pop("of_run", {})
    if isinstance(facets.get("sql"), str):
        facets["sql"] = {"query": facets["sql"]}
    return {
        "eventTime": at(minute),
        "producer": "https://example.com/producer",
        **({"eventType": type, "run": {"runId": run, "facets": of_run}} if run else {}),
        "job": {"namespace": namespace, "name": job, "facets": facets},
        "inputs": list(reads),
        "outputs": list(writes),
    }


def dataset_event(dataset, minute=0):
    return {"eventTime": at(minute), "producer": "https://example.com/producer", "dataset": dataset}


def job_type(integration, kind):
    return {"integration": integration, "jobType": kind, "processingType": "BATCH"}


def airflow_task(task="load", type="COMPLETE", *, dag="sales", operator=SQL_OPERATOR, settings=None, **rest):
    facet = {"dag": {"dag_id": dag}, "task": {"task_id": task, "operator_class_path": operator, **(settings or {})}}
    of_run = {"airflow": facet, "parent": parent("dag-run", dag), **rest.pop("of_run", {})}
    return event(f"{dag}.{task}", type, of_run=of_run, jobType=job_type("AIRFLOW", "TASK"), **{"run": task} | rest)


def airflow_query(task, number, sql, *, dag="sales", **rest):
    above = parent(task, f"{dag}.{task}") | {"root": parent("dag-run", dag)}
    name = f"{dag}.{task}.query.{number}"
    return event(name, run=name, of_run={"parent": above}, jobType=job_type("AIRFLOW", "QUERY"), sql=sql, **rest)


def spark_action(action="insert", type="COMPLETE", *, app="Nightly Scores", **rest):
    spelled = app.lower().replace(" ", "_")
    of_run = {"parent": parent("app", spelled), "spark_properties": {"properties": {"spark.app.name": app}}}
    of_run |= rest.pop("of_run", {})
    return event(f"{spelled}.{action}", type, run=action, of_run=of_run, jobType=job_type("SPARK", "SQL_JOB"), **rest)


def hive_table(name, columns="", **facets):
    link = {"namespace": "hive://metastore:9083", "name": name, "type": "TABLE"}
    return dataset(f"warehouse/{name}", "s3://lake", columns, symlinks={"identifiers": [link]}, **facets)
