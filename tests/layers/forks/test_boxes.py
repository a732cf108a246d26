import numpy as np
import pytest

from minicaffe.layers.forks.detection import boxes
from minicaffe.proto.detection_pb2 import PriorBoxParameter


def test_overlaps_are_those_of_each_pair():
    some = np.array([[0, 0, 2, 2], [1, 1, 1, 1]], np.float32)
    others = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [2, 2, 0, 0], [1, 1, 1, 1], [np.nan, 0, 1, 1]])
    np.testing.assert_allclose(boxes.overlaps(some, others), [[1, 1 / 3, 0, 0, 0], [0] * 5])
    assert boxes.overlaps(some[:0], others).shape == (0, 5)


@pytest.mark.parametrize(
    ("code_type", "expected"),
    [
        ("CORNER", [1.5, 1, 3, 6]),
        ("CORNER_SIZE", [2, -2, 3, 6]),
        ("CENTER_SIZE", [2, -2, 4, 2]),
    ],
)
def test_offsets_are_decoded_against_priors(code_type, expected):
    offsets, priors = np.array([[[0.5, -1, 0, 0]]] * 2), np.array([[1.0, 2, 3, 6]])
    found = boxes.decode(offsets, priors, PriorBoxParameter.CodeType.Value(code_type))
    np.testing.assert_allclose(found, [[expected]] * 2)
