"""SQL that a script holds in strings, to run with EXECUTE."""

import re

from datalineage.engine.sql.fragment import Fragment, joined
from datalineage.engine.sql.lexer import QUOTED, STRING, Token
from datalineage.engine.sql.tokens import Tokens, bracketed, entries, find

UNKNOWN = "${?}"
_LONGEST = 100_000
_QUOTES = {"%s": "", "%I": '"', "%L": "'"}


def unquoted(text: Fragment, token: Token) -> Fragment:
    raw = text.text[token.start : token.end]
    if raw[0] == "$":
        size = raw.index("$", 1) + 1
    else:
        size = 3 if len(raw) >= 6 and raw[:3] in ('"""', "'''") and raw.endswith(raw[:3]) else 1
    inner = text.slice(token.start + (raw[0] in "nNeE") + size, token.end - size)
    if raw[0] == "$" or size == 3:
        return inner
    return unescaped(inner, '"' if raw[-1] == '"' else "'")


def unescaped(inner: Fragment, quote: str = "'") -> Fragment:
    escapes = re.finditer(rf"{quote * 2}|\\['{quote}]", inner.text)
    return inner.rewritten([(*match.span(), match[0][-1]) for match in escapes])


def _concatenated(text: Fragment, tokens: Tokens) -> Fragment | None:
    if not tokens or any(token.word not in (STRING, "|", "+") for token in tokens) or tokens[0].word != STRING:
        return None
    return joined(*(unquoted(text, token) for token in tokens if token.word == STRING))


def _formatted(text: Fragment, tokens: Tokens) -> Fragment | None:
    """`format('select %I from t', 'a')`, if every argument is written out."""
    if [token.word for token in tokens[:2]] != ["FORMAT", "("]:
        return None
    inside, rest = bracketed(tokens[1:])
    given = [_concatenated(text, entry) for entry in entries(inside)]
    strings = [string for string in given if string]
    if rest or not strings or len(strings) < len(given):
        return None
    template, *arguments = strings
    slots = list(re.finditer(r"%.?", template.text))
    if len(slots) != len(arguments) or any(slot[0] not in _QUOTES for slot in slots):
        return None
    parts: list[str | Fragment] = []
    position = 0
    for slot, argument in zip(slots, arguments, strict=True):
        quote = _QUOTES[slot[0]]
        if quote and quote in argument.text:
            return None
        parts += [template.slice(position, slot.start()), quote, argument, quote]
        position = slot.end()
    return joined(*parts, template.slice(position, len(template.text)))


class Strings:
    """What has been assigned to each variable. We do not follow branches, so every assignment counts."""

    def __init__(self) -> None:
        self._known: dict[str, list[str]] = {}
        self._constant: dict[str, Fragment | None] = {}

    def assign(self, name: str, text: Fragment, value: Tokens) -> None:
        self._constant[name] = None if name in self._constant else self.constant(text, value)
        self._known.setdefault(name, []).append(self.known_text(text, value) or UNKNOWN)

    def constant(self, text: Fragment, tokens: Tokens) -> Fragment | None:
        """The text of an expression that is made of strings alone, or is a variable that only ever holds one."""
        inner = [token for token in tokens if token.word not in ("(", ")", "$", ":")]
        if len(inner) != 1:
            return _formatted(text, tokens) or _concatenated(text, inner)
        return unquoted(text, inner[0]) if inner[0].word == STRING else self._constant.get(inner[0].word)

    def known_text(self, text: Fragment, tokens: Tokens) -> str:
        """A string expression, with a placeholder for each part that is only known at run time."""
        parts: list[str] = []
        formatted = find(tokens, "FORMAT", any_depth=True) < find(tokens, STRING, any_depth=True)
        for index, token in enumerate(tokens):
            if formatted and parts and token.word == ",":  # The arguments go where the pattern says.
                arguments = (unquoted(text, other).text for other in tokens[index:] if other.word == STRING)
                return " ".join(["".join(parts), *arguments])
            if token.word == STRING:
                parts.append(re.sub(r"%(?:\d+\$)?[IsLdtT]", UNKNOWN, unquoted(text, token).text))
            elif token.word in self._known:
                parts.append(" ".join(self._known[token.word])[:_LONGEST])
            elif parts and (token.word == QUOTED or token.word[-1].isalnum()) and parts[-1] != UNKNOWN:
                parts.append(UNKNOWN)
        return "".join(parts)
