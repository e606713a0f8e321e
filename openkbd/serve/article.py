"""A page's Markdown as HTML in which nothing can run, and nothing is fetched from elsewhere."""

import html
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from openkbd.kb.layout import image_type
from openkbd.serve.extensions import MATHML, extensions
from openkbd.serve.links import ID_PREFIX, Addresses
from openkbd.serve.quotes import link_quotes
from openkbd.text.anchors import BLOCK_ID, PAGE_MARK, anchor, heading_anchor
from openkbd.text.markdown import WIKILINK, Link, formulas_on_one_line, opening_title
from openkbd.text.ranges import BRACKETED_LINK
from openkbd.text.runs import effect_of, tick_of

_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//")
_MEANINGFUL = re.compile(r"<(?:(input)|span)\s[^<>]*+>", re.IGNORECASE)
# Before it may stand a page's mark, and front matter.
_OPENING = re.compile(
    r"(?:\s|<span id=[^<>]*+></span>|<pre[^<>]*+><code>[^<]*+</code></pre>)*+"
    r"<h([1-6])[^<>]*+>(.*?)</h"
)
_ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    **{tag: {"id"} for tag in ("h1", "h2", "h3", "h4", "h5", "h6")},
    **{tag: {"colspan", "rowspan", "style"} for tag in ("td", "th")},
    "a": {"href", "title", "id"},
    "span": {"id", "title"},
    **{tag: {"id"} for tag in ("div", "p", "li", "figure")},
    **MATHML,
}
_CLASSES = {
    "span": {"missing", "sup", "sub", "s", "title"},
    "blockquote": {"callout", "alarming"},
    "div": {"footnote"},
    "a": {"source"},
}
_NAMED_ANCHOR = re.compile(r"(?<=<a )name=", re.IGNORECASE)
_WITHOUT_ALT = re.compile(r"<img(?![^<>]*\salt=)")
_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer", "aside", "article"}
_TAGS |= MATHML.keys()


