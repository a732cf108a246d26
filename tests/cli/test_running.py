"""The commands that run, time, describe and draw a net."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

import minicaffe
from minicaffe.cli import COMMANDS
from minicaffe.device import choice, current
from minicaffe.formats.weights import read_weights
from minicaffe.ops import tuning
from minicaffe.proto import caffe_pb2
from tests.support.devices import device_for
from tests.support.nets import assert_close, input_layer, normal
from tests.support.training import COMMAND

MEANS = input_layer("data", (1, 3, 4, 4)) + (
    'layer { name: "m" type: "Pooling" bottom: "data" top: "m" '
    "pooling_param { pool: AVE global_pooling: true } }"
)


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"python"}))
def test_every_command_has_help(cli, command):
    with pytest.raises(SystemExit, match="0"):
        cli(f"{command} --help")


@pytest.mark.parametrize(
    "line", ["summary --model lenet", "summary -model=lenet", "-model lenet summary"]
)
def test_flags_as_caffe_takes_them(cli, line):
    assert "431,080" in cli(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", 'Did you mean "train"'),
        ("run --modle lenet", 'Did you mean "--model"'),
        ("run --model absent.prototxt", "absent.prototxt"),
        ("run --model lenet --gpu 99", "no OpenCL device 99"),
        ("train -solver s -weights w -snapshot x", "not both"),
    ],
)
def test_a_mistake_is_a_message_and_status_1(cli, line, message):
    assert message in cli(line, 1)


def test_the_process_prints_no_traceback():
    done = subprocess.run([*COMMAND, "run", "-model", "absent"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_version(cli):
    assert cli("--version") == "minicaffe version 1.0.0\n"


def test_run_on_arrays_with_backward(cli):
    net = minicaffe.Net("euclidean", minicaffe.TEST)
    net.save("w.caffemodel")
    np.save("x.npy", x := normal(32, 64))
    cli("run --model euclidean --weights w.caffemodel x.npy --backward --output out.npz")
    assert_close(np.load("out.npz")["loss"], net.forward(data=x)["loss"])
    assert len(np.load("out.npz")) > 1


def test_run_on_an_image_prints_the_top_classes(cli):
    Path("net.prototxt").write_text(MEANS)
    cv2.imwrite("an image.png", np.full((9, 7, 3), (10, 50, 30), np.uint8))
    Path("labels.txt").write_bytes(b"\xef\xbb\xbfred\r\ngreen\r\nblue\r\n")
    flags = "--mean 10 --scale 0.5 --channel_order RGB --labels labels.txt --top 2"
    printed = cli(f"run --model net.prototxt 'an image.png' {flags}")
    assert re.findall(r"(\d+)\.0000  (\w+)", printed) == [("20", "green"), ("10", "red")]


def test_time_logs_caffes_lines(cli):
    printed = cli("time -model lenet -iterations 1")
    assert re.search(
        r"^I\d{4} [\d:.]{15} \d+ \S+\]      conv2\tforward: \S+ ms.*GFLOP/s", printed, re.M
    )
    assert "Average Forward-Backward: " in printed


def test_device_query_and_selftest(cli):
    assert current().name in cli("device_query")
    assert "FAILED" not in cli("selftest")


def test_tune_keeps_winners_and_a_damaged_cache_is_ignored(cli, here, monkeypatch):
    monkeypatch.setattr(choice, "_current", device_for("gpu"))
    monkeypatch.setattr(tuning, "cache_folder", lambda: here)
    try:
        assert "product   0" in cli("tune --model hinge")
        tuning._winners.cache_clear()
        assert tuning._winners(current())
        tuning.cache_file(current()).write_text('{"cut')
        tuning._winners.cache_clear()
        assert "loss" in cli("run --model hinge")
    finally:
        tuning._winners.cache_clear()


def test_names_stay_text_in_a_drawing(cli):
    name = r"<b>&amp;\N{x}" + '"; a -> b'
    net = caffe_pb2.NetParameter()
    net.layer.add(name=name, type="Input", top=[name]).input_param.shape.add(dim=[2, 3])
    Path("net.prototxt").write_text(str(net))
    cli("draw net.prototxt net.svg")
    texts = [element.text for element in ElementTree.parse("net.svg").iterfind(".//{*}text")]
    assert texts.count(name) == 2
    assert "2 x 3" in texts


def test_python_runs_a_script_with_caffe_and_its_submodules(here):
    Path("old.py").write_text(
        "import sys, caffe.io, caffe._caffe, caffe.draw\n"
        "from caffe.proto import caffe_pb2\nfrom caffe import layers as L, params as P\n"
        "from caffe.coord_map import crop\n"
        "print(caffe_pb2.TEST, P.Pooling.AVE, sys.argv[1:], caffe.Net is caffe._caffe.Net)"
    )
    printed = subprocess.check_output([*COMMAND, "python", "old.py", "--help"], text=True)
    assert printed == "1 1 ['--help'] True\n"


def test_upgrades(cli):
    Path("old.prototxt").write_text(
        'input: "x" input_dim: 1 input_dim: 1 input_dim: 1 input_dim: 1 '
        'layers { name: "r" type: RELU bottom: "x" top: "y" }'
    )
    cli("upgrade_net_proto_text old.prototxt new.prototxt")
    assert re.findall(r'type: "(\w+)"', Path("new.prototxt").read_text()) == ["Input", "ReLU"]
    Path("solver.prototxt").write_text("solver_type: ADAM base_lr: 0.01")
    cli("upgrade_solver_proto_text solver.prototxt solver.prototxt")
    assert 'type: "Adam"' in Path("solver.prototxt").read_text()
    old = caffe_pb2.NetParameter()
    old.layers.add(name="fc", type="INNER_PRODUCT").blobs.add(
        num=1, channels=1, height=1, width=1, data=[7]
    )
    Path("old.caffemodel").write_bytes(old.SerializeToString())
    cli("upgrade_net_proto_binary old.caffemodel new.caffemodel")
    assert (
        caffe_pb2.NetParameter.FromString(Path("new.caffemodel").read_bytes()).layer[0].type
        == "InnerProduct"
    )
    assert dict(read_weights("new.caffemodel"))["fc"][0].values.item() == 7


def test_python_reaches_child_processes_and_obeys_the_scripts_log_level(here):
    Path("script.py").write_text(
        "import multiprocessing, os\n"
        "os.environ['GLOG_minloglevel'] = '2'\n"
        "import caffe.proto.caffe_pb2\n"
        "caffe.log('hidden')\n"
        "print(caffe.TEST, flush=True)\n"
        "if __name__ == '__main__':\n"
        "    child = multiprocessing.get_context('spawn').Process()\n"
        "    child.start(), child.join()\n"
    )
    command = [*COMMAND, "python", "script.py"]
    environment = {**os.environ, "GLOG_minloglevel": "0"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1\n1\n", "")
