"""The normalising layers, with the weights and the fields of forks."""

from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe import TEST, TRAIN
from minicaffe.errors import DefinitionError, ShapeError
from tests.support.compare import randomise_params
from tests.support.nets import assert_close, input_layer, net_on, normal, one_layer

X = 2 * normal(3, 2, 2, 5) + 1
MEAN, VARIANCE, SCALE, BIAS = np.array([[0.5, -1], [0.25, 4], [2, -0.5], [0.1, 0.3]])
OWN_SCALE = "batch_norm_param { scale_bias: true }"
INTELS = "batch_norm_param { use_weight_bias: true }"

pytestmark = pytest.mark.usefixtures("here")


def normalised(x=X, mean=MEAN, variance=VARIANCE, scale=SCALE, bias=BIAS):
    return (scale * (x.swapaxes(1, -1) - mean) / np.sqrt(variance + 1e-5) + bias).swapaxes(1, -1)


def loaded(net, *blobs):
    np.savez("weights.npz", **{f"it/{index}": blob for index, blob in enumerate(blobs)})
    net.copy_from("weights.npz")
    return net


def assert_gives(kind, options, blobs, expected, x=X):
    """It does so in minicaffe, in ONNX Runtime, through share_with, and once saved again."""
    net, copy, borrower = (one_layer(kind, options, x, phase=TEST) for _ in range(3))
    net.forward()
    loaded(net, *blobs).save("saved.caffemodel")
    copy.copy_from("saved.caffemodel")
    borrower.share_with(net)
    for one in (net, copy, borrower):
        assert_close(one.forward()["y0"], expected)
    assert minicaffe.export_onnx(net, "net.onnx", verify=True) < 1e-5


def test_a_third_blob_of_0_beside_statistics_is_nvidias():
    assert_gives("BatchNorm", "", [MEAN, VARIANCE, [0]], normalised(scale=1, bias=0))
    assert_gives("BatchNorm", "", [[0, 0], [0, 0], [0]], X / np.sqrt(1e-5))


@pytest.mark.parametrize("shape", [(-1,), (1, -1, 1, 1)])
@pytest.mark.parametrize(
    ("options", "blobs"),
    [
        ("", [MEAN, VARIANCE, [1], SCALE, BIAS]),
        ("", [MEAN, VARIANCE, [0], SCALE, BIAS]),
        ("", [SCALE, BIAS, MEAN, VARIANCE, [7]]),
        (OWN_SCALE, [MEAN, VARIANCE, [7], SCALE, BIAS]),
        (OWN_SCALE, [SCALE, BIAS, MEAN, VARIANCE, [0]]),
        ("batch_norm_param { eps: 0 bias_filler {} }", [MEAN, VARIANCE, [7], SCALE, BIAS]),
        (INTELS, [7 * MEAN, 7 * VARIANCE, [7], SCALE, BIAS]),
    ],
)
def test_five_blobs(options, blobs, shape):
    assert_gives("BatchNorm", options, [np.reshape(blob, shape) for blob in blobs], normalised())


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [3, 4, 0, 1, 2]])
def test_five_blobs_of_one_channel(order):
    blobs = np.array([[0.5], [0.25], [1], [2], [0.1]])[order]
    assert_gives("BatchNorm", OWN_SCALE, blobs, normalised(X, 0.5, 0.25, 2, 0.1)[:, :1], X[:, :1])


def test_five_blobs_that_need_a_word_in_the_definition():
    with pytest.raises(DefinitionError, match=r'"it".*use_weight_bias.*scale_bias'):
        loaded(one_layer("BatchNorm", "", X, phase=TEST), MEAN, VARIANCE, [7], SCALE, BIAS)
    with pytest.raises(ShapeError, match=r"To train.*scale_bias: true"):
        loaded(one_layer("BatchNorm", "", X), MEAN, VARIANCE, [1], SCALE, BIAS)
    net = one_layer("BatchNorm", "", X, phase=TEST)
    with pytest.raises(ShapeError, match="parameter 4"):
        loaded(net, MEAN, VARIANCE, [1], SCALE, [1, 2, 3])
    assert len(net.params["it"]) == 3


