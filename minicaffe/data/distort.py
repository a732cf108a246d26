"""`distort_param`: random changes of an image's colours."""

import math

import numpy as np

from minicaffe.data import images
from minicaffe.errors import DataError, DefinitionError
from minicaffe.proto.annotations_pb2 import DistortionParameter

_HUE, _SATURATION = 0, 1  # their channels in OpenCV's HSV


class Distort:
    def __init__(self, options: DistortionParameter) -> None:
        for field, value in options.ListFields():
            is_chance = field.name.endswith("_prob")
            if not (0 <= value <= 1 if is_chance else 0 <= value < math.inf):
                wanted = "from 0 to 1" if is_chance else "finite, and 0 or more"
                raise DefinitionError(f"distort_param.{field.name} must be {wanted}, not {value:g}")
        # Each change's chance, and the range of its amount.
        self.changes = {
            "brightness": (
                options.brightness_prob,
                -options.brightness_delta,
                options.brightness_delta,
            ),
            "contrast": (options.contrast_prob, options.contrast_lower, options.contrast_upper),
            "saturation": (
                options.saturation_prob,
                options.saturation_lower,
                options.saturation_upper,
            ),
            "hue": (options.hue_prob, -options.hue_delta, options.hue_delta),
        }
        for name, (chance, lower, upper) in self.changes.items():
            if chance and lower > upper:
                raise DefinitionError(f"distort_param.{name}_lower is above {name}_upper")
        self.shuffle_chance = options.random_order_prob

    def check(self, image: np.ndarray) -> None:
        if image.dtype != np.uint8 or len(image) not in (1, 3):
            raise DataError(
                "distort_param needs grey or BGR bytes, but the image has "
                f"{len(image)} channel(s) of {image.dtype}"
            )

    def __call__(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        self.check(image)
        coin, shuffle, *chances = random.random(2 + 2 * len(self.changes)).tolist()
        amounts = {
            name: lower + (upper - lower) * amount
            for (name, (chance, lower, upper)), drawn, amount in zip(
                self.changes.items(), chances[::2], chances[1::2]
            )
            if drawn < chance and (lower or upper or name in ("contrast", "saturation"))
        }
        if coin < 0.5 and "contrast" in amounts:
            amounts["contrast"] = amounts.pop("contrast")  # it goes last
        pixels = image.transpose(1, 2, 0)
        for name, amount in amounts.items() if image.size else ():
            pixels = _changed(pixels, name, amount)
        image = np.atleast_3d(pixels).transpose(2, 0, 1)
        if shuffle < self.shuffle_chance:
            return image[np.argsort(random.random(len(image)))]
        return image


def _changed(pixels: np.ndarray, name: str, amount: float) -> np.ndarray:
    cv2 = images.opencv()
    # OpenCV's rounding overflows past 2^31, and here all values are at 0 or 255 long before.
    amount = min(max(amount, -1e3), 1e3)
    factor, shift = (1, amount) if name in ("brightness", "hue") else (amount, 0)

    def linear(values: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(values, factor, values, 0, shift)  # faster than a look-up table

    if name in ("brightness", "contrast"):
        return linear(pixels)
    if pixels.shape[2:] != (3,):
        return pixels  # grey has no hue, and no saturation to multiply
    hsv, channel = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV), _HUE if name == "hue" else _SATURATION
    cv2.insertChannel(linear(cv2.extractChannel(hsv, channel)), hsv, channel)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
