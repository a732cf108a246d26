"""The forks' activations, rearrangements and normalisers, and what Caffe gained after 1.0."""

import math

from tests.fuzz.recipes.table import block, divisor, recipe, with_channels


@recipe("ReLU6", "Mish", "Insanity", "Clip", "Swish")
def activation(b, kind, x, shape):
    if kind == "ReLU6":
        (x,) = b.add("Power", [x], block("power", scale=b.pick(1, 6)))
    low = b.pick(2, 4)
    options = {
        "ReLU6": block("relu6", negative_slope=b.pick(None, 0.2)),
        "Insanity": block("insanity", lb=low, ub=4) + "phase: TEST" * (low < 4),
        "Clip": block("clip", min=b.pick(-0.7, 0.1), max=b.pick(0.3, 2)),
        "Swish": block("swish", beta=b.pick(None, 0.4)),
    }
    b.add(kind, [x], options.get(kind, ""))


@recipe("Permute", "Transpose", "Reverse", "CropCenter")
def rearrangement(b, kind, x, shape):
    order = b.random.sample(range(len(shape)), len(shape))
    margins = [b.pick(0, min((size - 1) // 2, 2)) for size in shape]
    options = {
        "Permute": block("permute", order=order[: b.pick(1, 2, 5, 5)]),
        "Transpose": block("transpose", dim=order),
        "Reverse": block("reverse", axis=order[0]),
        "CropCenter": block("crop_center", crop_size=margins),
    }
    b.add(kind, [x], options[kind])


@recipe("Flip", axes=(4,))
def flip(b, kind, x, shape):
    b.add(kind, [x], block("flip", flip_width=b.flag(), flip_height=b.flag()))


@recipe("Reorg", "Tiling", axes=(4,), most_values=3000)
def between_channels_and_planes(b, kind, x, shape):
    side = b.pick(1, 2, 2, 3)
    if shape[1] % side**2:
        x = with_channels(b, x, side**2 * b.pick(1, 2))
    reverse = "true" if shape[2] % side or shape[3] % side else b.flag()
    options = {"tile_dim": side} if kind == "Tiling" else {"stride": side, "reverse": reverse}
    b.add(kind, [x], block(kind.lower(), **options))


@recipe("ShuffleChannel", axes=(2, 3, 4, 5))
def shuffle_channel(b, kind, x, shape):
    b.add(kind, [x], block("shuffle_channel", group=divisor(b, shape[1])))


@recipe("Axpy", axes=(4,))
def axpy(b, kind, x, shape):
    b.add(kind, [b.like((*shape[:2], 1, 1)), x, b.like(shape)])


@recipe("ConvolutionDepthwise", "DepthwiseConvolution", axes=(4,))
def depthwise(b, kind, x, shape):
    kernel = b.pick(1, 3, 3, 5)
    window = {"kernel_size": kernel, "pad": kernel // 2, "stride": b.pick(1, 1, 2)}
    sizes = {"num_output": shape[1] * b.pick(1, 1, 2), "group": b.pick(None, shape[1])}
    b.add(kind, [x], block("convolution", **window, **sizes, bias_term=b.flag()))


@recipe("BN", axes=(4,))
def bn(b, kind, x, shape):
    learns = math.prod(shape) > 7 * shape[1] and b.chance(0.4)
    if learns:  # a constant plane has no stable result
        (x,) = b.add("Eltwise", [x, b.new_input(shape)])
    b.add(kind, [x], block("bn", bn_mode="LEARN" if learns else "INFERENCE"))
