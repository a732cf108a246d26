"""The forks' losses and face layers at their edges. Their ordinary values are among the cases."""

import numpy as np
import pytest

import minicaffe
from minicaffe.device import current
from minicaffe.errors import DataError, DefinitionError, ShapeError
from tests.support.compare import assert_matches_reference
from tests.support.forks import faces, losses
from tests.support.forks.faces import COSINES, PEOPLE, margin
from tests.support.layer_cases import PIXELS, ROWS, Case, X, Z, case_id, labels
from tests.support.nets import assert_close, input_layer, layer, make_net, net_on, normal, one_layer

CASES = faces.CASES + losses.CASES
ONE_OF_EACH = list({case.kind: case for case in CASES}.values())
UNLABELLED = ("Normalize", "InnerProduct", "SmoothL1", "Triplet", "Dice")
PRODUCTS = pytest.mark.parametrize("kind", ["MarginInnerProduct", "LargeMarginInnerProduct"])


def cases(selection):
    return pytest.mark.parametrize("case", selection, ids=case_id)


def feed(net, arrays):
    for name, values in zip(net.inputs, arrays):
        net.blobs[name].reshape(np.shape(values))
        net.blobs[name].data[...] = values


@cases(ONE_OF_EACH)
def test_with_the_kernels_of_a_gpu(case, gpu):
    assert_matches_reference(case.net())


@cases(ONE_OF_EACH)
def test_an_empty_batch_and_then_a_larger_one(case):
    net = case._replace(bottoms=[array[:1] for array in case.bottoms]).net()
    state = net.layers[-1].state()
    net.forward()
    feed(net, [array[:0] for array in case.bottoms])
    assert not net.forward()["y0"].any()
    net.backward()
    feed(net, case.bottoms)
    net.layers[-1].restore(state)
    assert_matches_reference(net)


@cases([case for case in ONE_OF_EACH if not case.kind.startswith(UNLABELLED)])
@pytest.mark.parametrize("bad", [-1, 99, np.nan])
def test_a_bad_label_is_named(case, bad):
    net = case.net()
    net.blobs["x1"].data.flat[1] = bad
    with pytest.raises(DataError, match=rf'layer "it".*label {bad}'):
        net.forward()


@cases([case for case in CASES if case.kind in ("CosinAddm", "LabelSpecificAdd", "Normalize")])
def test_in_place_changes_nothing(case):
    apart, in_place = case.net(), case.net(in_place=True)
    shape = np.shape(case.bottoms[0])
    for net, top in ((apart, "y0"), (in_place, "x0")):
        net.forward()
        net.blobs[top].diff.flat = normal(*shape, seed=5)
        net.backward()
    assert_close(in_place.blobs["x0"].data, apart.blobs["y0"].data.reshape(shape))
    assert_close(in_place.blobs["x0"].diff, apart.blobs["x0"].diff)


