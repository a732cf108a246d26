"""ArgMax."""

from minicaffe.layers.base import BaseLayer, Blobs
from minicaffe.layers.registry import register
from minicaffe.ops.argmax import top_k


@register("ArgMax")
class ArgMax(BaseLayer):
    """The places of the `top_k` largest values along `axis`, or with `out_max_val` those values.

    Without `axis` it searches each whole sample, and `out_max_val` gives places and values both.
    Of equal values the later comes first.
    """

    option_blocks = ("argmax_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.argmax_param
        self.k, self.gives_values = options.top_k, options.out_max_val
        self.require(self.k > 0, "needs a top_k above 0")

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        blob, shape = bottom[0], bottom[0].shape
        options = self.param.argmax_param
        self.axis = axis = blob.axis(options.axis) if options.HasField("axis") else None
        if axis is None:
            self.shape = blob.around(1, max(len(shape), 1))
            shape = (blob.num, 1 + self.gives_values, self.k, *[1] * (len(shape) - 3))
        else:
            self.shape = blob.around(axis)
            shape = (*shape[:axis], self.k, *shape[axis + 1 :])
        self.require_shape(self.k <= self.shape[1], f"at least top_k = {self.k} values", blob)
        top[0].reshape(shape)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        outer, _, inner = self.shape
        x = bottom[0].values.reshape(*self.shape)
        if self.gives_values and self.axis is None:
            both = top[0].values.reshape(outer, 2, self.k, inner)
            top_k(both[:, 0], both[:, 1], x)
        elif self.gives_values:
            top_k(None, top[0].values.reshape(outer, self.k, inner), x)
        else:
            top_k(top[0].values.reshape(outer, self.k, inner), None, x)
