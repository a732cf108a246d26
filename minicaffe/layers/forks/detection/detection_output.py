"""DetectionOutput: SSD's last step, which runs on the host."""

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.ops.suppress import suppress
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import PriorBoxParameter


@register("DetectionOutput")
class DetectionOutput(HostLayer):
    """Turns offsets, scores and priors into rows of (image, label, score, x1, y1, x2, y2).

    The top is 1 x 1 x K x 7, and K changes with each pass. A batch with no detection gets one row
    for each image: its number, then -1s. With `normalized_bbox: false` the boxes are in pixels.
    """

    bottoms = (3, 4)  # the fourth is the image, to whose size boxes in pixels are clipped
    option_blocks = ("detection_output_param",)
    traits = Traits(reads=3, backward_reads=(), on_host=True, varies=True)
    is_discrete = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.detection_output_param
        nms = options.nms_param
        self.classes, self.background = options.num_classes, options.background_label_id
        self.require(self.classes, "needs a num_classes above 0")
        self.shares_location, self.code_type = options.share_location, options.code_type
        self.uses_variances = not options.variance_encoded_in_target
        self.clips = options.clip
        # In pixels a box includes its far edges: this much moves them to where it really ends.
        self.far_edges = np.array([0, 0, 1, 1], np.float32) * (not options.normalized_bbox)
        self.clips_to_image = options.clip and not options.normalized_bbox
        self.require(
            len(bottom) == 4 or not self.clips_to_image,
            "needs the image as a fourth bottom, to clip boxes that are in pixels",
        )
        self.nms_threshold, self.eta = nms.nms_threshold, nms.eta
        self.require(self.nms_threshold >= 0, "nms_threshold cannot be negative")
        self.require(0 < self.eta <= 1, f"eta must be in (0, 1], not {self.eta:g}")
        # None is no limit.
        self.top_k = nms.top_k if nms.HasField("top_k") and nms.top_k >= 0 else None
        self.keep_top_k = options.keep_top_k if options.keep_top_k >= 0 else None
        has_threshold = options.HasField("confidence_threshold")
        self.confidence_threshold = options.confidence_threshold if has_threshold else -np.inf

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        offsets, scores, priors = bottom[:3]
        has_rows = priors.num and priors.channels >= 1 + self.uses_variances
        self.require_shape(
            has_rows and len(priors.shape) >= 3 and priors.around(1)[2] % 4 == 0,
            "priors of 1 x 2 x 4 boxes",
            priors,
        )
        self.prior_count = count = priors.around(1)[2] // 4
        self.require_shape(offsets.num == scores.num, "equal batch sizes", offsets, scores)
        for blob, each, noun in (
            (offsets, 4 if self.shares_location else 4 * self.classes, "offsets"),
            (scores, self.classes, "scores (num_classes)"),
        ):
            wanted = f"{count * each} values an image, {each} {noun} for each of {count} priors"
            self.require_shape(blob.count == blob.num * count * each, wanted, blob)
        self.bounds = np.ones(4, np.float32)
        if self.clips_to_image:
            self.bounds[:] = (bottom[3].width - 1, bottom[3].height - 1) * 2
        top[0].reshape(1, 1, 1, 7)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        offsets, scores, priors = bottoms
        images, count = len(offsets), self.prior_count
        offsets = offsets.reshape(images, count, 1 if self.shares_location else self.classes, 4)
        scores = scores.reshape(images, count, self.classes)
        priors = priors[0].reshape(priors.shape[1], count, 4)
        found = [self._detect(n, offsets[n], scores[n], priors) for n in range(images)]
        if any(map(len, found)):
            rows = np.concatenate(found)
        else:
            rows = np.column_stack([np.arange(images), np.full((images, 6), -1)])
        return [rows[None, None]]

    def _detect(
        self, image: int, offsets: np.ndarray, scores: np.ndarray, priors: np.ndarray
    ) -> np.ndarray:
        labels, places = self._candidates(scores)
        limit = len(places)
        if self.keep_top_k is not None and self.keep_top_k < limit:
            # With the best of all classes first, suppression can stop as soon as it has enough.
            order, limit = boxes.best(scores[places, labels], limit), self.keep_top_k
            labels, places = labels[order], places[order]
        chosen = offsets[places, 0 if self.shares_location else labels]
        corners = self._decode(chosen, priors.take(places, axis=1))
        corners = corners.clip(0, self.bounds) if self.clips else corners
        kept = suppress(corners + self.far_edges, labels, self.nms_threshold, limit, self.eta)
        kept = kept[np.argsort(labels[kept], kind="stable")]
        labels, places = labels[kept], places[kept]
        images = np.full(len(kept), image)
        return np.column_stack([images, labels, scores[places, labels], corners[kept]])

    def _candidates(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the labels and prior numbers to consider, by label and then by falling score."""
        passes = np.ascontiguousarray((scores > np.float32(self.confidence_threshold)).T)
        if 0 <= self.background < self.classes:
            passes[self.background] = False
        labels, chosen = np.flatnonzero(passes.any(axis=1)), []
        for label in labels:
            places = np.flatnonzero(passes[label])
            count = len(places) if self.top_k is None else self.top_k
            chosen.append(places[boxes.best(scores[places, label], count)])
        counts = np.array([len(places) for places in chosen], np.intp)
        return labels.repeat(counts), np.concatenate([np.empty(0, np.intp), *chosen])

    def _decode(self, offsets: np.ndarray, priors: np.ndarray) -> np.ndarray:
        offsets = offsets * priors[1] if self.uses_variances else offsets
        corners = boxes.decode(offsets, priors[0] + self.far_edges, self.code_type)
        is_centred = self.code_type == PriorBoxParameter.CENTER_SIZE
        return corners if is_centred else corners - self.far_edges
