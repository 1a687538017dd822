import pytest

from datalineage.models import DataLineageError


@pytest.fixture
def client(dbt):
    dbt.source("users", "id integer, email text")
    dbt.model("stg", "select * from {{ source('raw', 'orders') }} where status <> 'test'", tags=["staging"])
    fct = dbt.model(
        "fct", "select customer_id, sum(amount) as total from {{ ref('stg') }} group by 1", tags=["finance"]
    )
    dbt.model(
        "dim", "select email, total from {{ source('raw', 'users') }} u join {{ ref('fct') }} on id = customer_id"
    )
    dbt.model("fct_ok", "select total from {{ ref('fct') }}", kind="test")
    dbt.exposure("board", fct)
    return dbt.client


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("fct", "fct"),
        ("+fct", "fct stg raw.orders"),
        ("1+fct+1", "stg fct dim board"),
        ("@fct", "fct dim board stg raw.orders raw.users"),
        ("tag:staging+1 dim", "stg fct dim"),
        ("stg+,+dim", "stg fct dim"),
        ("source:raw", "raw.orders raw.users"),
        ("path:models/fct.sql kind:exposure", "fct board"),
        ("raw.*", "raw.orders raw.users"),
        ("+dim.total", "dim.total fct.total stg.amount raw.orders.amount"),
        ("raw.orders.AMOUNT+", "raw.orders.amount stg.amount fct.total dim.total board"),
        ("fct.total dim", "fct.total dim"),
        ("raw.users.id+", "raw.users.id dim"),
    ],
)
def test_a_selector_picks(client, selector, names):
    assert {node.name for node in client.lineage(selector).nodes} == set(names.split())


def test_an_edge_says_how_the_column_is_used_and_how_that_is_known(client):
    lineage = client.lineage("stg.amount+1 fct+1")
    edges = {(e.source, e.target): (tuple(e.roles), e.known_by) for e in lineage.edges}
    assert edges["model.shop.stg.amount", "model.shop.fct.total"] == (("aggregation",), "parsed")
    assert edges["model.shop.fct", "exposure.shop.board"] == ((), "declared")


def test_tests_are_left_out_unless_asked_for(client):
    assert "fct_ok" in {node.name for node in client.lineage("fct+", tests=True).nodes}


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("+fcts", "Did you mean 'fct'"),
        ("fct.totl", "Did you mean 'total'"),
        ("tag:financ", "'finance'"),
        ("++", "not a selector"),
        ("colour:x", "not a selector method"),
        (" ", "empty"),
    ],
)
def test_a_wrong_selector_says_why(client, selector, message):
    with pytest.raises(DataLineageError, match=message):
        client.lineage(selector)


def test_assets_can_be_searched_or_selected(client):
    assert [asset.name for asset in client.assets("EMAIL")] == ["dim", "raw.users"]
    assert [asset.name for asset in client.assets("+stg")] == ["raw.orders", "stg"]
