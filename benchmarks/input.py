"""How fast AnnotatedData makes batches from JPEG records, with MobileNet-SSD's augmentation."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any
from unittest import mock

import cv2
import numpy as np

from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import Transform
from minicaffe.data.databases import create_database
from minicaffe.data.sources.annotated import AnnotatedSource
from minicaffe.data.sources.base import Shard, Source
from minicaffe.data.sources.workers import SWITCH, Workers
from minicaffe.proto.caffe_pb2 import AnnotatedDatum, LayerParameter, ResizeParameter

BATCH, BATCHES, ROUNDS = 24, 40, 5


def write_photographs(path: str, count: int) -> float:
    """Store images of VOC's usual size, with detail at every scale. Return their mean bytes."""
    random, total = np.random.default_rng(0), 0
    with create_database(path) as put:
        for index in range(count):
            size = (500, 375) if index % 4 else (375, 500)
            noise = (random.normal(size=(n, n, 3)).astype(np.float32) for n in (4, 16, 64, 256))
            image = 120 + sum(cv2.resize(one, size) * 60 / len(one) ** 0.4 for one in noise)
            image += random.normal(0, 3, (*size[::-1], 1))
            record = AnnotatedDatum(type=AnnotatedDatum.BBOX)
            record.datum.data = cv2.imencode(".jpg", image.clip(0, 255).astype("u1"))[1].tobytes()
            record.datum.encoded = True
            for label in range(1, 2 + index % 4):
                (x, y), (width, height) = random.uniform(0, 0.5, 2), random.uniform(0.1, 0.5, 2)
                box = record.annotation_group.add(group_label=label).annotation.add().bbox
                box.xmin, box.ymin, box.xmax, box.ymax = x, y, x + width, y + height
            put(f"{index:08}", record)
            total += len(record.datum.data)
    return total / count


def training_source(path: str) -> Source:
    transform = {
        "scale": 2 / 255,
        "mean_value": [127.5] * 3,
        "mirror": True,
        "resize_param": {
            "height": 300,
            "width": 300,
            "interp_mode": ResizeParameter.InterpMode.values(),
        },
        "emit_constraint": {},
        "expand_param": {"prob": 0.5, "max_expand_ratio": 4},
        "distort_param": {"brightness_delta": 32, "hue_delta": 18}
        | {f"{name}_prob": 0.5 for name in ("brightness", "contrast", "hue", "saturation")}
        | {f"{name}_lower": 0.5 for name in ("contrast", "saturation")}
        | {f"{name}_upper": 1.5 for name in ("contrast", "saturation")},
    }
    layer = LayerParameter(transform_param=transform, data_param={"source": path})
    layer.data_param.batch_size = BATCH
    samplers = layer.annotated_data_param.batch_sampler
    samplers.add(max_sample=1, max_trials=1)
    window = {"min_scale": 0.3, "min_aspect_ratio": 0.5, "max_aspect_ratio": 2}
    bounds = [{"min_jaccard_overlap": least} for least in (0.1, 0.3, 0.5, 0.7, 0.9)]
    for bound in [*bounds, {"max_jaccard_overlap": 1}]:
        samplers.add(sampler=window, sample_constraint=bound, max_sample=1, max_trials=50)
    options = layer.transform_param
    return AnnotatedSource(
        layer.data_param, Transform(options, True), Augment(options, samplers), False
    )


def images_a_second(source: Source, count: int) -> float:
    """Every run makes the same batches, and the clock starts before any is made."""
    os.environ[SWITCH] = str(count)
    start = time.perf_counter()
    workers = Workers(source, Shard(BATCH, seed=0), {}, ahead=4)
    for _ in range(BATCHES):
        workers.take()
    seconds = time.perf_counter() - start
    workers.stop()
    return BATCH * BATCHES / seconds


def share_in_opencv(source: Source) -> tuple[float, float]:
    """Do a worker's job on this thread. Return that share of its CPU time, and ms an image."""
    inside: list[float] = []

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.thread_time()
            result = function(*arguments, **options)
            inside.append(time.thread_time() - start)
            return result

        return call

    shard = Shard(BATCH, seed=0)
    with (
        mock.patch.multiple(cv2, imdecode=timed(cv2.imdecode), resize=timed(cv2.resize)),
        closing(source.raw_batches(shard, {})) as raw_batches,
    ):
        start = time.thread_time()
        for _ in range(BATCHES):
            items, position, _ = next(raw_batches)
            source.batch(items, shard, position)
        whole = time.thread_time() - start
    return sum(inside) / whole, whole / (BATCH * BATCHES) * 1e3


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        size = write_photographs(f"{folder}/db", 96)
        print(f"OpenCV {cv2.__version__}, {os.cpu_count()} cores, JPEGs of {size / 1e3:.0f} kB")
        with closing(training_source(f"{folder}/db")) as source:
            # With threads of its own, OpenCV gives a single worker part of a second core.
            for threads in (cv2.getNumThreads(), 1):
                cv2.setNumThreads(threads)
                rounds = [[images_a_second(source, n) for n in (1, 2)] for _ in range(ROUNDS)]
                one, two = map(statistics.median, zip(*rounds))
                print(f"With OpenCV on {threads} thread(s):", end=" ")
                print(f"{one:.0f} images/s on one worker, {two:.0f} on two ({two / one:.2f}x)")
            share, cost = share_in_opencv(source)
            print(f"{share:.0%} of a worker's {cost:.2f} ms an image is in decoding and resizing")
