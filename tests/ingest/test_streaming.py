"""Commits stream in path order, and an interrupt keeps them."""

import signal

import pytest

from tests.harness import SlowFile, is_alive, note, outcomes, wait_for, write


@pytest.fixture
def slow(docs, tmp_path):
    write(docs, {"a.md": note(0), "b.md": note(6), "z.md": note(1)})
    return SlowFile(docs / "m.pdf", tmp_path / "tools")


def test_slots_before_a_slow_file_commit_and_those_after_it_wait(kb, docs, slow):
    add = kb.start("add", docs, "--jobs", "2", "--json", env=slow.env)
    slow.wait_until_started()
    wait_for(lambda: kb.has("concepts/tidal-power"))
    assert not kb.has("summaries/z")
    slow.finish()
    assert list(outcomes(add.wait().json())) == ["a.md", "b.md", "m.pdf", "z.md"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_commits_and_the_same_add_finishes(kb, new_base, docs, slow, number):
    add = kb.start("add", docs, "--jobs", "2", "--json", env=slow.env)
    slow.wait_until_started()
    wait_for(lambda: kb.states()["b.md"] == "committed")
    workers = add.workers()
    report = add.stop(number, expect=128 + number).json()

    assert (report["stop_reason"], report["residual"]) == ("interrupted", {"queued": 2})
    assert outcomes(report) == {"a.md": "added", "b.md": "added"}
    assert workers
    assert not any(map(is_alive, workers))
    assert kb.staging() == []
    assert not kb.json("status")["needs_recovery"]

    slow.finish()
    assert kb.json("add", docs, env=slow.env)["counts"]["added"] == 2
    (fresh := new_base("fresh")).run("add", docs, env=slow.env)
    assert kb.pages() == fresh.pages()
