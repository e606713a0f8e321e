"""What pages have beyond CommonMark: formulas, footnotes, callouts, tasks and highlights."""

import html
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from openkbd.text.anchors import footnote_anchor
from openkbd.text.markdown import Link
from openkbd.text.runs import FORMULA

_TAGS = """math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom msub msup
    msubsup munder mover munderover mtable mtr mtd menclose"""
_ATTRIBUTES = """display displaystyle mathvariant stretchy accent accentunder linethickness
    movablelimits width lspace rspace columnalign notation"""
MATHML = {tag: set(_ATTRIBUTES.split()) for tag in _TAGS.split()}
_LONGEST_FORMULA = 2000  # characters
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]]*)?\][+-]? *")
_ALARMING = ("warning", "caution", "attention", "danger", "error", "failure", "bug")
_TASK = re.compile(r"\[([ xX])\] ")
_HIGHLIGHT = re.compile(r"(?<![=\w])==(?=[^\s=])([^\n]{1,1000}?)(?<=[^\s=])==(?!=)")


def extensions(markdown: MarkdownIt) -> None:
    """Footnotes stay where they are written, so one that nothing refers to still shows."""
    footnote_plugin(markdown, inline=False, move_to_end=False)
    markdown.inline.ruler.before("link", "formula", _formula)
    markdown.core.ruler.before("inline", "callouts", _callouts)
    markdown.core.ruler.before("text_join", "highlights", _highlights)
    markdown.add_render_rule("footnote_ref", _footnote_mark)
    markdown.add_render_rule("footnote_reference_open", _footnote)
    markdown.add_render_rule("footnote_reference_close", lambda *_: "</div>\n")


def _formula(state: StateInline, silent: bool) -> bool:
    """One that cannot be typeset is shown as its LaTeX."""
    if not (formula := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        tex = formula[0].strip("$ ")
        if mathml := _mathml(tex, is_block=formula[0].startswith("$$")):
            state.push("html_inline", "", 0).content = mathml
        else:
            state.push("code_inline", "code", 0).content = tex
    state.pos = formula.end()
    return True


def _mathml(tex: str, *, is_block: bool) -> str | None:
    from docutils.utils.math.latex2mathml import tex2mathml

    # The converter would drop what follows a percent sign, as a comment.
    if len(tex) > _LONGEST_FORMULA or re.search(r"(?<!\\)%", tex):
        return None
    try:
        return str(tex2mathml(tex, as_block=is_block))
    except Exception:  # it raises all kinds on bad input
        return None


def _callouts(state: StateCore) -> None:
    """Also turn the box of a task into a sign."""
    for opening, _, text in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        if text.type != "inline":
            continue
        if opening.type == "blockquote_open" and (found := _CALLOUT.match(text.content)):
            title, _, rest = text.content[found.end() :].partition("\n")
            opening.attrs = {
                "class": "callout alarming" if found[1].lower() in _ALARMING else "callout"
            }
            text.content = f'<span class="title">{title or found[1].capitalize()}</span>\n{rest}'
        elif opening.type == "list_item_open" and (found := _TASK.match(text.content)):
            text.content = ("☐ " if found[1] == " " else "☒ ") + text.content[found.end() :]


def _highlights(state: StateCore) -> None:
    for token in (child for parent in state.tokens for child in parent.children or ()):
        if token.type == "text" and _HIGHLIGHT.search(token.content):
            token.type = "html_inline"
            token.content = _HIGHLIGHT.sub(r"<mark>\1</mark>", html.escape(token.content))


def _footnote_mark(_: Any, tokens: Sequence[Token], at: int, _options: Any, env: Any) -> str:
    label = tokens[at].meta["label"]
    env["made"].add(address := env["to"].of(Link(f"#{footnote_anchor(label)}")) or "")
    return f'<sup><a href="{html.escape(address)}">[{html.escape(label)}]</a></sup>'


def _footnote(_: Any, tokens: Sequence[Token], at: int, _options: Any, _env: Any) -> str:
    label = tokens[at].meta["label"]
    mark = f"<span>[{html.escape(label)}]</span>"
    return f'<div class="footnote" id="{footnote_anchor(label)}">{mark}'
