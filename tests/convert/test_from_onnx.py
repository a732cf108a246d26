"""Each converter from ONNX, held against ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import minicaffe
from minicaffe.cli import main
from minicaffe.convert.from_onnx.builder import CONVERTERS
from minicaffe.errors import FileError, ShapeError, UsageError
from tests.support.nets import assert_close, normal

pytestmark = pytest.mark.usefixtures("here")
SHAPE, FILES = (2, 4, 6, 8), ("net.prototxt", "net.caffemodel")
CONSTANTS = {
    "w": normal(6, 2, 3, 3),
    "up": normal(4, 3, 3, 3),
    "b6": normal(6),
    "c": normal(4, 1, 1),
    "v": np.abs(normal(4)) + 0.5,
    "gap": normal(4, 1, 8),
    "full": normal(*SHAPE),
    "m": normal(8, 5),
    "fc": normal(6, 192),
    "two": np.float32(2),
    "lowest": np.float32(-np.inf),
    "x2": np.float32([1, 1, 2, 2]),
    "x23": np.float32([1, 1, 2, 3]),
    **{f"i{number}": np.int64([number]) for number in range(4)},
    "last": np.int64(-1),
    "minus": np.int64([-1]),
    "plane": np.int64([2, 3]),
    "parts": np.int64([1, 3]),
    "pads": np.int64([0, 0, 0, 1, 0, 0, 1, 2]),
    "cuts": np.int64([0, 0, -1, 1, 0, 0, 0, -2]),
    "places": np.int64([3, 0, 1, 1]),
    "ends": np.int64([99, 7]),
    "rois": np.float32([[0, 0, 2, 9, 11], [1, 4, 0, 14, 7]]),
    "ninety": np.int64([90]),
    "counts": np.int64([1, 2, 1, 3]),
}
WINDOW = "kernel_shape = [3, 3], strides = [2, 2]"
NEAREST = 'coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"'
CORNERS = 'coordinate_transformation_mode = "align_corners"'
LONG_STRIDE = "kernel_shape = [3, 1], strides = [4, 1], ceil_mode = 1"
ASPECT = "s = Shape(x) h = Gather(s, i2) k = Gather(s, i3) d = Sub(h, k) r = Cast<to = 1>(d)"
# ONNX's own text. Each reads x, and the last result is y.
GRAPHS = [
    *(
        f"y = {op}(x)"
        for op in ("Abs", "Relu", "Softplus", "Tanh", "Exp", "Sigmoid", "Neg", "Mish")
    ),
    *(
        f"y = {op}(x)"
        for op in ("Identity", "Dropout", "LeakyRelu", "Elu", "HardSigmoid", "Softmax")
    ),
    *(f"y = {op}(x)" for op in ("HardSwish", "GlobalMaxPool", "GlobalAveragePool", "Transpose")),
    *(f"a = Exp(x) y = {op}(a)" for op in ("Log", "Sqrt", "Reciprocal")),
    *(f"a = Exp(x) y = {op}(x, a)" for op in ("Add", "Sub", "Mul", "Div", "Mean", "Sum")),
    *(f"a = Neg(x) y = {op}(x, a, two)" for op in ("Max", "Min")),
    *(f"y = Sub({name}, x)" for name in ("two", "c", "gap", "full")),
    *(
        f"y = {op}(x, i1)"
        for op in ("ReduceSum", "ReduceMean", "ReduceMax", "ReduceL1", "ReduceL2")
    ),
    "y = ReduceSumSquare<keepdims = 0>(x, plane)",
    "y = ReduceMean<keepdims = 0>(x, plane)",
    "a = GlobalAveragePool(x) y = Mul(a, x)",
    "a = ReduceMean(x, i1) y = Sub(x, a)",
    "a = ReduceMean(x, i2) b = ReduceMean(x, i3) y = Add(a, b)",
    "a = GlobalMaxPool(x) s = Shape(x) y = Expand(a, s)",
    "y = Pow(x, two)",
    "y = Cast<to = 1>(x)",
    "y = PRelu(x, c)",
    'y = Clip(x, "", two)',
    "y = Softmax<axis = 1>(x)",
    "y = BatchNormalization<epsilon = 0.1>(x, v, v, v, v)",
    "y = LRN<size = 3, alpha = 0.5>(x)",
    "y = MatMul(x, m)",
    "a = Flatten(x) y = Gemm<transB = 1, alpha = 2.0, beta = 3.0>(a, fc, b6)",
    "y = Conv<group = 2, pads = [1, 0, 1, 0], dilations = [1, 2]>(x, w, b6)",
    'y = Conv<group = 2, strides = [2, 2], auto_pad = "SAME_UPPER">(x, w)',
    'y = Conv<group = 2, strides = [2, 2], auto_pad = "SAME_LOWER">(x, w)',
    "a = Pad(x, pads) y = Conv<group = 2, strides = [2, 2]>(a, w)",
    "y = Pad(x, cuts)",
    "y = ConvTranspose<strides = [2, 2], pads = [1, 0, 1, 0], output_padding = [1, 1]>(x, up)",
    'y = ConvTranspose<strides = [2, 2], auto_pad = "SAME_UPPER">(x, up)',
    *(
        f"y = {op}{WINDOW}, pads = {pads}, ceil_mode = {ceil}>(x)"
        for op in ("MaxPool<", "AveragePool<", "AveragePool<count_include_pad = 1, ")
        for pads, ceil in (([1, 1, 1, 1], 0), ([0, 0, 0, 0], 1), ([0, 1, 1, 0], 0))
    ),
    f"a = Pad(x, pads, lowest) y = MaxPool<{WINDOW}>(a)",
    f"a = Pad(x, pads) y = MaxPool<{WINDOW}>(a)",
    f'y = Resize<{NEAREST}>(x, "", x2)',
    'y = Resize(x, "", x23)',
    'y = Resize<mode = "linear">(x, "", x23)',
    f'y = Resize<mode = "linear", {CORNERS}>(x, "", x2)',
    "s = Shape<end = 2>(x) t = Concat<axis = 0>(s, minus) y = Reshape(x, t)",
    "a = Unsqueeze(x, i2) y = Squeeze(a, i2)",
    "y = Concat<axis = -1>(x, full)",
    "a, y = Split<axis = 1>(x, parts)",
    "y = Slice(x, i1, minus, i3)",
    "y = Gather<axis = 2>(x, last)",
    "y = Gather<axis = 1>(x, places)",
    "y = Slice(x, parts, ends, plane, plane)",
    "a = Exp(x) y = LogSoftmax<axis = 1>(a)",
    f'y = Resize<mode = "linear", {NEAREST}>(x, "", x23)',
    "a = ReduceMax<keepdims = 0>(x, i2) y = AveragePool<kernel_shape = [3], pads = [1, 0]>(a)",
    "y = MaxRoiPool<pooled_shape = [2, 3], spatial_scale = 0.5>(x, rois)",
    "y = Tile(x, counts)",
    "y = SpaceToDepth<blocksize = 2>(x)",
    *(f'y = DepthToSpace<blocksize = 2, mode = "{mode}">(x)' for mode in ("DCR", "CRD")),
]
OLD_GRAPHS = [
    "y = Softmax<axis = 2>(x)",
    "y = LogSoftmax<axis = 2>(x)",
    'y = Upsample<mode = "linear">(x, x23)',
    "y = Clip<min = 0.0, max = 0.5>(x)",
    "y = Upsample(x, x2)",
    "y = Slice<starts = [1], ends = [3], axes = [1]>(x)",
    "y = Pad<pads = [0, 0, 1, 1, 0, 0, 1, 1]>(x)",
]


def write(nodes, opset=18, shape=SHAPE, outputs="y", **options):
    graph = onnx.parser.parse_graph(f"net () => () {{ {nodes} }}")
    used = {name for node in graph.node for name in node.input}
    constants = [
        numpy_helper.from_array(np.asarray(CONSTANTS[n]), n) for n in used & set(CONSTANTS)
    ]
    graph.initializer.extend(constants)
    graph.input.append(helper.make_tensor_value_info("x", 1, shape))
    graph.output.extend(helper.make_tensor_value_info(name, 1, None) for name in outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    onnx.save(model, "net.onnx", **options)


def assert_agrees(shape=SHAPE):
    session, net = onnxruntime.InferenceSession("net.onnx"), minicaffe.Net(*FILES)
    x, names = 3 * normal(*shape), [output.name for output in session.get_outputs()]
    net.blobs["x"].reshape(shape)
    found = net.forward(x=x)
    assert sorted(found) == sorted(names)
    for name, expected in zip(names, session.run(None, {"x": x})):
        assert_close(found[name], expected)
    return net


def test_every_converter_is_tried():
    graphs = [onnx.parser.parse_graph(f"n () => () {{ {text} }}") for text in GRAPHS + OLD_GRAPHS]
    assert {node.op_type for graph in graphs for node in graph.node} >= set(CONVERTERS)


@pytest.mark.parametrize("nodes", GRAPHS + OLD_GRAPHS)
def test_an_operator(nodes):
    write(nodes, 9 if nodes in OLD_GRAPHS else 18)
    minicaffe.import_onnx("net.onnx", *FILES, verify=False)
    assert_agrees()


def test_free_sizes_stay_free():
    nodes = "a = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x) g = ReduceMean(a, plane)"
    write(f"{nodes} b = Mul(a, g) y = Flatten(b)", shape=("n", 4, "h", "w"))
    with pytest.raises(UsageError, match=r"\? x 4 x \? x \?. Give its shape"):
        minicaffe.import_onnx("net.onnx", *FILES)
    assert minicaffe.import_onnx("net.onnx", *FILES, shapes={"x": (1, 4, 6, 8)}) < 1e-5
    assert "round_mode" not in Path(FILES[0]).read_text()  # which Caffe 1.0 lacks
    assert_agrees((3, 4, 9, 7))


@pytest.mark.parametrize(
    ("nodes", "refused", "taken"),
    [
        ("s = Size(x) n = Cast<to = 1>(s) y = Div(x, n)", (3, 4, 6, 8), None),
        ('y = Conv<group = 2, strides = [2, 2], auto_pad = "SAME_UPPER">(x, w)', (2, 4, 7, 8), 3),
        ("y = Gather<axis = 2>(x, last)", (2, 4, 8, 6), 3),
        (f'y = Resize<mode = "linear", {CORNERS}>(x, "", x2)', (2, 4, 6, 9), 1),
        ("y = Slice(x, i0, ninety, i2)", (2, 4, 99, 8), 3),
        ("y = Slice(x, i0, ninety, i0)", (99, 4, 6, 8), None),
        (f"y = MaxPool<{LONG_STRIDE}>(x)", (2, 4, 8, 8), 3),
        (f"{ASPECT} y = Mul(x, r)", (2, 4, 6, 9), 3),
    ],
)
def test_a_size_that_went_into_the_layers_cannot_change_unnoticed(nodes, refused, taken):
    write(nodes, shape=("n", 4, "h", "w"))
    minicaffe.import_onnx("net.onnx", *FILES, shapes={"x": SHAPE}, verify=False)
    net = assert_agrees((taken or SHAPE[0], *SHAPE[1:]))
    net.blobs["x"].reshape(refused)
    with pytest.raises(ShapeError, match="was_imported_as"):
        net.forward()


@pytest.mark.parametrize("shape", [(1, 4, 3, 3, 3), (1, 4, -1, 3), (1, 4, 10**6, 10**6)])
def test_shapes_that_cannot_be(shape):
    write("y = Relu(x)", shape=("n", 4, "h", "w"))
    with pytest.raises(UsageError, match='the input "x"'):
        minicaffe.import_onnx("net.onnx", *FILES, shapes={"x": shape})


@pytest.mark.parametrize("name", [b"a'\"}", b"a\n\\#", b"\xff\xe9a\x80", b"////"])
def test_odd_names_and_names_that_come_twice(here, name):
    write("ZZZZ = Relu(x) y = Add(ZZZZ, x)")
    model = onnx.load("net.onnx")
    for node in model.graph.node:
        node.name = "ZZZZ"
    (here / "net.onnx").write_bytes(model.SerializeToString().replace(b"ZZZZ", name))
    assert minicaffe.import_onnx("net.onnx", *FILES) == 0


def test_a_models_own_functions_are_expanded():
    text = """<ir_version: 8, opset_import: ["" : 18, "own" : 1]>
        net (float[2, 4, 6, 8] x) => (float[2, 4, 6, 8] y) { y = own.Swish(x) }
        <domain: "own", opset_import: ["" : 18]> Swish (a) => (b) { s = Sigmoid(a) b = Mul(a, s) }
    """
    onnx.save(onnx.parser.parse_model(text), "net.onnx")
    minicaffe.import_onnx("net.onnx", *FILES)
    assert_agrees()


def test_nodes_are_named_however_many_and_also_where_only_a_branch_reads_them():
    chain = "a0 = Sin(x) " + " ".join(f"a{n + 1} = Sin(a{n})" for n in range(60))
    branch = "g () => (float[2, 4, 6, 8] t) { u = Neg(a60) t = Neg(u) }"
    write(
        f"{chain} k = Cast<to = 9>(two) y = If<then_branch = {branch}, else_branch = {branch}>(k)"
    )
    with pytest.raises(UsageError) as caught:
        minicaffe.import_onnx("net.onnx", *FILES)
    assert len(str(caught.value).splitlines()) == 62


def test_regions_that_are_an_input_can_be_verified():
    write(
        "r = Flatten(x) y = MaxRoiPool<pooled_shape = [2, 2], spatial_scale = 0.1>(full, r)",
        shape=(6, 5, 1, 1),
    )
    assert minicaffe.import_onnx("net.onnx", *FILES) == 0


def test_small_outputs_are_verified_too(monkeypatch):
    write("a = Flatten<axis = 0>(x) y = Softmax(a)", shape=(1, 4, 32, 32))
    right = CONVERTERS["Softmax"]
    monkeypatch.setitem(CONVERTERS, "Softmax", lambda site: site.power(right(site), 2))
    with pytest.raises(UsageError, match="differs from ONNX Runtime"):
        minicaffe.import_onnx("net.onnx", *FILES)


@pytest.mark.parametrize("targets", [("a", "a"), ("a", "./net.onnx"), ("a", "net.data")])
def test_no_file_is_written_over_the_model_or_over_the_other(here, targets):
    write("y = Add(x, full)", save_as_external_data=True, location="net.data")
    with pytest.raises(UsageError, match="names of their own"):
        minicaffe.import_onnx("net.onnx", *targets)


def test_outputs_that_are_read_or_alike_keep_their_names():
    write("a = Relu(x) b = Identity(a) y = Exp(a) z = Identity(x) k = Neg(v)", outputs="abyzk")
    minicaffe.import_onnx("net.onnx", *FILES)
    assert_agrees()


def test_every_node_without_a_meaning_is_named_and_no_file_is_left(here):
    write('a = Erf(x) b = Relu(a) d = Pad<mode = "reflect">(b, pads) e = Sin(x) y = Cos(d)')
    with pytest.raises(UsageError) as caught:
        minicaffe.import_onnx("net.onnx", *FILES)
    assert [line.split('"')[1] for line in str(caught.value).splitlines()] == ["a", "d", "y"]
    write("a = com.example.Own(x) y = Erf(a)")
    with pytest.raises(UsageError, match=r"(?s)com\.example\.Own.*Erf"):
        minicaffe.import_onnx("net.onnx", *FILES)
    assert [path.name for path in here.iterdir()] == ["net.onnx"]


def test_a_wrong_conversion_leaves_the_old_files(here, monkeypatch):
    write("y = Relu(x)")
    minicaffe.import_onnx("net.onnx", *FILES)
    before = {path: path.read_bytes() for path in here.iterdir()}
    monkeypatch.setitem(CONVERTERS, "Relu", lambda site: site.power(site.x, 2))
    with pytest.raises(UsageError, match="differs from ONNX Runtime"):
        minicaffe.import_onnx("net.onnx", *FILES)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_weights_beside_the_model_and_files_that_are_damaged(here):
    write("y = Add(x, full)", save_as_external_data=True, location="net.data")
    assert minicaffe.import_onnx("net.onnx", *FILES) < 1e-5
    (here / "net.data").unlink()
    with pytest.raises(FileError, match="beside it"):
        minicaffe.import_onnx("net.onnx", *FILES)
    for path in FILES:
        with pytest.raises(FileError, match="damaged or of another kind"):
            minicaffe.import_onnx(path, "a", "b")


def test_the_command_verifies_and_replaces_no_file_unasked(capsys):
    write("y = Relu(x)")
    assert main(["import", "net.onnx"]) == 0
    assert "largest difference" in capsys.readouterr().out
    assert main(["import", "net.onnx"]) == 1
    assert "net.prototxt exists" in capsys.readouterr().err
    assert main(["import", "net.onnx", "--output", "net.prototxt", "--noverify"]) == 0
    assert "largest difference" not in capsys.readouterr().out
    Path("out").mkdir()
    assert [main(["import", "net.onnx", "--output", "out"]) for _ in range(2)] == [0, 1]
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(FILES)
