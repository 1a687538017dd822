# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
# A column whose drop changed nothing was mostly not tried further.
library: spark
data: shop
jobs:
- code: |
    out = orders.where(F.col("status").isin("paid", "new") & F.col("amt").isNotNull()).groupBy("uid").agg(F.sum("amt").alias("total"), F.countDistinct("id").alias("n"))
  real: "BBBB... .... | BBBB... .... | IIII... ...."
- code: |
    def paid(df):
        return df.filter(df.status == "paid")
    def with_total(df, rate=2):
        return df.withColumn("total", F.col("amt") * F.col("qty") * rate)
    out = orders.transform(paid).transform(with_total, rate=3).select("id", "total")
  real: "B.BBB.. .... | B.BBB.. .... | I.III.. ...."
  in_ci: true
- code: |
    def above(limit):
        def step(df):
            return df.where(F.col("amt") > limit)
        return step
    out = orders.transform(above(10)).transform(lambda d: d.select("uid"))
  real: ".B.B... .... | .B.B... .... | .I.I... ...."
- code: |
    from functools import reduce
    out = reduce(lambda df, c: df.withColumn(c, F.upper(F.col(c))), ["status", "note"], orders).select("id", "status")
  real: "B.B...B .... | B.B...B .... | I.I.... ...."
- code: |
    from functools import reduce
    from pyspark.sql import DataFrame
    out = reduce(DataFrame.unionByName, [orders.where(F.col("status") == s).select("id", F.lit(s).alias("s")) for s in ("paid", "new")])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    from functools import reduce
    import operator
    out = orders.where(reduce(operator.and_, [F.col(c).isNotNull() for c in ["amt", "note"]])).select("id")
  real: "B..B..B .... | B..B..B .... | I..I..I ...."
- code: |
    out = orders.rdd.map(lambda r: (r.uid, r["qty"])).reduceByKey(lambda a, b: a + b).toDF(["uid", "n"])
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
  in_ci: true
- code: |
    print(sorted(orders.select("uid", "status").rdd.map(lambda r: r[0]).distinct().collect()))
  real: ".BB.... .... | .BB.... .... | .I..... ...."
- code: |
    print(orders.rdd.filter(lambda r: r.status == "paid").count())
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    print(sorted(orders.select("status").distinct().rdd.flatMap(lambda x: x).collect()))
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    def to_pair(row):
        d = row.asDict()
        return d["status"], d.get("qty", 0)
    print(sorted(orders.rdd.map(to_pair).groupByKey().mapValues(sum).collect()))
  real: "..B.I.. .... | ..B.I.. .... | ..I.I.. ...."
- code: |
    def lines(rows):
        for row in rows:
            yield Row(id=row.id, label=f"{row.status}-{row.qty}")
    out = spark.createDataFrame(orders.rdd.mapPartitions(lines))
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    if not orders.rdd.isEmpty():
        print(orders.rdd.getNumPartitions() > 0)
        out = orders.select("id")
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    def centre(pdf):
        pdf["d"] = pdf["qty"] - pdf["qty"].mean()
        return pdf[["id", "d"]]
    out = orders.groupBy("status").applyInPandas(centre, "id long, d double")
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
  in_ci: true
- code: |
    def keep(batches):
        for pdf in batches:
            yield pdf[pdf.qty > 1][["id", "status"]]
    out = orders.mapInPandas(keep, schema="id long, status string").select("id")
  real: "B.B.B.. .... | B.B.B.. .... | I...I.. ...."
