"""Which document a reference means, and what its page then shows."""

from random import Random

import pytest

from openkbd.catalog.links import Linkable
from openkbd.catalog.snapshot import scratch_catalog
from openkbd.kb.stored import Content, Published, pack_spans, pack_text
from openkbd.links.documents import handles
from openkbd.prepare.citations import citations
from openkbd.wiki.source import linked_text

# By name: a path, a title and properties.
OTHERS = {
    "a-guide": ("/v/a/guide.md", "", {}),
    "b-guide": ("/v/b/Guide.md", "", {"aliases": ("Handbook",)}),
    "cafe": ("/v/c/Cafe\u0301 v1.2.md", "", {}),
    "front": ("/v/c/README.md", "", {}),
    "report": ("/v/c/report.pdf", "", {"doi": "10.1000/ABC"}),
    "rule": ("/rules/tr-0012.rst", "ISO 216 paper sizes", {"tr": "12"}),
    "queues": ("/adr/0007-use-queues.md", "", {}),
    "invoice": ("/v/b/scan.pdf", "", {"invoice no.": "70412"}),
    "chapter": ("/book/chapter-3.md", "", {}),
    "table": ("/v/b/table-2.csv", "", {}),
    "http": ("/std/rfc9110.txt", "", {}),
    "tides": ("/p/1.pdf", "Tides, Mills, and the Ordering of Sluices", {}),
    "weir": ("/p/2.pdf", "Weir: A Loosely-Coupled Café Store", {}),
    "journal": ("/p/3.pdf", "Coastal Computing", {}),
    "tips": ("/v/b/Python 3 tips.md", "Python 3 tips", {}),
    "gates": ("/v/c/RFD 4 Gates.md", "", {}),
    "bill": ("/v/c/scan.pdf", "Invoice INV-17: Lee", {"date": "", "invoice no.": "INV-17"}),
    "coding": ("/v/c/coding.md", "Using UTF-8", {}),
    "mail": ("/m/1.eml", "", {"message-id": "<one@example.org>"}),
}


def page(text, properties=None, url=""):
    """Return the source page of /v/b/doc.md, and what it cites."""
    cited, links = citations(text, properties or {}, url), scratch_catalog().links
    documents = {
        name: Linkable(path.encode(), name, handles(path.encode(), *about), ())
        for name, (path, *about) in OTHERS.items()
    }
    documents["doc"] = Linkable(b"/v/b/doc.md", "", {"file:doc", "number:tr 1"}, cited.references)
    links.update(documents, documents.get)
    content = Content("", 0, b"", pack_text(text), packed_spans=pack_spans(cited.spans))
    published = Published("doc", b"/v/b/doc.md", b"", None, content)
    return linked_text(published, links.targets("doc")), links.cites("doc")


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("é [x](guide.md) é [y](../a/guide.md)", "é [x](./b-guide.md) é [y](./a-guide.md)"),
        ("[*x*](guide.html#set-up 'tip')", '[*x*](./b-guide.md#set-up "tip")'),
        ("[x](/a/guide) [y](../c/)", "[x](./a-guide.md) [y](./front.md)"),
        ("[x](../c/Caf%C3%A9%20v1.2.md)", "[x](./cafe.md)"),
        ("[x][], [x]\n\n[x]: guide.md", "[x](./b-guide.md), [x](./b-guide.md)\n\n[x]: guide.md"),
        ("[x](report.pdf) [y](guide.pdf) [z](../c/report.md#a)", "x y [z](./report.md#a)"),
        ("[[guide]] [[a/Guide|x]]", "[guide](./b-guide.md) [x](./a-guide.md)"),
        ("[[café v1.2]] [[handbook]]", "[café v1.2](./cafe.md) [handbook](./b-guide.md)"),
        ("[[Guide#Set up]]", "[Guide > Set up](./b-guide.md#Set%20up)"),
        ("![[report.pdf#page=2]]", "![[sources/report#page=2]]"),
        ("|a|\n|-|\n|[[guide\\|x]]|", "|a|\n|-|\n|[x](./b-guide.md)|"),
        ("[[Nowhere]] [[d/guide|x]] ![[a.ogg]]", "Nowhere x a.ogg"),
        ("Look!TR 12, ADR-007.", "Look\\![TR 12](./rule.md), [ADR-007](./queues.md)."),
        ("TRs 4, 12 and 13", "TRs 4, [12](./rule.md) and 13"),
        ("INV-17, RFD 4", "[INV-17](./bill.md), [RFD 4](./gates.md)"),
        ("\\![x](guide.md) [a!](no)[b](guide.md)", "\\![x](./b-guide.md) a\\![b](./b-guide.md)"),
        ("[[1984. A year]]\n- [# a](no) [# b](no)", "1984\\. A year\n- \\# a # b"),
        ("[7](no). Next [<](no)b>", "7\\. Next \\<b>"),
        ("[[__init__]] [[guide|a*b* <i>]]", "\\_\\_init\\_\\_ [a\\*b\\* \\<i>](./b-guide.md)"),
        ("[[1]](guide.md) [[2]](no.md)", "[\\[1\\]](./b-guide.md) \\[2\\]"),
        ("US$5 [x](guide.md) US$6 ![[no|200]]", "US$5 [x](./b-guide.md) US$6 no"),
        ("[^TR-12]\n\n[^TR-12]: TR 12", "[^TR-12]\n\n[^TR-12]: [TR 12](./rule.md)"),
        ("# References\n\nSee also TR 12 here", "# References\n\nSee also [TR 12](./rule.md) here"),
        (
            "# References\n- Tides, mills, and the ordering of sluices\n  - Not read",
            "# References\n- [Tides, mills, and the ordering of sluices](./tides.md)\n  - Not read",
        ),
        ("invoice no. 70412", "[invoice no. 70412](./invoice.md)"),
        ("RFC 9110 (doi:10.1000/abc).", "[RFC 9110](./http.md) (doi:[10.1000/abc](./report.md))."),
        ("[x](https://tr.example/tr-12/)", '[x](./rule.md "https://tr.example/tr-12/")'),
        (
            "# References\n\n1. A. Ebb, Tides, mills and the ordering of sluices, JCC, 1978.",
            "# References\n\n1. A. [Ebb, Tides, mills and the ordering of sluices, JCC, 1978]"
            "(./tides.md).",
        ),
        (
            '[4] EBB. "Weir: a loosely coupled ca-\nfe store," *Coastal Computing*.',
            '[4] EBB. "[Weir: a loosely coupled ca-\nfe store](./weir.md)," *Coastal Computing*.',
        ),
    ],
)
def test_a_link_leads_to_its_page_or_is_no_link(written, shown):
    assert page(written)[0] == shown


