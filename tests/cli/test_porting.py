"""`check`, `deploy` and `export`."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

import minicaffe
from minicaffe.device import choice, drivers
from minicaffe.formats.prototxt import read_net
from minicaffe.resources import MODELS
from tests.support.nets import assert_close, input_layer, layer
from tests.support.training import BODY, DATA, weights_in, write_job

PRODUCT = layer("InnerProduct", "x", "fc", "inner_product_param { num_output: 4 }")
TRAIN_ONLY = "include { phase: TRAIN }"
FAULTY = (
    input_layer("x", (2, 3, 4, 4))
    + """\
layer { name: "a" type: "Convolutoin" bottom: "x" top: "a" }
layer { name: "b" type: "Pooling" bottom: "x" top: "b" pooling_param { kernel_size: 2 strde: 2 } }
layer { name: "c" type: "Convolution" bottom: "x" top: "c" \
        convolution_param { num_output: 2 kernel_size: 9 } }
layer { name: "d" type: "VideoData" bottom: "x" top: "d" }
layer { name: "e" type: "Softmax" bottom: "x" top: "e" }
layer { name: "f" type: "InfogainLoss" bottom: "e" bottom: "x" top: "f" \
        infogain_loss_param { source: "absent" } }
layer { name: "g" type: "Python" bottom: "x" top: "g" python_param { module: "marker" layer: "L" } }
layer { name: "h" type: "ReLU" bottom: "x" top: "h" dropout_param { dropout_ratio: 0.1 } }
"""
)


@pytest.fixture
def no_device(monkeypatch):
    monkeypatch.setattr(choice, "_current", None)
    monkeypatch.setattr(drivers, "opencl", lambda: pytest.fail("OpenCL was loaded"))
    monkeypatch.setattr(drivers, "devices", drivers.opencl)


def problems(cli, line, status):
    report = json.loads(cli(f"check {line} --json", status))
    assert report["runs"] == (status == 0)
    return [(one["line"], one["severity"], one["message"]) for one in report["problems"]]


def test_check_reports_all_in_one_pass_and_runs_no_code(cli, no_device, here, monkeypatch):
    Path("net.prototxt").write_text(FAULTY)
    Path("marker.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(here)
    found = problems(cli, "net.prototxt", 1)
    for line, severity, words in [
        (2, "error", 'Did you mean "Convolution"'),
        (3, "error", 'Did you mean "stride"'),
        (4, "error", "9"),
        (5, "error", "SSD"),
        (7, "error", "absent"),
        (7, "warning", "twice"),
        (8, "warning", "--run_python"),
        (9, "warning", "dropout_param"),
    ]:
        assert any(one[:2] == (line, severity) and words in one[2] for one in found), (line, found)
    assert not Path("ran").exists()


@pytest.mark.parametrize("model", sorted(path.stem for path in MODELS.glob("*.prototxt")))
def test_bundled_models_wire_without_a_device(cli, no_device, model):
    assert problems(cli, model, 0) == []
    assert "FLOPs: " in cli(f"summary --model {model}")


def test_check_holds_weights_against_the_net(cli):
    write_job()
    minicaffe.Net("net.prototxt", minicaffe.TEST).save("w.caffemodel")
    write_job(DATA + BODY.replace('name: "fc"', 'name: "new"').replace("put: 4", "put: 5"))
    text = cli("check net.prototxt --weights w.caffemodel", 1)
    for words in ("4 x 3 x 3 x 3", 'layer "fc", which the net does not use', "no weights"):
        assert words in text


def test_check_a_solver_whose_data_is_absent(cli, no_device):
    write_job(DATA.replace('"db"', '"elsewhere"') + BODY, lr_policy='"step"')
    messages = " ".join(message for _, _, message in problems(cli, "solver.prototxt", 1))
    assert "stepsize" in messages
    assert "elsewhere" in messages


def test_deploy_then_export(cli):
    minicaffe.get_solver(write_job()).solve()
    cli("deploy net.prototxt deploy.prototxt --batch_size 8")
    trained = minicaffe.Net("net.prototxt", "run_iter_10.caffemodel", minicaffe.TEST)
    deployed = minicaffe.Net("deploy.prototxt", "run_iter_10.caffemodel", minicaffe.TEST)
    assert (deployed.inputs, deployed.outputs) == (["data"], ["prob"])
    batch = trained.forward(["data", "fc"])
    powers = np.exp(batch["fc"])
    assert_close(
        deployed.forward(data=batch["data"])["prob"], powers / powers.sum(1, keepdims=True)
    )

    export = "export --model deploy.prototxt --weights"
    assert "largest difference" in cli(f"{export} run_iter_10.caffemodel --output n.onnx --verify")
    cli(f"{export} run_iter_10.caffemodel --output w.npz")
    cli(f"{export} w.npz --output back.caffemodel")
    assert np.array_equal(weights_in("back.caffemodel"), weights_in("run_iter_10.caffemodel"))


def test_deploy_asks_for_a_shape_that_only_the_data_knows(cli):
    Path("net.prototxt").write_text(DATA.replace("crop_size: 6", "") + BODY)
    assert "--shape data=" in cli("deploy net.prototxt", 1)
    assert "dim: 11" in cli("deploy net.prototxt --shape data=1,3,11,11")


def kept_by_deploy(cli, layers, data=""):
    """Return the names of the layers that `deploy` keeps."""
    shapes = "top: 'label' dummy_data_param { shape { dim: [6, 4] } }"
    Path("net.prototxt").write_text(layer("DummyData", "", "x", shapes + data, "in") + layers)
    cli("deploy net.prototxt deploy.prototxt")
    return [one.param.name for one in read_net("deploy.prototxt").layers]


@pytest.mark.parametrize("kind", ["EuclideanLoss", "SmoothL1Loss"])
@pytest.mark.parametrize("bottoms", ["fc flat", "flat fc"])
def test_deploy_finds_the_prediction_on_either_side(cli, kind, bottoms):
    layers = PRODUCT + layer("Flatten", "label", "flat") + layer(kind, bottoms, "loss")
    assert kept_by_deploy(cli, layers) == ["x", "fc"]


def test_deploy_keeps_the_test_layers_when_only_training_has_data(cli):
    layers = PRODUCT + layer("Dropout", "fc", "fc", TRAIN_ONLY, "drop")
    layers += layer("AbsVal", "fc", "y", TRAIN_ONLY, "noisy")
    layers += layer("Power", "fc", "y", "include { phase: TEST }", "calm")
    layers += layer("SoftmaxWithLoss", "y label", "loss", TRAIN_ONLY)
    assert kept_by_deploy(cli, layers, TRAIN_ONLY) == ["x", "fc", "calm", "prob"]


def test_deploy_takes_one_of_two_phases_layers_that_work_in_place(cli):
    layers = layer("BatchNorm", "x", "x", TRAIN_ONLY, "learning")
    layers += layer("BatchNorm", "x", "x", "include { phase: TEST }", "stored") + PRODUCT
    layers += layer("EuclideanLoss", "fc label", "loss")
    assert kept_by_deploy(cli, layers, TRAIN_ONLY) == ["x", "stored", "fc"]


def test_deploy_takes_a_frozen_branch_for_the_target(cli):
    frozen = "param { lr_mult: 0 } inner_product_param { num_output: 4 bias_term: false }"
    layers = layer("InnerProduct", "label", "target", frozen) + layer("Scale", "x", "y")
    assert kept_by_deploy(cli, layers + layer("EuclideanLoss", "target y", "loss")) == ["x", "y"]


def test_deploy_gives_a_head_a_free_name(cli):
    layers = layer("TanH", "x", "prob") + layer("TanH", "prob", "prob_prob")
    names = kept_by_deploy(cli, layers + layer("SoftmaxWithLoss", "prob label", "loss"))
    assert len(set(names)) == len(names) == 4


def test_deploy_says_when_a_layer_needs_the_old_batch_size(cli, log):
    triplets = layer("Slice", "fc", "a", "top: 'p' top: 'n' slice_param { axis: 0 }", "thirds")
    kept_by_deploy(cli, PRODUCT + triplets + layer("TripletLoss", "a p n", "loss"))
    assert "try another --batch_size" in log.text


def test_check_holds_a_test_net_against_its_solver(cli):
    net = input_layer("x", (2, 3)) + PRODUCT
    Path("train.prototxt").write_text(net)
    Path("test.prototxt").write_text(net.replace("num_output: 4", "num_output: 21"))
    Path("solver.prototxt").write_text(
        """train_net: "train.prototxt" test_net: "test.prototxt" test_iter: 1 test_interval: 1
           eval_type: "detection" lr_policy: "multistep" gamma: 0.1"""
    )
    printed = cli("check solver.prototxt", 1)
    assert "is 21 x 3, but in the train net it is 4 x 3" in printed
    assert "DetectionEvaluate" in printed
    assert "lr_policy has no effect without a stepvalue" in printed


def test_a_shape_for_a_net_without_inputs(cli):
    Path("net.prototxt").write_text(DATA + BODY)
    assert "has no Input layer" in cli("time --model net.prototxt --shape data=1,3,6,6", 1)


def test_check_finds_a_listed_image_that_is_absent_and_unused_solver_options(cli):
    cv2.imwrite("a.png", np.zeros((4, 4, 3), np.uint8))
    Path("list.txt").write_text("a.png 0\nb.png 1\n")
    Path("solver.prototxt").write_text(
        """net_param { layer { name: "images" type: "ImageData" top: "data" top: "label"
                               image_data_param { source: "list.txt" } } }
           momentum2: 0.9
           stepvalue: 5"""
    )
    printed = cli("check solver.prototxt", 1)
    assert "b.png on line 2 of list.txt" in printed
    assert "solver.prototxt:3: warning: momentum2 has no effect on SGD" in printed
    assert 'stepvalue has no effect under lr_policy "fixed"' in printed


def test_deploy_drops_a_forks_data_layer_and_all_that_needs_labels(cli):
    Path("train.prototxt").write_text(
        """layer { name: "in" type: "DenseImageData" top: "data" top: "label"
                   dense_image_data_param { source: "list.txt" } }
           layer { name: "scores" type: "TanH" bottom: "data" top: "scores" }
           layer { name: "iou" type: "Python" bottom: "scores" bottom: "label" top: "iou" }
           layer { name: "loss" type: "SoftmaxWithLoss" bottom: "scores" bottom: "label"
                   loss_param { weight_by_label_freqs: true } }"""
    )
    cli("deploy train.prototxt deploy.prototxt --shape data=1,3,8,8")
    assert list(minicaffe.Net("deploy.prototxt").blobs) == ["data", "scores", "prob"]


@pytest.mark.parametrize("size", ["--batch_size 2", "--shape data=2,5,3"])
def test_deploy_keeps_a_text_readers_markers(cli, size):
    Path("train.prototxt").write_text(
        """layer { name: "in" type: "DummyData" top: "data" top: "label"
                   dummy_data_param { shape { dim: [8, 5, 3] } shape { dim: [8, 2] } } }
           layer { name: "cont" type: "ContinuationIndicator" top: "cont"
                   continuation_indicator_param { time_step: 5 batch_size: 8 } }
           layer { name: "x" type: "Permute" bottom: "data" top: "x" permute_param { order: 1 } }
           layer { name: "y" type: "LSTM" bottom: "x" bottom: "cont" top: "y"
                   recurrent_param { num_output: 4 } }
           layer { name: "loss" type: "WarpCTCLoss" bottom: "y" bottom: "label" top: "loss" }
           layer { name: "acc" type: "CTCGreedyDecoder" bottom: "y" bottom: "label" top: "acc" }"""
    )
    cli(f"deploy train.prototxt deploy.prototxt {size}")
    net = minicaffe.Net("deploy.prototxt", minicaffe.TEST)
    assert (net.inputs, net.outputs, net.blobs["y"].shape) == (["data"], ["y"], (5, 2, 4))
