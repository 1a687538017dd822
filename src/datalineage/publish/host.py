"""A pull request on some host, and our one comment on it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from typing import ClassVar

from datalineage.models import ImpactReport
from datalineage.models.gate import Gate
from datalineage.publish.api import ATTEMPTS, Api, NoAnswerError, PublishError, RefusedError, back_off


@dataclass(frozen=True, slots=True)
class Comment:
    id: int
    author: str
    body: str


class Host(ABC):
    """All that it knows comes from the CI job's environment, and nothing from the repository's files."""

    name: ClassVar[str]
    comment_limit: ClassVar[int]
    token_variables: ClassVar[tuple[str, ...]]

    def __init__(self, env: Mapping[str, str], number: int | None) -> None:
        self._env = env
        self.number = number
        self._token = next(filter(None, (env.get(name, "").strip() for name in self.token_variables)), "")

    def description(self, live: bool) -> str:
        """A job that is run again still holds the description of its first run, so the `live` one comes first."""
        if live and self.number:
            with suppress(PublishError):
                return self._live_description()
        return self._recorded_description()

    def upsert(self, marker: str, body: str) -> str:
        """Returns what was done. Anybody can copy the marker, so the author has to be us as well."""
        if not self.number:
            raise PublishError("this job is not for a pull request. Name one with --pull-request.")
        if not self._token:
            raise PublishError(f"{self.token_variables[0]} is not set. {self._how_to_allow()}")
        try:
            with closing(self._api()) as api:
                return self._upsert(api, marker, f"{marker}\n{body}")
        except RefusedError as error:
            if error.status in (401, 403, 404):
                raise PublishError(f"{error} {self._how_to_allow()}") from None
            raise

    def _upsert(self, api: Api, marker: str, body: str) -> str:
        me = self._identity(api)
        for attempt in count(1):
            ours = next((c for c in self._comments(api) if c.author == me and c.body.startswith(marker)), None)
            if ours and ours.body.strip() == body.strip():
                return "is up to date"
            try:
                self._write(api, ours, body)
                break
            except NoAnswerError:  # It may have been created, so look again rather than post a second.
                if attempt == ATTEMPTS:
                    raise
                back_off(attempt)
            except RefusedError as error:  # Somebody may have deleted it just now.
                if not (ours and error.status == 404) or attempt == ATTEMPTS:
                    raise
        return "was updated" if ours else "was posted"

    def _setting(self, name: str) -> str:
        """There is no default address, so a token can only go where the job says."""
        if value := self._env.get(name, "").strip():
            return value
        raise PublishError(f"{name} is not set. Set it as {self.name}'s own CI does.")

    @property
    def required_commit(self) -> str | None:
        """The pull request's head, where the job may well have checked out something else."""
        return None

    def annotations(self, report: ImpactReport, gate: Gate | None) -> Iterator[str]:
        """Lines for the job's log."""
        return iter(())

    @property
    def has_summary(self) -> bool:
        return False

    def summarize(self, page: str) -> None:
        raise PublishError(f"{self.name} has none.")

    def warning(self, message: str) -> str:
        return f"warning: {message}"

    @abstractmethod
    def file_address(self, commit: str) -> str | None:
        """Where the commit's files can be browsed."""

    @abstractmethod
    def _api(self) -> Api: ...

    @abstractmethod
    def _how_to_allow(self) -> str: ...

    @abstractmethod
    def _identity(self, api: Api) -> str: ...

    @abstractmethod
    def _comments(self, api: Api) -> Iterator[Comment]: ...

    @abstractmethod
    def _write(self, api: Api, existing: Comment | None, body: str) -> None: ...

    @abstractmethod
    def _live_description(self) -> str: ...

    @abstractmethod
    def _recorded_description(self) -> str: ...


def field(value: object, *path: str) -> str:
    """A nested field as text. It is empty where the host sends null, as for a deleted account."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return "" if value is None else str(value)


def whole_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() else None
