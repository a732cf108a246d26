"""The layers for video, volumes and optical flow."""

from tests.fuzz.recipes.table import block, divisor, recipe, without_ties


def _offsets(b, shape):
    """Never near a whole number, where the slope jumps."""
    return b.new_input(
        shape, draw=lambda r, size, _: r.integers(-2, 2, size) + r.uniform(0.2, 0.8, size)
    )


def _window(b, sizes):
    kernel = [min(b.pick(1, 2, 3), size) for size in sizes]
    stride, pad = [b.pick(1, min(k, 2)) for k in kernel], [b.pick(0, k // 2) for k in kernel]
    return kernel, stride, pad


@recipe("PoolingND", axes=(3, 4, 5))
def pooling_nd(b, kind, x, shape):
    window = dict(zip(("kernel_size", "stride", "pad"), _window(b, shape[2:])))
    b.add(kind, [without_ties(b, x)], block("pooling_nd", pool=b.pick("MAX", "AVE"), **window))


@recipe("NdPooling", "NdConvolution", axes=(4, 5), most_values=5000)
def on_volumes(b, kind, x, shape):
    if len(shape) == 4:
        (x,) = b.add("Reshape", [x], "reshape_param { shape { dim: [0, 1, -1] } num_axes: 2 }")
    names = ("kernel_shape", "stride_shape", "pad_shape")
    window = {n: f"{{ dim: {dims} }}" for n, dims in zip(names, _window(b, b.shapes[x][2:]))}
    if kind == "NdPooling":
        b.add(kind, [without_ties(b, x)], block("pooling", pool=b.pick("MAX", "AVE"), **window))
    else:
        b.add(kind, [x], block("convolution", num_output=b.pick(1, 3, 9), **window))


@recipe("Correlation", axes=(4,), most_values=600)
def correlation(b, kind, x, shape):
    kernel, reach = b.pick(1, 1, 3), b.pick(0, 1, 2)
    search = {"kernel_size": kernel, "max_displacement": reach, "pad": reach + kernel // 2}
    search |= {"stride_1": b.pick(1, 2), "stride_2": b.pick(1, 2)}
    if b.chance(0.3):
        search["correlation_type"] = "SUBTRACT"
        bottoms = [without_ties(b, x), b.new_input(shape)]
    else:
        bottoms = [x, b.like(shape)]
    b.add(kind, bottoms, block("correlation", **search))


@recipe("Warp", "FlowWarp", axes=(4,), most_values=2000)
def warp(b, kind, x, shape):
    options = block("flow_warp", coordinates=b.flag()) if kind == "Warp" else ""
    b.add(kind, [x, _offsets(b, [shape[0], 2, *shape[2:]])], options)


@recipe("Grid", "ChannelNorm", "NegSquare", "ExpMax", axes=(4,))
def on_pixels(b, kind, x, shape):
    options = block("expmax", base=b.pick(None, 2), scale=b.pick(1, 0.3), shift=b.pick(0, 1))
    x = x if kind == "Grid" else without_ties(b, x)
    b.add(kind, [x], options if kind == "ExpMax" else "")


@recipe("Downsample", axes=(4,), most_values=2000)
def downsample(b, kind, x, shape):
    if min(shape[2:]) > 1:
        b.keeps_its_size = True
        height, width = (b.pick(*range(2, min(size, 6) + 1)) for size in shape[2:])
        b.add(kind, [x], block("downsample", top_height=height, top_width=width))


@recipe("Resample", axes=(4,), most_values=2000)
def resample(b, kind, x, shape):
    options = {"type": b.pick("NEAREST", "LINEAR", "CUBIC"), "antialias": b.flag()}
    height, width = b.pick(2, 5, 9), b.pick(2, 5, 9)
    if b.chance(0.5):
        b.add(kind, [x], block("resample", height=height, width=width, **options))
    else:
        model = b.like((*shape[:2], height, width))
        b.add(kind, [x, model], block("resample", **options))


@recipe("DeformableConvolution", axes=(4,), most_values=1000)
def deformable_convolution(b, kind, x, shape):
    kernel, stride, dilation = b.pick(1, 3), b.pick(1, 2), b.pick(1, 2)
    group, movers = divisor(b, shape[1]), min(divisor(b, shape[1]) for _ in range(2))
    window = {"kernel_size": kernel, "stride": stride, "pad": kernel // 2 * dilation}
    sizes = {"num_output": group * b.pick(1, 3), "group": group, "deformable_group": movers}
    options = block(
        "deformable_convolution", **window, **sizes, dilation=dilation, bias_term=b.flag()
    )
    planes = [(size - 1) // stride + 1 for size in shape[2:]]
    b.add(kind, [x, _offsets(b, [shape[0], 2 * movers * kernel**2, *planes])], options)
