"""What a process holds does not grow with the number of documents."""

import sys
from contextlib import closing

import psutil
import pytest

from openkbd.prepare.document import prepare
from openkbd.prepare.job import Job, read_prepared
from openkbd.workers.pool import ProcessPool
from tests.harness import note, write
from tests.prepare.convert.test_pdf import glyph_font
from tests.samples import pdf


@pytest.mark.parametrize("survey", [False, True])
def test_a_note_that_must_wait_for_the_order_of_all_waits_on_disk(docs, tmp_path, survey):
    path, output = write(docs, {"a.md": note(0)}) / "a.md", tmp_path / "output"
    result = prepare(Job(bytes(path), str(output), 60, survey=survey))
    assert (output.exists(), bool(result.inline)) == (survey, not survey)
    assert read_prepared(str(output), result).content.converted().markdown


@pytest.mark.skipif(sys.platform != "linux", reason="others may keep freed memory resident")
def test_a_worker_lets_go_of_large_files(docs):
    """pypdf, which is asked for this glyph's name, keeps the whole file in a cycle."""
    shown, size = "BT /Font 10 Tf 72 700 Td (for x) Tj /Other 10 Tf <022e> Tj ET", 20 * 2**20
    font = glyph_font("MSAM10", "2 /greaterorequalslant")
    data = pdf([shown], other=font, picture=("", bytes(size // 2)))
    job = Job(bytes(write(docs, {"a.pdf": data}) / "a.pdf"), None, 60, size=size)
    others, pool, resident = set(psutil.Process().children()), ProcessPool(1, 2048), []
    with closing(pool):
        for _ in range(6):
            assert pool.submit(job, lane=0).result().tokens
            (worker,) = set(psutil.Process().children()) - others
            resident.append(worker.memory_info().rss)
    assert resident[-1] - resident[0] < 3 * size
