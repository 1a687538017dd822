"""What templates can do, what they cannot, and what we say of the parts that we cannot render."""

import threading

import pytest
from projects import BareDbt, verdicts

from datalineage.sources import workers
from datalineage.sources.dbt.bare import site
from datalineage.sources.dbt.jinja.render import Renderer

ORDERS = "{{ ref('orders') }}"
EVENTS = "{{ source('raw', 'events') }}"
DOUBLED = "{% set n = namespace(v=START) %}{% for _ in range(200) %}{% set n.v = STEP %}{% endfor %}"


def doubled(start, step):
    return DOUBLED.replace("START", start).replace("STEP", step)


def drops(shop, table, *columns):
    return [shop.drop(f"{table}.{column}")["m"] for column in columns]


def test_both_sides_of_is_incremental_are_read(shop):
    shop.models(
        m=f"{{{{ config(materialized='incremental') }}}} select id from {ORDERS} where\n"
        "{% if is_incremental() %}amount > (select max(id) from {{ this }}){% else %}status = 'a'{% endif %}",
        table=f"select id from {ORDERS} {{% if is_incremental() %}}where amount > 0{{% endif %}}",
    )
    assert drops(shop, "orders", "amount", "status", "note") == ["breaking", "breaking", "safe"]
    assert (shop.drop("orders.amount")["table"], shop.gaps()) == ("safe", [])


@pytest.mark.parametrize(
    "condition",
    [
        "target.name == 'prod'",
        "target.name not in ['dev', 'ci']",
        "flags.FULL_REFRESH",
        "should_full_refresh()",
        "adapter.get_relation(none, 'other', 'table') is none",
    ],
)
def test_a_branch_that_may_run_in_production_is_read(shop, condition):
    shop.models(m=f"select id from {ORDERS} {{% if {condition} %}}where note > ''{{% endif %}}")
    assert (drops(shop, "orders", "note", "amount"), shop.gaps()) == (["breaking", "safe"], [])


@pytest.mark.parametrize(
    ("jinja", "old", "new"),
    [
        ("{% if is_incremental() %}where id > 1{% endif %}", "if is", "if not is"),
        ("{% if env_var('S') == 'a' %}where id > 1{% endif %}", "==", "!="),
        ("{% if env_var('S') == 'a' %}where id > 1{% endif %}", "'a'", "'b'"),
        ("where id > {{ env_var('N') | int + 1 }}", "+ 1", "+ 2"),
        ("where id > '{{ run_query('select 1, 2').rows[0][0] }}'", "[0] ", "[1] "),
        ("where note > '{{ run_started_at.date() }}'", "date()", "date().replace(day=1)"),
    ],
)
def test_an_edit_that_gives_the_same_set_of_texts_is_still_a_change(shop, jinja, old, new):
    start = f"{{{{ config(materialized='incremental') }}}} select id from {ORDERS} "
    shop.models(m=start + jinja, n="select id from {{ ref('m') }}")
    assert verdicts(shop.review(lambda: shop.models(m=start + jinja.replace(old, new))))["n"] == "indirect"


def test_every_branch_on_an_unknown_value_is_read(shop):
    branches = (
        "{% set stage = env_var('STAGE') | lower %}{% if stage == 'a' %}status{% elif stage == 'b' %}amount"
        "{% elif stage == 'c' %}{{ exceptions.raise_compiler_error('no') }}{% else %}customer_id{% endif %}"
    )
    shop.models(m=f"select id from {ORDERS} where {branches} is null")
    assert drops(shop, "orders", "status", "amount", "customer_id", "note") == [*["breaking"] * 3, "safe"]
    assert shop.gaps() == []


