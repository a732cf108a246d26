"""Small databases of images with boxes, and the AnnotatedData layers that read them."""

import numpy as np

import minicaffe
from minicaffe.data import images
from minicaffe.data.databases import create_database
from minicaffe.formats.blobs import array_to_datum
from minicaffe.proto.caffe_pb2 import AnnotatedDatum, Datum
from tests.support.nets import make_net

EVERYTHING = """mirror: true mean_value: 90 emit_constraint { }
    distort_param { brightness_prob: 0.5 brightness_delta: 32 hue_prob: 0.5 hue_delta: 18
                    contrast_prob: 0.5 contrast_lower: 0.5 contrast_upper: 1.5
                    saturation_prob: 0.5 saturation_lower: 0.5 saturation_upper: 1.5 }
    expand_param { prob: 0.5 max_expand_ratio: 3 }
    resize_param { height: 8 width: 8 interp_mode: [LINEAR, AREA, NEAREST, CUBIC, LANCZOS4] }"""


def sampler(bounds="", limits="max_sample: 1 max_trials: 20"):
    shape = "min_scale: 0.3 min_aspect_ratio: 0.5 max_aspect_ratio: 2"
    return f"batch_sampler {{ sampler {{ {shape} }} sample_constraint {{ {bounds} }} {limits} }}"


def picture(height=12, width=16, channels=3):
    return np.random.default_rng([height, width]).integers(
        256, size=(channels, height, width), dtype="u1"
    )


def record(image, *boxes, encoded=True):
    """A box is a class and four corners, and then perhaps `difficult`."""
    png = Datum(data=images.encode(image, ".png"), encoded=True) if encoded else None
    made = AnnotatedDatum(datum=png or array_to_datum(image), type=AnnotatedDatum.BBOX)
    for label, *values in boxes:
        box = dict(zip(("xmin", "ymin", "xmax", "ymax", "difficult"), values))
        made.annotation_group.add(group_label=label).annotation.add(bbox=box)
    return made


def store(*records, path="db"):
    with create_database(path) as put:
        for index, one in enumerate(records):
            put(f"key{index}", one)


def annotated_layer(transform="", options="", batch=1):
    return f"""layer {{ name: "feed" type: "AnnotatedData" top: "data" top: "label"
        data_param {{ source: "db" batch_size: {batch} }}
        transform_param {{ {transform} }} annotated_data_param {{ {options} }} }}"""


def annotated_net(transform="", options="", batch=1, phase=minicaffe.TEST):
    return make_net(annotated_layer(transform, options, batch), phase)
