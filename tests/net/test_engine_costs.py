"""What a planned pass costs, in launches, transfers and waits."""

import pytest

import minicaffe
from minicaffe.device import current
from minicaffe.net import laid_out
from tests.support.compare import randomise_params
from tests.support.nets import (
    assert_close,
    convolution,
    layer,
    make_net,
    normal,
)
from tests.support.planned import NETS, RESIDUAL, STEM, X, cost, pair, pointwise

# On a CPU and on a GPU: with every blob visible, and with `keep=[]`. A CPU's last launch is a copy
# from channels-last. In "residual", a visible sum parts the ELU from its step.
LAUNCHES = {
    "residual": {"cpu": (4, 3), "gpu": (3, 2)},
    "separable": {"cpu": (3, 3), "gpu": (3, 3)},
    "dense": {"cpu": (5, 5), "gpu": (6, 6)},
    "shuffle": {"cpu": (4, 4), "gpu": (7, 4)},
    "heads": {"cpu": (5, 5), "gpu": (7, 7)},
}


@pytest.mark.parametrize("keep", [None, []], ids=["whole", "lean"])
@pytest.mark.parametrize("name", NETS)
def test_the_cost_of_a_pass(family, name, keep):
    net, plain = pair(NETS[name], keep=keep)
    counts = cost(lambda: net.forward(x=X), warm_ups=5)
    assert_close(net.blobs["out"].data, plain.forward(x=X)["out"])
    launches = LAUNCHES[name][family[:3]][keep is not None]
    expected = {"launches": launches, "replayed": launches, "waits": 1}
    if not current().shares_memory:
        size = 4 * net.blobs["out"].count
        expected |= {"uploads": 1, "uploaded_bytes": X.nbytes}
        expected |= {"downloads": 1, "downloaded_bytes": size}
    assert counts == expected


def test_a_training_pass_is_replayed_and_stays_on_the_device(family):
    net = randomise_params(make_net("force_backward: true " + RESIDUAL, minicaffe.TRAIN))

    def both():
        net.engine.forward()
        net.engine.backward()

    counts = cost(both, warm_ups=5)
    assert counts.keys() == {"launches", "replayed"}
    assert counts["launches"] == counts["replayed"]
    steps = [[node.layer.name for node in nodes] for nodes, _ in net.engine.backward_steps()]
    assert ["a_BatchNorm", "a_Scale", "a_ReLU"] in steps


@pytest.mark.parametrize(("name", "more"), [("a_BatchNorm", 3), ("a_Scale", 2), ("c", 2)])
def test_weights_are_folded_only_when_they_change(family, name, more):
    """A BatchNorm takes a launch, and so does each fold of two stages."""
    net, plain = pair()
    usual = cost(net.forward, warm_ups=5)["launches"]
    for each in (net, plain):
        each.params[name][0].data[...] += 1
    assert cost(lambda: net.forward(x=X))["launches"] == usual + more
    assert_close(net.blobs["out"].data, plain.forward(x=X)["out"])
    counts = cost(net.forward, warm_ups=2)
    assert counts["launches"] == counts["replayed"] == usual


@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_a_blob_that_lies_elsewhere_costs_one_copy_when_it_is_read(family):
    net, _ = pair()
    net.forward()
    assert [cost(lambda: net.blobs["b"].data)["launches"] for _ in range(2)] == [1, 0]


def test_a_pyramid_is_planned_once_and_each_size_is_replayed(family, monkeypatch):
    plans, lay_out = [], laid_out.lay_out
    monkeypatch.setattr(laid_out, "lay_out", lambda *given: plans.append(1) or lay_out(*given))
    net, plain = pair()

    def pyramid(net):
        for side in (9, 21, 5, 14):
            net.blobs["x"].reshape(2, 3, side, side + 1)
            yield net.forward(x=normal(2, 3, side, side + 1))["out"].copy()

    counts = cost(lambda: list(pyramid(net)), warm_ups=5)
    assert (len(plans), counts["replayed"]) == (1, counts["launches"])
    for found, expected in zip(pyramid(net), pyramid(plain)):
        assert_close(found, expected)


@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_a_depthwise_1x1_is_a_prologue_and_takes_none(family):
    text = STEM + layer("Pooling", "a", "b", "pooling_param { kernel_size: 2 }")
    text += convolution("b", "c", "num_output: 16 group: 16 kernel_size: 1") + pointwise("c", "out")
    net, plain = pair(text)
    assert_close(net.forward(x=X)["out"], plain.forward(x=X)["out"])
    assert ["c", "out"] in [
        [n.layer.name for n in nodes] for nodes, _ in net.engine.forward_steps()
    ]
