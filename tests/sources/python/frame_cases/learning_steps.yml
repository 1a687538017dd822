# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for dropping each column of t (k, a, b, s) and u (k, j, b, c).
library: pandas
data: small
needs: [scikit-learn, statsmodels, matplotlib, plotly, seaborn]
jobs:
- code: |
    from sklearn.compose import make_column_transformer as pick
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    both = make_union(pick(("passthrough", ["k"])), pick(("passthrough", ["j"])))
    print(make_pipeline(both, Ridge()).fit(u, u.c).predict(u))
  real: ".... BB.B"
- code: |
    from sklearn.compose import make_column_transformer as pick
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.base import BaseEstimator, TransformerMixin
    class Scale(BaseEstimator, TransformerMixin):
        def fit(self, X, y=None):
            return self
        def transform(self, X):
            return X.assign(k=X["k"] * X["j"])
    print(make_pipeline(Scale(), pick(("passthrough", ["k"])), Ridge()).fit(u, u.c).predict(u))
  real: ".... BB.B"
- code: |
    from sklearn.compose import make_column_transformer as pick
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import FunctionTransformer
    add = FunctionTransformer(lambda X: X.assign(z=X.j * 2))
    print(make_pipeline(add, pick(("passthrough", ["z"])), Ridge()).fit(u, u.c).predict(u))
  real: ".... .B.B"
- code: |
    from sklearn.compose import make_column_transformer as pick
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.model_selection import cross_val_predict
    print(cross_val_predict(make_pipeline(pick(("passthrough", ["k"])), Ridge()), t, t.b, cv=2))
  real: "B.B. ...."
- code: |
    from sklearn.model_selection import KFold
    for train, test in KFold(2).split(t):
        print(t.iloc[train]["b"].sum())
  real: "..B. ...."
- code: |
    import statsmodels.formula.api as smf
    print(smf.gee("b ~ k", "s", t).fit().params)
  real: "B.BB ...."
- code: |
    import statsmodels.formula.api as smf
    print(smf.mixedlm("b ~ k", data=t, groups="s").exog)
  real: "B.BB ...."
- code: |
    t.plot(x="k", y="b", title="a")
  real: "B.B. ...."
- code: |
    t.plot.scatter("k", "b")
  real: "B.B. ...."
- code: |
    t.boxplot(column="b", by="s")
  real: "..BB ...."
- code: |
    import plotly.express as px
    px.bar(t, "k", "b", color="s")
  real: "B.BB ...."
- code: |
    import seaborn as sns
    sns.barplot(data=t, x="k", y="b", color="red")
  real: "B.B. ...."
- code: |
    import seaborn as sns
    print(sns.pairplot(t, hue="s").x_vars)
  real: "IIIB ...."
