import gzip
import io
import os
import shutil
import stat
import tarfile
import threading

import pytest

import openkbd
from journal import RealDisk
from openkbd.kb.layout import Layout
from openkbd.repair import archive
from tests import forked
from tests.harness import note, tree, wait_for, write
from tests.samples import png
from tests.watch.daemons import history, wait_for_outcomes


@pytest.fixture
def saved(filled, tmp_path):
    return openkbd.open(filled.root).backup(tmp_path / "saved.tar.gz")["path"]


def test_a_restored_base_is_the_same_less_its_keys(filled, new_base, tmp_path):
    filled.configure("min_sources = 2\n")
    write(filled.wiki, {"notes/mine.md": "My own note.\n"})
    write(filled.root, {".env": "LLM_API_KEY=hush-1", "raw/prod.env": "KEY=hush-2"})
    write(filled.state, {"token": "hush-3"})
    filled.run("set", "a", "--title", "A better title")
    (filled.wiki / "link.md").symlink_to(filled.root / ".env")

    made = filled.run("backup", file := tmp_path / "kb.tar.gz", "--json")
    restored = (copy := new_base("new/copy")).json("restore", file)

    assert made.json()["left_out"] == [str(filled.wiki / "link.md")]
    assert b"hush" not in gzip.decompress(file.read_bytes())
    assert restored == {"path": str(copy.root), "documents": 3}
    (filled.wiki / "link.md").unlink()
    assert tree(copy.wiki) == tree(filled.wiki)
    for name in ("openkbd.toml", "corrections.toml", "raw/a.md", ".gitignore"):
        assert (copy.root / name).read_bytes() == (filled.root / name).read_bytes()
    for private in (file, copy.root, copy.raw, copy.wiki, copy.state):
        assert not private.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    copy.assert_sound()
    assert copy.json("add", copy.raw)["counts"].get("added", 0) == 0


def test_beside_a_busy_daemon_it_holds_all_that_was_shown_before(kb, new_base, docs, tmp_path):
    daemon, is_over = kb.watch(docs, "--settle", "0.01"), threading.Event()

    def keep_editing():
        for number in range(10**6):
            write(docs, {f"new-{number}.md": note(2 * number), "a.md": note(2 * number + 1)})
            seen = len(history(daemon))
            wait_for(lambda seen=seen: is_over.is_set() or len(history(daemon)) > seen)
            if is_over.is_set():
                return

    (editor := threading.Thread(target=keep_editing)).start()
    try:
        wait_for_outcomes(daemon, 4)
        shown = {}
        for number in range(3):
            shown[number] = {name for name, outcome in history(daemon) if outcome == "added"}
            kb.run("backup", tmp_path / f"{number}.tar.gz")
        wait_for_outcomes(daemon, len(history(daemon)) + 1)
    finally:
        is_over.set()
        editor.join()
    for number, names in shown.items():
        openkbd.restore(tmp_path / f"{number}.tar.gz", (copy := new_base(f"copy-{number}")).root)
        copy.assert_sound()
        assert names <= copy.states().keys()


def test_it_takes_a_base_whose_owner_died_in_a_transaction(changed, new_base, wikis, tmp_path):
    forked.preload()
    for step in range(1, 100):
        forked.run("--kb-dir", changed.root, "add", changed.raw, die_at=step)
        if changed.pages() != wikis.before:
            break
    assert changed.pages() != wikis.after

    changed.run("backup", tmp_path / "kb.tar.gz")
    (copy := new_base("copy")).run("restore", tmp_path / "kb.tar.gz")

    copy.assert_sound()
    copy.run("resume")
    assert copy.pages() == wikis.after


def test_in_a_folder_only_its_own_last_few_are_kept(filled, tmp_path):
    ours, namesake = Layout(filled.root).label(), Layout(tmp_path / "other/kb").label()
    others = {f"{ours}-notes.tar.gz": "mine", f"{namesake}-20200101-000000.tar.gz": "not ours"}
    olds = {f"{ours}-2020010{day}-000000.tar.gz": "old" for day in (1, 2, 3)}
    folder = write(tmp_path / "backups", others | olds)

    newest = os.path.basename(filled.json("backup", folder, "--keep", 2)["path"])

    assert set(os.listdir(folder)) == {*others, max(olds), newest}
    write(filled.state, {"digests/a.digest": "decayed"})
    assert "a.digest is damaged" in filled.run("backup", folder, "--keep", 1, expect=3).stderr
    assert max(olds) in os.listdir(folder)


