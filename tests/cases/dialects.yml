- id: sf-column-beats-alias
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select id + 1 as amt, amt * 2 as d from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.d: [raw.o.amt]

- id: sf-identifier-function
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select identifier('amt') as a from identifier('raw.o');
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-table-literal
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select amt from table('raw.o');
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-dollar-position
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select $3 as a from raw.o;
  drop:
    raw.o.cust: {mart.x: indirect}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.a: [raw.o.amt]

- id: sf-star-ilike
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select * ilike '%t' from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}
    raw.o.note: {mart.x: safe}

- id: sf-hash-star-exclude
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select id, hash(* exclude note) as h from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}
    raw.o.note: {mart.x: breaking}

- id: sf-object-literal-star
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select {*} as j from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}

- id: sf-count-qualified-star
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select count(o.*) as n from raw.o o;
  drop:
    raw.o.note: {mart.x: indirect}

- id: sf-match-recognize
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select * from raw.o match_recognize(partition by cust order by dt measures last(up.amt) as top_amt one row per match pattern (s up+) define up as st = 'a');
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.amt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.top_amt: [raw.o.amt]

- id: sf-pivot-any
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select * from (select cust, st, amt from raw.o) pivot(sum(amt) for st in (any order by st));
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-pivot-quoted-names
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select cust, "'a'" as a from raw.o pivot(sum(amt) for st in ('a','b'));
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: indirect}
  sources:
    mart.x.a: [raw.o.amt]

- id: sf-asof-join
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table raw.p (id int, a int, b int);
    job.sql: |
      create table mart.x as select o.st, p.b from raw.o o asof join raw.p p match_condition(o.amt >= p.a) on o.id = p.id;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.p.a: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-insert-first
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.u (id int, v int);
    job.sql: |
      insert first when st = 'a' then into mart.t (id, v) values (id, amt) else into mart.u (id, v) values (id, cust) select * from raw.o;
  drop:
    raw.o.st: {mart.t: breaking, mart.u: breaking}
    raw.o.amt: {mart.t: breaking, mart.u: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.u.v: [raw.o.cust]

- id: sf-task-body
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace task ops.load warehouse = wh schedule = 'USING CRON 0 2 * * * UTC' as insert into mart.t select id, amt from raw.o;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-task-after-when-block
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace task ops.load warehouse = wh after ops.root when system$stream_has_data('s') as
      begin
       delete from mart.t where id in (select cust from raw.o);
       insert into mart.t select id, amt from raw.o;
      end;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-dynamic-table
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create or replace dynamic table mart.x target_lag = '5 minutes' warehouse = wh refresh_mode = incremental initialize = on_create as select id, amt from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-stream
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace stream raw.o_stream on table raw.o append_only = true;
      insert into mart.t select id, amt from raw.o_stream where metadata$action = 'INSERT';
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-proc-variable
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table raw.p (id int, a int, b int);
    job.sql: |
      create or replace procedure ops.p() returns varchar language sql execute as caller as $$
      declare mx int;
      begin
       select max(amt) into :mx from raw.o;
       insert into mart.t select id, a from raw.p where b > :mx;
       return 'ok';
      end; $$;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
    raw.p.a: {mart.t: breaking}

- id: sf-proc-cursor
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace procedure ops.p() returns varchar language sql as $$
      declare c1 cursor for select id, amt from raw.o;
      begin
       for r in c1 do
        let i int := r.id; let a int := r.amt;
        insert into mart.t values (:i, :a);
       end for;
      end; $$;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-session-variable
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table raw.p (id int, a int, b int);
    job.sql: |
      set mx = (select max(amt) from raw.o);
      create table mart.x as select id from raw.p where a > $mx;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-execute-immediate-literal
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      execute immediate 'insert into mart.t select id, amt from raw.o';
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-swap
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace table mart.t_new as select id, amt as v from raw.o;
      alter table mart.t swap with mart.t_new;
      drop table mart.t_new;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: sf-real-ddl
  dialect: snowflake
  proof: reasoned
  files:
    job.sql: |
      create or replace transient table raw.e cluster by (dt) (id number(38,0) autoincrement start 1 increment 1 noorder, dt timestamp_ntz(9) default current_timestamp(), em varchar(16777216) collate 'en-ci' with masking policy gov.m with tag (gov.pii='x') comment 'e', z variant, constraint pk primary key (id) rely) data_retention_time_in_days = 1 change_tracking = true comment = 'x';
      create or replace secure view mart.x (a comment 'k', b) copy grants as select id, em from raw.e;
  drop:
    raw.e.em: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.b: [raw.e.em]

- id: sf-union-by-name
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table raw.p (id int, a int, b int);
    job.sql: |
      create table mart.x as select id, amt as v from raw.o union all by name select a as v, id from raw.p;
  drop:
    raw.p.b: {mart.x: safe}
    raw.p.a: {mart.x: breaking}
  sources:
    mart.x.v: [raw.o.amt, raw.p.a]

- id: sf-flatten-open
  dialect: snowflake
  proof: reasoned
  files:
    job.sql: |
      create table mart.x as select id, value:sku::string as sku from raw.ev, lateral flatten(input => body:items);
  drop:
    raw.ev.body: {mart.x: breaking}
    raw.ev.id: {mart.x: breaking}
  sources:
    mart.x.sku: [raw.ev.body]

- id: sf-split-to-table
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select o.id, s.value as w from raw.o o, lateral split_to_table(o.st, ',') s;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.w: [raw.o.st]

- id: sf-sql-udf-reads-table
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table raw.p (id int, a int, b int);
    job.sql: |
      create function util.top_amt() returns int as $$ select max(amt) from raw.o $$;
    x.sql: |
      create table mart.x as select id, util.top_amt() as m from raw.p;
  drop:
    raw.o.amt: {mart.x: indirect}
    raw.o.note: {mart.x: safe}

- id: sf-dateadd-part-column
  dialect: snowflake
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, day int, d date, month int);
      create table mart.x as select dateadd(day, 1, d) as n, date_trunc(month, d) as m, last_day(d, month) as l from raw.e;
  drop:
    raw.e.day: {mart.x: safe}
    raw.e.month: {mart.x: safe}
    raw.e.d: {mart.x: breaking}

- id: sf-pipe-chain
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      select id, amt from raw.o ->> create table mart.x as select amt from $1;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-connect-by-root
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select connect_by_root st as r, sys_connect_by_path(amt, '/') as p from raw.o start with cust is null connect by cust = prior id;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.id: {mart.x: breaking}
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-placeholders
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create or replace table mart.x as select amt from raw.o where dt >= '${start}' and cust = ${cust_id} and id > &{min_id};
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: bq-alias-beats-column-group
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select upper(st) as note, count(*) as n from raw.o group by note having note != 'x' order by note;
  drop:
    raw.o.note: {mart.x: safe}
    raw.o.st: {mart.x: breaking}

- id: bq-qualify-alias
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select id, row_number() over (partition by cust order by dt) as rn from raw.o qualify rn = 1;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: bq-no-lateral-alias
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select id + 1 as amt, amt * 2 as d from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
  sources:
    mart.x.d: [raw.o.amt]

- id: bq-fingerprint-row
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select id, farm_fingerprint(to_json_string(t)) as h from raw.o t;
  drop:
    raw.o.note: {mart.x: indirect}

- id: bq-select-as-struct-except
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select id, (select as struct t.* except (note)) as s from raw.o t;
  drop:
    raw.o.note: {mart.x: breaking}
    raw.o.amt: {mart.x: indirect}

