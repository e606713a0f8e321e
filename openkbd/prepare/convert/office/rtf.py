"""Making the text of an RTF file what Word shows.

Headers, comments and text boxes become footnotes, since anydoc reads those.
"""

import re
from typing import NamedTuple

from openkbd.prepare.convert import symbol_fonts
from openkbd.prepare.convert.hidden import HIDDEN_TEXT
from openkbd.prepare.convert.office import fields, marks
from openkbd.prepare.convert.office.binary import numbers
from openkbd.prepare.convert.office.marks import Look
from openkbd.prepare.convert.office.reading import FOOTER, HEADER, HIDDEN_SHAPES, TRACKED, Reading

_HEADERS = {
    f"{k}{p}".encode(): v for k, v in (("header", HEADER), ("footer", FOOTER)) for p in ("", *"lrf")
}
_BOXES = (b"shptxt", b"dptxbxtext")
_ENTRIES = (b"xe", b"tc")  # for an index or contents: always hidden, and missed by nobody
_OBJECTS = {*b"footnote annotation pict shppict shp do object mmath".split()}  # they hide whole
# Groups that hold no running text, and so stay as they are.
_NOT_TEXT = {
    *b"fonttbl colortbl stylesheet listtable listoverridetable info fldinst bkmkstart".split(),
    *b"bkmkend pict mmath objdata listtext pntext atnid atnauthor sp".split(),
}
_LOOKS: dict[bytes, Look] = {
    b"super": {"shift": marks.RAISED},
    b"sub": {"shift": marks.LOWERED},
    b"nosupersub": {"shift": 0},
}
_OTHERS = (
    b"v deleted revised up dn f plain s cs sbasedon uc bin cell nestcell row shprslt nonesttables"
)
_WORDS = sorted({*_HEADERS, *_BOXES, *_ENTRIES, *_OBJECTS, *_NOT_TEXT, *_LOOKS, *_OTHERS.split()})
# Only these are looked at one by one. What lies between them is mostly copied unread.
_EVENT = re.compile(
    rb"[{}\\](?:(?<!\\)|[\\{}]|(?=[abcdfhilmnoprstuvx])(%b)(?![a-zA-Z])(-?\d{1,10})? ?)"
    % b"|".join(_WORDS)
)
_CHARACTER = rb"\\u(-?\d{1,6}) ?|\\'([0-9a-fA-F]{2})|\\([\\{}])|([^\\{}])"
_NAMED = (
    rb"\\[~_-]|\\(?:tab|line|e[mn]dash|e[mn]space|bullet|[lr](?:dbl)?quote|chftn)(?![a-zA-Z]) ?"
)
_TEXT = re.compile(
    rb"(?P<text>(?:%b|%b)++)|\\[a-zA-Z]+(?:-?\d+)? ?|\\." % (_CHARACTER, _NAMED), re.DOTALL
)
_MAX_FORMATTING = 1000  # bytes before the text of a field
_FONT = re.compile(rb"\\f(\d{1,10})\b([^;]{0,500}+);")
_BULLET = re.compile(rb"\\leveltext([^{};]{0,100}+);\}\s*+\{\\levelnumbers ?;\}([^{}]{0,500}+)")
_PROPERTY = re.compile(rb"\s*\{\\sn (\w+)\}\s*\{\\sv ([^{}]*)")


class _Group(NamedTuple):
    look: Look
    kind: bytes = b""  # the word that says what its text is
    start: int = 0  # of that text
    depth: int = 0  # of the group that has the word
    skipped: int = 1  # characters after each Unicode one


def prepare(data: bytes, reading: Reading) -> bytes:
    return _Editor(data, reading).edit()


