"""Connections, catalogs and query history, on a real PostgreSQL server."""

import pytest
from sqlalchemy import text

from datalineage.warehouse.connect import WarehouseError, connect, read_only

pytestmark = pytest.mark.integration


@pytest.fixture
def database(postgres):
    name = postgres.new_database()
    with postgres.connect(name) as connection:
        connection.execute("create schema raw; create table raw.orders (id int, customer_id int, status text)")
    return name


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_the_server_refuses_writes_in_every_transaction(postgres, database, scheme):
    with connect(postgres.url(database).replace("postgresql", scheme)) as warehouse:
        for sql in ("delete from raw.orders", "create table t (id int)", "set transaction read write"):
            with pytest.raises(WarehouseError, match=r"read-only|read-write"):
                list(warehouse.rows(sql))
        assert list(warehouse.rows("select count(*), '5% :a' from raw.orders")) == [(0, "5% :a")]


def test_a_slow_statement_is_cancelled(postgres):
    with pytest.raises(WarehouseError, match="too long"), read_only(postgres.url(), timeout=0.1) as connection:
        connection.execute(text("select pg_sleep(60)"))


def test_a_failure_to_connect_shows_no_password(postgres):
    with pytest.raises(WarehouseError, match="does not exist") as caught, read_only(postgres.url(user="ann:hun@ter2")):
        pass
    assert "ter2" not in str(caught.value)
