"""SSD's loss. The scores stay on the device; the host matches and mines, one number a prior."""

from __future__ import annotations

import math

import numpy as np

from minicaffe.blob import Blob
from minicaffe.errors import DataError
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.detector_training.chooser import Chooser, MatchedImage
from minicaffe.layers.forks.detector_training.truth import ROW, Truth, read_truth, require_rows
from minicaffe.layers.losses.base import Loss, Normaliser
from minicaffe.layers.registry import register
from minicaffe.ops.map import Map, multiply
from minicaffe.ops.reduce import Reduce
from minicaffe.ops.softmax import softmax
from minicaffe.proto.caffe_pb2 import LossParameter
from minicaffe.proto.detector_training_pb2 import MultiBoxLossParameter as Options

_AT_TARGET = Reduce("number == target ? p : 0.0f")
_SIGMOID = Map("p = 1.0f / (1.0f + vexp(-x))")
_LOGISTIC_COST = Reduce(
    "vmax(x, 0.0f) + vlog(1.0f + vexp(-vabs(x))) - (number == target ? x : 0.0f)"
)
_GRADIENT = Map("dx = factor == 0.0f ? 0.0f : weight * factor * (number == target ? p - 1.0f : p)")
_TINY = np.finfo(np.float32).tiny
_NO_CLASS = -1


