# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: pandas
data: small
jobs:
- code: |
    out = t[["a", "b"]]
  real: ".BB. ...."
- code: |
    out = t[t.a > 1][["s"]]
  real: ".B.B ...."
- code: |
    out = t.loc[t["b"] > 5, ["k"]]
  real: "B.B. ...."
- code: |
    t.loc[t["b"] > 5, "z"] = t["a"]; out = t[["z"]]
  real: ".BB. ...."
- code: |
    out = t.rename(columns={"a": "z"})[["k"]]
  real: "B... ...."
- code: |
    out = t.rename(columns={"a": "z"}, errors="raise")[["k"]]
  real: "BB.. ...."
- code: |
    out = t.drop(columns=["a"])
  real: "IBII ...."
- code: |
    out = t.drop(["a"], axis=1, errors="ignore")
  real: "I.II ...."
- code: |
    del t["a"]; out = t
  real: "IBII ...."
- code: |
    t.pop("a"); out = t[["k"]]
  real: "BB.. ...."
- code: |
    out = t.assign(z=lambda d: d.a + d["b"])[["z"]]
  real: ".BB. ...."
- code: |
    out = t.astype({"b": "float"})[["k"]]
  real: "B.B. ...."
- code: |
    out = t.fillna({"a": 0})[["k"]]
  real: "B... ...."
- code: |
    out = t.dropna(subset=["a"])[["k"]]
  real: "BB.. ...."
- code: |
    out = t.drop_duplicates(subset="k")[["b"]]
  real: "B.B. ...."
- code: |
    out = t.sort_values("b", ascending=False).head(2)[["s"]]
  real: "..BB ...."
- code: |
    out = t.query("a > 1 and s == 'x'")[["k"]]
  real: "BB.B ...."
- code: |
    out = t.eval("z = a + b")[["z"]]
  real: ".BB. ...."
- code: |
    out = t.groupby("k")["b"].sum().reset_index()
  real: "B.B. ...."
- code: |
    out = t.groupby("k").agg({"a": "sum"})
  real: "BB.. ...."
- code: |
    out = t.groupby("k", as_index=False).agg(n=("b", "max"))
  real: "B.B. ...."
- code: |
    out = t.groupby("s").size().reset_index(name="n")[["n"]]
  real: "...B ...."
- code: |
    out = t.groupby("s").max()
  real: "IIIB ...."
- code: |
    t["z"] = t.groupby("k")["b"].transform("sum"); out = t[["z"]]
  real: "B.B. ...."
- code: |
    out = t.merge(u, on="k")[["a", "c"]]
  real: "BB.. B..B"
- code: |
    out = t.merge(u, on="k")[["b_x"]]
  real: "B.B. B.B."
- code: |
    out = pd.merge(t, u, left_on="k", right_on="j", how="left")[["s", "c"]]
  real: "B..B .B.B"
- code: |
    out = t.set_index("k").join(u.set_index("j")[["c"]])[["c"]]
  real: "B... .B.B"
- code: |
    out = pd.concat([t, u])[["b"]]
  real: "..I. ..I."
- code: |
    out = t.filter(items=["a", "b"])
  real: ".II. ...."
- code: |
    out = t.reindex(columns=["a"])
  real: ".I.. ...."
- code: |
    t.columns = ["w", "x", "y", "z"]; out = t[["w"]]
  real: "BBBB ...."
- code: |
    t.columns = [c.lower() for c in t.columns]; out = t[["a"]]
  real: ".B.. ...."
- code: |
    t["z"] = np.where(t["a"] > 1, t["b"], 0); out = t[["z"]]
  real: ".BB. ...."
- code: |
    t["z"] = t["s"].str.upper().map(len); out = t[["z"]]
  real: "...B ...."
- code: |
    t["z"] = t.apply(lambda r: r["a"] if r.b > 5 else 0, axis=1); out = t[["z"]]
  real: ".BB. ...."
- code: |
    out = t[t["k"].isin(u["j"])][["s"]]
  real: "B..B .B.."
- code: |
    out = t.melt(id_vars=["k"], value_vars=["a"])
  real: "BB.. ...."
- code: |
    out = t.pivot_table(index="k", columns="s", values="b")
  real: "B.BB ...."
- code: |
    out = t.pipe(lambda d: d[d.b > 5])[["k"]]
  real: "B.B. ...."
- code: |
    out = t.set_index("k")[["a"]]
  real: "BB.. ...."
- code: |
    out = pd.DataFrame({"n": [t["a"].sum()]})
  real: ".B.. ...."
- code: |
    out = pd.DataFrame([{"n": r.b} for r in t.itertuples()])
  real: "..B. ...."
- code: |
    out = t.nlargest(2, "b")[["s"]]
  real: "..BB ...."
- code: |
    x = t["a"]; t["a"] = 0; t["z"] = x; out = t[["z"]]
  real: ".B.. ...."
- code: |
    t.dropna(subset=["a"], inplace=True); out = t[["k"]]
  real: "BB.. ...."
- code: |
    t["z"] = t[["a", "b"]].sum(axis=1); out = t[["z"]]
  real: ".BB. ...."
- code: |
    out = t["s"].value_counts().reset_index()
  real: "...B ...."
- code: |
    out = t.reset_index()[["index", "a"]]
  real: ".B.. ...."