- code: |
    def summary(key, pdf):
        return pd.DataFrame({"uid": [key[0]], "top": [pdf.qty.max()]})
    schema = T.StructType([T.StructField("uid", T.LongType()), T.StructField("top", T.LongType())])
    out = orders.groupby("uid").applyInPandas(summary, schema=schema)
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    @F.pandas_udf("double")
    def halve(v: pd.Series) -> pd.Series:
        return v / 2
    out = orders.select("id", halve("qty").alias("h"))
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    @F.udf(returnType=T.StringType())
    def band(q):
        return "big" if q > 2 else "small"
    out = orders.withColumn("band", band(orders.qty)).groupBy("band").count()
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    spark.udf.register("twice", lambda v: v * 2, "long")
    out = orders.selectExpr("id", "twice(qty) as q2")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    schema = T.StructType([T.StructField("id", T.LongType()), T.StructField("status", T.StringType())])
    out = orders.select([F.col(f.name).cast(f.dataType) for f in schema.fields])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    schema = T.StructType().add("id", "long").add("qty", "long")
    out = orders.select(*schema.fieldNames())
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
  in_ci: true
- code: |
    schema = T.StructType([T.StructField("id", T.LongType()), T.StructField("q", T.LongType())])
    out = spark.createDataFrame(orders.select("id", "qty").rdd, schema).select("q")
  real: "B...B.. .... | B...B.. .... | ....I.. ...."
- code: |
    schema = T.StructType([T.StructField("id", T.LongType()), T.StructField("qty", T.LongType())])
    out = orders.to(schema)
  real: "I...I.. .... | I...I.. .... | I...I.. ...."
  in_ci: true
- code: |
    schema = T.StructType([T.StructField("id", T.LongType()), T.StructField("qty", T.LongType())])
    out = spark.createDataFrame([], schema).union(orders.select("id", "qty"))
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.toDF("a", "b", "c", "d", "e", "f", "g").select("a", "d")
  real: "BBBBBBB .... | ....... .... | I..I... ...."
- code: |
    out = orders.toDF(*[c.upper() for c in orders.columns]).select("ID", "QTY")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.select([F.col(c).alias(f"o_{c}") for c in orders.columns]).select("o_id", "o_amt")
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    out = orders.select([c for c in orders.columns if c not in ("note", "ts")])
  real: "IIIII.. .... | IIIIIII .... | IIIII.. ...."
- code: |
    for c in orders.columns:
        orders = orders.withColumnRenamed(c, c.lower())
    out = orders.select("id", "qty")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    if "note" in orders.columns:
        orders = orders.withColumn("has", F.col("note").isNotNull())
    else:
        orders = orders.withColumn("has", F.lit(False))
    out = orders.select("id", "has")
  real: "B.....I .... | B.....I .... | I.....I ...."
- code: |
    missing = {"id", "amt"} - set(orders.columns)
    if missing:
        raise ValueError(f"missing {missing}")
    out = orders.select("id")
  real: "B..B... .... | B..B... .... | I...... ...."
- code: |
    assert "status" in orders.columns
    out = orders.select("id")
  real: "B.B.... .... | B.B.... .... | I...... ...."
  in_ci: true
- code: |
    for name in ["amt", "qty"]:
        if name not in orders.columns:
            raise KeyError(name)
    out = orders.select("id")
  real: "B..BB.. .... | B..BB.. .... | I...... ...."
- code: |
    out = orders.select([F.count(F.when(F.col(c).isNull(), c)).alias(c) for c in orders.columns])
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.select([name for name, kind in orders.dtypes if kind == "string"])
  real: "..I...I .... | ..I...I .... | ..I...I ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    print(orders.schema["qty"].dataType)
    out = orders.select("id")
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    print(len(orders.columns), orders.count())
  real: "IIIIIII .... | ....... .... | ....... ...."
  ours: "IIIIIII .... | IIIIIII .... | ....... ...."
- code: |
    out = orders.join(F.broadcast(users), on=["uid"], how="left").select(orders["id"], users["note"], "region")
  real: "BB..... B.BB | BB..... B.BB | II..... I.II"
- code: |
    o, u = orders.alias("o"), users.alias("u")
    out = o.join(u, [F.col("o.uid") == F.col("u.uid"), F.col("o.note") != F.col("u.note")]).select("o.*", "u.name").drop("ts")
  real: "IBIII.B BB.B | IBIIIIB BB.B | IIIII.I II.I"
