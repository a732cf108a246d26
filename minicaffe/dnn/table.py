"""A net's layers as OpenCV names and numbers them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from minicaffe.formats.blobs import StoredBlob, stored_blob
from minicaffe.formats.weights import StoredLayers
from minicaffe.proto.definition import LayerDefinition


@dataclass
class Row:
    name: str  # OpenCV's
    definition: LayerDefinition
    weights: Sequence[StoredBlob] = field(default_factory=list)

    @property
    def results(self) -> Sequence[str]:
        return self.definition.param.top or self.definition.param.bottom  # Silence passes its on

    def arrays(self) -> list[np.ndarray]:
        """Return copies of the weights. OpenCV has no array of fewer than two axes."""
        return [np.array(blob.values, ndmin=2) for blob in self.weights]


class Table:
    """Takes over the layers, and gives each top a name of its own so that none is overwritten."""

    def __init__(self, layers: Sequence[LayerDefinition], stored: StoredLayers) -> None:
        self.inputs = [layer for layer in layers if layer.param.type == "Input"]
        others = [layer for layer in layers if layer.param.type != "Input"]
        self.rows = list(map(Row, _numbered(map(_name_in_opencv, others)), others))
        self._deal_out(stored)

        # Its own name or its top's finds a layer too, where OpenCV's names leave no doubt.
        params = list(enumerate((layer.param for layer in others), 1))
        self.ids = {top: id for id, param in params for top in param.top[:1]}
        self.ids |= {param.name: id for id, param in reversed(params)}
        self.ids |= {row.name: id for id, row in enumerate(self.rows, 1)}
        _rename([*self.inputs, *others])

    @property
    def input_names(self) -> list[str]:
        return [name for layer in self.inputs for name in layer.param.top]

    def unconnected(self) -> list[int]:
        read = {name for row in self.rows for name in row.definition.param.bottom}
        return [
            id for id, row in enumerate(self.rows, 1) if read.isdisjoint(row.definition.param.top)
        ]

    def _deal_out(self, stored: StoredLayers) -> None:
        rows, found = defaultdict(list), defaultdict(list)
        for row in self.rows:
            row.weights = list(map(stored_blob, row.definition.param.blobs))
            row.definition.param.ClearField("blobs")
            rows[row.definition.param.name].append(row)
        for name, blobs in stored:
            found[name].append(blobs)
        for name, lists in found.items():
            in_order = lists if len(lists) == len(rows[name]) else filter(None, lists)
            for row, blobs in zip(rows[name], in_order):
                row.weights = blobs or row.weights


def _name_in_opencv(layer: LayerDefinition) -> str:
    param = layer.param
    return param.top[0] if param.type == "Convolution" and param.top else param.name


def _numbered(names: Iterable[str]) -> list[str]:
    """Add _1, _2 ... to the names that come again."""
    given, repeats = list(names), Counter[str]()
    taken, numbered = set(given), []
    for name in given:
        unique = name
        while name in repeats and unique in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name]}"
        repeats[name] += 0
        taken.add(unique)
        numbered.append(unique)
    return numbered


def _rename(layers: Sequence[LayerDefinition]) -> None:
    params = [layer.param for layer in layers]
    tops = iter(_numbered(top for param in params for top in param.top))
    latest: dict[str, str] = {}
    for param, name in zip(params, _numbered(param.name for param in params)):
        param.name = name
        param.bottom[:] = [latest.get(bottom, bottom) for bottom in param.bottom]
        for index, top in enumerate(param.top):
            param.top[index] = latest[top] = next(tops)
