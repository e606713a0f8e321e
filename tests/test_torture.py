"""A short run of scripts/torture, and proof that it notices a program that is really broken."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.needs import need

ROOT = Path(__file__).resolve().parent.parent
FAULTS = ("kills", "power cuts", "full disks", "interrupts")
# Each is appended to a copy of the journal package.
SABOTAGE = {
    "kills": """
        from journal.placement import Placement
        Placement.replay = Placement.roll_back = lambda self: None
    """,
    "power cuts": """
        RealDisk.flush = RealDisk.flush_everything = lambda *_: True
    """,
    "full disks": """
        import contextlib
        def create_heedlessly(*arguments, create=RealDisk.create):
            with contextlib.suppress(OSError):
                create(*arguments)
        RealDisk.create = create_heedlessly
    """,
    "interrupts": """
        import os
        from openkbd.stop import Stop
        Stop.request = lambda _: os._exit(0)
    """,
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the torture run needs Linux")


def torture(fault, count, scratch, *flags):
    counts = [f"--{kind.replace(' ', '-')}={count if kind == fault else 0}" for kind in FAULTS]
    command = [sys.executable, ROOT / "scripts/torture", *counts, "--scratch", scratch, *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    if skipped := re.search(rf"^skipped {fault}: (.*)", done.stdout, re.MULTILINE):
        pytest.skip(skipped[1])
    return done


@pytest.mark.parametrize(("fault", "count"), list(zip(FAULTS, (6, 3, 3, 3), strict=True)))
def test_nothing_is_lost(fault, count, tmp_path):
    done = torture(fault, count, tmp_path)

    assert done.returncode == 0, done.stdout
    assert int(re.search(rf"^{fault}: (\d+)$", done.stdout, re.MULTILINE)[1]) >= count
    assert not list(tmp_path.iterdir())
    if skipped := re.search(r"^skipped (faults at system calls: .*)", done.stdout, re.MULTILINE):
        need(False, f"it ran without {skipped[1]}")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_sabotaged_program_is_caught(fault, tmp_path):
    for package in ("openkbd", "journal"):
        shutil.copytree(ROOT / package, tmp_path / "program" / package)
    with (tmp_path / "program/journal/__init__.py").open("a") as source:
        source.write(textwrap.dedent(SABOTAGE[fault]))

    done = torture(fault, 200, tmp_path, "--program", tmp_path / "program")  # it ends at the first

    assert done.returncode == 1, done.stdout
    assert "VIOLATION" in done.stdout
