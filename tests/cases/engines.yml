- id: duck-asof
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.r (cid int, d date, rate int);
    q0.sql: |
      create table mart.t as select o.id, r.rate from raw.o o asof left join raw.r r on o.cid = r.cid and o.d >= r.d;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
    raw.r.cid: {mart.t: breaking}
    raw.r.d: {mart.t: breaking}
    raw.r.rate: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.rate: [raw.r.rate]

- id: duck-asof-using
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.r (cid int, d date, rate int);
    q0.sql: |
      create table mart.t as select id, rate from raw.o asof join raw.r using (cid, d);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
    raw.r.cid: {mart.t: breaking}
    raw.r.d: {mart.t: breaking}
    raw.r.rate: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-positional
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select o.amt, c.name from raw.o o positional join raw.c c;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-lateral-top
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select c.name, x.amt from raw.c c, lateral (select amt from raw.o where cid = c.cid order by id limit 1) x;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: duck-full-using
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select cid, name, amt from raw.o full join raw.c using (cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.cid: [raw.o.cid, raw.c.cid]

- id: duck-right-using
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select cid, amt from raw.o right join raw.c using (cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-semi-using
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select name from raw.c semi join raw.o using (cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-natural-count
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.r (cid int, d date, rate int);
    q0.sql: |
      create table mart.t as select count(*) n from raw.o natural join raw.r;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: safe}
    raw.r.cid: {mart.t: indirect}
    raw.r.d: {mart.t: indirect}
    raw.r.rate: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: indirect}

- id: duck-paren-join
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table raw.r (cid int, d date, rate int);
    q0.sql: |
      create table mart.t as select o.id, c.name, r.rate from raw.o o left join (raw.c c join raw.r r on c.cid = r.cid) on o.cid = c.cid;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
    raw.r.cid: {mart.t: breaking}
    raw.r.d: {mart.t: safe}
    raw.r.rate: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-grouping-sets
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select status, cid, grouping(status, cid) g, sum(amt) t from raw.o group by grouping sets ((status), (cid, d), ());
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.t: [raw.o.amt]

- id: duck-rollup-hidden
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select sum(amt) t from raw.o group by rollup (status, cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-named-window-chain
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, sum(amt) over w2 t from raw.o window w as (partition by cid), w2 as (w order by id);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.t: [raw.o.amt]

- id: duck-agg-filter-order
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as with a as (select cid, string_agg(note, ',' order by d, id) filter (where status = 'a') s from raw.o group by 1) select s from a;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}

- id: duck-order-all-limit
  dialect: duckdb
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o2 (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select amt from (select * from raw.o2 order by all limit 3);
  drop:
    raw.o2.id: {mart.t: indirect}
    raw.o2.cid: {mart.t: indirect}
    raw.o2.amt: {mart.t: breaking}
    raw.o2.status: {mart.t: indirect}
    raw.o2.d: {mart.t: indirect}
    raw.o2.note: {mart.t: indirect}
  logic:
    raw.o2.id: {mart.t: indirect}
    raw.o2.amt: {mart.t: indirect}

- id: duck-order-ordinal-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select amt from (select * from raw.o order by 2, 1 limit 3);
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}

- id: duck-distinct-on
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select distinct on (cid) amt from raw.o order by cid, d desc, id;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-count-distinct-sub
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select count(*) n from (select distinct * from raw.k);
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-union-count
  dialect: duckdb
  proof: reasoned
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select count(*) n from (select * from raw.k union by name select * from raw.c);
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.k.cid: {mart.t: indirect}

- id: duck-union-all-name-null
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.o2 (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select amt from (select * from raw.o union all by name select * from raw.o2);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.o2.id: {mart.t: safe}
    raw.o2.cid: {mart.t: safe}
    raw.o2.amt: {mart.t: indirect}
    raw.o2.status: {mart.t: safe}
    raw.o2.d: {mart.t: safe}
    raw.o2.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt, raw.o2.amt]

- id: duck-intersect-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.o2 (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from (select * from raw.o intersect select * from raw.o2);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
    raw.o2.id: {mart.t: breaking}
    raw.o2.cid: {mart.t: breaking}
    raw.o2.amt: {mart.t: breaking}
    raw.o2.status: {mart.t: breaking}
    raw.o2.d: {mart.t: breaking}
    raw.o2.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-in-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select id from raw.o where (cid, status) in (select * from raw.k);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}

- id: duck-columns-lambda
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select columns(lambda c: c like '%id') from raw.o;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-columns-list
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select columns(['id', 'amt']) from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-columns-where
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select cid from raw.c where columns(*) is not null;
  drop:
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: duck-columns-rename
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select max(columns('^(amt|cid)$')) as 'max_\1' from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.max_amt: [raw.o.amt]

- id: duck-columns-unpack
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select coalesce(*columns('status|note')) x from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.x: [raw.o.status, raw.o.note]

- id: duck-columns-hash
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, hash(*columns(* exclude (note))) h from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-star-like
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * like '%id' from raw.o;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-star-similar
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * similar to '(amt|note)' from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-exclude-qualified
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select * exclude (c.cid, o.note) from raw.o o join raw.c c on o.cid = c.cid;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: breaking}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-dup-names
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select cid_1 as x from (select * from raw.o o left join raw.c c on o.cid = c.cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.c.cid]