@pytest.mark.parametrize("adapter", ["duckdb", "snowflake", "bigquery", "postgres", "trino", "databricks"])
@pytest.mark.parametrize(
    "expression",
    [
        "dbt.dateadd('day', 1, 'note')",
        "datediff('note', 'id', 'day')",
        "dbt.date_trunc('month', 'note') ~ ' - ' ~ dbt.last_day('id', 'month')",
        "dbt.safe_cast('note', dbt.type_numeric()) ~ ' + ' ~ dbt.cast('id', api.Column.translate_type('integer'))",
        "dbt.concat([dbt.hash('note'), dbt.split_part('status', \"'-'\", 1), dbt.right('status', 2)])",
        "dbt.listagg('status', \"','\", 'order by note')",
        "dbt.any_value('note')",
        "dbt_utils.generate_surrogate_key(['id', 'note'])",
        "dbt_utils.safe_divide(dbt_utils.safe_add(['id', 'note']), 2)",
        "dbt_utils.get_url_parameter(field='note', url_parameter='amount')",
        "dbt_utils.pivot('note', ['amount'], alias=false)",
    ],
)
def test_our_macros_read_their_arguments_in_any_dialect(tmp_path, adapter, expression):
    shop = BareDbt(tmp_path, adapter=adapter)
    shop.models(m=f"select {{{{ {expression} }}}} as x from {ORDERS}")
    assert (drops(shop, "orders", "note", "amount"), shop.gaps()) == (["breaking", "safe"], [])


@pytest.mark.parametrize("adapter", ["duckdb", "snowflake", "postgres"])
@pytest.mark.parametrize("table", ["orders", "raw.events"])
def test_a_star_follows_its_input(tmp_path, adapter, table):
    shop = BareDbt(tmp_path, adapter=adapter)
    call = (ORDERS if table == "orders" else EVENTS).strip("{ }")
    shop.models(
        m=f"select {{{{ dbt_utils.star({call}, except=['NOTE']) }}}} from {{{{ {call} }}}}",
        n="select status from {{ ref('m') }}",
    )
    assert shop.drop(f"{table}.status") == {"m": "indirect", "n": "breaking"}
    assert shop.drop(f"{table}.amount") == {"m": "indirect", "n": "safe"}
    assert (shop.drop(f"{table}.note"), shop.gaps()) == ({"m": "safe", "n": "safe"}, [])


def test_a_star_over_unknown_columns_does_not_repeat_what_a_cte_added(shop):
    star = "{{ dbt_utils.star(source('raw', 'events')) }}"
    shop.models(
        m=f"with e as (select *, 1 as n from {EVENTS}), f as (select n + 1 as n, {star} from e) select n from f"
    )
    assert (shop.drop("raw.events.kind"), shop.gaps()) == ({"m": "safe"}, [])


def test_columns_are_answered_in_dependency_order(shop):
    loop = "{% for c in adapter.get_columns_in_relation(ref('b')) if c.name != 'o_id' %}{{ c.quoted }}, {% endfor %}"
    shop.models(
        b=f"select {{{{ dbt_utils.star(ref('orders'), prefix='o_', except=['note', 'status']) }}}} from {ORDERS}",
        a=f"select {loop} 1 as one from {{{{ ref('b') }}}}",
        u="{{ dbt_utils.union_relations([ref('a'), ref('orders')], exclude=['note', 'one']) }}",
    )
    assert shop.columns("a") == ["o_customer_id", "o_amount", "one"]
    assert shop.columns("u")[:4] == ["_dbt_source_relation", "o_customer_id", "o_amount", "id"]
    assert shop.drop("orders.amount") == {"b": "indirect", "a": "indirect", "u": "indirect"}


def test_a_loop_over_columns_that_are_not_known_is_a_gap(shop):
    loop = "{% for c in adapter.get_columns_in_relation(source('raw', 'events')) if c.name.endswith('_id') %}"
    shop.models(
        m=f"select\n{loop}{{{{ c.name }}}}, {{% endfor %}}at from {EVENTS}", n="select user_id from {{ ref('m') }}"
    )
    assert shop.drop("raw.events.user_id") == {"m": "unknown", "n": "unknown"}
    assert "models/m.sql:2: it loops over the columns of events, which are not all known" in shop.gaps()


def test_a_column_that_is_looked_for_is_taken_to_exist_until_it_is_dropped(shop):
    names = "adapter.get_columns_in_relation(source('raw', 'events')) | map(attribute='name') | map('lower') | list"
    shop.models(m=f"select {{{{ 'kind' if 'kind' in {names} else 'null' }}}} as kind from {EVENTS}")
    assert (drops(shop, "raw.events", "kind", "other"), shop.gaps()) == (["indirect", "safe"], [])


