"""A container behaves as a folder of its members would."""

import functools
import http.server
import json
import shutil
import threading

import pytest

from openkbd.commit import listings
from openkbd.kb.layout import Layout
from openkbd.kb.records import RunOptions
from openkbd.prepare import document
from openkbd.prepare.source import Source
from openkbd.protocol.requests import Request, SentRequest
from tests import forked
from tests.containers import letter, mailbox, outlook_file, outlook_item, pdf_with, zipped
from tests.harness import note, tree, without_originals, write
from tests.samples import png, text_pdf

FILES = {"a.md": note(0), "sub/b.md": note(1), "sub/c.md": note(2)}


class Shelf:
    """A folder of documents and its base. Paths are given from the folder."""

    def __init__(self, kb, docs):
        self.kb, self.docs = kb, docs

    def json(self, *arguments, expect=0, die_at=None):
        arguments = (f"{self.docs}/{a[2:]}" if str(a)[:2] == "./" else a for a in arguments)
        code, out, err = forked.run("--kb-dir", self.kb.root, *arguments, "--json", die_at=die_at)
        assert code == expect, out + err
        return json.loads(out.replace(f"{self.docs}/", "") or "null")

    def run(self, *arguments, expect=0):
        """Return what changed, in order."""
        lines = self.json(*arguments, expect=expect)["documents"]
        return {d["path"]: d["outcome"] for d in lines if d["outcome"] != "skipped"}

    def add(self, files=(), *flags, expect=0):
        write(self.docs, dict(files))
        return self.run("add", "./", *flags, expect=expect)

    def listed(self, field="state"):
        assert self.json("verify")["problems"] == []
        return {d["path"]: d[field] for d in self.json("list")}


@pytest.fixture(scope="module", autouse=True)
def _warm_up():
    forked.preload([note(number).encode() for number in range(9)])


@pytest.fixture
def shelf(kb, docs):
    return Shelf(kb, docs)


@pytest.fixture
def work(monkeypatch, tmp_path):
    """Return a function that gives the files opened, and the conversions, since its last call."""
    log = tmp_path / "work"

    def logged(function, line):
        def call(*arguments, **options):
            with log.open("a") as file:
                print(line, file=file)
            return function(*arguments, **options)

        return call

    def take():
        lines = log.read_text().split() if log.exists() else []
        log.write_text("")
        return lines.count("opened"), lines.count("converted")

    monkeypatch.setattr(document, "Source", logged(Source, "opened"))
    monkeypatch.setattr(document, "convert", logged(document.convert, "converted"))
    return take


def test_every_kind_nests_and_each_member_has_its_outcome(kb, docs):
    attached = outlook_item({0x3707001F: "dues.txt", 0x37010102: b"The quay dues have doubled."})
    inner = zipped({"deep.md": "The sluice is greased.", "empty.md": "", "tool.exe": "MZ"})
    files = {
        "a.mbox": mailbox([letter(1, "See the zip.", {"in.zip": inner, "photo.jpg": png()})]),
        "b.msg": outlook_file(outlook_item({0x1000001F: "See the dues."}, 32, attach=[attached])),
        "c.pdf": pdf_with(text_pdf(["See the table."]), {"t.csv": b"part,cost\nflange,4\n"}),
        "d.zip": zipped({"../../up.md": note(1), "__MACOSX/._up.md": "\0", ".DS_Store": "\0"}),
        "e.zip": zipped(FILES)[:-30],
        "f.mbox": "",
        "Wow!/real!.md": note(2),
        "d.zip!/real.md": note(3),
    }
    before = tree(write(docs, files))
    report = kb.json("add", docs, expect=1)

    found = {d["path"].removeprefix(f"{docs}/"): d for d in report["documents"]}
    message = next(path for path in found if path.endswith("/Letter-1.eml"))
    assert {path: d["name"] or d["outcome"] for path, d in found.items()} == {
        message: "Letter-1",
        f"{message}!/in.zip!/deep.md": "deep",
        f"{message}!/in.zip!/empty.md": "failed",
        f"{message}!/in.zip!/tool.exe": "skipped",
        f"{message}!/photo.jpg": "skipped",
        "b.msg": "b",
        "b.msg!/dues.txt": "dues",
        "c.pdf": "c",
        "c.pdf!/t.csv": "t",
        "d.zip!/up.md": "up",
        "e.zip": "failed",
        "f.mbox": "skipped",
        "Wow!/real!.md": "real",
        "d.zip!/real.md": found["d.zip!/real.md"]["name"],
    }
    skipped = {d["path"].rpartition("/")[2]: d["reason"] for d in kb.json("list", "--skipped")}
    assert (
        "unsupported file type (.exe)"
        in skipped["tool.exe"]
        == found[f"{message}!/in.zip!/tool.exe"]["reason"]
    )
    assert skipped["f.mbox"] == "it holds no files"
    assert "OCR" in skipped["photo.jpg"]
    assert "The sluice is greased." in kb.page("sources/deep")
    assert "flange" in kb.page("sources/t")
    assert "quay dues" in kb.page("sources/dues")
    inspected = kb.run("inspect", docs / "b.msg", docs / "d.zip!/up.md", "--json").json_lines()
    assert [d["path"].rpartition("/")[2] for d in inspected] == ["b.msg", "dues.txt", "up.md"]
    kb.run("remove", docs / "d.zip")
    assert (kb.has("sources/up"), kb.states()["real.md"]) == (False, "committed")
    assert (tree(docs), kb.staging()) == (before, [])
    kb.assert_sound()


