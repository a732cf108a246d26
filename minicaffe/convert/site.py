"""What the exporters' views of a layer share: finding its converter, or refusing it."""

from collections.abc import Mapping
from typing import Any

from minicaffe.convert.table import Converter
from minicaffe.errors import UsageError
from minicaffe.layers import registry


class LayerSite:
    layer: Any  # a BaseLayer, whose class the converter knows

    def require(self, condition: object, what: str) -> None:
        if not condition:
            raise UsageError(f"cannot be exported {what}")

    def converter(self, table: Mapping[str, Converter], target: str) -> Converter:
        layer = self.layer
        self.require(layer.type in table, f"to {target}")
        self.require(not layer.is_foreign, "when its code is from another package")
        # A few types stand for another class too, in some fork. That has an entry of its own.
        is_usual = type(layer) is registry.layer_class(layer.type)
        kind = layer.type if is_usual else type(layer).__name__
        self.require(kind in table, "in this fork's meaning of the type")
        return table[kind]
