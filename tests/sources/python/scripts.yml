# Each case also has raw.orders (id, status, amount, note), raw.people (id, name), and `con` and `run` from db.py.
# `drop` has the verdict on job.py for each of status, amount, note and name that is not safe; with a 2, on job2.py.
# They are what running the scripts on DuckDB gave, with each option that they take. Those with a framework or a
# private library are reasoned, and `unknown` stands where only the run knows.

implicit concatenation and plus:
  job.py: |
    T = "raw" "." "orders"
    run("select " + "amount" + " from " + T)
  drop: {amount: breaking}

nested f-string with a join:
  job.py: |
    COLS = ("id", "amount")
    run(f"select {', '.join(f'o.{c}' for c in COLS)} from raw.orders o")
  drop: {amount: breaking}

format spec and repr:
  job.py: |
    n = 5
    run(f"select id from raw.orders where status = {'paid'!r} and amount > {n:03d}")
  drop: {status: breaking, amount: breaking}

format with keywords from a dict:
  job.py: |
    p = dict(col="amount", table="raw.orders")
    run("select {col} from {table}".format(**p))
  drop: {amount: breaking}

format_map and vars:
  job.py: |
    class C: pass
    c = C(); c.col = "note"
    run("select {col} from raw.orders".format_map(vars(c)))
  drop: {note: breaking}

format with locals:
  job.py: |
    def go():
        col = "amount"
        run("select {col} from raw.orders".format(**locals()))
    go()
  drop: {amount: breaking}

format with attribute and index fields:
  job.py: |
    from types import SimpleNamespace
    c = SimpleNamespace(t="raw.orders", cols=["id", "note"])
    run("select {0.cols[1]} from {0.t}".format(c))
  drop: {note: breaking}

percent with a mapping:
  job.py: |
    run("select %(c)s from %(t)s" % {"c": "status", "t": "raw.orders"})
  drop: {status: breaking}

replace of home-made markers:
  job.py: |
    run("select <COL> from $S.orders".replace("<COL>", "amount").replace("$S", "raw"))
  drop: {amount: breaking}

replace in a loop:
  job.py: |
    sql = "select @a, @b from raw.orders"
    for k, v in {"@a": "id", "@b": "note"}.items():
        sql = sql.replace(k, v)
    run(sql)
  drop: {note: breaking}

re.sub on a template:
  job.py: |
    import re
    run(re.sub(r"\$\{(\w+)\}", lambda m: {"c": "amount"}[m.group(1)], "select ${c} from raw.orders"))
  drop: {amount: breaking}

re.sub strips comments:
  job.py: |
    import re
    run(re.sub(r"--.*", "", "select amount -- , note\nfrom raw.orders"))
  drop: {amount: breaking}

dedent, cleandoc and strip:
  job.py: |
    import textwrap, inspect
    run(textwrap.dedent("""\
        select amount
        from raw.orders;""").strip().rstrip(";"))
    run(inspect.cleandoc("select name from raw.people"))
  drop: {amount: breaking, name: breaking}

safe_substitute twice:
  job.py: |
    from string import Template
    run(Template(Template("select $c from $t").safe_substitute(c="note")).substitute(t="raw.orders"))
  drop: {note: breaking}

split, slice and case:
  job.py: |
    cols = "ID STATUS AMOUNT NOTE".lower().split()[1:-1]
    run(f"select {','.join(cols)} from raw.orders")
  drop: {status: breaking, amount: breaking}

partition and removeprefix:
  job.py: |
    s, _, t = "raw:stg_orders".partition(":")
    run(f"select note from {s}.{t.removeprefix('stg_')}")
  drop: {note: breaking}

bytes decoded:
  job.py: |
    run(b"select amount from raw.orders".decode("utf-8"))
  drop: {amount: breaking}

StringIO builder:
  job.py: |
    import io
    b = io.StringIO()
    b.write("select id")
    b.write(", amount")
    print(" from raw.orders", file=b)
    run(b.getvalue())
  drop: {amount: breaking}

walrus:
  job.py: |
    if (t := {"o": "raw.orders"}.get("o")):
        run(f"select note from {t}")
  drop: {note: breaking}

date in the text:
  job.py: |
    from datetime import date, timedelta
    d = date.today() - timedelta(days=1)
    run(f"select amount from raw.orders where note <> '{d:%Y-%m-%d}'")
  drop: {amount: breaking, note: breaking}

placeholders for an in list:
  job.py: |
    ids = [int(x) for x in sys.stdin.read().split()] or [1]
    print(con.execute(f"select amount from raw.orders where id in ({','.join('?' * len(ids))})", ids).fetchall())
  drop: {amount: breaking}

an in list from an earlier query:
  job.py: |
    ids = [r[0] for r in con.execute("select id from raw.people").fetchall()]
    run(f"select amount from raw.orders where id in ({', '.join(map(str, ids))})")
  drop: {amount: breaking}

an in list as a tuple:
  job.py: |
    ids = tuple(r[0] for r in con.execute("select id from raw.people").fetchall())
    run(f"select amount from raw.orders where id in {ids}")
  drop: {amount: breaking}

a watermark from an earlier query:
  job.py: |
    (last,) = con.execute("select min(id) from raw.people").fetchone()
    run(f"select status from raw.orders where id > {last} limit {last + 9}")
  drop: {status: breaking}

set difference of columns:
  job.py: |
    cols = sorted({"id", "amount", "note"} - {"note"})
    run(f"select {', '.join(cols)} from raw.orders")
  drop: {amount: breaking}

dict union:
  job.py: |
    cfg = {"col": "note", "t": "raw.orders"} | {"col": "amount"}
    run("select {col} from {t}".format(**cfg))
  drop: {amount: breaking}

star unpacking:
  job.py: |
    first, *rest = ["note", "id", "amount"]
    run(f"select {', '.join(rest)} from raw.orders")
  drop: {amount: breaking}

relative import in a package:
  job.py: |
    from etl.steps.load import main
    main()
  etl/__init__.py: |
    SCHEMA = "raw"
  etl/steps/__init__.py: ""
  etl/steps/load.py: |
    from .. import SCHEMA
    from . import names
    from db import run
    def main(): run(f"select {names.COL} from {SCHEMA}.orders")
  etl/steps/names.py: |
    COL = "amount"
  drop: {amount: breaking}

re-export through init:
  job.py: |
    from etl import ORDERS
    run(ORDERS)
  etl/__init__.py: |
    from .queries import *
  etl/queries.py: |
    ORDERS = "select note from raw.orders"
    PEOPLE = "select name from raw.people"
  drop: {note: breaking}

import with a dotted alias:
  job.py: |
    import etl.queries as Q
    import etl.more
    run(Q.A); run(etl.more.B)
  etl/queries.py: |
    A = "select note from raw.orders"
  etl/more.py: |
    B = "select name from raw.people"
  drop: {note: breaking, name: breaking}

sys.path insert picks the module:
  job.py: |
    sys.path.insert(0, str(Path(__file__).parent / "v2"))
    from queries import Q
    run(Q)
  v1/queries.py: |
    Q = "select note from raw.orders"
  v2/queries.py: |
    Q = "select amount from raw.orders"
  drop: {amount: breaking}

src layout:
  job.py: |
    sys.path.append("src")
    from shop.sql import Q
    run(Q)
  src/shop/__init__.py: ""
  src/shop/sql.py: |
    Q = "select amount from raw.orders"
  drop: {amount: breaking}

import_module by name:
  job.py: |
    import importlib
    for n in ("a", "b"):
        run(importlib.import_module(f"reports.{n}").SQL)
  reports/a.py: |
    SQL = "select amount from raw.orders"
  reports/b.py: |
    SQL = "select name from raw.people"
  drop: {amount: breaking, name: breaking}

plugins found with pkgutil:
  job.py: |
    import importlib, pkgutil, reports
    for m in pkgutil.iter_modules(reports.__path__):
        run(importlib.import_module("reports." + m.name).SQL)
  reports/__init__.py: ""
  reports/a.py: |
    SQL = "select amount from raw.orders"
  drop: {amount: breaking}

optional local settings:
  job.py: |
    COL = "note"
    try:
        from local_settings import COL
    except ImportError:
        pass
    run(f"select {COL} from raw.orders")
  local_settings.py: |
    COL = "amount"
  drop: {amount: breaking}

