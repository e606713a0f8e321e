"""Which fields hold a document's title, date, authors and tags. The others are its properties."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from openkbd.prepare.metadata import Fields
from openkbd.prepare.metadata.people import listed_names
from openkbd.text.characters import clean
from openkbd.text.dates import read_date
from openkbd.text.genres import NUMBERED
from openkbd.text.shorten import shorten

MOST_PROPERTIES, MOST_VALUES, MAX_VALUE_CHARS = 50, 100, 500
_MAX_KEY_CHARS, _MAX_CHARS = 60, 8000  # the latter of all properties together


def _keys(text: str) -> tuple[str, ...]:
    return tuple(key.replace("_", " ") for key in text.split())


# Each best first.
_TITLE = _keys("title titel titre título titolo")
_ENGLISH_DATE = _keys(
    """date published publishdate pubdate publication_date publish_date date_published invoice_date
    issue_date date_of_issue issued meeting_date date_of_meeting date_and_time date/time dated sent
    created date_created creation_date created_at created_on posted start_date"""
)
# Whoever writes these puts the day first.
_OTHER_DATE = _keys(
    """datum rechnungsdatum ausstellungsdatum sitzungsdatum erstellt erstellt_am gesendet
    date_de_facture date_de_facturation date_d'émission fecha fecha_de_emisión fecha_de_factura
    data factuurdatum"""
)
_LAST_DATE = _keys("when year jahr updated last_updated modified lastmod stand")
AUTHOR_KEYS = _keys(
    """author authors author(s) by written_by prepared_by creator autor autorin autoren verfasser
    verfasserin auteur auteurs autora autores minutes_by minute_taker protokollführer
    protokollführerin protokollführung"""
)
_SENDER, _RECIPIENT = _keys("from von de"), _keys("to an à a para")
_TAGS = _keys("tags tag keywords key_words schlagwörter schlagworte stichworte mots-clés etiquetas")
_SUBJECT = _keys("subject re betreff betr. betrifft objet asunto oggetto onderwerp assunto")
_PRESENT = _keys("present attendees participants anwesend teilnehmer présents asistentes")
_OTHER = _keys(
    """status version type category reference our_ref your_ref customer customer_no. due due_date
    delivery_date order_date apologies chair location place time cc to owner kunde kundennummer
    lieferdatum leistungsdatum fällig fällig_am ort zeit lieu client lugar cliente"""
)
_DATE = _ENGLISH_DATE + _OTHER_DATE + _LAST_DATE
_KNOWN = frozenset(_TITLE + _DATE + AUTHOR_KEYS + _SENDER + _TAGS + _SUBJECT + _PRESENT + _OTHER)
_NUMBER = r"(?:no\.?|nr\.?|n\.?[°º]|number|nummer|numéro|número|id|#)"
_GENRE = "|".join(NUMBERED)
NUMBER_LABEL = rf"(?:(?:{_GENRE})s?[- ]?{_NUMBER}|{_NUMBER} de (?:{_GENRE}))"
KNOWN_LABEL = "|".join([NUMBER_LABEL, *sorted(map(re.escape, _KNOWN), reverse=True)])
_OWN_NUMBER = re.compile(rf"(?:{_NUMBER} de )?({_GENRE})s?[- ]?{_NUMBER}?|{_NUMBER}(?<!id)")


class Said(NamedTuple):
    title: str
    date: str | None
    authors: list[str]
    tags: list[str]
    properties: Fields


def interpret(stated: Fields, header: Fields, *, day_first: bool | None = None) -> Said:
    """A field that could not be read in full stays among the properties."""
    if not (stated or header):
        return Said("", None, [], [], {})
    fields = stated | {key: value for key, value in header.items() if key not in stated}
    spelt = {_spaced(key): key for key in reversed(fields)}

    def having(keys: tuple[str, ...]) -> list[str]:
        found = [spelt[key] for key in keys if key in spelt]
        return sorted(found, key=lambda key: key not in stated)

    title = next((" ".join(values(fields.pop(key))) for key in having(_TITLE)[:1]), "")
    date = None
    for key in having(_DATE):
        text = values(fields[key])[0]
        if date := read_date(text, True if _spaced(key) in _OTHER_DATE else day_first):
            if (len(date) == 10 or date == text) and _spaced(key) not in _LAST_DATE:
                del fields[key]
            break
    named = [fields.pop(key) for key in having(AUTHOR_KEYS)[:1]]
    if not named and (stated.keys() & {"message-id", "subject"} or is_addressed(fields) or date):
        named = [fields[key] for key in having(_SENDER)[:1]]
    authors = [name for value in named for name in listed_names(value)]
    tags = [tag for key in having(_TAGS) for tag in split_tags(fields.pop(key), key[:3] == "tag")]
    return Said(title, date, authors, tags, _within_limits(fields))


def from_data(data: Mapping[object, object]) -> Fields:
    """Flatten parsed YAML, TOML or JSON. A nested key is written `outer.inner`."""
    fields: Fields = {}
    for key, value in list(data.items())[: 2 * MOST_PROPERTIES]:
        key = key_of(str(key))
        if isinstance(value, dict) and key not in AUTHOR_KEYS:
            inner = list(value.items())[:MOST_PROPERTIES]
            fields |= {f"{key}.{key_of(str(k))}": _flat(v) for k, v in inner}
        else:
            fields[key] = _flat(value)
    return {key: value for key, value in fields.items() if value}


def key_of(label: str) -> str:
    return " ".join(clean(label).lower().rstrip(": ").split())


def is_known(key: str) -> bool:
    return _spaced(key) in _KNOWN or bool(_OWN_NUMBER.fullmatch(key))


def is_addressed(fields: Fields) -> bool:
    return any(map(fields.__contains__, _RECIPIENT))


def is_attended(fields: Fields) -> bool:
    return any(map(fields.__contains__, _PRESENT))


def subject(fields: Fields) -> str:
    return next((values(fields[key])[0] for key in _SUBJECT if key in fields), "")


def own_number(fields: Fields) -> tuple[str, str] | None:
    """Return its genre, if the key names one, and its number. An invoice also has its order's."""
    found = [
        (named[1] or "", value.lstrip("#"))
        for key, value in fields.items()
        if (named := _OWN_NUMBER.fullmatch(key.replace("_", " "))) and isinstance(value, str)
        if re.fullmatch(r"\S{0,12}\d\S{0,20}", value) and key != "order"
    ]
    return min(found, key=lambda pair: pair[0] in ("order", "auftrag", "bestellung"), default=None)


