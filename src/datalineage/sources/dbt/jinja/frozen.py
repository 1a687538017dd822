"""Data that all renderings share. A template may change only its own copies."""

from typing import Any, NoReturn


class Frozen(dict[str, Any]):
    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("this mapping cannot be changed")

    clear = pop = popitem = setdefault = update = _refuse

    def __getitem__(self, key: str) -> Any:
        return lent(super().__getitem__(key))

    def get(self, key: str, default: Any = None) -> Any:
        return lent(super().get(key, default))

    def values(self) -> Any:
        return [lent(value) for value in super().values()]

    def items(self) -> Any:
        return [(key, lent(value)) for key, value in super().items()]

    def copy(self) -> dict[str, Any]:
        return dict(self.items())


def lent(value: Any) -> Any:
    if type(value) is list:
        return [lent(entry) for entry in value]
    return {key: lent(entry) for key, entry in value.items()} if type(value) is dict else value


def frozen(value: Any) -> Any:
    return Frozen({key: frozen(entry) for key, entry in value.items()}) if type(value) is dict else value
