// A window sliding over planes, as in ops/geometry.py. `channels` and `outputs` are per group.
typedef struct {
    int images, groups, channels, height, width, outputs, out_height, out_width;
    int kernel_h, kernel_w, stride_h, stride_w, pad_h, pad_w, dilation_h, dilation_w;
} Geometry;
