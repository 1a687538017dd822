"""How one table differs between two worlds."""

from dataclasses import dataclass

from datalineage.engine.dialects import folded
from datalineage.engine.schema import Column, Schema, any_of


@dataclass(frozen=True, slots=True)
class Difference:
    """Columns by name. `unlisted` means that the values of columns that we cannot list differ."""

    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    retyped: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    unlisted: bool = False
    rows: bool = False
    order: bool = False
    gone: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return self.removed + self.added + self.retyped + self.changed

    @property
    def matters(self) -> bool:
        """Column order alone is no difference to a reader that goes by name."""
        return bool(self.columns) or self.unlisted or self.rows or self.gone

    def __bool__(self) -> bool:
        return self.matters or self.order

    def touches(self, key: str) -> bool:
        return self.gone or self.unlisted or folded(key) in map(str.lower, self.columns)


def difference(before: Schema | None, after: Schema | None) -> Difference:
    if before is None or after is None:
        return Difference(gone=before is not after)
    if before is after or before == after:
        return Difference()
    old, new = _by_key(before), _by_key(after)
    removed, added, retyped, changed = (list[str]() for _ in range(4))
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if was == now:
            continue
        name = next((column.name for column in (*(was or ()), *(now or ()))), folded(key))
        if not now:
            removed.append(name)
        elif not was:
            # An edit to an unlisted column is the first that we hear of it.
            (added if after.column(key) else changed).append(name)
        elif len(was) != len(now):
            (removed if len(was) > len(now) else added).append(name)
        elif [column.type for column in was] != [column.type for column in now]:
            retyped.append(name)
        elif [column.fingerprint for column in was] != [column.fingerprint for column in now]:
            changed.append(name)
    rests = [[rest.fingerprint for rest in schema.rests] for schema in (before, after)]
    kept = [[key for key in side if key in old and key in new] for side in (old, new)]
    return Difference(
        tuple(removed),
        tuple(added),
        tuple(retyped),
        tuple(changed),
        unlisted=bool(rests[0]) and rests[0] != rests[1],
        rows=before.rows != after.rows,
        order=kept[0] != kept[1],
    )


def _by_key(schema: Schema) -> dict[str, list[Column]]:
    """An empty list is an unlisted column that has been removed."""
    columns: dict[str, list[Column]] = {}
    for column in schema.columns:
        columns.setdefault(column.key, []).append(column)
    for key in dict.fromkeys(key for rest in schema.rests for key, _ in rest.edits if key not in columns):
        edited = any_of([column for rest in schema.rests for own, column in rest.edits if own == key])
        columns[key] = [edited] if edited else []
    return columns
