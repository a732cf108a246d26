"""timm's models, as PyTorch's two exporters write them, import and agree with PyTorch."""

import pytest
import timm
import torch

import minicaffe
from tests.support.nets import normal

FILES = ("net.prototxt", "net.caffemodel")


def trained_resnet():
    return timm.create_model("resnet18.a1_in1k", pretrained=True)


def seeded_mobilenet():
    """It takes the statistics of one batch, without which its values would die out."""
    torch.manual_seed(0)
    model = timm.create_model("mobilenetv3_small_100", bn_momentum=1.0)
    model(torch.from_numpy(normal(8, 3, 224, 224)))
    return model


@pytest.mark.filterwarnings("ignore")  # PyTorch's own, about its exporters
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("make", [trained_resnet, seeded_mobilenet])
def test_a_model_at_another_batch_size(here, make, dynamo):
    model = make().eval()
    example = torch.zeros(1, 3, 224, 224)
    names = {"input_names": ["x"], "output_names": ["y"]}
    torch.onnx.export(model, (example,), "net.onnx", dynamo=dynamo, **names)
    assert minicaffe.import_onnx("net.onnx", *FILES) < 1e-4

    net, x = minicaffe.Net(*FILES), normal(2, 3, 224, 224)
    net.blobs["x"].reshape(x.shape)
    with torch.no_grad():
        expected = model(torch.from_numpy(x))
    torch.testing.assert_close(torch.tensor(net.forward(x=x)["y"]), expected, atol=2e-4, rtol=1e-4)
