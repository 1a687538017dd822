"""Edits to the parts of a script that no plan holds: variables, conditions, scalar functions, defaults.

No fingerprint shows them, so they are found by comparing tokens, and whatever they may touch is unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from datalineage.engine import plan
from datalineage.engine.dialects import folded, words
from datalineage.engine.sql.lexer import BATCH_END, QUOTED, STRING, lex
from datalineage.graph.graph import Graph
from datalineage.graph.nodes import Node, Step
from datalineage.impact.review.pairing import Pairing
from datalineage.models import Gap
from datalineage.sources.protocol import Code

_HARMLESS = words(
    "grant revoke comment analyze analyse vacuum optimize msck refresh reindex explain show describe print raise "
    "drop use create alter rename commit rollback start lock checkpoint compute invalidate"
)
_FILLER = words("begin end transaction tran work")
_SETS = words("set local session global variable var hivevar hiveconf : .")
_CHANGES_RESULTS = re.compile(r"zone|ansi|date|week|collat|null|sql_mode|overwrite|rowcount|legacy|division")
_DOLLAR_QUOTE = re.compile(r"\$\w*\$(?!\{)")
_REMEDY = "Check the edit by hand."


@dataclass(frozen=True, slots=True)
class _Part:
    """A statement, less any query in it that has a plan."""

    words: tuple[str, ...]
    start: int = field(compare=False)
    end: int = field(compare=False)


class _Text:
    def __init__(self, code: Code, script: plan.Script) -> None:
        self.code, self._statements = code, script.statements

    @cached_property
    def parts(self) -> list[_Part]:
        text = _DOLLAR_QUOTE.sub(lambda quote: ";".ljust(len(quote[0])), self.code.document.text)
        for write in self._statements:
            if isinstance(write, plan.Write) and write.start < write.end <= len(text):
                text = text[: write.start] + ";".ljust(write.end - write.start) + text[write.end :]
        return list(_split(text, self.code.rules.name))

    @cached_property
    def routines(self) -> dict[str, list[_Part]]:
        """Each runs up to the next CREATE, or the next query that is not its own."""
        found: dict[str, list[_Part]] = {}
        marks = [(n, own) for n, own in enumerate(self._statements) if isinstance(own, plan.Routine)]
        for (_, routine), (last, _) in zip(marks, [*marks[1:], (len(self._statements), None)], strict=False):
            if routine.name is None:
                continue
            later = [own.start for own in self._statements[last:] if isinstance(own, plan.Write)]
            own = found.setdefault(folded(routine.name.keys[-1]), [])
            for part in self.parts:
                if part.start > routine.name.start and (
                    part.words[0] == "create" or (later and part.start >= later[0])
                ):
                    break
                own += [part] * (part.end > routine.name.start)
        return found

    def routine_of(self, step: Step) -> str:
        name = ""
        for statement in self._statements:
            if isinstance(statement, plan.Routine):
                name = folded(statement.name.keys[-1]) if statement.name else ""
            elif getattr(statement, "start", None) == step.statement.start:
                break
        return name

    @cached_property
    def loose(self) -> list[_Part]:
        """The parts that may steer a query. What we could not read is compared elsewhere."""
        taken = {id(part) for parts in self.routines.values() for part in parts}
        unread = [own.start for own in self._statements if isinstance(own, plan.Unread)]
        parts = (p for p in self.parts if id(p) not in taken and not any(p.start <= n <= p.end for n in unread))
        return [part for part in parts if self._matters(part.words)]

    def _matters(self, own: tuple[str, ...]) -> bool:
        if own[0] == "set":  # Most settings only tune the engine.
            name = [word for word in own[: own.index("=") if "=" in own else 3] if word not in _SETS]
            uses = re.findall(rf"\b{re.escape(name[-1].lstrip('@'))}\b", self.code.document.text, re.I) if name else ()
            return bool(_CHANGES_RESULTS.search(" ".join(name))) or (len(name) == 1 and len(uses) > 1)
        return own[0] not in _HARMLESS or (
            own[0] == "alter" and "default" in own and "column" in own and "add" not in own
        )

    def gap(self, part: _Part | None, reason: str, node: Node) -> Gap:
        place = self.code.document.locate(*(part.start if part else 0,) * 2)
        return Gap(place.path, place.line, "edit", reason, _REMEDY, node.name)


def tokens_of(text: str, dialect: str) -> tuple[str, ...]:
    """Layout, comments and the case of keywords leave no trace."""
    return tuple(word for part in _split(text, dialect) for word in part.words)


def _split(text: str, dialect: str) -> Iterator[_Part]:
    own: list[str] = []
    start = 0
    for token in (*lex(text, dialect), None):
        if token is None or token.word in (";", BATCH_END):
            if not _FILLER.issuperset(own):
                yield _Part(tuple(own), start, token.start if token else len(text))
            own = []
        else:
            start = start if own else token.start
            own.append(text[token.start : token.end] if token.word in (STRING, QUOTED) else token.word.lower())


class Unplanned:
    """`removed` are the names of the functions that only the base defines."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._old, self._new = _texts(pairing.base), _texts(pairing.head)
        shared = {text.code.document.text for text in self._old.values()}
        shared &= {text.code.document.text for text in self._new.values()}
        self._edited = [
            [text for text in side.values() if text.code.document.text not in shared] for side in (self._old, self._new)
        ]
        self.removed = {name for text in self._edited[0] for name in text.routines}
        if self.removed:
            self.removed -= {name for text in self._new.values() for name in text.routines}

    def is_steered(self, node: Node) -> bool:
        """Whether its script has a part that no plan holds, or it is made in a routine."""
        texts = ((step, self._old.get(step.code) or self._new.get(step.code)) for step in node.steps)
        return any(text.loose or text.routine_of(step) for step, text in texts if text)

    def gaps(self) -> Iterator[tuple[Node, Gap]]:
        functions = self._edited_functions()
        edited = {text.code: text for text in self._edited[1]}
        for node in self._pairing.head.assets:
            old = self._pairing.twins.get(node)
            steps = [step for own in node.family for step in own.steps]
            for name in functions.keys() & {name for step in steps for name in _calls(step)} if functions else ():
                text, part, what = functions[name]
                yield node, text.gap(part, f"it calls {name}, {what}", node)
            if old and (touched := [step for step in steps if step.code in edited]):
                yield from ((node, gap) for gap in self._in_script(old, node, touched))
                for name in functions.keys() & {edited[step.code].routine_of(step) for step in touched}:
                    text, part, _ = functions[name]
                    yield node, text.gap(part, f"it is made in {name}, whose variables or conditions are edited", node)
        yield from self._named_tables()

    def _edited_functions(self) -> dict[str, tuple[_Text, _Part, str]]:
        before: dict[str, list[list[_Part]]] = {}
        edited = {name: (text, parts) for text in self._edited[1] for name, parts in text.routines.items() if parts}
        for text in self._old.values() if edited else ():
            for name, parts in text.routines.items():
                before.setdefault(name, []).append(parts)
        found = {}
        for name, (text, parts) in edited.items():
            if name in before and parts not in before[name]:
                first = next((part for part in parts if all(part not in old for old in before[name])), parts[0])
                found[name] = (text, first, "whose body is edited")
        pending = [*found, *self.removed]
        for name in pending:
            for text in self._new.values():
                for caller, parts in text.routines.items():
                    part = next((part for part in parts if name in part.words), None)
                    if part and caller not in found:
                        found[caller] = (text, part, f"which calls {name}, and that is edited or gone")
                        pending.append(caller)
        return found

    def _in_script(self, old: Node, node: Node, steps: Sequence[Step]) -> Iterator[Gap]:
        old_steps = [step for own in old.family for step in own.steps if step.code in self._old]
        before = [part for code in dict.fromkeys(step.code for step in old_steps) for part in self._old[code].loose]
        for code in dict.fromkeys(step.code for step in steps if any(step.inputs)) if old_steps else ():
            text = self._new[code]
            added = [part for part in text.loose if part not in before]
            same_file = (own for own in self._old.values() if own.code.document.path == code.document.path)
            if added or any(part not in text.loose for own in same_file for part in own.loose):
                reason = "a variable, setting or condition in its script is edited"
                yield text.gap(added[0] if added else None, reason, node)
        was = dict(entry for step in old_steps for entry in _options(step))
        for step in steps:
            for what, value in _options(step):
                if was.get(what, value) != value:
                    yield self._new[step.code].gap(_Part((), step.statement.start, 0), f"{what} is edited", node)

    def _named_tables(self) -> Iterator[tuple[Node, Gap]]:
        before = {part for text in self._edited[0] for part in text.loose}
        for text in self._edited[1]:
            for part in text.loose:
                named = {word.strip('"`[]').lower() for word in part.words}
                for node in (
                    self._pairing.twins if part.words[0] in ("truncate", "alter") and part not in before else ()
                ):
                    if node.relation and not node.internal and named.issuperset(map(folded, node.relation.keys[-2:])):
                        verb = "empties it" if part.words[0] == "truncate" else "changes a column's default"
                        yield node, text.gap(part, f"a new statement {verb}", node)


