from copy import deepcopy

import pytest

from minicaffe.errors import DefinitionError
from minicaffe.graph.splits import insert_splits, wiring_problems
from minicaffe.proto.caffe_pb2 import TRAIN, LayerParameter
from minicaffe.proto.definition import LayerDefinition


def layer(name, bottoms, tops, **fields):
    param = LayerParameter(name=name, type="T", bottom=bottoms.split(), top=tops.split(), **fields)
    return LayerDefinition(param, f"net:{name}")


def wiring(layers):
    return [(it.param.name, " ".join(it.param.bottom), " ".join(it.param.top)) for it in layers]


def test_a_split_is_named_after_the_last_writer():
    layers = [layer("in", "", "w x"), layer("relu", "x", "x"), layer("sum", "x x w", "y")]
    before = deepcopy(layers)
    assert wiring(insert_splits(layers)) == [
        ("in", "", "w x"),
        ("relu", "x", "x"),
        ("x_relu_0_split", "x", "x_relu_0_split_0 x_relu_0_split_1"),
        ("sum", "x_relu_0_split_0 x_relu_0_split_1 w", "y"),
    ]
    assert layers == before


def test_a_loss_weight_moves_to_the_first_copy():
    source, split, reader = insert_splits(
        [layer("in", "", "x", loss_weight=[2]), layer("a", "x", "")]
    )
    assert (source.param.loss_weight, split.param.loss_weight) == ([], [2, 0])
    assert reader.param.bottom == ["x_in_0_split_1"]


def test_other_tops_keep_their_loss_weights():
    layers = insert_splits([layer("in", "", "x y", loss_weight=[2, 3]), layer("a", "x", "")])
    assert layers[0].param.loss_weight == [0, 3]


def test_generated_names_avoid_the_users():
    layers = [layer("in", "", "x x_in_0_split_v2_0"), layer("x_in_0_split", "x x", "y")]
    assert wiring(insert_splits(layers))[1] == (
        "x_in_0_split_v2",
        "x",
        "x_in_0_split_v2_0_v2 x_in_0_split_v2_1",
    )


def test_splitting_twice_changes_nothing():
    once = insert_splits([layer("in", "", "x", loss_weight=[1]), layer("a", "x x", "y")])
    assert insert_splits(once) == once


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ([layer("a", "dta", "y")], '"dta".* Did you mean "data"'),
        ([layer("a", "label", "y")], '"feed".* left out .*include { phase: TRAIN }'),
        ([layer("a", "y", "z"), layer("b", "data", "y")], '"b".* must be moved up'),
        ([layer("a", "", "data")], '"data" is already produced by layer "in"'),
        ([layer("a", "data", "y y")], '"y" is already produced by layer "a"'),
        (
            [layer("b", "data", "y"), layer("a", "data", "data")],
            'in place on "data".* read by layer "b"',
        ),
        (
            [layer("b", "data", "y", loss_weight=[1]), layer("a", "y", "y")],
            "in place .* loss_weight",
        ),
    ],
)
def test_bad_wiring_is_explained_in_the_users_names(rest, message):
    excluded = [layer("feed", "", "label", include=[{"phase": TRAIN}])]
    with pytest.raises(DefinitionError, match=rf'^net:a: layer "a" \(T\): .*{message}'):
        insert_splits([layer("in", "", "data"), *rest], excluded)


def test_every_fault_can_be_listed():
    layers = [layer("a", "x", "y"), layer("b", "y", "z"), layer("c", "w", "z")]
    assert [at.param.name for at, _ in wiring_problems(layers)] == ["a", "c", "c"]