def values(value: str | tuple[str, ...]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def split_tags(value: str | tuple[str, ...], at_spaces: bool = False) -> list[str]:
    if isinstance(value, str):
        has_commas = re.search("[,;·]", value)
        value = tuple(re.split(r"\s" if at_spaces and not has_commas else "[,;·]| (?=#)", value))
    return [tag.strip().lstrip("#").rstrip(".") for tag in value]


def bounded(texts: Iterable[str]) -> tuple[str, ...]:
    """Return the first few, each once, on one line."""
    found: dict[str, str] = {}
    for text in filter(None, map(_short, texts)):
        if len(found) < MOST_VALUES:
            found.setdefault(text.casefold(), text)
    return tuple(found.values())


def _within_limits(fields: Fields) -> Fields:
    kept: Fields = {}
    room = _MAX_CHARS
    for key, value in fields.items():
        value = _short(value) if isinstance(value, str) else bounded(value)
        size = sum(map(len, values(value)))
        if 0 < size <= room and 0 < len(key) <= _MAX_KEY_CHARS and len(kept) < MOST_PROPERTIES:
            kept[key], room = value, room - size
    return kept


def _flat(value: object) -> str | tuple[str, ...]:
    if not isinstance(value, list):
        return _scalar(value)
    return tuple(filter(None, map(_scalar, value[:MOST_VALUES])))


def _scalar(value: object) -> str:
    match value:
        case {"name": str(name)}:
            return name
        case [str(note)]:  # how YAML reads [[note]] without quotes
            return f"[[{note}]]"
        case list() | dict() | None:
            return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _short(text: str) -> str:
    return shorten(" ".join(clean(text[: 2 * MAX_VALUE_CHARS]).split()), MAX_VALUE_CHARS)


def _spaced(key: str) -> str:
    return key if key == "mots-clés" else key.replace("_", " ").replace("-", " ").replace("’", "'")
