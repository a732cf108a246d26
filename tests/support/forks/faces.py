from tests.support.layer_cases import Case, X

CASES = [
    Case("Normalize", "norm_param { across_spatial: false channel_shared: false }", [X]),
    Case("Normalize", "", [X]),
]