def test_a_mailbox_costs_what_has_changed(shelf, work):
    letters = [letter(n, note(n), {"plan.md": note(8)} if n == 4 else {}) for n in range(6)]
    assert len(shelf.add({"a.mbox": mailbox(letters[:5])})) == 6
    shelf.add()  # its stamp may have been too young to trust
    names, _ = shelf.listed("name"), work()
    assert (shelf.add(), work()) == ({}, (0, 0))

    [path] = shelf.add({"a.mbox": mailbox(letters)})
    assert (path.rpartition("/")[2], work()) == ("Letter-5.eml", (2, 1))
    del letters[1]
    assert (shelf.add({"a.mbox": mailbox(letters)}), work()) == ({}, (1, 0))
    assert [path[-12:] for path, state in shelf.listed().items() if state != "committed"] == [
        "Letter-1.eml"
    ]
    assert names.items() <= shelf.listed("name").items()

    moved = shelf.add({"a.mbox": mailbox(letters[:3]), "b.mbox": mailbox(letters[3:])})
    assert (list(moved.values()), work()[1]) == (["moved"] * 3, 0)
    assert set(names.values()) <= set(shelf.listed("name").values())


def test_a_zip_is_edited_moved_copied_damaged_and_deleted(shelf, docs, work):
    shelf.add({"x.zip": zipped(FILES)})
    swapped = {"a.md": note(1), "sub/b.md": note(0), "sub/c.md": note(3)}
    assert sorted(shelf.add({"x.zip": zipped(swapped)}).values()) == ["moved", "moved", "updated"]
    (docs / "x.zip").unlink()
    shelf.add({"y.zip": (data := zipped(swapped | {"sub/c.md": note(4)}))})
    assert shelf.listed("name") == {
        "y.zip!/a.md": "b",
        "y.zip!/sub/b.md": "a",
        "y.zip!/sub/c.md": "c",
    }
    assert work()[1] == 5
    pages = shelf.kb.pages()

    assert shelf.add({"y.zip": data[:-40]}, expect=1) == {"y.zip": "failed"}
    assert shelf.kb.pages() == pages
    assert shelf.add({"y.zip": data, "z.zip": data}) == {}
    assert set(shelf.listed().values()) == {"committed", "duplicate"}
    (docs / "y.zip").unlink()
    assert set(shelf.add().values()) == {"moved"}
    assert (without_originals(shelf.kb.pages()), work()[1]) == (without_originals(pages), 0)
    assert f"[z.zip!/sub/c.md]({docs.as_uri()}/z.zip)" in shelf.kb.page("summaries/c")

    (docs / "z.zip").unlink()
    assert shelf.add({"a.md": note(1)}) == {"a.md": "moved"}
    assert list(shelf.listed().values()) == ["committed", "missing", "missing"]
    shelf.run("remove", "--missing")
    assert [name for name in shelf.listed("name").values() if name] == ["b"]


