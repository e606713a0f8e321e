"""Which pages need OCR."""

from collections.abc import Iterator

from PIL import ImageFilter
from PIL.Image import Image

from openkbd.prepare.convert.pdf.frame import Frame
from openkbd.prepare.convert.pdf.graphics import Graphics
from openkbd.prepare.convert.pdf.model import RECOGNISED, Box, Word, bounds
from openkbd.prepare.convert.pdf.words import TextLayer

_LETTER_AREA = 300  # square points: a picture of a page seldom has fewer letters than this allows
_SPOT = 8  # pixels
_PAGE_SIDE = 800  # likewise


def is_scan(frame: Frame, graphics: Graphics, words: list[Word], least: int) -> bool:
    """Whether its pictures only show what its words say."""
    read = length([word for word in words if word.style & RECOGNISED])
    is_whole = read > 0.9 * length(words) or _pictured(frame, graphics) > 0.7 * frame.whole.area
    return read > least and is_whole


def hides_text(frame: Frame, layer: TextLayer, graphics: Graphics) -> bool:
    """Whether the page may show more text than its text layer has."""
    letters = length(layer.words)
    if not letters:
        return bool(graphics.pictures or graphics.shapes)
    if is_garbled(layer) or (letters < 300 and _has_outlined_text(graphics)):
        return True
    pictured = _pictured(frame, graphics)
    is_full = letters > pictured / _LETTER_AREA or is_scan(frame, graphics, layer.words, 100)
    if is_full or pictured < 0.15 * frame.whole.area:
        return False
    box = Box(*bounds(graphics.pictures))
    image = without_words(frame.render(frame.whole, 1, is_grey=True), layer.words, 1)
    return _looks_like_print(image.crop((box.left, box.top, box.right, box.bottom)))


def other_ink(frame: Frame, words: list[Word]) -> Iterator[Box]:
    """Small squares in which a scan shows something besides its words and the paper's rim."""
    scale = _PAGE_SIDE / max(frame.whole.width, frame.whole.height)
    edges = frame.render(frame.whole, scale, is_grey=True).filter(ImageFilter.FIND_EDGES)
    for word in words:
        box = word.left - 4, word.top - 3, word.right + 4, word.bottom + 3
        edges.paste(0, tuple(round(edge * scale) for edge in box))  # type: ignore[arg-type]
    spots, side = edges.point(lambda shade: 255 * (shade > 100)).reduce(_SPOT), _SPOT / scale
    for place, share in enumerate(spots.tobytes()):
        row, column = divmod(place, spots.width)
        if share > 16 and 3 < row < spots.height - 4 and 3 < column < spots.width - 4:
            yield Box(column * side, row * side, (column + 1) * side, (row + 1) * side)


def without_words(image: Image, words: list[Word], scale: float) -> Image:
    """Paint over each with the shade beside it."""
    for word in words:
        edges = word.left - 1, word.top - 1, word.right + 1, word.bottom + 1
        left, top, right, bottom = (round(edge * scale) for edge in edges)
        if 0 <= left < min(right, image.width) and 0 <= top < min(bottom, image.height):
            image.paste(image.getpixel((left, top)) or 0, (left, top, right, bottom))
    return image


def _looks_like_print(image: Image) -> bool:
    """Most of it is one shade, with many sharp edges. A photograph or a backdrop is not."""
    shades, pixels = image.histogram(), image.width * image.height
    paper = max(sum(shades[shade : shade + 64]) for shade in range(0, 256, 8))
    edges = sum(image.filter(ImageFilter.FIND_EDGES).histogram()[150:]) - 2 * sum(image.size)
    return paper > 0.5 * pixels and edges > 0.003 * pixels


def _has_outlined_text(graphics: Graphics) -> bool:
    shapes = (shape for shape in graphics.shapes if shape.is_filled and not shape.is_rectangle)
    return sum(3 < shape.height < 20 for shape in shapes) > 200


def is_garbled(layer: TextLayer) -> bool:
    """Whether most characters are guesses, and the guesses have too few vowels to be words."""
    if layer.guessed <= length(layer.words) / 2:
        return False
    text = "".join(word.text for word in layer.words).lower()
    return sum(map(text.count, "aeiou")) < 0.25 * len(text)


def _pictured(frame: Frame, graphics: Graphics) -> float:
    return min(sum(picture.area for picture in graphics.pictures), frame.whole.area)


def length(words: list[Word]) -> int:
    return sum([len(word.text) for word in words])
