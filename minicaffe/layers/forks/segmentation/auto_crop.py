"""AutoCrop: the first Crop layer, which has no settings."""

from minicaffe.layers.registry import register
from minicaffe.layers.shapes.concat import Crop


@register("AutoCrop")
class AutoCrop(Crop):
    """A Crop whose offsets follow from the strides, kernels and pads that made its two bottoms.

    It is the old syntax's `CROP`, and what the forks of HED, FCN and CRF-as-RNN call "Crop".
    """
