"""Which input values can still be found in a result, and where the others were lost.

Only what is listed here loses a value. Any other function keeps it, whether we know the function or not.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from datalineage.engine.bind.equalities import equated
from datalineage.engine.bind.tables import BoundWrite
from datalineage.engine.bind.values import DYNAMIC, MISSING, PAIRED, REST, Span, Value
from datalineage.engine.dialects import words
from datalineage.models import Role, StopReason

# As a column: each unlisted one, which a star passes on under its own name; and any one at all.
EACH = "**"
ANY = "***"

# The parser's names for the functions that it knows, and the dialects' own for the rest.
_LOSING = {
    StopReason.HASH: "md5 md5digest md5numberlower64 md5numberupper64 md5_number md5_number_lower md5_number_upper "
    "md5_hex md5_binary halfmd5 md4 sha sha1 sha1digest sha1_hex sha1_binary func_sha1 sha2 sha2digest sha2_hex "
    "sha2_binary sha224 sha256 sha384 sha512 sha512_256 sha3 sm3 blake3 keccak256 ripemd160 hashbytes standardhash "
    "standard_hash hash_md5 hash_sha1 hash_sha256 digest crypt hmac hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512 "
    "hash hashagg hashtextextended farmfingerprint farm_fingerprint farmfingerprint64 farmhash64 cityhash64 "
    "siphash64 siphash128 xxhash64 xxh3 murmur3 murmurhash3_64 murmurhash3_128 spooky_hash_v2_64 "
    "hashtext ora_hash fnv_hash murmur3_32_hash dbt_hash",
    StopReason.COUNT: "count countif count_if count_big countdistinct regrcount regexpcount approxdistinct "
    "approx_count_distinct approx_distinct hll uniq uniqexact uniqcombined uniqcombined64 uniqhll12 uniqtheta uniqif "
    "uniqexactif",
    StopReason.LENGTH: "length len strlen char_length character_length bitlength bytelength octet_length datalength "
    "lengthb lengthutf8 length_grapheme rtrimmedlength arraysize array_length cardinality mapsize json_array_length "
    "jsonb_array_length",
    StopReason.BOOLEAN: "eq neq gt gte lt lte is in between nullsafeeq nullsafeneq equalnull exists like ilike glob "
    "similarto regexplike regexpilike regexpfullmatch contains startswith endswith starts_with ends_with overlaps "
    "arraycontains arraycontainsall arraycontainedby arrayoverlaps mapcontainskey jsonarraycontains jsonbcontains "
    "jsonbcontainstopkey jsonbcontainsalltopkeys jsonbcontainsanytopkeys jsonbpathexists isnull isnotnull "
    "isnullvalue isnan isinf empty notempty",
}
_LOSES = {op: reason for reason, ops in _LOSING.items() for op in ops.split()}
_STEERS = {
    Role.CONDITIONAL: StopReason.CONDITION,
    Role.FILTER: StopReason.FILTER,
    Role.JOIN: StopReason.JOIN,
    Role.GROUP: StopReason.GROUP,
    Role.SORT: StopReason.SORT,
    Role.WINDOW: StopReason.WINDOW,
}
STEERING = frozenset(_STEERS.values())
_EQUALITY = words("eq neq is nullsafeeq nullsafeneq")
_TESTS_FIRST = words("nvl2 decodecase")
_SEVERAL_ALIASES = ("spark", "databricks", "hive")
_GENERATORS = words("explode explodeouter posexplode posexplodeouter inline inline_outer stack json_tuple")


class Doubt(Enum):
    """Why a value may not be the one that we take it for."""

    POSITION = auto()  # Columns that we cannot list were paired by position.
    SHIFT = auto()  # The same, in a UNION of stars, whose branches most often have the same names.
    OWNER = auto()  # The name could belong to several tables whose columns we cannot list.
    RIVAL = auto()  # An unlisted column of this name may win over the alias or outer column that we chose.
    MISSING = auto()  # No input has the name.
    DYNAMIC = auto()  # The text is filled in at run time.
    VARIABLE = auto()  # No query filled it, but it may have been set from a variable that one did.


class Reach(NamedTuple):
    """An input column under a value, which keeps it unless there is a `stop`.

    `column` is `REST` if all unlisted columns go into the one value. With no `table`, it may be any input's.
    `span` is the last reference on the way to the result, or the one at the stop. A star leaves none.
    """

    table: str | None
    column: str
    stop: StopReason | None
    span: Span | None
    doubt: Doubt | None


class Retention:
    """Follows the values of one statement. `functions` has the table that stands for each of the project's own."""

    def __init__(self, write: BoundWrite, functions: Mapping[str, str]) -> None:
        self._dialect, self._functions = write.binding.rules.name, functions
        self._guesses = {problem.span: problem.name for problem in write.problems if problem.kind == "guess"}
        self._equal = equated(value for _, value in write.outputs)

    def reaches(self, root: Value, starred: bool) -> Iterator[Reach]:
        """`starred` is for the value of a result's unlisted columns."""
        pending: list[tuple[Value, StopReason | None, Span | None, str, Doubt | None]]
        pending, seen = [(root, None, None, EACH if starred else REST, None)], set()
        while pending:
            value, stop, span, pick, doubt = pending.pop()
            if (id(value), stop, pick, doubt) in seen or value.role is Role.MENTION:
                continue
            seen.add((id(value), stop, pick, doubt))
            if value.span or value.op == REST:
                span, pick = span or value.span, REST
            if stop is None:
                yield from self._unbound(value, span)
                equals = self._equal.get(value.fingerprint, ()) if value.role is Role.IDENTITY else ()
                pending += [(other, None, span, REST, doubt) for other in equals]
            if origin := value.origin or value.part_of:
                yield Reach(origin[0], pick if origin[1] == REST else origin[1], stop, span, doubt)
            if value.span in self._guesses:
                doubt = doubt or Doubt.OWNER
            elif _is_blurred(value):
                doubt = Doubt.POSITION
            pick = value.pick or pick
            for number, (child, lost) in reversed(list(enumerate(self._inputs(value)))):
                shifted = Doubt.SHIFT if number and value.op == PAIRED and doubt is not Doubt.POSITION else doubt
                # In `where md5(a) = b` the filter says more than the hash; in `count(md5(a))` the hash comes first.
                if lost and stop not in STEERING:
                    pending.append((child, lost, None, pick, shifted))
                else:
                    pending.append((child, stop, span, pick, shifted))

    def _unbound(self, value: Value, span: Span | None) -> Iterator[Reach]:
        """What a value may take in besides its inputs."""
        if value.span and value.span in self._guesses:
            yield Reach(None, self._guesses[value.span], None, value.span, Doubt.RIVAL)
        elif value.op == MISSING:
            yield Reach(None, value.pick, None, span, Doubt.MISSING)
            yield Reach(None, ANY, None, span, Doubt.VARIABLE)
        elif not value.inputs and value.fingerprint.startswith("@'"):
            yield Reach(None, ANY, None, span, Doubt.VARIABLE)
        elif value.op == DYNAMIC:
            yield Reach(None, ANY, None, span, Doubt.DYNAMIC)
        elif value.op in self._functions and value.role is not Role.IDENTITY:
            yield Reach(self._functions[value.op], ANY, None, span, None)

    def _inputs(self, value: Value) -> list[tuple[Value, StopReason | None]]:
        op, inputs = value.op, value.inputs
        if not op and value.role is Role.IDENTITY:
            return [(child, None) for child in inputs]
        if op == "variable":  # What a query put into it, or else a column of that name.
            return [(child, None) for child in inputs if child.op != MISSING]
        lost = None if self._keeps(value) else _STEERS.get(value.role) or _LOSES.get(op)
        found = [(child, lost) for child in inputs]
        if op in _TESTS_FIRST and inputs:
            found[0] = (inputs[0], StopReason.CONDITION)
        return found + [(child, None) for child in _given_away(value)]

    def _keeps(self, value: Value) -> bool:
        """The exceptions to the lists above."""
        op, inputs = value.op, value.inputs
        return (
            op == "args"  # The project's own functions may return what they are given, whatever their names.
            or op in self._functions
            or (op == "hash" and self._dialect == "hive")  # There, the hash of an integer is that integer.
            or (op == "eq" and self._dialect == "tsql")  # With no boolean values, `select @e = email` assigns.
            or (op == "isnull" and len(inputs) > 1)  # T-SQL's coalesce
            or (op in _EQUALITY and all(child.type == "boolean" for child in inputs))  # `flag = true` is the flag.
            # In `explode(m) as (hash, count)`, each alias is an op.
            or (self._dialect in _SEVERAL_ALIASES and len(inputs) == 1 and inputs[0].op in _GENERATORS)
        )


