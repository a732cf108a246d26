"""The losses and Accuracy. The gradient of a loss's first top is its weight."""

import numpy as np

from minicaffe.formats.blobs import read_binaryproto
from tests.support.reference.normalisers import probabilities
from tests.support.reference.table import around, reference


def _one_hot(labels, shape, options=None):
    """Spread labels over outer x classes x inner. An ignored one marks no class."""
    labels = labels.reshape(shape[0], 1, shape[2])
    return (labels == np.arange(shape[1])[:, None]) & _counted(labels, options)


def _counted(labels, options):
    if options is None or not options.HasField("ignore_label"):
        return np.ones(labels.shape, bool)
    return labels != options.ignore_label


def _divisor(options, labels, outer, default="VALID"):
    if options.HasField("normalization"):
        default = options.NormalizationMode.Name(options.normalization)
    elif options.HasField("normalize"):
        default = "VALID" if options.normalize else "BATCH_SIZE"
    valid = _counted(labels, options).sum()
    return max({"FULL": labels.size, "VALID": valid, "BATCH_SIZE": outer, "NONE": 1}[default], 1)


def _loss(value, *slopes, others=()):
    def backward(weight, *_):
        return [None if slope is None else weight * slope for slope in slopes]

    return [np.array(value), *others], backward


def _cross_entropy(layer, bottoms, axis, matrix, floor):
    scores, labels = bottoms[:2]
    p = probabilities(around(scores, axis), 1)
    gains = np.einsum("olp,lk->okp", _one_hot(labels, p.shape, layer.loss_param), matrix)
    gains = gains / _divisor(layer.loss_param, labels, len(p))
    return _loss(
        -(gains * np.log(np.maximum(p, floor))).sum(),
        (p * gains.sum(1, keepdims=True) - gains).reshape(scores.shape),
        *[None for _ in bottoms[1:]],
        others=[p.reshape(scores.shape) for _ in layer.top[1:]],
    )


@reference("InfogainLoss")
def infogain_loss(layer, bottoms, params):
    options = layer.infogain_loss_param
    matrix = bottoms[2] if len(bottoms) == 3 else read_binaryproto(options.source, "matrix")
    matrix = matrix.astype(float).reshape(bottoms[0].shape[options.axis], -1)
    return _cross_entropy(layer, bottoms, options.axis, matrix, 1e-20)


@reference("SoftmaxWithLoss")
def softmax_with_loss(layer, bottoms, params):
    axis = layer.softmax_param.axis
    return _cross_entropy(layer, bottoms, axis, np.eye(bottoms[0].shape[axis]), np.finfo("f").tiny)


@reference("MultinomialLogisticLoss")
def multinomial_logistic_loss(layer, bottoms, params):
    x, labels = bottoms
    p = np.maximum(x, 1e-20)
    chosen = _one_hot(labels, around(x, 1, x.ndim).shape).reshape(x.shape) / len(x)
    return _loss(-(chosen * np.log(p)).sum(), -chosen / p, None)


@reference("SigmoidCrossEntropyLoss")
def sigmoid_cross_entropy_loss(layer, bottoms, params):
    x, targets = bottoms[0], bottoms[1].reshape(bottoms[0].shape)
    shares = _counted(targets, layer.loss_param)
    shares = shares / _divisor(layer.loss_param, targets, len(x), "BATCH_SIZE")
    value = (shares * (np.logaddexp(0, x) - x * targets)).sum()
    return _loss(value, shares * ((1 + np.tanh(x / 2)) / 2 - targets), None)


@reference("EuclideanLoss")
def euclidean_loss(layer, bottoms, params):
    a, b = bottoms
    gap = a - b.reshape(a.shape)
    return _loss((gap**2).sum() / (2 * len(a)), gap / len(a), -gap.reshape(b.shape) / len(a))


@reference("HingeLoss")
def hinge_loss(layer, bottoms, params):
    options, (x, labels) = layer.hinge_loss_param, bottoms
    signs = 2 * _one_hot(labels, around(x, 1, x.ndim).shape).reshape(x.shape) - 1
    margins = np.maximum(1 - signs * x, 0)
    if options.norm == options.L1:
        return _loss(margins.sum() / len(x), -signs * (margins > 0) / len(x), None)
    return _loss((margins**2).sum() / len(x), -2 * signs * margins / len(x), None)


@reference("ContrastiveLoss")
def contrastive_loss(layer, bottoms, params):
    options, (a, b, similar) = layer.contrastive_loss_param, bottoms
    gap = a.reshape(len(a), -1) - b.reshape(len(a), -1)
    distances, similar = np.linalg.norm(gap, axis=1), np.trunc(similar.ravel()) != 0
    if options.legacy_version:
        terms = np.maximum(options.margin - distances**2, 0)
        pulls = -1.0 * (terms > 0)
    else:
        room = np.maximum(options.margin - distances, 0)
        terms, pulls = room**2, -room / (distances + 1e-4)
    da = np.where(similar, 1, pulls)[:, None] * gap / len(a)
    value = np.where(similar, distances**2, terms).mean() / 2
    return _loss(value, da.reshape(a.shape), -da.reshape(b.shape), None)


@reference("Accuracy")
def accuracy(layer, bottoms, params):
    options = layer.accuracy_param
    scores = around(bottoms[0], options.axis)
    chosen = _one_hot(bottoms[1], scores.shape, options)
    # A stable sort puts the later of equal classes higher.
    places = scores.argsort(1, kind="stable").argsort(1)
    hits = chosen & (places >= scores.shape[1] - options.top_k)
    tops = [hits.sum(axes) / np.maximum(chosen.sum(axes), 1) for axes in (None, (0, 2))]
    return [np.array(top) for top in tops[: len(layer.top)]], lambda *_: [None, None]
