"""Marking a quote in a page's HTML."""

import html
import re
from typing import NamedTuple

from markupsafe import Markup

from openkbd.serve.links import ID_PREFIX, QUOTE_ID, split_quote
from openkbd.text.locate import LETTER, letters, locate

_TAG = re.compile(r"""(<math\b.*?</math>|<(?:[^>"]|"[^"]*")*>)""", re.DOTALL)  # as sanitised
_PAGE = re.compile(rf'<span id="{ID_PREFIX}page=(\d+)"')


class Marked(NamedTuple):
    body: Markup
    page_number: int | None  # of the original, where it starts


def highlight(body: Markup, wanted: str) -> Marked | None:
    pieces = _TAG.split(str(body))  # text and tags by turns
    texts = [html.unescape(piece) for piece in pieces[::2]]
    before, quote = map(letters, split_quote(wanted))
    whole = letters("".join(texts))
    if before and (start := whole.find(before + quote)) >= 0:
        start, end = start + len(before), start + len(before + quote)
    elif match := locate(quote, whole):
        start, end, _ = match
    else:
        return None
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