- id: duck-whole-row-md5
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, md5(o::text) h from raw.o o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-whole-row-argmax
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select r.amt from (select arg_max(o, id) r from raw.o o group by cid);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: duck-whole-row-unnest
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select unnest(r) from (select c as r from raw.c c);
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  sources:
    mart.t.name: [raw.c.name]

- id: duck-positional-ref
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select #2 as x from raw.o;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.cid]

- id: duck-table-alias-cols
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select b from raw.o t(a, b);
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.b: [raw.o.cid]

- id: duck-pivot-simple
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as pivot raw.o on status in ('a', 'b') using sum(amt) group by cid;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.a: [raw.o.amt]

- id: duck-pivot-dynamic
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as pivot raw.o on status using sum(amt) group by cid;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-pivot-implicit-read
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select a from (pivot raw.k on status in ('a', 'b') using count(*));
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.status: {mart.t: indirect}

- id: duck-pivot-std-multi
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select cid, a_s, b_n from (select cid, status, amt from raw.o) pivot (sum(amt) as s, count(*) as n for status in ('a', 'b'));
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.a_s: [raw.o.amt]

- id: duck-unpivot-simple
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, k, v from (unpivot raw.o on amt, cid into name k value v);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt, raw.o.cid]

- id: duck-unpivot-std
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, v from raw.o unpivot include nulls (v for k in (status, note));
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.v: [raw.o.status, raw.o.note]

- id: duck-unpivot-hidden-rows
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from (unpivot (select * exclude (status, d, note) from raw.o) on columns(* exclude (id)) into name k value v);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-unnest-select-hidden
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select id from (select id, unnest(tags) t from raw.e);
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}

- id: duck-unnest-from
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select id, t from raw.e, unnest(tags) u(t);
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.t: [raw.e.tags]

- id: duck-struct-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select s.* from raw.e;
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: breaking}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: indirect}
  sources:
    mart.t.a: [raw.e.s]

- id: duck-struct-field
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select e.s.a, s['b'] as b from raw.e e;
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: breaking}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: indirect}
  sources:
    mart.t.a: [raw.e.s]
    mart.t.b: [raw.e.s]

- id: duck-json-arrow
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select payload->>'$.k' k, payload->'k'->>'z' z, json_extract_string(payload->'k', '$') y from raw.e;
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.k: [raw.e.payload]
    mart.t.y: [raw.e.payload]

- id: duck-json-arrow-in-func
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select id, coalesce(payload->'k', '0') k, len(payload->'k') n from raw.e;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.k: [raw.e.payload]
    mart.t.n: [raw.e.payload]

- id: duck-list-comp
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select [upper(x) || id for x in tags if x <> 'a'] l from raw.e;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}

- id: duck-lambda-new
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select list_transform([1, 2], lambda amt: amt + cid) l from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.l: [raw.o.cid]

- id: duck-lambda-reduce
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select list_reduce([cid, 1], lambda amt, note: amt + note + id) l from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.l: [raw.o.cid, raw.o.id]

- id: duck-dot-chain
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select note.upper().trim() x, o.status.lower() y from raw.o o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.x: [raw.o.note]
    mart.t.y: [raw.o.status]

- id: duck-prefix-alias
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select total: sum(amt), cid from raw.o group by all;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.total: [raw.o.amt]

- id: duck-macro-scalar
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create macro net(amt, r := 2) as amt * r;
    q1.sql: |
      create table mart.t as select net(cid) x from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.cid]

- id: duck-macro-subquery
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create macro region_of(k) as (select max(region) from raw.c where c.cid = k);
    q1.sql: |
      create table mart.t as select id, region_of(id) x from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-macro-table
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create macro big(n) as table select * from raw.o where amt > n;
    q1.sql: |
      create table mart.t as select id, note from big(1);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  sources:
    mart.t.note: [big.note]

- id: duck-query-table
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select amt from query_table('raw.o');
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-summarize
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select column_name, max from (summarize raw.c);
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: duck-recursive-hidden
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as with recursive w(a, b, n) as (select id, amt, 0 from raw.o union all select b, a, n + 1 from w where n < 2) select a from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.a: [raw.o.id, raw.o.amt]

- id: duck-unused-cte
  dialect: duckdb
  proof: executed
  known_gap: "A broken CTE counts as a break even where DuckDB never binds it"
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as with u as (select name from raw.c) select id from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-alias-where-rebind
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, cid + 1 as amt from raw.o where amt > 2;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-alias-group-rebind
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select left(note, 0) as status, count(*) n from raw.o group by status, note;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}

- id: duck-alias-having
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select cid, sum(id) as amt from raw.o group by cid having amt > 30;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}

- id: duck-alias-qualify
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, row_number() over (order by id) as amt from raw.o qualify amt = 1;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-alias-order-expr
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, cid as amt from raw.o order by amt + 0, id limit 4;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-alias-self
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select coalesce(amt, 0) as amt, amt + 1 as nxt from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.nxt: [raw.o.amt]

- id: duck-limit-subquery
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select id from raw.o order by id limit (select max(tier) from raw.c);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-values-lateral
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select k, v from raw.o, lateral (values ('x', amt), ('y', cid)) t(k, v);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt, raw.o.cid]

