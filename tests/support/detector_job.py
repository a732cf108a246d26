"""A tiny SSD with its own VOC files, laid out as the public ones are."""

from pathlib import Path

import cv2
import numpy as np

from minicaffe.cli import main
from tests.support.nets import convolution, layer

_SOLVER = """
train_net: "ssd_train.prototxt" test_net: "ssd_test.prototxt" test_iter: 2 test_interval: 30
type: "Adam" momentum: 0.9 base_lr: 0.01 lr_policy: "fixed" max_iter: 30 random_seed: 1
snapshot: 10 snapshot_prefix: "run" test_initialization: false
eval_type: "detection" ap_version: "11point" show_per_class_result: true
"""
_FILLER = 'weight_filler { type: "xavier" }'


def write_photos(count=10):
    """Blue cats and red dogs fill quarters of them. The first three have one of each."""
    random = np.random.default_rng(0)
    Path("photos").mkdir()
    for number in range(count):
        image, objects = np.zeros((16, 16, 3), np.uint8), ""
        for kind, quarter in zip([0, 1] if number < 3 else [number % 2], random.permutation(4)):
            x, y = 8 * (quarter % 2), 8 * (quarter // 2)
            image[y : y + 8, x : x + 8, 2 * kind] = 255
            objects += (
                f"<object><name>{['cat', 'dog'][kind]}</name><bndbox><xmin>{x}</xmin>"
                f"<ymin>{y}</ymin><xmax>{x + 8}</xmax><ymax>{y + 8}</ymax></bndbox></object>"
            )
        cv2.imwrite(f"photos/{number}.jpg", image)
        Path(f"photos/{number}.xml").write_text(f"<annotation>{objects}</annotation>")


def write_nets(classes, batch, source="voc_lmdb", augmentation=""):
    def data(phase, more):
        return f"""
        layer {{ name: "data" type: "AnnotatedData" top: "data" top: "label"
            include {{ phase: {phase} }}
            transform_param {{ scale: 0.004 resize_param {{ height: 16 width: 16 }} {more} }}
            data_param {{ source: "{source}" backend: LMDB batch_size: {batch} }} }}\n"""

    body = convolution("data", "conv", f"num_output: 8 kernel_size: 8 stride: 8 {_FILLER}")
    for name, outputs in (("conv_mbox_loc", 4), ("conv_mbox_conf", classes)):
        body += convolution("conv", name, f"num_output: {outputs} kernel_size: 1 {_FILLER}")
        body += layer("Permute", name, f"{name}_perm", "permute_param { order: [0, 2, 3, 1] }")
        body += layer("Flatten", f"{name}_perm", name.removeprefix("conv_"))
    sizes = "prior_box_param { min_size: 8 variance: [0.1, 0.1, 0.2, 0.2] }"
    body += layer("PriorBox", "conv data", "priors", sizes)
    coding = f"num_classes: {classes} code_type: CENTER_SIZE"
    loss = f"multibox_loss_param {{ {coding} }} propagate_down: [true, true, false, false]"
    Path("ssd_train.prototxt").write_text(
        data("TRAIN", augmentation)
        + body
        + layer("MultiBoxLoss", "mbox_loc mbox_conf priors label", "loss", loss)
    )
    shape = f"reshape_param {{ shape {{ dim: [0, -1, {classes}] }} }}"
    Path("ssd_test.prototxt").write_text(
        data("TEST", "")
        + body
        + layer("Reshape", "mbox_conf", "mbox_conf_reshape", shape)
        + layer("Softmax", "mbox_conf_reshape", "softmax", "softmax_param { axis: 2 }")
        + layer("Flatten", "softmax", "scores")
        + layer(
            "DetectionOutput",
            "mbox_loc scores priors",
            "detection_out",
            f"detection_output_param {{ {coding} keep_top_k: 4 }}",
        )
        + layer(
            "DetectionEvaluate",
            "detection_out label",
            "detection_eval",
            f"detection_evaluate_param {{ num_classes: {classes} }}",
        )
    )


def write_job(augmentation=""):
    if not Path("photos").exists():
        write_photos()
        Path("list.txt").write_text("".join(f"{n}.jpg {n}.xml\n" for n in range(10)))
        Path("map.txt").write_text('item { name: "cat" label: 1 } item { name: "dog" label: 2 }')
        flags = ["--anno_type=detection", "--label_map_file=map.txt"]
        assert main(["convert_annoset", *flags, "photos/", "list.txt", "voc_lmdb"]) == 0
    write_nets(3, 5, augmentation=augmentation)
    Path("solver.prototxt").write_text(_SOLVER)
    return "solver.prototxt"
