"""Writing Markdown in which a document's text stays text."""

import re
from collections.abc import Iterable

from openkbd.text.markdown import replace_outside_code

_INLINE_MARKUP = re.compile(
    r"""[*`\[\]\\<~&_]  # one character class first, which the engine scans for quickly
    (?: (?<=[*`\[\]]) | (?<=\\)(?![^\W_]|\ ) | (?<=<)(?=[A-Za-z/!?]) | (?<=~)(?=~)
      | (?<=&)(?=\#?\w+;) | (?<=_)(?:(?<![^\W_]_)|(?![^\W_])) )""",
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(r"^( *)(\d{1,9}(?=[.)](?: |$))|(?=#+ |>|[-+] |[-=]+ *$))", re.MULTILINE)
# What Obsidian adds to Markdown. It reads none of it in an address.
_OBSIDIAN = r"""
      (?<=\\)[!-~] | (?<=:)//[^\s<>|]*+
    | (?P<mark>
        (?<=%)(?=%)                                               # hides what follows
      | (?<=\#)(?<![^\s*_~|>]\#)(?=\d*+[^\s!-,.:-@\[-^`{-~\u2000-\u206f])  # a tag; 12 is none
      | (?<=\^)(?:(?<!\S\^)(?=[A-Za-z0-9-]++[ \t]*+(?!.))|(?=\[))  # a block's id, a footnote
      | (?<=\$)(?:(?=[^\s$][^$\n]*+(?<!\ )\$(?!\d))|(?=\$)) )      # opens a formula
    | (?P<closing>(?<=\$)(?<![ \t]\$)(?!\d))
    | (?P<highlight>(?<==)(?<!==)=++(?=\S))
"""
_IN_TEXT = re.compile(rf"[\\:%#^$=](?:{_OBSIDIAN})", re.VERBOSE)
_IN_MARKDOWN = re.compile(
    rf"""[\\:%#^$=<\[\]](?: {_OBSIDIAN}
       | (?<=\])\((?:<[^<>\n]*+>|[^\s()<]*+)
       | (?<=\[)\[(?P<label>[^\[\]\\\n]*+)\](?=(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]\()
       | (?P<opening> (?<=\[)(?=\[)
                    | (?<=<)(?!br>|/?su[bp]>|https?:|mailto:)(?=[A-Za-z/!?\ufdd0-\ufdef]) ) )""",
    re.VERBOSE,
)
# Signs of prose that Markdown takes for its own, less the asterisk. Most brackets are harmless.
# `more` may go on from a "<", "[" or "*". One class comes first, since that is quick to scan for.
SWALLOWED = r"""[_`~\\&(:^<\[*](?:
      (?<=_)(?<!\w_)_*+(?=\S)\w*+
    | (?<=`)`*+ | (?<=~)~++ | (?<=\\)(?![^\W_]|\ ) | (?<=&)(?=\#?\w+;)
    | (?<=\]\()(?!https?://) | (?<=\]:)(?=\s*+\S++(?:[ \t]*+(?!.)|\s++["'(]))
    | (?<=\[\^) {more} )"""
_ANY_MARKUP = re.compile(r"[*`\[\]\\<~&_%#^$=]")
_NO_LETTER = re.compile(r"[\W_]")
_NOT_LETTERS = re.compile(r"[\W_]+")
_URL_ESCAPES = {ord(mark): f"%{ord(mark):02X}" for mark in " \n()<>"}
_BACKTICKS = re.compile(r"`+")


def escape(text: str) -> str:
    """Escape a run of text, whatever may come to stand beside it."""
    if not _ANY_MARKUP.search(text):
        return text
    return _IN_TEXT.sub(_escaped, _INLINE_MARKUP.sub(r"\\\g<0>", text))


def escape_line_starts(text: str) -> str:
    """Keep the lines of a paragraph from being read as headings, lists or quotations."""
    return _BLOCK_MARKUP.sub(r"\2\\", text)


def escape_tags(markdown: str) -> str:
    """Mend a library's Markdown, in which text could act as HTML or as Obsidian's syntax.

    It takes a formula for text too, so put those in afterwards.
    """
    return replace_outside_code(_IN_MARKDOWN, _escaped_in_paragraph, markdown)


def escape_signs(text: str, backslash: str = "\\") -> str:
    return _NO_LETTER.sub(lambda sign: backslash + sign[0], text)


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


def _escaped(found: re.Match[str]) -> str:
    match found.lastgroup:
        case None:
            return found[0]
        case "highlight":
            return "\\=" * (len(found[0]) - 1) + "="
        case "label":
            return f"[\\[{_IN_MARKDOWN.sub(_escaped, found['label'])}\\]"
    return "\\" + found[0]


def _escaped_in_paragraph(found: re.Match[str]) -> str:
    """With the whole paragraph in view, its first dollar sign is known to close nothing."""
    if found.lastgroup == "closing":
        earlier = found.string.rfind("$", 0, found.start())
        if earlier < 0 or found.string.find("\n\n", earlier, found.start()) >= 0:
            return found[0]
    return _escaped(found)


def _longest_backticks(text: str) -> int:
    return max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0)
