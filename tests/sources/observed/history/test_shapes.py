import pytest
from hypothesis import given
from hypothesis import strategies as st

from datalineage.engine import plan
from datalineage.engine.request import SqlRequest
from datalineage.engine.sql.script import lower_sql
from datalineage.sources.observed.history.noise import is_noise
from datalineage.sources.observed.history.shapes import shape_of


def cases(text):
    return [tuple(line.split(" | ")) for line in text.strip().splitlines()]


# The section sign stands for personal data.
BLANKED = cases(r"""
postgres | select id from t where email = '§' and name like '§' and day > date '§' and at > '§'::timestamp
postgres | select payload ->> 'name', payload #> '{a,b}', payload['c'], array['§'] from t where payload @> '§'
postgres | select date_trunc('month', at) + interval '1 day', '2 hours'::interval, nextval('s'), 't'::regclass from t
postgres | select trim(both '§' from '§'), extract(year from '§') from t where a is distinct from '§' and path = '§'
postgres | copy t from '/data/orders.csv' with (null '§')
postgres | do $$ begin update t set a = '§'; end $$
postgres | select * from dblink('§', 'select a from u') as u (a int) where a = $1
snowflake | select * from identifier('raw.orders') pivot (sum(n) for status in ('paid', 'new')) where x in ('§')
snowflake | select identifier('id'), * ilike '%id', get_path(v, 'a.b') from table('raw.orders') where a ilike '§'
snowflake | select f.value from t, lateral flatten(input => v, path => 'items') f where f.value = '§'
snowflake | copy into t from (select $1, $2 from '@stage/orders/' where $3 = '§')
snowflake | execute immediate $$ delete from t where a = '§' $$
bigquery | select json_value(payload, '$.user.id'), regexp_extract(a, r'§') from `p-123456.d.t` where b = '§'
bigquery | select a from acme-123456.sales.orders where _table_suffix = '§' and b = b'§'
bigquery | export data options (uri = 'gs://lake/out/*.csv', format = '§') as select a from t where url = '§'
bigquery | execute immediate "select a from t where b = '§'"
duckdb | select columns('^i'), {'k': '§'} from read_csv(['a.csv', 'b.csv'], delim = '§') cross join 'x/y.parquet'
duckdb | pivot t on status in ('paid') using max(a = '§')
databricks | select named_struct('a', '§', 'b', '§') from table_changes('raw.orders', 2)
mysql | select a as 'Total' from t where b = '§'
snowflake | set src = 'raw.orders'; set who = '§'; select a from identifier($src) where b = $who
postgres | do $$ begin execute format('update %I set a = 1', 'orders'); end $$
tsql | declare @s nvarchar(99) = 'select a from t where b = ''§'' '; exec sp_executesql @s, '§', @d = '§'
tsql | exec ('select a' + ' from t')
bigquery | select * from external_query('§', 'select "email" from app.users')
tsql | exec sp_rename 'raw.orders.a', 'b', 'column'
""")


@pytest.mark.parametrize(("dialect", "sql"), BLANKED)
def test_a_string_is_blanked_unless_the_statement_needs_it(dialect, sql):
    shape = shape_of(sql.replace("§", "ann/lee@example.org"), dialect)
    assert (shape.text, shape.truncated) == (sql.replace("§", ""), False)
    steps = lower_sql(SqlRequest(shape.text, dialect)).statements
    assert steps and not any(isinstance(step, plan.Unread) and step.kind == "syntax" for step in steps)


@pytest.mark.parametrize(
    ("dialect", "sql", "text"),
    cases(r"""
postgres | select a /* ann */ from t where E'ann\'s' = $x$ann$x$; -- ann | select a from t where '' = ''
postgres | select 1.25, 2024 from t where card = 4111111111111111 | select 1.25, 2024 from t where card = 1
postgres | select extract($1 from a) + interval $2, date $3 | select extract(epoch from a) + interval '1', date ''
postgres | insert into t values (1, 'a'), (2, null), (3, 'c') | insert into t values (1, '')
postgres | insert into t values (1), ((select a from u)) | insert into t values (1), ((select a from u))
bigquery | select "ann", '''ann''' from t # ann | select '', '' from t
tsql | exec ('select a from t where b = ''' + 'ann') | exec ('select a from t where b =' + unknown_text)
redshift | unload ('select a, ''ann''') to 's3://t' | unload ('select a, ''''') to 's3://t'
"""),
)
def test_comments_long_numbers_and_further_rows_go_too(dialect, sql, text):
    assert shape_of(sql, dialect).text == text


