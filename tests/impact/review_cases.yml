# A file is its text, or [before, after], where null is no file. `affected` is every asset that is not safe.
# Each case also has raw.orders (id, customer_id, status, qty, price) and raw.people (id, name, region), unless
# it has a schema.sql of its own. The columns of ext.* are not known.

aliases renamed:
  files:
    a.sql:
      - create table a as select o.id, p.name from raw.orders o join raw.people p on p.id = o.customer_id
      - create table a as select x.id, y.name from raw.orders as x inner join raw.people as y on y.id = x.customer_id
    b.sql: create table b as select * from a

filters in another order:
  files:
    a.sql:
      - create table a as select id from raw.orders where qty > 0 and status = 'paid'
      - create table a as with p as (select * from raw.orders where status = 'paid') select id from p where qty > 0
    b.sql: create table b as select * from a

temporary table renamed and its file moved:
  files:
    a.sql: [create temp table t as select id from raw.orders; create table a as select id from t, null]
    x/a.sql: [null, create temp table u as select id from raw.orders; create table a as select id from u]
    b.sql: create table b as select * from a

subquery becomes a temporary table:
  files:
    a.sql:
      - create table a as select id from (select id from raw.orders where qty > 1) t
      - create temp table t as select id from raw.orders where qty > 1; create table a as select id from t
    b.sql: create table b as select * from a

table renamed, and a variable of its script edited:
  dialect: snowflake
  files:
    a.sql: [set n = 1; create table a as select $n as x from raw.orders, set n = 2; create table z as select $n as x from raw.orders]
    b.sql: [create table b as select x from a, create table b as select x from z]
    c.sql: create table c as select x from b
  changes: [drop a, add z, change the rows of b]
  affected: {c: indirect}

query file moved:
  files:
    q.sql: [select id from raw.orders, null]
    x/q.sql: [null, select id from raw.orders]

logic in a temporary table:
  files:
    a.sql:
      - create temp table t as select id, qty * price as v from raw.orders; create table a as select id, v from t
      - create temp table t as select id, qty + price as v from raw.orders; create table a as select id, v from t
    b.sql: create table b as select v from a
    c.sql: create table c as select id from a
  changes: [change the logic of a.v]
  affected: {b: indirect}

filter under aggregates is rows alone:
  files:
    a.sql:
      - create table a as select status, sum(qty) as n from raw.orders group by 1
      - create table a as select status, sum(qty) as n from raw.orders where qty > 0 group by 1
    b.sql: create table b as select status from a
  changes: [change the rows of a]
  affected: {b: indirect}

filter, expression and rename together:
  files:
    a.sql:
      - create table a as select status, sum(qty) as n, max(qty) as m from raw.orders group by 1
      - create table a as select status, sum(price) as n, max(qty) as most from raw.orders where qty > 0 group by 1
  changes: [change the rows of a, change the logic of a.n, rename a.m -> most]

one more union branch is rows alone:
  files:
    a.sql:
      - create table a as select id from raw.orders
      - create table a as select id from raw.orders union all select id from raw.people
  changes: [change the rows of a]

logic in a later union branch:
  files:
    a.sql:
      - create table a as select id, qty from raw.orders union all select id, 0 from raw.people
      - create table a as select id, qty from raw.orders union all select id, 1 from raw.people
    b.sql: create table b as select id from a
  changes: [change the logic of a.qty]

another table is rows alone:
  files:
    a.sql: [create table a as select id from raw.orders, create table a as select id from raw.people]
  changes: [change the rows of a]

constant under a new name is no rename:
  files:
    a.sql: ["create table a as select id, 0 as x from raw.orders", "create table a as select id, 0 as y from raw.orders"]
  changes: [drop a.x, add a.y]

count under a new name is a rename:
  files:
    a.sql: [create table a as select count(*) as x from raw.orders, create table a as select count(*) as y from raw.orders]
  changes: [rename a.x -> y]

two copies are no rename:
  files:
    a.sql: [create table a as select id as x from raw.orders, "create table a as select id as y, id as z from raw.orders"]
  changes: [drop a.x, add a.y, add a.z]