- code: |
    out = orders.join(users, orders.uid == users.uid).drop(users.uid).drop(users.note).select("uid", "note", "name")
  real: ".B....B BB.B | .B....B BB.B | .I....I II.."
- code: |
    out = orders.join(users.select(F.col("uid").alias("k"), "region"), F.expr("uid = k"), "left_semi").select("id")
  real: "BB..... B.B. | BB..... B.B. | II..... I..."
- code: |
    out = orders.select(orders["*"], (orders.qty + 1).alias("q")).drop("note", "ts")
  real: "IIIIB.. .... | IIIIBII .... | IIIII.. ...."
- code: |
    totals = orders.groupBy("uid").agg(F.max("qty").alias("qty"))
    out = orders.join(totals, ["uid", "qty"]).select("id")
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    out = orders.crossJoin(orders.agg(F.sum("qty").alias("all"))).select("id", (F.col("amt") / F.col("all")).alias("share"))
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.groupBy("uid").pivot("status", ["paid", "new"]).agg(F.sum("qty")).select("uid", "paid")
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.groupBy("uid").pivot("status").sum("qty").na.fill(0)
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.unpivot("id", ["amt", "qty"], "measure", "value").select("measure", "value")
  real: "B..BB.. .... | B..BB.. .... | ...II.. ...."
  in_ci: true
- code: |
    out = orders.selectExpr("id", "stack(2, 'a', amt, 'q', qty) as (k, v)")
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.rollup("status", "uid").agg(F.sum("qty").alias("q"), F.grouping_id().alias("g"))
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.groupBy("status").agg({"qty": "max", "*": "count"}).withColumnRenamed("max(qty)", "top").select("top")
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupBy("status").sum().select("status", "sum(qty)")
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupBy(F.window("ts", "1 day"), "status").count().select("window.start", "count")
  real: "..B..B. .... | ..B..B. .... | .....I. ...."
  ours: "..B..B. .... | ..B..B. .... | ..I..I. ...."
- code: |
    w = Window.partitionBy("uid").orderBy("ts").rowsBetween(Window.unboundedPreceding, Window.currentRow)
    out = orders.withColumn("run", F.sum("qty").over(w)).withColumn("prev", F.lag("amt", 1, 0).over(Window.orderBy("id"))).select("run")
  real: "BB.BBB. .... | BB.BBB. .... | .I..II. ...."
- code: |
    out = orders.withColumns({"day": F.to_date("ts"), "m": F.date_format("ts", "yyyy-MM"), "t": F.date_trunc("month", "ts")}).select("id", "m")
  real: "B....B. .... | B....B. .... | I....I. ...."
- code: |
    out = orders.select("id", F.explode(F.split("note", " ")).alias("word")).select("id")
  real: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    out = orders.select(F.posexplode_outer(F.array("amt", "qty")).alias("pos", "v")).select("v")
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    out = orders.select(F.struct("id", "qty").alias("s"), "status").select("s.id", F.col("s").getField("qty"))
  real: "B.B.B.. .... | B.B.B.. .... | I...I.. ...."
- code: |
    out = orders.select(F.struct("id", "qty").alias("s")).select("s.*").select("qty")
  real: "B...B.. .... | B...B.. .... | ....I.. ...."
- code: |
    out = orders.select(F.to_json(F.struct("*")).alias("value"))
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.withColumn("h", F.sha2(F.concat_ws("|", *orders.columns), 256)).select("h")
  real: "IIIIIII .... | ....... .... | IIIIIII ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.select(F.from_json("note", "id int, qty int").alias("j")).select("j.qty")
  real: "......B .... | ......B .... | ......I ...."
- code: |
    out = orders.select(F.get_json_object("note", "$.status").alias("a"), F.regexp_replace("status", "amt", "qty").alias("b"), F.lit("id").alias("c"))
  real: "..B...B .... | ..B...B .... | ..I...I ...."
- code: |
    out = orders.select(F.transform(F.array("amt", "qty"), lambda x: x + F.col("id")).alias("v"))
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
  in_ci: true
