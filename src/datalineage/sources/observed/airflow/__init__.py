"""Airflow's metadata database, versions 2 and 3."""

from datalineage.sources.observed.airflow.reader import read_airflow

__all__ = ["read_airflow"]
