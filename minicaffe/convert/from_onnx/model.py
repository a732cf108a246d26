"""Takes an ONNX model's nodes through their converters, checks the result, and writes it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe.convert import compare
from minicaffe.convert.from_onnx import windows
from minicaffe.convert.from_onnx.builder import CONVERTERS, Builder, Site, Tensor, Value
from minicaffe.convert.from_onnx.source import Axis, Node, Source
from minicaffe.errors import FileError, MinicaffeError, UsageError, shape_text
from minicaffe.formats import files, prototxt
from minicaffe.formats.files import StrPath
from minicaffe.formats.weights import write_weights
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import TEST, NetParameter

_NO_MEANING = "has no meaning in Caffe"
_SMALLEST_OUTPUT = 1e-3  # over a floor of 1, any two softmaxes of 1,000 classes might agree
_U_NET_STEP = 64  # such a net takes only multiples of its stride


def import_onnx(
    path: StrPath,
    prototxt_path: StrPath,
    weights_path: StrPath,
    *,
    shapes: Mapping[str, Sequence[int]] | None = None,
    verify: bool = True,
) -> float | None:
    """Write an ONNX model as a prototxt and its weights. `shapes` are those of inputs, by name.

    With `verify`, the net must agree with ONNX Runtime on random inputs, and the largest difference
    is returned, relative to the largest value of its output. After an error there are no new files.
    """
    source = Source(path, shapes or {})
    targets = {os.path.realpath(one) for one in (prototxt_path, weights_path)}
    if len(targets.difference(map(os.path.realpath, source.files))) != 2:
        raise UsageError(f"{source.path}: the two files to write need names of their own")
    builder = _converted(source)
    if bound := _bound_axes(source, builder):
        builder = _converted(source, bound)
    layers = builder.layers
    net = NetParameter(name=source.name, layer=[param for param, _ in layers])
    with files.atomic_path(prototxt_path) as text, files.atomic_path(weights_path) as weights:
        files.write_text(text, prototxt.net_text(prototxt.define_net(net)))
        write_weights(weights, source.name, layers, hdf5=weights.suffix.lower() == ".h5")
        return _verified(source, text, weights) if verify else None


def _bound_axes(source: Source, builder: Builder) -> list[Axis]:
    """Return the axes that the model leaves free, but whose sizes have gone into the layers.

    At another size such a net might run, and be wrong.
    """
    bound = []
    batch = [one for one in source.free_axes if not one[1]]
    rest = [one for one in source.free_axes if one[1]]
    for noun, axes, others in (
        ("batch size", batch, [source.grown(batch, 1)]),
        ("size", rest, _other_sizes(source, rest)),
    ):
        if axes and not _is_alike(builder, others):
            logger.warning(
                "%s: the net holds only for the %s that it is imported with, and refuses others. "
                "For another, import it again with --shape.",
                source.path,
                noun,
            )
            bound += axes
    return bound


def _other_sizes(source: Source, axes: Sequence[Axis]) -> list[Source]:
    """Padding and rounding depend on what a stride leaves over, so each remainder is tried."""
    windows = [n for n in source.nodes if "Pool" in n.type or "auto_pad" in n.attributes]
    longest = max((s for node in windows for s in node.attributes.get("strides", ())), default=1)
    steps = (1, -1, *range(2, min(longest - 1, _U_NET_STEP)), _U_NET_STEP)
    others = [source.grown(axes, step) for step in steps]
    last = [one for one in axes if one[1] == axes[-1][1]]
    if len(last) < len(axes):  # then the proportions can change too
        others.append(source.grown(last, _U_NET_STEP))
    return others


def _is_alike(builder: Builder, others: Sequence[Source]) -> bool:
    """Say whether the model runs at any of these sizes, and gives the same layers where it does."""
    runs = False
    for other in (one for one in others if all(map(all, one.inputs.values()))):
        try:
            if not _converted(other).is_like(builder):
                return False
        except UsageError:
            return False
        except FileError:  # nor does ONNX Runtime take this size
            continue
        runs = True
    return runs


def _converted(source: Source, bound: Sequence[Axis] = ()) -> Builder:
    try:
        constants, shapes = source.probe()
    except FileError:
        if unknown := [node for node in source.nodes if node.type not in CONVERTERS]:
            raise _refusal(source, [(node, _NO_MEANING) for node in unknown]) from None
        raise
    builder, problems = Builder(source), []
    values: dict[str, Value] = {**constants}
    blobs = {name: builder.input(name, shape) for name, shape in source.inputs.items()}
    for name, axis in bound:
        blobs[name] = builder.pinned(blobs[name], axis)
    values |= blobs
    for node in source.nodes:
        inputs = [values.get(name) for name in node.inputs]
        site = Site(builder, node, inputs, [shapes.get(name, ()) for name in node.outputs])
        try:
            results = _convert(site)
        except MinicaffeError as error:
            problems.append((node, str(error)))
            # Inputs stand in for its results, so that the later nodes are tried too.
            results = [builder.input(builder.new_name(node.name), shape) for shape in site.shapes]
        values.update(zip(node.outputs, results))
    outputs = {}
    for name in source.outputs:
        site = Site(builder, Node(name, "output", [], [], {}), [], [])
        try:
            outputs[name] = site.blob(_whole(site, values[name]))
        except MinicaffeError as error:
            problems.append((site.node, str(error)))
    if problems:
        raise _refusal(source, problems)
    builder.name_outputs(outputs)
    return builder


def _convert(site: Site) -> list[Tensor]:
    node, needed = site.node, site.builder.source.needed
    if node.type not in CONVERTERS:
        raise UsageError(_NO_MEANING)
    start = int(node.type in windows.TAKE_A_BORDER)
    site.inputs[start:] = [_whole(site, value) for value in site.inputs[start:]]
    with np.errstate(all="ignore"):
        made = CONVERTERS[node.type](site)
    results = made if isinstance(made, list) else [made]
    site.require(needed.isdisjoint(node.outputs[len(results) :]), "with more than one output")
    for name, result, shape in zip(node.outputs, results, site.shapes):
        found = f"for {shape_text(shape)}, where its layer gives {shape_text(result.shape)}"
        site.require(name not in needed or result.border or result.shape == shape, found)
    return results


def _whole(site: Site, value: Any) -> Any:
    return windows.with_border(site, value) if isinstance(value, Tensor) and value.border else value


def _refusal(source: Source, problems: Sequence[tuple[Node, str]]) -> UsageError:
    lines = [f"{source.path}: {node.describe()} {problem}" for node, problem in problems]
    return UsageError("\n".join(lines))


def _verified(source: Source, text: Path, weights: Path) -> float:
    inputs, net = source.random_inputs(), Net(text, TEST, weights=weights, keep=source.outputs)
    for name, values in inputs.items():
        net.blobs[name].data[...] = values
    ours, theirs = net.forward(source.outputs), source.run(inputs)
    gaps = {name: compare.difference(ours[name], theirs[name], _SMALLEST_OUTPUT) for name in theirs}
    worst = max(gaps, key=gaps.__getitem__)
    if gaps[worst] > compare.TOLERANCE:
        raise UsageError(
            f'{source.path}: the output "{worst}" differs from ONNX Runtime\'s by '
            f"{gaps[worst]:.3g} of its largest value, so nothing was written"
        )
    return gaps[worst]
