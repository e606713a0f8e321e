"""Inline Markdown and HTML to plain text. Code keeps single backticks."""

import html
import re
from itertools import accumulate
from typing import NamedTuple

from openkbd.prepare import pictures

# Every repeat is bounded, so an unclosed mark costs a constant, not the rest of the block.
_TARGET = r"(?:\((?:[^()]|\([^()]{0,200}+\)){0,2000}+\)|\[[^\[\]]{0,100}+\])"
_MARKUP = re.compile(
    rf"""(?=[\\`!\[<*_~&{{])(?:
        \\(?P<escaped>[!-/:-@\[-`{{-~])
      | (?P<ticks>`{{1,3}}+)(?P<code>.{{1,300}}?)(?P=ticks)
      | !\[[^\]]{{0,500}}+\]{_TARGET} | {pictures.LINK}
      | \\?\[(?:\^[^\]]{{1,40}}+|\d{{1,3}}(?:[,–-]\ ?\d{{1,3}}){{0,9}}\\?)\](?![(\[][^\d])
      | \[\[(?:[^\]|]{{1,200}}+\|)?(?P<wikilink>[^\]]{{1,200}}+)\]\]
      | \[(?P<link>(?:\\.|[^\[\]]|\[[^\[\]]{{0,200}}+\]){{0,500}}+)\]{_TARGET}
      | <(?P<address>(?:https?://|[\w.]{{1,64}}@)[^\s<>]{{1,500}}+)>
      | <!--.{{0,1000}}?-->
      | (?P<gap></?(?:br|p|div|li|td|th|tr|h\d)\b[^<>]{{0,500}}+>)
      | </?[a-z][a-z0-9]{{0,20}}(?:\s[^<>]{{0,500}}+|/)?>
      | (?P<mark>\*{{1,3}}+|(?<!\w)_{{1,3}}+)(?=\S)(?P<stressed>.{{1,400}}?)(?<![\s\\])(?P=mark)
        (?!(?<=_)\w)
      | (?P<entity>&\#?\w{{1,30}};)
      | \{{\#[\w-]{{1,100}}\}} | ~~ | \*\* | `
    )""",
    re.VERBOSE,
)
_MAYBE_MARKUP = re.compile(r"[\\`\[(<*_~&{]")
_TERMINAL_ESCAPE = r"\x1b\[[\d;]{0,30}[A-Za-z]"
_INVISIBLE = re.compile(
    rf"{_TERMINAL_ESCAPE}|[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff]"
)
# Citation numbers as converters escape them, and a transcript's stage directions.
_INTERRUPTION = re.compile(
    r"\\\[\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\\?\]"
    r"|\\?[\[(](?i:applause|laughter|laughs|inaudible|crosstalk)\.?\\?[\])]"
)
_GAP_BEFORE_STOP = re.compile(r" (?=[.,](?: |$))")
_MAX_NESTING = 4
_STRESS = "\x01"  # brackets emphasis until the text has its final length


class Plain(NamedTuple):
    text: str
    stressed: list[tuple[int, int]]  # the spans that were in italics or bold
    linked_chars: int


def to_plain(markdown: str) -> Plain:
    """Return the text on one line, with what its markup said about it."""
    if markdown.isprintable() and not _MAYBE_MARKUP.search(markdown):
        return Plain(_tidy(markdown), [], 0)
    if f'"{pictures.TITLE}"' in markdown:
        markdown = markdown.replace(pictures.ARROW, "")
    links: list[str] = []

    def strip(text: str, depth: int) -> str:
        return _MARKUP.sub(lambda m: replace(m, depth + 1), text) if depth < _MAX_NESTING else text

    def replace(match: re.Match[str], depth: int) -> str:
        part = match.lastgroup
        text = match[part] if part else ""
        if part == "code":
            code = text.replace("`", "").strip()
            return f"`{code}`" if code else ""
        if part == "link":
            links.append(strip(text, depth))
            return links[-1]
        if part == "address":
            links.append(text)
        if part == "stressed":
            return _STRESS + strip(text, depth).replace(_STRESS, "").strip() + _STRESS
        if part == "entity":
            text = _INVISIBLE.sub("", html.unescape(text))
        return " " if part == "gap" else text.replace("`", "'")

    text = markdown if markdown.isprintable() else _INVISIBLE.sub("", markdown)
    text = strip(_INTERRUPTION.sub("", text), 0).replace(_STRESS * 2, "")
    parts = _tidy(text).split(_STRESS)
    edges = list(accumulate(map(len, parts)))
    stressed = list(zip(edges[::2], edges[1::2], strict=False))
    return Plain("".join(parts), stressed, sum(map(len, links)))


def _tidy(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = " ".join(text.split())
    text = text.strip()
    return _GAP_BEFORE_STOP.sub("", text) if " ." in text or " ," in text else text
