"""Edits that make OpenCV see the pixels which a file holds, where it would refuse or alter them."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from minicaffe.errors import DataError

Decoder = Callable[[bytes], np.ndarray | None]

JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])")  # restart markers belong to their scan
_SEQUENTIAL, _PROGRESSIVE, _SCAN, _END = (0xC0, 0xC1), 0xC2, 0xDA, 0xD9
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_UNDECODED = 128  # the grey that libjpeg leaves where the data ran out
_NOISE = b"\xd5\xaa" * 8  # more than libjpeg reads ahead
_LONGEST_ZERO_RUN = 64  # more is the space that a download reserved and never filled

# By a TIFF's version: where its header points to the tags, and the types of offsets and counts.
_TIFF_LAYOUTS = {b"*": (4, "I", "H"), b"+": (8, "Q", "Q")}
_TIFF_START = re.compile(rb"II([*+])\0|MM\0([*+])")
_EXTRA_SAMPLES, _STRAIGHT_ALPHA = 338, 2  # a tag, and the value that matters here
_ARRANGEMENT, _PLANES = 284, 2


def repaired(contents: bytes, decode: Decoder) -> bytes:
    """Return an image file that decodes to the pixels of this one. Most need no change."""
    if at := _tiff_value(contents, _EXTRA_SAMPLES, _STRAIGHT_ALPHA):
        # libtiff multiplies the colours by an extra channel, unless its meaning is 0: unspecified.
        return contents[:at] + bytes(2) + contents[at + 2 :]
    if contents.startswith(JPEG_START) and not contents.endswith(JPEG_END):
        return _with_end_marker(contents, decode)
    return contents


def require_sound(contents: bytes, image: np.ndarray, decode: Decoder) -> None:
    """Refuse the files from which OpenCV returns an `image` that they do not hold."""
    if image.ndim == 3 and image.itemsize > 1 and _tiff_value(contents, _ARRANGEMENT, _PLANES):
        raise DataError(
            f"OpenCV misreads a TIFF of {image.dtype} whose channels are separate planes. Save it "
            "with interleaved channels"
        )
    # A JPEG may be cut off and then closed. EXIF may turn its end to any corner.
    corners = np.atleast_3d(image)[[0, 0, -1, -1], [0, -1, 0, -1]]
    if contents.startswith(JPEG_START) and (corners == _UNDECODED).all(axis=1).any():
        segments = list(_segments(contents))
        kinds = {kind for kind, _, _ in segments}
        if _END in kinds and kinds & set(_SEQUENTIAL):
            _require_pixels(contents[: segments[-1][1]], _NOISE, decode)


def _with_end_marker(jpeg: bytes, decode: Decoder) -> bytes:
    segments = list(_segments(jpeg))
    if segments and segments[-1][0] == _END:
        return jpeg  # cameras put more after it
    if jpeg.endswith(bytes(_LONGEST_ZERO_RUN)):
        jpeg = jpeg.rstrip(b"\0")
    jpeg = jpeg.removesuffix(JPEG_END[:1])
    frame = next((body for kind, _, body in segments if kind in (*_SEQUENTIAL, _PROGRESSIVE)), b"")
    scans = [body for kind, _, body in segments if kind == _SCAN and len(body) > 3]
    progressive = any(kind == _PROGRESSIVE for kind, _, _ in segments)
    # A scan lists its channels, and then a range of their 64 coefficients and the last bit sent.
    finished = sum(
        scan[0] * (scan[-2] - scan[-3] + 1 if progressive else 64)
        for scan in scans
        if not (progressive and scan[-1] & 0x0F)
    )
    if len(frame) < 6 or finished < 64 * frame[5]:
        raise _cut_off()
    noise = _NOISE
    if len(scans) > 1:  # these are decoded only at the end marker, and may be cut at a restart
        last_scan = max(start for kind, start, _ in segments if kind == _SCAN)
        restarts = len(_RESTART.findall(jpeg, last_scan))
        noise += b"".join(bytes([0xFF, 0xD0 + (restarts + n) % 8]) + _NOISE for n in range(8))
        noise += JPEG_END
    _require_pixels(jpeg, noise, decode)
    return jpeg + JPEG_END


def _require_pixels(jpeg: bytes, noise: bytes, decode: Decoder) -> None:
    """OpenCV does not say that it made pixels up. If it did, they change with what follows."""
    noisy = decode(jpeg + noise)
    closed = None if noisy is None else decode(jpeg + JPEG_END)
    if noisy is None or closed is None or not np.array_equal(noisy, closed):
        raise _cut_off()


def _cut_off() -> DataError:
    return DataError("the JPEG image is cut off or damaged, so some of its pixels are missing")


def _segments(jpeg: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield each segment's kind, start and body, up to the end marker. A thumbnail is one body."""
    end = 0
    while marker := _SEGMENT.search(jpeg, end):
        kind, at = marker[1][0], marker.end()
        end = at + int.from_bytes(jpeg[at : at + 2], "big")
        yield kind, marker.start(), jpeg[at + 2 : end]
        if kind == _END:
            return


def _tiff_value(contents: bytes, tag: int, value: int) -> int | None:
    """If this is a TIFF whose first image gives a tag this one value, return where that stands."""
    if not (header := _TIFF_START.match(contents)):
        return None
    order = "<" if header[1] else ">"
    pointer, offset, count = _TIFF_LAYOUTS[header[1] or header[2]]
    entry = struct.Struct(f"{order}H2x{offset}H")  # a tag, its count of values and the first
    size = 4 + 2 * struct.calcsize(order + offset)
    with suppress(struct.error, OverflowError):  # OpenCV reports the damage
        (start,) = struct.unpack_from(order + offset, contents, pointer)
        (entries,) = struct.unpack_from(order + count, contents, start)
        start += struct.calcsize(order + count)
        for at in range(start, start + entries * size, size):
            if entry.unpack_from(contents, at) == (tag, 1, value):
                return at + entry.size - 2
    return None