circular imports:
  job.py: |
    import a
    a.go()
  a.py: |
    T = "raw.orders"
    import b
    def go(): b.go()
  b.py: |
    import a
    from db import run
    def go(): run(f"select status from {a.T}")
  drop: {status: breaking}

a module attribute patched:
  job.py: |
    import conf, steps
    conf.COL = "amount"
    steps.go()
  conf.py: |
    COL = "note"
  steps.py: |
    import conf
    from db import run
    def go(): run(f"select {conf.COL} from raw.orders")
  drop: {amount: breaking}

side effect of an import:
  job.py: |
    import warm
  warm.py: |
    from db import run
    run("select amount from raw.orders")
  drop: {amount: breaking}

main guard of an imported module:
  job.py: |
    import other
    run("select id from raw.orders")
  other.py: |
    from db import run
    if __name__ == "__main__":
        run("select amount from raw.orders")
  drop: {}

getattr on a module:
  job.py: |
    import queries
    for n in dir(queries):
        if n.startswith("Q_"):
            run(getattr(queries, n))
  queries.py: |
    Q_A = "select amount from raw.orders"
    OLD = "select note from raw.orders"
  drop: {amount: breaking}

globals dispatch:
  job.py: |
    def step_a(): run("select amount from raw.orders")
    for s in ["a"]:
        globals()[f"step_{s}"]()
  drop: {amount: breaking}

runpy:
  job.py: |
    import runpy
    runpy.run_path("other.py", run_name="__main__")
  other.py: |
    from db import run
    run("select amount from raw.orders")
  drop: {amount: breaking}

exec of a file:
  job.py: |
    exec(open("conf.py").read())
    run(f"select {COL} from raw.orders")
  conf.py: |
    COL = "amount"
  drop: {amount: breaking}

subprocess of a sibling:
  job.py: |
    import subprocess
    subprocess.run([sys.executable, "other.py"], check=True)
  other.py: |
    from db import run
    run("select amount from raw.orders")
  drop: {amount: breaking}

zip and enumerate:
  job.py: |
    for i, (t, c) in enumerate(zip(["orders", "people"], ["note", "name"]), 1):
        run(f"create table mart.t{i} as select {c} from raw.{t}")
  drop: {note: breaking, name: breaking}

continue and break:
  job.py: |
    for c in ["status", "amount", "note"]:
        if c == "status": continue
        run(f"select {c} from raw.orders")
        if c == "amount": break
  drop: {amount: breaking}

for else:
  job.py: |
    for c in ["id"]:
        if c == "x": break
    else:
        run("select note from raw.orders")
  drop: {note: breaking}

while over a queue:
  job.py: |
    todo = ["id", "amount", "status"]
    while todo:
        run(f"select {todo.pop()} from raw.orders")
  drop: {status: breaking, amount: breaking}

while with an index:
  job.py: |
    cols = ["id", "status", "note"]; i = 0
    while i < len(cols):
        run(f"select {cols[i]} from raw.orders"); i += 1
  drop: {status: breaking, note: breaking}

deque:
  job.py: |
    from collections import deque
    d = deque(["id"]); d.appendleft("amount")
    while d:
        run(f"select {d.popleft()} from raw.orders")
  drop: {amount: breaking}

product and chain:
  job.py: |
    from itertools import product, chain
    for f, c in product(["min", "max"], chain(["id"], ["amount"])):
        run(f"select {f}({c}) from raw.orders")
  drop: {amount: breaking}

groupby from itertools:
  job.py: |
    from itertools import groupby
    from operator import itemgetter
    for t, g in groupby([("orders", "id"), ("orders", "note"), ("people", "name")], key=itemgetter(0)):
        run(f"select {', '.join(c for _, c in g)} from raw.{t}")
  drop: {note: breaking, name: breaking}

union all by join:
  job.py: |
    run(" union all ".join(f"select '{c}' k, count({c}) n from raw.orders" for c in ("status", "note")))
  drop: {status: breaking, note: breaking}

a long loop with the reader last:
  job.py: |
    cols = ["id"] * 120 + ["note"]
    for i, c in enumerate(cols):
        con.execute(f"select {c}, {i} from raw.orders")
  drop: {note: breaking}

a long range with a late branch:
  job.py: |
    for i in range(400):
        if i == 399:
            run("select note from raw.orders")
  drop: {note: breaking}

filter, map and reduce:
  job.py: |
    from functools import reduce
    cols = map(str.lower, filter(lambda c: c != "NOTE", ["ID", "NOTE", "AMOUNT"]))
    run("select " + reduce(lambda a, b: f"{a}, {b}", cols) + " from raw.orders")
  drop: {amount: breaking}

sorted with a key:
  job.py: |
    steps = [(2, "note"), (1, "amount")]
    run(f"select {sorted(steps, key=lambda s: s[0])[0][1]} from raw.orders")
  drop: {amount: breaking}

next over a generator:
  job.py: |
    S = [{"n": "a", "c": "note"}, {"n": "b", "c": "amount"}]
    run("select %s from raw.orders" % next(s["c"] for s in S if s["n"] == "b"))
  drop: {amount: breaking}

paging until empty:
  job.py: |
    off = 0
    while True:
        rows = con.execute(f"select amount from raw.orders order by id limit 2 offset {off}").fetchall()
        if not rows: break
        print(rows); off += 2
    run("select name from raw.people")
  drop: {amount: breaking, name: breaking}

state carried between turns of an unknown loop:
  job.py: |
    col = "id"
    for (i,) in con.execute("select id from raw.people").fetchall():
        run(f"select {col} from raw.orders")
        col = "amount"
  drop: {amount: breaking}

first flag in an unknown loop:
  job.py: |
    first = True
    for (i,) in con.execute("select id from raw.people").fetchall():
        if first:
            run("create table mart.t as select id from raw.orders"); first = False
        else:
            run("insert into mart.t select amount from raw.orders")
  drop: {amount: breaking}

statements gathered in an unknown loop:
  job.py: |
    qs = []
    for (i,) in con.execute("select id from raw.people").fetchall():
        qs.append(f"select amount from raw.orders where id = {i}")
    for s in qs: run(s)
  drop: {amount: breaking}

a pivot over values from the data:
  job.py: |
    ks = [r[0] for r in con.execute("select distinct name from raw.people order by 1").fetchall()]
    cases = ", ".join(f"sum(case when status = '{k}' then amount end)" for k in ks)
    run(f"select {cases} from raw.orders")
  drop: {status: breaking, amount: breaking, name: breaking}

closure factory:
  job.py: |
    def reader(t):
        def read(*c): run(f"select {', '.join(c)} from raw.{t}")
        return read
    reader("orders")("id", "note")
  drop: {note: breaking}

late binding of lambdas:
  job.py: |
    fs = [lambda: run(f"select {c} from raw.orders") for c in ("note", "amount")]
    for f in fs: f()
  drop: {amount: breaking}

lambda default binds early:
  job.py: |
    fs = [lambda c=c: run(f"select {c} from raw.orders") for c in ("note", "amount")]
    for f in fs: f()
  drop: {amount: breaking, note: breaking}

partial:
  job.py: |
    from functools import partial
    def read(s, t, *, col="note"): run(f"select {col} from {s}.{t}")
    partial(read, "raw", col="amount")("orders")
  drop: {amount: breaking}

kwargs pop and get:
  job.py: |
    def read(**kw):
        t = kw.pop("table")
        run(f"select {kw.get('col', 'status')} from {t} where " + " and ".join(f"{k} is not null" for k in kw))
    read(table="raw.orders", amount=1)
  drop: {status: breaking, amount: breaking}

none default:
  job.py: |
    def read(cols=None):
        cols = cols or ["id", "status"]
        run(f"select {', '.join(cols)} from raw.orders")
    read()
  drop: {status: breaking}

mutable default:
  job.py: |
    def add(c, acc=[]):
        acc.append(c); return acc
    add("note")
    run(f"select {', '.join(add('id'))} from raw.orders")
  drop: {note: breaking}

recursion builds a filter:
  job.py: |
    def w(n):
        return n if isinstance(n, str) else "(" + f" {n[0]} ".join(w(x) for x in n[1:]) + ")"
    run("select id from raw.orders where " + w(["and", "amount > 1", ["or", "status = 'x'", "id > 0"]]))
  drop: {status: breaking, amount: breaking}

