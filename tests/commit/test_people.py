"""What people write in the wiki is never lost."""

import re
import shutil

import pytest
import yaml

from tests.harness import note, wait_for, write

TOPIC = "concepts/tidal-power"


@pytest.fixture
def built(kb, docs):
    kb.run("add", write(docs, {"a.md": note(0), "b.md": note(6)}))
    return kb


def edit(kb, page, change):
    write(kb.wiki, {f"{page}.md": change(kb.page(page))})


def front_matter(text):
    return yaml.safe_load(text.split("---\n")[1])


def test_notes_keys_and_own_pages_outlive_updates_and_removal(built, docs):
    def annotate(text):
        text = text.replace("---\n", "---\ntags:\n  - sea\n# why\nrating: 5\n", 1)
        return text.replace("<!-- openkbd:begin", "Above.\n\n<!-- openkbd:begin") + "\nBelow.\n"

    annotated = (TOPIC, "summaries/a")
    for page in annotated:
        edit(built, page, annotate)
    for page in ("index", "sources/a"):
        edit(built, page, lambda text: text + "See [[my plan]].\n")
    own = {"concepts/my plan.md": b"Mine \xff\r\n", "concepts/crop-rotation.md": b"My view.\n"}
    write(built.wiki, own)

    built.run("add", write(docs, {"a.md": note(12), "c.md": note(1), "d.md": note(7)}))
    for page in annotated:
        text = built.page(page)
        assert "14 years" in text
        assert front_matter(text)["tags"] == ["sea"]
        assert re.search(r"\nAbove\.\n\n<!-- openkbd:begin.*end -->\n\nBelow\.\n\Z", text, re.S)
    assert "My view.\n\n<!-- openkbd:begin" in built.page("concepts/crop-rotation")
    built.assert_sound()

    built.run("remove", docs)
    for page in annotated:
        kept = "---\ntags:\n  - sea\n# why\nrating: 5\n---\n\nAbove.\n\n\nBelow.\n"
        assert built.page(page) == kept
    assert built.page("sources/a") == "See [[my plan]].\n"
    assert built.page("index").endswith("## Explorations\nSee [[my plan]].\n")
    assert {name: (built.wiki / name).read_bytes() for name in own} == own
    assert not built.has("summaries/b")
    assert built.rescued() == []
    built.assert_sound()


def test_an_editors_reformatting_is_not_an_edit(built, docs):
    def as_obsidian_saves(text):
        _, _, body = text.split("---\n", 2)
        values = front_matter(text) | {"aliases": ["tides"]}
        return f"---\n{yaml.safe_dump(values, width=40)}---\n{body}"

    edit(built, TOPIC, as_obsidian_saves)
    assert "sources:\n- summaries/a.md\n" in built.page(TOPIC)
    edit(built, "summaries/a", lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    built.assert_sound()

    report = built.json("add", write(docs, {"a.md": note(12), "c.md": note(18)}))
    assert (report["notices"], built.rescued()) == ([], [])
    text = built.page(TOPIC)
    assert '\nsources: ["summaries/a.md", "summaries/b.md", "summaries/c.md"]\n' in text
    assert front_matter(text)["aliases"] == ["tides"]
    assert built.page("summaries/a").count("type: ") == 2  # type and doc_type, once each


def test_edits_to_the_generated_part_are_rescued_and_reported(built, docs):
    edit(built, TOPIC, lambda text: text.replace("# Tidal power", "# Tidal power\n\nI disagree."))
    edit(built, "summaries/a", lambda text: text.replace('description: "', 'description: "Mine. '))
    edit(built, "sources/b", lambda text: text.replace("<!-- openkbd:end -->", "No marker now."))
    edited = [f"{page}.md" for page in (TOPIC, "summaries/a", "sources/b")]
    originals = [(built.wiki / file).read_bytes() for file in edited]
    problems = built.json("verify", expect=1)["problems"]
    assert sorted(problem.split()[0] for problem in problems) == sorted(f"wiki/{f}" for f in edited)

    messages = built.run("add", write(docs, {"a.md": note(12)})).stderr
    messages += built.run("remove", "b").stderr

    assert sorted(built.rescued()) == sorted(originals)
    for file, original in zip(edited, originals, strict=True):
        copy = re.search(rf"wiki/{file} was saved as (\S+)", messages)[1]
        assert (built.root / copy).read_bytes() == original
    built.assert_sound()


def test_a_deleted_page_comes_back_when_it_is_next_rendered(built, docs):
    (built.wiki / f"{TOPIC}.md").unlink()
    assert f"wiki/{TOPIC}.md is missing" in built.run("verify", expect=1).stdout
    built.run("add", write(docs, {"c.md": note(12)}))
    assert built.has(TOPIC)
    built.assert_sound()


def test_a_deleted_wiki_comes_back_with_the_next_command_or_under_the_daemon(built, docs):
    def pages():
        return {page: data for page, data in built.pages().items() if page != "AGENTS.md"}

    before = pages()
    shutil.rmtree(built.wiki)
    assert "every page is rendered again" in built.run("add", docs).stderr
    assert pages() == before

    built.watch(docs)
    built.wiki.rename(built.root / "old")
    wait_for(lambda: built.has("index") and pages() == before, "the wiki")
    assert built.run("rebuild").stdout == "Done: every page rendered.\n"
    built.assert_sound()
