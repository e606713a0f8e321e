"""What a document cites: URLs, DOIs, arXiv ids and RFC numbers."""

import re
from collections.abc import Iterator

from openkbd.kb.stored import Span
from openkbd.kb.urls import LONGEST, identifier, normal_url, reference_of
from openkbd.prepare import pictures
from openkbd.text.markdown import find_outside_code

_CLUES = ("://", "10.", "rXiv", "rxiv", "RXIV", "RFC", "www.")
# No bare address holds these marks of prose, in any script.
_ENDS = r"""\s<>"`|\[\]{}\\«»،؛؟।—…‹›\u2018-\u201f\u3000-\u303f\uff01-\uff1f"""
_ADDRESS = rf"""(?: [^{_ENDS},;&~]++ | \\[_~*&\#$%=]
                  | [,;](?!https?://) | &(?!(?:quot|lt|gt|nbsp);) | ~(?!~) )"""
_FOUND = re.compile(
    rf"""(?=[!<\[\]hHwW1aAR])(?:
        !\[[^\[\]]*+\]\((?:[^()]++|\([^()]*+\))*+\) | <(?:img|svg)\s[^<>]*+> | {pictures.LINK}
        # A link's words may be its address, shortened or broken over lines.
      | \[[^\[\]]*+(?=\]\(<?https?://)
      | \]\( (?P<target><[^<>\n]++>|(?:[^\s()<>]++|\([^\s()]*+\))++) (?=[)\s])
      | (?P<url>(?:(?i:https?)://(?:\[[\da-f:]++\])?
                  |(?<![\w.@/-])(?:www\.(?=[\w-]+\.\w)|arxiv\.org/)) {_ADDRESS}*+)
      | (?:(?<![\w./-])|(?<=\bdoi\.org/))(?P<doi>10\.\d{{4,9}}/{_ADDRESS}++)
      | \b(?i:arxiv):\ ?(?P<arxiv>\d{{4}}\.\d{{4,5}}|[a-z-]++(?:\.[A-Z]{{2}})?/\d{{7}})
      | \bRFC[\ \n\u00a0-]?0*+(?P<rfc>\d{{1,5}})\b )""",
    re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"(`{3,}+)(?:yaml|toml)\n(.*?)^\1", re.DOTALL | re.MULTILINE)
_UNDERLINE = re.compile(r"(?<=\n)~{5,}+(?=\n)")
_BRACKET = re.compile(r"[()]")
_CLOSING = ".,;:!?*_'\\"


def references(markdown: str) -> tuple[str, ...]:
    return tuple(sorted({span.reference for _, span in find_references(markdown)}))


def find_references(markdown: str) -> Iterator[tuple[bool, Span]]:
    """Yield whether each is written as an address, and where. Code blocks hold only examples."""
    if not any(clue in markdown for clue in _CLUES):
        return
    if front := _FRONT_MATTER.match(markdown):  # it is kept as code, but may name a source
        markdown = front[0].replace("`", " ") + markdown[front.end() :]
    markdown = _UNDERLINE.sub(lambda row: " " * len(row[0]), markdown)
    for found in find_outside_code(_FOUND, markdown, inline=False):
        kind = found.lastgroup
        if kind is None or len(found[kind]) > LONGEST:
            continue
        written = (
            found[kind].strip("<>”") if kind == "target" else _without_punctuation(found[kind])
        )
        text = written.replace("\\", "").replace("&amp;", "&")
        if kind == "url" and not text.lower().startswith("http"):
            text = f"https://{text}"
        start, end = found.start(), found.start(kind) + len(written)
        if kind not in ("url", "target"):
            yield False, Span(start, end, identifier(kind, text))
        elif url := normal_url(text):
            yield True, Span(start, end, reference_of(url))


def _without_punctuation(text: str) -> str:
    """A closing bracket is the sentence's, unless the address opened it."""
    text, depth = text.partition("#")[0], 0
    for bracket in _BRACKET.finditer(text):
        if (depth := depth + (1 if bracket[0] == "(" else -1)) < 0:
            return text[: bracket.start()].rstrip(_CLOSING)
    return text.rstrip(_CLOSING)