- code: |
    out = orders.select(F.aggregate(F.array("uid", "qty"), F.lit(0).cast("long"), lambda acc, x: acc + x).alias("v"))
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    from itertools import chain
    labels = F.create_map([F.lit(x) for x in chain(*{"paid": "P", "new": "N"}.items())])
    out = orders.select(labels[F.col("status")].alias("code"))
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    case = F.when(F.col("qty") > 3, "note").when(F.col("amt").between(1, 15), F.col("status")).otherwise("id")
    out = orders.select(case.alias("c"))
  real: "..BBB.. .... | ..BBB.. .... | ..III.. ...."
- code: |
    out = orders.fillna({"amt": 0, "note": "-"}).select("id")
  real: "B..B..B .... | B..B..B .... | I...... ...."
- code: |
    out = orders.na.fill(0, subset=["amt"]).na.drop(subset="note").select("id")
  real: "B..B..B .... | B..B..B .... | I.....I ...."
- code: |
    out = orders.dropna().select("id")
  real: "B..I..I .... | B...... .... | I..I..I ...."
  ours: "BIIIIII .... | BIIIIII .... | IIIIIII ...."
- code: |
    out = orders.replace("paid", "done", subset=["status"]).select("id")
  real: "B.B.... .... | B.B.... .... | I...... ...."
- code: |
    out = orders.orderBy("id").dropDuplicates(["status"]).select("status")
  real: "B.B.... .... | B.B.... .... | ..I.... ...."
  ours: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.drop("id", "ts").distinct().groupBy().count()
  real: "....... .... | ....... .... | ....... ...."
  ours: ".IIII.I .... | I....I. .... | .IIII.I ...."
- code: |
    out = orders.orderBy(F.desc("qty"), F.asc_nulls_last("amt")).limit(2).select("id")
  real: "B..BB.. .... | B..BB.. .... | I...I.. ...."
  ours: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.repartition(2, "uid").sortWithinPartitions("ts").select("id")
  real: "BB...B. .... | BB...B. .... | I...... ...."
- code: |
    out = orders.select("uid").exceptAll(users.select("uid"))
  real: ".B..... B... | .B..... B... | .I..... I..."
- code: |
    out = orders.select("id", "uid", "note").unionByName(users, allowMissingColumns=True).select("uid", "name")
  real: "BB....B IB.. | BB....B IB.. | .I..... II.."
- code: |
    out = orders.withColumnsRenamed({"amt": "amount", "note": "memo"}).select("id", "amount")
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    out = orders.select(orders.colRegex("`(id|qty)`"))
  real: "I...I.. .... | I...I.. .... | I...I.. ...."
  in_ci: true
- code: |
    out = orders.select("id").filter(F.col("qty") > 1)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
  in_ci: true
- code: |
    latest = orders.agg(F.max("qty")).collect()[0][0]
    out = users.where(F.col("uid") < latest).select("name")
  real: "....B.. BB.. | ....B.. BB.. | ....I.. II.."
- code: |
    top = orders.orderBy(F.col("id").desc()).first()
    print(top.status, top["qty"])
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    ids = [r.uid for r in users.where("region = 'eu'").collect()]
    out = orders.where(F.col("uid").isin(ids)).select("id")
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    lookup = spark.sparkContext.broadcast({r["uid"]: r["name"] for r in users.collect()})
    name_of = F.udf(lambda k: lookup.value.get(k))
    out = orders.select(name_of("uid").alias("n"))
  real: ".B..... BB.. | .B..... BB.. | .I..... II.."
- code: |
    if orders.where(F.col("amt") > 100).count() > 0:
        print("too large")
    out = orders.select("id")
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    for row in orders.orderBy("id").toLocalIterator():
        print(row.asDict()["status"])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    pdf = orders.toPandas()
    print(pdf.groupby("status")["qty"].sum())
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = spark.createDataFrame(orders.select("id", "qty", "status").toPandas().query("qty > 1")).select("id")
  real: "B.B.B.. .... | B.B.B.. .... | I...I.. ...."
