"""Legal shapes far from an image classifier's, on which room, work or rounding could run away."""

import math

import pytest

from minicaffe.blob import MAX_COUNT
from minicaffe.device import View, current
from minicaffe.errors import ShapeError
from minicaffe.ops import batch_norm, conv
from minicaffe.ops.conv import implicit_gpu, nd, pixels_cpu
from minicaffe.ops.epilogue import NOTHING
from minicaffe.ops.gemm.tile_cpu import current_tiling
from minicaffe.ops.geometry import Window
from minicaffe.ops.strided import spread
from minicaffe.plan.traits import Layout
from tests.ops.test_conv import check, geometry
from tests.support.nets import assert_close, normal

on_cpus = pytest.mark.parametrize("family", ["cpu8", "cpu16"], indirect=True)


@on_cpus
@pytest.mark.parametrize("shape", [(1, 1, 2**22), (2**21, 1, 1)], ids=["panorama", "points"])
def test_batch_statistics_of_millions_of_values_keep_their_digits(family, shape):
    x, mean, variance = normal(*shape), View.zeros(1), View.zeros(1)
    batch_norm.normalise(View.zeros(*shape), View.of(x), mean, variance, 0, NOTHING)
    assert_close(variance.read(), [x.var(dtype=float)], 1e-5)


@on_cpus
@pytest.mark.parametrize(
    "g",
    [
        geometry(2, 1, 7, (300, 4), 9, (299, 3), stride=(1, 32768)),
        geometry(2, 1, 7, 40, 9, 31, pad=(0, 30000), dilation=(1, 2000)),
    ],
    ids=["strided", "dilated"],
)
def test_a_first_layer_does_not_stage_the_gaps_between_its_taps(family, g):
    from_planes = conv.layout(g) is Layout.INTO_PIXELS
    assert pixels_cpu._plan(g, current_tiling(), 1, from_planes).staging.floats < 2**20


@pytest.mark.parametrize(
    "g",
    [
        geometry(2, 1, 1, (9, 30), 5, (3, 30)),
        geometry(2, 2, 3, (11, 7), 4, (3, 7), stride=(4, 2), pad=(2, 0), dilation=(2, 1)),
    ],
    ids=["words", "channels and gaps"],
)
def test_a_window_as_wide_as_its_input_sends_back_no_padding(gpu, g):
    products = implicit_gpu._data_gradient(g)
    work = sum(p.rows * math.prod(p.columns + p.depth) for p in products)
    assert work <= g.images * g.channels * g.pixels * g.outputs * g.kernel_h
    check(conv, g)


@on_cpus
def test_a_gradient_whose_taps_would_not_fit_a_blob_takes_no_scratch(family, monkeypatch):
    monkeypatch.setattr("minicaffe.ops.conv.tiled_cpu.MAX_COUNT", 1000)
    monkeypatch.setattr("minicaffe.ops.conv.tiled_cpu.scratch", None)
    g = geometry(1, 1, 2, (1, 400), 3, (1, 50), stride=(1, 5))
    assert conv.choose(conv.DENSE, g, current()) is not conv.DENSE[-1]
    check(conv, g)


@on_cpus
@pytest.mark.parametrize("least", [1, 8192, 2**30])
def test_the_spans_of_the_largest_blob_end_within_32_bits(family, least):
    span, items, _ = spread(MAX_COUNT, least)
    assert MAX_COUNT <= span * items < 2**31


def test_a_volume_that_unfolds_beyond_32_bits_is_refused(monkeypatch):
    monkeypatch.setattr(nd, "scratch", None)  # which would be 12 GB
    plane, window = geometry(1, 1, 64, 256, 1, 3, pad=1), Window((3,), (1,), (1,), (1,))
    volume, unused = nd.Volume(plane, window, (256,), (256,)), View.zeros(1)
    with pytest.raises(ShapeError, match=r"3221225472 values.*smaller pieces"):
        nd.data_gradient(unused, unused, unused, volume)
