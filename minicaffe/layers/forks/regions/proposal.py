"""Proposal: Faster R-CNN's regions, which are chosen on the host."""

import math
import re
from copy import deepcopy
from dataclasses import replace

import numpy as np

from minicaffe.errors import MinicaffeError
from minicaffe.glog import logger
from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.python import stands_in_for
from minicaffe.layers.registry import register
from minicaffe.ops.forks.suppress import suppress
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import ProposalParameter
from minicaffe.proto.definition import LayerDefinition

_KEY = re.compile(r"(\w+)['\"]?\s*:")
_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")


@stands_in_for("ProposalLayer")
def _as_built_in(definition: LayerDefinition) -> LayerDefinition:
    param = deepcopy(definition.param)
    param.type = "Proposal"
    return replace(definition, param=param)


@register("Proposal")
class Proposal(HostLayer):
    """Moves anchors by their deltas, and keeps the best as K rows of (image, x1, y1, x2, y2).

    Bottoms: scores, deltas, and each image's height, width and scale. A second top gets the scores.
    It also runs the `Python` layer `ProposalLayer` where that layer's module is absent.
    """

    bottoms, tops = (3, 3), (1, 2)
    option_blocks = ("proposal_param", "python_param")
    traits = Traits(smooth_tops=0, backward_reads=(), on_host=True, varies=True)
    is_discrete = True

    def attach(self, bottom: Blobs, top: Blobs) -> None:
        try:
            super().attach(bottom, top)
        except MinicaffeError as error:
            if self.param.HasField("python_param"):
                error.args = (
                    f'Python finds no module "{self.param.python_param.module}". Add its folder to '
                    f"PYTHONPATH. Faster R-CNN's layer cannot stand in for this one: {error}",
                )
            raise

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        # The Python original drops boxes that are too small; the built-in one ranks them last.
        self.replaces_python = self.param.HasField("python_param")
        options = self._python_options() if self.replaces_python else self.param.proposal_param
        self.options = options
        for name in ("feat_stride", "base_size", "pre_nms_topn", "post_nms_topn"):
            self.require(getattr(options, name), f"needs a {name} above 0")
        ratios, scales = list(options.ratio) or [0.5, 1, 2], list(options.scale) or [8, 16, 32]
        self.require(all(0 < x < math.inf for x in ratios + scales), "needs anchors above size 0")
        rounded = np.round if self.replaces_python else boxes.round_away
        widths = rounded(options.base_size / np.sqrt(np.array(ratios, np.float32)))
        sizes = np.stack([widths, rounded(widths * np.array(ratios, np.float32))], axis=-1)
        self.anchors = (sizes[:, None] * np.array(scales, np.float32)[:, None]).reshape(-1, 2)

    def _python_options(self) -> ProposalParameter:
        """Read `param_str`, a flat YAML mapping. The rest is as py-faster-rcnn is shipped."""
        python = self.param.python_param
        logger.info("%s: stands in for %s", self.definition.describe(), python.module)
        options = ProposalParameter()
        if self.training:
            options.pre_nms_topn, options.post_nms_topn = 12000, 2000
        parts = _KEY.split(python.param_str)
        for key, text in zip(parts[1::2], parts[2::2]):
            numbers = [float(number) for number in _NUMBER.findall(text)]
            if key in ("scales", "ratios"):
                getattr(options, key[:-1]).extend(numbers)
            else:
                self.require(
                    key in ("feat_stride", "base_size") and len(numbers) == 1,
                    f'cannot follow "{key}" in param_str',
                )
                self.require(0 < numbers[0] < 2**31, f"needs a {key} above 0")
                setattr(options, key, int(numbers[0]))
        return options

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        scores, deltas, sizes = bottom
        count = len(self.anchors)
        self.require_shape(
            len(scores.shape) == 4
            and scores.channels == 2 * count
            and deltas.shape == (scores.num, 4 * count, *scores.shape[2:]),
            f"maps of {2 * count} scores and {4 * count} deltas, for {count} anchors",
            scores,
            deltas,
        )
        has_rows = scores.num and sizes.count % scores.num == 0 and sizes.count >= 3 * scores.num
        self.require_shape(has_rows, "a height, a width and a scale for each image", sizes)
        for blob, shape in zip(top, ((1, 5), (1, 1) if self.replaces_python else (1,))):
            blob.reshape(shape)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        scores, deltas, sizes = bottoms
        images = enumerate(zip(scores, deltas, sizes.reshape(len(scores), -1)))
        rows = np.concatenate([self._propose(number, *image) for number, image in images])
        return rows[:, :5], rows[:, 5:] if self.replaces_python else rows[:, 5]

    def centres(self, height: int, width: int) -> np.ndarray:
        """Return the (x, y) of each cell's anchors, as cells x 1 x 2."""
        centres = boxes.cells(height, width) * self.options.feat_stride + self.options.base_size / 2
        return centres.reshape(-1, 1, 2).astype(np.float32)

    def trial_sizes(self, bottom: Blobs) -> np.ndarray:
        """Make up the third bottom: images as large as the maps cover, at a scale of 1."""
        scores, _, sizes = bottom
        rows = np.ones((scores.num, sizes.count // scores.num))
        rows[:, :2] = np.multiply(scores.shape[2:], self.options.feat_stride)
        return rows.reshape(sizes.shape)

    def scale_columns(self, count: int) -> list[int]:
        """Say which of an image's `count` values scale its width and its height."""
        return [2, 2] if self.replaces_python or count == 3 else [3, 2]

    def _propose(
        self, image: int, scores: np.ndarray, deltas: np.ndarray, size: np.ndarray
    ) -> np.ndarray:
        options, count = self.options, len(self.anchors)
        deltas = deltas.transpose(1, 2, 0).reshape(-1, count, 4)
        corners = boxes.moved(self.centres(*scores.shape[1:]), self.anchors, deltas).reshape(-1, 4)
        corners = np.maximum(np.minimum(corners, size[[1, 0, 1, 0]] - 1), 0)
        scales = size[self.scale_columns(len(size))]
        is_large = (corners[:, 2:] - corners[:, :2] + 1 >= options.min_size * scales).all(axis=1)
        scores = np.where(is_large, scores[count:].transpose(1, 2, 0).ravel(), np.float32(0))
        if self.replaces_python:
            corners, scores = corners[is_large], scores[is_large]
        best = boxes.best(scores, options.pre_nms_topn)
        whole_pixels = corners[best] + boxes.FAR_EDGES
        labels = np.zeros(len(best), np.intp)
        kept = best[suppress(whole_pixels, labels, options.nms_thresh, options.post_nms_topn)]
        return np.column_stack([np.full(len(kept), image), corners[kept], scores[kept]])
