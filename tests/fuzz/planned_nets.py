"""Seeded random nets that are rich in what the planner fuses, lays out and turns into views."""

import math

import numpy as np

import minicaffe
from minicaffe.errors import MinicaffeError
from minicaffe.layers.activation import ReLU
from tests.fuzz.growing import GrowingNet
from tests.fuzz.recipes import FORK_KINDS
from tests.fuzz.recipes.table import block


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


class Grower(GrowingNet):
    """Tries layers with random options, and keeps those that the net accepts."""

    most_values = 20_000

    def __init__(self, seed):
        super().__init__(seed)
        shape = [self.pick(1, 1, 2, 3), self.pick(1, 3, 4, 8, 9, 20), *self.sizes()]
        self.latest = self.new_input(shape)
        self.read = set()  # no layer may work in place on these
        self.fits_references = True
        wanted = self.pick(*range(4, 20))
        moves = [move for move, weight in MOVES.items() for _ in range(weight)]
        while len(self.layers) < wanted:
            names = self.readable()
            goes_on = self.latest in names and self.chance(0.8)
            self.pick(*moves)(self, self.latest if goes_on else self.pick(*names))

    def sizes(self):
        return [1, 1] if self.chance(0.1) else [self.pick(1, 2, 4, 4, 7, 10) for _ in "hw"]

    def channels(self, x):
        return (*self.shapes[x], 1)[1]

    def axis(self, x):
        return self.pick(1, 1, 1, -1, *range(len(self.shapes[x])))

    def partner(self, x, but_axis=None):
        """Return a blob of x's shape, most likely a recent one."""

        def rest(shape):
            return len(shape), [n for i, n in enumerate(shape) if i != but_axis]

        found = [
            name for name in self.readable() if rest(self.shapes[name]) == rest(self.shapes[x])
        ]
        return self.pick(*found, *found[-3:-1] * 3)

    def wants_in_place(self, kind, bottoms):
        is_free = bottoms[0] not in {*self.read, *self.closed, *bottoms[1:]}
        return is_free and kind in FORK_KINDS and self.chance(0.4)

    def append(self, kind, bottoms, options, shapes, in_place):
        tops = super().append(kind, bottoms, options, shapes, in_place)
        self.read.update(set(bottoms) - set(tops), tops if "loss_weight" in options else ())
        self.latest = self.pick(*tops)
        return tops

    def attempt(self, kind, bottoms, options="", tops=1, in_place=0.0):
        """Return one of the tops or, if the layer does not fit, the first bottom."""
        try:
            shapes = self.top_shapes(kind, bottoms, options, tops)
        except MinicaffeError:
            return bottoms[0]
        if not all(shape and 0 < math.prod(shape) <= self.most_values for shape in shapes):
            return bottoms[0]
        is_in_place = self.chance(in_place) and bottoms[0] not in {*self.read, *bottoms[1:]}
        self.append(kind, bottoms, options, shapes, is_in_place)
        return self.latest


