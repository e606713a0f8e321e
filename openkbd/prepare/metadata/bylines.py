"""The names below a paper's title, without their marks, affiliations and addresses."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from openkbd.prepare.metadata.opening import Line
from openkbd.prepare.metadata.people import ADDRESS, PARTICLES, is_name
from openkbd.text.runs import RAISED

# Of a footnote. One that is raised and has no letter comes as it is, such as "??".
MARK = re.compile(rf"\^\([^()]{{1,12}}\)|[∗†‡§¶⋆✉✩]|[*\ufffd]+$|(?<=[a-z]{{3}})[{RAISED}]+$")
_BREAK = re.compile(
    rf"\^\([^()]{{1,12}}\)|[{RAISED}∗†‡§¶⋆✉*?,;&·•|_]|\b(?:and|AND|und|[Bb]y)\b|(?<=[a-z])\d\b"
)
_INSTITUTION = re.compile(
    r"""\b(?: univ\w* | institut\w* | college | school | faculty | academy | dep(?:t|artment\w*)
            | lab(?:s|orator\w+)? | cent(?:er|re) | research | corp(?:oration)? | company | inc
            | ltd | gmbh | group | project | division | foundation | hospital | [ée]cole
            | polytech\w* | street | piazza | \w*stra(?:ss|ß)e | avenue | road )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_MEMBERSHIP = re.compile(
    r"(?i:(?:(?:senior|student|associate|life) )?(?:member|fellow)),? [A-Z]{3,4}\b|\b[JS]r\."
)
_FURTHER = re.compile(r"(?<=[a-z]) and (?=[A-Z][A-Z.]+ [A-Z])")  # names in capitals, after a place
_CAMPUS = re.compile(r"[A-Z]{2}(?: [A-Z][a-z]+)+")  # "TU Delft", where it has a line to itself
_SPLIT_ACCENT = re.compile(r"(?<=\w) (?=[à-öø-ɏ])")  # left by an accent that was drawn apart
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?)+|[^\W\d_]")
_READ_CHARS = 60_000


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


class Bylines:
    """Layout joins a name to the affiliation below it, so the printed lines part them again."""

    def __init__(self, markdown: str, printed: str) -> None:
        self._markdown, self._printed = markdown, printed.splitlines()
        lines = [words for line in self._printed if (words := _words(line))]
        self._line_ends = {(a[-1][-3:], b[0][:3]) for a, b in itertools.pairwise(lines)}

    def names(self, lines: Iterable[Line]) -> list[str]:
        return self._names(text for line in lines for text in line.cells or [line.text])

    def printed_below(self, title: str) -> list[str]:
        ending = letters(title)[-12:]
        is_above = (not letters(line).endswith(ending) for line in self._printed[:20])
        start = sum(itertools.takewhile(bool, is_above)) + 1
        lines = self._printed[start : start + 2] if start < 20 else []
        return self._names(line for line in lines if " et al" not in line)  # which is a citation

    def _names(self, texts: Iterable[str]) -> list[str]:
        found: list[str] = []
        for text in texts:
            text = _SPLIT_ACCENT.sub(_joined, _MEMBERSHIP.sub("", ADDRESS.sub(" @ ", text)))
            for part in _FURTHER.split(text):
                found += self._in_line(part, is_first=not found)
        return [name.title() if name.isupper() else name for name in found]

    def split_off(self, title: str) -> tuple[str, list[str]]:
        """Part a title from a last line in the same type that is a name."""
        *above, last = self._printed_lines(title, keep_names=False)
        names = self._in_line(last, is_first=False) if above else []
        return (" ".join(above), names) if " ".join(names) == last else (title, [])

    def _in_line(self, text: str, *, is_first: bool) -> list[str]:
        """Names come first. "Santa Cruz, CA" looks like one but for what follows it."""
        names: list[str] = []
        if re.match(rf"[{RAISED}∗†‡§¶*^]", text):  # the note that a mark refers to
            return names
        for line in self._printed_lines(text):
            if (count := len(names)) + (not is_first) and _CAMPUS.fullmatch(line):
                break
            for part in filter(None, map(str.strip, _BREAK.split(line))):
                if found := self._people(part):
                    names += found
                    continue
                if (place := _INSTITUTION.search(part)) or "@" in part:
                    return names + self._before(part, place)
                is_place = len(names) == count + 1 and (count or not is_first)
                return names[:count] if is_place else names
        return names

    def _before(self, part: str, institution: re.Match[str] | None) -> list[str]:
        """In "Ann Lee Leeds University", the word before "University" belongs to that."""
        words = part[: institution.start() if institution else part.index("@")].split()
        if institution and not part.startswith((" of", ". of"), institution.end()):
            words = words[:-1]
        return self._people(" ".join(words)) if len(words) < 4 else []

    def _people(self, text: str) -> list[str]:
        """Names that stand side by side may have only a space between them."""
        words = text.split()
        if len(words) > 2 and len(words[-1]) == 1 and words[-1].islower():  # a mark on the line
            del words[-1]
        if _INSTITUTION.search(text) or any(map(_is_acronym, words[: 9 * (not text.isupper())])):
            return []
        names: list[list[str]] = [[]]
        for word in words:
            if len(names[-1]) > 1 and not _leads_on(names[-1][-1]):
                names.append([])
            names[-1].append(word)
        if len(names) > 1 and (len(names[-1]) == 1 or names[-1][0] in PARTICLES):
            names[-2:] = [names[-2] + names[-1]]
        found = [" ".join(name) for name in names]
        is_phrase = any(self._common.issuperset(name.lower().split()) for name in found)
        return found if all(map(is_name, found)) and not is_phrase else []

    def _printed_lines(self, text: str, *, keep_names: bool = True) -> Iterator[str]:
        """A name may be broken over two lines, so a lone word stays with what follows."""
        line: list[str] = []
        for word in text.split():
            if line and (letters(line[-1])[-3:], letters(word)[:3]) in self._line_ends:
                last = _BREAK.split(" ".join(line))[-1].split()
                if not (keep_names and last and (len(last) == 1 or _leads_on(last[-1]))):
                    yield " ".join(line)
                    line = []
            line.append(word)
        yield " ".join(line)

    @functools.cached_property
    def _common(self) -> set[str]:
        """The words that the paper has in lower case. Not all of a name's are among them."""
        words = set(ADDRESS.sub("", self._markdown[:_READ_CHARS]).split())
        return {word.rstrip(".,;:") for word in words if word.islower()}


def _words(line: str) -> list[str]:
    return list(filter(None, map(letters, line.split())))


def _joined(gap: re.Match[str]) -> str:
    return "" if gap.string[gap.end()].islower() else " "


def _leads_on(word: str) -> bool:
    return word in PARTICLES or bool(_INITIALS.fullmatch(word))


def _is_acronym(word: str) -> bool:
    return word.isupper() and word.isalpha() and len(word) > 2
