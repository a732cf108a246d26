"""AnnotatedData: its labels, each step of SSD's augmentation, and what it refuses."""

import math
import random
from pathlib import Path

import cv2
import numpy as np
import pytest

import minicaffe
from minicaffe.cli import main
from minicaffe.data.databases import write_database
from minicaffe.errors import DataError, DefinitionError, MinicaffeError
from minicaffe.formats.blobs import array_to_datum
from minicaffe.proto.caffe_pb2 import AnnotatedDatum
from tests.support.annotated import annotated_layer, annotated_net, picture, record, sampler, store
from tests.support.nets import assert_close, convolution, make_net

pytestmark = pytest.mark.usefixtures("here")
BOX = (1, 0.25, 0.25, 0.5, 0.75)


def batch_of(*arguments, **options):
    tops = annotated_net(*arguments, **options).forward()
    return tops["data"], tops["label"][0, 0]


def with_opencv(function, image, *arguments, **options):
    return function(image.transpose(1, 2, 0), *arguments, **options).transpose(2, 0, 1)


def test_the_labels_have_a_row_for_each_box_or_one_of_minus_ones():
    image = picture()
    store(record(image, BOX, (3, -0.5, 0, 1, 2, True)), record(image, (2, 0.5, 0, 0.25, 1)))
    net = annotated_net()
    assert net.blobs["label"].shape == (1, 1, 2, 8)
    assert net.forward()["label"].tolist() == [[[[0, 1, 0, *BOX[1:], 0], [0, 3, 0, 0, 0, 1, 1, 1]]]]
    assert net.forward()["label"].tolist() == [[[[-1] * 8]]]
    assert batch_of(batch=3)[1][:, 0].tolist() == [0, 0, 2, 2]


def test_records_without_a_type_give_their_labels():
    store(*(AnnotatedDatum(datum=array_to_datum(picture(), label)) for label in (4, 7)))
    net = annotated_net("resize_param { height: 2 width: 2 }", sampler(), batch=2)
    assert net.blobs["label"].shape == (2, 1, 1, 1)
    assert net.forward()["label"].tolist() == [[[[4]]], [[[7]]]]
    assert batch_of("", "anno_type: BBOX")[1].tolist() == [[-1] * 8]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (array_to_datum(picture(), 1), "not an AnnotatedDatum.*Data layer"),
        (AnnotatedDatum(datum=array_to_datum(picture())), "no `type`"),
        (AnnotatedDatum(datum={"data": b"junk", "encoded": True}, type=0), "damaged"),
        (record(picture(), (5, 0, 0, math.nan, 1)), "object 0 of class 5"),
        (record(picture(9, 9)), "Resize or crop"),
    ],
)
def test_a_bad_record_is_named(second, message):
    store(record(picture(), BOX), second)
    with pytest.raises(DataError, match=f'"feed".*"key1".*{message}'):
        batch_of(batch=2)


@pytest.mark.parametrize("encoded", [True, False])
@pytest.mark.parametrize("method", ["LINEAR", "AREA", "NEAREST", "CUBIC", "LANCZOS4"])
def test_warping_is_opencvs(method, encoded):
    store(record(picture(), BOX, encoded=encoded))
    data, rows = batch_of(f"resize_param {{ height: 5 width: 7 interp_mode: {method} }}")
    code = getattr(cv2, f"INTER_{method}")
    assert np.array_equal(data[0], with_opencv(cv2.resize, picture(), (7, 5), interpolation=code))
    assert rows[0, 3:7].tolist() == list(BOX[1:])


@pytest.mark.parametrize(
    ("padding", "border"),
    [
        ("pad_value: [1, 2, 3]", cv2.BORDER_CONSTANT),
        ("pad_mode: MIRRORED", cv2.BORDER_REFLECT_101),
        ("pad_mode: REPEAT_NEAREST", cv2.BORDER_REPLICATE),
    ],
)
def test_fitting_pads_both_ends(padding, border):
    store(record(picture(), BOX))
    mode = "resize_mode: FIT_LARGE_SIZE_AND_PAD"
    data, rows = batch_of(f"resize_param {{ height: 10 width: 10 {mode} {padding} }}")
    inner = with_opencv(cv2.resize, picture(), (10, 7))
    padded = with_opencv(cv2.copyMakeBorder, inner, 1, 2, 0, 0, border, value=(1, 2, 3))
    assert np.array_equal(data[0], padded)
    assert_close(rows[0, 3:7], [0.25, 0.125 + 0.75 * 0.25, 0.5, 0.125 + 0.75 * 0.75])


