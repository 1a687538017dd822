"""What somebody proposes to change."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NoReturn

from datalineage.models.errors import UsageError
from datalineage.models.places import Location


class ChangeType(StrEnum):
    RENAME_COLUMN = "rename_column"
    DROP_COLUMN = "drop_column"
    ADD_COLUMN = "add_column"
    CHANGE_TYPE = "change_type"
    CHANGE_LOGIC = "change_logic"
    CHANGE_ROWS = "change_rows"
    REORDER_COLUMNS = "reorder_columns"
    DROP_ASSET = "drop_asset"
    ADD_ASSET = "add_asset"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise UsageError(f"{value!r} is not a kind of change. Use one of: {', '.join(cls)}.")

    @property
    def has_column(self) -> bool:
        return self.endswith(("_column", "_type", "_logic"))


@dataclass(frozen=True, slots=True)
class SchemaChange:
    """`before` and `after` are the column's names. A new type goes in `new_type`.

    A review also gives the `location` of the edit, and the code of an edited expression before and after.
    """

    asset: str
    change_type: ChangeType
    before: str | None = None
    after: str | None = None
    new_type: str | None = None
    old_type: str | None = field(default=None, compare=False, kw_only=True)
    location: Location | None = field(default=None, compare=False, kw_only=True)
    old_code: str | None = field(default=None, compare=False, kw_only=True)
    new_code: str | None = field(default=None, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "change_type", ChangeType(self.change_type))

    def __str__(self) -> str:
        column = f"{self.asset}.{self.before or self.after}"
        return {
            ChangeType.RENAME_COLUMN: f"rename {column}" + (f" -> {self.after}" if self.after else ""),
            ChangeType.DROP_COLUMN: f"drop {column}",
            ChangeType.ADD_COLUMN: f"add {column}",
            ChangeType.CHANGE_TYPE: f"retype {column}" + (f" -> {self.new_type}" if self.new_type else ""),
            ChangeType.CHANGE_LOGIC: f"change the logic of {column}",
            ChangeType.CHANGE_ROWS: f"change the rows of {self.asset}",
            ChangeType.REORDER_COLUMNS: f"reorder the columns of {self.asset}",
            ChangeType.DROP_ASSET: f"drop {self.asset}",
            ChangeType.ADD_ASSET: f"add {self.asset}",
        }[self.change_type]

    def __repr__(self) -> str:
        return f"<SchemaChange {self}>"