- code: |
    out = spark.sql("select uid, sum(qty) q from {o} where status = :s group by uid", args={"s": "paid"}, o=orders)
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    orders.where("qty > 1").createOrReplaceGlobalTempView("big")
    out = spark.table("global_temp.big").select("status")
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    orders.createOrReplaceTempView("v")
    spark.table("v").withColumn("z", F.col("qty") * 2).createOrReplaceTempView("w")
    out = spark.sql("select id, z from w")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.describe("qty", "amt")
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    print(orders.stat.corr("qty", "id"), orders.approxQuantile("amt", [0.5], 0.0))
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.stat.crosstab("status", "uid")
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    out = orders.sampleBy("status", {"paid": 1.0}, seed=1).select("id")
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.withWatermark("ts", "1 hour").hint("rebalance").persist().localCheckpoint(False).select("id")
  real: "B...... .... | B...... .... | I...... ...."
  ours: "B....B. .... | B....B. .... | I...... ...."
- code: |
    from pyspark.ml.feature import VectorAssembler
    out = VectorAssembler(inputCols=["qty", "uid"], outputCol="features").transform(orders).select("id", "features")
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    from pyspark.ml import Pipeline
    from pyspark.ml.feature import StringIndexer, VectorAssembler
    stages = [StringIndexer(inputCol="status", outputCol="ix"), VectorAssembler(inputCols=["ix", "qty"], outputCol="f")]
    out = Pipeline(stages=stages).fit(orders).transform(orders).select("id", "f")
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    from pyspark.ml.feature import Bucketizer
    step = Bucketizer(splits=[-99, 2, 3, 9999]).setInputCol("qty").setOutputCol("b")
    out = step.transform(orders).select("b")
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    from pyspark.ml.feature import VectorAssembler
    from pyspark.ml.regression import LinearRegression
    data = VectorAssembler(inputCols=["uid"], outputCol="features").transform(orders.withColumnRenamed("qty", "label"))
    print(round(LinearRegression(regParam=0.1).fit(data).intercept, 3))
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    class Col:
        key, amount = "uid", "amt"
    class Typed:
        def __init__(self, df, columns):
            self._df = df.select(*columns)
        @property
        def df(self):
            return self._df
    out = Typed(orders, [Col.key, Col.amount, "qty"]).df.groupBy(Col.key).agg(F.sum(Col.amount))
  real: ".B.BB.. .... | .B.BB.. .... | .I.I... ...."
- code: |
    aggs = [getattr(F, fn)(c).alias(f"{c}_{fn}") for c, fn in [("qty", "min"), ("amt", "avg")]]
    out = orders.groupBy("status").agg(*aggs).select("qty_min")
  real: "..BBB.. .... | ..BBB.. .... | ..I.I.. ...."
- code: |
    out = orders[orders["qty"] > 1][["id", "status"]]
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    out = orders.select(F.col("QTY"), F.col("`note`").substr(1, 2), orders.status.startswith("note"), orders[0])
  real: "I.B.B.B .... | I.B.B.B .... | I.I.I.I ...."
  ours: "IIBIBIB .... | IIBIBIB .... | I.I.I.I ...."
- code: |
    out = orders.select(F.coalesce("amt", F.lit(0)), F.datediff(F.lit("2025-01-01"), "ts"), F.lpad("status", 8, "id"), F.from_utc_timestamp("ts", "UTC"))
  real: "..BB.B. .... | ..BB.B. .... | ..II.I. ...."
- code: |
    try:
        out = orders.select("id", "note")
    except Exception:
        out = orders.select("id")
  real: "B.....I .... | B.....I .... | I.....I ...."
  ours: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    out = orders.select(*orders.columns[:2])
  real: "II..... .... | II..... .... | II..... ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.withColumn("amt", F.lit(0)).select("id", "amt")
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    out = orders.observe("m", F.max("qty").alias("q")).select("id")
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    out = orders.groupBy("uid").agg(F.sort_array(F.collect_list(F.struct("ts", "qty"))).alias("h"), F.expr("max_by(status, id)").alias("s")).select("uid", F.col("h")[0]["qty"])
  real: "BBB.BB. .... | BBB.BB. .... | .I..II. ...."
