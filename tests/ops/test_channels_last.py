"""The CPU's kernels for channels-last views against float64, as parts of wider blobs."""

import itertools
import math

import numpy as np
import pytest

from minicaffe.device import View, current
from minicaffe.ops import conv, lrn_pixels_cpu, rearrange
from minicaffe.ops.channelwise_cpu import Channelwise, Kind, Prologue
from minicaffe.ops.conv import pixels_cpu
from minicaffe.ops.epilogue import Curve, Epilogue
from minicaffe.ops.gemm.tile_cpu import current_tiling
from minicaffe.plan.traits import Layout
from tests.ops.test_conv import geometry, random_geometry, reference
from tests.support.nets import assert_close, normal

pytestmark = pytest.mark.parametrize("family", ["cpu8", "cpu16"], indirect=True)

CURVES = {
    "none": ({}, lambda v, slopes: v),
    "relu": ({"slope": 0}, lambda v, slopes: v.clip(0)),
    "relu6": ({"slope": 0, "ceiling": 0.5}, lambda v, slopes: v.clip(0, 0.5)),
    "leaky": ({"slope": -0.3}, lambda v, slopes: np.where(v > 0, v, -0.3 * v)),
    "prelu": ({}, lambda v, slopes: np.where(v > 0, v, slopes * v)),
    "sigmoid": ({"curve": Curve.SIGMOID}, lambda v, slopes: 1 / (1 + np.exp(-v))),
    "elu": ({"curve": Curve.ELU, "slope": 2}, lambda v, _: np.where(v > 0, v, 2 * np.expm1(v))),
}
SIDES = ("residual", "scaled", "raw")


class Part:
    """Some channels of a wider blob. The others are NaN, which must neither spread nor go."""

    def __init__(self, values, before=3, after=2):
        margins = [(0, 0)] * 3 + [(before, after)]
        self.whole = View.of(np.pad(values.transpose(0, 2, 3, 1), margins, constant_values=np.nan))
        self.own = slice(before, before + values.shape[1])
        self.view = self.whole.transpose((0, 3, 1, 2))[:, self.own]

    @classmethod
    def blank(cls, shape, *margins):
        return cls(np.full(shape, np.nan), *margins)

    def assert_holds(self, expected):
        assert_close(self.view.read(), expected, 3e-5)
        assert np.isnan(np.delete(self.whole.read(), self.own, axis=3)).all()


class Ending:
    """An epilogue for `sums`, and what it should store. Each of its views has another pitch."""

    def __init__(self, sums, curve="leaky", sides=SIDES):
        scale, shift, slopes, bias = normal(4, sums.shape[1], 1, 1, seed=3)
        residual, (fields, function) = normal(*sums.shape, seed=4), CURVES[curve]
        scaled = sums * scale + shift
        self.result = function(scaled + residual * ("residual" in sides), slopes)
        self.y = Part.blank(sums.shape, 1, 0)
        parts = {
            "residual": (Part(residual, 0, 2), residual),
            "scaled": (Part.blank(sums.shape, 2, 1), scaled),
            "raw": (Part.blank(sums.shape, 5, 4), sums + bias),
        }
        self.stored = [(self.y, self.result), *(parts[side] for side in sides)]
        affine = View.of([scale, shift])  # as a folded pair lies
        self.epilogue = Epilogue(
            affine[0], affine[1], View.of(slopes) if curve == "prelu" else None
        )
        self.epilogue = self.epilogue._replace(
            bias=View.of(bias), **fields, **{side: parts[side][0].view for side in sides}
        )

    def check(self):
        for part, expected in self.stored:
            part.assert_holds(expected)


def problem(g, x=None):
    """Return x, the weights, and their convolution."""
    x = normal(g.images, g.groups * g.channels, g.height, g.width) if x is None else x
    w = normal(g.groups, g.outputs, g.channels, g.kernel_h, g.kernel_w)
    w /= math.sqrt(g.channels * g.taps)
    shape = (g.images, g.groups, g.outputs, g.out_height, g.out_width)
    y, _, _ = reference(g, x.reshape(*shape[:2], -1, g.height, g.width), w, np.zeros(shape))
    return x, View.of(w), y.reshape(g.images, -1, *shape[3:])


