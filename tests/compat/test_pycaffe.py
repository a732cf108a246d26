"""The rest of pycaffe: the module's names, NetSpec, io, Classifier, Detector and coord_map."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from google.protobuf import text_format

import minicaffe as caffe
from minicaffe import coord_map
from minicaffe import layers as L
from minicaffe import params as P
from minicaffe.proto import caffe_pb2
from tests.support.nets import assert_close, input_layer, make_net, normal

PUBLIC = """AdaDeltaSolver AdaGradSolver AdamSolver BaseLayer Blob Classifier Detector HostLayer
Layer Map MinicaffeError NCCL NesterovSolver Net NetSpec Program RMSPropSolver Reduce SGDSolver
Solver TEST TRAIN Timer check_gradients coord_map dnn draw errors export_onnx export_torch
get_solver has_nccl import_onnx infogain_matrix init_log install_as_caffe io layer_type_list layers
log params proto register set_device set_mode_cpu set_mode_gpu set_multiprocess set_random_seed
set_solver_count set_solver_rank solver_count solver_rank to_proto"""


def test_the_public_names():
    assert sorted(caffe.__all__) == PUBLIC.split()
    assert all(hasattr(caffe, name) for name in caffe.__all__)
    assert (caffe.TRAIN, caffe.TEST, caffe.__version__) == (0, 1, "1.0.0")
    assert (caffe.has_nccl(), caffe.solver_count(), caffe.solver_rank()) == (False, 1, 0)


def test_the_converters_load_on_first_use():
    script = "import sys, minicaffe; print(*sys.modules); print(*dir(minicaffe))"
    loaded, names = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert "minicaffe.convert" not in loaded
    assert set(caffe.__all__) <= set(names.split())
    assert not hasattr(caffe, "export_nothing")


def test_the_layers_package_has_the_base_classes_and_pycaffes_functions():
    from minicaffe.layers import BaseLayer, HostLayer, ReLU

    assert (BaseLayer, HostLayer) == (caffe.BaseLayer, caffe.HostLayer)
    assert ReLU().fn.type_name == "ReLU"


def test_the_schemas_surprising_defaults():
    assert caffe_pb2.SolverParameter().solver_mode == caffe_pb2.SolverParameter.GPU
    layer = text_format.Merge('type: "Data"', caffe_pb2.LayerParameter())
    assert layer.data_param.backend == P.Data.LEVELDB


@pytest.mark.parametrize(("level", "shown"), [("0", True), ("2", False)])
def test_glog_minloglevel(level, shown):
    command = [sys.executable, "-c", "import minicaffe; minicaffe.log('a\\nb')"]
    done = subprocess.run(
        command, env={**os.environ, "GLOG_minloglevel": level}, capture_output=True
    )
    assert done.stderr.split()[4:] == [rb"a\nb"] * shown


def test_a_timer_stops_when_read():
    timer = caffe.Timer()
    timer.start()
    assert 0 < timer.ms == timer.ms


def test_net_spec():
    n = caffe.NetSpec()
    n.data, n.label = L.Input(shape=[{"dim": [2, 3, 8, 8]}, {"dim": [2]}], ntop=2)
    n["c/1"] = L.Convolution(n.data, num_output=4, kernel_size=3, param=[{"lr_mult": 2}])
    n.relu = L.ReLU(n["c/1"], in_place=True)
    pooled = L.Pooling(n.relu, pool=P.Pooling.AVE, global_pooling=True)
    n.loss = L.SoftmaxWithLoss(pooled, n.label, loss_param={"ignore_label": 9})
    n.quiet = L.Silence(n.data, ntop=0)
    proto = n.to_proto()
    assert [layer.name for layer in proto.layer] == [
        "data",
        "c/1",
        "relu",
        "Pooling1",
        "loss",
        "quiet",
    ]
    assert (list(proto.layer[2].top), proto.layer[1].param[0].lr_mult) == (["c/1"], 2)
    assert_close(make_net(str(proto)).forward()["loss"], np.log(4))
    assert len(caffe.to_proto(pooled).layer) == 4


def test_coord_map_crops_a_fully_convolutional_net():
    data = L.Input(shape={"dim": [1, 1, 20, 20]})
    down = L.Convolution(data, num_output=1, kernel_size=5, stride=2, pad=10)
    up = L.Deconvolution(down, convolution_param={"num_output": 1, "kernel_size": 5, "stride": 2})
    assert_close(np.hstack(coord_map.coord_map_from_to(up, data)), [1, 1, -10])
    assert list(caffe.to_proto(coord_map.crop(up, data)).layer[-1].crop_param.offset) == [10]


def test_the_transformer_works_in_caffes_order_and_spares_its_argument():
    transformer, image = caffe.io.Transformer({"data": (1, 3, 4, 5)}), normal(4, 5, 3)
    transformer.set_transpose("data", (2, 0, 1))
    transformer.set_channel_swap("data", (2, 1, 0))
    transformer.set_raw_scale("data", 255)
    transformer.set_mean("data", np.array([1, 2, 3]))
    transformer.set_input_scale("data", 0.5)
    found = transformer.preprocess("data", image)
    assert found.dtype == np.float32
    assert_close(found, (image.transpose(2, 0, 1)[::-1] * 255 - transformer.mean["data"]) * 0.5)
    assert_close(transformer.deprocess("data", found), normal(4, 5, 3))
    assert transformer.preprocess("data", normal(9, 9, 3)).shape == (3, 4, 5)
    transformer.set_mean("data", np.full((3, 9, 9), 7.0))
    assert_close(transformer.mean["data"], np.full((3, 4, 5), 7))


def test_images(tmp_path):
    cv2.imwrite(str(colour := tmp_path / "colour.png"), np.full((2, 3, 3), (0, 51, 255), np.uint8))
    cv2.imwrite(str(grey := tmp_path / "grey.png"), np.full((2, 3), 51, np.uint8))
    assert_close(caffe.io.load_image(colour)[0, 0], [1, 0.2, 0])
    assert_close(caffe.io.load_image(grey), np.full((2, 3, 3), 0.2))
    assert caffe.io.load_image(grey, color=False).shape == (2, 3, 1)
    crops = caffe.io.oversample([np.arange(9).reshape(3, 3, 1)], (1, 1))
    assert crops.ravel().tolist() == [0, 2, 6, 8, 4] * 2


def test_arrays_and_messages():
    array = normal(2, 3, 4)
    back = caffe.io.blobproto_to_array(caffe.io.array_to_blobproto(array))
    assert back.dtype == np.float64
    assert np.array_equal(back, array)
    floats, pixels = (caffe.io.array_to_datum(a, 7) for a in (array, np.ones((2, 3, 4), np.uint8)))
    assert (len(floats.float_data), len(pixels.data), pixels.label) == (24, 24, 7)
    assert np.array_equal(caffe.io.datum_to_array(floats), array)


@pytest.fixture
def channel_means(tmp_path):
    layers = """
        layer { name: "m" type: "Pooling" bottom: "data" top: "m"
                pooling_param { pool: AVE global_pooling: true } }
        layer { name: "s" type: "Scale" bottom: "m" top: "s" }"""
    (model := tmp_path / "net.prototxt").write_text(input_layer("data", (4, 3, 6, 6)) + layers)
    caffe.Net(model, caffe.TEST).save(weights := tmp_path / "net.caffemodel")
    return model, weights


@pytest.mark.parametrize("oversample", [True, False])
def test_classifier(channel_means, oversample):
    net = caffe.Classifier(*channel_means, image_dims=(8, 8), raw_scale=10, channel_swap=(2, 1, 0))
    scores = net.predict([np.full((5, 9, 3), (0.1, 0.2, 0.3))] * 2, oversample)
    assert_close(scores.reshape(2, 3), [[3, 2, 1]] * 2)


@pytest.mark.parametrize("context_pad", [None, 1])
def test_detector(channel_means, tmp_path, context_pad):
    image = np.zeros((40, 40, 3), np.uint8)
    image[:, 20:] = 255
    cv2.imwrite(str(path := tmp_path / "image.png"), image)
    net = caffe.Detector(*channel_means, context_pad=context_pad)
    found = net.detect_windows([(path, np.array([[10, 5, 16, 11], [10, 28, 16, 34]]))])
    assert_close([one["prediction"].mean() for one in found], [0, 1])


def test_load_image_takes_an_open_file_and_fails_with_an_oserror(tmp_path):
    cv2.imwrite(tmp_path / "a.png", np.full((2, 2), 255, np.uint8))
    with (tmp_path / "a.png").open("rb") as stream:
        assert caffe.io.load_image(stream).sum() == 12
    (tmp_path / "bad.png").write_text("no image")
    for name in ("bad.png", "absent.png"):
        with pytest.raises(OSError, match=name):
            caffe.io.load_image(tmp_path / name)


def test_ssds_label_map():
    text = 'item { name: "/m/01" label: 3 display_name: "cat" }'
    assert text_format.Merge(text, caffe_pb2.LabelMap()).item[0].display_name == "cat"
