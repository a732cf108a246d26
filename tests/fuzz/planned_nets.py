"""Seeded random nets that are rich in what the planner fuses, lays out and turns into views."""

import math
import random

import numpy as np

import minicaffe
from minicaffe.errors import MinicaffeError
from minicaffe.layers.activation import ReLU
from tests.fuzz.recipes import block
from tests.support.nets import input_layer, make_net

MOST_VALUES = 20_000


class Halve(minicaffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(bottom[0].shape)

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data / 2

    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] = top[0].diff / 2


class Lifted(ReLU):
    """A plugin that inherits an epilogue which no longer describes it."""

    def forward(self, bottom, top):
        top[0].data[...] = np.where(bottom[0].data > 0, bottom[0].data + 1, 0)


class Grower:
    """Tries layers with random options, and keeps those that the net accepts."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        shape = [self.pick(1, 1, 2, 3), self.pick(1, 3, 4, 8, 9, 20), *self.sizes()]
        self.layers, self.shapes, self.latest = [input_layer("x", shape)], {"x": (*shape,)}, "x"
        self.read = set()  # no layer may work in place on these
        wanted = self.pick(*range(4, 20))
        moves = [move for move, weight in MOVES.items() for _ in range(weight)]
        while len(self.layers) < wanted:
            self.pick(*moves)(self, self.latest if self.chance(0.8) else self.pick(*self.shapes))

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def sizes(self):
        return [1, 1] if self.chance(0.1) else [self.pick(1, 2, 4, 4, 7, 10) for _ in "hw"]

    def channels(self, x):
        return (*self.shapes[x], 1)[1]

    def axis(self, x):
        return self.pick(1, 1, 1, -1, *range(len(self.shapes[x])))

    def like(self, x, but_axis=None):
        """Return a blob of x's shape, most likely a recent one."""

        def rest(shape):
            return len(shape), [n for i, n in enumerate(shape) if i != but_axis]

        found = [name for name, shape in self.shapes.items() if rest(shape) == rest(self.shapes[x])]
        return self.pick(*found, *found[-3:-1] * 3)

    def add(self, kind, bottoms, options="", tops=1, in_place=0.0):
        """Return the last top or, if the layer does not fit, the first bottom."""
        name = f"{kind}{len(self.layers)}"
        is_in_place = self.chance(in_place) and bottoms[0] not in self.read
        tops = bottoms[:1] if is_in_place else [f"{name}_{i}" for i in range(tops)]
        blobs = [*(f'bottom: "{blob}"' for blob in bottoms), *(f'top: "{blob}"' for blob in tops)]
        layer = f'layer {{ name: "{name}" type: "{kind}" {" ".join(blobs)} {options} }}\n'
        inputs = "".join(input_layer(blob, self.shapes[blob]) for blob in dict.fromkeys(bottoms))
        try:
            shapes = {top: make_net(inputs + layer).blobs[top].shape for top in tops}
        except MinicaffeError:
            return bottoms[0]
        if not all(shape and 0 < math.prod(shape) <= MOST_VALUES for shape in shapes.values()):
            return bottoms[0]
        self.layers.append(layer)
        self.shapes.update(shapes)
        self.read.update(set(bottoms) - set(tops), tops if "loss_weight" in options else ())
        self.latest = self.pick(*tops)
        return self.latest


