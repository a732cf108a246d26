"""A tiny SSD detector with random weights."""

from tests.support.nets import input_layer, make_net


def _head(name, outputs):
    return f"""
    layer {{ name: "{name}" type: "Convolution" bottom: "data" top: "{name}" convolution_param {{
        num_output: {outputs} kernel_size: 4 stride: 4 weight_filler {{ type: "xavier" }} }} }}
    layer {{ name: "{name}_p" type: "Permute" bottom: "{name}" top: "{name}_p"
        permute_param {{ order: 0 order: 2 order: 3 order: 1 }} }}
    layer {{ name: "{name}_f" type: "Flatten" bottom: "{name}_p" top: "{name}_f" }}"""


TEXT = (
    input_layer("data", (2, 3, 16, 16))
    + _head("loc", 3 * 4)
    + _head("conf", 3 * 3)
    + """
    layer { name: "priors" type: "PriorBox" bottom: "loc" bottom: "data" top: "priors"
        prior_box_param { min_size: 6 aspect_ratio: 2 variance: [0.1, 0.1, 0.2, 0.2] } }
    layer { name: "rows" type: "Reshape" bottom: "conf_f" top: "rows"
        reshape_param { shape { dim: 0 dim: -1 dim: 3 } } }
    layer { name: "prob" type: "Softmax" bottom: "rows" top: "prob" softmax_param { axis: 2 } }
    layer { name: "flat" type: "Flatten" bottom: "prob" top: "flat" }
    layer { name: "detections" type: "DetectionOutput" bottom: "loc_f" bottom: "flat"
        bottom: "priors" top: "detections" detection_output_param { num_classes: 3
        nms_param { nms_threshold: 0.3 top_k: 20 } code_type: CENTER_SIZE keep_top_k: 15
        confidence_threshold: 0.3 } }"""
)


def detector():
    return make_net(TEXT)
