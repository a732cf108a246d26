"""The text readers' layers against PyTorch, and Reorg against OpenCV 4."""

import cv2
import numpy as np
import pytest
import torch

from tests.support.compare import randomise_params
from tests.support.nets import assert_close, normal, one_layer


@pytest.mark.parametrize(
    ("steps", "longest", "classes", "spread"),
    [(30, 8, 11, 3), (1500, 200, 30, 1), (600, 90, 5, 10)],
)
def test_ctc_loss(steps, longest, classes, spread, family):
    random, scores = np.random.default_rng(0), spread * normal(steps, 3, classes)
    labels = random.integers(1, classes, (longest, 3))
    counts, lengths = [steps, steps - 7, steps // 2], [longest, 0, longest // 2]
    net = one_layer("WarpCTCLoss", "", scores, counts, lengths, labels)

    x = torch.tensor(scores, dtype=torch.float64, requires_grad=True)
    cost = torch.nn.functional.ctc_loss(
        x.log_softmax(2), torch.tensor(labels.T), counts, lengths, reduction="sum"
    )
    cost.backward()
    assert_close(net.forward()["y0"], cost.item() / 3, 1e-5)
    assert_close(net.backward()["x0"], x.grad.numpy(), 1e-3)


def test_lstm(family):
    def in_torchs_order(array):
        i, f, o, g = np.split(array, 4)
        return np.concatenate([i, f, g, o])

    steps, dy = normal(7, 3, 4), normal(7, 3, 20)
    net = randomise_params(one_layer("Lstm", "lstm_param { num_output: 20 }", steps))
    theirs, x = torch.nn.LSTM(4, 20), torch.tensor(steps, requires_grad=True)
    theirs.bias_hh_l0.data.zero_()
    for blob, param in zip(net.params["it"], theirs.parameters()):
        param.data = torch.tensor(in_torchs_order(blob.data))
    y, _ = theirs(x)
    y.backward(torch.tensor(dy))

    assert_close(net.forward()["y0"], y.detach().numpy())
    assert_close(net.backward(y0=dy)["x0"], x.grad.numpy())
    for blob, param in zip(net.params["it"], theirs.parameters()):
        assert_close(in_torchs_order(blob.diff), param.grad.numpy())


@pytest.mark.parametrize("stride", [2, 3])
def test_reorg(stride, tmp_path):
    x = normal(2, 36, 6, 12)
    (config := tmp_path / "net.cfg").write_text(
        f"[net]\nchannels=36\nheight=6\nwidth=12\n[reorg]\nstride={stride}\n"
    )
    theirs = cv2.dnn.readNetFromDarknet(str(config))
    theirs.setInput(x)
    ours = one_layer("Reorg", f"reorg_param {{ stride: {stride} }}", x)
    assert_close(ours.forward()["y0"], theirs.forward(), 0)


def test_tiling():
    x = normal(2, 18, 3, 4)
    ours = one_layer("Tiling", "tiling_param { tile_dim: 3 }", x)
    assert_close(ours.forward()["y0"], torch.pixel_shuffle(torch.tensor(x), 3).numpy(), 0)
