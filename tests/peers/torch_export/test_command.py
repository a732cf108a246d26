"""The export as a command: verifying, and the files that it may replace."""

import runpy

import numpy as np
import pytest
import torch

from minicaffe import export_torch
from minicaffe.cli import main
from minicaffe.convert.torch.site import CONVERTERS
from minicaffe.errors import FileError, MinicaffeError
from tests.peers.torch_export.modules import fc
from tests.support.compare import randomise_params
from tests.support.layer_cases import ROWS, Case, X
from tests.support.nets import (
    assert_close,
    layer,
    net_on,
    one_layer,
)


@pytest.mark.parametrize("name", ["infogain", "euclidean", "hinge", "contrastive", "lenet"])
def test_the_bundled_nets_with_their_losses(name, here, capsys):
    assert main(f"export --model {name} --phase TRAIN --output model.py --verify".split()) == 0
    assert "largest difference from PyTorch" in capsys.readouterr().out
    assert "total_loss" in runpy.run_path("model.py")


def test_a_training_net_exports_without_its_dataset(here, capsys):
    data = """layer { name: "feed" type: "Data" top: "data" top: "label"
        data_param { source: "absent_lmdb" batch_size: 4 } }"""
    body = fc("data", "fc", 3) + layer("SoftmaxWithLoss", "fc label", "loss")
    (here / "net.prototxt").write_text(data + body)
    command = "export --model net.prototxt --phase TRAIN --output model.py --verify"
    assert main(command.split()) == 1
    assert "add --shape data=SIZES" in capsys.readouterr().err
    assert main(f"{command} --shape 4,1,2,2".split()) == 0
    loss = runpy.run_path("model.py")["load"]()(torch.ones(9, 1, 2, 2), torch.arange(9) % 3)
    assert_close(loss.item(), np.log(3))


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("1.01 * {x}.sigmoid()", '"b".* the output differs'),
        ("with_slope({x}.sigmoid(), {x}, 0.25)", '"a".* the top\'s gradient differs'),
        ("{x}.sigmoid().detach()", '"a".* the top\'s gradient differs'),
        ("{x}.sigmoid() + with_slope({x} * 0, self.a.bias)", '"a".* parameter 1 differs'),
        ("{x}.reshape(7)", '"b".* fails in PyTorch'),
    ],
)
def test_verifying_finds_a_wrong_line_and_leaves_the_old_files(code, what, here, monkeypatch):
    net = randomise_params(net_on(fc("x", "a", 3) + layer("Sigmoid", "a", "b"), x=ROWS))
    export_torch(net, "model.py")
    before = {path: path.read_bytes() for path in here.iterdir()}
    net.params["a"][0].data[...] += 0.1
    monkeypatch.setitem(CONVERTERS, "Sigmoid", lambda site: code.format(x=site.x))
    with pytest.raises(MinicaffeError, match=what):
        export_torch(net, "model.py", verify=True)
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_verifying_finds_a_wrong_line_among_small_values(here, monkeypatch):
    net = one_layer("AbsVal", "", X / 1000)
    monkeypatch.setitem(CONVERTERS, "AbsVal", lambda site: f"{site.x}.abs() + 0.0005")
    with pytest.raises(MinicaffeError, match="the output differs"):
        export_torch(net, "model.py", verify=True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: b"print('mine')\n",
        lambda text: b"# caf\xe9",
        lambda text: text.replace(b"nn.ReLU", b"nn.GELU"),
        lambda text: text + b"net = load()\n",
    ],
)
def test_a_program_of_the_users_is_not_replaced(edit, here):
    net, path = one_layer("ReLU", "", X), here / "model.py"
    export_torch(net, path)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as git may, which is no edit
    export_torch(net, path)
    path.write_bytes(text := edit(path.read_bytes()))
    with pytest.raises(FileError, match=r"model\.py: that file is not from an earlier export"):
        export_torch(net, path)
    assert path.read_bytes() == text


def test_only_an_earlier_exports_weights_are_replaced(here):
    net = Case("Scale", "", [X]).net()
    export_torch(net, "model.py")
    net.params["it"][0].data[...] = 7
    export_torch(net, "model.py")
    assert (torch.load("model.pt")["it.weight"] == 7).all()
    (here / "model.py").unlink()
    export_torch(net, "model.py")

    torch.save({"it.weight": torch.zeros(4)}, "model.pt")  # as after training
    torch.save({}, "other.pt")
    before = {path: path.read_bytes() for path in here.iterdir()}
    for name in ("model", "other"):
        with pytest.raises(FileError, match=f"{name}.pt: that file is not from an earlier export"):
            export_torch(net, f"{name}.py")
    assert {path: path.read_bytes() for path in here.iterdir()} == before


@pytest.mark.parametrize("folder", ["model.py", "model.pt"])
def test_neither_file_is_written_without_the_other(folder, here):
    (here / folder).mkdir()
    with pytest.raises(FileError, match="it is a folder"):
        export_torch(one_layer("ReLU", "", X), "model.py")
    assert [path.name for path in here.iterdir()] == [folder]
