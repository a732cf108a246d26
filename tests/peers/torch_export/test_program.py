"""The exported program as a text that stands by itself."""

import subprocess
import sys

import pytest
import torch

import minicaffe
from minicaffe import export_torch
from minicaffe.convert.torch import library
from tests.peers.torch_export.modules import assert_same_outputs, exported
from tests.support.compare import randomise_params
from tests.support.layer_cases import X
from tests.support.nets import (
    assert_close,
    convolution,
    make_net,
    net_on,
    normal,
)

NAMES = [
    *("a/b", "a.b", "a_b", "a b", "class", "None", "self", "forward", "training", "_modules"),
    *("__class__", "__x", "1st", "", "torch", "nn", "F", "along", "Net", "load", "_probe", "type"),
    *('"""', "'", "\\", "x\nimport os\n", "x\ry", "\0", "# coding: ascii", "{x}", "é", "e\u0301"),
    *("ﬁ", "fi", "卷积", "\u202e", "\u2028", "😀", "\nimport torchvision\n"),
]


def test_names_stay_text(here):
    spec = minicaffe.proto.caffe_pb2.NetParameter(name='"""\nraise SystemExit\\')
    spec.layer.add(name="in", type="Input", top=["def"]).input_param.shape.add(dim=[2, 3])
    for name in NAMES:
        spec.layer.add(name=name, type="Scale", bottom=["def"], top=[name], loss_weight=[2])
        spec.layer.add(name=name, type="AbsVal", bottom=["def"], top=[f"{name}!"])
    net = randomise_params(make_net(str(spec)))
    net.blobs["def"].data[...] = normal(2, 3)
    module = exported(net)
    assert set(assert_same_outputs(module, net)[1]) == set(net.outputs)
    assert_close(module.a_b.weight.detach().numpy(), net.params["a_b"][0].data)
    assert_close(module.卷积.weight.detach().numpy(), net.params["卷积"][0].data)


def test_the_program_needs_nothing_of_ours(here):
    net = randomise_params(net_on(convolution("x", "y", "num_output: 2 kernel_size: 3"), x=X))
    (here / "föl der").mkdir()
    export_torch(net, "föl der/model.py")
    script = (
        "import sys; sys.modules['minicaffe'] = sys.modules['torchvision'] = None;"
        "sys.path.append('föl der'); import model, torch;"
        "print(list(model.load()(torch.ones(5, 4, 9, 8)).shape))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[5, 2, 7, 6]\n"
    assert list(torch.load("föl der/model.pt", weights_only=True)) == ["y.weight", "y.bias"]


@pytest.mark.parametrize("name", library._helpers())
def test_a_helper_brings_all_that_it_needs(name):
    names = {}
    exec(text := library.preamble(name), names)
    assert library._free_names(text) <= {*names, *names["__builtins__"]}
