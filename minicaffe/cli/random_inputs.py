"""Makes up values for a net's inputs, for the commands that run it without data."""

import numpy as np

from minicaffe import seeding
from minicaffe.layers.data.input import MemoryData
from minicaffe.layers.forks.regions.proposal import Proposal
from minicaffe.layers.forks.regions.region_layer import RegionLayer
from minicaffe.net.net import Net


def feed_random_inputs(net: Net) -> None:
    """Give inputs values from 0 to 1, and labels the class 0, which every net has.

    Regions are 0 too, and a Proposal layer's images are as large as its maps cover.
    """
    random = seeding.generator()
    measured = {  # by memory, which a blob shares with the tops of its Split
        blob.values.memory
        for node in net.engine.nodes
        for index, blob in enumerate(node.bottom)
        if node.layer.type not in ("Split", "Embed") and (index != 1 or node.layer.has_gradient(1))
    }
    net.reshape()
    known: dict[object, np.ndarray | float] = {}
    for node in net.engine.nodes:
        if isinstance(node.layer, Proposal):
            known[node.bottom[2].values.memory] = node.layer.trial_sizes(node.bottom)
        elif isinstance(node.layer, RegionLayer):
            known[node.bottom[1].values.memory] = 0
    for blob in (net.blobs[name] for name in net.inputs):
        memory = blob.values.memory
        values = random.random(blob.shape, np.float32) if memory in measured else 0
        blob.data[...] = known.get(memory, values)
    for layer in net.layers:
        if isinstance(layer, MemoryData):
            layer.set_arrays(random.random(layer.shape, np.float32), np.zeros(layer.shape[0]))
