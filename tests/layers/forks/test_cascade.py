import numpy as np
import pytest

from minicaffe.errors import MinicaffeError
from tests.support.compare import assert_matches_reference
from tests.support.forks.regions import GROUPS, MINED, ROIS, box_groups
from tests.support.nets import normal, one_layer


@pytest.mark.parametrize("kind", ["IOMU", "IOFU"])
def test_other_overlaps(kind):
    assert_matches_reference(
        one_layer("BoxGroupOutput", box_groups(f'nms_type: "{kind}"'), *GROUPS)
    )


@pytest.mark.parametrize(("grid", "count"), [((2, 1), 2), ((1, 2), 1)])
def test_one_shared_row_is_no_overlap_but_one_shared_column_is(grid, count):
    group = "box_group_param { field_h: 21 field_w: 21 stride: 20 }"
    options = f"box_group_output_param {{ {group} iou_thr: 0 }}"
    net = one_layer("BoxGroupOutput", options, np.zeros((1, 2, *grid)), np.zeros((1, 4, *grid)))
    assert net.blobs["y0"].shape == (1, 5, 1, 1)
    assert net.forward()["y0"].shape == (count, 5, 1, 1)


def test_regression_needs_both_mean_and_std():
    plain, half = (
        one_layer("DecodeBBox", options, normal(7, 8), ROIS).forward()["y0"].copy()
        for options in ("", "bbox_reg_param { bbox_std: [2, 2, 2, 2] }")
    )
    assert np.array_equal(plain, half)


@pytest.mark.parametrize(
    ("kind", "options", "widths", "tops"),
    [
        ("DecodeBBox", "", (8, 5, 7), [5]),
        ("ScaleRoute", "", (5, 3), [5, 3]),
        ("BoxAnnotatorOHEM", "box_annotator_ohem_param { roi_per_img: 1 }", (5, 1, 1, 8), [1, 8]),
    ],
)
def test_no_regions(kind, options, widths, tops):
    net = one_layer(kind, options, *(np.zeros((0, width)) for width in widths), tops=len(tops))
    assert [top.shape for top in net.forward().values()] == [(0, width, 1, 1) for width in tops]


@pytest.mark.parametrize(
    ("kind", "options", "bottoms", "tops", "message"),
    [
        ("BoxGroupOutput", box_groups(""), GROUPS[:2], 1, "two bottoms for each of its 2"),
        ("BoxGroupOutput", box_groups(""), GROUPS[::-1], 1, "probabilities and of 4 offsets"),
        ("BoxGroupOutput", box_groups('nms_type: "iou"'), GROUPS, 1, "IOU, IOMU or IOFU"),
        ("BoxGroupOutput", box_groups("field_whr: 0"), GROUPS, 1, "field_whr"),
        ("BoxGroupOutput", box_groups("field_xyr: 0"), GROUPS, 1, "field_xyr"),
        ("BoxGroupOutput", box_groups("").replace("stride: 8", ""), GROUPS, 1, "needs a stride"),
        ("DecodeBBox", "", [normal(7, 4), ROIS], 1, "8 offsets"),
        ("DecodeBBox", "bbox_reg_param { bbox_std: 1 bbox_mean: 0 }", [ROIS] * 2, 1, "four values"),
        ("ScaleRoute", "", [ROIS, ROIS], 1, "a top for each bottom"),
        ("ScaleRoute", "", [ROIS, ROIS[1:]], 2, "a row for each region"),
        ("ScaleRoute", "scale_route_param { low_scale: 2 high_scale: 1 }", [ROIS], 1, "above low"),
        ("BoxAnnotatorOHEM", "", MINED, 2, "roi_per_img above 0"),
        (
            "BoxAnnotatorOHEM",
            "box_annotator_ohem_param { roi_per_img: 1 }",
            [ROIS] * 4,
            2,
            "a cost",
        ),
    ],
)
def test_refusals(kind, options, bottoms, tops, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, *bottoms, tops=tops)
