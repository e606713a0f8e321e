"""Plain text, which reads as Markdown almost as it is.

Its lists, quotations, headings and code act as Markdown's. A sign that a viewer would swallow is
escaped.
"""

import re

from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.syntax import SWALLOWED, escape_signs, escape_tags, fence

_LINE = r"[ \t]*+\S.*+\n?"
_ALONE = r"(?:\#++\ .*+|[-=*_ ]{3,}+)(?:\n|\Z)"  # a heading or a rule, which ends a paragraph
_BLOCK = re.compile(
    rf"""^(?: (?P<fenced>```[\w+\#-]*+\n(?:(?!\ *+```).*+\n)*+```$)
            | (?P<indented>(?:(?:\ {{4}}|\ {{0,3}}\t){_LINE})++)
            | {_ALONE} | {_LINE}(?:(?!```|{_ALONE}){_LINE})*+ )""",
    re.VERBOSE | re.MULTILINE,
)
_MAY_ACT = re.compile(r"[*_`~\\&\[\]<%#^$=+|]")
_CODE_SPAN = re.compile(r"((?<![\w`\\])`[^\s`](?:[^`'\n]*[^\s`'])?`(?![\w`]))")
_TAGS_AND_STARS = r"""| (?<=<)(?=[A-Za-z/!?]) | (?<=\[)(?:(?=\[)|(?<=!\[))
    | (?<=\*)(?<!\*\*)(?:(?<=\S\*)\**+|\**+(?=\S))"""
_SIGN = re.compile(SWALLOWED.format(more=_TAGS_AND_STARS), re.VERBOSE)
_PAIRED = "*_`"  # alone in its paragraph, such a sign does nothing
# The sign of a sum or a diff, and a comment in a script.
_NOT_A_BLOCK = re.compile(r"\n[ >]*+(?=\+ |#++ (?![^\W_a-z])|#++ .*#$|#++ *$)", re.MULTILINE)
_TABLE_RULE = re.compile(r"^(?=[ :|]*+-)[-:| ]++$", re.MULTILINE)
_NUMBER = re.compile(r"^( *+)(\d{1,9})(?=[.)] )", re.MULTILINE)
_GREATER = re.compile(r"^(?=>(?:=| ?\d))", re.MULTILINE)
_MAY_COUNT = re.compile(r"\n *+\d")


def read(data: bytes, draft: Draft) -> str:
    return to_markdown(draft.decode(data))


def to_markdown(text: str) -> str:
    numbering = _Numbering()

    def block(found: re.Match[str]) -> str:
        if found["fenced"]:
            return found[0]
        return _indented(found[0]) if found["indented"] else numbering.kept(_escaped(found[0]))

    return _BLOCK.sub(block, text)


class _Numbering:
    """A viewer counts a list's items itself, so a line with another number must be no item."""

    def __init__(self) -> None:
        self._next: dict[int, int] = {}  # by indentation

    def kept(self, paragraph: str) -> str:
        if not (paragraph[0].isspace() or _NUMBER.match(paragraph)):
            self._next.clear()
        return (
            _NUMBER.sub(self._check, paragraph)
            if _MAY_COUNT.search(f"\n{paragraph}")
            else paragraph
        )

    def _check(self, item: re.Match[str]) -> str:
        depth, number = len(item[1]), int(item[2])
        while self._next and next(reversed(self._next)) > depth:
            self._next.popitem()
        is_year = number > 999 and depth not in self._next
        if is_year or self._next.setdefault(depth, number) != number:
            return item[0] + "\\"
        self._next[depth] += 1
        return item[0]


def _indented(lines: str) -> str:
    """A viewer shows them as code, backslashes included. A single line is seldom code."""
    if (escaped := _escaped(lines)) == lines:
        return lines
    return fence(lines) + "\n" if "\n" in lines.rstrip() else escaped.lstrip()


def _escaped(paragraph: str) -> str:
    if ">" in paragraph and len(_GREATER.findall(paragraph)) == f"\n{paragraph}".count("\n>"):
        return _GREATER.sub(r"\\", _escaped_signs(paragraph))  # "> 5 mg" is no quotation
    return _escaped_signs(paragraph)


def _escaped_signs(paragraph: str) -> str:
    if not _MAY_ACT.search(paragraph):
        return paragraph
    pieces = _CODE_SPAN.split(paragraph) if "`" in paragraph else [paragraph]
    counts = {sign: paragraph.count(sign) for sign in _PAIRED}

    def escape(found: re.Match[str]) -> str:
        run = len(found[0]) - len(found[0].lstrip(sign := found[0][0]))
        is_alone = counts.get(sign) == run and not found[0].startswith("```")
        return found[0] if is_alone else escape_signs(found[0])

    pieces[::2] = [_SIGN.sub(escape, piece) for piece in pieces[::2]]
    paragraph = _NOT_A_BLOCK.sub(r"\g<0>\\", "\n" + escape_tags("".join(pieces)))[1:]
    if "|" in paragraph and (rule := _TABLE_RULE.search(paragraph)):
        widest = max(line.strip().strip("|").count("|") for line in paragraph.split("\n"))
        if widest > rule[0].strip().strip("|").count("|"):  # a viewer would drop the last cells
            return paragraph.replace("|", "\\|")
    return paragraph
