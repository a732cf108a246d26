"""The commands that make datasets, train on them and report."""

import gzip
import struct
from pathlib import Path

import cv2
import lmdb
import numpy as np
import pytest

import minicaffe
from minicaffe.cli.plot import gather_curves
from minicaffe.formats.metrics import read_metrics
from minicaffe.proto.caffe_pb2 import BlobProto, Datum
from tests.support.nets import assert_close
from tests.support.training import samples, weights_in, write_job

IMAGES, LABELS = samples(6)


def records(path):
    with lmdb.open(path, readonly=True) as database, database.begin() as transaction:
        return {key.decode(): Datum.FromString(value) for key, value in transaction.cursor()}


def arrays(path):
    data = records(path).values()
    return np.array([minicaffe.io.datum_to_array(one) for one in data]), [one.label for one in data]


@pytest.fixture
def image_list(here):
    for index, image in enumerate(IMAGES):
        cv2.imwrite(f"{index}.png", image.transpose(1, 2, 0))
    Path("list.txt").write_text("".join(f"{i}.png {label}\n" for i, label in enumerate(LABELS)))


def test_images_to_a_database_and_its_mean(cli, image_list):
    cli("convert_imageset ./ list.txt db")
    assert next(iter(records("db"))) == "00000000_0.png"
    np.testing.assert_equal(arrays("db"), (IMAGES, LABELS))
    assert "exists" in cli("convert_imageset ./ list.txt db", 1)
    assert "mean_value channel [2]: " in cli("compute_image_mean db mean.binaryproto")
    mean = BlobProto.FromString(Path("mean.binaryproto").read_bytes())
    assert (mean.num, mean.channels, mean.height, mean.width) == (1, 3, 8, 8)
    assert_close(minicaffe.io.blobproto_to_array(mean)[0], IMAGES.mean(0))


def test_convert_imageset_options(cli, image_list):
    cli("convert_imageset -gray -resize_height=3 -resize_width 5 -shuffle ./ list.txt small")
    assert arrays("small")[0].shape == (6, 1, 3, 5)
    cli("convert_imageset -encoded ./ list.txt encoded")
    assert records("encoded")["00000001_1.png"].data == Path("1.png").read_bytes()


def test_an_unreadable_image_leaves_no_database(cli, image_list):
    Path("3.png").write_text("no image")
    assert "list.txt:4" in cli("convert_imageset ./ list.txt db", 1)
    assert not Path("db").exists()
    cli("convert_imageset --skip_unreadable ./ list.txt db")
    assert len(records("db")) == 5


def test_idx_and_npz_to_a_database(cli):
    Path("x.gz").write_bytes(
        gzip.compress(struct.pack(">4i", 0x803, 6, 8, 8) + IMAGES[:, 0].tobytes())
    )
    Path("y").write_bytes(struct.pack(">2i", 0x801, 6) + bytes(LABELS.tolist()))
    cli("convert_mnist_data x.gz y idx")
    np.testing.assert_equal(arrays("idx"), (IMAGES[:, :1], LABELS))
    np.savez("all.npz", images=IMAGES.transpose(0, 2, 3, 1), labels=LABELS)
    cli("convert_npz all.npz npz --channels_last")
    np.testing.assert_equal(arrays("npz"), (IMAGES, LABELS))


def test_train_test_plot_and_extract(cli):
    write_job(max_iter=60, display=20, test_iter=2, test_interval=30)
    cli("train -solver solver.prototxt --metrics run.jsonl")
    curves = gather_curves({"run": read_metrics("run.jsonl")})
    assert list(curves["loss"]["train"]) == [0, 20, 40, 60]
    assert curves["accuracy"]["test"][60] == 1
    cli("plot run.jsonl")
    assert cv2.imread("run.png").std() > 0
    printed = cli("test -model net.prototxt -weights run_iter_60.caffemodel -iterations 2")
    assert "] Batch 1, accuracy = 1\n" in printed
    cli("extract_features run_iter_60.caffemodel net.prototxt fc features 1 lmdb")
    assert arrays("features")[0].reshape(8, 3).argmax(1).tolist() == samples()[1][:8].tolist()


def test_fine_tuning_starts_from_the_weights(cli):
    minicaffe.get_solver(write_job()).solve()
    write_job(base_lr=0, max_iter=1, random_seed=4)
    assert "Finetuning from" in cli("train -solver solver.prototxt -weights run_iter_10.caffemodel")
    assert np.array_equal(weights_in("run_iter_1.caffemodel"), weights_in("run_iter_10.caffemodel"))


def test_stored_metrics_open():
    curves = gather_curves({"run": read_metrics(Path(__file__).with_name("stored") / "1.0.jsonl")})
    assert {name: list(lines) for name, lines in curves.items()} == {
        "loss": ["test", "train"],
        "accuracy": ["test"],
    }
    assert curves["accuracy"]["test"][60] == 1


def test_infogain_matrix(cli):
    cli("infogain_matrix --counts 30,10 H.binaryproto")
    stored = minicaffe.io.blobproto_to_array(
        BlobProto.FromString(Path("H.binaryproto").read_bytes())
    )
    assert_close(stored, [[np.diag([2 / 3, 2])]])
