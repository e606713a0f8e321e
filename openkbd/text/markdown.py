"""Reading Markdown, whoever wrote it: its blocks, its links, and where its code is."""

import functools
import html
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from openkbd.text.parts import parts

# What a run of text is in, as bits. Arithmetic on an enum would cost more than parsing does.
STRESS, LINK, SHORTCUT, IMAGE, CODE, TAG, FOOTNOTE = (1 << bit for bit in range(7))
Run = tuple[str, int]

WIKILINK = re.compile(r"\[\[(?P<target>[^\[\]|\\\n]+)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")

_INLINE = {"Emphasis": STRESS, "Strong": STRESS, "Link": LINK, "Image": IMAGE, "Strikethrough": 0}
_NO_DETAILS: dict[str, Any] = {}
_PIECE = 1_000_000  # characters parsed at once, since the parser's tree is many times their size
_FRONT_MATTER = re.compile(r"\A---[ \t\r]*\n(?:[\w\"'].*\n(?:.*\n)*?)?---[ \t\r]*(?:\n|\Z)")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:(?! )|//|#|$")
_TAG = re.compile(r"<!--[^<>]*+(?<=--)>|</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+|/)?>")
_ENDLESS_REFERENCE = re.compile(r"&(?=#[0-9]{100})")  # Python refuses to read so long a number
_SURROGATE = re.compile("[\ud800-\udfff]")


class Link(NamedTuple):
    """A link to another file."""

    target: str  # as written, with any "#section"
    is_wikilink: bool = False


class Block(NamedTuple):
    kind: str  # the parser's name: "Heading", "CodeBlock", "HtmlBlock", "TableRow", "Item"...
    level: int  # of a heading
    runs: list[Run]  # a line or a cell ends with a run that is "\n"
    links: list[Link]

    @property
    def text(self) -> str:
        """What a reader sees."""
        text = "".join([" " if marks & TAG else text for text, marks in self.runs])
        if self.kind == "HtmlBlock":
            text = html.unescape(_ENDLESS_REFERENCE.sub("&amp;", _TAG.sub(" ", text)))
        return " ".join(text.split()) if self.level else text.strip()


def blocks(markdown: str) -> Iterator[Block]:
    """Yield each block that holds text, with no regard to the lists and quotations around it."""
    block, marks = Block("", 0, [], []), 0
    outer: list[int] = []
    for event in _parser().events(_encodable(markdown)):
        if type(event) is str:
            block.runs.append(("\n", marks))
            continue
        name, value = event.popitem()
        if name == "Text" or name == "Html":
            block.runs.append((value, marks))
        elif name == "Start" or name == "End":
            tag, about = (value, _NO_DETAILS) if type(value) is str else value.popitem()
            if name == "End":
                marks = outer.pop()
            else:
                outer.append(marks)
                marks |= FOOTNOTE if tag == "FootnoteDefinition" else _INLINE.get(tag, 0)
            if tag in _INLINE:
                if about and (link := _link(tag, about)):
                    block.links.append(link)
                if about and about["link_type"] == "Shortcut":
                    marks |= SHORTCUT
            elif tag == "TableCell":
                if name == "End":
                    block.runs.append(("\n", marks))
            else:
                if block.runs or block.links:
                    yield block
                elif name == "End":
                    continue
                level = int(about["level"][1]) if (name, tag) == ("Start", "Heading") else 0
                block = Block(tag if name == "Start" else "", level, [], [])
        elif name == "Code" or name == "InlineHtml":
            block.runs.append((value, marks | (CODE if name == "Code" else TAG)))


def links(markdown: str) -> list[Link]:
    return [link for block in blocks(markdown) for link in block.links]


def generated_links(markdown: str) -> list[Link]:
    """Generated text has only wikilinks, and so many that parsing each would slow indexing."""
    is_fenced = "```" in markdown or "~~~" in markdown
    may_be_code = is_fenced or any("`" in text and "[[" in text for text in markdown.split("\n\n"))
    found = find_outside_code(WIKILINK, markdown) if may_be_code else WIKILINK.finditer(markdown)
    return [Link(target, True) for target in dict.fromkeys([link["target"] for link in found])]