def test_covering_follows_each_image_and_can_give_pixels():
    store(record(picture(12, 16), BOX), record(picture(20, 8), BOX))
    cover = "resize_mode: FIT_SMALL_SIZE height: 6 width: 6 height_scale: 3 width_scale: 2"
    net = annotated_net(f"resize_param {{ {cover} }}")
    for height, width in ((6, 8), (15, 6)):
        tops = net.forward()
        assert tops["data"].shape == (1, 3, height, width)
        assert_close(tops["label"][0, 0, 0, 3:7], np.multiply(BOX[1:], [width / 2, height / 3] * 2))


@pytest.mark.parametrize(
    ("constraint", "classes"),
    [
        ("", [1, 2, 3]),
        ("emit_constraint { }", [1, 2]),
        ("emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.5 }", [1]),
        ("emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.3 }", [1, 2, 3]),
    ],
)
def test_a_crop_keeps_the_boxes_that_meet_the_constraint(constraint, classes):
    spans = [(0.375, 0.5), (0.125, 0.375), (0, 0.375), (0, 0.25)]
    store(record(picture(), *((n, x1, 0.5, x2, 0.75) for n, (x1, x2) in enumerate(spans, 1))))
    data, rows = batch_of(f"crop_h: 6 crop_w: 8 {constraint}")
    assert np.array_equal(data[0], picture()[:, 3:9, 4:12])
    assert rows[:, 1].tolist() == classes
    assert rows[0, 3:7].tolist() == [0.25, 0.5, 0.5, 1]


def test_boxes_stay_on_their_pixels():
    image = np.zeros((3, 200, 300), np.uint8)
    image[:, 50:150, 75:150] = 255
    store(record(image, BOX))
    transform = """mirror: true crop_size: 56 expand_param { prob: 0.5 max_expand_ratio: 2 }
        resize_param { height: 64 width: 64 resize_mode: FIT_LARGE_SIZE_AND_PAD }"""
    data, rows = batch_of(transform, sampler("min_object_coverage: 0.8"), 40, minicaffe.TRAIN)
    assert len(np.unique(rows[:, 3])) > 25
    for index, _, _, *corners, _ in rows:
        ys, xs = np.nonzero(data[int(index), 0] > 127)
        found = [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
        assert np.abs(np.multiply(corners, 56) - found).max() < 2


def test_expansion_pastes_the_image_on_the_rounded_mean():
    store(record(picture(), (1, 0, 0, 1, 1), encoded=False))
    net = annotated_net("mean_value: [9.6, 20, 300] expand_param { max_expand_ratio: 3 }")
    for _ in range(5):
        tops = net.forward()
        canvas = tops["data"][0] + np.reshape([9.6, 20, 300], (3, 1, 1))
        x1, y1, x2, y2 = np.rint(tops["label"][0, 0, 0, 3:7] * (canvas.shape[:0:-1] * 2)).astype(
            int
        )
        expected = np.zeros_like(canvas) + np.reshape([10, 20, 255], (3, 1, 1))
        expected[:, y1:y2, x1:x2] = picture()
        assert_close(canvas, expected)


def test_a_window_may_miss_the_image_or_be_under_a_pixel():
    store(record(np.full((3, 4, 4), 200, np.uint8), BOX))
    transform = """expand_param { max_expand_ratio: 8 } resize_param { height: 1 width: 1 }
        distort_param { contrast_prob: 1 contrast_lower: 0.5 contrast_upper: 0.5 }"""
    data, _ = batch_of(
        transform, "batch_sampler { sampler { min_scale: 1e-3 max_scale: 1e-3 } }", 50
    )
    assert set(data.ravel()) == {0, 100}


def distorted(colour, options, count=200):
    store(record(np.reshape(colour, (-1, 1, 1)).astype("u1")))
    return batch_of(f"distort_param {{ {options} }}", batch=count)[0][:, :, 0, 0]


def test_brightness_and_contrast_come_in_that_order_and_saturate():
    fixed = "contrast_prob: 1 contrast_lower: 0.5 contrast_upper: 0.5"
    values = distorted([0, 100, 255], f"brightness_prob: 0.5 brightness_delta: 40 {fixed}")
    assert (values[:, 0].min(), values[:, 2].max()) == (0, 128)
    assert 30 <= values[:, 1].min() < 34 < 66 < values[:, 1].max() <= 70
    assert 0.4 < (values[:, 1] == 50).mean() < 0.62


def test_contrast_comes_before_or_after_saturation():
    contrast = "contrast_prob: 1 contrast_lower: 2 contrast_upper: 2"
    values = distorted([10, 10, 200], f"{contrast} saturation_prob: 1 saturation_upper: 0")
    assert set(values.ravel()) == {255}
    Path("db").rename("used")
    half = "saturation_prob: 1 saturation_lower: 0.5 saturation_upper: 0.5"
    blues = distorted([0, 0, 200], f"{contrast} {half}")[:, 0]
    first, last = np.abs(blues - 127) <= 1, np.abs(blues - 200) <= 2
    assert (first | last).all()
    assert 0.38 < first.mean() < 0.62


def test_hue_stops_at_red_from_above_and_wraps_from_below():
    values = distorted([0, 0, 255], "hue_prob: 1 hue_delta: 15")
    assert not values[:, 0].any()
    assert 0.4 < (values[:, 1] == 0).mean() < 0.62
    assert 110 < values[:, 1].max() <= 128
    Path("db").rename("used")
    assert distorted([9, 0, 255], "hue_prob: 1 hue_delta: 15")[:, 1].max() > 100


def test_channels_are_shuffled_and_grey_has_no_hue():
    assert len(np.unique(distorted([1, 2, 3], "random_order_prob: 1"), axis=0)) == 6
    Path("db").rename("used")
    assert set(distorted([70], "hue_prob: 1 hue_delta: 9 saturation_prob: 1").ravel()) == {70}


def area(box):
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared(a, b):
    return [max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])]


