"""Whatever happens to a worker costs its own document at most."""

import os
import re
import signal
import sys

import pytest

from openkbd.prepare.job import INLINE_BYTES
from tests.faults import traced
from tests.harness import SlowFile, is_alive, note, outcomes, wait_for, write, write_notes
from tests.samples import docx, noise, text_pdf

BYSTANDERS = {"a.md": note(0), "z.md": note(6)}


@pytest.fixture
def slow(docs, tmp_path):
    return SlowFile(write(docs, BYSTANDERS) / "scan.pdf", tmp_path / "tools")


def reason_of_the_one_failure(kb, add):
    report = add.wait(1).json()
    (failure,) = (document for document in report["documents"] if document["outcome"] != "added")
    assert failure["outcome"] == "failed"
    assert outcomes(report).items() >= dict.fromkeys(BYSTANDERS, "added").items()
    kb.assert_sound()
    return failure["reason"]


@pytest.mark.parametrize(("number", "jobs"), [(signal.SIGSEGV, 1), (signal.SIGKILL, 3)])
def test_a_crash_fails_that_document_alone(kb, docs, slow, number, jobs):
    add = kb.start("add", docs, "--json", "--jobs", jobs, env=slow.env)
    os.kill(slow.wait_until_started(), number)
    assert number.name in reason_of_the_one_failure(kb, add)
    slow.finish()
    assert outcomes(kb.json("retry", env=slow.env)) == {"scan.pdf": "added"}


def test_a_worker_gives_way_to_the_owner(kb, docs, slow):
    add = kb.start("add", docs, env=slow.env)
    pids = slow.wait_until_started(), add.pid
    worker, owner = (os.getpriority(os.PRIO_PROCESS, pid) for pid in pids)
    assert worker == min(owner + 5, 19)
    assert os.getsid(pids[0]) == os.getsid(add.pid)  # or Linux would pay that no heed


def test_a_hang_fails_that_document_alone(kb, docs, slow):
    add = kb.start("add", docs, "--json", "--jobs", 1, "--timeout", 3, env=slow.env)
    assert "timed out after 3 s" in reason_of_the_one_failure(kb, add)
    assert not any(map(is_alive, slow.workers()))


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux enforces the limit")
@pytest.mark.cold
def test_a_memory_blow_up_fails_that_document_alone(kb, docs):
    kb.configure("memory_limit_mb = 100\n")
    write(docs, BYSTANDERS | {"huge.json": "[" + "[]," * 4_000_000 + "[]]"})
    add = kb.start("add", docs, "--json", "--jobs", 1)
    assert "memory" in reason_of_the_one_failure(kb, add)


def test_an_idle_workers_death_costs_nothing(kb):
    daemon = kb.watch("--jobs", 1)
    write(kb.raw, {"a.md": note(0)})
    wait_for(daemon.json_lines)
    (worker,) = daemon.workers()
    os.kill(worker, signal.SIGKILL)
    write(kb.raw, {"b.md": note(1)})
    wait_for(lambda: len(daemon.json_lines()) == 2)
    assert [line["outcome"] for line in daemon.stop().json_lines()] == ["added", "added"]


@pytest.mark.cold
def test_no_worker_outlives_its_owner_whether_busy_idle_or_stopped(kb, docs, slow):
    add = kb.start("add", docs, "--jobs", 3, env=slow.env)
    busy = slow.wait_until_started()
    wait_for(lambda: kb.has("summaries/a") and len(add.workers()) > 1)
    workers = add.workers()
    if os.uname().sysname == "Linux":  # as if native code never gave the interpreter back
        os.kill(busy, signal.SIGSTOP)
    add.kill()
    wait_for(lambda: not any(map(is_alive, workers)), "the workers to die")


def test_workers_write_nothing_outside_staging(kb, docs, tmp_path):
    page = "<h1>Tides</h1><p>Tidal power turns a mill.</p>"
    write(docs, {"a.md": note(0), "b.html": page, "c.pdf": text_pdf([note(1)])})
    write(docs, {"d.docx": docx([note(2)], image=True), "e.csv": "year,event\n1837,a patent\n"})
    write(docs, {"f.md": noise(INLINE_BYTES)})
    options = ("--follow-forks", "--seccomp-bpf", "--trace=%file")
    no_bytecode = {"PYTHONDONTWRITEBYTECODE": "1"}  # that is Python's doing, once
    add = traced(kb, options, "add", docs, "--json", "--jobs", 1, env=no_bytecode).wait()
    assert add.json()["counts"]["added"] == len(os.listdir(docs))

    trace = (tmp_path / "trace").read_text()
    calls = re.findall(r'^(\d+) +(\w+)\([^"]*"([^"]*)"(.*)', trace, re.MULTILINE)
    owner, looks = calls[0][0], re.compile("stat|access|readlink|exec|getcwd|chdir")
    written = {
        path
        for pid, call, path, rest in calls
        if pid != owner
        and not looks.search(call)
        and (not call.startswith("open") or re.search("O_WRONLY|O_RDWR|O_CREAT", rest))
    }
    assert {os.path.dirname(path) for path in written - {os.devnull}} == {f"{kb.state}/staging"}


def test_a_plain_note_loads_no_library_that_it_does_not_need(processes, docs):
    """After an idle spell, the daemon's next file waits for whatever a new worker imports."""
    file = write(docs, {"a.md": f"{note(0)} Café."}) / "a.md"
    script = f"from openkbd.prepare.document import *; inspect(Job({bytes(file)!r}, None, 0))"
    imported = processes.start(sys.executable, "-X", "importtime", "-c", script).wait().stderr
    assert "msgspec" in imported
    assert not {"chardet", "yaml", "tomllib"} & set(imported.split())


def test_a_few_notes_share_one_worker(kb):
    write_notes(kb.raw, 4)
    daemon = kb.watch("--jobs", 4)
    wait_for(lambda: len(daemon.json_lines()) == 4)
    assert len(daemon.workers()) <= 1