- code: |
    out = orders.where(F.col("uid").isin(users.where("region = 'eu'").select("uid"))).select("id")
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    orders.select("id", "status").orderBy("id").show(truncate=False)
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    wide = orders.select("id", "uid", "status", "note").withColumnRenamed("status", "name").withColumn("region", F.lit("x"))
    out = users.union(wide.select(users.columns))
  real: "BBB...B IIII | BBB...B BBBB | .II...I IIII"
  in_ci: true
- code: |
    out = orders.join(users.drop("note"), "uid").select(*orders.columns, "name").select("qty", "name")
  real: ".B..B.. BB.. | .B..B.. BB.. | .I..I.. II.."
- code: |
    out = orders.drop(*users.columns)
  real: "I.IIII. I..I | IIIIIII I..I | I.IIII. ...."
  ours: "IIIIIII IIII | IIIIIII IIII | IIIIIII ...."
- code: |
    out = orders.select([F.trim(F.col(c)).alias(c) for c in orders.columns]).select("id", "note")
  real: "B.....B .... | B.....B .... | I.....I ...."
  in_ci: true
- code: |
    out = orders.select([F.when(F.col(c).isNull(), None).otherwise(F.col(c)).alias(c) for c in orders.columns]).select("qty")
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    for c in orders.columns:
        orders = orders.withColumn(c, F.col(c).cast("string"))
    out = orders.select("id", "qty")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    for c, kind in orders.dtypes:
        if kind == "string":
            orders = orders.withColumn(c, F.upper(F.col(c)))
    out = orders.select("id", "status")
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    right = users
    for c in users.columns:
        right = right.withColumnRenamed(c, "u_" + c)
    out = orders.join(right, orders.uid == right.u_uid).select("id", "u_name")
  real: "BB..... BB.. | BB..... BB.. | II..... II.."
- code: |
    out = orders.select("id", *[F.col(c).alias(c + "_x") for c in orders.columns if c != "id"]).select("id", "qty_x")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.groupBy("uid").agg(*[F.max(c).alias(c) for c in orders.columns if c not in {"uid", "note"}]).select("qty")
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    out = orders.groupBy([c for c in orders.columns if c not in ("id", "ts", "qty")]).agg(F.sum("qty").alias("q")).select("q")
  real: "....B.. .... | ....B.. .... | ....I.. ...."
  ours: ".IIIB.I .... | IIIIBII .... | .IIII.I ...."
- code: |
    out = orders.select("id", "status").orderBy(F.desc("qty")).limit(1)
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    out = orders.drop("qty").where("qty > 2").select("id")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.withColumnRenamed("qty", "n").filter(F.col("qty") > 2).select("id")
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    print(orders.rdd.map(lambda r: (r.uid, r.qty)).join(users.rdd.map(lambda r: (r.uid, r.name))).map(lambda kv: kv[1][1]).count())
  real: ".B..B.. BB.. | .B..B.. BB.. | .I..... I..."
- code: |
    print(orders.rdd.map(lambda r: r.qty).reduce(lambda a, b: a + b))
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    def parse(row):
        if row.status != "paid":
            return []
        return [(row.id, word) for word in (row.note or "").split()]
    out = orders.rdd.flatMap(parse).toDF("id long, word string").select("id")
  real: "B.B...B .... | B.B...B .... | I.I...I ...."
- code: |
    print(sorted(orders.rdd.map(lambda r: r.status).countByValue().items(), key=str))
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.rdd.zipWithIndex().map(lambda p: (p[0].status, p[1])).toDF("s string, n long")
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.rdd.map(lambda r: Row(**r.asDict(), extra=1)).toDF(sampleRatio=1.0).select("id")
  real: "B...... .... | B...... .... | I...... ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.rdd.keyBy(lambda r: r.uid).reduceByKey(lambda a, b: a if a.id > b.id else b).values().map(lambda r: (r.status,)).toDF("s string")
  real: "BBB.... .... | BBB.... .... | III.... ...."
  ours: "BBIIIII .... | BBIIIII .... | IIIIIII ...."
