"""Edits, moves and deletions, and people at work in the wiki meanwhile."""

import shutil

import pytest

from tests import samples
from tests.harness import note, wait_for, without_warnings, write
from tests.watch.daemons import (
    REMOVE,
    alerts,
    catch_up,
    catch_up_on_deletions,
    history,
    wait_for_outcomes,
    wait_until,
    watch_notes,
)

TOPIC = "concepts/tidal-power"


def test_edit_takes_the_wrong_sentence_out_of_the_wiki(kb):
    daemon = watch_notes(kb, 2)
    assert "for 2 years" in kb.page(TOPIC)
    write(kb.raw, {"0.md": note(0).replace("2 years", "9 years")})
    wait_until(daemon, "0.md", "updated")
    assert "for 9 years" in kb.page(TOPIC)
    assert not any(b"for 2 years" in (data or b"") for data in kb.pages().values())


def test_atomic_save_without_changes_keeps_the_pages_and_converts_nothing(kb, slow):
    slow.finish()
    daemon = kb.watch(*REMOVE, env=slow.env)
    wait_until(daemon, "slow.pdf", "added")
    before = kb.pages()
    backup = (kb.raw / "slow.pdf").rename(kb.raw / "slow.pdf~")
    write(kb.raw, {"slow.pdf": backup.read_bytes()})
    backup.unlink()
    wait_until(daemon, "slow.pdf", "skipped")
    assert [outcome for _, outcome in catch_up_on_deletions(kb, daemon)] == ["added", "skipped"]
    assert len(slow.workers()) == 1
    assert kb.page("summaries/slow").encode() == before["summaries/slow.md"]


def test_temp_file_of_excel_makes_no_job_and_the_sheet_is_edited_once(kb):
    write(kb.raw, {"book.xlsx": samples.xlsx({"Data": [["crop", "barley"]]})})
    daemon = kb.watch(*REMOVE)
    wait_until(daemon, "book.xlsx", "added")
    write(kb.raw, {"~$book.xlsx": "owner", "A1B2C3D4": samples.xlsx({"Data": [["crop", "rye"]]})})
    catch_up(kb, daemon)
    (kb.raw / "book.xlsx").rename(kb.raw / "9F8E7D6C.tmp")
    (kb.raw / "A1B2C3D4").rename(kb.raw / "book.xlsx")
    (kb.raw / "9F8E7D6C.tmp").unlink()
    expected = [("book.xlsx", "added"), ("book.xlsx", "updated")]
    assert catch_up_on_deletions(kb, daemon) == expected
    assert "rye" in kb.page("sources/book")
    assert kb.json("status")["unsupported"] == 0


@pytest.mark.parametrize("how", [(), ("--poll", "0.1")], ids=["events", "poll"])
def test_moves_of_files_and_folders_keep_the_name_and_convert_nothing(kb, docs, slow, how):
    slow.finish()
    daemon = kb.watch(kb.raw, docs, *REMOVE, *how, env=slow.env)
    wait_until(daemon, "slow.pdf", "added")
    (kb.raw / "a").mkdir()
    moves = [("slow.pdf", "a/scan.pdf"), ("a", "b"), ("b", docs / "c")]
    for count, (source, target) in enumerate(moves, 1):
        (kb.raw / source).rename(kb.raw / target)
        assert wait_until(daemon, "scan.pdf", "moved", count)["name"] == "slow"
    assert len(catch_up_on_deletions(kb, daemon, docs / "c")) == 4
    assert len(slow.workers()) == 1


def test_delete_keeps_the_pages_by_default_until_it_is_confirmed(kb):
    daemon = watch_notes(kb, 2)
    (kb.raw / "0.md").unlink()
    assert "pages are kept" in wait_until(daemon, "0.md", "skipped")["reason"]
    assert kb.has("summaries/0")
    assert "`openkbd remove --missing`" in alerts(kb)
    kb.run("remove", "--missing")
    assert not kb.has("summaries/0")
    assert kb.states() == {"0.md": "removed", "1.md": "committed"}


