# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: pandas
data: small
jobs:
- code: |
    out = t.sample(2, weights="b", random_state=1)[["k"]]
  real: "B.B. ...."
- code: |
    out = t.groupby("s")[["a", "b"]].agg({"a": "sum"})
  real: ".BBB ...."
- code: |
    out = t.groupby("s")[["a"]].head(1)
  real: ".B.B ...."
- code: |
    out = t.groupby("s")["b"].nlargest(1).reset_index()[["s", "b"]]
  real: "..BB ...."
- code: |
    out = t.groupby("s").rolling(2)["b"].sum().to_frame()
  real: "..BB ...."
- code: |
    out = t.groupby("s").b.sem().to_frame()
  real: "..BB ...."
- code: |
    print(t.groupby("s").ngroups)
  real: "...B ...."
- code: |
    for key, part in t.groupby("s")["b"]:
        print(key, part.sum())
  real: "..BB ...."
- code: |
    g = t.groupby("k")
    out = pd.concat([g.a.mean(), g["b"].sum(), g.size().rename("n")], axis=1).reset_index()
  real: "BBB. ...."
- code: |
    out = t.groupby("s").agg({"b": "sum"}).rename_axis("z").reset_index()[["z", "b"]]
  real: "..BB ...."
- code: |
    out = t["s"].value_counts().reset_index()[["s", "count"]]
  real: "...B ...."
- code: |
    out = t["s"].value_counts(normalize=True).head(3).rename_axis("z").reset_index(name="p")[["z", "p"]]
  real: "...B ...."
- code: |
    out = pd.pivot_table(t, index="s", aggfunc={"a": "sum", "b": "max"})
  real: ".BBB ...."
- code: |
    out = t.set_index(["s", "k"]).xs("x", level="s")[["b"]]
  real: "B.BB ...."
- code: |
    out = t.set_index("k").truncate(before=2)[["b"]]
  real: "B.B. ...."
- code: |
    for key, row in t.set_index("b").to_dict("index").items():
        print(key, row["s"])
  real: "..BB ...."
- code: |
    print(t.set_index("b").to_dict()["s"])
  real: "..BB ...."
- code: |
    print(u.corr()["c"])
  real: ".... IIIB"
- code: |
    out = t.drop(t[["a", "b"]], axis=1)[["k"]]
  real: "BBB. ...."
- code: |
    for name in t.columns:
        if t[name].dtype == "float64":
            t[name] = t[name].fillna(0)
    out = t[["k", "a"]]
  real: "BB.. ...."
- code: |
    out = t.groupby(pd.to_datetime(t["k"], unit="D").dt.date)["b"].sum().reset_index()[["k", "b"]]
  real: "B.B. ...."
- code: |
    out = t.set_index("k")["b"].cumsum().reset_index(name="z")[["k", "z"]]
  real: "B.B. ...."
- code: |
    out = t["b"].groupby(t["s"]).sum().reset_index()[["s", "b"]]
  real: "..BB ...."
- code: |
    out = t.groupby(["k", "s"]).size().unstack(fill_value=0).reset_index()[["k", "x"]]
  real: "B..B ...."
- code: |
    out = pd.crosstab(t.k, t.s).reset_index()[["k", "x"]]
  real: "B..B ...."
- code: |
    print(t.groupby("s").pipe(lambda g: g.b.max() - g.b.min()))
  real: "..BB ...."
- code: |
    print(t.agg(low=("a", "min"), total=("b", "sum")))
  real: ".BB. ...."
- code: |
    print(t.to_string(columns=["k", "b"]))
  real: "B.B. ...."
