"""Cascade R-CNN's layers that make regions and pass them on. Widths count both end pixels."""

import math

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Traits

NO_REGION = (0, 1, 1, 10, 10)
_USUAL_SCALE = 256
# What an intersection is divided by, from the better box's area, the others' and itself.
_DIVISORS = {
    "IOU": lambda better, others, shared: better + others - shared,
    "IOMU": lambda better, others, shared: np.minimum(better, others),
    "IOFU": lambda better, others, shared: better,
}


class BoxRegression(HostLayer):
    """A layer that moves boxes by offsets, which are raw * `bbox_std` + `bbox_mean`."""

    traits = Traits(smooth_tops=0, on_host=True)
    is_discrete = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.bbox_reg_param
        given = options.bbox_std and options.bbox_mean
        std, mean = (options.bbox_std, options.bbox_mean) if given else ([1.0] * 4, [0.0] * 4)
        self.require(len(std) == len(mean) == 4, "needs four values of bbox_mean and of bbox_std")
        self.std, self.mean = np.array([std, mean], np.float32)


@register("BoxGroupOutput")
class BoxGroupOutput(BoxRegression):
    """Moves anchors by their offsets, and keeps the best as K rows of (image, x1, y1, x2, y2).

    Each `box_group_param` has two bottoms, probabilities and offsets, with a row for each image and
    anchor. A second top has the scores as a sixth column.
    """

    bottoms, tops = (2, None), (1, 2)
    option_blocks = ("box_group_output_param", "bbox_reg_param")
    traits = Traits(smooth_tops=0, backward_reads=(), on_host=True, varies=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.options = options = self.param.box_group_output_param
        self.groups = options.box_group_param
        self.require(
            len(bottom) == 2 * len(self.groups),
            f"needs two bottoms for each of its {len(self.groups)} box_group_param block(s)",
        )
        for group in self.groups:
            self.require(
                len(group.field_h) == len(group.field_w) > 0
                and all([group.stride, *group.field_h, *group.field_w]),
                "needs a stride, and a field_w for each field_h, all above 0, in each group",
            )
        self.require(
            options.nms_type in _DIVISORS,
            f'needs an nms_type of IOU, IOMU or IOFU, not "{options.nms_type}"',
        )
        self.require(options.field_xyr > 0, "needs a field_xyr above 0")
        self.require(options.field_whr >= 1, "needs a field_whr of at least 1")
        self.limits = np.repeat([1 / options.field_xyr, math.log(options.field_whr)], 2)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.images = bottom[0].num // len(self.groups[0].field_h)
        for group, scores, offsets in zip(self.groups, bottom[::2], bottom[1::2]):
            rows = self.images * len(group.field_h)
            self.require_shape(
                len(scores.shape) == 4
                and scores.num == rows
                and scores.channels
                and offsets.shape == (rows, 4, *scores.shape[2:]),
                f"maps of probabilities and of 4 offsets for {len(group.field_h)} anchor(s) of "
                "each image, along the first axis",
                scores,
                offsets,
            )
        for blob, columns in zip(top, (5, 6)):
            blob.reshape(1, columns, 1, 1)

    def anchors(self, index: int, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a group's centres, as H x W x 2, and its sizes, as anchors x 1 x 1 x 2."""
        group = self.groups[index]
        sizes = np.array([group.field_w, group.field_h], np.float32).T[:, None, None]
        return ((boxes.cells(height, width) + 0.5) * group.stride).astype(np.float32), sizes

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        rows = np.empty((0, 6), np.float32)
        rows = np.concatenate([rows, *(self._propose(n, bottoms) for n in range(self.images))])
        if not len(rows):
            return np.reshape(NO_REGION, (1, 5, 1, 1)), np.zeros((1, 6, 1, 1))
        return rows[:, :5, None, None], rows[:, :, None, None]

    def _propose(self, image: int, bottoms: Arrays) -> np.ndarray:
        options = self.options
        groups = [self._candidates(image, index, bottoms) for index in range(len(self.groups))]
        corners, scores = map(np.concatenate, zip(*groups))
        best = boxes.best(scores, options.max_nms_num or len(scores))
        kept = best[self._suppress(corners[best], options.max_post_nms_num or len(best))]
        return np.column_stack([np.full(len(kept), image), corners[kept], scores[kept]])

    def _candidates(self, image: int, index: int, bottoms: Arrays) -> tuple[np.ndarray, np.ndarray]:
        options, group = self.options, self.groups[index]
        rows = slice(image * len(group.field_h), (image + 1) * len(group.field_h))
        scores, offsets = 1 - bottoms[2 * index][rows, 0], bottoms[2 * index + 1][rows]
        height, width = scores.shape[1:]
        offsets = offsets.transpose(0, 2, 3, 1) * self.std + self.mean
        offsets = offsets.clip(-self.limits, self.limits).astype(np.float32)
        corners = boxes.moved(*self.anchors(index, height, width), offsets)
        low = np.maximum(corners[..., :2], 0)
        high = np.minimum(corners[..., 2:] - 1, np.array([width, height], "f4") * group.stride)
        wanted = (scores >= options.fg_thr) & (high - low + 1 >= options.min_size).all(axis=-1)
        return np.hstack([low[wanted], high[wanted]]), scores[wanted]

    def _suppress(self, corners: np.ndarray, limit: int) -> list[int]:
        """Return the places of the boxes that stay. The fork's overlap is not that of the rest."""
        divisor, threshold = _DIVISORS[self.options.nms_type], self.options.iou_thr
        places, table = np.arange(len(corners)), np.vstack([corners.T, _areas(corners)])
        kept: list[int] = []
        while len(places) and len(kept) < limit:
            kept.append(places[0])
            box, table = table[:, :1], table[:, 1:]
            across, down = np.minimum(box[2:4], table[2:4]) - np.maximum(box[:2], table[:2])
            shared = ((across >= 0) & (down > 0)) * (across + 1) * (down + 1)
            stays = ~(shared / divisor(box[4], table[4], shared) > threshold)
            places, table = places[1:][stays], table.compress(stays, axis=1)
        return kept


@register("DecodeBBox")
class DecodeBBox(BoxRegression):
    """Moves each region by the last four of its eight offsets, for the next stage of a cascade.

    Bottoms: offsets and regions. TRAIN drops the boxes that are inside out and, given a third
    bottom, those whose last value there reaches `gt_iou_thr`.
    """

    bottoms = (2, 3)
    option_blocks = ("decode_bbox_param", "bbox_reg_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.refine(varies=self.training)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        offsets, rois = bottom[:2]
        count = rois.num
        self.require_shape(
            (offsets.num, offsets.count, rois.count) == (count, 8 * count, 5 * count),
            "8 offsets and 5 values for each region",
            offsets,
            rois,
        )
        for matches in bottom[2:] if self.training else ():
            has_rows = matches.num == count and matches.count >= count
            self.require_shape(has_rows, f"a row for each of the {count} regions", matches)
        top[0].reshape(count, 5, 1, 1)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        offsets, rois = bottoms[0].reshape(-1, 8)[:, 4:], bottoms[1].reshape(-1, 5)
        low, high = rois[:, 1:3], rois[:, 3:]
        corners = boxes.moved((low + high) / 2, high - low + 1, offsets * self.std + self.mean)
        rois = np.hstack([rois[:, :1], corners[:, :2] + 0.5, corners[:, 2:] - 0.5])
        if self.training and len(rois):
            dropped = (rois[:, 1:3] > rois[:, 3:]).any(axis=1)
            for matches in bottoms[2:]:
                overlaps = matches.reshape(len(rois), -1)[:, -1]
                dropped |= overlaps >= self.param.decode_bbox_param.gt_iou_thr
            rois = rois[~dropped]
        return [rois[:, :, None, None]]


@register("ScaleRoute")
class ScaleRoute(HostLayer):
    """Keeps the rows whose region has a root of its area from `low_scale` up to `high_scale`.

    The first bottom holds the regions, and each bottom has a top. If no region is in that range,
    the nearest is kept.
    """

    bottoms = tops = (1, None)
    option_blocks = ("scale_route_param",)
    traits = Traits(on_host=True, varies=True)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.require(len(top) == len(bottom), "needs a top for each bottom")
        options = self.param.scale_route_param
        self.low = options.low_scale
        self.high = options.high_scale if options.HasField("high_scale") else math.inf
        self.require(self.high > max(self.low, 0), "needs a high_scale above low_scale and 0")
        bounds = [bound for bound in (self.low, self.high) if 0 < bound < math.inf]
        self.ideal = math.prod(bounds) ** (1 / len(bounds)) if bounds else _USUAL_SCALE

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        rois = bottom[0]
        self.require_shape(rois.around(0)[2] >= 5, "regions of 5 values each", rois)
        for source, target in zip(bottom, top):
            fits = 0 < len(source.shape) <= 4 and source.num == rois.num
            self.require_shape(fits, "a row for each region, and up to four axes", rois, source)
            target.reshape(1, source.channels, source.height, source.width)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        rows = self._rows(bottoms[0])
        return [array[rows][(..., *[None] * (4 - array.ndim))] for array in bottoms]

    def gradients(self, top_grads: Arrays, *bottoms: np.ndarray) -> Arrays:
        rows, found = self._rows(bottoms[0]), [np.zeros_like(array) for array in bottoms]
        for dx, dy in zip(found, top_grads):
            dx[rows] = dy.reshape(len(rows), *dx.shape[1:])
        return found

    def _rows(self, rois: np.ndarray) -> np.ndarray:
        if not len(rois):
            return np.empty(0, np.intp)
        scales = np.sqrt(np.maximum(_areas(rois.reshape(len(rois), -1)[:, 1:5]), 0))
        rows = np.flatnonzero((self.low <= scales) & (scales < self.high))
        distances = np.abs(np.log(scales / self.ideal))
        return rows if len(rows) else np.argsort(distances, kind="stable")[:1]


def _areas(corners: np.ndarray) -> np.ndarray:
    return (corners[:, 2:] - corners[:, :2] + 1).prod(axis=1)