def seen_through(window, boxes):
    x1, y1, x2, y2 = window
    kept = [b for b in boxes if x1 <= (b[0] + b[2]) / 2 <= x2 and y1 <= (b[1] + b[3]) / 2 <= y2]
    return [
        [(v - (x1, y1)[k % 2]) / (x2 - x1, y2 - y1)[k % 2] for k, v in enumerate(shared(b, window))]
        for b in kept
    ]


def drawn_one_by_one(boxes, samplers, draw):
    """Return the boxes and the share of the image in one draw, by the steps of docs/boxes.md."""
    image = [0, 0, 1, 1]
    if draw(0, 1) < 0.5:
        size = int(100 * draw(1, 3))
        x, y = (-int(draw(0, size - 100)) / 100 for _ in "xy")
        canvas = [x, y, x + size / 100, y + size / 100]
        boxes, (image,) = seen_through(canvas, boxes), seen_through(canvas, [image])
    passes = []
    for meets, most in samplers:
        found = []
        for _ in range(20):
            scale = draw(0.3, 1)
            root = min(max(draw(0.5, 2), scale**2), scale**-2) ** 0.5
            x, y = draw(0, 1 - scale * root), draw(0, 1 - scale / root)
            window = [x, y, x + scale * root, y + scale / root]
            if any(meets(area(shared(b, window)), area(window), area(b)) for b in boxes):
                found.append(window)
            if len(found) == most:
                break
        passes += found
    window = passes[int(draw(0, len(passes)))] if passes else [0, 0, 1, 1]
    return seen_through(window, boxes), area(shared(image, window)) / area(window)


@pytest.mark.parametrize(
    ("options", "samplers"),
    [
        (
            sampler("min_jaccard_overlap: 0.4 min_object_coverage: 1")
            + sampler("max_jaccard_overlap: 0.02")
            + sampler(limits="use_original_image: false"),
            [
                (lambda i, w, b: i / (w + b - i) >= 0.4, 1),
                (lambda i, w, b: i / (w + b - i) <= 0.02, 1),
            ],
        ),
        (
            sampler("min_sample_coverage: 0.3", "max_trials: 20")
            + sampler("min_object_coverage: 0.9", "max_trials: 20 max_sample: 3"),
            [(lambda i, w, b: i / w >= 0.3, None), (lambda i, w, b: i / b >= 0.9, 3)],
        ),
    ],
)
def test_the_statistics_are_those_of_a_plain_loop(options, samplers):
    boxes, count = [(0.1, 0.2, 0.5, 0.9), (0.6, 0.1, 0.9, 0.4)], 1000
    store(record(np.ones((1, 100, 100), np.float32), *((1, *b) for b in boxes), encoded=False))
    transform = """emit_constraint { } expand_param { prob: 0.5 max_expand_ratio: 3 }
        resize_param { height: 8 width: 8 interp_mode: AREA }"""
    data, rows = batch_of(transform, options, count)
    owners, areas = rows[:, 0].astype(int), [area(row[3:7]) for row in rows]
    sums = [np.bincount(owners, weights, count) for weights in (None, areas)]
    found = np.array([*sums, data.mean((1, 2, 3))])
    draw = random.Random(0).uniform
    draws = [drawn_one_by_one(boxes, samplers, draw) for _ in range(count)]
    expected = np.array([(len(kept), sum(map(area, kept)), share) for kept, share in draws]).T
    error = np.sqrt((found.var(1) + expected.var(1)) / count)
    assert (np.abs(found.mean(1) - expected.mean(1)) < 3.5 * error).all()


