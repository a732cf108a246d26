import pytest
from google.protobuf import text_format

from minicaffe.errors import DefinitionError
from minicaffe.formats.prototxt import define_net, net_message
from minicaffe.proto.caffe_pb2 import NetParameter, V1LayerParameter


def parse(text):
    return text_format.Parse(text, NetParameter())


def upgraded(text):
    return net_message(define_net(parse(text), "old"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            'input: ["a", "b"] input_dim: [1, 2, 3, 4, 5, 6, 7, 8]',
            """layer { name: "input" type: "Input" top: ["a", "b"]
                       input_param { shape { dim: [1, 2, 3, 4] } shape { dim: [5, 6, 7, 8] } } }""",
        ),
        (
            """layers { name: "f" type: INNER_PRODUCT param: "w" blob_share_mode: PERMISSIVE
                        blobs_lr: [1, 2] weight_decay: 0 include { phase: TEST } loss_weight: 3
                        inner_product_param { num_output: 2 } }""",
            """layer { name: "f" type: "InnerProduct" include { phase: TEST } loss_weight: 3
                       param { name: "w" share_mode: PERMISSIVE lr_mult: 1 decay_mult: 0 }
                       param { lr_mult: 2 } inner_product_param { num_output: 2 } }""",
        ),
        (
            'layers { type: DATA data_param { source: "db" scale: 0.5 crop_size: 3 } }',
            """layer { type: "Data" data_param { source: "db" }
                       transform_param { scale: 0.5 crop_size: 3 } }""",
        ),
        (
            """layers { layer { type: "padding" pad: 2 } bottom: "x" top: "wide" }
               layers { layer { name: "c" type: "conv" kernelsize: 3 biasterm: false blobs_lr: 2
                                weight_filler { std: 2 } } bottom: "wide" top: "y" }""",
            """layer { name: "c" type: "Convolution" bottom: "x" top: "y" param { lr_mult: 2 }
                       convolution_param { pad: 2 kernel_size: 3 bias_term: false
                                           weight_filler { std: 2 } } }""",
        ),
        (
            """layers { layer { type: "images" meanfile: "m" batchsize: 4 shuffle_images: true } }
               layers { layer { type: "window_data" det_context_pad: 16 } }""",
            """layer { type: "ImageData" transform_param { mean_file: "m" }
                       image_data_param { batch_size: 4 shuffle: true } }
               layer { type: "WindowData" window_data_param { context_pad: 16 } }""",
        ),
        (
            'layer { type: "BatchNorm" param { lr_mult: 1 } param { } param { } }',
            'layer { type: "BatchNorm" ' + "param { lr_mult: 0 decay_mult: 0 } " * 3 + "}",
        ),
    ],
    ids=["inputs", "v1", "v1 transform", "v0 padding", "v0 data", "batch norm"],
)
def test_old_syntax_becomes_new(old, new):
    assert upgraded(old) == parse(new)
    assert upgraded(new) == parse(new)


def test_every_v1_type_has_its_name():
    net = upgraded("".join(f"layers {{ type: {t} }}" for t in V1LayerParameter.LayerType.values()))
    assert " ".join(layer.type for layer in net.layer) == (
        " AbsVal Accuracy ArgMax BNLL Concat ContrastiveLoss Convolution Data Deconvolution Dropout"
        " DummyData EuclideanLoss Eltwise Exp Flatten HDF5Data HDF5Output HingeLoss Im2col"
        " ImageData InfogainLoss InnerProduct LRN MemoryData MultinomialLogisticLoss MVN Pooling"
        " Power ReLU Sigmoid SigmoidCrossEntropyLoss Silence Softmax SoftmaxWithLoss Split Slice"
        " TanH WindowData Threshold AutoCrop Unpooling BN MultiStageMeanfield"
    )


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ('input: "x" input_dim: [1, 2]', '"x" needs 4 of input_dim, found 2'),
        ('input: ["x", "y"] input_shape { dim: 1 }', "needs 2 of input_shape, found 1"),
        ('layers { layer { name: "a" type: "cnv" } }', 'layer "a": .*Did you mean "conv"'),
        (
            """layers { layer { type: "padding" } bottom: "x" top: "y" }
               layers { layer { type: "relu" } bottom: "y" }""",
            "can follow a padding layer",
        ),
    ],
)
def test_what_cannot_be_upgraded_is_refused(old, message):
    with pytest.raises(DefinitionError, match=f"^old: .*{message}"):
        upgraded(old)