global rebinding:
  job.py: |
    COL = "note"
    def setup():
        global COL
        COL = "amount"
    setup(); run(f"select {COL} from raw.orders")
  drop: {amount: breaking}

nonlocal:
  job.py: |
    def build():
        s = "select id"
        def add(c):
            nonlocal s
            s += ", " + c
        add("status")
        return s + " from raw.orders"
    run(build())
  drop: {status: breaking}

lru_cache:
  job.py: |
    from functools import lru_cache
    @lru_cache(maxsize=None)
    def sql(c): return f"select {c} from raw.orders"
    run(sql("amount"))
  drop: {amount: breaking}

singledispatch:
  job.py: |
    from functools import singledispatch
    @singledispatch
    def cols(x): return x
    @cols.register
    def _(x: list): return ", ".join(x)
    run(f"select {cols(['id', 'note'])} from raw.orders")
  drop: {note: breaking}

retry decorator:
  job.py: |
    import functools, time
    def retry(n):
        def deco(f):
            @functools.wraps(f)
            def w(*a, **k):
                for i in range(n):
                    try: return f(*a, **k)
                    except Exception:
                        if i == n - 1: raise
            return w
        return deco
    @retry(3)
    def read(c): run(f"select {c} from raw.orders")
    read("amount")
  drop: {amount: breaking}

tenacity:
  job.py: |
    from tenacity import retry, stop_after_attempt
    @retry(stop=stop_after_attempt(1))
    def read(c): run(f"select {c} from raw.orders")
    read("amount")
  drop: {amount: breaking}

a decorator runs what is returned:
  job.py: |
    def query(f):
        return lambda *a: run(f(*a))
    @query
    def big(n): return f"select id from raw.orders where amount > {n}"
    big(1)
  drop: {amount: breaking}

a decorator uses the docstring and name:
  job.py: |
    def model(f):
        run(f"create table mart.{f.__name__} as {f.__doc__}")
    @model
    def notes():
        """select note from raw.orders"""
  drop: {note: breaking}

registry decorator:
  job.py: |
    R = {}
    def step(n):
        def d(f):
            R[n] = f; return f
        return d
    @step("a")
    def a(): return "select status from raw.orders"
    @step("b")
    def b(): return "select name from raw.people"
    for f in R.values(): run(f())
  drop: {status: breaking, name: breaking}

dispatch table by argv:
  job.py: |
    Q = {"a": "select amount from raw.orders", "b": "select name from raw.people"}
    run(Q[sys.argv[1]])
  drop: {amount: breaking, name: breaking}

dispatch by get with a default:
  job.py: |
    Q = {"a": "amount"}
    run(f"select {Q.get(sys.argv[1], 'note')} from raw.orders")
  drop: {amount: breaking, note: breaking}

match statement:
  job.py: |
    match sys.argv[1]:
        case "a": c = "amount"
        case _: c = "status"
    run(f"select {c} from raw.orders")
  drop: {status: breaking, amount: breaking}

match on a known mapping:
  job.py: |
    match {"kind": "col", "name": "note"}:
        case {"kind": "all"}: run("select amount from raw.orders")
        case {"kind": "col", "name": n}: run(f"select {n} from raw.orders")
  drop: {note: breaking}

table and column chosen together:
  job.py: |
    if sys.argv[1] == "a": t, c = "orders", "amount"
    else: t, c = "people", "name"
    run(f"select {c} from raw.{t}")
  drop: {amount: breaking, name: breaking}

five optional filters:
  job.py: |
    sql = "select id from raw.orders where true"
    if "a" in sys.argv: sql += " and id > 0"
    if "b" in sys.argv: sql += " and id < 99"
    if "c" in sys.argv: sql += " and status <> ''"
    if "d" in sys.argv: sql += " and id <> 7"
    if "e" in sys.argv: sql += " and amount > 0"
    run(sql)
  drop: {status: breaking, amount: breaking}

optional filters in a list:
  job.py: |
    w = []
    if "a" in sys.argv: w.append("status <> ''")
    if "b" in sys.argv: w.append("amount > 0")
    run("select id from raw.orders" + (" where " + " and ".join(w) if w else ""))
  drop: {status: breaking, amount: breaking}

early return at run time:
  job.py: |
    def col():
        if len(sys.argv) > 1: return "note"
        return "amount"
    run(f"select {col()} from raw.orders")
  drop: {amount: breaking, note: breaking}

exit guard:
  job.py: |
    if len(sys.argv) > 3: sys.exit("usage")
    run("select amount from raw.orders")
  drop: {amount: breaking}

dict entry set under a condition:
  job.py: |
    cfg = {"c": "amount"}
    if sys.argv[1:]: cfg["c"] = "note"
    run(f"select {cfg['c']} from raw.orders")
  drop: {amount: breaking, note: breaking}

attribute set under a condition:
  job.py: |
    class J: c = "amount"
    j = J()
    if sys.argv[1:]: j.c = "note"
    run(f"select {j.c} from raw.orders")
  drop: {amount: breaking, note: breaking}

remove under a condition:
  job.py: |
    cols = ["id", "note"]
    if sys.argv[1:]: cols.remove("note")
    run(f"select {', '.join(cols)} from raw.orders")
  drop: {note: breaking}

pop and del under a condition:
  job.py: |
    qs = {"a": "select note from raw.orders", "b": "select amount from raw.orders"}
    if sys.argv[1:]:
        del qs["a"]; qs.pop("b")
    for s in qs.values(): run(s)
  drop: {amount: breaking, note: breaking}

update under a condition:
  job.py: |
    cfg = {"c": "amount"}
    if sys.argv[1:]: cfg.update(c="note")
    run("select {c} from raw.orders".format(**cfg))
  drop: {amount: breaking, note: breaking}

list item set under a condition:
  job.py: |
    cols = ["id", "amount"]
    if sys.argv[1:]: cols[1] = "note"
    run(f"select {', '.join(cols)} from raw.orders")
  drop: {amount: breaking, note: breaking}

global set under a condition:
  job.py: |
    C = "amount"
    def flip():
        global C
        C = "note"
    if sys.argv[1:]: flip()
    run(f"select {C} from raw.orders")
  drop: {amount: breaking, note: breaking}

aliasing with plus-equals:
  job.py: |
    a = ["id"]; b = a; b += ["note"]
    run(f"select {', '.join(a)} from raw.orders")
  drop: {note: breaking}

copy does not alias:
  job.py: |
    import copy
    a = {"c": ["id"]}; b = copy.deepcopy(a); b["c"].append("note"); c = a["c"][:]; c.append("status")
    run(f"select {', '.join(a['c'])} from raw.orders")
  drop: {}

a helper mutates its argument:
  job.py: |
    def audit(c): c.extend(["status"]); c.insert(0, "note")
    cols = ["id"]; audit(cols)
    run(f"select {', '.join(cols)} from raw.orders")
  drop: {status: breaking, note: breaking}

defaultdict and setdefault:
  job.py: |
    from collections import defaultdict
    d = defaultdict(list); d["orders"].append("note"); d.setdefault("people", []).append("name")
    for t, c in d.items(): run(f"select {', '.join(c)} from raw.{t}")
  drop: {note: breaking, name: breaking}

slice assignment and sort:
  job.py: |
    c = ["note", "id"]; c[:1] = ["status", "amount"]; c.sort(reverse=True); del c[-1]
    run(f"select {', '.join(c)} from raw.orders")
  drop: {status: breaking}

ChainMap and OrderedDict:
  job.py: |
    from collections import ChainMap, OrderedDict
    c = ChainMap(OrderedDict(c="amount"), {"c": "note", "t": "raw.orders"})
    run(f"select {c['c']} from {c['t']}")
  drop: {amount: breaking}

template method:
  job.py: |
    from abc import ABC, abstractmethod
    class Base(ABC):
        schema = "raw"
        @abstractmethod
        def cols(self): ...
        def go(self): run(f"select {self.cols()} from {self.schema}.{self.table}")
    class O(Base):
        table = "orders"
        def cols(self): return "amount"
    O().go()
  drop: {amount: breaking}

