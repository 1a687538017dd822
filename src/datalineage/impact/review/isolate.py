"""Bind one asset's code against symbols for its inputs, so that nothing further upstream shows in the result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import msgspec

from datalineage.engine.bind.values import Value
from datalineage.engine.fingerprint import mix
from datalineage.engine.schema import Column, Schema
from datalineage.graph.nodes import Node, Step
from datalineage.graph.order import reachable
from datalineage.graph.world import Adjustment, Order, World
from datalineage.sources.protocol import Code


class Isolated(NamedTuple):
    """`values` are the results of its first query. `constants` are the columns that no input feeds."""

    schema: Schema
    values: dict[str, Value]
    constants: set[str]


def parts(node: Node) -> list[Node]:
    """Itself first, then the other nodes whose code counts as its own."""
    return list(reachable([node], lambda own: (*own.family, *(other for other in own.bound_inputs if other.inline))))


def symbols(schema: Schema | None, renames: Mapping[str, str], path: str = "") -> Schema | None:
    """Each column stands for itself alone, under the key that it had before any of the `renames`."""
    if schema is None:
        return None

    def symbol(column: Column) -> Column:
        name = mix("column", path, renames.get(column.key, column.key))
        return msgspec.structs.replace(column, fingerprint=name, members=symbols(column.members, {}, name))

    rests = (
        msgspec.structs.replace(rest, fingerprint=path, edits=tuple((k, c and symbol(c)) for k, c in rest.edits))
        for rest in schema.rests
    )
    return Schema(tuple(map(symbol, schema.columns)), tuple(rests), mix("rows", path))


def isolate(
    node: Node, steps: list[Step], schema_of: Callable[[Node], Schema | None], expressions_only: bool
) -> Isolated:
    """`steps` stand in for the node's own. Where its query reads its own table, that is an input like any other."""
    copies = {own: Node(own.id, own.name, own.tool, own.kind, own.rules, declared=own.declared) for own in parts(node)}
    inputs: dict[Node, Node] = {}
    codes: dict[Code, Code] = {}

    def outside(source: Node) -> Node:
        return inputs.setdefault(source, Node(source.id, source.name, source.tool, source.kind, source.rules))

    for own, copy in copies.items():
        for step in steps if own is node else own.steps:
            rules = replace(step.code.rules, expressions_only=expressions_only)
            code = codes.setdefault(step.code, replace(step.code, rules=rules))
            inner = step.defines or own is not node
            reads = [n and (outside(n) if n not in copies or (n is node and inner) else copies[n]) for n in step.inputs]
            copy.steps.append(Step(step.statement, code, reads, step.early))
        copy.inline = own.inline
        copy.guards = [copies.get(guard) or outside(guard) for guard in own.guards]

    def given(source: Node) -> Adjustment:
        return lambda _: schema_of(source)

    world = World(Order([*copies.values(), *inputs.values()])).adjusted({n: given(own) for own, n in inputs.items()})
    bound = world[copies[node]]
    queries = [write for step, write in bound.writes if step.defines and not getattr(step.statement, "empty", False)]
    values = dict(queries[0].outputs) if queries else {}
    fed = {flow.output for _, write in bound.writes for flow in write.flows}
    return Isolated(bound.schema or Schema(()), values, values.keys() - fed)
