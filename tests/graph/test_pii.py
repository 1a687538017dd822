"""Where tagged data flows. `?` marks a place that is only possible."""

import pytest

USERS = "create table raw.users (id int, email text, country text);"
TAG = 'pii = ["raw.users.email"]\n'


def places(client, selector=None):
    found = client.pii(selector).columns
    return {column.name + "?" * (column.status == "possible") for column in found if column.status != "tagged"}


def flows(project, *scripts, settings=TAG):
    project.write("datalineage.toml", settings)
    project.sql(*scripts)
    return places(project.client)


# fmt: off
KNOWN_COLUMNS = {
    "renames": (
        "create view a as select email as mail, id from raw.users; create view b as select mail as m, id from a",
        "a.mail b.m"),
    "ctes and stars": (
        "create view a as with x as (select * from raw.users), y(i, e) as (select id, email from x) select * from y",
        "a.e"),
    "a star that leaves it out": ("create view a as select * exclude (email) from raw.users", ""),
    "a star that hashes it": ("create view a as select * replace (md5(email) as email) from raw.users", ""),
    "a second branch": ("create view a as select 'x' as c, 1 as n union all select email, id from raw.users", "a.c"),
    "what EXCEPT takes away": ("create view a as select country from raw.users except select email from raw.users", ""),
    "the other side's join key": (
        "create view a as select l.mail, l.n from raw.users u left join leads l on lower(l.mail) = u.email", "a.mail"),
    "a key that is cast": ("create view a as select l.k from leads l join raw.users on l.k::text = email", "a.k"),
    "a key that is merged": ("create view a as select email, n from leads l join raw.users using (email)", "a.email"),
    "a key that keeps its own rows": (
        "create view a as select l.mail from leads l left join raw.users u on l.mail = u.email", ""),
    "a join on its hash": ("create view a as select l.h from leads l join raw.users u on l.h = md5(u.email)", ""),
    "a join on a constant": (
        "create view a as select l.y from (select null as x, null as y) l join raw.users u on l.x = u.email", ""),
    "a recursive cte": (
        "create view a as with recursive r(x, y, n) as (select email, '', 0 from raw.users union all "
        "select '', x, n + 1 from r where n < 2) select y, n from r",
        "a.y"),
    "a struct": (
        "create view a as select {'e': email, 'i': id} as s from raw.users; create view b as select s.e from a",
        "a.s b.e"),
    "another field": ("create view a as select s.i from (select {'e': email, 'i': id} as s from raw.users)", ""),
    "a whole row as json": (
        "create view a as select to_json(u) as j from raw.users u; create view b as select j->>'email' as e from a",
        "a.j b.e"),
    "unnest": ("create view a as select p, id from raw.users, unnest(string_split(email, '@')) t(p)", "a.p"),
    "unpivot": ("create view a as unpivot raw.users on email, country into name k value v", "a.v"),
    "a pivot's column names": ("create table a as pivot raw.users on email using count(id)", "a"),
    "a hash of a hash's input": (
        "create view a as select md5(email) as h from raw.users; create view b as select upper(h) as u from a", ""),
    "insert by position": ("create table a (x int, y text); insert into a select id, email from raw.users", "a.y"),
    "insert into an unknown table": (
        "insert into a select id, email from raw.users; create view b as select x from a", "a b.x?"),
    "update": (
        "create table a (id int, y text, z int); "
        "update a set y = u.email, z = 1 from raw.users u where u.email > '' and u.id = a.id",
        "a.y"),
    "merge": (
        "create table a (id int, y text, z text); merge into a using raw.users u on a.z = u.email "
        "when matched then update set y = u.email when not matched then insert (id) values (u.id)",
        "a.y"),
    "a temporary table": (
        "create temp table t as select email as e, md5(email) as h from raw.users; create table a as select * from t",
        "a.e"),
    "a column that is renamed afterwards": (
        "create table a as select email from raw.users; alter table a rename column email to mail", "a.mail"),
    "a read before the column is dropped": (
        "create temp table t as select id, email from raw.users; create table a as select id, email as e from t; "
        "alter table t drop column email",
        "a.e?"),
    "a cycle": (
        "create table a (x text, y text, z text); create table b (x text); insert into a (x) select email from "
        "raw.users; insert into b select x from a; insert into a (y, z) select x, md5(x) from b",
        "a.x a.y b.x"),
    "a table that reads itself": (
        "create table a (x text, y text, z text); update a set z = y; update a set y = x; "
        "insert into a (x) select email from raw.users",
        "a.x a.y a.z"),
    "a function that looks it up": (
        "create macro hash(i) as (select email from raw.users where id = i); create view a as select hash(1) as e, 2 n",
        "hash._col0 a.e"),
    "a placeholder": ("create view a as select id, ${field} as f from raw.users", "a.f?"),
    "a name that does not bind": ("create view a as select id, mail as m from raw.users", "a.m?"),
    "text that cannot be parsed": (
        "create view a as select ((( from raw.users; create view b as select x, count(y) as n from a", "a? b.x?"),
    "a table that may be any": (
        "create view a as select id, email as e from ${source}; create view b as select e, id from a", "a.e? b.e?"),
    "unparsed text that has no personal input": (
        "create view a as select id from raw.users; create view b as select ((( from a", ""),
}
OPEN_TABLES = {
    "stars": (
        "create view a as select * from raw.users; create view b as select * from a; "
        "create view c as select email as e, id from b",
        "a.email b.email c.e"),
    "a star that leaves it out": (
        "create view a as select * exclude (email) from raw.users; create view b as select * from a", ""),
    "one of two stars leaves it out": (
        "create view a as select o.* exclude (email), u.* from raw.orders o, raw.users u", "a.email"),
    "a star that hashes it": (
        "create view a as select * replace (md5(email) as email) from raw.users; create view b as select * from a", ""),
    "a star that renames it": ("create view a as select * rename (email as e) from raw.users", "a.e"),
    "an ALTER that renames it": (
        "create table a as select * from raw.users; alter table a rename column email to e; "
        "create view b as select * from a",
        "a.e b.e"),
    "a temporary table": ("create temp table t as select * from raw.users; create table a as from t", "a.email"),
    "a bare name in a join": ("create view a as select email, id from raw.users, raw.orders", "a.email"),
    "a whole row": ("create view a as select to_json(u) as j, u.id from raw.users u", "a.j"),
    "an alias that the column wins over": (
        "create view a as select md5(email) as email, lower(email) as e from raw.users", "a.e?"),
    "a union by name": ("create view a as from raw.leads union all by name from raw.users", "a.email"),
    "a union by position": (
        "create view a as from raw.leads union all from raw.users; create view b as select mail from a",
        "a.email a? b.mail?"),
    "a name read from one": ("create view a as select mail from (from raw.leads union from raw.users)", "a.mail?"),
    "a bare name that may be one's": (
        "create view a as select mail from raw.orders, (from raw.leads union from raw.users)", "a.mail?"),
    "a union with a listed branch": ("create view a as select 1 as x, 2 as y union all from raw.users", "a.x? a.y?"),
    "an insert of a star": ("create table a (x int, y text); insert into a select * from raw.users", "a.x? a.y?"),
    "an insert by name": ("create table a (id int, email text); insert into a by name from raw.users", "a.email"),
}
DIALECTS = {
    "a variable": (
        "tsql", "declare @e varchar(99), @n int; select @e = email, @n = len(email) from raw.users; "
        "insert into a (x, y) values (@e, @n)", "a.x"),
    "a variable set by a subquery": (
        "tsql", "declare @e varchar(99); set @e = (select max(email) from raw.users); insert into a (x) values (@e)",
        "a.x"),
    "a variable set from another": (
        "tsql", "declare @e varchar(9), @f varchar(9); select @e = email from raw.users; set @f = upper(@e); "
        "insert into a (x, y) values (@f, 1)", "a.x?"),
    "the same without a sigil": (
        "postgres", "do $$ declare e text; f text; begin select email into e from raw.users; f := upper(e); "
        "insert into a (x, y) values (f, 1); end $$", "a.x?"),
    "select into": (
        "postgres", "do $$ declare e text; i int; begin select lower(email), id into e, i from raw.users; "
        "insert into a (x, y) values (e, i); end $$", "a.x"),
    "isnull with a default": ("redshift", "create view a as select isnull(email, '') as e from raw.users", "a.e"),
    "two columns of one name": ("postgres", "create view a as select id as x, email as x, id from raw.users", "a.x?"),
    "hashbytes": ("tsql", "select hashbytes('SHA2_256', email) as h into a from raw.users", ""),
    "flatten": (
        "snowflake",
        "create view a as select f.value::text v, id from raw.users, lateral flatten(split(email, ',')) f",
        "a.v"),
    "object_construct": ("snowflake", "create view a as select object_construct(*) as o from raw.users", "a.o"),
    "a spelled-out code": (
        "snowflake", "create view a as select decode(email, 'a', 1, 'b', 2) c, nvl2(email, 1, 0) n from raw.users",
        "a.c"),
    "a fingerprint": (
        "bigquery", "create view d.a as select farm_fingerprint(email) f, to_hex(sha256(email)) s, "
        "array_agg(email limit 1)[offset(0)] e from raw.users group by 1, 2", "d.a.e"),
    "aliases that sound like functions": (
        "spark", "create view a as select explode(map(email, email)) as (hash, count) from raw.users",
        "a.hash a.count"),
    "hive's hash": ("hive", "create view a as select hash(email) as h from raw.users", "a.h"),
    "an upsert": (
        "postgres", "create table a (x text, y text); insert into a (x) select email from raw.users "
        "on conflict (x) do update set y = excluded.x", "a.x a.y"),
    "an export": ("postgres", "copy (select email from raw.users) to '/tmp/out.csv'", "job:q1.email"),
}
# fmt: on


