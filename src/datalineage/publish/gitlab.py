"""GitLab: the merge request's note."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from urllib.parse import quote

from datalineage.publish.api import Api
from datalineage.publish.host import Comment, Host, field, whole_number


class GitLab(Host):
    name = "GitLab"
    comment_limit = 1_000_000
    token_variables = ("DATALINEAGE_GITLAB_TOKEN", "GITLAB_TOKEN")

    def __init__(self, env: Mapping[str, str], number: int | None) -> None:
        own = whole_number(env.get("CI_MERGE_REQUEST_IID", ""))
        super().__init__(env, number or own)
        self._is_own = self.number == own

    def file_address(self, commit: str) -> str | None:
        project = self._env.get("CI_PROJECT_URL")
        return f"{project}/-/blob/{commit}" if project else None

    def _api(self) -> Api:
        """The job's own token can read a merge request, but not write to it."""
        header, token = ("PRIVATE-TOKEN", self._token) if self._token else ("JOB-TOKEN", self._setting("CI_JOB_TOKEN"))
        return Api(self.name, self._setting("CI_API_V4_URL"), token, {header: token})

    @property
    def _request(self) -> str:
        # A fork's pipeline runs in the fork, while the merge request belongs to the target.
        project = self._env.get("CI_MERGE_REQUEST_PROJECT_ID") or self._setting("CI_PROJECT_ID")
        return f"projects/{quote(project, safe='')}/merge_requests/{self.number}"

    def _how_to_allow(self) -> str:
        return (
            f"Put an access token with the api scope in the CI/CD variable {self.token_variables[0]}. "
            "A pipeline in a fork does not get it, nor does an unprotected branch if the variable is protected."
        )

    def _identity(self, api: Api) -> str:
        return field(api.call("GET", "user"), "id")

    def _comments(self, api: Api) -> Iterator[Comment]:
        # Oldest first, so that a note added meanwhile does not shift the pages.
        for entry in api.pages(f"{self._request}/notes?order_by=created_at&sort=asc"):
            number, author = whole_number(field(entry, "id")), field(entry, "author", "id")
            if number and author and not entry.get("system"):
                yield Comment(number, author, field(entry, "body"))

    def _write(self, api: Api, existing: Comment | None, body: str) -> None:
        if existing:
            api.call("PUT", f"{self._request}/notes/{existing.id}", {"body": body})
        else:
            api.call("POST", f"{self._request}/notes", {"body": body})

    def _live_description(self) -> str:
        with closing(self._api()) as api:
            return field(api.call("GET", self._request), "description")

    def _recorded_description(self) -> str:
        text = self._env.get("CI_MERGE_REQUEST_DESCRIPTION", "") if self._is_own else ""
        # GitLab cuts a long one, and the start of one name may be another asset's.
        cut = self._env.get("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") == "true"
        return text.rpartition("\n")[0] if cut else text
