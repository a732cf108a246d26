import numpy as np

from tests.support.layer_cases import ROWS, Case, X
from tests.support.reference.table import around, reference

CASES = [
    Case("Normalize", "norm_param { across_spatial: false channel_shared: false }", [X]),
    Case("Normalize", "", [X]),
    Case("Normalize", "normalize_param {}", [ROWS]),
    Case("Normalize", "normalize_param { bp_norm: true }", [X], 2),
    Case("Normalize", 'normalize_param { normalize_type: "L1" bp_norm: true }', [X[:, :, 0]], 2),
    Case("Normalize", "", [ROWS], 2, true_gradient=False),
    Case("Normalize", "normalize_param { fix_gradient: true }", [ROWS], true_gradient=False),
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
