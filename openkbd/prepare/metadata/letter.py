"""What a letter shows without labels: its date line, its subject and who signed it.

Other documents have a date line or a byline too.
"""

import re
from typing import NamedTuple

from openkbd.prepare.metadata.opening import Kind, Line, plain
from openkbd.prepare.metadata.people import is_name, listed_names
from openkbd.text.dates import Found, find_date
from openkbd.text.genres import names_genre, names_meeting

_SALUTATION = re.compile(
    r"""(?: Dear | To\ [Ww]hom | Sehr\ geehrte[r]? | Liebe[r]? | Guten\ Tag | Ch[eè]re?s? | Madame
          | Monsieur | Estimad[oa]s? | Querid[oa]s? | Gentile | Geachte | Prezad[oa] )
        \b[^.!?]{0,60}(?:\.[^.!?]{1,40}){0,3}[,:!]?""",
    re.VERBOSE,
)
_CLOSING = re.compile(
    r"""^(?: (?:Yours\ )?(?:sincerely|faithfully|truly) | (?:Kind\ |Best\ |Warm\ )?regards
           | (?:Mit\ )?\w+\ Grü(?:ß|ss)en? | Cordialement | Atentamente | Un\ saludo
         )\b[,.]?[\s\\]*+(?P<name>.+)""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_BYLINE = re.compile(r"(?:[Bb]y|Von|Par|Por) (.{5,150}?)(?: ?[|·•\u2013\u2014].*|,? on .*|, \d.*)?")
# What may stand around the date on its line: a place, a weekday, a label, a byline and a time.
_BEFORE = re.compile(
    r"""[\W_]* (?:[^\W\d][^,\d]{0,40}[,|·•\u2013\u2014]\ ?){0,2}
        (?:(?:invoice\ |issue\ )?dated?|\w*datum|published|posted|held|\w+day|\w+tag|mittwoch)?
        [\ ,]* (?:on|the|(?P<foreign>den|am|vom|le|el|a))? \ ?""",
    re.VERBOSE | re.IGNORECASE,
)
_AFTER = re.compile(r"[\W_]*(?:(?:at|um|à)? ?\d\d?[:.h]\d\d.{0,60})?|[ ,]*[|·•\u2013\u2014].{0,60}")
_HELD = re.compile(r"(?:\w+ meeting |meeting )?held (?:on|at|in)\b", re.IGNORECASE)
# Before a date, these give it to another meeting, document or event. So does a web address.
_ANOTHER = re.compile(
    r"""\b(?: previous | prior | next | last(?!\ (?:updat|modif|chang|edit|revis)) | due
            | payable | (?<=.)(?<!purchase\ )order | deliver\w+ | period | until | per | replaces
            | (?:letzte|vorige|vorherige|nächste)[nr]? | gemäß | gem | laut | lt | fällig\w*
            | (?<=.)(?:bestellung|auftrag|angebot|vertrag|lieferschein|commande|devis) | bis
            | according | zahlbar | lieferung | \w*zeitraum
            | (?:bestell|liefer|leistungs|auftrags|geburts)-?datum
            | précédente? | prochaine? | derni[eè]re? | selon | échéance | anterior | próxim[oa]
        )\b | ://""",
    re.VERBOSE | re.IGNORECASE,
)
_SPOKEN_OF = re.compile(r"(?: meeting)? (?:are|were|is|was|ha(?:s|ve)|ist|sind|wurden?|wird)\b")
_ENDING_CHARS, _LONGEST_NAME = 1500, 25


class Letter(NamedTuple):
    has_salutation: bool
    date: str | None
    subject: str
    authors: list[str]


def read_letter(lines: list[Line], markdown: str, day_first: bool | None) -> Letter:
    """`lines` are those of the opening that are no fields."""
    above, headings = [], 0
    for line in lines:
        headings += bool(line.level)
        start, comma, sentence = line.text[:200].partition(",")
        if len(sentence) > _LONGEST_NAME and _SALUTATION.fullmatch(start) and not line.level:
            above.append(line._replace(text=start + comma))  # a PDF's next line was joined to it
            break
        if line.kind is Kind.PROSE or headings > 2:
            break
        above.append(line)
    greeted = [n for n, line in enumerate(above) if _SALUTATION.fullmatch(line.text)]
    greeted = [n for n in greeted if not above[n].level and _ends_greeting(above, n)]
    end = greeted[-1] if greeted else len(above)
    dates = ((n, _date_of(line, day_first)) for n, line in enumerate(above[:end]))
    dated, date = next((found for found in dates if found[1]), (-1, None))
    if not greeted:
        opening = (_day_of_meeting(line.text[:200], day_first) for line in lines[: len(above) + 1])
        date = date or next(filter(None, opening), None)
        bylines = (_BYLINE.fullmatch(line.text) for line in above[:6] if not line.level)
        names = next((listed_names(byline[1]) for byline in bylines if byline), [])
        return Letter(False, date, "", names if all(map(is_name, names)) else [])
    closing = _CLOSING.search(markdown[-_ENDING_CHARS:])
    signed = plain(closing["name"]).partition(",")[0] if closing else ""
    return Letter(True, date, _subject(above, end, dated), [signed] if is_name(signed) else [])


def _ends_greeting(lines: list[Line], number: int) -> bool:
    """An address may start with "Madame" too."""
    return lines[number].text[-1] in ",:!" or number >= len(lines) - 2


def _date_of(line: Line, day_first: bool | None) -> str | None:
    text = line.text
    if len(text) > 120 or line.kind is not Kind.TEXT or not (found := find_date(text, day_first)):
        return None
    before = _BEFORE.fullmatch(text, 0, found.start)
    if before and before["foreign"]:
        found = find_date(text, True) or found
    is_alone = before and _AFTER.fullmatch(text, found.end)
    is_placed = is_alone or names_genre(text[: found.start].strip())
    return found.date if is_placed and _is_own(text, found) else None


def _is_own(text: str, date: Found) -> bool:
    return not (_ANOTHER.search(text, 0, date.start) or _SPOKEN_OF.match(text, date.end))


def _day_of_meeting(text: str, day_first: bool | None) -> str | None:
    """Read such a sentence as "Minutes of the meeting held on 4 March 2021 in the hall"."""
    found = (names_meeting(text[:40]) or _HELD.match(text)) and find_date(text, day_first)
    return found.date if found and _is_own(text, found) else None


def _subject(lines: list[Line], greeting: int, dated: int) -> str:
    """It stands out beside the salutation, or stands alone between that and the date."""
    for number in (greeting - 1, greeting + 1):
        if 0 < number < len(lines) and number != dated:
            line = lines[number]
            is_between = number - 1 == dated >= 0 and number < greeting and not line.follows
            is_capitals = number > greeting and line.text.isupper()
            is_between &= line.text.split()[-1] not in lines[greeting].text  # the recipient's name
            if line.level or line.is_bold or is_between or is_capitals:
                return line.text
    return ""