@register("MultiBoxLoss")
class MultiBoxLoss(Loss):
    """SSD's loss, on offsets, raw scores, priors and AnnotatedData's labels.

    Each pass matches the priors to the boxes and mines the negatives. It adds the location costs of
    the positives to the class costs of both, and by default divides by the number of positives. A
    bottom with `propagate_down: false` is left out of the value too.
    """

    bottoms = (4, 6)  # so that RefineDet's form is refused by name
    option_blocks: tuple[str, ...] = ("multibox_loss_param", "loss_param")
    # It follows the label blob's shape on every pass, outside the plan.
    traits = Loss.traits._replace(backward_reads=(), on_host=True, varies=True)
    predictions, head = 3, "DetectionOutput"

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.require(
            len(bottom) == 4,
            f"takes 4 bottoms (offsets, scores, priors and labels), but has {len(bottom)}. "
            "RefineDet's form, with the scores and offsets of a first stage, is not supported.",
        )
        self.options = options = self.param.multibox_loss_param
        self.classes, self.background = options.num_classes, options.background_label_id
        self.is_logistic = options.conf_loss_type == Options.LOGISTIC
        self.mines = options.mining_type != Options.NONE
        self._check_options()
        self.normalisation = Normaliser(self.param.loss_param).mode
        self.require(
            self.normalisation != LossParameter.PRE_FIXED, "cannot take normalization: PRE_FIXED"
        )
        counts_offsets, self.counts_scores = [*self.param.propagate_down, True, True][:2]
        self.location_weight = options.loc_weight * counts_offsets
        self.numbers, self.targets, self.measures, self.factors = (Blob() for _ in range(4))
        self.probabilities, self.slopes = Blob(), Blob()

    def _check_options(self) -> None:
        options = self.options
        self.require(self.classes, "needs a num_classes above 0")
        self.require(
            self.background < self.classes or self.is_logistic,
            f"background_label_id must be below num_classes, but is {self.background}",
        )
        self.require(
            self.classes == 2 or not options.map_object_to_agnostic,
            f"map_object_to_agnostic needs a num_classes of 2, not {self.classes}",
        )
        self.require(
            options.share_location or not self.mines,
            "mining needs share_location; without it, set mining_type: NONE",
        )
        self.require(
            not options.HasField("do_neg_mining") or options.do_neg_mining == self.mines,
            "do_neg_mining contradicts mining_type, which is "
            f"{Options.MiningType.Name(options.mining_type)}. Leave the first out.",
        )
        for name in ("overlap_threshold", "neg_overlap"):
            value = getattr(options, name)
            self.require(0 <= value <= 1, f"{name} must be from 0 to 1, but is {value:g}")
        self._require_not_negative(loc_weight=options.loc_weight)
        if options.mining_type == Options.MAX_NEGATIVE:
            self._require_not_negative(neg_pos_ratio=options.neg_pos_ratio)
        if options.mining_type == Options.HARD_EXAMPLE:
            self.require(options.sample_size > 0, "HARD_EXAMPLE needs a sample_size above 0")

    def _require_not_negative(self, **values: float) -> None:
        for name, value in values.items():
            self.require(0 <= value < math.inf, f"{name} must be 0 or more, but is {value:g}")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        offsets, scores, priors, labels = bottom
        has_rows = priors.num and priors.channels == 2 and len(priors.shape) >= 3
        self.require_shape(
            has_rows and priors.count and priors.around(1)[2] % 4 == 0,
            "priors of 1 x 2 x 4 boxes",
            priors,
        )
        images, count = offsets.num, priors.around(1)[2] // 4
        sets = 1 if self.options.share_location else self.classes
        for blob, each, noun in (
            (offsets, 4 * sets, "offsets"),
            (scores, self.classes, "scores (num_classes)"),
        ):
            wanted = f"{count * each} values an image, {each} {noun} for each of {count} priors"
            self.require_shape(blob.count == images * count * each, wanted, blob)
        require_rows(self, labels, "labels", ROW)
        self.slopes.reshape(images, count, sets, 4)
        self.probabilities.reshape(images, count, self.classes)
        for blob in (self.targets, self.measures, self.factors):
            blob.reshape(images, count, 1)
        if not self.numbers.count:
            self.numbers.reshape(self.classes)
            self.numbers.values.write(np.arange(self.classes))

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index < 2

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        shape = self.slopes.shape
        offsets = bottom[0].values.read().reshape(shape)
        chooser = Chooser(self.options, *bottom[2].values.read()[0].reshape(2, -1, 4))
        truth = self._read_truth(bottom[3].values.read(), shape[0])
        with np.errstate(all="ignore"):  # an untrained net's values may overflow, as on a device
            images = {
                image: chooser.match(truth.only(truth.images == image), offsets[image])
                for image in np.unique(truth.images)
            }
            measures = self._measure(bottom[1], images)
            counted = np.full(shape[:2], not self.mines)
            slopes, location_cost, positives = np.zeros(shape, np.float32), 0.0, 0
            for number, image in images.items():
                if self.mines:
                    ranked_by = self._plain_costs(measures[number])
                    counted[number, chooser.mine(image, ranked_by, offsets[number])] = True
                kept = counted[number, image.positives.priors]
                priors, classes, costs, own = (array[kept] for array in image.positives)
                slopes[number, priors, chooser.offset_set(classes)] = own
                location_cost += costs.sum(dtype=np.float64)
                positives += len(priors)
            counted &= self.counts_scores
            factors = np.zeros(shape[:2], np.float32)
            class_costs, factors[counted] = self.class_terms(measures[counted])
            total = class_costs.sum(dtype=np.float64) + self.location_weight * location_cost
            scale = 1 / max(self._divisor(positives), 1)
            slopes *= scale * self.location_weight
            top[0].values.send(np.array(total * scale))
        self.slopes.values.send(slopes)
        self.factors.values.send(factors * scale)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        weight = top[0].grads
        if propagate_down[0]:
            multiply(bottom[0].grads.reshape(*self.slopes.shape), self.slopes.values, weight)
        if propagate_down[1]:
            _GRADIENT(
                dx=bottom[1].grads.reshape(*self.probabilities.shape),
                p=self.probabilities.values,
                number=self.numbers.values,
                target=self.targets.values,
                factor=self.factors.values,
                weight=weight,
            )

    def class_terms(self, measures: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Return the priors' class costs, and the factors on their plain slopes."""
        return self._plain_costs(measures), 1.0

    def _plain_costs(self, measures: np.ndarray) -> np.ndarray:
        return measures if self.is_logistic else -np.log(np.maximum(measures, _TINY))

    def _divisor(self, positives: int) -> int:
        images, priors = self.slopes.shape[:2]
        divisors: dict[int, int] = {
            LossParameter.VALID: positives,
            LossParameter.FULL: images * priors,
            LossParameter.BATCH_SIZE: images,
        }
        return divisors.get(self.normalisation, 1)

    def _read_truth(self, labels: np.ndarray, images: int) -> Truth:
        truth = read_truth(labels, self.background)
        if (last := truth.images.max(initial=-1)) >= images:
            raise DataError(f"a label is for image {last}, but the batch has {images} image(s)")
        if self.options.map_object_to_agnostic:
            truth.classes[:] = (self.background + 1) % 2
        elif (last := truth.classes.max(initial=0)) >= self.classes:
            raise DataError(
                f"a box is of class {last}, but num_classes is {self.classes}, the background "
                "included. Is the database from another label map?"
            )
        return truth if self.options.use_difficult_gt else truth.only(~truth.difficult)

    def _measure(self, scores: Blob, images: dict[int, MatchedImage]) -> np.ndarray:
        """Return each prior's probability of its target class or, if logistic, its cost."""
        negative = _NO_CLASS if self.is_logistic and not self.mines else self.background
        targets = np.full(self.slopes.shape[:2], negative, np.float32)
        for number, image in images.items():
            targets[number, image.positives.priors] = image.positives.classes
        self.targets.values.send(targets)
        p, measures = self.probabilities.values, self.measures.values
        x = scores.values.reshape(*p.shape)
        if self.is_logistic:
            _SIGMOID(p=p, x=x)
            _LOGISTIC_COST(measures, x=x, number=self.numbers.values, target=self.targets.values)
        else:
            rows = (targets.size, self.classes, 1)
            softmax(p.reshape(*rows), x.reshape(*rows))
            _AT_TARGET(measures, p=p, number=self.numbers.values, target=self.targets.values)
        return measures.read()[..., 0]


@register("MultiBoxFocalLoss")
class MultiBoxFocalLoss(MultiBoxLoss):
    """MultiBoxLoss with FocalLoss's cost in place of SOFTMAX's. Mining ranks by the plain cost."""

    option_blocks = (*MultiBoxLoss.option_blocks, "focal_loss_param")

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        super().setup(bottom, top)
        self.alpha, self.gamma = (
            self.param.focal_loss_param.alpha,
            self.param.focal_loss_param.gamma,
        )
        self._require_not_negative(alpha=self.alpha, gamma=self.gamma)
        if self.is_logistic:
            self.warn("with conf_loss_type: LOGISTIC its cost is the plain one, and not focal")

    def class_terms(self, measures: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        costs, factor = super().class_terms(measures)
        if self.is_logistic:
            return costs, factor
        rest = np.maximum(1 - measures, 0)
        focus = self.alpha * rest**self.gamma
        steepness = np.where(rest > 0, self.gamma * measures * costs / rest, 0)
        return focus * costs, focus * (1 + steepness)
