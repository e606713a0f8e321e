"""Dates as people write them, as ISO 8601 with only the parts that are certain."""

import functools
import os
import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

# English, German, French, Spanish, Italian, Dutch and Portuguese, with their short forms.
_MONTHS = (
    "january jan januar jänner janvier janv enero ene gennaio januari janeiro",
    "february feb febr februar février fevrier févr fév febrero febbraio februari fevereiro",
    "march mar märz maerz mär mrz mars marzo maart março",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mei maio",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août aout agosto augustus",
    "september sep sept septembre septiembre setiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre decembre déc diciembre dic dicembre dezembro",
)
_MONTH_NAMES = frozenset(" ".join(_MONTHS).split())
_YEAR = r"(?:1[5-9]|2[01])[0-9]{2}"
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th|er|º|°|\.)?"
_UNTIL = r"(?:\ ?[-\u2013]\ ?[0-3]?[0-9])?"  # the first day stands for several
_GAP = r"[-_/.,\ ]{0,3}(?:(?:of|del?)\ )?"
_WORD = r"[^\W\d_]{3,10}"
# These patterns are compiled on first use, since every command imports them.
_WRITTEN = rf"""(?ix)(?<![^\W_])(?=(?P<date>
    (?P<year>{_YEAR}) (?P<gap>[-/._]|\ ?年\ ?) (?P<month>[01]?[0-9]) (?:(?P=gap)|\ ?月\ ?)
        (?P<day>[0-3]?[0-9]) 日?
  | (?<![0-9][-/.]) [0-3]?[0-9] (?P<sign>[-/.])\ ? [0-3]?[0-9] (?P=sign)\ ?
        (?:{_YEAR}|[0-9]{{2}}) (?![-/.][0-9])
  | (?:(?<![0-9][-/.·])(?<!n[or]\.\ )(?<!\#) {_DAY} (?!,) {_GAP})?  # but no issue's number
        (?P<name>{_WORD}) {_GAP} (?:{_DAY}{_UNTIL}[-_/,\ ]{{1,3}})? {_YEAR}
  | [0-3]?[0-9]- (?P<short>{_WORD}) -[0-9]{{2}}
  | {_YEAR}[-_\ ] (?P<after>{_WORD}) (?:[-_\ ][0-3]?[0-9])?
  )(?![0-9]))"""
_ISO = rf"({_YEAR})(?:-?([01][0-9])-?([0-3][0-9])(?:[T ]?[0-9].*)?|[-/]([01]?[0-9]))?"
_IN_NAME = r"""(?x)(?<![0-9])(?<![0-9][-.]) ((?:19|20)[0-9]{2})
      (?: ([01][0-9])([0-3][0-9]) | [-_]([01][0-9])(?![-_.][0-9]) ) (?![^\W_T])
  | (?:^|\() ((?:1[89]|20)[0-9]{2}) (?=[-_\ ]+[^\W\d_]|\))"""
_HAS_YEAR = re.compile(r"[0-9]{4}|[-/.] ?[0-9]{2}(?![0-9])")
_NOISE = rf"(?ix)(?<=[0-9])(?:er|º|°|{_UNTIL[:-1]}(?=,))|\bdel?\b|[_.]"


class Found(NamedTuple):
    date: str
    start: int
    end: int


def read_date(text: str, day_first: bool | None = None) -> str | None:
    """Read a field's value, which may also be a bare year."""
    if iso := re.fullmatch(_ISO, text.strip()):
        return _checked(iso[1], iso[2] or iso[4], iso[3])
    found = find_date(text, day_first)
    return found and found.date


def clear_date(typed: str) -> str | None:
    """Read what a person typed, unless it can be read in two ways."""
    readings = {read_date(typed, day_first) for day_first in (True, False)}
    return readings.pop() if len(readings) == 1 else None


def find_date(text: str, day_first: bool | None = None) -> Found | None:
    """Find the first. Unless `day_first` is known, 03/04/2021 gives only its year."""
    for found in re.finditer(_WRITTEN, text) if _HAS_YEAR.search(text) else ():
        name = found["name"] or found["short"] or found["after"]
        if found["year"]:
            iso = _checked(found["year"], found["month"], found["day"])
        elif name:
            iso = _parsed(found["date"], True) if name.lower() in _MONTH_NAMES else None
        else:  # dots are written only where the day comes first
            iso = _parsed(found["date"], True if found["sign"] == "." else day_first)
        if iso:
            return Found(iso, *found.span("date"))
    return None


def is_day_first(text: str) -> bool | None:
    """A date such as 17/04/2021 shows how to read the others."""
    if not _HAS_YEAR.search(text):
        return None
    found = re.findall(r"(?<![\w/-])([0-3]?[0-9])[-/]([0-3]?[0-9])[-/][0-9]{2,4}(?![\w/-])", text)
    orders = {int(a) > 12 for a, b in found if (int(a) > 12) != (int(b) > 12)}
    return orders.pop() if len(orders) == 1 else None


def date_in_name(path: bytes) -> str | None:
    """A lone year counts only at the start or in brackets, since it is as likely a number."""
    stem = os.path.splitext(os.path.basename(path))[0].decode(errors="replace")
    if not re.search("[0-9]{4}", stem):  # or else 1.2.10 would be a date
        return None
    if written := find_date(stem):
        return written.date
    found = re.search(_IN_NAME, stem)
    return found and _checked(found[1] or found[5], found[2] or found[4], found[3])


def _checked(year: str, month: str | None, day: str | None) -> str | None:
    with suppress(ValueError):
        whole = date(int(year), int(month or 1), int(day or 1)).isoformat()
        return whole[: 10 if day else 7 if month else 4]
    return None


def _parsed(text: str, day_first: bool | None) -> str | None:
    """Read it twice, with other guesses for what it leaves open, and keep what both agree on."""
    text = re.sub(_NOISE, " ", text)
    try:
        one, other = (
            _parser().parse(text, default, dayfirst=guess if day_first is None else day_first)
            for default, guess in ((datetime(2000, 1, 1), True), (datetime(2004, 3, 3), False))
        )
    except (ValueError, OverflowError):
        return None
    first, second = one.date().isoformat(), other.date().isoformat()
    return next((first[:end] for end in (10, 7, 4) if first[:end] == second[:end]), None)


@functools.cache
def _parser() -> Any:
    from dateutil import parser  # most dates are ISO already

    class Words(parser.parserinfo):
        MONTHS: Any = [tuple(names.split()) for names in _MONTHS]

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """The library's own depends on today's date."""
            return year if year >= 100 else year + (2000 if year < 69 else 1900)

    return parser.parser(Words())
