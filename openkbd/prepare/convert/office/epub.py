"""A book. Its chapters are web pages."""

import html
import re
from contextlib import suppress
from xml.etree.ElementTree import Element

from openkbd.prepare.convert import syntax
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.html import to_markdown
from openkbd.prepare.convert.office.elements import attribute, every, first, name_of, text_of
from openkbd.prepare.convert.office.package import DAMAGED_PART, Package, resolve
from openkbd.prepare.metadata.files import gather
from openkbd.text.decoding import NotText

_TAG = re.compile(
    r"<(a|img|link)\s[^<>]*+>|<svg\b[^<>]*+>\s*+<(image)\s[^<>]*+>(?:\s*</image>)?\s*</svg>"
)
_ADDRESS = re.compile(r"""\b(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_OUTSIDE = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_CDATA = re.compile(
    r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(style|script)\b[^<>]*(?<!/)>.*?(?:</\2|\Z)", re.DOTALL
)


def read(package: Package, draft: Draft) -> str:
    name = attribute(first(package.read("META-INF/container.xml"), "rootfile"), "full-path")
    contents = package.read(name)
    locked = {resolve("", e.get("URI", "")) for e in package.read("META-INF/encryption.xml").iter()}
    chapters = []
    for chapter in (order := _reading_order(contents, name)):
        if chapter in locked:
            raise ConversionError("the book is protected against copying; save an unlocked copy")
        with suppress(NotText):
            if data := package.xml(chapter):
                chapters.append(
                    to_markdown(
                        _page(draft.decode(data, _charset(data)), chapter, package, draft), draft
                    ).strip()
                )
                continue
        draft.warnings.append(DAMAGED_PART.format(chapter))
    if not (order and chapters):
        raise ConversionError("the book is damaged or cut short; save a new copy")
    said = gather(
        (name_of(e), e.text) for about in every(contents, "metadata") for e in about.iter()
    )
    draft.stated.file = said | {
        "published": said.get("date", ()),
        "keywords": said.get("subject", ()),
    }
    draft.title = title = syntax.one_line(text_of(first(contents, "title")))
    return syntax.paragraphs([title and f"# {syntax.escape(title)}", *chapters])


def _reading_order(contents: Element, name: str) -> list[str]:
    parts = {e.get("id"): resolve(name, e.get("href", "")) for e in every(contents, "item")}
    return list(
        dict.fromkeys(filter(None, (parts.get(e.get("idref")) for e in every(contents, "itemref"))))
    )


def _charset(xml: bytes) -> str:
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w-]+)""", xml)
    return declared[1].decode() if declared else "utf-8"


def _page(text: str, name: str, package: Package, draft: Draft) -> str:
    """Return a chapter that stands alone: with its styles and pictures, and no link to another."""
    sheets = set()

    def resolved(tag: re.Match[str]) -> str:
        if not (address := _ADDRESS.search(tag[0])):
            return tag[0]
        if _OUTSIDE.match(url := html.unescape(address[1] or address[2] or "")):
            return tag[0]
        part = resolve(name, url.partition("#")[0])
        if tag[1] == "link":
            if not re.search(r"""rel=["']stylesheet""", tag[0], re.IGNORECASE) or part in sheets:
                return ""
            sheets.add(part)
            sheet = package.part(part).decode("utf-8-sig", "replace")
            return f"<style>{sheet.replace('</', ' ')}</style>"
        if tag[1] == "a":
            return tag[0].replace(address[0], 'href="#"')
        key = f"part:{part.encode().hex()}"
        if key not in draft.images.attached and part in package.sizes:
            draft.images.attached[key] = package.part(part)
        source = f'src="{key if key in draft.images.attached else html.escape(url)}"'
        return f"<img {source}>" if tag[2] else tag[0].replace(address[0], source)

    if "<![CDATA[" in text:  # which HTML would take for a comment
        text = _CDATA.sub(lambda found: found[0] if found[2] else html.escape(found[1]), text)
    return _TAG.sub(resolved, text)
