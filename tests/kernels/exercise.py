"""Launches every kernel once or more, on small odd sizes, and prints the names of those it ran."""

import numpy as np

from minicaffe.bench import peak
from minicaffe.device import View, program, public_call
from minicaffe.device.faults import Fault
from minicaffe.errors import UsageError
from minicaffe.layers.host import NO_BACKWARD
from minicaffe.ops import argmax, batch_norm, conv, gemm, pooling, reduce, update, volume_pooling
from minicaffe.ops.conv.winograd_gpu import Winograd
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.forks.suppress import suppress
from minicaffe.ops.gemm import product_gpu
from tests.ops.test_conv import geometry
from tests.support.forks import FORKS
from tests.support.layer_cases import CASES, POSITIVE, Case
from tests.support.nets import convolution, input_layer, layer, make_net

RANDOM = [
    Case("Dropout", "", [POSITIVE]),
    Case("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 3 stride: 2 }", [POSITIVE]),
    Case("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 2 } phase: TEST", [POSITIVE]),
]
RULES = ("sgd", "nesterov", "adagrad", "rmsprop", "adadelta", "adam")

# A net that only runs forward, and so meets the kernels for channels-last blobs.
PLANNED = (
    input_layer("x", (2, 3, 9, 7))
    + convolution("x", "a", "num_output: 10 kernel_size: 3 pad: 1")
    + layer("BatchNorm", "a", "b")
    + layer("ELU", "b", "c")
    + convolution("c", "d", "num_output: 10 group: 10 kernel_size: 3 pad: 1")
    + convolution("d", "e", "num_output: 10 kernel_size: 1")
    + layer("Eltwise", "c e", "f")
    + convolution("f", "g", "num_output: 18 kernel_size: 3 pad: 1")
    + layer("Concat", "f g", "h")
    + layer("ShuffleChannel", "h", "i", "shuffle_channel_param { group: 2 }")
    + layer("LRN", "i", "j")
    + layer("Pooling", "j", "k", "pooling_param { kernel_size: 3 stride: 2 }")
    + convolution("k", "l", "num_output: 6 group: 2 kernel_size: 2 pad: 1")
    + layer("Softmax", "l", "m")
    + convolution("m", "n", "num_output: 6 group: 6 kernel_size: 2")
    + layer("ShuffleChannel", "g", "o", "shuffle_channel_param { group: 3 }")
    + convolution("o", "p", "num_output: 18 group: 18 kernel_size: 3 stride: 2 pad: 1")
    + layer("PReLU", "p", "p")
    + convolution("p", "q", "num_output: 3 group: 1 kernel_size: 5 pad: 2")
    + layer("Pooling", "p", "r", "pooling_param { pool: AVE kernel_size: 3 pad: 1 }")
)


def ones(*shape):
    return View.of(np.ones(shape))


def convolve(g, conv=conv):
    x = ones(g.images, g.groups * g.channels, g.height, g.width)
    y = ones(g.images, g.groups * g.outputs, g.out_height, g.out_width)
    weights = ones(g.groups * g.outputs, g.channels, g.kernel_h, g.kernel_w)
    conv.forward(y, x, weights, g, Epilogue(shift=ones(g.groups * g.outputs), slope=0))
    conv.data_gradient(x, y, weights, g)
    conv.weight_gradient(weights, y, x, g)


def every_tile():
    usual = product_gpu.plans_for
    for tile in (*product_gpu.TILES, product_gpu.LAST_RESORT):
        for parts in (1, 3):
            plans = [product_gpu.Plan(tile, parts), product_gpu.Plan(product_gpu.LAST_RESORT, 1)]
            product_gpu.plans_for = lambda *_, plans=plans: plans
            gemm.gemm(ones(tile.rows + 1, 5), ones(tile.rows + 1, 67), ones(5, 67).T)
            gemm.gemm(ones(tile.rows + 4, 4), ones(tile.rows + 4, 68), ones(68, 4))  # in fours
    product_gpu.plans_for = usual


def find_places_in_a_volume():
    axes = [volume_pooling.Axis(size=5, out_size=2, kernel=3, stride=2)] * 3
    stages = volume_pooling.stages_for(1, 3, axes)
    winners = [View.zeros(*volume_pooling.out_shape(g)) for g in stages]
    volume_pooling.max_pool(ones(3, 8), winners, ones(3, 125), stages)
    volume_pooling.find_places(ones(3, 8), winners, stages, 125)


def run_all():
    for case in (*CASES, *FORKS, *RANDOM):
        net = case.net()
        net.forward()
        try:
            net.backward()
        except UsageError as error:
            if case.true_gradient or NO_BACKWARD not in str(error):
                raise
    for keep in (None, []):
        net = make_net(PLANNED, keep=keep)
        net.forward()
        for blob in net.blobs.values() if keep is None else ():
            blob.data.sum()
    with public_call():
        every_tile()
        find_places_in_a_volume()
        convolve(geometry(1, 1, 3, (5, 9), 2, 3, pad=1), Winograd())
        for weights in (ones(37, 19), ones(19, 37).T):
            gemm.gemm(ones(5, 19), ones(5, 37), weights)
        pooling.max_pool(ones(3, 3, 4), None, ones(3, 7, 9), geometry(1, 3, 1, (7, 9), 1, 3, 2))
        for kernel in (1, 3, 5):
            convolve(geometry(1, 1, 9, (5, 7), 9, kernel, pad=kernel // 2))
        convolve(geometry(2, 3, 1, (7, 9), 1, 3, stride=2, pad=1))
        convolve(geometry(1, 2, 1, (9, 13), 1, 8, stride=4, pad=2))
        argmax.top_k(View.zeros(2, 33, 3), View.zeros(2, 33, 3), ones(2, 37, 3))
        reduce.total(View.zeros(1), x=ones(4099))
        reduce.maximum(View.zeros(3), x=ones(131, 3))
        boxes = np.array([[left, 0, left + 4, 4] for left in range(70)], np.float32)
        for labels in (np.arange(70) % 3, np.arange(70) // 30):
            suppress(boxes, labels, 0.7, 50, 0.9)
        planes, channel = ones(3, 2, 4099), ones(2)
        batch_norm.normalise(planes, planes, ones(2), channel, 1, Epilogue())
        batch_norm.normalise_gradient(
            planes, planes, ones(3, 2, 4099), channel, 1, Epilogue(), None, None
        )
        peak._PROGRAM.launch("multiply_adds", 64, View.zeros(64), 1.0, 1.0, 1)
        update.require_finite(ones(1), Fault.for_index("", ""), 0)
        for rule in RULES:
            numbers = update.Coefficients(1, 1, 0.1, 0.1, 0.9, 0.9, 1e-8)
            sizes = (67, 1, 1031)
            batch = update.Batch(rule, [update.Slot((size,)) for size in sizes], 2)
            weights, grads = ([ones(size) for size in sizes] for _ in range(2))
            batch.update(weights, grads, ones(1), ones(1), numbers, True)
        batch.clear(grads)
        ones(1).read()


if __name__ == "__main__":
    launched, enqueue = set(), program._Kernel.enqueue

    def noting(kernel, device, sizes, group, arguments, strided):
        launched.add(kernel.name)
        for (_, _, (name, declared, _)), argument in zip(kernel.roles, arguments):
            if declared[0].isupper() and not declared.endswith("*"):  # a struct
                assert type(argument).__name__ == declared, f"{name} of {kernel.name}"
        enqueue(kernel, device, sizes, group, arguments, strided)

    program._Kernel.enqueue = noting
    run_all()
    print(*launched)
