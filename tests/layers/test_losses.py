import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DataError, ShapeError
from minicaffe.layers import registry
from tests.support.layer_cases import CASES, ROWS, case_id, labels
from tests.support.nets import assert_close, net_on, normal, one_layer

INDEXED = {"Accuracy", "BatchReindex", "Embed", "HingeLoss", "InfogainLoss"}
INDEXED |= {"MultinomialLogisticLoss", "SoftmaxWithLoss"}


def test_infogain_makes_its_softmax_through_the_registry(monkeypatch):
    made = []

    class Uniform(minicaffe.BaseLayer):
        def setup(self, bottom, top):
            made.append(self.param)

        def forward(self, bottom, top):
            top[0].values.write(0.2)

    monkeypatch.setitem(registry._classes, "Softmax", Uniform)
    options = "infogain_loss_param { axis: -1 } loss_weight: 3"
    net = one_layer("InfogainLoss", options, ROWS, labels(5, 6), np.eye(5))
    assert_close(net.forward()["y0"], np.log(5))
    (param,) = made
    assert (param.name, param.type, param.softmax_param.axis) == ("it", "Softmax", -1)
    assert list(param.loss_weight) == [1]


def test_infogain_with_the_identity_is_the_softmax_loss():
    bottoms = (ROWS, labels(5, 6))
    plain = one_layer("SoftmaxWithLoss", "", *bottoms).forward()["y0"]
    assert_close(one_layer("InfogainLoss", "", *bottoms, np.eye(5)).forward()["y0"], plain)


@pytest.mark.parametrize("bad", [-1, 99, np.nan])
@pytest.mark.parametrize("case", [case for case in CASES if case.kind in INDEXED], ids=case_id)
def test_an_index_out_of_range_is_named_and_the_net_stays_usable(case, bad):
    net = case.net()
    right = net.forward()["y0"].copy()
    indices = net.blobs["x0" if case.kind == "Embed" else "x1"]
    good = indices.data.copy()
    indices.data.flat[1] = bad
    with pytest.raises(DataError, match=rf'(?i)net.prototxt:\d+: layer "it".*{bad}'):
        net.forward()
    indices.data[...] = good
    assert_close(net.forward()["y0"], right)


@pytest.mark.parametrize("kind", ["SoftmaxWithLoss", "HingeLoss"])
def test_a_loss_of_weight_zero_adds_no_gradient(kind):
    target = normal(6, 5, seed=1)
    layers = f"""
        layer {{ name: "used" type: "EuclideanLoss" bottom: "x" bottom: "t" top: "used" }}
        layer {{ name: "off" type: "{kind}" bottom: "x" bottom: "y" top: "off" loss_weight: 0 }}"""
    net = net_on(layers, x=ROWS, t=target, y=labels(5, 6))
    net.forward()
    assert_close(net.backward()["x"], (ROWS - target) / 6)


def test_unequal_sizes_name_the_layer_and_both():
    with pytest.raises(ShapeError, match=r'"it".*5 and 4'):
        one_layer("EuclideanLoss", "", ROWS, normal(6, 4))


@pytest.mark.parametrize("kind", ["EuclideanLoss", "HingeLoss", "MultinomialLogisticLoss"])
def test_an_option_without_effect_is_named(kind, log):
    one_layer(kind, "loss_param { ignore_label: 0 }", normal(6, 1), np.zeros(6))
    assert "ignore_label" in log.text


def test_a_batch_of_ignored_labels_gives_zero():
    net = one_layer("SoftmaxWithLoss", "loss_param { ignore_label: 9 }", ROWS, np.full(6, 9))
    assert net.forward()["y0"] == 0
    assert not net.backward()["x0"].any()
