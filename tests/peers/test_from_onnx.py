"""Trained timm models, as PyTorch's two exporters write them, import and agree with PyTorch."""

import pytest
import timm
import torch

import minicaffe
from tests.support.nets import normal

FILES = ("net.prototxt", "net.caffemodel")


@pytest.mark.filterwarnings("ignore")  # PyTorch's own, about its exporters
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("name", ["resnet18.a1_in1k", "mobilenetv3_small_100.lamb_in1k"])
def test_a_trained_model_at_another_batch_size(here, name, dynamo):
    model = timm.create_model(name, pretrained=True).eval()
    example = torch.zeros(1, 3, 224, 224)
    names = {"input_names": ["x"], "output_names": ["y"]}
    torch.onnx.export(model, (example,), "net.onnx", dynamo=dynamo, **names)
    assert minicaffe.import_onnx("net.onnx", *FILES) < 1e-4

    net, x = minicaffe.Net(*FILES), normal(2, 3, 224, 224)
    net.blobs["x"].reshape(x.shape)
    with torch.no_grad():
        expected = model(torch.from_numpy(x))
    torch.testing.assert_close(torch.tensor(net.forward(x=x)["y"]), expected, atol=2e-4, rtol=1e-4)
