"""Adding a URL again updates its document, wherever it now leads."""

import pytest

from tests.crawl.sites import ALLOW, page, redirect, reply
from tests.harness import note


def lead(site, target, answer):
    site.pages |= {"/get": redirect(target), target: answer}


def add(kb, site, path="/get", **options):
    (document,) = kb.json("add", site.url + path, **options)["documents"]
    return document["outcome"], document["name"]


def downloads(kb):
    return [file.name for file in kb.raw.rglob("*") if file.is_file()]


def assert_one_document(kb, file):
    assert [document["state"] for document in kb.json("list")] == ["committed"]
    assert downloads(kb) == [file]
    assert kb.rescued() == []
    kb.assert_sound()


def test_a_new_signature_is_the_same_document(kb, site):
    for signature, (number, outcome) in enumerate([(0, "added"), (6, "updated"), (6, "skipped")]):
        lead(site, f"/f.html?sig={signature}", page(number))
        assert add(kb, site) == (outcome, "f")
        assert f"trial {number}," in kb.page("sources/f")
        assert_one_document(kb, "f.html")


@pytest.mark.parametrize("body", ["<b>Tidal power</b> turns the mill.", "<b>Salt</b> is dear."])
def test_a_new_type_is_the_same_document_with_its_notes(kb, site, body):
    site.pages["/f"] = reply("<b>Tidal power</b> turns the mill.", content_type="text/plain")
    add(kb, site, "/f")
    with (kb.wiki / "summaries/f.md").open("a") as summary:
        summary.write("\nMy own note.\n")
    site.pages["/f"] = reply(body)
    assert add(kb, site, "/f") == ("updated", "f")
    assert body.replace("<b>", "**").replace("</b>", "**") in kb.page("sources/f")
    assert "My own note." in kb.page("summaries/f")
    assert_one_document(kb, "f.html")


@pytest.mark.parametrize(
    "bad", [reply(status=500), reply(b"%PDF-1.7 cut", content_type="application/pdf")]
)
def test_a_failure_in_between_keeps_the_document(kb, site, bad):
    lead(site, "/f?sig=1", page(0))
    add(kb, site)
    lead(site, "/f?sig=2", bad)
    assert add(kb, site, expect=1)[0] == "failed"
    assert "trial 0," in kb.page("sources/f")
    kb.assert_sound()
    lead(site, "/f?sig=3", page(6))
    assert add(kb, site) == ("updated", "f")
    assert_one_document(kb, "f.html")


def test_a_download_that_never_converted_is_forgotten(kb, site):
    lead(site, "/f?sig=1", reply(b"%PDF-1.7 cut", content_type="application/pdf"))
    add(kb, site, expect=1)
    lead(site, "/f?sig=2", page(0))
    assert add(kb, site) == ("added", "f")
    assert_one_document(kb, "f.html")


def test_an_edited_download_is_rescued(kb, site):
    lead(site, "/f?sig=1", page(0))
    add(kb, site)
    next(kb.raw.rglob("f.html")).write_text("My own words")
    lead(site, "/f?sig=2", page(6))
    assert add(kb, site) == ("updated", "f")
    assert kb.rescued() == [b"My own words"]


def test_a_page_that_was_asked_for_itself_stays(kb, site):
    lead(site, "/v1", page(0))
    add(kb, site)
    add(kb, site, "/v1")
    lead(site, "/v2", page(6))
    assert add(kb, site) == ("added", "v2")
    assert "trial 0," in kb.page("sources/v1")


def test_an_address_that_was_left_behind_can_be_crawled(kb, site):
    for number, path in enumerate(["/v1", "/v2"]):
        lead(site, path, page(number))
        add(kb, site)
    site.cite(kb, one="/v1")
    assert kb.json("crawl", *ALLOW)["counts"]["added"] == 1
    assert sorted(downloads(kb)) == ["v1.html", "v2.html"]


def test_who_cites_it_by_another_address_follows_a_new_type(kb, site):
    lead(site, "/f", page(0))
    site.cite(kb, one="/get")
    kb.run("crawl", *ALLOW)
    site.pages["/f"] = reply(note(6), content_type="text/markdown")
    assert add(kb, site, "/f") == ("updated", "f")
    assert "Cited by\n\n- [[summaries/one|" in kb.page("summaries/f")
    kb.assert_sound()
