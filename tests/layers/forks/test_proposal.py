import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError
from tests.support.boxes import rpn_inputs, suppressed
from tests.support.nets import assert_close, one_layer


def reference(scores, deltas, size, anchors, least, drop_small):
    """Return (score, box) pairs, best first."""
    candidates = []
    for y, x, a in np.ndindex(*scores.shape[2:], len(anchors)):
        d = deltas[0, 4 * a : 4 * a + 4, y, x]
        centre, half = (
            np.array([x, y]) * 16 + 8 + d[:2] * anchors[a],
            np.exp(d[2:]) * anchors[a] / 2,
        )
        box = np.r_[centre - half, centre + half].clip(0, np.tile(size[0, 1::-1] - 1, 2))
        is_large = (box[2:] - box[:2] + 1 >= least).all()
        if is_large or not drop_small:
            candidates.append((scores[0, len(anchors) + a, y, x] * is_large, box.tolist()))
    return sorted(candidates, key=lambda pair: -pair[0])


@pytest.mark.parametrize(("before", "after"), [(500, 500), (60, 20)])
def test_against_a_plain_loop(before, after):
    fields = f"ratio: [0.5, 2] scale: [1, 2] pre_nms_topn: {before} post_nms_topn: {after}"
    net = one_layer("Proposal", f"proposal_param {{ {fields} }}", *rpn_inputs(4), tops=2)
    anchors = [(23, 12), (46, 24), (11, 22), (22, 44)]
    kept = suppressed(reference(*rpn_inputs(4), anchors, (8, 24), False)[:before], 0.7, 1)[:after]
    assert_close(net.forward()["y0"], [(0, *box) for _, box in kept], 1e-6)
    assert_close(net.blobs["y1"].data, [score for score, _ in kept], 0)


def python_proposal(param_str, anchors):
    options = f'module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "{param_str}"'
    arrays = rpn_inputs(anchors)
    return one_layer("Python", f"python_param {{ {options} }}", *arrays, phase=minicaffe.TEST)


@pytest.mark.parametrize(
    ("param_str", "scales"),
    [
        ("'feat_stride': 16", (8, 16, 32)),
        (r"'feat_stride': 16 \n'scales': !!python/tuple [1, 2]", (1, 2)),
        ("{'ratios': [0.5, 1, 2], 'scales': [2], 'feat_stride': 16}", (2,)),
    ],
)
def test_stands_in_for_the_absent_python_layer(param_str, scales):
    anchors = [(w * s, h * s) for w, h in ((23, 12), (16, 16), (11, 22)) for s in scales]
    kept = suppressed(reference(*rpn_inputs(len(anchors)), anchors, 24, True), 0.7, 1)
    net = python_proposal(param_str, len(anchors))
    assert_close(net.forward()["y0"], [(0, *box) for _, box in kept], 1e-6)


def test_a_setting_of_a_changed_python_layer_is_refused():
    with pytest.raises(DefinitionError, match='cannot follow "angles"'):
        python_proposal("'angles': [0, 30]", 9)
