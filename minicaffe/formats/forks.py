"""The layer types and fields that forks of Caffe have, and that we lack or do not follow."""

from collections.abc import Iterator

from google.protobuf.message import Message

from minicaffe.glog import logger
from minicaffe.proto.caffe_pb2 import Fork
from minicaffe.proto.definition import NetDefinition

TUNING_BLOCKS = ("quantization_param", "split_param")  # of a layer; read, and then ignored
UNREAD_BLOCK = "net_quantization_param"  # TI's, which is not in the schema: its fields never count

_TYPES = {
    "SSD (weiliu89/caffe)": "VideoData",
    "MobileNet-YOLO (eric612)": "RegionLoss Yolov3",
    "py-RFCN-priv (soeaver)": "InnerProductBlob ROIMaskPooling",
    "SegNet and ENet": "DenseImageData",
    "DeepLab and PSPNet": (
        "ImageSegData SegAccuracy MatWrite DenseCRF DomainTransform BiasChannel "
        "AdaptiveBiasChannel UniqueLabel"
    ),
    "waifu2x (lltcggie/caffe)": "SeLu SeLuDropout",
    "Intel's (intel/caffe)": "EvalDetection",
}
_FIELDS = {
    "SSD (weiliu89/caffe)": "video_data_param noise_param",
    "MobileNet-YOLO (eric612)": "region_loss_param yolov3_param",
    "py-RFCN-priv (soeaver)": "inner_product_blob_param roi_mask_pooling_param",
    "SegNet and ENet": "dense_image_data_param",
    "DeepLab and PSPNet": (
        "seg_accuracy_param mat_write_param dense_crf_param domain_transform_param "
        "bias_channel_param adaptive_bias_channel_param unique_label_param scale_factors "
        "crop_width crop_height label_type"
    ),
    "Intel's (intel/caffe)": "eval_detection_param per_fla_fuse",
}
_FORK_OF = {
    name: fork
    for table in (_TYPES, _FIELDS)
    for fork, names in table.items()
    for name in names.split()
}


def fork_note(name: str) -> str:
    """Return ' It comes from ...' for a fork's layer type or field, or '' for any other name."""
    if name == "roi_align_param":
        return (
            " Two layers are called ROIAlign. This block is that of Mask R-CNN's, which pools in a "
            "way that differs between forks, and is not supported. Cascade R-CNN's is: it takes "
            "roi_pooling_param, and gives other values to a Pooling layer after it."
        )
    if name not in _FORK_OF:
        return ""
    return f" It comes from a fork of Caffe, {_FORK_OF[name]}, and is not supported."


def warn_of_low_precision(net: NetDefinition) -> None:
    """Warn once, however many layers ask for it."""
    askers = [
        (net.path or "the net", net.param),
        *((one.describe(), one.param) for one in net.layers),
    ]
    for where, param in askers:
        for request in _low_precision(param):
            logger.warning(
                "%s: %s asks for less precision, but the net runs in float32, so its results may "
                "differ a little from the fork's",
                *(where, request),
            )
            return


def _low_precision(param: Message) -> Iterator[str]:
    for field, value in param.ListFields():
        if field.name.endswith(("ward_type", "ward_math")) and value > Fork.FLOAT:
            yield f"{field.name}: {Fork.Type.Name(value)}"
        elif field.name in ("quantize", "quantization_param") and value is not False:
            yield field.name
