"""`Classifier`: a Net that takes images and gives class scores."""

import weakref
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.compat import io
from minicaffe.device import public_call
from minicaffe.device.memory import expect_garbage
from minicaffe.errors import DefinitionError, ShapeError, UsageError, shape_text
from minicaffe.formats.files import StrPath
from minicaffe.net.deferred import Deferred
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import TEST


class NetOnImages(Net):
    """A TEST net with a `transformer` for its first input.

    It computes only what the outputs need, until a script looks at another blob.
    """

    def __init__(
        self,
        model_file: StrPath,
        pretrained_file: StrPath,
        mean: ArrayLike | None,
        input_scale: float | None,
        raw_scale: float | None,
        channel_swap: Sequence[int] | None,
    ) -> None:
        super().__init__(model_file, TEST, weights=pretrained_file)
        self._deferred = Deferred(self.engine)
        weakref.finalize(self, expect_garbage)
        if not self.inputs or len(self.blobs[self.inputs[0]].shape) != 4:
            raise DefinitionError(
                f"{model_file}: the net needs an Input layer of N x C x H x W images. "
                '"minicaffe deploy" makes such a net from one for training.'
            )
        name = self.inputs[0]
        self.transformer = io.Transformer({name: self.blobs[name].shape})
        self.transformer.set_transpose(name, (2, 0, 1))
        if mean is not None:
            self.transformer.set_mean(name, mean)
        if input_scale is not None:
            self.transformer.set_input_scale(name, input_scale)
        if raw_scale is not None:
            self.transformer.set_raw_scale(name, raw_scale)
        if channel_swap is not None:
            self.transformer.set_channel_swap(name, channel_swap)

    def reshape(self) -> None:
        with public_call():
            self._deferred.settle()
            super().reshape()

    def share_with(self, other: Net) -> None:
        with public_call():
            self._deferred.settle()
            super().share_with(other)

    def _run_forward(self, start: int, end: int) -> None:
        if (start, end) == (0, len(self.layers) - 1):
            self.loader.before_forward(start, end)
            self._deferred.forward()
        else:
            self._deferred.settle()
            super()._run_forward(start, end)

    def _run_images(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """Return the first output for each H x W x K image."""
        name = self.inputs[0]
        batch = np.array([self.transformer.preprocess(name, image) for image in images])
        if not len(batch):
            raise UsageError("there are no images to run")
        return self.forward_all(None, **{name: batch})[self.outputs[0]]


class Classifier(NetOnImages):
    """Resizes images to `image_dims`, crops them to the input's size, and classifies them.

    The other options are those of `io.Transformer`.
    """

    def __init__(
        self,
        model_file: StrPath,
        pretrained_file: StrPath,
        image_dims: Sequence[int] | None = None,
        mean: ArrayLike | None = None,
        input_scale: float | None = None,
        raw_scale: float | None = None,
        channel_swap: Sequence[int] | None = None,
    ) -> None:
        super().__init__(model_file, pretrained_file, mean, input_scale, raw_scale, channel_swap)
        self.crop_dims = np.array(self.blobs[self.inputs[0]].shape[2:])
        self.image_dims = self.crop_dims if image_dims is None else image_dims

    def predict(self, inputs: Iterable[ArrayLike], oversample: bool = True) -> np.ndarray:
        """Return the scores of H x W x K images: the mean over ten crops, or the centre crop's."""
        images = []
        for image in inputs:
            if np.ndim(image) != 3:
                found = shape_text(np.shape(image))
                raise ShapeError(f"expected a list of H x W x K images, but one is {found}")
            images.append(io.resize_image(image, list(self.image_dims)))
        tens = (io.oversample([image], list(self.crop_dims)) for image in images)
        if not oversample:
            return self._run_images(ten[4] for ten in tens)
        scores = self._run_images(crop for ten in tens for crop in ten)
        return scores.reshape(len(images), 10, -1).mean(axis=1)
