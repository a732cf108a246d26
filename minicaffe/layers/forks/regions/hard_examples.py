"""BoxAnnotatorOHEM: R-FCN's online mining of hard examples."""

import numpy as np

from minicaffe.layers.base import Blobs
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.layers.registry import register
from minicaffe.plan.traits import Traits


@register("BoxAnnotatorOHEM")
class BoxAnnotatorOHEM(HostLayer):
    """Keeps the labels and box weights of each image's `roi_per_img` costliest regions.

    Bottoms: regions, costs, labels and box weights. The other regions get `ignore_label` and
    weights of 0. Among equal costs the earlier region is kept.
    """

    bottoms, tops = (4, 4), (2, 2)
    option_blocks = ("box_annotator_ohem_param",)
    traits = Traits(smooth_tops=0, on_host=True)
    is_discrete = True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = self.param.box_annotator_ohem_param
        self.require(self.options.roi_per_img, "needs a roi_per_img above 0")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        rois, _, labels, weights = bottom
        count, places = rois.num, (rois.height, rois.width)
        for blob, channels in zip(bottom, (5, 1, 1, weights.channels)):
            self.require_shape(
                (blob.num, blob.channels, blob.height, blob.width) == (count, channels, *places)
                and len(blob.shape) <= 4,
                "5 values, a cost, a label and box weights for each region",
                *bottom,
            )
        for blob, like in zip(top, (labels, weights)):
            blob.reshape(count, like.channels, *places)
        self.shape = top[1].shape

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        count, _, *places = self.shape
        rois, costs, labels, weights = bottoms
        images = rois.reshape(count, 5, *places)[:, 0].ravel()
        order = np.lexsort((-costs.ravel(), images))
        ranks = np.empty_like(order)  # within each image
        ranks[order] = np.arange(len(order)) - np.searchsorted(images[order], images[order])
        is_hard = (ranks < self.options.roi_per_img).reshape(count, 1, *places)
        return (
            np.where(is_hard, labels.reshape(is_hard.shape), self.options.ignore_label),
            np.where(is_hard, weights.reshape(self.shape), 0),
        )