- id: duck-series
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, g from raw.o, generate_series(1, amt) s(g);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-interval-col
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select d + interval (amt) day x, date_trunc('month', d) m, date_diff('day', d, date '2025-02-01') n from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.d, raw.o.amt]

- id: duck-date-part-column
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.u (unit text, d date, year int, day int);
    q0.sql: |
      create table mart.t as select date_trunc(unit, d) x, date_part(unit, d) y, date_diff(unit, d, date '2026-01-01') z from raw.u;
  drop:
    raw.u.unit: {mart.t: breaking}
    raw.u.d: {mart.t: breaking}
    raw.u.year: {mart.t: safe}
    raw.u.day: {mart.t: safe}
  logic:
    raw.u.unit: {mart.t: indirect}
    raw.u.d: {mart.t: indirect}
    raw.u.year: {mart.t: safe}
    raw.u.day: {mart.t: safe}

- id: duck-date-part-trunc-only
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.u (unit text, d date, year int, day int);
    q0.sql: |
      create table mart.t as select date_trunc(unit, d) x from raw.u;
  drop:
    raw.u.unit: {mart.t: breaking}
    raw.u.d: {mart.t: breaking}
    raw.u.year: {mart.t: safe}
    raw.u.day: {mart.t: safe}
  logic:
    raw.u.unit: {mart.t: indirect}
    raw.u.d: {mart.t: indirect}
    raw.u.year: {mart.t: safe}
    raw.u.day: {mart.t: safe}

- id: duck-col-named-day
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.u (unit text, d date, year int, day int);
    q0.sql: |
      create table mart.t as select make_date(year, 1, day + 1) x from raw.u;
  drop:
    raw.u.unit: {mart.t: safe}
    raw.u.d: {mart.t: safe}
    raw.u.year: {mart.t: breaking}
    raw.u.day: {mart.t: breaking}
  logic:
    raw.u.unit: {mart.t: safe}
    raw.u.d: {mart.t: safe}
    raw.u.year: {mart.t: indirect}
    raw.u.day: {mart.t: indirect}
  sources:
    mart.t.x: [raw.u.year, raw.u.day]

- id: duck-insert-positional
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (a int, b text);
    q0.sql: |
      insert into mart.t select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  sources:
    mart.t.b: [raw.k.status]

- id: duck-insert-or-replace
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int primary key, amt int);
    q0.sql: |
      insert or replace into mart.t by name select id, amt from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-delete-using
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (cid int, name text, region text, tier int);
    q0.sql: |
      delete from mart.t using raw.o o where o.cid = t.cid and o.status = 'a' and o.amt > 2;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}

- id: duck-update-rebind
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (cid int, name text, region text, tier int);
    q0.sql: |
      update mart.t set name = 'x' where cid in (select cid from raw.o where id < 3);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-merge
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      merge into mart.t t using raw.o s on t.id = s.id when matched and s.status = 'a' then delete when not matched then insert (id, amt) values (s.id, s.amt);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: duck-merge-bare-insert
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      merge into mart.t using raw.k using (cid) when matched then update when not matched then insert;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  sources:
    mart.t.status: [raw.k.status]

- id: duck-merge-by-name
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      merge into mart.t t using raw.k s on t.cid = s.cid when not matched then insert by name;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-copy-roundtrip
  dialect: duckdb
  proof: executed
  known_gap: "A table that reads a file is indirect, not breaking, when the export earlier in its own script fails"
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      copy (select id, amt from raw.o) to 'x_copy-roundtrip.parquet';
      create table mart.t as select id from 'x_copy-roundtrip.parquet';
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-variable
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      set variable m = (select max(tier) from raw.c);
      create table mart.t as select id from raw.o where amt >= getvariable('m');
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-alter-after-ctas
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      alter table mart.t drop column note;
      alter table mart.t rename column amt to amount;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amount: [raw.o.amt]

- id: duck-add-update
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select id, cid from raw.o;
      alter table mart.t add column region text;
      update mart.t set region = c.region from raw.c c where c.cid = t.cid;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: breaking}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.region: [raw.c.region]

- id: duck-temp-reused
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create temp table w as select id, amt x from raw.o;
      create table mart.t as select x from w;
      create or replace temp table w as select tier x from raw.c;
      create table mart.u as select x from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.u: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.amt]

- id: duck-temp-delete
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create temp table w as select * from raw.o;
      delete from w where status = 'a';
      create table mart.t as select id from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}

- id: duck-temp-update
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create temp table w as select * from raw.o;
      update w set amt = cid where status = 'a';
      create table mart.t as select amt from w;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt, raw.o.cid]

- id: duck-replace-self
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      create or replace table mart.t as select id, amt + cid as amt from mart.t;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt, raw.o.cid]

