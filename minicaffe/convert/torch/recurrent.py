"""Converters of the layers that carry a state along a sequence."""

from minicaffe.convert.torch.code import call, unless
from minicaffe.convert.torch.site import Site, converts


@converts("LSTM", "RNN")
def recurrent(site: Site) -> str:
    layer = site.layer
    static = layer.blobs[2].channels if layer.has_static else None
    options = {"static": static, "expose_hidden": unless(bool(layer.exposed), False)}
    parts = ["input.weight", "input.bias", *["static.weight"] * layer.has_static, "hidden.weight"]
    code = call(layer.type, layer.blobs[0].channels, layer.units, **options)
    return site.run(code, *parts, "output.weight", "output.bias")


@converts("LSTMUnit")
def lstm_unit(site: Site) -> str:
    return call("lstm_unit", *site.bottom)