@pytest.mark.parametrize(("sql", "expected"), KNOWN_COLUMNS.values(), ids=KNOWN_COLUMNS)
def test_it_follows_values(project, sql, expected):
    assert flows(project, USERS, sql) == set(expected.split())


@pytest.mark.parametrize(("sql", "expected"), OPEN_TABLES.values(), ids=OPEN_TABLES)
def test_it_follows_values_from_a_table_without_ddl(project, sql, expected):
    assert flows(project, sql) == set(expected.split())


@pytest.mark.parametrize(("dialect", "sql", "expected"), DIALECTS.values(), ids=DIALECTS)
def test_it_follows_values_in_other_dialects(project, dialect, sql, expected):
    project.dialect = dialect
    assert flows(project, USERS, sql) == set(expected.split())


def test_a_union_of_stars_that_both_have_the_column_is_taken_to_line_up(project):
    settings = 'pii = ["raw.users.email", "raw.leads.email"]'
    assert flows(project, "create view a as from raw.leads union all from raw.users", settings=settings) == {"a.email"}
    assert project.client.pii("a").columns[0].origins == ["raw.leads.email", "raw.users.email"]


def test_a_name_that_may_be_a_tagged_table_is_possible(project):
    ddl = USERS + "create table old.users (id int);"
    assert flows(project, ddl, "create view a as select id, email as e from users") == {"users.email?", "a.e?"}


