"""What is left of a script once its control flow is peeled off."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Literal

from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.tokens import Tokens, text_of

QUERY = ("SELECT", "WITH")
_NAME = re.compile(r"""(?:[\w$#.]|(?<=\w)-(?=\w)|"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\])+""")


@dataclass(frozen=True, slots=True)
class Piece:
    """`words` are a statement's tokens. `dynamic` text is what is known of SQL built at run time.

    A probe's columns go `into` variables, one each; a record's whole row goes into one. A fetch moves a
    record, which is its first word, into variables. A flow is one of a table's definitions. A check is a
    DELETE that only has to bind.
    """

    kind: Literal[
        "statement",
        "flow",
        "check",
        "probe",
        "record",
        "fetch",
        "expression",
        "dynamic",
        "foreign",
        "enter",
        "leave",
        "invoke",
    ]
    fragment: Fragment
    words: Sequence[str] = ()
    into: Sequence[str] = ()

    def covers(self, offset: int) -> bool:
        if self.kind in ("fetch", "enter", "leave", "invoke"):  # They hold no SQL of their own.
            return False
        return self.fragment.origin(0) <= offset < self.fragment.origin(len(self.fragment.text))


def invoked(text: Fragment, tokens: Tokens) -> Iterator[Piece]:
    """The name in `call etl.load(1)`, or in `exec @status = etl.load 1`."""
    first = 3 if [token.word for token in tokens[2:3]] == ["="] else 1
    name = _NAME.match(text.text, tokens[first].start) if tokens[first:] else None
    if name:
        yield Piece("invoke", text.slice(*name.span()))


def probes(text: Fragment, tokens: Tokens, records: Set[str]) -> Iterator[Piece]:
    """The queries inside an expression, and its reads of records."""
    index = 0
    while index < len(tokens):
        token, end = tokens[index], index + 1
        if token.word in QUERY:
            while end < len(tokens) and tokens[end].depth >= token.depth:
                end += 1
            if any(inner.word == "FROM" for inner in tokens[index:end]):
                query = text_of(text, tokens[index:end])
                if [before.word for before in tokens[max(index - 2, 0) : index]] == ["EXISTS", "("]:
                    query = query.rewritten([(0, 0, "select exists ("), (len(query.text), len(query.text), ")")])
                yield Piece("probe", query, ["SELECT"])
            else:
                end = index + 1
        elif token.word.lower() in records:
            end += 2 * ([after.word for after in tokens[end : end + 1]] == ["."])
            yield Piece("probe", text_of(text, tokens[index:end]).rewritten([(0, 0, "select ")]), ["SELECT"])
        index = end
