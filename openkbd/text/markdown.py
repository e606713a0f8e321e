"""Reading Markdown, whoever wrote it: its blocks, its links, and where its code is."""

import functools
import html
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from openkbd.text.parts import parts
from openkbd.text.runs import (
    CODE,
    FOOTNOTE,
    FORMULA,
    IMAGE,
    LINK,
    MATH,
    NOTATING_TAG,
    SHORTCUT,
    STRESS,
    STRUCK,
    TAG,
    TICKED,
    UNTICKED,
    Run,
    apply_tags,
)

WIKILINK = re.compile(r"\[\[(?P<target>[^\[\]|\\\n]+)(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")

_INLINE = {
    "Emphasis": STRESS,
    "Strong": STRESS,
    "Link": LINK,
    "Image": IMAGE,
    "Strikethrough": STRUCK,
    "Subscript": 0,  # which is how the parser tells ~one tilde~
}
_DOLLARS = {"InlineMath": "$", "DisplayMath": "$$"}
_DOLLAR = re.compile(rf"\\[$\\] | {FORMULA.pattern} | \$", re.VERBOSE)
OTHER_CURRENCY = "\U0001ecb0"  # stands in for a dollar sign that the parser must not pair
_FORMULA_BLOCK = re.compile(r"\$(?<![^\n]\$)\$(?:[^$\n]|\n(?!\n))*+\$\$")
_STRIKE_ALONE = re.compile(r"[\s\u200b]*<(/?)(?:s|del|strike)>\s*", re.IGNORECASE)
_NO_DETAILS: dict[str, Any] = {}
PIECE = 1_000_000  # characters parsed at once, since the parser's tree is many times their size
_FRONT_MATTER = re.compile(r"\A---[ \t\r]*\n(?:[\w\"'].*\n(?:.*\n)*?)?---[ \t\r]*(?:\n|\Z)")
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:(?! )|//|#|$")
_TAG = re.compile(r"(<!--[^<>]*+(?<=--)>|</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>]*+|/)?>)")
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
        """What a reader takes it to say, so without what is struck out."""
        return self._shown([run for run in self.runs if not run[1] & STRUCK])

    def text_with_struck(self, mark: str) -> str:
        """All that a reader sees, with `mark` on each side of what is struck out."""
        runs, was_struck = [], 0
        for run in self.runs:
            if run[1] & STRUCK != was_struck:
                runs.append((mark, 0))
                was_struck ^= STRUCK
            runs.append(run)
        return self._shown([*runs, (mark, 0)] if was_struck else runs)

    def _shown(self, runs: list[Run]) -> str:
        text = "".join([" " if marks & TAG else text for text, marks in runs])
        if self.kind == "HtmlBlock":
            text = _unescaped(_TAG.sub(" ", text))
        return " ".join(text.split()) if self.level else text.strip()


def blocks(markdown: str) -> Iterator[Block]:
    """Yield each block that holds text, with no regard to the lists and quotations around it."""
    markdown = _encodable(markdown)
    if "$" in markdown and FORMULA.search(markdown := formulas_on_one_line(markdown)):
        found = _blocks(parser("MATH").events(markdown := without_lone_dollars(markdown)))
        found = map(_with_dollars, found) if OTHER_CURRENCY in markdown else found
    else:
        found = _blocks(parser().events(markdown))
    return _with_tags(found) if "<" in markdown and NOTATING_TAG.search(markdown) else found


def without_lone_dollars(markdown: str) -> str:
    """The parser would take all between "US$5" and "US$6" for a formula."""
    return _DOLLAR.sub(lambda m: OTHER_CURRENCY if m[0] == "$" else m[0], markdown)


def formulas_on_one_line(markdown: str) -> str:
    """Or a parser would take a formula's line that starts with a minus for a list."""
    return replace_outside_code(_FORMULA_BLOCK, lambda m: m[0].replace("\n", " "), markdown)


def _blocks(events: Iterable[Any]) -> Iterator[Block]:
    block, marks = Block("", 0, [], []), 0
    outer: list[int] = []
    for event in events:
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
                if tag == "Subscript":
                    block.runs.append(("~", marks))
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
        elif name in _DOLLARS:
            block.runs.append((_DOLLARS[name] + value + _DOLLARS[name], marks | MATH))
        elif name == "TaskListMarker":
            block.runs.append((f"{TICKED if value else UNTICKED} ", marks))


def _with_dollars(block: Block) -> Block:
    block.runs[:] = [(text.replace(OTHER_CURRENCY, "$"), marks) for text, marks in block.runs]
    block.links[:] = [Link(to.replace(OTHER_CURRENCY, "$"), kind) for to, kind in block.links]
    return block


def _with_tags(found: Iterable[Block]) -> Iterator[Block]:
    is_struck = False  # by tags that stand alone, around whole blocks
    for block in found:
        text = "".join([text for text, _ in block.runs])
        if block.kind != "CodeBlock" and NOTATING_TAG.search(text):
            if alone := _STRIKE_ALONE.fullmatch(text):
                is_struck = not alone[1]
            elif block.kind == "HtmlBlock":
                split = enumerate(_TAG.split(text))
                runs = [(part, TAG) if at % 2 else (_unescaped(part), 0) for at, part in split]
                block = block._replace(kind="Paragraph", runs=runs)
            is_struck &= "</del>" not in text and "</s>" not in text
            block.runs[:] = apply_tags(block.runs)
        if is_struck:
            block.runs[:] = [(text, marks | STRUCK * (text != "\n")) for text, marks in block.runs]
        yield block


def _unescaped(text: str) -> str:
    return html.unescape(_ENDLESS_REFERENCE.sub("&amp;", text))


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
    texts = [piece for _, piece in pieces([_encodable(markdown)], PIECE) if "]:" in piece]
    found = (parser().reference_definitions(piece).items() for piece in reversed(texts))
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
    for last, piece in pieces([markdown.encode("ascii", "replace").decode()], PIECE):
        for event, place in parser().events_with_range(piece.replace("<", "?")):
            if type(event) is dict and (
                (inline and "Code" in event) or event.get("End") == "CodeBlock"
            ):
                text = piece[place["start"] : place["end"]]
                if text.startswith("~~~") or ("`" if inline else "```") in text:
                    yield last - len(piece) + place["start"], last - len(piece) + place["end"]


def _left_open(markdown: str) -> str:
    if "```" in markdown or "~~~" in markdown:
        text = _encodable(markdown) + "\nx"  # which ends any other code block
        event, place = deque(parser().events_with_range(text), maxlen=1)[0]
        if event == {"End": "CodeBlock"}:
            fence = text.encode()[place["start"] :].decode()
            return fence[: len(fence) - len(fence.lstrip(fence[0]))][:100] + "\n"
    line = markdown[markdown.rfind("\n") + 1 :]
    columns = line.count("|") if line.startswith("|") and line.endswith("|") else 0
    return f"{'| ' * columns}|\n{'|-' * columns}|\n" if 1 < columns < 2000 else ""


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@functools.cache
def parser(*more: str) -> Any:
    from pyromark import Markdown, Options  # a search of a current index needs none

    names = ("TABLES", "FOOTNOTES", "STRIKETHROUGH", "SUBSCRIPT", "TASKLISTS", "WIKILINKS", *more)
    return Markdown(options=Options(sum(Options[f"ENABLE_{name}"] for name in names)))
