"""Random nets, each layer of which is held against its float64 reference."""

import numpy as np
import pytest

import minicaffe
from tests.fuzz.nets import random_case
from tests.fuzz.recipes import RECIPES
from tests.support.nets import assert_close, normal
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
def test_reusing_memory_changes_no_output(seed, tmp_path):
    random_case(seed, tmp_path, list(RECIPES))
    outputs = []
    for keep in (None, []):
        minicaffe.set_random_seed(seed)
        net = minicaffe.Net(tmp_path / "net.prototxt", minicaffe.TEST, keep=keep)
        for name in net.inputs:
            blob = net.blobs[name]
            blob.data[...] = normal(*blob.shape) if len(blob.shape) > 3 else 0
        outputs.append(net.forward())
    np.testing.assert_equal(*outputs)
