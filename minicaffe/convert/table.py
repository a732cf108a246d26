"""A table of converters, keyed by the type of a layer or node."""

from collections.abc import Callable
from typing import TypeVar

Converter = TypeVar("Converter")


class Table(dict[str, Converter]):
    def converts(self, *type_names: str) -> Callable[[Converter], Converter]:
        """Return a decorator that enters a converter for these types."""

        def register(converter: Converter) -> Converter:
            self.update(dict.fromkeys(type_names, converter))
            return converter

        return register