@pytest.mark.parametrize(("options", "phase"), [("", TEST), (OWN_SCALE, TEST), (OWN_SCALE, TRAIN)])
def test_own_scale_between_fused_layers(options, phase):
    layers = f"""
        layer {{ name: "sum" type: "Eltwise" bottom: "x" bottom: "x" top: "y" }}
        layer {{ name: "it" type: "BatchNorm" bottom: "y" top: "y" {options} }}
        layer {{ name: "times" type: "Scale" bottom: "y" top: "y"
                 scale_param {{ filler {{ value: 3 }} }} }}
        layer {{ name: "relu" type: "ReLU" bottom: "y" top: "y" }}"""
    net = loaded(net_on(layers, phase, x=X), MEAN, VARIANCE, [1], SCALE, BIAS)
    batch = [(2 * X).mean((0, 2, 3)), (2 * X).var((0, 2, 3))] * (phase == TRAIN)
    assert_close(net.forward()["y"], np.maximum(3 * normalised(2 * X, *batch), 0))
    if options:
        assert minicaffe.check_gradients(net, samples=5) < 1e-2


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("phase", [TRAIN, TEST])
@pytest.mark.parametrize("options", [OWN_SCALE, INTELS])
def test_own_scale_has_gradients(options, phase, in_place):
    net = one_layer("BatchNorm", options, X, phase=phase, in_place=in_place)
    assert [blob.data[0] for blob in net.params["it"][3:]] == [1, 0]
    assert minicaffe.check_gradients(randomise_params(net), samples=5) < 1e-2
    assert net.params["it"][3].count == 2


def test_own_scale_trains_and_resumes_as_nvidias():
    Path("solver.prototxt").write_text(
        f"""base_lr: 0.5 snapshot_prefix: "run" net_param {{ {input_layer("x", X.shape)}
            layer {{ name: "it" type: "BatchNorm" bottom: "x" top: "y" loss_weight: 1
                     batch_norm_param {{ scale_bias: true moving_average_fraction: 0.75 }} }} }}"""
    )
    for step, (factor, squared) in enumerate([(1, 1), (2, 4), (2.25, 5.25)]):
        solver = minicaffe.get_solver("solver.prototxt")
        if step:
            solver.restore(f"run_iter_{step}.solverstate")
        solver.net.blobs["x"].data[...] = (step + 1) * X
        solver.step(1)
        solver.snapshot()
        mean, variance, unused, _, bias = (blob.data for blob in solver.net.params["it"])
        assert_close(mean, factor * X.mean((0, 2, 3)))
        assert_close(variance, squared * X.var((0, 2, 3)))
        assert_close(bias, np.full(2, -0.5 * 30 * (step + 1)))
        assert unused == 1


@pytest.mark.parametrize("x", [X, X[:, :, 0, 0], X.reshape(3, 2, 2, 1, 5)])
@pytest.mark.parametrize("options", ["", "bn_param { frozen: true }"])
def test_bn_stored_as_rows(options, x):
    assert_gives("BN", options, np.array([SCALE, BIAS, MEAN, VARIANCE])[:, None], normalised(x), x)


def test_bn_with_the_inverse_deviation():
    options = "bn_param { inverse_std: true momentum: 0 }"
    assert_gives("BN", options, [SCALE, BIAS, MEAN, (VARIANCE + 1e-5) ** -0.5], normalised())
    net = one_layer("BN", options, X)
    net.forward()
    assert_close(net.params["it"][3].data.ravel(), (X.var((0, 2, 3)) + 1e-5) ** -0.5)
    frozen = one_layer("BN", "bn_param { inverse_std: true frozen: true }", X)
    assert minicaffe.check_gradients(randomise_params(frozen), samples=5) < 1e-2


def test_normalize_without_options_neither_learns_nor_misses_its_scale(log):
    unit = X / np.sqrt((X**2).sum((1, 2, 3), keepdims=True))
    np.savez("other.npz", **{"other/0": [1]})
    net = one_layer("Normalize", "", X, phase=TEST)
    net.copy_from("other.npz")
    assert_close(net.forward()["y0"], unit)
    assert not log.records
    assert_gives("Normalize", "", [np.float32(3)], 3 * unit)
    for options, learns in (("", False), ("norm_param {}", True)):
        Path("solver.prototxt").write_text(
            f"""base_lr: 0.5 weight_decay: 0.1 net_param {{ {input_layer("x", X.shape)} layer {{
                name: "it" type: "Normalize" bottom: "x" top: "y" loss_weight: 1 {options} }} }}"""
        )
        solver = minicaffe.get_solver("solver.prototxt")
        solver.net.blobs["x"].data[...] = X
        solver.step(1)
        assert (solver.net.params["it"][0].data != 1) == learns