cast added:
  files:
    a.sql: [create table a as select qty from raw.orders, create table a as select qty::text as qty from raw.orders]
    b.sql: create table b as select sum(qty) as n from a
  changes: [retype a.qty -> text]
  affected: {b: breaking}

arithmetic is logic, whatever it does to the type:
  files:
    a.sql: [create table a as select qty from raw.orders, create table a as select qty * 1.5 as qty from raw.orders]
  changes: [change the logic of a.qty]

rename that a consumer follows:
  files:
    a.sql: ["create table a as select id, qty from raw.orders", "create table a as select id, qty as n from raw.orders"]
    s.sql: create table s as select * from a
    b.sql: [create table b as select qty from s, create table b as select n from s]
    c.sql: [create table c as select sum(qty) as t from b, create table c as select sum(n) as t from b]
    d.sql: create table d as select t from c
  changes: [rename a.qty -> n, rename b.qty -> n]
  affected: {s: indirect}

comment in a consumer that breaks:
  files:
    a.sql: ["create table a as select id, qty from raw.orders", create table a as select id from raw.orders]
    b.sql: [create table b as select qty from a, create table b as select qty from a -- units]
    c.sql: create table c as select 1 as one from b
  changes: [drop a.qty]
  affected: {b: breaking, c: indirect}

comment in a consumer whose values change:
  files:
    a.sql: [create table a as select qty from raw.orders, create table a as select -qty as qty from raw.orders]
    b.sql: [create table b as select qty from a, create table b as select qty from a -- units]
  changes: [change the logic of a.qty]
  affected: {b: indirect}

edited consumer also inherits:
  files:
    a.sql: [create table a as select qty from raw.orders, create table a as select -qty as qty from raw.orders]
    b.sql: [create table b as select qty from a, "create table b as select qty, 1 as one from a"]
  changes: [change the logic of a.qty, add b.one]
  affected: {b: indirect}

edit that does not bind:
  files:
    a.sql: [create table a as select id from raw.orders, "create table a as select id, nope from raw.orders"]
    b.sql: create table b as select id from a
  changes: [add a.nope]
  affected: {a: breaking, b: indirect}

new asset that does not bind:
  files:
    a.sql: [null, create table a as select nope from raw.orders]
  changes: [add a]
  affected: {a: breaking}

new asset reads a new column:
  files:
    a.sql: [create table a as select id from raw.orders, "create table a as select id, qty from raw.orders"]
    b.sql: [null, create table b as select qty from a]
  changes: [add a.qty, add b]

new asset reads a dropped column of an unknown table:
  files:
    a.sql: [create table a as select * from ext.t, create table a as select * exclude (x) from ext.t]
    b.sql: [null, create table b as select x from a]
  changes: [drop a.x, add b]
  affected: {b: breaking}

old error is not blamed on the edit:
  files:
    a.sql: [create table a as select nope from raw.orders, "create table a as select nope, id from raw.orders"]
  changes: [add a.id]

edit that cannot be parsed:
  files:
    a.sql: [create table a as select id from raw.orders, create table a as select id from from raw.orders where]
    b.sql: create table b as select id from a
  affected: {a: unknown, b: unknown}

edit inside code that never could be parsed:
  files:
    a.sql: [create table a as select 1 from from raw.orders where, create table a as select 2 from from raw.orders where]
    b.sql: create table b as select id from a
  affected: {a: unknown, b: unknown}

edit in a waived file:
  files:
    datalineage.toml: waive = ['a.sql']
    a.sql: [create table a as select 1 from from raw.orders where, create table a as select 2 from from raw.orders where]

layout of code that never could be parsed:
  files:
    a.sql: [create table a as select 1 from from raw.orders where, "CREATE TABLE a AS -- x\nselect 1 from from raw.orders where;"]
    b.sql: create table b as select id from a

table renamed, one consumer follows:
  files:
    a.sql: [create table a as select id from raw.orders, create table z as select id from raw.orders]
    b.sql: [create table b as select id from a, create table b as select id from z]
    c.sql: create table c as select id from a
    d.sql: create table d as select id from b
  changes: [drop a, add z]
  affected: {c: breaking}

