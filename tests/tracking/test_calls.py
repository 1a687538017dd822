"""`@track` at run time, inside one process."""

import asyncio
import enum
import functools
import inspect
import pickle
import sys
import threading
import traceback
import types
import typing
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from datalineage import track
from datalineage.models.observed import FILE
from datalineage.store.database import Store
from datalineage.store.place import locate
from datalineage.tracking.writer import writer


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("DATALINEAGE_STORE", str(tmp_path / "store.db"))

    def oldest_first():
        writer().wait(60)
        with Store(locate(tmp_path)) as store:
            return store.runs(limit=10_000)[::-1]

    yield oldest_first
    writer().wait(60)


def states(runs):
    return [(run.state, run.error) for run in runs()]


def plain(error, /, value=1, *rest, key: int = 2, **more) -> "Path":
    """Its own words."""
    if error:
        raise error
    return value, rest, key, more


async def coroutine(error, /, value=1, *rest, key: int = 2, **more) -> "Path":
    await asyncio.sleep(0)
    return plain(error, value, *rest, key=key, **more)


def generator(error, /, value=1, *rest, key: int = 2, **more) -> "Path":
    yield plain(error, value, *rest, key=key, **more)


async def stream(error, /, value=1, *rest, key: int = 2, **more) -> "Path":
    yield await coroutine(error, value, *rest, key=key, **more)


KINDS = pytest.mark.parametrize("function", [plain, coroutine, generator, stream])


def finished(result):
    async def collect():
        return [own async for own in result]

    if inspect.isasyncgen(result):
        return asyncio.run(collect())
    return asyncio.run(result) if inspect.iscoroutine(result) else list(result)


@KINDS
def test_a_call_has_the_same_result_and_is_recorded(function, runs, capfd):
    tracked = track(reads=["raw.orders"], writes={"mart.totals": ["total"]}, owner="me", tags=["t"])(function)
    for args, keywords in [((), {}), ((3, 4, 5), {"key": 6, "error": 7}), ((), {"value": 8})]:
        assert finished(tracked(None, *args, **keywords)) == finished(function(None, *args, **keywords))
    run, _, _ = runs()
    assert (run.job, run.tool, run.state) == (f"job:{function.__name__}", "python", "success")
    assert (run.reads, run.writes, run.parent) == ((("raw", "orders"),), (("mart", "totals"),), "")
    assert run.started <= run.ended
    assert capfd.readouterr() == ("", "")


@KINDS
def test_a_failure_is_the_same_exception_and_only_its_class_is_kept(function, runs, tmp_path):
    error = KeyError("hunter2")
    with pytest.raises(KeyError) as caught:
        finished(track(function)(error))
    assert (caught.value, error.__context__, error.__cause__) == (error, None, None)
    assert traceback.extract_tb(error.__traceback__)[-1].line == "raise error"
    assert states(runs) == [("failed", "KeyError")]
    assert b"hunter2" not in (tmp_path / "store.db").read_bytes()


@KINDS
def test_it_looks_like_the_function(function):
    tracked = track(function)
    views = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction, inspect.isfunction)
    for view in (*views, inspect.signature, inspect.getfullargspec, inspect.getsource, typing.get_type_hints):
        assert view(tracked) == view(function)
    for name in ("__name__", "__qualname__", "__doc__", "__module__", "__globals__"):
        assert getattr(tracked, name) is getattr(function, name)


@KINDS
def test_a_wrong_call_fails_at_once_and_in_the_same_words(function):
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\) missing 1 required positional argument: 'error'"):
        track(function)()


class AirflowSkipException(Exception):
    pass


@pytest.mark.parametrize(
    ("error", "state"),
    [
        (SystemExit(), ("success", "")),
        (SystemExit(0), ("success", "")),
        (SystemExit(2), ("failed", "SystemExit")),
        (SystemExit("no"), ("failed", "SystemExit")),
        (KeyboardInterrupt(), ("failed", "KeyboardInterrupt")),
        (StopIteration(), ("failed", "StopIteration")),
        (AirflowSkipException(), ("skipped", "")),
    ],
)
def test_ways_to_end(error, state, runs):
    with pytest.raises(type(error)):
        track(plain)(error)
    assert states(runs) == [state]


def test_a_generator_runs_from_its_first_step_to_its_last(runs):
    @track
    def echo():
        try:
            yield (yield "first")
        except KeyError:
            yield "caught"
        return "done"

    steps, abandoned = echo(), echo()
    assert not runs()
    assert (next(steps), steps.send("sent"), steps.throw(KeyError())) == ("first", "sent", "caught")
    assert states(runs) == [("running", "")]
    with pytest.raises(StopIteration, match="done"):
        next(steps)
    next(abandoned)
    abandoned.close()
    assert states(runs) == [("success", "")] * 2


def test_an_async_generator_is_sent_to_thrown_into_and_closed_once(runs, caplog):
    said, kept = [], []

    class Batch:
        pass

    @track
    async def echo():
        try:
            with suppress(KeyError):
                yield (yield Batch())
            yield sys.exception()
        finally:
            await asyncio.sleep(0)
            said.append("closed")

    async def main():
        steps = echo()
        batch = weakref.ref(await anext(steps))
        assert batch() is None
        said.extend([await steps.asend("sent"), await steps.athrow(KeyError())])
        await steps.aclose()
        kept.append(echo())  # for the loop to close
        await anext(kept[0])

    asyncio.run(main())
    assert (said, caplog.text) == (["sent", None, "closed", "closed"], "")
    assert states(runs) == [("success", "")] * 2


