"""`distort_param`: random changes of an image's colours."""

import math

import numpy as np

from minicaffe.data import images
from minicaffe.errors import DataError, DefinitionError
from minicaffe.proto.annotations_pb2 import DistortionParameter

_SHIFTS = ("brightness", "hue")  # the other changes are factors
_HUE, _SATURATION = 0, 1  # their channels in OpenCV's HSV


class Distort:
    def __init__(self, options: DistortionParameter) -> None:
        for field, value in options.ListFields():
            is_chance = field.name.endswith("_prob")
            if not (0 <= value <= 1 if is_chance else 0 <= value < math.inf):
                wanted = "from 0 to 1" if is_chance else "finite, and 0 or more"
                raise DefinitionError(f"distort_param.{field.name} must be {wanted}, not {value:g}")
        # Each change's chance, and the range of its amount, in one of the two orders.
        self.changes: dict[str, tuple[float, float, float]] = {}
        for name in ("brightness", "contrast", "saturation", "hue"):
            if name in _SHIFTS:
                upper = getattr(options, f"{name}_delta")
                lower = -upper
            else:
                lower, upper = getattr(options, f"{name}_lower"), getattr(options, f"{name}_upper")
            # A shift of 0 is left out, since even that would lose a little on the way to HSV.
            if (chance := getattr(options, f"{name}_prob")) and (upper or name not in _SHIFTS):
                if lower > upper:
                    raise DefinitionError(f"distort_param.{name}_lower is above {name}_upper")
                self.changes[name] = chance, lower, upper
        self.shuffle_chance = options.random_order_prob

    def check(self, image: np.ndarray) -> None:
        if image.dtype != np.uint8 or len(image) not in (1, 3):
            raise DataError(
                "distort_param needs grey or BGR bytes, but the image has "
                f"{len(image)} channel(s) of {image.dtype}"
            )

    def __call__(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        self.check(image)
        (coin, shuffle), *draws = random.random((1 + len(self.changes), 2)).tolist()
        amounts = {
            name: lower + (upper - lower) * amount
            for (name, (chance, lower, upper)), (drawn, amount) in zip(self.changes.items(), draws)
            if drawn < chance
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
    factor, shift = (1, amount) if name in _SHIFTS else (amount, 0)

    def linear(values: np.ndarray) -> np.ndarray:
        return cv2.addWeighted(values, factor, values, 0, shift)  # faster than a look-up table

    if name in ("brightness", "contrast"):
        return linear(pixels)
    if pixels.shape[2:] != (3,):
        return pixels  # grey has no hue, and no saturation to multiply
    hsv, channel = cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV), _HUE if name == "hue" else _SATURATION
    cv2.insertChannel(linear(cv2.extractChannel(hsv, channel)), hsv, channel)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)
