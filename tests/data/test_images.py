"""Worn and unusual image files, by every way that leads to them."""

import struct
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

import minicaffe
from minicaffe.cli import main
from minicaffe.data import images
from minicaffe.data.databases import create_database
from minicaffe.errors import DataError, MinicaffeError
from minicaffe.proto.caffe_pb2 import Datum
from tests.support.nets import input_layer, make_net

pytestmark = pytest.mark.usefixtures("here")
RGBA = np.random.default_rng(0).integers(0, 256, (32, 24, 4), np.uint8)
END = b"\xff\xd9"
KINDS = {
    "baseline": [],
    "optimised": [cv2.IMWRITE_JPEG_OPTIMIZE, 1],
    "restarts": [cv2.IMWRITE_JPEG_RST_INTERVAL, 1],
    "progressive": [cv2.IMWRITE_JPEG_PROGRESSIVE, 1],
    "both": [cv2.IMWRITE_JPEG_PROGRESSIVE, 1, cv2.IMWRITE_JPEG_RST_INTERVAL, 1],
}


def jpeg(kind="baseline", pixels=RGBA[..., :3]):
    return cv2.imencode(".jpg", pixels, KINDS[kind])[1].tobytes()


def by_opencv(contents):
    return cv2.imdecode(np.frombuffer(contents, np.uint8), cv2.IMREAD_COLOR).transpose(2, 0, 1)


def tiff(pixels, order="<", big=False, planes=False):
    """An uncompressed TIFF whose fourth channel is alpha that the colours are not multiplied by."""
    stored = (pixels.transpose(2, 0, 1) if planes else pixels).astype(
        pixels.dtype.newbyteorder(order)
    )
    word, strips = "Q" if big else "I", 4 if planes else 1
    width, size = struct.calcsize(order + word), stored.nbytes // strips
    version = struct.pack(order + "3H", 43, 8, 0) if big else struct.pack(order + "H", 42)
    contents = stored.tobytes()
    tags = {256: [24], 257: [32], 258: [8 * pixels.itemsize] * 4, 259: [1], 262: [2]}
    tags |= {273: [2 * width + size * strip for strip in range(strips)], 277: [4], 278: [32]}
    tags |= {279: [size] * strips, 284: [1 + planes], 338: [2]}
    directory = struct.pack(order + ("Q" if big else "H"), len(tags))
    for tag, values in tags.items():
        field = struct.pack(f"{order}{len(values)}H", *values).ljust(width, b"\0")
        if len(field) > width:
            field, contents = struct.pack(order + word, 2 * width + len(contents)), contents + field
        directory += struct.pack(f"{order}HH{word}", tag, 3, len(values)) + field
    header = (b"II" if order == "<" else b"MM") + version
    header += struct.pack(order + word, 2 * width + len(contents))
    return header + contents + directory + bytes(width)


def from_layer(kind, options):
    net = make_net(f'layer {{ name: "feed" type: "{kind}" top: "x" top: "y" {options} }}')
    return net.forward()["x"][0]


def from_database():
    options = 'data_param { source: "db" batch_size: 1 } transform_param { force_color: true }'
    return from_layer("Data", options)


def image_data(name):
    Path("list.txt").write_text(f"{name} 0")
    return from_layer("ImageData", 'image_data_param { source: "list.txt" batch_size: 1 }')


def encoded_record(name):
    with create_database("db") as put:
        put("key", Datum(data=Path(name).read_bytes(), encoded=True))
    return from_database()


def command(*words):
    if main(words):
        raise DataError("the command failed")


def converted(name, *flags):
    Path("list.txt").write_text(f"{name} 0")
    command("convert_imageset", *flags, "./", "list.txt", "db")
    return from_database()


def converted_encoded(name):
    return converted(name, "--encoded")


def run(name):
    Path("net.prototxt").write_text(input_layer("x", (1, 3, 32, 24)))
    command("run", "--model", "net.prototxt", name, "--output", "out.npz")
    return np.load("out.npz")["x"][0]


def load_image(name):
    return np.rint(255 * minicaffe.io.load_image(name)).transpose(2, 0, 1)[::-1]


every_way = pytest.mark.parametrize(
    "read", [image_data, encoded_record, converted, converted_encoded, run, load_image]
)


@every_way
def test_a_jpeg_without_its_end_marker_is_whole(read, capfd):
    Path("a.jpg").write_bytes(jpeg()[:-2])
    assert np.array_equal(read("a.jpg"), by_opencv(jpeg()))
    assert "Corrupt" not in capfd.readouterr().err


@every_way
def test_a_jpeg_that_lacks_pixels_is_refused(read, capsys, log):
    Path("a.jpg").write_bytes(jpeg()[:-40])
    with pytest.raises(MinicaffeError) as raised:
        read("a.jpg")
    assert "cut off" in f"{raised.value}{capsys.readouterr().err}{log.text}"


@every_way
def test_a_tiffs_alpha_does_not_darken_it(read):
    Path("a.tif").write_bytes(tiff(RGBA))
    assert np.array_equal(read("a.tif"), RGBA.transpose(2, 0, 1)[2::-1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ending", [b"", b"\xff", END + b"a trailer", END + bytes(9)])
@pytest.mark.parametrize("pixels", [RGBA[..., :3], RGBA[..., 0], np.full((9, 9, 3), 128, np.uint8)])
def test_any_ending_of_a_whole_jpeg(kind, ending, pixels):
    whole = jpeg(kind, pixels)
    assert np.array_equal(images.decode(whole[:-2] + ending, True), by_opencv(whole))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("padding", [b"", bytes(4096)], ids=["cut", "zeros"])
def test_no_cut_gives_other_pixels(kind, padding):
    whole = jpeg(kind)
    misread = []
    for length in range(2, len(whole) - 2):
        with suppress(DataError):
            if not np.array_equal(images.decode(whole[:length] + padding, True), by_opencv(whole)):
                misread.append(length)
    assert misread == []


def test_a_thumbnails_end_marker_is_not_the_images():
    thumbnail = jpeg(pixels=RGBA[:8, :8, :3])
    whole = (
        jpeg()[:2] + b"\xff\xed" + struct.pack(">H", len(thumbnail) + 2) + thumbnail + jpeg()[2:]
    )
    assert np.array_equal(images.decode(whole[:-2], True), by_opencv(jpeg()))


@pytest.mark.parametrize("kind", ["baseline", "restarts"])
def test_an_end_marker_does_not_make_a_cut_jpeg_whole(kind):
    with pytest.raises(DataError, match="cut off"):
        images.decode(jpeg(kind)[:-500] + END, True)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("pixels", [RGBA, RGBA * np.uint16(257)], ids=["8 bits", "16 bits"])
def test_every_layout_of_tiff(order, big, pixels):
    contents = tiff(pixels, order, big)
    assert np.array_equal(images.pixels(contents, True), RGBA[..., 2::-1])
    assert np.array_equal(images.pixels(contents, None), pixels[..., [2, 1, 0, 3]])


def test_a_tiff_in_planes_is_right_or_refused():
    assert np.array_equal(images.pixels(tiff(RGBA, planes=True), None), RGBA[..., [2, 1, 0, 3]])
    with pytest.raises(DataError, match="separate planes"):
        images.pixels(tiff(RGBA * np.uint16(257), planes=True), None)


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("length", [4, 10, 100, -60])
def test_a_cut_tiff_is_refused(big, length):
    with pytest.raises(DataError, match="damaged"):
        images.decode(tiff(RGBA, big=big)[:length], True)
