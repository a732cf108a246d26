"""Definitions written for forks of Caffe and for OpenCV, through the commands."""

from pathlib import Path

import numpy as np
import pytest

import minicaffe
from minicaffe.errors import DefinitionError, ShapeError
from minicaffe.proto.caffe_pb2 import NetParameter
from tests.support.nets import assert_close, input_layer, make_net, net_on, normal, one_layer

CLEAN = "0 error(s), 0 warning(s)"
X = normal(1, 3, 6, 8)


def layer(kind, bottoms, top, options=""):
    blobs = "".join(f'bottom: "{name}" ' for name in bottoms.split())
    return f'layer {{ name: "{top}" type: "{kind}" {blobs} top: "{top}" {options} }}\n'


def window(kind, bottom, top, options):
    block = f"convolution_param {{ num_output: 1 {options} weight_filler {{ value: 1 }} }}"
    return layer(kind, bottom, top, block)


def write(text):
    Path("net.prototxt").write_text(text)


SUM = window("Convolution", "x", "y", "kernel_size: 1")


@pytest.mark.parametrize("header", ['input: "x"\n', layer("Input", "", "x")])
def test_an_input_without_a_shape(cli, header):
    write(header + SUM)
    np.save("x.npy", X)
    cli("upgrade_net_proto_text net.prototxt new.prototxt")
    for model in ("net.prototxt", "new.prototxt"):
        cli(f"run --model {model} x.npy --output y.npz")
        assert_close(np.load("y.npz")["y"], X.sum(1, keepdims=True))
    pytest.importorskip("cv2").imwrite("x.png", np.ones((4, 5, 3), np.uint8))
    assert "y (1 x 1 x 4 x 5)" in cli("run --model net.prototxt x.png")
    assert "y (1 x 1 x 2 x 2)" in cli("run --model net.prototxt x.png --shape 1,3,2,2")
    assert '"x" has no shape' in cli("check net.prototxt")
    assert CLEAN in cli("check net.prototxt --shape x=1,3,6,8")
    for line in ("summary", "export --output net.onnx", "run", "deploy", "time --iterations 1"):
        assert "--shape" in cli(f"{line} --model net.prototxt", 1)
        cli(f"{line} --model net.prototxt --shape x=1,3,6,8")
    with pytest.raises(ShapeError, match='The input "x" has no shape'):
        make_net(header + SUM)


def test_one_input_shaped_by_the_flag_and_one_by_its_file(cli):
    write('input: "x" input: "other"\n' + SUM)
    np.save("x.npy", X)
    assert "y (1 x 1 x 6 x 8)" in cli("run --model net.prototxt x.npy x.npy --shape other=1,3,6,8")


def test_check_reads_shape_as_the_other_commands_do(cli):
    write(input_layer("x", X.shape) + window("Convolution", "x", "y", "kernel_size: 5"))
    assert "1 error(s)" in cli("check net.prototxt --shape 1,3,2,2", 1)
    assert '--shape names "z"' in cli("check net.prototxt --shape z=1,3,2,2")


@pytest.mark.parametrize("transform", ["", "transform_param { crop_size: 4 }"])
def test_summary_takes_the_shape_of_absent_data(cli, transform):
    source = f'top: "label" data_param {{ source: "absent" batch_size: 64 }} {transform}'
    data = f'layer {{ name: "data" type: "Data" top: "x" {source} }}'
    scores = layer("InnerProduct", "x", "y", "inner_product_param { num_output: 5 }")
    write(data + scores + layer("SoftmaxWithLoss", "y label", "loss"))
    assert "2 x 3 x 4 x 4, 2\n" in cli("summary --model net.prototxt --shape x=2,3,4,4")


def test_input_names_that_caffe_drops(cli):
    assert make_net('input: "x"\n' + input_layer("x", X.shape) + SUM).inputs == ["x"]
    old = NetParameter(input=["x"])
    old.layers.add(name="act", type="RELU", bottom=["x"], top=["y"])
    Path("old.caffemodel").write_bytes(old.SerializeToString())
    cli("upgrade_net_proto_binary old.caffemodel new.caffemodel")
    new = NetParameter.FromString(Path("new.caffemodel").read_bytes())
    assert [one.type for one in new.layer] == ["ReLU"] and not new.input


@pytest.mark.parametrize(
    ("of_net", "of_layer", "warnings"),
    [
        ('richness: 9 auto_insert_gathers: true mem_param { exclude_blob: "y" }', "", 0),
        ('engine: "MKLDNN" quantize: false', 'engine: "MKL2017" debug: true', 0),
        ("default_forward_math: FLOAT reduce_buckets: 6 global_grad_scale: 10", "", 0),
        ("default_forward_type: FLOAT16", "forward_math: FLOAT16", 1),
        ("", "quantization_param { bw_layer_in: 8 scale_in: 2 }", 1),
        ("quantize: true", "", 1),
        ("net_quantization_param { anything { goes: 1 } }", "", 1),
    ],
)
def test_tuning_fields_change_nothing(cli, of_net, of_layer, warnings):
    options = 'kernel_size: 1 engine: MKLDNN conv_algorithm: "winograd"'
    write(
        f"{input_layer('x', X.shape)} {of_net} {window('Convolution', 'x', 'h', options)}"
        + layer("Concat", "h", "y", f"concat_param {{ engine: MKL2017 }} {of_layer}")
    )
    assert f"0 error(s), {warnings} warning(s)" in cli("check net.prototxt")
    assert_close(minicaffe.Net("net.prototxt").forward(x=X)["y"], X.sum(1, keepdims=True))


