"""SIGINT and SIGTERM. `scripts/torture` times them, and sends them at many more moments."""

import itertools
import os
import signal

import pytest

from openkbd.prepare.job import INLINE_BYTES
from tests.faults import FLUSHES, RENAMES, copy_of, injecting, traced
from tests.harness import SlowFile, is_alive, note, wait_for, write
from tests.samples import noise


def assert_stopped_cleanly(kb):
    assert not kb.staging()
    assert set(kb.states().values()) <= {"committed", "queued"}
    kb.assert_sound()


@pytest.mark.parametrize(
    ("command", "number", "whom", "code"),
    [
        ("add", signal.SIGINT, "group", 130),
        ("add", signal.SIGTERM, "process", 143),
        ("add", signal.SIGTERM, "everyone", 143),
        ("watch", signal.SIGINT, "group", 0),
        ("watch", signal.SIGTERM, "everyone", 0),
    ],
)
@pytest.mark.cold
def test_a_signal_does_not_wait_for_work_in_flight(filled, tmp_path, command, number, whom, code):
    slow = SlowFile(filled.raw / "scan.pdf", tmp_path / "tools")
    write(filled.raw, {"staged.md": noise(INLINE_BYTES)})
    owner = filled.start(command, filled.raw, "--jobs", 2, env=slow.env)
    slow.wait_until_started()
    wait_for(lambda: filled.staging() or filled.has("summaries/staged"))
    workers = owner.workers()
    for worker in workers if whom == "everyone" else ():  # as systemd stops a service
        os.kill(worker, number)
    (os.killpg if whom == "group" else os.kill)(owner.pid, number)
    owner.wait(code)
    assert not any(map(is_alive, workers))
    assert filled.states()["scan.pdf"] == "queued"
    assert_stopped_cleanly(filled)


def test_a_signal_at_any_stage_of_a_run(changed, new_base, wikis):
    """Flushes mark the stages: the request, the claims, staging, the intent and the commit."""
    for nth in itertools.count(1):
        kb = copy_of(changed, new_base(f"kb-{nth}"))
        add = traced(kb, injecting(FLUSHES, f"signal=INT:when={nth}"), "add", kb.raw).wait(None)
        if add.popen.returncode == 0:
            break
        add.wait(130)
        assert_stopped_cleanly(kb)
    assert nth > 3
    assert kb.pages() == wikis.after


def test_a_signal_while_the_base_is_being_created(kb, docs):
    write(docs, {"a.md": note(0)})
    traced(kb, injecting("renameat2", "signal=TERM:when=2"), "add", docs).wait(143)
    assert_stopped_cleanly(kb)
    assert kb.json("add", docs)["counts"]["added"] == 1


def test_a_second_signal_exits_at_once_and_is_recoverable(changed, wikis):
    pages = (changed.wiki / "sources/a.md", changed.wiki / "summaries/a.md")
    traced(changed, injecting(RENAMES, "signal=INT", *pages), "add", changed.raw).wait(130)
    assert changed.json("recover")["replayed"] == 1  # so it did not wait for the commit
    changed.run("resume")
    assert changed.pages() == wikis.after
    changed.assert_sound()
