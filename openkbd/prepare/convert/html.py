"""Web pages, without their menus and buttons."""

import html
import re

import html_to_markdown
from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.kb.urls import normal_url
from openkbd.prepare.convert import (
    emphasis,
    forms,
    formulas,
    layout_tables,
    linked_styles,
    nesting,
    numbering,
    standins,
    styles,
)
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.hidden import web
from openkbd.prepare.convert.limits import FLATTENED
from openkbd.prepare.convert.markdown import with_images
from openkbd.prepare.convert.standins import Standins
from openkbd.prepare.convert.syntax import SWALLOWED, escape_signs, escape_tags, letters
from openkbd.prepare.metadata.files import gather, page_title
from openkbd.text.decoding import decode
from openkbd.text.markdown import blocks

_FURNITURE = """nav svg button select dialog noscript [role=navigation] [role=search]
    a.headerlink a.hash-link a[class*=skip]"""
# A saved page may be anything, but a fetched one is wanted for its article.
_SITE = """footer body>header [role=banner] [role=contentinfo] [role=complementary]
    .sidebar #sidebar .menu #menu .nav #nav .navbar .breadcrumb .breadcrumbs .footer #footer"""
_NAMING = ("name", "property", "itemprop")  # attributes of a <meta>
# A declaration that can be read as ASCII cannot be right about UTF-16.
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=[\s"']*+(?!utf-?16|unicode|ucs)([\w-]+)""")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
_SWALLOWED = re.compile(SWALLOWED.format(more=""), re.VERBOSE)
# Code, or a text in which something may need an escape. The parser has escaped any "<" in text.
_TEXT = re.compile(
    r"""<(?P<code>pre|code|kbd|samp|tt|script|style|xmp)\b.*?(?:</(?P=code)(?=>)|\Z)
      | <(?P<end>/(?:nobr|big|\w++[-:][\w-]++)>)\s++(?=<)  # the library drops this space
      | >(?P<text>(?:[^<_`~\\&\]^$!]++|&(?:nbsp|lt|gt);|!(?!<))*+[^<]++)""",
    re.VERBOSE | re.DOTALL,
)
# What would make a picture of the link after it, or a link of a bracket.
_JOINING = re.compile(r"(?:!|(\]))(?:</?(?:span|font|u|small)\b[^<>]*+>){0,9}+(?(1)\(|<a )")
_HEAD = 200_000  # characters
_SHELL = 200  # characters, under which a page is only the frame for what its scripts write


def read(data: bytes, draft: Draft) -> str:
    doubts: list[str] = []
    tree = nesting.parse(page := decode(data, warn=doubts.append))
    if not (charset := _charset(page, tree)):
        draft.warnings += doubts
    elif (declared := draft.decode(data, charset)) != page:
        tree = nesting.parse(declared)  # the guess was wrong, so start again
    _read_head(tree, draft)
    awaits_script = bool(tree.css_first("script[src]") and tree.css_first("div[id]:empty"))
    converter = _Converter(draft)
    converter.prepare(tree, _SITE if draft.url else "")
    if draft.url:
        markdown = _article(tree, converter)
    else:
        page = tree.html or ""
        del tree  # it takes several times the page's size
        markdown = converter.convert(page)
    if awaits_script and len(markdown) < _SHELL:
        draft.warnings.append("scripts may add most of this page; save it from a browser instead")
    draft.title = _without_site(draft.title, markdown)
    return markdown


def to_markdown(page: str, draft: Draft) -> str:
    converter = _Converter(draft)
    converter.prepare(tree := nesting.parse(page))
    return converter.convert(tree.html or "")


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
    metas = (meta.attributes for meta in tree.css("meta[content]"))
    pairs = ((meta.get(key), meta["content"]) for meta in metas for key in _NAMING)
    draft.stated.file = gather(pairs)
    draft.title = page_title(draft.title, draft.stated.file)


