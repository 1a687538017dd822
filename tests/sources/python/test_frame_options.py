"""Options that name columns, in calls that need a server or a cluster to run."""

import pytest
from projects import verdicts

COLUMNS = ("id", "status", "amount", "note")
JDBC = "spark.read.format('jdbc').option('dbtable', 'raw.orders')"
TUNED = """
from pyspark.ml import Pipeline, evaluation, feature, regression, tuning
model = regression.GBTRegressor(labelCol='amount')
tuning.CrossValidator(
    evaluator=evaluation.RegressionEvaluator(labelCol='amount'),
    estimatorParamMaps=tuning.ParamGridBuilder().addGrid(model.maxDepth, [2, 4]).build(),
    estimator=Pipeline(stages=[feature.VectorAssembler(inputCols=['id'], outputCol='features'), model]),
).fit(t)
"""
SURVIVAL = """
from pyspark.ml.regression import AFTSurvivalRegression
AFTSurvivalRegression(featuresCol='note', labelCol='amount', censorCol='id').fit(t)
"""


@pytest.mark.parametrize(
    ("code", "letters"),
    [
        (f"{JDBC}.option('partitionColumn', 'id').load().select('amount').show()", "B.B."),
        ("spark.read.jdbc(url, 'raw.orders', 'id', 1, 9, 2).select('amount').show()", "B.B."),
        ("spark.read.jdbc(url, 'raw.orders', predicates=['status = 1']).select('amount').show()", ".BB."),
        ("t.write.option('replaceWhere', 'id > 1').save('s3://b/o')", "BIII"),
        ("t.write.option('hoodie.datasource.write.recordkey.field', 'id,status').save('s3://b/o')", "BBII"),
        ("t.writeTo('mart.o').overwrite(F.col('id') > 1)", "BIII"),
        ("import mlflow\nt.select(mlflow.pyfunc.spark_udf(spark, 'm')(F.struct('id', 'amount'))).show()", "B.B."),
        ("import mlflow\nt.select(mlflow.pyfunc.spark_udf(spark, 'm')()).show()", "????"),
        ("import xgboost.spark as x\nx.SparkXGBRegressor(features_col=['id'], label_col='amount').fit(t)", "B.B."),
        ("import catboost\ncatboost.CatBoost().fit(t.toPandas(), cat_features=['status'])", "IBII"),
        ("import numpy\nfor part in numpy.array_split(t.toPandas(), 2):\n    print(part.amount)", "..B."),
        (
            "import polars\npolars.from_pandas(t.toPandas())"
            ".write_delta('s3://b/o', delta_write_options={'partition_by': ['status']})",
            "IBII",
        ),
        (TUNED, "B.B."),
        (SURVIVAL, "B.BB"),
    ],
)
def test_a_column_that_an_option_names_breaks_the_job(project, code, letters):
    head = "from pyspark.sql import SparkSession, functions as F\nspark = SparkSession.builder.getOrCreate()\n"
    head += "" if "raw.orders" in code else "t = spark.table('raw.orders')\n"
    project.edit({"schema.sql": f"create table raw.orders ({' int, '.join(COLUMNS)} int)", "job.py": head + code})
    got = [verdicts(project.impact(f"raw.orders.{own}")).get("job:job", "safe") for own in COLUMNS]
    assert got == [{"B": "breaking", "I": "indirect", "?": "unknown", ".": "safe"}[own] for own in letters]


def test_counts_may_be_renamed_as_before_pandas_2(project):
    job = (
        "import pandas as pd\ncounts = pd.read_sql('select * from raw.orders', url).status.value_counts()\n"
        "print(counts.reset_index().rename(columns={'index': 'label', 'status': 'n'})[['label', 'n']])"
    )
    project.edit({"schema.sql": "create table raw.orders (status text, note text)", "job.py": job})
    got = [verdicts(project.impact(f"raw.orders.{own}")).get("job:job", "safe") for own in ("status", "note")]
    assert got == ["breaking", "safe"]