- id: duck-index-after
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      create index ix on mart.t (cid);
      comment on column mart.t.note is 'n';
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-view-cols-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create view mart.t (a, b) as select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-search-path
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      set search_path = 'mart,raw';
      create table t as select amt from o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-chain-distinct
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table stg.a as select distinct * from raw.k;
    q1.sql: |
      create table mart.t as select count(*) n from stg.a;
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-cycle
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table stg.a (x int, y int); create table mart.t (x int, y int);
    q0.sql: |
      insert into stg.a select amt, cid from raw.o union all select y, x from mart.t;
    q1.sql: |
      insert into mart.t select x, y from stg.a;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-join
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select o.amt, c.name from raw.o o join raw.c c using (cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: duck-open-distinct
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select cid from (select distinct * from raw.k);
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-open-union
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select id from (select * from raw.o union all select * from raw.o2);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
    raw.o2.id: {mart.t: breaking}
    raw.o2.cid: {mart.t: breaking}
    raw.o2.amt: {mart.t: breaking}
    raw.o2.status: {mart.t: breaking}
    raw.o2.d: {mart.t: breaking}
    raw.o2.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o2.id: {mart.t: indirect}

- id: duck-open-columns
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select columns('amt|cid') from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-natural
  dialect: duckdb
  proof: reasoned
  known_gap: "A natural join of tables with unknown columns is indirect for any change"
  files:
    q0.sql: |
      create table mart.t as select count(*) n from raw.o natural join raw.r;
  drop:
    raw.o.id: {mart.t: unknown}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: unknown}
    raw.o.status: {mart.t: unknown}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: unknown}
    raw.r.cid: {mart.t: indirect}
    raw.r.d: {mart.t: indirect}
    raw.r.rate: {mart.t: unknown}
  logic:
    raw.o.d: {mart.t: indirect}
    raw.r.cid: {mart.t: indirect}
    raw.r.d: {mart.t: indirect}

- id: duck-open-whole-row
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select to_json(c) j from raw.c c;
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: duck-open-insert
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table mart.t (a int, b text);
    q0.sql: |
      insert into mart.t select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-open-alias
  dialect: duckdb
  proof: reasoned
  known_gap: "An alias that may be a column of a table with unknown columns is a guess"
  files:
    q0.sql: |
      create table mart.t as select coalesce(cid, 0) as amt, id from raw.o where amt > 1;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: unknown}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-exclude
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select id from (select * exclude (note) replace (amt + cid as amt) from raw.o);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-open-alias-list
  dialect: duckdb
  proof: executed
  known_gap: "A column list on a table with unknown columns depends on all of them"
  files:
    q0.sql: |
      create table mart.t as with w(a, b) as (select * from raw.o) select b from w;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.cid: {mart.t: indirect}

- id: pg-distinct-on
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select distinct on (cid) cid, amt from raw.o order by cid, d desc, id;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-unused-cte
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as with u as (select name from raw.c) select id from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-named-window-unused
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from raw.o window w as (partition by cid);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-row-distinct
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.o2 (id int, cid int, amt int, status text, d date, note text);
      -- PostgreSQL notices that two rows differ in width only when it compares them.
      insert into raw.o values (1, 1, 1, 'a', '2024-01-01', 'a');
      insert into raw.o2 values (1, 1, 1, 'a', '2024-01-01', 'a');
    q0.sql: |
      create table mart.t as select a.id from raw.o a join raw.o2 b using (id) where a is distinct from b;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
    raw.o2.id: {mart.t: breaking}
    raw.o2.cid: {mart.t: breaking}
    raw.o2.amt: {mart.t: breaking}
    raw.o2.status: {mart.t: breaking}
    raw.o2.d: {mart.t: breaking}
    raw.o2.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-row-star
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select md5(row(c.*)::text) h from raw.c c;
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-row-not-null
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select cid from raw.c c where c is not null;
  drop:
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-row-field
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select (x.r).amt from (select o as r from raw.o o) x;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-row-expand
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select (c).* from raw.c c;
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-count-star-row
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select c.cid, count(o.*) n from raw.c c left join raw.o o using (cid) group by 1;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.cid: {mart.t: indirect}
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}

- id: pg-json-agg-sub
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select (select jsonb_agg(x order by x.id) from (select id, amt from raw.o where o.cid = c.cid) x) j from raw.c c;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.j: [raw.o.id, raw.o.amt]

- id: pg-jsonb-each-row
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select k, v from raw.c c, jsonb_each_text(to_jsonb(c)) j(k, v);
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-jsonb-each-default
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id, key, value from raw.e, jsonb_each_text(payload);
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.value: [raw.e.payload]

- id: pg-jsonb-record
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id, x.k from raw.e cross join lateral jsonb_to_record(payload) as x(k int);
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.k: [raw.e.payload]

- id: pg-unnest-ordinality
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id, t, n from raw.e left join lateral unnest(tags) with ordinality u(t, n) on true;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.t: [raw.e.tags]

- id: pg-srf-hidden
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from (select id, generate_series(1, amt) g from raw.o) x;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-srf-regexp-hidden
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select count(*) n from (select regexp_matches(note, 'a', 'g') g from raw.o) x;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-srf-path-hidden
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id from (select id, jsonb_path_query(payload, '$.k ? (@ > 1)') g from raw.e) x;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}

- id: pg-rows-from
  dialect: postgres
  proof: executed
  known_gap: "Each column of ROWS FROM depends on all of its functions"
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select a, b from raw.e, rows from (unnest(tags), generate_series(1, id)) r(a, b);
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.a: [raw.e.tags]

- id: pg-within-group
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select percentile_cont(0.5) within group (order by amt) m, mode() within group (order by status) s from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.m: [raw.o.amt]

- id: pg-any-array
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select id, array(select name from raw.c where c.cid = o.cid order by 1) ns from raw.o o where status = any (select region from raw.c);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: breaking}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.ns: [raw.c.name]

