"""Random nets, each layer of which is held against its float64 reference.

`python -m tests.fuzz.test_against_references FIRST STOP` runs more seeds, on all kinds of kernel.
"""

import numpy as np
import pytest

import minicaffe
from tests.fuzz.nets import random_case
from tests.fuzz.recipes import FORK_KINDS, RECIPES, WITHOUT_RECIPE
from tests.fuzz.reference_pass import ReferencePass
from tests.fuzz.rounding import NUDGES, unexplained
from tests.fuzz.seeds import on_family, play_seeds
from tests.support.nets import assert_near, unplanned
from tests.support.player import Player, under
from tests.support.reference import REFERENCES

KINDS = list(RECIPES)
# They, or their references, only go forward, which would cost the others their backward pass.
LONERS = ("Downsample", "Resample", "MultiStageMeanfield", "Yolo")


def test_every_type_has_a_recipe_or_a_reason():
    assert sorted([*RECIPES, *WITHOUT_RECIPE]) == minicaffe.layer_type_list()


def assert_explained(player, compute):
    expected = compute(None)
    found = {key: player.array(key).astype(float) for key in expected}
    if unexplained(found, expected, []):  # seldom, so the nudged passes cost little
        others = [compute(np.random.default_rng(seed)) for seed in range(NUDGES)]
        lines = unexplained(found, expected, others)
        assert not lines, "\n".join(lines)


def against_references(path, steps, inputs):
    player, reference = Player(minicaffe, path), None

    def both_ways(random):
        reference.forward(random)
        return reference.backward(random)

    for number, (name, options) in enumerate(steps, 1):
        if name == "forward":
            reference = ReferencePass(player.net)
        elif name == "backward":
            reference.note_gradients()
        player.take_step(name, options, under(f"{number}/", inputs))
        if name in ("forward", "backward"):
            assert_explained(player, reference.forward if name == "forward" else both_ways)


def lean_as_sizes_come_and_go(path, steps, inputs):
    sets = [under(f"{n}/", inputs) for n, (name, _) in enumerate(steps, 1) if name == "set"]
    sets, outputs = [arrays for arrays in sets if "data/in0" in arrays], []
    for net in (minicaffe.Net(path, keep=[]), unplanned(minicaffe.Net(path))):
        outputs.append([])
        for arrays in [sets[0]] * 3 + [sets[-1], sets[0]] * 3:
            for key, values in arrays.items():
                side, name, *index = key.split("/")
                blob = net.blobs[name] if side == "data" else net.params[name][int(*index)]
                blob.reshape(values.shape)
                blob.data[...] = values
            outputs[-1] += map(np.copy, net.forward().values())
    for found, expected in zip(*outputs):
        assert_near(found, expected)


def check_net(seed, folder):
    """The seeds take the types in turn, so that each is in a net."""
    kind, path = KINDS[seed % len(KINDS)], folder / "net.prototxt"
    kinds = [other for other in KINDS if other in REFERENCES or kind not in REFERENCES]
    kinds = [other for other in kinds if not other.startswith(LONERS)]
    steps, inputs = random_case(seed, folder, kinds, kind)
    if kind in REFERENCES:
        against_references(path, steps, inputs)
    if kind not in REFERENCES or kind in FORK_KINDS:
        path.write_text(path.read_text().removeprefix("force_backward: true\n"))
        lean_as_sizes_come_and_go(path, steps, inputs)


@pytest.mark.parametrize("seed", range(len(KINDS)), ids=KINDS)
def test_random_net(seed, tmp_path):
    check_net(seed, tmp_path)


def run_seed(seed, folder):
    with on_family(seed):
        check_net(seed, folder)


if __name__ == "__main__":
    play_seeds(run_seed)
