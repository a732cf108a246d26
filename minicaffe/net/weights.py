"""Gives a net's parameters their values: from fillers, from files, or from another net."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from minicaffe.blob import Blob
from minicaffe.device import Memory
from minicaffe.errors import MinicaffeError, OutOfMemoryError, ShapeError, printable, shape_text
from minicaffe.formats.blobs import blobproto_to_array
from minicaffe.formats.weights import OMITTED, StoredBlob, write_weights
from minicaffe.glog import logger
from minicaffe.layers import fillers
from minicaffe.layers.base import BaseLayer
from minicaffe.net.wiring import Param, Wiring

T = TypeVar("T")
Match = tuple[BaseLayer, Sequence[T]]
Misfit = tuple[BaseLayer, Exception]
FIXED_FILLERS = ("constant", "bilinear")  # the others are random
_NAMES_SHOWN = 20


def fill(wiring: Wiring, loaded: Iterable[Match[StoredBlob]] = ()) -> None:
    """Run the fillers of all parameters but those that are about to be loaded."""
    skipped = memories(loaded)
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
            try:
                values.write(fillers.draw(filler, values.shape))
            except OutOfMemoryError as error:
                layer.locate(error)
                raise


def match_stored(
    wiring: Wiring, stored: Iterable[tuple[str, Sequence[StoredBlob]]], source: str
) -> list[Match[StoredBlob]]:
    """Pair layers with a file's blobs, refusing the whole file if any of them does not fit."""
    errors: list[Misfit] = []
    matches = fit(wiring, stored, source, errors)
    for _, error in errors:
        raise error
    return matches


def fit(
    wiring: Wiring,
    stored: Iterable[tuple[str, Sequence[StoredBlob]]],
    source: str,
    errors: list[Misfit],
) -> list[Match[StoredBlob]]:
    """Pair layers with a file's blobs, and add each way in which those do not fit to `errors`."""
    _restore_shapes(wiring)
    matches: list[Match[StoredBlob]] = []
    for layer, blobs in match(wiring, stored):
        try:
            matches.append((layer, layer.arrange(blobs)))
        except MinicaffeError as error:
            errors.append((layer, layer.locate(error)))
    errors += _misfits(matches, source)
    return matches


def _misfits(matches: Sequence[Match[StoredBlob]], source: str) -> Iterator[Misfit]:
    yield from _miscounts(matches, source)
    seen: dict[Memory, tuple[BaseLayer, StoredBlob]] = {}
    for layer, index, target, blob in _pairs(matches):
        if not blob.fits(target.shape):
            yield layer, _mismatch(layer, index, blob.values.shape, source)
        other, earlier = seen.setdefault(target.values.memory, (layer, blob))
        if earlier is not blob and earlier.values.tobytes() != blob.values.tobytes():
            layer.warn(
                f'shares parameter {index} with layer "{other.name}", but {source} has different '
                "values for the two. The later are loaded."
            )


def load(matches: Sequence[Match[StoredBlob]]) -> None:
    for _, _, target, blob in _pairs(matches):
        target.values.write(blob.values.reshape(target.shape))
    _adopt_spares(matches)  # last, as the first write may make up for a lean pass


def memories(matches: Iterable[Match[T]]) -> set[Memory]:
    """Return the memories of the parameters that have a match."""
    return {blob.values.memory for layer, _ in matches for blob in layer.blobs}


def warn_of_unfilled(wiring: Wiring, matches: Iterable[Match[T]], source: str) -> None:
    filled = memories(matches)
    left = [param for param in wiring.params if param.blob.values.memory not in filled]
    if layers := [param.layer for param in left if not is_constant(param)]:
        logger.warning("%s has no weights for the layer(s) %s", source, listed(layers))


def is_constant(param: Param) -> bool:
    """Say whether the definition settles a parameter for good, so that no file need hold it."""
    return not param.spec.lr_mult and has_fixed_filler(param.layer, param.index)


def has_fixed_filler(layer: BaseLayer, index: int) -> bool:
    if index not in layer.stated_fillers:
        return False
    filler = layer.fillers[index]  # with only a `std`, say, its zeros are nobody's choice
    return filler.type in FIXED_FILLERS and (filler.HasField("type") or filler.HasField("value"))


