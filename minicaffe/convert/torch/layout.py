"""Converters of the layers that move, pick or supply values."""

from minicaffe.convert.torch.code import call, unless
from minicaffe.convert.torch.site import Site, converts, indexed


@converts("Flatten")
def flatten(site: Site) -> str:
    axes = site.layer.axes
    if not axes:  # which make one of size 1
        return call(f"{site.x}.unsqueeze", axes.start)
    return call(f"{site.x}.flatten", axes.start, end_dim=unless(axes[-1], site.rank - 1))


@converts("Reshape")
def reshape(site: Site) -> str:
    sizes = [size if axis is None else f"{site.x}.shape[{axis}]" for size, axis in site.layer.dims]
    return call(f"{site.x}.reshape", *sizes or [()])


@converts("Concat")
def concat(site: Site) -> str:
    squeezed = site.layer.squeezed
    parts = [x + ".squeeze(-2)" * (index in squeezed) for index, x in enumerate(site.bottom)]
    return call("torch.cat", parts, site.layer.axis)


@converts("Slice")
def slice_(site: Site) -> str:
    cuts = list(site.layer.param.slice_param.slice_point) or site.tops
    return site.x if site.tops == 1 else call(f"{site.x}.tensor_split", cuts, site.layer.axis)


@converts("Crop", "AutoCrop")
def crop(site: Site) -> str:
    offsets = [part.start for part in site.layer.window if part.start is not None]
    return call("crop_like", *site.bottom, offsets=offsets)


@converts("CropCenter")
def crop_center(site: Site) -> str:
    margins = [part.start for part in site.layer.window]
    return indexed(site.x, [f"{margin}:-{margin}" if margin else ":" for margin in margins])


@converts("Tile")
def tile(site: Site) -> str:
    repeats = [1] * site.rank
    repeats[site.layer.axis] = site.layer.param.tile_param.tiles
    return call(f"{site.x}.repeat", *repeats)


@converts("Permute", "Transpose")
def permute(site: Site) -> str:
    return call(f"{site.x}.permute", *site.layer.order or [()])


@converts("Flip", "Reverse")
def reverse(site: Site) -> str:
    return call(f"{site.x}.flip", site.layer.axes)


@converts("Reorg")
def reorg(site: Site) -> str:
    return call("reorg", site.x, site.layer.side, reverse=unless(site.layer.spreads, False))


@converts("Tiling")
def tiling(site: Site) -> str:
    return site.run(call("nn.PixelShuffle", site.layer.side))


@converts("ShuffleChannel")
def shuffle_channel(site: Site) -> str:
    return f"{site.x}.unflatten(1, ({site.layer.groups}, -1)).transpose(1, 2).flatten(1, 2)"


@converts("Im2col")
def im2col(site: Site) -> str:
    return call("im2col", site.x, **site.layer.window._asdict())


@converts("BatchReindex")
def batch_reindex(site: Site) -> str:
    return f"{site.x}.index_select(0, {site.bottom[1]}.long())"


@converts("Filter")
def filter_(site: Site) -> str:
    *blobs, selector = site.bottom
    return ", ".join(f"{blob}[{selector}.flatten() != 0]" for blob in blobs)


@converts("ArgMax")
def argmax(site: Site) -> str:
    layer = site.layer
    if layer.axis is not None:
        return call("top_k", site.x, layer.k, axis=layer.axis) + f"[{int(layer.gives_values)}]"
    return call("top_k_of_samples", site.x, layer.k, with_values=unless(layer.gives_values, False))


@converts("Parameter")
def parameter(site: Site) -> str:
    return site.run(call("Constant", *site.layer.blobs[0].shape, learned=True), "values")


@converts("DummyData")
def dummy_data(site: Site) -> str:
    """It is constant here: a random one, or a net's only data, becomes inputs."""
    arrays = {f"{index}.values": blob.values.read() for index, blob in enumerate(site.node.top)}
    modules = [call("Constant", *array.shape) for array in arrays.values()]
    holder = site.declare(call("nn.ModuleList", modules), constants=arrays)
    return ", ".join(f"{holder}[{index}]()" for index in range(site.tops))
