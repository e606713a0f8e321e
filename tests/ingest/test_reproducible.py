"""The wiki is a function of the documents, whatever the jobs, the batches or the history."""

import random
from pathlib import Path

import pytest

from openkbd.prepare.job import INLINE_BYTES
from tests.harness import SlowFile, note, outcomes, wait_for, write, write_notes
from tests.samples import BODIES, TOPICS, docx, noise

CONTENDERS = {
    "b/report.md": note(0),
    "c/report.md": note(6),
    "d/REPORT.txt": note(12),
    "e/copy.md": note(0),
    "f/broken.pdf": b"%PDF-1.7 and nothing more",
    "g/caf\u00e9.md": note(1),
    "h/cafe\u0301.docx": docx([note(7).split("\n")[2]], image=True),
}


def registry(kb):
    return (kb.root / ".openkb/hashes.json").read_bytes()


@pytest.mark.cold
def test_one_job_and_four_give_the_same_wiki_and_report(new_base, docs, tmp_path):
    write_notes(write(docs, CONTENDERS | {"z.md": noise(INLINE_BYTES)}), 20)
    slow = SlowFile(docs / "a/report.pdf", tmp_path / "tools")
    one, four = new_base("one"), new_base("four")

    # The first file ends last: the last is large enough to be seen waiting in staging.
    add = four.start("add", docs, "--jobs", "4", "--json", env=slow.env)
    slow.wait_until_started()
    wait_for(four.staging, "later files to overtake")
    slow.finish()
    report = add.wait(expect=1).json()

    assert one.json("add", docs, "--jobs", "1", env=slow.env, expect=1) == report
    assert one.pages() == four.pages()
    assert registry(one) == registry(four)
    first = report["documents"][:8]
    assert [Path(document["path"]).parent.name for document in first] == list("abcdefgh")
    assert [document["outcome"] for document in first[4:6]] == ["skipped", "failed"]
    names = [document["name"] for document in first if document["name"]]
    assert (names[0], names[4]) == ("report", "caf\u00e9")
    assert len({name.casefold() for name in names}) == 6
    four.assert_sound()


@pytest.mark.cold
def test_one_add_and_several_in_another_order_give_the_same_wiki(new_base, docs):
    # One term has more sources than its page shows, so the choice among them is tested too.
    write(docs, {f"n{number:02d}.md": note(100 + number, TOPICS[0]) for number in range(16)})
    files = sorted(write_notes(docs, 12).iterdir())
    once, several = new_base("once"), new_base("several")
    once.run("add", docs)
    for batch in (files[2::3], files[:1], files[1::3], files[3::3]):
        several.run("add", *reversed(batch))

    assert "more documents mention it" in once.page("concepts/tidal-power")
    assert several.pages() == once.pages()
    assert registry(several) == registry(once)


@pytest.mark.parametrize("seed", [1, 2])
def test_edits_and_removals_leave_the_wiki_of_a_fresh_build(kb, new_base, docs, seed):
    chance = random.Random(seed)
    spellings = [*TOPICS, "Tidal-Power", "salt marshes", "river gauges"]
    numbers = iter(range(1000))

    def draft():
        return note(next(numbers), chance.choice(spellings), chance.choice(BODIES))

    write(docs, {f"doc-{number:02d}.md": draft() for number in range(18)})
    kb.run("add", docs)
    at_first = kb.pages()
    for turn in range(3):
        chosen = chance.sample(sorted(docs.iterdir()), 8)
        kb.run("remove", *chosen[:5])
        for path in chosen[:5]:
            path.unlink()
        write(docs, {path.name: draft() for path in chosen[5:]} | {f"new-{turn}.md": draft()})
        assert kb.json("add", docs)["counts"]["updated"] == 3

    (fresh := new_base("fresh")).run("add", docs)
    assert any(page.startswith("concepts/") for page in at_first.keys() - kb.pages().keys())
    assert kb.pages() == fresh.pages()
    assert registry(kb) == registry(fresh)
    kb.assert_sound()


def test_removing_everything_leaves_a_new_knowledge_base(kb, new_base, docs):
    write(docs, CONTENDERS)
    kb.run("add", docs, expect=1)
    assert any(page.endswith(".png") for page in kb.pages())
    assert set(outcomes(kb.json("remove", docs)).values()) == {"removed"}

    (empty := new_base("empty")).run("init")
    assert kb.pages() == empty.pages()
    assert registry(kb) == registry(empty)
    assert all((docs / name).exists() for name in CONTENDERS)


def test_changed_settings_give_the_wiki_of_a_base_that_always_had_them(kb, new_base, docs):
    settings = (
        'min_sources = 1\naliases = { "salt marsh" = "wetland" }\nblocked_terms = ["seed banks"]\n'
    )
    kb.run("add", write_notes(docs, 12))
    assert kb.has("concepts/salt-marsh")
    assert kb.has("concepts/seed-bank")
    for base in (kb, fresh := new_base("fresh")):
        base.configure(settings)
        base.run("add", docs)

    assert "Also called salt marsh." in kb.page("concepts/wetland")
    assert not kb.has("concepts/seed-bank")
    assert kb.pages() == fresh.pages()
