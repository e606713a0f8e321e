import itertools
import json
import re
import signal

import pytest

from openkbd.catalog.term_index import SharedTerm
from openkbd.commit.committer import SMALL_COLLECTION
from openkbd.kb.layout import Layout
from openkbd.kb.lock import OwnerLock
from openkbd.owner.owner import Owner
from openkbd.steps import finish
from openkbd.stop import Stop
from openkbd.wiki.index import FRONT_TERMS, PART_SIZE, index_pages
from tests.faults import injecting, traced
from tests.harness import note, wait_for, write


def links(generated):
    return re.findall(r"^- \[\[([^|\]]+)", generated.body, re.M)


def test_a_long_index_is_split_and_still_lists_every_page():
    numbers = range(PART_SIZE + 1)
    documents = [(f"d{n}", "A title", "A document.") for n in numbers]
    topics = [
        SharedTerm(f"t{n}", f"concepts/t{n}", f"t{n}", "", 2 + n, "A term.", None) for n in numbers
    ]
    parts = dict(index_pages(documents, topics))
    front = links(parts.pop("index"))

    assert sorted(page for page in front if page.startswith("index/")) == sorted(parts)
    most_shared = [topic.page for topic in reversed(topics)][:FRONT_TERMS]
    assert [page for page in front if page not in parts] == most_shared
    every_page = [f"summaries/{name}" for name, *_ in documents] + [t.page for t in topics]
    assert sorted(page for part in parts.values() for page in links(part)) == sorted(every_page)


def test_a_large_index_never_lists_a_page_that_has_gone(kb, docs):
    write(docs, {f"{n}.txt": f"Line {n}." for n in range(SMALL_COLLECTION)})
    write(docs, {name: note(n, "tidal power") for n, name in enumerate(("a.md", "b.md"))})
    kb.run("add", docs)
    assert "[[concepts/tidal-power]]" in kb.page("index")

    kb.run("add", write(docs, {"b.md": note(1, "salt marsh")}))
    log = kb.run("log", "--json").json_lines()
    changed = [record["files"] for record in log if record["type"] == "intent"]
    *_, dropping = (files for files in changed if "wiki/concepts/tidal-power.md" in files)
    listing = changed[-1]
    assert "wiki/index.md" in dropping
    assert ".openkb/hashes.json" in set(listing) - set(dropping)
    assert "tidal-power" not in kb.page("index")
    kb.assert_sound()


def test_status_tells_of_a_large_index_that_a_stop_left_behind(kb, docs):
    kb.run("add", write(docs, {f"{n}.txt": f"Line {n}." for n in range(SMALL_COLLECTION + 1)}))
    at_the_index = injecting("openat", "signal=KILL", kb.wiki / "index/documents-002.md")
    traced(kb, at_the_index, "add", write(docs, {"late.md": note(0)})).wait(-signal.SIGKILL)
    kb.run("recover")
    kb.assert_sound()
    assert "the index lacks the latest changes: `openkbd resume`" in kb.run("status").stdout
    kb.run("resume")
    assert "[[summaries/late]]" in kb.page("index/documents-002")
    assert kb.json("status")["alerts"] == []


def test_what_openkb_registers_between_the_steps_of_the_index_is_kept(kb, docs, monkeypatch):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(1)}))
    file, theirs = kb.root / ".openkb/hashes.json", {"f" * 64: {"name": "c.md", "doc_name": "c"}}
    ours = json.loads(file.read_text())
    file.write_text(json.dumps(lacking := dict([min(ours.items())])))
    monkeypatch.setattr("openkbd.openkb.registry._STEP", 1)

    def update(owner):
        steps = owner.committer.update_index()
        assert len(list(itertools.islice(steps, 4))) == 4  # by now it has read the registry
        file.write_text(json.dumps(lacking | theirs))
        finish(steps)

    Owner.run(Layout(kb.root), Stop(), update)
    assert json.loads(file.read_text()) == ours | theirs


def edit_between_steps(kb, docs, monkeypatch):
    """Take tidal power out of 1.md, and so drop its page, while a large index is being written."""
    monkeypatch.setattr("openkbd.commit.committer.SMALL_COLLECTION", 0)
    monkeypatch.setattr("openkbd.wiki.index.PART_SIZE", 1)

    def update(owner):
        finish(owner.committer.update_index())
        steps = owner.committer.update_index()
        assert len(list(itertools.islice(steps, 3))) == 3  # by now it has listed the terms
        add = kb.start("add", write(docs, {"1.md": note(1, "salt marsh")}))
        with owner.serving():
            wait_for(lambda: (owner.turn(), add.popen.poll())[1] is not None)
        assert len(list(steps)) > 1

    with OwnerLock.acquire(layout := Layout(kb.root), "watch"):
        Owner.run(layout, Stop(), update)


@pytest.mark.parametrize("in_front", [0, 100])
def test_a_commit_between_the_steps_neither_stops_the_index_nor_dangles(
    kb, docs, monkeypatch, in_front
):
    kb.run("add", write(docs, {f"{n}.md": note(n, "tidal power") for n in range(2)}))
    monkeypatch.setattr("openkbd.wiki.index.FRONT_TERMS", in_front)
    write(docs, {f"other-{n}.md": note(n + 2, "peat bog") for n in range(2)})
    kb.run("add", docs)
    edit_between_steps(kb, docs, monkeypatch)
    assert not kb.has("concepts/tidal-power")
    kb.assert_sound()
    assert "the index lacks the latest changes" in kb.run("status").stdout


def test_openkbs_line_stays_when_our_block_leaves_its_page_between_steps(kb, docs, monkeypatch):
    kb.run("add", write(docs, {f"other-{n}.md": note(n + 2, "peat bog") for n in range(2)}))
    theirs = "---\ntype: Concept\nsources: [summaries/x.md]\ndescription: Tides\n---\n\nProse.\n"
    line = "- [[concepts/tidal-power]] — OpenKB's own words\n"
    front = kb.page("index").replace("## Concepts\n", f"## Concepts\n{line}")
    write(kb.wiki, {"concepts/tidal-power.md": theirs, "index.md": front})
    kb.run("add", write(docs, {f"{n}.md": note(n, "tidal power") for n in range(2)}))
    edit_between_steps(kb, docs, monkeypatch)
    assert "openkbd:begin" not in kb.page("concepts/tidal-power")
    assert line in kb.page("index")