def render(markdown: str, addresses: Addresses, footnotes: Iterable[str]) -> Markup:
    """`footnotes` are the labels that any part of the page defines."""
    made: set[str] = set()  # the addresses of wikilinks

    def vet(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "id" and not tag.startswith("h"):  # as links to it are spelt
            return ID_PREFIX + anchor(value.removeprefix(ID_PREFIX))
        if attribute not in ("src", "href") or value in made:
            return value
        if _ELSEWHERE.match(value):
            return value if attribute == "href" else None
        return (addresses.of if attribute == "href" else addresses.of_picture)(Link(value))

    defined = {"refs": {f":{label}": -1 for label in footnotes}}
    env = {"to": addresses, "made": made, "footnotes": defined}
    unsafe = _MARKDOWN.render(formulas_on_one_line(markdown), env)
    unsafe = _NAMED_ANCHOR.sub("id=", _MEANINGFUL.sub(_without_style, unsafe))
    unsafe = _WITHOUT_ALT.sub('<img alt=""', unsafe)
    return Markup(
        nh3.clean(
            unsafe,
            tags=_TAGS,
            attributes=_ATTRIBUTES,
            attribute_filter=vet,
            allowed_classes=_CLASSES,
            # So that a keyboard can scroll them.
            set_tag_attribute_values={tag: {"tabindex": "0"} for tag in ("pre", "table")},
            filter_style_properties={"text-align"},
            url_schemes={"http", "https", "mailto"},
            id_prefix=ID_PREFIX,
        )
    )


def opens_with(body: Markup, title: str) -> bool:
    """Say whether the page shows its title itself, in a heading of any level."""
    found = _OPENING.match(body)
    return found is not None and (found[1] == "1" or title.startswith(Markup(found[2]).striptags()))


def _without_style(tag: re.Match[str]) -> str:
    """Inputs and styles are not let through, but what they say is."""
    if tag[1]:
        return tick_of(tag[0])
    return f'<span class="{effect}">' if (effect := effect_of("span", tag[0])) else tag[0]


def _wikilink(state: StateInline, silent: bool) -> bool:
    is_embedded = state.src.startswith("![[", state.pos)
    if not (link := WIKILINK.match(state.src, state.pos + is_embedded, state.posMax)):
        return False
    if not is_embedded and BRACKETED_LINK.match(state.src, state.pos):
        return False
    if not silent:
        _push_link(state, link["target"], link["label"], is_embedded)
    state.pos = link.end()
    return True


def _push_link(state: StateInline, typed: str, label: str | None, is_embedded: bool) -> None:
    link, addresses = Link(typed, is_wikilink=True), state.env["to"]
    address = (addresses.of_picture(link) if is_embedded else None) or addresses.of(link)
    if address:
        state.env["made"].add(address)
    if address and is_embedded and image_type(address):
        image = state.push("image", "img", 0)
        image.attrs, image.children = {"src": address}, [Token("text", "", 0, content=typed)]
        return
    tag = "a" if address else "span"
    state.push("wikilink_open", tag, 1).attrs = (
        {"href": address} if address else {"class": "missing"}
    )
    is_picture = is_embedded and image_type(typed.partition("#")[0])  # whose label is its size
    state.push("text", "", 0).content = typed if is_picture else label or addresses.label(typed)
    state.push("wikilink_close", tag, -1)


def _name_places(state: StateCore) -> None:
    """Give an id to each heading, block with an id, and page of the original."""
    headings, start = Counter[str](), None  # `start` is the first text of the last block
    opens_block = False
    for before, token in itertools.pairwise([Token("", "", 0), *state.tokens]):
        opens_block |= token.level == 0 and token.nesting == 1
        if token.type == "html_block":
            token.content = PAGE_MARK.sub(r'<span id="page=\1"></span>', token.content)
        if token.type != "inline" or not token.children:
            continue
        *others, last = token.children
        follows_picture = others and others[-1].type == "image"  # which needs no space
        found = BLOCK_ID.search(last.content if follows_picture else token.content)
        if found and last.type == "text":
            last.content = last.content.removesuffix(found[1])
            named = start if start and token.content == found[1] else token  # it follows a list
            mark = Token("html_inline", "", 0, content=f'<span id="{found[1].lower()}"></span>')
            named.children = [mark, *(named.children or ())]
        if before.type == "heading_open":
            name = heading_anchor(opening_title(f"# {BLOCK_ID.sub('', token.content)}"))
            before.attrSet("id", f"{name}-{headings[name]}" if headings[name] else name)
            headings[name] += 1
        if opens_block:
            start, opens_block = token, False


def _leave_outside(state: StateCore) -> None:
    """A page from a server cannot open a file, so a link to one only tells its path."""
    path = None
    for token in (child for parent in state.tokens for child in parent.children or ()):
        if token.type == "link_open" and (path := state.env["to"].outside(token.attrs["href"])):
            if original := state.env["to"].original(path):
                state.env["made"].add(original)
                token.attrs, path = {"href": original}, None
            else:
                token.tag, token.attrs = "span", {"title": path}
        elif token.type == "link_close" and path:
            token.tag = "span"


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """An image on the web is offered as a link: loading it would tell its host what you read."""
    address = str(tokens[at].attrs["src"])
    if address.lower().startswith(("http://", "https://")):
        label = renderer.renderInlineAsText(tokens[at].children, options, env) or "image"
        return f'<a href="{html.escape(address)}">{html.escape(label)}</a>'
    return str(RendererHTML.image(renderer, tokens, at, options, env))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith("file://") or super().validateLink(url)


_MARKDOWN = _Markdown("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.inline.ruler.before("link", "wikilink", _wikilink)
_MARKDOWN.use(extensions)
_MARKDOWN.core.ruler.push("link_quotes", link_quotes)
_MARKDOWN.core.ruler.push("name_places", _name_places)
_MARKDOWN.core.ruler.push("leave_outside", _leave_outside)
_MARKDOWN.add_render_rule("image", _image)
