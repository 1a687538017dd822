import os
import signal

import pytest

from datalineage.engine.sql import script
from datalineage.sources import lower, workers


@pytest.fixture
def lowered(orders, monkeypatch):
    """The texts that get lowered, apart from the one that loads the dialect."""
    texts, real = [], script.lower_sql
    monkeypatch.setattr(script, "lower_sql", lambda request: texts.append(request.text) or real(request))
    orders.sql("create table mart.q as select note from raw.orders")
    orders.client.scan()
    texts.clear()
    return lambda: [text for text in texts if text != "select 1"]


def test_only_what_changed_is_lowered_again(orders, lowered):
    assert orders.drop("raw.orders.note") == {"mart.q": "breaking"}
    assert lowered() == []
    orders.write("q0.sql", "create table mart.q as select id from raw.orders")
    assert orders.drop("raw.orders.note") == {"mart.q": "safe"}
    assert len(lowered()) == 1


def test_another_dialect_is_another_plan(orders, lowered):
    orders.dialect = "postgres"
    orders.client.scan()
    assert len(lowered()) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"note", b"nope"), lambda data: b""]
)
def test_a_damaged_cache_is_ignored(orders, lowered, damage):
    file = orders.root / ".datalineage/plans.msgpack"
    file.write_bytes(damage(file.read_bytes()))
    assert orders.drop("raw.orders.note") == {"mart.q": "breaking"}
    assert len(lowered()) == 2


def test_the_cache_ignores_itself_and_is_optional(orders):
    orders.write(".datalineage", "a file where the folder would go")
    assert orders.client.scan().total == 1
    (orders.root / ".datalineage").unlink()
    orders.client.scan()
    assert (orders.root / ".datalineage/.gitignore").read_text() == "*\n"


def test_a_crash_in_a_worker_costs_only_its_file(orders, monkeypatch):
    parent, real = os.getpid(), script.lower_sql

    def crashing(request):
        if "poison" in request.text:
            assert os.getpid() != parent
            os.kill(os.getpid(), signal.SIGKILL)
        return real(request)

    monkeypatch.setattr(script, "lower_sql", crashing)
    monkeypatch.setattr(lower, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(workers, "_BATCH", 60)
    monkeypatch.setattr(workers.threading, "active_count", lambda: 1)
    orders.sql(*(f"create table mart.{name} as select id from raw.orders" for name in ("a", "poison", "b", "c")))
    assert orders.drop("raw.orders.note") == {
        "mart.poison": "unknown",
        "mart.a": "safe",
        "mart.b": "safe",
        "mart.c": "safe",
    }
