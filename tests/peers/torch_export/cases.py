"""The layers that are exported to PyTorch, with their options and bottoms."""

import numpy as np
import pytest

from minicaffe.convert.torch.site import CONVERTERS
from tests.support.forks import FORKS
from tests.support.layer_cases import CASES, PIXELS, POSITIVE, ROWS, Case, X, Z, case_id, conv
from tests.support.layer_cases import labels as random_labels
from tests.support.nets import (
    normal,
)

TIES = np.round(X)
CORNERS = np.sort(np.abs(normal(30, 2, 2)), axis=1).reshape(-1) / 2
PRIORS = np.stack([CORNERS, np.tile([0.1, 0.1, 0.2, 0.2], 30)])[None]
FOUND = [normal(2, 120), np.round(np.abs(normal(2, 90)), 1), PRIORS]
RPN = [np.abs(normal(2, 18, 5, 6)), normal(2, 36, 5, 6) / 2, [[80, 96, 1], [70, 90, 2]]]
REGIONS = [[1, -9, -9, 3.5, 2.5], [0, 30, 30, 40, 40], [1, 5, 4, 2, 1], [0, 1.5, 0.5, 12, 9]]


def detection(fields, bottoms=FOUND, nms="nms_threshold: 0.3"):
    options = f"detection_output_param {{ num_classes: 3 nms_param {{ {nms} }} {fields} }}"
    return Case("DetectionOutput", options, bottoms)


def priors(fields):
    return Case("PriorBox", f"prior_box_param {{ {fields} }}", [X, normal(2, 1, 50, 77)])


