"""The wiki follows moves and pictures, and says so where it cannot follow."""

import contextlib
import os
import shutil
import sqlite3

import pytest

from openkbd.kb.layout import Layout
from openkbd.repair.verify import verify
from tests.harness import by_file, note, outcomes, wait_for, write
from tests.model_server import MODEL
from tests.samples import docx, png
from tests.watch.daemons import alerts, catch_up, wait_until

MISSING, FAILED = "The original file is missing", "could not be read"
ILLUSTRATED = note(0) + "\n![A chart](pictures/chart.png)\n"


def names(kb):
    return {os.path.basename(d["path"]): d["name"] for d in kb.json("list")}


def chart(kb):
    file = kb.wiki / "sources/images/a/chart.png"
    return file.read_bytes() if file.exists() else None


@pytest.mark.parametrize(
    ("renames", "moved"),
    [
        ("bd ab", {"d.md": "b", "b.md": "a"}),
        ("bd cb", {"d.md": "b", "b.md": "c"}),
        ("az ba zb", {"a.md": "b", "b.md": "a"}),
        ("az ba cb zc", {"a.md": "b", "b.md": "c", "c.md": "a"}),
    ],
)
def test_files_that_take_each_others_places_have_moved(kb, docs, model, renames, moved):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6), "c.md": note(1)}), *MODEL)
    shutil.rmtree(kb.state / "cache")
    calls = len(model.calls)
    for source, target in renames.split():
        (docs / f"{source}.md").rename(docs / f"{target}.md")
    report = kb.json("add", docs, *MODEL)
    assert {file for file, how in outcomes(report).items() if how != "skipped"} == moved.keys()
    assert (report["counts"]["moved"], len(model.calls)) == (len(moved), calls)
    assert moved.items() <= names(kb).items()
    kb.assert_sound()


def test_so_have_they_under_the_daemon_and_when_they_were_copied_over(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0), "b.md": note(6)}))
    write(kb.raw, {"b.md": note(0), "c.md": note(6)})
    (kb.raw / "a.md").unlink()
    daemon = kb.watch()
    assert sorted(catch_up(kb, daemon)) == [("b.md", "moved"), ("c.md", "moved")]


def test_a_rotated_log_has_moved_but_a_backup_before_an_edit_has_not(kb, docs):
    kb.run("add", write(docs, {"log.md": note(0), "plan.md": note(1)}))
    (docs / "log.md").rename(docs / "old-log.md")
    write(docs, {"log.md": note(2), "plan.md": note(3), "plan-backup.md": note(1)})
    assert outcomes(kb.json("add", docs)) == {
        "old-log.md": "moved",
        "log.md": "added",
        "plan.md": "updated",
        "plan-backup.md": "added",
    }


def test_a_copy_takes_over_when_its_original_is_deleted_later(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "sub/copy.md": note(0)}))
    (docs / "a.md").unlink()
    assert outcomes(kb.json("add", docs)) == {"copy.md": "moved"}
    assert (kb.states(), names(kb)) == ({"copy.md": "committed"}, {"copy.md": "a"})
    kb.assert_sound()


def test_a_folder_that_moved_takes_along_what_was_edited_and_deleted_since(kb, docs, tmp_path):
    kb.run("add", write(docs, {"x/a.md": note(0), "y/b.md": note(6), "c.md": note(1)}))
    papers = docs.rename(tmp_path / "papers")
    write(papers, {"y/b.md": note(12)})
    (papers / "c.md").unlink()
    assert outcomes(kb.json("add", papers)) == {
        "a.md": "moved",
        "b.md": "updated",
        "c.md": "skipped",
    }
    states = [(d["name"], d["state"]) for d in kb.json("list")]
    assert sorted(states) == [("a", "committed"), ("b", "committed"), ("c", "missing")]
    assert "for 14 years" in kb.page("sources/b")
    assert kb.rescued() == [note(6).encode()]  # in case it is another document after all
    kb.assert_sound()


def test_one_that_was_missing_before_is_not_taken_along(kb, docs):
    kb.run("add", write(docs, {"2023/report.md": note(0), "2023/plan.md": note(1)}))
    (docs / "2023/report.md").unlink()
    kb.run("add", docs)
    write((docs / "2023").rename(docs / "2024"), {"report.md": note(2)})
    assert outcomes(kb.json("add", docs)) == {"plan.md": "moved", "report.md": "added"}
    assert "for 2 years" in kb.page("sources/report")


def test_with_nothing_to_show_that_it_moved_the_old_one_is_missing(kb, docs, tmp_path):
    kb.run("add", write(docs, {"a.md": note(0)}))
    kb.run("add", write(docs.rename(tmp_path / "papers"), {"a.md": note(6)}))
    assert sorted(document["state"] for document in kb.json("list")) == ["committed", "missing"]


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_file_that_something_else_has_replaced_is_missing(kb, docs, make):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(1)}))
    (docs / "a.md").unlink()
    make(docs / "a.md")
    kb.run("add", docs)
    assert kb.states()["a.md"] == "missing"
    kb.watch(docs)
    (docs / "b.md").unlink()
    make(docs / "b.md")
    wait_for(lambda: kb.states()["b.md"] == "missing")


