"""The GPU's tiles, Winograd and products of few rows against float64, and how they are chosen."""

import numpy as np
import pytest

from minicaffe.device import View, capacity, current
from minicaffe.ops import conv
from minicaffe.ops.conv import implicit_gpu, winograd_gpu
from minicaffe.ops.conv.implicit_gpu import ImplicitProduct
from minicaffe.ops.conv.winograd_gpu import Winograd
from minicaffe.ops.epilogue import NOTHING, Curve, Epilogue
from minicaffe.ops.gemm import gemm, product_gpu
from minicaffe.ops.gemm.product_gpu import LAST_RESORT, TILES, Plan, plans_for
from minicaffe.ops.gemm.product_operands import ProductSizes, arguments_for
from tests.ops.test_conv import check, geometry, reference
from tests.support.pretended import PretendedGpu

pytestmark = [
    pytest.mark.usefixtures("family"),
    pytest.mark.parametrize("family", ["gpu"], indirect=True),
]
RTX_3060 = PretendedGpu("NVIDIA Corporation", 28)
H100 = PretendedGpu("NVIDIA Corporation", 132)
UHD_620 = PretendedGpu("Intel(R) Corporation", 24)
ARC_A770 = PretendedGpu("Intel(R) Corporation", 512)


def force(monkeypatch, tile, parts):
    plans = [Plan(tile, parts), Plan(LAST_RESORT, parts)]
    monkeypatch.setattr(product_gpu, "plans_for", lambda *_: plans)


def passes_in_fours(g):
    products = (
        implicit_gpu._forward(g),
        *implicit_gpu._data_gradient(g),
        implicit_gpu._weight_gradient(g),
    )
    return [arguments_for(product).quads for product in products]


def launches_of(work):
    before = current().counts["launches"]
    work()
    return current().counts["launches"] - before


@pytest.mark.parametrize("tile", [*TILES, LAST_RESORT], ids=str)
def test_every_tile_whole_and_in_parts(tile, monkeypatch):
    windows = geometry(2, 1, 13, (9, 8), tile.rows + 3, (2, 3), pad=1)
    fours = geometry(3, 2, 76, (6, 10), tile.rows + 4, 1)
    assert not any(passes_in_fours(windows))
    assert all(passes_in_fours(fours))
    for parts in (1, 3):
        force(monkeypatch, tile, parts)
        check(ImplicitProduct(), windows)
        check(ImplicitProduct(), fours)


@pytest.mark.parametrize("start", [0, 1, 4])
def test_fours_are_fetched_only_where_they_are_aligned(start):
    values = np.random.default_rng(0).standard_normal((2, 40, 40))
    a, b = (View.of(each)[:36, start : start + 36] for each in values)
    gemm(c := View.zeros(36, 36), a.T, b)
    known = values[:, :36, start : start + 36]
    np.testing.assert_allclose(c.read(), known[0].T @ known[1], atol=1e-4)


def test_a_long_product_is_cut_into_launches(monkeypatch):
    force(monkeypatch, TILES[1], 2)
    monkeypatch.setattr(product_gpu, "_LONGEST_LAUNCH", 1)
    check(ImplicitProduct(), geometry(2, 2, 5, (9, 8), 35, 3, pad=1))
    assert launches_of(lambda: gemm(*(View.zeros(64, 64) for _ in range(3)))) == 2 * 2 * 2 + 1


WINOGRAD = {
    "whole-squares": geometry(2, 1, 16, 8, 20, 3, pad=1),
    "ragged-groups": geometry(3, 2, 19, (9, 14), 35, 3, pad=1),
    "one-output": geometry(1, 1, 5, 3, 3, 3),
    "wide-pads": geometry(2, 1, 8, (5, 11), 8, 3, pad=(3, 4)),
    "deep": geometry(1, 1, 260, 5, 9, 3, pad=(0, 1)),
}


@pytest.mark.parametrize("name", WINOGRAD)
def test_winograd(name):
    check(Winograd(), WINOGRAD[name])


def test_winograd_in_several_runs(monkeypatch):
    monkeypatch.setattr(winograd_gpu, "_MOST_FLOATS", 36 * 8 * 8)
    g = geometry(3, 1, 8, (9, 10), 7, 3, pad=1)
    assert [run.squares for run in winograd_gpu._runs(g)] == [8, 8, 8, 3]
    check(Winograd(), g)


def test_winograd_keeps_the_filters_that_come_again():
    g, (y, x) = geometry(1, 1, 8, 8, 8, 3, pad=1), (View.zeros(1, 8, 8, 8) for _ in range(2))
    weights = View.of(np.ones((8, 8, 3, 3)))
    counts = [launches_of(lambda: Winograd().forward(y, x, weights, g, NOTHING)) for _ in range(3)]
    assert counts == [4, 4, 3]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)], ids=["planes", "pixels"])
