"""Runs the code blocks of one page, in order, in the working folder.

A block whose first line is a comment with a file's name is saved as that file. A `text` block is
what the command before it prints.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# (\w+\.\w+)\n")


def anchors(headings):
    """Return the anchor that GitHub gives to each heading. Repeats are numbered."""
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    repeats = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name}-{repeat}" if repeat else name for name, repeat in zip(names, repeats)]


def run_command(line):
    if line.startswith("make "):  # these set up the checkout, and one of them runs this test
        line = line.replace("make", f"make --dry-run --directory '{ROOT}'", 1)
    elif line.startswith("pip install "):
        extras = re.search(r"\[(\w+)\]", line)
        assert not extras or f"\n{extras[1]} = [" in (ROOT / "pyproject.toml").read_text()
        return ""
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert done.returncode == line.endswith("# exits with 1"), f"{line}\n{done.stderr}"
    return done.stdout + done.stderr


def run_page(path):
    names, printed = {}, ""
    for language, code in _BLOCK.findall(path.read_text(encoding="utf-8")):
        if name := _FILE_NAME.match(code):
            Path(name[1]).write_text(code)
        elif language == "python":
            exec(compile(code, path.name, "exec"), names)
        elif language == "sh":
            printed = "".join(map(run_command, code.splitlines()))
        else:
            assert language == "text" and code in printed, f"{code}\nis not in\n{printed}"


def assert_runs(page):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, __file__, page]
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    sys.path.insert(0, "")
    run_page(Path(sys.argv[1]))
