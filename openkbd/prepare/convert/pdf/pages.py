"""Reading a PDF's pages one by one, and noting where they say more than comes through."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]

from openkbd.kb.urls import normal_url
from openkbd.prepare.convert.images import Images
from openkbd.prepare.convert.pdf import figures, forms, layout, marks, ocr, scans
from openkbd.prepare.convert.pdf.annotations import Annotations
from openkbd.prepare.convert.pdf.compose import named
from openkbd.prepare.convert.pdf.fonts import UNKNOWN
from openkbd.prepare.convert.pdf.frame import Frame
from openkbd.prepare.convert.pdf.gallery import Gallery, Seen
from openkbd.prepare.convert.pdf.glyphs import GlyphNames
from openkbd.prepare.convert.pdf.graphics import Graphics
from openkbd.prepare.convert.pdf.lines import lines_of
from openkbd.prepare.convert.pdf.model import RECOGNISED, Page, Word
from openkbd.prepare.convert.pdf.words import TextLayer

NEEDS_OCR = f"OCR is needed for {{}}; {ocr.HOW_TO_INSTALL}"
BLANK = "OCR found no text on {}"
_GUESSED = "fonts on {} do not name some characters, so symbols there may be wrong or missing"
_FORMULAS = "formulas on {} are given as a line of text, which may lose their layout"
_DRAWINGS = "stamps or drawings that were added to {} were left out"
_PARAGRAPH = 300  # letters
_OCR_SCALE = 200 / 72  # 200 dots per inch
_MAX_OCR_SIDE = 5000  # pixels


class Findings(NamedTuple):
    """What a copy of a reader has found on later pages."""

    pages: list[Page]
    damaged: list[int]
    doubts: dict[str, list[int]]
    figures: Seen
    recognised: ocr.Ocr


class Reader:
    def __init__(self, document: pypdfium2.PdfDocument, images: Images, names: GlyphNames) -> None:
        self.pages: list[Page] = []
        self.damaged: list[int] = []
        self.doubts: defaultdict[str, list[int]] = defaultdict(list)  # pages, by warning
        self._document = document
        self._gallery = Gallery(images)
        self._names = names
        self._ocr = ocr.Ocr()

    def warnings(self) -> Iterator[str]:
        yield from self._ocr.warnings()
        yield from (warning.format(named(numbers)) for warning, numbers in self.doubts.items())

    def read(self, number: int) -> None:
        try:
            with closing(self._document[number - 1]) as page:
                self.pages.append(self._read(page, number))
        except pypdfium2.PdfiumError:
            self.damaged.append(number)

    def read_apart(self, numbers: range) -> Findings:
        self.pages, self.damaged, self.doubts = [], [], defaultdict(list)
        self._ocr, known = ocr.Ocr(self._ocr.learnt), len(self._gallery.seen)
        for number in numbers:
            self.read(number)
        figures = dict(islice(self._gallery.seen.items(), known, None))
        return Findings(self.pages, self.damaged, self.doubts, figures, self._ocr)

    def take(self, findings: Findings) -> bool:
        if not (self._ocr.can_take(findings.recognised) and self._gallery.take(findings.figures)):
            return False
        self._ocr.take(findings.recognised)
        self.pages += findings.pages
        self.damaged += findings.damaged
        for warning, numbers in findings.doubts.items():
            self.doubts[warning] += numbers
        return True

    def _read(self, page: pypdfium2.PdfPage, number: int) -> Page:
        frame = Frame(page)
        layer = TextLayer(frame, partial(self._names.signs, number))
        graphics, added = Graphics(frame), Annotations(frame)
        words = layer.words
        if scans.hides_text(frame, layer, graphics):
            words = self._with_ocr(frame, layer, number)
        has_guesses = layer.guessed and (words is layer.words or not scans.is_garbled(layer))
        index = marks.WordIndex(words)
        marked = _marked(frame, words, index, graphics, added)
        for warning, applies in (
            (_GUESSED, has_guesses or any(word.text == UNKNOWN for word in marked)),
            (_FORMULAS, layer.has_formulas or marks.has_unread_fraction(index, graphics)),
            (_DRAWINGS, added.has_drawings),
        ):
            if applies:
                self.doubts[warning].append(number)
        lines = lines_of(marked, graphics.down)
        placed = layout.take_ruled_tables(lines, graphics)
        # Where OCR finds little, or doubts it, a reader needs to see the picture too.
        least = 20 if words is layer.words else _PARAGRAPH
        if scans.is_scan(frame, graphics, words, least) and number not in self._ocr.doubted:
            found = figures.in_scan(frame, lines, scans.other_ink(frame, words))
        else:
            found = figures.find(graphics, lines, placed, frame.whole)
        for count, figure in enumerate(found, 1):
            picture = self._gallery.show(frame, figure, f"p{number}_img{count}")
            placed.append(layout.figure_block(figure, picture, lines))
        blocks = layout.lay_out(lines, graphics.across, placed)
        notes = sorted(added.notes, key=lambda note: note.top)
        return Page(number, frame.whole.height, blocks + notes, [url for _, url in added.links])

    def _with_ocr(self, frame: Frame, layer: TextLayer, number: int) -> list[Word]:
        """The text layer is exact, so OCR adds only what that lacks."""
        if not self._ocr.installed:
            self.doubts[NEEDS_OCR].append(number)
            return layer.words
        scale = min(_OCR_SCALE, _MAX_OCR_SIDE / max(frame.whole.width, frame.whole.height))
        image = frame.render(frame.whole, scale, is_grey=True)
        is_garbled = scans.is_garbled(layer)
        kept = [] if is_garbled else [word for word in layer.words if not word.style & RECOGNISED]
        image = scans.without_words(image, kept, scale)
        found = self._ocr.read(image, scale, number, is_extra=scans.length(kept) > _PARAGRAPH).words
        if not found and not layer.words:
            self.doubts[BLANK].append(number)
        has_gained = found and (
            is_garbled or scans.length(kept + found) > scans.length(layer.words)
        )
        return kept + found if has_gained else layer.words


def _marked(
    frame: Frame, words: list[Word], index: marks.WordIndex, graphics: Graphics, added: Annotations
) -> list[Word]:
    for box, url in added.links:
        if address := url if url.startswith("mailto:") else normal_url(url):
            for word in index.under(box):
                word.url = address
    for box in added.struck:
        marks.strike(box, index)
    marks.apply_rules(words, index, graphics)
    drawn = forms.drawn_marks(frame, index, graphics)
    fields = added.fields + [mark for mark in drawn if not any(map(mark.holds, added.fields))]
    if not any(word.style & RECOGNISED for word in words[:1]):
        fields += forms.drawn_letters(words, index, graphics)
    return forms.with_fields(words, fields, index)
