"""Read names, lists and column definitions straight from a statement's tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from datalineage.engine import plan, types
from datalineage.engine.dialects import Rules, words
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.lexer import QUOTED, STRING, Token
from datalineage.engine.sql.placeholders import Placeholders

Tokens = Sequence[Token]

CHANGES = words("INSERT UPDATE DELETE MERGE")
_NO_COLUMN = words("CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK EXCLUDE PERIOD SUPPLEMENTAL")
# These may also be a column's name, unless a bracket follows soon.
_MAYBE_NO_COLUMN = words("INDEX KEY FULLTEXT SPATIAL PROJECTION")
_ENDS_TYPE = words(
    "AS MATERIALIZED ALIAS NOT NULL DEFAULT PRIMARY UNIQUE REFERENCES CHECK CONSTRAINT COMMENT OPTIONS ENCODE COLLATE "
    "IDENTITY GENERATED AUTO_INCREMENT AUTOINCREMENT FIRST AFTER USING CODEC DISTKEY SORTKEY MASKING MASK TAG ENABLE "
    "CASCADE RESTRICT ON"
)


def find(tokens: Tokens, *wanted: str, start: int = 0, any_depth: bool = False) -> int:
    """The index of the first of these words outside brackets and CASE expressions, or the length."""
    cases = 0
    for index in range(start, len(tokens)):
        token = tokens[index]
        if any_depth or token.depth == tokens[0].depth:
            if token.word in wanted and not cases:
                return index
            cases += (token.word == "CASE" and not any_depth) - (token.word == "END" and cases > 0)
    return len(tokens)


def places(tokens: Tokens, *phrase: str) -> list[int]:
    """Each index, at any depth, where these words stand in a row."""
    starts = (index for index, token in enumerate(tokens) if token.word == phrase[0])
    return [index for index in starts if tuple(token.word for token in tokens[index : index + len(phrase)]) == phrase]


def text_of(text: Fragment, tokens: Tokens) -> Fragment:
    return text.slice(tokens[0].start, tokens[-1].end)


def skip(tokens: Tokens, *optional: str) -> Tokens:
    """Drops any of these words from the front, as long as something is left."""
    while len(tokens) > 1 and tokens[0].word in optional:
        tokens = tokens[1:]
    return tokens


def dotted(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """A qualified name, and what follows it."""
    last = 0
    while last + 2 < len(tokens) and tokens[last + 1].word in (".", "-"):
        last += 2 + (tokens[last + 2].word == "." and last + 3 < len(tokens))  # T-SQL's `db..t`
    return tokens[: last + 1], tokens[last + 1 :]


def bracketed(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """What stands inside the bracket that opens these tokens, and what follows it."""
    end = find(tokens, ")")
    return tokens[1:end], tokens[end + 1 :]


def column_list(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """The list in brackets that may follow a table's name, and what comes after."""
    return bracketed(tokens) if tokens and tokens[0].word == "(" else ((), tokens)


def entries(tokens: Tokens) -> Iterator[Tokens]:
    """A list, cut at its commas. Those in `map<string, int>` do not count."""
    start = angles = 0
    for index, token in enumerate(tokens):
        if token.depth != tokens[0].depth:
            continue
        if token.word == "<" and (angles or tokens[index - 1].word in ("ARRAY", "MAP", "STRUCT", "RANGE")):
            angles += 1
        elif token.word in (">", ">>"):
            angles = max(angles - len(token.word), 0)
        elif token.word == "," and not angles:
            yield from [tokens[start:index]] * (start < index)
            start = index + 1
    yield from [tokens[start:]] * (start < len(tokens))


def is_constraint(tokens: Tokens) -> bool:
    brackets = [index for index, token in enumerate(tokens[:4]) if token.word == "("]
    named = bool(brackets) and not any(token.word.isdigit() for token in tokens[brackets[0] + 1 : brackets[0] + 2])
    return tokens[0].word in _NO_COLUMN or (tokens[0].word in _MAYBE_NO_COLUMN and named)


@dataclass(frozen=True, slots=True)
class Spelling:
    """Names and types as the text spells them."""

    fragment: Fragment
    rules: Rules
    placeholders: Placeholders

    def name(self, token: Token) -> plan.Name:
        text, quoted = self.fragment.text[token.start : token.end], token.word in (QUOTED, STRING)
        text = text[1:-1] if quoted else text
        place = map(self.fragment.origin, (token.start, token.end))
        return plan.Name(self.rules.key(text, quoted), self.rules.spelling(text, quoted), *place)

    def table(self, tokens: Tokens) -> plan.TableName:
        keys, parts = [""], [""]
        for token in tokens:
            name = self.name(token)
            # BigQuery quotes all parts at once.
            whole = token.word != "." and not (self.rules.name == "bigquery" and "." in name.text)
            for into, text in ((keys, name.key), (parts, name.text)):
                first, *others = [text] if whole else text.split(".")
                into[-1] += first
                into += others
        keys, parts = list(filter(None, keys)) or keys, list(filter(None, parts)) or parts
        start, end = map(self.fragment.origin, (tokens[0].start, tokens[-1].end))
        restored = [self.placeholders.restored(part) for part in parts]
        keys = [key if part == own else own.lower() for key, part, own in zip(keys, parts, restored, strict=True)]
        return plan.TableName(tuple(keys), tuple(restored), start, end)

    def update(self, table: Tokens, column: Tokens, value: Tokens) -> Fragment:
        """An UPDATE that stands for a column's formula, located at that formula."""
        target, name = (text_of(self.fragment, part).text for part in (table, column))
        return text_of(self.fragment, value).rewritten([(0, 0, f"update {target} set {name} = ")])

    def type(self, tokens: Tokens) -> str:
        own = tokens[: find(tokens, *_ENDS_TYPE)] if tokens and tokens[0].word not in ("ARRAY", "STRUCT") else tokens
        if own and own[0].word in ("ARRAY", "STRUCT"):
            own = own[: max((n for n, token in enumerate(own) if token.word in (">", ">>", ")")), default=0) + 1]
        return types.normal(text_of(self.fragment, own).text) if own else ""
