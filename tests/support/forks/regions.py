from tests.support.layer_cases import Case, X

ROIS = [[0, 0, 0, 6, 4], [1, 2, 1, 5, 3]]
CASES = [
    Case("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 3 }", [X, ROIS]),
    Case(
        "PSROIPooling",
        "psroi_pooling_param { spatial_scale: 1 output_dim: 1 group_size: 2 }",
        [X, ROIS],
    ),
]
