# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
library: pandas
data: shop
jobs:
- code: |
    def paid(df):
        return df[df["status"] == "paid"]
    def total(df, rate):
        return df.assign(total=df.amt * df.qty * rate)
    out = orders.pipe(paid).pipe(total, rate=2)[["id", "total"]]
  real: "B.BBB.. .... | B.BBB.. .... | I.III.. ...."
- code: |
    orders.columns = [c.upper() for c in orders.columns]
    out = orders[["ID", "QTY"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    orders.columns = orders.columns.str.strip().str.lower()
    out = orders[["id", "qty"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    orders.columns = ["a", "b", "c", "d", "e", "f", "g"]
    out = orders[["a", "e"]]
  real: "BBBBBBB .... | ....... .... | I...I.. ...."
- code: |
    out = orders.rename(columns=str.upper)[["ID", "AMT"]]
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    out = orders.rename(columns=lambda c: f"o_{c}")[["o_id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    out = orders.add_prefix("o_")[["o_qty"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    orders.rename(columns={"amt": "amount"}, inplace=True)
    orders.dropna(subset=["amount"], inplace=True)
    orders.drop(columns="note", inplace=True)
    out = orders[["id"]]
  real: "B..B..B .... | B..B..B .... | I..I... ...."
- code: |
    def clean(df):
        df["status"] = df["note"].str.strip()
    clean(orders)
    out = orders[["status"]]
  real: "......B .... | ......B .... | ......I ...."
- code: |
    copy = orders.copy()
    copy["qty"] = copy["amt"]
    out = orders[["qty"]]
  real: "...BB.. .... | ...BB.. .... | ....I.. ...."
  ours: "IIIBBII .... | IIIBBII .... | IIIIIII ...."
- code: |
    for c in ["amt", "qty"]:
        orders[c] = pd.to_numeric(orders[c], errors="coerce").fillna(0)
    out = orders[["id", "qty"]]
  real: "B..BB.. .... | B..BB.. .... | I...I.. ...."
- code: |
    for c in orders.columns:
        orders[c] = orders[c].astype(str)
    out = orders[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    for c in orders.select_dtypes(include="object").columns:
        orders[c] = orders[c].str.upper()
    out = orders[["id", "status"]]
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.select_dtypes("number")
  real: "II.II.. .... | II.II.. .... | II.II.. ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders[[c for c in orders.columns if c != "note"]]
  real: "IIIIII. .... | IIIIIII .... | IIIIII. ...."
- code: |
    out = orders[[c for c in ["id", "amt", "note"] if c in orders.columns]]
  real: "I..I..I .... | I..I..I .... | I..I..I ...."
- code: |
    if "note" in orders:
        orders["n"] = orders["note"].str.len()
    else:
        orders["n"] = 0
    out = orders[["id", "n"]]
  real: "B.....I .... | B.....I .... | I.....I ...."
- code: |
    if "amt" not in orders.columns:
        orders["amt"] = 0
    out = orders[["id", "amt"]]
  real: "B..I... .... | B..I... .... | I..I... ...."
- code: |
    missing = [c for c in ("id", "qty") if c not in orders.columns]
    if missing:
        raise ValueError(missing)
    out = orders[["id"]]
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    assert {"id", "status"}.issubset(orders.columns)
    out = orders[["id"]]
  real: "B.B.... .... | B.B.... .... | I...... ...."
- code: |
    assert orders["id"].is_unique or True
    out = orders[["qty"]]
  real: "B...B.. .... | B...B.. .... | ....I.. ...."
  ours: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.reindex(columns=["id", "amt", "extra"])
  real: "I..I... .... | I..I... .... | I..I... ...."
- code: |
    out = orders.filter(items=["id", "qty"])
  real: "I...I.. .... | I...I.. .... | I...I.. ...."
- code: |
    out = orders.filter(regex="^(id|uid)$")
  real: "II..... .... | II..... .... | II..... ...."
- code: |
    out = orders.iloc[:, :2]
  real: "II..... .... | II..... .... | II..... ...."
  ours: "IIIIIII .... | IIIIIII .... | II..... ...."
- code: |
    out = orders.iloc[:3][["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    print(orders.iloc[0]["status"], orders.at[2, "qty"], orders.loc[0, "amt"])
  real: "..BBB.. .... | ..BBB.. .... | ..III.. ...."
- code: |
    print(orders.iloc[0, 2])
  real: "III.... .... | ....... .... | ..I.... ...."
- code: |
    out = orders.loc[:, "status":"qty"]
  real: "..BIB.. .... | ..BIB.. .... | ..III.. ...."
  ours: "IIBIBII .... | IIBIBII .... | IIIIIII ...."
- code: |
    out = orders.loc[lambda d: d.qty > 1, "id"].to_frame()
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.set_index("id")[["qty"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.set_index("ts").resample("MS")["qty"].sum().reset_index()
  real: "....BB. .... | ....BB. .... | ....II. ...."
- code: |
    out = orders.groupby(pd.Grouper(key="ts", freq="W")).agg(n=pd.NamedAgg("id", "count"), q=pd.NamedAgg(column="qty", aggfunc="sum"))
  real: "B...BB. .... | B...BB. .... | I...II. ...."
- code: |
    out = orders.groupby([orders.ts.dt.month, "status"]).qty.agg(["min", "max"]).reset_index()[["max"]]
  real: "..B.BB. .... | ..B.BB. .... | ..I.II. ...."
- code: |
    g = orders.groupby("uid").agg({"qty": ["sum", "mean"], "amt": "max"})
    g.columns = ["_".join(c) for c in g.columns]
    out = g.reset_index()[["uid", "qty_sum"]]
  real: ".B.BB.. .... | .B.BB.. .... | .I..I.. ...."
- code: |
    g = orders.groupby("uid").agg({"qty": "sum", "amt": "max"}).reset_index()
    g.columns = ["user", "q", "top"]
    out = g[["user", "q"]]
  real: ".B.BB.. .... | .B.BB.. .... | .I..I.. ...."
- code: |
    out = orders.groupby("status").apply(lambda g: (g.amt * g.qty).sum()).reset_index(name="v")
  real: "..BBB.. .... | ..BBB.. .... | ..III.. ...."
- code: |
    def stats(g):
        return pd.Series({"n": len(g), "top": g["qty"].max()})
    out = orders.groupby("uid").apply(stats).reset_index()
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    out = orders.groupby("uid").filter(lambda g: g["qty"].sum() > 3)[["id"]]
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    for status, group in orders.groupby("status"):
        print(status, group["qty"].sum())
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.loc[orders.groupby("uid")["qty"].idxmax(), ["id"]]
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    orders["prev"] = orders.sort_values("ts").groupby("uid")["qty"].shift(1)
    out = orders[["prev"]]
  real: ".B..BB. .... | .B..BB. .... | .I..II. ...."
- code: |
    orders["n"] = orders.groupby("uid").cumcount()
    out = orders[["n"]]
  real: ".B..... .... | .B..... .... | .I..... ...."
- code: |
    out = orders.sort_values("ts").groupby("uid").tail(1)[["id"]]
  real: "BB...B. .... | BB...B. .... | II...I. ...."
- code: |
    out = orders.groupby("status")[["qty", "amt"]].mean().round(2)[["qty"]]
  real: "..BBB.. .... | ..BBB.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby(["uid", "status"])["qty"].sum().unstack(fill_value=0)
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.sort_values("qty").assign(run=lambda d: d.id.cumsum())[["run"]].reset_index(drop=True).head(3)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    orders["avg"] = orders["qty"].rolling(2).mean()
    out = orders[["avg"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    out = orders.pivot_table(index="uid", columns="status", values="qty", aggfunc="sum", fill_value=0).reset_index()
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    out = orders.pivot(index="id", columns="status", values="amt")
  real: "B.BB... .... | B.BB... .... | I.II... ...."
- code: |
    out = orders.melt(id_vars="id", value_vars=["amt", "qty"], var_name="k", value_name="v")[["k", "v"]]
  real: "B..BB.. .... | B..BB.. .... | ...II.. ...."
- code: |
    out = pd.melt(orders.drop(columns=["ts", "note"]), id_vars=["id", "status"])
  real: "BIBIIBB .... | BIBIIBB .... | IIIII.. ...."
- code: |
    out = pd.crosstab(orders.status, orders.uid)
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    out = pd.get_dummies(orders[["id", "status"]], columns=["status"])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders["status"].value_counts().rename_axis("s").reset_index(name="n")
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.value_counts(["uid", "status"]).reset_index()
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    out = orders.merge(users, on="uid", how="left", suffixes=("", "_u"), validate="m:1")[["id", "note", "note_u"]]
  real: "BB....B B..B | BB....B B..B | II....I I..I"
- code: |
    out = orders.merge(users)[["id", "name"]]
  real: "BI....I IB.I | BI....I IB.I | II....I II.I"
- code: |
    m = orders.merge(users[["uid"]], on="uid", how="left", indicator=True)
    out = m[m["_merge"] == "left_only"][["id"]]
  real: "BB..... B... | BB..... B... | II..... I..."
- code: |
    out = orders.join(users.set_index("uid")[["name"]], on="uid")[["id", "name"]]
  real: "BB..... BB.. | BB..... BB.. | II..... II.."
- code: |
    out = orders.set_index("uid")[["qty"]].merge(users.set_index("uid"), left_index=True, right_index=True)[["qty", "region"]]
  real: ".B..B.. B.B. | .B..B.. B.B. | .I..I.. I.I."
- code: |
    out = pd.merge_asof(orders.dropna(subset="qty").sort_values("qty")[["id", "qty"]], users[["uid", "name"]], left_on="qty", right_on="uid")[["id", "name"]]
  real: "B...B.. BB.. | B...B.. BB.. | I...I.. II.."
- code: |
    orders["name"] = orders["uid"].map(users.set_index("uid")["name"])
    out = orders[["name"]]
  real: ".B..... BB.. | .B..... BB.. | .I..... II.."
- code: |
    names = dict(zip(users["uid"], users["region"]))
    out = orders.assign(r=orders.uid.map(names))[["r"]]
  real: ".B..... B.B. | .B..... B.B. | .I..... I.I."
- code: |
    out = orders[orders.uid.isin(users.loc[users.region == "eu", "uid"])][["id"]]
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    out = pd.concat([orders[["uid", "note"]], users], ignore_index=True)[["uid", "name"]]
  real: ".B....B IB.. | .B....B IB.. | .I..... II.."
- code: |
    out = pd.concat([orders[["id"]], orders["qty"].rename("q")], axis=1)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    parts = []
    for s in ("paid", "new"):
        parts.append(orders[orders.status == s][["id", "qty"]])
    out = pd.concat(parts)[["id"]]
  real: "B.B.B.. .... | B.B.B.. .... | I.I.... ...."
- code: |
    orders["band"] = np.where(orders.qty > 2, "big", orders.status)
    out = orders[["band"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    orders["band"] = np.select([orders.qty > 3, orders.amt > 10], ["a", "b"], default="note")
    out = orders[["band"]]
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    orders["band"] = pd.cut(orders["qty"], bins=[0, 2, 9], labels=["lo", "hi"])
    out = orders[["id", "band"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    orders[["first", "rest"]] = orders["note"].str.split(" ", n=1, expand=True)
    out = orders[["first"]]
  real: "......B .... | ......B .... | ......I ...."
- code: |
    orders[["amt", "qty"]] = orders[["amt", "qty"]].fillna(0).astype(int)
    out = orders[["qty"]]
  real: "...BB.. .... | ...BB.. .... | ....I.. ...."
- code: |
    orders["sum"] = orders[["amt", "qty"]].sum(axis=1)
    out = orders[["sum"]]
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    orders.insert(0, "day", pd.to_datetime(orders["ts"]).dt.strftime("%Y-%m-%d"))
    out = orders[["day"]]
  real: ".....B. .... | .....B. .... | .....I. ...."
- code: |
    out = orders.assign(w=orders.note.str.split()).explode("w")[["id"]]
  real: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    out = orders.nlargest(2, "qty")[["id"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders[~orders.duplicated(["uid"], keep="last")][["id"]]
  real: "BB..... .... | BB..... .... | II..... ...."
- code: |
    out = orders.dropna()[["id"]]
  real: "B..I..I .... | B...... .... | IIIIIII ...."
  ours: "BIIIIII .... | BIIIIII .... | IIIIIII ...."
- code: |
    out = orders.replace({"status": {"paid": "done"}})[["id", "status"]]
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    out = orders.replace({np.nan: None})[["id", "amt"]]
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    out = orders.where(pd.notnull(orders), None)[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    limit = users["uid"].max()
    out = orders.query("qty >= @limit and `status` in ['paid', 'void']")[["id"]]
  real: "B.B.B.. B... | B.B.B.. B... | I.I.I.. I..."
- code: |
    out = orders.query("note.str.contains('c', na=False)", engine="python")[["id"]]
  real: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    for _, row in orders.iterrows():
        if row["status"] == "paid":
            print(row.id, row.get("note"))
  real: "B.B...I .... | B.B...I .... | I.I...I ...."
- code: |
    for record in orders.to_dict("records"):
        print(record["id"], record.get("qty", 0))
  real: "B...I.. .... | B...I.. .... | I...I.. ...."
- code: |
    import json
    print(json.dumps(orders[["id", "status"]].to_dict(orient="records")))
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    for a, b in orders[["id", "qty"]].values.tolist():
        print(a)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    rows = [tuple(r) for r in orders.to_numpy()]
    print(rows)
  real: "IIIIIII .... | ....... .... | IIIIIII ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    for id_, uid, *_ in orders.itertuples(index=False):
        print(id_, uid)
  real: "II..... .... | ....... .... | II..... ...."
  ours: "??????? .... | ??????? .... | ??????? ...."
- code: |
    out = pd.DataFrame([{"k": r.id, "v": r.qty * 2} for r in orders.itertuples()])
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = pd.DataFrame({"k": orders["id"], "v": orders["amt"]})[["k"]]
  real: "B..B... .... | B..B... .... | I...... ...."
- code: |
    out = pd.DataFrame(orders, columns=["id", "qty"])
  real: "I...I.. .... | I...I.. .... | I...I.. ...."
- code: |
    if orders.empty:
        raise SystemExit(0)
    print(len(orders), orders.shape[0])
  real: "....... .... | ....... .... | ....... ...."
- code: |
    print(orders.shape)
  real: "IIIIIII .... | ....... .... | ....... ...."
  ours: "IIIIIII .... | IIIIIII .... | ....... ...."
- code: |
    print(list(orders.columns))
  real: "IIIIIII .... | IIIIIII .... | ....... ...."
- code: |
    print(orders.isna().sum())
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    print(orders.describe().loc["mean", "qty"])
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    print(orders.get("note", "none"))
  real: "......I .... | ......I .... | ......I ...."
- code: |
    out = orders[["qty", "amt"]].apply(lambda col: col / col.max())[["qty"]]
  real: "...BB.. .... | ...BB.. .... | ....I.. ...."
- code: |
    out = orders.map(str)[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    orders.loc[orders.amt.isna(), ["amt", "qty"]] = 0
    out = orders[["qty"]]
  real: "...BI.. .... | ...BI.. .... | ...II.. ...."
- code: |
    for i, row in orders.iterrows():
        orders.at[i, "z"] = row["qty"] * 2
    out = orders[["z"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    orders["qty"] += orders["id"]
    out = orders[["qty"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    orders.update(users[["note"]])
    out = orders[["note"]]
  real: "......B ...B | ......B ...B | ......I ...I"
- code: |
    out = orders[["id", "note"]].combine_first(users[["note"]])[["note"]]
  real: "B.....B ...B | B.....B ...B | ......I ...I"
- code: |
    out = orders.set_index("id")[["amt", "qty"]].T
  real: "B..BB.. .... | B..BB.. .... | I..II.. ...."
- code: |
    out = orders.drop(orders[orders.qty > 3].index)[["id"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.set_axis(list("abcdefg"), axis=1)[["a"]]
  real: "BBBBBBB .... | ....... .... | I...... ...."
- code: |
    out = orders[orders.columns.difference(["note", "ts"])]
  real: "IIIII.. .... | IIIIIII .... | IIIII.. ...."
- code: |
    out = orders.sort_values("qty").ffill()[["amt"]].reset_index(drop=True)
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    orders.index = orders["ts"]
    out = orders[["qty"]]
  real: "....BB. .... | ....BB. .... | ....II. ...."
- code: |
    try:
        out = orders[["id", "note"]]
    except KeyError:
        out = orders[["id"]]
  real: "B.....I .... | B.....I .... | I.....I ...."
  ours: "B.....B .... | B.....B .... | I.....I ...."
- code: |
    out = orders.astype({"qty": float}).round({"amt": 1}).convert_dtypes().sample(frac=1, random_state=1)[["id"]]
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    out = orders.sort_values("qty").iloc[:2][["id"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.sort_values("qty")[:2][["id"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.sort_values("qty", ascending=False).merge(users[["uid", "name"]], on="uid").drop_duplicates("name")[["id"]]
  real: "BB..B.. BB.. | BB..B.. BB.. | II..I.. II.."
- code: |
    out = orders.sort_values("qty").sort_values("status", kind="stable").head(1)[["id"]]
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    print(orders.sort_values("qty")["id"].iloc[-1])
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    print(orders.set_index("id")["qty"].idxmax())
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    print(orders.set_index("id").loc[3, "qty"] if 3 in orders["id"].values else None)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    print(users.set_index("uid")["name"].to_dict())
  real: "....... BB.. | ....... BB.. | ....... II.."
- code: |
    print(users.set_index("name")["uid"])
  real: "....... BB.. | ....... BB.. | ....... II.."
- code: |
    for name, total in orders.groupby("status")["qty"].sum().items():
        print(name, total)
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby("status").agg(**{"top": ("qty", "max")})
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby("uid").first()[["status"]]
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    out = orders.groupby("uid")["status"].agg(",".join).to_frame()
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    out = orders.groupby("uid")["qty"].apply(list).reset_index()
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    out = orders.groupby("uid").agg(n=("id", lambda s: (orders.loc[s.index, "qty"] > 1).sum()))
  real: "BB..B.. .... | BB..B.. .... | .I..I.. ...."
  ours: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    out = orders.groupby("uid").apply(lambda g: g.nlargest(1, "qty")).reset_index(drop=True)[["id"]]
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    orders["r"] = orders.groupby("uid")["qty"].rolling(2).sum().reset_index(level=0, drop=True)
    out = orders[["r"]]
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    orders["share"] = orders["qty"] / orders.groupby("status")["qty"].transform("sum")
    out = orders[["share"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby("status").size().to_frame("n")[["n"]]
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.groupby("status")["qty"].sum().to_frame("n").reset_index()[["n"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby("status")["qty"].sum().reset_index(name="n").query("n > 3")
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.groupby("status")["qty"].sum().sort_values().head(1).reset_index()[["status"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = (orders.groupby("uid")["amt"].sum() / orders.groupby("uid")["qty"].sum()).rename("r").reset_index()
  real: ".B.BB.. .... | .B.BB.. .... | .I.II.. ...."
- code: |
    g = orders.groupby("uid").agg({"qty": ["min", "max"], "amt": ["sum"]}).reset_index()
    g.columns = ["uid", "lo", "hi", "total"]
    out = g[["total"]]
  real: ".B.BB.. .... | .B.BB.. .... | .I.I... ...."
- code: |
    g = orders.groupby("uid").agg({"qty": ["min", "max"], "amt": ["sum"]})
    g.columns = [f"{a}_{b}" for a, b in g.columns.values]
    out = g[["amt_sum"]]
  real: ".B.BB.. .... | .B.BB.. .... | .I.I... ...."
- code: |
    out = orders[users.columns.intersection(orders.columns)]
  real: ".I....I I..I | .I....I I..I | .I....I ...."
  ours: "??????? IIII | ??????? IIII | ??????? ...."
- code: |
    out = pd.concat([users, orders.rename(columns={"status": "name"}).assign(region="x")[users.columns]])
  real: ".BB...B IIII | .BB...B BBBB | .II...I IIII"
- code: |
    out = orders.drop(columns=[c for c in orders.columns if c.startswith("n")])
  real: "IIIIII. .... | IIIIIII .... | IIIIII. ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    out = orders[[c for c in orders.columns if c.endswith("id")]]
  real: "II..... .... | II..... .... | II..... ...."
- code: |
    out = orders[[c for c in orders if "t" not in c]]
  real: "II..... .... | IIIIIII .... | II..... ...."
- code: |
    keep = list(orders.columns)
    keep.remove("note")
    out = orders[keep]
  real: "IIIIIIB .... | IIIIIIB .... | IIIIII. ...."
- code: |
    out = orders[["id"] + [c for c in orders.columns if c not in ["id", "ts"]]]
  real: "BIIII.I .... | BIIIIII .... | IIIII.I ...."
- code: |
    print(", ".join(orders.columns))
  real: "IIIIIII .... | IIIIIII .... | ....... ...."
- code: |
    for c in orders.columns:
        print(c, orders[c].nunique())
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    for c in orders.columns:
        if c in ("amt", "qty"):
            orders[c] = orders[c] * 2
        else:
            orders[c] = None
    out = orders[["qty", "status"]]
  real: "..B.B.. .... | ..B.B.. .... | ....I.. ...."
  ours: "IIBIBII .... | IIBIBII .... | ..I.I.. ...."
- code: |
    for c in ["amt", "qty"]:
        if c in orders.columns:
            orders[c] = orders[c].fillna(0)
    out = orders[["id", "amt"]]
  real: "B..B... .... | B..B... .... | I..I... ...."
  ours: "B..II.. .... | B..II.. .... | I..II.. ...."
- code: |
    if not all(c in orders.columns for c in ["amt", "qty"]):
        raise ValueError("missing")
    out = orders[["id"]]
  real: "B..BB.. .... | B..BB.. .... | I...... ...."
- code: |
    if "legacy" in orders.columns:
        raise ValueError("old layout")
    out = orders[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    if "amt" not in orders.columns and "qty" not in orders.columns:
        raise ValueError("no measure")
    out = orders[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
  ours: "B..II.. .... | B..II.. .... | I..II.. ...."
- code: |
    orders.columns = [c.strip().lower().replace(" ", "_") for c in orders.columns]
    out = orders[["qty"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    orders["amt"] = orders["amt"].fillna(orders["qty"])
    out = orders[["amt"]]
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    out = orders.fillna({"amt": orders["qty"].mean()})[["amt"]]
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    orders["status"] = orders["status"].where(orders["qty"] > 2, orders["note"])
    out = orders[["status"]]
  real: "..B.B.B .... | ..B.B.B .... | ..I.I.I ...."
- code: |
    mask = (orders.qty > 1) & orders.note.notna()
    orders.loc[mask, "status"] = orders.loc[mask, "note"]
    out = orders[["status"]]
  real: "..I.B.B .... | ..I.B.B .... | ..I.I.I ...."
- code: |
    orders["k"] = orders[["status", "note"]].astype(str).agg(lambda r: "-".join(map(str, r)), axis=1)
    out = orders[["k"]]
  real: "..B...B .... | ..B...B .... | ..I...I ...."
- code: |
    orders["k"] = [f"{s}{q}" for s, q in zip(orders.status, orders.qty)]
    out = orders[["k"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    orders["k"] = orders["status"].map(lambda s: s[:1]) + orders["qty"].astype(str)
    out = orders[["k"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    def label(row):
        big = row["qty"] > 2
        if big:
            return "big"
        return row["status"] if row["uid"] > 1 else "own"
    orders["k"] = orders.apply(label, axis=1)
    out = orders[["k"]]
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    orders[["a", "b"]] = orders.apply(lambda r: pd.Series({"a": r.qty, "b": r.status}), axis=1)
    out = orders[["a", "b"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    def shape(**fields):
        return fields["qty"]
    print([shape(**row) for row in orders.to_dict("records")])
  real: "....B.. .... | ....B.. .... | ....I.. ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    print(["{id}: {status}".format(**row) for row in orders.to_dict("records")])
  real: "B.B.... .... | B.B.... .... | I.I.... ...."
- code: |
    rows = []
    for _, r in orders.iterrows():
        if r["qty"] > 2:
            rows.append({"id": r["id"]})
    out = pd.DataFrame(rows)
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    totals = {}
    for r in orders.itertuples():
        totals[r.status] = totals.get(r.status, 0) + r.qty
    out = pd.DataFrame(list(totals.items()), columns=["s", "n"])
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    frames = {"o": orders, "u": users}
    out = frames["o"].merge(frames["u"], on="uid")[["name"]]
  real: ".B..... BB.. | .B..... BB.. | .I..... II.."
- code: |
    from functools import reduce
    parts = [orders[["id", c]] for c in ("amt", "qty")]
    out = reduce(lambda a, b: pd.merge(a, b, on="id"), parts)[["qty"]]
  real: "B..BB.. .... | B..BB.. .... | I...I.. ...."
- code: |
    out = orders.merge(users, "left", "uid")[["id", "region"]]
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    out = orders[["id"]].assign(u=users["name"])
  real: "B...... .B.. | B...... .B.. | I...... .I.."
- code: |
    out = orders[orders["ts"].between("2024-01-01", "2024-02-02")].id.to_frame()
  real: "B....B. .... | B....B. .... | I....I. ...."
- code: |
    out = orders.loc[orders["qty"].idxmax()].to_frame()
  real: "IIIIBII .... | IIIIBII .... | IIIIIII ...."
- code: |
    print(orders[["id", "qty"]].set_index("id").to_dict()["qty"])
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    print(orders.to_json(orient="records", date_format="iso"))
  real: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    print(orders[["status", "qty"]].to_markdown() if False else orders[["status"]].to_string())
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    out = orders.dropna(axis=1, how="all")[["id", "qty"]]
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    out = orders.groupby("status").qty.describe()[["mean"]]
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    out = orders.assign(**{f"{c}_2": orders[c] * 2 for c in ("amt", "qty")})[["qty_2"]]
  real: "...BB.. .... | ...BB.. .... | ....I.. ...."
- code: |
    out = pd.json_normalize(orders.to_dict("records"))[["qty"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    out = orders.eval("amt * qty").to_frame("v")
  real: "...BB.. .... | ...BB.. .... | ...II.. ...."
- code: |
    out = orders.set_index(["uid", "id"])["qty"].unstack()
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    out = orders.drop_duplicates(["uid"]).set_index("uid").join(users.set_index("uid"), rsuffix="_u")[["qty", "name"]]
  real: ".B..B.. BB.. | .B..B.. BB.. | .I..I.. II.."