def convolution(g, x):
    channels = g.channels(x)
    kernel, group = g.pick(1, 1, 1, 2, 3, 3, 5), g.pick(1, 1, 1, 2, channels, channels)
    outputs = g.pick(channels, channels, channels, group, 3 * group, 10, 18, 36)
    options = {"kernel_size": kernel, "pad": kernel // 2, "group": group, "num_output": outputs}
    options |= {"stride": g.pick(1, 1, 1, 1, 2), "dilation": g.pick(*[1] * 9, 2)}
    kind = "Deconvolution" if g.chance(0.07) else "Convolution"
    x = g.add(kind, [x], block("convolution", **options, bias_term=g.pick("true", "false")))
    return stages(g, x) if g.chance(0.6) else x


def stages(g, x):
    in_place = g.pick(0, 0.5, 1)
    for kind in ("BatchNorm", "Scale", "Bias"):
        options = {
            "BatchNorm": block("batch_norm", eps=0.1, use_global_stats=g.pick(None, "true")),
            "Scale": block("scale", bias_term=g.pick("true", "false")),
        }
        if g.chance(0.2 if kind == "Bias" else 0.5):
            x = g.add(kind, [x], options.get(kind, ""), in_place=in_place)
    x = eltwise(g, x) if g.chance(0.3) else x
    return activation(g, x) if g.chance(0.7) else x


def activation(g, x):
    kind = g.pick("ReLU", "ReLU", "ReLU", "ReLU6", "PReLU", "ELU", "Sigmoid", "TanH")
    options = block("relu", negative_slope=g.pick(0, 0, 0.25, -0.5)) if kind == "ReLU" else ""
    return g.add(kind, [x], options, in_place=0.5)


def before_pointwise(g, x):
    x = g.pick(stages, stages, pooling, shuffle, convolution)(g, x)
    options = block("convolution", kernel_size=1, num_output=g.pick(g.channels(x), 5, 40))
    return stages(g, g.add("Convolution", [x], options))


def eltwise(g, x):
    bottoms = [x, *(g.like(x) for _ in range(g.pick(1, 1, 1, 1, 2)))]
    g.random.shuffle(bottoms)
    options = g.pick(*[""] * 6, "operation: PROD", f"coeff: {[-0.5] * len(bottoms)}")
    return g.add("Eltwise", bottoms, f"eltwise_param {{ {options} }}", in_place=0.25)


def concat(g, x):
    axis = g.axis(x) % len(g.shapes[x])
    bottoms = [x, *(g.like(x, axis) for _ in range(g.pick(0, 1, 1, 1, 2)))]
    g.random.shuffle(bottoms)
    return g.add("Concat", bottoms, block("concat", axis=axis))


def slice_(g, x):
    options = block("slice", axis=g.axis(x), slice_point=g.pick(None, 1, 1, 2, 4))
    return g.add("Slice", [x], options, tops=2)


def crop(g, x):
    options = block("crop", axis=g.axis(x), offset=g.pick(0, 0, 1))
    return g.add("Crop", [x, g.pick(*g.shapes)], options)


def permute(g, x):
    order = g.random.sample(range(len(g.shapes[x])), len(g.shapes[x]))
    return g.add("Permute", [x], block("permute", order=g.pick(order, [0, 2, 3, 1], [0, 3, 1, 2])))


def reshape(g, x):
    dims = g.pick([0, -1], [0, -1, 1, 1], [0, 0, -1, 1], [0, 2, -1, 2], [0, 4, 1, -1], [0] * 4)
    if g.chance(0.3):
        x = g.add("Flatten", [x], block("flatten", axis=g.axis(x)))
    else:
        x = g.add("Reshape", [x], f"reshape_param {{ shape {{ dim: {dims} }} }}")
    return stages(g, x) if g.chance(0.5) else x


def pooling(g, x):
    window = {"kernel_size": g.pick(2, 3), "stride": g.pick(1, 1, 2), "pad": g.pick(0, 1)}
    window = {"global_pooling": "true"} if g.chance(0.2) else window
    return g.add("Pooling", [x], block("pooling", pool=g.pick("MAX", "AVE"), **window))


def shuffle(g, x):
    return g.add("ShuffleChannel", [x], block("shuffle_channel", group=g.pick(2, 2, 3, 4)))


def excite(g, x):
    factors = g.add("Pooling", [x], block("pooling", pool="AVE", global_pooling="true"))
    return g.add("Axpy", [g.add("Sigmoid", [factors], in_place=0.5), x, g.like(x)])


def other(g, x):
    kind, options, in_place = g.pick(
        ("Split", "", 0),
        ("LRN", block("lrn", local_size=g.pick(3, 5), alpha=0.4, beta=g.pick(0.75, 0.5)), 0.2),
        ("Upsample", block("upsample", scale=2), 0),
        ("Normalize", block("norm", across_spatial=g.pick("true", "false"), eps=0.1), 0.3),
        ("Dropout", "", 0.5),
        ("Softmax", block("softmax", axis=g.axis(x)), 0.3),
        ("InnerProduct", block("inner_product", num_output=g.pick(4, 9)), 0),
        ("Python", block("python", module=f'"{__name__}"', layer='"Halve"'), 0.5),
        ("Lifted", "", 0.5),
        ("TanH", "loss_weight: 0.5 propagate_down: false", 0),
    )
    return g.add(kind, [x], options, tops=1 + (kind == "Split"), in_place=in_place)


MOVES = {
    convolution: 8,
    stages: 3,
    before_pointwise: 4,
    eltwise: 2,
    concat: 5,
    slice_: 3,
    crop: 2,
    permute: 2,
    reshape: 2,
    pooling: 2,
    shuffle: 1,
    excite: 1,
    other: 7,
}


def _shuffled(layer, x):
    groups, (images, channels, *rest) = layer.shuffle_channel_param.group, x.shape
    return x.reshape(images, groups, channels // groups, *rest).swapaxes(1, 2).reshape(x.shape)


def _normalised(layer, x, scale):
    axes = tuple(range(1, x.ndim)) if layer.norm_param.across_spatial else 1
    return scale * x / np.sqrt(np.sum(x * x, axes, keepdims=True) + layer.norm_param.eps)


def _permuted(layer, x):
    order = list(layer.permute_param.order)
    return x.transpose(*order, *(axis for axis in range(x.ndim) if axis not in order))


# The forward pass, as these nets use it, of the types that have no reference.
FORMULAS = {
    "Permute": _permuted,
    "ShuffleChannel": _shuffled,
    "Normalize": _normalised,
    "ReLU6": lambda layer, x: x.clip(0, 6),
    "Upsample": lambda layer, x: x.repeat(2, 2).repeat(2, 3),
    "Axpy": lambda layer, a, x, y: a.reshape(*x.shape[:2], *[1] * (x.ndim - 2)) * x + y,
    "Python": lambda layer, x: x / 2,
    "Lifted": lambda layer, x: np.where(x > 0, x + 1, 0),
}
