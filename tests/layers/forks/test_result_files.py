import json
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import MinicaffeError
from tests.support.nets import one_layer

pytestmark = pytest.mark.usefixtures("here")

PRIORS = np.array([[[0.128, 0.25, 0.5, 0.625, 0.5, -0.5, 1.5, 0.5], [1] * 8]])
SCORES = np.array([[0, 0.75, 0, 0, 0, 0.5], [0, 0, 0, 0, 0, 0]])  # the second image has nothing
FILES = 'label_map_file: "map.prototxt" name_size_file: "sizes.txt" output_directory: "out/a"'
SIZES = "007 100 200\n2 10 10\n3 40 80\n"


def saver(fields, names=("cat", "18"), sizes=SIZES, paths=FILES):
    items = (f'item {{ name: "{name}" label: {n} }}' for n, name in enumerate(["none", *names]))
    Path("map.prototxt").write_text("\n".join(items))
    Path("sizes.txt").write_bytes(sizes.encode())
    options = f"""detection_output_param {{ num_classes: 3 confidence_threshold: 0.1
        save_output_param {{ {paths} {fields} }} }}"""
    return one_layer("DetectionOutput", options, np.zeros((2, 8)), SCORES, PRIORS)


def written():
    return {path.name: path.read_text() for path in Path("out/a").glob("*")}


def test_voc_files_come_when_all_images_are_seen():
    net = saver('output_format: "VOC" output_name_prefix: "det_"')
    net.forward()
    assert not Path("out").exists()
    net.forward()
    assert written() == {
        "det_cat.txt": "007 0.75 25 25 99 62\n3 0.75 10 10 39 25\n",
        "det_18.txt": "007 0.5 100 0 200 50\n3 0.5 40 0 80 20\n",
    }
    net.forward()  # the list has started again, in the middle of the last batch
    assert written()["det_18.txt"] == "2 0.5 5 0 10 5\n"


def test_a_resumed_net_gives_each_image_its_own_detections():
    first, resumed = saver('output_format: "VOC"'), saver('output_format: "VOC"')
    first.forward()
    resumed.layers[-1].restore(json.loads(json.dumps(first.layers[-1].state())))
    resumed.forward()
    assert written()["cat.txt"] == "007 0.75 25 25 99 62\n3 0.75 10 10 39 25\n"
    for damaged in (["AAAA"], ["A" * 32]):
        with pytest.raises(ValueError):
            resumed.layers[-1].restore(damaged)


def test_coco_has_numbers_where_names_are_numbers():
    net = saver('output_format: "COCO" output_name_prefix: "r"', names=(r"a\"b", "18"))
    net.forward()
    net.forward()
    assert json.loads(written()["r.json"])[::3] == [
        {"image_id": "007", "category_id": 'a"b', "bbox": [25.6, 25, 74.4, 37.5], "score": 0.75},
        {"image_id": 3, "category_id": 18, "bbox": [40, 0, 40, 20], "score": 0.5},
    ]


@pytest.mark.parametrize(
    ("resize", "box"),
    [
        ("", "100 0 200 50"),
        ("resize_mode: FIT_SMALL_SIZE height_scale: 60 width_scale: 160", "80 0 200 30"),
        ("resize_mode: FIT_LARGE_SIZE_AND_PAD height: 30 width: 30", "100 0 200 50"),
        ("resize_mode: FIT_LARGE_SIZE_AND_PAD height: 10 width: 40", "100 0 200 50"),
    ],
)
def test_ilsvrc_and_the_undoing_of_a_resize(resize, box):
    fields = 'output_format: "ILSVRC" output_name_prefix: "r" num_test_image: 2'
    saver(f"{fields} resize_param {{ {resize} }}").forward()
    first, second = written()["r.txt"].splitlines()
    assert second == f"007 2 0.5 {box}"
    if "PAD" in resize:
        assert first.endswith("25 0 99 75" if "30" in resize else "0 25 100 62")


def test_a_name_is_one_file_in_the_folder():
    saver('output_format: "VOC" num_test_image: 1', names=("../../up", "tv/monitor")).forward()
    assert written() == {"..%2F..%2Fup.txt": "", "tv%2Fmonitor.txt": ""}


def test_a_list_as_a_spreadsheet_saves_it():
    sizes = '\ufeff"my photo";100.0;200;\r\n;;\r\nb\t10\t10\r\n'
    saver('output_format: "VOC"', sizes=sizes).forward()
    assert written()["18.txt"] == "my photo 0.5 100 0 200 50\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [("map.", "no/map."), ("sizes.", "no/sizes."), ("out/a", "sizes.txt/a"), ("VOC", "KITTI")],
)
def test_runs_and_saves_nothing_without_its_authors_files(old, new, caplog):
    net = saver("num_test_image: 1", paths=f'{FILES} output_format: "VOC"'.replace(old, new))
    assert net.forward()["y0"].shape == (1, 1, 2, 7)
    assert "will save nothing" in caplog.text and new in caplog.text
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("fields", "contents", "message"),
    [
        ("num_test_image: 4", {}, "sizes.txt lists 3 image"),
        ("num_test_image: 0", {}, "num_test_image is 0"),
        ('output_name_prefix: "../"', {}, "cannot name a folder"),
        ("resize_param { resize_mode: FIT_LARGE_SIZE_AND_PAD }", {}, "a height and a width"),
        ("", {"names": ["cat"]}, "has no label 2"),
        ("", {"sizes": "a 1 1\nb 0 5"}, "sizes.txt:2: expected"),
    ],
)
def test_refusals(fields, contents, message):
    with pytest.raises(MinicaffeError, match=message):
        saver(f'output_format: "VOC" {fields}', **contents)


def test_an_export_saves_nothing():
    net = saver('output_format: "VOC" num_test_image: 1')
    assert minicaffe.export_onnx(net, "net.onnx", verify=True) < 1e-5
    assert not Path("out").exists()
