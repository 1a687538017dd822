"""One JSON API behind one token. The token goes to that origin alone, and into no message."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import TYPE_CHECKING, Any

from datalineage._version import __version__
from datalineage.models import DataLineageError

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 4
_TIMEOUT = 20
_LONGEST_WAIT = 65
_MOST_REDIRECTS = 3
_PAGE_SIZE = 100
_MOST_PAGES = 100


class PublishError(DataLineageError):
    """The report stands, but could not be delivered."""


class RefusedError(PublishError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class NoAnswerError(PublishError):
    """The request may have been carried out all the same."""


def back_off(attempt: int) -> None:
    time.sleep(2 ** (attempt - 1))


class Api:
    def __init__(self, name: str, url: str, token: str, headers: Mapping[str, str]) -> None:
        """`headers` carry the `token`."""
        import httpx

        # An HTTP library would quote the header that it refuses.
        if not (token.isascii() and token.isprintable()):
            raise PublishError(f"the {name} token has characters that no token has. Set it again.")
        self._name, self._token = name, token
        try:
            self._client = httpx.Client(
                base_url=url, headers={**headers, "User-Agent": f"datalineage/{__version__}"}, timeout=_TIMEOUT
            )
        except (httpx.InvalidURL, ImportError, OSError, ValueError) as error:
            raise PublishError(
                f"{name}'s address, proxy or certificates are unusable ({type(error).__name__})."
            ) from None
        if self._client.base_url.scheme not in ("http", "https"):
            raise PublishError(f"the address of {name}'s API must start with https://.")

    def close(self) -> None:
        self._client.close()

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        answer: dict[str, Any] = self._parsed(self._answer(method, path, body), dict)
        return answer

    def pages(self, path: str) -> Iterator[dict[str, Any]]:
        """It asks for pages by number, so that no address in an answer is ever followed."""
        for page in range(1, _MOST_PAGES + 1):
            response = self._answer("GET", f"{path}{'&' if '?' in path else '?'}per_page={_PAGE_SIZE}&page={page}")
            yield from (entry for entry in self._parsed(response, list) if isinstance(entry, dict))
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return
        raise PublishError(f"{self._name} lists more than {_MOST_PAGES} pages of comments.")

    def _answer(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> "httpx.Response":
        import httpx

        for attempt in count(1):
            try:
                response = self._send(self._client.build_request(method, path, json=body))
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                fault = f"{self._name} could not be reached ({type(error).__name__})."
            else:
                if response.is_success:
                    break
                fault = f"{self._name} answered {response.status_code}{self._explanation(response)}."
                if (wait := _throttled_for(response)) is not None:
                    if wait > _LONGEST_WAIT or attempt == ATTEMPTS:
                        raise PublishError(f"{self._name}'s rate limit is used up. Run the job again later.")
                    time.sleep(wait)
                    continue
                if not response.is_server_error:
                    raise RefusedError(fault, response.status_code)
            # Only the caller can find out whether a POST took effect.
            if method == "POST":
                raise NoAnswerError(fault)
            if attempt == ATTEMPTS:
                raise PublishError(fault)
            back_off(attempt)
        return response

    def _send(self, request: "httpx.Request") -> "httpx.Response":
        """A renamed repository redirects. httpx would take a header such as PRIVATE-TOKEN along to any host."""
        import httpx

        home = self._client.base_url
        for _ in range(_MOST_REDIRECTS + 1):
            if (request.url.scheme, request.url.netloc) != (home.scheme, home.netloc):
                raise PublishError(f"{self._name} redirected to another host, where the token is not sent.")
            response = self._client.send(request)
            if response.next_request is None:
                return response
            moved = response.next_request.url
            request = httpx.Request(
                request.method, moved, headers=request.headers, content=request.content, extensions=request.extensions
            )
        raise PublishError(f"{self._name} redirects in a loop.")

    def _parsed(self, response: "httpx.Response", shape: type) -> Any:
        with suppress(ValueError):
            if isinstance(value := response.json(), shape):
                return value
        raise PublishError(f"the answer is not from {self._name}'s API. Check its address.")

    def _explanation(self, response: "httpx.Response") -> str:
        with suppress(ValueError, AttributeError):
            if message := response.json().get("message"):
                return f" ({str(message).replace(self._token, '***')[:200]})"
        return ""


def _throttled_for(response: "httpx.Response") -> float | None:
    """Seconds to wait. GitHub throttles with 403 as well as 429, and does not always say for how long."""
    headers = response.headers
    spent = headers.get("x-ratelimit-remaining") == "0"
    hinted = spent or "retry-after" in headers or "rate limit" in response.text.lower()
    if not (response.status_code == 429 or (response.status_code == 403 and hinted)):
        return None
    with suppress(ValueError):
        if after := headers.get("retry-after"):
            return int(after) if after.isdigit() else max(parsedate_to_datetime(after).timestamp() - time.time(), 1)
        if reset := headers.get("x-ratelimit-reset", "") if spent else headers.get("ratelimit-reset"):
            return max(int(reset) - time.time(), 1)
    return 60
