import itertools

import numpy as np
from scipy.special import expit, softmax

from tests.support.forks.general import batch_norm
from tests.support.layer_cases import MARKS, STEPS, Case
from tests.support.nets import normal
from tests.support.reference import windows
from tests.support.reference.table import reference


def ctc(options):
    return f"ctc_loss_param {{ {options} }}"


def dense(options=""):
    return f"denseblock_param {{ numTransition: 2 growthRate: 2 {options} }}"


def spelling(*paths):
    """Steps x sequences x 4 scores, whose best classes are these paths."""
    return np.eye(4, dtype=np.float32)[np.transpose(paths)]


SCORES, IMAGES = 2 * normal(5, 4, 3), normal(2, 3, 4, 5)
PATHS = spelling([1, 1, 0, 1, 2, 2], [0, 3, 3, 3, 0, 0], [0, 0, 0, 0, 0, 0])
# Among the targets: repeats that just fit, repeats that do not, and nothing at all.
PADDED = [[1, 0, 2, 0], [1, 1, 1, 0], [2, 2, 2, 1], [0, 0, 0, 0]]
ENDS = np.transpose([[0, 1, 1, 1, 1], [0, 1, 1, 0, 1], [1, 0, 0, 0, 0], [0, 1, 0, 0, 0]])
ENDED = np.transpose([[0, 1, 0, -1, 1], [1, 1, -1, -1, -1], [-1] * 5, [0, 0, -1, -1, -1]])
COUNTED = [[5, 2, 0, 4], [2, 1, 0, 3], [[1, 2, 9, 2], [1, 9, 9, 1], [9, 9, 9, 2]]]

CASES = [
    Case("Lstm", "lstm_param { num_output: 5 }", [STEPS]),
    Case("Lstm", "lstm_param { num_output: 5 }", [STEPS, MARKS]),
    Case("Lstm", "lstm_param { num_output: 5 clipping_threshold: 0.1 }", [STEPS], 1, False),
    Case("DenseBlock", dense(), [IMAGES]),
    Case("DenseBlock", dense("use_BC: true"), [normal(2, 3, 2, 3)]),
    Case("DenseBlock", f"phase: TEST {dense('use_BC: true')}", [IMAGES]),
    *(
        Case(kind, options, bottoms, true_gradient=False)
        for kind, options, bottoms in [
            (
                "ContinuationIndicator",
                "continuation_indicator_param { time_step: 3 batch_size: 2 }",
                [],
            ),
            ("CTCGreedyDecoder", "", [PATHS]),
            ("CTCGreedyDecoder", "ctc_decoder_param { blank_index: -1 }", [SCORES]),
            ("CTCGreedyDecoder", "ctc_decoder_param { blank_index: 1 }", [0 * PATHS]),  # all ties
            ("CTCGreedyDecoder", "ctc_decoder_param { ctc_merge_repeated: false }", [PATHS]),
            ("LabelsequenceAccuracy", "", [PATHS.swapaxes(0, 1), [[1, 1, 2], [3, 3, 0], [0] * 3]]),
            ("CtcLoss", ctc("time_step: 5 alphabet_size: 3 blank_label: 2"), [SCORES, PADDED]),
            ("WarpCTCLoss", "", [SCORES, PADDED]),
            ("WarpCTCLoss", "", [SCORES, ENDS, ENDED]),
            ("WarpCTCLoss", ctc("blank_index: -1"), [SCORES, ENDS, ENDED]),
            ("WarpCTCLoss", ctc("blank_index: 2"), [SCORES, ENDS, ENDED]),
            ("WarpCTCLoss", "", [SCORES, *COUNTED]),
        ]
    ),
]


@reference("ContinuationIndicator")
def continuation_indicator(layer, bottoms, params):
    options = layer.continuation_indicator_param
    return [np.sign(np.indices((options.time_step, options.batch_size))[0])], None


@reference("Lstm")
def lstm(layer, bottoms, params):
    (w, u, b), x = params, bottoms[0].reshape(*bottoms[0].shape[:2], -1)
    goes_on = (bottoms[1] if bottoms[1:] else np.ones(x.shape[:2]))[..., None]
    limit = layer.lstm_param.clipping_threshold or np.inf
    h = c = np.zeros((x.shape[1], u.shape[1]))
    history, outputs = [], []
    for inputs, keep in zip(x, goes_on):
        old_h, old_c = keep * h, keep * c
        *gates, g = np.split(inputs @ w.T + old_h @ u.T + b, 4, axis=1)
        (i, f, o), g = expit(gates), np.tanh(g)
        c = f * old_c + i * g
        h = o * np.tanh(c)
        history.append((old_h, old_c, i, f, o, g, np.tanh(c)))
        outputs.append(h)

    def backward(dy):
        dx, dw, du, db, dh, dc = np.zeros_like(x), 0, 0, 0, 0, 0
        for t, (old_h, old_c, i, f, o, g, squashed) in reversed(list(enumerate(history))):
            dh = dh + dy[t]
            dc = dc + dh * o * (1 - squashed**2)
            dgates = [
                d * s * (1 - s) for d, s in ((dc * g, i), (dc * old_c, f), (dh * squashed, o))
            ]
            dz = np.hstack([*dgates, dc * i * (1 - g**2)]).clip(-limit, limit)
            dx[t], dw, du, db = dz @ w, dw + dz.T @ x[t], du + dz.T @ old_h, db + dz.sum(0)
            dh, dc = dz @ u * goes_on[t], dc * f * goes_on[t]
        return [dx.reshape(bottoms[0].shape), *[None] * len(bottoms[1:]), dw, du, db]

    return [np.array(outputs)], backward


