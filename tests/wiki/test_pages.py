import json
import re
import shutil

from openkbd.catalog.term_index import SHOWN_SOURCES
from tests import people
from tests.containers import zipped
from tests.harness import note, without_warnings, write
from tests.history import succeed


def test_a_term_page_leads_with_a_definition_and_attributes_bounded_evidence(kb, docs):
    definition = "Tidal power is a form of energy that comes from the tides."
    write(docs, {f"n{n:02d}.md": note(n, "tidal power") for n in range(SHOWN_SOURCES + 2)})
    write(docs, {"a.md": note(20, "tidal power").replace("\n\n", f"\n\n{definition} ")})
    kb.run("add", write(docs, {"z.md": note(1, "salt marsh")}))

    _, front, body = kb.page("concepts/tidal-power").split("---\n")
    assert f"\n> {definition}\n>\n> — [[summaries/a|Notes on tidal power]]\n" in body
    assert body.count(definition) == 1
    assert "\n3 more documents mention it.\n" in body
    cited = re.findall(r"^\*\*\[\[(.+?)\|.*\n\n- (.+)", body, re.M)
    assert len(cited) == SHOWN_SOURCES
    assert cited == sorted(cited)
    assert f"sources: {json.dumps([f'{page}.md' for page, _ in cited])}\n" in front
    for page, quote in cited:
        assert quote in kb.page(page.replace("summaries/", "sources/"))

    assert not kb.has("concepts/salt-marsh")
    assert "\n- salt marsh\n" in kb.page("summaries/z")


def test_a_table_is_evidence_but_describes_nothing(kb, docs):
    table = "Port,Country\n" + "Bergen,Norway\n" * 5
    write(docs, {"list-of-ports.csv": table, "a.md": "The ferry sails to Norway every day."})
    kb.run("add", docs)

    page = kb.page("entities/norway")
    assert 'description: "Mentioned in “List of Ports” and 1 other document."' in page
    assert "\n- The ferry sails to Norway every day.\n" in page
    assert "|List of Ports]]**\n\n- Bergen; Norway\n" in page


def test_a_summary_has_properties_and_an_original_that_a_move_and_a_salvage_keep(kb, docs):
    header = "---\ntitle: Tides\ndate: 2021-03-04\nauthors: [Ann Lee, Bo Chan]\ntags: [sea, a b]\n"
    text = f"{header}status: Final\npublish: true\n---\n{note(0)}"
    write(kb.raw, {"box.zip": zipped({"in/b.md": note(1)})})
    succeed(kb.root, "add", kb.raw, write(docs, {"my (1).md": text}))
    _, front, body = kb.page("summaries/my-1").split("---\n")
    assert front.endswith(
        'title: "Tides"\ndate: "2021-03-04"\nauthors: ["Ann Lee", "Bo Chan"]\n'
        'tags: ["sea", "a-b"]\nstatus: "Final"\n'
    )
    assert "# Tides\n\n*2021-03-04 · Ann Lee, Bo Chan*\n" in body
    assert f"\nOriginal: [my (1).md]({(docs / 'my (1).md').as_uri()})\n" in body
    assert "\nOriginal: [box.zip!/in/b.md](../../raw/box.zip)\n" in kb.page("summaries/b")

    page = kb.wiki / "summaries/my-1.md"
    page.write_bytes(people.tag(page.read_bytes(), b"mine"))
    (docs / "my (1).md").rename(kb.raw / "moved.md")
    succeed(kb.root, "add", kb.raw)
    assert "\nOriginal: [moved.md](../../raw/moved.md)\n" in page.read_text()
    assert 'tags: ["sea", "a-b", "mine"]\n' in page.read_text()
    assert kb.rescued() == []

    before = kb.pages()
    for folder in (kb.state, kb.root / ".openkb", kb.raw):
        shutil.rmtree(folder)
    succeed(kb.root, "recover", "--salvage")
    assert without_warnings(kb.pages()) == without_warnings(before)
    shown = json.loads(succeed(kb.root, "show", "my-1", "--json"))
    assert (shown["tags"], shown["properties"]) == (["sea", "a-b"], {"status": "Final"})
    succeed(kb.root, "remove", "my-1")
    assert page.read_text() == '---\ntags: ["mine"]\n---\n\n'