super extends a list:
  job.py: |
    class A:
        def cols(self): return ["id"]
    class B(A):
        def cols(self): return super().cols() + ["note"]
    run(f"select {', '.join(B().cols())} from raw.orders")
  drop: {note: breaking}

diamond order:
  job.py: |
    class A: c = "note"
    class B(A): pass
    class C(A): c = "amount"
    class D(B, C): pass
    run(f"select {D().c} from raw.orders")
  drop: {amount: breaking}

cooperative mixins:
  job.py: |
    class Base:
        def w(self): return ["true"]
    class P(Base):
        def w(self): return super().w() + ["status = 'paid'"]
    class G(Base):
        def w(self): return super().w() + ["amount > 0"]
    class J(P, G): pass
    run("select id from raw.orders where " + " and ".join(J().w()))
  drop: {status: breaking, amount: breaking}

property with a setter:
  job.py: |
    class J:
        _c = "note"
        @property
        def c(self): return self._c
        @c.setter
        def c(self, v): self._c = v.lower()
    j = J(); j.c = "AMOUNT"
    run(f"select {j.c} from raw.orders")
  drop: {amount: breaking}

classmethod factory and cached_property:
  job.py: |
    from functools import cached_property
    class J:
        def __init__(self, t): self.t = t
        @classmethod
        def of(cls, n): return cls(cls.q(n))
        @staticmethod
        def q(n): return "raw." + n
        @cached_property
        def sql(self): return f"select note from {self.t}"
    run(J.of("orders").sql)
  drop: {note: breaking}

dataclass with post_init and replace:
  job.py: |
    from dataclasses import dataclass, field, replace
    @dataclass
    class S:
        t: str
        cols: list = field(default_factory=lambda: ["id", "note"])
        def __post_init__(self): self.full = "raw." + self.t
    s = replace(S("people"), t="orders")
    run(f"select {', '.join(s.cols)} from {s.full}")
  drop: {note: breaking}

dataclass fields as columns:
  job.py: |
    from dataclasses import dataclass, fields
    @dataclass
    class Order:
        id: int
        amount: int
    run(f"select {', '.join(f.name for f in fields(Order))} from raw.orders")
  drop: {amount: breaking}

asdict:
  job.py: |
    from dataclasses import dataclass, asdict
    @dataclass(frozen=True)
    class S:
        c: str = "status"
    run("select {c} from raw.orders".format(**asdict(S())))
  drop: {status: breaking}

NamedTuple fields:
  job.py: |
    from typing import NamedTuple
    class O(NamedTuple):
        id: int
        note: str
    run(f"select {', '.join(O._fields)} from raw.orders")
  drop: {note: breaking}

namedtuple unpacked:
  job.py: |
    from collections import namedtuple
    S = namedtuple("S", "t c")
    for t, c in [S("orders", "note")._replace(c="amount"), S(t="people", c="name")]:
        run(f"select {c} from raw.{t}")
  drop: {amount: breaking, name: breaking}

enum iterated:
  job.py: |
    from enum import Enum
    class M(Enum):
        A = "amount"
        S = "status"
    for m in M: run(f"select {m.value} as {m.name.lower()}_ from raw.orders")
  drop: {status: breaking, amount: breaking}

StrEnum with auto:
  job.py: |
    from enum import StrEnum, auto
    class T(StrEnum):
        ORDERS = auto()
    run(f"select note from raw.{T.ORDERS}")
  drop: {note: breaking}

enum looked up by argv:
  job.py: |
    from enum import Enum
    class M(Enum):
        A = "amount"
        N = "note"
    run(f"select {M(sys.argv[1]).value} from raw.orders")
  drop: {amount: breaking, note: breaking}

str dunder:
  job.py: |
    class T:
        def __init__(s, n): s.n = n
        def __str__(s): return f"raw.{s.n}"
    run(f"select note from {T('orders')}"); run("select name from %s" % T("people"))
  drop: {note: breaking, name: breaking}

fluent builder:
  job.py: |
    class Q:
        def __init__(s, t): s.t, s.c, s.w = t, [], []
        def select(s, *c): s.c += c; return s
        def where(s, w): s.w.append(w); return s
        def __call__(s): run(f"select {','.join(s.c)} from {s.t} where {' and '.join(s.w)}")
    Q("raw.orders").select("id").where("amount > 1")()
  drop: {amount: breaking}

getattr dunder config:
  job.py: |
    class Cfg:
        def __init__(s, d): s._d = d
        def __getattr__(s, k): return s._d[k]
        def __getitem__(s, k): return s._d[k]
    c = Cfg({"t": "raw.orders", "c": "note"})
    run(f"select {c.c} from {c['t']}")
  drop: {note: breaking}

dict update of self:
  job.py: |
    class Cfg:
        c = "note"
        def __init__(s, **k): s.__dict__.update(k)
    run(f"select {Cfg(c='amount').c} from raw.orders")
  drop: {amount: breaking}

setattr loop:
  job.py: |
    class Cfg: c = "note"
    o = Cfg()
    for k, v in {"c": "amount"}.items(): setattr(o, k, v)
    run(f"select {o.c} from raw.orders")
  drop: {amount: breaking}

subclasses found at run time:
  job.py: |
    class R:
        def go(s): run(s.sql)
    class A(R): sql = "select amount from raw.orders"
    class B(R): sql = "select name from raw.people"
    for k in R.__subclasses__(): k().go()
  drop: {amount: breaking, name: breaking}

init_subclass registry:
  job.py: |
    class R:
        all = []
        def __init_subclass__(cls, table): cls.t = table; R.all.append(cls)
    class A(R, table="orders"): c = "note"
    for k in R.all: run(f"select {k.c} from raw.{k.t}")
  drop: {note: breaking}

table named for the class:
  job.py: |
    class B:
        def go(s): run(f"select note from raw.{type(s).__name__.lower()}")
    class Orders(B): pass
    Orders().go()
  drop: {note: breaking}

iter dunder:
  job.py: |
    class P:
        def __iter__(s):
            yield "select amount from raw.orders"
    for s in P(): run(s)
  drop: {amount: breaking}

operator dunders:
  job.py: |
    class C:
        def __init__(s, t): s.t = t
        def __and__(s, o): return C(f"{s.t} and {o.t}")
        def __gt__(s, n): return C(f"{s.t} > {n}")
    run("select id from raw.orders where " + ((C("amount") > 1) & C("status <> ''")).t)
  drop: {status: breaking, amount: breaking}

a dict subclass:
  job.py: |
    class D(dict):
        __getattr__ = dict.get
    run(f"select {D(c='amount').c} from raw.orders")
  drop: {amount: breaking}

missing keys left in place:
  job.py: |
    class Keep(dict):
        def __missing__(s, k): return "{" + k + "}"
    run("select {c} from {t}".format_map(Keep(c="note")).format(t="raw.orders"))
  drop: {note: breaking}

pydantic model from yaml:
  job.py: |
    import yaml
    from pydantic import BaseModel, Field
    class S(BaseModel):
        table: str
        cols: list[str] = Field(default_factory=lambda: ["id"])
    class C(BaseModel):
        sources: list[S]
    for s in C.model_validate(yaml.safe_load(open("c.yml"))).sources:
        run(f"select {', '.join(s.cols)} from {s.table}")
  c.yml: |
    sources: [{table: raw.orders, cols: [note]}, {table: raw.people}]
  drop: {note: breaking}

pydantic settings:
  job.py: |
    from pydantic_settings import BaseSettings
    class S(BaseSettings):
        src_schema: str = "raw"
    run(f"select amount from {S().src_schema}.orders")
  drop: {amount: breaking}

attrs:
  job.py: |
    import attrs
    @attrs.define
    class S:
        t: str
        c: str = attrs.field(default="note")
    s = S("raw.orders"); run(f"select {s.c} from {s.t}")
  drop: {note: breaking}

singleton with new:
  job.py: |
    class DB:
        _i = None
        def __new__(cls):
            if cls._i is None:
                cls._i = super().__new__(cls); cls._i.c = con
            return cls._i
        def q(s, x): return s.c.execute(x).fetchall()
    print(DB().q("select amount from raw.orders"))
  drop: {amount: breaking}

