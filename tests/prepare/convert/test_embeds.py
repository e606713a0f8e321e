"""Nothing in a converted document makes a viewer fetch from the web."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from openkbd.prepare.convert import convert
from openkbd.prepare.embedded import compile_digest
from openkbd.prepare.references import references
from tests.harness import note, write
from tests.samples import WORD_PICTURE, epub, relationships, word_document

URL = "https://example.org/m.png"
LINK = f'[Map]({URL} "picture")'
VIEWER = MarkdownIt("commonmark").enable("table")


def converted(text, format="markdown"):
    return convert(text.encode(), format).markdown.strip()


def addresses(markdown):
    """Return the attributes that hold our address, as another parser and a browser read them."""
    nodes = LexborHTMLParser(VIEWER.render(markdown)).css("*")
    return {
        f"{node.tag} {name}"
        for node in nodes
        for name, value in node.attributes.items()
        if "example.org" in (value or "")
    }


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (f"![Map]({URL})", LINK),
        (f'![Map](<{URL}> "A title")', LINK),
        ("![Map](//example.org/m.png)", LINK),
        (f"![]({URL})", f'[picture]({URL} "picture")'),
        (f"![Map][m]\n\n[m]: {URL}", f"{LINK}\n\n[m]: {URL}"),
        (f"![Map][] a\n\n> [map]:\n> {URL}", f"{LINK} a\n\n> [map]:\n> {URL}"),
        (f"Wow!![Map]({URL})", f"Wow! {LINK}"),
        (f"[![Map]({URL})](https://example.org/)", f"{LINK} [↗](https://example.org/)"),
        (f'É <IMG alt="Map" width=5 src="{URL}"> b', f"É {LINK} b"),
        (f'A <video src="{URL}" controls></video> b', f"A [video]({URL}) b"),
        (f'<p><img alt="Map" src="{URL}"></p>', f'<p><a title="picture" href="{URL}">Map</a></p>'),
    ],
)
def test_a_picture_becomes_a_link(written, expected):
    assert converted(written) == expected


@pytest.mark.parametrize("around", ["A {} b", "<div>\n{}\n</div>", "> <div>\n> {}", "- a\n\n  {}"])
@pytest.mark.parametrize(
    "tag",
    [
        f'<img alt="a > b" src={URL}>',
        '<img src="ht&#116;ps://example.org/m.png">',
        f'<img srcset="{URL} 2x">',
        f'<picture><source srcset="a.png 1x,{URL} 2x"></picture>',
        f'<video poster="{URL}"></video>',
        f'<audio controls><source src="{URL}"></audio>',
        f"<iframe src='{URL}'></iframe>",
        f'<object data="{URL}"></object>',
        f'<embed src="{URL}">',
        f'<input type="image" src="{URL}">',
        f'<svg><image href="{URL}"/></svg>',
        f'<link rel="stylesheet" href="{URL}">',
        f"""<span style="background: URL('{URL}')">c</span>""",
        f'<table background="{URL}"></table>',
    ],
)
def test_every_tag_that_fetches_becomes_a_link(tag, around):
    assert addresses(converted(around.format(tag))) == {"a href"}


@pytest.mark.parametrize(
    "text",
    [
        f'> A <img\n> src="{URL}"> b',
        f"<style>@import '{URL}';</style>",
        f"> ```\n\n![Map]({URL})",
        f"`a\nb` ![Map]({URL}) `c`",
        f"| a |\n|---|\n| ![Map]({URL}) |",
        f'<div>\n`\\<img src="{URL}">`',
        f'<?a <!-- > <img src="{URL}">',
        f'<div>\n<img/src="{URL}">',
    ],
)
def test_no_spelling_escapes(text):
    assert addresses(converted(text)) == {"a href"}


@pytest.mark.parametrize(
    "text",
    [
        f"Write `![Map]({URL})` or ``<img\nsrc={URL}>``.",
        f"A\n\n    ![Map]({URL})",
        f'- ```html\n  <img src="{URL}">\n  ```',
        f"\\![Map]({URL})",
        f'A <a href="{URL}">link</a>, a <video> and vec![1].',
    ],
)
def test_code_and_links_stay_as_written(text):
    assert converted(text) == text


PIECES = ["!", "[", "]", "\\", "`", "\n", "\n\n", "> ", "- ", "    ", "a", "|", "<div>", "<b", ">"]
PIECES += [f"![a]({URL})", f"({URL})", f"<img src={URL}>", "```", '<a href="b">', "<!--", "-->"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_no_mixture_leaves_an_embed(pieces):
    assert "img src" not in addresses(converted("Text\n\n" + "".join(pieces)))


def test_every_format_gives_a_link():
    tag = f'<p><img alt="Map" src="{URL}"/></p>'
    outside = relationships(("image", URL)).replace('"/>', '" TargetMode="External"/>')
    picture = WORD_PICTURE.replace("r:embed", "r:link").replace("A dark square", "Map")
    documents = [
        ("html", tag.encode()),
        ("mail", f"Content-Type: text/html\n\n{tag}".encode()),
        ("rst", f".. image:: {URL}\n   :alt: Map\n".encode()),
        ("notebook", f'{{"cells":[{{"cell_type":"markdown","source":"![Map]({URL})"}}]}}'.encode()),
        ("office", epub(tag)),
        ("office", word_document(picture, {"word/_rels/document.xml.rels": outside})),
    ]
    assert [convert(data, format).markdown for format, data in documents] == [LINK + "\n"] * 6


def test_the_link_is_neither_prose_nor_a_citation():
    badges = f'[![Build passing]({URL})](https://example.org/ci) <img alt="Logo" src="{URL}">'
    heading, _, body = note(0).partition("\n")
    result = convert(f"{heading} {badges}\n{body}".encode(), "markdown")
    assert references(result.markdown) == ("https://example.org/ci",)
    assert compile_digest(result) == compile_digest(convert(note(0).encode(), "markdown"))


def test_no_page_of_the_wiki_embeds_it(kb, docs):
    kb.run("add", write(docs, {"a.md": f"{note(0)}\nThe mill ![Map]({URL}) is old.\n"}))
    assert LINK in kb.page("sources/a")
    assert set().union(*(addresses(p.read_text()) for p in kb.wiki.rglob("*.md"))) == {"a href"}