def test_normalize_in_place_exports_with_its_bottoms_shape(tmp_path):
    text = input_layer("x", (2, 5)) + layer("TanH", "x", "y")
    net = make_net(text + layer("Normalize", "y", "y", "normalize_param {}"))
    assert net.forward(x=ROWS[:2])["y"].shape == (2, 5)
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-5


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        (Case("Normalize", 'normalize_param { normalize_type: "L3" }', [X]), "L3"),
        (Case("Normalize", "normalize_param {} norm_param {}", [X]), "SSD's.*face"),
        (Case("Normalize", "normalize_param {}", [X[None]]), "four axes"),
        (Case("CenterLoss", "", [ROWS, PEOPLE]), "num_output"),
        (Case("CenterLoss", "center_loss_param { num_output: 4 }", [ROWS, ROWS]), "6 labels"),
        (
            Case("CenterLoss", f"center_loss_param {{ num_output: {2**31} }}", [ROWS, PEOPLE]),
            "more",
        ),
        (margin("MarginInnerProduct", "base: nan"), "base must be finite"),
        (margin("MarginInnerProduct", "lambda_min: -1"), "lambda_min"),
        (margin("MarginInnerProduct", "iteration: -1"), "iteration"),
        (Case("CosinAddm", "cosin_add_m_param { m: 28.6 }", [COSINES, PEOPLE]), "radians"),
        (Case("TripletLoss", "", [ROWS] * 4), "takes 3 bottom"),
        (Case("TripletLoss", "", [ROWS, ROWS, ROWS[:, :2]]), "equally many"),
        (Case("DiceLoss", "", [X, PIXELS]), "a target for each score"),
        (Case("FocalLoss", "focal_loss_param { gamma: -1 }", [X, PIXELS]), "negative"),
        (Case("SoftmaxWithLoss", losses.FIXED, [X, PIXELS]), "PRE_FIXED"),
        (Case("SigmoidCrossEntropyLoss", losses.FIXED, [X, X]), "PRE_FIXED"),
        (Case("SoftmaxWithLoss", f"loss_param {{ {losses.WEIGHTS} }}", [ROWS, PEOPLE]), "4.*6 x 5"),
        (Case("SoftmaxWithLoss", "loss_param { weight_by_label_freqs: true }", [X, PIXELS]), ", 0"),
        (
            Case(
                "InnerProduct",
                "inner_product_param { num_output: 2 normalize: true transpose: true }",
                [X],
            ),
            "both normalize and transpose",
        ),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_bad_definition_is_explained(case, problem):
    with pytest.raises((DefinitionError, ShapeError), match=f'"it".*{problem}'):
        case.net()


@PRODUCTS
@pytest.mark.parametrize("factor", ["SINGLE", "DOUBLE", "TRIPLE", "QUADRUPLE"])
def test_rows_of_zeros_and_parallel_rows_give_finite_values(kind, factor):
    net = margin(kind, f"type: {factor}").net()
    x, weights = net.blobs["x0"].data, net.params["it"][0].data
    x[0], weights[1], x[1], x[2] = 0, 0, 3 * weights[3], -weights[3]
    scores = net.forward()["y0"]
    assert not scores[0].any()
    assert not scores[:, 1].any()
    assert_close(scores[1, 3], x[1] @ weights[3])
    assert np.isfinite(net.backward(y0=normal(6, 4))["x0"]).all()
    assert np.isfinite(net.params["it"][0].diff).all()


@PRODUCTS
@pytest.mark.parametrize("phase", [minicaffe.TRAIN, minicaffe.TEST])
def test_lambda_falls_with_every_pass(kind, phase):
    net = margin(kind, "base: 60 gamma: 1 lambda_min: 9 iteration: 1", tops=2).net(phase=phase)
    assert_close([net.forward()["y1"][0] for _ in range(6)], [20, 15, 12, 10, 9, 9])


@pytest.mark.parametrize(("power", "last"), [(1, -0.35), (0.5, -0.35), (-1000, 0)])
def test_the_bias_ends_within_its_bounds(power, last):
    schedule = f"bias_base: 0 bias_gamma: -0.25 bias_power: {power} bias_min: -0.35"
    options = f"label_specific_add_param {{ {schedule} }}"
    net = one_layer("LabelSpecificAdd", options, COSINES, PEOPLE, tops=2)
    biases = [net.forward()["y1"][0] for _ in range(7)]
    assert_close([biases[0], biases[-1]], [0, last])


@pytest.mark.parametrize("kind", ["CosinAddm", "LabelSpecificAdd"])
def test_in_test_a_cosine_margin_copies_whatever_the_labels_are(kind):
    net = one_layer(kind, "", COSINES, np.full(6, 99), phase=minicaffe.TEST)
    np.testing.assert_array_equal(net.forward()["y0"], COSINES)
    np.testing.assert_array_equal(net.backward(y0=ROWS)["x0"], ROWS)