def test_a_catalog_lists_a_sources_columns(shop):
    columns = '{"a": {"name": "a", "index": 1}, "b": {"name": "b", "index": 2}}'
    shop.file("target/catalog.json", f'{{"sources": {{"source.shop.raw.events": {{"columns": {columns}}}}}}}')
    shop.models(m=f"select {{{{ dbt_utils.star(source('raw', 'events'), suffix='_x') }}}} from {EVENTS}")
    assert (shop.columns("m"), shop.gaps()) == (["a_x", "b_x"], [])


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select id, {{ kit.mask('note') }} as masked from ORDERS", ["breaking", "unknown", "safe"]),
        ("select id, {{ kit.columns('note') }} from ORDERS", ["breaking", "unknown", "safe"]),
        ("select id from ORDERS where {{ kit.not_deleted() }}", ["breaking", "unknown", "unknown"]),
        ("select id, {{ kit.every(ref('orders'), 'x') }} from ORDERS", ["breaking", "unknown", "unknown"]),
        ("select id from ORDERS {{ kit.joins('x') }}", ["unknown"] * 3),
        ("{{ kit.whole(ref('orders')) }}", ["unknown"] * 3),
    ],
)
def test_a_missing_macro_taints_only_what_it_can_touch(shop, sql, expected):
    shop.models(m="\n" + sql.replace("ORDERS", ORDERS), other=f"select status from {ORDERS}")
    assert drops(shop, "orders", "id", "note", "amount") == expected
    assert shop.drop("orders.note")["other"] == "safe"
    assert any(gap.startswith("models/m.sql:2: it calls the macro kit.") for gap in shop.gaps())


def test_an_edit_to_a_missing_macros_arguments_is_unknown(shop):
    def write(length):
        shop.models(
            m=f"select {{{{ kit.mask('note', {length}) }}}} as x from {ORDERS}", n="select x from {{ ref('m') }}"
        )

    write(1)
    assert verdicts(shop.review(lambda: write(2))) == {"m": "unknown", "n": "unknown"}


def test_a_query_reads_its_columns_and_leaves_the_result_open(shop):
    shop.models(
        m="{% set kinds = run_query('select distinct kind from ' ~ source('raw', 'events')).columns[0].values() %}\n"
        "select id {% for k in kinds %}, sum(case when status = '{{ k }}' then amount end) as {{ k }}_total{% endfor %}"
        f" from {ORDERS} group by 1",
        n="select web_total from {{ ref('m') }}",
    )
    assert drops(shop, "raw.events", "kind", "other") == ["breaking", "safe"]
    assert shop.logic("raw.events.kind") == shop.logic("orders.amount") == {"m": "indirect", "n": "indirect"}
    assert shop.drop("orders.note") == {"m": "safe", "n": "safe"}
    assert shop.gaps() == ["models/m.sql:1: it queries the warehouse while dbt compiles it"]


def test_a_table_that_a_query_looks_up_by_name_is_that_table(shop):
    search = "select table_schema || '.' || table_name from information_schema.tables where table_name = 'orders'"
    shop.models(
        m=f'{{% set found = run_query("{search}") %}}select id from db.{{{{ found[0][0] }}}}\nwhere note > 0',
        other="select 1 as id",
    )
    assert (shop.drop("other.id"), shop.drop("orders.amount")) == ({}, {"m": "safe"})
    assert str(shop.impact("orders.note").all_affected[0].evidence[0]) == "models/m.sql:2"


def test_an_empty_binary_constant_is_no_column(tmp_path):
    shop = BareDbt(tmp_path, adapter="trino")
    shop.models(m=f"select id from {ORDERS} where note = 0x")
    assert shop.gaps() == []


def test_a_constant_from_a_query_of_no_other_table_is_no_gap(shop):
    shop.models(m=f"select id, '{{{{ run_query('select now()').rows[0][0] }}}}' as at from {ORDERS}")
    assert (shop.columns("m"), shop.gaps()) == (["id", "at"], [])


