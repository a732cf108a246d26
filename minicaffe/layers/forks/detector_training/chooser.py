"""Which priors count in SSD's loss: the positives by matching, and the negatives by mining."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minicaffe.layers.forks.detection import boxes
from minicaffe.layers.forks.detector_training import matching
from minicaffe.layers.forks.detector_training.truth import Truth
from minicaffe.ops.forks.suppress import suppress
from minicaffe.proto.detector_training_pb2 import MultiBoxLossParameter as Options

_LEAST_AREA = 1e-5  # of a box that suppression keeps


class Positives(NamedTuple):
    """Matched priors of one image, with an entry for each in every array."""

    priors: np.ndarray
    classes: np.ndarray
    costs: np.ndarray  # of the location
    slopes: np.ndarray


class MatchedImage(NamedTuple):
    positives: Positives
    matches: np.ndarray  # for each prior, as `matching.match` returns them
    overlaps: np.ndarray


class Chooser:
    """Takes one image at a time. Its `offsets` are priors x sets x 4, with one set if shared."""

    def __init__(self, options: Options, priors: np.ndarray, variances: np.ndarray) -> None:
        self.options, self.priors, self.variances = options, priors, variances

    def offset_set(self, classes: np.ndarray) -> np.ndarray | int:
        return 0 if self.options.share_location else classes

    def _decode(self, offsets: np.ndarray) -> np.ndarray:
        scaled = offsets if self.options.encode_variance_in_target else offsets * self.variances
        return boxes.decode(scaled, self.priors, self.options.code_type)

    def _contests(self, truth: Truth, offsets: np.ndarray) -> Iterator[tuple[Truth, np.ndarray]]:
        """Yield the boxes that are matched together, with their candidates."""
        if self.options.use_prior_for_matching:
            yield truth, self.priors
        elif self.options.share_location:
            yield truth, self._decode(offsets[:, 0])
        else:
            for number in np.unique(truth.classes):
                yield truth.only(truth.classes == number), self._decode(offsets[:, number])

    def match(self, truth: Truth, offsets: np.ndarray) -> MatchedImage:
        options, found = self.options, []
        threshold = (
            math.inf if options.match_type == Options.BIPARTITE else options.overlap_threshold
        )
        for some, candidates in self._contests(truth, offsets):
            matches, overlaps = matching.match(
                some.corners, candidates, threshold, options.ignore_cross_boundary_bbox
            )
            priors = np.flatnonzero(matches >= 0)
            wanted = some.only(matches[priors])
            codes = matching.encode(wanted.corners, self.priors[priors], options.code_type)
            predicted = offsets[priors, self.offset_set(wanted.classes)]
            if options.encode_variance_in_target:
                gaps = (predicted - codes) / self.variances[priors]
            else:
                gaps = predicted - codes / self.variances[priors]
            if options.bp_inside:
                gaps[matching.is_outside(candidates[priors])] = 0
            slopes = gaps if options.loc_loss_type == Options.L2 else gaps.clip(-1, 1)
            costs = (slopes * (gaps - slopes / 2)).sum(axis=1)
            found.append((priors, wanted.classes, costs, slopes))
        # Only mining reads the last two, and it has a single contest.
        return MatchedImage(Positives(*map(np.concatenate, zip(*found))), matches, overlaps)

    def mine(self, image: MatchedImage, costs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return the priors that count, positive and negative, given each one's class cost."""
        options, positives = self.options, image.positives
        if options.mining_type == Options.HARD_EXAMPLE:
            costs = costs + np.bincount(positives.priors, positives.costs, len(costs))
            taken = self._costliest(np.arange(len(costs)), costs, options.sample_size, offsets)
            return taken[image.matches[taken] != matching.IGNORED]
        is_far = image.overlaps < np.float32(options.neg_overlap)
        eligible = np.flatnonzero(is_far & (image.matches == matching.UNMATCHED))
        wanted = float(np.float32(len(positives.priors) * options.neg_pos_ratio))  # SSD's rounding
        count = int(min(wanted, len(eligible)))
        return np.concatenate([positives.priors, self._costliest(eligible, costs, count, offsets)])

    def _costliest(
        self, priors: np.ndarray, costs: np.ndarray, count: int, offsets: np.ndarray
    ) -> np.ndarray:
        costs = costs[priors]
        costs[np.isnan(costs)] = np.inf  # so that the loss shows them
        nms = self.options.nms_param
        if not (self.options.HasField("nms_param") and nms.nms_threshold > 0 and count):
            return priors[boxes.best(costs, count)]
        has_limit = nms.HasField("top_k") and nms.top_k >= 0
        priors = priors[boxes.best(costs, nms.top_k if has_limit else len(priors))]
        corners = self.priors if self.options.use_prior_for_nms else self._decode(offsets[:, 0])
        priors = priors[boxes.areas(corners[priors]) >= _LEAST_AREA]
        return priors[suppress(corners[priors], np.zeros(len(priors)), nms.nms_threshold, count)]