deleted table read under a longer name:
  files:
    a.sql: [create table stg.a as select id from raw.orders, null]
    b.sql: create table b as select count(*) as n from db.stg.a
  changes: [drop stg.a]
  affected: {b: breaking}

deleted table that unread code names:
  files:
    a.sql: [create table stg_a as select id from raw.orders, null]
    b.sql: create table b as select from from where stg_a
  changes: [drop stg_a]
  affected: {b: unknown}

deleted table that other code still fills:
  files:
    a.sql: [create table log (id int), null]
    b.sql: insert into log select id from raw.orders
  changes: [drop log]
  affected: {log: breaking}

deleted with its only consumer:
  files:
    a.sql: [create table a as select id from raw.orders, null]
    b.sql: [create table b as select id from a, null]
  changes: [drop a, drop b]

deleted function:
  files:
    f.sql: [create macro twice(x) as x * 2, null]
    b.sql: create table b as select twice(qty) as n from raw.orders
  affected: {b: breaking}

edited function:
  files:
    f.sql: [create macro twice(x) as x * 2, create macro twice(x) as x * 3]
    b.sql: create table b as select twice(qty) as n from raw.orders
  affected: {b: unknown}

function that calls an edited one:
  files:
    f.sql: [create macro twice(x) as x * 2; create macro other(x) as x, create macro twice(x) as x * 3; create macro other(x) as x]
    g.sql: create macro more(x) as twice(x) + 1
    b.sql: create table b as select more(qty) as n from raw.orders
    c.sql: create table c as select other(qty) as n from raw.orders
  affected: {b: unknown}

function laid out anew:
  files:
    f.sql: [create macro twice(x) as x * 2, "CREATE MACRO twice(x) AS\n  x*2; -- doubles"]
    b.sql: create table b as select twice(qty) as n from raw.orders

variable edited:
  dialect: bigquery
  files:
    a.sql:
      - declare n int64 default 5; create table d.a as select id from raw.orders where qty > n
      - declare n int64 default 6; create table d.a as select id from raw.orders where qty > n
    b.sql: create table d.b as select id from d.a
  affected: {d.a: unknown, d.b: unknown}

session variable edited:
  dialect: snowflake
  files:
    a.sql:
      - set n = 5; create table a as select id from raw.orders where qty > $n
      - set n = 6; create table a as select id from raw.orders where qty > $n
  affected: {a: unknown}

condition in a procedure edited:
  dialect: postgres
  files:
    a.sql:
      - create procedure p(n int) as $$ begin if n > 1 then insert into a select id from raw.orders; end if; end $$ language plpgsql
      - create procedure p(n int) as $$ begin if n > 2 then insert into a select id from raw.orders; end if; end $$ language plpgsql
  affected: {a: unknown}

time zone set:
  dialect: postgres
  files:
    a.sql: [create table a as select id from raw.orders, set time zone 'UTC'; create table a as select id from raw.orders]
  affected: {a: unknown}

tuning, grants and indexes:
  dialect: postgres
  files:
    a.sql:
      - create table a as select id from raw.orders
      - >
        begin; set work_mem = '1GB'; drop table if exists a; create table a as select id from raw.orders;
        create index on a (id); grant select on a to bi; comment on table a is 'x'; analyze a; commit;
    b.sql: create table b as select id from a

default edited:
  files:
    t.sql: ["create table t (id int, n int default 5)", "create table t (id int not null, n int default 6)"]
    b.sql: create table b as select n from t
  affected: {t: unknown, b: unknown}

column added after one with a default:
  files:
    t.sql: ["create table t (id int, n int default 5)", "create table t (id int, n int default 5, m int default 1)"]
    b.sql: create table b as select n from t
  changes: [add t.m]

loaded from another file:
  dialect: postgres
  files:
    t.sql: [create table t (id int); copy t from '/a.csv', create table t (id int); copy t from '/b.csv']
    b.sql: create table b as select id from t
  affected: {t: unknown, b: unknown}