def test_arcface_at_the_ends_of_the_cosine():
    net = one_layer("CosinAddm", "", [[1], [1.001], [-1], [-1.001]], np.zeros(4))
    drop = 0.5 * np.sin(0.5)
    assert_close(net.forward()["y0"][:, 0], [np.cos(0.5), np.cos(0.5), -1 - drop, -1.001 - drop])
    assert (net.backward(y0=np.ones((4, 1)))["x0"] == 1).all()


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_focal_loss_of_certain_predictions(gamma):
    options = f"focal_loss_param {{ alpha: 1 gamma: {gamma} }}"
    net = one_layer("FocalLoss", options, [[200, 0], [0, 200]], [0, 0])
    assert_close(net.forward()["y0"], -np.log(np.finfo("f").tiny) / 2)
    assert_close(net.backward()["x0"], [[0, 0], [-0.5, 0.5]])


def test_class_weights_count_only_when_asked_for_and_where_they_can(log):
    plain = one_layer("SoftmaxWithLoss", "", X, PIXELS).forward()["y0"]
    net = one_layer("SoftmaxWithLoss", "loss_param { class_weighting: 3 }", X, PIXELS)
    assert net.forward()["y0"] == plain
    assert "without weight_by_label_freqs" in log.text
    one_layer("SigmoidCrossEntropyLoss", f"loss_param {{ {losses.WEIGHTS} }}", X, X)
    assert "no effect on this type" in log.text


def test_faster_rcnns_box_loss_still_divides_by_the_batch(log):
    bottoms = (X, Z, losses.MASK, losses.MASK)
    net = one_layer("SmoothL1Loss", "loss_param { normalization: NONE }", *bottoms)
    assert net.forward()["y0"] == one_layer("SmoothL1Loss", "", *bottoms).forward()["y0"]
    assert "normalization has no effect" in log.text


@pytest.mark.parametrize(
    ("kind", "options", "is_rfcns"),
    [
        ("SmoothL1Loss", "", False),
        ("SmoothL1LossOHEM", losses.FIXED, False),
        ("SmoothL1Loss", losses.FIXED, True),
        ("SmoothL1Loss", 'top: "costs" include { phase: TEST }', True),
    ],
)
def test_one_box_loss_tells_which_fork_the_others_are_from(kind, options, is_rfcns):
    text = layer("SmoothL1Loss", "a b", "bare") + layer("SmoothL1Loss", "a b w w", "faster")
    text += layer(kind, "a b", "other", options)
    found = net_on(text, a=X, b=Z, w=np.ones_like(X)).forward()
    by_batch = one_layer("SmoothL1Loss", "", X, Z).forward()["y0"]
    assert_close(found["bare"], by_batch / (X[0, 0].size if is_rfcns else 1))
    assert_close(found["faster"], by_batch)


def test_normalised_weights_follow_surgery_in_a_lean_net():
    options = "inner_product_param { num_output: 3 normalize: true bias_term: false }"
    text = input_layer("x", ROWS.shape) + layer("Normalize", "x", "unit")
    text += layer("InnerProduct", "unit", "y", options) + layer("ReLU", "y", "y")
    net = make_net(text, keep=[])
    for seed in range(2):
        net.params["y"][0].data[...] = weights = normal(3, 5, seed=seed)
        x, rows = (a / np.linalg.norm(a, axis=1, keepdims=True) for a in (ROWS, weights))
        for _ in range(4):
            assert_close(net.forward(x=ROWS)["y"], np.maximum(x @ rows.T, 0))
        assert_close(net.params["y"][0].data, rows)


def test_center_loss_touches_only_the_centres_of_its_batch():
    options, people = "center_loss_param { num_output: 20000 }", labels(20_000, 64) // 900 * 900
    net = one_layer("CenterLoss", options, normal(64, 8), people)
    centres = net.params["it"][0]
    centres.data[...], centres.diff[...] = np.nan, 7  # a product with all of them would spread it
    centres.data[people] = 1
    assert np.isfinite(net.forward()["y0"])
    assert np.isfinite(net.backward()["x0"]).all()
    assert set(np.flatnonzero((centres.diff != 7).any(1))) == set(people)


def test_the_plain_softmax_loss_launches_nothing_for_the_forks(gpu):
    net = one_layer("SoftmaxWithLoss", "", ROWS, PEOPLE)
    net.forward()
    before = current().counts["launches"]
    net.forward()
    net.backward()
    assert current().counts["launches"] - before == 7
