"""Layers that copy parts of blobs: Concat, Slice, Crop and Tile."""

import itertools
from collections.abc import Iterator, Sequence

from minicaffe.blob import Blob
from minicaffe.device import View
from minicaffe.errors import shape_text
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.layers.registry import register
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import total
from minicaffe.plan.traits import Part, Role, Traits


def _pieces(whole: View, axis: int, parts: Sequence[Blob | View]) -> Iterator[View]:
    """Cut a view along an axis into pieces shaped like `parts`."""
    ends = itertools.accumulate((part.shape[axis] for part in parts), initial=0)
    for start, stop in itertools.pairwise(ends):
        yield whole[(*[slice(None)] * axis, slice(start, stop))]


def _parts(axis: int, parts: Blobs) -> list[Part]:
    starts = itertools.accumulate((part.shape[axis] for part in parts[:-1]), initial=0)
    return [Part((0,) * axis + (start,)) for start in starts]


def _with_size(blob: Blob | View, axis: int, size: int) -> tuple[int, ...]:
    return (*blob.shape[:axis], size, *blob.shape[axis + 1 :])


@register("Concat")
class Concat(BaseLayer):
    """Joins its bottoms along `axis`.

    Along the last axis, N x 1 x E may stand beside N x D, and counts as N x E. That is the shape
    which Embed has in the fork of bottom-up-attention.
    """

    bottoms = (1, None)
    option_blocks = ("concat_param",)
    traits = Traits(Role.GATHERS, backward_reads=())
    squeezed: Sequence[int] = ()  # the bottoms that have an axis more than the others

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        ranks = [len(blob.shape) for blob in bottom]
        self.squeezed = [index for index, rank in enumerate(ranks) if rank == min(ranks) + 1 > 2]
        if self.squeezed:
            self.refine(role=Role.PLAIN)

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.concat_param
        legacy = options.HasField("concat_dim")
        self.require(
            not (legacy and options.HasField("axis")), "takes axis or concat_dim, not both"
        )
        views = self._as_joined([blob.values for blob in bottom])
        first = Blob.over(views[0])
        self.axis = axis = first.axis(options.concat_dim if legacy else options.axis)
        for blob, view in zip(bottom[1:], views[1:]):
            fits = len(view.shape) == len(first.shape)
            fits = fits and _with_size(view, axis, 0) == _with_size(first, axis, 0)
            fits = fits and (len(blob.shape) == len(bottom[0].shape) or not view.shape[axis + 1 :])
            self.require_shape(fits, f"shapes that differ on axis {axis} alone", bottom[0], blob)
        top[0].reshape(_with_size(first, axis, sum(view.shape[axis] for view in views)))

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        return _parts(self.axis, bottom)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        views = self._as_joined([blob.values for blob in bottom])
        for view, piece in zip(views, _pieces(top[0].values, self.axis, views)):
            assign(piece, view)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        views = self._as_joined([blob.grads for blob in bottom])
        pieces = _pieces(top[0].grads, self.axis, views)
        for view, piece in itertools.compress(zip(views, pieces), propagate_down):
            assign(view, piece)

    def _as_joined(self, views: list[View]) -> list[View]:
        for index in self.squeezed:
            if (shape := views[index].shape)[-2:-1] == (1,):
                views[index] = views[index].reshape(*shape[:-2], shape[-1])
        return views


@register("Slice")
class Slice(BaseLayer):
    """Cuts its bottom along `axis`, at each `slice_point` or into equal parts."""

    tops = (1, None)
    option_blocks = ("slice_param",)
    traits = Traits(Role.PICKS, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.slice_param
        legacy = options.HasField("slice_dim")
        self.require(not (legacy and options.HasField("axis")), "takes axis or slice_dim, not both")
        self.axis = axis = bottom[0].axis(options.slice_dim if legacy else options.axis)
        size, points = bottom[0].shape[axis], list(options.slice_point)
        if points:
            self.require(
                len(points) == len(top) - 1,
                f"has {len(top)} tops, which need {len(top) - 1} slice_point(s), not {len(points)}",
            )
            sizes = [stop - start for start, stop in itertools.pairwise([0, *points, size])]
            wanted = f"slice points that rise within axis {axis}, which {points} do not"
            self.require_shape(min(sizes[:-1]) > 0 and sizes[-1] >= 0, wanted, bottom[0])
        else:
            wanted = f"an axis {axis} that divides into {len(top)} equal parts"
            self.require_shape(size % len(top) == 0, wanted, bottom[0])
            sizes = [size // len(top)] * len(top)
        for blob, part in zip(top, sizes):
            blob.reshape(_with_size(bottom[0], axis, part))

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        return _parts(self.axis, top)

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        for blob, piece in zip(top, _pieces(bottom[0].values, self.axis, top)):
            assign(blob.values, piece)

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            for blob, piece in zip(top, _pieces(bottom[0].grads, self.axis, top)):
                assign(piece, blob.grads)


@register("Crop")
class Crop(BaseLayer):
    """Cuts the first bottom to the second's sizes from `axis` on, starting at `offset`."""

    bottoms = (2, 2)
    option_blocks = ("crop_param",)
    traits = Traits(Role.PICKS, reads=1, backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        self.window = self.find_window(bottom)
        top[0].reshape(bottom[0].values[self.window].shape)

    def find_window(self, bottom: Blobs) -> tuple[slice, ...]:
        source, model = bottom
        self.require_shape(len(source.shape) == len(model.shape), "equally many axes", *bottom)
        axis = source.axis(self.param.crop_param.axis)
        sizes, offsets = model.shape[axis:], list(self.param.crop_param.offset) or [0]
        offsets *= len(sizes) if len(offsets) == 1 else 1
        self.require(
            len(offsets) == len(sizes), f"needs 1 or {len(sizes)} offsets, but has {len(offsets)}"
        )
        window = [slice(offset, offset + size) for offset, size in zip(offsets, sizes)]
        self.require_shape(
            all(part.stop <= size for part, size in zip(window, source.shape[axis:])),
            f"room for {shape_text(sizes)} at the offsets {offsets}",
            source,
        )
        return (*[slice(None)] * axis, *window)

    def parts(self, bottom: Blobs, top: Blobs) -> list[Part]:
        return [Part(tuple(part.start or 0 for part in self.window))]

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(top[0].values, bottom[0].values[self.window])

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        for blob in itertools.compress(bottom, propagate_down):
            assign(blob.grads, 0)
        if propagate_down[0]:
            assign(bottom[0].grads[self.window], top[0].grads)


@register("Tile")
class Tile(BaseLayer):
    """Joins `tiles` copies of its bottom along `axis`."""

    option_blocks = ("tile_param",)
    traits = Traits(backward_reads=())

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        options, blob = self.param.tile_param, bottom[0]
        self.require(options.tiles > 0, "needs a number of tiles above 0")
        self.axis = axis = blob.axis(options.axis)
        outer, inner, _ = blob.around(axis, len(blob.shape))
        self.one, self.all = (outer, 1, inner), (outer, options.tiles, inner)
        top[0].reshape(_with_size(blob, axis, blob.shape[axis] * options.tiles))

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        assign(top[0].values.reshape(*self.all), bottom[0].values.reshape(*self.one))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        if propagate_down[0]:
            total(bottom[0].grads.reshape(*self.one), x=top[0].grads.reshape(*self.all))
