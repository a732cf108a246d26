import numpy as np
import pytest

from minicaffe.errors import ShapeError
from tests.support.boxes import ssd_inputs, suppressed
from tests.support.nets import assert_close, one_layer


def detector(fields, *arrays):
    return one_layer("DetectionOutput", f"detection_output_param {{ {fields} }}", *arrays)


def decoded(options, d, prior, variance):
    d = d if options.variance_encoded_in_target else d * variance
    size = prior[2:] - prior[:2]
    centre, half = prior[:2] + size / 2 + d[:2] * size, size * np.exp(d[2:]) / 2
    box = [prior + d, np.r_[centre - half, centre + half], prior + d * np.r_[size, size]]
    return box[options.code_type - 1].clip(*(0, 1) if options.clip else (-99, 99)).tolist()


def reference(options, offsets, scores, priors):
    nms, rows = options.nms_param, []
    priors = priors.reshape(2, -1, 4)
    for image, table in enumerate(scores.reshape(len(scores), -1, options.num_classes)):
        d, found = offsets[image].reshape(len(table), -1, 4), []
        for label in set(range(options.num_classes)) - {options.background_label_id}:
            candidates = [
                (score, decoded(options, d[i, label % d.shape[1]], *priors[:, i]))
                for i, score in sorted(enumerate(table[:, label]), key=lambda pair: -pair[1])
                if score > options.confidence_threshold
            ][: nms.top_k or None]
            kept = suppressed(candidates, nms.nms_threshold, eta=nms.eta)
            found += [(image, label, score, *box) for score, box in kept]
        found.sort(key=lambda row: -row[2])
        limit = options.keep_top_k if options.keep_top_k > 0 else None
        rows += sorted(found[:limit], key=lambda row: row[1])
    return [[rows]]


@pytest.mark.parametrize(
    "fields",
    [
        "",
        "code_type: CENTER_SIZE keep_top_k: 70 confidence_threshold: 0.3 nms_param { top_k: 90 }",
        "code_type: CORNER_SIZE share_location: false background_label_id: -1 keep_top_k: 9",
        "code_type: CENTER_SIZE variance_encoded_in_target: true background_label_id: 2 clip: 1",
        "nms_param { nms_threshold: 0.9 eta: 0.97 } keep_top_k: 200",
    ],
)
def test_against_a_plain_loop(fields):
    arrays = ssd_inputs(shared="share_location" not in fields)
    net = detector(f"num_classes: 4 {fields}", *arrays)
    assert net.blobs["y0"].shape == (1, 1, 1, 7)
    expected = reference(net.layers[-1].param.detection_output_param, *arrays)
    assert_close(net.forward()["y0"], expected, 1e-6)


def test_nothing_found():
    net = detector("num_classes: 4 confidence_threshold: 1", *ssd_inputs())
    assert net.forward()["y0"].tolist() == [[[[0] + [-1] * 6, [1] + [-1] * 6]]]


def test_a_wrong_num_classes_is_named():
    with pytest.raises(ShapeError, match=r"5 scores \(num_classes\) for each of 300 priors"):
        detector("num_classes: 5", *ssd_inputs())
