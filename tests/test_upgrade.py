"""What a release stored opens whole. Never write the fixture again: add one for a new format.

`format-1.tar.gz` is a base as release 4b4c5e9 left it, with the tests' stand-in for a model.
"""

import re
import shutil
import stat
from pathlib import Path

import pytest

from tests.faults import unchanged
from tests.harness import note, outcomes, tree, without_warnings, write

FIXTURE = Path(__file__).parent / "fixtures/format-1.tar.gz"
STATES = {
    **dict.fromkeys(["gauge-1.md", "gauge-2.md", "gauge-3.md"], "committed"),
    **dict.fromkeys(["tide-1.md", "tide-2.md", "marsh-1.md"], "committed"),
    **dict.fromkeys(["broken.pdf", "spoilt.docx"], "failed"),
    "marsh-2.md": "queued",
    "lost.md": "missing",
    "secret.md": "removed",
    "twin.md": "duplicate",
}
ABOUT = re.compile(rb"title: .*\n|\nOriginal: .*\n|\n<!-- openkbd:properties .*\n")
DERIVED = re.compile(rb"^(?:description|sources): .*", re.MULTILINE)
INDEXED = re.compile(rb"\[\[summaries/.*?\]\]")
KEPT = {
    "summaries/tide-2": ["rating: 5", "My first note.\nMy second note.\n"],
    "summaries/secret": ["Why I removed it."],
    "summaries/gauge-1": ["The model says: The "],
    "concepts/river-gauge": ["## Overview\n\nIn sum: "],
    "concepts/tidal-power": ["rating: 5", "Ask the harbour master."],
    "sources/lost": ["In trial 1, the cost of crop rotation fell by half."],
    "sources/spoilt": ["In trial 13, the cost of crop rotation fell by half."],
    "notes/plan": ["Read [[concepts/tidal-power]] again."],
}


@pytest.fixture
def old(kb, processes):
    processes.start("tar", "-xzf", FIXTURE, "--no-same-owner", "-p").wait()
    return kb


def assert_whole(kb):
    for page, texts in KEPT.items():
        assert all(text in kb.page(page) for text in texts), page
    assert (kb.wiki / "sources/images/tide-1/chart.png").read_bytes() == (
        kb.raw / "chart.png"
    ).read_bytes()
    kb.assert_sound()


def test_readers_need_no_upgrade(old):
    with unchanged(old):
        assert old.states() == STATES
        status = old.json("status")
        assert (status["needs_recovery"], status["tokens"]["calls"] > 3) == (False, True)
        assert status["pages"] == len([*old.wiki.glob("concepts/*"), *old.wiki.glob("entities/*")])
        assert "removed" in old.run("log", "secret").stdout
        assert_whole(old)
    assert "sources/lost.md" in [hit["page"] for hit in old.json("search", "crop rotation")]


def test_the_first_owner_closes_it_and_only_adds_to_its_pages(old):
    before = old.pages()
    report = old.json("retry", old.raw / "broken.pdf", expect=1)
    assert any("closed wiki/, .openkbd/" in notice for notice in report["notices"])
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in (old.wiki, old.state)] == [0o700] * 2
    before, after = without_warnings(before), without_warnings(old.pages())
    assert b"This wiki is made from" in after.pop("overview.md")
    assert after.keys() == before.keys()
    assert INDEXED.findall(after.pop("index.md")) == INDEXED.findall(before["index.md"])
    for page, data in after.items():
        if page.startswith("summaries/"):
            assert ABOUT.sub(b"", data) == before[page], page
        elif page.startswith(("concepts/", "entities/")):  # the best sources now lead
            lines = (sorted(DERIVED.sub(b"", text).splitlines()) for text in (data, before[page]))
            assert next(lines) == next(lines), page
        else:
            assert data == before[page], page
    assert 'title: "Notes on tidal power"\nrating: 5' in old.page("summaries/tide-2")
    assert "original file is missing" in old.page("summaries/lost")
    assert "could not be read" in old.page("sources/spoilt")
    assert (old.states(), old.rescued()) == (STATES, [])
    assert_whole(old)


@pytest.mark.parametrize("lost", ["catalog.db", "journal"])
def test_it_goes_on_where_it_was(old, lost):
    old.run("recover")
    (shutil.rmtree if lost == "journal" else Path.unlink)(old.state / lost)
    old.run("recover", "--salvage")
    rescued = old.rescued()
    assert outcomes(old.json("resume")) == {"marsh-2.md": "added"}
    old.run("rebuild", expect=None)
    write(old.raw, {"tide-2.md": note(36), "twin.md": note(36), "copy.md": note(2)})
    old.run("add", old.raw, expect=1)
    assert old.states() == STATES | {"marsh-2.md": "committed", "copy.md": "removed"}
    assert "for 38 years" in old.page("summaries/tide-2")
    assert old.rescued() == rescued
    assert_whole(old)


def test_status_counts_what_a_rebuild_would_read_better(old):
    readable = [d for d in old.json("list") if d["name"] and d["state"] in ("committed", "queued")]
    assert old.json("status")["outdated"] == len(readable) > 0
    old.run("recover")
    assert f"{len(readable)} would gain" in old.run("status").stdout
    lost = old.page("sources/lost")
    old.run("rebuild", expect=None)
    assert old.json("status")["outdated"] == 0
    assert old.page("sources/lost").endswith(lost[-100:])


def test_all_that_it_generated_can_be_taken_back(old):
    old.run("remove", old.raw)
    left = b"".join(filter(None, old.pages().values()))
    assert not re.search(rb"In trial|has studied", left)
    assert all(text.encode() in left for text in KEPT["summaries/tide-2"])
    assert (old.rescued(), tree(old.state / "digests")) == ([], {})
    old.assert_sound()
