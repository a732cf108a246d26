"""DetectionOutput: SSD's last step, which runs on the host."""

from typing import Any

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.forks.detection.result_files import result_files
from minicaffe.layers.forks.detection.yolo import GklzOutput
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.ops.forks.suppress import suppress
from minicaffe.plan.traits import Traits
from minicaffe.proto.definition import LayerDefinition
from minicaffe.proto.detection_pb2 import PriorBoxParameter

BOX, POLYGON, TILTED = OFFSET_COUNTS = 4, 12, 9  # for each prior
POLYGON_CORNERS = [0, 1, 2, 1, 2, 3, 0, 3]  # a box's, clockwise from the top left


@register("DetectionOutput")
class DetectionOutput(HostLayer):
    """Turns offsets, scores and priors into rows of (image, label, score, x1, y1, x2, y2).

    The top is 1 x 1 x K x 7, and K changes with each pass. A batch with no detection gets one row
    for each image: its number, then -1s. With `normalized_bbox: false` the boxes are in pixels, and
    a fourth bottom, the image, gives the size to `clip` them to.

    In RefineDet, a fourth bottom has two scores for each prior, and a prior whose second is below
    `objectness_score` is background. A fifth has offsets that move the priors first.

    In TextBoxes++, a prior has 12 offsets, and a row ends with the x and y of four corners. With
    `use_polygon: false` it has 9, and a row ends with two points and a height.

    `save_output_param` writes VOC, COCO or ILSVRC result files after each `num_test_image` images.
    If its label map or its list of sizes is absent, there is a warning and nothing is saved.

    With `biases` it is gklz1982's YOLOv2 layer: as YoloDetectionOutput, but a row is (image, class,
    score, centre x, centre y, width, height), and boxes suppress each other in the order of their
    cells, clamped to the image.
    """

    bottoms = (3, 5)
    option_blocks = ("detection_output_param",)
    traits = Traits(reads=3, backward_reads=(), on_host=True, varies=True, detects=True)
    is_discrete = True

    def __new__(cls, definition: LayerDefinition) -> Any:
        param = definition.param
        is_yolos = len(param.bottom) in ((1, 2) if param.detection_output_param.biases else (1,))
        return GklzOutput(definition) if is_yolos else super().__new__(cls)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.detection_output_param
        for field, _ in options.ListFields():
            self.require(
                field.name not in GklzOutput.own_fields,
                f"has the bottoms of SSD's layer, but {field.name} belongs to gklz1982's YOLO, "
                "which takes fewer. SSD's nms_threshold goes inside nms_param.",
            )
        nms = options.nms_param
        self.classes, self.background = options.num_classes, options.background_label_id
        self.require(self.classes, "needs a num_classes above 0")
        self.shares_location, self.code_type = options.share_location, options.code_type
        self.sets = 1 if self.shares_location else self.classes  # of offsets, for each prior
        self.uses_variances = not options.variance_encoded_in_target
        self.clips = options.clip
        self.far_edges = boxes.FAR_EDGES * (not options.normalized_bbox)
        self.clips_to_image = options.clip and not options.normalized_bbox
        self.require(
            len(bottom) > 3 or not self.clips_to_image,
            "needs the image as a fourth bottom, to clip boxes that are in pixels",
        )
        self._read_refinement(bottom)
        self.nms_threshold, self.eta = nms.nms_threshold, nms.eta
        self.require(self.nms_threshold >= 0, "nms_threshold cannot be negative")
        self.require(0 < self.eta <= 1, f"eta must be in (0, 1], not {self.eta:g}")
        # None is no limit.
        self.top_k = nms.top_k if nms.HasField("top_k") and nms.top_k >= 0 else None
        self.keep_top_k = options.keep_top_k if options.keep_top_k >= 0 else None
        has_threshold = options.HasField("confidence_threshold")
        self.confidence_threshold = options.confidence_threshold if has_threshold else -np.inf
        self.results = result_files(options, self.warn)
        self.refine(remembers=self.results is not None)

    def state(self) -> Any:
        return self.results.state() if self.results else None

    def restore(self, state: Any) -> None:
        if self.results:
            self.results.restore(state or [])

    def _read_refinement(self, bottom: Blobs) -> None:
        """A fourth bottom is RefineDet's scores, or else the image, which SSD and OpenCV take."""
        options = self.param.detection_output_param
        self.least_objectness = np.float32(options.objectness_score)
        self.refine_bottoms = len(bottom) - 3
        if len(bottom) == 4 and not options.HasField("objectness_score"):
            shape = bottom[3].shape
            if not options.normalized_bbox or (len(shape) == 4 and shape[2:] != (1, 1)):
                self.refine_bottoms = 0
        self.require(
            options.normalized_bbox or not self.refine_bottoms,
            "has RefineDet's bottoms, which do not go with OpenCV's normalized_bbox: false",
        )
        self.refine(reads=3 + self.refine_bottoms)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        offsets, scores, priors = bottom[:3]
        has_rows = priors.num and priors.channels >= 1 + self.uses_variances
        self.require_shape(
            has_rows and len(priors.shape) >= 3 and priors.around(1)[2] % 4 == 0,
            "priors of 1 x 2 x 4 boxes",
            priors,
        )
        self.prior_count = count = priors.around(1)[2] // 4
        self.offset_count = self._offset_count(bottom)
        wanted = [
            (self.offset_count * self.sets, "offsets"),
            (self.classes, "scores (num_classes)"),
        ]
        wanted += [(2, "of RefineDet's scores"), (4 * self.sets, "of RefineDet's offsets")]
        for blob, (each, noun) in zip([offsets, scores, *bottom[3 : self.traits.reads]], wanted):
            self.require_shape(offsets.num == blob.num, "equal batch sizes", offsets, blob)
            text = f"{count * each} values an image, {each} {noun} for each of {count} priors"
            self.require_shape(blob.count == blob.num * count * each, text, blob)
        self.bounds = np.ones(4, np.float32)
        if self.clips_to_image:
            self.bounds[:] = (bottom[3].width - 1, bottom[3].height - 1) * 2
        top[0].reshape(1, 1, 1, 3 + self.offset_count)

    def _offset_count(self, bottom: Blobs) -> int:
        options = self.param.detection_output_param
        is_centred = self.code_type == PriorBoxParameter.CENTER_SIZE and self.uses_variances
        allows_more = is_centred and options.normalized_bbox and not self.refine_bottoms
        if options.HasField("use_polygon"):
            self.require(
                allows_more,
                "use_polygon needs code_type: CENTER_SIZE, and does not go with "
                "variance_encoded_in_target, normalized_bbox: false or RefineDet's bottoms",
            )
            return POLYGON if options.use_polygon else TILTED
        groups = bottom[0].num * self.prior_count * self.sets
        counts = OFFSET_COUNTS if allows_more else ()
        return next((each for each in counts if each * groups == bottom[0].count), BOX)

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        offsets, scores, priors, *refinement = bottoms
        priors = priors[0].reshape(priors.shape[1], self.prior_count, 4)
        found = [self._detect(priors, *image) for image in zip(offsets, scores, *refinement)]
        if self.results:
            self.results.add(found)
        return [boxes.detection_rows(found, 3 + self.offset_count)]

    def _detect(
        self,
        priors: np.ndarray,
        offsets: np.ndarray,
        scores: np.ndarray,
        objectness: np.ndarray | None = None,
        first_offsets: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return one image's rows, less their first column."""
        count = self.prior_count
        scores = scores.reshape(count, self.classes)
        if objectness is not None:
            scores = np.where(
                objectness.reshape(count, 2)[:, 1:] < self.least_objectness, 0, scores
            )
        labels, places = self._candidates(scores)
        limit = len(places)
        if self.keep_top_k is not None and self.keep_top_k < limit:
            # With the best of all classes first, suppression can stop as soon as it has enough.
            order, limit = boxes.best(scores[places, labels], limit), self.keep_top_k
            labels, places = labels[order], places[order]
        own = places, 0 if self.shares_location else labels
        priors = priors.take(places, axis=1)
        if first_offsets is not None:
            priors[0] = self._decode(first_offsets.reshape(count, self.sets, 4)[own], priors)
        offsets = offsets.reshape(count, self.sets, self.offset_count)[own]
        corners = self._decode(offsets[:, :4], priors)
        corners = corners.clip(0, self.bounds) if self.clips else corners
        kept = suppress(corners + self.far_edges, labels, self.nms_threshold, limit, self.eta)
        kept = kept[np.argsort(labels[kept], kind="stable")]
        columns = [labels[kept], scores[places[kept], labels[kept]], corners[kept]]
        if self.offset_count != BOX:
            columns += self._outline(offsets[kept, 4:], *priors[:2, kept])
        return np.column_stack(columns)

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
        # Column by column, NumPy's inner loops are long.
        offsets, corners = np.asfortranarray(offsets), np.asfortranarray(priors[0])
        corners = boxes.decode(offsets, corners + self.far_edges, self.code_type)
        is_centred = self.code_type == PriorBoxParameter.CENTER_SIZE
        return corners if is_centred else corners - self.far_edges

    def _outline(self, offsets: np.ndarray, priors: np.ndarray, variances: np.ndarray) -> Arrays:
        """Return the columns that TextBoxes++ adds to a row."""
        sizes = priors[:, 2:] - priors[:, :2]
        steps = sizes * variances[:, :2]
        if self.offset_count == POLYGON:
            return [priors[:, POLYGON_CORNERS] + offsets * np.tile(steps, 4)]
        points = np.tile(priors[:, :2] + sizes / 2, 2) + offsets[:, :4] * np.tile(steps, 2)
        return [points, sizes[:, 1] * np.exp(variances[:, 3] * offsets[:, 4])]
