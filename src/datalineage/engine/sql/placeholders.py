"""Make templated SQL parsable: `${name}`, `{{ name }}` and their kin become their value or a marker."""

import re
from collections.abc import Mapping

from datalineage.engine.sql.fragment import Fragment, Replacement

_PLACEHOLDER = re.compile(
    r"""(?P<tag>\{%.*?%\}|\{\#.*?\#\})
      | \{\{-?(?P<jinja>(?![{'"]*\d).*?)-?\}\}
      | \$\{(?:hivevar:|hiveconf:|var:|env:)?(?P<shell>[^{}\n]+)\}
      | \$\((?P<sqlcmd>\w+)\)
      | %\((?P<percent>\w+)\)s
      | (?<![\w{\\$])\{(?P<format>[A-Za-z_]\w*)\}
      | (?<=\w_)\{(?P<suffix>[A-Za-z_]\w*)\}""",
    re.S | re.X,
)
_MARKER = re.compile(r"__placeholder(\d+)__", re.I)
_SET = re.compile(r"^\s*set\s+(?:hivevar:)?(\w+)\s*=\s*([\w.]+)\s*;", re.I | re.M)
# A header comment that shows how the script is launched: `-d source_table=wmf.pageviews`.
_USAGE = re.compile(r"^\s*--.*?(?:\s-d|--define|--hivevar)\s+(\w+)=['\"]?([\w.]+)['\"]?\s*\\?\s*$", re.M)
_TEMPLATE_CALL = re.compile(r"""\s*(?:ref|source)\(([\w\s'",]+)\)\s*""")


class Placeholders:
    def __init__(self, text: str, configured: Mapping[str, str]) -> None:
        self.values = {**dict(_USAGE.findall(text)), **dict(_SET.findall(text)), **configured} if "{" in text else {}
        self.values.update(configured)
        self.names: list[str] = []

    def filled(self, fragment: Fragment) -> Fragment:
        return fragment.rewritten([self._replacement(match) for match in _PLACEHOLDER.finditer(fragment.text)])

    def restored(self, text: str) -> str:
        """Markers as `${name}`."""
        return _MARKER.sub(self._restore, text) if self.names else text

    def marks(self, text: str) -> bool:
        return bool(self.names and _MARKER.search(text))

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