def title(found: Iterable[Block]) -> str:
    return next((block.text for block in found if block.level == 1), "")


def opening_title(markdown: str) -> str:
    return title(islice(blocks(markdown[:2000]), 1))


def definitions(markdown: str) -> dict[str, str]:
    """Return the address that each label stands for, by the label in lower case."""
    texts = [piece for _, piece in pieces([_encodable(markdown)], _PIECE) if "]:" in piece]
    found = (_parser().reference_definitions(piece).items() for piece in reversed(texts))
    return {label.lower(): defined["dest"] for items in found for label, defined in items}


def body_of(chunks: Iterator[str]) -> Iterator[str]:
    """Leave the front matter out of a page that is read a chunk at a time."""
    yield _FRONT_MATTER.sub("", next(chunks, ""), count=1)
    yield from chunks


def pieces(chunks: Iterable[str], size: int) -> Iterator[tuple[int, str]]:
    """Yield where each part ends, and the part, with any code or table opened again for it."""
    end, piece = 0, ""
    for part in parts(chunks, size):
        opening = _left_open(piece.removesuffix("\n")) if piece else ""
        end, piece = end + len(part), opening + part.removeprefix("\n") if opening else part
        yield end, piece


def find_outside_code(
    pattern: re.Pattern[str], markdown: str, *, inline: bool = True
) -> Iterator[re.Match[str]]:
    """Yield the matches that start in no code block, nor in a code span if `inline`."""
    code, start, end, position = _code(markdown, inline), 0, 0, 0
    while found := pattern.search(markdown, position):
        while end <= found.start():
            start, end = next(code, (len(markdown), len(markdown)))
        position = found.end() if found.start() < start else end
        if found.start() < start:
            yield found


def replace_outside_code(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], markdown: str
) -> str:
    result: list[str] = []
    done = 0
    for found in find_outside_code(pattern, markdown):
        result += markdown[done : found.start()], replace(found)
        done = found.end()
    return "".join([*result, markdown[done:]])


def _link(tag: str, about: dict[str, Any]) -> Link | None:
    target, kind = about["dest_url"], about["link_type"]
    if type(kind) is dict:  # in a table, the bar before a wikilink's label has a backslash
        return None if "\n" in target else Link(target.removesuffix("\\").strip(), True)
    return None if tag == "Image" or kind == "Email" or _ELSEWHERE.match(target) else Link(target)


def _code(markdown: str, inline: bool) -> Iterator[tuple[int, int]]:
    """Mere indentation does not count, since much prose is indented. Code inside HTML does."""
    if "```" not in markdown and "~~~" not in markdown and not (inline and "`" in markdown):
        return
    # With one byte for each character, the parser's positions are those of the text.
    for last, piece in pieces([markdown.encode("ascii", "replace").decode()], _PIECE):
        for event, place in _parser().events_with_range(piece.replace("<", "?")):
            if type(event) is dict and (
                (inline and "Code" in event) or event.get("End") == "CodeBlock"
            ):
                text = piece[place["start"] : place["end"]]
                if text.startswith("~~~") or ("`" if inline else "```") in text:
                    yield last - len(piece) + place["start"], last - len(piece) + place["end"]


def _left_open(markdown: str) -> str:
    if "```" in markdown or "~~~" in markdown:
        text = _encodable(markdown) + "\nx"  # which ends any other code block
        event, place = deque(_parser().events_with_range(text), maxlen=1)[0]
        if event == {"End": "CodeBlock"}:
            fence = text.encode()[place["start"] :].decode()
            return fence[: len(fence) - len(fence.lstrip(fence[0]))][:100] + "\n"
    line = markdown[markdown.rfind("\n") + 1 :]
    columns = line.count("|") if line.startswith("|") and line.endswith("|") else 0
    return f"{'| ' * columns}|\n{'|-' * columns}|\n" if 1 < columns < 2000 else ""


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@functools.cache
def _parser() -> Any:
    from pyromark import Markdown, Options  # a search of a current index needs none

    names = ("TABLES", "FOOTNOTES", "STRIKETHROUGH", "TASKLISTS", "WIKILINKS")
    return Markdown(options=Options(sum(Options[f"ENABLE_{name}"] for name in names)))