lazy connection:
  job.py: |
    class DB:
        _c = None
        @property
        def c(s):
            if s._c is None: s._c = duckdb.connect("w.duckdb")
            return s._c
    print(DB().c.execute("select amount from raw.orders").fetchall())
  drop: {amount: breaking}

proxy wrapper:
  job.py: |
    class DB:
        def __getattr__(s, n): return getattr(con, n)
    print(DB().execute("select amount from raw.orders").fetchall())
  drop: {amount: breaking}

yaml with anchors:
  job.py: |
    import yaml
    with open(Path(__file__).with_name("c.yaml")) as f: c = yaml.load(f, Loader=yaml.FullLoader)
    for j in c["jobs"]:
        if j.get("enabled", True): run("select {col} from {table}".format(**j))
  c.yaml: |
    d: &d {table: raw.orders, col: amount}
    jobs: [{<<: *d}, {<<: *d, col: note, enabled: false}]
  drop: {amount: breaking}

yaml documents:
  job.py: |
    import yaml
    for d in yaml.safe_load_all(Path("c.yml").read_text()): run(d["sql"])
  c.yml: |
    sql: select amount from raw.orders
    ---
    sql: select name from raw.people
  drop: {amount: breaking, name: breaking}

json into a namespace:
  job.py: |
    from types import SimpleNamespace
    c = json.load(open("c.json"), object_hook=lambda d: SimpleNamespace(**d))
    run(f"select {c.src.col} from raw.orders")
  c.json: |
    {"src": {"col": "note"}}
  drop: {note: breaking}

config per environment:
  job.py: |
    c = json.loads(Path(f"conf/{os.environ['ENV']}.json").read_text())
    run(f"select {c['c']} from raw.orders")
  conf/dev.json: |
    {"c": "note"}
  conf/prod.json: |
    {"c": "amount"}
  drop: {amount: breaking, note: breaking}

config per environment with a default:
  job.py: |
    c = json.loads(Path(f"conf/{os.getenv('ENV', 'dev')}.json").read_text())
    run(f"select {c['c']} from raw.orders")
  conf/dev.json: |
    {"c": "note"}
  conf/prod.json: |
    {"c": "amount"}
  drop: {amount: breaking, note: breaking}

section per environment with a default:
  job.py: |
    c = {"dev": "note", "prod": "amount"}[os.getenv("ENV", "dev")]
    run(f"select {c} from raw.orders")
  drop: {amount: breaking, note: breaking}

deep merge of configs:
  job.py: |
    def merge(a, b):
        for k, v in b.items():
            a[k] = merge(a.get(k, {}), v) if isinstance(v, dict) else v
        return a
    c = merge({"s": {"t": "raw.orders", "c": "note"}}, json.load(open("o.json")))
    run("select {c} from {t}".format(**c["s"]))
  o.json: |
    {"s": {"c": "amount"}}
  drop: {amount: breaking}

toml:
  job.py: |
    import tomllib
    with open("c.toml", "rb") as f: run(tomllib.load(f)["q"]["sql"])
  c.toml: |
    [q]
    sql = "select status from raw.orders"
  drop: {status: breaking}

configparser:
  job.py: |
    import configparser
    c = configparser.ConfigParser(); c.read("etl.ini")
    run(f"select {c.get('src', 'cols')} from {c['src']['table']}")
  etl.ini: |
    [DEFAULT]
    schema = raw
    [src]
    table = %(schema)s.orders
    cols = id, note
  drop: {note: breaking}

csv of tables:
  job.py: |
    import csv
    for r in csv.DictReader(open("t.csv")): run(f"select {r['col']} from {r['table']}")
  t.csv: |
    table,col
    raw.orders,note
  drop: {note: breaking}

text file of columns:
  job.py: |
    cols = [l.strip() for l in open("cols.txt") if not l.startswith("#")]
    run(f"select {', '.join(cols)} from raw.orders")
  cols.txt: |
    #note
    amount
  drop: {amount: breaking}

environ set by the script:
  job.py: |
    os.environ["COL"] = "amount"
    run(f"select {os.getenv('COL', 'note')} from raw.orders")
  drop: {amount: breaking}

sql file by dirname:
  job.py: |
    HERE = os.path.dirname(os.path.abspath(__file__))
    with open(os.path.join(HERE, "sql", "a.sql"), encoding="utf-8") as f: run(f.read().format(c="note"))
  sql/a.sql: |
    select {c} from raw.orders
  drop: {note: breaking}

sql file split on semicolons:
  job.py: |
    for s in Path("a.sql").read_text().split(";"):
        if s.strip(): run(s)
  a.sql: |
    create temp table t as select * from raw.orders;
    select amount from t;
  drop: {amount: breaking}

sql files by listdir:
  job.py: |
    for n in sorted(os.listdir("sql")):
        if n.endswith(".sql"): run(f"create table mart.{n[:-4]} as " + open(f"sql/{n}").read())
  sql/a.sql: |
    select amount from raw.orders
  sql/b.sql.bak: |
    select note from raw.orders
  drop: {amount: breaking}

sql files by walk:
  job.py: |
    for root, _, names in os.walk("sql"):
        for n in names: run(open(os.path.join(root, n)).read())
  sql/x/a.sql: |
    select amount from raw.orders
  drop: {amount: breaking}

sql files by rglob into a dict:
  job.py: |
    Q = {p.stem: p.read_text() for p in Path("sql").rglob("*.sql")}
    run(Q["a"])
  sql/x/a.sql: |
    select amount from raw.orders
  sql/b.sql: |
    select note from raw.orders
  drop: {amount: breaking}

sql files by scandir:
  job.py: |
    for e in os.scandir("sql"): run(Path(e.path).read_text())
  sql/a.sql: |
    select amount from raw.orders
  drop: {amount: breaking}

sql file named by argv:
  job.py: |
    run(Path("sql", sys.argv[1]).with_suffix(".sql").read_text())
  sql/a.sql: |
    select amount from raw.orders
  sql/b.sql: |
    select name from raw.people
  drop: {amount: breaking, name: breaking}

package resources:
  job.py: |
    from importlib.resources import files
    import pkgutil
    run(files("pk").joinpath("a.sql").read_text()); run(pkgutil.get_data("pk", "b.sql").decode())
  pk/__init__.py: ""
  pk/a.sql: |
    select amount from raw.orders
  pk/b.sql: |
    select name from raw.people
  drop: {amount: breaking, name: breaking}

chdir first:
  job.py: |
    os.chdir("v2"); run(open("a.sql").read())
  a.sql: |
    select note from raw.orders
  v2/a.sql: |
    select amount from raw.orders
  drop: {amount: breaking}

named queries in one file:
  job.py: |
    import re
    parts = re.split(r"-- name: (\w+)\n", open("q.sql").read())
    run(dict(zip(parts[1::2], parts[2::2]))["a"])
  q.sql: |
    -- name: a
    select amount from raw.orders;
    -- name: b
    select note from raw.orders;
  drop: {amount: breaking}

override file that exists:
  job.py: |
    p = Path("override.sql")
    run(p.read_text() if p.exists() else "select id from raw.orders")
  override.sql: |
    select amount from raw.orders
  drop: {amount: breaking}

jinja loader with an include:
  job.py: |
    from jinja2 import Environment, FileSystemLoader
    env = Environment(loader=FileSystemLoader("tpl"))
    run(env.get_template("a.sql.j2").render(cols=["id", "note"]))
  tpl/a.sql.j2: |
    select {{ cols | join(', ') }} from raw.orders {% include 'w.j2' %}
  tpl/w.j2: |
    where status = 'paid'
  drop: {status: breaking, note: breaking}

argparse choices:
  job.py: |
    import argparse
    p = argparse.ArgumentParser(); p.add_argument("--m", choices=["amount", "note"], default="amount")
    run(f"select {p.parse_args().m} from raw.orders")
  drop: {amount: breaking, note: breaking}

argparse flag:
  job.py: |
    import argparse
    p = argparse.ArgumentParser(); p.add_argument("--full", action="store_true")
    run("select id" + (", note" if p.parse_args().full else "") + " from raw.orders")
  drop: {note: breaking}

