"""A plan follows whatever changes between passes."""

import numpy as np
import pytest

import minicaffe
from minicaffe.device import choice
from minicaffe.layers import registry
from minicaffe.layers.activation import ReLU
from minicaffe.layers.convolution import Convolution
from minicaffe.layers.scale import Scale
from minicaffe.ops.map import scale
from tests.fuzz.planned_nets import Halve
from tests.support.compare import randomise_params
from tests.support.devices import device_for
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    normal,
)
from tests.support.planned import NETS, RESIDUAL, STEM, X, at_size, cost, pair, pointwise


def test_a_size_at_which_a_layer_wants_another_layout(family):
    window = convolution("a", "b", "num_output: 300 kernel_size: 2 stride: 2")
    net, plain = pair(STEM + window + layer("TanH", "b", "out"))

    def both(net):  # the smaller is one window, and so a dense product
        return [at_size(net, 2, 3, side, side)["out"].copy() for side in (3, 2)]

    counts = cost(lambda: both(net), warm_ups=5)
    assert counts["replayed"] == counts["launches"]  # what the other size owed is not copied
    assert_close(both(net), both(plain))
    assert_close(net.blobs["a"].data, plain.blobs["a"].data)


def test_a_recurrent_layer_starts_afresh_when_a_number_of_streams_returns():
    inputs = input_layer("x", (2, 3, 4)) + input_layer("cont", (2, 3))
    nets = pair(inputs + layer("RNN", "x cont", "out", "recurrent_param { num_output: 5 }"))
    for streams in (3, 3, 3, 3, 2, 3, 3):
        for net in nets:
            net.blobs["cont"].reshape(2, streams)
            net.blobs["x"].reshape(2, streams, 4)
        arrays = {"x": normal(2, streams, 4), "cont": np.ones((2, streams))}
        assert_close(*(net.forward(**arrays)["out"] for net in nets))


@pytest.mark.parametrize("backward", [False, True])
def test_a_net_moves_to_another_device(backward, monkeypatch):
    net, plain = pair("force_backward: true " * backward + NETS["dense"])
    for factor, name in enumerate(("cpu8", "gpu", "cpu16"), 1):
        monkeypatch.setattr(choice, "_current", device_for(name))
        assert_close(net.blobs["b"].data, plain.blobs["b"].data)
        for _ in range(4):
            assert_close(*(each.forward(x=factor * X)["out"] for each in (net, plain)))


def test_an_input_may_come_to_share_another_blobs_values():
    (net, plain), source = pair(), minicaffe.Blob(X.shape)
    cost(net.forward, warm_ups=4)
    source.data[...] = X
    net.blobs["x"].share_data(source)
    assert_close(net.forward()["out"], plain.forward(x=X)["out"])


def test_a_file_may_give_a_layer_more_parameters_between_passes(tmp_path):
    text = input_layer("x", X.shape) + layer("BN", "x", "out", "OPTIONS")
    _, stored = pair(text.replace("OPTIONS", "bn_param { momentum: 0.5 }"))
    stored.save(file := tmp_path / "four.caffemodel")
    net, _ = pair(text.replace("OPTIONS", ""))
    cost(net.forward, warm_ups=4)
    net.copy_from(file)
    assert_close(net.forward(x=X)["out"], stored.forward(x=X)["out"])


def test_a_partial_pass_may_add_to_a_blob_again_and_again():
    text = STEM + pointwise("a", "b") + pointwise("a", "c") + layer("Eltwise", "b c", "b")
    nets = pair(text + pointwise("b", "out"))
    for net, lender in zip(nets, pair(text + pointwise("b", "out"))):
        net.forward(x=X)
        net.forward(start="c")
        net.share_with(lender)  # which makes it plan again
        net.forward(start="c")
    assert_close(*(net.blobs["out"].data for net in nets))


def test_a_lean_net_carries_a_blob_past_a_layer_whose_shapes_vary():
    halved = layer(
        "Python", "b", "c", f'python_param {{ module: "{Halve.__module__}" layer: "Halve" }}'
    )
    text = (
        STEM + pointwise("a", "b") + halved + pointwise("c", "d") + layer("Eltwise", "a d", "out")
    )
    assert_close(*(net.forward(x=X)["out"] for net in pair(text, keep=[])))


def test_weights_that_are_shared_again_are_folded_again():
    net, plain = pair(STEM + layer("TanH", "a", "b") + layer("BatchNorm", "b", "out"))
    other, _ = pair(STEM + layer("BatchNorm", "a", "out"))
    other.params["out"][0].data[...] += 5
    for lender in (plain, other, plain):
        net.share_with(lender)
        for _ in range(5 if lender is plain else 1):
            found = net.forward(x=X)["out"].copy()
            if lender is plain:
                assert_close(found, plain.forward(x=X)["out"])


@pytest.mark.parametrize("backward", [False, True])
def test_a_parameter_may_be_swapped_for_another_blob(backward):
    nets = pair("force_backward: true " * backward + RESIDUAL)
    for net in nets:
        cost(net.forward, warm_ups=4)
        net.params["b"][0] = minicaffe.Blob(16, 16, 1, 1)
    assert_close(*(net.forward(x=X)["out"] for net in nets))


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("base", [Convolution, Scale, ReLU, minicaffe.BaseLayer])
def test_a_class_that_is_not_ours_runs_its_own_code_on_every_pass(base, backward, monkeypatch):
    class Mine(base):
        passes = backward_passes = 0

        def forward(self, bottom, top):
            self.passes += 1
            assert [*bottom, *top] == [net.blobs["a"], net.blobs["b"]]
            scale(top[0].values, bottom[0].values, self.passes)

        def backward(self, top, propagate_down, bottom):
            self.backward_passes += 1

    monkeypatch.setitem(registry._classes, "Mine", Mine)
    mine = pointwise("a", "b").replace("Convolution", "Mine")
    mine = mine if base is Convolution else layer("Mine", "a", "b")
    text = "force_backward: true " * backward + STEM + mine + layer("ReLU", "b", "out")
    net = randomise_params(make_net(text, keep=None if backward else []))
    for passes in range(1, 7):
        out = net.forward(x=X)["out"]
        assert_close(out, passes * np.maximum(net.blobs["a"].data, 0))
        if backward:
            net.backward()
    assert net.layer_dict["b"].backward_passes == 6 * backward


def test_dropout_draws_anew_on_every_pass():
    net = make_net(input_layer("x", X.shape) + layer("Dropout", "x", "out"), minicaffe.TRAIN)
    assert len({net.forward(x=X)["out"].tobytes() for _ in range(6)}) == 6


@pytest.mark.parametrize("keep", [None, []])
def test_a_part_with_no_channels(family, keep):
    cut = layer("Slice", "a", "none", "slice_param { slice_point: 16 }").replace(
        "top", 'top: "all" top'
    )
    rest = layer("ReLU", "none", "b") + layer("Concat", "b all b", "c") + pointwise("c", "out")
    assert_close(*(net.forward(x=X)["out"] for net in pair(STEM + cut + rest, keep=keep)))