class _Converter:
    """The library knows little of what a page means, so that is put in before and after it."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._standins = Standins()
        self._latex: re.Pattern[str] | None = None

    def prepare(self, tree: LexborHTMLParser, unwanted: str = "") -> None:
        """Leave what the page shows, nested no deeper than is cheap to convert."""
        warnings, linked = self._draft.warnings, linked_styles.read(tree, self._draft)
        # These two come first, since a page hides a formula's source and a box that it restyles.
        formulas.take(tree, self._standins, warnings)
        forms.show_ticks(tree)
        self._latex = formulas.delimiters(tree)
        web.strip(tree, f"{_FURNITURE} {unwanted}".split(), warnings, linked)
        forms.show_signs(tree, linked)
        forms.show_questions(tree)
        forms.show_values(tree)
        if any(letters(text.text()) for text in tree.css("svg text")):
            warnings.append("the text in drawings was left out")
        if tree.css_first("iframe[srcdoc]:not([srcdoc=''])"):
            warnings.append("the content of a frame was left out")
        # Anchors do not survive, so only a link's words stay; a permalink's "#" has none.
        for link in reversed(tree.css("a[href^='#']")):
            if letters(link.text()) or link.css_first("img, code"):
                del link.attrs["href"]
            else:
                link.decompose()
        for link in tree.css(f":is({styles.CODE}) a[href]"):  # its marks would become code too
            del link.attrs["href"]
        styles.mark(tree, linked)
        numbering.label(tree, linked)
        emphasis.thin_out(tree)
        layout_tables.unwrap(tree)
        if nesting.flatten(tree):
            warnings.append(FLATTENED)

    def convert(self, page: str, without: str = "") -> str:
        options = html_to_markdown.ConversionOptions(
            extract_metadata=False,
            compact_tables=True,
            br_in_tables=True,
            escape_asterisks=True,
            highlight_style="bold",
            # The library's own clean-up would also drop forms and the header that holds the title.
            preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
            exclude_selectors=f"{_FURNITURE} {without}".split(),
            base_url=self._draft.url,
        )
        try:
            result = html_to_markdown.convert(_TEXT.sub(self._escaped, page), options)
        except html_to_markdown.ConversionError:
            raise ConversionError("the page could not be read as HTML; save it again") from None
        self._draft.warnings += [warning.message for warning in result.warnings]
        markdown = escape_tags((result.content or "").replace(standins.BACKSLASH, "\\"))
        return self._standins.restore(with_images(markdown, self._draft))

    def _escaped(self, found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["end"]:
            return f"<{found['end']} "
        text = html.unescape(found["text"])
        if self._latex:
            text = self._latex.sub(lambda latex: formulas.keep(latex, self._standins), text)
        text = _SWALLOWED.sub(lambda signs: escape_signs(signs[0], standins.BACKSLASH), text)
        text = text.replace("\\", standins.BACKSLASH)  # which the library would double
        if self._latex or self._standins:  # a price would pair with a formula's sign
            text = text.replace("$", f"{standins.BACKSLASH}$")
        if _JOINING.match(found.string, found.end() - 1):
            text = text[:-1] + standins.BACKSLASH + text[-1]
        return ">" + html.escape(text, quote=False)


def _article(tree: LexborHTMLParser, converter: _Converter) -> str:
    """Convert what the page marks as its content. Its marks may be wrong, so text has a say."""
    main = _only(tree, "main, [role=main i]")
    if main and letters(markdown := converter.convert(main.html or "", _SITE)):
        return markdown  # with its asides, which are its notes
    rest = converter.convert(page := tree.html or "", f"{_SITE} aside")
    if article := _only(tree, "article"):
        markdown = converter.convert(article.html or "", _SITE)
        # One that is short and untitled is a teaser for another page.
        if article.css_first("h1") or 3 * _length(markdown) > _length(rest):
            return markdown
    return rest if letters(rest) else converter.convert(page)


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
