"""`serve --allow-changes`."""

import io
import os
import signal
import tempfile

import pytest

from openkbd.commands.upload import save_upload
from openkbd.errors import UsageError
from openkbd.kb.layout import Layout
from openkbd.prepare.convert.limits import MAX_FILE_BYTES
from tests.harness import note, tree, wait_for, with_hook, write, write_notes
from tests.samples import png
from tests.serve.site import Site


def act(browser, selector):
    browser.submit(selector)
    return result(browser)


def result(browser):
    return wait_for(lambda: "under way" not in (text := browser.text("main")) and text)


def test_a_person_corrects_removes_retries_and_drops_files(browser, kb, docs):
    kb.run("add", write(write_notes(kb.raw, 14), {"bad.md": ""}), expect=1)
    site = Site(kb, "--allow-changes")

    def visit(path):
        browser.open(f"{site.address}/{path}")

    browser.open(site.printed)
    visit("wiki/concepts/seed-bank.md")
    browser.fill("input[name=into]", "crop rotatoin")
    assert 'did you mean "crop rotation"' in act(browser, "[action$=merge] button")
    visit("wiki/concepts/seed-bank.md")
    browser.fill("input[name=into]", "crop rotation")
    act(browser, "[action$=merge] button")
    browser.click("#result a")
    assert (browser.text("h1"), kb.has("concepts/seed-bank")) == ("Crop rotation", False)

    write(alone := docs.parent / "alone", {"map.md": "A map: ![](map.png)", "map.png": png()})
    visit("status")
    browser.drag(alone)
    wait_for(lambda: "folder" in browser.value("upload.elements.files.validationMessage"))
    browser.drop(*alone.iterdir())
    assert "not read: map.png Done." in result(browser)
    assert ("![](" in kb.page("sources/map"), "map.png" in kb.states()) == (True, False)

    kb.watch()  # which does the rest of the work
    visit("wiki/concepts/crop-rotation.md")
    browser.fill("select", "note-0001")
    act(browser, "[action$=hide] button")
    assert "note-0001" not in kb.page("concepts/crop-rotation")
    visit("wiki/concepts/salt-marsh.md")
    assert "has no page now" in act(browser, "[action$=hide] button")
    visit("search?q=trial")
    act(browser, "[action$=pin] button")
    assert kb.has("concepts/trial")

    visit("wiki/summaries/note-0000.md")
    browser.fill("input[name=title]", "<b>Tides</b>")
    act(browser, "[action$=set] button")
    browser.click("#result a")
    assert browser.text("h1") == "<b>Tides</b>"
    browser.click("a[href^='/remove']")
    assert kb.has("summaries/note-0000")
    assert "removed" in act(browser, ".danger")
    assert (kb.has("summaries/note-0000"), (kb.raw / "note-0000.md").exists()) == (False, True)

    visit("documents/failed")
    assert "failed: the file is empty" in act(browser, "[action$=retry] button")
    assert browser.text("#result") == "1 of 1 failed."

    before = tree(kb.raw)
    write(docs, {"note-0002.md": note(50), "note-0003.md": note(3), "a.exe": "MZ"})
    visit("")
    browser.drop(*sorted(docs.iterdir()))
    assert "does not read this kind of file" in result(browser)
    assert tree(kb.raw) == before | {"note-0002 (2).md": note(50).encode()}
    assert kb.states()["note-0002 (2).md"] == "committed"
    kb.assert_sound()


def test_a_change_needs_the_flag_the_token_our_origin_and_a_yes(kb):
    kb.run("add", write_notes(kb.raw, 1))
    plain, site = Site(kb), Site(kb, "--allow-changes")
    form = f"path={kb.raw}/note-0000.md"
    bearer, cookie = {"Authorization": f"Bearer {site.token}"}, {"Cookie": site.cookie()}
    assert "/remove" not in plain.get("/wiki/summaries/note-0000.md").text
    assert plain.post("/do/retry", "", **bearer).status == 404
    for headers, status in (
        ({"Origin": site.address}, 401),
        (cookie, 403),
        (cookie | {"Origin": "null"}, 403),
        (cookie | {"Origin": plain.address}, 403),
        (bearer | {"Origin": "https://example.org"}, 403),
    ):
        assert site.post("/do/remove", f"{form}&confirm=yes", **headers).status == status
    assert "Remove it" in site.post("/do/remove", form, **bearer).text
    assert site.get(f"/do/remove?{form}&confirm=yes").status == 405
    too_long = {"Content-Length": str(2 * MAX_FILE_BYTES)}
    assert site.post("/do/upload", None, **bearer, **too_long).status == 413
    part = '--x\r\nContent-Disposition: form-data; name=files; filename="a.md"\r\n\r\nA\r\n'
    kind = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "1,000 files" in site.post("/do/upload", f"{part * 1001}--x--", **bearer, **kind).text
    assert kb.has("summaries/note-0000")

    reply = site.post("/do/remove", f"{form}&confirm=yes", **bearer)
    wait_for(lambda: "<b>removed</b>" in site.get(reply.headers["Location"]).text)


def test_a_change_waits_for_a_suspended_daemon_says_so_and_outlasts_ctrl_c(kb):
    kb.run("add", write_notes(kb.raw, 1))
    daemon = kb.watch()
    quick = "from openkbd.kb import pulse; pulse.STALL_SECONDS = 1"
    site = Site(kb, "--allow-changes", env=with_hook(kb.root.parent / "hook", quick))
    bearer = {"Authorization": f"Bearer {site.token}"}
    assert site.post("/do/set", f"path={kb.raw}/note-0000.md&title=%00", **bearer).status == 400
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        reply = site.post("/do/remove", f"path={kb.raw}/note-0000.md&confirm=yes", **bearer)
        wait_for(lambda: "no sign of life" in site.get(reply.headers["Location"]).text)
        os.kill(site.server.pid, signal.SIGINT)
        wait_for(lambda: site.server.popen.poll() is not None)
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
    wait_for(lambda: not kb.has("summaries/note-0000"))


def test_an_upload_stays_in_raw_and_replaces_nothing(kb, docs):
    kb.run("add", write(kb.raw, {"lost.md": note(0)}))
    (kb.raw / "lost.md").unlink()
    (kb.raw / "link.md").symlink_to(docs / "target.md")

    def saved(name):
        return str(save_upload(Layout(kb.root), name, io.BytesIO(b"Text.")).relative_to(kb.raw))

    names = ["../../up.md", "C:\\Users\\me\\b.md", "lost.md", "link.md"]
    assert list(map(saved, names)) == ["up.md", "b.md", "lost (2).md", "link (2).md"]
    for name in (".openkbdignore", "..", "a\n.md", "", "x" * 300 + ".md"):
        with pytest.raises(UsageError):
            saved(name)
    with tempfile.TemporaryFile() as huge, pytest.raises(UsageError, match="MB"):  # noqa: PT012
        huge.truncate(MAX_FILE_BYTES + 1)
        save_upload(Layout(kb.root), "huge.md", huge)
    assert (len(list(kb.raw.iterdir())), list(docs.iterdir())) == (5, [])
