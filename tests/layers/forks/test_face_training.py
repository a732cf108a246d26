"""A small face net with each head: training, resuming, its costs on a GPU, and deploying."""

import numpy as np
import pytest

import minicaffe
from minicaffe.formats import prototxt
from minicaffe.porting.deploy import deploy_net
from minicaffe.proto.caffe_pb2 import NetState
from tests.device.test_traffic import COSTS, cost_of, feed_and_step
from tests.solvers.test_parallel import TWO_RANKS, run
from tests.support.nets import assert_close, input_layer, layer, make_net, normal
from tests.support.training import DATA, weights_in, write_job

pytestmark = pytest.mark.usefixtures("here")

FED = input_layer("data", (8, 3, 8, 8)) + input_layer("label", (8,))
CLASSES = 'num_output: 3 weight_filler { type: "xavier" }'
ANNEALED = f"{CLASSES} type: QUADRUPLE base: 100 gamma: 1 lambda_min: 3 iteration: 0"
BIAS = "bias_base: 0 bias_gamma: 0.02 bias_power: -1 bias_min: -0.3 iteration: 0"


def product(bottom, top, options):
    return layer("InnerProduct", bottom, top, f"inner_product_param {{ {options} }}")


def softmax_loss(kind="SoftmaxWithLoss", options=""):
    return layer(kind, "scores label", "loss", options)


def angular(kind, block):
    options = f'top: "lambda" {block} {{ {ANNEALED} }}'
    return layer(kind, "features label", "scores", options) + softmax_loss()


def on_cosines(kind, top, options=""):
    return (
        layer("Normalize", "features", "unit")
        + product("unit", "cosines", f"{CLASSES} normalize: true bias_term: false")
        + layer(kind, "cosines label", top, options)
        + layer("Power", top, "scores", "power_param { scale: 8 }")
        + softmax_loss()
    )


BODY = product("data", "features", 'num_output: 6 weight_filler { type: "xavier" }')
PLAIN = product("features", "scores", CLASSES)
CENTRES = "loss_weight: 0.05 center_loss_param { num_output: 3 }"
HEADS = {
    "centre": PLAIN + softmax_loss() + layer("CenterLoss", "features label", "spread", CENTRES),
    "sphere": angular("MarginInnerProduct", "margin_inner_product_param"),
    "large": angular("LargeMarginInnerProduct", "largemargin_inner_product_param"),
    "additive": on_cosines("LabelSpecificAdd", "cosines", f"label_specific_add_param {{ {BIAS} }}"),
    "arc": on_cosines("CosinAddm", "turned"),
    "focal": PLAIN + softmax_loss("FocalLoss", "focal_loss_param { alpha: 1 }"),
    "weighted": PLAIN
    + softmax_loss(options="loss_param { weight_by_label_freqs: true class_weighting: [1, 2, 1] }"),
}
heads = pytest.mark.parametrize("head", HEADS)


def solver_for(head, data=DATA, **fields):
    return minicaffe.get_solver(write_job(data + BODY + HEADS[head], base_lr=0.02, **fields))


@heads
def test_it_learns_and_deploys(head):
    solver = solver_for(head, iter_size=2)
    solver.step(30)
    solver.net.save("trained.caffemodel")
    deployed = deploy_net(prototxt.read_net("net.prototxt"), NetState(), {}, 8, [])
    net = make_net(prototxt.net_text(deployed), weights="trained.caffemodel")
    assert (net.inputs, net.outputs) == (["data"], ["prob"])

    solver.net.forward()
    batch = {name: blob.data for name, blob in solver.net.blobs.items()}
    assert (net.forward(data=batch["data"])["prob"].argmax(1) == batch["label"]).all()
    others = batch["label"][:, None] != np.arange(3)
    assert_close(net.blobs["scores"].data[others], batch["scores"][others])