def check_convolution(g, **options):
    x, weights, sums = problem(g)
    assert conv.layout(g) is not Layout.DENSE
    takes_planes = conv.layout(g) is Layout.INTO_PIXELS
    for source in (Part(x).view, View.of(x) if takes_planes else Part(x, 0, 0).view):
        ending = Ending(sums, **options)
        conv.forward(ending.y.view, source, weights, g, ending.epilogue)
        ending.check()


GEOMETRIES = {
    "pointwise": geometry(2, 1, 37, (7, 9), 41, 1),
    "pointwise-one-pixel": geometry(1, 1, 9, 1, 33, 1),
    "pointwise-heavy": geometry(1, 1, 300, (9, 13), 130, 1),
    "pointwise-groups": geometry(2, 3, 5, (9, 8), 19, 1),
    "pointwise-strided": geometry(2, 2, 5, (9, 8), 19, 1, stride=2),
    "first-layer": geometry(2, 1, 3, (23, 29), 18, 7, stride=2, pad=3),
    "first-layer-wide": geometry(1, 1, 1, (3, 531), 5, 3, pad=1),
    "first-layer-groups": geometry(1, 3, 2, (5, 6), 2, 2, pad=3, dilation=2),
    "strided-heavy": geometry(1, 1, 70, (21, 23), 66, 3, stride=2),
    "far-apart-taps": geometry(1, 1, 2, 3, 3, 3, pad=60, dilation=60),
    "winograd-3": geometry(2, 2, 19, (9, 14), 35, 3, pad=1),
    "winograd-3-wide": geometry(3, 1, 8, (11, 131), 8, 3, pad=(3, 4)),
    "winograd-3-launches": geometry(6, 1, 160, 23, 8, 3, pad=1),
    "winograd-5": geometry(2, 1, 17, (7, 67), 33, 5, pad=2),
    "depthwise": geometry(2, 37, 1, (9, 19), 1, 3, pad=1),
    "depthwise-strided": geometry(2, 9, 1, (10, 141), 1, 3, stride=2, pad=1),
    "depthwise-padded": geometry(1, 17, 1, (1, 2), 1, 3, stride=(1, 2), pad=(3, 5)),
    "depthwise-odd": geometry(1, 5, 1, (11, 17), 1, (2, 7), (2, 3), (0, 4), (3, 2)),
}


@pytest.mark.parametrize("name", GEOMETRIES)
def test_special_geometries(family, name):
    check_convolution(GEOMETRIES[name])


@pytest.mark.parametrize("cores", [1, 3, 64])
def test_any_number_of_cores(family, cores, monkeypatch):
    monkeypatch.setattr(current(), "compute_units", cores)
    for name in ("pointwise-heavy", "strided-heavy", "first-layer", "winograd-3", "depthwise"):
        check_convolution(GEOMETRIES[name])
    for seed in range(cores, cores + 4):
        check_convolution(random_geometry(seed))


@pytest.mark.parametrize("curve", CURVES)
def test_every_curve_with_every_set_of_sides(family, curve):
    for taken in itertools.product([False, True], repeat=3):
        sides = list(itertools.compress(SIDES, taken))
        check_convolution(geometry(1, 1, 8, (2, 5), 35, 1), curve=curve, sides=sides)


def test_every_part_of_a_vector(family):
    for channels in range(1, 35):
        x = normal(2, channels, 3, 2)
        ending = Ending(x.astype(float))
        rearrange.apply(ending.epilogue, ending.y.view, Part(x).view)
        ending.check()


@pytest.mark.parametrize(("side", "is_shared"), [(4, False), (200, True)])
def test_only_a_large_job_wakes_other_cores(family, side, is_shared):
    plan = pixels_cpu._plan(
        geometry(1, 1, 8, side, 8, 1), current_tiling()._replace(cores=4), 0, False
    )
    assert (plan.items > 1) == is_shared


