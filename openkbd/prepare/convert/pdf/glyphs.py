"""What else tells the character of a glyph for which PDFium has none: its name, or its shape."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from openkbd.prepare.convert.pdf.fonts import UNKNOWN, font_named
from openkbd.prepare.convert.pdf.model import Box

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it reports each flaw that it reads past

# PDFium knows the names in Adobe's list. TeX's fonts have others.
_SIGNS: dict[str, str] = dict(
    re.findall(
        r"(\w+):(\S)",
        "angbracketleft:⟨ angbracketright:⟩ arrowdblbothv:⇕ arrownortheast:↗ arrownorthwest:↖ "
        "arrowsoutheast:↘ arrowsouthwest:↙ bardbl:‖ braceleft:{ braceright:} bracketleft:[ "
        "bracketright:] ceilingleft:⌈ ceilingright:⌉ check:✓ circlecopyrt:◯ circledivide:⊘ "
        "circledot:⊙ circleminus:⊖ contintegral:∮ coproduct:∐ defines:≜ diamondmath:⋄ epsilon1:ϵ "
        "equivasymptotic:≍ floorleft:⌊ floorright:⌋ follows:≻ followsequal:⪰ greatermuch:≫ "
        "greaterorequalslant:≥ greaterorsimilar:≳ integral:∫ intersection:⋂ intersectionsq:⊓ "
        "latticetop:⊤ lessmuch:≪ lessorequalslant:≤ lessorsimilar:≲ logicaland:⋀ logicalor:⋁ "
        "lscript:ℓ mapsto:↦ negationslash:\u0338 openbullet:∘ owner:∋ parenleft:( parenright:) "
        "pi1:ϖ precedesequal:⪯ prime:′ product:∏ radical:√ rho1:ϱ shortleftarrow:← "
        "shortrightarrow:→ similarequal:≃ slash:/ square:□ squaresolid:■ star:⋆ subsetnoteql:⊊ "
        "subsetsqequal:⊑ summation:∑ supersetsqequal:⊒ triangle:△ triangleinv:▽ triangleleft:◁ "
        "triangleright:▷ turnstileleft:⊢ turnstileright:⊣ union:⋃ unionmulti:⊎ unionsq:⊔ "
        "vextenddouble:‖ vextendsingle:| wreathproduct:≀",
    )
)
_SIZE = re.compile(r"(?:[Bb]igg?|text|display)$")


class GlyphNames:
    """Programs that embed a part of a font may give its glyphs new codes, but keep their names."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def _pages(self) -> list[Any]:
        import pypdf

        with suppress(Exception):  # of any kind, where PDFium has mended a damaged file
            return list(pypdf.PdfReader(io.BytesIO(self._data)).pages)
        return []

    def signs(self, number: int, font: str) -> dict[int, str]:
        """By their codes in the font of that name on page `number`."""
        found: defaultdict[int, set[str]] = defaultdict(set)
        with suppress(Exception):  # likewise
            for code, name in _differences(self._pages[number - 1], font):
                if sign := _SIGNS.get(_SIZE.sub("", name)):
                    found[code].add(sign)
        return {code: signs.pop() if len(signs) == 1 else UNKNOWN for code, signs in found.items()}


def _differences(page: Any, name: str) -> Iterator[tuple[int, str]]:
    for reference in page["/Resources"]["/Font"].values():
        font, code = reference.get_object(), 0
        if name == font.get("/BaseFont", "")[1:].rpartition("+")[2] and "/Encoding" in font:
            for entry in font["/Encoding"]["/Differences"]:
                if isinstance(entry, int):
                    code = entry
                else:
                    yield code, entry[1:]
                    code += 1


def by_shape(codes: str, ink: Callable[[str], Box]) -> dict[int, str]:
    """The encoding of a font that names nothing, unless it seems to be one for text.

    `codes` are all that a page sets in it, and `ink` measures one from its baseline.
    """

    def hangs(code: str) -> bool:
        return ink(code).bottom > 0.15 * ink(code).height

    used, low = set(codes), [code for code in codes if code < " "]
    signs = used & set("bcdehik6\x14\x15")  # in TeX's symbols: ⌊⌋⌈⌉⟨⟩‖, a stroke, ≤ and ≥
    is_bar = "j" in used and ink("j").width < 0.1 * ink("j").height
    is_minus = "\0" in used and ink("\0").height < 0.2 * ink("\0").width
    has_others = sum(code not in "\0\x14\x15" for code in low) > 0.2 * len(codes)
    has_signs = (signs or is_bar or is_minus) and all(map(hangs, signs))
    if has_signs and used.isdisjoint("anors") and not has_others:
        return font_named("cmsy", 0).encoding
    if len(low) > 0.2 * len(codes):
        return {32: " "}  # it numbers its glyphs from 1 as they come, so no guess is any good
    is_comma = ";" in used and ink(";").y > 0
    if is_comma or ("=" in used and hangs("=") and not all(map(hangs, used))):
        return font_named("cmmi", 0).encoding
    return {}