# What the shared tables lack: ties, kinks, and options that take another path in an export.
CORNER_CASES = [
    *(Case(kind, "", [6 * TIES]) for kind in ("AbsVal", "ReLU", "ReLU6", "PReLU", "ELU", "Swish")),
    Case("ReLU6", "relu6_param { negative_slope: -2 }", [3 * TIES]),
    Case("Clip", "clip_param { min: -1 max: inf }", [TIES]),
    Case("Power", "power_param { power: 0 }", [TIES]),
    Case("Dropout", "dropout_param { scale_train: false } phase: TEST", [X]),
    Case("Eltwise", "eltwise_param { operation: MAX }", [TIES, np.round(Z), -TIES]),
    Case("Convolution", conv("num_output: 3 kernel_size: 2 axis: 2 bias_term: false"), [X]),
    Case("Convolution", conv("num_output: 3 kernel_size: 2 axis: 0"), [X]),
    Case("Deconvolution", conv("num_output: 2 kernel_size: 2 dilation: 2 pad: 1"), [X[:, :, 0]]),
    Case("Im2col", conv("kernel_size: 2 dilation: [1, 2, 3] pad: [0, 1, 2] axis: 0"), [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 axis: 0 bias_term: false }", [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 normalize: true }", [X]),
    Case("Scale", "scale_param { axis: 1 bias_term: true }", [X, normal(4, 5)]),
    Case("Scale", "scale_param { num_axes: 0 }", [X]),
    Case("Bias", "", [X, normal(4)]),
    Case("Pooling", "pooling_param { kernel_size: 3 stride: 2 pad: 1 }", [TIES], 2),
    Case("Pooling", "pooling_param { kernel_size: 3 stride: 2 }", [TIES]),
    Case("Pooling", "pooling_param { global_pooling: true }", [TIES]),
    Case("Pooling", "pooling_param { global_pooling: true }", [TIES], 2),
    Case("Pooling", "phase: TEST pooling_param { pool: STOCHASTIC kernel_size: 2 }", [abs(TIES)]),
    Case(
        "Pooling",
        "pooling_param { pool: AVE kernel_size: 2 stride: 3 axis: 0 pad: [1, 0, 0] }",
        [X],
    ),
    Case("Pooling", "pooling_param { kernel_size: 2 stride: 3 axis: 2 }", [TIES], 2),
    Case("SPP", "spp_param { pyramid_height: 1 pool: AVE }", [X]),
    Case("SPP", "phase: TEST spp_param { pyramid_height: 2 pool: STOCHASTIC }", [POSITIVE]),
    Case("BatchNorm", "", [normal(6)]),
    Case("BatchNorm", "", [normal(1, 3)]),
    Case("BatchNorm", "batch_norm_param { scale_bias: true }", [X]),
    Case("BatchNorm", "batch_norm_param { use_weight_bias: true use_global_stats: false }", [X]),
    Case("BN", "bn_param { momentum: 0.8 }", [X]),
    Case("BN", "bn_param { inverse_std: true }", [X]),
    Case("BN", "bn_param { frozen: true }", [X]),
    Case("MVN", "", [ROWS]),
    Case("Flatten", "flatten_param { axis: 2 end_axis: 1 }", [X]),
    Case("Reshape", "reshape_param { axis: -3 num_axes: 1 shape { dim: 0 dim: 1 } }", [X]),
    Case("Reshape", "reshape_param { shape {} }", [[3]]),
    Case("Slice", "slice_param { axis: 0 }", [ROWS], 3),
    Case("AutoCrop", "crop_param { axis: 1 offset: 1 }", [X, normal(1, 2, 3, 4)]),
    Case("Reduction", "reduction_param { operation: MEAN }", [X]),
    Case("ArgMax", "argmax_param { top_k: 3 out_max_val: true }", [TIES]),
    Case("ArgMax", "argmax_param { top_k: 3 out_max_val: true axis: -1 }", [TIES]),
    Case("Accuracy", "", [TIES, PIXELS]),
    Case("SoftmaxWithLoss", "loss_param { normalization: BATCH_SIZE }", [200 * X, PIXELS], 2),
    Case("SoftmaxWithLoss", "loss_param { ignore_label: 0 }", [X, 0 * PIXELS]),
    Case("SoftmaxWithLoss", "loss_param { ignore_label: 0 normalization: FULL }", [X, PIXELS]),
    Case("InfogainLoss", "loss_weight: 3", [90 * X, PIXELS, normal(1, 1, 4, 4)]),
    Case("MultinomialLogisticLoss", "", [np.eye(5)[[0, 1, 2]], [0, 0, 2]]),
    Case(
        "SigmoidCrossEntropyLoss",
        "loss_param { ignore_label: 2 normalization: VALID }",
        [ROWS, random_labels(3, 6, 5)],
    ),
    Case(
        "ContrastiveLoss", "", [ROWS, ROWS + np.c_[[0, 0, 1e-4, 0.1, 1, 1]], [0, 1, 0, 0, 0.5, 2]]
    ),
    Case("SmoothL1Loss", "smooth_l1_loss_param { sigma: 3 }", [X, Z, POSITIVE, TIES]),
    Case("Interp", "interp_param { shrink_factor: 2 pad_beg: -1 pad_end: -1 }", [X]),
    Case("Interp", "", [X, normal(2, 1, 9, 3)]),
    Case(
        "ROIPooling",
        "roi_pooling_param { pooled_h: 3 pooled_w: 2 spatial_scale: 0.5 }",
        [TIES, REGIONS],
    ),
    Case(
        "PSROIPooling",
        "psroi_pooling_param { spatial_scale: 0.5 output_dim: 1 group_size: 2 }",
        [X, REGIONS],
    ),
    Case("Proposal", "proposal_param { post_nms_topn: 40 }", RPN, 2),
    Case("Python", 'python_param { module: "rpn.proposal_layer" layer: "ProposalLayer" }', RPN, 2),
    priors("min_size: 9 max_size: 20 aspect_ratio: 2 clip: true variance: [0.1, 0.1, 0.2, 0.2]"),
    priors("min_size: 9 img_h: 40 img_w: 60 step_h: 8 step_w: 9"),
    priors("width: [5, 6] height: [7, 8] offset_h: [0, 0.5] offset_w: [0.2, 1]"),
    priors("min_size: 64 dialect: FACEBOXES"),
    priors("min_size: 9.5 aspect_ratio: 3 dialect: TEXTBOXES"),
    detection("code_type: CENTER_SIZE keep_top_k: 9 confidence_threshold: 0.3 clip: true"),
    detection("code_type: CORNER_SIZE background_label_id: -1", nms="nms_threshold: 0.8 eta: 0.9"),
    detection("confidence_threshold: 99"),
    detection(
        "share_location: false variance_encoded_in_target: true",
        [normal(2, 360) / 9, *FOUND[1:]],
        "top_k: 7",
    ),
    detection("normalized_bbox: false clip: true", [*FOUND[:2], 9 * PRIORS, X]),
    detection(
        "code_type: CENTER_SIZE objectness_score: 0.1",
        [*FOUND, normal(2, 60), normal(2, 120, seed=1)],
    ),
]
ALL = [*CASES, *FORKS, *CORNER_CASES]


def is_offered(case):
    """All types with a converter are, but for these meanings that forks give them."""
    if case.kind == "DetectionOutput":
        return len(case.bottoms) > 2 and case.net().layers[-1].offset_count == 4
    if case.kind == "Unpooling":
        return case.net().layers[-1].has_places
    if case.kind == "BN":
        return case.tops == 1
    return case.kind in (*CONVERTERS, "Split", "Python")


EXPORTED = [case for case in ALL if is_offered(case)]
BATCHED = [
    case
    for case in EXPORTED
    if [np.shape(one)[:1] for one in case.bottoms] == [(2,)] and "axis: 0" not in case.options
]


def cases(selection):
    return pytest.mark.parametrize("case", selection, ids=case_id)
