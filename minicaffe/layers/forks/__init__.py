"""Layers that come from forks of Caffe."""

from minicaffe.layers.forks import (  # noqa: F401
    auto_crop,
    axpy,
    bn,
    depthwise,
    detection_output,
    normalize,
    prior_box,
    proposal,
    rearrange,
    relu6,
    resize,
    roi_pooling,
    smooth_l1_loss,
)
