"""convert_annoset on annotations as people have them, and on damaged ones."""

import json
import random
import shutil
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path

import cv2
import pytest

from minicaffe.cli import main
from minicaffe.data import annotations, images, label_maps, lists
from minicaffe.data.databases import open_database
from minicaffe.errors import MinicaffeError
from minicaffe.proto.caffe_pb2 import AnnotatedDatum
from tests.support import damage
from tests.support.annotated import picture

MAP = (
    'item { name: "none" label: 0 }\nitem { name: "cat" label: 1 }\nitem { name: "18" label: 2 }\n'
)
XML = """<annotation><size><width>16</width><height>8</height></size>
<object><name>18</name><bndbox><xmin>2</xmin><ymin>1</ymin><xmax>8</xmax><ymax>6</ymax></bndbox>
  <part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part></object>
<object><bndbox><ymax>8</ymax><xmax>16</xmax><ymin>0</ymin><xmin>0</xmin></bndbox><name>cat</name>
</object>
<object><name>18</name><bndbox><xmin>1.5</xmin><ymin>2.0</ymin><xmax>4</xmax><ymax>4</ymax></bndbox>
  <difficult>1</difficult></object></annotation>"""
JSON = json.dumps(
    {
        "image": {"height": 8, "width": 16, "id": 3},
        "annotation": [
            {"category_id": 18, "bbox": [2, 1, 6, 5], "iscrowd": 0},
            {"category_id": "cat", "bbox": [0, 0, 16, 8]},
            {"category_id": 18, "bbox": [1.5, 2, 2.5, 2], "iscrowd": 1},
        ],
    }
)
TXT = "2 2 1 8 6\n1 0 0 16 8\n2 1.5 2.0 4 4\n"
CLEAN = {"xml": XML, "json": JSON, "txt": TXT}
PIXELS = [(2, 0, 2, 1, 8, 6), (2, 1, 1.5, 2, 4, 4), (1, 0, 0, 0, 16, 8)]


@pytest.fixture
def convert(here, capsys, log):
    """Convert one image, and return the records by key, or the error."""
    cv2.imwrite("a b.jpg", picture(8, 16).transpose(1, 2, 0))
    Path("map.txt").write_text(MAP)

    def run(form="xml", text=None, *flags, listed="a b.jpg a b.ann\n"):
        Path("a b.ann").write_text(CLEAN[form] if text is None else text, encoding="utf-8")
        Path("list.txt").write_text(listed)
        shutil.rmtree("db", ignore_errors=True)
        usual = ["--anno_type=detection", f"--label_type={form}", "--label_map_file=map.txt"]
        if main(["convert_annoset", *usual, *flags, ".", "list.txt", "db"]):
            assert not Path("db").exists()
            return capsys.readouterr().err
        with open_database("db") as database:
            return {key: AnnotatedDatum.FromString(value) for key, value in database.records()}

    return run


def in_pixels(records):
    (record,) = records.values()
    return [
        (group.group_label, one.instance_id, b.xmin * 16, b.ymin * 8, b.xmax * 16, b.ymax * 8)
        for group in record.annotation_group
        for one in group.annotation
        for b in [one.bbox]
    ]


@pytest.mark.parametrize("form", CLEAN)
def test_each_form_gives_the_same_record(convert, form, log):
    records = convert(form, None, "--encoded")
    assert in_pixels(records) == PIXELS
    record = records[b"00000000_a b.jpg"]
    datum, (first, second) = record.datum, record.annotation_group[0].annotation
    assert (datum.channels, datum.height, datum.width, datum.label) == (3, 8, 16, -1)
    assert datum.data == Path("a b.jpg").read_bytes()
    assert record.HasField("type") and first.HasField("instance_id")
    assert first.bbox.HasField("difficult") and second.bbox.difficult == (form != "txt")
    assert "WARNING" not in log.text


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("xml", "\ufeff" + XML.replace("\n", "\r\n")),
        ("xml", "<!DOCTYPE annotation>" + XML.replace(">cat<", ">\n <![CDATA[cat]]> <")),
        ("xml", XML.replace("size>", "other>")),
        ("xml", XML.replace("<width>16", "<width>").replace("<height>8", "<height>")),
        ("xml", '\n<?xml version="1.0" encoding="utf-8"?>\n' + XML),
        ("xml", '\ufeff\n<?xml version="1.0"?>' + XML),
        ("xml", "<?xml version='1.0' encoding='utf8'?>" + XML.replace(">ear<", ">Öhrchen<")),
        ("json", "\ufeff" + JSON.replace("18", "18.0").replace("16,", '"16",')),
        ("txt", "\ufeff# boxes\r\n\r\n" + TXT.replace(" ", "\t").replace("\n", " \r\n")),
        ("txt", TXT.replace(" ", ",")),
        ("txt", TXT.replace(" ", "; ").replace("\n1;", "\ncat;")),
    ],
)
def test_annotations_as_people_save_them(convert, form, text):
    assert in_pixels(convert(form, text)) == PIXELS


