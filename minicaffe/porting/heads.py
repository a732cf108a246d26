"""The layers that stand in a deploy net where a loss stood: those that the loss has inside."""

from collections import Counter
from collections.abc import Iterator, Sequence

from minicaffe.graph.names import claim
from minicaffe.layers.losses.base import Loss
from minicaffe.layers.registry import class_of
from minicaffe.proto.caffe_pb2 import LayerParameter


def predictions_of(judge: LayerParameter) -> list[str]:
    """Return the bottoms of a loss or a metric that are the net's own work, and not labels."""
    kind = class_of(judge)
    return judge.bottom[: kind.predictions if issubclass(kind, Loss) else 1]


def heads_for(
    losses: Sequence[LayerParameter], others: Sequence[LayerParameter]
) -> list[LayerParameter]:
    """Return what turns the losses' raw bottoms into results, unless `others` do that already."""
    present = {(one.type, *one.bottom[:1]) for one in others}
    present |= {("Softmax", *one.top) for one in others if one.type == "Softmax"}
    wanted = {(kind, one.bottom[0]): one for one in losses if (kind := head_type(one))}
    taken = Counter(name for one in others for name in (one.name, *one.top))
    heads: list[LayerParameter] = []
    for (kind, scores), loss in wanted.items():
        if (kind, scores) in present:
            continue
        usual = "detection_out" if kind == "DetectionOutput" else "prob"
        name = usual if len(wanted) == 1 and usual not in taken else f"{scores}_{usual}"
        name = claim(name, taken)
        if kind == "DetectionOutput":
            heads += _detector(name, loss)
            continue
        heads.append(head := _layer(kind, name, scores))
        for options in (loss.softmax_param, loss.infogain_loss_param, loss.focal_loss_param):
            if kind == "Softmax" and options.HasField("axis"):
                head.softmax_param.axis = options.axis
    return heads


def head_type(loss: LayerParameter) -> str | None:
    kind = class_of(loss)
    head = kind.head if issubclass(kind, Loss) and loss.bottom else None
    return None if head == "DetectionOutput" and len(loss.bottom) != 4 else head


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
