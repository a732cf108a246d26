"""The layers that bring a segmentation back to its image's size."""

from tests.fuzz.recipes.table import block, recipe, without_ties


def _pooled(b, x):
    """Return the largest of each 2 x 2 values, and their places."""
    window = block("pooling", kernel_size=2, stride=2)
    values, places = b.add("Pooling", [without_ties(b, x)], window, tops=2)
    b.closed.add(places)
    return [b.add("ReLU", [values])[0] if b.chance(0.5) else values, places]


@recipe("Upsample", axes=(4,), most_values=5000)
def upsample(b, kind, x, shape):
    if min(shape[2:]) > 1 and b.chance(0.4):
        b.add(kind, _pooled(b, x), block("upsample", scale=2))
    else:
        b.add(kind, [x], block("upsample", scale=b.pick(1, 2, 3)))


@recipe("Interp", axes=(4,), most_values=5000)
def interp(b, kind, x, shape):
    sizes = {"height": b.pick(1, 4, 11), "width": b.pick(1, 3, 18)}
    b.add(kind, [x], block("interp", **b.pick(sizes, {"zoom_factor": b.pick(1, 2, 3)})))


@recipe("Unpooling", axes=(4,), most_values=2000)
def unpooling(b, kind, x, shape):
    if min(shape[2:]) > 1 and b.chance(0.3):
        b.keeps_its_size = True
        sizes = {"unpool_h": shape[2], "unpool_w": shape[3]}
        b.add(kind, _pooled(b, x), block("unpooling", kernel_size=2, stride=2, **sizes))
        return
    kernel, stride = b.pick(1, 2, 3), b.pick(1, 2, 3)
    height, width = ((size - 1) * stride + b.pick(1, kernel) for size in shape[2:])
    window = {"kernel_size": kernel, "stride": stride, "unpool_h": height, "unpool_w": width}
    b.add(kind, [x], block("unpooling", unpool=b.pick("MAX", "AVE", "TILE"), **window))


@recipe("AutoCrop", axes=(4,), most_values=3000)
def auto_crop(b, kind, x, shape):
    options = block("convolution", num_output=shape[1], kernel_size=3, pad=b.pick(1, 2, 3))
    b.add(kind, [*b.add("Convolution", [x], options), x])


@recipe("MultiStageMeanfield", axes=(4,), most_values=400)
def meanfield(b, kind, x, shape):
    if shape[0] * shape[2] * shape[3] <= 40:
        widths = {"theta_alpha": b.pick(3.1, 7.3), "theta_beta": 2.7, "theta_gamma": 1.3}
        options = block("multi_stage_meanfield", num_iterations=b.pick(2, 3), **widths)
        (x,) = b.add("TanH", [x])
        b.add(kind, [x, x, b.new_input([shape[0], 3, *shape[2:]])], options)
