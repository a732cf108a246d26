import numpy as np
import pytest

import minicaffe
from minicaffe.device import tape
from minicaffe.errors import DataError, DefinitionError, ShapeError
from minicaffe.layers.forks.detector_training.matching import match
from minicaffe.net import section
from tests.support.boxes import ssd_inputs
from tests.support.compare import assert_matches_reference
from tests.support.forks.detector_training import ALL, BOXES, CENTRE, NO_BOXES, blob_of, multibox
from tests.support.nets import input_layer, layer, make_net, normal

HARD = "mining_type: HARD_EXAMPLE sample_size: 9"
PREDICTED = f"{CENTRE} use_prior_for_matching: false"
CROSSING = "ignore_cross_boundary_bbox: true"


def flags(*wanted):
    return " ".join(f"propagate_down: {flag}" for flag in (*wanted, "false", "false"))


def loss_of(net):
    return net.forward()["y0"].item()


@pytest.mark.parametrize(
    "case",
    [
        multibox("loc_weight: 0.3 neg_pos_ratio: 1.5 neg_overlap: 0.2 overlap_threshold: 0.3"),
        multibox("code_type: CORNER_SIZE loc_loss_type: L2 match_type: BIPARTITE"),
        multibox(f"{CENTRE} encode_variance_in_target: true use_difficult_gt: false"),
        multibox("overlap_threshold: 0.1 bp_inside: true"),
        multibox(f"{PREDICTED} overlap_threshold: 0.1 bp_inside: true"),
        multibox(f"{CROSSING} overlap_threshold: 0.2 neg_pos_ratio: 1e30"),
        multibox(f"{CROSSING} {HARD}"),
        multibox(f"{CROSSING} {ALL}"),
        multibox(f"{CENTRE} {HARD} overlap_threshold: 0.1 nms_param {{ top_k: 20 }}"),
        multibox(f"{PREDICTED} nms_param {{ nms_threshold: 0.2 }}"),
        multibox("use_prior_for_nms: true nms_param { nms_threshold: 0.1 top_k: 12 }"),
        multibox(f"{ALL} share_location: false"),
        multibox(f"{ALL} {PREDICTED} share_location: false overlap_threshold: 0.3"),
        multibox("map_object_to_agnostic: true", classes=2),
        multibox("background_label_id: 3", classes=4),
        multibox("background_label_id: 3 conf_loss_type: LOGISTIC", classes=4),
        multibox(f"{HARD} conf_loss_type: LOGISTIC"),
        multibox("", "loss_param { normalize: false }"),
        multibox("", "loss_param { normalization: NONE }"),
        multibox("", flags("true", "false")),
        multibox("", flags("false", "true")),
        multibox("", rows=NO_BOXES),
        multibox(ALL, rows=NO_BOXES),
        multibox("", rows=np.empty((0, 8))),
        multibox("", rows=[*BOXES[::-1], [1, 1, 0, 0.6, 0.6, 0.2, 0.2, 0]]),
        multibox(ALL, "focal_loss_param { alpha: 0.5 gamma: 0.5 }", "MultiBoxFocalLoss"),
    ],
    ids=lambda case: case.options,
)
def test_each_option_matches_the_reference(case):
    assert_matches_reference(case.net())


@pytest.mark.parametrize("options", [CENTRE, "conf_loss_type: LOGISTIC"])
def test_every_pass_matches_afresh(options, family):
    net = multibox(options).net()
    for rows in (BOXES, BOXES[:2], NO_BOXES, BOXES[2:]):
        net.blobs["x3"].reshape(1, 1, len(rows), 8)
        net.blobs["x3"].data[...] = rows
        net.forward()
        assert_matches_reference(net)


def test_ties_go_to_the_lowest_prior_and_then_the_first_box():
    box, near, far = [0, 0, 0.5, 0.5], [0, 0, 0.5, 0.25], [0.5, 0.5, 1, 1]
    priors = np.array([far, near, box, box, box], np.float32)
    matches, overlaps = match(np.array([box, box], np.float32), priors, 0.5, False)
    assert (matches.tolist(), overlaps.tolist()) == ([-1, 0, 0, 1, 0], [0, 0.5, 1, 1, 1])


