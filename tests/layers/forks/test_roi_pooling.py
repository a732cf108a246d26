import math

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DataError
from tests.support.nets import assert_close, normal, one_layer

# Overlapping, on halves, inverted, partly outside and wholly outside.
REGIONS = np.array(
    [
        [0, 0, 0, 17, 13],
        [1, 1, 5, 9, 11],
        [0, 2.5, 3, 12.5, 9],
        [1, 9, 9, 3, 3],
        [1, -7, -3, 30, 6],
        [0, 40, 40, 50, 50],
    ]
)
ROI = "roi_pooling_param { pooled_h: 2 pooled_w: 4 spatial_scale: 0.5 }"
PSROI = "psroi_pooling_param { output_dim: 3 group_size: 2 spatial_scale: 0.5 }"


def rounded(value):
    return math.copysign(math.floor(abs(value) + 0.5), value)


def cells(start, step, index):
    edges = math.floor(start + index * step), math.ceil(start + (index + 1) * step)
    return slice(*(max(edge, 0) for edge in edges))


def test_roi_pooling():
    x, expected = normal(2, 3, 7, 9), np.zeros((len(REGIONS), 3, 2, 4))
    for r, c, i, j in np.ndindex(expected.shape):
        x1, y1, x2, y2 = map(rounded, REGIONS[r, 1:] / 2)
        rows, columns = cells(y1, max(y2 - y1 + 1, 1) / 2, i), cells(x1, max(x2 - x1 + 1, 1) / 4, j)
        expected[r, c, i, j] = max(x[int(REGIONS[r, 0]), c, rows, columns].flat, default=0)
    net = one_layer("ROIPooling", ROI, x, REGIONS)
    assert_close(net.forward()["y0"], expected, 0)
    minicaffe.check_gradients(net, step=1e-3, samples=60)


def test_psroi_pooling():
    x, expected = normal(2, 12, 7, 9), np.zeros((len(REGIONS), 3, 2, 2))
    for r, c, i, j in np.ndindex(expected.shape):
        x1, y1, x2, y2 = map(rounded, REGIONS[r, 1:])
        rows = cells(y1 / 2, max((y2 + 1 - y1) / 2, 0.1) / 2, i)
        columns = cells(x1 / 2, max((x2 + 1 - x1) / 2, 0.1) / 2, j)
        values = x[int(REGIONS[r, 0]), (c * 2 + i) * 2 + j, rows, columns]
        expected[r, c, i, j] = values.sum() / max(values.size, 1)
    net = one_layer("PSROIPooling", PSROI, x, REGIONS.reshape(-1, 5, 1, 1))
    assert_close(net.forward()["y0"], expected)
    minicaffe.check_gradients(net, samples=60)


def test_no_regions():
    net = one_layer("ROIPooling", ROI, normal(1, 3, 7, 9), np.zeros((0, 5)))
    assert net.forward()["y0"].shape == (0, 3, 2, 4)
    assert not net.backward()["x0"].any()


def test_a_region_on_an_absent_image():
    with pytest.raises(DataError, match=r'"it".*region on image 1, but there are 1'):
        one_layer("ROIPooling", ROI, normal(1, 3, 7, 9), REGIONS).forward()
