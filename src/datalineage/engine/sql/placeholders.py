"""Make templated SQL parsable: `${name}`, `{{ name }}` and their kin become their value or a marker."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

from datalineage.engine.markers import MARKER, as_placeholders
from datalineage.engine.sql.fragment import Fragment, Replacement

_PLACEHOLDER = re.compile(
    # A loop counts as run once, so the separator between its rounds goes.
    r"""(?P<tag>\{%-?\s*if\s+not\s+loop\.(?:last|first)\s*-?%\}[^{]*\{%-?\s*endif\s*-?%\}
          | \{\{[^{}]*if\s+not\s+loop\.(?:last|first)[^{}]*\}\}
          | \{%(?:(?!\{%).)*?%\} | \{\#(?:(?!\{\#).)*?\#\})
      | \{\{-?(?P<jinja>(?![{'"]*\d)(?:(?!\{\{).)*?)-?\}\}
      | [$&]\{(?:hivevar:|hiveconf:|var:|env:)?(?P<shell>[^{}\n]+)\}
      | \$\((?P<sqlcmd>\w+)\)
      | %\((?P<percent>\w+)\)s
      | (?<![\w{\\$])\{(?P<format>[A-Za-z_]\w*)\}
      | (?<=\w_)\{(?P<suffix>[A-Za-z_]\w*)\}""",
    re.S | re.X,
)
_MARKER = re.compile(r"__placeholder(\d+)__", re.I)
_BRANCH = re.compile(r"\{%[-+]?\s*(if|elif|else|endif|for|endfor)\b(?:(?!\{%).)*?%\}", re.S)
_MOST_BRANCHES = 6
# A header comment that shows how the script is launched: `-d source_table=wmf.pageviews`.
LAUNCH_EXAMPLE = re.compile(r"(?:\s-d|--define|--hivevar|--hiveconf)[ \t]+(\w+)=(\S+)")
# Hive's SET, and Jinja's.
_ASSIGNMENTS = (
    re.compile(r"^[ \t]*set[ \t]+(?:hivevar:|hiveconf:)?(\w+)[ \t]*=[ \t]*([^;\n]+);", re.I | re.M),
    re.compile(r"\{%-?\s*set\s+(\w+)\s*=\s*([\d.]+|'[\w.-]+'|\"[\w.-]+\")\s*-?%\}"),
)
_TEMPLATE_CALL = re.compile(r"""\s*(?:ref|source)\(([\w\s'",]+)\)\s*""")


def branches(fragment: Fragment) -> Iterator[Fragment]:
    """The text with every `{% if %}` taking its first branch, then with each taking its second, and so on."""
    choices: list[list[tuple[int, int]]] = []
    opened: list[list[re.Match[str]]] = []
    for tag in _BRANCH.finditer(fragment.text) if "%}" in fragment.text else ():
        if tag[1] in ("if", "for"):
            opened.append([tag])
        elif opened:
            opened[-1].append(tag)
            if tag[1].startswith("end"):
                tags = opened.pop()
                choices.append([(a.end(), b.start()) for a, b in pairwise(tags)])
    most = max(map(len, choices), default=1)
    if most == 1 or most > _MOST_BRANCHES or _is_nested([spans for spans in choices if len(spans) > 1]):
        yield fragment  # With every branch left in, it either parses whole or becomes a gap.
        return
    for number in range(most):
        dropped = (span for spans in choices for n, span in enumerate(spans) if n != min(number, len(spans) - 1))
        yield fragment.rewritten([(start, end, " ") for start, end in sorted(dropped)])


def _is_nested(choices: list[list[tuple[int, int]]]) -> bool:
    extents = sorted((spans[0][0], spans[-1][1]) for spans in choices)
    return any(later[0] < earlier[1] for earlier, later in pairwise(extents))


class Placeholders:
    def __init__(self, text: str, configured: Mapping[str, str]) -> None:
        given: dict[str, set[str | None]] = {}
        for name, value in _given(text) if "{" in text else ():
            given.setdefault(name, set()).add(_usable(value))
        # A name that is given several values has none that we could rely on.
        self.values = {name: values.pop() for name, values in given.items() if len(values) == 1} | dict(configured)
        self.names: list[str] = []
        self._rendered = False

    @classmethod
    def left_in(cls, rendered: str) -> "Placeholders":
        """Rendered text has none to fill in, only the markers that its renderer left."""
        self = cls("", {})
        self.names = [name for _, name in MARKER.findall(rendered)] if "__" in rendered else []
        self._rendered = True
        return self

    def filled(self, fragment: Fragment) -> Fragment:
        return fragment.rewritten([self._replacement(match) for match in _PLACEHOLDER.finditer(fragment.text)])

    def restored(self, text: str) -> str:
        """Markers as `${name}`."""
        if not self.names:
            return text
        return as_placeholders(text) if self._rendered else _MARKER.sub(self._restore, text)

    def marks(self, text: str) -> bool:
        return bool(self.names and (MARKER if self._rendered else _MARKER).search(text))

    def _restore(self, match: re.Match[str]) -> str:
        number = int(match[1])
        return f"${{{self.names[number]}}}" if number < len(self.names) else match[0]

    def _replacement(self, match: re.Match[str]) -> Replacement:
        name = match[match.lastgroup or 0].strip()
        if match["tag"] or (match["jinja"] and name.startswith("config(")):
            return match.start(), match.end(), " "
        if match["jinja"] and (call := _TEMPLATE_CALL.fullmatch(name)):
            return match.start(), match.end(), ".".join(re.findall(r"\w+", call[1]))
        value = self.values.get(name, self.values.get(name.removeprefix("params.")))
        if value is None:
            name = re.sub(r"[{}]", "", " ".join(name.split()))[:40]
            if name not in self.names:
                self.names.append(name)
            value = f"__placeholder{self.names.index(name)}__"
        return match.start(), match.end(), value


def _given(text: str) -> Iterator[tuple[str, str]]:
    examples = LAUNCH_EXAMPLE.findall("\n".join(re.findall(r"(?m)^[ \t]*--(.*)", text)))
    tables = Counter(value.rsplit(".", 1)[-1] for value in {value for _, value in examples})
    for name, value in examples:
        # An example's database is often its author's own, so it counts only where it tells two tables apart.
        table = value.rsplit(".", 1)[-1]
        yield name, table if tables[table] == 1 and "/" not in value else value
    for pattern in _ASSIGNMENTS:
        yield from pattern.findall(text)


def _usable(value: str) -> str | None:
    """A name as it is. Any constant is as good as another, since all that matters is that it names no column."""
    bare = value.strip().strip("'\"\\")
    if re.fullmatch(r"[A-Za-z_][\w.]*", bare):
        return bare
    names = re.sub(r"'[^']*'|\$\{[^{}]*\}|\w+\s*\(|\d\w*", "", value)
    return None if re.search(r"[^\W\d]", names) else "0"
