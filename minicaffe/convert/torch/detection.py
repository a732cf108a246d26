"""Converters of the layers that detectors end with."""

import math

import numpy as np

from minicaffe.convert.torch.code import call, quoted, unless
from minicaffe.convert.torch.site import Site, converts
from minicaffe.proto.caffe_pb2 import PriorBoxParameter


@converts("PriorBox")
def prior_box(site: Site) -> str:
    layer = site.layer
    site.require(all(len(blob.shape) == 4 for blob in site.node.bottom), "without four axes")
    boxes = [(*size, *shift) if any(shift) else size for size, shift in layer.boxes]
    return call(
        "prior_boxes",
        site.x,
        layer.stated_image[::-1] if layer.stated_image else f"{site.bottom[1]}.shape[2:]",
        boxes=[tuple(map(np.float32, box)) for box in boxes],  # which has fewer digits
        offsets=layer.offsets,
        variances=layer.variances,
        step=layer.stated_step,
        clips=unless(layer.clips, False),
    )


@converts("DetectionOutput")
def detection_output(site: Site) -> str:
    layer = site.layer
    site.require(layer.offset_count == 4, "with the outlines of TextBoxes++")
    bounds = f"{site.bottom[3]}.shape[2:]" if layer.clips_to_image else None
    code = call(
        "DetectionOutput",
        layer.classes,
        background=layer.background,
        code_type=quoted(PriorBoxParameter.CodeType.Name(layer.code_type)),
        confidence_threshold=unless(layer.confidence_threshold, -math.inf),
        nms_threshold=layer.nms_threshold,
        eta=unless(layer.eta, 1),
        top_k=layer.top_k,
        keep_top_k=layer.keep_top_k,
        uses_variances=unless(layer.uses_variances, True),
        in_pixels=unless(bool(layer.far_edges.any()), False),
        clips=unless(layer.clips, False),
        least_objectness=layer.least_objectness if layer.refine_bottoms else None,
    )
    return call(site.declare(code), *site.bottom[: 3 + layer.refine_bottoms], image_size=bounds)


@converts("YoloDetectionOutput", "Yolov3DetectionOutput")
def yolo_output(site: Site) -> str:
    layer = site.layer
    return call(
        "yolo_detections",
        site.bottom,
        anchors=layer.anchors,
        score_floor=layer.score_floor,
        most_overlap=layer.most_overlap,
        softmax=layer.has_softmax,
        gaussian=unless(layer.offset_fields == 8, False),
    )


@converts("Proposal")
def proposal(site: Site) -> str:
    layer = site.layer
    names = ("feat_stride", "base_size", "min_size", "pre_nms_topn", "post_nms_topn", "nms_thresh")
    options = {name: getattr(layer.options, name) for name in names}
    as_python = unless(layer.replaces_python, False)
    return site.first(site.run(call("Proposal", layer.anchors, **options, as_python=as_python)))


@converts("ROIPooling")
def roi_pooling(site: Site) -> str:
    regions = f"{site.bottom[1]}.detach().flatten(1)"
    if ratio := site.layer.pad_ratio:
        regions = call("widened", regions, ratio)
    return call("torchvision.ops.roi_pool", site.x, regions, site.layer.grid, site.layer.scale)


@converts("PSROIPooling")
def psroi_pooling(site: Site) -> str:
    return call("psroi_pool", *site.bottom, side=site.layer.grid[0], scale=site.layer.scale)
