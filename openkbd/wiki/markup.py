"""Reading any page's Markdown, whoever wrote it: its title, its links and its bare text."""

import html
import re
from collections.abc import Iterable, Iterator

WIKILINK = re.compile(r"\[\[(?P<target>[^\[\]|\\\n]+)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")

_FRONT_MATTER = re.compile(r"\A---[ \t\r]*\n(?:[\w\"'].*\n(?:.*\n)*?)?---[ \t\r]*(?:\n|\Z)")
_HEADING = re.compile(r"^# +\S.*", re.MULTILINE)
# Every repeat is bounded or stops at the next opener, so no text takes quadratic time.
_LINK = re.compile(r"\[([^\[\]\n]*)\]\((?:[^()\n]|\([^()\n]*\))*\)")
_TAG = re.compile(r"<!--[^<>]*-->|</?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*)?/?>")
_LINE_MARK = re.compile(r"\n(?:[ \t]*+(?:(?:#{1,6}|[-*+])[ \t]|>|```.*|[-|: ]{3,}(?=\n)))+")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ENDLESS_REFERENCE = re.compile(r"&(?=#[0-9]{100})")  # Python refuses to read so long a number


def without_front_matter(text: str) -> str:
    return _FRONT_MATTER.sub("", text, count=1)


def body_of(chunks: Iterator[str]) -> Iterator[str]:
    """Leave the front matter out of a page that is read a chunk at a time."""
    yield without_front_matter(next(chunks, ""))
    yield from chunks


def heading(markdown: str) -> str | None:
    found = _HEADING.search(markdown)
    return " ".join(plain(found[0]).split()) if found else None


def link_target(typed: str) -> str:
    """Return the page that a wikilink names, less any section and extension."""
    return typed.partition("#")[0].strip().removesuffix(".md")


def link_targets(markdown: str) -> set[str]:
    return {link_target(target) for target, _ in WIKILINK.findall(markdown)} - {""}


def parts(chunks: Iterable[str], size: int) -> Iterator[str]:
    """Cut a page into parts of at most `size` characters, between paragraphs if possible."""
    text = ""
    for chunk in chunks:
        text, start = text + chunk, 0
        while len(text) - start > size:
            cuts = (text.rfind(gap, start + size // 2, start + size) for gap in ("\n\n", "\n", " "))
            end = next((cut + 1 for cut in cuts if cut >= 0), start + size)
            yield text[start:end]
            start = end
        text = text[start:]
    yield text


def one_part(chunks: Iterable[str], size: int, number: int) -> tuple[str, int]:
    """Return the part of that number, from 1, or else the last; and how many there are."""
    wanted, total = "", 0
    for total, part in enumerate(parts(chunks, size), 1):
        if total <= number:
            wanted = part
    return wanted, total


def plain(markdown: str) -> str:
    """Return roughly what a reader sees. A real parser would cost more than all of indexing."""
    text = _LINE_MARK.sub("\n", f"\n{markdown}")
    if "[[" in text:
        text = WIKILINK.sub(lambda link: link["label"] or link["target"], text)
    if "](" in text:
        text = _LINK.sub(r"\1", text.replace("![", "["))
    if "<" in text:
        text = _TAG.sub(" ", text)
    if "\\" in text:  # as references, which outlast the next line
        text = _ESCAPE.sub(lambda escape: f"&#{ord(escape[1])};", text)
    text = text.replace("*", "").replace("`", "").replace("|", " ")
    return html.unescape(_ENDLESS_REFERENCE.sub("&amp;", text)).strip()