@pytest.mark.parametrize(
    ("transform", "options", "message"),
    [
        ("noise_param { }", "", '"noise_param".*SSD'),
        ("crop_h: 3", "", "both of crop_h and crop_w"),
        ("crop_h: 13 crop_w: 3", "", "less than the crop, 13 x 3"),
        ("resize_param { height: 3 }", "", "a height and a width"),
        ("resize_param { height: 3 width: 4000000000 }", "", "a height and a width"),
        ("resize_param { height: 3 width: 3 resize_mode: FIT_SMALL_SIZE }", "", "batch_size of 1"),
        ("resize_param { height: 3 width: 3 resize_mode: 3 pad_value: [1, 2] }", "", "pad_values"),
        ("expand_param { }", "", "max_expand_ratio above 1"),
        ("expand_param { max_expand_ratio: 1e9 }", "", "at most 16"),
        ("distort_param { hue_prob: 2 }", "", "hue_prob must be from 0 to 1"),
        ("distort_param { brightness_delta: nan }", "", "brightness_delta"),
        ("distort_param { contrast_prob: 1 contrast_lower: 2 }", "", "contrast_lower is above"),
        ("", "batch_sampler { sampler { min_scale: 0 } }", "min_scale"),
        ("", "batch_sampler { sampler { min_aspect_ratio: 2 } }", "min_aspect_ratio"),
        ("", "batch_sampler { max_trials: 4000000000 }", "max_trials"),
    ],
)
def test_absurd_options_are_refused_at_once(transform, options, message):
    store(record(picture(), BOX))
    with pytest.raises(MinicaffeError, match=message):
        annotated_net(transform, options, batch=2)


def plain_net(kind, transform):
    cv2.imwrite("a.png", picture().transpose(1, 2, 0))
    Path("list.txt").write_text("a.png 1\n")
    write_database("db", picture()[None], [1])
    block = {"Data": "data", "ImageData": "image_data", "WindowData": "window_data"}[kind]
    source = "db" if kind == "Data" else "list.txt"
    return make_net(f"""layer {{ type: "{kind}" top: "data" top: "label"
        {block}_param {{ source: "{source}" batch_size: 1 }}
        transform_param {{ {transform} }} }}""")


@pytest.mark.parametrize("kind", ["Data", "ImageData"])
def test_plain_layers_resize_and_crop_too(kind):
    data = plain_net(kind, "resize_param { height: 6 width: 7 } crop_h: 2 crop_w: 5").forward()[
        "data"
    ]
    assert np.array_equal(data[0], with_opencv(cv2.resize, picture(), (7, 6))[:, 2:4, 1:6])


@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("Data", "distort_param"),
        ("Data", "emit_constraint"),
        ("ImageData", "expand_param"),
        ("WindowData", "resize_param"),
    ],
)
def test_plain_layers_refuse_the_rest(kind, field):
    with pytest.raises(DefinitionError, match=f"does not apply transform_param.{field}"):
        plain_net(kind, f"{field} {{ }}")


def test_ssds_scripts_find_their_names():
    messages, resize = minicaffe.proto.caffe_pb2, minicaffe.params.Resize
    store(messages.AnnotatedDatum.FromString(record(picture(), BOX).SerializeToString()))
    spec = minicaffe.NetSpec()
    spec.data, spec.label = minicaffe.layers.AnnotatedData(
        annotated_data_param={"batch_sampler": [{"sampler": {}, "max_trials": 1}]},
        data_param={"source": "db", "batch_size": 1},
        transform_param={
            "resize_param": {"height": 2, "width": 3, "interp_mode": [resize.AREA]},
            "emit_constraint": {"emit_type": messages.EmitConstraint.CENTER},
        },
        ntop=2,
    )
    assert make_net(str(spec.to_proto())).forward()["data"].shape == (1, 3, 2, 3)


def test_deploy_needs_no_database():
    layers = annotated_layer("resize_param { height: 5 width: 7 }", batch=4)
    Path("net.prototxt").write_text(
        layers + convolution("data", "y", "num_output: 1 kernel_size: 1")
    )
    assert main(["deploy", "net.prototxt", "deploy.prototxt"]) == 0
    assert minicaffe.Net("deploy.prototxt", minicaffe.TEST).blobs["data"].shape == (1, 3, 5, 7)
