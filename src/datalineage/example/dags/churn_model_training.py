from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.sdk import dag, task

HISTORY = """
    select
        customer_id,
        count(*) as orders,
        avg((status = 'refunded')::int) as refund_rate,
        max(ordered_at) < (select max(ordered_at) - interval '21 days' from raw.orders) as churned
    from raw.orders
    group by 1
"""


@dag(schedule="@daily", tags=["critical"], default_args={"owner": "ml-platform"})
def churn_model_training():
    @task
    def train():
        from sklearn.linear_model import LogisticRegression

        warehouse = PostgresHook("warehouse")
        features = warehouse.get_df(HISTORY)
        inputs = features[["orders", "refund_rate"]]
        model = LogisticRegression().fit(inputs, features["churned"])
        features["churn_risk"] = model.predict_proba(inputs)[:, 1]
        features.to_sql(
            "churn_features", warehouse.get_sqlalchemy_engine(), schema="ml", if_exists="replace", index=False
        )

    train()


churn_model_training()
