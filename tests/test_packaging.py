"""What `pip install .` delivers. The other tests run the checkout, where nothing can be missing."""

import shlex
import shutil
import sys
from pathlib import Path

from openkbd.errors import missing_extra
from tests.harness import tree

ROOT = Path(__file__).resolve().parent.parent


def test_a_build_holds_every_file_of_the_packages(processes, tmp_path):
    source, built = tmp_path / "source", tmp_path / "built"
    for package in ("openkbd", "journal"):
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = set(tree(source))
    for file in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)

    build = ("-c", "import setuptools; setuptools.setup()", "build_py", "--build-lib", built)
    processes.start(sys.executable, *build, cwd=source).wait()

    assert set(tree(built)) == expected


def test_the_advice_for_a_missing_extra_installs_into_this_environment(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/home/ann lee/pipx/bin/python")
    command = str(missing_extra("the server for agents", "mcp")).split("`")[1]
    assert shlex.split(command) == [sys.executable, "-m", "pip", "install", ".[mcp]"]