def test_a_cancelled_coroutine_has_failed(runs):
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(track(asyncio.sleep)(100), 0.01))
    assert states(runs) == [("failed", "CancelledError")]


def test_a_generator_based_coroutine_can_still_be_awaited():
    @track
    @types.coroutine
    def pause():
        yield
        return 1

    async def main():
        return await pause()

    assert asyncio.run(main()) == 1


class Export:
    @track
    def method(self, __private=1, *, only=None):
        return self, __private

    @track
    @classmethod
    def outside(cls):
        return cls

    @classmethod
    @track
    def inside(cls):
        return cls

    @track
    @staticmethod
    def static(value):
        return value

    def bound(self):
        return self


def test_methods_bind_and_pickle_as_before(runs):
    export = Export()
    found = [export.method(), export.outside(), Export.inside(), export.static(2), track(export.bound)()]
    assert found == [(export, 1), Export, Export, 2, export]
    assert [run.job for run in runs()] == ["job:method", "job:outside", "job:inside", "job:static", "job:bound"]
    assert pickle.loads(pickle.dumps(Export.method)) is Export.method


def test_a_nested_call_has_its_parent_but_a_generator_is_none(runs):
    @track
    async def branch():
        await track(coroutine)(None)

    @track
    async def root():
        await asyncio.gather(branch(), branch())

    asyncio.run(root())
    for _ in track(generator)(None):
        track(plain)(None)
    found = runs()
    jobs = {run.id: run.job[4:] for run in found}
    assert sorted((jobs[run.id], jobs.get(run.parent, "")) for run in found) == [
        *[("branch", "root")] * 2,
        *[("coroutine", "branch")] * 2,
        *[("generator", ""), ("plain", ""), ("root", "")],
    ]
    assert len({run.parent for run in found}) == 4


def test_calls_on_many_threads_are_each_recorded(runs):
    tracked = track(plain)
    with ThreadPoolExecutor(8) as pool:
        assert [own[0] for own in pool.map(lambda n: tracked(None, n), range(2500))] == list(range(2500))
    assert states(runs) == [("success", "")] * 2500


class Names(str, enum.Enum):  # noqa: UP042
    ORDERS = "raw.orders"


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("raw.orders", [("raw", "orders")]),
        ([Names.ORDERS, {"a": ["x"]}, ("b", ["y"]), ("c", "d")], [("raw", "orders"), ("a",), ("b",), ("c",), ("d",)]),
        (['"My.Db".[a b].c', "`p-1.d.t`"], [("My.Db", "a b", "c"), ("p-1", "d", "t")]),
        ([Path("out/a.csv"), "a.PARQUET"], [(FILE, "out/a.csv"), (FILE, "a.PARQUET")]),
        (
            ["s3://me:hun/t@r2@lake/a?sig=hunter2", "https://hunter2@h/a"],
            [(FILE, "s3://lake/a"), (FILE, "https://h/a")],
        ),
        (["jdbc:sqlserver://h;password=x", "jdbc:oracle:thin:me/x@h/s"], [(FILE, "jdbc:sqlserver://h"), (FILE, "h/s")]),
        (["abfss://box@account/a", "dbfs:/a"], [(FILE, "abfss://box@account/a"), (FILE, "dbfs:/a")]),
        ([5, None, object(), "caf\udce9"], [("caf?",)]),
    ],
)
def test_tables_and_files_are_named_without_their_secrets(given, wanted, runs):
    track(reads=given)(plain)(None)
    assert list(runs()[0].reads) == wanted


@pytest.mark.parametrize(
    ("args", "keywords"),
    [
        ((), {"read": ["a"]}),
        ((["a"], ["b"]), {}),
        (("x",), {}),
        ((), {"reads": 5, "writes": None, "name": 7, "tags": 1}),
    ],
)
def test_wrong_arguments_do_not_stop_the_job(args, keywords, runs):
    assert track(*args, **keywords)(plain)(None) == plain(None)
    assert [run.job for run in runs()] == ["job:plain"]


def test_an_iterator_of_tables_is_not_used_up():
    tables = iter(["a"])
    track(reads=tables)(plain)(None)
    assert list(tables) == ["a"]


@pytest.mark.parametrize("other", [Export, functools.cache(plain), functools.partial(plain), property(plain), len])
def test_what_is_not_a_function_is_left_as_it_is(other):
    assert track(other) is track(name="x")(other) is other


@pytest.mark.parametrize("value", ["0", "False", " off"])
def test_it_can_be_turned_off(value, monkeypatch, tmp_path, runs):
    tracked = track(plain)
    monkeypatch.setenv("DATALINEAGE_TRACK", value)
    assert (track(plain), tracked(None)) == (plain, plain(None))
    assert (runs(), list(tmp_path.iterdir())) == ([], [])


def test_the_jobs_thread_never_writes(monkeypatch, runs):
    threads = set()
    monkeypatch.setattr("datalineage.store.inbox.append", lambda *_: threads.add(threading.get_ident()))
    track(plain)(None)
    runs()
    assert threads
    assert threading.get_ident() not in threads


def test_a_process_with_no_thread_to_spare_records_later(monkeypatch, runs):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    with monkeypatch.context() as patch:
        patch.setattr("_thread.start_new_thread", refuse)
        assert track(plain)(None) == plain(None)
    assert states(runs) == [("success", "")]