def test_a_write_to_a_name_that_may_be_another_table_is_possible(project):
    ddl = USERS + "create table x.log (m text, n int); create table y.log (k int);"
    assert "x.log.m?" in flows(project, ddl, "insert into log (m) select email from raw.users")


def test_a_waived_gap_makes_nothing_possible(project):
    assert not flows(project, USERS, "create view a as select ((( from raw.users", settings=TAG + 'waive = ["q1.sql"]')


def test_the_settings_can_clear_a_masked_column(project):
    sql = "create view a as select mask(email) as m, email as e from raw.users; create view b as select * from a"
    assert flows(project, USERS, sql, settings=TAG + 'not_pii = ["a.m"]') == {"a.e", "b.e"}
    assert [(stop.name, stop.reason) for stop in project.client.pii().stops] == [("a.m", "cleared")]


def test_a_pattern_finds_a_column_that_is_only_read_from_a_copy(project):
    sql = "create view a as from raw.users; create view b as select email as e from a; create view c as from raw.users"
    assert flows(project, sql, settings='pii = ["raw.*.email"]') == {"a.email", "b.e", "c.email"}


@pytest.mark.parametrize("pattern", ["raw.users", "raw.users.*", "USERS"])
def test_the_settings_can_tag_a_whole_table(project, pattern):
    sql = "create view a as select x, count(y) as n from raw.users; create view b as from raw.users"
    assert flows(project, sql, settings=f'pii = ["{pattern}"]') == {"a.x", "b.*"}


def test_a_whole_tables_tag_does_not_cover_the_table_that_it_is_joined_to(project):
    sql = "create view a as from raw.users, raw.orders; create view b as select total from a"
    assert flows(project, sql, settings='pii = ["raw.users"]') == {"a", "b.total?"}


STAGED = "select id, note as remark from {{ source('raw', 'orders') }}"


def tag(dbt, column="note", listed="id integer, note text", **how):
    dbt.source("orders", listed, columns={column: how or {"tags": ["pii"]}})


@pytest.mark.parametrize(
    ("how", "personal"),
    [
        ({"tags": ["PII"]}, True),
        ({"config": {"tags": ["contains_pii"]}}, True),
        ({"meta": {"contains_pii": True}}, True),
        ({"config": {"meta": {"pii": "email"}}}, True),
        ({"tags": ["gdpr"]}, True),
        ({"tags": ["non_pii"], "meta": {"pii": False}}, False),
    ],
)
def test_dbt_tags_and_meta_mark_a_column(dbt, how, personal):
    tag(dbt, **how)
    dbt.model("staged", STAGED)
    dbt.write("datalineage.toml", 'pii = ["tag:gdpr"]')
    assert places(dbt.client) == ({"staged.remark"} if personal else set())


