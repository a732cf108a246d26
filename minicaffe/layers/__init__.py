"""What each layer type means, a family to a module. Importing a module registers its types.

As in pycaffe, any other name with a capital, such as `layers.ReLU`, makes a layer of a NetSpec.
"""

from minicaffe.layers import (  # noqa: F401
    accuracy,
    activation,
    argmax,
    batch_norm,
    concat,
    convolution,
    data,
    dropout,
    eltwise,
    forks,
    gather,
    im2col,
    infogain_loss,
    inner_product,
    input,
    lrn,
    margin_losses,
    mvn,
    parameter,
    pooling,
    probability_losses,
    python,
    recurrent,
    reduction,
    reshape,
    scale,
    softmax,
    split,
    spp,
)
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.host import HostLayer
from minicaffe.layers.python import Layer

__all__ = ["BaseLayer", "HostLayer", "Layer"]