@pytest.mark.parametrize("is_running", [True, False])
def test_a_watched_link_that_leads_elsewhere_is_followed(kb, docs, is_running):
    write(docs / "r1", {"same.md": note(0), "edited.md": note(1), "dropped.md": note(2)})
    write(docs / "r2", {"same.md": note(0), "edited.md": note(7), "new.md": note(3)})
    (docs / "cur").symlink_to("r1")
    daemon = kb.watch(docs / "cur")
    wait_until(daemon, "same.md", "added")
    if not is_running:
        daemon.stop()
    (docs / "next").symlink_to("r2")
    (docs / "next").replace(docs / "cur")
    wait_until(daemon if is_running else kb.watch(docs / "cur"), "new.md", "added")

    wanted = dict.fromkeys(["same", "edited", "new"], "committed") | {"dropped": "missing"}
    wait_for(lambda: {d["name"]: d["state"] for d in kb.json("list")} == wanted)
    assert "for 9 years" in kb.page("sources/edited")
    assert outcomes(kb.json("remove", "--missing")) == {"dropped.md": "removed"}


def test_a_picture_that_comes_changes_or_goes_is_an_edit(kb, docs):
    kb.run("add", write(docs, {"a.md": ILLUSTRATED}))
    for picture in (png(1), png(2)):
        report = kb.json("add", write(docs, {"pictures/chart.png": picture}))
        assert (outcomes(report)["a.md"], chart(kb)) == ("updated", picture)
    (docs / "pictures/chart.png").unlink()
    assert "images not found" in by_file(kb.json("add", docs))["a.md"]["warnings"][0]
    assert (chart(kb), kb.rescued()) == (None, [png(2)])
    kb.assert_sound()


def test_a_picture_that_is_only_touched_costs_no_call(kb, docs, model):
    kb.run("add", write(docs, {"a.md": ILLUSTRATED, "pictures/chart.png": png(1)}), *MODEL)
    shutil.rmtree(kb.state / "cache")
    os.utime(docs / "pictures/chart.png")
    assert outcomes(kb.json("add", docs, *MODEL))["a.md"] == "skipped"
    assert len(model.calls) == 1
    kb.run("add", write(docs, {"pictures/chart.png": png(2)}), *MODEL)
    assert chart(kb) == png(2)
    assert "The model says" in kb.page("summaries/a")


def test_the_daemon_sees_a_picture_change_and_a_note_move_to_another(kb):
    write(
        kb.raw, {"a.md": ILLUSTRATED, "pictures/chart.png": png(1), "x/pictures/chart.png": png(3)}
    )
    wait_until(kb.watch(), "a.md", "added")
    write(kb.raw, {"pictures/chart.png": png(2)})
    wait_for(lambda: chart(kb) == png(2))
    (kb.raw / "a.md").rename(kb.raw / "x/a.md")
    wait_for(lambda: chart(kb) == png(3))


def test_pages_say_while_their_original_is_missing_or_unreadable_even_after_a_salvage(kb, docs):
    files = {"a.md": note(0), "b.docx": docx([note(6)])}
    kb.run("add", write(docs, files))
    before = kb.pages()
    (docs / "a.md").unlink()
    kb.run("add", write(docs, {"b.docx": files["b.docx"][:99]}), expect=1)
    for _ in range(2):
        assert kb.states() == {"a.md": "missing", "b.docx": "failed"}
        for folder in ("summaries", "sources"):
            assert MISSING in kb.page(f"{folder}/a")
            assert FAILED in kb.page(f"{folder}/b")
        assert kb.json("search", "missing") == kb.json("search", "warning") == []
        kb.assert_sound()
        shutil.rmtree(kb.state / "journal")
        kb.run("recover", "--salvage")
    kb.run("add", write(docs, files))
    assert kb.pages() == before


def test_verify_holds_every_table_of_the_catalog_against_the_journal(filled):
    def execute(statement):
        with contextlib.closing(sqlite3.connect(filled.state / "catalog.db")) as db, db:
            return db.execute(statement).fetchall()

    sound = (filled.state / "catalog.db").read_bytes()
    tables = [name for (name,) in execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    assert {"leads", "overviews", "runs", "sites", "spending"} < set(tables)
    for table in tables:
        values = ", ".join("99" for _ in execute(f"PRAGMA table_info({table})"))
        execute(f"INSERT INTO {table} VALUES ({values})")
        assert f"catalog's {table} disagree" in "".join(verify(Layout(filled.root)).problems)
        (filled.state / "catalog.db").write_bytes(sound)


def test_an_entry_of_the_settings_that_matches_nothing_is_named(filled):
    filled.configure(
        'blocked_terms = ["tidal powre", "crop rotation"]\naliases = { Haven = "Port" }'
    )
    notices = filled.json("rebuild")["notices"]
    assert len(notices) == 2
    assert '"Haven", of `aliases`' in notices[0]
    assert (
        '"tidal powre", of `blocked_terms` in openkbd.toml; did you mean "tidal power"?'
        in notices[1]
    )
    assert alerts(filled) == "\n".join(notices)
    filled.configure('blocked_terms = ["tidal power"]')
    assert (filled.json("rebuild")["notices"], alerts(filled)) == ([], "")
