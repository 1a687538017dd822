# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: polars
data: small
jobs:
- code: |
    out = t.join_where(u, pl.col("a") > pl.col("j")).select("c")
  real: ".B.. .B.B"
- code: |
    out = t.join(u, left_on=pl.col("a") + 1, right_on="j").select("c")
  real: ".B.. .B.B"
- code: |
    out = t.upsample(time_column="b", every="1i").select("s")
  real: "..BB ...."
- code: |
    out = t.select(pl.datetime(2024, 1, 1, second="b").dt.offset_by("1mo"))
  real: "..B. ...."
- code: |
    out = t.select(pl.date_ranges(pl.date(2024, 1, "k"), pl.date(2024, 1, "b"), "1d").list.len())
  real: "B.B. ...."
- code: |
    out = t.select(pl.col("s").str.split_exact("_", 1).struct.field("field_0")).select("field_0")
  real: "...B ...."