def test_delete_under_remove_takes_back_only_what_that_file_said(kb):
    daemon = watch_notes(kb, 3, *REMOVE)
    (kb.raw / "0.md").unlink()
    wait_until(daemon, "0.md", "removed")
    said = [f"for {years} years" in kb.page(TOPIC) for years in (2, 8, 14)]
    assert said == [False, True, True]
    kb.assert_sound()


def test_delete_in_the_middle_of_an_update_still_follows_the_policy(kb, slow):
    scan = (kb.raw / "slow.pdf").read_bytes()
    write(kb.raw, {"slow.pdf": samples.text_pdf([note(0)])})
    daemon = kb.watch(*REMOVE, env=slow.env)
    wait_until(daemon, "slow.pdf", "added")
    write(kb.raw, {"slow.pdf": scan})
    slow.wait_until_started()
    (kb.raw / "slow.pdf").unlink()
    slow.finish()
    wait_until(daemon, "slow.pdf", "removed")
    assert not kb.has("summaries/slow")


def test_a_mass_disappearance_retracts_nothing_and_nor_do_its_stragglers(kb):
    write(kb.raw, {f"many/{number}.md": note(100 + number) for number in range(10)})
    daemon = watch_notes(kb, 1, *REMOVE)
    wait_for_outcomes(daemon, 11)
    before = kb.pages()
    shutil.rmtree(kb.raw / "many")
    wait_for_outcomes(daemon, 21)
    (kb.raw / "0.md").unlink()
    wait_for_outcomes(daemon, 22)
    assert without_warnings(kb.pages()) == without_warnings(before)
    assert "10 files vanished" in daemon.stderr
    assert "11 missing" in alerts(kb)
    assert kb.json("remove", "--missing")["counts"]["removed"] == 11


def test_sync_tool_conflicted_copy_is_flagged_and_replaces_nothing(kb):
    daemon = watch_notes(kb, 1, *REMOVE)
    before = kb.pages()
    copy = "0 (laptop's conflicted copy 2026-03-01).md"
    write(kb.raw, {copy: note(0)[:40]})
    (kb.raw / "0.md").unlink()
    wait_for_outcomes(daemon, 2)
    assert (without_warnings(kb.pages()), kb.states()) == (
        without_warnings(before),
        {"0.md": "missing"},
    )
    wait_for(lambda: f"{copy} is a sync tool's conflicted copy" in alerts(kb))
    (kb.raw / copy).rename(kb.raw / "0.md")
    wait_until(daemon, "0.md", "updated")
    wait_for(lambda: not alerts(kb))


def test_a_removed_document_stays_out_until_its_file_changes(kb):
    kb.configure("rescan = 0.05")
    daemon = watch_notes(kb, 1)
    kb.run("remove", "0")
    assert catch_up(kb, daemon) == [("0.md", "added"), ("0.md", "removed")]
    write(kb.raw, {"0.md": note(1)})
    wait_until(daemon, "0.md", "added", 2)


def test_what_is_written_in_obsidian_meanwhile_survives_updates_and_removal(kb):
    daemon = watch_notes(kb, 2, *REMOVE)
    annotated = kb.page(TOPIC).replace("---\n", "---\nrating: 5\n", 1) + "\nMy note.\n"
    inside = kb.page("summaries/0").replace("# Notes", "I disagree.\n\n# Notes")
    own = {"concepts/my plan.md": "Mine.\n", ".obsidian/app.json": "{}"}
    write(kb.wiki, {f"{TOPIC}.md": annotated, "summaries/0.md": inside, **own})

    write(kb.raw, {"0.md": note(12)})
    wait_until(daemon, "0.md", "updated")
    assert all(text in kb.page(TOPIC) for text in ("14 years", "rating: 5\n", "\nMy note.\n"))
    assert kb.rescued() == [inside.encode()]
    wait_for(lambda: "wiki/summaries/0.md was saved as" in daemon.stderr)
    assert "1 rescued" in alerts(kb)

    (kb.raw / "0.md").unlink()
    wait_until(daemon, "0.md", "removed")
    assert kb.page(TOPIC).split() == ["---", "rating:", "5", "---", "My", "note."]
    assert {name: (kb.wiki / name).read_text() for name in own} == own
    assert len(history(daemon)) == 4
    kb.assert_sound()
