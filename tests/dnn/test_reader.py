"""`minicaffe.dnn` as a script for OpenCV 4 uses it."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from minicaffe import dnn
from minicaffe.device import current
from minicaffe.errors import FileError
from tests.support import ssd
from tests.support.compare import randomise_params
from tests.support.nets import assert_close, convolution, input_layer, layer, make_net, normal

X = normal(1, 3, 8, 8)
CHAIN = (
    input_layer("data", X.shape)
    + layer("Convolution", "data", "a", "convolution_param { num_output: 4 kernel_size: 3 }", "c")
    + layer("BatchNorm", "a", "a", name="norm")
    + layer("Scale", "a", "a", "scale_param { bias_term: true }", "step")
    + layer("ReLU", "a", "a", name="step")
    + layer("Sigmoid", "a", "side", name="z")
    + layer("InnerProduct", "a", "scores", "inner_product_param { num_output: 5 }", "fc")
)
REGISTER = 'cv2.dnn_registerLayer("Crop", Centre)'
SCRIPT = """import numpy
class Centre:
    def __init__(self, params, blobs): pass
    def getMemoryShapes(self, shapes): return [shapes[1]]
    def forward(self, arrays): return [arrays[0][:, :, 1:-1, 1:-1]]
{}
net = {}.readNetFromCaffe("net.prototxt")
net.setInput(numpy.arange(9).reshape(1, 1, 3, 3))
print(net.forward().item())
"""
CROPPED = (
    'input: "data"\n'
    + layer("Pooling", "data", "small", "pooling_param { kernel_size: 3 }")
    + layer("Crop", "data small", "out")
)


def saved(here, text):
    """Return a Net with random weights, and the two files that hold it."""
    net = randomise_params(make_net(text))
    (here / "net.prototxt").write_text(text)
    net.save("net.caffemodel")
    return net, ("net.prototxt", "net.caffemodel")


def from_text(text):
    return dnn.readNetFromCaffe(text.encode())


def run(net, x, *names):
    net.setInput(x)
    return net.forward(*names)


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr
    return done.stdout.split()


def test_names_and_ids(here):
    net = dnn.readNetFromCaffe(*saved(here, CHAIN)[1])
    assert net.getLayerNames() == ("a", "norm", "step", "step_1", "z", "fc")
    assert net.getUnconnectedOutLayers().tolist() == [5, 6]
    assert [net.getLayerId(name) for name in ("a", "c", "scores", "_input", "?")] == [
        1,
        1,
        6,
        0,
        -1,
    ]
    assert [array.shape for array in net.getLayer("fc").blobs] == [(5, 144), (1, 5)]


def test_each_layer_of_an_in_place_chain_has_its_own_result(here):
    whole, files = saved(here, CHAIN)
    net = dnn.readNetFromCaffe(*files)
    expected = [whole.forward(data=X, end=name)["a"].copy() for name in ("c", "norm", "step")]
    for _ in range(3):  # plain, recorded and replayed
        for name, values in zip(("a", "norm", "step"), expected):
            assert_close(run(net, X, name), values)
        for found, values in zip(run(net, X, ["step", "a"]), expected[::-2], strict=True):
            assert_close(found, values)
        assert_close(run(net, X), whole.forward()["scores"])


def test_it_launches_no_more_than_a_lean_net(here):
    files = saved(here, CHAIN)[1]
    net, lean = dnn.readNetFromCaffe(*files), make_net(CHAIN, weights=files[1], keep=[])
    counts = []
    for forward in (lambda: run(net, X, ["z", "fc"]), lambda: lean.forward(data=X)):
        for _ in range(3):
            before = current().counts.copy()
            forward()
        counts.append({key: (current().counts - before)[key] for key in ("launches", "replayed")})
    assert counts[0] == counts[1]


def test_what_opencvs_samples_ask_and_pass():
    net = from_text('input: "data" input: "im_info"' + layer("Eltwise", "data im_info", "y"))
    found = map(net.getLayer(0).outputNameToIndex, ("data", "im_info", "y"))
    assert list(found) == [0, 1, -1]
    net.setInput(cv2.UMat(X[0, 0]), "im_info")
    assert_close(np.array(run(net, X[0, 0], np.array(["y", "y"]))), 2 * X[[0, 0], 0])
    with pytest.raises(cv2.error, match="names of layers"):
        net.forward(1)


def test_segments_and_keypoints():
    image = np.zeros((4, 6, 3), np.uint8)
    image[2, 4, 0], image[0, 0, 1], image[3, 5, 2] = 9, 2, 5
    pooled = 'input: "data"' + layer(
        "Pooling", "data", "y", "pooling_param { kernel_size: 2 stride: 2 }"
    )
    segments = dnn.SegmentationModel(from_text(pooled)).setInputSize(6, 4).segment(image)
    assert segments.tolist() == [[1, 0, 0], [0, 0, 0]]
    points = dnn.KeypointsModel(from_text(pooled)).setInputSize(6, 4).estimate(image, 3)
    assert points.tolist() == [[4, 2], [-1, -1]]


def test_code_on_the_command_line_can_hand_its_functions_to_a_pool():
    code = "import pickle\ndef own(): pass\nprint(pickle.loads(pickle.dumps(own)) is own)"
    assert python("-m", "minicaffe", "python", "-c", code) == ["True"]


def test_buffers_and_either_order(here):
    whole, (text, weights) = saved(here, CHAIN)
    buffers = [(here / name).read_bytes() for name in (text, weights)]
    for net in (
        dnn.readNet(weights, text),
        dnn.readNet(config=here / weights, model=here / text),
        dnn.readNet("Caffe", *map(bytearray, buffers[::-1])),
        dnn.readNet(framework="caffe", bufferModel=buffers[1], bufferConfig=buffers[0]),
        dnn.readNetFromCaffe(bufferProto=b"\xef\xbb\xbf" + buffers[0], bufferModel=buffers[1]),
    ):
        assert_close(run(net, X), whole.forward(data=X)["scores"])


def test_assigned_weights_count_after_a_pass_and_need_no_bias():
    net = from_text('input: "data"' + convolution("data", "y", "num_output: 1 kernel_size: 1"))
    net.setInput(X)
    with pytest.raises(cv2.error, match='"y" got no weights'):
        net.forward()
    net.getLayer("y").blobs = [np.ones((1, 3))]
    assert_close(net.forward(), X.sum(axis=1, keepdims=True))
    net.setParam(layerName="y", numParam=0, blob=np.float32([0, 2, 0]))
    assert_close(net.forward(), 2 * X[:, 1:2])


def test_a_size_that_does_not_fit_is_named_and_the_net_goes_on(here):
    whole, files = saved(here, CHAIN)
    net = dnn.readNetFromCaffe(*files)
    for _ in range(2):  # before it is wired, and after
        with pytest.raises(cv2.error, match="1 x 3 x 9 x 9; the file says 1 x 3 x 8 x 8"):
            run(net, normal(1, 3, 9, 9))
        assert_close(run(net, X), whole.forward(data=X)["scores"])


def test_errors_are_opencvs_and_ours_and_cross_processes():
    with pytest.raises(cv2.error, match=r"absent\.prototxt") as caught:
        dnn.readNetFromCaffe("absent.prototxt")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, FileError) and isinstance(copy, cv2.error)
    assert copy.msg == str(caught.value)


def test_unknown_blocks_are_skipped_and_training_layers_left_out():
    text = 'input: "data"' + layer("ReLU", "data", "y", "own_param { a: 1 }")
    net = from_text(text + layer("Exp", "y", "y", "include { phase: TRAIN }"))
    assert_close(run(net, X), np.maximum(X, 0))
    with pytest.raises(cv2.error, match="negative_slop"):
        from_text(text.replace("own_param { a", "relu_param { negative_slop"))


def test_detections_go_by_image_and_score_and_end_in_zeros(here):
    text = ssd.TEXT.replace("keep_top_k: 15", "keep_top_k: 50")
    whole, files = saved(here, text)
    x = normal(3, 3, 16, 16) / 10
    whole.blobs["data"].reshape(x.shape)
    rows = sorted(whole.forward(data=x)["detections"][0, 0], key=lambda row: (row[0], -row[2]))
    assert 10 < len(rows) < 150
    expected = np.pad(rows, [(0, 150 - len(rows)), (0, 0)])
    assert_close(run(dnn.readNetFromCaffe(*files), x), expected[None, None])


def test_a_registered_class_gets_flat_options():
    class Spy:
        def __init__(self, params, blobs):
            seen.update(params)

        def getMemoryShapes(self, shapes):
            return shapes

        def forward(self, arrays):
            return [arrays[0][:, :1]]

    seen, options = (
        {},
        "pooling_param { pool: AVE global_pooling: true } crop_param { offset: [1, 2] }",
    )
    net = from_text('input: "data"' + layer("Spy", "data", "y", options))
    dnn.registerLayer("Spy", Spy)
    with pytest.raises(cv2.error, match=r'"y".*promised 1 x 3 x 8 x 8, but forward returned 1 x 1'):
        run(net, X)
    dnn.unregisterLayer("Spy")
    assert seen == {"pool": "AVE", "global_pooling": 1, "offset": (1, 2)}


def test_nets_in_several_threads(here):
    files = saved(here, ssd.TEXT)[1]
    inputs = [normal(1 + n % 2, 3, 16 + 4 * (n % 3), 16, seed=n) / 10 for n in range(6)]
    expected = [run(dnn.readNetFromCaffe(*files), x) for x in inputs]
    made_here = [dnn.readNetFromCaffe(*files) for _ in range(2)]

    def serve(net):
        net = net or dnn.readNetFromCaffe(*files)
        return [run(net, x) for x in inputs * 3]

    with ThreadPoolExecutor(4) as pool:
        for results in pool.map(serve, [*made_here, None, None]):
            assert all(map(np.array_equal, results, expected * 3))


def test_models(here):
    whole, files = saved(here, CHAIN)
    image = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
    scores = whole.forward(data=cv2.dnn.blobFromImage(image, 0.01, (8, 8), (1, 2, 3), True))[
        "scores"
    ]
    model = dnn.ClassificationModel(*files).setOutputNames(["fc"])
    model.setInputParams(scale=0.01, mean=(1, 2, 3), swapRB=True)
    assert model.classify(image) == (scores.argmax(), pytest.approx(scores.max(), rel=1e-4))


@pytest.mark.parametrize(
    "lines",
    [
        f"import cv2, minicaffe; {REGISTER}",
        f"import minicaffe, cv2; {REGISTER}",
        f"import cv2; {REGISTER}; import minicaffe",
        "from cv2 import dnn_registerLayer as add; import minicaffe; add('Crop', Centre)",
    ],
)
def test_changing_the_reader_alone_keeps_registered_layers(here, lines):
    (here / "net.prototxt").write_text(CROPPED)
    assert python("-c", SCRIPT.format(lines, "minicaffe.dnn")) == ["4.0"]


@pytest.mark.parametrize(
    "maker", ["lambda params, blobs: Centre(0, 0)", "lambda *both: Centre(*both)"]
)
def test_a_factory_that_was_registered_unheard_is_refused(here, maker):
    (here / "net.prototxt").write_text(CROPPED)
    lines = f"import cv2; make = {maker}; cv2.dnn_registerLayer('Crop', make); import minicaffe"
    with pytest.raises(AssertionError, match=r"UsageError.*did not see being registered"):
        python("-c", SCRIPT.format(lines, "minicaffe.dnn"))


def test_unregistering_undoes_what_opencv_was_told(here):
    (here / "net.prototxt").write_text(CROPPED)
    lines = f"import cv2, minicaffe; {REGISTER}; minicaffe.dnn.unregisterLayer('Crop')"
    assert python("-c", SCRIPT.format(lines, "minicaffe.dnn")) == ["0.0"]


def test_a_class_that_is_not_registered_is_not_used():
    class Unused:
        def getMemoryShapes(self, shapes):
            raise AssertionError

    assert run(from_text(CROPPED), np.arange(1, 10).reshape(1, 1, 3, 3)).item() == 1


def test_an_unchanged_script_runs_and_so_do_its_children(here):
    (here / "net.prototxt").write_text(CROPPED)
    (here / "child.py").write_text(SCRIPT.format(f"import cv2; {REGISTER}", "cv2.dnn"))
    (here / "script.py").write_text(
        "import subprocess, sys, cv2, minicaffe\n"
        "subprocess.run([sys.executable, 'child.py'], check=True)\n"
        "minicaffe.export_onnx(minicaffe.Net('relu.prototxt'), 'net.onnx')\n"
        "for path in 'net.prototxt', 'net.onnx':\n"
        "    print(*(type(make(path)).__module__ for make in (cv2.dnn.readNet, cv2.dnn_Model)))\n"
    )
    (here / "relu.prototxt").write_text(input_layer("data", X.shape) + layer("ReLU", "data", "y"))
    found = python("-m", "minicaffe", "python", "script.py")
    assert found == ["4.0", "minicaffe.dnn.net", "minicaffe.dnn.models", "cv2.dnn", "cv2.dnn"]


@pytest.mark.parametrize("changed", [0, 1])
def test_layers_that_shared_weights_each_have_their_own(here, changed):
    options = "param { name: 'w' } inner_product_param { num_output: 1 bias_term: false }"
    text = input_layer("x", (1, 1)) + "".join(layer("InnerProduct", "x", y, options) for y in "ab")
    ours, files = saved(here, text)
    net, expected = dnn.readNetFromCaffe(*files), [ours.params["a"][0].data.item()] * 2
    net.setParam("ab"[changed], 0, np.float32([[100]]))
    expected[changed] = 100
    assert [y.item() for y in run(net, np.float32([[1]]), ["a", "b"])] == expected


def test_a_layer_for_training_still_tells_which_normalize_is_meant(here):
    options = "inner_product_param { num_output: 2 normalize: true } include { phase: TRAIN }"
    text = input_layer("x", X.shape) + layer("Normalize", "x", "y")
    ours, files = saved(here, text + layer("InnerProduct", "y", "fc", options))
    assert_close(run(dnn.readNetFromCaffe(*files), X), ours.forward(x=X)["y"])
