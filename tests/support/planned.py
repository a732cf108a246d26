"""Nets that a plan can do much with, and what a pass of one costs."""

from minicaffe.device import current
from tests.support.compare import randomise_params
from tests.support.nets import (
    convolution,
    input_layer,
    layer,
    make_net,
    normal,
    unplanned,
)

X = normal(2, 3, 6, 7)
STEM = input_layer("x", X.shape) + convolution("x", "a", "num_output: 16 kernel_size: 3 pad: 1")


def pointwise(bottom, top):
    return convolution(bottom, top, "num_output: 16 kernel_size: 1")


def normalised(blob, activation="ReLU"):
    affine = layer("Scale", blob, blob, "scale_param { bias_term: true }")
    return layer("BatchNorm", blob, blob) + affine + layer(activation, blob, blob)


NETS = {
    "residual": STEM
    + normalised("a")
    + pointwise("a", "b")
    + layer("BatchNorm", "b", "c")
    + layer("Eltwise", "a c", "d")
    + layer("ELU", "d", "out"),
    "separable": STEM
    + convolution("a", "b", "num_output: 16 group: 16 kernel_size: 3 pad: 1")
    + normalised("b", "ReLU6")
    + pointwise("b", "out")
    + normalised("out", "PReLU"),
    "dense": STEM
    + pointwise("a", "b")
    + layer("Concat", "a b", "c")
    + layer("BatchNorm", "c", "d")
    + layer("ReLU", "d", "d")
    + pointwise("d", "e")
    + layer("Concat", "c e", "f")
    + pointwise("f", "out"),
    "shuffle": STEM
    + layer("ShuffleChannel", "a", "b", "shuffle_channel_param { group: 2 }")
    + pointwise("b", "c")
    + layer("Slice", "c", "d", 'top: "rest"')
    + 'layer { name: "silence" type: "Silence" bottom: "rest" }'
    + layer("Dropout", "d", "e")
    + pointwise("e", "out"),
    "heads": STEM
    + "".join(
        pointwise("a", f"head{i}")
        + layer("Permute", f"head{i}", f"turned{i}", "permute_param { order: [0, 2, 3, 1] }")
        + layer("Flatten", f"turned{i}", f"flat{i}")
        for i in range(2)
    )
    + layer("Concat", "flat0 flat1", "out"),
}
RESIDUAL = NETS["residual"]


def pair(text=RESIDUAL, **options):
    return randomise_params(make_net(text, **options)), unplanned(randomise_params(make_net(text)))


def cost(work, warm_ups=0):
    for _ in range(warm_ups):
        work()
    current().finish()
    before = current().counts.copy()
    work()
    counts = current().counts - before
    del counts["flushes"]  # which only a GPU needs
    return counts


def at_size(net, *shape):
    net.blobs["x"].reshape(shape)
    return net.forward(x=normal(*shape))
