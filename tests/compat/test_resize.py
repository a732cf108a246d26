"""`io.resize` and `io.resize_image`, against SciPy and against values from Caffe 1.0."""

import numpy as np
import pytest
from scipy import ndimage

from minicaffe import io
from minicaffe.errors import ShapeError, UsageError
from tests.support.nets import assert_close, normal

IMAGE = (np.arange(20) ** 2 % 7).reshape(4, 5, 1).astype(np.float32)
SCIPY_MODES = {
    "reflect": "mirror",
    "symmetric": "reflect",
    "edge": "nearest",
    "wrap": "grid-wrap",
    "constant": "grid-constant",
}
# By order, what pycaffe gave with scikit-image 0.15: at 2 x 3, and the second row at 7 x 6.
SMALLER = [
    [3.31153, 0.85767, 3.31229, 1.26574, 2.43029, 3.11879],
    [1.74767, 1.98396, 2.39718, 2.06628, 2.87672, 1.81495],
    [1.7411, 1.98818, 2.7034, 1.76515, 3.00847, 1.86482],
    [1.74798, 1.97066, 2.6199, 1.87352, 2.97501, 1.81852],
]
LARGER = [
    [0, 1, 4, 4, 2, 2],
    [1.39286, 1.10714, 1.91667, 2.18452, 1.91071, 2.625],
    [0.90741, 0.76263, 2.35003, 2.66573, 1.84497, 2.5854],
    [1.07615, 0.85554, 2.16115, 2.49051, 1.88066, 2.64653],
]


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize(("resize", "dtype"), [(io.resize, "f8"), (io.resize_image, "f4")])
def test_pycaffes_values(resize, dtype, order):
    smaller, larger = resize(IMAGE, (2, 3), order), resize(IMAGE.repeat(3, 2), (7, 6), order)
    assert (smaller.dtype, larger.shape) == (dtype, (7, 6, 3))
    assert_close(smaller.ravel(), SMALLER[order], 1e-5)
    assert_close(larger[1, :, 2], LARGER[order], 1e-5)


@pytest.mark.parametrize("order", range(6))
def test_other_counts_of_channels_are_zoomed(order):
    image = normal(9, 6, 4)
    expected = ndimage.zoom(image, (4 / 9, 14 / 6, 1), order=order, mode="mirror")
    assert_close(io.resize_image(image, (4, 14), order), expected, 1e-5)


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", SCIPY_MODES)
def test_every_axis_in_every_mode(mode, order):
    volume, shape = normal(31, 19, 17).astype(float), (9, 23, 11)
    zooms, edges = np.divide(shape, volume.shape), {"mode": SCIPY_MODES[mode], "cval": 0.5}
    smooth = ndimage.gaussian_filter(volume, np.maximum(1 / zooms - 1, 0) / 2, **edges)
    expected = ndimage.zoom(smooth, zooms, order=order, grid_mode=True, **edges)
    assert_close(io.resize(volume, shape, order, mode, 0.5, clip=False), expected, 1e-6)


def test_integers_are_scaled_unless_their_range_is_kept():
    pixels = np.array([[0, 255]], np.uint8)
    assert_close(io.resize(pixels, (1, 4), mode="edge"), [[0, 0.25, 0.75, 1]])
    assert_close(io.resize(pixels, (1, 4), preserve_range=True) / 255, [[0.25, 0.25, 0.75, 0.75]])


def test_smoothing_can_be_chosen_and_spares_masks():
    row = np.array([0, 9, 0, 0, 3, 0])
    assert io.resize(row, [2], order=0, preserve_range=True).tolist() == [9, 3]
    assert io.resize(row > 5, [2]).tolist() == [1, 0]
    assert io.resize(row * 1.0, [2], anti_aliasing=False).tolist() == [9, 3]
    expected = ndimage.gaussian_filter(row * 1.0, 2, mode="mirror")[1::3]
    assert_close(io.resize(row * 1.0, [2], anti_aliasing_sigma=2), expected)


def test_overshoot_is_clipped():
    step = np.array([[0.0, 0, 1, 1]])
    assert io.resize(step, (1, 8), 3).max() == 1 < io.resize(step, (1, 8), 3, clip=False).max()


def test_a_grey_image_may_gain_channels():
    assert_close(io.resize(IMAGE[..., 0], (4, 5, 3)), IMAGE.repeat(3, 2))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"output_shape": (0, 2)}, ShapeError),
        ({"order": 6}, UsageError),
        ({"mode": "nearest"}, UsageError),
        ({"anti_aliasing_sigma": -1}, UsageError),
    ],
)
def test_wrong_arguments(options, error):
    with pytest.raises(error):
        io.resize(IMAGE, **{"output_shape": (2, 2), **options})