def test_a_downstream_claim_of_no_pii_does_not_stop_it(dbt):
    tag(dbt)
    dbt.model("staged", STAGED, columns={"remark": {"meta": {"pii": False}}})
    assert places(dbt.client) == {"staged.remark"}


def test_an_assets_tag_covers_every_column_unless_some_have_their_own(dbt):
    dbt.source("orders", tags=["pii"])
    dbt.model("staged", STAGED)
    assert places(dbt.client) == {"staged.id", "staged.remark"}
    dbt.source("orders", tags=["pii"], columns={"note": {"tags": ["pii"]}})
    assert places(dbt.client) == {"staged.remark"}


def test_a_tag_on_a_field_marks_its_struct(dbt):
    tag(dbt, "buyer.email", "id integer, buyer struct(email text)")
    dbt.model("staged", "select id, (buyer).email from {{ source('raw', 'orders') }}")
    assert places(dbt.client) == {"staged.email"}


def test_an_exposure_is_listed_only_if_its_input_holds_personal_data(dbt):
    tag(dbt)
    dbt.exposure("board", dbt.model("staged", STAGED))
    dbt.exposure("totals", dbt.model("counts", "select count(remark) as n from {{ ref('staged') }}"))
    assert places(dbt.client) == {"staged.remark", "board?"}


def test_a_python_model_and_what_follows_it_are_possible(dbt):
    tag(dbt)
    dbt.model("scored", "def model(dbt, session): return dbt.source('raw', 'orders')", language="python")
    dbt.model("top", "select score, count(*) as n from {{ ref('scored') }} group by 1")
    assert places(dbt.client) == {"scored?", "top.score?"}
    assert {column.gap.reason for column in dbt.client.pii().with_status("possible")} == {"it is a Python model"}


def test_a_tagged_column_that_the_catalog_lacks_is_possible_below(dbt):
    tag(dbt, "phone")
    dbt.model("copy", "select * from {{ source('raw', 'orders') }}")
    dbt.model("calls", "select id, phone as dial from {{ ref('copy') }}")
    dbt.model("staged", STAGED)
    assert places(dbt.client) == {"copy.phone?", "calls.dial?"}


def test_a_branch_that_dbt_did_not_compile_is_possible(dbt):
    tag(dbt)
    sql = "select id, '' as x from {{ source('raw', 'orders') }}"
    dbt.model("log", sql.replace("''", "{% if is_incremental() %} note {% else %} '' {% endif %}"), compiled=sql)
    assert places(dbt.client) == {"log?"}


def test_a_snapshots_key_is_a_hash(dbt):
    tag(dbt)
    config = {"unique_key": "remark", "strategy": "check", "check_cols": "all"}
    dbt.model("history", STAGED, kind="snapshot", config=config)
    assert places(dbt.client) == {"history.remark"}


CHAIN = (
    "create view a as\nselect id,\n  email as e, country as c from raw.users",
    "create view b as select lower(e) as f, c, md5(e) as h from a where e > ''",
    "create view z as select email as g from raw.users",
)


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("raw.users.email", "a.e b.f z.g"),
        ("raw.users.email+1", "a.e z.g"),
        ("raw.users", "a.e a.c b.f b.c z.g"),
        ("a", "a.e a.c"),
        ("a+", "a.e a.c b.f b.c"),
        ("a.e+", "a.e b.f"),
        ("+b.f", "a.e b.f"),
        ("b.h", ""),
        ("raw.users.email,b z", "b.f z.g"),
    ],
)
def test_a_selector_picks_places_and_a_tagged_name_also_those_it_reaches(project, selector, expected):
    flows(project, USERS, *CHAIN, settings='pii = ["raw.users.email", "raw.users.country"]')
    assert places(project.client, selector) == set(expected.split())


def test_a_place_has_its_origin_path_line_and_owner(project):
    project.write("CODEOWNERS", "q1.sql @staging")
    flows(project, USERS, *CHAIN)
    report = project.client.pii()
    staged, final = (next(own for own in report.columns if own.name == name) for name in ("a.e", "b.f"))
    assert (str(staged.location), staged.owners) == ("q1.sql:3", ["@staging"])
    assert (final.origins, final.via) == (["raw.users.email"], ["raw.users.email", "a.e", "b.f"])
    assert [(stop.name, stop.source, stop.reason) for stop in report.stops] == [
        ("b.h", "a.e", "hash"),
        ("b", "a.e", "filter"),
    ]


def test_severity_counts_data_that_flowed_and_not_its_hash(project):
    flows(project, USERS, *CHAIN, "create view y as select f, h from b")

    def personal(target):
        return [f.reason for f in project.impact(target, "change_logic").severity_factors if "Personal" in f.reason]

    assert personal("b.f") == ["Personal data is involved: b.f and y.f."]
    assert personal("b.h") == []