- code: |
    print(sorted(orders.select("id", "qty").toJSON().collect()))
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    def fit(pdf):
        if pdf["qty"].sum() < 4:
            return pdf[["id"]].head(0)
        return pdf[["id"]]
    out = orders.groupBy("uid").applyInPandas(fit, "id long")
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    out = orders.select(F.filter(F.array("amt", "qty"), lambda x: x.isin(F.col("uid"))).alias("v"))
  real: ".B.BB.. .... | .B.BB.. .... | .I..I.. ...."
  ours: ".B.BB.. .... | .B.BB.. .... | .I.II.. ...."
- code: |
    out = orders.select(F.expr("case when qty > 2 then status end").alias("a"), F.expr("sum(amt) over (partition by uid) as b"))
  real: ".BBBB.. .... | .BBBB.. .... | .IIII.. ...."
- code: |
    out = orders.select(F.date_add("ts", F.col("qty").cast("int")), F.round("amt", 1), F.instr("note", "id"), F.substring_index("status", "uid", 1))
  real: "..BBBBB .... | ..BBBBB .... | ..IIIII ...."
- code: |
    out = orders.select(F.nvl("note", "status"), F.mode("qty").over(Window.partitionBy(["uid"])))
  real: ".BB.B.B .... | .BB.B.B .... | .II.I.I ...."
- code: |
    out = orders.groupBy("status").agg(F.first("note", ignorenulls=True), F.percentile_approx("qty", 0.5), F.regr_slope("amt", "uid"))
  real: ".BBBB.B .... | .BBBB.B .... | .IIII.I ...."
- code: |
    out = orders.select(F.contains("note", "status"), F.array_join(F.array("status"), "id"), F.timestamp_diff("DAY", "ts", F.lit("2025-01-01").cast("timestamp")))
  real: "..B..BB .... | ..B..BB .... | ..I..II ...."
- code: |
    out = orders.select(F.named_struct(F.lit("a"), "qty").alias("s"), F.format_number("amt", 1), F.convert_timezone(None, F.lit("UTC"), "ts"))
  real: "...BBB. .... | ...BBB. .... | ...III. ...."
- code: |
    a, b = orders.alias("a"), orders.alias("b")
    out = a.join(b, (F.col("a.uid") == F.col("b.uid")) & (F.col("a.id") < F.col("b.id"))).groupBy("a.status").agg(F.sum("b.qty"))
  real: "BBB.B.. .... | BBB.B.. .... | III.I.. ...."
- code: |
    out = orders.join(users, "uid", "left").fillna("x", ["region"]).where(users.name.isNotNull()).select(orders.id, "region")
  real: "BB..... BBB. | BB..... BBB. | II..... III."
- code: |
    out = orders.alias("o").join(users.alias("u"), "uid").withColumn("z", F.col("u.note")).selectExpr("o.id", "z")
  real: "BB..... B..B | BB..... B..B | II..... I..I"
- code: |
    def need(df, *names):
        absent = sorted(set(names) - set(df.columns))
        assert not absent, absent
        return df
    out = need(orders, "amt", "ts").select("id")
  real: "B..B.B. .... | B..B.B. .... | I...... ...."
- code: |
    def pick(col):
        return F.col(col) if isinstance(col, str) else col
    out = orders.where(pick("qty") > 1).select(pick(F.col("id")))
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    from pyspark.ml.feature import VectorAssembler
    from pyspark.ml.regression import LinearRegression
    assemble = VectorAssembler(inputCols=["uid"], outputCol="f")
    model = LinearRegression(featuresCol="f", labelCol="qty", regParam=0.1).fit(assemble.transform(orders))
    out = model.transform(assemble.transform(users)).select(F.round("prediction", 3))
  real: ".B..B.. B... | .B..B.. B... | .I..I.. I..."
