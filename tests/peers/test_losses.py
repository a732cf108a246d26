"""The forks' losses and heads, against PyTorch's functions and its automatic gradients."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from tests.support.forks.faces import COSINES, PEOPLE, margin
from tests.support.forks.losses import MASK, WEIGHTS
from tests.support.layer_cases import PIXELS, X, Z
from tests.support.nets import assert_close, normal, one_layer

TARGETS, OWN = torch.tensor(PIXELS[:, 0]), functional.one_hot(torch.tensor(PEOPLE), 5).bool()


def assert_agrees(net, function, *blobs):
    """`function` takes the values of `blobs`, whose gradients are compared too."""
    blobs = [net.blobs[blob] if isinstance(blob, str) else blob for blob in blobs]
    leaves = [torch.tensor(blob.data, dtype=torch.float64, requires_grad=True) for blob in blobs]
    expected, found = function(*leaves), net.forward()["y0"]
    assert_close(found, expected.detach().numpy())
    gradient = normal(*found.shape, seed=3)
    net.backward(y0=gradient)
    expected.backward(torch.tensor(gradient))
    for blob, leaf in zip(blobs, leaves):
        assert_close(blob.diff, leaf.grad.numpy())


def test_class_weights_leave_the_divisor_alone():
    net = one_layer("SoftmaxWithLoss", f"loss_param {{ {WEIGHTS} ignore_label: 1 }}", X, PIXELS)
    weights = torch.tensor([0.5, 2, 0, 3], dtype=torch.float64)

    def loss(x):
        total = functional.cross_entropy(x, TARGETS, weights, ignore_index=1, reduction="sum")
        return total / (TARGETS != 1).sum()

    assert_agrees(net, loss, "x0")


def test_each_positions_cost():
    net = one_layer("SoftmaxWithLossOHEM", "loss_param { ignore_label: 1 }", X, PIXELS, tops=3)
    costs = functional.cross_entropy(torch.tensor(X), TARGETS, ignore_index=1, reduction="none")
    assert_close(net.forward()["y2"][:, 0], costs.numpy())


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_focal_loss(gamma):
    def loss(x):
        costs = functional.cross_entropy(x, TARGETS, reduction="none")
        return (0.25 * (1 - torch.exp(-costs)) ** gamma * costs).mean()

    net = one_layer("FocalLoss", f"focal_loss_param {{ gamma: {gamma} }}", X, PIXELS)
    assert_agrees(net, loss, "x0")


def test_the_box_loss_of_rfcn():
    def loss(a, b):
        mask = torch.tensor(MASK)
        return functional.smooth_l1_loss(a * mask, b * mask, reduction="none").sum(1).mean()

    assert_agrees(one_layer("SmoothL1LossOHEM", "", X, Z, MASK), loss, "x0", "x1")


def test_triplet_loss():
    def loss(*rows):
        options = {"distance_function": lambda a, b: ((a - b) ** 2).sum(1), "margin": 1}
        return functional.triplet_margin_with_distance_loss(*rows, **options) / 2

    net = one_layer("TripletLoss", "", *(normal(9, 5, seed=seed) for seed in range(3)))
    assert_agrees(net, loss, "x0", "x1", "x2")


@pytest.mark.parametrize("power", [1, 2])
def test_normalize(power):
    net = one_layer("Normalize", f'normalize_param {{ normalize_type: "L{power}" }}', X)
    assert_agrees(net, lambda x: functional.normalize(x, power), "x0")


def test_arcfaces_margin():
    def turned(c):
        own = torch.where(c > np.cos(np.pi - 0.5), (c.acos() + 0.5).cos(), c - 0.5 * np.sin(0.5))
        return torch.where(OWN, own, c)

    assert_agrees(one_layer("CosinAddm", "", COSINES, PEOPLE), turned, "x0")


def test_the_large_margin():
    def scores(x, weights):
        lengths = x.norm(dim=1, keepdim=True) * weights.norm(dim=1)
        angles = (x @ weights.T / lengths).acos()
        k = (4 * angles.detach() / np.pi).floor()
        psi = (-1) ** k * (4 * angles).cos() - 2 * k
        return torch.where(OWN[:, :4], (x @ weights.T + lengths * psi) / 2, x @ weights.T)

    net = margin("LargeMarginInnerProduct", "type: QUADRUPLE").net()
    assert_agrees(net, scores, "x0", net.params["it"][0])
