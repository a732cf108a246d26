"""Pictures of nets, through pydot and Graphviz."""

import html
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from minicaffe import optional
from minicaffe.errors import MissingExtraError, UsageError, shape_text
from minicaffe.formats.files import StrPath, atomic_path
from minicaffe.formats.prototxt import define_net
from minicaffe.formats.windows import POOLINGS, window_options
from minicaffe.proto.caffe_pb2 import (
    LayerParameter,
    NetParameter,
    NetStateRule,
    Phase,
    PoolingParameter,
)

__all__ = ["draw_net", "draw_net_to_file", "get_pydot_graph"]

Shapes = Mapping[str, Sequence[int]]

LONGEST_LINE = 120  # characters of a name that are shown
_COLOURS = {
    **dict.fromkeys(
        ("Convolution", "Deconvolution", "NdConvolution", "DeformableConvolution"), "#f4b6a8"
    ),
    "InnerProduct": "#d9c2ec",
    **dict.fromkeys(POOLINGS, "#f9dc9c"),
}
_OTHER_LAYER, _IN_PLACE_LAYER, _BLOB = "#b5d0f0", "#c4e6c0", "#eeeeee"


def get_pydot_graph(
    caffe_net: NetParameter,
    rankdir: str = "LR",
    label_edges: bool = True,
    phase: int | None = None,
    display_lrm: bool = False,
    shapes: Shapes | None = None,
) -> Any:
    """Return a `pydot.Dot` of a net's layers and blobs.

    `rankdir` is LR, RL, TB or BT. `phase` leaves out the other phase's layers, `label_edges` shows
    each `num_output`, and `display_lrm` the rate multipliers. `shapes` are shown on their blobs.
    """
    if rankdir not in ("LR", "RL", "TB", "BT"):
        raise UsageError(f'rankdir must be LR, RL, TB or BT, but is "{rankdir}"')
    pydot = optional.require("pydot", "draw", "Drawing a net")
    graph = pydot.Dot("net", graph_type="digraph", rankdir=rankdir)
    graph.set_node_defaults(fontname="Helvetica", style="filled")
    blob_nodes: dict[str, str] = {}  # nodes are numbered, so that names appear in labels alone

    def blob_node(name: str) -> str:
        if name not in blob_nodes:
            blob_nodes[name] = f"blob{len(blob_nodes)}"
            label = _label(
                [name, shape_text(shapes[name])] if shapes and name in shapes else [name]
            )
            graph.add_node(pydot.Node(blob_nodes[name], label=label, fillcolor=_BLOB))
        return blob_nodes[name]

    layers = [layer.param for layer in define_net(caffe_net).layers]
    last_writer: dict[str, str] = {}  # a run of in-place layers is drawn as a chain
    for index, layer in enumerate(layer for layer in layers if _is_in(layer, phase)):
        node, in_place = f"layer{index}", set(layer.top) & set(layer.bottom)
        colour = _IN_PLACE_LAYER if in_place else _COLOURS.get(layer.type, _OTHER_LAYER)
        label = _label(list(_describe(layer, display_lrm)))
        graph.add_node(pydot.Node(node, label=label, shape="box", fillcolor=colour))
        for name in layer.bottom:
            graph.add_edge(pydot.Edge(last_writer.get(name) or blob_node(name), node))
        filters = getattr(window_options(layer), "num_output", 0)
        count = filters or layer.inner_product_param.num_output
        for name in layer.top:
            if name in in_place:
                last_writer[name] = node
            else:
                text = {"label": str(count)} if label_edges and count else {}
                graph.add_edge(pydot.Edge(node, blob_node(name), **text))
    return graph


def draw_net(
    caffe_net: NetParameter,
    rankdir: str = "LR",
    ext: str = "png",
    phase: int | None = None,
    display_lrm: bool = False,
    shapes: Shapes | None = None,
) -> bytes:
    """Return a picture in the format `ext`: png, svg, pdf, dot, or any other of Graphviz's."""
    graph = get_pydot_graph(caffe_net, rankdir, not shapes, phase, display_lrm, shapes)
    source = graph.to_string().encode()
    if ext in ("dot", "gv", "raw"):
        return source
    program = shutil.which("dot")
    if not program:
        raise MissingExtraError(
            'Drawing a net needs Graphviz\'s program "dot". Install it with: '
            "apt install graphviz, brew install graphviz, or conda install -c conda-forge graphviz"
        )
    # pydot's own `create` prints its failures and then asserts.
    result = subprocess.run([program, f"-T{ext}"], input=source, capture_output=True)
    if result.returncode or not ext:
        reason = result.stderr.decode(errors="replace").strip()
        raise UsageError(f'Graphviz cannot draw this net as "{ext}"; try .svg or .png. {reason}')
    return result.stdout


def draw_net_to_file(
    caffe_net: NetParameter,
    filename: StrPath,
    rankdir: str = "LR",
    phase: int | None = None,
    display_lrm: bool = False,
    shapes: Shapes | None = None,
) -> None:
    """Write a picture in the format that the file's suffix names."""
    ext = Path(filename).suffix[1:].lower()
    picture = draw_net(caffe_net, rankdir, ext, phase, display_lrm, shapes)
    with atomic_path(filename) as temporary:
        temporary.write_bytes(picture)


def _is_in(layer: LayerParameter, phase: int | None) -> bool:
    """Go by phases alone: a layer that some stage or level would include is drawn."""
    if phase is None:
        return True
    if layer.include:
        return any(not rule.HasField("phase") or rule.phase == phase for rule in layer.include)
    return NetStateRule(phase=Phase.Name(phase)) not in layer.exclude


def _describe(layer: LayerParameter, with_rates: bool) -> Iterator[str]:
    yield layer.name
    options = window_options(layer)
    if layer.type in POOLINGS:
        yield f"{PoolingParameter.PoolMethod.Name(options.pool)} {layer.type}"
    else:
        yield layer.type
    window = ", ".join(_window(options))
    if window:
        yield window
    if with_rates and layer.param:
        yield "lr_mult " + ", ".join(f"{spec.lr_mult:g}" for spec in layer.param)


def _window(options: Message) -> Iterator[str]:
    for field, value in options.ListFields():
        if field.name.startswith(("kernel", "stride", "pad", "dilation", "group")):
            sizes = [value] if isinstance(value, int) else getattr(value, "dim", value)
            yield f"{field.name.removesuffix('_size').removesuffix('_shape')} {shape_text(sizes)}"
        elif field.name == "global_pooling" and value:
            yield "global"


def _label(lines: list[str]) -> str:
    """Quote text so that Graphviz shows it as it is: it obeys backslashes and HTML entities."""
    shown = [
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:LONGEST_LINE])
        + "..." * (len(line) > LONGEST_LINE)
        for line in lines
    ]
    return '"' + "\\n".join(html.escape(line).replace("\\", "\\\\") for line in shown) + '"'
