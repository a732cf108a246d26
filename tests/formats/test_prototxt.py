import re
from pathlib import Path

import pytest

from minicaffe import resources
from minicaffe.errors import DefinitionError, FileError
from minicaffe.formats import prototxt
from minicaffe.formats.prototxt import define_net, net_message, read_net, read_solver
from minicaffe.proto.caffe_pb2 import NetParameter, PowerParameter

NET = """name: "small"  # layer { in a comment }
input: "x" input_shape { dim: [1, 3] }
layer {
  name: "fc {"
  type: "InnerProduct"
  bottom: "x" top: "y"
  inner_product_param { num_output: 2 weight_filler { std: 1e-1 } }
}
layer: < name: 'a' "b"; type: "ReLU", bottom: "y" top: "y" >
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text):
        Path("n.prototxt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return "n.prototxt"

    return write


def test_layers_know_their_lines(write):
    net = read_net(Path(write(NET)))
    assert [(layer.param.name, layer.place) for layer in net.layers] == [
        ("input", "n.prototxt:2"),
        ("fc {", "n.prototxt:3"),
        ("ab", "n.prototxt:9"),
    ]
    assert net.param == NetParameter(name="small")


def test_layers_in_a_list_know_their_lines(write):
    net = read_net(write('layer: [{ name: "a" },\n{ name: "b" }]'))
    assert [layer.place for layer in net.layers] == ["n.prototxt:1", "n.prototxt:2"]


@pytest.mark.parametrize(
    "saved",
    [
        NET.encode("utf-8-sig"),
        NET.replace("\n", "\r\n").encode(),
        NET.replace("\n", "\r").encode(),
        NET.replace("  ", "\t").encode(),
        NET.replace("in a comment", "卷积层 乗").encode("gbk"),
        NET.replace("in a comment", "réseau\x85").encode("latin-1"),
        NET.replace("1e-1", "0.1f").rstrip().encode(),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(write, saved):
    assert read_net(write(saved)) == read_net(write(NET))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (
            "convolution_param { strde: 2 }",
            'unknown field "strde" in convolution_param. Did you mean "stride"?',
        ),
        (
            "pooling_param { pool: AVG }",
            'one of MAX, AVE, STOCHASTIC, found AVG. Did you mean "AVE"?',
        ),
        ('pooling_param { pool: "MAX" }', "without quotes"),
        ("pooling_param { pad: 1.0 }", '"pad" must be a whole number from 0'),
        ("pooling_param { pad: -1 }", "found -1"),
        ("relu_param { negative_slope: - 1 }", "must be a decimal number, found - 1"),
        ("pooling_param { global_pooling: TRUE }", "true or false, found TRUE"),
        ("pooling_param: 3", "a block in braces"),
        ("type: []", "takes one value"),
        ("top { }", "text in quotes, found a block"),
        ("relu_param {} relu_param {}", '"relu_param" is given twice'),
        ("num_output: 2", "It belongs inside convolution_param or"),
        ("type: RELU", "old syntax"),
        ("blobs_lr: 1", "lr_mult"),
        ("video_data_param { }", "a fork of Caffe, SSD"),
        (r'data_param { source: "C:\train\new" }', 'Write a Windows path with "/"'),
        (r'data_param { source: "C:\Users\me" }', 'Write a Windows path with "/"'),
        (r'data_param { source: "sets\2017" }', 'Write a Windows path with "/"'),
    ],
)
def test_bad_fields_name_file_line_and_layer(write, bad, message):
    start = re.escape('n.prototxt:3: layer "first": ')
    with pytest.raises(DefinitionError, match=f"^{start}.*{re.escape(message)}"):
        read_net(write(f'layer {{\n name: "first"\n {bad}\n}}'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nlayer { name: \u201ca\u201d }", ":2: .*typographic quote"),
        ("// net\nlayer { }", ':1: .*Comments start with "#"'),
        ('layer { }\nlayer {\n name: "a"\nlayer { }', ':2: the "layer" block .* never closed'),
        ("layer { }\n}", ":2: .*one closing brace too many"),
        ('layer {\n name: "conv', ":2: .*quote is not closed"),
        ("layer {\n name:\n", ":2: .*cut off"),
        ('layer { name = "a" }', 'Write "name: value"'),
        ('layer { name: "卷积" }'.encode("gbk"), ":1: .*not UTF-8"),
        ('layers { type: "ReLU" }', 'needs "layer {"'),
        ("layers { } layer { }", "mixes"),
        ('name: "none"', "has no layers"),
        ('net: "a" base_lr: 1', "this is a solver's"),
        ("a {" * 5000, "nested deeper than the limit of 32"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_bad_files_name_the_cause(write, text, message):
    with pytest.raises(DefinitionError, match=f"^n.prototxt.*{message}"):
        read_net(write(text))


def test_paths_may_hold_escapes_that_are_meant(write):
    net = read_net(write(r'layer { data_param { source: "C:\\caf\303\251" } }'))
    assert net.layers[0].param.data_param.source == "C:\\café"


def test_weights_in_place_of_the_net(write):
    with pytest.raises(FileError, match="swapped"):
        read_net(Path(__file__).parent / "stored" / "caffe.caffemodel")
    with pytest.raises(FileError, match="empty but for comments"):
        read_net(write("# soon\n"))


def test_size_and_layer_limits(write, monkeypatch):
    with pytest.raises(FileError, match="limit of 16,777,216 bytes"):
        read_net(write("#" * (prototxt.MAX_PROTOTXT_BYTES + 1)))
    monkeypatch.setattr(prototxt, "MAX_LAYERS", 3)
    assert len(read_net(write("layer {}" * 3)).layers) == 3
    with pytest.raises(DefinitionError, match="more layers than the limit of 3"):
        read_net(write("layer {}" * 4))
    with pytest.raises(DefinitionError, match="more layers than the limit of 3"):
        define_net(NetParameter(layer=[{}] * 4))


def test_all_problems_can_be_collected(write):
    problems = []
    net = read_net(write('layer { nme: "a"\n top: 3 top: "t" }\nlayer { tpe: "b" }'), {}, problems)
    assert [problem.place[-1] for problem in problems] == ["1", "2", "3"]
    assert [problem.layer_place[-1] for problem in problems] == ["1", "1", "3"]
    assert net.layers[0].param.top == ["t"]


def test_blocks_of_other_packages_are_set_aside(write):
    blocks = {"my_param": PowerParameter}
    net = read_net(write('layer { }\nlayer { my_param {\n power: 2 }; top: "y" }'), blocks)
    assert [layer.blocks for layer in net.layers] == [{}, {"my_param": PowerParameter(power=2)}]
    assert net.layers[1].param.top == ["y"]
    with pytest.raises(DefinitionError, match=r':2: layer "a": .*Did you mean "power"'):
        read_net(write('layer { name: "a" my_param {\n powr: 2 } }'), blocks)
    with pytest.raises(DefinitionError, match="must be given once"):
        read_net(write("layer { my_param { } my_param { } }"), blocks)


def test_a_message_is_defined_like_a_file_and_left_alone():
    param = NetParameter(input=["x"], input_dim=[1, 2, 3, 4], layer=[{"name": "a"}])
    before = param.SerializeToString()
    net = define_net(param, Path("solver.prototxt"))
    assert [layer.name for layer in net_message(net).layer] == ["input", "a"]
    assert net.layers[1].place == "solver.prototxt"
    assert param.SerializeToString() == before


def test_bundled_names_yield_to_files(write, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "tiny.prototxt").write_text('name: "bundled" layer { }')
    monkeypatch.setattr(resources, "MODELS", tmp_path / "models")
    assert read_net("tiny").param.name == "bundled"
    with pytest.raises(FileError, match="The bundled definitions are: tiny"):
        read_net("tinny")
    Path(write('name: "own" layer { }')).rename("tiny")
    assert read_net("tiny").param.name == "own"


def test_solvers(write):
    solver = read_solver(write('net: "n" base_lr: 0.5 solver_type: ADAGRAD ap_version: "11point"'))
    assert (solver.base_lr, solver.type, solver.HasField("solver_type")) == (0.5, "AdaGrad", False)
    with pytest.raises(DefinitionError, match=r':2: .* in a solver\. Did you mean "base_lr"'):
        read_solver(write('net: "n"\nbase_rl: 1'))
    with pytest.raises(DefinitionError, match=r':2: layer "a": unknown field "tp"'):
        read_solver(write('net_param {\n layer { name: "a" tp: "b" } }'))
    with pytest.raises(DefinitionError, match="this is a net's"):
        read_solver(write(NET))
    with pytest.raises(DefinitionError, match='both "type" and'):
        read_solver(write('type: "SGD" solver_type: SGD'))
