import numpy as np

from tests.support.layer_cases import PIXELS, ROWS, Case, X, Z, labels
from tests.support.reference import losses
from tests.support.reference.table import reference

MASK = labels(2, *X.shape)
WEIGHTS = "weight_by_label_freqs: true class_weighting: [0.5, 2, 0, 3]"
FIXED = "loss_param { normalization: PRE_FIXED pre_fixed_normalizer: 6 }"

CASES = [
    Case("SmoothL1Loss", "", [X, Z]),
    Case("SmoothL1Loss", "smooth_l1_loss_param { sigma: 2 }", [X, Z, MASK, np.abs(X)]),
    Case("SmoothL1Loss", FIXED, [X, Z, MASK]),
    Case("SmoothL1Loss", "loss_param { normalization: VALID }", [X, Z]),
    Case("SmoothL1Loss", "", [X, Z, MASK], 2, true_gradient=False),
    Case("SmoothL1LossOHEM", "", [X, Z, MASK]),
    Case("SmoothL1LossOHEM", "loss_param { normalization: NONE }", [ROWS, -ROWS], 2, False),
    Case("SoftmaxWithLoss", f"loss_param {{ {WEIGHTS} ignore_label: 1 }}", [X, PIXELS]),
    Case("SoftmaxWithLoss", f"loss_param {{ {WEIGHTS} }}", [X, PIXELS], 3, False),
    Case("SoftmaxWithLossOHEM", "loss_param { ignore_label: 1 }", [X, PIXELS], 3, False),
    Case("FocalLoss", "", [ROWS, labels(5, 6)]),
    Case("FocalLoss", f"loss_param {{ {WEIGHTS} ignore_label: 1 }}", [X, PIXELS], 2, False),
    Case("FocalLoss", "focal_loss_param { alpha: 2 gamma: 0.5 axis: -1 }", [X, labels(7, 2, 4, 5)]),
    Case("FocalLoss", "softmax_param { axis: 2 }", [X, labels(5, 2, 4, 7)]),
    Case("DiceLoss", "", [X[:, :1, :2], MASK[:, 0, :2]]),
]


@reference("SmoothL1Loss")
@reference("SmoothL1LossOHEM")
def smooth_l1_loss(layer, bottoms, params):
    a, b, inner, outer = [*bottoms, 1, 1][:4]
    gap, steepness = inner * (a - b), layer.smooth_l1_loss_param.sigma**2
    is_near = np.abs(gap) < 1 / steepness
    costs = outer * np.where(is_near, steepness * gap**2 / 2, np.abs(gap) - 0.5 / steepness)
    options, divisor = layer.loss_param, len(a)
    if layer.type.endswith("OHEM") or len(layer.top) == 2 or layer.HasField("loss_param"):
        divisors = {options.NONE: 1, options.PRE_FIXED: options.pre_fixed_normalizer}
        divisor = divisors.get(options.normalization, a[:, 0].size)
    da = outer * inner * np.where(is_near, steepness * gap, np.sign(gap)) / divisor
    each = costs.sum(1).reshape(len(a), 1, *(*a.shape, 1, 1)[2:4])
    tops = [np.array(costs.sum() / divisor), each][: len(layer.top)]
    return tops, lambda weight, *_: [weight * da, -weight * da, None, None][: len(bottoms)]


def _weighted_softmax_loss(layer, bottoms, axis, cost):
    """`cost(q)` returns a position's cost and its derivative, at the label's probability q."""
    (x, numbers), options = bottoms, layer.loss_param
    powers = np.exp(np.moveaxis(x, axis, -1))
    p = powers / powers.sum(-1, keepdims=True)
    marks = numbers.reshape(*p.shape[:-1], 1) == np.arange(p.shape[-1])
    counted = np.ones(p.shape[:-1], bool)
    if options.HasField("ignore_label"):
        counted = numbers.reshape(counted.shape) != options.ignore_label
    weights = counted * (marks @ options.class_weighting if options.weight_by_label_freqs else 1)
    q = (p * marks).sum(-1)
    costs, slopes = (weights * part for part in cost(q))
    dx = np.moveaxis((slopes * q)[..., None] * (marks - p), -1, axis) / counted.sum()
    tops = [np.array(costs.sum() / counted.sum()), np.moveaxis(p, -1, axis)]
    tops.append(costs.reshape(numbers.shape))
    return tops[: len(layer.top)], lambda weight, *_: [weight * dx, None]


@reference("SoftmaxWithLoss")
@reference("SoftmaxWithLossOHEM")
def softmax_with_loss(layer, bottoms, params):
    if len(layer.top) < 3 and not layer.loss_param.weight_by_label_freqs:
        return losses.softmax_with_loss(layer, bottoms, params)
    axis = layer.softmax_param.axis
    return _weighted_softmax_loss(layer, bottoms, axis, lambda q: (-np.log(q), -1 / q))


@reference("FocalLoss")
def focal_loss(layer, bottoms, params):
    options = layer.focal_loss_param
    alpha, gamma = options.alpha, options.gamma

    def cost(q):
        slope = gamma * (1 - q) ** (gamma - 1) * np.log(q) - (1 - q) ** gamma / q
        return -alpha * (1 - q) ** gamma * np.log(q), alpha * slope

    axis = (options if options.HasField("axis") else layer.softmax_param).axis
    return _weighted_softmax_loss(layer, bottoms, axis, cost)


@reference("DiceLoss")
def dice_loss(layer, bottoms, params):
    p, targets = (1 + np.tanh(bottoms[0] / 2)) / 2, bottoms[1].reshape(bottoms[0].shape)
    above, below = 2 * (p * targets).sum() + 1e-6, p.sum() + targets.sum() + 1e-6
    dx = p * (1 - p) * (above - 2 * targets * below) / below**2
    return [np.array(1 - above / below)], lambda weight: [weight * dx, None]
