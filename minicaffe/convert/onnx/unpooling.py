"""The converter of Unpooling."""

import numpy as np

from minicaffe.convert.onnx.graph import Operand, Site, converts
from minicaffe.convert.onnx.pooling import unpooled


@converts("Unpooling")
def unpooling(site: Site) -> list[Operand]:
    if site.layer.has_places:
        return unpooled(site)
    rows, columns = (
        site.layer.spread(np.eye(size), axis) for axis, size in enumerate(site.x.sizes(2))
    )
    return [site.op("MatMul", rows.T, site.op("MatMul", site.x, columns))]