def convolution(g, x):
    channels = g.channels(x)
    kernel, group = g.pick(1, 1, 1, 2, 3, 3, 5), g.pick(1, 1, 1, 2, channels, channels)
    outputs = g.pick(channels, channels, channels, group, 3 * group, 10, 18, 36)
    options = {"kernel_size": kernel, "pad": kernel // 2, "group": group, "num_output": outputs}
    options |= {"stride": g.pick(1, 1, 1, 1, 2), "dilation": g.pick(*[1] * 9, 2)}
    kind = "Deconvolution" if g.chance(0.07) else "Convolution"
    x = g.attempt(kind, [x], block("convolution", **options, bias_term=g.pick("true", "false")))
    return stages(g, x) if g.chance(0.6) else x


def stages(g, x):
    in_place = g.pick(0, 0.5, 1)
    for kind in ("BatchNorm", "Scale", "Bias"):
        options = {
            "BatchNorm": block("batch_norm", eps=0.1, use_global_stats=g.pick(None, "true")),
            "Scale": block("scale", bias_term=g.pick("true", "false")),
        }
        if g.chance(0.2 if kind == "Bias" else 0.5):
            x = g.attempt(kind, [x], options.get(kind, ""), in_place=in_place)
    x = eltwise(g, x) if g.chance(0.3) else x
    return activation(g, x) if g.chance(0.7) else x


def activation(g, x):
    kind = g.pick("ReLU", "ReLU", "ReLU", "ReLU6", "PReLU", "ELU", "Sigmoid", "TanH")
    options = block("relu", negative_slope=g.pick(0, 0, 0.25, -0.5)) if kind == "ReLU" else ""
    return g.attempt(kind, [x], options, in_place=0.5)


def before_pointwise(g, x):
    x = g.pick(stages, stages, pooling, shuffle, convolution)(g, x)
    options = block("convolution", kernel_size=1, num_output=g.pick(g.channels(x), 5, 40))
    return stages(g, g.attempt("Convolution", [x], options))


def eltwise(g, x):
    bottoms = [x, *(g.partner(x) for _ in range(g.pick(1, 1, 1, 1, 2)))]
    g.random.shuffle(bottoms)
    options = g.pick(*[""] * 6, "operation: PROD", f"coeff: {[-0.5] * len(bottoms)}")
    return g.attempt("Eltwise", bottoms, f"eltwise_param {{ {options} }}", in_place=0.25)


def concat(g, x):
    axis = g.axis(x) % len(g.shapes[x])
    bottoms = [x, *(g.partner(x, axis) for _ in range(g.pick(0, 1, 1, 1, 2)))]
    g.random.shuffle(bottoms)
    return g.attempt("Concat", bottoms, block("concat", axis=axis))


def slice_(g, x):
    options = block("slice", axis=g.axis(x), slice_point=g.pick(None, 1, 1, 2, 4))
    return g.attempt("Slice", [x], options, tops=2)


def crop(g, x):
    options = block("crop", axis=g.axis(x), offset=g.pick(0, 0, 1))
    return g.attempt("Crop", [x, g.pick(*g.readable())], options)


def permute(g, x):
    order = g.random.sample(range(len(g.shapes[x])), len(g.shapes[x]))
    return g.attempt(
        "Permute", [x], block("permute", order=g.pick(order, [0, 2, 3, 1], [0, 3, 1, 2]))
    )


def reshape(g, x):
    dims = g.pick([0, -1], [0, -1, 1, 1], [0, 0, -1, 1], [0, 2, -1, 2], [0, 4, 1, -1], [0] * 4)
    if g.chance(0.3):
        x = g.attempt("Flatten", [x], block("flatten", axis=g.axis(x)))
    else:
        x = g.attempt("Reshape", [x], f"reshape_param {{ shape {{ dim: {dims} }} }}")
    return stages(g, x) if g.chance(0.5) else x


def pooling(g, x):
    if len(g.shapes[x]) != 4:
        return x
    window = {"kernel_size": g.pick(2, 3), "stride": g.pick(1, 1, 2), "pad": g.pick(0, 1)}
    window = {"global_pooling": "true"} if g.chance(0.2) else window
    return g.attempt("Pooling", [x], block("pooling", pool=g.pick("MAX", "AVE"), **window))


def shuffle(g, x):
    return g.attempt("ShuffleChannel", [x], block("shuffle_channel", group=g.pick(2, 2, 3, 4)))


def excite(g, x):
    if len(g.shapes[x]) != 4:
        return x
    factors = g.attempt("Pooling", [x], block("pooling", pool="AVE", global_pooling="true"))
    return g.attempt("Axpy", [g.attempt("Sigmoid", [factors], in_place=0.5), x, g.partner(x)])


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
    return g.attempt(kind, [x], options, tops=1 + (kind == "Split"), in_place=in_place)


def from_a_fork(g, x):
    """What comes after it may be fused into it, or ask it for another layout."""
    g.follow_recipe(g.pick(*FORK_KINDS), x)
    if g.latest in g.readable() and g.chance(0.5):
        g.pick(stages, concat, convolution)(g, g.latest)


def beyond_references(g, x):
    """Use options that the references do not know. The unplanned net is then the only judge."""
    g.fits_references = False
    x = convolution(g, x) if g.chance(0.5) else x
    stored = block("bn", eps=0.1, frozen=g.flag(), inverse_std=g.flag())
    kind, bottoms, options = g.pick(
        *[("BN", [x], stored)] * 4,
        ("Interp", [x], block("interp", shrink_factor=2, pad_beg=g.pick(0, -1))),
        ("Interp", [x, g.pick(*g.readable())], ""),
        ("Eltwise", [x], block("eltwise", coeff=0.6)),
        ("PoolingND", [x], block("pooling_nd", global_pooling="true", pool="AVE")),
    )
    x = g.attempt(kind, bottoms, options, in_place=0.5 * (kind == "BN"))
    g.pick(stages, before_pointwise, concat)(g, x)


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
    from_a_fork: 16,
    beyond_references: 2,
}

OWN_REFERENCES = {
    "Python": lambda layer, bottoms, params: ([bottoms[0] / 2], None),
    "Lifted": lambda layer, bottoms, params: ([np.where(bottoms[0] > 0, bottoms[0] + 1, 0)], None),
}