- id: pg-no-lateral-alias
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, cid + 1 as amt from raw.o where amt > 2;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-order-expr-alias
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, cid as amt from raw.o order by amt + 0, id limit 4;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-table-stmt
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as table raw.k;
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: pg-name-fallback
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select c.name from raw.c c;
  drop:
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}

- id: pg-select-into
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      select id, amt into temp w from raw.o where status = 'a';
      select amt into mart.t from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-insert-fewer
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (a int, b text);
    q0.sql: |
      insert into mart.t select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: pg-insert-fewer-tail
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (a int, b text, c text, e int);
    q0.sql: |
      insert into mart.t select * from raw.c;
  drop:
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-update-tuple
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (cid int, name text, region text, tier int);
    q0.sql: |
      update mart.t t set (name, tier) = (select max(note), sum(amt) from raw.o o where o.cid = t.cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.tier: [raw.o.amt]

- id: pg-upsert-where
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (id int primary key, amt int);
    q0.sql: |
      insert into mart.t as t select id, amt from raw.o on conflict (id) do update set amt = excluded.amt + (select max(tier) from raw.c) where t.amt is distinct from excluded.amt;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-merge
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      merge into mart.t t using raw.o s on t.id = s.id when matched then do nothing when not matched and status = 'a' then insert values (id, amt);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-like-insert
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t (like raw.k including all);
      insert into mart.t select * from raw.k;
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: pg-inherits
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t (extra int) inherits (raw.k);
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: safe}
    raw.k.status: {mart.t: safe}

- id: pg-swap
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      begin; create table mart.t_new as select id, amt from raw.o; alter table mart.t rename to t_old; alter table mart.t_new rename to t; drop table mart.t_old; commit;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-set-schema
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table stg.t as select id, amt from raw.o; alter table stg.t set schema mart;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-do-block
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (id int, amt int);
    q0.sql: |
      do $$ declare m int; begin select max(tier) into m from raw.c; insert into mart.t select id, amt from raw.o where amt >= m; end $$;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-do-if
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (id int);
    q0.sql: |
      do $$ begin if exists (select 1 from raw.c where tier > 1) then insert into mart.t select id from raw.o; end if; end $$;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-do-loop
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      do $$ declare r record; begin for r in select * from raw.o loop insert into mart.t values (r.id, r.amt); end loop; end $$;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-do-assign
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (n int);
    q0.sql: |
      do $$ declare m int := (select sum(tier) from raw.c); k int; begin k := (select sum(amt) from raw.o); insert into mart.t values (m + k); end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-do-execute
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int);
    q0.sql: |
      do $$ begin execute 'insert into mart.t select amt from raw.o'; end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-procedure
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      create procedure mart.load(p_min int) language plpgsql as $$ begin truncate mart.t; insert into mart.t select id, amt from raw.o where cid > p_min; end $$;
      call mart.load(1);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-sql-function
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create function stg.region_of(k int) returns text language sql as $$ select max(region) from raw.c where cid = k $$;
    q1.sql: |
      create table mart.t as select id, stg.region_of(id) r from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-table-function
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create function stg.big(n int) returns table (id int, amt int) language plpgsql as $$ begin return query select o.id, o.amt from raw.o o where o.cid > n; end $$;
    q1.sql: |
      create table mart.t as select id from stg.big(1);
  drop:
    raw.o.id: {stg.big: breaking, mart.t: indirect}
    raw.o.cid: {stg.big: breaking, mart.t: indirect}
    raw.o.amt: {stg.big: breaking, mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}

- id: pg-function-row-arg
  dialect: postgres
  proof: executed
  known_gap: "A row that is passed to a function counts as read whole"
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create function stg.score(r raw.o) returns int language sql as $$ select r.amt * 2 $$;
    q1.sql: |
      create table mart.t as select stg.score(o) s from raw.o o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.amt: {mart.t: indirect}

- id: pg-function-atomic
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create function stg.top() returns int language sql return (select max(tier) from raw.c);
    q1.sql: |
      create table mart.t as select id from raw.o where amt >= stg.top();
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-matview-index
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create materialized view mart.t as select * from raw.o with no data;
      create unique index on mart.t (id);
      refresh materialized view mart.t;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-add-pk
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      alter table mart.t add primary key (id);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-recursive-search
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as with recursive w as (select id, cid from raw.o where id < 3 union all select o.id, o.cid from raw.o o join w on o.cid = w.id) cycle id set looped using path select id, looped from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-recursive-view
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create recursive view mart.t (n) as select max(tier) from raw.c union all select n - 1 from t where n > 0;
  drop:
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: indirect}

- id: pg-misc-syntax
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select d::timestamp at time zone 'UTC' a, substring(note from 1 for amt) b, status collate "C" c, extract(year from d) y from raw.o order by id fetch first 5 rows with ties;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
  sources:
    mart.t.b: [raw.o.note, raw.o.amt]

- id: pg-using-alias
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select j.cid, name from raw.o join raw.c using (cid) as j;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-join-alias
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select j.amt, j.name from (raw.o join raw.c using (cid)) j;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.name: [raw.c.name]

- id: pg-default-names
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select sum, count from (select sum(amt), count(*) from raw.o group by cid) x;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.sum: [raw.o.amt]