def test_what_is_removed_stays_out(shelf, docs):
    shelf.add({"x.zip": zipped(FILES), "m.eml": letter(1, "Text", {"d.md": note(3)})}, "--copy")
    assert (shelf.kb.raw / "d.md").read_text() == note(3)
    shelf.run("add", shelf.kb.raw)
    assert shelf.run("remove", "./x.zip!/a.md") == {"x.zip!/a.md": "removed"}
    write(docs, {"x.zip": zipped(FILES | {"e.md": note(4)})})
    assert shelf.run("add", "./x.zip") == {"x.zip!/e.md": "added"}
    assert shelf.run("add", "./x.zip!/a.md") == {"x.zip!/a.md": "added"}

    shelf.run("remove", "./x.zip", "m")
    (docs / "x.zip").rename(docs / "y.zip")
    shutil.copy(docs / "m.eml", docs / "n.eml")
    assert shelf.add() == shelf.run("add", shelf.kb.raw) == {}
    assert not any(shelf.listed("name").values())
    assert list(shelf.run("add", "./y.zip", "./m.eml").values()) == ["added"] * 6


def test_ignore_rules_reach_members(shelf, docs):
    shelf.add({"x.zip": zipped(FILES), "m.eml": letter(1, "Text", {"d.md": note(3)})})
    assert list(shelf.add({".openkbdignore": "sub/\n*.eml"})) == [
        *("m.eml", "m.eml!/d.md", "x.zip!/sub/b.md", "x.zip!/sub/c.md")
    ]
    assert len(shelf.add({".openkbdignore": "private/"})) == 4
    (docs / "private").mkdir()
    (docs / "x.zip").rename(docs / "private/x.zip")
    assert list(shelf.add().values()) == ["removed"] * 3
    assert list(shelf.listed()) == ["m.eml", "m.eml!/d.md"]


def test_a_member_shows_the_pictures_beside_it(shelf):
    files = {"n/a.md": "Text ![One](my%20img/p.png) ![Two](../../q.png)", "q.png": png(1)}
    images = shelf.kb.wiki / "sources/images/a"
    assert shelf.add({"x.zip": zipped(files)}) == {"x.zip!/n/a.md": "added"}
    for shade in (2, 3):
        changed = shelf.add({"x.zip": zipped(files | {"n/my img/p.png": png(shade)})})
        assert (changed, [*tree(images).values()]) == ({"x.zip!/n/a.md": "updated"}, [png(shade)])
    assert shelf.add() == {}
    shelf.add({".openkbdignore": "p.png"})
    assert not tree(images)


@pytest.mark.parametrize("order", ["path", "cost", "quality", "manifest"])
def test_members_take_their_place_in_orders_and_bounds(new_base, docs, tmp_path, order):
    files = {"a.md": note(0) * 3, "b/c.md": note(1) * 4, "b/d.md": note(2), "e.md": note(3) * 2}
    packed = {"a.md": files["a.md"], "e.md": files["e.md"]}
    packed["b.zip"] = zipped({"c.md": files["b/c.md"], "d.md": files["b/d.md"]})
    results = []
    for contents, entries in ((files, "b/c.md\nb/d.md"), (packed, "b.zip")):
        shelf = Shelf(new_base(f"kb{len(results)}"), write(docs / str(len(results)), contents))
        write(tmp_path, {"order.txt": f"e.md\n{entries}\na.md\n"})
        flags = ("--order-file", tmp_path / "order.txt") * (order == "manifest")
        flags += ("--order", order, "--max-docs", 2)
        plan = shelf.json("add", "./", "--dry-run", *flags)["documents"]
        assert not shelf.kb.root.exists()
        report, rest = shelf.json("add", "./", *flags), shelf.run("resume")
        assert (report["stop_reason"], report["residual"]) == ("max_docs", {"queued": 2})
        paths = [*(d["path"] for d in report["documents"]), *rest]
        assert [d["path"] for d in plan] == paths
        results.append(([path[-4:] for path in paths], without_originals(shelf.kb.pages())))
    assert results[0] == results[1]


def test_queued_members_follow_a_container_that_changes(shelf, docs):
    shelf.add({"x.zip": zipped(FILES)}, "--max-docs", 1)
    write(docs, {"x.zip": zipped({"sub/c.md": note(5), "a.md": note(0)})})
    assert shelf.run("resume") == {"x.zip!/sub/c.md": "added"}
    assert "trial 5" in shelf.kb.page("sources/c")
    assert shelf.add() == {}
    assert list(shelf.listed()) == ["x.zip!/a.md", "x.zip!/sub/c.md"]


def test_each_of_two_runs_on_one_container_reports_its_members(shelf, docs):
    shelf.add({"first.md": note(8)})
    write(docs, {"x.zip": zipped(FILES), "m.eml": letter(1, "Text", {"d.md": note(3)})})
    earlier = Request("add", [bytes(docs)], RunOptions())
    with SentRequest(Layout(shelf.kb.root), earlier):
        report = shelf.json("add", "./")
    assert sorted(d["name"] for d in report["documents"]) == ["a", "b", "c", "d", "first", "m"]


