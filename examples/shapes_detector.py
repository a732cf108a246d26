"""Draws a dataset of shapes with VOC files, trains a small SSD on it, and draws its detections."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import minicaffe
from minicaffe import layers as L
from minicaffe import params as P

NAMES = ["background", "circle", "square", "triangle"]
SIDE, INPUT = 128, 64  # of a picture, and of what the net sees
MEAN, SCALE, BATCH = 128, 1 / 64, 32
SOLVER = """
net: "train_val.prototxt"
type: "Adam" base_lr: 0.004 momentum: 0.9 weight_decay: 0.0001 lr_policy: "poly" power: 1
max_iter: {iterations} display: 100 average_loss: 100 random_seed: 0 snapshot_prefix: "shapes"
test_iter: {batches} test_interval: {iterations} test_initialization: false
eval_type: "detection" ap_version: "11point" show_per_class_result: true
"""


def draw_picture(random: np.random.Generator) -> tuple[np.ndarray, str]:
    """Return up to four shapes on a blotchy ground, and their VOC annotation."""
    image = cv2.resize(random.integers(0, 110, (6, 6, 3), np.uint8), (SIDE, SIDE))
    taken, objects = np.zeros((SIDE, SIDE), bool), ""
    for _ in range(4):
        name, size = random.choice(NAMES[1:]), int(random.integers(24, 64))
        left, top = map(int, random.integers(0, SIDE - size, 2))
        right, bottom, half = left + size, top + size, size // 2
        if taken[top:bottom, left:right].mean() > 0.1:
            continue
        taken[top:bottom, left:right] = True
        colour = random.integers(110, 256, 3).tolist()
        if name == "circle":
            cv2.circle(image, (left + half, top + half), half, colour, cv2.FILLED)
        elif name == "square":
            cv2.rectangle(image, (left, top), (right, bottom), colour, cv2.FILLED)
        else:
            cv2.fillPoly(
                image, [np.array([(left, bottom), (right, bottom), (left + half, top)])], colour
            )
        objects += (
            f"<object><name>{name}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
            f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
        )
    frame = f"<size><width>{SIDE}</width><height>{SIDE}</height></size>"
    return image, f"<annotation>{frame}{objects}</annotation>\n"


def make_database(name: str, count: int, random: np.random.Generator) -> None:
    Path(name).mkdir()
    for number in range(count):
        image, annotation = draw_picture(random)
        cv2.imwrite(f"{name}/{number}.jpg", image)
        Path(f"{name}/{number}.xml").write_text(annotation)
    Path(f"{name}.txt").write_text("".join(f"{n}.jpg {n}.xml\n" for n in range(count)))
    command(
        "convert_annoset --anno_type detection --label_map_file labelmap.prototxt --encoded "
        f"{name}/ {name}.txt {name}_lmdb"
    )


def data_layer(name: str, phase: int) -> Any:
    transform = {"mean_value": MEAN, "scale": SCALE, "mirror": phase == minicaffe.TRAIN}
    return L.AnnotatedData(
        name="data",
        ntop=2,
        include={"phase": phase},
        data_param={"source": f"{name}_lmdb", "backend": P.Data.LMDB, "batch_size": BATCH},
        transform_param=transform | {"resize_param": {"height": INPUT, "width": INPUT}},
    )


def convolution(x: Any, outputs: int, **options: Any) -> Any:
    filler = {"type": "xavier"}
    return L.Convolution(
        x, num_output=outputs, kernel_size=3, pad=1, weight_filler=filler, **options
    )


def definition() -> str:
    """Return a net with priors on maps of 8 x 8 and 4 x 4, for both training and testing."""
    training, net, classes = minicaffe.NetSpec(), minicaffe.NetSpec(), len(NAMES)
    training.data, training.label = data_layer("train", minicaffe.TRAIN)
    net.data, net.label = data_layer("test", minicaffe.TEST)
    maps = [net.data]
    for number, (outputs, stride) in enumerate([(16, 2), (32, 2), (48, 2), (48, 1), (48, 2)], 1):
        net[f"conv{number}"] = x = convolution(maps[-1], outputs, stride=stride, bias_term=False)
        x = L.Scale(
            L.BatchNorm(x, in_place=True, moving_average_fraction=0.9),
            bias_term=True,
            in_place=True,
        )
        maps.append(L.ReLU(x, in_place=True))
    parts: dict[str, list[Any]] = {"loc": [], "conf": [], "priorbox": []}
    for number, sizes in ((4, [13, 17]), (5, [23, 30])):
        for part, each in (("loc", 4), ("conf", classes)):
            net[f"conv{number}_mbox_{part}"] = x = convolution(maps[number], len(sizes) * each)
            parts[part].append(L.Flatten(L.Permute(x, order=[0, 2, 3, 1])))
        priors = {"min_size": sizes, "variance": [0.1, 0.1, 0.2, 0.2]}
        parts["priorbox"].append(L.PriorBox(maps[number], net.data, prior_box_param=priors))
    net.mbox_loc, net.mbox_conf = L.Concat(*parts["loc"]), L.Concat(*parts["conf"])
    net.mbox_priorbox = L.Concat(*parts["priorbox"], axis=2)

    coding = {"num_classes": classes, "code_type": P.PriorBox.CENTER_SIZE}
    net.mbox_loss = L.MultiBoxLoss(
        *(net.mbox_loc, net.mbox_conf, net.mbox_priorbox, net.label),
        multibox_loss_param=coding,
        propagate_down=[True, True, False, False],
        include={"phase": minicaffe.TRAIN},
    )
    test = {"include": {"phase": minicaffe.TEST}}
    rows = L.Reshape(net.mbox_conf, shape={"dim": [0, -1, classes]}, **test)
    scores = L.Flatten(L.Softmax(rows, axis=2, **test), **test)
    picking = {"nms_param": {"nms_threshold": 0.45}, "keep_top_k": 20, "confidence_threshold": 0.01}
    net.detection_out = L.DetectionOutput(
        net.mbox_loc, scores, net.mbox_priorbox, detection_output_param=coding | picking, **test
    )
    net.detection_eval = L.DetectionEvaluate(
        net.detection_out, net.label, detection_evaluate_param={"num_classes": classes}, **test
    )
    return f"{training.to_proto()}{net.to_proto()}"


def draw_detections(weights: str, output: str) -> None:
    images = [cv2.imread(f"test/{number}.jpg") for number in range(12)]
    net = minicaffe.Net("deploy.prototxt", weights, minicaffe.TEST)
    batch = cv2.dnn.blobFromImages(images, SCALE, (INPUT, INPUT), [MEAN] * 3)
    net.blobs["data"].reshape(batch.shape)
    pictures = [cv2.resize(image, None, fx=2, fy=2) for image in images]
    for number, label, score, *box in net.forward(data=batch)["detection_out"][0, 0]:
        if score > 0.5:
            left, top, right, bottom = (round(2 * SIDE * at) for at in box)
            picture, text = pictures[int(number)], f"{NAMES[int(label)]} {score:.2f}"
            cv2.rectangle(picture, (left, top), (right, bottom), (0, 255, 0), 2)
            cv2.putText(picture, text, (left, max(top - 4, 12)), 0, 0.5, (255, 255, 255))
    cv2.imwrite(output, np.vstack([np.hstack(pictures[row::3]) for row in range(3)]))


def command(line: str) -> None:
    print(f"$ minicaffe {line}", flush=True)
    subprocess.run([sys.executable, "-m", "minicaffe", *line.split()], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=600)
    parser.add_argument("--images", type=int, default=2000, help="to train on")
    parser.add_argument("--output", type=Path, default="output/shapes", help="a new folder")
    flags = parser.parse_args()
    if min(flags.iterations, flags.images) < 1:
        parser.error("--iterations and --images must be at least 1")
    if flags.output.exists():
        parser.error(f"{flags.output} exists; remove it, or give another --output")
    flags.output.mkdir(parents=True)
    os.chdir(flags.output)

    items = [f'item {{ name: "{name}" label: {label} }}\n' for label, name in enumerate(NAMES)]
    Path("labelmap.prototxt").write_text("".join(items))
    random, batches = np.random.default_rng(0), 8
    make_database("test", batches * BATCH, random)
    make_database("train", flags.images, random)
    Path("train_val.prototxt").write_text(definition())
    Path("solver.prototxt").write_text(SOLVER.format(iterations=flags.iterations, batches=batches))
    command("train --solver solver.prototxt --metrics run.jsonl")
    command("deploy train_val.prototxt deploy.prototxt")
    draw_detections(f"shapes_iter_{flags.iterations}.caffemodel", "detections.png")

    last_test = json.loads(Path("run.jsonl").read_text().splitlines()[-1])
    print(f"The mean AP on held-out images is {last_test['outputs']['detection_eval']:.3f}")
    print(f"The picture is {flags.output / 'detections.png'}")


if __name__ == "__main__":
    main()
