"""Converters of the losses, and of Accuracy."""

from typing import Any

from minicaffe.convert.torch.code import call, quoted, unless
from minicaffe.convert.torch.site import Site, converts
from minicaffe.proto.caffe_pb2 import HingeLossParameter, LossParameter


def _divisor(site: Site) -> dict[str, Any]:
    normaliser = site.layer.normaliser
    mode = LossParameter.NormalizationMode.Name(normaliser.mode)
    return {"ignore_label": normaliser.ignored, "normalization": quoted(mode)}


def _on_softmax(site: Site, function: str, *more: str, **options: Any) -> str:
    axis = unless(site.layer.axis, 1)
    return call(function, *site.bottom, *more, axis=axis, **_divisor(site), **options)


@converts("SoftmaxWithLoss", "SoftmaxWithLossOHEM", "FocalLoss")
def softmax_with_loss(site: Site) -> str:
    layer = site.layer
    weights = layer.class_weights and layer.class_weights.read()
    focus = (layer.numbers["alpha"], layer.numbers["gamma"]) if layer.type == "FocalLoss" else None
    return site.first(_on_softmax(site, "softmax_loss", class_weights=weights, focus=focus), 3)


@converts("InfogainLoss")
def infogain_loss(site: Site) -> str:
    if len(site.bottom) == 3:
        return site.first(_on_softmax(site, "infogain_loss"))
    classes = site.layer.labels.classes
    gains = {"values": site.layer.matrix.values.read().reshape(classes, classes)}
    matrix = site.declare(call("Constant", classes, classes), constants=gains)
    return site.first(_on_softmax(site, "infogain_loss", f"{matrix}()"))


@converts("MultinomialLogisticLoss")
def multinomial_logistic_loss(site: Site) -> str:
    return call("multinomial_logistic_loss", *site.bottom)


@converts("SigmoidCrossEntropyLoss")
def sigmoid_cross_entropy_loss(site: Site) -> str:
    return call("sigmoid_cross_entropy_loss", *site.bottom, **_divisor(site))


@converts("EuclideanLoss")
def euclidean_loss(site: Site) -> str:
    return call("euclidean_loss", *site.bottom)


@converts("HingeLoss")
def hinge_loss(site: Site) -> str:
    is_squared = site.layer.param.hinge_loss_param.norm == HingeLossParameter.L2
    return call("hinge_loss", *site.bottom, squared=unless(is_squared, False))


@converts("ContrastiveLoss")
def contrastive_loss(site: Site) -> str:
    legacy = unless(site.layer.param.contrastive_loss_param.legacy_version, False)
    return call("contrastive_loss", *site.bottom, margin=site.layer.margin, legacy=legacy)


@converts("SmoothL1Loss", "SmoothL1LossOHEM")
def smooth_l1_loss(site: Site) -> str:
    normaliser = site.layer.normaliser
    divisor = {
        LossParameter.BATCH_SIZE: f"{site.x}.shape[0]",
        LossParameter.NONE: 1,
        LossParameter.PRE_FIXED: normaliser.fixed,
    }.get(normaliser.mode)
    return site.first(call("smooth_l1_loss", *site.bottom, knee=site.layer.knee, divisor=divisor))


@converts("DiceLoss")
def dice_loss(site: Site) -> str:
    return call("dice_loss", *site.bottom)


@converts("TripletLoss")
def triplet_loss(site: Site) -> str:
    return call("triplet_loss", *site.bottom, margin=site.layer.margin)


@converts("Accuracy")
def accuracy(site: Site) -> str:
    code = call(
        "accuracies",
        *site.bottom,
        k=unless(site.layer.top_k, 1),
        axis=unless(site.layer.axis, 1),
        ignore_label=site.layer.labels.ignored,
    )
    return site.first(code)