- id: bq-declare-default
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      declare mx int64 default (select max(amt) from raw.o);
      create table mart.x as select id from raw.p where a > mx;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
    raw.p.b: {mart.x: safe}

- id: bq-for-loop
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table mart.t (id int64, v int64);
    job.sql: |
      for r in (select id, amt from raw.o) do
       insert into mart.t values (r.id, r.amt);
      end for;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: bq-if-exists
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table mart.t (id int64, v int64);
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      if exists (select 1 from raw.o where st = 'a') then
       insert into mart.t select id, a from raw.p;
      end if;
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
    raw.p.a: {mart.t: breaking}
    raw.p.b: {mart.t: safe}

- id: bq-procedure-exception
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table mart.t (id int64, v int64);
    job.sql: |
      create or replace procedure ops.p(in d date, out n int64) options(strict_mode=false)
      begin
       begin transaction;
       create temp table w as select id, amt from raw.o where dt = d;
       merge mart.t t using w on t.id = w.id when matched then update set v = w.amt when not matched by source then delete;
       commit transaction;
      exception when error then
       rollback transaction; raise using message = @@error.message;
      end;
  drop:
    raw.o.dt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: bq-merge-insert-row
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id int64, v int64);
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      merge mart.t t using (select * except (b) from raw.p) s on t.id = s.id when not matched then insert row;
  drop:
    raw.p.a: {mart.t: breaking}
  sources:
    mart.t.v: [raw.p.a]

- id: bq-pipe-syntax
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as from raw.o |> where st = 'a' |> extend amt * 2 as d |> aggregate sum(d) as total group by cust;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.amt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.total: [raw.o.amt]

- id: bq-pipe-set-drop
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as from raw.o |> set amt = amt + 1 |> drop note |> rename st as state;
  drop:
    raw.o.note: {mart.x: breaking}
    raw.o.dt: {mart.x: indirect}

- id: bq-unpivot-multi
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      create table mart.x as select id, k, val from raw.p unpivot(val for k in (a as 'A', b as 'B'));
  drop:
    raw.p.a: {mart.x: breaking}
  sources:
    mart.x.val: [raw.p.a, raw.p.b]

- id: bq-pivot-two-aggs
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select cust, s_a from (select cust, st, amt, id from raw.o) pivot(sum(amt) s, max(id) m for st in ('a','b'));
  drop:
    raw.o.id: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.s_a: [raw.o.amt]

- id: bq-corresponding
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      create table mart.x as select * from raw.p inner union all by name select * from raw.o;
  drop:
    raw.o.note: {mart.x: safe}
    raw.p.a: {mart.x: safe}
    raw.o.id: {mart.x: breaking}

- id: bq-implicit-unnest
  dialect: bigquery
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int64, items array<struct<sku string, qty int64>>, z int64);
      create table mart.x as select id, sku, pos from raw.e e left join e.items with offset pos;
  drop:
    raw.e.items: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.sku: [raw.e.items]

- id: bq-ga4-open
  dialect: bigquery
  proof: reasoned
  files:
    job.sql: |
      create table mart.x as select event_name, (select value.string_value from unnest(event_params) where key = 'page') as page, device.category from `raw.events`;
  drop:
    raw.events.event_params: {mart.x: breaking}
    raw.events.device: {mart.x: breaking}
    raw.events.event_name: {mart.x: breaking}
  sources:
    mart.x.page: [raw.events.event_params]

- id: bq-real-ddl
  dialect: bigquery
  proof: reasoned
  files:
    job.sql: |
      create table if not exists `raw.e` (id int64 not null options(description='x'), ts timestamp default current_timestamp(), z string collate 'und:ci', primary key (id) not enforced) partition by date(ts) cluster by id options(require_partition_filter=false, labels=[('a','b')]);
      create materialized view mart.x options(enable_refresh=true) as select id, count(*) n from `raw`.`e` group by 1;
  drop:
    raw.e.id: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: bq-table-function
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create or replace table function util.f(d date) as select id, amt from raw.o where dt = d;
    x.sql: |
      create table mart.x as select amt from util.f(current_date());
  drop:
    raw.o.dt: {mart.x: indirect}
    raw.o.note: {mart.x: safe}

- id: bq-table-copy
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x copy raw.o;
    y.sql: |
      create view mart.y as select amt from mart.x;
  drop:
    raw.o.amt: {mart.x: indirect, mart.y: breaking}
    raw.o.note: {mart.y: safe}

- id: bq-temp-function
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create temp function dbl(note int64) as (note * 2);
      create table mart.x as select dbl(amt) as d from raw.o for system_time as of timestamp_sub(current_timestamp(), interval 1 hour);
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: bq-any-value-having
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select cust, any_value(st having max dt) as s, string_agg(st order by amt limit 2) g from raw.o group by all;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: bq-week-part
  dialect: bigquery
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (d date, week int64, monday int64);
      create table mart.x as select date_trunc(d, week(monday)) as w, date_diff(d, d, week) as n from raw.e;
  drop:
    raw.e.week: {mart.x: safe}
    raw.e.monday: {mart.x: safe}

- id: bq-ml-predict
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select predicted_y from ml.predict(model ops.m, (select amt from raw.o));
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-lateral-alias-column-first
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select id + 1 as amt, amt * 2 as d from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}
  sources:
    mart.x.d: [raw.o.amt]

- id: dbx-struct-star-json
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select to_json(struct(*)) as j from raw.o;
  drop:
    raw.o.note: {mart.x: indirect}

- id: dbx-replace-where
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t replace where id > 5 select id, amt from raw.o;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: dbx-deep-clone
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or replace table mart.x deep clone raw.o version as of 3;
  drop:
    raw.o.amt: {mart.x: indirect}

- id: dbx-streaming-table
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or refresh streaming table mart.x (constraint ok expect (amt > 0) on violation drop row) as select * from stream(raw.o);
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: indirect}

- id: dbx-real-ddl
  dialect: databricks
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id bigint generated always as identity, ts timestamp, d date generated always as (cast(ts as date)), z string mask gov.m, body string) using delta cluster by (id) comment 'x' tblproperties ('delta.enableChangeDataFeed' = 'true');
      optimize raw.e;
      vacuum raw.e retain 168 hours;
      create table mart.x as select body:a.b::int as n from raw.e;
  drop:
    raw.e.body: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: dbx-table-changes
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select amt from table_changes('raw.o', 2) where _change_type = 'insert';
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-merge-except
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id int, v int);
      create table raw.p (id int, a int, b int);
    job.sql: |
      merge into mart.t t using (select id, a as v, b from raw.p) s on t.id = s.id when matched and s.b = 1 then delete when not matched then insert * when not matched by source then update set v = 0;
  drop:
    raw.p.b: {mart.t: breaking}
  sources:
    mart.t.v: [raw.p.a]

- id: dbx-set-var
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table raw.p (id int, a int, b int);
    job.sql: |
      declare or replace variable mx int;
      set var mx = (select max(amt) from raw.o);
      create table mart.x as select id from raw.p where a > mx;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-double-quote-string
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select "note" as k, `AMT` from raw.o where st = "dt";
  drop:
    raw.o.note: {mart.x: safe}
    raw.o.dt: {mart.x: safe}
    raw.o.amt: {mart.x: breaking}

