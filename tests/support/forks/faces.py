import numpy as np

from tests.support.layer_cases import ROWS, Case, X, labels
from tests.support.nets import normal
from tests.support.reference import weighted
from tests.support.reference.table import around, reference

PEOPLE = [0, 3, 3, 1, 3, 0]
COSINES = np.tanh(ROWS)
COSINES[range(6), PEOPLE] = [0.9, 0.5, 0.2, -0.3, -0.7, -0.95]
ANNEALING = "base: 3 gamma: 0.5 power: 2 iteration: 1"
BIAS_SCHEDULE = "bias_base: -0.1 bias_gamma: 0.1 bias_power: -1 bias_min: -0.4 iteration: 2"


def margin(kind, options, bottoms=(ROWS, PEOPLE), tops=1):
    is_large = kind == "LargeMarginInnerProduct"
    block = f"{'large' * is_large}margin_inner_product_param {{ num_output: 4 {options} }}"
    return Case(kind, block, list(bottoms), tops, true_gradient=is_large)


CASES = [
    Case("Normalize", "norm_param { across_spatial: false channel_shared: false }", [X]),
    Case("Normalize", "", [X]),
    Case("Normalize", "normalize_param {}", [ROWS]),
    Case("Normalize", "normalize_param { bp_norm: true }", [X], 2),
    Case("Normalize", 'normalize_param { normalize_type: "L1" bp_norm: true }', [X[:, :, 0]], 2),
    Case("Normalize", "", [ROWS], 2, true_gradient=False),
    Case("Normalize", "normalize_param { fix_gradient: true }", [ROWS], true_gradient=False),
    Case("InnerProduct", "inner_product_param { num_output: 3 normalize: true }", [X], 1, False),
    Case("CenterLoss", "center_loss_param { num_output: 5 }", [ROWS, PEOPLE], 1, False),
    Case(
        "CenterLoss", "center_loss_param { num_output: 3 axis: 2 }", [X, labels(3, 2, 4)], 1, False
    ),
    Case("TripletLoss", "", [normal(6, 5, 1, 1, seed=seed) for seed in range(3)]),
    Case("CosinAddm", "", [COSINES, PEOPLE]),
    Case("LabelSpecificAdd", "label_specific_add_param { bias: -0.35 }", [COSINES, PEOPLE]),
    Case(
        "LabelSpecificAdd", f"label_specific_add_param {{ {BIAS_SCHEDULE} }}", [COSINES, PEOPLE], 2
    ),
    *(
        case
        for kind in ("MarginInnerProduct", "LargeMarginInnerProduct")
        for case in (
            margin(kind, "", [X, [2, 2]]),
            margin(kind, f"type: DOUBLE {ANNEALING}", tops=2),
            margin(kind, "type: TRIPLE base: 0 lambda_min: 0.5"),
            margin(kind, "type: QUADRUPLE base: 0", [normal(20, 2), labels(4, 20)]),
        )
    ),
]


@reference("Normalize")
def normalize(layer, bottoms, params):
    if not params:
        return _unit_norm(layer, *bottoms)
    options, x, scale = layer.norm_param, around(bottoms[0], 1), params[0].reshape(-1, 1)
    axes = (1, 2) if options.across_spatial else 1
    norms = np.sqrt((x**2).sum(axes, keepdims=True) + options.eps)
    unit = x / norms

    def backward(dy):
        dy = dy.reshape(x.shape)
        dx = (dy * scale - unit * (dy * scale * unit).sum(axes, keepdims=True)) / norms
        dscale = (dy * unit).sum(None if options.channel_shared else (0, 2))
        return [dx.reshape(bottoms[0].shape), dscale]

    return [(unit * scale).reshape(bottoms[0].shape)], backward


def _unit_norm(layer, bottom):
    options, x = layer.normalize_param, bottom.reshape(*bottom.shape, *[1] * (4 - bottom.ndim))
    if options.normalize_type == "L1":
        norms, slopes = np.abs(x).sum(1, keepdims=True) + 1e-6, np.sign(x)
    else:
        norms = np.sqrt((x**2).sum(1, keepdims=True) + 1e-6)
        slopes = x / norms

    def backward(dy, dnorms=0):
        dx = dy - slopes * (dy * x / norms).sum(1, keepdims=True)
        dx = (dx if options.fix_gradient else dx / norms) + options.bp_norm * dnorms * slopes
        return [dx.reshape(bottom.shape)]

    return [x / norms, norms][: len(layer.top)], backward


