import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DataError, MinicaffeError
from tests.support.compare import assert_matches_reference, randomise_params
from tests.support.forks.text import CASES, ENDS, IMAGES, PADDED, SCORES, ctc, dense, spelling
from tests.support.layer_cases import MARKS, STEPS, case_id
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    normal,
    one_layer,
)

LSTM = "lstm_param { num_output: 5 }"
LOSSES = [case for case in CASES if case.kind.endswith("Loss")]


@pytest.mark.parametrize("case", LOSSES, ids=case_id)
def test_ctc_on_a_gpus_kernels(case, gpu):
    assert_matches_reference(case.net())


def test_ctc_keeps_its_digits_over_a_long_sequence():
    """With equal scores and one label, the paths can be counted: a run between two of blanks."""
    steps, classes = 3000, 40
    net = one_layer("WarpCTCLoss", "", np.full((steps, 1, classes), 500), [[7]])
    paths, t = steps * (steps + 1) / 2, np.arange(steps)
    assert_close(net.forward()["y0"], steps * np.log(classes) - np.log(paths))
    expected = np.full((steps, classes), 1 / classes)
    share = (t + 1) * (steps - t) / paths
    expected[:, 7] -= share
    expected[:, 0] -= 1 - share
    assert_close(net.backward()["x0"][:, 0], expected)


def test_ctc_takes_masked_classes_and_passes_nan_on():
    scores = SCORES.copy()
    scores[1, :, 1] = -np.inf
    assert_matches_reference(one_layer("WarpCTCLoss", "", scores, [[1, 2], [2, 0], [1, 1], [0, 0]]))
    scores[2, 0, 2] = np.nan
    assert np.isnan(one_layer("WarpCTCLoss", "", scores, PADDED).forward()["y0"])


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([[[3]]], "label 3, but expected a whole number from 0 to 2"),
        ([[[-1]]], "label -1"),
        ([[[1.5]]], "label 1.5"),
        ([[[np.nan]]], "label nan"),
        ([ENDS[:, :1], [[2]]], "label 2, but expected a whole number from 0 to 1"),
        ([[6], [1], [[1]]], "number of steps 6, but expected a whole number from 0 to 5"),
        ([[5], [2], [[1]]], "target length 2"),
        ([[5], [1], [[0]]], "label 0 in a target, but that is the blank"),
    ],
)
def test_bad_targets_are_named(others, message):
    with pytest.raises(DataError, match=f'"it".*found {message}'):
        one_layer("WarpCTCLoss", "", SCORES[:, :1], *others).forward()


@pytest.mark.parametrize("shape", [(0, 2, 3), (5, 0, 3)])
def test_ctc_of_nothing_costs_nothing(shape):
    net = one_layer("WarpCTCLoss", "", np.zeros(shape), np.ones((shape[1], 2)))
    assert net.forward()["y0"] == 0
    assert net.backward()["x0"].shape == shape


def test_the_decoder_scores_against_labels():
    paths = spelling([1, 1, 0, 1, 2], [3, 0, 2, 0, 1], [0] * 5, [0, 2, 0, 0, 0], [1, 2, 3, 1, 2])
    labels = [[1, 0, 1, 2], [3, 1, -1, 2], [0] * 4, [3, 1, 2, 1], [2, 3, 3, 1]]
    found = one_layer("CTCGreedyDecoder", "", paths, labels).forward()["y0"]
    assert_close(found, np.reshape([1 - (1 / 3 + 3 / 4 + 3 / 5) / 5, 1 / 5], (1, 2, 1, 1)))


def test_lstm_starts_each_pass_afresh_at_any_size():
    net = randomise_params(one_layer("Lstm", LSTM, STEPS))
    for x in [STEPS] * 3 + [normal(6, 1, 3), STEPS]:
        net.blobs["x0"].reshape(x.shape)
        net.blobs["x0"].data[...] = x
        net.reshape()
        assert_matches_reference(net)


@pytest.mark.parametrize("shape", [(0, 2, 3), (4, 0, 3)])
def test_lstm_of_nothing(shape):
    net = one_layer("Lstm", LSTM, np.zeros(shape))
    assert net.forward()["y0"].shape == (*shape[:2], 5)
    net.backward()
    assert not any(blob.diff.any() for blob in net.params["it"])


def test_with_markers_lstm_remembers_as_caffes_does():
    marks = np.ones_like(MARKS)
    ours = randomise_params(one_layer("Lstm", LSTM, STEPS, marks.ravel()))
    caffes = one_layer("LSTM", "recurrent_param { num_output: 5 }", STEPS, marks)
    for blob, index in zip(caffes.params["it"], (0, 2, 1)):
        blob.data[...] = ours.params["it"][index].data
    for _ in range(3):
        assert_close(ours.forward()["y0"], caffes.forward()["y0"])


