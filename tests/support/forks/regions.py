import math

import numpy as np

from tests.support.boxes import rpn_inputs, suppressed
from tests.support.layer_cases import Case, X
from tests.support.nets import normal
from tests.support.reference.table import reference

# Overlapping, on halves, inverted, without a width, partly outside and wholly outside.
ROIS = np.array(
    [
        [0, 0, 0, 13, 9],
        [1, 1, 2, 9, 7],
        [0, 2.5, 3, 12.5, 8.25],
        [1, 9, 7, 3, 3],
        [0, 4, 1, 4, 6],
        [1, -7, -3, 30, 6],
        [0, 40, 40, 50, 50],
    ],
    np.float32,
)
GRID = "pooled_h: 2 pooled_w: 4 spatial_scale: 0.5"
MINED = [np.c_[[1, 0, 1, 1, 0, 2, 1], np.ones((7, 4))], normal(7, 1), np.arange(7), normal(7, 8)]
MINED_MAPS = [normal(3, 5, 2, 2) > 0, *normal(2, 3, 1, 2, 2), normal(3, 4, 2, 2)]
REGRESSION = "bbox_reg_param { bbox_mean: [0, 0.1, 0, -0.1] bbox_std: [0.3, 0.4, 0.5, 0.6] }"
GROUPS = [  # of two images, with two anchors and with one
    np.random.default_rng(0).random((4, 3, 4, 5)),
    normal(4, 4, 4, 5),
    np.random.default_rng(1).random((2, 2, 2, 3)),
    normal(2, 4, 2, 3),
]


def box_groups(fields, more=""):
    groups = """box_group_param { field_h: [16, 30] field_w: [24, 14] stride: 8 }
                box_group_param { field_h: 32 field_w: 40 stride: 16 }"""
    return f"box_group_output_param {{ {groups} {fields} }} {more}"


def proposal(fields):
    return f"proposal_param {{ ratio: [0.5, 2] scale: [1, 2] {fields} }}"


CASES = [
    Case("ROIPooling", f"roi_pooling_param {{ {GRID} }}", [X, ROIS[:3]]),
    Case("ROIPooling", f"roi_pooling_param {{ {GRID} pad_ratio: 0.25 }}", [X, ROIS], 1, False),
    Case(
        "PSROIPooling",
        "psroi_pooling_param { spatial_scale: 0.5 output_dim: 3 group_size: 2 }",
        [normal(2, 12, 5, 7), ROIS.reshape(-1, 5, 1, 1)],
    ),
    Case("ROIAlign", f"roi_pooling_param {{ {GRID} }}", [X, ROIS]),
    Case("ROIAlign", f"roi_pooling_param {{ {GRID} pad_ratio: 0.25 }}", [X, ROIS]),
    Case("ROIWarping", f"roi_warping_param {{ {GRID} }}", [X, ROIS], 1, False),
    Case("MaskPooling", "", [X, normal(2, 1, 5, 7)]),
    Case("MaskResize", "mask_resize_param { output_height: 3 output_width: 16 }", [X]),
    Case("Proposal", proposal(""), rpn_inputs(4), 2, False),
    Case("Proposal", proposal("pre_nms_topn: 60 post_nms_topn: 20"), rpn_inputs(4), 1, False),
    Case("BoxGroupOutput", box_groups("", REGRESSION), GROUPS, 2, False),
    Case("BoxGroupOutput", box_groups("fg_thr: 0.4 max_nms_num: 12"), GROUPS, 1, False),
    Case("BoxGroupOutput", box_groups("field_xyr: 8 max_post_nms_num: 3"), GROUPS, 2, False),
    Case("BoxGroupOutput", box_groups("fg_thr: 2"), GROUPS, 2, False),
    Case("DecodeBBox", f"phase: TEST {REGRESSION}", [normal(7, 8), ROIS], 1, False),
    Case("DecodeBBox", "", [normal(7, 8), ROIS, normal(7, 3)], 1, False),
    Case("ScaleRoute", "scale_route_param { low_scale: 7 high_scale: 11 }", [ROIS], 1, False),
    Case("ScaleRoute", "scale_route_param { low_scale: 7.5 }", [ROIS, MINED[3]], 2),
    Case("ScaleRoute", "scale_route_param { low_scale: 14 high_scale: 15 }", [ROIS, MINED[2]], 2),
    Case("ScaleRoute", "scale_route_param { high_scale: 1 }", [ROIS, normal(7, 2, 3)], 2),
    Case("BoxAnnotatorOHEM", "box_annotator_ohem_param { roi_per_img: 2 }", MINED, 2, False),
    Case(
        "BoxAnnotatorOHEM",
        "box_annotator_ohem_param { roi_per_img: 3 ignore_label: 9 }",
        MINED_MAPS,
        2,
        False,
    ),
]


