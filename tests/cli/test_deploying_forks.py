"""`deploy` on the forks' training nets."""

from pathlib import Path

import pytest

import minicaffe
from minicaffe.formats.prototxt import read_net
from tests.support import ssd
from tests.support.nets import assert_close, input_layer, layer, normal

LABELS = input_layer("label", (1, 1, 1, 8))
LOSS = layer(
    "MultiBoxLoss",
    "loc_f conf_f priors label",
    "loss",
    "include { phase: TRAIN } multibox_loss_param { num_classes: 3 code_type: CENTER_SIZE }",
)
SCORING = layer(
    "DetectionEvaluate", "detections label", "table", "detection_evaluate_param { num_classes: 3 }"
)
WITHOUT_OUTPUT = ssd.TEXT[: ssd.TEXT.index('layer { name: "rows"')]
FEATURES = (
    input_layer("x", (2, 4))
    + input_layer("label", (2,))
    + layer("InnerProduct", "x", "features", "inner_product_param { num_output: 3 }")
)


def deployed(cli, text):
    Path("net.prototxt").write_text(text)
    cli("deploy net.prototxt deploy.prototxt --batch_size 2")
    return minicaffe.Net("deploy.prototxt", minicaffe.TEST)


@pytest.mark.parametrize("ending", [SCORING, LOSS, LOSS + SCORING], ids=["test", "loss", "both"])
def test_a_detector_ends_at_its_own_detections(cli, ending):
    saving = 'keep_top_k: 15 save_output_param { output_directory: "out" }'
    net = deployed(cli, LABELS + ssd.TEXT.replace("keep_top_k: 15", saving) + ending)
    assert (net.inputs, net.outputs) == (["data"], ["detections"])
    assert "save_output_param" not in Path("deploy.prototxt").read_text()


def test_a_detectors_train_net_gets_a_detection_output(cli):
    net, whole = deployed(cli, LABELS + WITHOUT_OUTPUT + LOSS), ssd.detector()
    assert (net.inputs, net.outputs) == (["data"], ["detection_out"])
    net.share_with(whole)
    found, expected = (one.forward(data=normal(2, 3, 16, 16)) for one in (net, whole))
    rows = [*found["detection_out"][0, 0]], [*expected["detections"][0, 0]]
    assert_close(*(max(each, key=lambda row: row[2]) for each in rows))


@pytest.mark.parametrize(
    ("ending", "types"),
    [
        (layer("MarginInnerProduct", "features label", "scores"), ["InnerProduct", "Softmax"]),
        (
            layer("LabelSpecificAdd", "features label", "features")
            + layer("Scale", "features", "scores"),
            ["Scale", "Softmax"],
        ),
        (layer("Crop", "features label", "scores"), ["Crop", "Softmax"]),
    ],
    ids=["margin", "in place", "only the labels' shape"],
)
def test_the_labels_leave_a_nets_scores(cli, ending, types):
    Path("net.prototxt").write_text(
        FEATURES + ending + layer("SoftmaxWithLoss", "scores label", "loss")
    )
    cli("deploy net.prototxt deploy.prototxt")
    found = [one.param.type for one in read_net("deploy.prototxt").layers]
    assert found == ["Input"] * (1 + ("Crop" in types)) + ["InnerProduct", *types]


@pytest.mark.parametrize(
    ("loss", "last"),
    [
        ("FocalLoss", "Softmax"),
        ("SoftmaxWithLossOHEM", "Softmax"),
        ("DiceLoss", "Sigmoid"),
        ("CenterLoss", "InnerProduct"),
        ("WarpCTCLoss", "InnerProduct"),
    ],
)
def test_a_loss_leaves_what_it_has_inside(cli, loss, last):
    net = deployed(cli, FEATURES + layer(loss, "features label", "loss"))
    assert (net.inputs, net.layers[-1].type) == (["x"], last)


def test_all_three_of_a_triplet_stay(cli):
    names = ("anchor", "positive", "negative")
    text = "".join(input_layer(name, (2, 3)) + layer("TanH", name, name[0]) for name in names)
    assert deployed(cli, text + layer("TripletLoss", "a p n", "loss")).outputs == ["a", "n", "p"]