@pytest.mark.parametrize("phase", [minicaffe.TRAIN, minicaffe.TEST])
def test_a_dense_block_follows_its_weights_and_its_counter(phase):
    net = randomise_params(one_layer("DenseBlock", dense("use_BC: true"), IMAGES, phase=phase))
    params = net.params["it"]
    assert [params[index].shape for index in (1, 3, 11, 13, 20)] == [
        (2, 8, 3, 3),
        (1, 5, 1, 1),
        (8, 5, 1, 1),
        (1, 8, 1, 1),
        (1,),
    ]
    for counter in (0, 3, 0):
        params[-1].data[...] = counter
        params[0].data[...] *= -1
        for _ in range(5):
            net.forward()
        assert_matches_reference(net)


def test_a_dense_block_drops_new_values_in_training_alone():
    options = dense("use_dropout: true dropout_amount: 0.5")
    net = randomise_params(one_layer("DenseBlock", options, IMAGES))
    y = net.forward()["y0"].copy()
    assert_close(y[:, :3], IMAGES, 0)
    assert 0.35 < np.mean(y[:, 3:] == 0) < 0.65
    assert not np.array_equal(net.forward()["y0"] == 0, y == 0)
    for bias in net.params["it"][4:6]:
        bias.data[...] = 9  # far from the ReLU's kink
    minicaffe.check_gradients(net, samples=2)
    tested = randomise_params(one_layer("DenseBlock", options, IMAGES, phase=minicaffe.TEST))
    assert_matches_reference(tested)


@pytest.mark.parametrize(
    ("kind", "options", "bottoms", "message"),
    [
        ("ContinuationIndicator", "", [], "above 0"),
        ("Lstm", "", [STEPS], "num_output"),
        ("Lstm", LSTM, [STEPS, np.transpose(MARKS)], "markers"),
        ("DenseBlock", "denseblock_param { numTransition: 2000000000 }", [IMAGES], "1 to 1000"),
        ("DenseBlock", "denseblock_param { growthRate: -1 }", [IMAGES], "growthRate"),
        ("DenseBlock", "denseblock_param { growthRate: 2000000000 }", [IMAGES], "may hold"),
        ("DenseBlock", dense("use_dropout: true dropout_amount: 1"), [IMAGES], "dropout_amount"),
        ("DenseBlock", dense(), [STEPS], "N x 2 x H x W"),
        ("CTCGreedyDecoder", "", [IMAGES], "steps x sequences x classes"),
        ("CTCGreedyDecoder", "ctc_decoder_param { blank_index: 3 }", [SCORES], "a class 3"),
        ("LabelsequenceAccuracy", "", [SCORES, PADDED], "each of the 5 sequences"),
        ("CtcLoss", "", [SCORES, PADDED], "needs a time_step"),
        ("CtcLoss", ctc("time_step: 4 alphabet_size: 3"), [SCORES, PADDED], r"time_step \(4\)"),
        ("WarpCTCLoss", ctc("blank_index: -1"), [SCORES, PADDED], "blank_index must be"),
        ("WarpCTCLoss", "", [SCORES, ENDS.T, ENDS], "markers"),
        ("WarpCTCLoss", "", [SCORES, ENDS, ENDS.T], "a column of labels"),
        ("WarpCTCLoss", "", [SCORES, [5], [1] * 4, ENDS], "one length for each"),
    ],
)
def test_refusals(kind, options, bottoms, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, *bottoms)


def test_a_crnn_learns_to_read(here):
    """Each of three letters is a bar in a row of its own, two columns wide."""
    random, xavier = np.random.default_rng(0), 'weight_filler { type: "xavier" }'
    labels = random.integers([1, 1, 0], 4, size=(16, 3))
    images = np.eye(4)[labels][:, :, None, 1:] * np.reshape([1, 1, 0], (3, 1))
    images = images.reshape(16, 1, 9, 3).swapaxes(2, 3)
    lstm = f"lstm_param {{ num_output: 8 clipping_threshold: 1 {xavier} }}"
    (here / "net.prototxt").write_text(
        input_layer("data", images.shape)
        + input_layer("label", labels.shape)
        + convolution("data", "conv", f"num_output: 8 kernel_h: 3 kernel_w: 1 {xavier}")
        + layer("Transpose", "conv", "columns", "transpose_param { dim: [3, 0, 1, 2] }")
        + layer("Reverse", "columns", "reversed")
        + layer("Lstm", "reversed", "backwards", lstm)
        + layer("Reverse", "backwards", "forwards")
        + layer(
            "ContinuationIndicator",
            "",
            "markers",
            "continuation_indicator_param { time_step: 9 batch_size: 16 }",
        )
        + layer("LSTM", "forwards markers", "h", f"recurrent_param {{ num_output: 8 {xavier} }}")
        + layer(
            "InnerProduct", "h", "x", f"inner_product_param {{ num_output: 4 axis: 2 {xavier} }}"
        )
        + layer("WarpCTCLoss", "x label", "loss")
        + layer("CTCGreedyDecoder", "x label", "accuracy")
    )
    (here / "solver.prototxt").write_text(
        'net: "net.prototxt" type: "Adam" base_lr: 0.03 momentum: 0.9 lr_policy: "fixed"'
    )
    solver = minicaffe.get_solver("solver.prototxt")
    first = float(solver.net.forward(data=images, label=labels)["loss"])
    solver.step(100)
    assert solver.net.blobs["loss"].data < first / 20
    assert solver.net.blobs["accuracy"].data.min() > 0.9
