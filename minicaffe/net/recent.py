"""A cache that belongs to one object, and so goes with it."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keeps the `most` values that were last used."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[Hashable, T] = {}

    def get(self, key: Hashable) -> T | None:
        value = self._values.pop(key, None)
        return None if value is None else self.put(key, value)

    def put(self, key: Hashable, value: T) -> T:
        self._values[key] = value
        if len(self._values) > self._most:
            del self._values[next(iter(self._values))]
        return value
