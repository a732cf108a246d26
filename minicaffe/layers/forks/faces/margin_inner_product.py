"""MarginInnerProduct and LargeMarginInnerProduct, which multiply the labelled class's angle."""

from minicaffe.device import View, scratch
from minicaffe.layers.base import Blobs, Flags
from minicaffe.layers.forks.faces.annealing import Annealed
from minicaffe.layers.inner_product import InnerProduct
from minicaffe.layers.losses.base import labels_for_rows, require_finite
from minicaffe.layers.registry import register
from minicaffe.ops.forks.angular_margin import Margin, angular_margin
from minicaffe.ops.gather import add_to_rows, gather_rows
from minicaffe.ops.map import Map, assign
from minicaffe.plan.traits import Traits

_ADD_MARGIN = Map("d += own * (cross * other + along * same)")


@register("LargeMarginInnerProduct")
class LargeMarginInnerProduct(Annealed, InnerProduct):
    """L-Softmax's InnerProduct, without a bias. Bottoms: features and labels.

    The labelled class scores as if its angle were 1 to 4 times as large, by `type`. That is mixed
    with lambda parts of the plain score, where lambda is `base` (1 + `gamma` t)^-`power`, and at
    least `lambda_min`. t counts the forward passes from `iteration` on, and snapshots keep it.
    A second top gets lambda.
    """

    bottoms, tops = (2, 2), (1, 2)
    option_blocks = ("largemargin_inner_product_param",)
    traits = Traits(random=True, remembers=True)
    _EPSILON, _TRUE_GRADIENT = 1e-9, True

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        self.options = options = getattr(self.param, self.option_blocks[0])
        require_finite(self, options, "base", "gamma", "power", "lambda_min")
        self.require(options.lambda_min >= 0, "lambda_min cannot be negative")
        self.require(options.iteration >= 0, "iteration cannot be negative")
        self.add_weights(bottom[0], options)
        self.passes = options.iteration

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        super().reshape(bottom, top)
        self.labels = labels_for_rows(self, bottom, self.rows, self.outputs)
        self.own_rows = View.zeros(self.rows, self.inputs)  # the weights of each sample's class
        self.slopes = View.zeros(3, self.rows, 1)
        for blob in top[1:]:
            blob.reshape(1)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        options, labels = self.options, self.labels
        self.passes += 1
        lambda_ = max(options.lambda_min, options.base * self.growth(options.gamma, -options.power))
        factor = options.type + 1
        unit_slopes = factor > 1 and not self._TRUE_GRADIENT
        margin = Margin(factor, 1 / (1 + lambda_), self._EPSILON, unit_slopes)

        labels.check(bottom[1].values)
        super().forward(bottom[:1], top[:1])
        gather_rows(self.own_rows, self.blobs[0].values, labels.values, labels.fault)
        x = self.samples(bottom[0].values)
        angular_margin(top[0].values, self.slopes, x, self.own_rows, labels, margin)
        for blob in top[1:]:
            assign(blob.values, lambda_)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        super().backward(top, propagate_down, bottom)
        x, v, labels = self.samples(bottom[0].values), self.own_rows, self.labels
        cross, of_x, of_v = (self.slopes[index] for index in range(3))
        with scratch(self.rows, 1) as own:
            labels.pick(own, top[0].grads, otherwise=0)
            if propagate_down[0]:
                dx = self.samples(bottom[0].grads)
                _ADD_MARGIN(d=dx, own=own, cross=cross, other=v, along=of_x, same=x)
            if self._TRUE_GRADIENT and (grads := self.param_grads(0)):
                with scratch(*v.shape) as dv:
                    assign(dv, 0)
                    _ADD_MARGIN(d=dv, own=own, cross=cross, other=x, along=of_v, same=v)
                    add_to_rows(grads, dv, labels.values)


@register("MarginInnerProduct")
class MarginInnerProduct(LargeMarginInnerProduct):
    """SphereFace's form of LargeMarginInnerProduct.

    Every forward pass first overwrites each class's weights with their unit vector. The gradients
    are the fork's, on which its learning rates were tuned, and not the true ones.
    """

    option_blocks = ("margin_inner_product_param",)
    row_epsilon = 0.0
    _EPSILON, _TRUE_GRADIENT = 0.0, False
