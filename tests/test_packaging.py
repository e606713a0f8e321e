"""What `pip install .` delivers. The other tests run the checkout, where nothing can be missing."""

import shutil
import sys
from pathlib import Path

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