def four_axes(array):
    return array.reshape(array.shape + (1,) * (4 - array.ndim))


def rounded(value):
    return math.copysign(math.floor(abs(value) + 0.5), value)


def padded(rois, ratio):
    for image, x1, y1, x2, y2 in rois.reshape(-1, 5):
        across, down = (x2 - x1 + 1) * ratio, (y2 - y1 + 1) * ratio
        yield int(image), np.array([x1 - across, y1 - down, x2 + across, y2 + down])


def in_bin(start, step, index, size):
    cells = np.arange(size)
    return (cells >= math.floor(start + index * step)) & (cells < start + (index + 1) * step)


def weighted_cells(x, shape, weights_of):
    """Each output is a weighted sum over the plane that `weights_of` names."""
    y, taps = np.zeros(shape), {place: weights_of(*place) for place in np.ndindex(shape)}
    for place, (plane, weights) in taps.items():
        y[place] = (x[plane] * weights).sum()

    def backward(dy):
        dx = np.zeros_like(x)
        for place, (plane, weights) in taps.items():
            dx[plane] += dy[place] * weights
        return dx, None

    return [y], backward


@reference("ROIPooling")
def roi_pooling(layer, bottoms, params):
    options, (x, rois) = layer.roi_pooling_param, bottoms
    regions = list(padded(rois, options.pad_ratio))

    def weights_of(r, c, i, j):
        image, corners = regions[r]
        x1, y1, x2, y2 = map(rounded, corners * options.spatial_scale)
        inside = np.outer(
            in_bin(y1, max(y2 - y1 + 1, 1) / options.pooled_h, i, x.shape[2]),
            in_bin(x1, max(x2 - x1 + 1, 1) / options.pooled_w, j, x.shape[3]),
        )
        return (image, c), inside & (x[image, c] == x[image, c][inside].max(initial=-np.inf))

    shape = (len(regions), x.shape[1], options.pooled_h, options.pooled_w)
    return weighted_cells(x, shape, weights_of)


@reference("PSROIPooling")
def psroi_pooling(layer, bottoms, params):
    options, (x, rois) = layer.psroi_pooling_param, bottoms
    regions, side, scale = list(padded(rois, 0)), options.group_size, options.spatial_scale

    def weights_of(r, c, i, j):
        image, corners = regions[r]
        x1, y1, x2, y2 = map(rounded, corners)
        inside = np.outer(
            in_bin(y1 * scale, max((y2 + 1 - y1) * scale, 0.1) / side, i, x.shape[2]),
            in_bin(x1 * scale, max((x2 + 1 - x1) * scale, 0.1) / side, j, x.shape[3]),
        )
        return (image, (c * side + i) * side + j), inside / max(inside.sum(), 1)

    return weighted_cells(x, (len(regions), options.output_dim, side, side), weights_of)


def tent(point, size):
    """The weight of each cell in a linear interpolation."""
    is_inside = -0.5 <= point <= size - 0.5
    return is_inside * np.maximum(1 - abs(np.arange(size) - np.clip(point, 0, size - 1)), 0)


def bilinear(features, y, x):
    return np.outer(tent(y, features.shape[2]), tent(x, features.shape[3]))


@reference("ROIAlign")
def roi_align(layer, bottoms, params):
    options, (x, rois) = layer.roi_pooling_param, bottoms
    regions = list(padded(rois, options.pad_ratio))
    rows, columns = options.pooled_h, options.pooled_w

    def weights_of(r, c, i, j):
        image, corners = regions[r]
        x1, y1, x2, y2 = corners * options.spatial_scale - 0.5
        weights = bilinear(x, y1 + i * (y2 - y1) / rows, x1 + j * (x2 - x1) / columns)
        return (image, c), weights * (y2 > y1 and x2 > x1)

    return weighted_cells(x, (len(regions), x.shape[1], rows + 1, columns + 1), weights_of)


