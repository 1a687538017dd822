"""Python scripts, notebooks, Spark jobs and Airflow DAGs, read from source and never run."""

from datalineage.sources.python.source import PythonSource

__all__ = ["PythonSource"]
