"""anydoc's document model, as Markdown. Its own writer leaves the images out."""

import re
from collections.abc import Iterable, Iterator

import anydoc

from openkbd.prepare.convert import notation, standins, syntax, tables
from openkbd.prepare.convert.limits import FLATTENED, MAX_INDENTS
from openkbd.prepare.convert.office import marks
from openkbd.prepare.convert.office.reading import Reading, hanging, quoted, speakers_notes

_COUNTS = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_HEADING = re.compile(r"#+ ")
_OBJECT = "application/vnd.ms-ole-object"


class Writer:
    def __init__(self, document: anydoc.Document, reading: Reading) -> None:
        self._document, self._reading = document, reading
        self._assets = document.assets
        self._indents = 0
        self._unread = {note.id: note for note in document.notes}
        self._marks: dict[str, str] = {}  # of the notes that are read

    def blocks(self) -> list[str]:
        blocks = list(map(self._block, self._document.blocks))
        for key in list(self._unread):
            self._note(key)
        return blocks

    def _note(self, key: str) -> str:
        if note := self._unread.pop(key, None):
            opening = (i.text or "" for block in note.blocks[:1] for i in block.content or ())
            self._marks[key] = self._reading.role_of("".join(opening))(self._blocks(note.blocks))
        return self._marks.get(key, "")

    def _blocks(self, blocks: Iterable[anydoc.Block] | None) -> str:
        return syntax.paragraphs(map(self._block, blocks or ()))

    def _block(self, block: anydoc.Block) -> str:
        match block.kind:
            case "heading":
                opening = "#" * min(block.level or 1, 6)
                return self._reading.changed(
                    self._inlines(block.content, ignored=marks.BOLD | marks.ITALIC),
                    lambda text: text.strip() and f"{opening} {syntax.one_line(text)}",
                )
            case "paragraph":
                return self._reading.changed(self._inlines(block.content), marks.paragraph)
            case "list" | "block_quote":
                self._indents += 1
                text = self._indented(block)
                self._indents -= 1
                return text
            case "table" if table := block.table:
                return self._table(table)
            case "code_block":
                language = syntax.letters(block.lang or "")
                code = marks.unmarked(block.text or "")
                return self._reading.changed(code, lambda text: syntax.fence(text, language))
            case "math":
                return notation.formula(block.text or "", is_block=True)
            case _:
                return "---"

    def _indented(self, block: anydoc.Block) -> str:
        items = block.list
        if self._indents > MAX_INDENTS:
            self._reading.warn(FLATTENED)
            return self._blocks(
                (b for i in items.items for b in i.blocks) if items else block.blocks
            )
        if items:
            return "\n".join(self._items(items)).strip("\n")
        # anydoc has no other quotations in a deck.
        return (speakers_notes if self._reading.slides else quoted)(self._blocks(block.blocks))

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            if not (text := self._blocks(item.blocks)):
                continue
            # Markdown counts only in digits, but the text may refer to item "b" or "iv".
            counted = notation.counted(number, _COUNTS.get(items.marker, "")) + "."
            label = "" if items.marker == "bullet" else syntax.escape(item.marker_label or counted)
            if heading := _HEADING.match(text):  # OpenDocument numbers its headings by a list
                own = f"{label} " * bool(label and item.blocks[0].kind == "heading")
                yield f"\n{heading[0]}{own}{text[heading.end() :]}\n"
            elif label == f"{number}." and not item.marker_label:
                yield hanging(f"{label} ", text, indent=len(label) + 1)
            else:
                yield hanging("- ", f"{syntax.escape_line_starts(label)} {text}".lstrip(), indent=2)

    def _table(self, table: anydoc.Table) -> str:
        cells = [[slot.cell for slot in row] for row in table.grid]
        if table.kind == "layout":
            return self._blocks(b for row in cells for cell in row if cell for b in cell.blocks)
        rows = [["\n".join(self._cell_lines(cell)) for cell in row] for row in cells]
        return tables.grid(rows)

    def _cell_lines(self, cell: anydoc.Cell | None) -> Iterator[str]:
        for block in cell.blocks if cell else ():
            if (content := block.content) is None:
                text = self._block(block)
            else:
                text = self._reading.changed(self._inlines(content), str.strip)
            if text:
                yield text

    def _inlines(self, inlines: list[anydoc.Inline] | None, ignored: int = 0) -> str:
        return marks.markdown(self._runs(inlines, ignored), ignored)

    def _runs(self, inlines: list[anydoc.Inline] | None, ignored: int) -> list[marks.Run]:
        runs = []
        for inline in inlines or ():
            if style := inline.style:
                bits = style.strike * marks.STRUCK | style.bold * marks.BOLD
                bits |= style.italic * marks.ITALIC | style.code * marks.CODE
                runs.append((bits, inline.text or ""))
            elif (target := inline.target) and target.kind != "external":
                runs += self._runs(inline.content, ignored)
            elif written := self._inline(inline, ignored):
                runs.append((marks.WRITTEN, written))
        return runs

    def _inline(self, inline: anydoc.Inline, ignored: int) -> str:
        match inline.kind:
            case "link" if target := inline.target:
                label = self._inlines(inline.content, ignored)
                has_words = marks.TOKEN.sub("", label).strip()
                return syntax.link(label, target.value) if has_words else label
            case "image" if source := inline.source:
                return self._image(source, inline.alt or "")
            case "note_ref":
                return self._note(inline.note_id or "")
            case "line_break":
                return "\n"
            case "math":
                return standins.span(notation.formula(inline.text or ""))
            case "checkbox":
                return notation.tick(bool(inline.checked))
            case _:
                return ""

    def _image(self, source: anydoc.ImageSource, alt: str) -> str:
        images, label = self._reading.images, syntax.escape(syntax.one_line(alt))
        asset = None if source.asset_id is None else self._assets[source.asset_id]
        if (asset and asset.media_type == _OBJECT) or alt.startswith("Embedded object: "):
            return syntax.escape(self._reading.embedded(alt.removeprefix("Embedded object: ")))
        if asset:
            return images.embed(asset.data, alt)
        if source.url:
            linked = images.follow(source.url, alt)
            return "!" + syntax.link(label, source.url) if linked is None else linked
        return label  # of a drawing