argparse subcommands:
  job.py: |
    import argparse
    def a(x): run(f"select {x.c} from raw.orders")
    def b(x): run("select name from raw.people")
    p = argparse.ArgumentParser(); s = p.add_subparsers()
    s.add_parser("a").set_defaults(func=a, c="amount"); s.add_parser("b").set_defaults(func=b)
    x = p.parse_args(); x.func(x)
  drop: {amount: breaking, name: breaking}

argparse into kwargs:
  job.py: |
    import argparse
    def main(src_schema, limit): run(f"select amount from {src_schema}.orders limit {limit}")
    p = argparse.ArgumentParser(); p.add_argument("-s", "--src-schema", default="raw"); p.add_argument("--limit", type=int, default=5)
    main(**vars(p.parse_known_args()[0]))
  drop: {amount: breaking}

argparse optional filter:
  job.py: |
    import argparse
    p = argparse.ArgumentParser(); p.add_argument("--status", default=None); a = p.parse_args()
    s = "select id from raw.orders"
    if a.status is not None: s += f" where status = '{a.status}'"
    run(s)
  drop: {status: breaking}

argparse default that names the columns:
  job.py: |
    import argparse
    p = argparse.ArgumentParser(); p.add_argument("--cols", nargs="+", default=["id", "amount"])
    run(f"select {', '.join(p.parse_args().cols)} from raw.orders")
  drop: {status: unknown, amount: breaking, note: unknown}

env default that names the columns:
  job.py: |
    run(f"select {os.getenv('FIELDS', 'id,amount')} from raw.orders")
  drop: {status: unknown, amount: breaking, note: unknown}

env or default:
  job.py: |
    run(f"select amount from {os.getenv('S') or 'raw'}.orders")
  drop: {amount: breaking}

env flag parsed:
  job.py: |
    if os.getenv("FULL", "false").lower() in ("1", "true"): run("select note from raw.orders")
  drop: {note: breaking}

env flag through int:
  job.py: |
    if int(os.environ.get("N", 0)) > 0: run("select note from raw.orders")
  drop: {note: breaking}

env flag through json:
  job.py: |
    if json.loads(os.environ.get("N", "false")): run("select note from raw.orders")
  drop: {note: breaking}

click option default:
  job.py: |
    import click
    @click.command()
    @click.option("--schema", "s", default="raw")
    def main(s): run(f"select amount from {s}.orders")
    main()
  drop: {amount: breaking}

click choice:
  job.py: |
    import click
    @click.command()
    @click.argument("m", type=click.Choice(["amount", "status"]))
    def main(m): run(f"select {m} from raw.orders")
    main()
  drop: {status: breaking, amount: breaking}

click group with context:
  job.py: |
    import click
    @click.group()
    @click.pass_context
    def cli(ctx): ctx.obj = {"t": "raw.orders"}
    @cli.command()
    @click.pass_obj
    def a(o): run(f"select amount from {o['t']}")
    @cli.command()
    @click.option("--full", is_flag=True, default=False)
    def b(full):
        if full: run("select name from raw.people")
    cli()
  drop: {amount: breaking, name: breaking}

typer option:
  job.py: |
    import typer
    app = typer.Typer()
    @app.command()
    def main(schema: str = typer.Option("raw", help="x")): run(f"select amount from {schema}.orders")
    app()
  drop: {amount: breaking}

typer flag:
  job.py: |
    import typer
    def main(full: bool = False): run("select note from raw.orders" if full else "select id from raw.orders")
    typer.run(main)
  drop: {note: breaking}

fire class:
  job.py: |
    import fire
    class C:
        t = "raw.orders"
        def a(self, full=False):
            if full: run(f"select note from {self.t}")
    fire.Fire(C)
  drop: {note: breaking}

unknown schema:
  job.py: |
    run(f"select amount from {os.environ['S']}.orders")
  drop: {amount: breaking}

unknown table in a known schema:
  job.py: |
    run(f"select amount from raw.{sys.argv[1]}")
  drop: {amount: unknown}

unknown column:
  job.py: |
    run(f"select {sys.argv[1]} from raw.orders")
  drop: {status: unknown, amount: unknown, note: unknown}

unknown filter:
  job.py: |
    run(f"select id from raw.orders where {sys.argv[1]}")
  drop: {status: unknown, amount: unknown, note: unknown}

unknown order:
  job.py: |
    run(f"select id from raw.orders order by {sys.argv[1]} limit 1")
  drop: {status: unknown, amount: unknown, note: unknown}

unknown left side:
  job.py: |
    run(f"select id from raw.orders where {sys.argv[1]} is null")
  drop: {status: unknown, amount: unknown, note: unknown}

unknown sql file:
  job.py: |
    run(open(sys.argv[1]).read())
  x.txt: |
    select note from raw.orders
  drop: {status: unknown, amount: unknown, note: unknown, name: unknown}

tables from the catalog:
  job.py: |
    for (t,) in con.execute("select table_name from information_schema.tables where table_schema = 'raw' order by 1").fetchall():
        run(f"select * from raw.{t}")
  drop: {status: unknown, amount: unknown, note: unknown, name: unknown}

contextmanager cursor:
  job.py: |
    from contextlib import contextmanager, closing
    @contextmanager
    def cursor():
        with closing(con.cursor()) as c:
            yield c
            c.execute("select name from raw.people")
    with cursor() as c: c.execute("select amount from raw.orders")
  drop: {amount: breaking, name: breaking}

contextmanager makes a temp table:
  job.py: |
    from contextlib import contextmanager
    @contextmanager
    def staged(n):
        run(f"create temp table {n} as select * from raw.orders")
        try: yield n
        finally: run(f"drop table {n}")
    with staged("s") as t: run(f"select amount from {t}")
  drop: {amount: breaking}

exit flushes a batch:
  job.py: |
    class B:
        def __enter__(s): s.q = []; return s
        def __exit__(s, *a):
            for x in s.q: run(x)
    with B() as b: b.q.append("select note from raw.orders")
  drop: {note: breaking}

ExitStack:
  job.py: |
    from contextlib import ExitStack
    with ExitStack() as st:
        f = st.enter_context(open("a.sql")); st.callback(run, "select name from raw.people"); run(f.read())
  a.sql: |
    select amount from raw.orders
  drop: {amount: breaking, name: breaking}

try finally else:
  job.py: |
    try: run("select id from raw.orders")
    except KeyError: raise
    else: run("select status from raw.orders")
    finally: run("select name from raw.people")
  drop: {status: breaking, name: breaking}

fallback on a missing env var:
  job.py: |
    try: c = os.environ["C"]
    except KeyError: c = "amount"
    run(f"select {c} from raw.orders")
  drop: {status: unknown, amount: breaking, note: unknown}

generator of statements:
  job.py: |
    def one(t):
        yield f"select id from {t}"
    def every():
        yield from one("raw.people")
        for c in ("status", "note"): yield f"select {c} from raw.orders"
    for s in every(): run(s)
  drop: {status: breaking, note: breaking}

generator reuses one dict:
  job.py: |
    def specs():
        d = {}
        for c in ("amount", "note"):
            d["c"] = c; yield d
    for s in specs(): run(f"select {s['c']} from raw.orders")
  drop: {amount: breaking, note: breaking}

generator of rows:
  job.py: |
    def rows(sql):
        c = con.execute(sql)
        while batch := c.fetchmany(2): yield from batch
    for r in rows("select id, amount from raw.orders"): print(r[1])
  drop: {amount: breaking}

async gather:
  job.py: |
    import asyncio
    async def read(c): await asyncio.to_thread(lambda: con.cursor().execute(f"select {c} from raw.orders"))
    async def main(): await asyncio.gather(*(read(c) for c in ("id", "note")))
    asyncio.run(main())
  drop: {note: breaking}

async results and executor:
  job.py: |
    import asyncio
    async def sql(c): return f"select {c} from raw.orders"
    async def main():
        a, b = await asyncio.gather(sql("note"), asyncio.create_task(sql("status")))
        await asyncio.get_running_loop().run_in_executor(None, run, b)
    asyncio.run(main())
  drop: {status: breaking}

async with and for:
  job.py: |
    import asyncio
    class D:
        async def __aenter__(s): return con
        async def __aexit__(s, *a): pass
    async def qs(): yield "select amount from raw.orders"
    async def main():
        async with D() as c:
            async for s in qs(): c.execute(s)
    asyncio.run(main())
  drop: {amount: breaking}

