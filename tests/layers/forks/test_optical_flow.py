"""The layers of optical flow, and DeformableConvolution, at their edges."""

import numpy as np
import onnxruntime
import pytest

import minicaffe
from minicaffe.cli import main
from minicaffe.errors import MinicaffeError, UsageError
from tests.support.compare import assert_matches_reference, randomise_params
from tests.support.forks.motion import CASES, FLOW, block, offsets
from tests.support.layer_cases import X, Z, case_id
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    normal,
    one_layer,
    unplanned,
)
from tests.support.reference import REFERENCES
from tests.support.training import write_job

WITH_KERNELS = ("Correlation", "Warp", "FlowWarp", "DeformableConvolution")
ROW = np.array([[[[1, 2, 4]]]], "f")
WARPS = [
    ("Warp", ""),
    ("Warp", "flow_warp_param { coordinates: true }"),
    ("FlowWarp", "flow_warp_param { fill_value: NOT_A_NUMBER }"),
]


@pytest.mark.parametrize("case", [case for case in CASES if case.kind in WITH_KERNELS], ids=case_id)
def test_the_kernels_for_gpus(case, gpu):
    assert_matches_reference(case.net())


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_an_empty_batch(case):
    net = case._replace(bottoms=[x[:0] for x in case.bottoms]).net()
    assert not net.forward()["y0"].size
    if case.true_gradient:
        net.backward()
        assert not any(blob.diff.any() for blob in net.layers[-1].blobs)


@pytest.mark.parametrize(
    "options",
    [
        "kernel_size: 1 max_displacement: 5 pad: 5",
        "kernel_size: 1 max_displacement: 1 pad: 4 stride_1: 3",
        "kernel_size: 3 max_displacement: 0",
        "kernel_size: 3 max_displacement: 2 pad: 3 correlation_type: SUBTRACT",
    ],
)
def test_correlation_of_long_rows(options):
    a, b = normal(1, 5, 3, 37), normal(1, 5, 3, 37, seed=1)
    assert_matches_reference(one_layer("Correlation", block("correlation", options), a, b))


def test_sampling_of_many_pixels_and_channels():
    options = block("deformable_convolution", "num_output: 2 kernel_size: 2 deformable_group: 2")
    net = one_layer("DeformableConvolution", options, normal(1, 22, 8, 12), offsets(1, 16, 7, 11))
    assert_matches_reference(randomise_params(net))


@pytest.mark.parametrize(
    ("warp", "x", "expected"),
    [
        (WARPS[0], [-0.5, 0.5, 0], [0, 3, 4]),
        (WARPS[0], [0, -1, 0.5], [1, 1, 0]),
        (WARPS[1], [-0.5, 2.5, 3], [0.5, 2, 0]),
        (WARPS[2], [-0.5, 1.5, 1], [np.nan, 4, np.nan]),
        *((warp, [np.nan, np.inf, -1e30], [0, 0, 0]) for warp in WARPS[:2]),
    ],
)
def test_the_edges_of_each_warp(warp, x, expected, tmp_path):
    field = np.array([[[x], [[0, 0, 0]]]], "f")
    net = one_layer(*warp, ROW, field)
    np.testing.assert_array_equal(net.forward()["y0"].ravel(), expected)
    net.backward(y0=np.ones_like(ROW))
    assert all(np.isfinite(net.blobs[name].diff).all() for name in net.inputs)
    np.testing.assert_array_equal(exported(net, tmp_path).ravel(), expected)


def exported(net, folder):
    minicaffe.export_onnx(net, folder / "net.onnx")
    inputs = {name: net.blobs[name].data for name in net.inputs}
    return onnxruntime.InferenceSession(folder / "net.onnx").run(None, inputs)[0]


def test_downsample_leaves_holes_out(tmp_path):
    x = np.where(normal(1, 2, 9, 13, seed=1) > 0.5, np.nan, normal(1, 2, 9, 13))
    net = one_layer("Downsample", block("downsample", "top_height: 5 top_width: 4"), x)
    (expected,), _ = REFERENCES["Downsample"](net.layers[-1].param, [x], [])
    assert 0 < np.isnan(expected).mean() < 1
    for found in (net.forward()["y0"], exported(net, tmp_path)):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["Downsample", "Resample"])
def test_an_equal_size_copies(kind):
    x = np.where(Z > 1, np.nan, X)
    np.testing.assert_array_equal(one_layer(kind, "", x, X).forward()["y0"], x)


def test_downsample_to_one_cell_is_the_mean():
    y = one_layer("Downsample", "", X, normal(1, 1, 1, 1)).forward()["y0"]
    assert_close(y, X.mean((2, 3), keepdims=True))


@pytest.mark.parametrize("kind", ["NEAREST", "LINEAR", "CUBIC", "LINEAR antialias: false"])
@pytest.mark.parametrize("size", [(10, 14), (2, 3), (1, 1), (20, 2), (3, 21)])
def test_resample(kind, size):
    options = block("resample", f"type: {kind} height: {size[0]} width: {size[1]}")
    assert_matches_reference(one_layer("Resample", options, X))


def test_a_resizing_refuses_a_gradient_by_name():
    net = one_layer("Resample", "", X, Z)
    net.forward()
    with pytest.raises(UsageError, match=r"\(Resample\): has no backward pass"):
        net.backward()


PREDICTED = input_layer("x", X.shape) + convolution("x", "flow", "num_output: 2 kernel_size: 1")


