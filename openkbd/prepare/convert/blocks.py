"""anydoc's document model, as Markdown. Its own writer leaves the images out."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc

from openkbd.prepare.convert import syntax, tables
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import FLATTENED, MAX_INDENTS

_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_INNER_LINE = re.compile(r"\n(?=.)")


class Writer:
    def __init__(self, document: anydoc.Document, draft: Draft) -> None:
        self._document = document
        self._assets = document.assets
        self._images = draft.images
        self._warnings = draft.warnings
        self._indents = 0
        notes = (note for note in document.notes if note.blocks)  # a hidden one is left empty
        self._notes = {note.id: number for number, note in enumerate(notes, 1)}

    def markdown(self) -> str:
        notes = (
            _hanging(f"[^{self._notes[note.id]}]: ", self._blocks(note.blocks), indent=4)
            for note in self._document.notes
            if note.id in self._notes
        )
        return syntax.paragraphs([self._blocks(self._document.blocks), *notes])

    def _blocks(self, blocks: Iterable[anydoc.Block] | None) -> str:
        return syntax.paragraphs(map(self._block, blocks or ()))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                text = syntax.one_line(self._inlines(block.content, styled=False))
                return text and f"{'#' * (block.level or 1)} {text}"
            case "paragraph":
                lines = filter(None, map(str.strip, self._inlines(block.content).split("\n")))
                return syntax.escape_line_starts("  \n".join(lines))
            case "list" | "block_quote":
                self._indents += 1
                text = self._indented(block)
                self._indents -= 1
                return text
            case "table" if table := block.table:
                return self._table(table)
            case "code_block":
                return syntax.fence(block.text or "", syntax.letters(block.lang or ""))
            case "math":
                return f"$$\n{block.text}\n$$"
            case _:
                return "---"

    def _indented(self, block: anydoc.Block) -> str:
        items = block.list
        if self._indents > MAX_INDENTS:
            self._warnings.append(FLATTENED)
            return self._blocks(
                (b for i in items.items for b in i.blocks) if items else block.blocks
            )
        if items:
            return "\n".join(self._items(items))
        quoted = self._blocks(block.blocks)
        return quoted and "> " + quoted.replace("\n", "\n> ")

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            if items.marker == "bullet":
                marker, label = "- ", ""
            elif written := item.marker_label or _label(items.marker, number):
                marker, label = "- ", syntax.escape_line_starts(syntax.escape(written)) + " "
            else:
                marker, label = f"{number}. ", ""
            if text := self._blocks(item.blocks):
                yield _hanging(marker, label + text, indent=len(marker))

    def _table(self, table: anydoc.Table) -> str:
        cells = [[slot.cell for slot in row] for row in table.grid]
        if table.kind == "layout":
            return self._blocks(b for row in cells for cell in row if cell for b in cell.blocks)
        rows = [["\n".join(self._cell_lines(cell)) for cell in row] for row in cells]
        return tables.table(rows, tables.filled_columns(rows))

    def _cell_lines(self, cell: anydoc.Cell | None) -> Iterator[str]:
        for block in cell.blocks if cell else ():
            content = block.content
            if text := (self._block(block) if content is None else self._inlines(content)).strip():
                yield text

    def _inlines(self, inlines: list[anydoc.Inline] | None, *, styled: bool = True) -> str:
        # Editors split text into runs at will, and marks around each run would break words.
        pieces = []
        for marks, run in groupby(inlines or (), _marks):
            if marks is None:
                pieces += [self._inline(inline, styled) for inline in run]
                continue
            text = "".join([inline.text or "" for inline in run])
            if core := text.strip():
                marked = syntax.code_span(core) if marks == "`" else syntax.escape(core)
                if styled and marks != "`":
                    marked = marks + marked + marks[::-1]
                text = text.replace(core, marked, 1)
            pieces.append(text)
        return "".join(pieces)

    def _inline(self, inline: anydoc.Inline, styled: bool) -> str:
        match inline.kind:
            case "link" if target := inline.target:
                label = self._inlines(inline.content, styled=styled)
                external = target.kind == "external" and label.strip()
                return syntax.link(label, target.value) if external else label
            case "image":
                return self._image(inline.source, inline.alt or "")
            case "note_ref" if inline.note_id in self._notes:
                return f"[^{self._notes[inline.note_id]}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☑ " if inline.checked else "☐ "
            case _:
                return ""

    def _image(self, source: anydoc.ImageSource | None, alt: str) -> str:
        if source and source.asset_id is not None:
            return self._images.embed(self._assets[source.asset_id].data, alt)
        if source and source.url:
            linked = self._images.follow(source.url, alt)
            label = syntax.escape(syntax.one_line(alt))
            return "!" + syntax.link(label, source.url) if linked is None else linked
        return self._images.embed(b"", alt)


def _marks(inline: anydoc.Inline) -> str | None:
    """The marks that open a run of text, or None for anything else."""
    style = inline.style
    if style is None:
        return None
    return "`" if style.code else "~~" * style.strike + "**" * style.bold + "*" * style.italic


def _hanging(marker: str, text: str, indent: int) -> str:
    return marker + _INNER_LINE.sub("\n" + " " * indent, text)


def _label(marker: str, number: int) -> str:
    """Markdown counts only in digits, but the text may refer to item "b" or "iv"."""
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        label = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
    else:
        return ""
    return (label.upper() if marker.startswith("upper") else label) + "."
