"""The forks' losses."""

from tests.fuzz.recipes.table import block, labels_for, recipe


@recipe("SmoothL1Loss", "SmoothL1LossOHEM", axes=(2, 4))
def smooth_l1_loss(b, kind, x, shape):
    is_mined = kind.endswith("OHEM")
    weights = [b.new_input(shape, classes=3) for _ in range(b.pick(0, 1, 2 - is_mined))]
    if len(weights) < 2 and b.chance(0.5):  # R-FCN's form
        options = block("loss", normalization=b.pick("NONE", "PRE_FIXED"), pre_fixed_normalizer=6)
    else:
        options = "" if is_mined else block("smooth_l1_loss", sigma=b.pick(1, 3))
    b.add(kind, [x, b.like(shape), *weights], options, tops=b.pick(1, 1 + is_mined))


@recipe("FocalLoss", "SoftmaxWithLossOHEM", axes=(2, 3, 4))
def on_labels(b, kind, x, shape):
    axis = b.pick(*range(1, len(shape)))
    if shape[axis] == 1:
        return
    (x,) = b.add("TanH", [x])  # the references take the logarithm of a probability, with no floor
    if kind == "FocalLoss":
        options = block("focal_loss", axis=axis, alpha=b.pick(0.25, 2), gamma=b.pick(0.5, 1, 2))
    else:
        options = block("softmax", axis=axis)
    tops = b.pick(1, 2, 2 if kind == "FocalLoss" else 3)
    b.add(kind, [x, labels_for(b, x, axis)], options, tops)


@recipe("DiceLoss", axes=(2, 3, 4))
def dice_loss(b, kind, x, shape):
    b.add(kind, [x, b.new_input(shape, classes=2)])
