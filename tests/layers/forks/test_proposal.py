import pytest

import minicaffe
from minicaffe.errors import DefinitionError
from tests.support.boxes import rpn_inputs, suppressed
from tests.support.forks.regions import ranked_proposals
from tests.support.nets import assert_close, one_layer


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
    kept = suppressed(ranked_proposals(*rpn_inputs(len(anchors)), anchors, 24, True), 0.7, 1)
    net = python_proposal(param_str, len(anchors))
    assert_close(net.forward()["y0"], [(0, *box) for _, box in kept], 1e-6)


def test_a_setting_of_a_changed_python_layer_is_refused():
    with pytest.raises(DefinitionError, match='cannot follow "angles"'):
        python_proposal("'angles': [0, 30]", 9)