thread target:
  job.py: |
    import threading
    def go(c): run(f"select {c} from raw.orders")
    t = threading.Thread(target=go, args=("amount",)); t.start(); t.join()
  drop: {amount: breaking}

pool starmap:
  job.py: |
    from multiprocessing.pool import ThreadPool
    def go(t, c): run(f"select {c} from raw.{t}")
    with ThreadPool(1) as p: p.starmap(go, [("orders", "note"), ("people", "name")])
  drop: {note: breaking, name: breaking}

futures as completed:
  job.py: |
    from concurrent.futures import ThreadPoolExecutor, as_completed
    with ThreadPoolExecutor(1) as ex:
        fs = {ex.submit(run, f"select {c} from raw.orders"): c for c in ["status"]}
        for f in as_completed(fs): f.result()
  drop: {status: breaking}

queue of statements:
  job.py: |
    import queue
    w = queue.Queue(); w.put("select amount from raw.orders")
    while not w.empty(): run(w.get())
  drop: {amount: breaking}

sql that is only logged:
  job.py: |
    import logging
    s = "select note from raw.orders"; logging.debug(s)
    if False: run(s)
    run("select id from raw.orders")
  drop: {}

a module constant as a switch:
  job.py: |
    DEBUG = False
    if DEBUG: run("select note from raw.orders")
    run("select amount from raw.orders")
  drop: {amount: breaking}

upsert wrapper:
  job.py: |
    def upsert(src, dst, key, cols):
        run(f"create table if not exists {dst} ({key} int primary key, {', '.join(c + ' text' for c in cols)})")
        run(f"insert into {dst} select {key}, {', '.join(cols)} from {src} on conflict ({key}) do update set " + ", ".join(f"{c} = excluded.{c}" for c in cols))
    upsert("raw.orders", "mart.o", "id", ["status"])
  drop: {status: breaking}

insert wrapper from a dict:
  job.py: |
    def insert(t, row): con.execute(f"insert into {t} ({', '.join(row)}) values ({', '.join('?' for _ in row)})", list(row.values()))
    insert("raw.people", {"id": 9, "name": os.getcwd()[:1]})
  drop: {name: breaking}

quoting wrapper that validates:
  job.py: |
    import re
    def ident(n):
        if not re.fullmatch(r"\w+", n): raise ValueError(n)
        return '"' + n.replace('"', '""') + '"'
    run(f"select {ident('note')} from {'.'.join(map(ident, ('raw', 'orders')))}")
  drop: {note: breaking}

rows zipped with the description:
  job.py: |
    c = con.execute("select * from raw.orders")
    names = [d[0] for d in c.description]
    for r in [dict(zip(names, x)) for x in c.fetchall()]: print(r["amount"])
  drop: {amount: breaking}

jobs meet through a csv:
  job.py: |
    con.execute("copy (select * from raw.orders) to 'o.csv' (header)")
  job2.py: |
    import pandas as pd
    print(pd.read_csv("o.csv")["amount"].sum())
  drop: {status: indirect, amount: indirect, amount 2: breaking, note: indirect}

jobs meet through a shared path:
  job.py: |
    import pandas as pd
    from paths import OUT
    OUT.mkdir(exist_ok=True)
    con.execute("select * from raw.orders").df().to_parquet(OUT / "o.parquet")
  paths.py: |
    from pathlib import Path
    OUT = Path(__file__).resolve().parent / "data"
  job2.py: |
    import duckdb
    print(duckdb.sql("select note from read_parquet('data/*.parquet')").fetchall())
  drop: {status: indirect, amount: indirect, note: indirect, note 2: breaking}

jobs meet through a dated file:
  job.py: |
    from datetime import date
    con.execute("select * from raw.orders").df().to_csv(f"o_{date.today():%Y%m%d}.csv")
  job2.py: |
    import glob, pandas as pd
    print(pd.concat(pd.read_csv(f) for f in glob.glob("o_*.csv"))["status"].tolist())
  drop: {status: indirect, status 2: breaking, amount: indirect, note: indirect}

jobs meet through an open file:
  job.py: |
    with open("o.csv", "w") as f: con.execute("select * from raw.orders").df().to_csv(f, index=False)
  job2.py: |
    import csv
    for r in csv.DictReader(open("o.csv")): print(r["amount"])
  drop: {status: indirect, amount: indirect, amount 2: breaking, note: indirect}

jobs meet through a renamed file:
  job.py: |
    con.execute("select * from raw.orders").df().to_csv("o.tmp")
    os.replace("o.tmp", "o.csv")
  job2.py: |
    import pandas as pd
    print(pd.read_csv("o.csv")["amount"].sum())
  drop: {status: indirect, amount: indirect, amount 2: breaking, note: indirect}

jobs meet through a file written by hand:
  job.py: |
    import csv
    with open("o.csv", "w") as f:
        w = csv.writer(f); w.writerow(["id", "total"]); w.writerows(con.execute("select id, amount from raw.orders").fetchall())
  job2.py: |
    import pandas as pd
    print(pd.read_csv("o.csv")["total"].sum())
  drop: {amount: breaking, amount 2: indirect}

jobs meet through an unknown path:
  job.py: |
    con.execute("select * from raw.orders").df().to_csv(os.environ["P"])
  job2.py: |
    import os, pandas as pd
    print(pd.read_csv(os.environ["P"])["amount"].sum())
  drop: {status: indirect, amount: indirect, amount 2: breaking, note: indirect}

the reader's path is unknown:
  job.py: |
    con.execute("select * from raw.orders").df().to_csv("o.csv")
  job2.py: |
    import sys, pandas as pd
    print(pd.read_csv(sys.argv[1])["amount"].sum())
  drop: {status: indirect, status 2: unknown, amount: indirect, amount 2: unknown, note: indirect, note 2: unknown}

dynamic sql in a handler that nothing calls:
  job.py: |
    def lambda_handler(event, context):
        con.execute(event["sql"])
  drop: {status: unknown, amount: unknown, note: unknown, name: unknown}

dynamic table in a route:
  job.py: |
    from fastapi import FastAPI
    app = FastAPI()
    @app.get("/t/{t}")
    def get(t: str): return con.execute(f"select amount from raw.{t}").fetchall()
  drop: {amount: unknown}

sql from the environment in an uncalled function:
  job.py: |
    def nightly(): con.execute(os.environ["SQL"])
  drop: {status: unknown, amount: unknown, note: unknown, name: unknown}

an unused wrapper:
  job.py: |
    def query(sql): return con.execute(sql).fetchall()
  drop: {}

dagster resource:
  job.py: |
    import dagster as dg
    from dagster_duckdb import DuckDBResource
    @dg.asset
    def big(duckdb: DuckDBResource):
        with duckdb.get_connection() as c: c.execute("create table mart.big as select amount from raw.orders")
  drop: {amount: breaking}

dagster config:
  job.py: |
    import dagster as dg
    class C(dg.Config):
        schema_name: str = "raw"
    @dg.asset
    def big(config: C): run(f"select amount from {config.schema_name}.orders")
  drop: {amount: breaking}

dagster factory:
  job.py: |
    from dagster import asset, Definitions
    def make(t, c):
        @asset(name=t)
        def _a(context): run(f"create table mart.{t} as select {c} from raw.{t}")
        return _a
    defs = Definitions(assets=[make("orders", "note"), make("people", "name")])
  drop: {note: breaking, name: breaking}

dagster ins:
  job.py: |
    from dagster import asset, AssetIn
    @asset
    def orders(): return con.execute("select * from raw.orders").df()
    @asset(ins={"df": AssetIn("orders")})
    def total(df): print(df["amount"].sum())
  drop: {status: indirect, amount: breaking, note: indirect}

dagster ops:
  job.py: |
    from dagster import op, job
    @op
    def get(context): return con.execute("select * from raw.orders").df()
    @op
    def total(context, df): print(df["amount"].sum())
    @job
    def j(): total(get())
  drop: {amount: breaking}

dagster home-made resource:
  job.py: |
    import dagster as dg
    class W(dg.ConfigurableResource):
        def pull(self, t, c): run(f"select {c} from {t}")
    @dg.asset
    def a(w: W): w.pull("raw.orders", "status")
  drop: {status: breaking}