class _Editor:
    def __init__(self, data: bytes, reading: Reading) -> None:
        self._data, self._reading, self._kept = data, reading, bytearray()
        self._stack: list[_Group] = []
        self._group = _Group({})
        self._styles, self._style = marks.Styles(), dict[bytes, int]()  # and the one being defined
        self._fonts: dict[int, str] = {}
        self._bullets: dict[str, str] = {}  # their fonts, which an item need not repeat
        self._fields: dict[int, tuple[int, int]] = {}  # the instructions, by their fields' depths
        self._author, self._is_shape_hidden = "", False
        self._unused = [b"f"] * (b"\\titlepg" not in data) + [b"l"] * (b"\\facingp" not in data)
        found = re.search(rb"\\ansicpg(\d{3,4})\b", data[:10_000])
        self._code_page = f"cp{found[1].decode()}" if found else "cp1252"

    def edit(self) -> bytes:
        data, kept, copied, at = self._data, self._kept, 0, 0
        is_plain = True
        while event := _EVENT.search(data, at):
            start, at = event.span()
            token, word = event[0], event[1]
            if not word and len(token) > 1:  # an escaped brace, which is text
                continue
            if is_plain:
                kept += data[copied:start]
            elif self._group.kind != b"gone":
                kept += _TEXT.sub(self._text, data[copied:start])
            if token == b"{":
                self._stack.append(self._group)
                kept += token
                copied = at
                continue
            if token == b"}":
                kept += self._close(start)
            elif word == b"bin":
                at += max(0, int(event[2] or 0))
                kept += data[start:at] * (self._group.kind != b"gone")
            elif self._group.kind != b"gone":
                changed = self._word(word, int(event[2] or 1), at)
                kept += token if changed is None else changed
            copied, group = at, self._group
            is_plain = group.kind != b"gone" and (
                group.kind in _NOT_TEXT or not any(group.look.values())
            )
        return bytes(kept) + data[copied:] * is_plain

    def _enter(self, kind: bytes, at: int, look: Look | None = None) -> None:
        own = self._group
        self._group = _Group(
            own.look if look is None else look, kind, at, len(self._stack), own.skipped
        )

    def _word(self, word: bytes, value: int, at: int) -> bytes | None:
        """Return what takes its place, if anything does."""
        group, reading = self._group, self._reading
        is_hidden = group.look.get("hidden") or group.look.get("deleted")
        if group.kind == b"stylesheet":
            self._style[word] = value
        elif (
            group.kind == b"sp"
            and word == b"pict"
            and b"sn pib}" in self._data[group.start : at][:40]
        ):
            self._enter(b"gone" if self._is_shape_hidden else word, at)
            return b"" if self._is_shape_hidden else b"\\shppict\\pict "  # a floating picture
        elif group.kind in _NOT_TEXT:
            pass
        elif (look := self._look(word, value)) is not None:
            if look != group.look:
                self._group = group._replace(look=look)
        elif word == b"uc":
            self._group = group._replace(skipped=value)
        elif word == b"revised" and value:
            reading.warn(TRACKED)
        elif (
            (is_hidden and word in _OBJECTS)
            or (word in _BOXES and self._is_shape_hidden)
            or (word in _HEADERS and word[6:] in self._unused)
            or word in (b"shprslt", b"nonesttables")  # the same once more, for older readers
        ):
            if is_hidden:
                self._warn_hidden()
            self._enter(b"gone", at)
            return b""
        elif word in _HEADERS or word in _BOXES or word == b"annotation":
            self._enter(b"footnote", at, {})
            if word in _HEADERS:
                return b"\\footnote" + _written(reading.as_repeated(_HEADERS[word]))
            role = (
                reading.role(reading.block) if word in _BOXES else reading.as_comment(self._author)
            )
            return b"\\footnote" + _written(role)
        elif word in (b"cell", b"nestcell", b"row") and group.kind == b"footnote":
            return b"\\par " if word == b"row" else b"{ | }"  # anydoc reads no table in a note
        elif word in (b"shp", b"do"):
            self._is_shape_hidden = False
        elif word in _NOT_TEXT or word in _ENTRIES or word in (b"footnote", b"object"):
            self._enter(word, at)
        return None

    def _look(self, word: bytes, value: int) -> Look | None:
        look = self._group.look
        match word:
            case b"f":
                font = self._fonts.get(value, "")
                return look if font == look.get("font", "") else look | Look(font=font)
            case b"plain":
                return {}
            case b"s" | b"cs":  # a style's other properties are repeated where it is used
                return look | Look(hidden=True) if self._styles.look(value).get("hidden") else look
            case b"v":
                return look | Look(hidden=bool(value))
            case b"deleted":
                return look | Look(deleted=bool(value))
            case b"up" | b"dn" if not 0 < (height := 6 if value == 1 else value) < 5:  # half points
                return look | Look(shift=marks.shift(height if word == b"up" else -height))
        return look | _LOOKS[word] if word in _LOOKS else None

    def _close(self, end: int) -> bytes:
        group, depth, added = self._group, len(self._stack), b""
        self._group = self._stack.pop() if self._stack else group
        if style := self._style:
            look = Look(hidden=bool(style[b"v"])) if b"v" in style else Look()
            self._styles.define(style.get(b"s", style.get(b"cs", 0)), look, style.get(b"sbasedon"))
            self._style = {}
        if group.depth == depth and group.kind:
            added = self._ended(group, end)
        if (span := self._fields.pop(depth, None)) and not self._group.look.get("hidden"):
            added += self._field(*span, end, group.look)
        return b"}" + added

    def _ended(self, group: _Group, end: int) -> bytes:
        data, start = self._data, group.start
        if group.kind == b"fonttbl":
            for font in _FONT.finditer(data, start, end):
                if re.search(rb"ymbol|dings|arlett", font[2]):
                    name = self._plain(re.sub(rb"\{\\\*[^{}]*\}", b"", font[2]))
                    self._fonts[int(font[1])] = symbol_fonts.font(name)
        elif group.kind == b"fldinst":
            self._fields[group.depth - 1] = (start, end)
        elif group.kind == b"listtable":
            for text, look in _BULLET.findall(data, start, end):
                self._bullets[self._plain(text, "latin-1").strip(" \1")] = self._font_in(look)
        elif group.kind in (b"listtext", b"pntext"):
            return self._label(start, end)
        elif group.kind == b"atnauthor":
            self._author = self._plain(data[start:end])
        elif group.kind == b"object":
            program = re.search(rb"\\objclass ([\w. -]*)", data[start : min(end, start + 1000)])
            return _written(self._reading.embedded(program[1].decode().strip() if program else ""))
        elif group.kind == b"sp" and (found := _PROPERTY.match(data, start)):
            if found[1] == b"fHidden" and found[2] == b"1":
                self._is_shape_hidden = True
                self._reading.warn(HIDDEN_SHAPES)
            elif found[1] == b"gtextUNICODE":  # WordArt, which may turn out to be hidden
                art = marks.written(self._plain(found[2]))
                if b"fHidden}{\\sv 1" not in data[end : end + 2000].partition(b"\\shpinst")[0]:
                    return b"{\\shptxt" + _written(self._reading.block(art)) + b"}"
        return b""

    def _label(self, start: int, end: int) -> bytes:
        """anydoc drops a bullet that is a tick, and in a table any label. Those become text."""
        source, look = self._data[start:end], self._group.look
        codes = self._plain(source, "latin-1").strip()
        font = self._font_in(source) or self._bullets.get(codes, "")
        font = font or "wingdings" * ("\uf020" < codes < "\uf100")  # LibreOffice may not name it
        label = symbol_fonts.read(codes, font) if font else self._plain(source).strip()
        opening = self._data[max(0, start - _MAX_FORMATTING) : start].rpartition(b"\\pard")[2]
        is_in_table = b"\\intbl" in opening.rpartition(b"\\row")[2] + source
        is_lost = label in symbol_fonts.TICKS or (is_in_table and re.search(r"\w[.)]|\d", label))
        return (
            _written(f"{label} ")
            if is_lost and not (look.get("hidden") or look.get("deleted"))
            else b""
        )

    def _font_in(self, source: bytes) -> str:
        fonts = (self._fonts.get(int(n), "") for n in re.findall(rb"\\f(\d{1,10})", source))
        return next(filter(None, fonts), "")

    def _field(self, start: int, result: int, end: int, look: Look) -> bytes:
        source = self._data[start:result]
        if look.get("hidden") or look.get("deleted") or b"EMBED" in source[:200]:
            return b""
        pieces = _TEXT.finditer(self._data, result, min(end, result + _MAX_FORMATTING))
        if any((piece["text"] or b"").strip() for piece in pieces):
            return b""
        values = {k: int(v) for k, v in re.findall(rb"\\ff(res|defres)(\d{1,9})", source)}
        value = values.get(b"res", fields.UNSET)
        entries = tuple(map(self._plain, re.findall(rb"\\ffl ([^{}]*)", source)))
        form = fields.Form(values.get(b"defres", 0) if value == fields.UNSET else value, entries)
        instruction = self._plain(re.split(rb"\{\\\*\\(?:datafield|formfield)", source)[0])
        shown = fields.shown(instruction, form, self._reading)
        return _written(marks.styled(shown, look | Look(font="")))

    def _text(self, piece: re.Match[bytes]) -> bytes:
        look, text = self._group.look, piece[0]
        if not (piece["text"] and text.strip(b"\r\n")):
            return text
        if look.get("hidden") or look.get("deleted"):
            if text.strip() and self._group.kind not in _ENTRIES:
                self._warn_hidden()
            return b"{}"
        if look.get("font"):
            return _written(marks.styled(self._plain(text, "latin-1"), look))
        on, off = marks.switches(look)
        return _written(on) + text + _written(off)

    def _warn_hidden(self) -> None:
        self._reading.warn(TRACKED if self._group.look.get("deleted") else HIDDEN_TEXT)

    def _plain(self, source: bytes, code_page: str = "") -> str:
        """Return the text of a piece of RTF."""
        text, waiting, skipped = [], bytearray(), 0
        for piece in _TEXT.finditer(source.replace(b"\\tab", b"{} \\tab")):
            for code, digits, escaped, byte in re.findall(
                _CHARACTER + rb"|\\[a-z]+ ?|\\.", piece["text"] or b""
            ):
                if code:
                    text += [
                        _decoded(waiting, code_page or self._code_page),
                        chr(int(code) % 65536),
                    ]
                    waiting, skipped = bytearray(), self._group.skipped
                elif not (own := bytes.fromhex(digits.decode()) + escaped + byte).strip(b"\r\n"):
                    continue
                elif skipped > 0:
                    skipped -= 1
                else:
                    waiting += own
        units = "".join([*text, _decoded(waiting, code_page or self._code_page)])
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _decoded(data: bytearray, code_page: str) -> str:
    try:
        return data.decode(code_page, "replace")
    except LookupError:
        return data.decode("cp1252", "replace")


def _written(text: str) -> bytes:
    units = numbers(text.encode("utf-16-le"), "h")
    return b"{\\uc0%b }" % b"".join(b"\\u%d" % unit for unit in units) if units else b""
