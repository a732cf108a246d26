"""Converters of the layers that carry a state along a sequence."""

import numpy as np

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


@converts("Lstm")
def text_lstm(site: Site) -> str:
    layer = site.layer
    limit = layer.limit if layer.limit > 0 else None
    code = call("TextLSTM", layer.blobs[0].channels, layer.units, gradient_limit=limit)
    return site.run(code, "input.weight", "hidden.weight", "input.bias")


@converts("ContinuationIndicator")
def continuation_indicator(site: Site) -> str:
    markers = np.ones(site.node.top[0].shape, np.float32)
    markers[0] = 0
    return site.declare(call("Constant", *markers.shape), constants={"values": markers}) + "()"
