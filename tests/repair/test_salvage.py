"""`recover --salvage`: a new journal from the digests."""

import itertools
import shutil
import signal

import pytest

from tests.faults import (
    RENAMES,
    copy_of,
    crash_before_placing,
    flip,
    injecting,
    segment,
    traced,
    unchanged,
)
from tests.harness import note, outcomes, without_warnings, write


def test_a_damaged_journal_is_kept_and_replaced(changed, wikis):
    flip(segment(changed), 100)
    damaged = segment(changed).read_bytes()
    with unchanged(changed):
        plan = changed.run("recover", "--salvage", "--dry-run").stdout
    assert plan == "Would rebuild the journal from 3 digests.\n"

    said = changed.run("recover", "--salvage").stdout
    assert "Rebuilt the journal from 3 digests." in said
    assert f"{changed.state}/rescued/salvage-" in said
    assert damaged in changed.rescued()
    assert changed.pages() == wikis.before
    changed.assert_sound()
    assert changed.run("recover", "--salvage").stdout == "Nothing to recover.\n"

    report = changed.json("add", changed.raw)
    assert (report["counts"]["updated"], report["counts"]["added"]) == (1, 1)
    assert changed.pages() == wikis.after


def test_the_digests_alone_bring_back_the_wiki(filled, wikis):
    for folder in (filled.state / "journal", filled.raw, filled.wiki / "summaries"):
        shutil.rmtree(folder)
    (filled.state / "catalog.db").unlink()
    mine = filled.page("concepts/tidal-power") + "\nMine.\n"
    write(filled.wiki, {"concepts/tidal-power.md": mine})
    for command in ("recover", "init", "resume"):  # none takes it for a new base
        assert "openkbd recover --salvage" in filled.run(command, expect=3).stderr

    assert filled.json("recover", "--salvage")["salvaged"] == 3
    expected = wikis.before | {"concepts/tidal-power.md": mine.encode()}
    assert without_warnings(filled.pages()) == without_warnings(expected)
    filled.assert_sound()


def test_removed_failed_and_duplicate_documents_are_remembered(filled):
    write(filled.raw, {"copy.md": note(0), "bad.pdf": "not a PDF"})
    filled.run("add", filled.raw, expect=1)
    filled.run("remove", "b")
    states = filled.states()
    assert set(states.values()) == {"committed", "removed", "failed", "duplicate"}
    shutil.rmtree(filled.state / "journal")
    filled.run("recover", "--salvage")
    assert filled.states() == states
    filled.assert_sound()


@pytest.mark.parametrize("is_gone", [False, True], ids=["damaged", "deleted"])
def test_a_bad_digest_costs_only_its_own_conversion(filled, wikis, is_gone):
    flip(digest := filled.state / "digests/b.digest", -1)
    damaged = digest.read_bytes()
    if is_gone:
        digest.unlink()
    report = filled.json("recover", "--salvage")
    assert (report["salvaged"], report["requeued"]) == (2, 1)
    assert (damaged in filled.rescued()) != is_gone
    filled.assert_sound()
    assert outcomes(filled.json("resume")) == {"b.md": "added"}
    assert filled.pages() == wikis.before


def test_the_text_of_a_document_that_has_lost_both_digest_and_original_is_kept(filled):
    source = filled.page("sources/b").encode()
    flip(filled.state / "digests/b.digest", -1)
    (filled.raw / "b.md").unlink()
    filled.run("recover", "--salvage")
    assert source in filled.rescued()
    filled.assert_sound()


def test_a_journal_that_was_lost_in_mid_transaction(changed, wikis):
    crash_before_placing(changed, "summaries/a", "add", changed.raw)
    shutil.rmtree(changed.state / "journal")
    changed.run("recover", "--salvage")
    changed.assert_sound()
    changed.run("add", changed.raw)
    assert changed.pages() == wikis.after


def test_history_is_kept_when_plain_recovery_is_enough(changed):
    crash_before_placing(changed, "summaries/a", "add", changed.raw)
    history = segment(changed).read_bytes()
    report = changed.json("recover", "--salvage")
    assert (report["salvaged"], report["replayed"]) == (None, 1)
    assert segment(changed).read_bytes().startswith(history)


def test_a_salvage_killed_at_any_rename_can_be_repeated(filled, new_base, wikis):
    flip(segment(filled), 100)
    damaged = segment(filled).read_bytes()
    for nth in itertools.count(1):
        kb = copy_of(filled, new_base(f"kb-{nth}"))
        first = traced(kb, injecting(RENAMES, f"signal=KILL:when={nth}"), "recover", "--salvage")
        if first.wait(None).popen.returncode != -signal.SIGKILL:
            break
        kb.run("recover", "--salvage")
        assert kb.pages() == wikis.before
        assert damaged in kb.rescued()
        assert not (kb.state / "salvage").exists()
        kb.assert_sound()
    assert nth > 3


def test_the_summary_of_an_earlier_version_lends_no_title(kb, docs):
    kb.run("add", write(docs, {"a.md": "# Salt marsh\n\nThe marsh floods twice on most days.\n"}))
    stale = kb.page("summaries/a")
    kb.run("add", write(docs, {"a.md": note(0)}))
    current = kb.page("summaries/a")
    write(kb.wiki, {"summaries/a.md": stale})
    shutil.rmtree(kb.state)
    kb.run("recover", "--salvage")
    assert kb.page("summaries/a") == current


def test_a_base_with_only_removed_documents_remembers_them_without_its_journal(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0)}))
    kb.run("remove", "a")
    shutil.rmtree(kb.state / "journal")
    assert "--salvage" in kb.run("add", docs, expect=3).stderr
    kb.run("recover", "--salvage")
    kb.run("add", docs)
    assert kb.states() == {"a.md": "removed"}


def test_all_that_a_salvage_sets_aside_is_named(filled):
    first, second, _ = sorted((filled.state / "digests").glob("*.digest"))
    shutil.copy(first, first.with_stem("a copy"))
    second.unlink()
    said = filled.run("recover", "--salvage").stdout
    folders = [folder.name for folder in (filled.state / "rescued").glob("salvage-*")]
    assert len(folders) == 2
    assert all(folder in said for folder in folders)


@pytest.mark.parametrize("returns_as", ["a.md", "moved.md"])
def test_a_salvaged_page_gives_way_to_its_original_when_that_returns(kb, docs, returns_as):
    kb.run("add", write(docs, {"a.md": note(0)}))
    older = (registry := kb.root / ".openkb/hashes.json").read_bytes()
    kb.run("add", write(docs, {"a.md": note(1)}))
    registry.write_bytes(older)  # so the salvage takes the page for the first version's
    (docs / "a.md").unlink()
    shutil.rmtree(kb.state)
    kb.run("recover", "--salvage")
    kb.run("add", write(docs, {returns_as: note(0)}))
    assert note(0).strip() in kb.page("sources/a")