- id: spark-cache-table
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
    job.sql: |
      cache table w as select id, amt from raw.o;
      insert overwrite table mart.t select * from w;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: spark-global-temp
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or replace global temporary view w as select * from raw.o;
      create table mart.x as select amt from global_temp.w;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: spark-stack
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.p (id int, a int, b int);
    job.sql: |
      create table mart.x as select id, stack(2, 'a', a, 'b', b) as (k, val) from raw.p;
  drop:
    raw.p.a: {mart.x: breaking}

- id: spark-inline
  dialect: spark
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, items array<struct<sku:string,qty:int>>, z int) using parquet;
      create table mart.x as select id, inline(items) from raw.e;
    y.sql: |
      create view mart.y as select sku from mart.x;
  drop:
    raw.e.items: {mart.x: breaking, mart.y: indirect}
    raw.e.z: {mart.x: safe, mart.y: safe}

- id: spark-semi-join-star
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table raw.c (id int, name string, region string, memo string);
    job.sql: |
      create table mart.x as select * from raw.o o left semi join raw.c c on o.cust = c.id;
  drop:
    raw.c.memo: {mart.x: safe}
    raw.c.id: {mart.x: breaking}
    raw.o.note: {mart.x: indirect}

- id: spark-repartition-hint
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select /*+ REPARTITION(4, cust) */ id from raw.o;
  drop:
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: spark-ctas-partitioned-by
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x using parquet partitioned by (dt) as select * from raw.o;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: indirect}

- id: spark-insert-table
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id int, v int);
      create table mart.u (id int, v int);
    job.sql: |
      insert into mart.t table mart.u;
  drop:
    mart.u.v: {mart.t: breaking}

- id: spark-window-struct
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select window.start as w, sum(amt) as s from raw.o group by window(dt, '1 day');
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.w: [raw.o.dt]

- id: hive-multi-insert
  dialect: hive
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
      create table mart.u (id int, v int);
    job.sql: |
      from raw.o o insert overwrite table mart.t select id, amt where st = 'a' insert overwrite table mart.u select id, cust;
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe, mart.u: safe}
    raw.o.cust: {mart.u: breaking}
  sources:
    mart.u.v: [raw.o.cust]

- id: hive-static-dynamic-partition
  dialect: hive
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create external table mart.x (id int, v int) partitioned by (src string, day date) clustered by (id) sorted by (v) into 4 buckets row format delimited fields terminated by '\t' stored as orc location '/w/x' tblproperties ('a'='b');
      set hive.exec.dynamic.partition.mode=nonstrict;
      insert overwrite table mart.x partition (src='${hiveconf:src}', day) select id, amt, dt from raw.o distribute by cust;
      msck repair table mart.x;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.day: [raw.o.dt]

- id: hive-json-tuple
  dialect: hive
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select j.a, w from raw.o lateral view json_tuple(st, 'a', 'b') j as a, b lateral view outer posexplode(split(j.b, ',')) e as pos, w;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.w: [raw.o.st]

- id: hive-transform
  dialect: hive
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select transform(id, amt) using 'python m.py' as (k, v) from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: hive-regex-column
  dialect: hive
  proof: reasoned
  known_gap: "A column pattern in backticks is a gap"
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      set hive.support.quoted.identifiers=none;
      create table mart.x as select `(note)?+.+` from raw.o;
  drop:
    raw.o.amt: {mart.x: indirect}

- id: hive-migration-change
  dialect: hive
  proof: reasoned
  files:
    migrations/V1__a.sql: |
      create table raw.e (id int, old int);
    migrations/V2__b.sql: |
      alter table raw.e change column old fresh int;
    migrations/V10__c.sql: |
      alter table raw.e add columns (z int, y int);
    x.sql: |
      create table mart.x as select fresh, z from raw.e;
  drop:
    raw.e.fresh: {mart.x: breaking}
    raw.e.z: {mart.x: breaking}
    raw.e.y: {mart.x: safe}

- id: rs-real-ddl
  dialect: redshift
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id bigint identity(1,1) encode az64, v varchar(max) encode zstd, z int distkey, d timestamp default sysdate) backup no diststyle key compound sortkey(id, d);
      create view mart.x as select "V" from raw.e with no schema binding;
  drop:
    raw.e.v: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: rs-ctas-distkey
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x distkey(cust) sortkey(dt) as select * from raw.o;
  drop:
    raw.o.cust: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: indirect}

- id: rs-super-unnest
  dialect: redshift
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, body super, z int);
      create table mart.x as select e.id, i.sku, idx from raw.e e, e.body.items as i at idx;
  drop:
    raw.e.body: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.sku: [raw.e.body]

- id: rs-super-unpivot
  dialect: redshift
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, body super, z int);
      create table mart.x as select k, val from raw.e e, unpivot e.body as val at k;
  drop:
    raw.e.body: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: rs-staging-like
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      begin;
      create temp table stage (like mart.t);
      insert into stage select id, amt from raw.o;
      delete from mart.t using stage where mart.t.id = stage.id;
      insert into mart.t select * from stage;
      end transaction;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: rs-merge-remove-duplicates
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id int, v int);
      create table mart.u (id int, v int);
    job.sql: |
      merge into mart.t using mart.u on mart.t.id = mart.u.id remove duplicates;
  drop:
    mart.u.v: {mart.t: breaking}
  sources:
    mart.t.v: [mart.u.v]

- id: rs-alter-append
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create table stg.w as select id, amt as v from raw.o;
      alter table mart.t append from stg.w;
      drop table stg.w;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: rs-procedure-loop
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace procedure ops.p(d in date) as $$
      declare r record; n int;
      begin
       select into n count(cust) from raw.o;
       for r in select id, amt from raw.o where dt = d loop
        insert into mart.t values (r.id, r.amt);
       end loop;
       raise info 'done %', n;
      end; $$ language plpgsql;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: rs-listagg-exclude
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select cust, listagg(distinct st, ',') within group (order by st) as l, approximate count(distinct amt) as n from (select * exclude dt from raw.o) group by 1;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: trino-row-star
  dialect: trino
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, r row(a int, b int), z int);
      create table mart.x as select e.r.* from raw.e e;
  drop:
    raw.e.r: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.a: [raw.e.r]

- id: trino-unnest-row-ordinality
  dialect: trino
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, items array(row(sku varchar, qty int)), z int) with (format = 'PARQUET', partitioning = array['bucket(id, 4)']);
      create table mart.x as select sku, n from raw.e cross join unnest(items) with ordinality as t(sku, qty, n);
  drop:
    raw.e.items: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.sku: [raw.e.items]

- id: trino-quoted-insensitive-view
  dialect: trino
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create or replace view mart.x comment 'c' security invoker as select "AMT", sum(id) filter (where "St" = 'a') n from "RAW"."O" group by grouping sets (("AMT"), (cust));
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.st: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: trino-star-column-aliases
  dialect: trino
  proof: reasoned
  known_gap: "A column list on a star is a gap"
  files:
    schema.sql: |
      create table raw.p (id int, a int, b int);
    job.sql: |
      create table mart.x as select p.* as (x, y, z) from raw.p p;
  drop:
    raw.p.a: {mart.x: breaking}
  sources:
    mart.x.y: [raw.p.a]

- id: trino-json-table
  dialect: trino
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select j.k from raw.o, json_table(st, 'lax $' columns (k varchar path 'lax $.k')) as j;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.k: [raw.o.st]

