"""Asking, following quotes to their places, and choosing documents, in a real browser."""

import os

import pytest
from markdown_it import MarkdownIt

from openkbd.serve.extensions import extensions
from openkbd.serve.reading import PART_SIZE
from openkbd.text.locate import letters, locate
from tests.harness import write
from tests.samples import text_pdf
from tests.serve.site import Site

IS_IN_SIGHT = "(box => box.top > 0 && box.bottom < innerHeight)(quote.getBoundingClientRect())"


def test_a_question_on_the_home_page_leads_to_its_sentence_and_the_pdf(browser, site):
    browser.open(site.address)
    assert "This wiki is made from" in browser.text("article")
    assert "added" in browser.text("#recent")
    browser.fill(".ask input", "Where do puffins nest?")
    browser.submit(".ask button")
    assert browser.text("#answer > p:first-child") == "Puffins nest in burrows."
    browser.click("#answer a")
    assert browser.texts("mark") == ["Puffins nest in burrows"]
    assert browser.value("original.href") == f"{site.address}/original/birds#page=2"


def test_a_quote_on_a_terms_page_opens_in_its_source(browser, site):
    browser.open(f"{site.address}/wiki/concepts/salt-marsh.md")
    assert browser.texts("#timeline b") == ["1999", "2005", "2010"]
    quote = browser.text("article li:has(.source)").partition(".")[0]
    browser.click("article a.source")
    assert (browser.text("mark"), browser.text(".kind")) == (quote, "source")


