"""Each converter's CPU time and peak memory on generated files, each in a new process."""

import sys
import time
import zipfile

from openkbd.prepare.convert import convert, limits
from tests import samples
from tests.harness import write

from ..files import FORMATS, prose
from .bench import timed

# Not ru_maxrss, which starts at the parent's peak.
_CONVERT = r"""
import pathlib, re, sys, time
from openkbd.prepare.convert import ConversionError, convert, format_of

data, start, outcome = pathlib.Path(sys.argv[1]).read_bytes(), time.process_time(), ""
try:
    convert(data, format_of(sys.argv[1]))
except ConversionError as error:
    outcome = f" (refused: {error})"
peak = int(re.search(r"VmHWM:\s+(\d+)", pathlib.Path("/proc/self/status").read_text())[1])
print(f"{time.process_time() - start:.2f} s, {peak / 1024:.0f} MB{outcome}", end="")
"""


def measure(bench):
    folder, sizes = bench.new_path(), bench.options.megabytes or bench.size([1, 10, 100], [0.01])

    def trial(name, data=None):
        path = write(folder, {} if data is None else {name: data}) / name
        return timed(bench.processes.start, sys.executable, "-c", _CONVERT, path).stdout

    bench.say(f"A 2 KB note: {1000 * _note_seconds(bench.size(2e6, 2e4)):.2f} ms")
    print("  | file |", *(f"{size:g} MB |" for size in sizes))
    for name, build in FORMATS.items():
        print(f"  | {name} |", *(f"{trial(name, build(prose(n * limits.MB)))} |" for n in sizes))
    too_many = samples.text_pdf(["One line."] * (limits.MAX_PAGES + 1))
    bench.say(f"pages.pdf: {trial('pages.pdf', too_many)}")
    with zipfile.ZipFile(folder / "expansion.docx", "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        with archive.open("word/document.xml", "w") as part:
            for _ in range(bench.size(limits.MAX_EXPANDED_BYTES // limits.MB + 1, 1)):
                part.write(b" " * limits.MB)
        # It is refused by the size that it declares, so a quick run only declares it.
        archive.filelist[0].file_size = limits.MAX_EXPANDED_BYTES + limits.MB
    bench.say(f"expansion.docx: {trial('expansion.docx')}")


def _note_seconds(size):
    notes = ["\n\n".join(texts).encode() for texts in zip(*[iter(prose(size))] * 4, strict=True)]
    convert(notes[0], "markdown")
    start = time.process_time()
    for note in notes:
        convert(note, "markdown")
    return (time.process_time() - start) / len(notes)
