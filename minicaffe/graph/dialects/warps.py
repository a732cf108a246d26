"""Tells the two layers called Warp apart: LiteFlowNet's is given the sum of a flow and a Grid."""

import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from minicaffe.errors import DefinitionError
from minicaffe.proto.caffe_pb2 import EltwiseParameter, LayerParameter
from minicaffe.proto.definition import LayerDefinition

_MAKE_FEATURES = ("Convolution", "Deconvolution", "Correlation", "Warp", "FlowWarp")
_TAKE_A_SIZE = ("AutoCrop", "Crop", "Downsample", "Interp", "Resample")  # from their second bottom


def settle_warps(layers: Sequence[LayerDefinition]) -> list[LayerDefinition]:
    """Return `layers` with `coordinates` set in each Warp whose field holds them."""
    if not any(layer.param.type == "Grid" for layer in layers):
        return list(layers)
    grids: dict[str, float] = {}  # how many times a Grid is added into each blob; NaN if unknown
    settled = []
    for layer in layers:
        param = layer.param
        shares = [grids.get(name, 0) for name in param.bottom]
        is_open = param.type == "Warp" and not param.flow_warp_param.HasField("coordinates")
        if is_open and len(shares) == 2 and shares[1]:
            if not math.isclose(shares[1], 1, rel_tol=1e-6):
                raise DefinitionError(
                    f"{layer.describe()}: its field comes from a Grid, but not by a plain sum, so "
                    "it may hold a flow, as in PWC-Net, or coordinates, as in LiteFlowNet. Add "
                    "flow_warp_param { coordinates: false } or { coordinates: true }."
                )
            layer = replace(layer, param=deepcopy(param))
            layer.param.flow_warp_param.coordinates = True
        grids.update(dict.fromkeys(param.top, _share_of_grid(param, shares)))
        settled.append(layer)
    return settled


def _share_of_grid(param: LayerParameter, shares: list[float]) -> float:
    if param.type == "Grid":
        return 1
    if param.type == "Split" or (
        param.type == "Eltwise" and param.eltwise_param.operation == EltwiseParameter.SUM
    ):
        factors = param.eltwise_param.coeff or [1] * len(shares)
        return sum(factor * share for factor, share in zip(factors, shares))
    if param.type in _TAKE_A_SIZE:
        shares = shares[:1]
    return math.nan if any(shares) and param.type not in _MAKE_FEATURES else 0