- id: ath-external-ddl
  dialect: athena
  proof: reasoned
  files:
    job.sql: |
      CREATE EXTERNAL TABLE `raw`.`e`(`id` int COMMENT 'x', `u` struct<a:string,b:int>, `z` string) PARTITIONED BY (`dt` string) ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe' WITH SERDEPROPERTIES ('a'='b') STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat' OUTPUTFORMAT 'x.Y' LOCATION 's3://b/e' TBLPROPERTIES ('projection.enabled'='true');
      create table mart.x with (format='PARQUET') as select u.a, "$path" as f from raw.e where "dt" > '1';
  drop:
    raw.e.u: {mart.x: breaking}
    raw.e.dt: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: ath-ctas-partitioned-by
  dialect: athena
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x with (partitioned_by = array['note']) as select * from raw.o;
  drop:
    raw.o.note: {mart.x: breaking}
    raw.o.amt: {mart.x: indirect}

- id: ts-update-alias
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      update a set a.v += o.amt from mart.t a join raw.o o on o.id = a.id where o.st = N'x'
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-delete-cte
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      with d as (select t.*, row_number() over (partition by t.id order by (select max(amt) from raw.o o where o.id = t.id)) rn from mart.t t) delete from d where rn > 1;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-update-through-cte
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      with d as (select t.v, o.amt from mart.t t join raw.o o on o.id = t.id) update d set v = amt;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ts-apply-values
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.p (id int, a int, b int);
    job.sql: |
      create view mart.x as select id, z.val from raw.p cross apply (values ('a', a), ('b', b)) z(k, val)
  drop:
    raw.p.a: {mart.x: breaking}
  sources:
    mart.x.val: [raw.p.a, raw.p.b]

- id: ts-openjson
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select id, sku from raw.o outer apply openjson(st) with (sku varchar(9) '$.s', qty int)
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.sku: [raw.o.st]

- id: ts-for-xml
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table raw.c (id int, name varchar(40), region varchar(40), memo varchar(40));
    job.sql: |
      create view mart.x as select c.id, stuff((select ',' + st from raw.o o where o.cust = c.id order by dt for xml path(''), type).value('.', 'nvarchar(max)'), 1, 1, '') as l from raw.c c
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
  sources:
    mart.x.l: [raw.o.st]

- id: ts-xml-methods
  dialect: tsql
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, doc xml, z int)
      go
      create view mart.x as select n.c.value('@k', 'int') as k from raw.e cross apply doc.nodes('/a') n(c)
  drop:
    raw.e.doc: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: ts-checksum-star
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select id, binary_checksum(*) as h from raw.o
  drop:
    raw.o.note: {mart.x: indirect}

- id: ts-table-variable
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @w table (id int, v int)
      insert @w select id, amt from raw.o
      insert mart.t select * from @w
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ts-cursor
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or alter procedure ops.p as
      declare @i int, @a int
      declare c cursor local fast_forward for select id, amt from raw.o
      open c
      fetch next from c into @i, @a
      while @@fetch_status = 0
      begin
       insert into mart.t values (@i, @a)
       fetch next from c into @i, @a
      end
      close c
      deallocate c
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ts-try-if-else
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create proc ops.p @full bit = 0 as
      begin try
       begin tran
       if @full = 1 insert mart.t select id, case when st = 'a' then amt else 0 end from raw.o
       else if exists (select * from raw.o where cust = 1) update mart.t set v = 0
       commit
      end try
      begin catch
       if @@trancount > 0 rollback; throw;
      end catch
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-sp-executesql
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @s nvarchar(max) = N'insert into mart.t select id, amt from raw.o where dt > @d';
      exec sp_executesql @s, N'@d date', @d = '20250101';
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-output-into
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id int, v int);
      create table raw.p (id int, a int, b int);
    job.sql: |
      delete from raw.p output deleted.id, deleted.a into mart.t (id, v) where b = 1;
  drop:
    raw.p.a: {mart.t: breaking}
  sources:
    mart.t.v: [raw.p.a]

- id: ts-ssms-ddl
  dialect: tsql
  proof: reasoned
  files:
    job.sql: |
      CREATE TABLE [raw].[e]([id] [int] IDENTITY(1,1) NOT FOR REPLICATION NOT NULL, [v] [nvarchar](max) COLLATE Latin1_General_CI_AS NULL, [g] [uniqueidentifier] ROWGUIDCOL NOT NULL, [z] [int] SPARSE NULL, [k] AS ([id]*(2)) PERSISTED, CONSTRAINT [pk] PRIMARY KEY CLUSTERED ([id] ASC) WITH (PAD_INDEX = OFF, FILLFACTOR = 90) ON [PRIMARY]) ON [PRIMARY] TEXTIMAGE_ON [PRIMARY]
      GO
      ALTER TABLE [raw].[e] ADD CONSTRAINT [df] DEFAULT (newid()) FOR [g]
      GO
      create view mart.x with schemabinding as select V from raw.e
  drop:
    raw.e.v: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: ts-sp-rename-migration
  dialect: tsql
  proof: reasoned
  files:
    migrations/001.sql: |
      create table raw.e (id int, old int);
    migrations/002.sql: |
      exec sp_rename 'raw.e.old', 'fresh', 'COLUMN';
      alter table raw.e add y int null, z int null;
    x.sql: |
      create view mart.x as select fresh, z from raw.e
  drop:
    raw.e.fresh: {mart.x: breaking}
    raw.e.z: {mart.x: breaking}
    raw.e.y: {mart.x: safe}

- id: ts-insert-exec
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create procedure ops.get as select id, amt from raw.o
      go
      insert into mart.t exec ops.get
  drop:
    raw.o.amt: {ops.get: breaking, mart.t: indirect}
    raw.o.note: {mart.t: safe}

- id: ts-trigger
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create trigger raw.trg on raw.o after insert as insert into mart.t (id, v) select id, amt from inserted
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-synonym
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create synonym stg.o for raw.o
      go
      create view mart.x as select amt from stg.o
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ts-pivot
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select cust, [a] from raw.o pivot (sum(amt) for st in ([a], [b])) as p
  drop:
    raw.o.note: {mart.x: indirect}
    raw.o.st: {mart.x: breaking}

- id: my-duplicate-key
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t (id, v) select id, amt from raw.o o on duplicate key update v = values(v) + o.cust;
  drop:
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-replace-into
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      replace into mart.t select id, amt from raw.o force index (primary);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-multi-delete
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      delete t from mart.t t left join raw.o o on o.cust = t.id where o.st is null;
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-delimiter-procedure
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      DELIMITER $$
      CREATE DEFINER=`root`@`%` PROCEDURE ops.p(IN d DATE)
      BEGIN
       DECLARE done INT DEFAULT 0; DECLARE i, a INT;
       DECLARE c CURSOR FOR SELECT id, amt FROM raw.o WHERE dt = d;
       DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1;
       OPEN c;
       l: LOOP
        FETCH c INTO i, a;
        IF done THEN LEAVE l; END IF;
        INSERT INTO mart.t VALUES (i, a);
       END LOOP;
       CLOSE c;
      END$$
      DELIMITER ;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-dump
  dialect: mysql
  proof: reasoned
  files:
    job.sql: |
      CREATE TABLE `raw`.`e` (`id` int(11) unsigned zerofill NOT NULL AUTO_INCREMENT, `v` enum('a','b') CHARACTER SET utf8mb4, `z` timestamp DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, PRIMARY KEY (`id`), KEY `k` (`v`) USING BTREE) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4;
      /*!50001 CREATE ALGORITHM=UNDEFINED */
      /*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
      /*!50001 VIEW `mart`.`x` AS select `raw`.`e`.`v` AS `v` from `raw`.`e` */;
  drop:
    raw.e.v: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: my-rename-swap
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create table mart.t_new like mart.t;
      insert into mart.t_new select id, amt from raw.o;
      rename table mart.t to mart.t_old, mart.t_new to mart.t;
      drop table mart.t_old;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: my-trigger
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create trigger raw.trg after insert on raw.o for each row insert into mart.t set id = new.id, v = new.amt;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-event
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create event ops.e on schedule every 1 day do insert into mart.t select id, amt from raw.o;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-migration-after
  dialect: mysql
  proof: reasoned
  files:
    migrations/001.sql: |
      create table raw.e (id int, b int);
    migrations/002.sql: |
      alter table raw.e add column a int after id, change b c int;
    x.sql: |
      create view mart.x (i, j, k) as select * from raw.e;
  drop:
    raw.e.c: {mart.x: breaking}
  sources:
    mart.x.j: [raw.e.a]