def down_and_up(crop, pad="pad_h: 5 pad_w: 4"):
    return (
        input_layer("x", X.shape)
        + window("Convolution", "x", "wide", f"kernel_size: 3 {pad}")
        + layer("Pooling", "wide", "small", "pooling_param { kernel_size: 2 stride: 2 }")
        + window("Deconvolution", "small", "up", "kernel_size: 4 stride: 2")
        + crop
    )


def test_auto_crop_aligns_its_bottoms(here):
    net = make_net(down_and_up(layer("AutoCrop", "up x", "y")))
    assert_close(net.forward(x=X)["y"], net.blobs["up"].data[:, :, 5:11, 4:12])
    assert minicaffe.export_onnx(net, "net.onnx", verify=True) < 1e-5
    with pytest.raises(DefinitionError, match="scales differ"):
        make_net(down_and_up(layer("AutoCrop", "x small", "y")))


def test_a_crop_without_options_cuts_at_0_and_names_the_other_offset(cli):
    write(down_and_up(layer("Crop", "up x", "y"), "pad: 5"))
    printed = cli("check net.prototxt")
    assert "align at offset 5." in printed and "AutoCrop" in printed
    net = minicaffe.Net("net.prototxt")
    assert_close(net.forward(x=X)["y"], net.blobs["up"].data[:, :, :6, :8])
    write(down_and_up(layer("Crop", "up x", "y", "crop_param { offset: 0 }")))
    assert CLEAN in cli("check net.prototxt")


def test_crf_as_rnns_own_layer_shows_that_its_crops_align():
    crf = layer(
        "MultiStageMeanfield", "y y x", "q", "multi_stage_meanfield_param { num_iterations: 2 }"
    )
    net = make_net(down_and_up(layer("Crop", "up x", "y") + crf))
    net.forward(x=X, end="y")
    assert_close(net.blobs["y"].data, net.blobs["up"].data[:, :, 5:11, 4:12])


def test_a_net_whose_count_of_regions_changes_is_timed(cli):
    random = 'dummy_data_param { shape { dim: [99, 5] } data_filler { type: "uniform" max: 9 } }'
    write(
        layer("DummyData", "", "rois", random)
        + layer("ScaleRoute", "rois", "small", "scale_route_param { high_scale: 1 }")
        + layer("InnerProduct", "small", "y", "inner_product_param { num_output: 2 }")
        + layer("TanH", "small", "z")
    )
    assert "Average Backward pass" in cli("time --model net.prototxt --iterations 5")


def test_a_net_without_a_backward_pass_is_timed_forward(cli):
    write(
        input_layer("x", X.shape)
        + layer("Resample", "x", "y", "resample_param { width: 3 height: 3 }")
    )
    assert "Average Forward pass" in cli("time --model net.prototxt --iterations 1")


def test_tune_takes_the_shape_of_an_input_that_has_none(cli):
    write(
        'input: "x"'
        + layer("Convolution", "x", "y", "convolution_param { num_output: 2 kernel_size: 1 }")
    )
    cli("tune --model net.prototxt --shape x=1,3,4,4")
    assert "--shape" in cli("tune --model net.prototxt", 1)


def test_draw_shows_the_shapes_of_the_dialect_that_runs(cli):
    head = "inner_product_param { num_output: 2 normalize: true }"
    text = layer("Normalize", "x", "unit") + layer("InnerProduct", "unit", "y", head)
    write(input_layer("x", (2, 5)) + text)
    cli("draw net.prototxt net.dot")
    assert "2 x 5 x 1 x 1" in Path("net.dot").read_text()


def test_prior_boxes_at_opencvs_offsets():
    def boxes(sizes):
        options = f"{sizes} img_size: 10 offset_w: [0.5, 1] offset_h: [0.5, 0]"
        net = one_layer("PriorBox", f"prior_box_param {{ {options} }}", np.zeros((1, 1, 1, 1)))
        return 10 * net.forward()["y0"][0, 0].reshape(-1, 4)

    assert_close(
        boxes("min_size: 2.5 clip: false"), [[3.75, 3.75, 6.25, 6.25], [8.75, -1.25, 11.25, 1.25]]
    )
    assert_close(boxes("min_size: 2")[1], [9, 0, 10, 1])
    expected = [[4, 3, 6, 7], [9, -2, 11, 2], [2, 4, 8, 6], [7, -1, 13, 1]]
    assert_close(boxes("width: [2, 6] height: [4, 2] clip: false"), expected)


