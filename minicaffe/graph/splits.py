"""Gives every reader of a blob a copy of its own, so that their gradients can be summed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

from google.protobuf import text_format

from minicaffe.errors import DefinitionError, did_you_mean
from minicaffe.graph.names import claim
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition


@dataclass
class _Top:
    """A blob as one layer leaves it. An in-place layer makes a new one of the same name."""

    layer: int
    index: int
    loss_weight: float
    readers: list[tuple[int, int]] = field(default_factory=list)  # layer, bottom index

    @property
    def uses(self) -> int:
        return len(self.readers) + bool(self.loss_weight)


def insert_splits(
    layers: list[LayerDefinition], excluded: Sequence[LayerDefinition] = ()
) -> list[LayerDefinition]:
    """Return copies of `layers` with a Split, named as in Caffe, after each top used twice.

    A loss weight counts as a use, and moves to the Split. `excluded`, the layers that the net's
    state left out, only serves to explain a missing blob.
    """
    tops: list[_Top] = []
    for layer, problem in _trace(layers, excluded, tops):
        raise DefinitionError(f"{layer.describe()}: {problem}")

    copies = [replace(layer, param=deepcopy(layer.param)) for layer in layers]
    names = Counter(name for layer in layers for name in (layer.param.name, *layer.param.top))
    splits: list[list[LayerDefinition]] = [[] for _ in layers]
    for top in tops:
        if top.uses > 1:
            splits[top.layer].append(_split(top, copies, names))
    return [layer for copy, after in zip(copies, splits) for layer in (copy, *after)]


def wiring_problems(
    layers: list[LayerDefinition], excluded: Sequence[LayerDefinition] = ()
) -> Iterator[tuple[LayerDefinition, str]]:
    """Yield every fault for which `insert_splits` would refuse these layers."""
    return _trace(layers, excluded, [])


def _trace(
    layers: list[LayerDefinition], excluded: Sequence[LayerDefinition], tops: list[_Top]
) -> Iterator[tuple[LayerDefinition, str]]:
    """Fill `tops` with every top and its readers, yielding the faults met on the way."""
    latest: dict[str, _Top] = {}
    for position, layer in enumerate(layers):
        param = layer.param
        for index, name in enumerate(param.bottom):
            if name in latest:
                latest[name].readers.append((position, index))
            else:
                yield layer, _why_unknown(name, list(latest), layers[position + 1 :], excluded)
        for index, name in enumerate(param.top):
            if name in latest:
                earlier = latest[name]
                if param.bottom[index : index + 1] != [name] or earlier.layer == position:
                    yield layer, _made_twice(name, layers[earlier.layer])
                elif earlier.uses > 1:
                    yield layer, _overwrites_shared(name, earlier, layers)
            weight = param.loss_weight[index] if index < len(param.loss_weight) else 0.0
            latest[name] = _Top(position, index, weight)
            tops.append(latest[name])


def _split(top: _Top, layers: list[LayerDefinition], names: Counter[str]) -> LayerDefinition:
    """Return the Split for `top`, and point its readers at the Split's tops."""
    producer = layers[top.layer].param
    blob = producer.top[top.index]
    name = _unused(f"{blob}_{producer.name}_{top.index}_split", names)
    split = LayerParameter(name=name, type="Split", bottom=[blob])
    split.top.extend(_unused(f"{name}_{use}", names) for use in range(top.uses))
    if producer.HasField("phase"):
        split.phase = producer.phase
    if top.loss_weight:
        split.loss_weight.extend([top.loss_weight] + [0] * len(top.readers))
        producer.loss_weight[top.index] = 0
        if not any(producer.loss_weight):
            producer.ClearField("loss_weight")
    for (reader, index), copy in zip(top.readers, split.top[-len(top.readers) :]):
        layers[reader].param.bottom[index] = copy
    return LayerDefinition(split, layers[top.layer].place)


def _unused(name: str, names: Counter[str]) -> str:
    return claim(name, names, "_v")


def _why_unknown(
    name: str,
    known: list[str],
    later: Sequence[LayerDefinition],
    excluded: Sequence[LayerDefinition],
) -> str:
    problem = f'no earlier layer has a top named "{name}", which is a bottom here.'
    for layer in excluded:
        param = layer.param
        if name in param.top and name not in param.bottom and (param.include or param.exclude):
            rules = LayerParameter(include=param.include, exclude=param.exclude)
            return (
                f"{problem} It would come from {_mention(layer)}, which is left out of this net by "
                f"its rule: {text_format.MessageToString(rules, as_one_line=True).strip()}"
            )
    for layer in later:
        if name in layer.param.top and name not in layer.param.bottom:
            return f"{problem} It comes from {_mention(layer)}, which must be moved up."
    return problem + did_you_mean(name, known)


def _made_twice(name: str, earlier: LayerDefinition) -> str:
    return (
        f'the top "{name}" is already produced by {_mention(earlier)}. Give it another name; '
        "a layer works in place only if the bottom at the same position has that name."
    )


def _overwrites_shared(name: str, top: _Top, layers: list[LayerDefinition]) -> str:
    if top.loss_weight:
        other_use = f"has a loss_weight in {_mention(layers[top.layer])}"
    else:
        other_use = f"is also read by {_mention(layers[top.readers[0][0]])}"
    return f'cannot work in place on "{name}", which {other_use}. Give the top a name of its own.'


def _mention(layer: LayerDefinition) -> str:
    return f'layer "{layer.param.name}"' + (f" ({layer.place})" if layer.place else "")