@pytest.mark.parametrize("name", ["big old cat ", '"big old cat"\t', "big old cat, "])
def test_a_name_in_text_may_have_spaces(convert, name):
    Path("map.txt").write_text(MAP.replace("cat", "big old cat"))
    assert in_pixels(convert("txt", TXT.replace("\n1 ", f"\n{name}"))) == PIXELS


BOX = "<xmin>0.1</xmin><ymin>0.1</ymin><xmax>0.5</xmax><ymax>0.5</ymax>"


@pytest.mark.parametrize(
    ("form", "text", "words"),
    [
        ("xml", f"<annotation><object><bndbox>{BOX}</bndbox></object></annotation>", "fractions"),
        ("json", '{"annotation": [{"category_id": 18, "bbox": [0, 0, 0.5, 1]}]}', "fractions"),
        ("txt", "1 0.5 0.5 1.000001 0.9", "fractions"),
        ("xml", XML.replace("object>", "Object>").replace("bndbox>", "BndBox>"), "lower case"),
    ],
)
def test_what_would_give_no_usable_box(convert, form, text, words):
    assert words in convert(form, text)


def test_some_annotation_file_must_exist(convert):
    assert "none of its annotation files" in convert(listed="a b.jpg a b.xml\n")


@pytest.mark.parametrize(
    "line", ['"a b.jpg" "a b.ann"', "\ufeffa b.jpg\ta b.ann\r\n\r\n", "a b.jpg,a b.ann,"]
)
def test_lists_as_people_save_them(convert, line):
    assert in_pixels(convert(listed=line)) == PIXELS


@pytest.mark.parametrize(
    ("form", "text"), [("xml", "<annotation/>"), ("json", '{"image": {}}'), ("txt", "")]
)
def test_an_image_may_have_no_objects(convert, form, text):
    assert in_pixels(convert(form, text)) == []


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(12))


