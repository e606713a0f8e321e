"""The daemon watches the wiki too."""

import shutil

import pytest

from tests import people
from tests.harness import note, wait_for, write
from tests.watch.daemons import alerts, catch_up, wait_until, watch_notes

TOPIC = "concepts/tidal-power"


@pytest.mark.parametrize("page", ["summaries/0", "sources/0", TOPIC, "index"])
def test_a_stale_page_that_an_editor_saves_is_mended_around_its_new_note(kb, page):
    daemon = watch_notes(kb, 2)
    stale = kb.page(page)
    write(kb.raw, {"0.md": note(12)})
    wait_until(daemon, "0.md", "updated")
    current = kb.page(page)
    write(kb.wiki, {f"{page}.md": stale + "Mine.\n"})
    wait_for(lambda: kb.page(page) == current + "Mine.\n")
    wait_for(lambda: "held old generated text" in daemon.stderr)
    assert kb.rescued() == []
    kb.assert_sound()


def test_so_is_a_removed_page_that_came_back_while_it_was_down(kb):
    kb.run("add", write(kb.raw, {"0.md": note(0)}))
    stale = kb.page("sources/0")
    kb.run("remove", "0")
    write(kb.wiki, {"sources/0.md": stale})
    kb.watch()
    wait_for(lambda: not kb.has("sources/0"))
    kb.assert_sound()


@pytest.mark.parametrize("copy", ["summaries/keep.md", "notes/deep/keep.md"])
@pytest.mark.parametrize("how", [shutil.copy, shutil.move])
def test_generated_text_elsewhere_is_named_for_as_long_as_it_is_there(kb, copy, how):
    daemon = watch_notes(kb, 1)
    (kb.wiki / copy).parent.mkdir(parents=True, exist_ok=True)
    how(kb.wiki / "summaries/0.md", kb.wiki / copy)
    wait_for(lambda: f"wiki/{copy} has generated text" in alerts(kb))
    wait_for(lambda: f"wiki/{copy}" in daemon.stderr)
    (kb.wiki / copy).replace(kb.wiki / "summaries/0.md")
    wait_for(lambda: not alerts(kb))


def test_an_edit_inside_a_block_is_named_but_not_undone_under_the_writer(kb):
    daemon = watch_notes(kb, 1)
    edited = people.scribble(kb.page("sources/0").encode(), b"Half a thought\n")
    write(kb.wiki, {"sources/0.md": edited})
    wait_for(lambda: "sources/0.md has lost or altered" in alerts(kb))
    catch_up(kb, daemon)
    assert kb.page("sources/0").encode() == edited
    kb.run("rebuild")
    wait_for(lambda: "altered" not in alerts(kb))
    assert kb.rescued() == [edited]


def test_a_page_that_was_deleted_while_it_was_down_is_named(kb):
    kb.run("add", write(kb.raw, {"0.md": note(0)}))
    (kb.wiki / "sources/0.md").unlink()
    kb.watch()
    wait_for(lambda: "wiki/sources/0.md is missing" in alerts(kb))