@pytest.mark.parametrize("head", ["centre", "sphere", "large", "additive"])
def test_resuming_is_exact_even_if_the_user_sets_iteration(head):
    fields = {"snapshot": 4, "test_iter": 2, "test_interval": 3, "iter_size": 2}
    solver_for(head, **fields).solve()
    expected = weights_in("run_iter_10.caffemodel")
    edited = (DATA + BODY + HEADS[head]).replace("iteration: 0", "iteration: 4")
    job = write_job(edited, base_lr=0.02, snapshot_prefix='"again"', **fields)
    minicaffe.get_solver(job).solve("run_iter_4.solverstate")
    np.testing.assert_array_equal(weights_in("again_iter_10.caffemodel"), expected)


def test_a_schedule_that_is_added_on_resuming_starts_at_its_iteration():
    head = on_cosines("LabelSpecificAdd", "margins", 'top: "b" label_specific_add_param { HERE }')
    fixed = write_job(DATA + BODY + head.replace("HERE", "bias: -0.1"), max_iter=1)
    minicaffe.get_solver(fixed).solve()
    schedule = BIAS.replace("iteration: 0", "iteration: 10")
    solver = minicaffe.get_solver(write_job(DATA + BODY + head.replace("HERE", schedule)))
    solver.restore("run_iter_1.solverstate")
    assert_close(solver.net.forward()["b"], [1 / 1.2 - 1])


def test_two_ranks_learn_what_one_does_though_only_the_first_tests():
    short_rows = HEADS["additive"].replace('type: "xavier"', 'type: "gaussian" std: 0.0003')
    text = DATA.replace("crop_size: 6 mirror: true", "") + BODY + short_rows
    fields = {"test_iter": 2, "test_interval": 3, "max_iter": 4}
    minicaffe.get_solver(write_job(text.replace("size: 8", "size: 16"), **fields)).solve()
    write_job(text, snapshot_prefix='"two"', **fields)
    assert run(*TWO_RANKS).returncode == 0
    assert_close(weights_in("two_iter_4.caffemodel"), weights_in("run_iter_4.caffemodel"))


@pytest.mark.parametrize("head", ["sphere", "arc"])
def test_how_long_it_is_tested_does_not_change_what_it_learns(head):
    found = []
    for batches in (1, 5):
        solver = solver_for(head, test_iter=batches, test_interval=2, test_initialization="false")
        solver.step(7)
        found.append(solver.net.params["features"][0].data)
    np.testing.assert_array_equal(*found)


@heads
def test_replayed_steps_are_those_of_layers_run_singly(head):
    taped, single = solver_for(head), solver_for(head)
    single.net.before_forward(lambda index: None)
    single.net.before_backward(lambda index: None)
    for solver in (taped, single):
        solver.step(6)
    assert_close(*(solver.net.params["features"][0].data for solver in (taped, single)))


OTHER_LOSSES = {
    "triplet": PLAIN
    + softmax_loss()
    + product("data", "others", "num_output: 6")
    + layer("TripletLoss", "features others features", "triplets"),
    "dice": product("features", "one", "num_output: 1") + layer("DiceLoss", "one label", "loss"),
    "ohem": PLAIN
    + softmax_loss("SoftmaxWithLossOHEM", 'top: "p" top: "costs"')
    + layer("SmoothL1LossOHEM", "costs label", "boxes", 'top: "each" loss_weight: [0, 0]')
    + 'layer { name: "quiet" type: "Silence" bottom: "p" bottom: "each" }',
}


@pytest.mark.parametrize("head", [*HEADS, *OTHER_LOSSES])
def test_a_step_does_not_wait_for_the_device(head, gpu):
    solver = minicaffe.get_solver(write_job(FED + BODY + (HEADS | OTHER_LOSSES)[head]))
    cost = cost_of(gpu, lambda: feed_and_step(solver))
    assert [cost[name] for name in COSTS] == [2, 1, 0, 1]
    assert gpu.busy


def test_a_head_only_for_training_still_tells_which_normalize_is_meant():
    only = "include { phase: TRAIN } inner_product_param { num_output: 3 normalize: true }"
    text = input_layer("x", (2, 5)) + layer("Normalize", "x", "y")
    assert list(make_net(text).params) == ["y"]
    net = make_net(text + layer("InnerProduct", "y", "z", only))
    assert not net.params
    assert net.forward(x=normal(2, 5))["y"].shape == (2, 5, 1, 1)
