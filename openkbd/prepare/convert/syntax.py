"""Writing Markdown in which a document's text stays text."""

import re
from collections.abc import Iterable

from openkbd.text.markdown import replace_outside_code

_INLINE_MARKUP = re.compile(
    r"""[*`\[\]\\<~&_]  # one character class first, which the engine scans for quickly
    (?: (?<=[*`\[\]]) | (?<=\\)(?![^\W_]|\ ) | (?<=<)(?=[A-Za-z/!?]) | (?<=~)(?=~)
      | (?<=&)(?=\#?\w+;) | (?<=_)(?:(?<!\w_)|(?!\w)) )""",
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(r"^( *)(\d{1,9}(?=[.)](?: |$))|(?=#+ |>|[-+] |[-=]+ *$))", re.MULTILINE)
_TAG = re.compile(r"\\[<\\]|\]\(<|(?P<tag><)(?!br>|/?su[bp]>|https?:|mailto:)(?=[A-Za-z/!?])")
_NOT_LETTERS = re.compile(r"[\W_]+")
_URL_ESCAPES = {ord(mark): f"%{ord(mark):02X}" for mark in " \n()<>"}
_BACKTICKS = re.compile(r"`+")


def escape(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def escape_line_starts(text: str) -> str:
    """Keep the lines of a paragraph from being read as headings, lists or quotations."""
    return _BLOCK_MARKUP.sub(r"\2\\", text)


def escape_tags(markdown: str) -> str:
    """Mend a library's Markdown, in which text that looks like HTML would act as HTML."""
    if "<" not in markdown:
        return markdown
    return replace_outside_code(_TAG, lambda match: "\\<" if match["tag"] else match[0], markdown)


def one_line(text: str) -> str:
    return " ".join(text.split())


def fence(code: str, language: str = "") -> str:
    marks = "`" * max(3, _longest_backticks(code) + 1)
    return "\n".join((marks + language, code.strip("\n").rstrip(), marks))


def code_span(code: str) -> str:
    longest = _longest_backticks(code)
    marks, gap = "`" * (longest + 1), " " if longest else ""
    return f"{marks}{gap}{code}{gap}{marks}"


def link(label: str, url: str) -> str:
    return f"[{label}]({url.translate(_URL_ESCAPES)})"


def letters(text: str) -> str:
    """What is left of a text without its markup, spacing and case, for comparing."""
    return _NOT_LETTERS.sub("", text).casefold()


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _longest_backticks(text: str) -> int:
    return max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0)
