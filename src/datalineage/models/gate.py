"""Whether a report stops the merge."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Gate:
    """`blocking` and `acknowledged` are asset names. `acknowledgement` is the line that accepts the blocking ones."""

    fail_on: list[str]
    blocking: list[str]
    acknowledged: list[str]
    acknowledgement: str

    @property
    def tripped(self) -> bool:
        return bool(self.blocking)
