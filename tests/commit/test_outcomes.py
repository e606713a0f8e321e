"""Every document gets one outcome, with its reason, and stops no other."""

import os
import shutil

import pytest

from tests.harness import by_file, note, outcomes, tree, without_warnings, write
from tests.samples import docx, encrypted_pdf


def test_a_document_is_added_skipped_updated_moved_and_removed(kb, docs):
    write(docs, {"a.md": note(0), "b.md": note(12)})
    assert outcomes(kb.json("add", docs)) == {"a.md": "added", "b.md": "added"}
    assert "In trial 0" in kb.page("sources/a")

    wiki = tree(kb.wiki)
    os.utime(docs / "a.md", (1, 1))
    unchanged = kb.json("add", docs)["documents"]
    assert [(d["outcome"], d["reason"]) for d in unchanged] == [("skipped", "unchanged")] * 2
    assert tree(kb.wiki) == wiki

    assert kb.has("concepts/tidal-power")
    write(docs, {"a.md": note(1)})
    assert outcomes(kb.json("add", docs)) == {"a.md": "updated", "b.md": "skipped"}
    assert not kb.has("concepts/tidal-power")
    assert "\n- tidal power\n" in kb.page("summaries/b")

    (docs / "a.md").rename(docs / "z.md")
    moved = by_file(kb.json("add", docs))["z.md"]
    assert (moved["outcome"], moved["name"]) == ("moved", "a")

    assert outcomes(kb.json("remove", "a")) == {"z.md": "removed"}
    assert not kb.has("summaries/a")
    assert (docs / "z.md").read_text() == note(1)
    assert kb.states() == {"b.md": "committed", "z.md": "removed"}
    assert outcomes(kb.json("add", docs / "z.md")) == {"z.md": "added"}

    operations = [line.split("] ")[1] for line in kb.page("log").splitlines() if "] " in line]
    assert operations[2:] == ["ingest | a.md", "move | z.md", "remove | z.md", "ingest | z.md"]
    kb.assert_sound()


def test_a_duplicate_takes_over_when_the_original_is_removed_or_edited(kb, docs):
    write(docs, dict.fromkeys(["a.docx", "b.docx", "c.docx"], docx([note(0)], image=True)))
    skipped = by_file(kb.json("add", docs))["b.docx"]
    assert (skipped["outcome"], skipped["name"]) == ("skipped", None)
    assert str(docs / "a.docx") in skipped["reason"]

    assert outcomes(kb.json("remove", "a")) == {"a.docx": "removed", "b.docx": "added"}
    assert kb.states() == {"a.docx": "removed", "b.docx": "committed", "c.docx": "duplicate"}
    assert os.listdir(kb.wiki / "sources/images") == ["b"]

    write(docs, {"b.docx": docx([note(1)])})
    assert outcomes(kb.json("add", docs / "b.docx")) == {"b.docx": "updated", "c.docx": "added"}
    assert "tidal power" in kb.page("sources/c")
    assert "sources/images/c/" in kb.page("sources/c")
    kb.assert_sound()


def test_a_duplicate_points_at_where_its_original_is_now(kb, docs):
    def reason_of_c():
        return next(d["reason"] for d in kb.json("list") if d["path"].endswith("c.md"))

    kb.run("add", write(docs, dict.fromkeys(["a.md", "b.md", "c.md"], note(0))))
    (docs / "a.md").rename(docs / "z.md")
    kb.run("add", docs)
    assert reason_of_c().endswith(str(docs / "z.md"))
    assert by_file(kb.json("add", docs))["c.md"]["reason"] == reason_of_c()
    kb.run("remove", "a")
    assert reason_of_c().endswith(str(docs / "b.md"))


def test_confirming_a_loss_spares_the_files_that_have_come_back(kb, docs, tmp_path):
    kb.run("add", write(docs, {"a.md": note(0), "volume/b.md": note(6)}))
    (docs / "a.md").unlink()
    away = (docs / "volume").rename(tmp_path / "away")
    kb.run("add", docs)
    away.rename(docs / "volume")
    assert outcomes(kb.json("remove", "--missing")) == {"a.md": "removed"}
    assert kb.has("summaries/b")


def test_work_that_the_last_allowed_commit_adds_is_left_queued(kb, docs):
    kb.run("add", write(docs, {"a.txt": note(0)}))
    (docs / "a.txt").rename(docs / "a.md")  # so it moves, and must then be read as Markdown
    report = kb.json("add", docs, "--max-docs", 1)
    assert (report["stop_reason"], report["residual"]) == ("max_docs", {"queued": 1})
    assert outcomes(kb.json("resume")) == {"a.md": "updated"}
    kb.assert_sound()


