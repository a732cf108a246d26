from tests.support.layer_cases import Case, X, Z

CASES = [
    Case("SmoothL1Loss", "", [X, Z]),
]
