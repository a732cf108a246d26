"""Runs one more of the steps that were timed, on new inputs, and compares it with NumPy's."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import ndarray

from minicaffe.bench.contender import Step
from minicaffe.bench.reference import LAYERS, Backward, Layer
from minicaffe.bench.workloads import SOLVER
from minicaffe.net.net import Net

TOLERANCE = 1e-3  # of an array's largest value
Errors = Iterator[tuple[float, str]]  # each with what it is the error of
Arrays = dict[str, list[ndarray]]  # by layer


def vary_parameters(net: Net) -> None:
    """Replace the zeros and ones of a new net, which would hide faults, with values near them."""
    random = np.random.default_rng(1)
    for layer in net.layers:
        for index, blob in enumerate(layer.blobs):
            if len(blob.shape) > 1:
                blob.data[...] *= 1.3  # so that the input still shows after many ReLUs
            elif (layer.type, index) in (("Scale", 0), ("BatchNorm", 1), ("BatchNorm", 2)):
                blob.data[...] = random.uniform(0.9, 1.1, blob.shape)
            else:
                blob.data[...] = random.uniform(-0.02, 0.02, blob.shape)


def worst_error(
    net: Net, step: Step, workload: dict[str, Any], inputs: dict[str, ndarray]
) -> tuple[float, str]:
    """`step` feeds `inputs`, which change here so that a step that does nothing cannot pass."""
    inputs["data"] = 1 - inputs["data"]
    check = _training if workload["mode"] == "train" else _inference
    with np.errstate(all="ignore"):
        errors = list(check(net, step, workload["layers"], dict(inputs)))
    # The first that is wrong is the nearest to the cause.
    return next((found for found in errors if not found[0] <= TOLERANCE), max(errors))


def _inference(net: Net, step: Step, layers: list[Layer], blobs: dict[str, ndarray]) -> Errors:
    weights = _parameters(net, "data")
    step()
    for layer in layers:
        _forward(layer, blobs, weights)
        if layer in layers[-2:]:  # the scores, and their Softmax
            yield _compare(net, layer["top"][0], blobs)


def _training(net: Net, step: Step, layers: list[Layer], blobs: dict[str, ndarray]) -> Errors:
    weights, last_moves = _parameters(net, "data"), _parameters(net, "diff")
    step()
    last_writers, backwards = {layer["top"][0]: layer for layer in layers}, []
    for layer in layers:
        backwards.append(_forward(layer, blobs, weights))
        if last_writers[name := layer["top"][0]] is layer:
            yield _compare(net, name, blobs)
    diffs = {layers[-1]["top"][0]: np.ones((), np.float32)}
    for layer in reversed(layers):
        backward, name = backwards.pop(), layer["name"]
        assert backward
        gradients = backward(diffs.pop(layer["top"][0]))
        for bottom, gradient in zip(layer["bottom"], gradients):
            diffs[bottom] = diffs.get(bottom, 0) + gradient
        if learnt := gradients[len(layer["bottom"]) :]:
            yield from _update(net, name, learnt, weights[name], last_moves[name])


def _update(
    net: Net, name: str, gradients: list[ndarray], before: list[ndarray], last_moves: list[ndarray]
) -> Errors:
    """After a step, a parameter's diff is how far it has moved, as in Caffe."""
    # Before a BatchNorm a gradient may cancel to nothing, so its layer's largest is the measure.
    scale = SOLVER["base_lr"] * max(np.abs(gradient).max() for gradient in gradients)
    for blob, gradient, weights, last_move in zip(net.params[name], gradients, before, last_moves):
        push = SOLVER["base_lr"] * (gradient + SOLVER["weight_decay"] * weights)
        move = SOLVER["momentum"] * last_move + push
        yield np.abs(blob.diff - move).max() / scale, f'the gradient of "{name}"'
        beyond_rounding = np.abs(blob.data - (weights - blob.diff)) - np.spacing(np.abs(weights))
        yield beyond_rounding.max() / scale, f'the update of "{name}"'


def _forward(layer: Layer, blobs: dict[str, ndarray], weights: Arrays) -> Backward | None:
    arguments = [*(blobs[name] for name in layer["bottom"]), *weights.get(layer["name"], [])]
    blobs[layer["top"][0]], backward = LAYERS[layer["type"]](layer, *arguments)
    return backward


def _parameters(net: Net, side: str) -> Arrays:
    return {name: [getattr(b, side).copy() for b in blobs] for name, blobs in net.params.items()}


def _compare(net: Net, name: str, blobs: dict[str, ndarray]) -> tuple[float, str]:
    """Check a blob, and have the reference go on from the device's values.

    Else rounding would grow in a Softmax, and decide some ReLUs and maxima, and so whole gradients.
    """
    found, known = net.blobs[name].data, blobs[name]
    error = np.abs(found - known).max() / np.abs(known).max()
    known[...] = found
    return error, f'blob "{name}"'