def _texts(graph: Graph) -> dict[Code, _Text]:
    return {code: _Text(code, script) for code, script in graph.scripts if code.asset is None}


def _calls(step: Step) -> Iterator[str]:
    statement = step.statement
    if isinstance(statement, plan.Write):
        yield from (folded(name.keys[-1]) for name in statement.reads if name.function)
    elif isinstance(statement, plan.Unread):
        yield from (word.rsplit(".", 1)[-1] for word in statement.words)


def _options(step: Step) -> Iterator[tuple[str, tuple[str, ...]]]:
    """What DDL or a load says of a table's contents."""
    write = step.statement
    if not isinstance(write, plan.Write) or not isinstance(write.query, plan.Select) or write.query.source:
        return
    text, dialect = step.code.document.text, step.code.rules.name
    if write.effect == "insert" and not write.query.items:
        yield "the statement that loads it", tokens_of(text[write.start : write.end], dialect)
    elif write.empty:
        names = [item.name for item in write.query.items if item.name and item.name.end]
        for name, end in zip(names, [*(name.start for name in names[1:]), write.end], strict=False):
            own = re.search(r"\bdefault\s+('[^']*'|[^\s,;]+)", text[name.end : end], re.I)
            yield f"the default of {name.text}", tuple(w for w in tokens_of(own[1], dialect) if w != ")") if own else ()
        place = re.search(
            r"\b(?:location|uris)\b[\s=\[(]*('[^']*'|\"[^\"]*\"|@\S+)", text[write.start : write.end], re.I
        )
        yield "the place that it is read from", (place[1],) if place else ()
