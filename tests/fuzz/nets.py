"""Seeded random nets, each with a script for `Player`: branches, in-place chains, reshapes."""

import math
from pathlib import Path

import numpy as np

import minicaffe
from minicaffe.errors import ShapeError
from minicaffe.formats.blobs import write_binaryproto
from tests.fuzz.growing import GrowingNet
from tests.fuzz.recipes import CAFFE_KINDS, FORK_KINDS, RECIPES
from tests.support.player import Player

# Caffe's own gradients are right in place only for these, and only after a layer of the second set.
IN_PLACE = {"ReLU", "PReLU", "ELU", "Sigmoid", "TanH", "Dropout", "BatchNorm", "Scale", "Bias"}
IGNORES_TOP = {"Convolution", "Deconvolution", "InnerProduct", "Pooling", "BatchNorm", "Scale"}
COMMON = ["Convolution"] * 7 + ["Pooling", "BatchNorm", "ReLU", "Eltwise", "InnerProduct"] * 2


class Builder(GrowingNet):
    """Draws from `kinds`, and from the common ones. It sees to it that the net has `needed`."""

    def __init__(self, seed, folder, kinds, needed=None):
        super().__init__(seed)
        self.folder, self.values = Path(folder), np.random.default_rng(seed)
        self.overwritable, self.is_for_caffe = None, kinds is CAFFE_KINDS
        self.new_image()
        wanted, kinds = self.pick(*range(3, 14)), [*kinds, *COMMON]
        self.grow(kinds, wanted // 2)
        while needed and not self.has(needed):
            fitting = [name for name in self.readable() if RECIPES[needed].fits(self.shapes[name])]
            shape = self.pick([2, 5], [1, 3, 4, 5], [2, 4, 3, 4])
            self.follow_recipe(needed, fitting[-1] if fitting else self.new_input(shape))
            if not self.has(needed):
                self.follow_recipe(needed, self.new_input(shape))
        self.grow(kinds, max(wanted, len(self.layers) + bool(needed)))

    def new_image(self):
        sizes = [self.pick(1, 2, 5, 8, 13, 19) for _ in range(self.pick(0, 1, 2, 2, 2, 2, 2))]
        sizes = [3, 4, 5] if self.chance(0.05) else sizes
        self.new_input([self.pick(1, 2, 3, 6), self.pick(1, 3, 4, 8, 18), *sizes])

    def grow(self, kinds, length):
        while len(self.layers) < length:
            names = self.readable() or [self.new_input([2, 3, 4, 5])]
            name = names[-1] if self.chance(0.7) else self.pick(*names)
            self.follow_recipe(self.pick(*kinds), name)

    def new_matrix(self, classes):
        path = self.folder / f"gains{len(self.layers)}.binaryproto"
        write_binaryproto(path, self.values.random((1, 1, classes, classes), np.float32))
        return path.as_posix()

    def wants_in_place(self, kind, bottoms):
        is_right = (kind in IN_PLACE and len(bottoms) == 1) or kind in FORK_KINDS
        is_free = bottoms[0] == self.overwritable and bottoms[0] not in bottoms[1:]
        return is_right and is_free and self.chance(0.7)

    def add(self, kind, bottoms, options="", tops=1):
        tops = super().add(kind, bottoms, options, tops)
        self.overwritable = tops[0] if kind in IGNORES_TOP or kind in FORK_KINDS else None
        return tops

    def text(self):
        return "force_backward: true\n" * self.is_forced() + "".join(self.layers)

    def is_forced(self):
        """Caffe aborts when it is made to run backward through these, or into their indices."""
        aborts = self.has("Threshold", "ArgMax", "Accuracy", "Embed", "BatchReindex", "Filter")
        return not (self.is_for_caffe and aborts) and not self.refuses_backward


def random_case(seed, folder, kinds=CAFFE_KINDS, needed=None):
    """Write `folder`/net.prototxt. Return the steps to play on it, and their arrays."""
    b = Builder(seed, folder, kinds, needed)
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
    varies = any(layer.traits.varies for layer in net.layers)
    for turn in range(3):
        if turn == 1 and b.chance(0.5) and not varies:  # this pass goes through held arrays
            outputs = [f"data/{name}" for name in net.outputs[:1]]
            steps.append(("hold", {"keys": [*sources, *params, *outputs]}))
        if turn == 2:
            if b.keeps_its_size or b.has("RNN", "LSTM", "LSTMUnit", "Filter", "ContrastiveLoss"):
                break  # Caffe's do not follow
            try:
                step("reshape", shapes=_other_shapes(b))
            except ShapeError:
                break
        step("set", [*sources, *(params if turn == 0 or b.chance(0.5) else [])])
        step("forward")
        step("check", kinds=["data", "param"])
        if b.has("Scale", "Parameter"):  # Caffe's may overwrite their parameters' gradients
            step("clear_param_diffs")
        if b.is_forced():
            step("set", [f"diff/{name}" for name in net.outputs if name not in b.closed])
            step("backward")
            step("check", kinds=["diff", "param_diff"], skip=[f"diff/{name}" for name in b.draws])
        elif b.is_for_caffe:  # from its losses, if any, to its parameters
            step("backward")
            step("check", kinds=["param_diff"])
    return steps, inputs


def _other_shapes(b):
    """Grow the batch, and sometimes the image, of every input that has the first one's."""
    grows = [1, 0, b.pick(0, 3), b.pick(0, 1), 0]
    return b.inputs_at([size + more for size, more in zip(b.shapes["in0"], grows)])


def _values_for(key, player, b):
    side, name, *index = key.split("/")
    if side == "data":
        return b.values_for(name, player.net.blobs, b.values)
    shape = player.array(key).shape
    values = b.values.normal(size=shape)
    if side == "param" and int(*index) in player.net.layer_dict[name].statistics:
        values = np.abs(values) + 0.5
    elif side == "param" and len(shape) > 1:
        values = values / math.sqrt(max(math.prod(shape[1:]), shape[0]))
    return np.array(values, np.float32)
