"""Layers that users write: in Python, and in another package with a kernel of its own."""

import sys
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError, GradientError
from minicaffe.layers import registry
from tests.support.layer_cases import X
from tests.support.nets import assert_close, one_layer

MODULE = """
import caffe

class Times(caffe.Layer):
    def setup(self, bottom, top):
        self.calls = [("setup", self.param_str, self.param_str_, self.phase)]
        self.blobs.add_blob(1)
        self.blobs[0].data[...] = float(self.param_str)
    def reshape(self, bottom, top):
        self.calls.append("reshape")
        top[0].reshape(*bottom[0].shape)
    def forward(self, bottom, top):
        self.calls.append("forward")
        top[0].data[...] = bottom[0].data * self.blobs[0].data
    def backward(self, top, propagate_down, bottom):
        self.blobs[0].diff[...] += (top[0].diff * bottom[0].data).sum()
        bottom[0].diff[...] = top[0].diff * self.blobs[0].data

class Wrong(Times):
    def backward(self, top, propagate_down, bottom):
        bottom[0].diff[...] = top[0].diff

class Failing(Times):
    def forward(self, bottom, top):
        raise KeyError("mine")

called = []
instance = Times()

def function(param):
    called.append(param)

class LookAlike:
    setup = reshape = forward = backward = __init__ = lambda *given: called.append(given)
"""


@pytest.fixture
def python_layer(tmp_path, monkeypatch):
    (tmp_path / "my_layers.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_layers", raising=False)

    def make(name, module="my_layers", **options):
        block = f'python_param {{ module: "{module}" layer: "{name}" param_str: "3" }}'
        return one_layer("Python", block, X, **options)

    return make


def test_a_python_layer_gets_caffes_calls(python_layer):
    net = python_layer("Times")
    assert_close(net.forward()["y0"], 3 * X)
    assert net.layers[-1].calls == [("setup", "3", "3", 0), "reshape", "reshape", "forward"]
    assert net.params["it"][0].data == 3


@pytest.mark.parametrize("in_place", [False, True])
def test_the_checker_passes_a_right_gradient(python_layer, in_place):
    assert minicaffe.check_gradients(python_layer("Times", in_place=in_place)) < 1e-2


def test_the_checker_names_a_wrong_gradient(python_layer):
    with pytest.raises(GradientError, match='input "x0"'):
        minicaffe.check_gradients(python_layer("Wrong"))


def test_its_exception_reaches_the_caller_unchanged(python_layer):
    with pytest.raises(KeyError, match="mine"):
        python_layer("Failing").forward()


def test_a_missing_module_or_class_is_explained(python_layer):
    with pytest.raises(DefinitionError, match="PYTHONPATH"):
        python_layer("Times", module="absent")
    with pytest.raises(DefinitionError, match='Did you mean "Times"'):
        python_layer("Time")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("LookAlike", "must extend minicaffe.Layer"),
        ("function", "has no class"),
        ("instance", "has no class"),
        ("called.append", "has no class"),
    ],
)
def test_nothing_but_a_layers_class_is_called(python_layer, name, message):
    with pytest.raises(DefinitionError, match=message):
        python_layer(name)
    assert sys.modules["my_layers"].called == []


@pytest.mark.parametrize("name", ["Times", "ProposalLayer"])
def test_a_packages_program_is_not_run(python_layer, tmp_path, name):
    (tmp_path / "tool").mkdir()
    (tmp_path / "tool/__main__.py").write_text("raise AssertionError('it ran')")
    with pytest.raises(DefinitionError, match="is a program"):
        python_layer(name, module="tool.__main__")


def test_the_running_script_may_hold_the_class(python_layer, monkeypatch):
    python_layer("Times")
    monkeypatch.setattr("__main__.Times", sys.modules["my_layers"].Times, raising=False)
    assert_close(python_layer("Times", module="__main__").forward()["y0"], 3 * X)


@pytest.fixture
def plugin(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/plugin")
    monkeypatch.setattr(registry, "_classes", dict(registry._classes))
    monkeypatch.setattr(registry, "_blocks", {})
    monkeypatch.delitem(sys.modules, "soft_shrink", raising=False)
    __import__("soft_shrink")


@pytest.mark.parametrize("in_place", [False, True])
def test_the_example_plugin(plugin, in_place):
    net = one_layer("SoftShrink", "soft_shrink_param { threshold: 0.3 }", X, in_place=in_place)
    assert minicaffe.check_gradients(net) < 1e-2
    assert_close(net.blobs[net.outputs[0]].data, X - np.clip(X, -0.3, 0.3))


def test_a_plugins_options_are_checked(plugin):
    with pytest.raises(DefinitionError, match="treshold"):
        one_layer("SoftShrink", "soft_shrink_param { treshold: 1 }", X)
