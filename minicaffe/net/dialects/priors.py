"""Tells which fork's PriorBox a net means, from the count of offsets that its priors must match.

TextBoxes and FaceBoxes lay out more boxes than SSD, and no field says so. That shows only when the
layer that uses the priors is wired, so the layers between are then reshaped.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from minicaffe.errors import ShapeError
from minicaffe.glog import logger
from minicaffe.layers.forks.detection.detection_output import OFFSET_COUNTS
from minicaffe.layers.forks.detection.prior_box import FACEBOXES, SSD, TEXTBOXES, PriorBox
from minicaffe.net.node import Node, reshape_from

_OPTIONS = {
    "DetectionOutput": "detection_output_param",
    "MultiBoxLoss": "multibox_loss_param",
    "MultiBoxFocalLoss": "multibox_loss_param",
}
_NAMES = {SSD: "SSD", TEXTBOXES: "TextBoxes", FACEBOXES: "FaceBoxes"}


class _Given(NamedTuple):
    """What a layer gets for each image."""

    offsets: int
    scores: int
    classes: int
    sets: int  # of offsets, for each prior

    def fits(self, priors: int) -> bool:
        counts = [priors * self.sets * each for each in OFFSET_COUNTS]
        return self.offsets in counts and self.scores == priors * self.classes


def choose_dialect(nodes: Sequence[Node], user: Node) -> None:
    """Make the PriorBox layers among `nodes` fit the next node, if it takes priors from them."""
    if not (given := _given(user)) or not (makers := _makers(nodes, user)):
        return
    allowed = [one for one in _NAMES if all(one in maker.dialects() for maker in makers)]
    present = {maker.dialect for maker in makers}
    if not allowed or present == set(allowed):
        return  # the fields leave no choice
    if len(present) == 1 and given.fits(_prior_count(user)):
        return
    counts = {one: count for one in allowed if (count := _try(one, makers, nodes, user))}
    fitting = [one for one, count in counts.items() if given.fits(count)]
    if len(fitting) == 1:
        _try(fitting[0], makers, nodes, user)
        logger.info(
            "%s: its priors are those of %s", user.layer.definition.describe(), _NAMES[fitting[0]]
        )
        return
    _try(max(present), makers, nodes, user)  # back, for a check that goes on
    if fitting:
        raise ShapeError(
            "its offsets fit the priors of both TextBoxes and FaceBoxes. Say which is meant in "
            "each prior_box_param, with dialect: TEXTBOXES or dialect: FACEBOXES."
        )
    if given.offsets != 4 * given.sets * _prior_count(user):  # else only num_classes is wrong
        made = ", ".join(f"{count} in {_NAMES[one]}" for one, count in counts.items())
        raise ShapeError(
            f"gets {given.offsets} offsets and {given.scores} scores an image, but needs "
            f"{4 * given.sets} offsets and {given.classes} scores (num_classes) for each prior, "
            f"and the count of priors is {made}"
        )


def _given(user: Node) -> _Given | None:
    if user.layer.type not in _OPTIONS or len(user.bottom) < 3:
        return None
    options = getattr(user.layer.param, _OPTIONS[user.layer.type])
    offsets, scores = (blob.shape for blob in user.bottom[:2])
    if not (options.num_classes and offsets and scores):
        return None  # the layer itself says what is wrong
    sets = 1 if options.share_location else options.num_classes
    return _Given(math.prod(offsets[1:]), math.prod(scores[1:]), options.num_classes, sets)


def _makers(nodes: Sequence[Node], user: Node) -> list[PriorBox]:
    wanted, found = {user.bottom[2]}, []
    for node in reversed(nodes):
        if wanted.intersection(node.top):
            wanted.difference_update(node.top)
            if isinstance(node.layer, PriorBox):
                found.append(node.layer)
            else:
                wanted.update(node.bottom)
        if not wanted:
            break
    return found


def _prior_count(user: Node) -> int:
    return math.prod(user.bottom[2].shape[2:]) // 4


def _try(dialect: int, makers: Sequence[PriorBox], nodes: Sequence[Node], user: Node) -> int:
    """Switch to a dialect and return the count of priors, or 0 if a layer that is wired objects."""
    for maker in makers:
        maker.follow(dialect)
    try:
        reshape_from(set(makers), nodes)
    except ShapeError:
        return 0
    return _prior_count(user)