- id: my-having-alias-group-concat
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x select cust, group_concat(st order by dt separator ',') g, sum(amt) note from raw.o group by cust with rollup having note > 1;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ora-package-body
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace package body ops.pk as
       procedure load(p_d in date) is
        v_n number := 0;
       begin
        for r in (select * from raw.o where dt = p_d) loop
         insert into mart.t (id, v) values (r.id, r.amt);
        end loop;
        commit;
       exception when others then rollback; raise;
       end load;
      end pk;
      /
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.dt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-bulk-collect
  dialect: oracle
  proof: reasoned
  known_gap: "A collection is followed whole, not field by field"
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare
       type tt is table of raw.o%rowtype;
       l tt;
      begin
       select * bulk collect into l from raw.o;
       forall i in 1..l.count insert into mart.t values (l(i).id, l(i).amt);
      end;
      /
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-merge-where
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      merge into mart.t t using raw.o s on (t.id = s.id) when matched then update set t.v = s.amt where s.st = 'a' delete where s.cust = 0 when not matched then insert (id, v) values (s.id, s.amt) where s.dt > sysdate - 1;
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.cust: {mart.t: breaking}
    raw.o.dt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-update-tuple
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      update mart.t t set (id, v) = (select cust, amt from raw.o o where o.id = t.id) where rownum < 9;
  drop:
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ora-update-inline-view
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      update (select t.v, o.amt from mart.t t join raw.o o on o.id = t.id) set v = amt;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-real-ddl
  dialect: oracle
  proof: reasoned
  files:
    job.sql: |
      CREATE TABLE "RAW"."E" ("ID" NUMBER(*,0) GENERATED BY DEFAULT ON NULL AS IDENTITY NOT NULL ENABLE, "V" VARCHAR2(9 BYTE), "Z" TIMESTAMP (6) WITH LOCAL TIME ZONE, CONSTRAINT "PK" PRIMARY KEY ("ID") USING INDEX TABLESPACE "U" ENABLE) SEGMENT CREATION IMMEDIATE PCTFREE 10 NOCOMPRESS LOGGING STORAGE(INITIAL 65536) TABLESPACE "U";
      CREATE OR REPLACE FORCE EDITIONABLE VIEW "MART"."X" ("A") AS select v from raw.e with read only;
  drop:
    raw.e.v: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.a: [raw.e.v]

- id: ora-mview-keep
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
    job.sql: |
      create materialized view mart.x build immediate refresh complete on demand enable query rewrite as select cust, max(amt) keep (dense_rank last order by dt) m from raw.o group by cust;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ch-alias-beats-column
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
    job.sql: |
      create table mart.x engine = Memory as select id + 1 as amt, amt * 2 as d from raw.o where amt > 1;
  drop:
    raw.o.amt: {mart.x: safe}
  sources:
    mart.x.d: [raw.o.id]

- id: ch-array-join
  dialect: clickhouse
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id UInt64, tags Array(String), n Nested(k String, v Int32), z LowCardinality(Nullable(String)) CODEC(ZSTD(1)), d DateTime, INDEX i id TYPE minmax GRANULARITY 1) engine = ReplacingMergeTree(d) partition by toYYYYMM(d) order by id ttl d + interval 1 month settings index_granularity = 8192;
      create view mart.x as select tag, n.k as k from raw.e final array join tags as tag left array join n;
  drop:
    raw.e.tags: {mart.x: breaking}
    raw.e.z: {mart.x: safe}
  sources:
    mart.x.tag: [raw.e.tags]

- id: ch-mv-to
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
      create table mart.t (id Int32, v Int32) engine = Memory;
    job.sql: |
      create materialized view mart.mv to mart.t as select amt as v, id from raw.o;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ch-prewhere-limit-by
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
    job.sql: |
      create view mart.x as select id from raw.o prewhere st = 'a' order by dt limit 1 by cust;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ch-with-scalar
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
      create table raw.p (id Int32, a Int32, b Int32) engine = Memory;
    job.sql: |
      create view mart.x as with amt * 2 as d, (select max(a) from raw.p) as mx select d / mx as r, (cust + 1 as k) * k as sq from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.p.a: {mart.x: breaking}
    raw.o.note: {mart.x: safe}
    raw.p.b: {mart.x: safe}
  sources:
    mart.x.r: [raw.o.amt, raw.p.a]

- id: ch-columns-apply
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.p (id Int32, a Int32, b Int32) engine = Memory;
    job.sql: |
      create view mart.x as select columns('^(a|b)$') apply(sum) from raw.p;
  drop:
    raw.p.a: {mart.x: indirect}
    raw.p.id: {mart.x: safe}

- id: ch-star-except
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
    job.sql: |
      create table mart.x engine = Memory as select * except (note) from raw.o;
  drop:
    raw.o.note: {mart.x: safe}
    raw.o.amt: {mart.x: indirect}

- id: ch-exchange
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
      create table mart.t (id Int32, v Int32) engine = Memory;
    job.sql: |
      create table mart.t_new as mart.t;
      insert into mart.t_new select id, amt from raw.o;
      exchange tables mart.t_new and mart.t;
      drop table mart.t_new;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ch-alter-delete
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
      create table mart.t (id Int32, v Int32) engine = Memory;
    job.sql: |
      alter table mart.t delete where id in (select cust from raw.o);
  drop:
    raw.o.cust: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ch-in-table
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table mart.u (id Int32, v Int32) engine = Memory;
      create table raw.p (id Int32, a Int32, b Int32) engine = Memory;
    job.sql: |
      create view mart.x as select id from raw.p where (id, a) in mart.u;
  drop:
    mart.u.v: {mart.x: breaking}
    raw.p.b: {mart.x: safe}

- id: ch-distributed
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
    job.sql: |
      create table raw.o_all as raw.o engine = Distributed('c', 'raw', 'o', rand());
    x.sql: |
      create view mart.x as select quantile(0.5)(amt) as q from raw.o_all;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ts-subquery-value-method
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select (select st from raw.o for xml path(''), type).value('.', 'nvarchar(max)') as l
  drop:
    raw.o.st: {mart.x: breaking}

