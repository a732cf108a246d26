"""What holds for all of Caffe's layers: values, gradients, in-place use and new sizes."""

import numpy as np
import pytest

import minicaffe
from minicaffe.layers import registry
from tests.support.compare import assert_matches_reference
from tests.support.layer_cases import CASES, POSITIVE, X, case_id
from tests.support.nets import assert_close, normal, one_layer
from tests.support.reference import REFERENCES

WITHOUT_GRADIENT = {"Accuracy", "ArgMax", "Threshold"}
DATA = {"Data", "DummyData", "HDF5Data", "ImageData", "Input", "MemoryData", "WindowData"}
SINGLE = [case for case in CASES if len(case.bottoms) == case.tops == 1 and case.kind != "Embed"]
SAME_SHAPE = [case for case in SINGLE if case.net().blobs["y0"].shape == case.bottoms[0].shape]


def cases(selection):
    return pytest.mark.parametrize("case", selection, ids=case_id)


def test_all_61_types_are_here():
    upstream = {
        kind
        for kind in minicaffe.layer_type_list()
        if registry.layer_class(kind).__module__.startswith("minicaffe.layers.")
        and ".forks." not in registry.layer_class(kind).__module__
    }
    assert upstream == {case.kind for case in CASES} | DATA | {"HDF5Output", "Python", "Silence"}
    assert len(upstream) == 61


@cases([case for case in CASES if case.kind in REFERENCES])
def test_matches_its_reference(case):
    assert_matches_reference(case.net())


@cases([case for case in CASES if case.kind not in WITHOUT_GRADIENT])
def test_gradient(case):
    assert minicaffe.check_gradients(case.net(), samples=8) < 1e-2


@cases([case for case in SAME_SHAPE if case.kind not in WITHOUT_GRADIENT])
def test_in_place_changes_nothing(case):
    apart, in_place = case.net(), case.net(in_place=True)
    for net, top in ((apart, "y0"), (in_place, "x0")):
        net.forward()
        net.backward(**{top: normal(*X.shape, seed=5)})
    assert_close(in_place.blobs["x0"].data, apart.blobs["y0"].data)
    assert_close(in_place.blobs["x0"].diff, apart.blobs["x0"].diff)
    for ours, theirs in zip(in_place.layers[-1].blobs, apart.layers[-1].blobs):
        assert_close(ours.diff, theirs.diff)


@cases([case for case in CASES if case.bottoms])
def test_forward_leaves_no_scratch_in_gradients(case):
    net = case.net()
    net.forward()
    assert not any(net.blobs[name].diff.any() for name in net.inputs)


@cases([case for case in CASES if case.bottoms and np.ndim(case.bottoms[0]) == 4])
def test_follows_a_new_batch_size(case):
    def grown(array):
        return np.concatenate([array, array[:1]]) if len(array) == 2 else array

    larger = case._replace(bottoms=list(map(grown, case.bottoms)))
    net, fresh = case.net(), larger.net()
    net.forward()
    for name, values in zip(net.inputs, larger.bottoms):
        net.blobs[name].reshape(values.shape)
        net.blobs[name].data[...] = values
    for name, values in fresh.forward().items():
        assert_close(net.forward()[name], values)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Dropout", "dropout_param { dropout_ratio: 0.3 }"),
        ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 stride: 2 }"),
    ],
)
def test_gradient_of_random_layers(kind, options):
    net = one_layer(kind, options, POSITIVE)
    assert minicaffe.check_gradients(net, step=1e-3) < 1e-2
    assert not np.array_equal(net.forward()["y0"].copy(), net.forward()["y0"])


def test_dropout_keeps_its_share_and_the_mean():
    y = one_layer("Dropout", "dropout_param { dropout_ratio: 0.25 }", np.ones(40_000)).forward()[
        "y0"
    ]
    assert_close(np.unique(y), [0, 4 / 3])
    assert abs(y.mean() - 1) < 0.01