@pytest.mark.parametrize("kind", ["Downsample", "Resample", "Interp", "Grid"])
def test_a_size_taken_from_a_prediction_asks_for_no_gradient(kind, log):
    text = PREDICTED + input_layer("truth", FLOW.shape)
    text += layer(kind, "flow" if kind == "Grid" else "truth flow", "sized")
    text += layer("Downsample", "sized flow", "goal") + layer("EuclideanLoss", "flow goal", "loss")
    net = make_net(text, minicaffe.TRAIN)
    net.forward(x=X, truth=FLOW)
    net.backward()
    assert_close(net.params["flow"][1].diff, -net.blobs["goal"].data.sum((0, 2, 3)) / len(X))
    assert "no gradient" not in log.text


@pytest.mark.parametrize(("rate", "fails"), [(1, True), (0, False)])
def test_check_finds_that_a_solver_needs_a_gradient_which_is_refused(rate, fails, here, capsys):
    rates = f"param {{ lr_mult: {rate} }} " * 2
    text = PREDICTED.replace("convolution_param", f"{rates} convolution_param")
    text += layer("Resample", "flow x", "up") + convolution(
        "up", "y", "num_output: 1 kernel_size: 1"
    )
    job = write_job(text + layer("Reduction", "y", "loss", "loss_weight: 1"))
    assert bool(main(["check", job])) == fails
    assert ("(Resample): has no backward pass" in capsys.readouterr().out) == fails


def test_gradients_where_all_is_zero():
    for kind in ("ChannelNorm", "ExpMax"):
        net = one_layer(kind, "", 0 * X)
        net.backward(y0=np.ones_like(net.forward()["y0"]))
        assert not net.blobs["x0"].diff.any()


@pytest.mark.parametrize(
    ("kind", "options", "bottoms", "message"),
    [
        ("Eltwise", "operation: PROD", [X], "at least 2 bottom"),
        ("Correlation", "kernel_size: 1", [X, Z], "needs a max_displacement"),
        ("Correlation", "kernel_size: 2 max_displacement: 1", [X, Z], "must be odd"),
        ("Correlation", "kernel_size: 1 max_displacement: 3", [X, Z], "at least 7 rows"),
        ("Correlation", "kernel_size: 1 max_displacement: 1", [X, FLOW], "of one shape"),
        ("Correlation", "kernel_size: 1 max_displacement: 1 stride_2: 0", [X, Z], "stride_2 must"),
        ("Correlation", "kernel_size: 1 max_displacement: 30000 pad: 30000", [X, Z], "at most"),
        ("Warp", "", [X, Z], "N x 2 x H x W"),
        ("Downsample", "top_height: 3", [X], "top_height and top_width from 1"),
        ("Downsample", "top_height: 30 top_width: 3", [X], "cannot enlarge"),
        ("Resample", "type: AREA", [X, Z], "has no AREA"),
        ("Resample", "height: 4000000000 width: 1", [X], "height and width from 1"),
        ("ExpMax", "base: 0", [X], "base must be above 0"),
        ("DeformableConvolution", "", [X, Z], "offsets of 2 x 8 x 5 x 7"),
        ("DeformableConvolution", "deformable_group: 3", [X, Z], r"deformable_group \(3\) divides"),
        ("DeformableConvolution", "deformable_group: 0", [X, Z], "deformable_group above 0"),
    ],
)
def test_refusals(kind, options, bottoms, message):
    text = block(kind.lower(), options) if options else ""
    if kind == "DeformableConvolution":
        text = block("deformable_convolution", f"num_output: 1 kernel_size: 1 {options}")
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, text, *bottoms)


FLOW_NET = "".join(
    [
        convolution("x", "a", "num_output: 4 kernel_size: 3 pad: 1"),
        convolution("a", "flow", "num_output: 2 kernel_size: 1"),
        layer("Eltwise", "flow", "less", "eltwise_param { coeff: 0.1 }"),
        layer("Grid", "a", "grid"),
        layer("Eltwise", "less grid", "places"),
        layer("Warp", "a places", "b", "flow_warp_param { coordinates: true }"),
        layer(
            "Correlation",
            "a b",
            "c",
            block("correlation", "kernel_size: 1 max_displacement: 1 pad: 1"),
        ),
        layer("ReLU", "c", "c"),
        layer("NegSquare", "b", "d"),
        layer("ExpMax", "d", "d", "expmax_param { scale: 0.1 }"),
        layer("ChannelNorm", "d", "e"),
        layer("Concat", "c e less", "f"),
        layer(
            "DeformableConvolution",
            "f less",
            "g",
            block("deformable_convolution", "num_output: 4 kernel_size: 1 deformable_group: 1"),
        ),
        layer("ReLU", "g", "g"),
        layer("Resample", "g", "h", block("resample", "height: 9 width: 9")),
        layer("Downsample", "h a", "y"),
    ]
)


def test_a_net_of_them_is_the_same_planned_and_lean_at_each_size():
    text = input_layer("x", X.shape) + FLOW_NET
    nets = [unplanned(make_net(text)), make_net(text), make_net(text, keep=[])]
    plain, *others = map(randomise_params, nets)
    for seed, shape in enumerate([X.shape] * 3 + [(1, 4, 9, 8)] * 3 + [X.shape]):
        for net in nets:
            net.blobs["x"].reshape(shape)
        x = normal(*shape, seed=seed)
        for net in others:
            assert_close(net.forward(x=x)["y"], plain.forward(x=x)["y"])
