"""What a pass or a step asks of a device that has a memory of its own."""

import collections
import itertools

import numpy as np
import pytest

import minicaffe
from minicaffe.device.stage import Stage
from minicaffe.errors import DataError
from tests.support.nets import assert_close, input_layer, layer, make_net, normal
from tests.support.training import BODY, samples, write_job

pytestmark = pytest.mark.usefixtures("here")

FED = input_layer("data", (8, 3, 8, 8)) + input_layer("label", (8,)) + BODY
COSTS = ("uploads", "downloads", "waits", "checkpoints")


def cost_of(device, step):
    for _ in range(4):
        step()
    before = collections.Counter(device.counts)
    step()
    return device.counts - before


def feed_and_step(solver, number=0):
    images, labels = samples(80)
    batch = slice(8 * number, 8 * number + 8)
    solver.net.blobs["data"].data[...] = images[batch] / 255
    solver.net.blobs["label"].data[...] = labels[batch]
    solver.step(1)
    return float(solver.net.blobs["loss"].data)


def test_a_pass_moves_only_its_input_and_output(gpu):
    net = make_net(input_layer("x", (2, 5)) + layer("TanH", "x", "y"))
    cost = cost_of(gpu, lambda: net.forward(x=normal(2, 5)))
    assert [cost[name] for name in COSTS] == [1, 1, 1, 0]


def test_a_step_moves_only_its_inputs_and_loss_and_leaves_the_device_at_work(gpu):
    solver = minicaffe.get_solver(write_job(FED))
    cost = cost_of(gpu, lambda: feed_and_step(solver))
    assert [cost[name] for name in COSTS] == [2, 1, 0, 1]
    assert gpu.busy
    assert Stage in solver.net.blobs["data"].values.memory.cache  # it crossed meanwhile


def test_steps_that_overlap_give_the_losses_of_steps_that_do_not(gpu):
    def losses(between):
        solver = minicaffe.get_solver(write_job(FED))
        return [(feed_and_step(solver, number), between())[0] for number in range(10)]

    assert losses(lambda: None) == losses(gpu.finish)


def test_a_bad_label_is_raised_by_its_own_step_and_by_no_later_one(gpu):
    solver = minicaffe.get_solver(write_job(FED))
    for _ in range(3):
        feed_and_step(solver)
    weights = solver.net.params["fc"][0].data.copy()
    solver.net.blobs["label"].data[3] = 7
    with pytest.raises(DataError, match="7"):
        solver.step(1)
    np.testing.assert_array_equal(solver.net.params["fc"][0].data, weights)
    feed_and_step(solver)
    assert (solver.net.params["fc"][0].data != weights).any()


def test_a_blob_that_a_pass_reads_first_still_gets_what_a_script_wrote(gpu):
    text = input_layer("x", (4,)) + layer("TanH", "x", "y") + layer("ReLU", "y", "y")
    net, values = make_net(text + layer("AbsVal", "y", "z")), normal(4)
    for _ in range(4):
        net.forward()
        net.blobs["y"].data[...] = values
        assert_close(net.forward(start="y_ReLU")["z"], np.maximum(values, 0))


def test_a_gpu_is_set_to_work_while_the_host_queues(gpu, monkeypatch):
    names = ["x", *(f"y{number}" for number in range(40))]
    layers = (layer("Softmax", *pair) for pair in itertools.pairwise(names))
    net = make_net(input_layer("x", (2, 5)) + "".join(layers))
    make_net(input_layer("x", (2, 5)) + layer("Softmax", "x", "y")).forward()  # builds its kernels
    monkeypatch.setattr(gpu, "is_cpu", False)
    for _ in range(4):  # launched one by one, and then from a tape
        before = collections.Counter(gpu.counts)
        net.forward()
        cost = gpu.counts - before
        assert cost["flushes"] >= cost["launches"] // 8 >= 5
