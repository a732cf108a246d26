"""AutoCrop: the first Crop layer, which has no settings."""

from minicaffe.layers.concat import Crop
from minicaffe.layers.registry import register


@register("AutoCrop")
class AutoCrop(Crop):
    """A Crop whose offsets follow from the strides, kernels and pads that made its two bottoms.

    It is the old syntax's `CROP`, and what the forks of HED, FCN and CRF-as-RNN call "Crop".
    """
