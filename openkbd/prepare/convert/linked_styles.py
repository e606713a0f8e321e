"""The style sheets that a web page keeps in other files."""

from selectolax.lexbor import LexborHTMLParser

from openkbd.prepare.convert import css
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import MAX_CSS_BYTES

_LINKS = "link[rel~=stylesheet i][href]:not([rel~=alternate i], [disabled])"
_TELLING = "[class*=strike i], [class*=line-through i], .superscript, .subscript"
_UNREAD = "a style sheet is not in the page's folder, so struck or raised text may look plain"


def read(tree: LexborHTMLParser, draft: Draft) -> list[css.Sheet]:
    """Most pages have one on the web too, so that is a warning only if a class gives cause."""
    sheets, room, is_whole = [], MAX_CSS_BYTES, True
    links = (link.attributes for link in tree.css(_LINKS))
    for reference, media in dict.fromkeys((a["href"] or "", a.get("media") or "") for a in links):
        data = draft.images.beside(reference, room)
        is_whole &= data is not None and b"@import" not in data
        if data:
            sheets.append((data.decode("utf-8-sig", "replace"), media))
            room -= len(data)
    if not is_whole and tree.css_first(_TELLING):
        draft.warnings.append(_UNREAD)
    return sheets
