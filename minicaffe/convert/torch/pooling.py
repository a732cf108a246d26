"""Converters of the layers that make planes smaller or larger."""

from minicaffe.convert.torch.code import call, per_axis, unless
from minicaffe.convert.torch.site import Site, converts, indexed
from minicaffe.proto.caffe_pb2 import PoolingParameter

_FUNCTIONS = {
    PoolingParameter.MAX: "max_pool",
    PoolingParameter.AVE: "average_pool",
    PoolingParameter.STOCHASTIC: "stochastic_pool",
}


@converts("Pooling")
def pooling(site: Site) -> str:
    layer, axes = site.layer, site.rank - 2
    site.require(axes == 2, f"over {axes} axes")
    kind = {PoolingParameter.MAX: "Max", PoolingParameter.AVE: "Avg"}.get(layer.method)
    kernel, stride, pad = layer.kernel, layer.stride, layer.pad
    is_global = layer.param.pooling_param.global_pooling
    if kind and site.tops == 1 and is_global:
        return site.run(f"nn.Adaptive{kind}Pool{axes}d(1)")
    # PyTorch limits the pad, and never has the window past the edge that Caffe may without one.
    overshoots = layer.rounds_up and not any(pad) and any(s > k for s, k in zip(stride, kernel))
    is_usual = not overshoots and all(2 * edge <= side for edge, side in zip(pad, kernel))
    if kind and site.tops == 1 and is_usual:
        options = {
            "stride": per_axis(stride),
            "padding": unless(per_axis(pad), 0),
            "ceil_mode": unless(layer.rounds_up and max(stride) > 1, False),
        }
        return site.run(call(f"nn.{kind}Pool{axes}d", per_axis(kernel), **options))
    window = f"{site.x}.shape[2:]" if is_global else kernel, stride, pad, layer.rounds_up
    code = call(_FUNCTIONS[layer.method], site.x, *window, draws=_draws(site, layer.method))
    return site.first(code) if kind == "Max" else code


def _draws(site: Site, method: int) -> str | None:
    return site.training if method == PoolingParameter.STOCHASTIC else None


@converts("SPP")
def spp(site: Site) -> str:
    levels = site.layer.levels
    method = levels[0].method
    pool = call(_FUNCTIONS[method], "*window", draws=_draws(site, method))
    pool = f"lambda *window: {pool}" + "[0]" * (method == PoolingParameter.MAX)
    return call("pyramid", site.x, len(levels), pool)


@converts("Upsample")
def upsample(site: Site) -> str:
    layer, options = site.layer, site.layer.param.upsample_param
    if not layer.unpools:
        return site.run(call("nn.Upsample", scale_factor=per_axis(layer.scales)))
    if options.HasField("upsample_h"):
        return call("unpool", *site.bottom, *site.node.top[0].shape[2:])
    axes = zip((2, 3), layer.scales, (options.pad_out_h, options.pad_out_w))
    sizes = [f"{scale} * {site.x}.shape[{axis}]" + " - 1" * less for axis, scale, less in axes]
    return call("unpool", *site.bottom, *sizes)


@converts("Interp")
def interp(site: Site) -> str:
    layer, options, x = site.layer, site.layer.param.interp_param, site.x
    if options.pad_beg or options.pad_end:
        x = indexed(x, ["...", *[f"{-options.pad_beg}:{options.pad_end or ''}"] * 2])
    if not (layer.follows_bottom or layer.is_fixed):
        return call("zoomed", x, zoom=options.zoom_factor, shrink=unless(options.shrink_factor, 1))
    size = f"{site.bottom[1]}.shape[2:]" if layer.follows_bottom else site.node.top[0].shape[2:]
    return call("F.interpolate", x, size, mode='"bilinear"', align_corners=True)
