"""Helpers of exported programs: Caffe's losses. Labels may be of any type and shape."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from minicaffe.convert.torch.helpers.basics import with_slope


def by_position(
    scores: Tensor, labels: Tensor, axis: int, ignore_label: int | None
) -> tuple[Tensor, Tensor]:
    """Return a row of scores and a label for each position that is not ignored."""
    rows = scores.movedim(axis, -1).reshape(-1, scores.shape[axis])
    labels = labels.reshape(len(rows)).long()
    if ignore_label is None:
        return rows, labels
    return rows[labels != ignore_label], labels[labels != ignore_label]


def normalised(costs: Tensor, normalization: str, batch: int, positions: int) -> Tensor:
    """Add up the costs of the valid positions, and divide."""
    counts = {"VALID": len(costs), "FULL": positions, "BATCH_SIZE": batch, "NONE": 1}
    return costs.sum() / max(counts[normalization], 1)


def softmax_loss(
    scores: Tensor,
    labels: Tensor,
    normalization: str,
    axis: int = 1,
    ignore_label: int | None = None,
) -> Tensor:
    rows, classes = by_position(scores, labels, axis, ignore_label)
    costs = -rows.log_softmax(1).gather(1, classes[:, None])
    costs = with_slope(costs.clamp(max=-math.log(torch.finfo(torch.float32).tiny)), costs)
    return normalised(costs, normalization, math.prod(scores.shape[:axis]), labels.numel())


def infogain_loss(
    scores: Tensor,
    labels: Tensor,
    gains: Tensor,
    normalization: str,
    axis: int = 1,
    ignore_label: int | None = None,
) -> Tensor:
    rows, classes = by_position(scores, labels, axis, ignore_label)
    costs = -rows.log_softmax(1)
    costs = with_slope(costs.clamp(max=-math.log(1e-20)), costs)
    costs = costs * gains.detach().reshape(-1, rows.shape[1]).index_select(0, classes)
    return normalised(costs, normalization, math.prod(scores.shape[:axis]), labels.numel())


def multinomial_logistic_loss(probabilities: Tensor, labels: Tensor) -> Tensor:
    chosen = probabilities[..., None].flatten(1).gather(1, labels.reshape(-1, 1).long())
    return -with_slope(chosen.clamp(min=1e-20), chosen).log().sum() / max(len(chosen), 1)


def sigmoid_cross_entropy_loss(
    scores: Tensor, targets: Tensor, normalization: str, ignore_label: int | None = None
) -> Tensor:
    targets = targets.detach().flatten().to(scores.dtype)
    costs = F.binary_cross_entropy_with_logits(scores.flatten(), targets, reduction="none")
    costs = costs if ignore_label is None else costs[targets != ignore_label]
    return normalised(costs, normalization, len(scores), scores.numel())


def euclidean_loss(a: Tensor, b: Tensor) -> Tensor:
    return (a - b.reshape(a.shape)).square().sum() / (2 * max(len(a), 1))


def hinge_loss(scores: Tensor, labels: Tensor, squared: bool = False) -> Tensor:
    rows = scores[..., None].flatten(1)
    signs = 2 * F.one_hot(labels.reshape(len(rows)).long(), rows.shape[1]) - 1
    margins = (1 - signs * rows).relu()
    return (margins.square() if squared else margins).sum() / max(len(rows), 1)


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
    costs = torch.where(similar.reshape(len(a)).long() != 0, squares, apart)
    return costs.sum() / (2 * max(len(a), 1))


def smooth_l1_loss(a: Tensor, b: Tensor, *weights: Tensor, knee: float) -> Tensor:
    """The first weights are for the differences, and the second for the costs."""
    inner, outer, *_ = (*(weight.detach().reshape(a.shape) for weight in weights), 1, 1)
    gaps = inner * (a - b.reshape(a.shape))
    costs = F.smooth_l1_loss(gaps, torch.zeros_like(gaps), reduction="none", beta=knee)
    return (outer * costs).sum() / max(len(a), 1)


def accuracies(
    scores: Tensor, labels: Tensor, k: int = 1, axis: int = 1, ignore_label: int | None = None
) -> tuple[Tensor, Tensor]:
    """Return the accuracy, and that of each class. Of equal scores the later class ranks first."""
    rows, labels = by_position(scores.detach(), labels, axis, ignore_label)
    own, classes = rows.gather(1, labels[:, None]), torch.arange(rows.shape[1], device=rows.device)
    beaten = (rows < own) | ((rows == own) & (classes <= labels[:, None]))
    hits = ((~beaten).sum(1) < k).to(rows.dtype)
    totals = rows.new_zeros(len(classes)).index_add(0, labels, hits)
    counts = labels.bincount(minlength=len(classes))
    return hits.sum() / max(len(hits), 1), totals / counts.clamp(min=1)
