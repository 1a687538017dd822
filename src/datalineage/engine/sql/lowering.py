"""The state of lowering one statement, and how its names are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field

from sqlglot import exp

from datalineage.engine import plan
from datalineage.engine.dialects import Rules
from datalineage.engine.sql.fragment import Fragment
from datalineage.engine.sql.placeholders import Placeholders

# For each variable, the hidden table that holds it and its column number there. A record has none.
Held = dict[str, tuple[plan.TableName, int | None]]
Into = tuple[plan.TableName, tuple[plan.Name, ...]]


@dataclass(slots=True)
class Block:
    """What one SELECT collects while its expressions are lowered."""

    windows: dict[str, exp.Expr] = field(default_factory=dict)
    lets: list[plan.Item] = field(default_factory=list)
    aggregates: int = 0
    windowed: int = 0
    each: plan.Star | None = None


@dataclass(slots=True)
class Lowering:
    """`query` and `change` lower a nested query and a data-modifying CTE; they live in later modules."""

    rules: Rules
    fragment: Fragment
    placeholders: Placeholders
    variables: Set[str]
    inlined: str
    query: Callable[[Lowering, exp.Expr], plan.Query]
    change: Callable[[Lowering, exp.Expr], plan.Query]
    reads: list[plan.TableName] = field(default_factory=list)
    writes: list[plan.Write] = field(default_factory=list)
    ctes: dict[str, int] = field(default_factory=dict)
    used_ctes: list[int] = field(default_factory=list)
    cte_count: int = 0
    constants: list[plan.Item] = field(default_factory=list)
    aliases: tuple[str, ...] = ()
    params: frozenset[str] = frozenset()
    pattern_variables: frozenset[str] = frozenset()
    block: Block = field(default_factory=Block)
    held: Held = field(default_factory=dict)
    # Where the statement's OUTPUT clause puts its rows.
    into: Into | None = None
    # In `(a + b).abs()` the parser leaves a and b as bare identifiers.
    bare_columns: bool = False
    # SQL in a string that a function runs, and where.
    embedded: list[tuple[str, int]] = field(default_factory=list)
    # The names that have been looked at: by offset, or by text if the parser gives none.
    seen: set[int | str] = field(default_factory=set)
    # The latest place seen, for nodes that the parser gives none.
    last: int = 0

    def key(self, node: exp.Expr) -> str:
        args, start = node.args, node.meta.get("start")
        self.seen.add(node.name.lower() if start is None else start)
        if type(node) is exp.Identifier:
            return self.rules.key(args["this"], bool(args.get("quoted")))
        return self.rules.key(node.name, quoted=False)

    def span(self, node: exp.Expr) -> tuple[int, int]:
        meta, origin = node.meta, self.fragment.origin
        start = meta.get("start")
        if start is None or meta.get("end") is None:
            return (origin(self.last),) * 2
        self.last = start
        return origin(start), origin(meta["end"] + 1)

    def name(self, node: exp.Expr) -> plan.Name:
        while isinstance(node, exp.Column | exp.ColumnDef | exp.Ordered) and isinstance(node.this, exp.Expr):
            node = node.this
        text = self.rules.spelling(node.name, bool(node.args.get("quoted")))
        return plan.Name(self.key(node), self.placeholders.restored(text), *self.span(node))

    def names(self, nodes: Iterable[exp.Expr] | None) -> tuple[plan.Name, ...]:
        return tuple(self.name(node) for node in nodes or ())

    def pass_over(self, node: exp.Expr) -> None:
        """Marks a part of the statement as holding no read."""
        for identifier in node.find_all(exp.Identifier):
            self.key(identifier)

    def made_up(self, text: str) -> plan.Name:
        return plan.Name(self.rules.key(text, quoted=False), text)

    def table_name(self, table: exp.Expr, function: bool = False) -> plan.TableName:
        keys, parts, spans = [], [], []
        for node in table.parts if isinstance(table, exp.Table) else [table]:
            if isinstance(node, exp.Identifier):
                name = self.name(node)
                prefix = "##" if node.args.get("global_") else "#" if node.args.get("temporary") else ""
                texts, own_keys = [prefix + name.text], [prefix + name.key]
                if name.text != node.name:
                    own_keys = own_keys if "${" not in name.text else [name.text.lower()]
                spans.append((name.start, name.end))
            else:
                texts = self._computed_parts(node)
                own_keys = [text.lower() for text in texts]
            keys += own_keys
            parts += texts
        spans = spans or [self.span(table)]
        return plan.TableName(tuple(keys), tuple(parts), spans[0][0], max(spans)[1], function)

    def _computed_parts(self, node: exp.Expr) -> list[str]:
        if isinstance(node, exp.DynamicIdentifier) and node.this.is_string:
            return [self.placeholders.restored(part.strip('"')) for part in node.this.name.split(".")]
        if isinstance(node, exp.Anonymous | exp.Var | exp.Literal):
            return [node.name]
        if isinstance(node, exp.Parameter) and self.rules.name == "tsql":
            return [f"#{node.name}"]
        return [f"${{{node.this.name if isinstance(node.this, exp.Expr) else node.name}}}"]

    def read(self, name: plan.TableName) -> int:
        self.reads.append(name)
        return len(self.reads) - 1

    def write(self, effect: plan.Effect, target: plan.TableName | None, query: plan.Query) -> plan.Write:
        """For a query that is already lowered, so that its reads are known."""
        origin = self.fragment.origin
        return plan.Write(effect, target, query, tuple(self.reads), origin(0), origin(len(self.fragment.text)))


def type_text(node: exp.Expr | None) -> str:
    """A type as `engine.types` reads it, whatever the dialect."""
    if not isinstance(node, exp.DataType):
        return ""
    kind = node.this.name.lower() if isinstance(node.this, exp.DType) else ""
    if kind == "userdefined":
        return str(node.args.get("kind")).lower()
    inner = [
        f"`{entry.name}` {type_text(entry.args.get('kind')) or '?'}"
        if isinstance(entry, exp.ColumnDef)
        else type_text(entry) or entry.name
        for entry in node.expressions
    ]
    if not inner:
        return "text" if kind == "varchar" else kind or "interval"
    return f"{kind}<{', '.join(inner)}>".lower() if kind in ("array", "struct", "map") else f"{kind}({','.join(inner)})"
