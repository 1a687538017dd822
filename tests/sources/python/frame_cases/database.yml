# `real` is what the library did, and `frame_cases.py` writes it. B: it fails. I: its output differs. A dot: neither.
# A letter stands for each column of orders (id, uid, status, amt, qty, ts, note) and users (uid, name, region, note),
# as it is dropped | renamed | given other values. `ours` is there where we say something else.
library: database
data: shop
preludes:
  models: |
    class Base(orm.DeclarativeBase):
        __table_args__ = {"schema": "raw"}
    class User(Base):
        __tablename__ = "users"
        uid: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        name: orm.Mapped[str]
        region: orm.Mapped[str | None]
    class Order(Base):
        __tablename__ = "orders"
        id = sa.Column(sa.Integer, primary_key=True)
        uid = sa.Column(sa.ForeignKey("raw.users.uid"))
        status = sa.Column(sa.Text)
        qty = sa.Column(sa.Integer)
        user = orm.relationship("User")
jobs:
- code: |
    cur = conn.cursor()
    cur.execute("select * from raw.orders")
    names = [d[0] for d in cur.description]
    for row in cur.fetchall():
        record = dict(zip(names, row))
        print(record["id"], record["qty"])
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    cur = conn.execute("select * from raw.orders")
    out = pd.DataFrame(cur.fetchall(), columns=[c[0] for c in cur.description])[["id", "amt"]]
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    out = pd.DataFrame(conn.execute("select id, qty, note from raw.orders").fetchall(), columns=["a", "b", "c"])[["b"]]
  real: "B...B.B .... | B...B.B .... | ....I.. ...."
- code: |
    import sqlite3
    conn.row_factory = sqlite3.Row
    for row in conn.execute("select * from raw.orders"):
        print(row["status"])
  real: "..B.... .... | ..B.... .... | ..I.... ...."
- code: |
    cur = conn.execute("select * from raw.orders")
    while rows := cur.fetchmany(2):
        for row in rows:
            print(row[2])
  real: "III.... .... | ....... .... | ..I.... ...."
- code: |
    (n,) = conn.execute("select count(*) from raw.orders where qty > ?", (1,)).fetchone()
    print(n)
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    import csv, sys
    cur = conn.execute("select * from raw.orders")
    csv.writer(sys.stdout).writerows(cur)
  real: "IIIIIII .... | ....... .... | IIIIIII ...."
  ours: "IIIIIII .... | IIIIIII .... | IIIIIII ...."
- code: |
    from collections import namedtuple
    User = namedtuple("User", "uid name region note")
    for user in map(User._make, conn.execute("select * from raw.users")):
        print(user.name)
  real: "....... BBBB | ....... .... | ....... .I.."
  ours: "....... BBBB | ....... .... | ....... IIII"
- code: |
    from dataclasses import dataclass
    @dataclass
    class User:
        uid: int
        name: str
        region: str
        note: str
    print([User(*row).name for row in conn.execute("select * from raw.users").fetchall()])
  real: "....... BBBB | ....... .... | ....... .I.."
  ours: "....... BBBB | ....... .... | ....... IIII"
- code: |
    from contextlib import closing
    with closing(conn.cursor()) as cur:
        cur.executemany("insert into raw.users (uid, name) values (?, ?)", [(9, "x")])
        cur.executescript("update raw.users set region = 'eu' where uid = 9;")
  real: "....... BBB. | ....... BBB. | ....... ...."
  ours: "....... BBB. | ....... BBB. | ....... I..."
- code: |
    conn.execute("insert into raw.users values (?, ?, ?, ?)", (9, "x", "eu", None))
  real: "....... BBBB | ....... .... | ....... ...."
- code: |
    record = {"uid": 9, "name": "x"}
    conn.execute(f"insert into raw.users ({', '.join(record)}) values ({', '.join('?' for _ in record)})", list(record.values()))
  real: "....... BB.. | ....... BB.. | ....... ...."
- code: |
    for (uid,) in conn.execute("select uid from raw.users where region = 'eu'").fetchall():
        print(conn.execute("select sum(qty) from raw.orders where uid = ?", [uid]).fetchone()[0])
  real: ".B..B.. B.B. | .B..B.. B.B. | .I..I.. I.I."
- code: |
    print(dict(conn.execute("select uid, name from raw.users")))
  real: "....... BB.. | ....... BB.. | ....... II.."
- code: |
    for chunk in pd.read_sql("select * from raw.orders", conn, chunksize=2):
        print(chunk["qty"].sum())
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    out = pd.concat(pd.read_sql_query(sa.text("select * from raw.orders"), engine, chunksize=4))[["id"]]
  real: "B...... .... | B...... .... | I...... ...."
- code: |
    out = pd.read_sql("select * from raw.orders", engine, index_col="id", parse_dates=["ts"], dtype={"qty": "float"})[["amt"]]
  real: "B..BB.. .... | B..BB.. .... | I..I... ...."
- code: |
    pd.DataFrame({"uid": [9], "name": ["x"]}).to_sql("users", engine, schema="raw", if_exists="append", index=False)
  real: "....... BB.. | ....... BB.. | ....... ...."
- code: |
    with engine.connect() as c:
        for row in c.execute(sa.text("select * from raw.orders where qty > :q"), {"q": 1}).mappings():
            print(row["status"])
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    with engine.begin() as c:
        print(c.execute(sa.text("select * from raw.orders")).scalars().all())
  real: "I...... .... | ....... .... | I...... ...."
- code: |
    with engine.connect() as c:
        result = c.exec_driver_sql("select * from raw.orders")
        out = pd.DataFrame(result.fetchall(), columns=result.keys())[["qty"]]
  real: "....B.. .... | ....B.. .... | ....I.. ...."
