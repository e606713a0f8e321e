"""Making links of whatever a viewer would fetch from the web, which would tell a server who reads.

It works on the finished Markdown, so it holds for every format.
"""

import html
import re
from collections.abc import Iterator
from typing import Any

import pyromark

from openkbd.prepare import pictures
from openkbd.prepare.convert import fetching
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.syntax import escape, one_line

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
_PASSES = 4
_PICTURES = {"img", "image"}
_PLAYERS = {"video", "audio"}
_EMBEDS = _PICTURES | _PLAYERS | fetching.FRAMES | {"source", "track", "script", "link"}
_WEB_IMAGE = rb"| (?P<bang>!)(?=\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]\(\s*+<?(?:https?:|//))"
# A tag ends as in a browser: at the first ">" that is not in a quoted value.
_HTML = re.compile(
    rb"""<!--(?:-?>|.*?(?:--!?>|\Z)) | <[?!][^>]*+
       | <style\b[^<>]*+>(?P<css>.*?)(?:</style\s*>|\Z)
       | <(?P<end>/)?(?P<name>[a-z][^\s/>]*+)
         (?P<attributes>(?:=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)|[^>=]++)*+)>?"""
    + _WEB_IMAGE,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Viewers differ at the edges of Markdown, so what only looks like an embed is dealt with too.
_TEXT = re.compile(
    rb"""\\. | <(?P<end>/)?(?P<name>[a-z][a-z0-9]*+)(?P<attributes>[\s/][^<>]*+|)>""" + _WEB_IMAGE,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_UNSAFE_IN_LINK = {ord(mark): f"%{ord(mark):02X}" for mark in ' ()<>[]"`|\\'}


def as_links(markdown: str) -> str:
    """A change can alter how its surroundings are read, so the result is checked again."""
    for _ in range(_PASSES):
        if (changed := _Pass(markdown).result()) is None:
            return markdown
        markdown = changed
    raise ConversionError("the file nests pictures and tags too deeply; save a simpler copy")


class _Pass:
    """Positions count bytes, as the parser's do."""

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self._data = markdown.encode()
        self._edits: list[tuple[int, int, str]] = []
        self._read = 0  # all before this is dealt with
        self._quotes = 0
        self._link: int | None = None  # where the link that we are in starts
        self._player: tuple[str, int, int] | None = None  # one that may have a <source> in it
        self._dropped: set[str] = set()  # the names of elements whose end tag must go too

    def result(self) -> str | None:
        """Return None if nothing has to change."""
        events: Iterator[tuple[Any, Any]] = iter(
            pyromark.events_with_range(self._markdown, options=_OPTIONS)
        )
        for event, place in events:
            if isinstance(event, dict) and "Text" not in event:
                self._event(event, place["start"], place["end"], events)
        self._pass_over(len(self._data), len(self._data))
        return self._edited() if self._edits else None

    def _event(self, event: Any, start: int, end: int, rest: Iterator[tuple[Any, Any]]) -> None:
        match event:
            case {"Code": _} | {"Start": {"CodeBlock": _}}:
                self._pass_over(start, end)
            case {"InlineHtml": _} | {"Start": "HtmlBlock"}:
                self._pass_over(start, end)
                self._scan(_HTML, self._unquoted(start, end), start, in_block="Start" in event)
            case {"Start": {"Image": image}} if url := fetching.web_address(image["dest_url"]):
                if image["link_type"] == "Collapsed" and not self._data.endswith(b"[]", 0, end):
                    end += 2  # the parser's range may leave out the last brackets of `![name][]`
                self._pass_over(start, end)
                self._replace(start, end, _link(_description(rest), url, True, False))
            case {"Start": {"Link": _}}:
                self._pass_over(start, start)
                self._link = start
            case {"End": "Link" | "Paragraph"}:
                self._pass_over(end, end)
                self._link = None
            case {"Start": {"BlockQuote": _}}:
                self._quotes += 1
            case {"End": {"BlockQuote": _}}:
                self._quotes -= 1

    def _pass_over(self, start: int, end: int) -> None:
        """Scan the text up to `start`, and go on from `end`."""
        if start > self._read:
            self._scan(_TEXT, self._data[self._read : start], self._read, in_block=False)
        self._read = max(self._read, end)

    def _unquoted(self, start: int, end: int) -> bytes:
        """A quotation's marks would seem to end a tag that runs over several lines."""
        text = self._data[start:end]
        if not self._quotes:
            return text
        marks = rb"(?<=\n)(?:[ \t]*>){1,%d}" % self._quotes
        return re.sub(marks, lambda found: b" " * len(found[0]), text)

    def _scan(
        self, pattern: re.Pattern[bytes], text: bytes, offset: int, *, in_block: bool
    ) -> None:
        for found in pattern.finditer(text):
            start, end = offset + found.start(), offset + found.end()
            if found["bang"]:
                if text[found.start() - 1 : found.start()] != b"\\" or pattern is _TEXT:
                    self._edits.append((start, start, "\\"))
            elif found["end"]:
                self._end_tag(found["name"].decode().lower(), start, end)
            elif found["name"]:
                name, attributes = found["name"].decode().lower(), found["attributes"].decode()
                self._tag(name, attributes, start, end, in_block)
            elif found.lastgroup == "css" and (urls := fetching.in_css(found["css"].decode())):
                self._replace(start, end, " ".join(_link("", u, True, in_block) for u in urls))

    def _tag(self, name: str, attributes: str, start: int, end: int, in_block: bool) -> None:
        if (tag := fetching.read_tag(name, attributes)) is None:
            if name == "a" and "href" in attributes.lower():
                self._link = start
            elif name in _PLAYERS:
                self._player = (name, start, end)
            return
        if name == "source" and self._player:  # a link inside a player would not be shown
            name, *place = self._player
            self._edits.append((place[0], place[1], ""))
            self._player = None
        is_picture = name in _PICTURES or name not in _EMBEDS or "srcset" in attributes.lower()
        label = tag.label or ("" if is_picture else name)
        links = " ".join(_link(label, url, is_picture, in_block) for url in tag.addresses)
        if name in _EMBEDS:
            self._dropped.add(name)
            self._replace(start, end, links)
        else:
            self._edits.append((start, end, self._apart(start, links) + tag.harmless))

    def _end_tag(self, name: str, start: int, end: int) -> None:
        if name == "a":
            self._link = None
        elif name in _PLAYERS:
            self._player = None
        if name in self._dropped:
            self._dropped.remove(name)
            self._edits.append((start, end, ""))

    def _replace(self, start: int, end: int, links: str) -> None:
        if self._link is None:
            self._edits.append((start, end, self._apart(start, links)))
        else:
            self._edits.append((self._link, self._link, self._apart(self._link, links) + " "))
            self._edits.append((start, end, pictures.ARROW))

    def _apart(self, position: int, links: str) -> str:
        """After one of these marks, a link would be an embed again, or no link."""
        return " " + links if self._data.endswith((b"!", b"[", b"]", b"\\"), 0, position) else links

    def _edited(self) -> str:
        pieces, done = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._data[done:start], text.encode()]
            done = max(done, end)
        return b"".join([*pieces, self._data[done:]]).decode()


def _description(events: Iterator[tuple[Any, Any]]) -> str:
    """Take the events up to the end of an image, and return their words."""
    words, depth = [], 1
    while depth:
        match next(events)[0]:
            case {"Text": text} | {"Code": text}:
                words.append(text)
            case "SoftBreak" | "HardBreak":
                words.append(" ")
            case {"Start": {"Image": _}}:
                depth += 1
            case {"End": "Image"}:
                depth -= 1
    return "".join(words)


def _link(label: str, url: str, is_picture: bool, in_block: bool) -> str:
    label, url = one_line(label) or pictures.TITLE, url.translate(_UNSAFE_IN_LINK)
    if in_block:  # where Markdown is not read
        title = f' title="{pictures.TITLE}"' * is_picture
        return f'<a{title} href="{html.escape(url)}">{html.escape(label)}</a>'
    label = escape(label).replace("|", "\\|")
    return f'[{label}]({url} "{pictures.TITLE}")' if is_picture else f"[{label}]({url})"
