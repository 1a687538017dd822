"""The opt-in gate, and how an author passes it by naming the assets that they accept to affect."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from datalineage.models import AffectedAsset, ImpactReport, Severity, UsageError, Verdict
from datalineage.models.errors import closest, did_you_mean
from datalineage.models.gate import Gate

Level = Verdict | Severity

_LEVELS: dict[str, Level] = {level.value: level for level in (*Verdict, *Severity) if level not in ("safe", "none")}
_KEYWORD = "DataLineage-Ack"
# A list item or a ticked box may carry it. A quotation or an empty box is not the author's word.
_LINE = re.compile(
    r" *(?:[-*+] +(?:\[x\] +)?)?(?:\*\*|`)?datalineage[- ]ack(?:nowledged?)?(?:\*\*)?:(?:\*\*)?(.*)", re.IGNORECASE
)
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,`"]+')
_PLAIN_NAME = re.compile(r"\w[\w.:/-]*", re.ASCII)
# Reviewers cannot see a comment, and templates keep their examples in one.
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def parse_levels(given: Iterable[str]) -> list[Level]:
    words = [word for entry in given for word in entry.lower().replace(",", " ").split() if word != "none"]
    for word in words:
        if word not in _LEVELS:
            hint = did_you_mean(closest(word, _LEVELS, 1))
            raise UsageError(f"--fail-on does not take {word!r}.{hint} Use one of: {', '.join(_LEVELS)}.")
    return [_LEVELS[word] for word in dict.fromkeys(words)]


def decide(report: ImpactReport, levels: Sequence[Level], accepted: Iterable[str] = ()) -> Gate:
    """A verdict also stands for the worse ones. A severity belongs to the whole report, and so to all its assets."""
    verdicts, severities = list(Verdict), list(Severity)
    reach = max((verdicts.index(level) for level in levels if isinstance(level, Verdict)), default=-1)
    severe = any(
        isinstance(level, Severity) and severities.index(report.severity) >= severities.index(level) for level in levels
    )
    held = [_spellings(item) for item in report.all_affected if severe or verdicts.index(item.verdict) <= reach]
    if severe and not held:
        held = [(change.asset,) for change in report.changes]

    known = {name.casefold() for name in accepted}
    blocking: dict[str, None] = {}
    acknowledged: dict[str, None] = {}
    for names in held:
        (blocking if known.isdisjoint(map(str.casefold, names)) else acknowledged)[names[0]] = None
    return Gate(
        fail_on=[level.value for level in levels],
        blocking=list(blocking),
        acknowledged=[name for name in acknowledged if name not in blocking],
        acknowledgement=f"{_KEYWORD}: {', '.join(map(_written, blocking))}" if blocking else "",
    )


def acknowledged_in(description: str) -> Iterator[str]:
    for line in _HIDDEN.sub("", description).splitlines():
        match = _LINE.fullmatch(line)
        for name in _NAME.findall(match[1]) if match else ():
            if name.startswith('"'):
                with suppress(ValueError):
                    yield json.loads(name)
            else:  # GitLab's rich text editor escapes underscores.
                yield name.replace("\\_", "_")


def _spellings(item: AffectedAsset) -> tuple[str, ...]:
    """A test that still runs goes with the asset that it tests, so that nobody has to name hundreds."""
    follows = item.kind == "test" and item.verdict is not Verdict.BREAKING
    return (*(item.via[-1:] if follows else ()), item.name, item.id)


def _written(name: str) -> str:
    """Pasted into a description, an odd name must neither end the list nor become markup or a mention."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return re.sub(r"[<>`@#!\[\]&*~$%]", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(name))
