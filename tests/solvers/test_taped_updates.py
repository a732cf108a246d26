"""An update is replayed from a tape, and still follows what a script changes between steps."""

import numpy as np
import pytest

import minicaffe
from minicaffe.device import current
from tests.support.nets import assert_close, input_layer, layer, normal
from tests.support.training import write_job

pytestmark = pytest.mark.usefixtures("here")

X = normal(1, 4)
OPTIONS = "inner_product_param { num_output: 1 bias_term: false } loss_weight: 1"
NET = (  # the gradient of each layer's weights is X
    input_layer("x", X.shape)
    + layer("InnerProduct", "x", "free", OPTIONS)
    + layer("InnerProduct", "x", "frozen", OPTIONS + " param { lr_mult: 0 }")
)


def solver_on_x(**fields):
    solver = minicaffe.get_solver(write_job(NET, max_iter=1000, **fields))
    solver.net.blobs["x"].data[...] = X
    return solver


CHANGES = [
    {},
    {"base_lr": 0.2},
    {"momentum": 0.5},
    {"weight_decay": 0.1},
    {"regularization_type": "L1"},
    {"clip_gradients": 0.5},
    {"iter_size": 2},
    {"base_lr": 0},
    {"base_lr": 0.05, "momentum": 0.9, "weight_decay": 0, "clip_gradients": -1, "iter_size": 1},
]


@pytest.mark.parametrize("steps", [1, 4])
def test_options_may_change_between_steps(steps):
    solver, weights, speed = solver_on_x(), np.zeros(X.shape), 0
    p = solver.param
    for change in CHANGES * 2:
        for name, value in change.items():
            setattr(p, name, value)
        solver.step(steps)
        for _ in range(steps):
            norm = p.iter_size * np.linalg.norm(X)
            gradient = X * (min(p.clip_gradients / norm, 1) if p.clip_gradients >= 0 else 1)
            decay = p.weight_decay * (
                weights if p.regularization_type == "L2" else np.sign(weights)
            )
            speed = p.momentum * speed + p.base_lr * (gradient + decay)
            weights -= speed
        assert_close(solver.net.params["free"][0].data, weights)


def test_a_rate_that_always_changes_costs_one_launch_and_no_tape():
    solver = solver_on_x(lr_policy='"exp"', gamma=0.9, momentum=0)
    for steps in (1, 2, 2):  # the last update of a step has a tape of its own
        solver.step(steps)
    before = current().counts.copy()
    solver.step(10)
    changing = current().counts - before
    solver.param.gamma, solver.param.base_lr = 1, 0
    solver.step(1)
    before = current().counts.copy()
    solver.step(10)
    steady = current().counts - before
    assert changing["replayed"] == steady["replayed"] > 0
    assert changing["launches"] == steady["launches"] + 10
    assert_close(solver.net.params["free"][0].data, -0.05 * sum(0.9 ** np.arange(15)) * X)


def test_the_update_itself_is_replayed():
    solver = solver_on_x()
    for _ in range(4):
        before = current().counts.copy()
        solver.apply_update()
    counts = current().counts - before
    assert counts["replayed"] == counts["launches"] > 0


def test_an_update_follows_weights_that_are_shared_later():
    solver, lender = solver_on_x(momentum=0), solver_on_x().net
    solver.step(5)
    solver.net.share_with(lender)
    solver.step(2)
    assert_close(lender.params["free"][0].data, -0.1 * X)


def test_a_frozen_gradient_that_a_script_writes_is_cleared_again():
    solver = solver_on_x()
    solver.step(5)
    solver.net.params["frozen"][0].diff[...] = 1
    solver.step(1)
    assert not solver.net.params["frozen"][0].diff.any()


def test_a_frozen_gradient_counts_in_clipping_if_backward_is_forced():
    job = write_job("force_backward: true " + NET, clip_gradients=0.5, momentum=0, base_lr=1)
    solver = minicaffe.get_solver(job)
    solver.net.blobs["x"].data[...] = X
    solver.step(1)
    assert_close(solver.net.params["free"][0].data, -0.5 * X / np.linalg.norm([X, X]))


def test_the_shown_loss_is_the_mean_of_as_many_as_there_are(log):
    log.set_level("INFO", "minicaffe")
    solver = solver_on_x(base_lr=0, average_loss=3, display=1)
    solver.net.blobs["x"].data[...] = 1
    losses, weights = iter([3, 6, 9, 12]), solver.net.params["free"][0]
    solver.add_callback(lambda: weights.data.fill(next(losses) / X.size), lambda: None)
    solver.step(4)
    shown = [line.split()[-1] for line in log.messages if "), loss = " in line]
    assert shown == ["3", "4.5", "6", "9"]
