from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG("weekly_cohort_report", schedule="@weekly", default_args={"owner": "growth"}):
    SQLExecuteQueryOperator(task_id="build", conn_id="warehouse", sql="sql/cohorts.sql", params={"grain": "week"})
