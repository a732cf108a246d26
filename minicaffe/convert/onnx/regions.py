"""Converters of the layers that take features from regions, whose number may vary.

Each works out its edges in the same steps as its layer, as other rounding could move one by a cell.
"""

import math
from collections.abc import Iterator

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, INT64, Operand, Site, converts


@converts("ROIPooling")
def roi_pooling(site: Site) -> list[Operand]:
    rois = _rows(site)
    if site.layer.pad_ratio:
        image, (y1, y2), (x1, x2) = _corners(site)
        rois = site.op("Concat", image, x1, y1, x2, y2, axis=1)
    options = {"pooled_shape": site.layer.grid, "spatial_scale": float(site.layer.scale)}
    return [site.op("MaxRoiPool", site.x, rois, **options)]


@converts("PSROIPooling")
def psroi_pooling(site: Site) -> list[Operand]:
    """Multiply by weights that average each bin's columns, and then by those for its rows."""
    side, outputs, (height, width) = site.layer.grid[0], site.layer.outputs, site.x.sizes(2)
    image, rows, columns = _corners(site)
    down, across = _bin_weights(site, rows, height), _bin_weights(site, columns, width)
    # The images lie side by side, and a region has weights of 0 on all but its own.
    is_own = site.op("Cast", site.op("Equal", image, site.positions(site.x, 0)), to=FLOAT)
    across = site.op("Mul", site.op("Unsqueeze", across, [2]), site.op("Unsqueeze", is_own, [2]))
    wide = site.op("Mul", site.slice(site.op("Shape", site.x), 0, 0, 1), [width])
    across = site.op("Reshape", across, site.op("Concat", [side, -1], wide, axis=0))
    x = site.reshape(site.x, -1, outputs * side, side, height, width)
    x = site.op("Transpose", x, perm=[2, 0, 4, 1, 3])
    means = site.op("MatMul", across, site.reshape(x, side, -1, outputs * side * height))
    means = site.reshape(means, side, -1, outputs, side, height)
    down = site.op("Unsqueeze", site.op("Transpose", down, perm=[1, 0, 2]), [1])
    means = site.op("ReduceSum", site.op("Mul", means, down), [4], keepdims=0)
    return [site.op("Transpose", means, perm=[1, 2, 3, 0])]


def _bin_weights(site: Site, ends: list[str], size: int) -> str:
    """Return each cell's share of each bin along an axis, as bins x regions x cells."""
    count, scale = site.layer.grid[0], site.layer.scale
    first, last = (_rounded(site, end) for end in ends)
    start, end = site.affine(first, scale), site.affine(site.op("Add", last, 1.0), scale)
    step = site.op("Div", site.op("Max", site.op("Sub", end, start), 0.1), float(count))
    steps, cells = np.arange(count, dtype=float)[:, None, None], np.arange(size, dtype=float)
    low, high = (site.op("Add", start, site.op("Mul", step, steps + more)) for more in (0, 1))
    is_after = site.op("GreaterOrEqual", cells, site.op("Floor", low))
    inside = site.op("Cast", site.op("And", is_after, site.op("Less", cells, high)), to=FLOAT)
    return site.op("Div", inside, site.op("Max", site.op("ReduceSum", inside, [2]), 1.0))


@converts("ROIAlign")
def roi_align(site: Site) -> list[Operand]:
    image, *axes = _corners(site)
    points = []
    for ends, count in zip(axes, site.layer.grid):
        first, last = (site.affine(end, site.layer.scale, -0.5) for end in ends)
        spaced = _spaced(site, first, site.op("Sub", last, first), count, count + 1)
        points.append(site.op("Where", site.op("Greater", last, first), spaced, -1.0))
    return [_sampled(site, image, *points)]


@converts("ROIWarping")
def roi_warping(site: Site) -> list[Operand]:
    image, *axes = _corners(site)
    points = []
    for ends, count in zip(axes, site.layer.grid):
        first, last = (_rounded(site, site.affine(end, site.layer.scale)) for end in ends)
        length = site.op("Relu", site.op("Sub", last, first))
        points.append(_spaced(site, first, length, count, count))
    return [_sampled(site, image, *points)]


