# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
library: database
data: shop
needs: [django, flask-sqlalchemy, sqlmodel, duckdb]
preludes:
  django: |
    import django
    from django.apps import apps
    from django.conf import settings
    from django.db import connection, models
    import sys, types
    if not settings.configured:
        sys.modules["shop"] = types.ModuleType("shop"); sys.modules["shop"].__path__ = ["."]
        settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
        django.setup()
    apps.all_models["shop"].clear(); connection.ensure_connection(); connection.connection = conn; conn.isolation_level = None
    class User(models.Model):
        uid = models.IntegerField(primary_key=True)
        name = models.TextField()
        region = models.TextField(null=True)
        class Meta:
            app_label, db_table = "shop", '"raw"."users"'
    class Order(models.Model):
        user = models.ForeignKey(User, models.DO_NOTHING, db_column="uid", related_name="orders")
        status = models.TextField()
        qty = models.IntegerField()
        class Meta:
            app_label, db_table = "shop", '"raw"."orders"'
        @property
        def doubled(self):
            return self.qty * 2
  flask: |
    from flask import Flask
    from flask_sqlalchemy import SQLAlchemy
    app = Flask("shop")
    app.config["SQLALCHEMY_DATABASE_URI"] = "sqlite://"
    db = SQLAlchemy(app, engine_options={"creator": lambda: conn})
    app.app_context().push()
    class User(db.Model):
        __tablename__, __table_args__ = "users", {"schema": "raw"}
        uid = db.Column(db.Integer, primary_key=True)
        name = db.Column(db.Text)
        region = db.Column(db.Text)
        orders = db.relationship("Order", backref="user")
    class Order(db.Model):
        __tablename__, __table_args__ = "orders", {"schema": "raw"}
        id = db.Column(db.Integer, primary_key=True)
        uid = db.Column(db.ForeignKey("raw.users.uid"))
        status = db.Column(db.Text)
        qty = db.Column(db.Integer)
jobs:
- code: |
    print([o.status for o in Order.objects.filter(qty__gt=1).order_by("-id")])
  after: django
  real: "BBB.B.. .... | BBB.B.. .... | I.I.I.. ...."
- code: |
    print(list(Order.objects.filter(user__region="eu").values_list("id", flat=True)))
  after: django
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    for row in Order.objects.values("status").annotate(total=models.Sum("qty")).order_by("status"):
        print(row["status"], row["total"])
  after: django
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    print(Order.objects.exclude(models.Q(status="void") | models.Q(qty__lt=models.F("id"))).count())
  after: django
  real: "B.B.B.. .... | B.B.B.. .... | I...I.. ...."
  ours: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    print(Order.objects.aggregate(top=models.Max("qty"))["top"])
  after: django
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    Order.objects.filter(status="new").update(qty=models.F("qty") + 1)
  after: django
  real: "..B.B.. .... | ..B.B.. .... | ....... ...."
  ours: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    print(Order.objects.get(pk=3).user.name)
  after: django
  real: "BBB.B.. BBB. | BBB.B.. BBB. | II..... II.."
- code: |
    print([(u.name, u.n) for u in User.objects.annotate(n=models.Count("orders"))])
  after: django
  real: "BB..... BBB. | BB..... BBB. | II..... II.."
- code: |
    print([list(u.orders.values_list("qty")) for u in User.objects.only("uid")])
  after: django
  real: ".B..B.. B... | .B..B.. B... | .I..I.. I..."
- code: |
    User.objects.create(uid=9, name="x")
  after: django
  real: "....... BBB. | ....... BBB. | ....... ...."
- code: |
    User(uid=9, name="x").save()
  after: django
  real: "....... BBB. | ....... BBB. | ....... ...."
- code: |
    print([o.doubled for o in Order.objects.all()])
  after: django
  real: "BBB.B.. .... | BBB.B.. .... | ....I.. ...."
- code: |
    with connection.cursor() as cur:
        cur.execute("select note from raw.orders")
        print(cur.fetchall())
  after: django
  real: "......B .... | ......B .... | ......I ...."
- code: |
    out = pd.DataFrame(list(Order.objects.values("id", "user__name")))[["id"]]
  after: django
  real: "BB..... BB.. | BB..... BB.. | II..... I..."
- code: |
    print([o.id for o in Order.query.filter_by(status="paid").all()])
  after: flask
  real: "BBB.B.. .... | BBB.B.. .... | I.I.... ...."
- code: |
    print(db.session.query(db.func.sum(Order.qty)).filter(Order.status != "void").scalar())
  after: flask
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    print([u.name for u in db.session.execute(db.select(User).order_by(User.region)).scalars()])
  after: flask
  real: "....... BBB. | ....... BBB. | ....... III."
- code: |
    print([sum(o.qty for o in u.orders) for u in User.query])
  after: flask
  real: "BBB.B.. BBB. | BBB.B.. BBB. | II..I.. I..."
- code: |
    print(db.get_or_404(Order, 1).user.name)
  after: flask
  real: "BBB.B.. BBB. | BBB.B.. BBB. | II..... II.."
- code: |
    db.session.add(User(uid=9, name="x"))
    db.session.commit()
  after: flask
  real: "....... BBB. | ....... BBB. | ....... ...."
- code: |
    for order, name in db.session.query(Order, User.name).join(User):
        print(order.qty, name)
  after: flask
  real: "BBB.B.. BB.. | BBB.B.. BB.. | II..I.. II.."
- code: |
    from sqlmodel import Field, Session, SQLModel, select
    SQLModel.metadata.clear()  # It maps users.
    class Users(SQLModel, table=True):
        __table_args__ = {"schema": "raw"}
        uid: int | None = Field(default=None, primary_key=True)
        name: str
        region: str | None = None
    with Session(engine) as s:
        print([u.name for u in s.exec(select(Users).where(Users.region == "eu"))])
  real: "....... BBB. | ....... BBB. | ....... III."
- code: |
    import duckdb
    orders = pd.read_sql("select * from raw.orders", conn)
    out = duckdb.sql("select status, sum(qty) as q from orders group by 1 order by 1").df()
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    import duckdb
    con = duckdb.connect()
    con.register("o", pd.read_sql("select * from raw.orders", conn))
    print(con.execute("select max(qty) from o where status = ?", ["paid"]).fetchone()[0])
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    import duckdb
    rel = duckdb.from_df(pd.read_sql("select * from raw.orders", conn))
    print(rel.filter("qty > 1").project("id, status").order("id").fetchall())
  real: "B.B.B.. .... | B.B.B.. .... | I.I.I.. ...."
- code: |
    import duckdb
    orders = pd.read_sql("select * from raw.orders", conn)
    duckdb.sql("select * exclude (note) from orders").create_view("v")
    print(duckdb.sql("select sum(qty) from v").fetchall())
  real: "....B.B .... | ....B.B .... | ....I.. ...."
