"""Classifier and Detector skip the blobs that nobody reads, and a script cannot tell."""

import weakref

import numpy as np
import pytest

import minicaffe
from minicaffe.device import current
from tests.support.compare import randomise_params
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    normal,
    unplanned,
)

X = normal(2, 3, 6, 6)
INPUT = input_layer("x", X.shape)
TEXT = (
    INPUT
    + convolution("x", "a", "num_output: 9 kernel_size: 3 pad: 1")
    + layer("BatchNorm", "a", "b")
    + layer("ReLU", "b", "c")
    + convolution("c", "d", "num_output: 5 kernel_size: 1")
    + layer("InnerProduct", "d", "out", "inner_product_param { num_output: 4 }")
)


@pytest.fixture
def pair(tmp_path):
    """Returns a lean net and an unplanned one, after a pass."""

    def make(text=TEXT, kind=minicaffe.Classifier):
        (model := tmp_path / "net.prototxt").write_text(text)
        plain = unplanned(randomise_params(minicaffe.Net(model)))
        plain.save(weights := tmp_path / "net.caffemodel")
        nets = kind(model, weights), plain
        for net in nets:
            net.forward(**{name: normal(*net.blobs[name].shape) for name in net.inputs})
        return nets

    return make


def assert_alike(net, plain):
    for name in ("c", *plain.blobs):
        assert_close(net.blobs[name].data, plain.blobs[name].data)


@pytest.mark.parametrize("kind", [minicaffe.Classifier, minicaffe.Detector])
def test_passes_are_lean_until_a_script_looks(pair, kind, family):
    net, plain = pair(kind=kind)
    assert_close(net.forward(x=2 * X)["out"], plain.forward(x=2 * X)["out"])
    assert [net.blobs[name].values.memory.on_device for name in "abc"] == [None] * 3
    assert_close(net.blobs["c"].data, plain.blobs["c"].data)
    net.forward(x=X), plain.forward(x=X)
    before = current().counts["launches"]
    assert_close(net.blobs["c"].data, plain.blobs["c"].data)
    assert current().counts["launches"] - before <= 1  # a copy, and no second pass


def write_input(net):
    net.blobs["x"].data[...] = 7


def write_output(net):
    net.blobs["out"].data[...] = 7


def write_blob(net):
    net.blobs["b"].data[0] = 7


def write_weights(net):
    net.params["a"][0].data[...] *= 2


def grow_input(net):
    net.blobs["x"].reshape(3, 3, 6, 6)


def shrink_all(net):
    net.blobs["x"].reshape(1, 3, 6, 6)
    net.reshape()


def run_the_start(net):
    net.forward(x=3 * X, end="a")


def run_the_end(net):
    net.forward(start="d")


def add_a_hook(net):
    unplanned(net).forward(x=3 * X)


@pytest.mark.parametrize(
    "change",
    [
        *(write_input, write_output, write_blob, write_weights, grow_input, shrink_all),
        *(run_the_start, run_the_end, add_a_hook),
    ],
)
def test_blobs_are_right_when_first_read_after_a_change(pair, change):
    nets = pair()
    for net in nets:
        change(net)
    assert_alike(*nets)


def test_an_input_that_a_layer_overwrites_is_not_changed_twice(pair):
    assert_alike(*pair(TEXT.replace(INPUT, INPUT + layer("Sigmoid", "x", "x"))))


def test_new_weights_do_not_reach_the_last_pass(pair, tmp_path):
    lender = make_net(TEXT)
    own_scale = TEXT.replace('top: "b"', 'top: "b" batch_norm_param { scale_bias: true }')
    (other := pair(own_scale)[1]).params["b"][2].data[...] = 1
    other.save(file := tmp_path / "five.caffemodel")
    for change in (lambda net: net.share_with(lender), lambda net: net.copy_from(file)):
        net, plain = pair()
        change(net)
        assert_alike(net, plain)


def test_two_lean_nets_may_share_weights(pair):
    (first, plain), (second, _) = pair(), pair()
    second.share_with(first)
    for _ in range(4):
        second.forward(x=X)
    for _ in range(4):
        first.forward(x=X)
    plain.forward(x=X)
    second.forward(x=2 * X)
    write_weights(second)
    assert_alike(first, plain)


@pytest.mark.parametrize(
    "memory",
    [
        layer("BatchNorm", "d", "e", "batch_norm_param { use_global_stats: false }"),
        layer("BN", "d", "e", "bn_param { momentum: 0.5 } phase: TRAIN"),
        input_layer("cont", (2, 5))
        + layer("RNN", "d cont", "e", "recurrent_param { num_output: 3 }"),
    ],
    ids=["BatchNorm", "BN", "RNN"],
)
def test_a_layer_that_remembers_sees_each_pass_once(pair, memory):
    net, plain = pair(TEXT + memory + layer("TanH", "e", "f"))
    assert_alike(net, plain)
    for blob, expected in zip(net.params["e"], plain.params["e"]):
        assert_close(blob.data, expected.data)


def test_a_skipped_blob_that_outlives_its_net_has_its_values(pair):
    net, plain = pair()
    skipped, out, weights = net.blobs["c"], net.blobs["out"], net.params["a"][0]
    del net
    assert_close(out.data, plain.blobs["out"].data)
    np.testing.assert_array_equal(weights.data, plain.params["a"][0].data)
    assert_close(skipped.data, plain.blobs["c"].data)


def test_a_net_that_is_gone_makes_room_for_the_next(pair):
    net = pair()[0]
    memory = weakref.ref(net.blobs["c"].values.memory)
    del net
    pair()
    assert memory() is None


def test_a_look_that_fails_can_be_repeated(pair, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    net, plain = pair()
    write_input(net), write_input(plain)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(net.layer_dict["a"], "forward_fused", fail)
        net.blobs["c"].data.sum()
    assert_alike(net, plain)
