"""What each layer type means, a family to a module. Importing a module registers its types."""

from minicaffe.layers import (  # noqa: F401
    accuracy,
    activation,
    batch_norm,
    concat,
    convolution,
    dropout,
    eltwise,
    infogain_loss,
    inner_product,
    input,
    lrn,
    margin_losses,
    pooling,
    probability_losses,
    reduction,
    reshape,
    scale,
    softmax,
    split,
)
