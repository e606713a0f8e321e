"""Web pages, without their menus and buttons."""

import codecs
import html
import re
from contextlib import suppress
from datetime import date

import html_to_markdown

from openkbd.kb.urls import normal_url
from openkbd.prepare.convert import nesting
from openkbd.text.decoding import decode
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.hidden import web
from openkbd.prepare.convert.limits import FLATTENED
from openkbd.prepare.convert.markdown import with_images
from openkbd.prepare.convert.syntax import CODE, escape_tags, letters

_FURNITURE = "nav svg button select dialog noscript [role=navigation] [role=search]"
_SHORTCUTS = "a.headerlink a.hash-link a[class*=skip]"
# A saved page may be anything, but a fetched one is wanted for its article.
_SITE = """footer body>header [role=banner] [role=contentinfo] [role=complementary]
    .sidebar #sidebar .menu #menu .nav #nav .navbar .breadcrumb .breadcrumbs .footer #footer"""
_MAIN = re.compile(r"""<(main(?=[\s>])|\w+(?=\s[^<>]*\brole=["']?main["'\s>]))""", re.IGNORECASE)
_ARTICLE = re.compile(r"<(article)(?=[\s>])", re.IGNORECASE)
_TOP_HEADING = re.compile(r"<h1[\s>]", re.IGNORECASE)
_BASE = re.compile(r"""<base\s[^<>]*href\s*=\s*["']?([^"'\s<>]+)""", re.IGNORECASE)
# A declaration that can be read as ASCII cannot be right about UTF-16.
_CHARSET = re.compile(
    rb"""<(?:meta\s[^<>]*charset|\?xml\s[^<>]*encoding)\s*=[\s"']*+(?!utf-?16|unicode)([\w-]+)""",
    re.IGNORECASE,
)
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.IGNORECASE)
_PUBLISHED = re.compile(
    r"""<meta\s(?=[^<>]*(?:published_time|datePublished|["'](?:dc\.)?date["']))"""
    r"""[^<>]*content=["']?(\d{4}-[01]\d-[0-3]\d)""",
    re.IGNORECASE,
)
_HEADING = re.compile(r"^##? (.+)", re.MULTILINE)
_CODE_OR_PAGE_LINK = re.compile(
    CODE
    + r"""| (?<!!) \[ (?P<label>(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+) \]
            \( <?\# (?:[^()\n]|\([^()\n]*+\))*+ \)""",
    re.VERBOSE | re.MULTILINE,
)
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
_HEAD = 200_000  # characters


def read(data: bytes, draft: Draft) -> str:
    charset = None if data.startswith(codecs.BOM_UTF8) else _CHARSET.search(data, 0, _HEAD)
    page = decode(data, charset[1].decode().lower() if charset else "")
    if draft.url and (base := _BASE.search(page, 0, _HEAD)):
        draft.url = normal_url(html.unescape(base[1]), draft.url) or draft.url
    markdown = (
        _article(_as_shown(page, draft, _SITE), draft) if draft.url else to_markdown(page, draft)
    )
    draft.title = _title(page, markdown)
    if published := _PUBLISHED.search(page, 0, _HEAD):
        with suppress(ValueError):
            draft.date = date.fromisoformat(published[1]).isoformat()
    return markdown


def to_markdown(page: str, draft: Draft) -> str:
    return _convert(_as_shown(page, draft), draft)


def _as_shown(page: str, draft: Draft, unwanted: str = "") -> str:
    """Return the page without what it hides, and nested no deeper than is cheap to convert."""
    tree = nesting.parse(page)
    hides = web.strip(tree, f"{_FURNITURE} {_SHORTCUTS} {unwanted}".split(), draft.warnings)
    if is_deep := nesting.flatten(tree):
        draft.warnings.append(FLATTENED)
    return (tree.html or "") if hides or is_deep else page


def _convert(page: str, draft: Draft, without: str = "") -> str:
    options = html_to_markdown.ConversionOptions(
        extract_metadata=False,
        compact_tables=True,
        escape_asterisks=True,
        # The library's own clean-up would also drop forms and the header that holds the title.
        preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
        exclude_selectors=f"{_FURNITURE} {_SHORTCUTS} {without}".split(),
        base_url=draft.url,
    )
    try:
        result = html_to_markdown.convert(page, options)
    except html_to_markdown.ConversionError:
        raise ConversionError("the page could not be read as HTML; save it again") from None
    draft.warnings += [warning.message for warning in result.warnings]
    markdown = _CODE_OR_PAGE_LINK.sub(_label, escape_tags(result.content or ""))
    return with_images(markdown, draft)


def _article(page: str, draft: Draft) -> str:
    """Convert what the page marks as its content. Its marks may be wrong, so text has a say."""
    main = _only_element(_MAIN, page)
    if main and letters(markdown := _convert(main, draft, _SITE)):  # its asides are its notes
        return markdown
    rest = _convert(page, draft, f"{_SITE} aside")
    if article := _only_element(_ARTICLE, page):
        markdown = _convert(article, draft, _SITE)
        # One that is short and untitled is a teaser for another page.
        if _TOP_HEADING.search(article) or 3 * _length(markdown) > _length(rest):
            return markdown
    return rest if letters(rest) else _convert(page, draft)


def _only_element(opening: re.Pattern[str], page: str) -> str | None:
    """Return the element that opens so, unless there is a second one outside it."""
    if (first := opening.search(page)) is None:
        return None
    depth = 0
    edges = re.compile(rf"<(/?){first[1]}(?=[\s>])", re.IGNORECASE)
    for edge in edges.finditer(page, first.start()):
        if not (depth := depth + (-1 if edge[1] else 1)):
            element = f"{page[first.start() : edge.end()]}>"
            return None if opening.search(page, edge.end()) else element
    return None


def _length(markdown: str) -> int:
    return len(letters(_LINK.sub("", markdown)))


def _label(link: re.Match[str]) -> str:
    """Anchors do not survive, so only the words stay; a permalink's "#" has none."""
    if link["label"] is None:
        return link[0]
    return link["label"] if letters(link["label"]) else ""


def _title(page: str, markdown: str) -> str:
    """The <title>, without the site's name where a heading shows which part that is."""
    found = _TITLE.search(page, 0, _HEAD)
    title = html.unescape(found[1]) if found else ""
    headings = [_LINK.sub(r"\1", heading) for heading in _HEADING.findall(markdown, 0, _HEAD)]
    shared = [text for text in headings if text.strip() in title and 3 * len(text) > len(title)]
    return max(shared, key=len, default=title)