@reference("ROIWarping")
def roi_warping(layer, bottoms, params):
    options, (x, rois) = layer.roi_warping_param, bottoms
    rows, columns, scale = options.pooled_h, options.pooled_w, options.spatial_scale
    images, cells = rois[:, 0].astype(int), np.vectorize(rounded)(rois[:, 1:] * scale)

    def point(corners, i, j):
        x1, y1, x2, y2 = corners
        return np.array([y1 + i * max(y2 - y1, 0) / rows, x1 + j * max(x2 - x1, 0) / columns])

    def weights_of(r, c, i, j):
        return (images[r], c), bilinear(x, *point(cells[r], i, j))

    tops, to_features = weighted_cells(x, (len(rois), x.shape[1], rows, columns), weights_of)

    def backward(dy):
        """Move each rounded corner a little. A region that has no length gains none."""
        d_rois = np.zeros_like(rois)
        for r, k, i, j in np.ndindex(len(rois), 4, rows, columns):
            moved = cells[r] + 1e-6 * np.eye(4)[k]
            moved[2:] = np.where(cells[r, 2:] > cells[r, :2], moved[2:], moved[:2])
            before, after = (bilinear(x, *point(at, i, j)) for at in (cells[r], moved))
            if after.any():  # not over the edge, where the value jumps to 0
                slopes = (x[images[r]] * (after - before)).sum((1, 2)) / 1e-6
                d_rois[r, 1 + k] += scale * slopes @ dy[r, :, i, j]
        return to_features(dy)[0], d_rois

    return tops, backward


@reference("MaskResize")
def mask_resize(layer, bottoms, params):
    options, (x,) = layer.mask_resize_param, bottoms
    rows, columns = (
        np.array([tent(i * old / new, old) for i in range(new)])
        for old, new in zip(x.shape[2:], (options.output_height, options.output_width))
    )
    return [rows @ x @ columns.T], lambda dy: [rows.T @ dy @ columns]


@reference("MaskPooling")
def mask_pooling(layer, bottoms, params):
    x, mask = bottoms
    return [x * mask], lambda dy: [dy * mask, (dy * x).sum(1, keepdims=True)]


def ranked_proposals(scores, deltas, size, anchors, least, drop_small):
    """Return (score, box) pairs, best first."""
    candidates = []
    for y, x, a in np.ndindex(*scores.shape[2:], len(anchors)):
        d = deltas[0, 4 * a : 4 * a + 4, y, x]
        centre = np.array([x, y]) * 16 + 8 + d[:2] * anchors[a]
        half = np.exp(d[2:]) * anchors[a] / 2
        box = np.r_[centre - half, centre + half].clip(0, np.tile(size[0, 1::-1] - 1, 2))
        is_large = (box[2:] - box[:2] + 1 >= least).all()
        if is_large or not drop_small:
            candidates.append((scores[0, len(anchors) + a, y, x] * is_large, box.tolist()))
    return sorted(candidates, key=lambda pair: -pair[0])


@reference("Proposal")
def proposals(layer, bottoms, params):
    options, anchors = layer.proposal_param, []
    for ratio in options.ratio:
        width = rounded(math.sqrt(16**2 / ratio))
        anchors += [(width * scale, rounded(width * ratio) * scale) for scale in options.scale]
    ranked = ranked_proposals(*bottoms, anchors, options.min_size * bottoms[2][0, [3, 2]], False)
    kept = suppressed(ranked[: options.pre_nms_topn], options.nms_thresh, 1)
    scores, boxes = zip(*kept[: options.post_nms_topn])
    return [np.c_[np.zeros(len(boxes)), boxes], np.array(scores)][: len(layer.top)], None


def regressed(layer, raw):
    options = layer.bbox_reg_param
    return raw * options.bbox_std + options.bbox_mean if options.bbox_std else raw


def cascade_overlap(better, other, kind):
    def area(x1, y1, x2, y2):
        return (x2 - x1 + 1) * (y2 - y1 + 1)

    x1, y1, x2, y2 = *np.maximum(better[:2], other[:2]), *np.minimum(better[2:], other[2:])
    shared, a, b = area(x1, y1, x2, y2), area(*better), area(*other)
    divisor = {"IOU": a + b - shared, "IOMU": min(a, b), "IOFU": a}[kind]
    return 0 if x1 > x2 or y1 >= y2 else shared / divisor


