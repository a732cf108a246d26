"""Exported modules that train, or that change from pass to pass."""

import copy

import numpy as np
import pytest
import torch

import minicaffe
from tests.peers.torch_export.modules import assert_same_outputs, exported, fc, inputs_of
from tests.support.compare import randomise_params
from tests.support.layer_cases import ROWS, Case, X, Z
from tests.support.layer_cases import labels as random_labels
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    normal,
    one_layer,
)


@pytest.mark.parametrize("options", ["", "batch_norm_param { scale_bias: true }"])
def test_batch_norm_learns_the_same_statistics(options, here):
    net = one_layer("BatchNorm", options, X)
    module = exported(net)
    for seed in range(4):
        net.blobs["x0"].data[...] = seed + normal(*X.shape, seed=seed)
        assert_same_outputs(module, net)
    tester = one_layer("BatchNorm", options, Z, phase=minicaffe.TEST)
    tester.share_with(net)
    assert_same_outputs(module.eval(), tester)


@pytest.mark.parametrize(
    ("options", "in_training", "in_testing"),
    [
        ("dropout_param { dropout_ratio: 0.2 }", [0, 1.25], [1]),
        ("dropout_param { dropout_ratio: 0.2 scale_train: false }", [0, 1], [0.8]),
        ("dropout_param { sample_weights_test: true }", [0, 2], [0, 2]),
        ("phase: TRAIN", [0, 2], [0, 2]),
        ("phase: TEST", [1], [1]),
    ],
)
def test_dropout_follows_the_mode(options, in_training, in_testing, here):
    module, ones = exported(one_layer("Dropout", options, X)), torch.ones(40_000)
    for mode, values in ((True, in_training), (False, in_testing)):
        y = module.train(mode)(ones)
        assert_close(y.unique().numpy(), values)
        assert abs(y.mean() - (0.8 if "scale_train" in options else 1)) < 0.03


@pytest.mark.parametrize(
    ("kind", "options", "values"),
    [
        ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 }", [[0, 1], [3, 6]]),
        ("Insanity", "insanity_param { lb: 2 ub: 9 }", [[-1, 1], [-3, 6]]),
    ],
)
def test_random_layers_average_to_their_test_values(kind, options, values, here):
    module = exported(one_layer(kind, options, [[values]]))
    x = torch.tensor(values).float().expand(20_000, 1, 2, 2)
    draws = module(x)
    assert len(draws.unique()) >= 3
    assert_close(draws.mean(0).numpy(), module.eval()(x)[0].numpy(), 0.02)


def test_an_lstm_carries_its_state(here):
    net = Case(
        "LSTM", "recurrent_param { num_output: 5 }", [normal(3, 2, 4), np.ones((3, 2))]
    ).net()
    module = exported(net)
    first, second = (assert_same_outputs(module, net)[1]["y0"] for _ in range(2))
    assert not torch.allclose(first, second)


SHARED, STATISTICS = (
    'param { name: "w" }',
    'param { name: "m" } param { name: "v" } param { name: "n" }',
)
TRAINED = [
    fc("a", "left", 3, f'{SHARED} param {{ name: "b" }}'),
    fc("b", "right", 3, f'{SHARED} param {{ name: "b" }}'),
    layer("BatchNorm", "left", "left", STATISTICS),
    layer("BatchNorm", "right", "right", f"{STATISTICS} batch_norm_param {{ eps: 0.1 }}"),
    layer("ContrastiveLoss", "left right same", "pairs", "loss_weight: 0.5"),
    fc("left", "decoded", 5, f"{SHARED} param {{ lr_mult: 0 }}", "transpose: true"),
    layer("Sigmoid", "decoded", "decoded", "loss_weight: 0.01"),
    layer("EuclideanLoss", "decoded a", "distance"),
    fc("right", "folded", 5, 'param { name: "w" share_mode: PERMISSIVE }'),
    layer("Eltwise", "folded decoded", "sum", "propagate_down: true propagate_down: false"),
    'layer { name: "hinge" type: "HingeLoss" bottom: "sum" bottom: "same" }',
    layer("InfogainLoss", "folded same", "gain", 'infogain_loss_param { source: "H.binaryproto" }'),
    layer("Accuracy", "folded same", "accuracy"),
]


