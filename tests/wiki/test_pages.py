import json
import re

from openkbd.catalog.term_index import SHOWN_SOURCES
from tests.harness import note, write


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
    assert 'description: "The ferry sails to Norway every day."' in page
    assert "|List of Ports]]**\n\n- Bergen; Norway\n" in page
