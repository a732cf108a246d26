import pytest
from google.protobuf import text_format

from minicaffe.errors import DefinitionError
from minicaffe.formats.prototxt import define_net
from minicaffe.graph.rules import select_layers
from minicaffe.proto.caffe_pb2 import TEST, TRAIN, NetParameter, NetState

STATE = NetState(phase=TEST, level=2, stage=["a", "b"])


def net(*layers):
    text = "".join(f'layer {{ name: "it" {layer} }}' for layer in layers)
    return define_net(text_format.Parse(text, NetParameter()))


@pytest.mark.parametrize(
    ("rule", "met"),
    [
        ("", True),
        ("phase: TEST", True),
        ("phase: TRAIN", False),
        ("min_level: 2 max_level: 2", True),
        ("min_level: 3", False),
        ("max_level: 0", False),
        ('stage: ["a", "b"] not_stage: "c"', True),
        ('stage: ["a", "c"]', False),
        ('not_stage: ["c", "b"]', False),
    ],
)
def test_rules(rule, met):
    never = "{ min_level: 9 }"
    assert len(select_layers(net(f"include: [{never}, {{ {rule} }}]"), STATE)) == met
    assert len(select_layers(net(f"exclude: [{never}, {{ {rule} }}]"), STATE)) == (not met)


def test_the_phase_is_set_on_copies():
    definition = net("", "phase: TRAIN")
    assert [layer.param.phase for layer in select_layers(definition, STATE)] == [TEST, TRAIN]
    assert not definition.layers[0].param.HasField("phase")


def test_both_kinds_of_rule_are_refused():
    with pytest.raises(DefinitionError, match=r'"it".*both include and exclude'):
        select_layers(net("include { } exclude { }"), STATE)
