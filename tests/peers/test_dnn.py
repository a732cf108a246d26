"""`minicaffe.dnn` beside the OpenCV 4 that it stands in for."""

import cv2
import numpy as np
import pytest

from minicaffe import dnn
from tests.support import ssd
from tests.support.nets import assert_close, layer

TEXT = ssd.TEXT.replace("aspect_ratio: 2", "aspect_ratio: 2 clip: false").replace(
    "num_classes: 3", "num_classes: 3 share_location: true background_label_id: 0"
)
IMAGE = np.random.default_rng(0).integers(256, size=(50, 70, 3), dtype=np.uint8)


@pytest.fixture
def files(here):
    (here / "net.prototxt").write_text(TEXT)
    ssd.detector().save("net.caffemodel")
    return "net.prototxt", "net.caffemodel"


def test_every_layers_name_and_result(files):
    ours, theirs = dnn.readNetFromCaffe(*files), cv2.dnn.readNetFromCaffe(*files)
    assert ours.getLayerNames() == theirs.getLayerNames()
    assert ours.getUnconnectedOutLayersNames() == theirs.getUnconnectedOutLayersNames()
    blob = dnn.blobFromImages([IMAGE, IMAGE[::-1]], size=(16, 16))
    for name in ours.getLayerNames():
        for net in (ours, theirs):  # OpenCV would take the mean off again, in place
            net.setInput(blob, "", 0.01, (99, 90))
        assert_close(ours.forward(name), theirs.forward(name))


def test_a_class_that_opencv_alone_was_told_of():
    class Negative:
        def __init__(self, params, blobs):
            self.factor = -params["negative_slope"]

        def getMemoryShapes(self, shapes):
            return shapes

        def forward(self, arrays):
            return [self.factor * arrays[0]]

    text = 'input: "x"' + layer("ReLU", "x", "y", "relu_param { negative_slope: 2 }")
    net = dnn.readNetFromCaffe(text.encode())
    net.setInput(np.ones((1, 1)))
    cv2.dnn_registerLayer.__wrapped__("ReLU", Negative)  # as it is before minicaffe is imported
    try:
        assert net.forward().item() == -2
    finally:
        cv2.dnn_unregisterLayer("ReLU")


def test_detection_model(files):
    found = []
    for module in (dnn, cv2.dnn):
        model = module.DetectionModel(module.readNet(*files))
        model.setInputParams(0.01, (16, 16), (99, 90, 80), True, True)
        found.append(model.detect(IMAGE, 0.35))
    assert len(found[0][0]) > 5
    for ours, theirs in zip(*found):
        assert ours.dtype == theirs.dtype
        assert_close(ours, theirs)


@pytest.mark.parametrize(("kind", "ask"), [("Keypoints", "estimate"), ("Segmentation", "segment")])
def test_models_of_maps(here, kind, ask):
    text = 'input: "data"' + layer("Pooling", "data", "y", "pooling_param { kernel_size: 3 }")
    (here / "net.prototxt").write_text(text)
    found = []
    for module in (dnn, cv2.dnn):
        model = getattr(module, f"{kind}Model")("net.prototxt")
        model.setInputParams(0.01, (16, 12), (9, 0, 5))
        found.append(getattr(model, ask)(IMAGE))
    assert found[0].dtype == found[1].dtype
    assert_close(*found)
