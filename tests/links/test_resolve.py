"""Where a link leads, and that backlinks say the same."""

import os

import pytest

from openkbd.commands.read import backlinks, view_page
from openkbd.kb.layout import Layout
from openkbd.links.resolve import resolve
from openkbd.text.markdown import links
from tests.harness import write

PAGES = {"notes/tide", "sources/tide", "sources/Next-steps", "concepts/tide", "concepts/salt-pan"}
CASES = [
    ("notes/a", "[[tide]]", "notes/tide"),
    ("b", "[[tide#Ebb|it]]", "sources/tide"),
    ("c", "[[concepts/tide.md]]", "concepts/tide"),
    ("d", "[[Salt Pan]]", "concepts/salt-pan"),
    ("notes/e", "[it](../concepts/tide.md#ebb)", "concepts/tide"),
    ("sources/f", "[it](guide/Next%20steps.html?x)", "sources/Next-steps"),
    ("sources/g", "[it](tide.png)", None),
    ("notes/h", "[it](Next%20steps.html) [[nowhere]] [[a\tb]]", None),
    ("j", "[[salt\npan]]", None),
    ("i", "`[[tide]]`\n\n~~~\n[[tide]]\n~~~\n\n    [[tide]]\n\n<!-- [[tide]] -->", None),
]


@pytest.mark.parametrize(("origin", "text", "page"), CASES)
def test_a_link_leads_to_the_nearest_page_of_its_name(origin, text, page):
    found = {resolve(link, origin, PAGES.__contains__) for link in links(text)}
    assert found - {None} == {page} - {None}


def test_backlinks_agree_with_where_links_open_as_pages_come_and_go(kb):
    kb.run("init")
    write(kb.wiki, {f"{page}.md": "Text." for page in PAGES})
    write(kb.wiki, {f"{origin}.md": text for origin, text, _ in CASES})
    layout = Layout(kb.root)

    def linking(page):
        return {entry.page for entry in backlinks(layout, page, limit=20).pages}

    for page in PAGES:
        assert linking(page) == {f"{origin}.md" for origin, _, meant in CASES if meant == page}
    (kb.wiki / "notes/tide.md").unlink()
    assert linking("sources/tide") == {"notes/a.md", "b.md"}
    view = view_page(layout, "notes/a", 1, size=100, most_backlinks=0)
    assert list(view.linked) == ["sources/tide"]


def test_a_link_without_a_path_stays_on_its_page():
    (link,) = links("[it](?sort=name)")
    assert resolve(link, "sources/a", lambda page: True) == "sources/a"


def test_a_link_to_a_file_without_a_name_does_not_cost_the_index(kb):
    kb.run("init")
    layout = Layout(kb.root)
    write(kb.wiki, {"a.md": "[it](.md)"})
    backlinks(layout, "a", limit=1)
    with open(kb.state / "search.db") as index:
        write(kb.wiki, {"a.md": "[it](.md), edited"})
        backlinks(layout, "a", limit=1)
        assert os.fstat(index.fileno()).st_nlink == 1
