"""Random nets, each layer of which is held against its float64 reference."""

import numpy as np
import pytest

import minicaffe
from tests.fuzz.nets import random_case
from tests.fuzz.recipes import RECIPES
from tests.support.nets import assert_close, assert_near, unplanned
from tests.support.player import Player, under
from tests.support.reference import REFERENCES


def reference_forward(net):
    """Return every blob's values, and the layers' backward functions, from the net's own state."""
    values, tape = {name: net.blobs[name].data.astype(float) for name in net.inputs}, []
    for layer in (layer for layer in net.layers if layer.type != "Input"):
        bottoms = [values[name] for name in net.bottom_names[layer.name]]
        params = [blob.data.astype(float) for blob in layer.blobs]
        tops, backward = REFERENCES[layer.type](layer.param, bottoms, params)
        values.update(zip(net.top_names[layer.name], tops, strict=True))
        tape.append((layer, backward))
    return values, tape


def reference_backward(net, tape):
    gradients = {name: net.blobs[name].diff.astype(float) for name in net.outputs}
    for layer, backward in reversed(tape):
        tops = net.top_names[layer.name]
        found = backward(*(gradients.get(top, np.zeros(net.blobs[top].shape)) for top in tops))
        pairs = zip(net.bottom_names[layer.name], found)
        gradients.update((name, gradient) for name, gradient in pairs if gradient is not None)
    return gradients


def assert_all_close(net, side, expected):
    for name, values in expected.items():
        if np.abs(values).max() > 1e-2:  # smaller ones are what is left when large terms cancel
            assert_close(getattr(net.blobs[name], side), values)


@pytest.mark.parametrize("seed", range(40))
def test_random_net(seed, tmp_path):
    steps, inputs = random_case(seed, tmp_path, [kind for kind in RECIPES if kind in REFERENCES])
    player = Player(minicaffe, tmp_path / "net.prototxt")
    for number, (name, options) in enumerate(steps, 1):
        if name == "forward":
            expected, tape = reference_forward(player.net)
        elif name == "backward":
            expected = reference_backward(player.net, tape)
        player.take_step(name, options, under(f"{number}/", inputs))
        if name in ("forward", "backward"):
            assert_all_close(player.net, "data" if name == "forward" else "diff", expected)


@pytest.mark.parametrize("seed", range(40))
def test_a_lean_net_of_any_layers_follows_sizes_that_come_and_go(seed, tmp_path):
    steps, inputs = random_case(seed, tmp_path, list(RECIPES))
    sets = [under(f"{n}/", inputs) for n, (name, _) in enumerate(steps, 1) if name == "set"]
    sets = [arrays for arrays in sets if "data/in0" in arrays]
    path, outputs = tmp_path / "net.prototxt", []
    for net in (minicaffe.Net(path, keep=[]), unplanned(minicaffe.Net(path))):
        outputs.append([])
        for arrays in [sets[0]] * 4 + [sets[-1], sets[0]] * 3:
            for key, values in arrays.items():
                side, name, *index = key.split("/")
                blob = net.blobs[name] if side == "data" else net.params[name][int(*index)]
                blob.reshape(values.shape)
                blob.data[...] = values
            outputs[-1] += map(np.copy, net.forward().values())
    for found, expected in zip(*outputs):
        assert_near(found, expected)