def spelt(path, blank, merges=True):
    merged = [k for k, _ in itertools.groupby(path)] if merges else path
    return [k for k in merged if k != blank]


@reference("CTCGreedyDecoder")
def ctc_greedy_decoder(layer, bottoms, params):
    """Without labels."""
    (x,), options = bottoms, layer.ctc_decoder_param
    blank = options.blank_index if options.blank_index >= 0 else x.shape[2] - 1
    texts = [spelt(path, blank, options.ctc_merge_repeated) for path in x.argmax(2).T]
    return [np.array([text + [-1] * (len(x) - len(text)) for text in texts])[..., None, None]], None


@reference("LabelsequenceAccuracy")
def labelsequence_accuracy(layer, bottoms, params):
    blank, pairs = layer.labelsequence_accuracy_param.blank_label, zip(*bottoms)
    return [np.mean([spelt(x.argmax(1), blank) == spelt(y, blank, False) for x, y in pairs])], None


def _sequences(blank, x, *others):
    """Return each sequence's number of steps and its target."""
    if len(others) == 1:
        return [(len(x), [k for k in row if k != blank]) for row in others[0]]
    if len(others) == 3:
        return [(int(t), list(row[: int(n)])) for t, n, row in zip(*others[:2], others[2].T)]
    return [
        ([*marks, 0].index(0, 1), [k + (blank == 0) for k in row[: [*row, -1].index(-1)]])
        for marks, row in zip(others[0].T, others[1].T)
    ]


@reference("CtcLoss")
@reference("WarpCTCLoss")
def ctc_loss(layer, bottoms, params):
    """It tries every path."""
    x, blank = bottoms[0], max(layer.ctc_loss_param.blank_label, layer.ctc_loss_param.blank_index)
    p, cost, dx = softmax(x, axis=2), 0, np.zeros_like(x)
    for n, (count, target) in enumerate(_sequences(blank, *bottoms)):
        chances, steps = np.zeros((count, x.shape[2])), range(count)
        for path in itertools.product(range(x.shape[2]), repeat=count):
            if count and spelt(path, blank) == target:
                chances[steps, path] += p[steps, n, path].prod()
        if chances.any():
            cost -= np.log(chances[0].sum())
            dx[:count, n] = p[:count, n] - chances / chances[0].sum()
    return [cost / x.shape[1]], lambda w: [w * dx, *[None] * len(bottoms[1:])]


@reference("DenseBlock")
def dense_block(layer, bottoms, params):
    """Without dropout."""
    options, training = layer.denseblock_param, layer.phase == 0
    count, share, counter = options.numTransition, options.moving_average_fraction, params[-1]
    grads = [None] * len(params)

    def unit(x, filters, scale):
        bias, mean, variance = scale + count, scale + 2 * count, scale + 3 * count
        stored = params[mean] / (counter[0] or 1), params[variance] / (counter[0] or 1)
        z, latest, back = batch_norm(
            x, params[scale], params[bias], 1e-5, None if training else stored
        )
        if training:
            params[mean][...] = (1 - share) * stored[0] + share * latest[0]
            unbiased = x.var((0, 2, 3), ddof=1, keepdims=True)
            params[variance][...] = (1 - share) * stored[1] + share * unbiased
        a, w = np.maximum(z, 0), np.flip(params[filters], (2, 3))
        pad = w.shape[2] // 2

        def backward(dy):
            dw = windows.convolution_weight_gradient(dy, a, w.shape, pad=pad)
            da = windows.convolution_data_gradient(dy, w, a.shape, pad=pad)
            dx, grads[scale], grads[bias] = back(da * (z > 0))
            grads[filters] = np.flip(dw, (2, 3))
            return dx

        return windows.convolution(a, w, pad=pad), backward

    y, ways_back = bottoms[0], []
    for t in range(count):
        new, chain = y, []
        for runs in [(5, 1), (0, 6)] if options.use_BC else [(0, 1)]:
            new, back = unit(new, *(run * count + t for run in runs))
            chain.insert(0, back)
        y = np.concatenate([y, new], axis=1)
        ways_back.insert(0, chain)
    counter *= not training

    def backward(dy):
        for chain in ways_back:
            dy, dnew = np.split(dy, [-options.growthRate], axis=1)
            for back in chain:
                dnew = back(dnew)
            dy = dy + dnew
        return [dy, *grads]

    return [y], backward
