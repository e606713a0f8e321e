"""The index follows the wiki, whatever happens to it, to the journal or to the owner."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import sqlite3

import pytest

from openkbd.commands import read
from openkbd.commands.read import backlinks, search
from openkbd.kb.layout import Layout
from openkbd.search.index.private import has_private_index
from openkbd.search.index.updater import SMALL_WIKI
from tests import forked
from tests.harness import note, tree, wait_for, write
from tests.readonly import on_read_only_mount, without_write_permission
from tests.search.searching import NARWHAL, WALRUS, found, indexed, run_search


def test_an_import_leaves_the_index_ready(large_original):
    assert indexed(large_original, "sources/note-0499")
    assert indexed(large_original, "concepts/tidal-power")


def test_search_follows_edits_and_removals(large):
    assert found(large, "walrus") == ["sources/beasts.md"]
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    assert (found(large, "walrus"), found(large, "narwhal")) == ([], ["sources/beasts.md"])
    large.run("remove", "beasts", "note-0000")
    assert found(large, "narwhal") == found(large, "beasts") == []
    linking = backlinks(Layout(large.root), "concepts/tidal-power", limit=1000).pages
    pages = {entry.page for entry in linking}
    assert pages & {"summaries/note-0000.md", "summaries/note-0006.md"} == {
        "summaries/note-0006.md"
    }


def test_search_needs_nothing_of_a_daemon_that_is_frozen(kb):
    daemon = kb.watch()
    write(kb.raw, {"beasts.md": WALRUS})
    wait_for(daemon.json_lines)
    os.kill(daemon.pid, signal.SIGSTOP)
    assert [hit["page"] for hit in kb.json("search", "walrus")] == ["sources/beasts.md"]
    os.kill(daemon.pid, signal.SIGCONT)

    write(kb.raw, {"more.md": NARWHAL})
    wait_for(lambda: indexed(kb, "sources/more"), "the idle daemon to index it")
    daemon.stop()


def test_what_people_write_is_found_at_once_in_a_small_wiki(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0), "b.md": note(6)}))
    assert found(kb, "walrus") == []
    pages = ["concepts/tidal-power.md", "explorations/idea.md", "summaries/a.md"]
    for page in pages:
        (kb.wiki / page).parent.mkdir(exist_ok=True)
        with (kb.wiki / page).open("a") as file:
            file.write("Ask the walrus.\n")
    (kb.wiki / "link.md").symlink_to(write(kb.root, {"private.md": WALRUS}) / "private.md")
    assert found(kb, "walrus") == pages
    (kb.wiki / "explorations/idea.md").unlink()
    assert found(kb, "walrus") == [pages[0], pages[2]]


@pytest.mark.parametrize("always_swept", [0, read.ALWAYS_SWEPT])
def test_notes_are_found_in_a_wiki_of_any_size(large, always_swept, monkeypatch):
    monkeypatch.setattr(read, "ALWAYS_SWEPT", always_swept)
    write(
        large.wiki, {"idea.md": NARWHAL, "sources/beasts.md": large.page("sources/beasts") + "Orca"}
    )
    assert (found(large, "narwhal"), found(large, "orca")) == (["idea.md"], ["sources/beasts.md"])


def test_the_daemon_has_a_note_indexed(large):
    assert found(large, "walrus") == ["sources/beasts.md"]
    large.watch()
    with (large.wiki / "concepts/tidal-power.md").open("a") as page:
        page.write("A walrus saw it.\n")
    wait_for(lambda: "concepts/tidal-power.md" in found(large, "walrus"))


def of_another_format(path):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE meta SET format = '0'")
        db.execute("DELETE FROM texts")


@pytest.mark.parametrize(
    "harm",
    [
        os.unlink,
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: os.truncate(path, 20_000),
        of_another_format,
    ],
    ids=["deleted", "overwritten", "cut short", "another format"],
)
def test_a_lost_index_is_made_again_even_without_the_catalog(small, harm):
    kb = small
    harm(kb.state / "search.db")
    (kb.state / "catalog.db").unlink()
    assert found(kb, "walrus") == ["sources/beasts.md"]
    assert indexed(kb, "sources/beasts")


def test_an_index_that_is_ahead_of_a_restored_backup_goes_back(large, large_original):
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    newer = (large.state / "search.db").read_bytes()
    shutil.rmtree(large.root)
    shutil.copytree(large_original.root, large.root)
    (large.state / "search.db").write_bytes(newer)
    assert (found(large, "walrus"), found(large, "narwhal")) == (["sources/beasts.md"], [])


def test_a_crash_at_any_step_never_shows_what_is_then_rolled_back(small, new_base):
    write(small.raw, {"beasts.md": NARWHAL})
    endings = set()
    for step in itertools.count(1, 2):
        shutil.copytree(small.root, (kb := new_base(f"kb-{step}")).root)
        code, _, _ = forked.run("--kb-dir", kb.root, "add", kb.raw, die_at=step)
        if code != forked.KILLED:
            break
        was_placed, was_found = "narwhal" in kb.page("sources/beasts"), found(kb, "narwhal")
        assert bool(was_found) != bool(found(kb, "walrus"))
        assert forked.run("--kb-dir", kb.root, "recover", "--rollback")[0] == 0
        stands = "narwhal" in kb.page("sources/beasts")
        assert bool(was_found) == bool(found(kb, "narwhal")) == stands
        endings.add((was_placed, stands))
    assert endings == {(False, False), (True, False), (True, True)}


def test_a_base_that_is_not_ours_to_write_is_searched_and_left_alone(kb):
    write(kb.root, {".openkb/config.yaml": "", "wiki/concepts/beasts.md": WALRUS})
    before = tree(kb.root)
    assert [hit["page"] for hit in kb.json("search", "walrus")] == ["concepts/beasts.md"]
    assert tree(kb.root) == before


def test_an_index_that_cannot_be_written_still_gives_the_latest(large):
    (large.state / "search.lock").unlink()
    (large.state / "search.lock").mkdir()
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    assert run_search(large, "walrus") == ([], "")
    assert run_search(large, "narwhal") == (["sources/beasts.md"], "")


def test_with_no_room_for_a_copy_it_says_that_it_is_behind_and_hides_what_has_gone(large):
    write(large.wiki, {"filler.md": "The ferry leaves at noon. " * 200_000})
    assert "concepts/tidal-power.md" in found(large, "tidal power")
    (large.state / "search.lock").unlink()
    (large.state / "search.lock").mkdir()
    large.run("remove", "beasts", "note-0000")
    no_room = ["sh", "-c", 'ulimit -f 200; exec "$@"', "sh"]
    pages, said = run_search(large, "walrus", prefix=no_room)
    assert (pages, "lacks the latest changes" in said) == ([], True)
    pages, _ = run_search(large, "tidal power", "--limit", 1000, prefix=no_room)
    assert "sources/note-0006.md" in pages
    assert not {"sources/note-0000.md", "concepts/tidal-power.md"} & set(pages)


@pytest.mark.parametrize("closing", [on_read_only_mount, without_write_permission])
@pytest.mark.parametrize("index", ["current", "behind", "missing", "damaged"])
def test_a_read_only_copy_is_searched_whatever_its_index(large, new_base, closing, index):
    earlier = (large.state / "search.db").read_bytes()
    large.run("add", write(large.raw, {"beasts.md": NARWHAL}) / "beasts.md")
    shutil.copytree(large.root, (copy := new_base("copy")).root)
    if index == "missing":
        (copy.state / "search.db").unlink()
    elif index != "current":
        write(copy.state, {"search.db": earlier if index == "behind" else earlier[:20_000]})
    before, prefix = tree(copy.root), closing(copy.root)
    assert run_search(copy, "narwhal", prefix=prefix)[0] == ["sources/beasts.md"]
    assert run_search(copy, "walrus", prefix=prefix)[0] == []
    assert tree(copy.root) == before


def test_a_large_wiki_without_a_journal_is_looked_at_whole(kb):
    write(kb.wiki, {f"concepts/{number}.md": WALRUS for number in range(SMALL_WIKI + 1)})
    kb.state.mkdir()
    assert found(kb, "narwhal") == []
    write(kb.wiki, {"concepts/7.md": NARWHAL})
    assert found(kb, "narwhal") == ["concepts/7.md"]


def test_a_bad_byte_anywhere_in_a_small_index_changes_no_answer(small):
    path, kb = small.state / "search.db", Layout(small.root)
    sound, right = path.read_bytes(), search(kb, "walrus").hits
    kept = {file: file.read_bytes() for file in small.state.glob("search.db*")}
    in_use = [at for at, byte in enumerate(sound) if byte]
    for at in [*range(16, 100), *in_use[100::47], *(m.end() for m in re.finditer(b"wal", sound))]:
        for file, data in kept.items():
            file.write_bytes(data)
        path.write_bytes(
            sound[:at] + bytes([sound[at] ^ (0x80 if at % 2 else 4)]) + sound[at + 1 :]
        )
        assert search(kb, "walrus").hits == right, at
        assert search(kb, "walrus", rescan=True).hits == right, at
        assert not has_private_index(kb), at


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (b"CREATE TABLE pages", b"CREATE TABLE p\xffges"),
        (b"CREATE TABLE texts", b"CREATE T\xffBLE texts"),
        (b"tokenchars '+#", b"tokenchars '+,"),
        (b"page TEXT UNIQUE, title", b"page TEXT UNIQUE, tutle"),
        (b"SQLite format 3\0\x10\0\2", b"SQLite format 3\0\x10\0\7"),
    ],
    ids=["a name", "a keyword", "the tokenizer", "a column", "read-only by its header"],
)
def test_a_bad_schema_is_replaced_even_with_no_checksum(small, good, bad):
    path = small.state / "search.db"
    (small.state / "search.db-sum").unlink()
    assert good in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(good, bad))
    write(small.wiki, {"idea.md": WALRUS})
    assert run_search(small, "walrus")[0] == ["idea.md", "sources/beasts.md"]
    assert bad not in path.read_bytes()
    assert indexed(small, "idea")
