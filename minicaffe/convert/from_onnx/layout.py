"""Converters of the operators that move or pick values."""

import itertools

import numpy as np

from minicaffe.convert.from_onnx.builder import Site, Tensor, converts
from minicaffe.convert.from_onnx.source import Shape

_MOST_RUNS = 16  # of indices, each of which takes a Slice


@converts("Reshape")
def reshape(site: Site) -> Tensor:
    sizes = site.get("shape", index=1)
    return site.reshape(site.x, site.shape, sizes.index(-1) if -1 in sizes else None)


@converts("Flatten", "Squeeze", "Unsqueeze")
def flatten(site: Site) -> Tensor:
    return site.reshape(site.x, site.shape)


@converts("Transpose")
def transpose(site: Site) -> Tensor:
    return site.permute(site.x, site.get("perm", range(site.x.ndim)[::-1]))


@converts("Concat")
def concat(site: Site) -> Tensor:
    parts = [site.blob(value) for value in site.inputs if all(value.shape)]
    return site.layer("Concat", *parts, concat_param={"axis": site.axis(0)})


@converts("Split")
def split(site: Site) -> list[Tensor]:
    axis, count = site.axis(0), len(site.node.outputs)
    sizes = site.get("split", index=1) or [-(-site.x.shape[axis] // count)] * count
    options = {"axis": axis, "slice_point": list(itertools.accumulate(sizes[:-1]))}
    return site.layers(count, "Slice", site.x, slice_param=options)


@converts("Gather")
def gather(site: Site) -> Tensor:
    x, axis = site.x, site.axis(0)
    places = site.constant(1, "indices").ravel() % x.shape[axis]
    runs = np.split(places, np.flatnonzero(np.diff(places) != 1) + 1)
    site.require(places.size and len(runs) <= _MOST_RUNS, f"for more than {_MOST_RUNS} runs")
    y, *rest = (site.part(x, axis, int(run[0]), int(run[-1]) + 1) for run in runs)
    y = site.layer("Concat", y, *rest, concat_param={"axis": axis}) if rest else y
    return site.reshape(y, site.shape)


def expanded(site: Site, x: Tensor, shape: Shape) -> Tensor:
    """Repeat a blob along each axis until it has this shape."""
    x = site.reshape(x, (1,) * (len(shape) - x.ndim) + x.shape)
    for axis, (size, wanted) in enumerate(zip(x.shape, shape)):
        if size != wanted:
            x = site.layer("Tile", x, tile_param={"axis": axis, "tiles": wanted // size})
    return x


@converts("Expand", "Tile")
def expand(site: Site) -> Tensor:
    site.constant(1, "shape")
    return expanded(site, site.x, site.shape)


@converts("DepthToSpace", "SpaceToDepth")
def rearrange(site: Site) -> Tensor:
    (images, channels, height, width), side = site.x.shape, site.get("blocksize")
    if site.node.type == "SpaceToDepth":
        shape, order = (channels, height // side, side, width // side, side), (3, 5, 1, 2, 4)
    elif site.get("mode", "DCR") == "DCR":
        shape, order = (side, side, channels // side**2, height, width), (3, 4, 1, 5, 2)
    else:
        shape, order = (channels // side**2, side, side, height, width), (1, 4, 2, 5, 3)
    blocks = site.reshape(site.x, (images, *shape))
    return site.reshape(site.permute(blocks, (0, *order)), site.shape)
