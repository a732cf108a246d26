import pytest

from minicaffe.errors import ShapeError
from tests.support.nets import assert_close, input_layer, layer, make_net

TEXT = "min_size: 30.5 aspect_ratio: 2", "min_size: 60"  # 3 and 1 boxes a cell, in SSD
FACES = "min_size: [32, 64, 128]", "min_size: 256"


def definition(heads, priors, offsets=4, stated=("", "")):
    """The first head has 6 cells, and the second has 1."""
    shapes = {"x": (2, 3, 64, 96), "a": (2, 1, 2, 3), "b": (2, 1, 1, 1)}
    shapes |= {"loc": (2, offsets * priors), "conf": (2, 2 * priors)}
    text = "".join(input_layer(name, shape) for name, shape in shapes.items())
    for name, fields, more in zip("ab", heads, stated):
        text += layer("PriorBox", f"{name} x", f"p{name}", f"prior_box_param {{ {fields} {more} }}")
    text += layer("Concat", "pa pb", "priors", "concat_param { axis: 2 }")
    text += layer("Flatten", "priors", "flat")
    options = "detection_output_param { num_classes: 2 code_type: CENTER_SIZE }"
    return text + layer("DetectionOutput", "loc conf priors", "y", options)


@pytest.mark.parametrize(
    ("heads", "priors", "offsets", "dialect"),
    [
        (TEXT, 19, 4, "SSD"),
        (TEXT, 19, 12, "SSD"),
        (TEXT, 38, 4, "TEXTBOXES"),
        (FACES, 19, 4, "SSD"),
        (FACES, 127, 4, "FACEBOXES"),
    ],
)
def test_the_count_of_offsets_chooses(heads, priors, offsets, dialect):
    found = make_net(definition(heads, priors, offsets))
    stated = make_net(definition(heads, priors, offsets, [f"dialect: {dialect}"] * 2))
    assert found.blobs["flat"].shape == (1, 8 * priors)
    for name, values in stated.forward().items():
        assert_close(found.forward()[name], values, 0)


def test_a_dialect_that_one_layer_states_holds_for_all():
    one, both = (
        make_net(definition(FACES, 127, stated=["dialect: FACEBOXES", second])).forward()["flat"]
        for second in ("", "dialect: FACEBOXES")
    )
    assert_close(one, both, 0)


def test_a_count_that_fits_none_names_the_candidates():
    with pytest.raises(
        ShapeError, match=r'"y".*228 offsets.*19 in SSD, 38 in TextBoxes, 19 in Face'
    ):
        make_net(definition(TEXT, 57))


def test_a_count_that_fits_two_needs_the_switch():
    heads = ["min_size: 64 aspect_ratio: 2"] * 2
    with pytest.raises(ShapeError, match=r"both TextBoxes and FaceBoxes.*dialect"):
        make_net(definition(heads, 42))
    net = make_net(definition(heads, 42, stated=["dialect: TEXTBOXES"] * 2))
    assert net.blobs["priors"].shape == (1, 2, 4 * 42)


def test_the_field_of_another_fork_leaves_no_choice():
    with pytest.raises(ShapeError, match="for each of 19 priors"):
        make_net(definition(TEXT, 38, stated=["denser_prior_boxes: false"] * 2))


@pytest.mark.parametrize("loss", ["MultiBoxLoss", "MultiBoxFocalLoss"])
def test_a_loss_chooses_too(loss):
    heads = definition(TEXT, 38).rpartition("layer {")[0] + input_layer("label", (1, 1, 1, 8))
    options = "multibox_loss_param { num_classes: 2 }"
    net = make_net(heads + layer(loss, "loc conf priors label", "loss", options))
    assert net.blobs["priors"].shape == (1, 2, 4 * 38)