- code: |
    with engine.connect() as c:
        print([r._mapping["qty"] + r.id for r in c.execute(sa.text("select * from raw.orders"))])
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    t = sa.Table("orders", sa.MetaData(), schema="raw", autoload_with=engine)
    q = sa.select(t.c.uid, sa.func.sum(t.c["qty"]).label("q")).where(t.c.status.in_(["paid"])).group_by(t.c.uid).order_by(sa.desc("q"))
    out = pd.read_sql(q, engine)
  real: ".BB.B.. .... | .BB.B.. .... | .II.I.. ...."
- code: |
    meta = sa.MetaData(schema="raw")
    meta.reflect(engine)
    t = meta.tables["raw.orders"]
    with engine.connect() as c:
        print([r.status for r in c.execute(t.select().where(t.c.qty > 1))])
  real: "..B.B.. .... | ..B.B.. .... | ..I.I.. ...."
- code: |
    t = sa.table("orders", sa.column("id"), sa.column("amt"), sa.column("qty"), schema="raw")
    with engine.connect() as c:
        print(c.execute(sa.select(t.c.id).where(t.c.amt > 5)).all())
  real: "B..B... .... | B..B... .... | I..I... ...."
- code: |
    meta = sa.MetaData(schema="raw")
    o, u = (sa.Table(n, meta, autoload_with=engine) for n in ("orders", "users"))
    totals = sa.select(o.c.uid, sa.func.max(o.c.qty).label("top")).group_by(o.c.uid).cte("totals")
    with engine.connect() as c:
        print(c.execute(sa.select(u.c.name, totals.c.top).join_from(u, totals, u.c.uid == totals.c.uid)).all())
  real: ".B..B.. BB.. | .B..B.. BB.. | .I..I.. II.."
- code: |
    u = sa.Table("users", sa.MetaData(), schema="raw", autoload_with=engine)
    with engine.begin() as c:
        c.execute(u.insert(), [{"uid": 8}])
        c.execute(sa.update(u).where(u.c.uid == 8).values(region="eu"))
  real: "....... B.B. | ....... B.B. | ....... ...."
  ours: "....... B.B. | ....... B.B. | ....... I..."
- code: |
    t = sa.Table("orders", sa.MetaData(), sa.Column("id", sa.Integer), sa.Column("qty", sa.Integer), schema="raw")
    with engine.connect() as c:
        print([r.id for r in c.execute(sa.select(t))])
  real: "B...B.. .... | B...B.. .... | I...... ...."
- code: |
    with orm.Session(engine) as s:
        print([o.status for o in s.scalars(sa.select(Order).where(Order.qty > 1))])
  after: models
  real: "BBB.B.. .... | BBB.B.. .... | I.I.I.. ...."
- code: |
    s = orm.sessionmaker(bind=engine)()
    print(s.query(Order.uid, sa.func.count(Order.id)).filter_by(status="paid").group_by(Order.uid).all())
  after: models
  real: "BBB.... .... | BBB.... .... | III.... ...."
- code: |
    with orm.Session(engine) as s:
        print(s.query(User.name, Order.qty).join(Order).all())
  after: models
  real: ".B..B.. BB.. | .B..B.. BB.. | .I..I.. II.."
- code: |
    with orm.Session(engine) as s:
        print(s.get(Order, 1).user.name)
  after: models
  real: "BBB.B.. BBB. | BBB.B.. BBB. | II..... II.."
- code: |
    with orm.Session(engine) as s:
        print(s.execute(sa.select(Order.id).join(Order.user).where(User.region == "eu")).all())
  after: models
  real: "BB..... B.B. | BB..... B.B. | II..... I.I."
- code: |
    with orm.Session(engine) as s:
        s.add(User(uid=9, name="x"))
        s.commit()
  after: models
  real: "....... BBB. | ....... BBB. | ....... ...."
- code: |
    with orm.Session(engine) as s:
        s.query(Order).filter(Order.qty > 3).update({"status": "big"}, synchronize_session=False)
        s.execute(sa.delete(User).where(User.region.is_(None)))
  after: models
  real: "..B.B.. ..B. | ..B.B.. ..B. | ....... ...."
  ours: "..B.B.. ..B. | ..B.B.. ..B. | ....I.. ..I."
- code: |
    with orm.Session(engine) as s:
        print([o.qty for o in s.query(Order).options(orm.load_only(Order.qty))])
  after: models
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    with orm.Session(engine) as s:
        print(s.query(Order).with_entities(Order.qty).order_by(Order.id.desc()).first())
  after: models
  real: "B...B.. .... | B...B.. .... | I...I.. ...."
- code: |
    with orm.Session(engine) as s:
        out = pd.read_sql(s.query(Order.id, Order.qty).statement, s.bind)[["qty"]]
  after: models
  real: "B...B.. .... | B...B.. .... | ....I.. ...."
- code: |
    other = orm.aliased(Order)
    with orm.Session(engine) as s:
        print(s.query(Order.id).filter(sa.exists().where(other.uid == Order.uid, other.qty > Order.qty)).all())
  after: models
  real: "BB..B.. .... | BB..B.. .... | II..I.. ...."
- code: |
    with orm.Session(engine) as s:
        print(s.scalar(sa.select(sa.func.count()).select_from(Order).where(sa.text("amt > 10"))))
  after: models
  real: "...B... .... | ...B... .... | ...I... ...."
- code: |
    with orm.Session(engine) as s:
        s.bulk_insert_mappings(User, [{"uid": 9, "name": "x", "region": "eu"}])
  after: models
  real: "....... BBB. | ....... BBB. | ....... ...."