- id: pg-cast-name
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select amt, coalesce from (select amt::text, coalesce(note, '') from raw.o) x;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-migration
  dialect: postgres
  proof: executed
  files:
    migrations/001_init.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table stg.m (id int, old int, gone int);
    migrations/002_alter.sql: |
      alter table stg.m rename old to new; alter table stg.m drop gone, add column z int default 0;
    q0.sql: |
      insert into stg.m select id, amt, cid from raw.o;
    q1.sql: |
      create table mart.t as select new from stg.m;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.new: [stg.m.new]

- id: pg-open-correlated
  dialect: postgres
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select c.name from raw.c c where exists (select 1 from raw.o o where o.cid = c.cid and status = 'a');
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: breaking}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}

- id: pg-open-row-json
  dialect: postgres
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select row_to_json(c)::text j from raw.c c;
  drop:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.c.cid: {mart.t: indirect}
    raw.c.name: {mart.t: indirect}
    raw.c.region: {mart.t: indirect}
    raw.c.tier: {mart.t: indirect}

- id: pg-open-like
  dialect: postgres
  proof: executed
  files:
    q0.sql: |
      create table mart.t (like raw.k);
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-arrow-json-type
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select id from raw.e where json_type(payload->'k') = 'UBIGINT';
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}

- id: pg-arrow-in-func
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id, jsonb_typeof(payload->'k') t, coalesce(payload->'k'->>'z', 'x') z from raw.e;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.payload: {mart.t: indirect}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  sources:
    mart.t.t: [raw.e.payload]

- id: duck-create-pivot-paren
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from (pivot raw.o on status using sum(amt) group by cid);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-create-with-pivot
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as with x as (select cid, status, amt from raw.o) pivot x on status in ('a', 'b') using sum(amt);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-create-unpivot
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as unpivot raw.o on amt, cid into name k value v;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: duck-create-from-first
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as from raw.o select id where amt > 1;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-ctas-rename-col
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, amt from raw.o;
      alter table mart.t rename column amt to amount;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amount: [raw.o.amt]

- id: pg-ctas-drop-col
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      alter table mart.t drop column note;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-ctas-alter-type
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from raw.o;
      alter table mart.t alter column amt type bigint using amt + cid;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt, mart.t.cid]

- id: pg-temp-rename-col
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create temp table w as select * from raw.o;
      alter table w rename column amt to amount;
      create table mart.t as select id, amount from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amount: [raw.o.amt]

- id: pg-temp-drop-dedupe
  dialect: postgres
  proof: executed
  known_gap: "DISTINCT over no columns at all shows as indirect"
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create temp table w as select * from raw.k;
      alter table w drop column status;
      create table mart.t as select distinct * from w;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: safe}

- id: pg-temp-index
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create temp table w as select * from raw.o;
      create index on w (cid);
      create table mart.t as select id from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-temp-reuse-drop
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create temp table w as select id, amt x from raw.o;
      create table mart.t as select x from w;
      drop table w;
      create temp table w as select tier x from raw.c;
      insert into mart.t select x from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.amt, raw.c.tier]

- id: pg-temp-on-commit
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create temp table w on commit drop as select id, amt from raw.o;
      create table mart.t as select id from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-ctas-with-data
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from raw.o with data;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-ctas-no-data
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id, amt from raw.o with no data;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-matview-with-data
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create materialized view mart.t as select id, amt from raw.o where status = 'a' with data;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-matview-no-data-where
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create materialized view mart.t as select id, amt from raw.o where status = 'a' with no data;
      refresh materialized view mart.t;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}

- id: pg-view-check-option
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create view mart.t as select id, amt from raw.o where cid > 1 with check option;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-view-barrier
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create view mart.t with (security_barrier = true) as select id, amt from raw.o where cid > 1;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-unlogged
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create unlogged table mart.t (a, b) as select id, amt from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.b: [raw.o.amt]

- id: pg-only
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from only raw.o tablesample system (100);
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-lower-of-range
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select lower(int4range(0, amt + 1)) l, upper(daterange(date '2020-01-01', d)) u, length(to_tsvector(note)) n from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: indirect}

- id: pg-concat-int
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select note || amt a, concat(cid, '-', id) b, status::int is null c from raw.o where false;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.d: {mart.t: safe}

- id: duck-retype-common
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select sum(amt) s, avg(cid) a, max(upper(status)) u, max(year(d)) y from raw.o where note like 'a%';
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}

- id: pg-retype-common
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select sum(amt) s, max(upper(status)) u, max(date_trunc('month', d)) y from raw.o join raw.c using (cid) where note like 'a%' and tier > 1;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.note: {mart.t: indirect}

- id: duck-retype-lenient
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select concat(amt, cid) a, status || note b, coalesce(d::text, '') c from raw.o where id = '3' or id in ('4', '5');
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: breaking}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: indirect}

- id: pg-do-perform
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int);
    q0.sql: |
      do $$ begin perform amt from raw.o; if found then insert into mart.t values (1); end if; end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}

- id: pg-do-select-into-record
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      do $$ declare r raw.o%rowtype; begin select * into r from raw.o order by id limit 1; insert into mart.t values (r.amt); end $$;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}

