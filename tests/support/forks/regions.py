import numpy as np

from tests.support.layer_cases import Case, X
from tests.support.nets import normal
from tests.support.reference.table import reference

ROIS = [[0, 0, 0, 6, 4], [1, 2, 1, 5, 3]]
MINED = [np.c_[[1, 0, 1, 1, 0, 2, 1], np.ones((7, 4))], normal(7, 1), np.arange(7), normal(7, 8)]
CASES = [
    Case("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3 }", [X, ROIS]),
    Case(
        "PSROIPooling",
        "psroi_pooling_param { spatial_scale: 1 output_dim: 1 group_size: 2 }",
        [X, ROIS],
    ),
    Case("BoxAnnotatorOHEM", "box_annotator_ohem_param { roi_per_img: 2 }", MINED, 2, False),
    Case(
        "BoxAnnotatorOHEM",
        "box_annotator_ohem_param { roi_per_img: 3 ignore_label: 9 }",
        [
            normal(3, 5, 2, 2) > 0,
            normal(3, 1, 2, 2),
            normal(3, 1, 2, 2, seed=1),
            normal(3, 4, 2, 2),
        ],
        2,
        False,
    ),
]


def four_axes(array):
    return array.reshape(array.shape + (1,) * (4 - array.ndim))


@reference("BoxAnnotatorOHEM")
def box_annotator_ohem(layer, bottoms, params):
    options = layer.box_annotator_ohem_param
    rois, costs, labels, weights = (four_axes(bottom).copy() for bottom in bottoms)
    for r, _, y, x in np.ndindex(costs.shape):
        rivals = costs[:, 0][rois[:, 0] == rois[r, 0, y, x]]
        if (rivals > costs[r, 0, y, x]).sum() >= options.roi_per_img:
            labels[r, :, y, x], weights[r, :, y, x] = options.ignore_label, 0
    return [labels, weights], None