def test_it_clears_up_after_one_that_was_killed(filled, tmp_path):
    forked.preload()
    (folder := tmp_path / "backups").mkdir()
    forked.run("--kb-dir", filled.root, "backup", folder / "b.tgz", die_at=4)
    (partial,) = folder.glob(".*/*")
    os.utime(partial, (0, 0))
    filled.run("backup", folder / "b.tgz")
    assert os.listdir(folder) == ["b.tgz"]


def test_documents_in_the_base_come_with_their_pictures(kb, new_base, tmp_path):
    files = {"notes/a.md": note(1) + "\n![A chart](art/b.png)\n", "notes/art/b.png": png(3)}
    kb.run("add", write(kb.root, files) / "notes")
    kb.run("backup", tmp_path / "b.tgz")
    (copy := new_base("copy")).run("restore", tmp_path / "b.tgz")
    assert tree(copy.root / "notes") == tree(kb.root / "notes")


def test_it_replaces_only_a_backup_and_is_never_part_of_one(filled, saved, tmp_path):
    filled.run("backup", saved)
    letter = write(tmp_path, {"letter.txt": "Dear Ada"}) / "letter.txt"
    assert "is no backup" in filled.run("backup", letter, expect=2).stderr
    assert letter.read_text() == "Dear Ada"
    assert "its own backup" in filled.run("backup", filled.wiki / "b.tgz", expect=2).stderr
    assert "cannot make" in filled.run("backup", tmp_path / "no/b.tgz", expect=1).stderr


def test_restore_refuses_a_folder_that_is_not_empty(filled, saved):
    before = tree(filled.root)
    assert "not empty" in filled.run("restore", saved, expect=2).stderr
    assert tree(filled.root) == before


def repacked(data):
    """With one word changed, and a good checksum of gzip's."""
    return gzip.compress(gzip.decompress(data).replace(b"tidal power", b"tidal tower", 1))


@pytest.mark.parametrize(
    "spoil",
    [lambda d: d[: len(d) // 2], lambda d: d[:-4], lambda d: b"", lambda d: b"text", repacked],
    ids=["halved", "short", "empty", "text", "edited"],
)
def test_a_damaged_backup_leaves_nothing(saved, tmp_path, spoil):
    with open(saved, "rb") as file:
        write(tmp_path, {"spoilt": spoil(file.read())})
    with pytest.raises(openkbd.OpenkbdError, match="damaged, or no backup"):
        openkbd.restore(tmp_path / "spoilt", tmp_path / "new/kb")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["../escaped", "wiki/../../../../escaped", "{tmp}/escaped"])
def test_restore_writes_nowhere_else(tmp_path, name):
    entry = archive.Entry(name.format(tmp=tmp_path), 1, 0o644, 0, io.BytesIO(b"x"))
    archive.publish(RealDisk(tmp_path), "odd", "aside", [entry])
    with pytest.raises(openkbd.OpenkbdError, match="outside its folder"):
        openkbd.restore(tmp_path / "odd", tmp_path / "a/b/kb")
    assert os.listdir(tmp_path) == ["odd"]


def test_restore_makes_no_link(tmp_path):
    with tarfile.open(tmp_path / "odd", "w:gz") as tar:
        (head := tarfile.TarInfo(archive.HEAD)).size = 1
        tar.addfile(head, io.BytesIO(b"1"))
        link = tarfile.TarInfo("wiki")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tar.addfile(link)
    with pytest.raises(openkbd.OpenkbdError, match="other than a plain file"):
        openkbd.restore(tmp_path / "odd", tmp_path / "kb")
    assert os.listdir(tmp_path) == ["odd"]


def test_a_restore_that_was_killed_is_no_base_until_it_is_run_again(saved, new_base, wikis):
    forked.preload()
    copy = new_base("copy")
    for step in range(1, 500):
        shutil.rmtree(copy.root, ignore_errors=True)
        forked.run("--kb-dir", copy.root, "restore", saved, die_at=step)
        if copy.state.exists():
            break

    assert "restore" in copy.run("add", copy.root, expect=3).stderr
    copy.run("restore", saved)
    assert copy.pages() == wikis.before
