"""The layers that take features from regions. Their values are in test_every_fork_layer.py."""

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DataError, MinicaffeError
from tests.support.forks.regions import GRID, ROIS
from tests.support.nets import assert_close, normal, one_layer

X = normal(2, 8, 5, 7)
OPTIONS = {
    "ROIPooling": f"roi_pooling_param {{ {GRID} }}",
    "PSROIPooling": "psroi_pooling_param { output_dim: 2 group_size: 2 spatial_scale: 0.5 }",
    "ROIAlign": f"roi_pooling_param {{ {GRID} }}",
    "ROIWarping": f"roi_warping_param {{ {GRID} }}",
}
each_kind = pytest.mark.parametrize("kind", OPTIONS)


@each_kind
def test_follows_the_number_of_regions_down_to_none(kind):
    net = one_layer(kind, OPTIONS[kind], X, ROIS)
    whole = net.forward()["y0"].copy()
    for count in (2, 2, 2, 0):
        net.blobs["x1"].reshape(count, 5)
        net.blobs["x1"].data[...] = ROIS[1 : 1 + count]
        assert_close(net.forward()["y0"], whole[1 : 1 + count], 0)
    net.blobs["x0"].diff[...] = 7
    assert not net.backward()["x0"].any()


@each_kind
def test_wild_regions_stay_in_bounds(kind):
    wild = [
        [0, *np.roll([value, 1, 5, 6], k)] for value in (np.nan, np.inf, -3e38) for k in range(4)
    ]
    net = one_layer(kind, OPTIONS[kind], X, wild)
    assert np.abs(net.forward()["y0"]).max() <= np.abs(X).max()
    net.blobs["y0"].diff[...] = 1
    assert np.isfinite(net.backward()["x0"]).all()


@each_kind
def test_a_region_on_an_absent_image(kind):
    with pytest.raises(DataError, match=r'"it".*region on image 1, but there are 1'):
        one_layer(kind, OPTIONS[kind], X[:1], ROIS).forward()


@each_kind
def test_a_placeholder_for_the_regions_stands_until_a_pass(kind):
    net = one_layer(kind, OPTIONS[kind], X, np.zeros((1, 4)))
    with pytest.raises(MinicaffeError, match=r"1 x 4.*reshape it to K x 5.*--shape"):
        net.forward()
    net.blobs["x1"].reshape(3, 5)
    assert len(net.forward()["y0"]) == 3


def test_roi_align_reads_a_ramp_at_its_points():
    ramp = np.arange(5)[:, None] * 10.0 + np.arange(7)
    net = one_layer("ROIAlign", OPTIONS["ROIAlign"], [[ramp]], [[0, 2, 3, 10, 7]])
    assert_close(net.forward()["y0"][0, 0], np.add.outer([10, 20, 30], [0.5, 1.5, 2.5, 3.5, 4.5]))


def test_roi_warpings_gradient_of_the_features():
    options = f"{OPTIONS['ROIWarping']} propagate_down: [true, false]"
    net = one_layer("ROIWarping", options, X, ROIS)
    y = net.forward()["y0"].copy()
    dy = normal(*y.shape)
    assert_close(np.vdot(net.backward(y0=dy)["x0"], X), np.vdot(dy, y))


@pytest.mark.parametrize(
    ("kind", "options", "bottoms", "message"),
    [
        ("ROIAlign", "", [X, ROIS], "pooled_h and pooled_w above 0"),
        ("ROIAlign", f"roi_pooling_param {{ {GRID} pad_ratio: nan }}", [X, ROIS], "pad_ratio"),
        ("ROIAlign", "roi_pooling_param { pooled_h: 99999 pooled_w: 99999 }", [X, ROIS], "is more"),
        ("ROIWarping", OPTIONS["ROIWarping"].replace("0.5", "0"), [X, ROIS], "spatial_scale"),
        ("MaskResize", "mask_resize_param { output_height: 2 }", [X], "output_width above 0"),
        ("MaskPooling", "", [X, X], "a mask of N x 1 x H x W"),
    ],
)
def test_refusals(kind, options, bottoms, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, *bottoms, phase=minicaffe.TEST)
