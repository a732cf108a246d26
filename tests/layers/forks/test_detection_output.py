import numpy as np
import pytest

from minicaffe.errors import DefinitionError, ShapeError
from tests.support.boxes import ssd_inputs
from tests.support.forks.detection import OBJECTNESS, detection_output, few
from tests.support.nets import assert_close, normal, one_layer


def detector(fields, *arrays):
    return one_layer("DetectionOutput", f"detection_output_param {{ {fields} }}", *arrays)


@pytest.mark.parametrize(
    "fields",
    [
        "",
        "code_type: CENTER_SIZE keep_top_k: 70 confidence_threshold: 0.3 nms_param { top_k: 90 }",
        "code_type: CORNER_SIZE share_location: false background_label_id: -1 keep_top_k: 9",
        "code_type: CENTER_SIZE variance_encoded_in_target: true background_label_id: 2 clip: 1",
        "nms_param { nms_threshold: 0.9 eta: 0.97 } keep_top_k: 200",
    ],
)
def test_against_a_plain_loop(fields):
    arrays = ssd_inputs(shared="share_location" not in fields)
    net = detector(f"num_classes: 4 {fields}", *arrays)
    assert net.blobs["y0"].shape == (1, 1, 1, 7)
    (expected,), _ = detection_output(net.layers[-1].param, arrays, [])
    assert_close(net.forward()["y0"], expected, 1e-6)


def test_nothing_found():
    net = detector("num_classes: 4 confidence_threshold: 1", *ssd_inputs())
    assert net.forward()["y0"].tolist() == [[[[0] + [-1] * 6, [1] + [-1] * 6]]]


def test_a_wrong_num_classes_is_named():
    with pytest.raises(ShapeError, match=r"5 scores \(num_classes\) for each of 300 priors"):
        detector("num_classes: 5", *ssd_inputs())


def test_the_fourth_bottom_is_an_image_unless_its_axes_or_a_field_say_otherwise():
    def rows(fields, *more):
        return detector(f"num_classes: 4 {fields}", *few(), *more).forward()["y0"].tolist()

    low = OBJECTNESS / 40
    image = low.reshape(2, 1, 8, 10)  # as many values as RefineDet's scores
    assert rows("", image) == rows("") != rows("", low)
    assert rows("objectness_score: 0.01", image) == rows("", low[..., None, None]) == rows("", low)


def test_an_objectness_at_the_threshold_passes():
    fields = "num_classes: 4 objectness_score: 0.3 confidence_threshold: 0"
    found = detector(fields, *few(), np.full((2, 80), 0.3)).forward()["y0"]
    assert_close(found, detector(fields, *few()).forward()["y0"], 0)


@pytest.mark.parametrize(
    ("fields", "bottoms", "message"),
    [
        ("", [*few(), normal(2, 40)], "2 of RefineDet's scores"),
        ("", [*few(), OBJECTNESS, normal(2, 80)], "4 of RefineDet's offsets"),
        ("normalized_bbox: false", [*few(), OBJECTNESS, normal(2, 160)], "do not go with"),
        ("use_polygon: true", few(offsets=12), "needs code_type: CENTER_SIZE"),
        ("use_polygon: true code_type: CENTER_SIZE", few(offsets=9), "12 offsets for each"),
        ("", few(offsets=12), "4 offsets for each"),
        ("nms_threshold: 0.5", few(), "SSD's layer.*gklz1982.*inside nms_param"),
        ("keep_top_k: 5 biases: [1, 1]", few()[:1], "gklz1982.*keep_top_k belongs to SSD"),
        ("", few()[:1], "three bottoms.*or biases"),
        ("", few()[:2], "takes 3 to 5 bottom"),
    ],
)
def test_refusals(fields, bottoms, message):
    with pytest.raises((DefinitionError, ShapeError), match=message):
        detector(f"num_classes: 4 {fields}", *bottoms)


def test_an_empty_batch():
    net = detector("num_classes: 4", *few(images=0))
    assert net.forward()["y0"].shape == (1, 1, 0, 7)
