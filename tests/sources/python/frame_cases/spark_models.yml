# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: spark
data: small
jobs:
- code: |
    from pyspark.ml.feature import RFormula
    out = RFormula(formula="b ~ k + s").fit(t).transform(t).select("features", "label")
  real: "B.BB ...."
  in_ci: false
- code: |
    from pyspark.ml.feature import SQLTransformer
    out = SQLTransformer(statement="select b * 2 as z from __THIS__").transform(t)
  real: "..B. ...."
  in_ci: false
- code: |
    from pyspark.ml.evaluation import RegressionEvaluator
    print(RegressionEvaluator(labelCol="b").setPredictionCol("p").evaluate(t.withColumn("p", t.k / 2)))
  real: "B.B. ...."
  in_ci: false
- code: |
    from pyspark.ml.feature import VectorAssembler
    from pyspark.ml.regression import LinearRegression
    model, data = LinearRegression(labelCol="b"), VectorAssembler(inputCols=["k"], outputCol="features").transform(u)
    print(model.fit(data, {model.weightCol: "j"}).coefficients)
  real: ".... BBB."
  in_ci: false
- code: |
    out = t.groupBy("s").agg(F.count("*")).orderBy("count(1)")
  real: "...B ...."
  in_ci: false
- code: |
    out = t.groupBy("s").agg(F.mean("a"), F.countDistinct("b")).select("avg(a)", "count(DISTINCT b)")
  real: ".BBB ...."
  in_ci: false
- code: |
    out = t.select(F.json_tuple("s", "p", "q")).select("c0", "c1")
  real: "...B ...."
  in_ci: false
- code: |
    out = t.select("b").summary("mean", "max").where("summary = 'mean'")
  real: "..B. ...."
  in_ci: false
