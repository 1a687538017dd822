# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: spark
data: small
jobs:
- code: |
    out = t.select("a", F.col("b") + 1)
  real: ".BB. ...."
- code: |
    out = t.selectExpr("a + b as z").where("z > 6")
  real: ".BB. ...."
- code: |
    out = t.withColumn("z", F.concat_ws("-", "s", "k")).select("z")
  real: "B..B ...."
- code: |
    out = t.withColumn("z", F.when(t.a > 1, t["b"]).otherwise(F.lit(0))).drop("z").select("k")
  real: "BBB. ...."
- code: |
    out = t.drop("a")
  real: "I.II ...."
- code: |
    out = t.withColumnRenamed("a", "z").select("k")
  real: "B... ...."
- code: |
    out = t.groupBy("k").agg(F.sum("b").alias("z"), F.count("*"))
  real: "B.B. ...."
- code: |
    out = t.groupBy("k").pivot("s", ["x"]).sum("b")
  real: "B.BB ...."
- code: |
    out = t.join(u, "k").select(t.b, u.c)
  real: "B.B. B..B"
- code: |
    out = t.join(u, t.k == u.j).drop(u.k).drop(u.b).select("k", "b")
  real: "B.B. BBB."
- code: |
    out = t.alias("x").join(u.alias("y"), F.expr("x.k = y.j")).withColumn("z", F.lit(1)).select("y.b")
  real: "B... .BB."
- code: |
    out = t.select("k", "b").union(u.select("j", "c"))
  real: "B.B. .B.B"
- code: |
    out = t.fillna(0, subset=["a"]).select("k")
  real: "BB.. ...."
- code: |
    out = t.fillna({"a": 0}).select("k")
  real: "BB.. ...."
- code: |
    out = t.dropna(subset=["a"]).select("k")
  real: "BB.. ...."
- code: |
    out = t.dropDuplicates(["k"]).select("k")
  real: "B... ...."
- code: |
    out = t.withColumn("z", F.rank().over(Window.partitionBy("k").orderBy(F.desc("b")))).select("z")
  real: "B.B. ...."
- code: |
    out = t.toDF("w", "x", "y", "z").select("w")
  real: "BBBB ...."
- code: |
    out = t.select([F.col(c).alias(c.lower()) for c in t.columns])
  real: "IIII ...."
- code: |
    t.createOrReplaceTempView("v"); out = spark.sql("select a from v where b > 5")
  real: ".BB. ...."
