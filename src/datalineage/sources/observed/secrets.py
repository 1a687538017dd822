"""What is taken out of a record before it is stored.

SQL still parses and binds afterwards: there, only a string or a setting's value is a secret, and never a column.
"""

import re
from collections.abc import Callable

_MASK = "***"
# How the name of a secret ends. Words that also end other words must stand alone.
_KEY = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?(?:_base64)?|signature|authorization"
    r"|(?:api|access|secret|private|account|master|symmetric|encryption|client|auth|license)[_.-]?key(?:[_.-]?id)?"
    r"|account\.key\.[\w.-]{1,100}|(?<![a-z])(?:key[_-]id|pwd|pass|sig|sas))"
)
_QUOTED = r"""\\"(?:[^"\\]|\\[^"]){0,9999}+\\"|"(?:[^"\\]|\\.)*+"|'[^']*+'"""
_WORD = rf"""{_QUOTED}|\{{\{{[^{{}}]*\}}\}}|[^\s'"]+"""
_COMMAND = r"[^\n;|&]{0,400}?\s"


def _patterns(*texts: str) -> list[re.Pattern[str]]:
    return [re.compile(text, re.I | re.S) for text in texts]


# In each of these, the one group is the secret.
_ANYWHERE = _patterns(
    r"""://[^\s/:'"]{0,200}:(?!\d+(?:[/?;,]|\s|$))([^\s'"]{1,300})@(?=[\w\[/${])""",
    r"""\b(?:jdbc:oracle:\w+:|(?:sqlplus|sqlldr|expdp|impdp)\s+(?:-\w+\s+)*(?:userid=)?)\w+/([^\s@'"]+)""",
    r"""hooks\.slack\.com/\w+/([\w/]+)""",
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(.+?)(?=-----END|['\"]|\Z)",
    r"(?-i:\b((?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{10,}|dapi[0-9a-f]{32}|AIza[\w-]{35}|eyJ[\w-]{8,4000}+\.eyJ[\w-]+\.[\w-]*))",
)
_OUTSIDE_SQL = _patterns(
    r"""\b(?:bearer|authorization\W{1,6}(?:basic|token))\s+((?=[\w.~+/=-]*\d|[\w.~+/=-]{12})[\w.~+/=-]{4,})""",
    rf"""[?&;][\w.-]{{0,60}}?{_KEY}=({_QUOTED}|\{{[^{{}}]*\}}(?!\}})|[^\s&;'"]+)""",
    # Not a folder called `token=...`.
    rf"""(?<![\w./-])[\w.-]{{0,100}}?{_KEY}(?:=|[ \t]+=[ \t]+)(?![=*])"""
    rf"""({_QUOTED}|\{{\{{[^{{}}]*\}}\}}|[^\s'"]+?(?=[;&]\s|[;&][\w ]{{1,40}}=|[\s'"]|$))""",
    rf"""{_KEY}(?:\\?['"]\s*[:=]\s*|:[ \t]+)(?!(?:bearer|basic|token)\s)({_QUOTED}|[^\s'",{{}}\[]+)""",
    rf"""(?<![\w-])--?+(?!no-|ask-|use-)[\w.-]{{0,60}}?{_KEY}(?:['"],\s*|(?:\s|\\\n)+)(?!-)({_WORD})""",
    rf"""\b(?:mysql\w*|mariadb[\w-]*|7z)\b{_COMMAND}(?-i:-p)({_WORD})""",
    rf"""\b(?:sshpass|beeline|mongo\w*|cqlsh|login)\b(?:{_COMMAND}|\s)(?-i:-p)\s*({_WORD})""",
    rf"""\b(?:sqlcmd|bcp|[it]sql)\b{_COMMAND}(?-i:-P)\s*({_WORD})""",
    rf"""\bredis-cli\b{_COMMAND}-a\s+({_WORD})""",
    rf"""\bcurl\b{_COMMAND}(?:-u|--user)[\s=]*['"]?[^\s:'"]*:([^\s'"]+)""",
)
_MAY_HOLD_ONE = re.compile(rf"{_KEY}|bearer|identified|\s-[pau]|--user", re.I)
# A variable's name is no secret.
_REFERENCE = re.compile(r"\$[A-Za-z_][A-Z_0-9]*|\$\{\w+\}|\{\{[^{}]*\}\}|\$\(.*|\**", re.S)

_SQL_START = (
    r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:(?:select|insert|update|delete|merge|create|alter|drop|copy|unload|attach|grant"
    r"|call|declare|begin|from|pragma|truncate|explain|execute|backup|restore|replace)[\s(;*]"
    r"|(?:use|load|install|exec)\s+(?:\w+\s+)?[\w.]+\s*(?:[;@'(]|\Z)|load\s+data\b|do\s+[$']"
    r"|with\s+(?:recursive\s|\S+\s*(?:as\b|\())|set\s+(?![-+])|export\s+data\b)"
)
_IS_SQL = re.compile(_SQL_START, re.I | re.S)
_QUOTED_SQL = re.compile(rf"""(?<![\w'"])(["'])(?={_SQL_START})((?:(?!\1)[^\\]|\\.)*+)\1""", re.I | re.S)
_SQL_PARTS = [
    re.compile(
        rf"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>{string})|(?P<name>"[^"]*"|`[^`]*`)|(?P<end>;)"""
        r"|(?P<body>(?P<tag>\$(?:[a-z_]\w*)?\$)(?P<inside>.*?)(?P=tag))",
        re.I | re.S,
    )
    for string in (r"'(?:[^']|'')*+(?:'|\Z)", r"'(?:[^'\\]|''|\\.)*+(?:'|\Z)")
]
_IDENTIFIED = r"identified\s+(?:with\s+\S+\s+)?(?:by|as)"
_BEFORE_SECRET = re.compile(
    rf"""(?:{_KEY}['"`]?\s*(?:=>|:=|[=:]|\sto\s)?|{_IDENTIFIED}|\bpassword\s*\()\s*[en]?\Z""", re.I
)
# In these a word after PASSWORD is its value. Elsewhere it may be a type, an alias or another column.
_SETS_OPTIONS = re.compile(
    r"\s*(?:set\s+(?!@)[\w.:-]+\s*(?:=|to\b)|attach\b|grant\b"
    r"|(?:create|alter)\s+(?:\w+\s+){0,4}?(?<!table\s)(?<!view\s)(?:user|role|login|secret|stage|integration|credential)\s)",
    re.I,
)
_OPTION = re.compile(
    rf"(?:{_IDENTIFIED}\s+|{_KEY}\s*=\s*|[(,]\s*\w{{0,40}}?{_KEY}\s+)(?![en]$|values\b|password\b|=)([^\s,;()]+)", re.I
)
_IN_OPTIONS = re.compile(r"\b(?:options|\w*properties|credentials)\b[\s=]*\([^()]*\Z", re.I)


def scrubbed(text: str) -> str:
    """SQL, a command or an address, without its passwords, keys and tokens."""
    for pattern in _ANYWHERE:
        text = pattern.sub(_without_secret, text)
    return _either(text)


def _either(text: str) -> str:
    if not _MAY_HOLD_ONE.search(text):
        return text
    if _IS_SQL.match(text):
        return _sql(text)
    return _piecewise(_QUOTED_SQL, text, lambda match: match[1] + _sql(match[2]) + match[1], _command)


def _command(text: str) -> str:
    for pattern in _OUTSIDE_SQL if _MAY_HOLD_ONE.search(text) else ():
        text = pattern.sub(_without_secret, text)
    return text


def _sql(text: str) -> str:
    # Whether a backslash escapes a quote depends on the dialect, so take the reading that closes more strings.
    parts = min(_SQL_PARTS, key=lambda pattern: _is_unclosed(pattern, text)) if "\\'" in text else _SQL_PARTS[0]
    pieces, position, start, sets = [], 0, 0, None
    for match in [*parts.finditer(text), None]:
        code = text[position : match.start() if match else len(text)]
        if sets is None and code.strip():
            start, sets = position, bool(_SETS_OPTIONS.match(text, position)) and "(select" not in code.lower()
        pieces.append(_OPTION.sub(_without_option, code) if sets else code)
        if match is None:
            break
        part, kind, position = match[0], match.lastgroup, match.end()
        named = _BEFORE_SECRET.search(text, max(match.start() - 160, start), match.start()) if kind != "end" else None
        # The name must be code, or all of the string before this one.
        if named and not code.strip() and len(pieces) > 1 and not re.fullmatch(r"\W[\w.-]+\W", pieces[-2]):
            named = None
        if kind == "end":
            sets = None
        elif kind == "comment":
            part = _command(part.removesuffix("*/")) + "*/" * part.endswith("*/")
        elif kind == "body":
            part = match["tag"] + (_MASK if named else _either(match["inside"])) + match["tag"]
        elif kind == "string":
            closed = "'" * (len(part) > 1 and part.endswith("'"))
            part = f"'{_string(part[1 : len(part) - len(closed)], bool(named))}{closed}"
        elif named and part[0] == '"' and (sets or _IN_OPTIONS.search(text, max(position - 2000, start), position)):
            part = f'"{_MASK}"'
        elif re.search(r"=\S", part):  # A string, in the dialects that quote them so.
            part = part[0] + _command(part[1:-1]) + part[-1]
        pieces.append(part)
    return "".join(pieces)


def _string(inside: str, is_secret: bool) -> str:
    if is_secret:
        return inside if _REFERENCE.fullmatch(inside) else _MASK
    plain = inside.replace("''", "'")
    clean = _either(plain)
    return inside if clean == plain else re.sub(r"(?<!\\)'", "''", clean)


def _is_unclosed(parts: re.Pattern[str], text: str) -> bool:
    return any(match["string"] and match.end() > len(text) for match in parts.finditer(text + " "))


def _piecewise(
    pattern: re.Pattern[str], text: str, inside: Callable[[re.Match[str]], str], outside: Callable[[str], str]
) -> str:
    pieces, position = [], 0
    for match in pattern.finditer(text):
        pieces += [outside(text[position : match.start()]), inside(match)]
        position = match.end()
    return "".join(pieces) + outside(text[position:])


def _without_secret(match: re.Match[str]) -> str:
    secret = match[1]
    quote = next((mark for mark in ('\\"', '"', "'") if secret.startswith(mark) and secret.endswith(mark)), "")
    if _REFERENCE.fullmatch(secret[len(quote) : len(secret) - len(quote)]):
        return match[0]
    return _replaced(match, quote + _MASK + quote)


def _without_option(match: re.Match[str]) -> str:
    return match[0] if _REFERENCE.fullmatch(match[1]) else _replaced(match, f"'{_MASK}'")


def _replaced(match: re.Match[str], new: str) -> str:
    return match.string[match.start() : match.start(1)] + new + match.string[match.end(1) : match.end()]
