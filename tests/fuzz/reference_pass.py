"""A whole net's passes in float64, by its layers' references."""

import numpy as np

import tests.support.forks  # noqa: F401 (it adds the forks' references)
from tests.fuzz.rounding import ROUNDING, nudged
from tests.support.reference import REFERENCES


def has_references(net):
    return all(layer.type in REFERENCES for layer in net.layers if layer.type != "Input")


class ReferencePass:
    """Notes a net's inputs and parameters now. Arrays have the keys of `Player`.

    With `random`, all that a layer reads is nudged, which shows what rounding can do to a result.
    """

    def __init__(self, net):
        self.net, self.nodes = net, [n for n in net.engine.nodes if n.layer.type != "Input"]
        self.inputs = {net.blobs[name]: net.blobs[name].data.astype(float) for name in net.inputs}
        self.params = {b: b.data.astype(float) for node in self.nodes for b in node.layer.blobs}

    def forward(self, random=None):
        def read(values):
            return nudged(values, random) if random else values.copy()

        # Blobs may share a memory, and a layer that works in place then changes them all.
        held = {blob.values.memory: values for blob, values in self.inputs.items()}
        self.shapes = {blob: values.shape for blob, values in self.inputs.items()}
        self.ways_back, found = [], {}
        for node in self.nodes:
            layer = node.layer
            bottoms = [read(held[b.values.memory].reshape(self.shapes[b])) for b in node.bottom]
            params = [read(self.params[blob]) for blob in layer.blobs]
            tops, backward = REFERENCES[layer.type](layer.param, bottoms, params)
            for blob, values in zip(node.top, map(np.asarray, tops), strict=True):
                held[blob.values.memory], self.shapes[blob] = values.astype(float), values.shape
            found.update((f"param/{layer.name}/{i}", values) for i, values in enumerate(params))
            self.ways_back.append(backward)
        for name, blob in self.net.blobs.items():
            found[f"data/{name}"] = held[blob.values.memory].reshape(self.shapes[blob])
        return found

    def note_gradients(self):
        blobs = [*(self.net.blobs[name] for name in self.net.outputs), *self.params]
        self.given = {blob.grads.memory: blob.diff.astype(float) for blob in blobs}

    def backward(self, random=None):
        """Go back from the gradients that were noted, through the latest `forward`."""

        def read(blob):
            shape = self.shapes[blob]
            gradient = held.get(blob.grads.memory, np.zeros(shape)).reshape(shape)
            return gradient * random.normal(1, ROUNDING, shape) if random else gradient

        held = dict(self.given)
        for node, backward in zip(self.nodes[::-1], self.ways_back[::-1]):
            if not backward and any(node.propagate_down):
                return {}  # its reference only goes forward
            found = backward(*map(read, node.top)) if backward else []
            held.update((blob.grads.memory, np.zeros(self.shapes[blob])) for blob in node.bottom)
            for blob, gradient in zip([*node.bottom, *node.layer.blobs], found):
                if gradient is not None:
                    so_far = held[blob.grads.memory]
                    held[blob.grads.memory] = so_far + np.reshape(gradient, so_far.shape)
        found = {f"diff/{name}": read(blob) for name, blob in self.net.blobs.items()}
        for name, blobs in self.net.params.items():
            for index, blob in enumerate(blobs):
                found[f"param_diff/{name}/{index}"] = held[blob.grads.memory]
        return found
