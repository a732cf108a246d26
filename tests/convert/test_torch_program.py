"""What can be said of an export to PyTorch without PyTorch. tests/peers runs the programs."""

import ast
import math
import sys

import numpy as np
import pytest

from minicaffe.convert.torch import export_torch, library
from minicaffe.convert.torch.code import Names, quoted, spell
from minicaffe.convert.torch.options import _FOLLOWED
from minicaffe.convert.torch.source import source
from minicaffe.convert.torch.walk import Program
from minicaffe.errors import MissingExtraError, UsageError
from minicaffe.proto.caffe_pb2 import LayerParameter
from tests.support.layer_cases import CASES, X, case_id
from tests.support.nets import convolution, layer, net_on, one_layer


def text_of(net):
    return source(Program(net.engine.wiring, ["forward"]), net.name, "0", training=False)


def test_a_layer_is_a_line_and_only_helpers_in_use_come_along():
    layers = [
        convolution("data", "conv/1", "num_output: 4 kernel_size: 3 pad: 1"),
        layer("ReLU", "conv/1", "conv/1", name="relu"),
        layer("Scale", "conv/1", "scaled", "param { lr_mult: 0 }", name="forward"),
        layer("Eltwise", "data scaled", "out", name="sum"),
    ]
    text = text_of(net_on("".join(layers), data=X))
    lines = [line.strip() for line in text.splitlines()]
    start = lines.index("self.conv_1 = nn.Conv2d(4, 4, 3, padding=1)")
    assert lines[start + 1 : start + 4] == [
        "self.relu = nn.ReLU()",
        "self.forward_1 = Scale(4, bias=False)",
        "self.forward_1.weight.requires_grad = False",
    ]
    end = lines.index("return out")
    assert lines[end - 4 : end] == [
        'conv_1 = self.conv_1(data)  # "conv/1"',
        "conv_1 = self.relu(conv_1)",
        'scaled = self.forward_1(conv_1)  # "forward"',
        'out = data + scaled  # "sum"',
    ]
    defined = [node.name for node in ast.parse(text).body if hasattr(node, "name")]
    assert defined == ["along", "Scale", "Net", "load"]
    assert "torchvision" not in text


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_all_of_caffes_computing_layers_export(case):
    text = text_of(case.net())
    assert "\nclass Net(nn.Module):" in text
    compile(text, "model.py", "exec")


def test_each_layer_that_cannot_be_exported_is_named():
    layers = [
        convolution("x", "point", "num_output: 1 kernel_size: 1 axis: 3"),
        layer("ReLU", "point", "fine"),
        'layer { name: "out" type: "HDF5Output" bottom: "x" bottom: "fine" '
        'hdf5_output_param { file_name: "out.h5" } }',
    ]
    with pytest.raises(UsageError) as error:
        text_of(net_on("".join(layers), x=X))
    first, second = str(error.value).splitlines()
    assert first.endswith('"point" (Convolution): cannot be exported with 0 axes to slide along')
    assert second.endswith('"out" (HDF5Output): cannot be exported to PyTorch')


def test_an_option_that_no_converter_follows_is_refused(monkeypatch):
    monkeypatch.setitem(_FOLLOWED, "relu", "")
    with pytest.raises(UsageError, match=r"with relu_param\.negative_slope"):
        text_of(one_layer("ReLU", "relu_param { negative_slope: 1 }", X))


def test_the_followed_options_exist():
    for block, names in _FOLLOWED.items():
        message = LayerParameter.DESCRIPTOR.fields_by_name[f"{block}_param"].message_type
        assert set(names.split()) <= set(message.fields_by_name)


def test_names_become_distinct_identifiers():
    wanted = ["a/b", "a.b", "a_b", "a_b", "if", "self", "__x", "9", "", "ﬁ", "fi", "卷"]
    names = Names(["self"], wanted)
    assert [names.claim(name) for name in wanted] == [
        *("a_b_1", "a_b_2", "a_b", "a_b_3", "if_1", "self_1", "x", "_9", "unnamed", "fi_1", "fi"),
        "卷",
    ]


@pytest.mark.parametrize("text", ['"""', "\\", "a\nb\r\0", "é\u2028\udcff", "\\N{DASH}"])
def test_quoted_text_reads_back(text):
    assert quoted(text).isprintable()
    assert ast.literal_eval(quoted(text)) == text


def test_numbers_are_spelled_as_files_have_them():
    numbers = [np.float32(0.1), float(np.float32(1e-5)), 1 / 3, -math.inf, (2,), 1e300]
    assert spell(numbers) == "[0.1, 1e-05, 0.3333333333333333, -math.inf, (2,), 1e+300]"


def test_helpers_are_only_definitions_with_names_of_their_own():
    trees = [ast.parse(path.read_text("utf-8")) for path in library._FOLDER.glob("*.py")]
    nodes = [node for tree in trees for node in tree.body[1:]]
    definitions = [node for node in nodes if not isinstance(node, ast.Import | ast.ImportFrom)]
    assert sorted(node.name for node in definitions) == sorted(library._helpers())
    assert not any(node.decorator_list for node in definitions)


@pytest.mark.parametrize(
    ("name", "problem"), [("net.pt", "must end in .py"), ("torch.py", 'hide the module "torch"')]
)
def test_a_name_that_cannot_work_is_refused(name, problem, here):
    with pytest.raises(UsageError, match=problem):
        export_torch(one_layer("ReLU", "", X), name)


def test_without_pytorch_the_extra_is_named(here, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"minicaffe\[torch\]"):
        export_torch(one_layer("ReLU", "", X), "model.py")
    assert not list(here.iterdir())
