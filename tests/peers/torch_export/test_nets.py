"""Whole nets in PyTorch, and what only a net shows of a layer."""

import numpy as np
import pytest
import torch

import minicaffe
from minicaffe import export_torch
from tests.fuzz.nets import random_case
from tests.peers.torch_export.modules import assert_same_outputs, exported
from tests.support.layer_cases import ROWS, Case, X, Z
from tests.support.nets import (
    assert_close,
    layer,
    make_net,
    net_on,
    normal,
    one_layer,
)
from tests.support.player import Player, under
from tests.support.ssd import detector


@pytest.mark.parametrize("seed", range(30))
def test_a_random_net(seed, here):
    steps, inputs = random_case(seed, here)
    player = Player(minicaffe, here / "net.prototxt")
    for number, (name, options) in enumerate(steps[:2], 1):  # make it, and give it values
        player.take_step(name, options, under(f"{number}/", inputs))
    assert export_torch(player.net, "model.py", verify=True) < 1e-3


def test_darknets_pooling_keeps_the_size(here):
    layers = layer("Pooling", "x", "pooled", "pooling_param { kernel_size: 2 }")
    net = net_on(layers + layer("Concat", "x pooled", "y"), x=X)
    assert assert_same_outputs(exported(net), net)[1]["y"].shape == (2, 8, 5, 7)


def test_a_concat_of_an_embedding(here):
    net = one_layer("Concat", "", ROWS, normal(6, 1, 3))
    assert_same_outputs(exported(net), net)


def test_an_ssd_at_another_size(here):
    net = detector()
    net.blobs["data"].data[...] = normal(2, 3, 16, 16)
    module = exported(net)
    net.blobs["data"].reshape(3, 3, 12, 24)
    net.blobs["data"].data[...] = normal(3, 3, 12, 24)
    assert assert_same_outputs(module, net)[1]["detections"].shape[2] > 10


def test_data_layers_become_arguments_and_constants_stay(here):
    net = make_net(
        """layer { name: "feed" type: "MemoryData" top: "data" top: "label"
            memory_data_param { batch_size: 2 channels: 4 height: 5 width: 7 } }
        layer { name: "fixed" type: "DummyData" top: "gains"
            dummy_data_param { shape { dim: 4 } data_filler { value: 3 } } }
        layer { name: "quiet" type: "Silence" bottom: "label" }"""
        + layer("Scale", "data gains", "y")
    )
    net.set_input_arrays(np.concatenate([X, Z]), np.zeros(4))
    assert_close(exported(net)(data=torch.tensor(Z), label=None).numpy(), 3 * Z)
    assert_close(net.forward()["y"], 3 * X)  # verifying used up no batch


def test_weights_that_add_a_scale_to_batch_norm(here):
    trained = Case("BatchNorm", "batch_norm_param { scale_bias: true }", [X]).net()
    trained.params["it"][2].data[...] = 1
    trained.save("nvidia.caffemodel")
    net = one_layer("BatchNorm", "", X, phase=minicaffe.TEST)
    net.copy_from("nvidia.caffemodel")
    assert_same_outputs(exported(net), net)