@pytest.mark.parametrize(("clip", "right"), [("false", 9), ("true", 7)])
def test_detections_in_pixels(here, clip, right):
    options = f"""detection_output_param {{ clip: {clip} num_classes: 2 code_type: CENTER_SIZE
        variance_encoded_in_target: true normalized_bbox: false
        nms_param {{ nms_threshold: 0.4 }} }}"""
    # The first two overlap by 1/2, and would by only 1/3 if their edges did not count.
    priors = np.array([[[0, 0, 1, 1, 1, 0, 2, 1, 5, 0, 8, 3]]])
    scores = np.array([[0.1, 0.9, 0.2, 0.8, 0.3, 0.7]])
    net = net_on(
        layer("DetectionOutput", "d s p x", "y", options),
        d=np.zeros((1, 12)),
        s=scores,
        p=priors,
        x=X,
    )
    expected = [[0, 1, 0.9, 0, 0, 2, 2], [0, 1, 0.7, 5, 0, right, 4]]
    assert_close(net.forward()["y"][0, 0], expected)
    assert minicaffe.export_onnx(net, "net.onnx", verify=True) < 1e-5


def test_check_takes_a_file_with_inputs_for_a_deploy_file(cli):
    loss = layer("EuclideanLoss", "y absent", "loss", "include { phase: TRAIN }")
    write(input_layer("x", X.shape) + SUM + loss)
    assert CLEAN in cli("check net.prototxt")
    assert '"absent"' in cli("check net.prototxt --phase TRAIN", 1)


def test_check_goes_through_the_stages_that_the_data_asks_for(cli):
    def data(rule, axes=4):
        shape = f"dummy_data_param {{ shape {{ {'dim: 3 ' * axes} }} }}"
        return layer("DummyData", "", "x", f"include {{ {rule} }} {shape}")

    sound = data("phase: TRAIN") + data('phase: TEST stage: "a"')
    write(sound + data('phase: TEST stage: "b"') + SUM)
    assert CLEAN in cli("check net.prototxt")
    write(sound + data('phase: TEST stage: "b"', axes=1) + SUM)
    assert "1 error(s)" in cli("check net.prototxt", 1)


@pytest.mark.parametrize(("bottoms", "keys"), [("x x x", ""), ("x x", ""), ("x x x", "own: 1")])
def test_another_class_named_proposal_layer(cli, bottoms, keys):
    options = f'python_param {{ module: "theirs" layer: "ProposalLayer" param_str: "{keys}" }}'
    write(input_layer("x", X.shape) + layer("Python", bottoms, "y", options))
    assert "its code was not run" in cli("check net.prototxt")
    assert 'finds no module "theirs"' in cli("run --model net.prototxt", 1)


def test_regions_may_be_a_placeholder():
    options = "roi_pooling_param { pooled_h: 1 pooled_w: 1 }"
    net = one_layer("ROIPooling", options, X, np.zeros((1, 4)))
    with pytest.raises(ShapeError, match="regions of 5 values"):
        net.forward()
    net.blobs["x1"].reshape(1, 5)
    net.blobs["x1"].data[...] = [0, 0, 0, 7, 5]
    assert_close(net.forward()["y0"], X.max((2, 3), keepdims=True))


def test_a_guessed_shape_may_have_any_number_of_axes(cli):
    source = layer("HDF5Data", "", "x", 'hdf5_data_param { source: "absent.txt" batch_size: 1 }')
    crop = layer("Crop", "x x", "z", "crop_param { offset: [0, 0, 0] }")
    write(source + window("Convolution", "x", "y", "kernel_size: [3, 3, 3]") + crop)
    printed = cli("check net.prototxt", 1)
    assert "absent.txt" in printed and "1 error(s)" in printed


def test_commands_refuse_unfilled_layers(cli):
    fc = layer("InnerProduct", "x", "scores", "inner_product_param { num_output: 1 }")
    np.savez("old.npz", **{"fc/0": np.ones((1, 2)), "fc/1": np.ones(1)})
    write(layer("DummyData", "", "x", "dummy_data_param { shape { dim: 1 dim: 2 } }") + fc)
    flags = "--model net.prototxt --weights old.npz"
    for line in (
        f"run {flags}",
        f"test {flags}",
        f"export {flags} --output new.caffemodel",
        "extract_features old.npz net.prototxt scores features 1",
    ):
        assert 'Is "scores" the file\'s unused "fc"' in cli(line, 1)
    assert {path.name for path in Path().iterdir()} == {"old.npz", "net.prototxt"}
    cli(f"run {flags} --phase TRAIN")
    cli(f"check {flags}")
    write(input_layer("x", (1, 2)) + fc)
    assert "has no weights in the file" in cli(f"check {flags}", 1)
