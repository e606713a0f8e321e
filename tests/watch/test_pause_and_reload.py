import signal

from tests.harness import note, tree, wait_for, write
from tests.watch.daemons import alerts, history, wait_until, watch_notes


def reload(daemon, until):
    seen = daemon.stderr.count(until)
    daemon.popen.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.stderr.count(until) > seen, until)


def test_a_pause_outlasts_a_restart_and_a_compaction(kb, docs):
    daemon = watch_notes(kb, 1, "--settle", "0")
    assert kb.json("pause") == {"paused": True}
    write(kb.raw, {"during.md": note(1)})
    kb.run("add", write(docs, {"named.md": note(2)}))  # a person's own command is still served
    kb.run("compact")
    daemon.stop()
    (kb.state / "catalog.db").unlink()

    daemon = kb.watch("--settle", "0")
    wait_for(lambda: kb.json("status")["settling"] == 1)
    assert kb.json("status")["paused"]
    assert history(daemon) == []
    assert "during.md" not in kb.states()

    kb.run("resume")
    wait_until(daemon, "during.md", "added")
    assert not kb.json("status")["paused"]


def test_a_pause_ends_an_import_and_resume_finishes_it(kb, slow):
    daemon = kb.watch(env=slow.env)
    slow.wait_until_started()
    kb.run("pause")
    wait_for(lambda: kb.states() == {"slow.pdf": "queued"})
    slow.finish()
    kb.run("resume")
    wait_for(lambda: kb.states() == {"slow.pdf": "committed"})
    daemon.stop()


def test_a_reload_takes_good_settings_and_outlives_bad_ones(kb):
    daemon = watch_notes(kb, 2, "--settle", "0")
    kb.configure('on_delete = "remove"\nsettle = 1000\njobs = 1\n')  # the flag still outranks it
    reload(daemon, "watching")

    kb.configure('on_delete = "shred"\n')
    reload(daemon, "the settings stay as they were")
    wait_for(lambda: "on_delete" in alerts(kb))
    (kb.raw / "0.md").unlink()
    wait_until(daemon, "0.md", "removed")

    kb.configure("")
    reload(daemon, "watching")
    wait_for(lambda: alerts(kb) == "")
    write(kb.raw, {"later.md": note(3)})
    wait_until(daemon, "later.md", "added")
    daemon.stop()


def test_a_link_that_was_turned_during_a_pause_is_followed_after_it(kb, docs):
    write(docs, {"old/a.md": note(1), "new/a.md": note(2)})
    (link := docs / "link").symlink_to("old")
    daemon = kb.watch(link, "--settle", "0")
    wait_until(daemon, "a.md", "added")
    kb.run("pause")
    daemon.stop()
    link.unlink()
    link.symlink_to("new")

    daemon = kb.watch(link, "--settle", "0")
    assert [document["path"] for document in kb.json("list")] == [str(docs / "old/a.md")]
    kb.run("resume")

    wait_for(lambda: "trial 2" in kb.page("sources/a"))
    assert len(kb.json("list")) == 1


def test_a_resume_that_ends_first_does_not_cancel_a_purge(kb, slow):
    daemon = kb.watch(env=slow.env)
    slow.wait_until_started()
    kb.run("pause")
    resuming = kb.start("resume")
    slow.wait_until_started(times=2)
    purging = kb.start("remove", "--purge", kb.raw / "slow.pdf")  # it waits for that claim
    wait_for(lambda: "purging" in kb.run("log").stdout)

    slow.finish()

    for command in (resuming, purging):
        command.wait()
    assert not any(b"turns a mill" in (data or b"") for data in tree(kb.root).values())
    assert "snapshot" in kb.run("log").stdout
    daemon.stop()
