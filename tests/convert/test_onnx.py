"""Each converter, held against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest

import minicaffe
from minicaffe.convert.onnx.graph import CONVERTERS
from minicaffe.errors import UsageError
from minicaffe.layers import registry
from tests.support.forks import FORKS
from tests.support.layer_cases import CASES, Case, X, Z, case_id
from tests.support.nets import assert_close, layer, net_on, normal, one_layer
from tests.support.ssd import detector

CONSTANT = Case("DummyData", "dummy_data_param { shape { dim: 2 } data_filler { value: 3 } }", [])
RECURRENT = "recurrent_param { num_output: 2 weight_filler { type: 'gaussian' } }"
EXPORTED = [case for case in [*CASES, *FORKS, CONSTANT] if case.kind in CONVERTERS]


def run(path, **inputs):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs)))


def test_every_converter_is_tried():
    tried_elsewhere = {"AutoCrop", "GklzOutput", "UnitNorm"}  # the last two by their types' names
    assert {case.kind for case in EXPORTED} | tried_elsewhere == set(CONVERTERS)


@pytest.mark.parametrize("case", EXPORTED, ids=case_id)
def test_a_layer(case, tmp_path):
    net = case.net(phase=minicaffe.TEST)
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx")
    found = run(path, **{name: net.blobs[name].data for name in net.inputs})
    for name, values in net.forward().items():
        assert_close(found[name], values)


@pytest.mark.parametrize("pool", ["MAX", "AVE"])
@pytest.mark.parametrize(
    "window", [(3, 2, 0), (3, 2, 1), (2, 3, 0), (2, 2, 1), (4, 3, 2), (5, 4, 0)]
)
def test_poolings_rounding_and_padding(pool, window, tmp_path):
    options = "pooling_param {{ pool: {} kernel_size: {} stride: {} pad: {} }}".format(
        pool, *window
    )
    net = one_layer("Pooling", options, normal(1, 2, 8, 11))
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5


@pytest.mark.parametrize(
    "case",
    [case for case in EXPORTED if len(case.bottoms) == 1 and case.kind != "Embed"],
    ids=case_id,
)
def test_the_batch_may_be_dynamic(case, tmp_path):
    net = case.net(phase=minicaffe.TEST)
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx", dynamic_batch=True)
    x = np.concatenate([case.bottoms[0], case.bottoms[0][:1]])
    net.blobs["x0"].reshape(x.shape)
    for name, values in net.forward(x0=x).items():
        assert_close(run(path, x0=x)[name], values)


@pytest.mark.parametrize("dynamic_batch", [False, True])
def test_an_ssd_exports_whole(dynamic_batch, tmp_path):
    net = detector()
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx", dynamic_batch=dynamic_batch)
    x = normal(2 + dynamic_batch, 3, 16, 16)
    net.blobs["data"].reshape(x.shape)
    expected = net.forward(data=x)["detections"]
    assert expected.shape[2] > 10
    assert_close(run(path, data=x)["detections"], expected)


def test_a_layer_without_a_converter_is_named_and_no_file_is_left(tmp_path):
    net = net_on('layer { name: "cost" type: "EuclideanLoss" bottom: "a" bottom: "b" }', a=X, b=Z)
    with pytest.raises(UsageError, match=r'"cost".*cannot be exported'):
        minicaffe.export_onnx(net, tmp_path / "net.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "case", [case for case in EXPORTED if case.kind.endswith("DetectionOutput")], ids=case_id
)
def test_a_detector_takes_another_batch_size(case, tmp_path):
    net, path = case.net(phase=minicaffe.TEST), tmp_path / "net.onnx"
    assert minicaffe.export_onnx(net, path, dynamic_batch=True, verify=True) < 1e-5
    inputs = {name: net.blobs[name].data for name in net.inputs}
    inputs = {name: x[[1, 0, 1]] if len(x) == 2 else x for name, x in inputs.items()}
    for name, x in inputs.items():
        net.blobs[name].reshape(x.shape)
    assert_close(run(path, **inputs)["y0"], net.forward(**inputs)["y0"])


def test_bns_tops_of_statistics(tmp_path):
    net = one_layer("BN", "", X, tops=3)
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5


def test_each_layer_that_is_refused_is_named(tmp_path):
    layers = layer("Dropout", "x", "a") + layer("Dropout", "a", "b")
    net = net_on(layers, x=X)
    with pytest.raises(UsageError, match=r'(?s)"a".*at random.*"b".*at random'):
        minicaffe.export_onnx(net, tmp_path / "net.onnx")


def test_another_packages_layer_is_not_taken_for_ours(tmp_path, monkeypatch):
    class Theirs(registry.layer_class("ReLU")):
        pass

    monkeypatch.setitem(registry._classes, "ReLU", Theirs)
    with pytest.raises(UsageError, match="its code is from another package"):
        minicaffe.export_onnx(one_layer("ReLU", "", X), tmp_path / "net.onnx")


@pytest.mark.parametrize("shape", [(1, 4), (3, 2, 4)])
def test_mvn_gives_later_layers_four_axes(shape, tmp_path):
    layers = layer("MVN", "x", "m", "mvn_param { across_channels: true }")
    layers += layer("Scale", "m", "y", "scale_param { filler { type: 'gaussian' } }")
    net = net_on(layers, minicaffe.TEST, x=normal(*shape))
    minicaffe.export_onnx(net, path := tmp_path / "net.onnx")
    assert_close(run(path, x=net.blobs["x"].data)["y"], net.forward()["y"])


def test_verifying_leaves_the_net_as_it_is(tmp_path):
    layers = layer("BatchNorm", "x", "n") + layer("LSTM", "n on", "y", RECURRENT)
    net = net_on(layers, x=normal(2, 3, 4), on=np.ones((2, 3)))
    net.forward()
    before = [blob.data.copy() for blob in net.params["n"]]
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5
    assert all(map(np.array_equal, before, (blob.data for blob in net.params["n"])))


def test_a_state_cannot_last_from_run_to_run(tmp_path, log):
    def export(steps):
        lstm = layer("LSTM", "x on", "y", RECURRENT)
        net = net_on(lstm, x=normal(steps, 1, 4), on=np.ones((steps, 1)))
        minicaffe.export_onnx(net, tmp_path / "net.onnx")

    with pytest.raises(UsageError, match=r"single step.*expose_hidden"):
        export(1)
    export(2)
    assert "starts each run from 0" in log.text


def test_what_onnx_runtime_rejects_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setitem(CONVERTERS, "TanH", lambda site: [site.op("NoSuchOperator", site.x)])
    with pytest.raises(UsageError, match="ONNX Runtime cannot run"):
        minicaffe.export_onnx(one_layer("TanH", "", X), tmp_path / "net.onnx", verify=True)
    with pytest.raises(UsageError, match="needs an output"):
        minicaffe.export_onnx(
            net_on("layer { type: 'Silence' bottom: 'x' }", x=X), tmp_path / "net.onnx"
        )
    assert not list(tmp_path.iterdir())
