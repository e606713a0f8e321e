"""Leading from each quote of a generated page to its place in the source."""

import html

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from openkbd.kb.layout import SOURCE, SUMMARY, kind_of
from openkbd.serve.links import document_name, quote_url
from openkbd.text.markdown import WIKILINK
from openkbd.wiki.pages import EVIDENCE_HEADING, KEY_POINTS

_SECTIONS = (KEY_POINTS, EVIDENCE_HEADING.lstrip("# "))


def link_quotes(state: StateCore) -> None:
    page = state.env["to"].page
    if (kind := kind_of(page)) in (None, SOURCE):
        return
    section, name, tokens = "", "", state.tokens
    for at, token in enumerate(tokens):
        if token.type != "inline":
            continue
        if tokens[at - 1].type == "heading_open":
            section, name = token.content, document_name(page) if kind is SUMMARY else ""
        elif token.content.startswith("— [[") and at >= 3 and tokens[at - 3].type == "inline":
            _link(state, tokens[at - 3], _named(token))  # a definition, and then its source
        elif section in _SECTIONS and tokens[at - 2].type == "list_item_open":
            _link(state, token, name)
        elif kind is not SUMMARY:
            name = _named(token) if token.content.startswith("**[[") else ""


def _named(token: Token) -> str:
    return document_name(link["target"]) if (link := WIKILINK.search(token.content)) else ""


def _link(state: StateCore, quote: Token, name: str) -> None:
    if not (name and (children := quote.children)):
        return
    if quote.content.endswith(")*"):  # its place
        children = children[
            : max((n for n, c in enumerate(children) if c.type == "em_open"), default=0)
        ]
    words = "".join(child.content for child in children if child.type in ("text", "code_inline"))
    state.env["made"].add(address := quote_url(SOURCE.page(name), words))
    link = f' <a class="source" href="{html.escape(address)}">in context</a>'
    quote.children.append(Token("html_inline", "", 0, content=link))
