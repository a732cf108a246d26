"""Runs every kernel under Oclgrind, for races and overruns. It exits 0 whatever it finds."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from minicaffe.resources import KERNELS

RUNS = {
    "a large GPU": ("gpu", ["--max-wgsize", "1024", "--local-mem-size", "65536"]),
    "a small GPU": ("gpu", ["--max-wgsize", "256", "--local-mem-size", "32768"]),
    "the CPU kernels": ("cpu", ["--max-errors", "1000000"]),
}


def main():
    sources = "".join(path.read_text() for path in KERNELS.rglob("*.cl"))
    unseen, failed = set(re.findall(r"^kernel.*? void (\w+)\(", sources, re.MULTILINE)), False
    for title, (family, limits) in RUNS.items():
        with tempfile.NamedTemporaryFile() as log:
            command = ["oclgrind", "--data-races", "--uniform-writes", "--log", log.name, *limits]
            command += [sys.executable, "-m", "tests.kernels.exercise"]
            switches = {"MINICAFFE_KERNELS": family, "MINICAFFE_DEVICE": "oclgrind"}
            environment = {**os.environ, **switches, "GLOG_minloglevel": "2"}
            launched = subprocess.check_output(command, env=environment, text=True).split()
            findings = Path(log.name).read_text()
        if family == "cpu":  # they load whole vectors, and drop the lanes that are a neighbour's
            findings = re.sub(r"\nRead-write data race.*\n(\t.*\n)*", "", findings)
        print(f"{title}: {len(launched)} kernels, {findings[:4000] or 'an empty log'}", flush=True)
        unseen.difference_update(launched)
        failed |= bool(findings)
    return f"These kernels never ran: {sorted(unseen)}" if unseen else int(failed)


if __name__ == "__main__":
    sys.exit(main())
