"""Keeping a document's text as text, wherever on a page it lands."""

import functools
import json
import re

from openkbd.text.runs import FORMULA

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+"
)
# Inline code stays code, unless a tool that ignores backticks would see a link or a tag in it.
_MARKUP = re.compile(
    r"""(?P<code>(?<!`)`(?:(?!\[\[|\]\]|<[!/]|<script|<\w+\s+\w+=)[^`])+`(?!`))
      | [\\`*\[\]|<]
      | (?<![^\W_])_ | _(?![^\W_])
      | (?<!\S)\#(?=\w|\#*$)
      | &(?=\#?\w+;) | %(?=%) | =(?==) | ~(?=~) | \$(?![\d\s]) | \$(?<=\S\$)(?!\d)
      | \$(?=[^`$]*+`\$) | \^(?<!\S\^)(?=[a-z0-9-]+$)""",
    re.VERBOSE | re.IGNORECASE,
)
_UNSAFE = re.compile(r"%%|\]\(|!\[")  # in a formula, for a viewer that knows of none
# Most sentences need no escape, and this is the quickest way to tell.
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9 ,.;:!?'\"()/@+’‘“”—–-]*(?<! )")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?:\s|$))|(?=[#>+=-]))")
_LABEL = str.maketrans({"[": "(", "]": ")", "|": "/", "<": "‹", ">": "›", "`": "", "\\": "/"})
_COMMENT = re.compile(r"%%+")  # Obsidian hides the text that follows
_FRONT_MATTER_TRAPS = re.compile(r"(?<=\[)\[|(?<=--)-|<")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def prose(text: str) -> str:
    """Return Markdown that shows as `text`, even at the start of a line.

    What stands in backticks is code, or a formula if it has the dollar signs of one.
    """
    if _PLAIN.fullmatch(text):
        return text
    return _BLOCK_START.sub(r"\g<0>\\", _MARKUP.sub(_escape, one_line(text)), count=1)


@functools.lru_cache(maxsize=20_000)
def link(page: str, label: str) -> str:
    """A wikilink's label knows no escapes, so what would end it is replaced."""
    label = _COMMENT.sub("%", one_line(label).translate(_LABEL)).strip()
    return f"[[{page}|{label}]]" if label else f"[[{page}]]"


def linked(text: str, pages: dict[str, str]) -> str:
    """Return `text` as prose in which the first use of each label, in lower case, is a link."""
    text, unused = one_line(text), dict(pages)
    labels = "|".join(map(re.escape, sorted(filter(None, pages), key=len, reverse=True)))
    pieces: list[str] = []
    start = 0
    # After "!" a link would embed its page.
    for match in re.finditer(rf"(?<![\w!`-])({labels})s?(?![\w`-])", text, re.IGNORECASE):
        if page := unused.pop(match[1].lower(), None):
            pieces += (_MARKUP.sub(_escape, text[start : match.start()]), link(page, match[0]))
            start = match.end()
    pieces.append(_MARKUP.sub(_escape, text[start:]))
    return _BLOCK_START.sub(r"\g<0>\\", "".join(pieces), count=1)


def field(value: object) -> str:
    """Return a front-matter value: JSON on one line, which is also YAML."""
    if isinstance(value, list):
        return f"[{', '.join(map(field, value))}]"
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, default=str)
    if _PLAIN.fullmatch(value) and '"' not in value and "---" not in value:
        return f'"{value}"'
    text = json.dumps(one_line(value), ensure_ascii=False)
    return _FRONT_MATTER_TRAPS.sub(lambda trap: f"\\u{ord(trap[0]):04x}", text)


def _escape(match: re.Match[str]) -> str:
    if code := match["code"]:
        is_formula = FORMULA.fullmatch(code, 1, len(code) - 1) and not _UNSAFE.search(code)
        return code[1:-1].replace("<", "\\lt ") if is_formula else code
    return "&lt;" if match[0] == "<" else "\\" + match[0]
