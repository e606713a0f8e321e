from tests.containers import letter, mailbox, zipped
from tests.harness import note, wait_for, write
from tests.watch.daemons import REMOVE, history, wait_until


def test_the_daemon_follows_members(kb):
    letters = [letter(n, note(n), {"plan.md": note(8)} if n == 2 else {}) for n in range(4)]
    write(kb.raw, {"a.mbox": mailbox(letters[:3]), "b.zip": (data := zipped({"b.md": note(5)}))})
    daemon = kb.watch("--settle", "0.05", *REMOVE)
    wait_until(daemon, "plan.md", "added")
    wait_until(daemon, "b.md", "added")  # the zip may have a run of its own

    write(kb.raw, {"b.zip": data[:-30], "a.mbox": mailbox([letters[0], *letters[2:]])})
    wait_until(daemon, "b.zip", "failed")
    wait_until(daemon, "Letter-1.eml", "removed")
    write(kb.raw, {"b.zip": zipped({"b.md": note(6)})})
    (kb.raw / "a.mbox").rename(kb.raw / "c.mbox")
    wait_until(daemon, "plan.md", "moved")
    wait_until(daemon, "b.md", "updated")
    write(kb.raw, {".openkbdignore": "b.zip"})
    wait_for(lambda: not kb.has("sources/b"))
    daemon.stop()

    changes = [change for change in history(daemon) if change[1] != "skipped"]
    assert [outcome for name, outcome in changes if name == "Letter-0.eml"] == ["added", "moved"]
    assert [outcome for name, outcome in changes if name == "b.md"] == [
        "added",
        "updated",
        "removed",
    ]
    assert len(changes) == 14
    kb.assert_sound()


def test_a_member_that_has_left_is_removed_though_the_daemon_dies_on_finding_that(kb):
    write(kb.raw, {"notes.zip": zipped({"a.md": note(0), "b.md": note(1)})})
    wait_until(daemon := kb.watch(*REMOVE), "b.md", "added")
    write(kb.raw, {"notes.zip": zipped({"a.md": note(0)})})
    wait_until(daemon, "b.md", "skipped")
    daemon.kill()
    kb.watch(*REMOVE)
    wait_for(lambda: kb.states()["b.md"] == "removed", "the removal")
    assert not kb.has("summaries/b")
