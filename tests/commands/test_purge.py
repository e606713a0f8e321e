"""Each version of the purged document has a word of its own, which must be found nowhere."""

import contextlib
import re
import threading
import zlib

import pytest

from tests import forked
from tests.containers import letter
from tests.harness import PATIENCE, note, tree, wait_for, write, write_notes
from tests.history import succeed
from tests.model_server import MODEL, completion
from tests.samples import png
from tests.watch.daemons import wait_until

WORDS = re.compile(rb"xylo[a-z]+", re.IGNORECASE)


def secret(word):
    return (
        f"---\nauthor: Ada {word.title()}\ntags: [{word}]\n---\n# The {word} report\n\n"
        f"The {word} index is a measure of tidal power. Each {word} index ties tidal power to "
        f"the {word.title()} Trust. See [the {word} page](https://example.org/{word}).\n"
    )


def holders(kb):
    """Return the files that hold such a word, plainly or compressed."""
    found = []
    for path, data in tree(kb.root).items():
        texts = [path.encode(), data or b""]
        for start in re.finditer(rb"\x78[\x01\x5e\x9c\xda]", texts[1]):
            with contextlib.suppress(zlib.error):
                texts.append(zlib.decompressobj().decompress(data[start.start() :]))
        if any(map(WORDS.search, texts)):
            found.append(path)
    return found


def add_two_versions(kb, docs, *flags):
    write_notes(docs, 7)
    for word in ("xylocarp", "xylograph"):
        kb.run("add", write(docs, {"plan.md": secret(word)}), *flags)
        kb.run("search", word)
        for page in ("summaries/plan", "concepts/tidal-power"):  # so that both are rescued
            spoilt = kb.page(page).replace("\n# ", "\n# Mine, I say: ", 1)
            write(kb.wiki, {f"{page}.md": spoilt})
    assert len(holders(kb)) > 5


@pytest.mark.parametrize("flags", [(), MODEL], ids=["no model", "a model"])
def test_no_file_holds_a_word_of_any_version(kb, docs, model, flags):
    add_two_versions(kb, docs, *flags)
    answer = {"statements": [{"text": "The xylograph index is a measure.", "passages": [1]}]}
    model.respond = lambda call: completion(answer) if "statements" in call.fields else None
    kb.run("ask", "What is the xylograph index?", *flags)

    said = kb.run("remove", "--purge", "plan").stderr

    assert holders(kb) == []
    assert all(word in said for word in ("original", "backups", "notes"))
    assert any(b"Mine, I say" in copy for copy in kb.rescued())
    kb.assert_sound()
    assert kb.json("search", "tidal power")
    assert "added" in kb.run("log", "note-0000").stdout
    assert kb.json("add", docs)["counts"].get("added", 0) == 0


def test_a_daemon_purges_what_was_removed_long_ago(kb, docs):
    add_two_versions(kb, docs)
    kb.run("remove", "plan")
    daemon = kb.watch(docs)

    kb.run("remove", "--purge", "plan")

    assert holders(kb) == []
    write(docs, {"later.md": note(40)})
    wait_until(daemon, "later.md", "added")
    assert kb.json("search", "trial 40")


def test_a_copy_that_takes_its_place_is_named(kb, docs):
    kb.run("add", write(docs, {"plan.md": secret("xylocarp"), "twin.md": secret("xylocarp")}))
    assert "twin.md; purge that too" in kb.run("remove", "--purge", "plan").stderr
    assert "twin.md; purge that too" in kb.run("remove", "--purge", docs / "plan.md").stderr
    kb.run("remove", "--purge", docs / "twin.md")
    assert holders(kb) == []


def spoil(kb, *pages):
    """Have copies of them rescued."""
    for page in pages:
        write(kb.wiki, {f"{page}.md": kb.page(page).replace("\n## ", "\nMine, I say.\n\n## ", 1)})
    succeed(kb.root, "rebuild")


def test_the_index_and_a_term_of_its_name_lose_its_words_but_not_an_edit(kb, docs):
    forked.preload()
    defining = "# Plan\n\nTidal power is a kind of xylocarp. We sell tidal power.\n"
    files = {f"{n}.md": note(n, "tidal power") for n in (1, 2)} | {"tidal-power.md": defining}
    succeed(kb.root, "add", write(docs, files))
    spoil(kb, "index", "concepts/tidal-power")
    assert sum("rescued" in file for file in holders(kb)) == 2
    write(kb.state, {"staging/mine.md": (mine := b"I wrote about [[summaries/tidal-power]].\n")})

    succeed(kb.root, "remove", "--purge", "tidal-power")

    assert holders(kb) == []
    assert sum(b"Mine, I say" in copy for copy in kb.rescued()) == 2
    assert mine in kb.rescued()


