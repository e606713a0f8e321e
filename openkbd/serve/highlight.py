"""Marking a quote in a page's HTML."""

import html
import re
from typing import NamedTuple

from markupsafe import Markup

from openkbd.serve.links import ID_PREFIX, QUOTE_ID, split_quote
from openkbd.text.locate import LETTER, letters, locate

_ONE_TAG = r"""<(?:[^>"]|"[^"]*+")*+>"""  # as sanitised; an attribute may hold < and >
_TAG = re.compile(rf"((?=<math\b)(?:{_ONE_TAG}|[^<]++)*?</math>|{_ONE_TAG})")
_CLOSE_ENOUGH = 0.1  # of a quote's length, by which its place may be longer or shorter
_PAGE = re.compile(rf'<span id="{ID_PREFIX}page=(\d+)"')


class Marked(NamedTuple):
    body: Markup
    page_number: int | None  # of the original, where it starts


def highlight(body: Markup, wanted: str, core: str) -> Marked | None:
    pieces = _TAG.split(str(body))  # text and tags by turns
    texts = [html.unescape(piece) for piece in pieces[::2]]
    if (place := _place(*map(letters, ("".join(texts), *split_quote(wanted), core)))) is None:
        return None
    start, end = place
    seen, first = 0, None
    for number, text in enumerate(texts):
        size = len(letters(text))
        if seen < end and seen + size > start and text.strip():
            places = [letter.start() for letter in LETTER.finditer(text)]
            left = places[start - seen] if start >= seen else 0
            right = places[end - seen - 1] + 1 if end <= seen + size else len(text)
            name = f' id="{QUOTE_ID}"' * (first is None)
            parts = map(html.escape, (text[:left], text[left:right], text[right:]))
            pieces[2 * number] = '{}<mark{name} class="quote">{}</mark>{}'.format(*parts, name=name)
            first = number if first is None else first
        seen += size
    marks = _PAGE.findall("".join(pieces[: 2 * (first or 0)]))
    return Marked(Markup("".join(pieces)), int(marks[-1][:9]) if marks else None)


def _place(text: str, before: str, quote: str, core: str) -> tuple[int, int] | None:
    """A snippet of a list may leave items out, and then only its core is sure to be right."""
    if before and (start := text.find(before + quote)) >= 0:
        return start + len(before), start + len(before + quote)
    start, end, share = locate(quote, text) or (0, len(text), 0)
    fits = share and abs(end - start - len(quote)) <= _CLOSE_ENOUGH * len(quote)
    if core and not (fits and core in text[start:end]):
        for slack in (0, len(quote), len(text)):
            if (at := text.find(core, max(0, start - slack), end + slack)) >= 0:
                return at, at + len(core)
    return (start, end) if share else None