script empties a table:
  files:
    once.sql: [null, truncate raw.people]
    b.sql: create table b as select id from raw.people
  affected: {raw.people: unknown, b: unknown}

script renames and retypes columns of an unknown table:
  files:
    once.sql: [null, alter table ext.t rename column x to z; alter table ext.t alter column w type text]
    b.sql: [create table b as select x from ext.t, create table b as select z as x from ext.t]
    c.sql: create table c as select y from ext.t
    d.sql: create table d as select w from ext.t
  changes: [rename ext.t.x -> z, retype ext.t.w -> text]
  affected: {d: indirect}

new loader for an unknown table:
  files:
    i.sql: [null, insert into ext.t (x) select id from raw.orders]
    b.sql: create table b as select y from ext.t
  changes: [change the rows of ext.t]
  affected: {b: indirect}

deleted loader:
  files:
    a.sql: create table log (id int)
    b.sql: [insert into log select id from raw.orders, null]
    c.sql: create table c as select count(*) as n from log
  changes: [change the rows of log]
  affected: {c: indirect}

ddl rename by position and type:
  files:
    schema.sql: ["create table raw.t (id int, a text, b int)", "create table raw.t (id int, z text, b int)"]
    b.sql: [create table b as select a from raw.t, create table b as select z as a from raw.t]
    c.sql: create table c as select a from raw.t
    d.sql: create table d as select a from b
  changes: [rename raw.t.a -> z]
  affected: {c: breaking}

ddl with another name and type is no rename:
  files:
    schema.sql: ["create table raw.t (id int, a text)", "create table raw.t (id int, z date)"]
  changes: [drop raw.t.a, add raw.t.z]

ddl retype:
  files:
    schema.sql: ["create table raw.t (id int, a text)", "create table raw.t (id int, a bigint)"]
    b.sql: create table b as select upper(a) as u from raw.t
    c.sql: create table c as select id from raw.t
  changes: [retype raw.t.a -> bigint]
  affected: {b: breaking}

ddl column added under a positional insert:
  files:
    t.sql: [create table t (id int), "create table t (id int, n int)"]
    i.sql: insert into t select id from raw.orders
  changes: [add t.n]
  affected: {t: breaking}

ddl written down for a table that was already read:
  files:
    t.sql: [null, "create table ext.t (id int, x int)"]
    b.sql: create table b as select x from ext.t
    c.sql: create table c as select y from ext.t
  changes: [add ext.t]
  affected: {c: breaking}

migration renames a column:
  files:
    migrations/V1__start.sql: create table app.users (id int, mail text)
    migrations/V2__rename.sql: [null, alter table app.users rename column mail to email]
    b.sql: create table b as select mail from app.users
    c.sql: create table c as select id from app.users
  changes: [rename app.users.mail -> email]
  affected: {b: breaking}

migration drops and adds:
  files:
    migrations/V1__start.sql: create table app.users (id int, mail text)
    migrations/V2__swap.sql: [null, alter table app.users drop column mail; alter table app.users add column phone text]
  changes: [drop app.users.mail, add app.users.phone]

migration drops a table:
  files:
    migrations/V1__start.sql: create table app.users (id int); create table app.teams (id int)
    migrations/V2__drop.sql: [null, drop table app.users]
    b.sql: create table b as select id from app.users
  changes: [drop app.users]
  affected: {b: breaking}

script drops a column of an unknown table:
  files:
    once.sql: [null, alter table ext.t drop column x]
    b.sql: create table b as select x from ext.t
    c.sql: create table c as select y from ext.t
  changes: [drop ext.t.x]
  affected: {b: breaking}

script drops an unknown table:
  files:
    once.sql: [null, drop table ext.t]
    b.sql: create table b as select x from ext.t
  changes: [drop ext.t]
  affected: {b: breaking}

script drops a table that other code makes:
  files:
    once.sql: [null, drop table a]
    a.sql: create table a as select id from raw.orders
    b.sql: create table b as select id from a
  affected: {a: unknown, b: unknown}

star over an unknown table spelled out:
  files:
    a.sql: [create table a as select * from ext.t, "create table a as select x, y from ext.t"]
    b.sql: create table b as select x from a
    c.sql: create table c as select z from a
    d.sql: create table d as select * from a
  changes: [drop a.z, drop a.(unlisted columns)]
  affected: {c: breaking, d: indirect}

