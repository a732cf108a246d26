"""Where the layer types and fields come from that forks of Caffe have and we do not."""

_TYPES = {
    "SSD (weiliu89/caffe)": "AnnotatedData MultiBoxLoss DetectionEvaluate VideoData",
    "MobileNet-YOLO (eric612)": (
        "Reorg RegionLoss Yolov3 YoloDetectionOutput Yolov3DetectionOutput"
    ),
    "darknet2caffe (ChenYingpeng)": "Mish",
    "R-FCN (daijifeng001/caffe-rfcn)": "BoxAnnotatorOHEM SmoothL1LossOHEM SoftmaxWithLossOHEM",
    "py-RFCN-priv (soeaver)": "InnerProductBlob ROIMaskPooling",
    "SegNet and ENet": "DenseImageData",
    "DeepLab and PSPNet": (
        "ImageSegData SegAccuracy MatWrite DenseCRF DomainTransform BiasChannel "
        "AdaptiveBiasChannel UniqueLabel"
    ),
    "waifu2x (lltcggie/caffe)": "SeLu",
}
_FIELDS = {
    "SSD (weiliu89/caffe)": (
        "annotated_data_param multibox_loss_param detection_evaluate_param video_data_param "
        "resize_param noise_param distort_param expand_param emit_constraint"
    ),
    "MobileNet-YOLO (eric612)": (
        "reorg_param region_loss_param yolov3_param yolo_detection_output_param "
        "yolov3_detection_output_param"
    ),
    "darknet2caffe (ChenYingpeng)": "mish_param",
    "R-FCN (daijifeng001/caffe-rfcn)": "box_annotator_ohem_param pre_fixed_normalizer",
    "py-RFCN-priv (soeaver)": "inner_product_blob_param roi_mask_pooling_param",
    "SegNet and ENet": "dense_image_data_param weight_by_label_freqs class_weighting",
    "DeepLab and PSPNet": (
        "seg_accuracy_param mat_write_param dense_crf_param domain_transform_param "
        "bias_channel_param adaptive_bias_channel_param unique_label_param scale_factors "
        "crop_width crop_height label_type"
    ),
    "RefineDet (sfzhang15)": "objectness_score",
    "NVIDIA/caffe": (
        "forward_type backward_type forward_math backward_math default_forward_type "
        "default_backward_type default_forward_math default_backward_math scale_bias"
    ),
}
_FORK_OF = {
    name: fork
    for table in (_TYPES, _FIELDS)
    for fork, names in table.items()
    for name in names.split()
}


def fork_note(name: str) -> str:
    """Return ' It comes from ...' for a fork's layer type or field, or '' for any other name."""
    if name not in _FORK_OF:
        return ""
    return f" It comes from a fork of Caffe, {_FORK_OF[name]}, and is not supported."
