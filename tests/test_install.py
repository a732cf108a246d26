"""The wheel is whole: away from the checkout, a bundled model runs and trains."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

SCRIPT = """
import minicaffe, pathlib
pathlib.Path("solver.prototxt").write_text('net: "hinge" base_lr: 0.1 lr_policy: "fixed"')
solver = minicaffe.get_solver("solver.prototxt")
solver.step(50)
print(minicaffe.resources.KERNELS, solver.net.blobs["loss"].data < 0.01, sep="\\n")
"""


def test_the_wheel(here):
    root = Path(__file__).parents[1]
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", here, root]
    subprocess.run(build, check=True, capture_output=True)
    folder = here / "site päckages"
    zipfile.ZipFile(next(here.glob("*.whl"))).extractall(folder)
    assert (folder / "minicaffe/py.typed").exists()
    needs = next(folder.glob("*.dist-info/METADATA")).read_text(encoding="utf-8").splitlines()
    (plyvel,) = [line for line in needs if "plyvel" in line and "'all'" in line]
    assert "python_version < '3.13'" in plyvel  # elsewhere it would have to be compiled
    for path in (root / "kernels_cl").rglob("*.cl"):
        assert (folder / "minicaffe" / path.relative_to(root)).exists()
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert printed.splitlines() == [str(folder / "minicaffe/kernels_cl"), "True"]