@pytest.mark.parametrize(
    ("algorithm", "kernel", "parts"),
    [(ImplicitProduct(), 1, 1), (ImplicitProduct(), 3, 2), (Winograd(), 3, 1)],
)
def test_the_whole_epilogue_on_strided_views(algorithm, kernel, parts, order, monkeypatch):
    def among_others(values):
        wider = np.pad(values, [(0, 0), (4, 4), (0, 0), (0, 0)], constant_values=np.nan)
        return View.of(wider.transpose(order)).transpose(np.argsort(order))[:, 4:-4]

    force(monkeypatch, TILES[1], parts)
    g = geometry(2, 1, 8, (6, 10), 12, kernel, pad=kernel // 2)
    normal = np.random.default_rng(0).standard_normal
    x, w, residual = normal((2, 8, 6, 10)), normal((12, 8, kernel, kernel)), normal((2, 12, 6, 10))
    scale, shift, bias = normal((3, 12, 1, 1))
    sums = reference(g, x[:, None], w[None], residual[:, None])[0][:, 0]
    y, scaled, raw = (among_others(np.zeros(sums.shape)) for _ in range(3))
    sides = among_others(residual), scaled, raw, View.of(bias), Curve.ELU
    epilogue = Epilogue(View.of(scale), View.of(shift), None, 0.5, np.inf, *sides)
    algorithm.forward(y, among_others(x), View.of(w), g, epilogue)

    total = sums * scale + shift + residual
    elu = np.where(total > 0, total, np.expm1(total) / 2)
    for view, known in ((raw, sums + bias), (scaled, total - residual), (y, elu)):
        np.testing.assert_allclose(view.read(), known, atol=2e-4)
        assert np.isnan(view.memory.host(write=False)).sum() == view.memory.count - view.count


@pytest.mark.parametrize("rows", [1, 2, 5, 8])
@pytest.mark.parametrize(("columns", "depth"), [(1, 1), (3, 7), (70, 45), (19, 1100)])
def test_few_rows_take_one_launch(rows, columns, depth):
    normal = np.random.default_rng(0).standard_normal
    a, b, (residual, old) = (
        normal((rows, depth)),
        normal((depth, columns)),
        normal((2, rows, columns)),
    )
    epilogue = Epilogue(View.of(scale := normal(columns)), slope=0, residual=View.of(residual))
    for weights in (View.of(b), View.of(b.T).T):
        c = View.of(old)
        assert launches_of(lambda c=c, b=weights: gemm(c, View.of(a), b, accumulate=True)) == 1
        np.testing.assert_allclose(c.read(), old + a @ b, atol=1e-4)
        gemm(c, View.of(a), weights, epilogue=epilogue)
        np.testing.assert_allclose(c.read(), np.maximum(a @ b * scale + residual, 0), atol=1e-4)


def test_winograd_is_chosen_where_there_is_much_to_save():
    def is_chosen(device, images, channels, size, **window):
        g = geometry(images, 1, channels, size, channels, 3, pad=1, **window)
        return isinstance(conv.choose(conv.DENSE, g, device), Winograd)

    assert all(is_chosen(device, 32, 256, 28) for device in (RTX_3060, H100, UHD_620, ARC_A770))
    assert not is_chosen(H100, 1, 64, 56)
    assert not is_chosen(RTX_3060, 32, 3, 224)
    assert not is_chosen(RTX_3060, 32, 256, 28, stride=2)
    assert not is_chosen(RTX_3060, 32, 256, 28, dilation=2)


def test_k_is_split_only_where_tiles_are_too_few():
    for device in (RTX_3060, H100, UHD_620, ARC_A770):
        assert plans_for(ProductSizes(1, 256, 100_352, 2304), device)[0].parts == 1
        assert plans_for(ProductSizes(1, 32, 32, 256), device)[0].parts == 1
        assert plans_for(ProductSizes(1, 16, 27, 25_088), device)[0].parts > 1


def test_large_blocks_go_only_to_gpus_with_registers_for_them():
    sizes = ProductSizes(1, 4096, 4096, 4096)
    assert plans_for(sizes, RTX_3060)[0].tile == product_gpu.LARGE
    assert all(plan.tile.block == 16 for plan in plans_for(sizes, ARC_A770))


@pytest.mark.parametrize(
    "sizes", [ProductSizes(1, 64, 64 * 224**2, 576), ProductSizes(1, 64, 576, 64 * 224**2)]
)
def test_no_launch_keeps_a_slow_gpu_for_long(sizes):
    """VGG's second layer at batch 64 is 237 GFLOP, and a lane multiplies 3e8 times a second."""
    for plan in plans_for(sizes, UHD_620):
        share = plan.jobs_per_launch(sizes, UHD_620) / plan.jobs(sizes)
        assert share * sizes.results * sizes.depth / capacity.lanes(UHD_620) / 3e8 < 0.1
