"""A new tool is one source, registered through an entry point, with no edit to the engine."""

import pytest
from projects import item, verdicts

from datalineage.engine import plan
from datalineage.engine.dialects import dialect
from datalineage.engine.mentions import table_name
from datalineage.models import ProjectError
from datalineage.sources.protocol import Code
from datalineage.sources.text import Document

JOB = (
    "df = read('raw.orders').drop('note').withColumn('twice', col('amount') * 2)\nwrite(df.select('twice'), 'mart.out')"
)


class Frames:
    """Hands over the plan of JOB, as a source for DataFrame code would."""

    order = 50

    def read(self, project, findings):
        def ref(name):
            return plan.Ref((name,), name, JOB.rindex(name), JOB.rindex(name) + len(name))

        def step(source, **modifiers):
            return plan.Select(source, (plan.Item(plan.Star(lenient=True, **modifiers)),))

        twice = plan.Name("twice", "twice")
        frame = step(plan.Scan(0), exclude=(ref("note"),))
        frame = step(frame, replace=(plan.Item(plan.Call("mul", (ref("amount"), plan.Constant("2"))), twice),))
        query = plan.Select(frame, (plan.Item(ref("twice"), twice),))
        write = plan.Write("define", table_name("mart.out"), query, (table_name("raw.orders"),), 0, len(JOB))
        findings.code.append(Code(Document("job.py", JOB), "frames", dialect("spark"), plan.Script((write,))))


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    def register(target):
        folder = tmp_path_factory.mktemp("site") / "frames-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: frames\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[datalineage.sources]\nframes = {target}\n")
        monkeypatch.syspath_prepend(folder.parent)

    return register


def test_dataframe_steps_fit_the_plan(orders, install):
    install(f"{__name__}:Frames")
    report = orders.impact("raw.orders.amount")
    assert (verdicts(report), item(report, "mart.out").tool) == ({"mart.out": "breaking"}, "frames")
    assert str(item(report, "mart.out").evidence[0]) == "job.py:1"
    assert orders.drop("raw.orders.note") == {"mart.out": "safe"}


def test_a_source_that_cannot_load_stops_the_scan(orders, install):
    install("no_such_module:Frames")
    with pytest.raises(ProjectError, match="the source 'frames' cannot be loaded"):
        orders.client.scan()
