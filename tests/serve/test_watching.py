"""The status and the histories tell the truth."""

import html
import itertools
import os
import re
import shlex
import signal
import threading
from types import SimpleNamespace

import pytest

from openkbd.kb import pulse
from openkbd.kb.layout import Layout
from openkbd.serve import recent
from tests.harness import SlowFile, note, wait_for, write, write_notes
from tests.model_server import MODEL, failure
from tests.serve.site import Site
from tests.watch.daemons import Namespace


def figures(browser):
    return {text.partition(" ")[2]: text.split()[0] for text in browser.texts(".figures a")}


def test_the_status_accounts_for_every_file_and_follows_the_daemon(browser, kb, tmp_path):
    hidden = "<h1>Page</h1><p>An otter swims.<p hidden>A secret."
    kb.run("add", write(write_notes(kb.raw, 3), {"page.html": hidden}))
    write(kb.raw, {"a.md": note(9), "b.pdf": "not a PDF", "c.xyz": "?"})
    slow = SlowFile(kb.raw / "scan.pdf", tmp_path / "tools")
    site = Site(kb)
    browser.open(f"{site.address}/status?token={site.token}")
    counts = {"in the wiki": "4", "partly read": "1", "waiting": "0", "failed": "0", "skipped": "1"}
    wait_for(lambda: figures(browser) == counts | {"not yet read": "3"})
    assert f"openkbd --kb-dir {kb.root} watch {kb.raw} keeps" in browser.text(".owner")
    browser.value("window.isSamePage = true; document.querySelector('a[href$=skipped]').focus()")

    daemon = kb.watch(env=slow.env)
    wait_for(lambda: browser.text("#progress").startswith("2 of 3 done"))
    assert browser.text("#queue td:last-child") == "being read"
    slow.finish()
    wait_for(lambda: figures(browser) == counts | {"in the wiki": "6", "failed": "1"})
    assert "Next:" in browser.text("#failures")
    assert str(daemon.pid) in browser.text(".owner")
    assert browser.value("[isSamePage, document.activeElement.pathname]") == [
        True,
        "/documents/skipped",
    ]

    os.kill(site.server.pid, signal.SIGSTOP)
    wait_for(lambda: "does not answer" in browser.text("#offline"))
    assert "running" not in browser.text(".owner")
    os.kill(site.server.pid, signal.SIGCONT)
    wait_for(lambda: "is running" in browser.text(".owner"))
    for state, words in (("skipped", "c.xyz"), ("partial", "hidden"), ("failed", "b.pdf")):
        browser.open(f"{site.address}/documents/{state}")
        wait_for(lambda: "Next:" in browser.text("main table"))  # a slow survey comes later
        assert words in browser.text("main table").lower()


def test_a_daemon_that_hangs_is_told_from_one_that_idles(kb, monkeypatch):
    from openkbd.commands.status import status

    monkeypatch.setattr(pulse, "STALL_SECONDS", 1)
    daemon = kb.watch()
    os.kill(daemon.pid, signal.SIGSTOP)
    wait_for(lambda: "no sign of life" in "".join(status(Layout(kb.root)).alerts))
    os.kill(daemon.pid, signal.SIGCONT)
    wait_for(lambda: not status(Layout(kb.root)).is_stalled)


def test_a_list_of_files_gives_whole_commands_or_says_why_it_cannot_be_made(kb):
    kb.run("init")
    write(kb.raw, {(name := "it's `a`; b.md"): note(0)})
    site = Site(kb)
    code = wait_for(lambda: re.search("<code>(.*?)</code>", site.get("/documents/unread").text))
    assert shlex.split(html.unescape(code[1]))[-2:] == ["add", str(kb.raw / name)]
    wait_for(lambda: "There are none" in site.get("/documents/skipped").text)
    write(kb.root, {"openkbd.toml": "= ="})
    wait_for(lambda: "openkbd.toml" in site.get("/documents/skipped").text)


def test_a_costly_count_is_not_shown_long_after_it_was_made(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now, thread_time=itertools.count().__next__)
    monkeypatch.setattr(recent, "time", clock)
    now, may_end = 0, threading.Semaphore()
    counts = recent.Recent(lambda: may_end.acquire() and f"made at {now}")
    assert wait_for(counts.get) == "made at 0"
    counts._thread.join()
    now = 3600
    assert counts.get() is None
    may_end.release()
    assert wait_for(counts.get) == "made at 3600"


def test_after_a_kill_it_offers_one_command(kb, tmp_path):
    slow = SlowFile(kb.raw / "scan.pdf", tmp_path / "tools")
    daemon = kb.watch(env=slow.env)
    slow.wait_until_started()
    daemon.kill()
    commands = re.findall(r"<code>(.*?)</code>", Site(kb).get("/status").text)
    assert commands == [f"openkbd --kb-dir {kb.root} resume"]


@pytest.mark.parametrize("command", ["watch", "add"])
def test_a_blocked_model_shows(kb, model, command):
    model.respond = lambda call: failure(401, "bad key")
    write_notes(kb.raw, 1)
    if command == "watch":
        kb.watch(*MODEL, "--settle", 0)
    else:
        kb.run("add", kb.raw, *MODEL, expect=1)
    site = Site(kb)
    words = "OPENAI_API_KEY" if command == "watch" else "blocked the last run"
    wait_for(lambda: words in site.get("/status").text)


def test_a_really_full_disk_shows(kb, docs, processes):
    namespace = Namespace(processes)
    kb.root.mkdir()
    namespace.run("mount", "-t", "tmpfs", "-o", "size=8m", "small", kb.root)
    daemon = namespace.watch(kb, write_notes(docs, 1))
    wait_for(lambda: daemon.stdout)
    with pytest.raises(OSError, match="No space"):
        write(namespace.inside(kb.root), {"ballast": bytes(2**23)})
    write(docs, {"late.md": note(7)})
    wait_for(lambda: "the disk is full" in daemon.stderr)
    site = Site(kb, prefix=namespace.enter)
    wait_for(lambda: "1 new or changed file has not been read" in site.get("/status").text)
    assert "the disk is full" in site.get("/status").text
    assert "tidal power" in site.get("/wiki/sources/note-0000.md").text


def test_a_history_follows_its_document_and_no_other(kb):
    def steps(query):
        return re.findall(r"<b>(.*?)</b>", site.get(f"/history?{query}").text)

    kb.run("add", write(kb.raw, {"a.md": note(0), "b.md": note(1), "keep.md": note(2)}))
    site = Site(kb)
    kb.run("add", write(kb.raw, {"a.md": note(6)}))
    (kb.raw / "a.md").rename(kb.raw / "c.md")
    kb.run("add", kb.raw)
    kb.run("add", write(kb.raw, {"a.md": note(3)}))
    assert steps(f"path={kb.raw}/a.md") == ["added"]
    assert steps("name=a") == steps(f"path={kb.raw}/c.md") == ["moved", "updated", "added"]

    for old, new in (("b", "x"), ("c", "b"), ("x", "c")):
        (kb.raw / f"{old}.md").rename(kb.raw / f"{new}.md")
    kb.run("add", kb.raw)
    assert steps("name=b") == steps(f"path={kb.raw}/c.md") == ["moved", "added"]

    (kb.raw / "b.md").unlink()
    kb.run("add", kb.raw)
    kb.run("remove", "--missing")
    assert steps("name=a")[:3] == ["removed", "file deleted or unavailable", "moved"]
    assert "/history?name=a" in site.get("/wiki/summaries/a.md").text
    kb.assert_sound()