@pytest.mark.parametrize(
    ("verdict", "one", "other"),
    cases("""
same | select a from t where b = 'x' and c = 1 | SELECT a  FROM t /* note */ WHERE b='y' AND c = -2.5e3;
same | select a from t where b in (1, 2, 3) limit 5 | select a from t where b in ('x') limit 1000000
same | insert into t values (1, null), (2, 'b') | insert into t values (3, 'c')
same | select a from t where at > now() - interval '1 day' | select a from t where at > now() - interval '7 days'
other | select a, b from t group by 1, 2 order by 1 | select a, b from t group by 1, 2 order by 2
other | select $1 from t | select $2 from t
other | select "a" from t | select "A" from t
other | select a from identifier('t') | select a from identifier('u')
other | select a from t_1 | select a from t_2
other | insert into t values (1, 2) | insert into t values (1)
other | select a - 1 from t | select a 1 from t
"""),
)
def test_statements_merge_when_only_values_differ(verdict, one, other):
    assert (shape_of(one, "snowflake").key == shape_of(other, "snowflake").key) == (verdict == "same")


@pytest.mark.parametrize(
    "ending", ["where a = 'ann lee", "where a in (1, 2", "where", "/* ann lee", 'where "ann', "where amou...", "x,"]
)
def test_text_that_stops_short_is_truncated_and_shows_no_data(ending):
    shape = shape_of(f"select a from t {ending}", "postgres")
    assert (shape.truncated, "ann" in shape.text) == (True, False)


@pytest.mark.parametrize(
    ("verdict", "dialect", "sql"),
    cases("""
noise | postgres | begin isolation level serializable; set search_path to raw; show all; commit
noise | postgres | select pg_catalog.set_config('a', 'b', false), version(), 1
noise | postgres | select c.relname from pg_class c, pg_catalog.pg_namespace n, unnest(c.reloptions) o
noise | postgres | with t as (select * from information_schema.tables) select * from t
noise | postgres | execute s1(1)
noise | postgres | explain select a from t
noise | postgres | grant select on t to ann
noise | snowflake | alter session set query_tag = 'x'
noise | snowflake | use warehouse etl
noise | snowflake | select * from snowflake.account_usage.query_history
noise | bigquery | select * from `region-us`.INFORMATION_SCHEMA.JOBS
noise | bigquery | -- nothing
work | postgres | select t.a from pg_class c, t
work | postgres | select pg_sleep(1), system from t
work | postgres | create table sizes as select relname from pg_class
work | postgres | select refresh_marts()
work | postgres | begin; delete from t; commit
work | postgres | declare c cursor for select a from t
work | postgres | create function f() returns int language sql as $$ select a from t $$
work | snowflake | set top = (select max(a) from t)
work | snowflake | call rebuild()
work | snowflake | drop table t
work | bigquery | begin delete from d.t where true; end
"""),
)
def test_chatter_and_catalog_queries_are_noise(verdict, dialect, sql):
    assert is_noise(shape_of(sql, dialect), dialect) == (verdict == "noise")


@given(
    st.lists(
        st.sampled_from([*"'\"`$()[],;-\\\n 1", "/*", "$$", "in", "as", "select", "values", "from", "pivot", "e"])
    ),
    st.sampled_from(["", "postgres", "bigquery", "snowflake", "tsql"]),
)
def test_any_text_has_a_shape(parts, dialect):
    shape = shape_of(" ".join(parts[:3]) + "".join(parts[3:]), dialect)
    assert is_noise(shape, dialect) or shape.text