- id: pg-do-pct-type
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      do $$ declare m raw.o.amt%type; begin m := 1; insert into mart.t select id from raw.o where id > m; end $$;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-do-cursor
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      do $$ declare cur cursor for select amt from raw.o; v int; begin open cur; loop fetch cur into v; exit when not found; insert into mart.t values (v); end loop; close cur; end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-do-exception
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      do $$ begin insert into mart.t select amt from raw.o; exception when unique_violation then raise notice 'dup'; end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-do-format
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      do $$ begin execute format('insert into mart.t select %I from raw.o', 'amt'); end $$;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-proc-other-file
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      create function stg.load() returns void language plpgsql as $fn$ begin insert into mart.t select amt from raw.o; end $fn$;
    q1.sql: |
      select stg.load();
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-setof-function
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create function stg.paid() returns setof raw.o language sql as $$ select * from raw.o where status = 'a' $$;
    q1.sql: |
      create table mart.t as select amt from stg.paid();
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [stg.paid.amt]

- id: pg-function-quoted-body
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create function stg.top() returns int as 'select max(tier) from raw.c' language sql;
    q1.sql: |
      create table mart.t as select id, stg.top() x from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-function-begin-atomic
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create function stg.top() returns int language sql begin atomic select max(tier) from raw.c; end;
    q1.sql: |
      create table mart.t as select id, stg.top() x from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: indirect}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-trigger
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
      create table mart.t (id int, region text, cid int);
    q0.sql: |
      create function stg.f() returns trigger language plpgsql as $$ begin new.region := (select max(region) from raw.c where c.cid = new.cid); return new; end $$;
      create trigger g before insert on mart.t for each row execute function stg.f();
    q1.sql: |
      insert into mart.t (id, cid) select id, cid from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: breaking}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-prepare
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (n int);
    q0.sql: |
      deallocate all; prepare q as insert into mart.t select amt from raw.o; execute q;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-populate-record
  dialect: postgres
  proof: executed
  known_gap: "A row type is read whole, so the loss of a field shows as indirect"
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select r.amt from raw.e, jsonb_populate_record(null::raw.o, payload || '{"amt": 1}') r;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-foreign-key
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t (cid int, g int generated always as (cid * 2) stored);
      insert into mart.t select cid from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.cid: [raw.o.cid]

- id: pg-returning
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int, amt int);
    q0.sql: |
      with m as (delete from raw.o where status = 'a' returning *) insert into mart.t select id, amt from m;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
  sources:
    mart.t.amt: [raw.o.amt]

- id: pg-update-returning
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table mart.t (id int);
    q0.sql: |
      with m as (update raw.o set note = status where amt > 1 returning id) insert into mart.t select id from m;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: pg-scalar-star
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
      create table raw.c (cid int, name text, region text, tier int);
    q0.sql: |
      create table mart.t as select id, (select * from (select max(tier) from raw.c) z) x from raw.o;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: safe}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: safe}
    raw.c.tier: {mart.t: breaking}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: pg-group-pk-row
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select count(*) n from raw.k k group by k;
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: pg-srf-hidden-each
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload jsonb, tags text[], s text);
    q0.sql: |
      create table mart.t as select id from (select id, jsonb_object_keys(payload - 'z'), string_to_table(tags::text, 'a') from raw.e) x;
  drop:
    raw.e.id: {mart.t: breaking}
    raw.e.payload: {mart.t: breaking}
    raw.e.tags: {mart.t: breaking}
    raw.e.s: {mart.t: safe}
  logic:
    raw.e.id: {mart.t: indirect}
    raw.e.tags: {mart.t: indirect}
    raw.e.s: {mart.t: safe}

- id: pg-udf-srf-hidden
  dialect: postgres
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create function stg.upto(n int) returns setof int language sql as $$ select generate_series(1, n) $$;
    q1.sql: |
      create table mart.t as select id from (select id, stg.upto(amt) g from raw.o) x;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-macro-over-view
  dialect: duckdb
  proof: executed
  known_gap: "A table passed to a macro by name is a gap"
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create macro per(t) as table select cid, sum(amt) s from query_table(t) group by 1;
    q1.sql: |
      create table mart.t as select * from per('raw.o');
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-query-func
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select * from query('select amt from raw.o');
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-struct-col-same-as-alias
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select s.a from raw.e s2, (select 1 z) q;
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: breaking}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: indirect}

- id: duck-unnest-struct-hidden
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.e (id int, payload json, tags text[], s struct(a int, b text));
    q0.sql: |
      create table mart.t as select a from (select unnest(s) from raw.e);
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: breaking}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: indirect}
  sources:
    mart.t.a: [raw.e.s]

- id: duck-unnest-recursive
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select unnest([{'x': amt, 'y': cid}], recursive := true) from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.x: [raw.o.amt]

- id: duck-struct-pack-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select struct_pack(*columns(*)) s from raw.k;
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-map-literal
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select map {status: amt} m, {'k': cid} s, note[1:id] z from raw.o where status is not null;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: breaking}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: breaking}
  logic:
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
  sources:
    mart.t.m: [raw.o.status, raw.o.amt]

- id: duck-struct-pack-named
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select struct_pack(note := amt) s from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.s: [raw.o.amt]

