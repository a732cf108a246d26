"""The layers of BVLC Caffe 1.0, used only in ways that it gets right too."""

import math

from tests.fuzz.recipes.table import any_axis, block, recipe


@recipe("Sigmoid", "TanH", "AbsVal", "BNLL", "Dropout", "ReLU", "ELU", "PReLU", "Threshold", "Exp")
def activation(b, kind, x, shape):
    options = {
        "ReLU": block("relu", negative_slope=b.pick(None, None, 0.2)),
        "ELU": block("elu", alpha=b.pick(None, 0.3)),
        "PReLU": block("prelu", channel_shared=b.flag()),
        "Threshold": block("threshold", threshold=0.3),
        "Exp": block("exp", base=b.pick(None, 2), scale=b.pick(0.1, -0.2), shift=b.pick(0, 0.5)),
        "Dropout": block("dropout", dropout_ratio=0.3) + " phase: TEST",
    }
    if kind != "PReLU" or 1 < len(shape) < 5:
        b.add(kind, [x], options.get(kind, ""))


@recipe("Power", "Log")
def of_positive(b, kind, x, shape):
    (x,) = b.add("Sigmoid", [x])
    extra = (
        {"power": b.pick(1, 2, 0.5, -1, 0, 3)} if kind == "Power" else {"base": b.pick(None, 10)}
    )
    b.add(kind, [x], block(kind.lower(), scale=b.pick(1, 0.7), shift=b.pick(0.5, 1), **extra))


