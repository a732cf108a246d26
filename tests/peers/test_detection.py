"""Detectors' last steps, against OpenCV 4's layers and torchvision's suppression."""

import cv2
import numpy as np
import pytest
import torch
from torchvision import ops

from minicaffe.layers.forks.detection import boxes
from tests.support.boxes import ssd_inputs
from tests.support.forks.detection import FINE, ONE_SCALE, yolo2, yolo3
from tests.support.nets import assert_close, layer, normal, one_layer

CENTRED = """detection_output_param { num_classes: 4 code_type: CENTER_SIZE keep_top_k: 60
    confidence_threshold: 0.3 nms_param { nms_threshold: 0.45 top_k: 100 } }"""


def as_buffer(text):
    return np.frombuffer(text.encode(), np.uint8)


def opencvs_ssd(options, *arrays):
    options = options.replace("{", "{ share_location: true background_label_id: 0", 1)
    inputs = dict(zip("dsp", arrays))
    text = "".join(f'input: "{name}" ' for name in inputs)
    net = cv2.dnn.readNetFromCaffe(
        as_buffer(text + layer("DetectionOutput", "d s p", "y", options))
    )
    for name, array in inputs.items():
        net.setInput(np.ascontiguousarray(array, np.float32), name)
    return net.forward()[0, 0]


def by_score(rows):
    rows = rows[rows[:, 2] > 0]
    return rows[np.argsort(-rows[:, 2])]


def test_overlaps():
    priors = ssd_inputs()[2][0, 0].reshape(-1, 4)
    expected = ops.box_iou(torch.tensor(priors[:7]), torch.tensor(priors))
    assert_close(boxes.overlaps(priors[:7], priors), expected.numpy(), 1e-6)


@pytest.mark.parametrize("offsets", [4, 9, 12])
def test_the_boxes_of_ssd_and_textboxes(offsets):
    d, scores, priors = ssd_inputs(offsets=offsets)
    found = one_layer("DetectionOutput", CENTRED, d, scores, priors).forward()["y0"][0, 0]
    expected = opencvs_ssd(
        CENTRED, d.reshape(2, -1, offsets)[..., :4].reshape(2, -1), scores, priors
    )
    assert_close(by_score(found)[:, :7], by_score(expected), 1e-5)


def test_refinedet_is_two_steps_of_ssd():
    d, scores, priors = ssd_inputs(images=1)
    first, objectness = normal(1, 1200, seed=1), np.random.default_rng(0).random((1, 600)) / 30
    net = one_layer("DetectionOutput", CENTRED, d, scores, priors, objectness, first)
    keeps_all = """detection_output_param { num_classes: 2 code_type: CENTER_SIZE keep_top_k: 300
        nms_param { nms_threshold: 1 } }"""
    moved = opencvs_ssd(keeps_all, first, np.linspace([[1]], 0.1, 600).reshape(1, -1), priors)
    priors[0, 0] = by_score(moved)[:, 3:].ravel()
    scores *= objectness[:, 1::2].repeat(4, axis=1) >= 0.01
    expected = opencvs_ssd(CENTRED, d, scores, priors)
    assert_close(by_score(net.forward()["y0"][0, 0]), by_score(expected), 1e-5)


@pytest.mark.parametrize(
    ("case", "section"),
    [
        # OpenCV's [region] always suppresses, by class, so these boxes are too small to overlap.
        (yolo2("", [FINE[:1] - 3]), "[region]\nanchors=1,2,3,1.5\nnum=2\ncoords=4\nsoftmax=1"),
        (
            yolo3(ONE_SCALE.replace("32", "1"), [FINE[:1] - 2]),
            "[yolo]\nanchors=10,14,23,27,37,58,81,82\nnum=4\nmask=3,1",
        ),
    ],
    ids=["v2", "v3"],
)
def test_yolo(case, section):
    text = f"""[net]\nwidth=5\nheight=4\nchannels=16\n[maxpool]\nsize=1\nstride=1\n{section}
classes=3\nthresh=0.001\nnms_threshold=0\n"""
    net = cv2.dnn.readNetFromDarknet(as_buffer(text))
    net.setInput(case.bottoms[0])
    rows = torch.tensor(net.forward())
    scores, labels = rows[:, 5:].max(dim=1)
    corners = ops.box_convert(rows[:, :4], "cxcywh", "xyxy")
    kept = ops.nms(corners, scores, 0.45)
    expected = torch.column_stack([labels + 1, scores, corners])[kept[scores[kept] > 0.01]]
    assert 5 < len(expected) < len(rows)
    assert_close(case.net().forward()["y0"][0, 0, :, 1:], expected.numpy(), 1e-5)