def _is_blurred(value: Value) -> bool:
    """Whether it is any one of a relation's columns, rather than the column of one name in any of several tables."""
    either = value.role is Role.IDENTITY and (value.op == "any" or value.op[:1] == "#")
    return either and not all(child.pick for child in value.inputs)


def _given_away(value: Value) -> list[Value]:
    """The arguments that only steer a call, but can be read back from its result."""
    op, inputs = value.op, value.inputs
    if op == "withingroup" and inputs and "percentile" in inputs[0].op:  # The sort key is the value.
        return [key for order in inputs[1:] for by in order.inputs if by.role is Role.SORT for key in by.inputs]
    if op == "cells" and value.role is Role.TRANSFORMATION:  # A PIVOT with no list names its columns after the values.
        return [key for cell in inputs for key in (cell.inputs[-1] if cell.op == "cell" else cell).inputs]
    if op == "decodecase":  # A code is spelled out, as in `decode(sex, 'f', 'female', 'm', 'male')`.
        return list(inputs[:1]) if len(inputs) > 4 else []
    if op == "if" and len(inputs) > 1 and inputs[0].role is Role.CONDITIONAL:
        flag = inputs[0].inputs[0]  # `if(flag, 'yes', 'no')`
        return [flag] if flag.span and not inputs[1].inputs else []
    return _recoded(inputs) if op == "case" else []


def _recoded(inputs: tuple[Value, ...]) -> list[Value]:
    """What a CASE compares with one constant after another."""
    tests = [test for branch in inputs if branch.op == "if" for test in branch.inputs[0].inputs[:1]]
    if inputs[0].role is Role.CONDITIONAL:
        return list(inputs[0].inputs) if len(tests) > 1 else []
    subjects = [
        test.inputs[0] for test in tests if test.op in ("eq", "in") and not any(side.inputs for side in test.inputs[1:])
    ]
    times = Counter(subject.fingerprint for subject in subjects)
    return [subject for subject in subjects if times[subject.fingerprint] > 1]