def test_training_takes_the_same_steps(here):
    minicaffe.infogain_matrix([9, 3, 4, 5, 1], output="H.binaryproto")
    arrays = {"a": ROWS, "b": normal(6, 5, seed=1), "same": random_labels(2, 6)}
    inputs = [input_layer(name, array.shape) for name, array in arrays.items()]
    (here / "net.prototxt").write_text("\n".join(inputs + TRAINED))
    (here / "solver.prototxt").write_text('net: "net.prototxt" base_lr: 0.05 lr_policy: "fixed"')
    solver = minicaffe.get_solver("solver.prototxt")
    net = randomise_params(solver.net)
    for name, array in arrays.items():
        net.blobs[name].data[...] = array
    module = exported(net)
    total_loss = module.program.pop("total_loss")
    del module.program
    module = copy.deepcopy(module).double()  # neither may untie what is shared
    optimiser = torch.optim.SGD(module.parameters(), lr=0.05)
    tensors = [torch.tensor(array) for array in (ROWS.astype(float), arrays["b"].astype(float))]
    for _ in range(3):
        optimiser.zero_grad()
        total_loss(module(*tensors, torch.tensor(arrays["same"]))).backward()
        optimiser.step()
    solver.step(3)
    for name in ("left", "right", "decoded"):
        for ours, theirs in zip(net.params[name], getattr(module, name).parameters(), strict=True):
            assert_close(theirs.detach().numpy(), ours.data)
    assert_close(module.left_BatchNorm.variance.numpy(), net.params["right_BatchNorm"][1].data)
    assert not module.decoded.bias.requires_grad


BODY = [
    convolution("x", "conv", "num_output: 6 kernel_size: 2"),
    layer("BatchNorm", "conv", "conv"),
    layer("Scale", "conv", "conv", "scale_param { bias_term: true }"),
    layer("LRN", "conv", "lrn", "lrn_param { local_size: 3 alpha: 0.5 }"),
    layer("Pooling", "lrn", "max", "pooling_param { kernel_size: 3 stride: 2 }"),
    layer("Pooling", "max", "mean", "pooling_param { pool: AVE kernel_size: 2 stride: 2 pad: 1 }"),
    fc("mean", "y", 5),
]


@pytest.mark.parametrize(
    ("loss", "others"),
    [
        ("InfogainLoss", {"label": [4, 1], "gains": abs(normal(1, 1, 5, 5))}),
        ("EuclideanLoss", {"target": normal(2, 5)}),
        ("HingeLoss", {"label": [4, 1]}),
        ("ContrastiveLoss", {"other": normal(2, 5), "same": [0, 1]}),
    ],
)
def test_a_convolutional_net_takes_the_solvers_steps_and_resumes(loss, others, here):
    arrays = {"x": X, **others}
    inputs = [input_layer(name, np.shape(array)) for name, array in arrays.items()]
    head = layer(loss, f"y {' '.join(others)}", "loss")
    (here / "net.prototxt").write_text("\n".join([*inputs, *BODY, head]))
    rule = 'base_lr: 0.01 lr_policy: "fixed" momentum: 0.9 weight_decay: 0.01'
    (here / "solver.prototxt").write_text(f'net: "net.prototxt" {rule}')
    solver = minicaffe.get_solver("solver.prototxt")
    net = randomise_params(solver.net)
    for name, array in arrays.items():
        net.blobs[name].data[...] = array
    module = exported(net)
    optimiser = torch.optim.SGD(module.parameters(), lr=0.01, momentum=0.9, weight_decay=0.01)
    for _ in range(4):
        optimiser.zero_grad()
        module(*inputs_of(net)).backward()
        optimiser.step()
    solver.step(4)
    torch.save(module.state_dict(), "trained.pt")
    theirs = module.program["load"]("trained.pt").state_dict().values()
    ours = [blob.data for blobs in net.params.values() for blob in blobs]
    for tensor, array in zip(theirs, ours, strict=True):
        assert_close(tensor.numpy(), array)
