"""The properties of a PDF, an Office file, a book or a web page, less those that are junk."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.fields import MOST_VALUES, bounded, split_tags, values
from openkbd.prepare.metadata.people import is_name, listed_names
from openkbd.text.dates import read_date

# Each best first. Dublin Core's come without their prefix.
_AUTHORS = ("citation_author", "citation_authors", "initial-creator", "creator", "author")
_PUBLISHED = (
    *("citation_publication_date", "citation_date", "citation_online_date"),
    *("article:published_time", "og:published_time", "datepublished", "issued", "published"),
)
_CREATED = ("created", "creation-date", "creationdate")
_TAGS = ("citation_keywords", "article:tag", "keywords", "keyword")
_DESCRIPTIONS = ("citation_abstract", "description", "og:description")
_NOBODY = re.compile(
    r"""\b(?: admin\w* | user | benutzer | utilisateur | usuario | owner | author | unknown | name
            | anonymous | default | guest | customer | licensed | microsoft | windows | office
            | adobe | acrobat | scanner | python | openpyxl | apache | calibre )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_DOI = re.compile(r"(?:doi:|https?://(?:dx\.)?doi\.org/)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
_PREFIX = re.compile(r"^(?:dc|dcterms|cp|meta)[.:]")
_DASH = r"[-|:·\u2013\u2014]"
_STEM = re.compile(r"[\u3040-\u9fff]{2}|\b\w{4,5}")
_LEAST_STEMS, _COMPARED_CHARS = 3, 50_000
_MOST_KEYWORDS = 20  # more are meant for search engines
_EARLIEST = "1981"  # programs that have no clock write 1601, 1970 or 1980


class Believed(NamedTuple):
    date: str | None = None  # of publication
    created: str | None = None
    authors: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    properties: Fields = {}


def gather(pairs: Iterable[tuple[str | None, str | None]]) -> Fields:
    """Take names and values, of which either may be missing. A name may come several times."""
    found: dict[str, list[str]] = {}
    for name, value in pairs:
        if name and value and value.strip():
            found.setdefault(_PREFIX.sub("", name.lower()), []).append(value.strip())
    return {name: tuple(texts[:MOST_VALUES]) for name, texts in found.items()}


def page_title(title: str, file: Fields) -> str:
    """Open Graph's may be the whole site's, so it only helps to take the site's name out."""
    if own := file.get("citation_title") or file.get("title"):
        return own[0]
    for site in file.get("og:site_name", ()):
        site = re.escape(site[:100])
        title = re.sub(rf"^\s?{site} {_DASH} | {_DASH} {site}\s?$", "", title.strip())
    shared = next(iter(file.get("og:title", ())), "")
    return shared if not title or (shared in title and 2 * len(shared) > len(title)) else title


def believed(file: Fields, format: str, *, title: str, text: str) -> Believed:
    """A file whose author and title are a template's has the template's date too."""
    if not file:
        return Believed()

    def first(*keys: str) -> tuple[str, ...]:
        return next((values(file[key]) for key in keys if file.get(key)), ())

    is_published = format == "html" or "published" in file
    names = listed_names(first(*_AUTHORS, "article:author"))
    authors = tuple(n for n in names if not _NOBODY.search(n) and (is_published or is_name(n)))
    dates = (read_date(value) for value in first(*_PUBLISHED, *["date"] * is_published))
    created = next((read_date(value.removeprefix("D:")) for value in first(*_CREATED)), None)
    is_own = bool(authors or title) and (created or "") >= _EARLIEST
    tags = [tag for value in first(*_TAGS) for tag in split_tags(value)]
    properties: Fields = {}
    if doi := next(filter(None, map(_DOI.fullmatch, first("citation_doi", "identifier"))), None):
        properties["doi"] = doi[1]
    if arxiv := first("citation_arxiv_id"):
        properties["arxiv"] = arxiv[0]
    for description in bounded(value for key in _DESCRIPTIONS for value in first(key)):
        if format == "html" and _describes(description, title, text):
            properties.setdefault("description", description)
    is_advert = len(tags) > _MOST_KEYWORDS or any("www." in tag or "://" in tag for tag in tags)
    date, kept = min(filter(None, dates), default=None), () if is_advert else tuple(tags)
    return Believed(date, created if is_own else None, authors, kept, properties)


def _describes(description: str, title: str, text: str) -> bool:
    """Junk repeats the title, lists keywords, or is the whole site's and so unlike the page."""
    stems, of_title = (set(_STEM.findall(line.casefold())) for line in (description, title))
    is_list = 3 * description.count(",") > len(description.split())
    if is_list or len(stems - of_title) < _LEAST_STEMS:
        return False
    page = f"{title} {text[:_COMPARED_CHARS]}".casefold()
    return sum(stem in page for stem in stems) >= len(stems) * (0.5 if stems & of_title else 0.75)
