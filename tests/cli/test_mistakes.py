"""Slips at the command line lose nothing and print no traceback."""

import os
import subprocess
from argparse import ArgumentTypeError
from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.cli.infogain_matrix import counts
from minicaffe.data.databases import write_database
from minicaffe.device import choice
from tests.support.devices import device_for
from tests.support.nets import input_layer
from tests.support.training import COMMAND, write_job


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("deploy lenet w.caffemodel", "w.caffemodel"),
        ("deploy lenet x.npy", "x.npy"),
        ("run --model hinge --output w.caffemodel", "w.caffemodel"),
        ("run --model hinge data=x.npy --output x.npy", "x.npy"),
        ("run --model hinge --output costs.csv", "costs.csv"),
        ("infogain_matrix costs.csv --costs costs.csv", "costs.csv"),
        ("compute_image_mean db w.caffemodel", "w.caffemodel"),
        ("upgrade_net_proto_text lenet w.caffemodel", "w.caffemodel"),
        ("upgrade_net_proto_binary w.caffemodel costs.csv", "costs.csv"),
        ("export --model hinge --weights w.caffemodel --output w.caffemodel", "w.caffemodel"),
        ("export --model hinge --output a.solverstate.h5", "a.solverstate.h5"),
        ("export --model hinge --output data.npz", "data.npz"),
        ("compute_image_mean db data.npz", "data.npz"),
        ("infogain_matrix data.npz --counts 1,2", "data.npz"),
        ("upgrade_net_proto_binary w.caffemodel data.npz", "data.npz"),
        ("run --model hinge --output x.npy", "x.npy"),
    ],
)
def test_an_output_replaces_no_file_of_another_kind(cli, line, victim):
    minicaffe.Net("hinge").save("w.caffemodel")
    np.save("x.npy", np.ones((32, 64)))
    Path("costs.csv").write_text("0,1\n2,0\n")
    Path("a.solverstate.h5").write_bytes(b"\0")
    np.savez("data.npz", images=np.ones(3))
    before = Path(victim).read_bytes()
    assert "would replace" in cli(line, 1)
    assert Path(victim).read_bytes() == before


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("0,1,2,1,1,1", 1),
        ("a.png;1,0\nb.png;2,0", 1),
        ("a.png 1 0 0\nb.png 0 1 0", 1),
        ("a.png,0\nb.png,1\nTotal,2", 3),
    ],
)
def test_a_table_is_not_taken_for_an_image_list(cli, text, line):
    Path("labels.txt").write_text(text)
    assert f"labels.txt:{line}: " in cli("infogain_matrix H --labels labels.txt", 1)


@pytest.mark.parametrize(
    ("contents", "line", "message"),
    [
        (b",Cat,Dog\ndog,1,0\ncat,0,1", "infogain_matrix H --costs file", "different orders"),
        (b"\x93NUMPY\1\0\4\0{'(\n", "infogain_matrix H --costs file", "no array of numbers"),
        (b'net: "lenet" base_lr: 0,01', "train --solver file", "decimal point"),
        (b'layer { name: "a\\033\\nb" type: "X" }', "run --model file", r'layer "a\x1b\nb"'),
        (b"", "summary --model lenet --level 99999999999", "--level"),
        (b"", "summary --model lenet --stage \udce9", "--stage"),
    ],
)
def test_the_cause_is_named(cli, contents, line, message):
    Path("file").write_bytes(contents)
    assert message in cli(line, 1)


def test_strides_past_32_bits_are_refused(cli, monkeypatch):
    monkeypatch.setattr(choice, "_current", device_for("gpu"))  # the CPU kernels multiply none
    layer = """layer { name: "far" type: "Convolution" bottom: "x" top: "y"
        convolution_param { num_output: 2 kernel_size: 1 stride: 32768 pad: 20000 } }"""
    Path("net").write_text(input_layer("x", (1, 2, 2, 70000)) + layer)
    assert "32 bits" in cli("run --model net", 1)


def test_a_filler_that_finds_no_memory_names_its_layer(cli, monkeypatch):
    def no_room(*arguments):
        raise MemoryError

    monkeypatch.setattr(minicaffe.layers.fillers, "_between", no_room)
    assert '"conv1" (Convolution): the host has no room' in cli("run --model lenet", 1)


def test_output_that_cannot_be_written():
    def errors_with(output):
        command = [*COMMAND, "summary", "--model", "lenet"]
        return subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True).stderr

    reader, writer = os.pipe()
    os.close(reader)
    assert errors_with(writer) == ""
    os.close(writer)
    with Path("/dev/full").open("w") as full:
        assert errors_with(full).startswith("minicaffe: error: cannot write the output")


def test_caffes_other_flags_are_taken(here):
    flags = "-log_dir=. --logtostderr -v 1 -minloglevel=0 -model n.pt -iterations 3"
    subprocess.run([*COMMAND, "train", "-solver", write_job(), *flags.split()], check=True)
    log = Path("caffe.INFO").read_text()
    assert "--model has no effect on train" in log
    assert log.endswith("Optimization Done.\n")


def test_an_output_replaces_one_of_its_own_kind(cli):
    write_database("db", np.ones((2, 3)))
    minicaffe.Net("hinge").save("w.caffemodel")
    for line in (
        "compute_image_mean db mean",
        "infogain_matrix H --counts 1,2",
        "run --model hinge --output results",
        "upgrade_net_proto_binary w.caffemodel new.caffemodel",
        "export --model hinge --output new.npz",
        "run --model hinge --output w.caffemodel.npz",
    ):
        cli(line)
        assert "would replace" not in cli(line)


def test_labels_that_are_not_the_ones_meant(cli):
    write_database("db", np.ones((2, 3)))
    assert "no record has a label" in cli("infogain_matrix H --labels db", 1)
    np.savez("both.npz", x=np.ones((2, 3)), y=[0, 0], x_test=np.ones((2, 3)), y_test=[1, 2])
    assert "--label" in cli("convert_npz both.npz test_db --data x_test", 1)
    with pytest.raises(ArgumentTypeError, match="thousands"):
        counts("1,200 350")
