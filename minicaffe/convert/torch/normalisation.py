"""Converters of the layers that normalise."""

from minicaffe.convert.torch.code import call, unless
from minicaffe.convert.torch.site import Site, converts, indexed


@converts("Softmax")
def softmax(site: Site) -> str:
    return site.run(call("nn.Softmax", site.layer.axis))


@converts("BatchNorm")
def batch_norm(site: Site) -> str:
    layer = site.layer
    is_fixed = site.mode is not None or not layer.follows_phase
    code = call(
        "AveragingBatchNorm" if layer.keeps_averages else "BatchNorm",
        layer.channels,
        eps=layer.epsilon,
        fraction=layer.fraction,
        use_global_stats=layer.uses_stored if is_fixed else None,
        affine=unless(layer.has_scale, False),
    )
    return site.run(code, "mean", "variance", "divisor", "weight", "bias")


@converts("BN")
def bn(site: Site) -> str:
    layer, options = site.layer, site.layer.param.bn_param
    site.require(site.tops == 1, "with tops for the batch's mean and variance")
    if layer.stores:
        is_fixed = site.mode is not None or options.frozen
        code = call(
            "BN",
            layer.channels,
            eps=layer.epsilon,
            momentum=layer.momentum,
            frozen=not layer.uses_batch if is_fixed else None,
            inverse_std=unless(options.inverse_std, False),
        )
        return site.run(code, "weight", "bias", "mean", "spread", flat=True)
    x = call("standardised", site.x, eps=layer.epsilon) + "[0]" if layer.uses_batch else site.x
    return f"{site.declare(call('Scale', layer.channels), 'weight', 'bias', flat=True)}({x})"


@converts("MVN")
def mvn(site: Site) -> str:
    layer = site.layer
    return call("mvn", _padded(site), axis=layer.axis, eps=layer.eps if layer.divides else None)


def _padded(site: Site) -> str:
    """Return the bottom with as many axes as the top."""
    added = len(site.node.top[0].shape) - site.rank
    return indexed(site.x, ["...", *["None"] * added]) if added else site.x


@converts("LRN")
def lrn(site: Site) -> str:
    layer = site.layer
    options = {"alpha": layer.alpha, "beta": layer.beta}
    if layer.across:
        return site.run(call("nn.LocalResponseNorm", layer.size, **options, k=layer.k))
    return call("lrn_within_channel", site.x, layer.size, **options)


@converts("Normalize")
def normalize(site: Site) -> str:
    layer = site.layer
    across = unless(layer.across_spatial, False)
    x = call("l2_normalised", site.x, eps=layer.epsilon, across_spatial=across)
    return f"{site.declare(call('Scale', *layer.blobs[0].shape, bias=False), 'weight')}({x})"


@converts("UnitNorm")
def unit_norm(site: Site) -> str:
    layer, options = site.layer, site.layer.param.normalize_param
    site.require(len(site.node.top[0].shape) == 4 or site.tops == 1, "in place with a second top")
    site.require(len(site.node.top[0].shape) > 1, "in place on a single axis")
    switches = {name: unless(getattr(options, name), False) for name in ("fix_gradient", "bp_norm")}
    code = call(
        "unit_norm", _padded(site), layer.epsilon, l1=unless(layer.is_l1, False), **switches
    )
    return site.first(code)
