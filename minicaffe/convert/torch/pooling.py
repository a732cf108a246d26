"""Converters of the layers that make planes smaller or larger."""

from minicaffe.convert.torch.code import call, per_axis, unless
from minicaffe.convert.torch.site import Site, converts, indexed
from minicaffe.proto.caffe_pb2 import PoolingParameter

_FUNCTIONS = {
    PoolingParameter.MAX: "max_pool",
    PoolingParameter.AVE: "average_pool",
    PoolingParameter.STOCHASTIC: "stochastic_pool",
}


@converts("Pooling", "NdPooling", "PoolingND")
def pooling(site: Site) -> str:
    layer, pad = site.layer, site.layer.pad
    if module := _pooling_module(site):
        return site.run(module)
    window = call(
        "Window",
        f"{site.x}.shape[{layer.axis + 1}:]" if layer.is_global else layer.kernel,
        *(layer.stride, pad),
        ceil=unless(layer.rounds_up, True),
        trims=unless(layer.trims, [any(pad)] * len(pad)),
        extra=unless(int(layer.keeps_size), 0),
    )
    code = call(_FUNCTIONS[layer.method], site.x, window, draws=_draws(site, layer.method))
    return site.first(code) if layer.method == PoolingParameter.MAX else code


def _pooling_module(site: Site) -> str | None:
    """Return one of PyTorch's own, if it does as the layer does at every size."""
    layer, axes = site.layer, len(site.layer.kernel)
    kind = {PoolingParameter.MAX: "Max", PoolingParameter.AVE: "Avg"}.get(layer.method)
    if not kind or site.tops > 1 or layer.axis != 1 or axes > 3 or layer.keeps_size:
        return None
    if layer.is_global:
        return f"nn.Adaptive{kind}Pool{axes}d(1)"
    for side, step, edge, is_trimmed in zip(layer.kernel, layer.stride, layer.pad, layer.trims):
        # PyTorch limits the pad, and never has a window that starts past the end.
        if 2 * edge > side or (layer.rounds_up and step > side and not is_trimmed):
            return None
    if (kind, axes) == ("Avg", 3):  # which takes no volume that is smaller than the kernel
        return None
    return call(
        f"nn.{kind}Pool{axes}d",
        per_axis(layer.kernel),
        stride=per_axis(layer.stride),
        padding=unless(per_axis(layer.pad), 0),
        ceil_mode=unless(layer.rounds_up and max(layer.stride) > 1, False),
    )


def _draws(site: Site, method: int) -> str | None:
    return site.training if method == PoolingParameter.STOCHASTIC else None


@converts("SPP")
def spp(site: Site) -> str:
    levels = site.layer.levels
    method = levels[0].method
    pool = call(_FUNCTIONS[method], "*level", draws=_draws(site, method))
    pool = f"lambda *level: {pool}" + "[0]" * (method == PoolingParameter.MAX)
    return call("pyramid", site.x, len(levels), pool)


@converts("Upsample")
def upsample(site: Site) -> str:
    layer, options = site.layer, site.layer.param.upsample_param
    if not layer.unpools:
        return site.run(call("nn.Upsample", scale_factor=per_axis(layer.scales)))
    if layer.is_fixed:
        return call("unpool", *site.bottom, *site.node.top[0].shape[2:])
    axes = zip((2, 3), layer.scales, (options.pad_out_h, options.pad_out_w))
    sizes = [f"{scale} * {site.x}.shape[{axis}]" + " - 1" * less for axis, scale, less in axes]
    return call("unpool", *site.bottom, *sizes)


@converts("Unpooling")
def unpooling(site: Site) -> str:
    site.require(site.layer.has_places, "without the places of the maxima as a second bottom")
    return call("unpool", *site.bottom, *site.layer.sizes)


@converts("Interp")
def interp(site: Site) -> str:
    layer, options, x = site.layer, site.layer.param.interp_param, site.x
    if options.pad_beg or options.pad_end:
        x = indexed(x, ["...", *[f"{-options.pad_beg}:{options.pad_end or ''}"] * 2])
    if not (layer.follows_bottom or layer.is_fixed):
        return call("zoomed", x, zoom=options.zoom_factor, shrink=unless(options.shrink_factor, 1))
    size = f"{site.bottom[1]}.shape[2:]" if layer.follows_bottom else site.node.top[0].shape[2:]
    return call("F.interpolate", x, size, mode='"bilinear"', align_corners=True)
