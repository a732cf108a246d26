"""One or more small uses of each computing layer: a type, options and bottoms."""

from typing import NamedTuple

import numpy as np

from tests.support.compare import randomise_params
from tests.support.nets import normal, one_layer


class Case(NamedTuple):
    kind: str
    options: str
    bottoms: list
    tops: int = 1
    true_gradient: bool = True  # if not, it has none, or its fork's is not the derivative

    def net(self, **options):
        return randomise_params(
            one_layer(self.kind, self.options, *self.bottoms, tops=self.tops, **options)
        )


def labels(classes, *shape):
    return np.random.default_rng(shape).integers(classes, size=shape)


def conv(options):
    return f"convolution_param {{ {options} }}"


X, Z, ROWS = normal(2, 4, 5, 7), normal(2, 4, 5, 7, seed=1), normal(6, 5)
POSITIVE, STEPS, MARKS = np.abs(X) + 0.5, normal(4, 2, 3), [[0, 0], [1, 1], [0, 1], [1, 1]]
PIXELS, STATE = labels(4, 2, 1, 5, 7), normal(1, 2, 5)
EXPOSED = "recurrent_param { num_output: 5 expose_hidden: true }"

CASES = [
    *(Case(kind, "", [X]) for kind in ("AbsVal", "BNLL", "ReLU", "Sigmoid", "TanH", "PReLU")),
    Case("ReLU", "relu_param { negative_slope: -0.5 }", [X]),
    Case("PReLU", "prelu_param { channel_shared: true }", [X]),
    Case("ELU", "elu_param { alpha: 0.7 }", [X]),
    Case("Swish", "swish_param { beta: 1.5 }", [X]),
    Case("Clip", "clip_param { min: -0.5 max: 1 }", [X]),
    Case("Exp", "exp_param { base: 2 scale: 0.5 shift: 1 }", [X]),
    Case("Log", "log_param { base: 10 scale: 2 shift: 1 }", [POSITIVE]),
    Case("Power", "power_param { scale: 3 shift: 1 }", [X]),
    Case("Power", "power_param { power: 3 scale: 0.5 }", [X]),
    Case("Power", "power_param { power: -0.5 shift: 1 }", [POSITIVE]),
    Case("Dropout", "phase: TEST", [X]),
    Case("Threshold", "threshold_param { threshold: 0.2 }", [X]),
    Case("Convolution", conv("num_output: 6 kernel_size: 3 pad: 1 group: 2"), [X]),
    Case("Convolution", conv("num_output: 3 kernel_h: 2 kernel_w: 3 stride: 2"), [X, Z], 2),
    Case("Convolution", conv("num_output: 3 kernel_size: 2 dilation: 2"), [normal(2, 2, 4, 5, 4)]),
    Case("Convolution", conv("num_output: 3 kernel_size: 3 stride: 2"), [normal(2, 3, 9)]),
    Case("Deconvolution", conv("num_output: 6 kernel_size: 3 stride: 2 pad: 1 group: 2"), [X]),
    Case("Im2col", conv("kernel_size: 3 stride: 2 pad: 1"), [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 }", [X]),
    Case("InnerProduct", "inner_product_param { num_output: 3 axis: 2 transpose: true }", [X]),
    Case("Embed", "embed_param { input_dim: 4 num_output: 3 }", [labels(4, 3, 2)]),
    Case("Pooling", "pooling_param { pool: MAX kernel_size: 3 stride: 2 pad: 1 }", [X]),
    Case("Pooling", "pooling_param { pool: MAX kernel_size: 2 stride: 2 round_mode: FLOOR }", [X]),
    Case("Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 3 pad: 1 }", [X]),
    Case("Pooling", "pooling_param { pool: AVE global_pooling: true }", [X]),
    Case("SPP", "spp_param { pyramid_height: 2 }", [X]),
    Case("LRN", "lrn_param { local_size: 3 alpha: 0.5 k: 2 }", [X]),
    Case("LRN", "lrn_param { local_size: 3 beta: 0.6 norm_region: WITHIN_CHANNEL }", [X]),
    Case("BatchNorm", "", [X]),
    Case("BatchNorm", "batch_norm_param { use_global_stats: true }", [X]),
    Case("MVN", "", [X]),
    Case("MVN", "mvn_param { normalize_variance: false across_channels: true }", [X]),
    Case("Softmax", "", [X]),
    Case("Softmax", "softmax_param { axis: -1 }", [X]),
    Case("Scale", "scale_param { bias_term: true }", [X]),
    Case("Scale", "scale_param { axis: 0 }", [X, normal(2, 4)]),
    Case("Bias", "bias_param { axis: 2 num_axes: -1 }", [X]),
    Case("Eltwise", "eltwise_param { coeff: 2 coeff: -1 }", [X, Z]),
    Case("Eltwise", "eltwise_param { operation: PROD }", [X, Z, POSITIVE]),
    Case("Eltwise", "eltwise_param { operation: MAX }", [X, Z]),
    Case("Concat", "concat_param { axis: 2 }", [X, normal(2, 4, 1, 7)]),
    Case("Slice", "slice_param { slice_point: 1 }", [X], 2),
    Case("Crop", "crop_param { offset: 1 offset: 2 }", [X, normal(2, 4, 3, 4)]),
    Case("Tile", "tile_param { axis: 2 tiles: 3 }", [X]),
    Case("Flatten", "", [X]),
    Case("Reshape", "reshape_param { shape { dim: 0 dim: -1 dim: 2 } }", [X]),
    Case("Split", "", [X], 2),
    Case("Reduction", "reduction_param { operation: SUMSQ axis: 2 coeff: 0.5 }", [X]),
    Case("Reduction", "reduction_param { operation: ASUM axis: 1 }", [ROWS]),
    Case("ArgMax", "argmax_param { top_k: 2 axis: 1 }", [X]),
    Case("BatchReindex", "", [ROWS, [4, 0, 4]]),
    Case("Filter", "", [ROWS, [1, 0, 0, 1, 1, 0]]),
    Case("Parameter", "parameter_param { shape { dim: 2 dim: 3 } }", []),
    Case("RNN", "recurrent_param { num_output: 5 }", [STEPS, MARKS, normal(2, 4)]),
    Case("RNN", EXPOSED, [STEPS, MARKS, STATE], 2),
    Case("LSTM", "recurrent_param { num_output: 5 }", [STEPS, MARKS]),
    Case("LSTM", EXPOSED, [STEPS, MARKS, STATE, -STATE], 3),
    Case("LSTMUnit", "", [STATE, normal(1, 2, 20), [[1, 0]]], 2),
    Case("Accuracy", "accuracy_param { top_k: 2 ignore_label: 0 }", [X, PIXELS], 2),
    Case("SoftmaxWithLoss", "loss_param { ignore_label: 1 }", [X, PIXELS]),
    Case("InfogainLoss", "loss_param { ignore_label: 1 }", [X, PIXELS, np.abs(normal(4, 4))]),
    Case("InfogainLoss", "loss_param { normalization: NONE }", [ROWS, labels(5, 6), normal(5, 5)]),
    Case("MultinomialLogisticLoss", "", [np.abs(ROWS) + 0.3, labels(5, 6)]),
    Case("SigmoidCrossEntropyLoss", "", [ROWS, labels(2, 6, 5)]),
    Case("EuclideanLoss", "", [ROWS, normal(6, 5, seed=1)]),
    Case("HingeLoss", "", [ROWS, labels(5, 6)]),
    Case("HingeLoss", "hinge_loss_param { norm: L2 }", [ROWS, labels(5, 6)]),
    *(
        Case("ContrastiveLoss", options, [ROWS, normal(6, 5, seed=1), [0, 1, 0, 0, 1, 0]])
        for options in (
            "contrastive_loss_param { margin: 4 }",
            "contrastive_loss_param { margin: 9 legacy_version: true }",
        )
    ),
]


def case_id(case):
    return case.kind
