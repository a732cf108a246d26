"""Gives a net's parameters their values: from fillers, from files, or from another net."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from minicaffe.blob import Blob
from minicaffe.errors import ShapeError, shape_text
from minicaffe.formats.blobs import blobproto_to_array
from minicaffe.formats.weights import StoredBlob, write_weights
from minicaffe.layers import fillers
from minicaffe.layers.base import BaseLayer
from minicaffe.log import logger
from minicaffe.net.wiring import Wiring
from minicaffe.proto.caffe_pb2 import LayerParameter

T = TypeVar("T")
Match = tuple[BaseLayer, Sequence[T]]
_NAMES_SHOWN = 20


def fill(wiring: Wiring, loaded: Iterable[Match[StoredBlob]] = ()) -> None:
    """Run the fillers of all parameters but those that are about to be loaded."""
    skipped = {blob.values.memory for layer, _ in loaded for blob in layer.blobs}
    for param in wiring.params:
        layer, values = param.layer, param.blob.values
        filler = layer.fillers.get(param.index)
        if values.memory in skipped:
            continue
        if param.index < len(layer.param.blobs):  # values that stand in the definition itself
            array = blobproto_to_array(layer.param.blobs[param.index])
            if array.size != values.count:
                raise _mismatch(layer, param.index, array.shape, "its definition")
            values.write(array.reshape(values.shape))
        elif filler and (filler.type != "constant" or filler.value):
            values.write(fillers.draw(filler, values.shape))


def match_stored(
    wiring: Wiring, stored: Iterable[tuple[str, Sequence[StoredBlob]]], source: str
) -> list[Match[StoredBlob]]:
    """Pair layers with a file's blobs, refusing the whole file if any of them does not fit."""
    matches = _match(wiring, stored, source)
    for layer, blobs in matches:
        for index, (target, blob) in enumerate(zip(layer.blobs, blobs)):
            if not blob.fits(target.shape):
                raise _mismatch(layer, index, blob.values.shape, source)
    return matches


def load(matches: Iterable[Match[StoredBlob]]) -> None:
    for layer, blobs in matches:
        for target, blob in zip(layer.blobs, blobs):
            target.values.write(blob.values.reshape(target.shape))


def warn_of_unfilled(wiring: Wiring, matches: Iterable[Match[T]], source: str) -> None:
    filled = {blob.values.memory for layer, _ in matches for blob in layer.blobs}
    left = [param.layer.name for param in wiring.params if param.blob.values.memory not in filled]
    if names := [f'"{name}"' for name in dict.fromkeys(left)]:
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        shown = ", ".join(names[:_NAMES_SHOWN])
        logger.warning("%s has no weights for the layer(s) %s%s", source, shown, more)


def share(wiring: Wiring, other: Wiring) -> None:
    """Make layers use the parameter values of the layers of the same name in `other`."""
    source = "the other net"
    matches = _match(wiring, [(node.layer.name, node.layer.blobs) for node in other.nodes], source)
    lenders: dict[object, Blob] = {}
    for layer, blobs in matches:
        for index, (target, blob) in enumerate(zip(layer.blobs, blobs)):
            if target.shape != blob.shape:
                raise _mismatch(layer, index, blob.shape, source)
            lenders.setdefault(target.values.memory, blob)
    warn_of_unfilled(wiring, matches, source)
    for node in wiring.nodes:  # by memory, so that layers that share with each other still do
        for target in node.layer.blobs:
            target.share_data(lenders.get(target.values.memory, target))


def save(wiring: Wiring, path: str, name: str, *, diffs: bool, hdf5: bool) -> None:
    layers = [node.layer for node in wiring.nodes]
    values = [(_saved_param(layer), [b.values.read() for b in layer.blobs]) for layer in layers]
    grads = [[blob.grads.read() for blob in layer.blobs] for layer in layers] if diffs else None
    write_weights(path, name, values, grads, hdf5)


def _saved_param(layer: BaseLayer) -> LayerParameter:
    param = LayerParameter()
    param.CopyFrom(layer.param)
    param.ClearField("blobs")
    return param


def _match(
    wiring: Wiring, sources: Iterable[tuple[str, Sequence[T]]], source: str
) -> list[Match[T]]:
    """Pair by name. Where layers with parameters share a name, they pair in order."""
    by_name = defaultdict(list)
    for name, blobs in sources:
        if blobs:
            by_name[name].append(blobs)
    seen: Counter[str] = Counter()
    matches = []
    for layer in (node.layer for node in wiring.nodes if node.layer.blobs):
        seen[layer.name] += 1
        if seen[layer.name] > len(by_name[layer.name]):
            continue
        blobs = by_name[layer.name][seen[layer.name] - 1]
        if len(blobs) != len(layer.blobs):
            problem = f"has {len(layer.blobs)} parameter(s), but {source} holds {len(blobs)}"
            raise layer.locate(ShapeError(f"{problem}. Does bias_term differ?"))
        matches.append((layer, blobs))
    return matches


def _mismatch(layer: BaseLayer, index: int, found: Sequence[int], source: str) -> Exception:
    return layer.locate(
        ShapeError(
            f"parameter {index} is {shape_text(layer.blobs[index].shape)}, but in {source} it is "
            f"{shape_text(found)}. To train this layer afresh, rename it."
        )
    )
