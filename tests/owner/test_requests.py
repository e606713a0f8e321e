"""Commands beside a daemon and beside each other."""

import os
import pwd
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.faults import traced
from tests.harness import SlowFile, is_alive, note, outcomes, tree, wait_for, write, write_notes


@pytest.fixture
def slow(docs, tmp_path):
    return SlowFile(docs / "scan.pdf", tmp_path / "tools")


def records(kb, kind):
    return [record for record in kb.run("log", "--json").json_lines() if record["type"] == kind]


def requests(kb):
    return list((kb.state / "requests").glob("*.request"))


def test_a_daemon_serves_add_retry_and_remove(filled, docs):
    daemon = filled.watch()
    write(docs, {"new.md": note(20), "bad.pdf": "not a PDF"})
    assert outcomes(filled.json("add", docs, expect=1)) == {"new.md": "added", "bad.pdf": "failed"}
    assert filled.has("summaries/new")
    assert outcomes(filled.json("retry", expect=1)) == {"bad.pdf": "failed"}
    assert outcomes(filled.json("remove", "new")) == {"new.md": "removed"}
    assert not filled.has("summaries/new")
    assert filled.json("status")["owner"] == daemon.pid
    assert not requests(filled)
    daemon.stop()
    filled.assert_sound()


def test_four_adds_at_once_prepare_each_file_once(kb, new_base, docs, slow):
    write_notes(docs, 40)
    adds = [kb.start("add", docs, "--json", env=slow.env) for _ in range(4)]
    slow.wait_until_started()
    wait_for(lambda: len(records(kb, "run")) == 4, "all four runs to begin")
    slow.finish()
    reports = [outcomes(add.wait().json()) for add in adds]

    for file in docs.iterdir():
        assert Counter(report[file.name] for report in reports) == {"added": 1, "skipped": 3}
    claimed = [Path(record["path"]) for record in records(kb, "claimed")]
    assert sorted(claimed) == sorted(docs.iterdir())
    assert len(slow.workers()) == 1
    (alone := new_base("alone")).run("add", docs, env=slow.env)
    assert kb.pages() == alone.pages()
    kb.assert_sound()


def test_a_waiting_command_takes_over_from_a_daemon_that_dies(filled, docs, slow):
    daemon = filled.watch(env=slow.env)
    add = filled.start("add", write(docs, {"first.md": note(20)}), "--json", env=slow.env)
    slow.wait_until_started()
    wait_for(lambda: "first.md" in add.stderr, "the first outcome")
    daemon.kill()
    assert slow.wait_until_started(times=2) in add.workers()
    slow.finish()
    assert outcomes(add.wait().json()) == {"first.md": "added", "scan.pdf": "added"}
    ids = [run["request"] for run in records(filled, "run") if run["request"]]
    assert len(ids) == len(set(ids)) == 2  # the one that filled the base, and this
    filled.assert_sound()


def test_the_claims_of_a_dead_owner_return_to_the_queue(filled, docs, slow):
    add = filled.start("add", docs, env=slow.env)
    slow.wait_until_started()
    assert filled.states()["scan.pdf"] == "claimed"
    add.kill()
    assert filled.json("recover")["requeued"] == 1
    assert filled.states()["scan.pdf"] == "queued"
    slow.finish()
    assert outcomes(filled.json("resume", env=slow.env)) == {"scan.pdf": "added"}
    assert records(filled, "claimed")[-1]["attempt"] == 2


def test_a_request_outlives_both_its_command_and_the_owner(filled):
    daemon = filled.watch()
    daemon.popen.send_signal(signal.SIGSTOP)
    remove = filled.start("remove", "a")
    wait_for(lambda: requests(filled))
    remove.kill()
    daemon.kill()
    filled.run("recover")
    assert filled.has("summaries/a")
    filled.run("resume")
    assert not filled.has("summaries/a")
    assert not requests(filled)


def test_a_request_that_a_power_cut_brings_back_does_not_run_twice(filled):
    keep_it = ("--trace=unlink,unlinkat", "--inject=unlink,unlinkat:retval=0")
    traced(filled, keep_it, "remove", "a").wait()
    (request,) = requests(filled)
    saved = request.read_bytes()
    request.unlink()
    filled.run("add", filled.raw / "a.md")
    request.write_bytes(saved)
    filled.run("resume")
    assert filled.states()["a.md"] == "committed"
    assert not requests(filled)


def test_ctrl_c_stops_the_request_and_not_the_daemon(filled, docs, slow):
    daemon = filled.watch(env=slow.env)
    add = filled.start("add", docs, "--json")
    worker = slow.wait_until_started()
    report = add.stop(signal.SIGINT, expect=130).json()
    assert (report["stop_reason"], report["residual"]["queued"]) == ("interrupted", 1)
    wait_for(lambda: not is_alive(worker))
    write(filled.raw, {"later.md": note(20)})
    wait_for(lambda: filled.has("summaries/later"))
    daemon.stop()
    filled.assert_sound()


def test_a_removal_is_not_undone_by_a_version_in_flight(filled, docs, slow):
    add = filled.start("add", docs, "--json", env=slow.env)
    slow.wait_until_started()
    remove = filled.start("remove", docs / "scan.pdf")
    wait_for(lambda: any(run["command"] == "remove" for run in records(filled, "run")))
    slow.finish()
    add.wait()
    remove.wait()
    assert filled.states()["scan.pdf"] == "removed"
    assert not filled.has("summaries/scan")


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_root_may_ask_another_users_daemon_but_never_owns_their_base(changed, docs):
    daemon = changed.watch()
    os.chown(changed.state, pwd.getpwnam("nobody").pw_uid, -1)
    assert outcomes(changed.json("add", write(docs, {"new.md": note(20)}))) == {"new.md": "added"}
    daemon.stop()
    before = tree(changed.root)
    for command in (["recover"], ["add", changed.raw], ["watch"]):
        assert "`sudo -u nobody`" in changed.run(*command, expect=2).stderr
    assert tree(changed.root) == before