def test_two_files_that_swap_contents_keep_their_names(kb, new_base, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}))
    kb.run("add", write(docs, {"a.md": note(6), "b.md": note(0)}))
    (fresh := new_base("fresh")).run("add", docs)
    assert kb.pages() == fresh.pages()


def test_each_bad_file_gets_its_reason_and_stops_no_other(kb, docs):
    bad = {
        "broken.docx": b"PK\x03\x04 cut short",
        "empty.md": b"",
        "locked.pdf": encrypted_pdf(),
    }
    write(docs, bad | {"good.md": note(0), "song.mp3": b"ID3", ".hidden.md": note(1)})
    os.mkfifo(docs / "pipe.md")
    (docs / "gone.md").symlink_to("nowhere.md")
    report = kb.json("add", docs, expect=1)

    assert report["stop_reason"] == "drained"
    assert outcomes(report) == {
        **dict.fromkeys(bad, "failed"),
        **dict.fromkeys(["gone.md", "pipe.md", "song.mp3"], "skipped"),
        "good.md": "added",
    }
    reasons = {name: document["reason"] for name, document in by_file(report).items()}
    assert "empty" in reasons["empty.md"]
    assert "password" in reasons["locked.pdf"]
    assert "unsupported" in reasons["song.mp3"]
    assert "broken link" in reasons["gone.md"]
    assert os.listdir(kb.wiki / "summaries") == ["good.md"]

    named = kb.json("add", docs / "song.mp3", docs / "pipe.md", expect=1)
    assert outcomes(named) == {"pipe.md": "failed", "song.mp3": "failed"}
    assert kb.staging() == []
    kb.assert_sound()


def test_a_failed_edit_keeps_the_last_good_version(kb, docs):
    good = docx([note(0).split("\n")[2]])
    kb.run("add", write(docs, {"a.docx": good, "b.md": note(12)}))
    published = kb.pages()

    write(docs, {"a.docx": good[:100]})
    failed = by_file(kb.json("add", docs, expect=1))["a.docx"]
    assert (failed["outcome"], failed["name"]) == ("failed", "a")
    assert without_warnings(kb.pages()) == without_warnings(published)
    assert kb.states()["a.docx"] == "failed"
    kb.assert_sound()

    write(docs, {"a.docx": docx([note(1)])})
    assert outcomes(kb.json("retry")) == {"a.docx": "updated"}
    assert "crop rotation" in kb.page("sources/a")


def test_a_commit_that_fails_rolls_back_and_fails_alone(kb, new_base, docs):
    write(docs, {"a.md": note(0), "b.md": note(6), "c.md": note(12)})
    write(kb.wiki, {"summaries/b.md/mine.txt": "a folder where a page should go"})
    report = kb.json("add", docs, expect=1)

    assert outcomes(report) == {"a.md": "added", "b.md": "failed", "c.md": "added"}
    assert "wiki/summaries/b.md" in by_file(report)["b.md"]["reason"]
    assert kb.staging() == []
    assert (kb.wiki / "summaries/b.md/mine.txt").exists()
    shutil.rmtree(kb.wiki / "summaries/b.md")
    (fresh := new_base("fresh")).run("add", docs / "a.md", docs / "c.md")
    assert kb.pages() == fresh.pages()

    assert outcomes(kb.json("retry")) == {"b.md": "added"}
    kb.assert_sound()


def test_names_that_are_not_utf8_are_documents_like_any_other(kb, docs):
    latin, other = os.fsdecode(b"caf\xe9.md"), os.fsdecode(b"caf\xe8.md")
    try:
        write(docs, {latin: note(0), other: note(6)})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert outcomes(kb.json("add", docs)) == {other: "added", latin: "added"}
    assert "caf\\xe9.md" in kb.run("list").stdout
    assert kb.page("concepts/tidal-power").count("**[[summaries/caf") == 2
    kb.assert_sound()
    assert outcomes(kb.json("remove", docs / latin)) == {latin: "removed"}


def test_a_knowledge_base_can_be_moved(kb, new_base, docs):
    write(kb.raw, {"inside.md": note(0)})
    kb.run("add", kb.raw, write(docs, {"outside.md": note(6)}))
    moved = new_base("another place")
    shutil.copytree(kb.root, moved.root, copy_function=shutil.copy)  # new inodes and times
    shutil.rmtree(kb.root)

    report = moved.json("add", moved.raw, docs)
    assert {(d["path"], d["reason"]) for d in report["documents"]} == {
        (str(moved.raw / "inside.md"), "unchanged"),
        (str(docs / "outside.md"), "unchanged"),
    }
    assert not kb.root.exists()
    moved.assert_sound()
