"""Results that are kept for as long as every file and listing that they asked for gives the same answer.

Python puts secrets into its SQL, so a result is sealed with a key that is made from the files which it came from.
Only somebody who has all of those files, and with them the secrets, can open it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec

from datalineage.sources.python.files import Files, Question
from datalineage.sources.workers import mapped
from datalineage.store.cache import sealed, unsealed

_T = TypeVar("_T")
_R = TypeVar("_R")
# Both sides of a review, and a branch or two, may have asked for different files.
_VERSIONS = 4
# Below this many characters, starting workers costs more than it saves.
_WORTH_WORKERS = 100_000


def _plain(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(type(value).__name__)
    return str(value)


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode


class Memo(Generic[_R, _T]):
    """`work` learns of the project only through `files`, and otherwise depends on its request and the `context`."""

    def __init__(self, files: Files, context: object, work: Callable[[_R], _T], kind: type[_T]) -> None:
        self._files, self._context, self._work, self._kind = files, context, work, kind
        self._cache = files.project.cache

    def all(
        self, requests: Sequence[_R], size: Callable[[_R], int], advance: Callable[[int, int], None]
    ) -> list[_T | None]:
        """None for a request that killed its worker."""
        results = [self._recall(request) for request in requests]
        missing = [number for number, result in enumerate(results) if result is None]
        sizes = [size(requests[number]) for number in missing]
        worth_workers = len(missing) > 1 and sum(sizes) > _WORTH_WORKERS
        made = mapped(lambda number: self._make(requests[missing[number]]), sizes, worth_workers)
        for done, (number, entry) in enumerate(made, 1):
            request = requests[missing[number]]
            if entry is not None:
                self._keep(request, entry)
                # It can only be absent if it is not plain data after all, or a file has changed meanwhile.
                results[missing[number]] = self._recall(request) or self._work(request)
            advance(done, len(missing))
        return results

    def _secret(self, request: _R, paths: Sequence[str]) -> bytes:
        return _encode([self._index(request), paths, list(map(self._files.digest, paths))])

    def _index(self, request: _R) -> bytes:
        return self._cache.key(_encode([self._kind.__name__, self._context, request]))

    def _versions(self, request: _R) -> list[list[str]]:
        return msgspec.msgpack.decode(self._cache.get(self._index(request)) or b"\x90", type=list[list[str]])

    def _make(self, request: _R) -> bytes:
        with self._files.watched() as asked:
            result = self._work(request)
        try:
            secret = self._secret(request, paths := sorted(asked.paths))
            body = _encode([list(asked.answers.items()), result])
        except (TypeError, ValueError, OverflowError, RecursionError):
            return b""
        return _encode([paths, self._cache.key(secret), sealed(secret, body)])

    def _keep(self, request: _R, entry: bytes) -> None:
        if entry:
            paths, key, body = msgspec.msgpack.decode(entry)
            others = [own for own in self._versions(request) if own != paths]
            self._cache.put(self._index(request), _encode([paths, *others][:_VERSIONS]))
            self._cache.put(key, body)

    def _recall(self, request: _R) -> _T | None:
        with suppress(ValueError, RecursionError, msgspec.MsgspecError):
            for paths in self._versions(request):
                secret = self._secret(request, paths)
                if stored := self._cache.get(self._cache.key(secret)):
                    shape = tuple[list[tuple[Question, Any]], msgspec.Raw]
                    answers, result = msgspec.msgpack.decode(unsealed(secret, stored), type=shape)
                    if all(self._files.answer(question) == answer for question, answer in answers):
                        return msgspec.msgpack.decode(result, type=self._kind)
        return None
