"""Helpers of exported programs: Caffe's losses. Labels may be of any type and shape.

They use `shape[0]`, because torch.jit.trace would keep what `len` gave it for every batch size.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from minicaffe.convert.torch.helpers.basics import with_slope


def by_position(
    scores: Tensor, labels: Tensor, axis: int, ignore_label: int | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Return each position's row of scores, its label or 0, and whether it is not ignored."""
    rows = scores.movedim(axis, -1).reshape(-1, scores.shape[axis])
    labels = labels.reshape(rows.shape[0]).long()
    valid = labels != (math.nan if ignore_label is None else ignore_label)
    return rows, labels * valid, valid


def normalised(costs: Tensor, valid: Tensor, batch: int, normalization: str) -> Tensor:
    """Add up the costs of the valid positions, and divide."""
    counts = {"VALID": valid.sum(), "FULL": valid.shape[0], "BATCH_SIZE": batch, "NONE": 1}
    return costs.where(valid, 0).sum() / torch.as_tensor(counts[normalization]).clamp(min=1)


def softmax_loss(
    scores: Tensor,
    labels: Tensor,
    normalization: str,
    axis: int = 1,
    ignore_label: int | None = None,
    class_weights: Sequence[float] | None = None,
    focus: tuple[float, float] | None = None,  # the focal loss's alpha and gamma
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the loss and, without gradients, the probabilities and each position's cost."""
    rows, classes, valid = by_position(scores, labels, axis, ignore_label)
    logs = rows.log_softmax(1).gather(1, classes[:, None])[:, 0]
    costs = -with_slope(logs.clamp(min=math.log(torch.finfo(torch.float32).tiny)), logs)
    if focus:
        costs = costs * focus[0] * (-logs.expm1()).clamp(min=1e-20) ** focus[1]
    if class_weights:
        costs = costs * costs.new_tensor(class_weights)[classes]
    loss = normalised(costs, valid, math.prod(scores.shape[:axis]), normalization)
    return loss, scores.detach().softmax(axis), (costs.detach() * valid).reshape(labels.shape)


def infogain_loss(
    scores: Tensor,
    labels: Tensor,
    gains: Tensor,
    normalization: str,
    axis: int = 1,
    ignore_label: int | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the loss and, without a gradient, the probabilities."""
    rows, classes, valid = by_position(scores, labels, axis, ignore_label)
    logs, gains = rows.log_softmax(1), gains.detach().reshape(-1, rows.shape[1])
    costs = -with_slope(logs.clamp(min=math.log(1e-20)), logs) * gains.index_select(0, classes)
    loss = normalised(costs.sum(1), valid, math.prod(scores.shape[:axis]), normalization)
    return loss, scores.detach().softmax(axis)


def multinomial_logistic_loss(probabilities: Tensor, labels: Tensor) -> Tensor:
    chosen = probabilities[..., None].flatten(1).gather(1, labels.reshape(-1, 1).long())
    return -with_slope(chosen.clamp(min=1e-20), chosen).log().sum() / max(chosen.shape[0], 1)


def sigmoid_cross_entropy_loss(
    scores: Tensor, targets: Tensor, normalization: str, ignore_label: int | None = None
) -> Tensor:
    targets = targets.detach().flatten().to(scores.dtype)
    costs = F.binary_cross_entropy_with_logits(scores.flatten(), targets, reduction="none")
    valid = targets != (math.nan if ignore_label is None else ignore_label)
    return normalised(costs, valid, scores.shape[0], normalization)


def euclidean_loss(a: Tensor, b: Tensor) -> Tensor:
    return (a - b.reshape(a.shape)).square().sum() / (2 * max(a.shape[0], 1))


def hinge_loss(scores: Tensor, labels: Tensor, squared: bool = False) -> Tensor:
    rows = scores[..., None].flatten(1)
    signs = 2 * F.one_hot(labels.reshape(rows.shape[0]).long(), rows.shape[1]) - 1
    margins = (1 - signs * rows).relu()
    return (margins.square() if squared else margins).sum() / max(rows.shape[0], 1)


def contrastive_loss(
    a: Tensor, b: Tensor, similar: Tensor, margin: float, legacy: bool = False
) -> Tensor:
    squares = (a - b.reshape(a.shape))[..., None].flatten(1).square().sum(1)
    if legacy:
        apart = (margin - squares).relu()
    else:
        distances = squares.detach().sqrt()
        gaps = (margin - distances).relu()
        apart = with_slope(gaps.square(), squares, -gaps / (distances + 1e-4))  # finite at 0
    costs = torch.where(similar.reshape(a.shape[0]).long() != 0, squares, apart)
    return costs.sum() / (2 * max(a.shape[0], 1))


def smooth_l1_loss(
    a: Tensor, b: Tensor, *weights: Tensor, knee: float, divisor: float | None = None
) -> tuple[Tensor, Tensor]:
    """Return the loss and, without a gradient, each position's cost.

    The first weights are for the differences, and the second for the costs. By default the divisor
    is the number of positions.
    """
    inner, outer, *_ = (*(weight.detach().reshape(a.shape) for weight in weights), 1, 1)
    gaps = inner * (a - b.reshape(a.shape))
    costs = outer * F.smooth_l1_loss(gaps, torch.zeros_like(gaps), reduction="none", beta=knee)
    costs = costs.reshape(a.shape + (1,) * (4 - a.dim())).sum(1, keepdim=True)
    return costs.sum() / max(costs.numel() if divisor is None else divisor, 1), costs.detach()


def dice_loss(scores: Tensor, targets: Tensor) -> Tensor:
    p, t = scores.sigmoid().flatten(), targets.detach().flatten()
    return 1 - (2 * (p * t).sum() + 1e-6) / ((p + t).sum() + 1e-6)


def triplet_loss(anchors: Tensor, positives: Tensor, negatives: Tensor, margin: float) -> Tensor:
    near, far = ((anchors - x.reshape(anchors.shape)).square() for x in (positives, negatives))
    excess = (near - far)[..., None].flatten(1).sum(1)
    return (excess + margin).relu().sum() / (2 * max(anchors.shape[0], 1))


def accuracies(
    scores: Tensor, labels: Tensor, k: int = 1, axis: int = 1, ignore_label: int | None = None
) -> tuple[Tensor, Tensor]:
    """Return the accuracy, and that of each class. Of equal scores the later class ranks first."""
    rows, labels, valid = by_position(scores.detach(), labels, axis, ignore_label)
    rows, labels = rows[valid], labels[valid]
    own, classes = rows.gather(1, labels[:, None]), torch.arange(rows.shape[1], device=rows.device)
    beaten = (rows < own) | ((rows == own) & (classes <= labels[:, None]))
    hits = ((~beaten).sum(1) < k).to(rows.dtype)
    totals = rows.new_zeros(len(classes)).index_add(0, labels, hits)
    counts = labels.bincount(minlength=len(classes))
    return hits.sum() / max(hits.shape[0], 1), totals / counts.clamp(min=1)