def test_a_download_brings_its_attachments(shelf, docs):
    write(docs, {"c.pdf": pdf_with(text_pdf(["See the table."]), {"t.md": note(1)})})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=docs)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        report = shelf.kb.json("add", f"http://127.0.0.1:{server.server_port}/c.pdf")
        server.shutdown()
    assert [d["name"] for d in report["documents"]] == ["c", "t"]
    assert set(shelf.listed().values()) == {"committed"}


def test_a_member_is_retried_and_outlives_its_container_in_a_rebuild(shelf, docs, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(document, "convert", None)
        assert set(shelf.add({"x.zip": zipped(FILES)}, expect=1).values()) == {"failed"}
    with monkeypatch.context() as older:
        older.setattr(document, "CONVERTER_VERSION", 1)
        assert list(shelf.run("retry", "./x.zip").values()) == ["added"] * 3
    write(docs, {"x.zip": zipped({"a.md": note(0)})})
    shelf.run("rebuild")
    assert list(shelf.listed().values()) == ["committed", "missing", "missing"]
    assert "trial 2" in shelf.kb.page("sources/c")


def test_a_rebuild_finds_the_attachments_of_an_older_base(shelf, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(Source, "members", lambda *_: None)
        older.setattr(document, "CONVERTER_VERSION", 1)
        shelf.add({"m.eml": letter(1, "Text", {"d.md": note(3)})})
    assert shelf.run("rebuild") == {"m.eml": "updated", "m.eml!/d.md": "added"}


def test_a_salvage_keeps_members_and_finds_out_which_have_gone(shelf, docs):
    shelf.add({"x.zip": zipped(FILES), "m.eml": letter(1, "Text", {"d.md": note(3)})})
    states = shelf.listed()
    shutil.rmtree(shelf.kb.state)
    shelf.json("recover", "--salvage")
    assert shelf.listed().keys() == states.keys()
    shelf.add({"m.eml": letter(1, "Text")})
    assert shelf.listed() == states | {"m.eml!/d.md": "missing"}


def test_what_was_edited_since_the_last_scan_stays_out_once_removed(shelf, docs):
    def edition(n):
        inner = zipped({"b.md": note(n + 1), "c.md": note(n + 2)})
        files = {"x.zip": zipped({"a.md": note(n), "in.zip": inner})}
        return files | {"m.eml": letter(1, "Text", {"d.md": note(n + 3)})}

    shelf.add(edition(0))
    write(docs, edition(4))
    assert len(shelf.run("remove", "a", "b", "d")) == 3
    assert shelf.add() == {"m.eml": "updated", "x.zip!/in.zip!/c.md": "updated"}
    assert shelf.run("add", "./x.zip!/no.md", expect=1) == {"x.zip!/no.md": "failed"}
    assert {name for name in shelf.listed("name").values() if name} == {"c", "m"}


def test_a_rule_covers_both_members_of_one_name(shelf):
    inner = [zipped({"a.md": note(n)}) for n in (0, 1)]
    files = [("s/pay.md", note(2)), ("s/pay.md", note(3)), *(("in.zip", data) for data in inner)]
    assert shelf.add({"x.zip": zipped(files), ".openkbdignore": "x.zip!/s/pay.md\nin.zip"}) == {}
    assert len(shelf.add({".openkbdignore": ""})) == 4
    assert list(shelf.add({".openkbdignore": "pay.md\nin.zip"}).values()) == ["removed"] * 4


def test_a_rebuild_lists_again_what_another_release_listed(shelf, monkeypatch, work):
    listed = Source.members
    with monkeypatch.context() as older:
        older.setattr(
            Source, "members", lambda *a: (found := listed(*a)) and found[: len(found) // 2]
        )
        older.setattr(listings, "CONVERTER_VERSION", 1)
        assert len(shelf.add({"x.zip": zipped(FILES), "y.zip": zipped({"d.md": note(3)})})) == 1
        shelf.run("remove", "a", "./y.zip")
    assert shelf.run("rebuild") == {"x.zip!/sub/b.md": "added", "x.zip!/sub/c.md": "added"}
    work()
    assert (shelf.run("rebuild"), work()) == ({}, (0, 0))
