import numpy as np

from tests.support.layer_cases import Case, X

CASES = [
    Case("Upsample", "upsample_param { scale: 2 }", [X]),
    Case("Interp", "interp_param { zoom_factor: 3 }", [X]),
    Case("Interp", "interp_param { height: 3 width: 11 }", [X]),
    Case("Upsample", "upsample_param { scale: 2 }", [X, np.arange(35).reshape(5, 7) * 4 + 0 * X]),
]