- id: ts-for-xml-plain
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select stuff((select ',' + st from raw.o for xml path('')), 1, 1, '') as l
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ts-column-method
  dialect: tsql
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, doc xml, g geography)
      go
      create view mart.x as select doc.value('(/a)[1]', 'int') as k, e.g.STAsText() as w from raw.e e
  drop:
    raw.e.doc: {mart.x: breaking}
    raw.e.g: {mart.x: breaking}
    raw.e.id: {mart.x: safe}

- id: ts-if-exists-star
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      if exists (select * from raw.o where cust = 1) update mart.t set v = 0
  drop:
    raw.o.note: {mart.t: safe}
    raw.o.cust: {mart.t: breaking}

- id: ts-update-alias-plain
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      update a set a.v = o.amt from mart.t a join raw.o o on o.id = a.id
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-merge-output
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      merge mart.t with (holdlock) as t using raw.o s on t.id = s.id when matched then update set v = s.amt when not matched by target then insert (id, v) values (s.id, s.amt) output $action, s.st;
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-select-assign
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @m int
      select @m = max(amt) from raw.o
      update mart.t set v = @m
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}
  sources:
    mart.t.v: [raw.o.amt]

- id: ts-inline-function
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create function util.f(@d date) returns table as return (select id, amt from raw.o where dt = @d)
      go
      create view mart.x as select amt from util.f(getdate())
  drop:
    raw.o.dt: {mart.x: indirect}
    raw.o.note: {mart.x: safe}

- id: ts-alter-view
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      alter view mart.x as select amt from raw.o
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ts-computed-column
  dialect: tsql
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int, q int, total as q * 2)
      go
      create view mart.x as select total from raw.e
  drop:
    raw.e.q: {mart.x: indirect}
    raw.e.id: {mart.x: safe}

- id: ts-for-json-star
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select (select * from raw.o for json path) as j
  drop:
    raw.o.note: {mart.x: indirect}

- id: ts-partition-switch
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      select id, amt as v into stg.w from raw.o;
      alter table stg.w switch to mart.t;
      drop table stg.w;
  drop:
    raw.o.amt: {mart.t: breaking}

- id: sf-changes-at
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x as select amt from raw.o changes(information => default) at(offset => -60);
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-result-scan
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      select id, amt from raw.o;
      create table mart.x as select amt from table(result_scan(last_query_id()));
  drop:
    raw.o.amt: {mart.x: breaking}

- id: sf-identifier-variable
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      set src = 'raw.o';
      create table mart.x as select amt from identifier($src);
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: sf-cluster-by-ctas
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create table mart.x cluster by (dt) as select * from raw.o;
  drop:
    raw.o.dt: {mart.x: breaking}

- id: sf-filter-lambda
  dialect: snowflake
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (a array, x int, k int);
      create table mart.x as select filter(a, x int -> x > k) as f from raw.e;
  drop:
    raw.e.x: {mart.x: safe}
    raw.e.k: {mart.x: breaking}

- id: sf-path-bracket
  dialect: snowflake
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (body variant, k string, z int);
      create table mart.x as select body:m[k]::int as v, body:z as w from raw.e;
  drop:
    raw.e.k: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: sf-unload
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      copy into @stg.s/out from (select amt from raw.o) header = true;
  drop:
    raw.o.amt: {'job:job': breaking}
    raw.o.note: {'job:job': safe}

- id: rs-unload
  dialect: redshift
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      unload ('select amt from raw.o where st = ''a''') to 's3://b/k' iam_role default parquet;
  drop:
    raw.o.st: {'job:job': breaking}
    raw.o.note: {'job:job': safe}

- id: bq-export
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      export data options(uri='gs://b/*.csv', format='CSV') as select amt from raw.o;
  drop:
    raw.o.amt: {'job:job': breaking}
    raw.o.note: {'job:job': safe}

- id: ath-unload
  dialect: athena
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      unload (select amt from raw.o) to 's3://b/k' with (format = 'PARQUET');
  drop:
    raw.o.amt: {'job:job': breaking}
    raw.o.note: {'job:job': safe}

- id: hive-directory
  dialect: hive
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      insert overwrite directory '/tmp/out' stored as orc select amt from raw.o;
  drop:
    raw.o.amt: {'job:job': breaking}
    raw.o.note: {'job:job': safe}

- id: bq-left-join-array-path
  dialect: bigquery
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (id int64, items array<struct<sku string>>, z int64);
      create table mart.x as select id, i.sku from raw.e e left join e.items i;
  drop:
    raw.e.items: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: bq-partition-ctas
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x partition by dt cluster by cust as select * from raw.o;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.cust: {mart.x: breaking}

- id: bq-appends
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select amt from appends(table raw.o, null, null);
  drop:
    raw.o.amt: {mart.x: breaking}

- id: bq-assert
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
      create table mart.t (id int64, v int64);
      create table raw.p (id int64, a int64, b int64);
    job.sql: |
      assert (select count(*) from raw.o where amt < 0) = 0 as 'bad';
      insert into mart.t select id, a from raw.p;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: bq-select-as-value
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int64, cust int64, amt int64, st string, dt date, note string);
    job.sql: |
      create table mart.x as select as value struct(id, amt as v) from raw.o;
    y.sql: |
      create view mart.y as select v from mart.x;
  drop:
    raw.o.amt: {mart.x: breaking, mart.y: indirect}

- id: dbx-stream-plain
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or refresh streaming table mart.x as select amt from stream(raw.o);
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-stream-keyword
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or refresh streaming table mart.x as select amt from stream raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-identifier
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select amt from identifier('raw.o');
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-apply-changes
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
    job.sql: |
      apply changes into mart.t from stream(raw.o) keys (id) sequence by dt;
  drop:
    raw.o.dt: {mart.t: breaking}

- id: spark-insert-by-name
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t by name select amt as v, id from raw.o;
  drop:
    raw.o.amt: {mart.t: breaking}
  sources:
    mart.t.v: [raw.o.amt]

- id: spark-explode-map
  dialect: spark
  proof: reasoned
  files:
    job.sql: |
      create table raw.e (m map<string,int>, z int);
      create table mart.x as select key, value from (select explode(m) from raw.e);
  drop:
    raw.e.m: {mart.x: breaking}
    raw.e.z: {mart.x: safe}

- id: spark-group-window
  dialect: spark
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create table mart.x as select sum(amt) as s from raw.o group by window(dt, '1 day');
  drop:
    raw.o.dt: {mart.x: breaking}

- id: ch-alter-update
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
      create table mart.t (id Int32, v Int32) engine = Memory;
    job.sql: |
      alter table mart.t update v = (select max(amt) from raw.o) where 1;
  drop:
    raw.o.amt: {mart.t: breaking}

- id: ch-replace-partition
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table mart.t (id Int32, v Int32) engine = Memory;
      create table mart.u (id Int32, v Int32) engine = Memory;
    job.sql: |
      alter table mart.t replace partition 1 from mart.u;
  drop:
    mart.u.v: {mart.t: breaking}

- id: ch-global-in-table
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table mart.u (id Int32, v Int32) engine = Memory;
      create table raw.p (id Int32, a Int32, b Int32) engine = Memory;
    job.sql: |
      create view mart.x as select id from raw.p where (id, a) global in (mart.u);
  drop:
    mart.u.v: {mart.x: breaking}

- id: ch-tuple-combinators
  dialect: clickhouse
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id Int32, cust Int32, amt Int32, st String, dt date, note String) engine = Memory;
    job.sql: |
      create view mart.x as select sumIf(amt, st = 'a') s, argMax(id, dt) m, arrayMap(note -> note + 1, groupArray(cust)) l from raw.o;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: my-prepare
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      set @s = 'insert into mart.t select id, amt from raw.o';
      prepare q from @s; execute q; deallocate prepare q;
  drop:
    raw.o.amt: {mart.t: breaking}

