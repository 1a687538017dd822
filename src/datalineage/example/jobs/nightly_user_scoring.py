import os

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

URL = f"jdbc:postgresql://{os.environ['PGHOST']}:{os.environ['PGPORT']}/shop"
LOGIN = {"user": os.environ["PGUSER"], "password": os.getenv("PGPASSWORD", ""), "driver": "org.postgresql.Driver"}

spark = SparkSession.builder.appName("nightly_user_scoring").getOrCreate()


def read(table):
    return spark.read.jdbc(URL, table, properties=LOGIN)


orders = read("raw.orders").where(F.col("status") == "paid")
features = read("ml.churn_features")
scored = orders.join(features, "customer_id")
scores = scored.groupBy("customer_id").agg((F.max("churn_risk") * F.count("order_id")).alias("score"))
scores.write.jdbc(URL, "ml.user_scores", mode="overwrite", properties=LOGIN)
