import numpy as np
import pytest

from minicaffe import TEST
from minicaffe.errors import DataError, MinicaffeError
from minicaffe.layers.forks.segmentation.lattice import Lattice
from tests.support.forks.segmentation import FIELD, lattice_matrix, meanfield
from tests.support.nets import assert_close, normal, one_layer

OPTIONS = meanfield("num_iterations: 2 spatial_filter_weight: 3 bilateral_filter_weight: 5")


@pytest.mark.parametrize("d", [1, 2, 5])
def test_the_lattice_and_its_transpose(d):
    features = normal(d, 40)
    lattice, expected = Lattice(features), lattice_matrix(features.T.astype(float))
    assert_close(lattice.filter(np.eye(40)), expected.T)
    assert_close(lattice.filter(np.eye(40), transposed=True), expected)


def test_vertices_too_far_apart_for_one_integer():
    cluster = np.round(8 * normal(5, 20)) / 16
    alone = Lattice(cluster).filter(np.eye(20))
    far = np.float32(1e6) * np.c_[np.eye(5, dtype="f4"), -np.eye(5, dtype="f4")]
    together = Lattice(np.c_[cluster, far]).filter(np.eye(30))
    assert_close(together[:20], np.c_[alone, np.zeros((20, 10))], 0)


def test_it_needs_no_weights_and_starts_as_potts():
    net = one_layer("MultiStageMeanfield", OPTIONS, *FIELD, phase=TEST)
    for blob, diagonal in zip(net.params["it"], (3, 5, -1), strict=True):
        assert_close(blob.data, diagonal * np.eye(3)[None, None], 0)
    # Each filter gives a mean of probabilities, which sum to 1 over the classes.
    assert_close((net.forward()["y0"] - FIELD[0]).sum(1), np.full((2, 4, 5), 8))


def test_follows_a_new_size():
    net = one_layer("MultiStageMeanfield", OPTIONS, *FIELD)
    net.forward()
    for parts in ([x[:1, :, 1:] for x in FIELD], [x[:0] for x in FIELD]):
        for name, x in zip(net.inputs, parts):
            net.blobs[name].reshape(x.shape)
            net.blobs[name].data[...] = x
        fresh = one_layer("MultiStageMeanfield", OPTIONS, *parts)
        assert_close(net.forward()["y0"], fresh.forward()["y0"], 0)


@pytest.mark.parametrize("value", [np.nan, 1e30])
def test_an_image_that_no_lattice_holds(value):
    net = one_layer("MultiStageMeanfield", OPTIONS, *FIELD[:2], value + FIELD[2])
    with pytest.raises(DataError, match=r'"it".*not finite, or are too large'):
        net.forward()


@pytest.mark.parametrize(
    ("fields", "image", "message"),
    [
        ("", FIELD[2], "num_iterations from 2"),
        ("num_iterations: 4000000000", FIELD[2], "num_iterations from 2"),
        ("num_iterations: 2 theta_beta: 0", FIELD[2], "theta_beta above 0"),
        ("num_iterations: 2", FIELD[2][:, :1], "3 channels"),
    ],
)
def test_refusals(fields, image, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer("MultiStageMeanfield", meanfield(fields), *FIELD[:2], image)
