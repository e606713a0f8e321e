"""The addresses on the web that an HTML tag makes a viewer fetch without being asked."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from openkbd.prepare.convert import css

_SOURCES = {"src", "poster", "data", "background", "lowsrc", "dynsrc", "href", "xlink:href"}
_SOURCE_LISTS = {"srcset", "imagesrcset"}
FRAMES = {"iframe", "frame", "embed", "object"}
_ON_THE_WEB = re.compile(r"(?:https?|ftp):|[/\\]{2}", re.IGNORECASE)
_IGNORED_IN_URLS = re.compile(r"^[\x00-\x20]+|[\t\n\r]")


class Tag(NamedTuple):
    addresses: list[str]
    label: str
    harmless: str  # the tag without the attributes that fetch


def web_address(url: str) -> str | None:
    """Return it as a browser would read it, or None if it is not on the web."""
    url = _IGNORED_IN_URLS.sub("", url).rstrip()
    if not _ON_THE_WEB.match(url):
        return None
    return "https://" + url[2:] if url[0] in "/\\" else url


def in_css(text: str) -> list[str]:
    return list(filter(None, map(web_address, css.addresses(text))))


def read_tag(name: str, attributes: str) -> Tag | None:
    """Return None if it fetches nothing."""
    if "=" not in attributes:
        return None
    element = LexborHTMLParser(f"<span {attributes}>").css_first("span")
    if element is None:  # a quotation mark is never closed
        return Tag([], "", html.escape(f"<{name}{attributes}"))
    values = {key: value or "" for key, value in element.attributes.items()}
    addresses, kept = [], {}
    for key, value in values.items():
        found = list(filter(None, map(web_address, _addresses(name, key, value))))
        # A page that is written into the tag may hold embeds of its own.
        is_page = name in FRAMES and (key == "srcdoc" or value.strip().lower().startswith("data:"))
        addresses += found[:1]  # a list of sources is one picture in several sizes
        if not (found or is_page):
            kept[key] = value
    if len(kept) == len(values):
        return None
    if name in ("img", "source"):
        addresses = [a for a in [web_address(values.get("src", ""))] if a] or addresses[:1]
    written = "".join(f' {key}="{html.escape(value)}"' for key, value in kept.items())
    return Tag(addresses, values.get("alt") or values.get("title", ""), f"<{name}{written}>")


def _addresses(tag: str, key: str, value: str) -> Iterator[str]:
    if key in _SOURCE_LISTS:
        yield from (word.strip(",") for word in re.split(r"\s+|(?<=\d[wx]),", value))
    elif key in _SOURCES:
        if not (key.endswith("href") and tag in ("a", "area")):
            yield value
    elif "(" in value and key not in ("alt", "title") and not key.startswith(("on", "data-")):
        yield from css.addresses(value)  # `style`, and SVG's `fill` and the like