@reference("InnerProduct")
def inner_product(layer, bottoms, params):
    if layer.inner_product_param.normalize:
        params[0] /= np.sqrt((params[0] ** 2).sum(1, keepdims=True) + 1e-6)
    return weighted.inner_product(layer, bottoms, params)


def _marks(people, classes):
    return people.reshape(-1, 1) == np.arange(classes)


@reference("CenterLoss")
def center_loss(layer, bottoms, params):
    (centres,), marks = params, _marks(bottoms[1], len(params[0]))
    x = bottoms[0].reshape(len(marks), -1)
    gaps = x - marks @ centres
    pulls = [(c - x[own]).sum(0) / (1 + own.sum()) for c, own in zip(centres, marks.T)]
    dx = gaps.reshape(bottoms[0].shape) / len(x)
    return [np.array((gaps**2).sum() / (2 * len(x)))], lambda w: [w * dx, None, np.array(pulls)]


@reference("TripletLoss")
def triplet_loss(layer, bottoms, params):
    a, p, n = bottoms
    axes = tuple(range(1, a.ndim))
    near, far = (((a - other) ** 2).sum(axes, keepdims=True) for other in (p, n))
    hinges = np.maximum(layer.triplet_loss_param.margin + near - far, 0)
    slopes = [(hinges > 0) * gap / len(a) for gap in (n - p, p - a, a - n)]
    return [np.array(hinges.mean() / 2)], lambda weight: [weight * slope for slope in slopes]


@reference("CosinAddm")
def cosin_add_m(layer, bottoms, params):
    (x, people), m = bottoms, layer.cosin_add_m_param.m
    marks, angles = _marks(people, x.shape[1]), np.arccos(x)
    turns = angles + m < np.pi
    y = np.where(marks, np.where(turns, np.cos(angles + m), x - m * np.sin(m)), x)
    slopes = np.where(marks & turns, np.sin(angles + m) / np.sin(angles), 1)
    return [y], lambda dy: [dy * slopes, None]


@reference("LabelSpecificAdd")
def label_specific_add(layer, bottoms, params):
    (x, people), options = bottoms, layer.label_specific_add_param
    bias = options.bias
    if options.HasField("bias_base"):
        change = (1 + options.bias_gamma * options.iteration) ** options.bias_power - 1
        bias = np.clip(options.bias_base + change, options.bias_min, options.bias_max)
    y = x + bias * (_marks(people, x.shape[1]) & (x > -bias))
    return [y, np.array([bias])][: len(layer.top)], lambda dy, *_: [dy, None]


@reference("MarginInnerProduct")
@reference("LargeMarginInnerProduct")
def margin_inner_product(layer, bottoms, params):
    """In angles, where the layer works in polynomials of the cosine."""
    is_large = layer.type == "LargeMarginInnerProduct"
    options = (
        layer.largemargin_inner_product_param if is_large else layer.margin_inner_product_param
    )
    m, t, (weights,) = options.type + 1, options.iteration + 1, params
    mix = max(options.lambda_min, options.base * (1 + options.gamma * t) ** -options.power)
    if not is_large:
        weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    marks = _marks(bottoms[1], len(weights))
    x, v = bottoms[0].reshape(len(marks), -1), marks @ weights
    x_length, v_length = (np.linalg.norm(rows, axis=1, keepdims=True) for rows in (x, v))
    products = (x * v).sum(1, keepdims=True)
    angles = np.arccos(products / (x_length * v_length))
    k = np.floor(m * angles / np.pi)
    psi = (-1) ** k * np.cos(m * angles) - 2 * k
    y = np.where(marks, (mix * products + x_length * v_length * psi) / (1 + mix), x @ weights.T)

    def backward(dy, *_):
        own, others = (dy * marks).sum(1, keepdims=True) / (1 + mix), dy * ~marks
        a = (-1) ** k * m * np.sin(m * angles) / np.sin(angles)
        rest = psi - np.cos(angles) * a
        b = rest * v_length / x_length
        dv = own * ((mix + a) * x + rest * x_length / v_length * v)
        size = np.hypot(a, b) if m > 1 and not is_large else 1
        dx = others @ weights + own * ((mix + a / size) * v + b / size * x)
        dw = others.T @ x + marks.T @ dv if is_large else dy.T @ x
        return [dx.reshape(bottoms[0].shape), None, dw]

    return [y, np.array([mix])][: len(layer.top)], backward
