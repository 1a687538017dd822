"""The recorded answers that the unit tests go by are what PySpark, pandas, polars and SQLAlchemy really do."""

import frame_cases
import pytest

pytestmark = pytest.mark.integration

CASES = [case for case in frame_cases.load() if case.in_ci and not case.needs]


# Each run on Spark takes a tenth of a second, so there a column is only dropped.
@pytest.mark.parametrize(("library", "changes"), [("pandas", 3), ("polars", 3), ("database", 1), ("spark", 1)])
def test_the_library_gives_the_recorded_answers(library, changes):
    cases = [case for case in CASES if case.library == library]
    answers = frame_cases.real_answers(cases, changes)
    assert len(cases) > 20
    assert {case.code: got for case, got in zip(cases, answers, strict=True)} == {
        case.code: case.real[:changes] for case in cases
    }