def test_the_environment_is_read_only_where_allowed_and_never_shown(shop, monkeypatch):
    for name, value in {"COLUMN": "note", "TOKEN": "s3cr3t_v4lue", "DBT_ENV_SECRET_X": "amount"}.items():
        monkeypatch.setenv(name, value)
    shop.models(
        m=f"select {{{{ env_var('COLUMN', 'id') }}}} from {ORDERS} -- note, amount",
        t="{{ config(schema=env_var('TOKEN')) }} select {{ env_var('TOKEN') }}, {{ env_var('TOKEN') | reverse }} as b",
        s=f"select {{{{ env_var('DBT_ENV_SECRET_X', 'id') }}}} from {ORDERS}",
    )
    assert shop.columns("m") == ["id"]
    shop.options = {"env": ["COLUMN", "TOKEN", "DBT_ENV_SECRET_X"]}
    assert (shop.columns("m"), shop.columns("s")) == (["note"], ["id"])
    shown = repr([vars_ for asset in shop.client.assets() for vars_ in (asset.relation, asset.columns, asset.gaps)])
    stored = (shop.root / ".datalineage/plans.msgpack").read_bytes().decode(errors="replace")
    assert "${TOKEN}" in shown
    assert not any(secret in shown + stored for secret in ("s3cr3t", "t3rc3s"))


@pytest.mark.parametrize(
    "jinja",
    [
        "{{ ''.__class__.__mro__[1].__subclasses__() }}",
        "{{ ref.__func__.__globals__['re'] }}",
        "{{ (ref | attr('__self__')).run.answers }}",
        "{{ '{0.__self__.run}'.format(ref).x.y }}",
        "{{ adapter._run.answers }}",
        "{{ modules.re.sys.modules }}",
        "{{ modules.re.match('(a+)+$', 'a').re.match('a' * 60 ~ 'b') }}",
        "{{ dbt.dateadd.func(1) }}",
        "{% include 'dbt_project.yml' %}",
        "{% do target.update(schema='other') %}",
    ],
)
def test_a_template_cannot_leave_the_sandbox(shop, jinja):
    shop.models(m=f"select 1 as a from {ORDERS}\n/* {jinja} */")
    assert [gap.partition(" (")[0] for gap in shop.gaps()] == ["models/m.sql:2: we could not render its Jinja"]


