"""Airflow: DAGs, operators, templates, and what tasks launch."""
