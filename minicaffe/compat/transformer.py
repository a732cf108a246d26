"""`io.Transformer`: from an image to a net's input, and back."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.compat.resize import resize_image
from minicaffe.errors import ShapeError, UsageError, did_you_mean, shape_text


class Transformer:
    """Holds the preprocessing of each input. `inputs` gives their N x C x H x W shapes by name."""

    def __init__(self, inputs: Mapping[str, Sequence[int]]) -> None:
        self.inputs = inputs
        self.transpose: dict[str, Sequence[int]] = {}
        self.channel_swap: dict[str, Sequence[int]] = {}
        self.raw_scale: dict[str, float] = {}
        self.mean: dict[str, np.ndarray] = {}
        self.input_scale: dict[str, float] = {}

    def preprocess(self, in_: str, data: ArrayLike) -> np.ndarray:
        """Return an H x W x K image as the input wants it, in a new float32 array.

        The steps are: resize, transpose, swap channels, raw scale, subtract the mean, input scale.
        """
        shape, values = self._shape(in_), np.array(data, np.float32)
        if values.ndim == 2 and in_ in self.transpose:
            values = values[:, :, None]
        if len(shape) == 4 and values.shape[:2] != shape[2:]:
            values = resize_image(values, shape[2:])
        try:
            if in_ in self.transpose:
                values = values.transpose(self.transpose[in_])
            if in_ in self.channel_swap:
                values = values[list(self.channel_swap[in_])]
            values *= self.raw_scale.get(in_, 1)
            values -= self.mean.get(in_, 0)
        except (IndexError, ValueError) as error:
            hint = (
                "" if in_ in self.transpose else f' Call set_transpose("{in_}", (2, 0, 1)) first.'
            )
            raise ShapeError(
                f'an image of {shape_text(np.shape(data))} does not fit the input "{in_}", '
                f"which is {shape_text(shape)}.{hint}"
            ) from error
        values *= self.input_scale.get(in_, 1)
        return values

    def deprocess(self, in_: str, data: ArrayLike) -> np.ndarray:
        """Undo `preprocess`, but for the resizing. `data` may be a batch of one."""
        shape, values = self._shape(in_), np.array(data, np.float32)
        if values.ndim == len(shape) and len(values) == 1:
            values = values[0]
        values /= self.input_scale.get(in_, 1)
        values += self.mean.get(in_, 0)
        values /= self.raw_scale.get(in_, 1)
        if in_ in self.channel_swap:
            values = values[np.argsort(self.channel_swap[in_])]
        if in_ in self.transpose:
            return values.transpose(np.argsort(self.transpose[in_]))
        return values.squeeze()

    def set_transpose(self, in_: str, order: Sequence[int]) -> None:
        """Order the axes; (2, 0, 1) turns H x W x K into K x H x W."""
        axes = len(self._shape(in_)) - 1
        if len(order) != axes:
            raise UsageError(f'a sample of "{in_}" has {axes} axes, but the order is {order}')
        self.transpose[in_] = order

    def set_channel_swap(self, in_: str, order: Sequence[int]) -> None:
        """Order the channels; (2, 1, 0) turns RGB into BGR."""
        channels = self._shape(in_)[1]
        if len(order) != channels:
            raise UsageError(f'"{in_}" has {channels} channel(s), but the order is {order}')
        self.channel_swap[in_] = order

    def set_raw_scale(self, in_: str, scale: float) -> None:
        """Multiply before the mean is subtracted; 255 suits images from `load_image`."""
        self._shape(in_)
        self.raw_scale[in_] = scale

    def set_mean(self, in_: str, mean: ArrayLike) -> None:
        """Subtract a value for each channel, or an image, which is resized to the input."""
        shape, values = self._shape(in_), np.asarray(mean)
        if values.ndim == 4 and len(values) == 1:  # as a .binaryproto holds it
            values = values[0]
        if values.shape == shape[1:2]:
            self.mean[in_] = values[:, None, None]
            return
        image = values[None] if values.ndim == 2 else values
        if image.ndim != 3 or len(shape) != 4 or len(image) not in (1, shape[1]):
            raise ShapeError(
                f'the mean of "{in_}" must have {shape[1]} values or be an image of that many '
                f"channels, but is {shape_text(values.shape)}"
            )
        if image.shape[1:] != shape[2:]:
            image = resize_image(image.transpose(1, 2, 0), shape[2:]).transpose(2, 0, 1)
        self.mean[in_] = image

    def set_input_scale(self, in_: str, scale: float) -> None:
        """Multiply after the mean is subtracted."""
        self._shape(in_)
        self.input_scale[in_] = scale

    def _shape(self, name: str) -> tuple[int, ...]:
        if name not in self.inputs:
            raise UsageError(
                f'the transformer has no input "{name}"; it has {list(self.inputs)}.'
                + did_you_mean(name, self.inputs)
            )
        return tuple(self.inputs[name])