@pytest.mark.parametrize(
    ("form", "text", "message"),
    [
        (
            "xml",
            XML.replace("cat", "Cat"),
            'object 2 ("Cat"): the label map has no name "Cat". Did',
        ),
        ("xml", XML.replace("<width>16", "<width>0"), "a width of 0"),
        ("xml", XML.replace("<width>16", "<width>8").replace("<height>8", "<height>16"), "EXIF"),
        ("xml", "<annotations><image/></annotations>", "as Pascal VOC"),
        ("xml", XML.replace("1.5", "1,5"), 'object 3 ("18"): <xmin> must be a number'),
        ("xml", XML.replace("1.5", "nan"), "<xmin> must be a number"),
        ("xml", XML.replace("<xmax>8</xmax>", ""), 'object 1 ("18"): <xmax> is missing'),
        ("xml", XML.replace("object>", "Object>"), "no <object>"),
        ("xml", XML[:-5], "line 7"),
        ("xml", JSON, "--label_type"),
        (
            "xml",
            f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><annotation>&e12;</annotation>',
            "DOCTYPE",
        ),
        ("json", JSON.replace("18", "19"), 'object 1: the label map has no name "19"'),
        ("json", JSON.replace("6, 5]", "6]"), "object 1: it needs"),
        ("json", '{"images": [], "annotations": []}', "one for each image"),
        ("json", "[" * 100_000, "JSON"),
        ("txt", TXT + "1 2 3 4", ":4: expected"),
        ("txt", TXT + "1 2,5 3 4", ":4: expected"),
        ("txt", "1 2,5 3 4 5", ":1: xmin must be a number"),
        ("txt", "0 0.5 0.5 0.2 0.1", "YOLO"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_annotation_is_an_error_that_names_it(convert, form, text, message):
    error = convert(form, text)
    assert "a b.ann" in error and message in error


@pytest.mark.parametrize(
    ("old", "new", "message", "first"),
    [
        ("<xmax>8", "<xmax>1", 'object 1 ("18"): the box is inside out', (2, 1, 1, 6)),
        ("<xmax>8", "<xmax>20", 'object 1 ("18"): the box leaves the image', (2, 1, 20, 6)),
        (
            "<width>16",
            "<width>32",
            "width of 32 and a height of 8, but that is 16 wide",
            (1, 1, 4, 6),
        ),
    ],
)
def test_a_doubtful_box_is_kept_with_a_warning(convert, log, old, new, message, first):
    assert in_pixels(convert("xml", XML.replace(old, new)))[0][2:] == first
    assert "a b.ann" in log.text and message in log.text


def test_a_whole_dataset_is_refused_by_name_before_it_is_read(convert, capsys, monkeypatch):
    monkeypatch.setattr(annotations, "MAX_BYTES", 10)
    assert "one for each image" in convert("json")
    assert main(["convert_annoset", ".", "instances.json", "db"])
    assert "one for each image" in capsys.readouterr().err


def test_missing_files_are_warned_of(convert, log):
    records = convert(listed="gone.jpg a b.ann\na b.jpg gone.ann\n")
    assert list(records) == [b"00000001_a b.jpg"] and in_pixels(records) == []
    assert "list.txt:1: ./gone.jpg" in log.text and "list.txt:2: ./gone.ann" in log.text


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("--resize_height=3 --resize_width=5", (3, 5)),
        ("--min_dim=12 --resize_height=3 --resize_width=5", (12, 24)),
        ("--min_dim=4", (8, 16)),
        ("--min_dim=12 --max_dim=20", (10, 20)),
        ("--max_dim=6", (3, 6)),
    ],
)
def test_resizing_keeps_the_fractions(convert, flags, size):
    records = convert("txt", None, "--encode_type=png", "--gray", *flags.split())
    datum = records[b"00000000_a b.jpg"].datum
    assert images.decode(datum.data, None).shape == (1, *size) == (1, datum.height, datum.width)
    assert in_pixels(records) == PIXELS


def test_a_photo_is_stored_the_way_up_that_its_boxes_are(convert):
    jpeg = Path("a b.jpg").read_bytes()
    upside_down = b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x03\0\0\0\0\0\0\0"
    Path("a b.jpg").write_bytes(jpeg[:2] + b"\xff\xe1\0\x22" + upside_down + jpeg[2:])
    stored = convert("xml", None, "--encoded")[b"00000000_a b.jpg"].datum.data
    turned = images.decode(jpeg, True)[:, ::-1, ::-1]
    assert abs(images.decode(stored, None) - turned.astype(int)).mean() < 10


def test_classification_records_have_no_type(convert):
    (record,) = convert("xml", None, "--anno_type=classification", listed="a b.jpg 7").values()
    assert record.datum.label == 7 and not record.HasField("type")
    assert "--anno_type=detection" in convert(
        "xml", None, "--anno_type=classification", listed="a.jpg a.xml"
    )


def test_label_maps(convert):
    Path("map.txt").write_text(MAP + 'item { name: "cat" label: 5 }')
    assert in_pixels(convert())[2][0] == 5
    assert 'map.txt: the name "cat" is listed twice' in convert("xml", None, "--check_label=True")
    Path("map.txt").write_text(MAP + 'item { name: "cow" id: 5 }')
    assert 'map.txt:4: unknown field "id"' in convert()
    Path("map.txt").write_text(MAP + 'item { name: "cow" }')
    assert "item 4 needs a name and a label" in convert()


def test_a_name_may_have_its_accents_in_either_form(convert):
    Path("map.txt").write_text(MAP.replace("cat", "caf\xe9"), encoding="utf-8")
    assert in_pixels(convert("xml", XML.replace("cat", "cafe\u0301"))) == PIXELS


def read_as(form, path):
    if form == "list":
        return lists.read_pair_list(path)
    if form == "map":
        return label_maps.classes_by_name(path, unique=True)
    return annotations.read_groups(path, form, {"cat": 1, "18": 2}, (8, 16))


@pytest.mark.parametrize(
    ("form", "text"),
    [*CLEAN.items(), ("map", MAP), ("list", 'a 1.jpg a.xml\n"2.png",2.xml\n')],
    ids=lambda value: value[:4],
)
def test_a_damaged_file_gives_a_result_or_our_error_at_little_cost(tmp_path, form, text):
    ways = [damage.in_bytes, damage.in_text, *[damage.in_json] * (form == "json")]
    for seed in range(60):
        contents = ways[seed % len(ways)](random.Random(seed), text.encode())
        (tmp_path / form).write_bytes(contents)
        start = time.thread_time()
        tracemalloc.start()
        try:
            with suppress(MinicaffeError):
                assert isinstance(read_as(form, str(tmp_path / form)), list | dict)
            assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
        finally:
            tracemalloc.stop()
        assert time.thread_time() - start < 2
