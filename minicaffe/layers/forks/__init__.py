"""Layers that come from forks of Caffe."""

from minicaffe.layers.forks import (  # noqa: F401
    axpy,
    depthwise,
    detection_output,
    normalize,
    prior_box,
    rearrange,
    relu6,
    smooth_l1_loss,
)
