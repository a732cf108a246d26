"""The options that the converters follow. A layer that sets another is refused.

So a fork's new option can never be dropped from an export in silence.
"""

from minicaffe.layers.base import BaseLayer

_WINDOW = "axis kernel_size kernel_h kernel_w stride stride_h stride_w pad pad_h pad_w"
_SHAPES = "kernel_shape stride_shape pad_shape"
_YOLO = "num_classes num_box confidence_threshold nms_threshold biases"
_FOLLOWED = {
    "accuracy": "top_k axis ignore_label",
    "argmax": "out_max_val top_k axis",
    "batch_norm": "use_global_stats moving_average_fraction eps scale_bias use_weight_bias",
    "bias": "axis num_axes",
    "bn": "bn_mode momentum eps frozen inverse_std",
    "clip": "min max",
    "concat": "axis concat_dim",
    "continuation_indicator": "time_step batch_size",
    "contrastive_loss": "margin legacy_version",
    "convolution": f"""{_WINDOW} {_SHAPES} num_output bias_term dilation group force_nd_im2col
        conv_algos_override conv_algorithm""",
    "crop": "axis offset",
    "crop_center": "crop_size",
    "deformable_convolution": f"""{_WINDOW} num_output bias_term dilation group deformable_group
        force_nd_im2col""",
    "detection_output": """num_classes share_location background_label_id nms_param code_type
        keep_top_k variance_encoded_in_target confidence_threshold clip normalized_bbox
        save_output_param visualize visualize_threshold save_file objectness_score""",
    "dropout": "dropout_ratio scale_train sample_weights_test",
    "dummy_data": "shape num channels height width",
    "eltwise": "operation coeff stable_prod_grad",
    "elu": "alpha",
    "embed": "num_output input_dim bias_term",
    "exp": "base scale shift",
    "expmax": "base scale shift",
    "flatten": "axis end_axis",
    "flip": "flip_width flip_height",
    "focal_loss": "alpha gamma axis",
    "hinge_loss": "norm",
    "infogain_loss": "source axis",
    "inner_product": "num_output bias_term axis transpose normalize",
    "insanity": "lb ub",
    "interp": "height width zoom_factor shrink_factor pad_beg pad_end use_blob_size",
    "log": "base scale shift",
    "loss": """ignore_label normalization normalize pre_fixed_normalizer weight_by_label_freqs
        class_weighting""",
    "lrn": "local_size alpha beta norm_region k",
    "lstm": "num_output clipping_threshold batch_size",
    "mvn": "normalize_variance across_channels eps",
    "norm": "across_spatial channel_shared eps",
    "normalize": "normalize_type fix_gradient bp_norm",
    "parameter": "shape",
    "permute": "order",
    "pooling": f"{_WINDOW} {_SHAPES} pool global_pooling round_mode ceil_mode",
    "pooling_nd": f"{_WINDOW} pool global_pooling",
    "power": "power scale shift",
    "prelu": "channel_shared",
    "prior_box": """min_size max_size aspect_ratio flip clip variance img_size img_h img_w step
        step_h step_w offset reduce_boxes offset_h offset_w width height dialect
        denser_prior_boxes""",
    "proposal": "feat_stride base_size min_size ratio scale pre_nms_topn post_nms_topn nms_thresh",
    "psroi_pooling": "spatial_scale output_dim group_size",
    "python": "module layer param_str share_in_parallel",
    "recurrent": "num_output debug_info expose_hidden",
    "reduction": "operation axis coeff",
    "relu": "negative_slope",
    "relu6": "negative_slope",
    "reorg": "stride reverse",
    "reshape": "shape axis num_axes",
    "reverse": "axis",
    "roi_pooling": "pooled_h pooled_w spatial_scale pad_ratio",
    "scale": "axis num_axes bias_term",
    "shuffle_channel": "group",
    "slice": "axis slice_point slice_dim",
    "smooth_l1_loss": "sigma",
    "softmax": "axis",
    "spp": "pyramid_height pool",
    "swish": "beta",
    "threshold": "threshold",
    "tile": "axis tiles",
    "tiling": "tile_dim",
    "transpose": "dim",
    "triplet_loss": "margin",
    "unpooling": """unpool unpool_size unpool_h unpool_w kernel_size kernel_h kernel_w stride
        stride_h stride_w pad pad_h pad_w""",
    "upsample": "scale scale_h scale_w pad_out_h pad_out_w upsample_h upsample_w",
    "yolo_detection_output": f"{_YOLO} side coords label_map_file",
    "yolov3_detection_output": f"{_YOLO} anchors_scale mask_group_num mask gaussian_box",
}


def unknown_options(layer: BaseLayer) -> list[str]:
    """Return the options that a layer sets, and its converter would not follow."""
    return [
        f"{block}.{field.name}"
        for block in layer.option_blocks
        for field, _ in getattr(layer.param, block).ListFields()
        if not field.name.endswith(("filler", "engine"))
        and field.name not in _FOLLOWED.get(block.removesuffix("_param"), "").split()
    ]