prefect submit and map:
  job.py: |
    from prefect import flow, task, unmapped
    @task(retries=2)
    def pull(t, c): run(f"select {c} from raw.{t}")
    @flow
    def main():
        pull.submit("people", "name").result()
        pull.map(unmapped("orders"), ["status", "amount"])
    if __name__ == "__main__": main.serve(name="x")
  drop: {status: breaking, amount: breaking, name: breaking}

prefect future carries a frame:
  job.py: |
    from prefect import flow, task
    @task
    def get(): return con.execute("select * from raw.orders").df()
    @task
    def total(df): print(df["amount"].sum())
    @flow
    def main(): total.with_options(name="t")(get.submit().result())
    main()
  drop: {amount: breaking}

functions setting for sql:
  job.py: |
    from acme.db import Client
    Client().fetch(query="select amount from raw.orders")
  datalineage.toml: |
    [functions]
    "Client.fetch" = { sql = ["query", 0] }
  drop: {amount: breaking}

functions setting for a reader:
  job.py: |
    import acme.io as aio
    for t in ["raw.orders"]: print(aio.load(table=t)["note"])
  datalineage.toml: |
    [functions]
    "acme.io.load" = { reads = "table" }
  drop: {note: breaking}

sql handed to a library that we do not know:
  job.py: |
    from acme.db import fetch_all
    fetch_all("select amount from raw.orders")
  drop: {amount: breaking}

luigi tasks inherit their run:
  job.py: |
    import luigi
    from base import Base
    class A(Base): sql = "select amount from raw.orders"
    class B(Base): sql = "select name from raw.people"
  base.py: |
    import luigi
    from db import run
    class Base(luigi.Task):
        def run(self): run(self.sql)
  drop: {amount: breaking, name: breaking}

class decorator registry:
  job.py: |
    R = []
    def reg(c): R.append(c); return c
    @reg
    class A:
        sql = "select note from raw.orders"
    for c in R: run(c().sql)
  drop: {note: breaking}

registry filled by an import:
  job.py: |
    import steps, reg
    for f in reg.R: run(f())
  reg.py: |
    R = []
    def add(f): R.append(f); return f
  steps.py: |
    from reg import add
    @add
    def a(): return "select status from raw.orders"
  drop: {status: breaking}

two settings from one section:
  job.py: |
    c = {"a": {"t": "orders", "c": "amount"}, "b": {"t": "people", "c": "name"}}[os.getenv("ENV", "a")]
    run(f"select {c['c']} from raw.{c['t']}")
  drop: {amount: breaking, name: breaking}

config class by environment:
  job.py: |
    class Dev: c = "note"
    class Prod(Dev): c = "amount"
    cfg = Prod() if os.getenv("ENV") == "prod" else Dev()
    run(f"select {cfg.c} from raw.orders")
  drop: {amount: breaking, note: breaking}

a class as a decorator:
  job.py: |
    class Timed:
        def __init__(s, f): s.f = f
        def __call__(s, *a): return s.f(*a)
    @Timed
    def go(c): run(f"select {c} from raw.orders")
    go("status")
  drop: {status: breaking}

contextmanager with an early return:
  job.py: |
    from contextlib import contextmanager
    @contextmanager
    def tx():
        try:
            yield con
        except Exception:
            raise
    def get():
        with tx() as c:
            return c.execute("select * from raw.orders").df()
    print(get()["note"].tolist())
  drop: {note: breaking}

chunks of a list:
  job.py: |
    def chunks(x, n):
        for i in range(0, len(x), n): yield x[i:i + n]
    for part in chunks(["id", "status", "amount"], 2): run(f"select {', '.join(part)} from raw.orders")
  drop: {status: breaking, amount: breaking}

any and all decide nothing:
  job.py: |
    cols = ["id", "note"]
    if any(c == "note" for c in cols): run("select note from raw.orders")
  drop: {note: breaking}

index and count:
  job.py: |
    cols = ["id", "status", "amount"]
    run(f"select {cols[cols.index('status') + 1]} from raw.orders")
  drop: {amount: breaking}

zfill in a shard name:
  job.py: |
    for n in range(1, 3): run(f"create table mart.s{str(n).zfill(2)} as select amount from raw.orders")
  drop: {amount: breaking}

dict comprehension inverted:
  job.py: |
    m = {v: k for k, v in {"amount": "total", "note": "text"}.items()}
    run(f"select {m['total']} from raw.orders")
  drop: {amount: breaking}

rename map to aliases:
  job.py: |
    M = {"id": "order_id", "status": "state"}
    run("create table mart.o as select " + ",\n".join(f"{a} as {b}" for a, b in M.items()) + " from raw.orders")
  drop: {status: breaking}

hasattr picks a hook:
  job.py: |
    class A:
        def extra(s): return ", note"
    a = A()
    run("select id" + (a.extra() if hasattr(a, "extra") else "") + " from raw.orders")
  drop: {note: breaking}

getattr dispatch by argv:
  job.py: |
    class J:
        def do_a(s): run("select amount from raw.orders")
    getattr(J(), "do_" + sys.argv[1])()
  drop: {amount: breaking}

a list changed by a method under a condition:
  job.py: |
    class Q:
        def __init__(s): s.c = ["id"]
        def add(s, c): s.c.append(c)
    q = Q()
    if sys.argv[1:]: q.add("note")
    run(f"select {', '.join(q.c)} from raw.orders")
  drop: {note: breaking}

a list extended from the command line:
  job.py: |
    cols = ["id"] + sys.argv[1:]
    run(f"select {', '.join(cols)} from raw.orders")
  drop: {status: unknown, amount: unknown, note: unknown}

columns split from the environment:
  job.py: |
    run(f"select {', '.join(os.getenv('C', 'id,amount').split(','))} from raw.orders")
  drop: {status: unknown, amount: breaking, note: unknown}

continue under a condition keeps a name:
  job.py: |
    c = "amount"
    for i in [1]:
        if not sys.argv[1:]: continue
        c = "note"
    run(f"select {c} from raw.orders")
  drop: {amount: breaking, note: breaking}

break under a condition keeps a name:
  job.py: |
    for c in ["amount", "note"]:
        if c in sys.argv: break
    run(f"select {c} from raw.orders")
  drop: {amount: breaking, note: breaking}

a search loop returns:
  job.py: |
    def find(k):
        for n, c in [("a", "amount"), ("b", "status")]:
            if n == k: return c
    run(f"select {find(sys.argv[1])} from raw.orders")
  drop: {status: breaking, amount: breaking}

an early return guards a mutation:
  job.py: |
    cfg = {"c": "amount"}
    def tune():
        if not sys.argv[1:]: return
        cfg["c"] = "note"
    tune(); run(f"select {cfg['c']} from raw.orders")
  drop: {amount: breaking, note: breaking}

an assignment that an exception may skip:
  job.py: |
    c = "amount"
    try:
        int(sys.argv[1]); c = "note"
    except IndexError: pass
    run(f"select {c} from raw.orders")
  drop: {amount: breaking, note: breaking}

a loop that may not run:
  job.py: |
    c = "amount"
    for a in sys.argv[1:]: c = "note"
    run(f"select {c} from raw.orders")
  drop: {amount: breaking, note: breaking}

short circuit guards a mutation:
  job.py: |
    cfg = {"c": "amount"}
    sys.argv[1:] and cfg.update(c="note")
    run(f"select {cfg['c']} from raw.orders")
  drop: {amount: breaking, note: breaking}

swap:
  job.py: |
    a, b = "note", "amount"; a, b = b, a
    run(f"select {a} from raw.orders")
  drop: {amount: breaking}

sql file with a BOM and a tab:
  job.py: |
    run(Path("q").joinpath("a.sql").read_text(encoding="utf-8-sig").expandtabs())
  q/a.sql: |
    select	amount from raw.orders
  drop: {amount: breaking}

main guard calls sys.exit:
  job.py: |
    def main(argv=None):
        run("select status from raw.orders"); return 0
    if __name__ == "__main__": sys.exit(main())
  drop: {status: breaking}

uploaded and read from the bucket:
  job.py: |
    import boto3
    con.execute("select id from raw.orders").df().to_csv("/tmp/o.csv")
    boto3.client("s3").upload_file("/tmp/o.csv", "lake", "o.csv")
  drop: {}
