"""Where a link leads, and that backlinks say the same."""

import html
import os
import re

import pytest

from openkbd.commands.read import backlinks, read_page
from openkbd.commands.view import view_page
from openkbd.kb.layout import Layout
from openkbd.kb.wiki_files import WikiFiles
from openkbd.serve import article
from openkbd.serve.links import Addresses
from tests.harness import Base, note, write
from tests.history import succeed
from tests.samples import png

DOCUMENTS = {
    "a/guide.md": "# Boats\n\nSee [the guide](guide.md) to boats.\n",
    "b/guide.md": "# Nets\n\nSee [the other](../a/guide.md#Boats), [me](guide.md), [none](no.md).",
    "b/embeds.md": "Of nets: ![[guide#Nets]] and [it](guide.md).\n",
    "Next steps (v2).txt": "Go on to the harbour.\n",
    "cable-1.md": "---\naliases: [TCP/IP, Wire]\n---\n# Submarine cable\n\nIt lies deep.\n",
    "tidal-power.md": note(0),
    "second.md": note(6),
}
OWN = ("notes/Tide", "far/away/Tide", "far/Idea", "concepts/My term")
CASES = {
    ("notes", "[[tide]]"): "notes/Tide",
    ("far/away/deep", "[[Tide#Ebb|it]]"): "far/away/Tide",
    ("notes", "[[away/tide]]"): "far/away/Tide",
    ("notes", "[it](Idea.md)"): "far/Idea",
    ("notes", "[it](/far/Idea.md?x)"): "far/Idea",
    ("notes", "[[my term]]"): "concepts/My term",
    ("", "[[Next steps (v2)]]"): "sources/Next-steps-v2",
    ("", "![[next steps (v2).txt]]"): "sources/Next-steps-v2",
    ("notes", "[[Next-steps-v2]]"): "sources/Next-steps-v2",
    ("notes", "[[submarine cable]]"): "sources/cable-1",
    ("notes", "[[TCP/IP]]"): "sources/cable-1",
    ("notes", "[[b/guide]]"): "sources/guide-*",
    ("notes", "[[guide]]"): "sources/guide",
    ("notes", "[[tidal-power]]"): "sources/tidal-power",
    ("notes", "[[Tidal Power]]"): "concepts/tidal-power",
    ("notes", "[[summaries/tidal-power.md]]"): "summaries/tidal-power",
    ("notes", "[it](../concepts/tidal-power.md#ebb)"): "concepts/tidal-power",
    ("notes", "[[nowhere]] [[a\tb]] [it](./Idea.md) [it](Next%20steps%20(v2).txt)"): None,
    ("notes", '[it](gone.png) <a href="gone.md">it</a> [it](../../raw/second.md)'): None,
    ("notes", "[it](file:///etc/hosts) [[tidal\npower]]"): None,
    ("notes", "`[[tide]]`\n\n~~~\n[[tide]]\n~~~\n\n    [[tide]]\n\n<!-- [[tide]] -->"): None,
}
NOTES = {os.path.join(folder, f"n{n}"): text for n, (folder, text) in enumerate(CASES)}


@pytest.fixture(scope="module")
def layout(tmp_path_factory):
    kb = Base(tmp_path_factory.mktemp("notes"), None)
    succeed(kb.root, "add", write(kb.raw, DOCUMENTS))
    write(kb.wiki, {f"{page}.md": text for page, text in (dict.fromkeys(OWN, "") | NOTES).items()})
    return Layout(kb.root)


def opened(layout, page):
    """Return the addresses that the browser gives a page's links and pictures."""
    view = view_page(layout, page, 1, size=10**5, most_backlinks=0)
    text = article.render(view.text, Addresses(WikiFiles(layout), view, 10**5), view.footnotes)
    return [html.unescape(to) for to in re.findall(r'(?:href|src)="(?:/wiki/)?([^"#]*)', text)]


def linking(layout, page):
    return {entry.page[:-3] for entry in backlinks(layout, page, limit=99).pages}


def page_of(layout, pattern):
    (file,) = layout.path("wiki").glob(f"{pattern}.md")
    return f"{file.relative_to(layout.path('wiki'))}"[:-3]


def test_a_link_is_a_backlink_of_exactly_the_page_that_it_opens(layout):
    meant = {n: to and page_of(layout, to) for n, to in zip(NOTES, CASES.values(), strict=True)}
    for origin, page in meant.items():
        assert opened(layout, origin) == ([f"{page}.md".replace(" ", "%20")] if page else []), (
            origin
        )
    for page in WikiFiles(layout).pages():
        assert linking(layout, page) & NOTES.keys() == {n for n in NOTES if meant[n] == page}, page


def test_namesakes_among_documents_keep_their_own_links(layout):
    second = page_of(layout, "sources/guide-*")
    assert opened(layout, second) == ["sources/guide.md", f"{second}.md"]
    assert opened(layout, "sources/embeds") == [f"{second}.md"] * 2
    assert {second, "sources/embeds"} & linking(layout, "sources/guide") == {second}
    assert "sources/embeds" in linking(layout, second)


@pytest.mark.parametrize("name", ["Wire", "[[Submarine cable#Top|x]]", "./cable-1.md#Top"])
def test_an_agent_may_ask_for_a_page_by_any_link_to_it(layout, name):
    assert read_page(layout, name, 1, size=999, most_backlinks=0).page == "sources/cable-1.md"


def test_backlinks_follow_as_pages_come_and_go(layout):
    write(layout.path("wiki"), {"own/a.md": "[[Wire]]", "other/wire.md": ""})
    assert linking(layout, "other/wire") == {"own/a"}
    assert "own/a" not in linking(layout, "sources/cable-1")
    layout.path("wiki/other/wire.md").unlink()
    assert "own/a" in linking(layout, "sources/cable-1")


def test_a_picture_in_another_folder_is_found_by_its_name(layout):
    text = "![[plan.png|90]] ![](Plan.png#icon) ![[far/plan.png]] ![[none.png]] ![](./plan.png)"
    write(layout.path("wiki"), {"x/p.md": text, "x/art/plan.png": png(), "far/plan.png": png()})
    assert opened(layout, "x/p") == ["x/art/plan.png", "x/art/plan.png", "far/plan.png"]


def test_a_link_to_a_file_without_a_name_does_not_cost_the_index(kb):
    kb.run("init")
    layout = Layout(kb.root)
    write(kb.wiki, {"a.md": "[it](.md)"})
    backlinks(layout, "a", limit=1)
    with open(kb.state / "search.db") as index:
        write(kb.wiki, {"a.md": "[it](.md), edited"})
        backlinks(layout, "a", limit=1)
        assert os.fstat(index.fileno()).st_nlink == 1
