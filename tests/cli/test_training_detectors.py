from pathlib import Path

import numpy as np

import minicaffe
from minicaffe.cli.plot import gather_curves
from minicaffe.data.sources.workers import SWITCH
from minicaffe.device import Tape
from minicaffe.formats.metrics import read_metrics
from tests.support.detector_job import write_job
from tests.support.training import weights_in

AUGMENTED = "mirror: true expand_param { max_expand_ratio: 2 }"


def test_train_test_and_plot_agree_on_the_mean_ap(cli, log):
    assert "0 error(s), 0 warning(s)" in cli(f"check {write_job()}")
    cli("train --solver solver.prototxt --metrics run.jsonl")
    records = read_metrics("run.jsonl")
    assert records[-1]["classes"] == {"detection_eval": {"1": 1, "2": 1}}
    assert gather_curves({"run": records}) == {"detection_eval": {"test": {30: 1}}}
    cli(
        "test --model ssd_test.prototxt --weights run_iter_30.caffemodel --iterations 2 "
        "--ap_version 11point --show_per_class_result"
    )
    assert log.messages[-3:] == ["class1: 1", "class2: 1", "detection_eval = 1"]
    assert "has no mean" not in log.text


def test_a_table_is_scored_without_eval_type_too(cli, log):
    job = Path(write_job())
    job.write_text(job.read_text().replace('eval_type: "detection"', ""))
    minicaffe.get_solver(job).solve()
    assert "    Test net output #0: detection_eval = 1" in log.messages


def test_check_names_an_unknown_ap_version(cli):
    job = Path(write_job())
    job.write_text(job.read_text().replace("11point", "11points"))
    assert 'solver.prototxt:5: error: there is no ap_version "11points"' in cli(f"check {job}", 1)


def test_priors_need_no_propagate_down(cli):
    job, net = write_job(), Path("ssd_train.prototxt")
    net.write_text(net.read_text().replace("propagate_down: [true, true, false, false]", ""))
    assert "0 warning(s)" in cli(f"check {job}")


def test_resuming_is_exact_with_other_workers(cli, monkeypatch):
    job = Path(write_job(augmentation=AUGMENTED))
    short = job.read_text().replace("max_iter: 30", "max_iter: 5")
    job.write_text(short.replace("snapshot: 10", "snapshot: 3"))  # in the middle of the database
    monkeypatch.setenv(SWITCH, "1")
    cli(f"train --solver {job}")
    unbroken = weights_in("run_iter_5.caffemodel")
    monkeypatch.setenv(SWITCH, "3")
    cli(f"train --solver {job} --snapshot run_iter_3.solverstate")
    assert np.array_equal(weights_in("run_iter_5.caffemodel"), unbroken)


def test_batches_with_more_or_fewer_boxes_are_not_recorded_again(here, monkeypatch):
    solver = minicaffe.get_solver(write_job(augmentation=AUGMENTED))
    for _ in range(2):  # the first and the last update of a call have tapes of their own
        solver.step(2)
    shapes, recorded, record = set(), [], Tape._record
    monkeypatch.setattr(Tape, "_record", lambda *given: recorded.append(1) or record(*given))
    solver.add_callback(lambda: shapes.add(solver.net.blobs["label"].shape))
    solver.step(12)
    assert (len(shapes) > 1, recorded) == (True, [])
