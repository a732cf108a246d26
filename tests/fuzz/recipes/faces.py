"""The layers that train embeddings of faces."""

import math

from tests.fuzz.recipes.table import block, labels_for, recipe, without_ties


@recipe("Normalize", axes=(2, 3, 4))
def normalize(b, kind, x, shape):
    if b.chance(0.5):
        options = {"across_spatial": b.flag(), "channel_shared": b.flag(), "eps": 0.1}
        b.add(kind, [x], block("norm", **options))
    elif shape[1] > 1:  # else the gradient is all rounding
        options = {"normalize_type": b.pick('"L1"', '"L2"'), "fix_gradient": b.flag()}
        options = block("normalize", **options, bp_norm=b.flag())
        x, *_ = b.add(kind, [without_ties(b, x)], options, tops=b.pick(1, 2))
        if b.chance(0.5):
            b.add("InnerProduct", [x], block("inner_product", num_output=5, normalize="true"))


@recipe("CenterLoss", axes=(2, 3, 4))
def center_loss(b, kind, x, shape):
    axis, people = b.pick(*range(1, len(shape))), b.pick(1, 3, 7)
    options = block("center_loss", num_output=people, axis=axis)
    b.add(kind, [x, b.new_input(shape[:axis], classes=people)], options)


@recipe("TripletLoss", axes=(2,))
def triplet_loss(b, kind, x, shape):
    b.add(kind, [x, b.like(shape), b.like(shape)], block("triplet_loss", margin=b.pick(0.2, 3)))


@recipe("CosinAddm", "LabelSpecificAdd", axes=(2,))
def cosine_margin(b, kind, x, shape):
    (x,) = b.add("Power", b.add("TanH", [x]), block("power", scale=0.95))
    options = {
        "CosinAddm": block("cosin_add_m", m=b.pick(0.2, 0.5, 1.2)),
        "LabelSpecificAdd": block("label_specific_add", bias=b.pick(-0.35, 0.1)),
    }
    b.add(kind, [x, labels_for(b, x)], options[kind] + "phase: TRAIN")


@recipe("MarginInnerProduct", "LargeMarginInnerProduct", axes=(2, 3, 4))
def margin_inner_product(b, kind, x, shape):
    if math.prod(shape[1:]) > 3:  # the reference divides by the sine of an angle
        people, angle = b.pick(1, 4, 9), b.pick("SINGLE", "DOUBLE", "TRIPLE", "QUADRUPLE")
        options = {"num_output": people, "type": angle, "base": b.pick(0, 2), "gamma": 0}
        options = block("large" * ("Large" in kind) + "margin_inner_product", **options)
        bottoms = [without_ties(b, x), b.new_input(shape[:1], classes=people)]
        b.add(kind, bottoms, options, tops=b.pick(1, 2))
