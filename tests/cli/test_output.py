"""What commands print, for people and for scripts."""

import contextlib
import hashlib
import os
import pty
import subprocess

import pytest

from tests.harness import OPENKBD, PATIENCE, note, wait_for, write, write_notes


def test_json_has_the_fields_that_scripts_depend_on(kb, docs):
    write(docs, {"a.md": note(0), "b.md": note(0), "c.md": ""})
    report = kb.json("add", "docs", expect=1)
    assert (report["stop_reason"], report["residual"]["queued"]) == ("drained", 0)
    counts = {"added": 1, "updated": 0, "moved": 0, "skipped": 1, "failed": 1, "removed": 0}
    assert report["counts"] == counts
    path = str(docs / "a.md")
    added = {"path": path, "outcome": "added", "name": "a", "reason": None}
    assert added.items() <= report["documents"][0].items()

    status = kb.json("status")
    assert (status["owner"], status["needs_recovery"]) == (None, False)
    states = {state: count for state, count in status["counts"].items() if count}
    assert states == {"committed": 1, "duplicate": 1, "failed": 1}

    (listed,) = kb.json("list", "--state", "committed")
    content = hashlib.sha256(note(0).encode()).hexdigest()
    assert {"path": path, "name": "a", "hash": content, "reason": None}.items() <= listed.items()

    history = kb.run("log", path, "--json").json_lines()
    assert [record["type"] for record in history] == ["queued", "claimed", "outcome"]
    numbers = [record["seq"] for record in kb.run("log", "--json").json_lines()]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))

    nothing = {"replayed": 0, "rolled_back": 0, "requeued": 0}
    assert nothing.items() <= kb.json("recover").items()


def test_inspect_needs_no_base_and_goes_on_after_a_bad_file(kb, docs):
    write(docs, {"empty.md": "", "a.md": note(0)})
    run = kb.run("inspect", "docs/empty.md", "docs/a.md", "--json", expect=1)
    (found,) = run.json_lines()
    assert (found["path"], found["title"]) == (str(docs / "a.md"), "Notes on tidal power")
    assert "tidal power" in found["summary"]
    assert found["concepts"][0]["name"] == "tidal power"
    assert ("Harbour Institute", "organization") in [
        (entity["name"], entity["type"]) for entity in found["entities"]
    ]
    assert "empty.md: the file is empty" in run.stderr
    assert not kb.root.exists()


def test_a_pipe_gets_a_plain_line_for_each_document(kb, docs):
    write(docs, {"a.md": note(0), "b.md": ""})
    run = kb.run("add", docs, expect=1)
    added, failed, summary = run.stdout.splitlines()[:3]
    assert added.split() == ["added", "docs/a.md"]
    assert failed.startswith("failed  docs/b.md: the file is empty")
    assert summary.startswith("Done: 1 added, 1 failed")
    assert "\x1b" not in run.stderr


def test_a_terminal_gets_a_bar_that_is_wiped_and_only_the_lines_that_matter(kb, docs):
    write(write_notes(docs, 30), {"bad.md": ""})
    screen, terminal = pty.openpty()
    command = [OPENKBD, "--kb-dir", kb.root, "add", docs]
    env = kb.processes.env | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env) as add:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while chunk := output.read(4096):  # on Linux, the end is an error
                shown += chunk
        assert add.wait(PATIENCE) == 1

    assert b"] 0/31" in shown
    left = [line.rpartition(b"\r\x1b[K")[2] for line in shown.split(b"\r\n")]
    assert [line.split()[0] for line in left[:2]] == [b"failed", b"Done:"]
    assert not any(b"/31" in line for line in left)


def test_the_work_goes_on_when_nobody_reads_the_output(kb, docs):
    reader, writer = os.pipe()
    os.close(reader)
    command = [OPENKBD, "--kb-dir", kb.root, "add", write_notes(docs, 3)]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=kb.processes.env)
    os.close(writer)
    assert run.returncode == 0, run.stderr
    assert len(os.listdir(kb.wiki / "summaries")) == 3


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
def test_closed_or_full_streams_do_not_stop_the_work(kb, docs, processes):
    def start(redirection, *arguments):
        command = (OPENKBD, "--kb-dir", kb.root, *arguments)
        return processes.start("sh", "-c", f'exec "$@" {redirection}', "sh", *command)

    start("<&- >&- 2>&-", "add", write(docs, {"a.md": note(0)})).wait()
    full = start(">/dev/full", "add", write(docs, {"b.md": note(1), "c.md": note(2)})).wait(1)
    assert full.stderr.splitlines() == [
        "error: cannot write the output: no space left on device; send it somewhere else"
    ]
    assert set(kb.states().values()) == {"committed"}

    daemon = start(">/dev/full", "watch", write(docs, {"d.md": note(3)}))
    wait_for(lambda: kb.has("summaries/d"))
    assert "warning" not in daemon.stop().stderr