- id: my-match-against
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      create view mart.x as select id from raw.o where match(st, note) against ('x' in boolean mode);
  drop:
    raw.o.note: {mart.x: breaking}
    raw.o.amt: {mart.x: safe}

- id: ora-execute-immediate
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      begin
       execute immediate 'truncate table mart.t';
       insert /*+ append */ into mart.t select id, amt from raw.o;
      end;
      /
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-xmltable
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
    job.sql: |
      create view mart.x as select j.k from raw.o o, xmltable('/a' passing xmltype(o.st) columns k number path 'k') j;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ora-dot-json
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
    job.sql: |
      create view mart.x as select o.st.city as city from raw.o o;
  drop:
    raw.o.st: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: ora-exchange-partition
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
      create table mart.t (id int, v int);
    job.sql: |
      create table stg.w as select id, amt as v from raw.o;
      alter table mart.t exchange partition p1 with table stg.w;
      drop table stg.w;
  drop:
    raw.o.amt: {mart.t: breaking}

- id: ora-editionable-view
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
    job.sql: |
      create or replace force editionable view mart.x as select amt from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}

- id: ora-read-only-view
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar2(40), dt date, note varchar2(40));
    job.sql: |
      create or replace view mart.x as select amt from raw.o with read only;
  drop:
    raw.o.amt: {mart.x: breaking}

- id: ts-insert-exec-nested
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create procedure ops.get @d int as select id, amt from raw.o
      go
      create procedure ops.wrap as exec ops.get 1
      go
      declare @rc int
      insert mart.t (id, v) exec @rc = ops.wrap @a = 1
  drop:
    raw.o.amt: {mart.t: indirect}
    raw.o.note: {mart.t: safe}

- id: ts-insert-exec-string
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t (id, v) exec ('select id, amt ' + 'from raw.o')
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-insert-exec-dynamic
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create procedure p @sql nvarchar(max) as insert into mart.t exec sp_executesql @sql
  drop:
    raw.o.note: {mart.t: unknown}

- id: ts-callee-names
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create procedure dbo.log as select id, amt from raw.o
      go
      create procedure p as begin exec dbo.log 'a'; exec [dbo].[x y] 1; exec srv.db.dbo.p; exec #tmp; exec sp_who; exec format; execute as user = 'x'
      end
      go
      insert into mart.t exec dbo.log
  drop:
    raw.o.amt: {mart.t: indirect}
    raw.o.note: {mart.t: safe}

- id: ts-output-variable
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      declare @moved table (id int, v int);
      merge mart.t as t using raw.o as s on s.id = t.id
      when matched then update set v = s.amt
      when not matched by source then delete
      output inserted.id, s.cust into @moved (id, v);
      insert into mart.log select id, v from @moved;
  drop:
    raw.o.cust: {mart.t: breaking, mart.log: breaking}
    raw.o.amt: {mart.log: indirect}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: ts-insert-from-merge
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      insert into mart.log (id, v) select id, cust from (merge mart.t t using raw.o s on s.id = t.id when matched then update set v = s.amt output $action, s.id, s.cust) as c (act, id, cust) where act = 'UPDATE';
  drop:
    raw.o.cust: {mart.log: breaking, mart.t: breaking}
    raw.o.note: {mart.log: safe, mart.t: safe}

- id: ts-change-top
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      delete top (1000) from mart.t where id in (select id from raw.o where st = 'x');
      update top (10) percent mart.log set v = (select max(amt) from raw.o);
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.amt: {mart.log: breaking}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: ts-update-derived
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      update x set w = amt from (select t.v as w, o.amt from raw.o o join mart.t t on t.id = o.id) x;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-update-cte
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      with c as (select o.amt, t.v from raw.o o join mart.t t on t.id = o.id) update c set v = amt;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-update-cte-unclear
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      with c as (select amt, v from raw.o o join mart.t t on t.id = o.id) update c set v = amt;
  drop:
    raw.o.amt: {mart.t: unknown}

- id: ts-insert-output
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      insert into mart.t (id, v) output inserted.id, inserted.v into mart.log (id, v) select id, amt from raw.o
  drop:
    raw.o.amt: {mart.t: breaking, mart.log: indirect}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: ts-delete-join-output
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      delete from t output deleted.id, o.amt into mart.log from mart.t t join raw.o o on o.id = t.id
  drop:
    raw.o.amt: {mart.t: breaking, mart.log: breaking}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: ts-update-output
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      update t with (rowlock) set v = o.amt output deleted.id, o.cust into mart.log from mart.t t join raw.o o with (nolock) on o.id = t.id option (maxdop 1)
  drop:
    raw.o.cust: {mart.t: breaking, mart.log: breaking}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: ts-merge-hints
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      merge into mart.t with (holdlock) as t using (select id, amt from raw.o) s on s.id = t.id when not matched by target then insert (id, v) values (s.id, s.amt) option (recompile);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-insert-hint
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t with (tablock) (id, v) select id, amt from raw.o option (maxrecursion 0)
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-cursor-script
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @i int, @a int
      declare c cursor local fast_forward for select id, amt from raw.o for read only
      open c
      fetch next from c into @i, @a
      while @@fetch_status = 0 begin
      insert into mart.t values (@i, @a)
      fetch next from c into @i, @a
      end
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-cursor-update
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare c cursor for select id, amt from raw.o for update of amt
      open c
      fetch next from c into @i, @a
      update mart.t set v = @a where current of c
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-returned-table
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create function dbo.f (@x int) returns @r table (id int, v int) as begin insert into @r select id, amt from raw.o return end
      go
      insert into mart.t select id, v from dbo.f(1)
  drop:
    raw.o.amt: {dbo.f: breaking, mart.t: indirect}
    raw.o.note: {dbo.f: safe, mart.t: safe}

- id: ts-unread-probe
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @a int = (select max(amt) from raw.o frob frob frob);
      update mart.t set v = @a;
  drop:
    raw.o.amt: {mart.t: unknown}

- id: ts-unread-alias
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      update t set v = o.amt from mart.t t join raw.o o frob frob on 1 = 1
  drop:
    raw.o.amt: {mart.t: unknown}

- id: ts-update-var
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @n int; update mart.t set @n = v = (select max(amt) from raw.o);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-update-var-only
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare @n int; update raw.o set @n = amt; insert into mart.t values (1, @n);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-log-errors
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      insert /*+ append */ into mart.t select id, amt from raw.o log errors into err$_t ('load') reject limit unlimited;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-cursor-loop
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      create or replace procedure p is
      cursor c is select id, amt from raw.o where st = 'a' for update;
      begin
      for r in c loop
      insert into mart.t values (r.id, r.amt);
      end loop;
      commit;
      dbms_stats.gather_table_stats('MART', 'T');
      exception when others then rollback; raise_application_error(-20001, 'x');
      end;
      /
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-forall
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare type tt is table of raw.o.amt%type index by pls_integer; l tt; cursor c is select amt from raw.o;
      begin open c; loop fetch c bulk collect into l limit 100; forall i in 1..l.count save exceptions insert into mart.t values (1, l(i)); end loop; end;
      /
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ora-named-partition
  dialect: oracle
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      insert into mart.t partition (p1) (id, v) select id, amt from raw.o partition (p2);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-chain-counts-back
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      select id, amt, st from raw.o ->> show tables ->> insert into mart.t select id, $2 from $2 where st = 'a';
  drop:
    raw.o.st: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-async
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      begin async (insert into mart.t select id, amt from raw.o); await all; end;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-resultset-insert
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      begin let r resultset := (insert into mart.t select id, amt from raw.o); end;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: sf-resultset-execute
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      declare r resultset; begin r := (execute immediate 'insert into mart.t select id, amt from raw.o'); end;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-modifiers
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      insert low_priority ignore into mart.t select sql_no_cache id, amt from raw.o force index (a);
      update ignore mart.log set v = (select max(cust) from raw.o);
      delete quick from mart.log where id in (select st from raw.o);
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.st: {mart.log: breaking}
    raw.o.note: {mart.t: safe, mart.log: safe}

