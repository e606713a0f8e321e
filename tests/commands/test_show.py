"""Links between documents, on their pages and in `show`."""

import shutil

import openkbd
from openkbd.wiki.pages import MOST_CITERS
from tests.containers import letter, zipped
from tests.harness import note, without_warnings, write


def test_a_link_follows_its_target_as_that_comes_moves_and_goes(kb, docs, new_base):
    write(docs, {"a.md": f"{note(0)}\nSee [the guide](how/guide.md), [[Guide]] and TR 7.\n"})
    kb.run("add", docs)
    alone = kb.pages()
    assert "See the guide, Guide and TR 7." in kb.page("sources/a")

    kb.run("add", write(docs, {"how/guide.md": note(1), "tr-007.md": note(2)}))
    linked = "[the guide](./guide.md), [Guide](./guide.md) and [TR 7](./tr-007.md)"
    assert linked in kb.page("sources/a")
    assert "## Cites\n\n- [[summaries/guide|Notes on crop rotation]]\n" in kb.page("summaries/a")
    assert "## Cited by\n\n- [[summaries/a|Notes on tidal power]]\n" in kb.page("summaries/guide")

    (docs / "how").rename(docs / "why")
    kb.run("add", docs)
    assert "See the guide, [Guide](./guide.md)" in kb.page("sources/a")
    (fresh := new_base("fresh")).run("add", docs)
    assert kb.pages() == fresh.pages()
    kb.assert_sound()

    shutil.rmtree(fresh.state)
    docs.rename(away := docs.with_name("away"))
    fresh.run("recover", "--salvage")
    assert without_warnings(fresh.pages()) == without_warnings(kb.pages())
    away.rename(docs)

    kb.run("remove", "guide", "tr-007")
    assert kb.pages() == alone


def test_a_much_cited_document_has_a_short_page_and_show_lists_all(kb, docs):
    citers = {f"c{n:03d}.md": f"Remark {n} is on [[hub]].\n" for n in range(MOST_CITERS + 3)}
    kb.run("add", write(docs, {"Hub.md": f"---\ndate: 2021-03-04\n---\n{note(0)}", **citers}))
    assert kb.page("summaries/Hub").count("[[summaries/") == MOST_CITERS
    assert "- and 3 more" in kb.page("summaries/Hub")
    assert "|Notes on tidal power (2021-03-04)]]" in kb.page("summaries/c000")

    shown = kb.json("show", docs / "Hub.md")
    expected = {"kind": "document", "name": "Hub", "page": "summaries/Hub.md", "date": "2021-03-04"}
    expected |= {"cites": [], "cited_by": [file[:-3] for file in citers], "authors": []}
    assert expected.items() <= shown.items()
    (kb.state / "catalog.db").unlink()
    assert openkbd.open(kb.root).show("sources/Hub.md") == shown
    assert "Cites  Hub" in kb.run("show", "c001").stdout
    assert "did you mean Hub?" in kb.run("show", "Hubb", expect=1).stderr


def test_an_attachment_cites_its_message_wherever_that_moves(kb, docs):
    attached = {"Nets & ropes.md": b"Buy both.", "b.zip": zipped({"2021-03-04.md": "Rain."})}
    kb.run("add", write(docs, {"mail.eml": letter(1, "See these.", attached)}))
    (docs / "old").mkdir()
    (docs / "mail.eml").rename(docs / "old/first.eml")
    kb.run("add", docs)
    assert "## Cites\n\n- [[summaries/mail|" in kb.page("summaries/Nets-ropes")
    citers = "[[summaries/2021-03-04|2021-03-04]]\n- [[summaries/Nets-ropes|Nets & ropes]]"
    assert f"## Cited by\n\n- {citers}" in kb.page("summaries/mail")