@pytest.mark.parametrize(
    "text",
    [
        "`[x](guide.md)` `TR 12` $f[i](guide.md)$\n\n    a[i](guide.md)\n\n```\n[[guide]]\n```",
        "TR 12.5, TR 120, STR-12x, tr 12, Table 2, Chapter 3, and this very TR 1",
        "[x](#top) [[#Top]] [y](https://example.org/tr-12) https://example.org/?TR12",
        "Python 3 reads UTF-8 and ISO 216 [[1]](https://example.org/a) [x](www.example.org)",
        "if [[ -f x ]] then [[1, 2]] or [[1,2],[3,4]] [[guide|a]b]]",
        "Tides, mills, and the ordering of sluices are this paper's subject.",
    ],
)
def test_what_only_looks_like_a_reference_stays_as_it_is(text):
    assert page(text) == (text, [])


def test_headers_and_headings_cite_without_a_link():
    header = {"tr": "1", "replaces": "12", "room": "7", "up": "[[guide]]"}
    header |= {"references": "<zero@example.org> <one@example.org>"}
    assert page("# On ADR 7", header) == ("# On ADR 7", ["b-guide", "mail", "queues", "rule"])


def test_the_definition_of_a_link_stays_whole():
    text = "[TR 12]\n\n[TR 12]: https://example.org/a 'On TR 12'"
    assert page(text) == (text, ["rule"])


def test_a_long_line_of_signs_is_read_once():
    assert citations("* " * 200_000 + "x", {}) == ((), [])  # or else it would take hours


def test_a_download_links_from_its_address():
    assert page("[x](guide.md#a)", url="https://a.org/b/c")[0] == "[x](https://a.org/b/guide.md#a)"


@pytest.mark.parametrize("seed", range(20))
def test_the_order_of_arrival_leaves_no_trace(seed):
    chance, documents, catalog = Random(seed), {}, scratch_catalog()

    def path():
        return "/".join([*chance.choices("ab", k=chance.randrange(4)), chance.choice("xy")])

    for _ in range(25):
        changes = {}
        for name in map(str, chance.sample(range(120), 8)):
            file = f"/{path()}.md".encode()
            cited = tuple(sorted({f"{chance.choice(['note', 'path'])}:{path()}" for _ in "123"}))
            new = Linkable(file, chance.choice("LM"), handles(file, "", {}), cited)
            changes[name] = chance.choice([new, new, new, None])
        documents = {name: new for name, new in (documents | changes).items() if new}
        before = {name: shown(catalog.links, name) for name in documents}
        sources, summaries = catalog.links.update(changes, documents.get)
        for name in documents.keys() - changes.keys():
            source, summary = shown(catalog.links, name)
            assert name in sources or source == before[name][0]
            assert name in summaries or summary == before[name][1]

    (fresh := scratch_catalog()).links.update(documents, documents.get)
    assert any(map(fresh.links.times_cited, documents))
    assert all(catalog.checksum(table) == fresh.checksum(table) for table in fresh.tables())


def shown(links, name):
    lists = [[(n, links.label(n)) for n in find(name)] for find in (links.cites, links.cited_by)]
    assert links.times_cited(name) == len(lists[1])
    return links.targets(name), lists


def test_a_title_that_is_a_link_already_is_cited_and_keeps_its_link():
    text = "[1] Ebb. [Tides, mills, and the ordering of sluices](https://a.org/1). 1978."
    assert page(text) == (text, ["tides"])