def group_candidates(layer, bottoms, image):
    options = layer.box_group_output_param
    for group, chances, offsets in zip(options.box_group_param, bottoms[::2], bottoms[1::2]):
        count, (height, width) = len(group.field_h), chances.shape[2:]
        for a, y, x in np.ndindex(count, height, width):
            d = regressed(layer, offsets[image * count + a, :, y, x])
            field = np.array([group.field_w[a], group.field_h[a]])
            shift = d[:2].clip(-1 / options.field_xyr, 1 / options.field_xyr) * field
            size = field * np.exp(d[2:]).clip(1 / options.field_whr, options.field_whr)
            low = (np.array([x, y]) + 0.5) * group.stride + shift - size / 2
            high = np.minimum(low + size - 1, [width * group.stride, height * group.stride])
            low, score = np.maximum(low, 0), 1 - chances[image * count + a, 0, y, x]
            if score >= options.fg_thr and min(high - low + 1) >= options.min_size:
                yield [image, *low, *high, score]


@reference("BoxGroupOutput")
def box_group_output(layer, bottoms, params):
    options, rows = layer.box_group_output_param, []
    for image in range(len(bottoms[0]) // len(options.box_group_param[0].field_h)):
        ranked, kept = sorted(group_candidates(layer, bottoms, image), key=lambda r: -r[5]), []
        for row in ranked[: options.max_nms_num or None]:
            overlaps = [cascade_overlap(k[1:5], row[1:5], options.nms_type) for k in kept]
            kept += [row] * bool(max(overlaps, default=0) <= options.iou_thr)
        rows += kept[: options.max_post_nms_num or None]
    tops = ([row[:5] for row in rows], rows) if rows else ([[0, 1, 1, 10, 10]], [[0] * 6])
    return [four_axes(np.array(top)) for top in tops[: len(layer.top)]], None


@reference("DecodeBBox")
def decode_bbox(layer, bottoms, params):
    rows = []
    for raw, (image, x1, y1, x2, y2), *match in zip(*bottoms):
        dx, dy, dw, dh = regressed(layer, raw[4:])
        w, h = x2 - x1 + 1, y2 - y1 + 1
        x, y = (x1 + x2) / 2 + dx * w, (y1 + y2) / 2 + dy * h
        across, down = (w * math.exp(dw) - 1) / 2, (h * math.exp(dh) - 1) / 2
        is_truth = match and match[0][-1] >= layer.decode_bbox_param.gt_iou_thr
        if layer.phase or not (across < 0 or down < 0 or is_truth):
            rows.append([image, x - across, y - down, x + across, y + down])
    return [four_axes(np.array(rows))], None


@reference("ScaleRoute")
def scale_route(layer, bottoms, params):
    given = {field.name: value for field, value in layer.scale_route_param.ListFields()}
    low, high = given.get("low_scale", -np.inf), given.get("high_scale", np.inf)
    scales = [math.sqrt((x2 - x1 + 1) * (y2 - y1 + 1)) for _, x1, y1, x2, y2 in bottoms[0]]
    ideal = math.sqrt(low * high) if len(given) == 2 else next(iter(given.values()), 256)
    nearest = np.argmin([max(scale / ideal, ideal / scale) for scale in scales])
    rows = [row for row, scale in enumerate(scales) if low <= scale < high] or [nearest]

    def backward(*dys):
        picks = np.eye(len(scales))[rows]
        return [np.tensordot(picks, dy, (0, 0)).reshape(x.shape) for x, dy in zip(bottoms, dys)]

    return [four_axes(x[rows]) for x in bottoms], backward


@reference("BoxAnnotatorOHEM")
def box_annotator_ohem(layer, bottoms, params):
    options = layer.box_annotator_ohem_param
    rois, costs, labels, weights = (four_axes(bottom).copy() for bottom in bottoms)
    for r, _, y, x in np.ndindex(costs.shape):
        rivals = costs[:, 0][rois[:, 0] == rois[r, 0, y, x]]
        if (rivals > costs[r, 0, y, x]).sum() >= options.roi_per_img:
            labels[r, :, y, x], weights[r, :, y, x] = options.ignore_label, 0
    return [labels, weights], None