def listed(layers: Iterable[BaseLayer]) -> str:
    names = [f'"{printable(name)}"' for name in dict.fromkeys(layer.name for layer in layers)]
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def share(wiring: Wiring, other: Wiring) -> list[Match[Blob]]:
    """Make layers use the parameter values of the layers of the same name in `other`."""
    source = "the other net"
    _restore_shapes(wiring)
    _restore_shapes(other)
    matches = match_nets(wiring, other)
    for _, error in _miscounts(matches, source):
        raise error
    lenders: dict[object, Blob] = {}
    for layer, index, target, blob in _pairs(matches):
        if target.shape != blob.shape:
            raise _mismatch(layer, index, blob.shape, source)
        lenders.setdefault(target.values.memory, blob)
    _adopt_spares(matches)
    for node in wiring.nodes:  # by memory, so that layers that share with each other still do
        for target in node.layer.blobs:
            target.share_data(lenders.get(target.values.memory, target))
    return matches


def save(wiring: Wiring, path: str, name: str, *, diffs: bool, hdf5: bool) -> None:
    _restore_shapes(wiring)
    layers = [node.layer for node in wiring.nodes]
    values = [(layer.param, [b.values.read() for b in layer.blobs]) for layer in layers]
    grads = [[blob.grads.read() for blob in layer.blobs] for layer in layers] if diffs else None
    write_weights(path, name, values, grads, hdf5)


def _restore_shapes(wiring: Wiring) -> None:
    for node in wiring.nodes:
        node.restore_param_shapes()


def _adopt_spares(matches: Iterable[Match[T]]) -> None:
    for layer, blobs in matches:
        if len(blobs) > len(layer.blobs):
            layer.frozen.update(range(len(layer.blobs), len(blobs)))
            layer.blobs.extend(layer.spare)
            layer.spare = []


def match(wiring: Wiring, sources: Iterable[tuple[str, Sequence[T]]]) -> list[Match[T]]:
    """Pair by name. Where layers with parameters share a name, they pair in order.

    A layer without parameters is paired only if no other of its name has any.
    """
    by_name = defaultdict(list)
    for name, blobs in sources:
        if blobs:
            by_name[name].append(blobs)
    layers = [node.layer for node in wiring.nodes]
    with_params = {layer.name for layer in layers if layer.blobs}
    seen: Counter[str] = Counter()
    matches = []
    for layer in (layer for layer in layers if layer.blobs or layer.name not in with_params):
        seen[layer.name] += 1
        if seen[layer.name] <= len(by_name[layer.name]):
            matches.append((layer, by_name[layer.name][seen[layer.name] - 1]))
    return matches


def match_nets(wiring: Wiring, other: Wiring) -> list[Match[Blob]]:
    return match(wiring, [(node.layer.name, node.layer.blobs) for node in other.nodes])


def _miscounts(matches: Sequence[Match[T]], source: str) -> Iterator[Misfit]:
    # Caffe's HDF5 files hold a shared parameter only under the first layer that uses it.
    covered = {target.values.memory for _, _, target, _ in _pairs(matches)}
    for layer, blobs in matches:
        is_covered = all(blob.values.memory in covered for blob in layer.blobs)
        is_too_many = len(blobs) > len(layer.blobs) and len(blobs) != len(_room(layer))
        if is_too_many or not is_covered:
            count = sum(blob is not OMITTED for blob in blobs)
            problem = f"has {len(layer.blobs)} parameter(s), but {source} holds {count}"
            yield layer, layer.locate(ShapeError(f"{problem}. {layer.explain_count(count)}"))


def _room(layer: BaseLayer) -> list[Blob]:
    return [*layer.blobs, *layer.spare]


def _pairs(matches: Iterable[Match[T]]) -> Iterator[tuple[BaseLayer, int, Blob, T]]:
    """Yield each parameter, after its layer and number, with the values that it has a match for."""
    for layer, blobs in matches:
        for index, (target, blob) in enumerate(zip(_room(layer), blobs)):
            if blob is not OMITTED:
                yield layer, index, target, blob


def _mismatch(layer: BaseLayer, index: int, found: Sequence[int], source: str) -> Exception:
    return layer.locate(
        ShapeError(
            f"parameter {index} is {shape_text(_room(layer)[index].shape)}, but in {source} it is "
            f"{shape_text(found)}. To train this layer afresh, rename it."
        )
    )
