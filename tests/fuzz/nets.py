"""Seeded random nets, each with a script for `Player`: branches, in-place chains, reshapes."""

import math
import random
from pathlib import Path

import numpy as np

import minicaffe
from minicaffe.errors import ShapeError
from minicaffe.formats.blobs import write_binaryproto
from tests.fuzz.recipes import RECIPES
from tests.support.nets import input_layer, make_net
from tests.support.player import Player

MOST_VALUES = 30_000  # a larger blob is left as an output
# Caffe's own gradients are right in place only for these, and only after a layer of the second set.
IN_PLACE = {"ReLU", "PReLU", "ELU", "Sigmoid", "TanH", "Dropout", "BatchNorm", "Scale", "Bias"}
IGNORES_TOP = {"Convolution", "Deconvolution", "InnerProduct", "Pooling", "BatchNorm", "Scale"}
COMMON = ["Convolution"] * 7 + ["Pooling", "BatchNorm", "ReLU", "Eltwise", "InnerProduct"] * 2


class Builder:
    def __init__(self, seed, folder, kinds):
        self.random, self.folder = random.Random(seed), Path(folder)
        self.values = np.random.default_rng(seed)
        self.layers, self.shapes, self.classes = [], {}, {}
        self.closed = set()  # blobs that no later layer may read
        self.overwritable = None
        sizes = [self.pick(1, 2, 5, 8, 13, 19) for _ in range(self.pick(0, 1, 2, 2, 2, 2, 2))]
        sizes = [3, 4, 5] if self.chance(0.05) else sizes
        self.new_input([self.pick(1, 2, 3, 6), self.pick(1, 3, 4, 8, 18), *sizes])
        wanted, kinds = self.pick(*range(3, 14)), [*kinds, *COMMON]
        while len(self.layers) < wanted:
            names = self.readable() or [self.new_input([2, 3, 4, 5])]
            name, kind = names[-1] if self.chance(0.7) else self.pick(*names), self.pick(*kinds)
            function, axes = RECIPES[kind]
            if axes is None or len(self.shapes[name]) in axes:
                function(self, kind, name, self.shapes[name])

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def flag(self):
        return self.pick("true", "false")

    def readable(self):
        fits = (name for name, shape in self.shapes.items() if 0 < math.prod(shape) <= MOST_VALUES)
        return [name for name in fits if self.shapes[name] and name not in self.closed]

    def like(self, shape, but=None):
        """Return a blob of this shape: an existing one, which makes a branch, or a new input."""
        found = [name for name in self.readable() if self.shapes[name] == shape and name != but]
        return self.pick(*found) if found and self.chance(0.8) else self.new_input(shape)

    def new_input(self, shape, classes=None):
        name = f"in{len(self.layers)}"
        self.layers.append(input_layer(name, shape))
        self.shapes[name] = tuple(shape)
        if classes:
            self.classes[name] = classes
            self.closed.add(name)
        return name

    def new_matrix(self, classes):
        path = self.folder / f"gains{len(self.layers)}.binaryproto"
        write_binaryproto(path, self.values.random((1, 1, classes, classes), np.float32))
        return path.as_posix()

    def add(self, kind, bottoms, options="", tops=1):
        name = f"{kind}{len(self.layers)}"
        in_place = kind in IN_PLACE and bottoms == [self.overwritable] and self.chance(0.7)
        tops = bottoms if in_place else [f"{name}_{index}" for index in range(tops)]
        blobs = [*(f'bottom: "{blob}"' for blob in bottoms), *(f'top: "{blob}"' for blob in tops)]
        if kind.endswith("Loss"):
            options += f" loss_weight: {self.pick(1, 0.5, 2)}"
        self.layers.append(
            f'layer {{ name: "{name}" type: "{kind}" {" ".join(blobs)} {options} }}\n'
        )
        blobs = make_net(self.text()).blobs
        self.shapes.update((top, tuple(blobs[top].shape)) for top in tops)
        self.overwritable = tops[0] if kind in IGNORES_TOP else None
        if kind in ("Threshold", "ArgMax", "Accuracy"):
            self.closed.update(tops)
        return tops

    def text(self):
        return "force_backward: true\n" * self.runs_backward() + "".join(self.layers)

    def has(self, *kinds):
        return any(f'"{kind}"' in layer for kind in kinds for layer in self.layers)

    def runs_backward(self):
        """Caffe aborts when it is made to run backward through these, or into their indices."""
        return not self.has("Threshold", "ArgMax", "Accuracy", "Embed", "BatchReindex", "Filter")


def random_case(seed, folder, kinds=RECIPES):
    """Write `folder`/net.prototxt. Return the steps to play on it, and their arrays."""
    b = Builder(seed, folder, kinds)
    path = Path(folder, "net.prototxt")
    path.write_text(b.text())
    player, steps, inputs = Player(minicaffe, path), [], {}

    def step(name, keys=(), **options):
        arrays = {key: _values_for(key, player, b) for key in keys}
        if name in ("net", "reshape"):
            player.take_step(name, options, arrays)
        steps.append((name, options))
        inputs.update((f"{len(steps)}/{key}", values) for key, values in arrays.items())

    step("net", phase=b.pick("TRAIN", "TEST"))
    net, params = player.net, player.keys("param")
    sources = [f"data/{name}" for name in net.inputs]
    for turn in range(3):
        if (
            turn == 1 and b.chance(0.5) and not b.has("Filter")
        ):  # the second pass writes and reads through held arrays
            steps.append(
                (
                    "hold",
                    {"keys": [*sources, *params, *(f"data/{name}" for name in net.outputs[:1])]},
                )
            )
        if turn == 2:
            if b.has("RNN", "LSTM", "Filter", "ContrastiveLoss"):  # Caffe's do not follow
                break
            try:
                step("reshape", shapes=_other_shapes(b))
            except ShapeError:
                break
        step("set", [*sources, *(params if turn == 0 or b.chance(0.5) else [])])
        step("forward")
        step("check", kinds=["data", "param"])
        if b.runs_backward():
            if b.has("Scale"):  # Caffe's overwrites the gradient of factors as large as its bottom
                step("clear_param_diffs")
            step("set", [f"diff/{name}" for name in net.outputs if "Loss" not in name])
            step("backward")
            step("check", kinds=["diff", "param_diff"], skip=[f"diff/{name}" for name in b.classes])
    return steps, inputs


def _other_shapes(b):
    """Grow the batch, and sometimes the image, of every input that has the first one's."""
    first, grows = b.shapes["in0"], [1, 0, b.pick(0, 3), b.pick(0, 1), 0]
    return {
        name: [
            size + grows[axis] * (first[axis : axis + 1] == (size,)) for axis, size in enumerate(s)
        ]
        for name, s in b.shapes.items()
        if name.startswith("in") and len(s) <= 5
    }


def _values_for(key, player, b):
    shape, name = player.array(key).shape, key.split("/")[1]
    values = b.values.normal(size=shape)
    if key.startswith("data/") and name in b.classes:
        values = b.values.integers(b.classes[name], size=shape)
    elif key.startswith("param/BatchNorm"):
        values = np.abs(values) + 0.5
    elif key.startswith("param/") and len(shape) > 1:
        values = values / math.sqrt(max(math.prod(shape[1:]), shape[0]))
    return np.array(values, np.float32)
