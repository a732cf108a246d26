"""The manual is true: its snippets run, its links lead somewhere, and it leaves nothing out."""

import gzip
import re
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

import minicaffe
from minicaffe.cli import COMMANDS
from minicaffe.data.databases import write_database
from tests.docs import layer_reference, pages
from tests.docs.pages import ROOT
from tests.support import detector_job, ssd, training

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITHOUT_PEERS = [page for page in PAGES if page.stem != "pytorch"]  # tests/peers runs that one


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def write_a_users_files():
    """Make the files that the pages take for granted."""
    images, labels = training.samples()
    training.write_job(max_iter=20, snapshot=10, display=5)
    Path("train_val.prototxt").write_text(Path("net.prototxt").read_text())
    write_database("train_lmdb", images, labels, "lmdb")
    Path("deploy.prototxt").write_text(ssd.TEXT)
    ssd.detector().save("model.caffemodel")
    minicaffe.Net("net.prototxt", minicaffe.TRAIN).save("start.caffemodel")
    Path("script.py").write_text("import caffe")
    Path("images").mkdir()
    for name in ("photo.jpg", "images/a.png"):
        cv2.imwrite(name, images[0].transpose(1, 2, 0))
    Path("list.txt").write_text("a.png 1\n")
    Path("names.txt").write_text("\n".join("abcdefghij"))
    Path("costs.csv").write_text("0,1\n5,0\n")
    np.save("features.npy", np.ones((32, 64)))
    np.save("labels.npy", np.ones(32))
    for name, contents in {
        "train-images-idx3-ubyte.gz": struct.pack(">4i", 0x803, 1, 8, 8) + bytes(64),
        "train-labels-idx1-ubyte.gz": struct.pack(">2i", 0x801, 1) + bytes(1),
    }.items():
        Path(name).write_bytes(gzip.compress(contents))
    Path("examples").symlink_to(ROOT / "examples")


def write_a_detectors_files():
    """Make the photos of the detector's tutorial, and a model of VOC's 21 classes."""
    detector_job.write_job()
    detector_job.write_nets(classes=21, batch=1)
    minicaffe.Net("ssd_train.prototxt", minicaffe.TRAIN).save("ssd.caffemodel")
    Path("examples").symlink_to(ROOT / "examples")


@pytest.mark.parametrize("page", WITHOUT_PEERS, ids=lambda page: page.stem)
def test_the_snippets_run(page, here):
    if page.stem == "detector":
        write_a_detectors_files()
    elif page.stem != "tutorial":  # which starts from nothing
        write_a_users_files()
    pages.assert_runs(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in pages.anchors(headings)


def test_the_layer_reference_is_current():
    assert text_of(layer_reference.PAGE) == layer_reference.page(), "Run: make docs"


def test_every_page_command_and_public_name_is_listed():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in text_of("README.md")] == []
    assert [name for name in COMMANDS if f"| `{name}` |" not in text_of("docs/cli.md")] == []
    words = set(re.findall(r"\w+", text_of("docs/python-api.md")))
    assert set(minicaffe.__all__) - words == set()


@pytest.mark.usefixtures("here")
def test_every_listed_member_exists():
    training.write_job()
    solver = minicaffe.get_solver("solver.prototxt")
    sections = {part.split("\n")[0]: part for part in text_of("docs/python-api.md").split("\n## ")}
    for title, owner in {"Net": solver.net, "Solvers": solver, "Errors": minicaffe.errors}.items():
        cells = re.findall(r"^\| (`.*?) \|", sections[title], re.MULTILINE)
        names = re.findall(r"`(\w+)", " ".join(cells))
        assert names and [name for name in names if not hasattr(owner, name)] == []