list over an unknown table becomes a star:
  files:
    a.sql: ["create table a as select x, y from ext.t", create table a as select * from ext.t]
    b.sql: create table b as select x from a
    d.sql: create table d as select * from a
  changes: [add a.(unlisted columns)]
  affected: {d: indirect}

column left out of a star over an unknown table:
  files:
    a.sql: [create table a as select * from ext.t, create table a as select * exclude (x) from ext.t]
    s.sql: create table s as select * from a
    b.sql: create table b as select x from s
    c.sql: create table c as select y from s
  changes: [drop a.x]
  affected: {s: indirect, b: breaking}

column replaced in a star over an unknown table:
  files:
    a.sql: [create table a as select * from ext.t, create table a as select * replace (x + 1 as x) from ext.t]
    b.sql: create table b as select x from a
    c.sql: create table c as select y from a
  changes: [change the logic of a.x]
  affected: {b: indirect}

column added beside a star over an unknown table:
  files:
    a.sql: [create table a as select * from ext.t, "create table a as select *, 1 as flag from ext.t"]
    b.sql: create table b as select x from a
  changes: [add a.flag]

bare name added over two unknown tables:
  files:
    a.sql:
      - create table a as select x from ext.t join ext.u on t.k = u.k
      - create table a as select x, y from ext.t join ext.u on t.k = u.k
    b.sql: create table b as select x from a
  changes: [add a.y]

star spelled out under a bare name that may be another table's:
  files:
    a.sql: [create table a as select * from ext.t, create table a as select k from ext.t]
    b.sql: create table b as select x from a join ext.u on a.k = u.k
  changes: [drop a.(unlisted columns)]
  affected: {b: indirect}

aggregate falls back to the outer query:
  files:
    a.sql: [create table a as select * from ext.t, create table a as select * exclude (qty) from ext.t]
    b.sql: create table b as select id, (select min(a.qty) from a) as m from raw.orders
    c.sql: create table c as select id, (select min(qty) from a) as m from raw.orders
  changes: [drop a.qty]
  affected: {b: breaking, c: breaking}

edit in a cycle:
  files:
    t.sql: create table t (id int, n int); create table u (id int, n int)
    a.sql: ["insert into t select id, n from u", "insert into t select id, n + 1 from u"]
    b.sql: insert into u select id, n from t
    c.sql: create table c as select n from u
    d.sql: create table d as select id from u
  changes: [change the logic of t.n]
  affected: {u: indirect, c: indirect}

update edited:
  files:
    a.sql:
      - create table a as select id, qty from raw.orders; update a set qty = 0 where id = 1
      - create table a as select id, qty from raw.orders; update a set qty = 1 where id = 1
    b.sql: create table b as select id from a
    c.sql: create table c as select qty from a
  changes: [change the logic of a.qty]
  affected: {c: indirect}

delete added:
  files:
    a.sql: [create table a as select id from raw.orders, create table a as select id from raw.orders; delete from a where id = 1]
    b.sql: create table b as select id from a
  changes: [change the rows of a]
  affected: {b: indirect}

struct field edited:
  files:
    a.sql:
      - "create table a as select {'x': qty, 'y': price} as s from raw.orders"
      - "create table a as select {'x': qty + 1, 'y': price} as s from raw.orders"
    b.sql: create table b as select s.x from a
    c.sql: create table c as select s.y from a
  changes: [change the logic of a.s]
  affected: {b: indirect}

sort order alone:
  files:
    a.sql: [create table a as select id from raw.orders, create table a as select id from raw.orders order by qty]
    b.sql: create table b as select id from a

window order is logic:
  files:
    a.sql:
      - create table a as select id, rank() over (order by qty) as r from raw.orders
      - create table a as select id, rank() over (order by qty desc) as r from raw.orders
    b.sql: create table b as select id from a
    c.sql: create table c as select id from a where r = 1
  changes: [change the logic of a.r]
  affected: {c: indirect}
