"""Correlation, of FlowNet, PWC-Net and LiteFlowNet."""

from minicaffe.blob import MAX_COUNT
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.layers.window import LARGEST_WINDOW
from minicaffe.ops.forks.correlation import Search, correlate, correlate_gradients, pixel_count
from minicaffe.proto.motion_pb2 import CorrelationParameter

_LOWEST = {"kernel_size": 1, "max_displacement": 0, "pad": 0, "stride_1": 1, "stride_2": 1}


@register("Correlation")
class Correlation(BaseLayer):
    """Compares each patch of the first bottom with the second's, up to `max_displacement` away.

    The top has a channel for each displacement, in steps of `stride_2`. It holds the mean product
    or, with SUBTRACT, the mean distance. Patches are `kernel_size` wide and `stride_1` apart.
    """

    bottoms = (2, 2)
    option_blocks = ("correlation_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.correlation_param
        for name in ("kernel_size", "max_displacement"):
            self.require(options.HasField(name), f"needs a {name}")
        for name, lowest in _LOWEST.items():
            self.require(
                lowest <= (value := getattr(options, name)) <= LARGEST_WINDOW,
                f"{name} must be from {lowest} to {LARGEST_WINDOW}, but is {value}",
            )
        self.patch = options.kernel_size
        self.require(self.patch % 2, f"kernel_size must be odd, but is {self.patch}")
        self.subtracts = options.correlation_type == CorrelationParameter.SUBTRACT

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options, shape = self.param.correlation_param, bottom[0].shape
        fits = len(shape) == 4 and shape == bottom[1].shape and all(shape[1:])
        self.require_shape(fits, "two bottoms of one shape, N x C x H x W", *bottom)
        start = options.max_displacement - options.pad
        rows, columns = ((n - 2 * start - self.patch) // options.stride_1 + 1 for n in shape[2:])
        self.require_shape(
            min(rows, columns) > 0,
            f"at least {2 * start + self.patch} rows and columns, or a larger pad",
            bottom[0],
        )
        self.search = Search(
            images=shape[0],
            channels=shape[1],
            height=shape[2],
            width=shape[3],
            out_height=rows,
            out_width=columns,
            start=start,
            stride=options.stride_1,
            reach=options.max_displacement // options.stride_2,
            step=options.stride_2,
        )
        self.require_shape(
            pixel_count(self.search, self.patch) <= MAX_COUNT,
            f"at most {MAX_COUNT} pairs of pixels to compare",
            bottom[0],
        )
        top[0].reshape(shape[0], self.search.side**2, rows, columns)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        a, b = (blob.values for blob in bottom)
        correlate(top[0].values, a, b, self.search, self.patch, self.subtracts)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if any(propagate_down):
            a, b = (blob.values for blob in bottom)
            da, db = (x.grads if wanted else None for x, wanted in zip(bottom, propagate_down))
            correlate_gradients(da, db, top[0].grads, a, b, self.search, self.patch, self.subtracts)

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 2 * top[0].count * self.search.channels * self.patch**2
