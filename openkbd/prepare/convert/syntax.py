"""Writing Markdown in which a document's text stays text."""

import re
from collections.abc import Iterable, Sequence

_INLINE_MARKUP = re.compile(r"[*`\[\]]|\\(?![\w ])|<(?=[A-Za-z/!?])|~(?=~)|&(?=#?\w+;)|\b_|_\b")
_BLOCK_MARKUP = re.compile(r"^( *)(\d{1,9}(?=[.)](?: |$))|(?=#+ |>|[-+] |[-=]+ *$))", re.MULTILINE)
_BACKTICKS = re.compile(r"`+")


def escape(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", text)


def escape_line_starts(text: str) -> str:
    """Keep the lines of a paragraph from being read as headings, lists or quotations."""
    return _BLOCK_MARKUP.sub(r"\2\\", text)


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
    return f"[{label}]({url.translate({32: '%20', 40: '%28', 41: '%29'})})"


def table(rows: Iterable[Sequence[str]], width: int) -> str:
    """The first row is the header. Only it is padded, as readers fill out the other rows."""
    remaining = iter(rows)
    header = next(remaining)
    lines = [_table_row([*header, *[""] * (width - len(header))]), _table_row(["---"] * width)]
    lines.extend(map(_table_row, remaining))
    return "\n".join(lines)


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _table_row(cells: Sequence[str]) -> str:
    joined = " | ".join([cell.replace("|", "\\|") for cell in cells])
    return "| " + joined.replace("\n", "<br>") + " |"


def _longest_backticks(text: str) -> int:
    return max((len(run[0]) for run in _BACKTICKS.finditer(text)), default=0)