def test_certain_scores_have_a_finite_focal_gradient():
    net = multibox(ALL, "focal_loss_param { gamma: 0.5 }", "MultiBoxFocalLoss").net()
    net.blobs["x1"].data[...] *= 1000
    assert np.isfinite(loss_of(net))
    assert np.isfinite(net.backward()["x1"]).all()


def test_a_score_that_is_not_a_number_is_not_mined_away():
    net = multibox("neg_pos_ratio: 1").net()
    net.forward()
    unused = np.flatnonzero(net.backward()["x1"][0] == 0)
    net.blobs["x1"].data[0, unused[0]] = np.nan
    assert np.isnan(loss_of(net))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("background_label_id: 3", "below num_classes"),
        ("map_object_to_agnostic: true", "num_classes of 2"),
        ("share_location: false", "mining_type: NONE"),
        ("do_neg_mining: false", "contradicts"),
        ("neg_pos_ratio: -1", "neg_pos_ratio"),
        ("overlap_threshold: 50", "from 0 to 1"),
        ("loc_weight: nan", "loc_weight"),
        ("mining_type: HARD_EXAMPLE sample_size: 0", "sample_size"),
    ],
)
def test_absurd_options_are_refused(options, problem):
    with pytest.raises(DefinitionError, match=problem):
        multibox(options).net()


def test_other_bottoms_are_refused():
    case = multibox("")
    offsets, scores, priors, labels = case.bottoms
    with pytest.raises(DefinitionError, match="RefineDet"):
        case._replace(bottoms=[*case.bottoms, scores, offsets]).net()
    with pytest.raises(ShapeError, match=r"3 scores \(num_classes\) for each of 40 priors"):
        case._replace(bottoms=[offsets, offsets, priors, labels]).net()
    with pytest.raises(ShapeError, match="labels of 1 x 1 x rows x 8"):
        case._replace(bottoms=[offsets, scores, priors, [1, 2, 1]]).net()


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ([1, 0, 0, 0, 0, 1, 1, 0], "image 1 .* the background"),
        ([0, 3, 0, 0, 0, 1, 1, 0], "class 3, but num_classes is 3"),
        ([3, 1, 0, 0, 0, 1, 1, 0], "for image 3"),
        ([0, 1.5, 0, 0, 0, 1, 1, 0], r"found \(0, 1.5,"),
        ([0, 1, 0, np.nan, 0, 1, 1, 0], "nan"),
    ],
)
def test_bad_labels_are_named(row, problem):
    with pytest.raises(DataError, match=f'"it".*{problem}'):
        multibox("", rows=[row]).net().forward()


@pytest.mark.parametrize("losses", [1, 2], ids=["alone", "through a Split"])
def test_labels_of_a_new_shape_cost_no_plan_and_no_recording(losses, monkeypatch):
    priors = ssd_inputs(3, 40, 3)[2]
    shapes = {"x": (3, 5), "label": (1, 1, 1, 8), "priors": priors.shape}
    text = "".join(input_layer(*each) for each in shapes.items())
    for name, count in (("offsets", 160), ("scores", 120)):
        text += layer("InnerProduct", "x", name, f"inner_product_param {{ num_output: {count} }}")
    for number in range(losses):
        options = "multibox_loss_param { num_classes: 3 }"
        text += layer("MultiBoxLoss", "offsets scores priors label", f"loss{number}", options)
    net = make_net(text, minicaffe.TRAIN)
    net.blobs["x"].data[...], net.blobs["priors"].data[...] = normal(3, 5), priors

    def step(count):
        net.blobs["label"].reshape(1, 1, count, 8)
        net.blobs["label"].data[...] = blob_of(BOXES[:count])
        loss = net.forward()["loss0"].item()
        net.backward()
        return loss

    first = [step(count) for count in (1, 2, 1)]
    made = []
    for owner, name in (
        (section.Forward, "_plan"),
        (section.Backward, "_plan"),
        (tape.Tape, "_record"),
    ):
        original = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *given, run=original: made.append(run) or run(*given)
        )
    later = [step(count) for count in (2, 5, 3, 1)]
    assert made == []
    assert (later[0], later[3]) == (first[1], first[0])
    assert len(set(later)) == 4
