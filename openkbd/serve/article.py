"""A page's Markdown as HTML in which nothing can run, and nothing is fetched from elsewhere."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from openkbd.kb.wiki_files import WikiFiles
from openkbd.links.resolve import image_type, resolve
from openkbd.serve.links import anchor, find_image, page_url
from openkbd.text.markdown import WIKILINK, Link, formulas_on_one_line, opening_title
from openkbd.text.runs import FORMULA, effect_of, tick_of

# A document's ids get it, so that none can pass for one of the page around it.
_ID_PREFIX = "s-"
_RELATIVE_SECTION = re.compile(r"(?!/)[^:#]*#")
_MEANINGFUL = re.compile(r"<(?:(input)|span)\s[^<>]*+>", re.IGNORECASE)
_ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    **{tag: {"id"} for tag in ("h1", "h2", "h3", "h4", "h5", "h6")},
    **{tag: {"colspan", "rowspan", "style"} for tag in ("td", "th")},
    "a": {"href", "title"},
}
_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer", "aside", "article"}


def render(markdown: str, page: str, wiki_files: WikiFiles, titles: Mapping[str, str]) -> Markup:
    """`titles` label the wikilinks that have no label of their own."""

    def vet(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            return find_image(wiki_files, value, page)
        if attribute == "href" and _RELATIVE_SECTION.match(value):
            return value.replace("#", f"#{_ID_PREFIX}", 1)
        return value

    known = {"page": page, "files": wiki_files, "titles": titles}
    unsafe = _MARKDOWN.render(formulas_on_one_line(markdown), known)
    unsafe = _MEANINGFUL.sub(_without_style, unsafe)
    return Markup(
        nh3.clean(
            unsafe,
            tags=_TAGS,
            attributes=_ATTRIBUTES,
            attribute_filter=vet,
            allowed_classes={"span": {"missing", "sup", "sub", "s"}},
            filter_style_properties={"text-align"},
            url_schemes={"http", "https", "mailto"},
            id_prefix=_ID_PREFIX,
        )
    )


def _without_style(tag: re.Match[str]) -> str:
    """Inputs and styles are not let through, but what they say is."""
    if tag[1]:
        return tick_of(tag[0])
    return f'<span class="{effect}">' if (effect := effect_of("span", tag[0])) else tag[0]


def _wikilink(state: StateInline, silent: bool) -> bool:
    is_embedded = state.src.startswith("![[", state.pos)
    if not (link := WIKILINK.match(state.src, state.pos + is_embedded, state.posMax)):
        return False
    if not silent:
        _push_link(state, link["target"], link["label"], is_embedded)
    state.pos = link.end()
    return True


def _push_link(state: StateInline, typed: str, label: str | None, is_embedded: bool) -> None:
    if is_embedded and image_type(typed):
        image = state.push("image", "img", 0)
        image.attrs, image.children = {"src": typed}, [Token("text", "", 0, content=typed)]
        return
    origin, section = state.env["page"], typed.partition("#")[2]
    page = resolve(Link(typed, is_wikilink=True), origin, state.env["files"].has)
    tag = "a" if page else "span"
    opening = state.push("wikilink_open", tag, 1)
    if page:
        opening.attrSet("href", page_url(page) + (section and f"#{_ID_PREFIX}{anchor(section)}"))
    else:
        opening.attrSet("class", "missing")
    state.push("text", "", 0).content = label or state.env["titles"].get(typed, typed)
    state.push("wikilink_close", tag, -1)


def _formula(state: StateInline, silent: bool) -> bool:
    """It is shown as its LaTeX, in which no sign is Markdown's."""
    if not (formula := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = formula[0].strip("$ ")
    state.pos = formula.end()
    return True


def _name_headings(state: StateCore) -> None:
    for token, text in zip(state.tokens, state.tokens[1:], strict=False):
        if token.type == "heading_open":
            token.attrSet("id", anchor(opening_title(f"# {text.content}")))


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """An image on the web is offered as a link: loading it would tell its host what you read."""
    address = str(tokens[at].attrs["src"])
    if address.lower().startswith(("http://", "https://")):
        label = renderer.renderInlineAsText(tokens[at].children, options, env) or "image"
        return f'<a href="{html.escape(address)}">{html.escape(label)}</a>'
    return str(RendererHTML.image(renderer, tokens, at, options, env))


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("link", "wikilink", _wikilink)
_MARKDOWN.inline.ruler.before("link", "formula", _formula)
_MARKDOWN.core.ruler.push("name_headings", _name_headings)
_MARKDOWN.add_render_rule("image", _image)
