# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: polars
data: small
jobs:
- code: |
    out = t.select("a", pl.col("b") * 2)
  real: ".BB. ...."
- code: |
    out = t.filter(pl.col("a") > 1).select("k")
  real: "BB.. ...."
- code: |
    out = t.filter(s="x").select("k")
  real: "B..B ...."
- code: |
    out = t.with_columns(z=pl.col("a") + pl.col("b")).select("z")
  real: ".BB. ...."
- code: |
    out = t.with_columns(pl.col("a", "b").cast(pl.Float64)).select("k")
  real: "BBB. ...."
- code: |
    out = t.with_columns(pl.when(pl.col("a") > 1).then("b").otherwise(0).alias("z")).select("z")
  real: ".BB. ...."
- code: |
    out = t.with_columns(pl.col("b").sum().over("k").alias("z")).select("z")
  real: "B.B. ...."
- code: |
    out = t.drop("a")
  real: "IBII ...."
- code: |
    out = t.drop("a", strict=False)
  real: "I.II ...."
- code: |
    out = t.rename({"a": "z"}).select("k")
  real: "BB.. ...."
- code: |
    out = t.select(pl.exclude("a"))
  real: "I.II ...."
- code: |
    out = t.select(pl.all().exclude("a", "s"))
  real: "I.I. ...."
- code: |
    out = t.group_by("k").agg(pl.sum("b"), n=pl.len())
  real: "B.B. ...."
- code: |
    out = t.join(u, on="k").select("a", "c")
  real: "BB.. B..B"
- code: |
    out = t.join(u, on="k").select("b_right")
  real: "B.B. B.B."
- code: |
    out = t.join(u, left_on="k", right_on="j", how="left").select("c")
  real: "B... .B.B"
- code: |
    out = t.join(u, on="k", how="anti").select("s")
  real: "B..B B..."
- code: |
    out = pl.concat([t.select("k", "b"), u.select("k", "b")])
  real: "B.B. B.B."
- code: |
    out = pl.concat([t, u], how="diagonal").select("b")
  real: "..I. ..I."
- code: |
    out = t.lazy().sort("b").head(2).select("s").collect()
  real: "..BB ...."
- code: |
    out = t.unique(subset=["k"], keep="first").select("b")
  real: "B.B. ...."
- code: |
    out = t.drop_nulls("a").select("k")
  real: "BB.. ...."
