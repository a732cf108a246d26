from tests.support.layer_cases import Case, X, Z, conv
from tests.support.nets import normal

CASES = [
    Case("ReLU6", "", [9 * X]),
    Case("Permute", "permute_param { order: 0 order: 2 order: 3 order: 1 }", [X]),
    Case("ShuffleChannel", "shuffle_channel_param { group: 2 }", [X]),
    Case("CropCenter", "crop_center_param { crop_size: [0, 0, 1, 2] }", [X]),
    Case("Axpy", "", [normal(2, 4, 1, 1), X, Z]),
    Case("ConvolutionDepthwise", conv("num_output: 4 kernel_size: 3"), [X]),
    Case("DepthwiseConvolution", conv("num_output: 4 group: 4 kernel_size: 3"), [X]),
    Case("BN", "", [X]),
    Case("BN", "bn_param { bn_mode: INFERENCE }", [X]),
]