@pytest.mark.parametrize(
    "jinja",
    [
        "{% set v = [1] %}{% for x in v %}{% do v.append(x) %}{% endfor %}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in modules.itertools.count() %}{% endfor %}",
        "{{ modules.itertools.repeat(1) | list }}",
        "{{ range(10 ** 12) | list }}",
        "{{ forever(1) }}",
        "{{ twice(60) }}",
        "{{ 'x' * 10 ** 10 }}",
        "{{ [[1] * 9999] * 9999 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'x'.ljust(10 ** 10) }}",
        "{{ 'x' | center(10 ** 10) }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ '{:>{}}'.format(1, 10 ** 10) }}",
        "{{ ('x' * 99999).replace('x', 'y' * 99999) }}",
        "{{ range(99999) | join('y' * 99999) }}",
        "{% set big = 'x' * 999999 %}{% for a in range(9999) %}{{ big }}{% endfor %}",
        "{{ ('x' * 5000000) | wordwrap(1) }}",
        "{{ toyaml(['x'] * 500000) }}",
        "{% set s = set([]) %}{% for a in range(99999) %}{% do s.add(a) %}{% endfor %}",
        doubled("'x'", "n.v ~ n.v"),
        doubled("3", "n.v * n.v"),
        doubled("[]", "[n.v, n.v]") + "{{ n }}",
        doubled("()", "(n.v, n.v)") + "{{ {n.v: 1} | length }}",
        "{% set v = [1] %}{% for _ in range(99) %}{% do v.extend(v) %}{% endfor %}",
        "{{ modules.re.match('(a+)+$', 'a' * 60 ~ 'b') }}",
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda jinja: jinja[-40:],
)
def test_a_template_that_runs_away_is_cut_off(shop, jinja):
    shop.file(
        "macros/m.sql",
        "{% macro forever(n) %}{{ forever(n) }}{% endmacro %}"
        "{% macro twice(n) %}{% if n %}{% do twice(n - 1) %}{% do twice(n - 1) %}{% endif %}{% endmacro %}",
    )
    shop.models(m=f"{jinja} select id from {ORDERS}", fine=f"select id from {ORDERS}")
    report = shop.impact("orders.note")
    assert verdicts(report) == {"m": "unknown", "fine": "safe"}
    assert [(gap.path, gap.kind) for gap in report.gaps] == [("models/m.sql", "limit")]


def test_a_slow_pattern_is_refused_where_no_signal_could_stop_it(shop):
    shop.models(
        m="select 1 as {{ modules.re.match('(a+)+$', 'a' * 60 ~ 'b') }}",
        n="select 1 as {{ modules.re.sub('-+', '_', 'a-b') }}",
    )
    found = []
    thread = threading.Thread(target=lambda: found.extend([shop.gaps(), shop.columns("n")]))
    thread.start()
    thread.join()
    assert found == [["models/m.sql:1: its Jinja has a regular expression that takes too long"], ["a_b"]]


def test_clocks_ids_and_sets_are_the_same_every_time(shop):
    values = "run_started_at ~ invocation_id ~ modules.datetime.datetime.now() ~ modules.datetime.date.today() ~ ref"
    columns = "{% for c in set(['c', 'b', 'a', 'c']) %}, 1 as {{ c }}{% endfor %}"
    shop.models(m=f"select $${{{{ {values} }}}}{{{{ range(99) | random }}}}$$ as at {columns}")
    assert shop.columns("m") == ["at", "c", "b", "a"]
    assert shop.review(lambda: shop.models(m="\n" + (shop.root / "models/m.sql").read_text())).changes == []


def test_the_graph_has_yaml_columns_and_settings_from_files(shop):
    shop.file("models/a.yml", "models: [{name: a, columns: [{name: x, meta: {keep: true}}, {name: y}]}]")
    shop.models(
        a="{{ config(tags=['wanted']) }} select 1 as x, 2 as y",
        m="{% for node in graph.nodes.values() if 'wanted' in node.tags %}select "
        "{{ node.columns.values() | selectattr('meta.keep') | join(', ', 'name') }} "
        "from {{ ref(node.name) }}{% endfor %}",
    )
    assert drops(shop, "a", "x", "y") == ["breaking", "safe"]


@pytest.fixture
def rendered(shop, monkeypatch):
    """Scans, and returns the models that it had to render."""
    names, real = [], Renderer.render
    monkeypatch.setattr(
        Renderer, "render", lambda self, job, *args: names.append(job.resource.name) or real(self, job, *args)
    )

    def scan():
        names.clear()
        shop.client.scan()
        return set(names)

    return scan


def test_only_what_asked_for_a_change_is_rendered_again(shop, rendered):
    shop.models(
        by_macro="select {{ one() }} as x",
        by_var="select {{ var('v', 1) }} as x",
        by_ref="select x from {{ ref('by_var') }}",
        by_columns=f"select {{{{ dbt_utils.star(ref('orders')) }}}} from {ORDERS}",
    )
    assert (len(rendered()), rendered()) == (5, set())
    shop.file("macros/one.sql", "{% macro one() %}1{% endmacro %}")
    assert rendered() == {"by_macro"}
    shop.file("macros/one.sql", "{% macro one() %}2{% endmacro %}{% macro unused() %}{% endmacro %}")
    assert rendered() == {"by_macro"}
    shop.settings("vars: {v: 2}")
    assert rendered() == {"by_var"}
    shop.models(by_var="{{ config(alias='moved') }} select 1 as x")
    assert rendered() == {"by_var", "by_ref"}
    shop.file("seeds/orders.csv", "id,newer\n")
    assert (rendered(), shop.columns("by_columns")) == ({"by_columns"}, ["id", "newer"])


def test_workers_give_the_same_result(shop, monkeypatch):
    monkeypatch.setattr(site, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(workers, "_BATCH", 1)
    monkeypatch.setattr(workers.threading, "active_count", lambda: 1)
    shop.models(a=f"{{{{ config(alias='x' ~ 1) }}}} select id from {ORDERS}", b="select x1.id from {{ ref('a') }}")
    assert (shop.drop("a.id"), shop.gaps()) == ({"b": "breaking"}, [])
