# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
library: polars
data: shop
jobs:
- code: |
    def paid(df):
        return df.filter(pl.col("status") == "paid")
    out = orders.lazy().pipe(paid).with_columns(total=pl.col("amt") * pl.col.qty).select("id", "total").collect()
  real: "B.BBB.. .... | B.BBB.. .... | I.III.. ...."
- code: |
    out = orders.filter(status="paid").select("id")
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.group_by("uid", maintain_order=True).agg(pl.len(), pl.col("amt", "qty").sum().name.suffix("_sum")).select("qty_sum")
  real: ".B.BB.. .... | .B.BB.. .... | .I..I.. ...."
- code: |
    out = orders.group_by("uid").agg(pl.col("qty").filter(pl.col("status") == "paid").sum(), pl.col("id").sort_by("ts").last())
  real: "BBB.BB. .... | BBB.BB. .... | III.II. ...."
- code: |
    out = orders.with_columns(pl.when(pl.col("qty") > 2).then("status").otherwise(pl.lit("note")).alias("c")).select("c")
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.with_columns(pl.col("qty").rank().over("uid", order_by="ts").alias("r")).select("r")
  real: ".B..BB. .... | .B..BB. .... | .I..I.. ...."
  ours: ".B..BB. .... | .B..BB. .... | .I..II. ...."
- code: |
    out = orders.select(pl.exclude("note", "ts"))
  real: "IIIII.. .... | IIIIIII .... | IIIII.. ...."
- code: |
    out = orders.select(pl.all().exclude("note").name.prefix("o_")).select("o_id")
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    out = orders.select(cs.numeric())
  real: "II.II.. .... | II.II.. .... | II.II.. ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.with_columns(cs.string().str.to_uppercase()).select("id", "status")
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.with_columns(pl.col(pl.Int64).cast(pl.Float64)).select("qty")
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    out = orders.select(pl.col("^.*id$"))
  real: "II..... .... | II..... .... | II..... ...."
- code: |
    out = orders.select(cs.starts_with("q") | cs.by_name("id"))
  real: "B...I.. .... | B...I.. .... | I...I.. ...."
- code: |
    out = orders.join(users, on="uid", how="left").select("id", "note_right")
  real: "BB....B B..B | BB....B B..B | II..... I..I"
  ours: "BB....B B..B | BB....B B..B | II....? I..I"
- code: |
    out = orders.join(users, left_on="qty", right_on="uid", how="anti").select("id")
  real: "B...B.. B... | B...B.. B... | I...I.. I..."
- code: |
    out = orders.sort("qty").join_asof(users.sort("uid").select("name", k="uid"), left_on="qty", right_on="k").select("id", "name")
  real: "B...B.. BB.. | B...B.. BB.. | I...I.. II.."
- code: |
    out = orders.sort("ts").group_by_dynamic("ts", every="1mo").agg(pl.col("qty").sum())
  real: "....BB. .... | ....BB. .... | ....II. ...."
- code: |
    out = orders.pivot(on="status", index="uid", values="qty", aggregate_function="sum").select(pl.sum_horizontal(pl.all()))
  real: ".BB.B.. .... | .BB.B.. .... | .I..I.. ...."
  ours: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.unpivot(["amt", "qty"], index="id").select("value")
  real: "B..BB.. .... | B..BB.. .... | ...II.. ...."
- code: |
    out = orders.unique(subset=["uid"], keep="first", maintain_order=True).select("id")
  real: "BB..... .... | BB..... .... | II..... ...."
- code: |
    out = orders.drop_nulls("amt").top_k(2, by="qty").select("id")
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.cast({"qty": pl.Float64}).fill_null(0).select("id", "amt")
  real: "B..BB.. .... | B..BB.. .... | I..I... ...."
- code: |
    out = orders.rename({"amt": "amount"}).drop("note").with_row_index().select("index", "id")
  real: "B..B..B .... | B..B..B .... | I...... ...."
- code: |
    out = orders.rename(str.upper).select("ID")
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    out = orders.select(pl.concat_str(["status", "note"], separator="id").alias("k"), pl.sum_horizontal("amt", "qty"))
  real: "..BBB.B .... | ..BBB.B .... | ..III.I ...."
- code: |
    out = orders.select(pl.coalesce("amt", "qty"), pl.format("{}-{}", "id", "status").alias("f"))
  real: "B.BBB.. .... | B.BBB.. .... | I.III.. ...."
- code: |
    out = orders.select(pl.struct("id", "qty").map_elements(lambda s: s["id"] * s["qty"], return_dtype=pl.Int64).alias("v"))
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.select(pl.struct("id", "qty").alias("s")).unnest("s").select("qty")
  real: "B...B.. .... | B...B.. .... | ....I.. ...."
- code: |
    out = orders.with_columns(pl.col("note").str.split(" ")).explode("note").select("id")
  real: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    out = orders.select(pl.col("ts").dt.truncate("1mo").alias("m"), pl.col("status").str.replace("id", "qty"), pl.col("amt").fill_null(pl.col("uid")))
  real: ".BBB.B. .... | .BBB.B. .... | .III.I. ...."
- code: |
    out = orders.filter(pl.col("qty").is_between("uid", "id")).select("status")
  real: "BBB.B.. .... | BBB.B.. .... | III.I.. ...."
- code: |
    out = orders.filter(pl.col("uid").is_in(users["uid"].to_list())).select("id")
  real: "BB..... B... | BB..... B... | II..... I..."
- code: |
    out = pl.concat([orders.select("uid", "note"), users], how="diagonal_relaxed").select("uid", "name")
  real: ".B....B IB.. | .B....B IB.. | .I..... II.."
- code: |
    out = orders.select("uid", "note").vstack(users.select("uid", "note")).select("uid")
  real: ".B....B B..B | .B....B B..B | .I..... I..."
- code: |
    for row in orders.iter_rows(named=True):
        print(row["id"], row["status"])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    print(orders.get_column("qty").sum(), orders.height, orders.select(pl.col("amt").max()).item())
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    print([r["status"] for r in orders.to_dicts()])
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.sql("select uid, sum(qty) as q from self group by uid")
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    out = pl.sql("select id from orders where qty > 1").collect()
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = pl.SQLContext(o=orders).execute("select status from o where amt > 5", eager=True)
  real: "..BB... .... | ..BB... .... | ..II... ...."
- code: |
    out = pl.from_pandas(orders.to_pandas()[["id", "qty"]]).select("id")
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    for (status,), part in sorted(orders.partition_by("status", as_dict=True).items()):
        print(status, part["qty"].sum())
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.group_by("status").len().sort("len", descending=True)
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.null_count()
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders.select(pl.nth(0), pl.first("status"))
  real: "I.B.... .... | I.B.... .... | I.I.... ...."
  ours: "IIBIIII .... | IIBIIII .... | IIIIIII ...."
- code: |
    out = orders.with_columns([pl.col(c).fill_null(0).alias(f"{c}_0") for c in ("amt", "qty")]).select("amt_0")
  real: "...BB.. .... | ...BB.. .... | ...I... ...."
- code: |
    out = orders.with_columns((pl.lit(1) + pl.col("qty")).alias("q"), pl.col("amt") - pl.col("id")).select("amt")
  real: "B..BB.. .... | B..BB.. .... | I..I... ...."
- code: |
    out = orders.sort("qty").select(pl.col("id").shift(1).alias("p"), pl.col("uid").cum_sum())
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
