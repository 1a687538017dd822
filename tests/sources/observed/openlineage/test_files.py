import gzip
import json

import pytest
from lineage_events import dataset, event

from datalineage.models import UsageError
from datalineage.sources.observed.openlineage import files, read_events, read_openlineage, records

EVENTS = [event(f"job{n}", run=f"r{n}", reads=[dataset("raw.commandes_é")], sql="select '}\n{'") for n in range(3)]
LINES = "".join(json.dumps(own, ensure_ascii=False) + "\n" for own in EVENTS)
PRETTY = [json.dumps(own, indent=2) for own in EVENTS]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "events.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_openlineage([path])

    return read


@pytest.mark.parametrize("chunk", [1, 7, 4096])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", ""),
        "\n".join(PRETTY),
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent=4),
        LINES.encode("utf-8-sig") * 2,
        LINES.encode("utf-16"),
        LINES.encode("utf-16-be"),
        gzip.compress(LINES.encode()) * 2,
    ],
    ids=range(10),
)
def test_every_layout_gives_the_same(read, monkeypatch, content, chunk):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    assert read(content) == read_events(EVENTS)


def test_a_folder_is_searched_for_events(tmp_path):
    for name, own in zip(("a.jsonl", "day/events", "events.txt-20250301-100000.123456.json"), PRETTY, strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(own)
    (tmp_path / "README.md").write_text("Our events")
    (tmp_path / ".events.crc").write_text("crc")
    assert read_openlineage([tmp_path, tmp_path / "a.jsonl"]) == read_events(EVENTS)


@pytest.mark.parametrize("chunk", [5, 4096])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"eventTime": "2025-03', "not JSON"),
        ('{"job": {"name": "a"}, "inputs": [', "not JSON"),
        ("INFO starting up", "not JSON"),
        ("2025-03-01 starting up", "not an event"),
        ('{"a":' * 100_000, "not JSON"),
        ('{"level": "info"}', "missing required field eventTime"),
        (json.dumps(event() | {"eventTime": "yesterday"}), "not an ISO 8601 time"),
        (json.dumps(event() | {"job": None}), "it has no job"),
        (json.dumps(event() | {"inputs": [{"name": 3}]}), "expected str, got int at inputs[0].name"),
        (json.dumps(event("")), "a name is empty"),
        (json.dumps(event("\ud800")), "not valid Unicode"),
    ],
    ids=range(11),
)
def test_a_bad_event_costs_only_itself(read, monkeypatch, bad, reason, chunk):
    monkeypatch.setattr(files, "_CHUNK", chunk)
    first, *rest = LINES.splitlines()
    found = read("\n".join([first, "", bad, *rest]))
    assert found.jobs == read_events(EVENTS).jobs
    assert [(gap.line, reason in gap.reason) for gap in found.problems] == [(3, True)]


def test_a_bad_event_in_a_pretty_array_costs_only_itself(read):
    found = read(json.dumps(EVENTS, indent=2).replace('"job1"', "job1"))
    assert [job.name for job in found.jobs] == ["job0", "job2"]
    assert [gap.line for gap in found.problems] == [PRETTY[0].count("\n") + 3]


def test_an_array_is_found_below_a_title(read):
    found = read("Our events\n" + json.dumps(EVENTS, indent=2))
    assert (len(found.jobs), [gap.line for gap in found.problems]) == (3, [1])


def test_a_bad_facet_costs_only_itself():
    found = read_events([event(reads=[dataset("raw.orders", schema={"fields": "id"})])], "request")
    assert found.runs[0].reads == (("raw", "orders"),)
    assert str(found.problems[0]).startswith("request:1: the schema facet is left out: expected array")


def test_a_cut_gzip_file_keeps_its_start(read):
    many = "".join(json.dumps(event(run=f"r{n}")) + "\n" for n in range(2000))
    found = read(gzip.compress(many.encode())[:-200])
    assert len(found.runs) > 1500
    assert "cut short" in found.problems[0].reason


def test_an_event_past_the_limit_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(files, "_CHUNK", 100)
    monkeypatch.setattr(files, "LARGEST_EVENT", 1000)
    found = read(json.dumps(event(sql="x" * 5000)) + "\n" + LINES)
    assert len(found.jobs) == 3
    assert [(gap.line, gap.reason) for gap in found.problems] == [(1, "an event is longer than 1,000 characters")]


@pytest.mark.parametrize(("module", "limit"), [(files, "LARGEST_FILE"), (records, "MOST_RUNS")])
def test_too_much_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(UsageError, match="more than 2 "):
        read(LINES)


def test_many_problems_are_counted():
    found = read_events([event(), *[{}] * 500])
    assert len(found.problems) == 101
    assert found.problems[-1].reason.startswith("400 more")


@pytest.mark.parametrize("content", ["", "[]", "id,name\n1,a\n", b"\x00\xff\xfe\x01" * 50, b"\x1f\x8bnonsense", "{}"])
def test_a_file_with_no_event_is_an_error(read, content):
    with pytest.raises(UsageError, match=r"no OpenLineage event.*events\.json"):
        read(content)


def test_a_missing_file_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        read_openlineage([tmp_path / "nothing"])
