"""Converters of the layers that move, pick or supply values."""

import math

import numpy as np

from minicaffe.convert.onnx.graph import END, FLOAT, INT64, Operand, Site, converts


@converts("Split")
def split(site: Site) -> list[Operand]:
    return [site.x] * len(site.top)


@converts("Reshape", "Flatten")
def reshape(site: Site) -> list[Operand]:
    return [site.as_top(site.x)]


@converts("Concat")
def concat(site: Site) -> list[Operand]:
    squeezed = site.layer.squeezed
    parts = [site.op("Squeeze", x, [-2]) if i in squeezed else x for i, x in enumerate(site.bottom)]
    return [site.op("Concat", *parts, axis=site.layer.axis)]


@converts("Slice")
def slice_(site: Site) -> list[Operand]:
    axis = site.layer.axis
    has_points = bool(site.layer.param.slice_param.slice_point)
    sizes = [[top.size(axis) for top in site.top]] if has_points else []
    return [*site.ops(len(site.top), "Split", site.x, *sizes, axis=axis)]


@converts("Crop", "AutoCrop", "CropCenter")
def crop(site: Site) -> list[Operand]:
    y: Operand = site.x
    top = site.top[0]
    for axis, part in enumerate(site.layer.window):
        if top.shape[axis] != site.x.shape[axis] or (axis in top.varying) != (
            axis in site.x.varying
        ):
            y = site.slice(y, axis, part.start, part.start + top.size(axis))
    return [y]


@converts("Tile")
def tile(site: Site) -> list[Operand]:
    repeats = [1] * len(site.x.shape)
    repeats[site.layer.axis] = site.layer.param.tile_param.tiles
    return [site.op("Tile", site.x, repeats)]


@converts("Permute", "Transpose")
def permute(site: Site) -> list[Operand]:
    return [site.op("Transpose", site.x, perm=site.layer.order) if site.x.shape else site.x]


@converts("Reverse", "Flip")
def reverse(site: Site) -> list[Operand]:
    axes = site.layer.axes
    back, to_start = [-1] * len(axes), [-END - 1] * len(axes)
    return [site.op("Slice", site.x, back, to_start, axes, back) if axes else site.x]


@converts("Reorg", "Tiling")
def reorg(site: Site) -> list[Operand]:
    layer = site.layer
    if layer.spreads:
        mode = "DCR" if layer.type == "Reorg" else "CRD"
        return [site.op("DepthToSpace", site.x, blocksize=layer.side, mode=mode)]
    channels, height, width = site.x.sizes(1)
    wide = (channels // layer.side**2, height * layer.side, width * layer.side)
    deep = site.op("SpaceToDepth", site.reshape(site.x, 0, *wide), blocksize=layer.side)
    return [site.reshape(deep, 0, *site.top[0].sizes(1))]


@converts("ShuffleChannel")
def shuffle_channel(site: Site) -> list[Operand]:
    groups = site.layer.groups
    grouped = site.reshape(site.x, 0, groups, site.x.size(1) // groups, -1)
    return [site.as_top(site.op("Transpose", grouped, perm=[0, 2, 1, 3]))]


@converts("Im2col")
def im2col(site: Site) -> list[Operand]:
    """A convolution with a filter for each channel and tap, which is 1 at that tap."""
    channels, *sizes = site.x.sizes(site.layer.axis)
    site.require(sizes, "with no axis to slide along")
    kernel, stride, pad, dilation = site.layer.window
    filters = np.tile(np.eye(math.prod(kernel)), (channels, 1)).reshape(-1, 1, *kernel)
    window = {"kernel_shape": kernel, "strides": stride, "pads": pad * 2, "dilations": dilation}
    images = site.reshape(site.x, -1, channels, *sizes)
    return [site.as_top(site.op("Conv", images, filters, group=channels, **window))]


@converts("BatchReindex")
def batch_reindex(site: Site) -> list[Operand]:
    return [site.op("Gather", site.x, site.op("Cast", site.bottom[1], to=INT64))]


@converts("Filter")
def filter_(site: Site) -> list[Operand]:
    *blobs, selector = site.bottom
    chosen = site.reshape(site.op("NonZero", site.reshape(selector, -1)), -1)
    return [site.op("Gather", blob, chosen) for blob in blobs]


@converts("ArgMax")
def argmax(site: Site) -> list[Operand]:
    layer, has_axis = site.layer, site.layer.axis is not None
    axis = layer.axis if has_axis else 1
    x = site.x if has_axis else site.op("Flatten", site.x)
    last = (site.x.size(axis) if has_axis else math.prod(site.x.sizes(1))) - 1
    # Of equal values Caffe ranks the later first, and ONNX the earlier.
    backwards = site.op("Gather", x, np.arange(last, -1, -1), axis=axis)
    values, from_end = site.ops(2, "TopK", backwards, [layer.k], axis=axis)
    places = site.op("Cast", site.op("Sub", last, from_end), to=FLOAT)
    if has_axis:
        return [values if layer.gives_values else places]
    return [site.as_top(site.op("Concat", places, *[values] * layer.gives_values, axis=1))]


@converts("Parameter")
def parameter(site: Site) -> list[Operand]:
    return [site.weights[0]]


@converts("DummyData")
def dummy_data(site: Site) -> list[Operand]:
    site.require(site.layer.is_constant, "with a random filler")
    return [np.full(top.shape, one.value) for top, one in zip(site.top, site.layer.top_fillers)]