@recipe("Convolution", "Deconvolution", "Im2col", axes=(3, 4, 5))
def sliding(b, kind, x, shape):
    window = {"kernel_size": [], "stride": [], "pad": [], "dilation": []}
    square = b.pick(None, 1, 3, 3, 5)
    for size in [min(shape[2:])] if square else shape[2:]:
        kernel, dilation = square or b.pick(1, 2, 3, 4), b.pick(1, 1, 1, 2)
        span = (kernel - 1) * dilation + 1
        pad = max(b.pick(0, 1, span // 2), math.ceil((span - size) / 2))
        pad = min(pad, (span - 1) // 2) if kind == "Deconvolution" else pad
        for values, value in zip(window.values(), (kernel, b.pick(1, 1, 2, 3), pad, dilation)):
            values.append(value)
    if kind != "Im2col":
        group = b.pick(1, 1, *(n for n in range(2, shape[1] + 1) if shape[1] % n == 0))
        outputs = group * b.pick(1, 2, 3, *([9, 17, 35] if group < 3 else []))
        window.update(group=group, num_output=outputs, bias_term=b.flag())
    b.add(kind, [x], block("convolution", **window))


@recipe("Pooling", axes=(4,))
def pooling(b, kind, x, shape):
    window = {"global_pooling": "true"} if b.chance(0.15) else {}
    for axis, size in zip("" if window else "hw", shape[2:]):
        kernel = min(b.pick(1, 2, 3, 3, 6), size)
        window[f"kernel_{axis}"], window[f"pad_{axis}"] = kernel, b.pick(0, kernel // 2)
        window[f"stride_{axis}"] = b.pick(*range(1, min(kernel, 3) + 1))
    b.add(kind, [x], block("pooling", pool=b.pick("MAX", "AVE"), **window))


@recipe("SPP", axes=(4,))
def pyramid(b, kind, x, shape):
    height = b.pick(1, 2) if min(shape[2:]) > 3 else 1
    b.add(kind, [x], block("spp", pyramid_height=height, pool=b.pick("MAX", "AVE")))


@recipe("LRN", axes=(4,))
def lrn(b, kind, x, shape):
    region = b.pick("ACROSS_CHANNELS", "WITHIN_CHANNEL")
    k = b.pick(1, 2) if region == "ACROSS_CHANNELS" else None
    options = {"local_size": b.pick(1, 3, 5), "alpha": 0.4, "beta": b.pick(0.75, 0.5), "k": k}
    b.add(kind, [x], block("lrn", norm_region=region, **options))


@recipe("InnerProduct")
def inner_product(b, kind, x, shape):
    sizes = {"num_output": b.pick(1, 3, 10, 33), "axis": any_axis(b, shape)}
    options = block("inner_product", **sizes, bias_term="true", transpose=b.flag())
    if b.chance(0.3):  # a twin with the same parameters
        options += "".join(f' param {{ name: "{x}_{len(b.layers)}_{i}" }}' for i in (0, 1))
        b.add(kind, [b.like(shape)], options)
    b.add(kind, [x], options)


@recipe("BatchNorm", axes=(2, 3, 4))
def batch_norm(b, kind, x, shape):
    stored = b.pick("true", "false", None) if math.prod(shape) > 7 * shape[1] else "true"
    (x,) = b.add(kind, [x], block("batch_norm", use_global_stats=stored, eps=b.pick(1e-3, 0.1)))
    if b.chance(0.6):
        (x,) = b.add("Scale", [x], block("scale", bias_term=b.flag()))
        b.add("ReLU", [x])


@recipe("MVN", axes=(3, 4))
def mvn(b, kind, x, shape):
    if math.prod(shape[2:]) > 7:
        (x,) = b.add("Eltwise", [x, b.new_input(shape)])  # a constant plane has no stable result
        b.add(kind, [x], block("mvn", normalize_variance=b.flag(), across_channels=b.flag()))


@recipe("Scale", "Bias")
def broadcast(b, kind, x, shape):
    axis = b.pick(*range(len(shape)))
    count = b.pick(*range(len(shape) - axis + 1))
    bias = {"bias_term": b.flag()} if kind == "Scale" else {}
    if count and b.chance(0.4):
        b.add(kind, [x, b.like(shape[axis : axis + count], x)], block(kind.lower(), axis=axis))
    else:
        b.add(kind, [x], block(kind.lower(), axis=axis, num_axes=count, **bias))


@recipe("Eltwise")
def eltwise(b, kind, x, shape):
    bottoms, operation = [x], b.pick("SUM", "SUM", "PROD", "MAX")
    for _ in range(b.pick(1, 1, 2)):
        bottoms.append(b.new_input(shape) if operation == "MAX" else b.like(shape))
    coeff = [b.pick(1, -1, 0.5) for _ in bottoms] if operation == "SUM" and b.chance(0.5) else []
    b.add(kind, bottoms, block("eltwise", operation=operation, coeff=coeff))


@recipe("Concat", "Crop")
def with_a_neighbour(b, kind, x, shape):
    axis = any_axis(b, shape)
    other = list(shape)
    other[axis] = b.pick(*range(1, shape[axis] + 1))
    offset = [b.pick(*range(size - kept + 1)) for size, kept in zip(shape[axis:], other[axis:])]
    options = block(kind.lower(), axis=axis, offset=offset if kind == "Crop" else None)
    b.add(kind, [x, b.like(tuple(other)) if kind == "Concat" else b.new_input(other)], options)


@recipe("Slice")
def slice_(b, kind, x, shape):
    axis = any_axis(b, shape)
    if shape[axis] > 1:
        b.add(kind, [x], block("slice", axis=axis, slice_point=b.pick(*range(1, shape[axis]))), 2)


@recipe("Softmax", "Flatten", "Tile", "Reduction", "Reshape", "Split", "Silence")
def along_an_axis(b, kind, x, shape):
    options = {
        "Tile": {"tiles": b.pick(1, 2, 3)},
        "Reduction": {
            "operation": b.pick("SUM", "MEAN", "ASUM", "SUMSQ"),
            "coeff": b.pick(1, -0.1),
        },
    }.get(kind, {})
    text = block(kind.lower(), axis=any_axis(b, shape), **options)
    if kind == "Reshape":
        dims = b.pick("dim: 0 dim: -1", "dim: -1", "dim: 0 dim: 1 dim: -1 dim: 1")
        text = f"reshape_param {{ shape {{ {dims} }} }}"
    if kind == "Flatten" and x.startswith(("Reshape", "LSTM", "RNN")):
        return  # Caffe loses the gradient between two layers that both share it
    tops = {"Split": 2, "Silence": 0}.get(kind, 1)
    b.add(kind, [x], text if tops == 1 else "", tops)


@recipe("ArgMax")
def arg_max(b, kind, x, shape):
    axis, values = any_axis(b, shape), b.flag()
    options = block("argmax", axis=axis, top_k=min(b.pick(1, 3), shape[axis]), out_max_val=values)
    b.add(kind, [b.new_input(shape)], options)


@recipe("Embed")
def embed(b, kind, x, shape):
    options = block("embed", input_dim=7, num_output=b.pick(1, 4), bias_term=b.flag())
    b.add(kind, [b.new_input(shape[:2], classes=7)], options)


@recipe("BatchReindex")
def batch_reindex(b, kind, x, shape):
    b.add(kind, [x, b.new_input([b.pick(1, 4)], classes=shape[0])])


@recipe("Filter", axes=(2, 3, 4))
def filter_(b, kind, x, shape):
    b.closed.update(b.add(kind, [x, b.new_input(shape[:1], classes=9)]))


@recipe("RNN", "LSTM", axes=(3, 4))
def recurrent(b, kind, x, shape):
    options = block("recurrent", num_output=b.pick(1, 5))
    b.add(kind, [x, b.new_input(shape[:2], classes=2)], options)


@recipe("LSTMUnit", axes=(2,), most_values=2000)
def lstm_unit(b, kind, x, shape):
    (state,) = b.add("Reshape", [x], "reshape_param { shape { dim: 1 } num_axes: 0 }")
    gates, marks = b.new_input([1, shape[0], 4 * shape[1]]), b.new_input([1, shape[0]], classes=2)
    b.add(kind, [state, gates, marks], tops=2)


@recipe("Parameter")
def parameter(b, kind, x, shape):
    options = f"parameter_param {{ shape {{ dim: {list(shape)} }} }}"
    b.add("Eltwise", [x, *b.add(kind, [], options)])


def _loss_options(b, *modes):
    ignored = b.pick(None, 1)
    return block("loss", ignore_label=ignored, normalization=b.pick(None, *modes))


@recipe("SoftmaxWithLoss", "InfogainLoss", "Accuracy", axes=(2, 3, 4))
def on_labels(b, kind, x, shape):
    axis = b.pick(*range(1, len(shape)))
    bottoms = [x, b.new_input(shape[:axis] + shape[axis + 1 :], classes=shape[axis])]
    if kind == "Accuracy":
        bottoms[0] = b.new_input(shape)  # ties would be decided by rounding
        b.add(kind, bottoms, block("accuracy", axis=axis, top_k=min(b.pick(1, 2), shape[axis])))
        return
    options = _loss_options(b, "FULL", "VALID", "BATCH_SIZE", "NONE")
    if kind == "InfogainLoss":
        options += block("infogain_loss", axis=axis, source=f'"{b.new_matrix(shape[axis])}"')
    else:
        options += block("softmax", axis=axis)
    b.add(kind, bottoms, options)


@recipe("HingeLoss", "MultinomialLogisticLoss", "ContrastiveLoss", axes=(2,))
def on_rows(b, kind, x, shape):
    if kind == "ContrastiveLoss":
        options = block("contrastive_loss", margin=b.pick(1, 5), legacy_version=b.flag())
        b.add(kind, [x, b.new_input(shape), b.new_input(shape[:1], classes=2)], options)
    elif kind == "HingeLoss":
        labels = b.new_input(shape[:1], classes=shape[1])
        b.add(kind, [x, labels], block("hinge_loss", norm=b.pick("L1", "L2")))
    else:
        b.add(kind, [*b.add("Softmax", [x]), b.new_input(shape[:1], classes=shape[1])])


@recipe("EuclideanLoss", "SigmoidCrossEntropyLoss", axes=(1, 2, 3, 4))
def on_targets(b, kind, x, shape):
    if kind == "EuclideanLoss":
        b.add(kind, [x, b.like(shape)])
    else:
        b.add(kind, [x, b.new_input(shape, classes=2)], _loss_options(b, "FULL", "VALID", "NONE"))