@converts("MaskResize")
def mask_resize(site: Site) -> list[Operand]:
    y: Operand = site.x
    sizes = site.x.sizes(2)
    for axis, shape, size, points in zip(
        (2, 3), ((-1, 1), (-1,)), sizes, site.layer.points(*sizes)
    ):
        terms = [
            site.op("Mul", site.op("Gather", y, cells, axis=axis), site.reshape(weights, *shape))
            for cells, weights in _neighbours(site, points, size)
        ]
        y = site.op("Add", *terms)
    return [y]


@converts("MaskPooling")
def mask_pooling(site: Site) -> list[Operand]:
    return [site.op("Mul", *site.bottom)]


def _rows(site: Site) -> str:
    site.require(math.prod(site.bottom[1].shape[1:]) == 5, "unless regions have 5 values each")
    return site.reshape(site.bottom[1], -1, 5)


def _corners(site: Site) -> tuple[str, list[str], list[str]]:
    """Return the regions' images, their first and last y, and the same in x, each as a column."""
    rows = _rows(site)
    image, x1, y1, x2, y2 = (site.slice(rows, 1, index, index + 1) for index in range(5))
    axes = [y1, y2], [x1, x2]
    for ends in axes if site.layer.pad_ratio else ():
        length = site.op("Add", site.op("Sub", ends[1], ends[0]), 1.0)
        margin = site.op("Mul", length, site.layer.pad_ratio)
        ends[:] = site.op("Sub", ends[0], margin), site.op("Add", ends[1], margin)
    return image, *axes


def _rounded(site: Site, x: Operand) -> str:
    """Send halves away from zero. ONNX's Round sends them to the even number."""
    size = site.op("Abs", x)
    whole = site.op("Floor", size)
    carry = site.op("Cast", site.op("GreaterOrEqual", site.op("Sub", size, whole), 0.5), to=FLOAT)
    return site.op("Mul", site.op("Sign", x), site.op("Add", whole, carry))


def _spaced(site: Site, first: Operand, length: str, parts: int, count: int) -> str:
    steps = site.op("Mul", length, np.arange(count, dtype=float))
    return site.op("Add", first, site.op("Div", steps, float(parts)))


def _neighbours(site: Site, points: Operand, size: int) -> Iterator[tuple[str, str]]:
    """Yield the cell before each point with its weight, and then the cell after it."""
    bounds = site.op("GreaterOrEqual", points, -0.5), site.op("LessOrEqual", points, size - 0.5)
    is_inside = site.op("And", *bounds)
    points = site.op("Where", is_inside, site.clip(points, 0.0, size - 1.0), 0.0)
    low = site.op("Floor", points)
    along, high = site.op("Sub", points, low), site.op("Ceil", points)
    yield (
        site.op("Cast", low, to=INT64),
        site.op("Sub", site.op("Cast", is_inside, to=FLOAT), along),
    )
    yield site.op("Cast", high, to=INT64), along


def _sampled(site: Site, image: str, rows: str, columns: str) -> str:
    channels, height, width = site.x.sizes(1)
    pixels = site.reshape(site.op("Transpose", site.x, perm=[0, 2, 3, 1]), -1, channels)
    first_row = site.op("Unsqueeze", site.op("Mul", site.op("Cast", image, to=INT64), height), [2])
    sides, terms = list(_neighbours(site, site.op("Unsqueeze", columns, [1]), width)), []
    for row, down in _neighbours(site, site.op("Unsqueeze", rows, [2]), height):
        start = site.op("Mul", site.op("Add", first_row, row), width)
        for column, across in sides:
            weights = site.op("Unsqueeze", site.op("Mul", down, across), [3])
            values = site.op("Gather", pixels, site.op("Add", start, column))
            terms.append(site.op("Mul", values, weights))
    return site.op("Transpose", site.op("Sum", *terms), perm=[0, 3, 1, 2])