- id: duck-replace-columns
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from (select columns(* replace (amt + cid as amt)) from raw.o) where amt > 3;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-columns-agg-group
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select cid, sum(columns('amt|^id')) from raw.o group by all;
  drop:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-columns-order
  dialect: duckdb
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select id from raw.o order by columns('amt|cid'), id limit 3;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}

- id: duck-distinct-on-columns
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select distinct on (columns('cid|status')) id from raw.o order by id;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: indirect}

- id: duck-using-key
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as with recursive w(a, b) using key (a) as (select id, amt from raw.o union all select a, b + 1 from w where b < 2) select b from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-try-sample
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select try(amt // cid) x from raw.o using sample 100 percent (bernoulli);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-generated
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (a int, b int generated always as (a * 2), c text);
    q0.sql: |
      insert into mart.t select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  sources:
    mart.t.c: [raw.k.status]

- id: duck-insert-from-first
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      insert into mart.t from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-insert-position
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      insert into mart.t by position select * from raw.k;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-merge-star
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      merge into mart.t t using raw.k s on t.cid = s.cid when matched then update set * when not matched then insert *;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-merge-update-by-name
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
      create table mart.t (cid int, status text);
    q0.sql: |
      merge into mart.t t using (select distinct on (cid) * from raw.k) s on t.cid = s.cid when matched then update by name;
  drop:
    raw.k.cid: {mart.t: breaking}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}

- id: duck-describe-source
  dialect: duckdb
  proof: executed
  known_gap: "DESCRIBE counts as reading the values"
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create table mart.t as select column_name from (describe raw.k);
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: indirect}
  logic:
    raw.k.cid: {mart.t: safe}
    raw.k.status: {mart.t: safe}

- id: duck-enum-from-query
  dialect: duckdb
  proof: executed
  known_gap: "Types are not assets, so a table is not linked to the query that defines its enum"
  files:
    schema.sql: |
      create table raw.k (cid int, status text);
    q0.sql: |
      create type stg.st as enum (select distinct status from raw.k where status is not null order by 1);
      create table mart.t as select unnest(enum_range(null::stg.st))::text v;
  drop:
    raw.k.cid: {mart.t: safe}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.cid: {mart.t: safe}
    raw.k.status: {mart.t: indirect}

- id: duck-quoted-table-string
  dialect: duckdb
  proof: executed
  files:
    schema.sql: |
      create table raw.o (id int, cid int, amt int, status text, d date, note text);
    q0.sql: |
      create table mart.t as select "AMT" from "RAW"."O" where exists (select 1 from raw.o limit 1);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-hidden-cte-rename
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as with a as (select * from raw.o), b as (select *, amt * 2 dbl from a) select id, dbl from b;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.dbl: [raw.o.amt]

- id: duck-open-star-rename
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select amount from (select * rename (amt as amount) from raw.o);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.amount: [raw.o.amt]

- id: duck-open-by-name
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select amt from (select * from raw.o union all by name select * from raw.o2);
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.o2.id: {mart.t: safe}
    raw.o2.cid: {mart.t: safe}
    raw.o2.amt: {mart.t: indirect}
    raw.o2.status: {mart.t: safe}
    raw.o2.d: {mart.t: safe}
    raw.o2.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-pivot
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select a from raw.k pivot (count(*) for status in ('a'));
  drop:
    raw.k.cid: {mart.t: indirect}
    raw.k.status: {mart.t: breaking}
  logic:
    raw.k.status: {mart.t: indirect}

- id: duck-open-struct
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select s.a from raw.e;
  drop:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: breaking}
  logic:
    raw.e.id: {mart.t: safe}
    raw.e.payload: {mart.t: safe}
    raw.e.tags: {mart.t: safe}
    raw.e.s: {mart.t: indirect}

- id: duck-open-lateral-alias
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select amt * 2 as dbl, dbl + 1 as nxt from raw.o;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
  sources:
    mart.t.nxt: [raw.o.amt]

- id: duck-open-self-alias
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select id, sum(amt) as amt from raw.o where amt > 0 group by id;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: safe}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-order-alias
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create table mart.t as select cid, sum(amt) total from raw.o group by cid having total > 10 order by total desc limit 3;
  drop:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: safe}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}

- id: duck-open-using-chain
  dialect: duckdb
  proof: executed
  known_gap: "A bare name that two tables with unknown columns could hold is unknown"
  files:
    q0.sql: |
      create table mart.t as select id, region from (select * from raw.o join raw.c using (cid));
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
    raw.c.cid: {mart.t: breaking}
    raw.c.name: {mart.t: safe}
    raw.c.region: {mart.t: breaking}
    raw.c.tier: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: safe}
    raw.o.status: {mart.t: safe}

- id: duck-open-temp
  dialect: duckdb
  proof: executed
  files:
    q0.sql: |
      create temp table w as select * from raw.o; update w set amt = cid where id > 3;
      create table mart.t as select amt from w;
  drop:
    raw.o.id: {mart.t: breaking}
    raw.o.cid: {mart.t: breaking}
    raw.o.amt: {mart.t: breaking}
    raw.o.status: {mart.t: safe}
    raw.o.d: {mart.t: safe}
    raw.o.note: {mart.t: safe}
  logic:
    raw.o.id: {mart.t: indirect}
    raw.o.cid: {mart.t: indirect}
    raw.o.amt: {mart.t: indirect}
    raw.o.status: {mart.t: safe}
