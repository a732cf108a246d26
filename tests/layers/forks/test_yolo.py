import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError, ShapeError, UsageError
from tests.support.compare import assert_matches_reference
from tests.support.forks.detection import COARSE, FINE, ONE_SCALE, TWO_SCALES, gklz, yolo2, yolo3
from tests.support.layer_cases import case_id

EACH = [yolo3(ONE_SCALE, [COARSE]), yolo2("", [COARSE]), gklz("", [COARSE])]


@pytest.mark.parametrize("case", EACH, ids=case_id)
def test_a_backward_pass_names_the_layer(case):
    net = case.net()
    net.forward()
    with pytest.raises(UsageError, match=rf'"it" \({case.kind}\): has no backward pass'):
        net.backward()


@pytest.mark.parametrize("case", EACH, ids=case_id)
def test_follows_the_size_of_its_grid(case):
    net = case.net()
    net.forward()
    net.blobs["x0"].reshape(FINE.shape)
    net.blobs["x0"].data[...] = FINE
    assert_matches_reference(net)
    net.blobs["x0"].data[...] = np.nan
    assert net.forward()["y0"].tolist() == [[[[0] + [-1] * 6, [1] + [-1] * 6]]]


def test_without_suppression_a_box_has_every_class(tmp_path):
    net = yolo3(f"{ONE_SCALE} nms_threshold: 2 confidence_threshold: 0", [COARSE]).net()
    assert_matches_reference(net)
    assert net.blobs["y0"].height == 2 * 2 * 6 * 3
    with pytest.raises(UsageError, match="nms_threshold above 1"):
        minicaffe.export_onnx(net, tmp_path / "net.onnx")


def test_a_score_at_the_threshold_passes_in_version_2_alone():
    x = np.zeros((1, 16, 1, 1))
    x[0, 4], x[0, 5], x[0, 12] = 0, 200, -200  # the first box scores exactly 1/2
    threshold = "confidence_threshold: 0.5"
    assert yolo2(threshold, [x]).net().forward()["y0"][0, 0, 0, :3].tolist() == [0, 1, 0.5]
    assert yolo3(f"{ONE_SCALE} {threshold}", [x]).net().forward()["y0"][0, 0, 0, 1] == -1


@pytest.mark.parametrize(("threshold", "count"), [(0.5, 1), (0.5001, 2)])
def test_an_overlap_at_the_threshold_suppresses(threshold, count):
    case = yolo2(f"nms_threshold: {threshold}", [np.zeros((1, 16, 1, 1))])
    case = case._replace(options=case.options.replace("3, 1.5", "1, 1"))
    assert case.net().forward()["y0"].shape[2] == count


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (yolo2("", [COARSE[:, :15]]), "N x 16 x H x W"),
        (yolo2("", [COARSE, FINE[:1]]), "equal batch sizes"),
        (yolo2("biases: 0", [COARSE]), "biases must be above 0"),
        (yolo2("nms_threshold: -1", [COARSE]), "cannot be negative"),
        (yolo3(ONE_SCALE, [COARSE, FINE]), "mask_group_num of only 1"),
        (yolo3(f"{TWO_SCALES} gaussian_box: true", [COARSE, FINE]), "N x 24 x H x W"),
        (yolo3("mask: [0, 1] anchors_scale: [8, 8]", [COARSE, FINE]), "needs 4 values of mask"),
        (yolo3("mask: [0, 1, 2, 3] anchors_scale: 8", [COARSE, FINE]), "anchors_scale above 0"),
        (yolo3("mask: [0, 1, 2, 4] anchors_scale: [8, 8]", [COARSE, FINE]), "only 4 pair"),
    ],
)
def test_refusals(case, message):
    with pytest.raises((DefinitionError, ShapeError), match=message):
        case.net()