- id: my-handler
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.log (id int, v int);
    job.sql: |
      create procedure p() begin
      declare continue handler for sqlexception insert into mart.log select id, cust from raw.o;
      end;
  drop:
    raw.o.cust: {mart.log: breaking}
    raw.o.note: {mart.log: safe}

- id: my-load-data-columns
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
    job.sql: |
      load data local infile 'x' into table raw.o character set utf8 fields terminated by ',' ignore 1 lines (id, @v) set amt = @v + 1;
  drop:
    raw.o.amt: {raw.o: breaking}
    raw.o.note: {raw.o: safe}

- id: pg-exec-anything
  dialect: postgres
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      do $$ declare n int; begin execute 'select max(amt) from ' || t into n; update mart.t set v = n; end $$;
  drop:
    raw.o.amt: {mart.t: unknown}

- id: pg-for-execute
  dialect: postgres
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
    job.sql: |
      do $$ declare r record; begin for r in execute 'select id, amt from raw.o' loop insert into mart.t values (r.id, r.amt); end loop; end $$;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: dbx-pipeline-history
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or refresh streaming table silver;
      create temporary streaming live view src (constraint a expect (cust is not null)) as select id, cust, amt, st, dt from stream(raw.o);
      apply changes into live.silver from stream(live.src) keys (id) apply as delete when st = 'D' sequence by dt columns * except (st, dt) stored as scd type 2 track history on * except (cust);
      create live table gold comment 'x' as select id, __start_at from live.silver;
  drop:
    raw.o.amt: {src: breaking, silver: indirect, gold: indirect}
    raw.o.note: {src: safe, silver: safe, gold: safe}

- id: dbx-flows
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      create or refresh streaming table mart.x;
      create flow a as insert into mart.x by name select id, amt from stream raw.o;
      create flow b as auto cdc into mart.x from stream(raw.o) keys (id) sequence by (dt, cust) columns id, amt;
  drop:
    raw.o.dt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: dbx-schema-evolution
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      insert into mart.t replace where id > 1 select id, amt from raw.o;
      merge with schema evolution into mart.log t using (select id, cust v from raw.o) s on s.id = t.id when matched then update set *;
      restore table mart.t to version as of 1;
      copy into mart.t from (select a, b from 's3://x') fileformat = csv format_options ('header' = 'true');
  drop:
    raw.o.cust: {mart.log: unknown}

- id: dbx-replace-table
  dialect: databricks
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
    job.sql: |
      replace table mart.x using delta as select id, amt from raw.o;
  drop:
    raw.o.amt: {mart.x: breaking}
    raw.o.note: {mart.x: safe}

- id: bq-exec-into
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st string, dt date, note string);
      create table mart.t (id int, v int);
    job.sql: |
      declare n int64; execute immediate 'select max(amt) from raw.o' into n; update mart.t set v = n where true;
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: my-cursor-after-handler
  dialect: mysql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, cust int, amt int, st varchar(40), dt date, note varchar(40));
      create table mart.t (id int, v int);
      create table mart.log (id int, v int);
    job.sql: |
      delimiter //
      create procedure p() begin
      declare done int default 0; declare a, b int;
      declare c cursor for select id, amt from raw.o;
      declare continue handler for not found set done = 1;
      declare exit handler for sqlexception begin rollback; insert into mart.log select id, cust from raw.o; end;
      open c; l: loop fetch c into a, b; if done then leave l; end if; insert into mart.t values (a, b); end loop; end //
  drop:
    raw.o.amt: {mart.t: breaking}
    raw.o.note: {mart.t: safe}

- id: ts-output-parameter
  dialect: tsql
  proof: reasoned
  files:
    schema.sql: |
      create table raw.o (id int, amt int, note varchar(40));
      create table mart.t (id int, v int);
    largest.sql: |
      create procedure dbo.largest @n int output as select @n = max(amt) from raw.o
    job.sql: |
      declare @most int
      exec dbo.largest @n = @most output
      update mart.t set v = @most
  drop:
    raw.o.amt: {dbo.largest: breaking, mart.t: indirect}
    raw.o.note: {dbo.largest: safe, mart.t: safe}

- id: a-column-called-position
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: create table raw.o (id int64, position int64, note string);
    ranked.sql: create table mart.ranked as select sum(id) over (partition by id order by position) as n from raw.o
    grouped.sql: insert into mart.grouped select count(*) from raw.o group by position
  drop:
    raw.o.position: {mart.ranked: breaking, mart.grouped: breaking}
    raw.o.note: {mart.ranked: safe, mart.grouped: safe}

- id: bq-external-query
  dialect: bigquery
  proof: reasoned
  files:
    schema.sql: create table app.users (id int64, email string, note string);
    copy.sql: create table mart.copy as select id from external_query("p.us.app", """select id, email from app.users;""")
    bare.sql: create table mart.bare as select id from external_query("p.us.app", "select id from users")
    quoted.sql: create table mart.quoted as select * from external_query("p.us.app", 'select "email" from app.users')
  drop:
    app.users.email: {mart.copy: breaking, mart.bare: unknown, mart.quoted: unknown}
    app.users.note: {mart.copy: safe}

- id: trino-json-keys-and-grouped-digits
  dialect: trino
  proof: reasoned
  files:
    schema.sql: create table raw.o (id int, k varchar, value varchar, t_1_000 int, note varchar);
    json.sql: |
      create table mart.json as select json_object('a_' || k : id, 'b' : value) as j from raw.o
    digits.sql: create table mart.digits as select t_1_000 * 100_000 as n from raw.o where id > 1_0.5 limit 1_000
  drop:
    raw.o.k: {mart.json: breaking, mart.digits: safe}
    raw.o.value: {mart.json: breaking, mart.digits: safe}
    raw.o.t_1_000: {mart.json: safe, mart.digits: breaking}

- id: sf-flatten-of-a-select-alias
  dialect: snowflake
  proof: reasoned
  files:
    schema.sql: create table raw.o (id int, body text, tags array, note text);
    parsed.sql: |
      create table mart.parsed as
      select parse_json(body) as doc, f.value as item from raw.o, lateral flatten(input => doc:items) f
    same.sql: create table mart.same as select f.value as tags from raw.o, table(flatten(tags)) f
    bare.sql: create table mart.bare as select value::text as tags from raw.o, lateral flatten(tags)
  drop:
    raw.o.body: {mart.parsed: breaking, mart.same: safe, mart.bare: safe}
    raw.o.tags: {mart.parsed: safe, mart.same: breaking, mart.bare: breaking}
  sources:
    mart.parsed.item: [raw.o.body]
