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
_HIGHLIGHT_OPENS = re.compile(r"(?<![=\w])==(?=[^\s=])")
_HIGHLIGHT_CLOSES = re.compile(r"(?<=[^\s=])==(?!=)")
_LONGEST_HIGHLIGHT = 1000


def extensions(markdown: MarkdownIt) -> None:
    """Footnotes stay where they are written, so one that nothing refers to still shows."""
    footnote_plugin(markdown, inline=False, move_to_end=False)
    markdown.inline.ruler.before("link", "formula", _formula)
    markdown.core.ruler.before("inline", "callouts", _callouts)
    markdown.inline.ruler.before("link", "highlight", _highlight)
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


def _highlight(state: StateInline, silent: bool) -> bool:
    """It may hold links and emphasis, and does not end inside one of them or in code."""
    start, limit = state.pos, state.posMax
    if silent or not _HIGHLIGHT_OPENS.match(state.src, start, limit):
        return False
    state.pos += 2
    while not _HIGHLIGHT_CLOSES.match(state.src, state.pos, limit):
        is_too_long = state.pos >= min(limit, start + _LONGEST_HIGHLIGHT)
        if is_too_long or _HIGHLIGHT_OPENS.match(state.src, state.pos, limit):  # so it is linear
            state.pos = start
            return False
        state.md.inline.skipToken(state)
    end, state.posMax, state.pos = state.pos, state.pos, start + 2
    state.push("mark_open", "mark", 1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = end + 2, limit
    return True


def _footnote_mark(_: Any, tokens: Sequence[Token], at: int, _options: Any, env: Any) -> str:
    label = tokens[at].meta["label"]
    env["made"].add(address := env["to"].of(Link(f"#{footnote_anchor(label)}")) or "")
    return f'<sup><a href="{html.escape(address)}">[{html.escape(label)}]</a></sup>'


def _footnote(_: Any, tokens: Sequence[Token], at: int, _options: Any, _env: Any) -> str:
    label = tokens[at].meta["label"]
    mark = f"<span>[{html.escape(label)}]</span>"
    return f'<div class="footnote" id="{footnote_anchor(label)}">{mark}'