def test_a_nan_is_not_hidden(family):
    g, x = geometry(1, 1, 8, 2, 8, 1), np.full((1, 8, 2, 2), np.nan)
    for fields, _ in CURVES.values():
        y = Part(np.zeros(x.shape)).view
        conv.forward(y, Part(x).view, View.of(normal(8, 8)), g, Epilogue(**fields))
        assert np.isnan(y.read()).all()


def first_step(kind, shape):
    """Return channelwise work that keeps the shape, its input, and its result."""
    images, channels, *size = shape
    g = geometry(images, channels, 1, size, 1, 3, pad=1)
    x, weights, sums = problem(g)
    if kind is Kind.COPY:
        return Channelwise.copy(shape), x, x
    if kind is Kind.SHUFFLE:
        groups = 2 if images == 1 else 3
        dealt = x.reshape(images, groups, -1, *size).swapaxes(1, 2).reshape(shape)
        return Channelwise.shuffle(shape, groups), x, dealt
    if kind is Kind.DEPTHWISE:
        return Channelwise(kind, g, weights), x, sums
    padding = -np.inf if kind is Kind.MAXIMUM else 0
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=padding)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return Channelwise(kind, g), x, (np.max if kind is Kind.MAXIMUM else np.mean)(windows, (4, 5))


@pytest.mark.parametrize("kind", Kind, ids=lambda kind: kind.name)
@pytest.mark.parametrize(
    ("shape", "outputs"), [((2, 42, 9, 23), 21), ((1, 300, 2, 3), 260)], ids=["many", "few"]
)
def test_channelwise_work_alone_and_as_a_prologue(family, kind, shape, outputs):
    work, x, sums = first_step(kind, shape)
    first = Ending(sums.astype(float))
    work._replace(epilogue=first.epilogue).run(first.y.view, Part(x).view)
    first.check()

    g = geometry(shape[0], 1, shape[1], shape[2:], outputs, 1)
    for is_stored in (True, False):
        first = Ending(sums.astype(float), "prelu", ("scaled", "raw"))
        _, weights, products = problem(g, first.result)
        second = Ending(products, "elu")
        between = first.y.view if is_stored else None
        prologue = Prologue(work._replace(epilogue=first.epilogue), between)
        pixels_cpu.forward_after(prologue, second.y.view, Part(x).view, weights, g, second.epilogue)
        second.check()
        first.stored = first.stored[not is_stored :]
        first.check()


@pytest.mark.parametrize("shape", [(1, 4, 1, 3), (2, 19, 5, 7), (3, 70, 9, 15), (2, 3, 2, 2)])
def test_copies_between_layouts(family, shape):
    x, first, second = normal(*shape), Part.blank(shape), Part.blank(shape, 0, 1)
    wider = View.of(np.full((shape[0], shape[1] + 2, *shape[2:]), np.nan))
    rearrange.copy(first.view, View.of(x))
    rearrange.copy(second.view, first.view)
    rearrange.copy(wider[:, 1:-1], second.view)
    first.assert_holds(x), second.assert_holds(x)
    margins = [(0, 0), (1, 1), (0, 0), (0, 0)]
    np.testing.assert_array_equal(wider.read(), np.pad(x, margins, constant_values=np.nan))


@pytest.mark.parametrize(("channels", "size", "beta"), [(1, 5, 0.75), (19, 3, 0.6), (33, 7, 0.75)])
def test_lrn(family, channels, size, beta):
    x = normal(2, channels, 3, 5).astype(float)
    squares = np.pad(x * x, [(0, 0), (size // 2, size // 2), (0, 0), (0, 0)])
    mean = np.lib.stride_tricks.sliding_window_view(squares, size, 1).mean(-1)
    y = Part.blank(x.shape)
    lrn_pixels_cpu.normalise_pixels(y.view, Part(x).view, size, 2, 0.4, beta)
    y.assert_holds(x / (2 + 0.4 * mean) ** beta)
