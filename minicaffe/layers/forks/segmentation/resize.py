"""Layers that resize planes: Upsample and Interp."""

from minicaffe.device import View
from minicaffe.errors import shape_text
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.forks import resize
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Layout, Traits


class Resizing(BaseLayer):
    """A layer that gives N x C x H x W another height and width."""

    bottoms = (1, 2)
    traits = Traits(reads=1, backward_reads=())

    def out_sizes(self, bottom: Blobs) -> list[int]:
        raise NotImplementedError

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        for blob in bottom:
            self.require_four_axes(blob)
        sizes = self.out_sizes(bottom)
        self.require_shape(min(sizes) > 0, f"a result larger than {shape_text(sizes)}", bottom[0])
        top[0].reshape(*bottom[0].shape[:2], *sizes)

    def has_gradient(self, bottom_index: int) -> bool:
        return bottom_index == 0


@register("Upsample")
class Upsample(Resizing):
    """Repeats each value `scale` times each way or, given a second bottom, undoes max pooling.

    That bottom is the Pooling layer's second top, as in SegNet. The size is then `upsample_h` x
    `upsample_w`, or else the input's times the scale, less 1 where `pad_out_*` is set.
    """

    option_blocks = ("upsample_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.upsample_param
        given = {field.name for field, _ in options.ListFields()}
        self.unpools = len(bottom) == 2
        if self.unpools:
            self.refine(reads=2, backward_reads=("bottom",))
            self.fault = self.index_fault("pooling index")
        else:
            self.refine(layout=Layout.EITHER)
            others = ", ".join(sorted(given - {"scale"}))
            self.require(not others, f"takes {others} only with pooling indices as a second bottom")
        for pair in (("scale_h", "scale_w"), ("upsample_h", "upsample_w")):
            self.require(len(given.intersection(pair)) != 1, f"needs both {' and '.join(pair)}")
        scale = options.scale if "scale" in given else len(bottom)
        self.scales = (options.scale_h, options.scale_w) if "scale_h" in given else (scale, scale)
        self.require(min(self.scales) > 0, "needs a scale above 0")
        self.is_fixed = "upsample_h" in given

    def out_sizes(self, bottom: Blobs) -> list[int]:
        options = self.param.upsample_param
        self.require_shape(bottom[0].shape == bottom[-1].shape, "an index for each value", *bottom)
        if self.is_fixed:
            return [options.upsample_h, options.upsample_w]
        axes = zip(bottom[0].shape[2:], self.scales, (options.pad_out_h, options.pad_out_w))
        return [size * scale - shorter for size, scale, shorter in axes]

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        y, x = top[0].values, bottom[0].values
        if self.unpools:
            resize.unpool(planes(y), planes(x), bottom[1].values, self.fault)
        elif y.is_plain and x.is_plain:
            assign(*self._copies(y, x))
        else:
            y, x = (view.transpose((0, 2, 3, 1)) for view in (y, x))
            copies = y.split(2, x.shape[2], self.scales[0]).split(1, x.shape[1], self.scales[0])
            assign(copies, x[:, :, None, :, None])

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        dy, dx = top[0].grads, bottom[0].grads
        if propagate_down[0] and self.unpools:
            resize.unpool_gradient(planes(dx), planes(dy), bottom[1].values, self.fault)
        elif propagate_down[0]:
            copies, sums = self._copies(dy, dx)
            total(sums, x=copies)

    def _copies(self, large: View, small: View) -> tuple[View, View]:
        """View both as rows x copies down x copies across x width: a CPU likes long rows."""
        width, scale = small.shape[3], self.scales[0]
        copies = large.reshape(-1, scale, width, scale).transpose((0, 1, 3, 2))
        return copies, small.reshape(-1, 1, 1, width)


@register("Interp")
class Interp(Resizing):
    """Bilinear resizing with aligned corners, after a crop by negative `pad_beg` and `pad_end`.

    The size is `height` x `width`, a second bottom's, or set by `shrink_factor` and `zoom_factor`.
    """

    option_blocks = ("interp_param",)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.interp_param
        self.require(max(options.pad_beg, options.pad_end) <= 0, "the pads cannot be above 0")
        self.require(min(options.zoom_factor, options.shrink_factor) > 0, "needs factors above 0")
        factors = options.HasField("zoom_factor") + options.HasField("shrink_factor")
        self.is_fixed = factors != 1 and options.HasField("height") and options.HasField("width")
        has_rule = self.is_fixed or factors
        self.follows_bottom = options.use_blob_size or (len(bottom) == 2 and not has_rule)
        self.require(
            len(bottom) == 2 if self.follows_bottom else has_rule,
            "needs height and width, a zoom_factor or shrink_factor, or a second bottom's size",
        )

    def out_sizes(self, bottom: Blobs) -> list[int]:
        options = self.param.interp_param
        sizes = [size + options.pad_beg + options.pad_end for size in bottom[0].shape[2:]]
        self.require_shape(min(sizes) > 0, "rows and columns that the pads leave", bottom[0])
        self.window = tuple(slice(-options.pad_beg, size - options.pad_beg) for size in sizes)
        if self.follows_bottom:
            return list(bottom[1].shape[2:])
        if self.is_fixed:
            return [options.height, options.width]
        return [(size - 1) // options.shrink_factor * options.zoom_factor + 1 for size in sizes]

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        resize.interpolate(planes(top[0].values), self._cropped(bottom[0].values))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            dx = self._cropped(bottom[0].grads)
            if dx.count < bottom[0].count:
                assign(bottom[0].grads, 0)
            resize.interpolate_gradient(dx, planes(top[0].grads))

    def _cropped(self, view: View) -> View:
        return planes(view)[(slice(None), *self.window)]

    def flops(self, bottom: Blobs, top: Blobs) -> int:
        return 8 * top[0].count


def planes(view: View) -> View:
    images, channels, height, width = view.shape
    return view.reshape(images * channels, height, width)
