import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports import affected, review_of

from datalineage.models import UsageError
from datalineage.service.gate import acknowledged_in, decide, parse_levels

REPORT = review_of(affected("a"), affected("b", "indirect"), affected("c", "unknown"), affected("d", "safe"))


def blocking(report, level, description=""):
    return decide(report, parse_levels([level]), acknowledged_in(description)).blocking


@pytest.mark.parametrize(
    ("level", "names"),
    [
        ("breaking", "a"),
        ("indirect", "ab"),
        ("unknown", "abc"),
        ("low", "abc"),
        ("MEDIUM", "abc"),
        ("high", ""),
        ("breaking,critical", "a"),
        ("none", ""),
    ],
)
def test_a_level_covers_all_that_is_worse(level, names):
    assert blocking(REPORT, level) == list(names)


def test_a_misspelt_level_is_refused_rather_than_off():
    with pytest.raises(UsageError, match="Did you mean 'breaking'"):
        parse_levels(["braking"])


@pytest.mark.parametrize(
    "description",
    [
        "DataLineage-Ack: a, b",
        "Why\r\n\r\ndatalineage-ack: A\r\nDataLineage-Ack: model.shop.b\r\n",
        "```\nDataLineage-Ack: a b\n```",
        "- [x] **DataLineage-Ack:** `a`, `b`",
        '<!-- template -->\n* `DataLineage-Ack: "a", b`',
    ],
)
def test_naming_every_asset_passes(description):
    assert blocking(REPORT, "indirect", description) == []


@pytest.mark.parametrize(
    "description",
    [
        "This breaks a.",
        "Do not write DataLineage-Ack: a",
        "DataLineage-Ack: *, all, a*, aa, b",
        "DataLineage-Ack:\na",
        "> DataLineage-Ack: a",
        "- [ ] DataLineage-Ack: a",
        "<!--\nDataLineage-Ack: a\n-->",
        "<!--\nDataLineage-Ack: a",
        'DataLineage-Ack: "\\x"',
    ],
)
def test_nothing_less_does(description):
    assert blocking(REPORT, "breaking", description) == ["a"]


def test_the_offered_line_names_only_what_is_left():
    gate = decide(REPORT, parse_levels(["unknown"]), ["b"])
    assert (gate.tripped, gate.acknowledged, gate.acknowledgement) == (True, ["b"], "DataLineage-Ack: a, c")


def test_only_a_broken_test_needs_its_own_name():
    report = review_of(
        affected("broken_test", kind="test", via=["stg_orders", "b"]),
        affected("b", "indirect"),
        affected("running_test", "indirect", kind="test", via=["stg_orders", "b"]),
    )
    assert blocking(report, "indirect") == ["broken_test", "b"]
    assert blocking(report, "indirect", "DataLineage-Ack: b") == ["broken_test"]


@given(st.lists(st.text() | st.text('a,"` \\<!->_\n'), min_size=1))
def test_the_offered_line_passes_whatever_the_names(names):
    report = review_of(*map(affected, names))
    line = decide(report, parse_levels(["breaking"])).acknowledgement
    assert line.isascii()
    assert blocking(report, "breaking", line) == []
