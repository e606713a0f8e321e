"""Numbered series, such as "RFC 9110". The documents say which series there are."""

import re
from collections.abc import Iterator, Mapping, Sequence

# Before a number, these name a part of the same document, a date or an amount.
_NO_SERIES = frozenset(
    """about after algorithm all and appendix april at august before between by column corollary
    date day december definition during eq equation example february fig figure footnote for from
    in item january july june lemma line listing march may month note november number october of on
    only over page paragraph rule section september since step table the theorem to under until
    version with year""".split()  # noqa: SIM905
)
_WORD, _NUMBER = r"[^\W\d_]{2,12}", r"[0-9]{1,9}"
_SIGN = r"(?:\#|[Nn][or]\.?\ ?)"
_GAP = r"[\ \n\u00a0]"
# "PEP 8", "ADR-007", "PEPs 8 and 257", "invoice no. 70412"; but not "Python 3.5".
MENTION = re.compile(
    rf"""(?<![\w/.\\-]) (?: (?P<acronym>[A-Z]{{2,8}}) (?P<plural>s)? (?:{_GAP}|-)? {_SIGN}?
                         | (?P<word>[A-Z][a-z]{{1,11}} | [a-z]{{2,12}}(?={_GAP}\\?{_SIGN}))
                           {_GAP} \\?{_SIGN}? )
        (?P<number>{_NUMBER}) (?![\w%]|[.,:/-][0-9])""",
    re.VERBOSE,
)
FURTHER_NUMBER = re.compile(rf"(?:,?{_GAP}(?:and|or|&)|,){_GAP}({_NUMBER})(?![\w%]|[.:/-][0-9])")
_NAMED = re.compile(rf"({_WORD})[-_ ]?{_SIGN}?({_NUMBER})(?:[-_ :.\u2013\u2014]+[^\W\d_].*)?")
_BARE = re.compile(rf"({_NUMBER})(?:[-_ ]+[^\W\d_].*)?")
_PHRASE = re.compile(r"[^\W\d_]+ [1-9][0-9]? [^\W\d_]")  # "Python 3 tips", "Top 10 ideas"
_CODE = re.compile(r"([A-Z]{2,8})-?([0-9]{1,9})")
_FIELD = re.compile(rf"({_WORD})(?:[-_ ](?:no\.?|nr\.?|number|#))?")
_RELATION = re.compile(
    r"amend|depend|extend|obsolet|related|replac|requir|see.also|supersed|update"
)

Properties = Mapping[str, str | Sequence[str]]


def numbered(series: str, number: str) -> str | None:
    """Return the reference, which keeps the capitals of an acronym."""
    if series.lower() in _NO_SERIES:
        return None
    return f"rfc:{int(number)}" if series.lower() == "rfc" else f"number:{series} {int(number)}"


def named(name: str) -> tuple[str, str] | None:
    """Return the series and the number that a file's name or a title starts with."""
    found = _NAMED.fullmatch(name)
    return (found[1], found[2]) if found else None


def own_numbers(folder: str, stem: str, title: str, properties: Properties) -> Iterator[str]:
    in_stem, in_title = (
        named(name) if not _PHRASE.match(name) or name.split()[0].isupper() else None
        for name in (stem, title)
    )
    own = [_handle(in_stem), _handle(_in_header(properties))]
    if not (own[0] and own[0] == own[1]):  # or else its title, "IEEE 754 floats", names its subject
        own.append(_handle(in_title))
    codes = (_CODE.fullmatch(word) for word in title.replace(":", " ").split())  # Invoice INV-17
    own += (_handle((c[1], c[2])) for c in codes if c and c[0] in properties.values())
    if (bare := _BARE.fullmatch(stem)) and re.fullmatch(_WORD, folder):  # adr/0007-queues.md
        own.append(_handle((folder.removesuffix("s"), bare[1])))
    return filter(None, own)


def _handle(found: tuple[str, str] | None) -> str | None:
    return numbered(found[0].lower(), found[1]) if found else None


def related_numbers(properties: Properties) -> Iterator[str]:
    """In a header, `Replaces: 333` means that number of the document's own series."""
    if own := _in_header(properties):
        for key, value in properties.items():
            text = value if isinstance(value, str) else ", ".join(value)
            if _RELATION.match(key) and re.fullmatch(rf"(?:{_NUMBER}(?:[, ]+|$))+", text):
                numbers = re.findall(_NUMBER, text)
                yield from filter(None, (numbered(own[0].upper(), number) for number in numbers))


def _in_header(properties: Properties) -> tuple[str, str] | None:
    """Only a first field names the document. A later one may be a rating or a room."""
    key, value = next(iter(properties.items()), ("", ""))
    field = _FIELD.fullmatch(key)
    is_number = isinstance(value, str) and re.fullmatch(_NUMBER, value)
    return (field[1], str(value)) if field and is_number else None
