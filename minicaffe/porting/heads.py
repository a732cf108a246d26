"""The layers that stand in a deploy net where a loss stood: those that the loss has inside."""

from collections.abc import Iterator, Sequence

from minicaffe.layers import registry
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.forks.detector_training.multibox_loss import MultiBoxLoss
from minicaffe.layers.losses.base import LossOnSoftmax
from minicaffe.proto.caffe_pb2 import LayerParameter

_ON_SIGMOID = ("SigmoidCrossEntropyLoss", "DiceLoss")
_PREDICTIONS = {"ContrastiveLoss": 2, "TripletLoss": 3}  # other layers judge their first bottom


def class_of(param: LayerParameter) -> type[BaseLayer]:
    """A type that we lack is taken for a layer that promises nothing."""
    is_known = param.type in registry.layer_type_list()
    return registry.layer_class(param.type) if is_known else BaseLayer


def predictions_of(judge: LayerParameter) -> list[str]:
    """Return the bottoms of a loss or a metric that are the net's own work, and not labels."""
    if issubclass(class_of(judge), MultiBoxLoss):
        return judge.bottom[:3]
    return judge.bottom[: _PREDICTIONS.get(judge.type, 1)]


def heads_for(
    losses: Sequence[LayerParameter], others: Sequence[LayerParameter]
) -> list[LayerParameter]:
    """Return what turns the losses' raw bottoms into results, unless `others` do that already."""
    present = {(one.type, *one.bottom[:1]) for one in others}
    present |= {("Softmax", *one.top) for one in others if one.type == "Softmax"}
    wanted = {(kind, one.bottom[0]): one for one in losses if (kind := _head_type(one))}
    taken = {name for one in others for name in (one.name, *one.top)}
    heads: list[LayerParameter] = []
    for (kind, scores), loss in wanted.items():
        if (kind, scores) in present:
            continue
        usual = "detection_out" if kind == "DetectionOutput" else "prob"
        name = usual if len(wanted) == 1 and usual not in taken else f"{scores}_{usual}"
        if kind == "DetectionOutput":
            heads += _detector(name, loss)
            continue
        heads.append(head := _layer(kind, name, scores))
        for options in (loss.softmax_param, loss.infogain_loss_param, loss.focal_loss_param):
            if kind == "Softmax" and options.HasField("axis"):
                head.softmax_param.axis = options.axis
    return heads


def _head_type(loss: LayerParameter) -> str | None:
    if issubclass(class_of(loss), MultiBoxLoss):
        return "DetectionOutput" if len(loss.bottom) == 4 else None
    if issubclass(class_of(loss), LossOnSoftmax) and loss.bottom:
        return "Softmax"
    return "Sigmoid" if loss.type in _ON_SIGMOID and loss.bottom else None


def _layer(kind: str, name: str, *bottoms: str) -> LayerParameter:
    return LayerParameter(name=name, type=kind, bottom=bottoms, top=[name])


def _detector(name: str, loss: LayerParameter) -> Iterator[LayerParameter]:
    """Decode as the loss encodes, and suppress as SSD's own test nets do."""
    (offsets, scores, priors), given = loss.bottom[:3], loss.multibox_loss_param
    if given.conf_loss_type == given.LOGISTIC:
        yield (flat := _layer("Sigmoid", f"{name}_scores", scores))
    else:
        rows = _layer("Reshape", f"{name}_rows", scores)
        rows.reshape_param.shape.dim[:] = [0, -1, given.num_classes]
        softmax = _layer("Softmax", f"{name}_softmax", rows.name)
        softmax.softmax_param.axis = 2
        yield from (rows, softmax, flat := _layer("Flatten", f"{name}_scores", softmax.name))
    output = _layer("DetectionOutput", name, offsets, flat.name, priors)
    options = output.detection_output_param
    options.num_classes, options.code_type = given.num_classes, given.code_type
    has_background = given.background_label_id < given.num_classes
    options.background_label_id = given.background_label_id if has_background else -1
    options.share_location = given.share_location
    options.variance_encoded_in_target = given.encode_variance_in_target
    options.nms_param.nms_threshold, options.nms_param.top_k = 0.45, 400
    options.keep_top_k, options.confidence_threshold = 200, 0.01
    yield output
