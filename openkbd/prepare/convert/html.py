"""Web pages, without their menus and buttons."""

import re
from contextlib import suppress
from datetime import date

import html_to_markdown
from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.kb.urls import normal_url
from openkbd.prepare.convert import nesting
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.hidden import web
from openkbd.prepare.convert.limits import FLATTENED
from openkbd.prepare.convert.markdown import with_images
from openkbd.prepare.convert.syntax import escape_tags, letters
from openkbd.text.decoding import decode
from openkbd.text.markdown import blocks

_FURNITURE = """nav svg button select dialog noscript [role=navigation] [role=search]
    a.headerlink a.hash-link a[class*=skip]"""
# A saved page may be anything, but a fetched one is wanted for its article.
_SITE = """footer body>header [role=banner] [role=contentinfo] [role=complementary]
    .sidebar #sidebar .menu #menu .nav #nav .navbar .breadcrumb .breadcrumbs .footer #footer"""
_PUBLISHED = ", ".join(
    f"meta[{key}{test} i]"
    for key in ("name", "property", "itemprop")
    for test in ("*=published_time", "*=datePublished", "=date", "='dc.date'")
)
# A declaration that can be read as ASCII cannot be right about UTF-16.
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=[\s"']*+(?!utf-?16|unicode|ucs)([\w-]+)""")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
_HEAD = 200_000  # characters


def read(data: bytes, draft: Draft) -> str:
    tree = nesting.parse(page := decode(data))
    if (charset := _charset(page, tree)) and (declared := decode(data, charset)) != page:
        tree = nesting.parse(declared)  # the guess was wrong, so start again
    _read_head(tree, draft)
    page = _as_shown(tree, draft, _SITE if draft.url else "")
    if draft.url:
        markdown = _article(page, tree, draft)
    else:
        del tree  # it takes several times the page's size
        markdown = _convert(page, draft)
    draft.title = _without_site(draft.title, markdown)
    return markdown


def to_markdown(page: str, draft: Draft) -> str:
    return _convert(_as_shown(nesting.parse(page), draft), draft)


def _charset(page: str, tree: LexborHTMLParser) -> str:
    tags = [meta.html or "" for meta in tree.css("meta[charset], meta[http-equiv=content-type i]")]
    if page.startswith("<?xml"):  # which is no part of an HTML tree
        tags.insert(0, page[: page.find(">")])
    found = (_CHARSET.search(tag.lower()) for tag in tags)
    return next((match[1] for match in found if match), "")


def _read_head(tree: LexborHTMLParser, draft: Draft) -> None:
    if title := tree.css_first("title:not(svg *)"):
        draft.title = title.text()
    if draft.url and (base := tree.css_first("base[href]")):
        draft.url = normal_url(base.attributes["href"] or "", draft.url) or draft.url
    for meta in reversed(tree.css(_PUBLISHED)):
        published = meta.attributes.get("content") or ""
        with suppress(ValueError):
            draft.metadata["date"] = date.fromisoformat(published[:10]).isoformat()


def _as_shown(tree: LexborHTMLParser, draft: Draft, unwanted: str = "") -> str:
    """Return the page without what it hides, and nested no deeper than is cheap to convert."""
    web.strip(tree, f"{_FURNITURE} {unwanted}".split(), draft.warnings)
    if nesting.flatten(tree):
        draft.warnings.append(FLATTENED)
    # Anchors do not survive, so only a link's words stay; a permalink's "#" has none.
    for link in reversed(tree.css("a[href^='#']")):
        if letters(link.text()) or link.css_first("img, code"):
            del link.attrs["href"]
        else:
            link.decompose()
    return tree.html or ""


def _convert(page: str, draft: Draft, without: str = "") -> str:
    options = html_to_markdown.ConversionOptions(
        extract_metadata=False,
        compact_tables=True,
        escape_asterisks=True,
        # The library's own clean-up would also drop forms and the header that holds the title.
        preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
        exclude_selectors=f"{_FURNITURE} {without}".split(),
        base_url=draft.url,
    )
    try:
        result = html_to_markdown.convert(page, options)
    except html_to_markdown.ConversionError:
        raise ConversionError("the page could not be read as HTML; save it again") from None
    draft.warnings += [warning.message for warning in result.warnings]
    return with_images(escape_tags(result.content or ""), draft)


def _article(page: str, tree: LexborHTMLParser, draft: Draft) -> str:
    """Convert what the page marks as its content. Its marks may be wrong, so text has a say."""
    main = _only(tree, "main, [role=main i]")
    if main and letters(markdown := _convert(main.html or "", draft, _SITE)):
        return markdown  # with its asides, which are its notes
    rest = _convert(page, draft, f"{_SITE} aside")
    if article := _only(tree, "article"):
        markdown = _convert(article.html or "", draft, _SITE)
        # One that is short and untitled is a teaser for another page.
        if article.css_first("h1") or 3 * _length(markdown) > _length(rest):
            return markdown
    return rest if letters(rest) else _convert(page, draft)


def _only(tree: LexborHTMLParser, selector: str) -> LexborNode | None:
    """Return the first such element, unless there is a second one outside it."""
    found = tree.css(selector)
    return found[0] if found and len(found[0].css(selector)) == len(found) else None


def _length(markdown: str) -> int:
    return len(letters(_LINK.sub("", markdown)))


def _without_site(title: str, markdown: str) -> str:
    """Take the site's name out of a title, where a heading shows which part that is."""
    headings = [block.text for block in blocks(markdown[:_HEAD]) if block.level in (1, 2)]
    shared = [text for text in headings if text.strip() in title and 3 * len(text) > len(title)]
    return max(shared, key=len, default=title)
