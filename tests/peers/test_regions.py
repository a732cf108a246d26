"""The layers on regions, against torchvision and OpenCV 4 wherever the formulas coincide."""

import cv2
import numpy as np
import pytest
import torch
from torchvision import ops

from tests.support.boxes import rpn_inputs
from tests.support.forks.regions import GROUPS, box_groups, proposal
from tests.support.nets import assert_close, layer, normal, one_layer

X = normal(2, 18, 12, 15)
ROIS = np.array(
    [[0, 1, 1, 28, 22], [1, 3.5, 2.25, 17, 20], [0, 9, 7, 10, 9], [1, 12, 4, 25, 8]], "f4"
)
GRID = "pooled_h: 3 pooled_w: 4 spatial_scale: 0.5"
PSROI = "psroi_pooling_param { spatial_scale: 0.5 output_dim: 2 group_size: 3 }"


def assert_both_passes_agree(net, function):
    x = torch.tensor(net.blobs["x0"].data, requires_grad=True)
    y = function(x)
    y.backward(torch.tensor(dy := normal(*y.shape)))
    assert_close(net.forward()["y0"], y.detach().numpy())
    assert_close(net.backward(y0=dy)["x0"], x.grad.numpy())


def centred_on_points(cells, rows, columns):
    """Return regions whose bins' centres, where roi_align samples, are a grid on these."""
    steps = np.tile((cells[:, 2:] - cells[:, :2]) / (4, 3), 2)
    starts = np.tile(cells[:, :2], 2) + 0.5
    corners = starts + steps * (-0.5, -0.5, columns - 0.5, rows - 0.5)
    return torch.tensor(np.c_[ROIS[:, 0], corners], dtype=torch.float32)


def test_roi_pooling():
    net = one_layer("ROIPooling", f"roi_pooling_param {{ {GRID} }}", X, ROIS)
    assert_both_passes_agree(net, lambda x: ops.roi_pool(x, torch.tensor(ROIS), (3, 4), 0.5))


def test_psroi_pooling():
    """torchvision rounds after it scales, and leaves the last pixel out. Whole cells hide that."""
    cells = np.array([[0, 0, 0, 13, 10], [1, 2, 1, 8, 10], [0, 4, 3, 5, 5]], np.float32)
    net = one_layer("PSROIPooling", PSROI, X, cells * (1, 2, 2, 2, 2) - (0, 0, 0, 1, 1))
    assert_both_passes_agree(net, lambda x: ops.ps_roi_pool(x, torch.tensor(cells), 3))


def test_roi_align():
    net = one_layer("ROIAlign", f"roi_pooling_param {{ {GRID} }}", X, ROIS)
    rois = centred_on_points(ROIS[:, 1:] / 2 - 0.5, 4, 5)
    assert_both_passes_agree(net, lambda x: ops.roi_align(x, rois, (4, 5), 1, 1, aligned=True))


def test_roi_warping():
    net = one_layer("ROIWarping", f"roi_warping_param {{ {GRID} }}", X, ROIS)
    rois = centred_on_points(np.floor(ROIS[:, 1:] / 2 + 0.5), 3, 4)
    assert_both_passes_agree(net, lambda x: ops.roi_align(x, rois, (3, 4), 1, 1, aligned=True))


def test_mask_resize():
    net = one_layer("MaskResize", "mask_resize_param { output_height: 8 output_width: 24 }", X)
    to_source = np.array([[15 / 24, 0, 0], [0, 12 / 8, 0]])  # in 32nds, which OpenCV holds exactly
    flags = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
    assert_close(net.forward()["y0"][1, 2], cv2.warpAffine(X[1, 2], to_source, (24, 8), **flags))


def test_unpooling():
    small, places = torch.nn.functional.max_pool2d(torch.tensor(X), 3, return_indices=True)
    options = "unpooling_param { unpool_h: 12 unpool_w: 15 }"
    net = one_layer("Unpooling", options, small.numpy(), places.numpy())
    assert_both_passes_agree(net, lambda x: torch.nn.functional.max_unpool2d(x, places, 3))


def kept_by_torchvision(rois, scores, threshold):
    rois = torch.tensor(rois.reshape(len(rois), -1))
    corners = rois[:, 1:5] + torch.tensor([0, 0, 1, 1])
    kept = ops.batched_nms(corners, torch.tensor(scores.ravel()), rois[:, 0], threshold)
    assert 1 < len(kept) < len(rois)
    return rois[kept.sort().values, :5].numpy()


def test_proposals_suppression():
    every, found = (
        one_layer("Proposal", proposal(f"min_size: 0 nms_thresh: {t}"), *rpn_inputs(4), tops=2)
        for t in (1, 0.4)
    )
    assert_close(found.forward()["y0"], kept_by_torchvision(*every.forward().values(), 0.4), 0)


def test_box_group_outputs_suppression():
    every, found = (
        one_layer("BoxGroupOutput", box_groups(f"iou_thr: {t}"), *GROUPS, tops=2).forward()
        for t in (1, 0.3)
    )
    expected = kept_by_torchvision(every["y0"], every["y1"][:, 5], 0.3)
    assert_close(found["y0"][..., 0, 0], expected, 0)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("ROIPooling", f"roi_pooling_param {{ {GRID} }}"), ("PSROIPooling", PSROI)],
)
def test_opencvs_pooling(kind, options):
    text = 'input: "x" input: "rois" ' + layer(kind, "x rois", "y", options)
    theirs = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))
    theirs.setInput(X, "x")
    theirs.setInput(ROIS, "rois")
    assert_close(one_layer(kind, options, X, ROIS).forward()["y0"], theirs.forward())
