"""The layers that propose regions, and those that look into them."""

import numpy as np

from tests.fuzz.recipes.table import block, recipe, with_channels, without_ties

REGRESSION = block("bbox_reg", bbox_mean=[0, 0.1, 0, -0.1], bbox_std=[0.3, 0.4, 0.5, 0.6])


def _regions(b, x, count):
    """Add an input of regions in x's images. Some reach outside."""

    def draw(random, shape, blobs):
        starts = random.uniform(-3, 12, (shape[0], 2))
        images = random.integers(blobs[x].shape[0], size=shape[0])
        return np.c_[images, starts, starts + random.uniform(0, 14, starts.shape)]

    b.needs_images = True
    return b.new_input([count, 5], draw=draw)


def _summed(b, x):
    """Lead rows whose number varies to an output of one shape, so that they get a gradient."""
    b.closed.add(x)
    (x,) = b.add("TanH", [x])
    b.closed.add(x)
    b.add("Reduction", [x], block("reduction", operation="SUMSQ"))


@recipe("ROIPooling", "ROIAlign", "ROIWarping", "PSROIPooling", axes=(4,), most_values=2000)
def in_regions(b, kind, x, shape):
    grid = {"pooled_h": b.pick(1, 2, 3), "pooled_w": b.pick(1, 2)}
    if kind == "PSROIPooling":
        grid = {"group_size": b.pick(1, 2, 4), "output_dim": b.pick(1, 3)}
        x = with_channels(b, x, grid["group_size"] ** 2 * grid["output_dim"])
    elif kind != "ROIWarping":
        grid["pad_ratio"] = b.pick(0, 0.25)
        x = without_ties(b, x)
    name = {"PSROIPooling": "psroi_pooling", "ROIWarping": "roi_warping"}.get(kind, "roi_pooling")
    options = block(name, **grid, spatial_scale=b.pick(1, 0.5, 0.25))
    b.add(kind, [x, _regions(b, x, b.pick(1, 2, 5))], options)


@recipe("MaskPooling", axes=(4,))
def mask_pooling(b, kind, x, shape):
    b.add(kind, [x, b.like((shape[0], 1, *shape[2:]))])


@recipe("MaskResize", axes=(4,))
def mask_resize(b, kind, x, shape):
    sizes = {"output_height": b.pick(1, 4, 8), "output_width": b.pick(1, 2, 16)}
    b.add(kind, [x], block("mask_resize", **sizes))


@recipe("Proposal", axes=(4,), most_values=1000)
def proposal(b, kind, x, shape):
    if shape[0] > 1:
        return
    ratios, scales = b.pick([1], [0.5, 2]), b.pick([2], [1, 2])
    anchors = len(ratios) * len(scales)
    scores = b.add("Sigmoid", [without_ties(b, with_channels(b, x, 2 * anchors))])
    moves = b.add("TanH", [with_channels(b, x, 4 * anchors)])
    size = b.new_input([1, 4], draw=lambda *_: np.array([[80, 96, 0.5, 0.25]]))
    limits = {"pre_nms_topn": b.pick(5, 30), "post_nms_topn": b.pick(2, 6), "min_size": 0}
    options = block("proposal", ratio=ratios, scale=scales, **limits)
    tops = b.add(kind, [*scores, *moves, size], options, b.pick(1, 2))
    b.closed.update(tops)
    b.keeps_its_size = True
    options = block("roi_pooling", pooled_h=1, pooled_w=2, spatial_scale=0.0625)
    _summed(b, *b.add("ROIAlign", [x, tops[0]], options))


@recipe("BoxGroupOutput", axes=(4,), most_values=500)
def box_group_output(b, kind, x, shape):
    (chances,) = b.add("Softmax", [without_ties(b, with_channels(b, x, 2))])
    moves = b.add("TanH", [with_channels(b, x, 4)])
    group = f"{{ field_h: {b.pick(16, 30)} field_w: 24 stride: {b.pick(8, 16)} }}"
    limits = {"fg_thr": b.pick(0, 0.6), "max_nms_num": 20, "max_post_nms_num": b.pick(None, 3)}
    options = block("box_group_output", box_group_param=group, **limits) + b.pick("", REGRESSION)
    b.closed.update(b.add(kind, [chances, *moves], options, b.pick(1, 2)))


@recipe("DecodeBBox", "ScaleRoute", "BoxAnnotatorOHEM", axes=(2, 3, 4))
def on_rows(b, kind, x, shape):
    regions = _regions(b, x, shape[0])
    (rows,) = b.add("TanH", b.add("InnerProduct", [x], block("inner_product", num_output=8)))
    if kind == "DecodeBBox":
        b.closed.update(b.add(kind, [rows, regions], "phase: TEST " + b.pick("", REGRESSION)))
    elif kind == "ScaleRoute":
        options = block("scale_route", low_scale=b.pick(None, 5), high_scale=b.pick(7, 12))
        regions, rows = b.add(kind, [regions, rows], options, tops=2)
        b.closed.add(regions)
        _summed(b, rows)
    else:
        bottoms = [regions, b.new_input([shape[0], 1]), b.new_input(shape[:1], classes=4), rows]
        options = block("box_annotator_ohem", roi_per_img=b.pick(1, 2))
        b.closed.update(b.add(kind, bottoms, options, tops=2))