def test_a_hit_opens_in_any_part_where_a_table_goes_on(browser, kb):
    rows = [f"| row {n} | {'dry ' * 50}|\n" for n in range(PART_SIZE // 200)]
    rows.insert(-40, "| The **last** eel | is [here][ref] in 10<sup>5</sup> ~~old~~ traps |\n")
    text = "[ref]: https://example.org/\n\n| Name | Place |\n|---|---|\n" + "".join(rows)
    kb.run("init")
    write(kb.wiki, {"table.md": text})
    site = Site(kb)
    browser.open(f"{site.address}/search?q=eel+traps&token={site.token}")
    browser.click(".hit a")
    assert "The last eel is here in 10" in browser.text("mark")
    assert browser.value(IS_IN_SIGHT)
    assert (browser.texts("article th"), browser.text(".pager span")) == (
        ["Name", "Place"],
        "Part 2 of 2",
    )
    browser.click(".pager a")
    assert (browser.texts("mark"), browser.text(".pager span")) == ([], "Part 1 of 2")


def test_a_snippet_that_the_page_has_only_in_pieces_opens_at_the_matched_word(browser, site):
    browser.open(f"{site.address}/search?q=puffins")
    assert "core=Puffins" in browser.value("document.querySelector('.hit a').href")
    page = f"{site.address}/wiki/sources/birds.md?core=Puffins&quote="
    for quote, marked in (
        ("Puffins+nest+in+burrows", "Puffins nest in burrows"),
        ("Gulls+eat+nearly+anything,+and+some+more+than+that.+Puffins", "Puffins"),
    ):
        browser.open(page + quote)
        assert browser.texts("mark") == [marked]


def test_a_quote_is_told_from_an_earlier_sentence_that_is_much_the_same():
    first = "Give the name of the boat or its number. " + "Dry. " * 40 + "Then wait for the tide. "
    text = letters(first + "Dry. " * 40 + "Give the name of the boat or its number[1]. Then wait.")
    match = locate(letters("Give the name of the boat or its number. Then wait."), text)
    assert match.start > len(letters(first))


def test_neighbours_are_joined_by_lines_and_a_phones_table_has_one_row_of_heads(browser, site):
    browser.open(f"{site.address}/wiki/concepts/salt-marsh.md")
    assert browser.value("document.querySelector('#neighbours .line').getBBox().width")
    browser.imitate(390, "light")
    browser.open(f"{site.address}/documents")
    assert browser.value("new Set([...documents.rows[0].cells].map(e => e.offsetTop)).size") == 1


def test_a_long_documents_details_are_one_tap_away_on_a_phone(browser, site):
    link = "document.querySelector('.about .narrow')"
    browser.open(f"{site.address}/wiki/sources/manual.md")
    assert browser.value(f"{link}.offsetHeight") == 0
    browser.imitate(390, "light")
    assert browser.value(f"{link}.offsetHeight")
    assert browser.value(f"{link}.click(); details.getBoundingClientRect().top < innerHeight")


def test_highlights_that_never_close_cost_a_step_each(monkeypatch):
    markdown, steps = MarkdownIt().use(extensions), []
    skip = markdown.inline.skipToken
    monkeypatch.setattr(markdown.inline, "skipToken", lambda state: steps.append(skip(state)))
    assert markdown.renderInline("==a " * 500 + "==b==").endswith("==a <mark>b</mark>")
    assert len(steps) < 1000


@pytest.mark.parametrize(
    "path", [".md", "concepts/", "concepts/.md", "%00.md", "x" * 5000], ids=len
)
def test_an_odd_address_gets_a_clear_page(site, path):
    reply = site.get(f"/wiki/{path}")
    assert (reply.status, "No such page" in reply.text) == (404, True)


def test_a_document_shows_its_fields_contents_and_links(browser, site):
    browser.open(f"{site.address}/wiki/sources/1999.md")
    assert "Date 1999-03-04 By Ann Lee Tags lease" in browser.text("#fields :is(dt, dd)")
    browser.click("#cites a")
    browser.click(".about a")
    assert browser.texts("#cited-by a") == ["Letter 1999 on salt marsh"]
    browser.click("#fields a")
    assert browser.text("#total") == "1"


def test_footnotes_callouts_tasks_and_anchors(browser, site):
    browser.open(f"{site.address}/wiki/explorations/noted.md")
    assert browser.text("article > p").startswith(
        "A claim.[a] A class [^b-z], this very == one, there"
    )
    assert (browser.text(".alarming .title"), browser.text(".callout em")) == (
        "Mind the step",
        "steep",
    )
    assert (browser.text("article li"), browser.text("article mark")) == (
        "☒ done",
        "this very == one",
    )
    for link, target in (("sup a", "Its proof"), ("a[href*=old]", "")):
        browser.value(f"document.querySelector('article {link}').click()")
        assert target in browser.texts(":target")[0]
    browser.click("header a[href='/pages/']")
    assert "Noted" in browser.texts(".pages a")
    assert not browser.texts(".pages :is(.summary, .source, .concept)")


def test_the_table_sorts_filters_and_counts_and_its_address_holds_the_choice(browser, site):
    def dates():
        return [date[:4] for date in browser.texts("td.by-date")]

    browser.open(f"{site.address}/documents")
    assert browser.text("#facet-author li") == "Ann Lee 2 Bo Ek 1"
    browser.click("#facet-under a[title$=letters]")
    browser.click("th.by-date a")
    browser.click("th.by-date a")
    assert dates() == ["2010", "2005", "1999"]
    browser.click("#facet-tag a[title=lease]")
    browser.fill("input[name=since]", "2000")
    browser.submit("#filters button")
    browser.open(browser.value("location.href"))
    assert (dates(), browser.text("#facet-author li")) == (["2005"], "Bo Ek 1")
    browser.click("#chosen a")
    assert dates() == ["2005", "1999"]
    for path, name in (("?format=PDF", "birds.pdf"), ("/failed", "empty <i>.md")):
        browser.open(f"{site.address}/documents{path}")
        assert (name in browser.text("td.by-title"), browser.text("#total")) == (True, "1")
    browser.open(f"{site.address}/documents?since=soon")
    assert "no clear date" in browser.text(".alert")
    assert browser.value("document.querySelector('[name=since]').value") == "soon"
    assert "Part 9" not in site.get("/documents?part=9").text


@pytest.mark.parametrize(
    ("name", "kind", "start"),
    [("birds", "application/pdf", "%PDF"), ("page", "application/octet-stream", "<h1>Boxed")],
)
def test_an_original_is_served_but_never_as_active_content(site, name, kind, start):
    reply = site.get(f"/original/{name}")
    assert (reply.headers.get_content_type(), reply.text[: len(start)]) == (kind, start)
    assert reply.headers["Content-Disposition"].startswith("inline") == ("pdf" in kind)
    assert site.get_without_token(f"/original/{name}").status == 401


def test_only_the_bytes_that_were_read_are_served_and_a_page_says_that_it_is_stale(kb, docs):
    kb.run("add", write(docs, {"a.pdf": text_pdf(["A walrus sleeps."])}))
    site, file = Site(kb), docs / "a.pdf"
    os.utime(file, (0, 0))
    assert site.get("/original/a").status == 200
    file.unlink()
    assert "original file is missing" in site.get("/wiki/sources/a.md").text
    file.symlink_to(write(docs, {"key": "a secret"}) / "key")
    assert "may be stale" in site.get("/wiki/summaries/a.md").text
    for name in ("a", "key", "..%2Fkey", "%00"):
        reply = site.get(f"/original/{name}")
        assert (reply.status, "secret" in reply.text) == (404, False)
