"""Random DuckDB queries over three small tables that share column names, so that names collide and rebind."""

import random

TABLES = {"t1": ["id", "a", "b", "c"], "t2": ["id", "a", "d", "e"], "t3": ["k", "b", "e", "f"]}
ALIASES = ["a", "b", "d", "x", "y", "z"]


def rows(table):
    rng = random.Random(table)
    return [[None if rng.random() < 0.1 else rng.randint(0, 4) for _ in TABLES[table]] for _ in range(14)]


class Queries:
    """One seed gives one query. `edit` makes the nth small choice fall differently; `ctes` moves subqueries up."""

    def __init__(self, seed, edit=None, ctes=False):
        self.rng, self.edit, self.choices = random.Random(seed), edit, 0
        self.ctes, self.hoist, self.aliases = [], ctes, 0

    def query(self):
        sql, _ = self.select(2)
        return f"with {', '.join(self.ctes)} {sql}" if self.ctes else sql

    def pick(self, options):
        self.choices += 1
        return options[(self.rng.randrange(len(options)) + (self.choices == self.edit)) % len(options)]

    def chance(self, probability):
        return self.rng.random() < probability

    def source(self, depth):
        self.aliases += 1
        alias = f"{'q' if self.hoist else 's'}{self.aliases}"
        if not depth or self.chance(0.55):
            table = self.rng.choice(list(TABLES))
            return f"stg.{table} {alias}", alias, TABLES[table]
        sql, columns = self.union() if self.chance(0.25) else self.select(depth - 1)
        if not self.hoist:
            return f"({sql}) {alias}", alias, columns
        self.ctes.append(f"cte_{alias} as ({sql})")
        return f"cte_{alias} {alias}", alias, columns

    def union(self):
        left, right = self.rng.sample(list(TABLES), 2)
        if self.chance(0.4):
            return f"select * from stg.{left} union all by name select * from stg.{right}", list(
                dict.fromkeys(TABLES[left] + TABLES[right])
            )
        op = self.pick(["union all", "union", "except", "intersect"])
        listed = "*" if self.chance(0.5) else ", ".join(self.pick(TABLES[right]) for _ in TABLES[left])
        return f"select * from stg.{left} {op} select {listed} from stg.{right}", TABLES[left]

    def column(self, scope):
        alias, name = self.pick(scope)
        unique = sum(other == name for _, other in scope) == 1
        return name if (self.chance(0.7) and unique) or alias is None else f"{alias}.{name}"

    def value(self, scope, depth):
        roll = self.rng.random()
        if roll < 0.5:
            return self.column(scope)
        if roll < 0.7:
            return f"{self.column(scope)} {self.pick('+-*')} {self.column(scope)}"
        if roll < 0.8:
            return f"coalesce({self.column(scope)}, {self.pick('012')})"
        if roll < 0.92 or not depth:
            return f"case when {self.condition(scope, 0)} then {self.column(scope)} else 9 end"
        table = self.rng.choice(list(TABLES))
        return f"(select {self.pick(['max', 'min'])}({self.pick(TABLES[table])}) from stg.{table})"

    def condition(self, scope, depth):
        roll, table = self.rng.random(), self.rng.choice(list(TABLES))
        if roll < 0.6 or not depth:
            return f"{self.column(scope)} {self.pick(['<', '>', '<>'])} {self.pick('123')}"
        if roll < 0.8:
            value, selected, filtered = self.column(scope), self.pick(TABLES[table]), self.pick(TABLES[table])
            return f"{value} in (select {selected} from stg.{table} where {filtered} > 2)"
        return f"exists (select * from stg.{table} where {self.pick(TABLES[table])} = {self.column(scope)} + 3)"

    def select(self, depth):
        text, alias, columns = self.source(depth)
        scope, first = [(alias, name) for name in columns], alias
        starred = list(columns)
        if self.chance(0.5):
            other, alias, columns = self.source(depth)
            kind, shared = self.pick(["", "left", "right", "full"]), [name for name in columns if name in starred]
            if shared and self.chance(0.4):
                natural = self.chance(0.3)
                text += (
                    f" natural {kind} join {other}" if natural else f" {kind} join {other} using ({self.pick(shared)})"
                )
            else:
                text += f" {kind} join {other} on {first}.{self.pick(starred)} = {alias}.{self.pick(columns)}"
            scope += [(alias, name) for name in columns]
        text += f" where {self.condition(scope, depth)}" if self.chance(0.5) else ""

        names, roll = self.rng.sample(ALIASES, 3), self.rng.random()
        if roll < 0.2:
            key, total = self.column(scope), f"{self.pick(['sum', 'max', 'count'])}({self.value(scope, 0)})"
            having = f" having {self.rng.choice([names[1], 'count(*)'])} > {self.pick('12')}" * self.chance(0.4)
            group = self.rng.choice(["1", "all", key])
            return f"select {key} as {names[0]}, {total} as {names[1]} from {text} group by {group}{having}", names[:2]
        if roll < 0.45:
            gone = self.rng.choice(starred)
            modifier = self.rng.choice(["", "", f" exclude ({gone})", f" replace ({self.value(scope, 0)} as {gone})"])
            items, names = [f"{first}.*{modifier}"], [n for n in starred if n != gone or "exclude" not in modifier]
        else:
            items = []
            for name in names:
                window = f"sum({self.column(scope)}) over (partition by {self.column(scope)})"
                items.append(f"{window if self.chance(0.1) else self.value(scope, depth)} as {name}")
                # A later item may use this one's alias.
                scope = scope + [(None, name)] * (
                    self.chance(0.3)
                    and all(name != other for _, other in scope)
                    and "select" not in items[-1]
                    and "over" not in items[-1]
                )
        if self.chance(0.1):
            text += f" qualify rank() over (order by {first}.{self.pick(starred)}) < {self.pick('45')}"
        text += f" order by all limit {self.pick('35')}" if self.chance(0.08) else ""
        return f"select {'distinct ' * self.chance(0.15)}{', '.join(items)} from {text}", names