def test_one_that_was_ignored_and_deleted_is_found_after_a_compaction(kb, docs):
    forked.preload()
    plan = secret("xylocarp") + "\n![A chart](chart.png)\n"
    succeed(kb.root, "add", write(docs, {"plan.md": plan, "chart.png": png(3) + b"xylocarp"}))
    (docs / "plan.md").unlink()
    write(docs, {".openkbdignore": "plan.md"})
    succeed(kb.root, "rebuild")
    succeed(kb.root, "compact")
    assert sum("rescued" in file for file in holders(kb)) == 2

    succeed(kb.root, "remove", "--purge", "plan")

    assert holders(kb) == []
    kb.assert_sound()


def test_a_letter_that_was_removed_takes_its_attachment_and_their_term(kb, docs):
    forked.preload()
    mail = letter(1, secret("xylocarp"), {"annex.md": secret("xylocarp").encode() + b"More."})
    succeed(kb.root, "add", write(write_notes(docs, 2), {"mail.eml": mail}))
    terms = [f"{page.parent.name}/{page.stem}" for page in kb.wiki.glob("*/xylo*.md")]
    assert terms
    spoil(kb, "index", "summaries/annex", *terms)
    succeed(kb.root, "remove", "mail")

    succeed(kb.root, "remove", "--purge", "mail")

    assert holders(kb) == []


def test_a_note_that_only_a_rescued_copy_has_is_kept(kb, docs):
    forked.preload()
    succeed(kb.root, "add", write(docs, {"plan.md": secret("xylocarp")}))
    copies = {"5-1-plan.md": "summaries/plan", "5-0a1b2c3d-plan.md": "sources/plan"}
    write(kb.state / "rescued", {c: f"{kb.page(page)}\nOn {page}.\n" for c, page in copies.items()})

    for _ in range(2):
        succeed(kb.root, "remove", "--purge", "plan")

    assert holders(kb) == []
    assert sorted(map(bytes.strip, kb.rescued())) == [b"On sources/plan.", b"On summaries/plan."]


def test_its_copy_in_raw_goes_though_the_original_has_changed(kb, docs):
    forked.preload()
    succeed(kb.root, "add", "--copy", write(docs, {"plan.md": secret("xylocarp")}) / "plan.md")
    write(docs, {"plan.md": note(1)})
    succeed(kb.root, "remove", "--purge", "plan")
    assert holders(kb) == []


def test_a_copy_that_may_be_of_the_next_to_have_its_name_is_named(kb, docs):
    forked.preload()
    succeed(kb.root, "add", write(docs, {"a/plan.md": secret("xylocarp")}))
    spoil(kb, "summaries/plan")
    succeed(kb.root, "remove", "plan")
    succeed(kb.root, "add", write(docs, {"b/plan.md": note(1)}))

    said = kb.run("remove", "--purge", docs / "a/plan.md").stderr

    assert [file in said for file in holders(kb)] == [True]


def test_a_call_that_waited_its_turn_keeps_no_reply(kb, docs, model):
    is_purged, daemon = threading.Event(), kb.watch()

    def respond(call):
        if call.is_overview:
            is_purged.wait(PATIENCE)

    model.respond = respond
    write(docs, {"a.md": note(1), "plan.md": note(1).replace(". ", ", says a xylocarp. ")})
    adding = kb.start("add", docs, "--model-concurrency", 1, *MODEL)
    wait_for(model.overviews)

    kb.run("remove", "--purge", "plan")
    is_purged.set()

    adding.wait()
    daemon.stop()
    assert "xylocarp" in model.overviews()[1].prompt
    assert holders(kb) == []


def test_wherever_it_is_killed_recovery_finishes_it_or_nothing_was_removed(kb, new_base, docs):
    forked.preload()
    succeed(kb.root, "add", write(write_notes(docs, 1), {"plan.md": secret("xylocarp")}))
    files, ends = {path: data for path, data in tree(kb.root).items() if data is not None}, set()
    for step in range(1, 1000, 4):
        write((twin := new_base(f"twin-{step}")).root, files)
        code = forked.run("--kb-dir", twin.root, "remove", "--purge", "plan", die_at=step)[0]
        succeed(twin.root, "recover")
        ends.add(is_there := twin.has("sources/plan"))
        assert is_there or holders(twin) == [], step
        twin.assert_sound()
        if code == 0:
            break
    assert ends == {True, False}
