"""Reading pictures of text with tesseract, if it is installed."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from statistics import median
from xml.etree import ElementTree

from PIL.Image import Image

from openkbd.prepare.convert.errors import ConversionError
from openkbd.prepare.convert.pdf.compose import named
from openkbd.prepare.convert.pdf.model import RECOGNISED, UNSPACED, Word
from openkbd.prepare.embedded.languages import detect

HOW_TO_INSTALL = "install tesseract (apt install tesseract-ocr, or brew install tesseract)"

_PATIENCE_S = 120  # for one page
_MAX_LANGUAGES = 4  # each one slows every page, and some packages install over a hundred
# By default tesseract doubts its own finding on a page with few lines, and reads it upside down.
_MARGIN = 2
_ANY_WAY_UP = ("--psm", "1", "-c", f"min_orientation_margin={_MARGIN}")
_UPRIGHT = ("--psm", "3")  # a quarter quicker
_ONLY_LOOK = ("--psm", "0", "-c", "min_characters_to_try=20")  # for the way up and the script
_AS_HOCR = ("-c", "tessedit_create_hocr=1")  # which gives each word's place and confidence
_LANGUAGE = re.compile(r"^[a-z]{3}(?:_[a-z]+)?$", re.MULTILINE)
_SCRIPT = re.compile(r"Script: (\w+)\s+Script confidence: ([\d.]+)")
_NOT_TURNED = re.compile(r"Rotate: 0\s+Orientation confidence: ([\d.]+)")
_DIGIT = re.compile(r"\d")
_SURE = 80  # tesseract's confidence, of 100
_SAMPLE = 3000  # characters that tell the language
# Tesseract's names for languages, by their ISO code or by its name for their script.
_DATA: dict[str, str] = dict(
    re.findall(
        r"(\w+):(\w+)",
        "ar:ara bg:bul ca:cat cs:ces da:dan de:deu el:ell en:eng es:spa et:est fa:fas fi:fin "
        "fr:fra he:heb hi:hin hr:hrv hu:hun id:ind it:ita ja:jpn ko:kor lt:lit lv:lav nl:nld "
        "no:nor pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sv:swe tr:tur uk:ukr zh:chi_sim "
        "Arabic:ara Cyrillic:rus Devanagari:hin Greek:ell Han:chi_sim Hangul:kor Hebrew:heb "
        "Japanese:jpn Katakana:jpn Korean:kor Thai:tha",
    )
)


class Reading:
    """What tesseract made of one picture. Its words are upright, however the picture lies."""

    def __init__(self, hocr: str, size: tuple[int, int], scale: float, noise: float) -> None:
        self.words: list[Word] = []
        self.has_doubtful_number = False
        self.breadth = 0.0  # by how much its lines are wider than high
        self._size, self._scale = size, scale
        sureness, letters = 0.0, 0
        for line in ElementTree.fromstring(hocr).iterfind(".//*[@class='ocrx_word']/.."):
            found = list(self._line(line))
            if found and median(confidence for _, confidence in found) >= noise:
                self.words += (word for word, _ in found)
                unsure = (word.text for word, confidence in found if confidence < _SURE)
                self.has_doubtful_number |= any(map(_DIGIT.search, unsure))
            sureness += sum(confidence * len(word.text) for word, confidence in found)
            letters += sum(len(word.text) for word, _ in found)
        self.confidence = sureness / letters if letters else 100

    def _line(self, line: ElementTree.Element) -> Iterator[tuple[Word, float]]:
        facts = _facts(line)
        left, top, right, bottom = facts["bbox"]
        self.breadth += (right - left) - (bottom - top)
        turns = int(facts.get("textangle", [0])[0]) // 90
        start, top, _, bottom = self._upright(facts["bbox"], turns)
        size = max(facts.get("x_size", [0])[0] / self._scale, 0) or max(bottom - top, 1)
        offset = facts["baseline"][1] / self._scale if "baseline" in facts else -0.2 * size
        slope = facts.get("baseline", [0])[0]
        last = ""
        for element in line:
            if text := "".join(element.itertext()).strip():
                facts = _facts(element)
                left, _, right, _ = self._upright(facts["bbox"], turns)
                base = bottom + offset + slope * (left - start)
                is_spaced = not (UNSPACED.match(last[-1:]) and UNSPACED.match(text))
                place = left, base - 0.75 * size, right, base + 0.2 * size
                yield Word(*place, text, base, size, RECOGNISED, is_spaced), facts["x_wconf"][0]
                last = text

    def _upright(self, box: list[float], turns: int) -> list[float]:
        (left, top, right, bottom), (width, height) = box, self._size
        for _ in range(turns):
            left, top, right, bottom = height - bottom, left, height - top, right
            width, height = height, width
        return [length / self._scale for length in (left, top, right, bottom)]


def _facts(element: ElementTree.Element) -> dict[str, list[float]]:
    facts = (fact.split() for fact in element.get("title", "").split(";"))
    return {name: list(map(float, values)) for name, *values in facts}


class Ocr:
    """Reads the pages of one document, and gathers its doubts about them."""

    def __init__(self, learnt: tuple[str, ...] = ()) -> None:
        self.learnt = self._at_first = learnt  # languages that its pages needed, the last first
        self.doubted: set[int] = set()  # pages whose words may be wrong
        self._doubtful: list[int] = []
        self._doubtful_numbers: list[int] = []
        self._lacking: defaultdict[str, list[int]] = defaultdict(list)

    @cached_property
    def installed(self) -> list[str]:
        """The languages, of which there are none without tesseract."""
        if shutil.which("tesseract") is None:
            return []
        return sorted(set(_LANGUAGE.findall(_tesseract("--list-langs"))) - {"osd", "equ"}) or [
            "eng"
        ]

    @property
    def _languages(self) -> list[str]:
        if len(self.installed) > _MAX_LANGUAGES:
            return [*self.learnt, "eng"]
        return sorted(self.installed, key=lambda language: language != "eng")

    def can_take(self, later: "Ocr") -> bool:
        return later._at_first == self.learnt

    def take(self, later: "Ocr") -> None:
        """Go on as if it had read those later pages itself."""
        self.learnt = later.learnt
        self.doubted |= later.doubted
        self._doubtful += later._doubtful
        self._doubtful_numbers += later._doubtful_numbers
        for language, numbers in later._lacking.items():
            self._lacking[language] += numbers

    def read(self, image: Image, scale: float, number: int, *, is_extra: bool = False) -> Reading:
        """Read page `number` from a grey picture, which has `scale` pixels to the point.

        `is_extra` says that the page has its own text, so what is unclear is likely a drawing.
        """
        scan = _Scan(image, scale)
        while True:
            reading = scan.extras(self._languages) if is_extra else scan.text(self._languages)
            needed = "" if is_extra else scan.language(reading)
            if needed in self._languages or needed not in self.installed:
                break
            self.learnt = (needed, *self.learnt)
        if needed and needed not in self.installed:
            self._lacking[needed].append(number)
            self.doubted.add(number)
        elif reading.confidence < _SURE and not is_extra:
            self._doubtful.append(number)
            self.doubted.add(number)
        elif reading.has_doubtful_number:
            self._doubtful_numbers.append(number)
        return reading

    def warnings(self) -> Iterator[str]:
        for language, numbers in self._lacking.items():
            package = f"tesseract-ocr-{language.replace('_', '-')}"
            yield (
                f"OCR lacks the language of {named(numbers)}, so words may be wrong; "
                f"install it (apt install {package}, or brew install tesseract-lang)"
            )
        if self._doubtful:
            yield (
                f"OCR has low confidence in {named(self._doubtful)}; get a sharper scan, or "
                "install its language (such as apt install tesseract-ocr-fra, or brew install "
                "tesseract-lang)"
            )
        if self._doubtful_numbers:
            yield f"OCR is unsure of some numbers on {named(self._doubtful_numbers)}; check them"


class _Scan:
    """One picture, of which tesseract is asked no more than is needed."""

    def __init__(self, image: Image, scale: float) -> None:
        self._size, self._scale = image.size, scale
        self._picture = b"P5 %d %d 255\n" % image.size + image.tobytes()

    def text(self, languages: list[str]) -> Reading:
        """Most pages are upright. Words on the others read badly, though numbers may not."""
        reading = self._read(languages, _UPRIGHT)
        text = "".join(word.text for word in reading.words)
        is_clear = reading.confidence >= _SURE and sum(map(str.isalpha, text)) > 0.7 * len(text)
        is_upright = reading.breadth > 0 and (is_clear or self._looks_upright())
        return reading if is_upright else self._read(languages, _ANY_WAY_UP)

    def extras(self, languages: list[str]) -> Reading:
        return self._read(languages, _ANY_WAY_UP, noise=_SURE)

    def language(self, reading: Reading) -> str:
        """Its words tell, unless they are in a script that tesseract could not read."""
        script = reading.confidence < _SURE and _SCRIPT.search(self._report)
        if script and script[1] in _DATA and float(script[2]) > 1:
            return _DATA[script[1]]
        if len(reading.words) < 10 or reading.confidence < 60:
            return ""
        return _DATA.get(detect(" ".join(word.text for word in reading.words)[:_SAMPLE]).code, "")

    def _looks_upright(self) -> bool:
        found = _NOT_TURNED.search(self._report)
        return found is not None and float(found[1]) >= _MARGIN

    @cached_property
    def _report(self) -> str:
        return _tesseract("stdin", "stdout", *_ONLY_LOOK, picture=self._picture, check=False)

    def _read(self, languages: list[str], mode: tuple[str, ...], noise: float = 0) -> Reading:
        options = "-l", "+".join(languages), "--dpi", str(round(72 * self._scale)), *mode, *_AS_HOCR
        hocr = _tesseract("stdin", "stdout", *options, picture=self._picture)
        return Reading(hocr, self._size, self._scale, noise)


def _tesseract(*arguments: str, picture: bytes = b"", check: bool = True) -> str:
    try:
        run = subprocess.run(
            ["tesseract", *arguments],
            input=picture,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # documents already run in parallel
            timeout=_PATIENCE_S,
            check=check,
        )
    except (OSError, subprocess.SubprocessError):
        reason = "tesseract failed on a scanned page; check that it runs and has its language data"
        raise ConversionError(reason, passing=True) from None
    return run.stdout.decode(errors="replace")
