from pathlib import Path

import numpy as np
import pytest

from minicaffe.errors import DataError, DefinitionError
from tests.support.compare import assert_matches_reference
from tests.support.forks.detector_training import NO_BOXES, evaluation

# As fractions they overlap by a third. In 2 x 2 pixels, with the far edges, it is 0.6.
BOX, SHIFTED = [0, 0, 0.5, 0.5], [0.25, 0, 0.75, 0.5]


def hits(net):
    return net.forward()["y0"][0, 0, 2:, 3].tolist()


def pairs(options, images, box=BOX, found=SHIFTED):
    detections = [[image, 1, 0.5, *found] for image in images]
    return evaluation(options, detections, [[image, 1, 0, *box, 0] for image in range(2)]).net()


@pytest.mark.parametrize(
    "case",
    [
        evaluation("", rows=NO_BOXES),
        evaluation("", detections=[[0, *[-1] * 6]]),
        evaluation("", np.empty((0, 7)), np.empty((0, 8))),
        evaluation("", detections=[[0, 1, 0.5, *[np.nan] * 4]], rows=NO_BOXES),
        evaluation("background_label_id: 9"),
    ],
)
def test_empty_batches_and_no_background(case):
    assert_matches_reference(case.net())


def test_sizes_are_read_round_and_round_and_a_state_keeps_the_place(here):
    Path("sizes.txt").write_text("a 2 2\nb 900 900\nc 900 900\n")
    assert hits(pairs("", [0, 1])) == [0, 0]
    net = pairs('name_size_file: "sizes.txt"', [0, 1])
    assert hits(net) == [1, 0]
    state = net.layers[-1].state()
    assert [hits(net), hits(net)] == [[0, 1], [0, 0]]
    net.layers[-1].restore(state)
    assert hits(net) == [0, 1]


def test_an_image_without_detections_keeps_its_line(here):
    Path("sizes.txt").write_text("a 900 900\nb 900 900\nc 2 2\nd 900 900\n")
    net = pairs('name_size_file: "sizes.txt"', [0])
    assert [hits(net), hits(net)] == [[0], [1]]


def test_padding_is_undone_before_boxes_are_clamped(here):
    Path("sizes.txt").write_text("wide 100 400\n")
    options, band = 'name_size_file: "sizes.txt"', [0, 0.375, 1, 0.625]
    padded = "resize_param { resize_mode: FIT_LARGE_SIZE_AND_PAD height: 50 width: 50 }"
    assert hits(pairs(options, [0], band, [0, 0, 1, 1])) == [0]
    assert hits(pairs(f"{options} {padded}", [0], band, [0, 0, 1, 1])) == [1]


def test_boxes_of_an_unknown_class_get_one_warning(log):
    net = evaluation("", rows=[[0, 3, 0, *BOX, 0]]).net()
    assert [net.forward()["y0"][0, 0, :2, 2].tolist() for _ in range(2)] == [[0, 0]] * 2
    assert log.text.count("class 3 are not scored") == 1


def test_mistakes_are_named():
    with pytest.raises(DefinitionError, match="overlap_threshold"):
        evaluation("overlap_threshold: 0").net()
    with pytest.raises(DataError, match="the background"):
        evaluation("background_label_id: 1").net().forward()
    with pytest.raises(DataError, match=r"expected a detection .* found \(nan, 1,"):
        evaluation("", [[np.nan, 1, 0.5, *BOX]]).net().forward()
