# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
library: pandas
data: shop
needs: [scikit-learn]
jobs:
- code: |
    from sklearn.linear_model import LinearRegression
    FEATURES = ["uid", "id"]
    model = LinearRegression().fit(orders[FEATURES], orders["qty"])
    orders["p"] = model.predict(orders[FEATURES]).round(3)
    out = orders[["p"]]
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import train_test_split
    X, y = orders.drop(columns=["qty", "status", "note", "ts"]).fillna(0), orders["qty"]
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    print(LinearRegression().fit(X_train, y_train).predict(X_test).round(3))
  real: "IIBIBBB .... | ..B.BBB .... | II.II.. ...."
  ours: "IIBIBBB .... | IIBIBBB .... | II.II.. ...."
- code: |
    from sklearn.linear_model import LinearRegression
    from sklearn.model_selection import train_test_split
    train, test = train_test_split(orders, test_size=2, random_state=0)
    model = LinearRegression().fit(train[["uid"]], train.qty)
    print(round(model.score(test[["uid"]], test.qty), 3))
  real: ".B..B.. .... | .B..B.. .... | .I..I.. ...."
- code: |
    from sklearn.compose import ColumnTransformer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    prep = ColumnTransformer([("cat", OneHotEncoder(), ["status"]), ("num", StandardScaler(), ["uid"])])
    model = Pipeline([("prep", prep), ("fit", Ridge())]).fit(orders, orders["qty"])
    print(model.predict(orders).round(3))
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OrdinalEncoder
    print(make_column_transformer((OrdinalEncoder(), ["status", "uid"])).fit_transform(orders))
  real: ".BB.... .... | .BB.... .... | .II.... ...."
- code: |
    from sklearn.preprocessing import StandardScaler
    orders[["a", "b"]] = StandardScaler().fit_transform(orders[["uid", "qty"]])
    out = orders[["id", "b"]]
  real: "BB..B.. .... | BB..B.. .... | I...I.. ...."
  ours: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    from sklearn.preprocessing import LabelEncoder
    orders["code"] = LabelEncoder().fit_transform(orders["status"])
    out = orders[["code"]]
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    from sklearn.linear_model import Ridge
    y = orders.pop("qty")
    print(Ridge().fit(orders[["id", "uid"]].values, y.values).coef_.round(3))
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    from sklearn.model_selection import train_test_split
    train, _ = train_test_split(orders.dropna(subset="amt"), train_size=3, random_state=0)
    out = train[["id"]]
  real: "B..B... .... | B..B... .... | I..I... ...."
