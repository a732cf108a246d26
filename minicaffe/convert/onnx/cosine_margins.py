"""Converters of the layers that put a margin on a cosine in training, and copy in TEST."""

from minicaffe.convert.onnx.graph import Operand, Site, converts


@converts("CosinAddm", "LabelSpecificAdd")
def cosine_margin(site: Site) -> list[Operand]:
    site.require(not site.layer.training, "in the TRAIN phase")
    return [site.x, *(site.op("Identity", [site.layer.bias]) for _ in site.top[1:])]
