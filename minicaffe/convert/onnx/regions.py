"""Converters of the layers that work on regions."""

import math

from minicaffe.convert.onnx.graph import Operand, Site, converts


@converts("ROIPooling")
def roi_pooling(site: Site) -> list[Operand]:
    site.require(math.prod(site.bottom[1].shape[1:]) == 5, "unless regions have 5 values each")
    options = {"pooled_shape": site.layer.grid, "spatial_scale": float(site.layer.scale)}
    return [site.op("MaxRoiPool", site.x, site.reshape(site.bottom[1], -1, 5), **options)]
