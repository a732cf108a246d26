import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from tests.support import ssd

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def test_the_demo_learns_with_all_four_losses(here):
    printed = run("demo.py", "--iterations", "300")
    plain, _, weighted, _, hinge, variance, neighbours = map(
        float, re.findall(r"([\d.]+)%", printed)
    )
    assert weighted > plain + 5
    assert (hinge > 90, variance > 55, neighbours > 60) == (True, True, True)
    assert cv2.imread("output/demo.png").shape == (800, 1200, 3)


def test_a_loss_example_runs_alone(here):
    run("hinge.py", "--iterations", "1", "--output", "hinge.png")
    assert cv2.imread("hinge.png").std() > 0


def test_the_detector_draws_boxes(here):
    Path("ssd.prototxt").write_text(ssd.TEXT)
    ssd.detector().save("ssd.caffemodel")
    cv2.imwrite("in.png", np.zeros((90, 120, 3), np.uint8))
    printed = run(
        "ssd_detect.py", "ssd.prototxt", "ssd.caffemodel", "in.png", "out.png", "--scale=0.01"
    )
    assert printed.startswith("class ")
    assert cv2.imread("out.png")[..., 1].max() == 255


def test_the_shapes_detector_begins_to_learn(here):
    printed = run("shapes_detector.py", "--iterations", "60", "--images", "200")
    assert float(re.search(r"mean AP .* ([\d.]+)", printed)[1]) > 0.2
    assert cv2.imread("output/shapes/detections.png").shape == (768, 1024, 3)
