"""What a document cites: URLs, DOIs, arXiv ids and RFC numbers."""

import re
from collections.abc import Iterator

from openkbd.kb.urls import identifier, normal_url, reference_of

_CLUES = ("://", "10.", "rXiv", "rxiv", "RXIV", "RFC", "www.")
_FOUND = re.compile(
    r"""(?=[`~!\]hHwW1aAR])(?:
        # Code holds examples, not citations. Front matter, which is kept as code, holds both.
        ^(?P<fence>`{3,}+|~{3,}+)(?!yaml|toml) (?s:.*?) (?:^(?P=fence)|\Z)
      | !\[[^\[\]]*+\]\([^()]*+\)
      | \]\( (?P<target>(?:[^\s()<>]++|\([^\s()]*+\))++) (?=[)\s])
      | (?P<url>(?:(?i:https?)://(?:\[[\da-f:]++\])?|(?<![\w.@/-])www\.(?=[\w-]+\.\w))
                (?:[^\s<>"`|\[\]{}\\\u2018-\u201f\u3000-\u303f\uff01-\uff1f]++|\\[_~*&\#])*+)
      | (?<![\w./-])(?P<doi>10\.\d{4,9}/(?:[^\s<>"`|\[\]\\]++|\\_)++)
      | \b(?i:arxiv):\ ?(?P<arxiv>\d{4}\.\d{4,5}|[a-z-]++(?:\.[A-Z]{2})?/\d{7})
      | \bRFC[\ \u00a0-]?0*+(?P<rfc>\d{1,5})\b )""",
    re.VERBOSE | re.MULTILINE,
)
_CLOSING = ".,;:!?*_'"


def references(markdown: str, base: str = "") -> tuple[str, ...]:
    """`base` is the URL that the document came from, if any."""
    if not base and not any(clue in markdown for clue in _CLUES):
        return ()
    return tuple(sorted(set(_find(markdown, base)) - {reference_of(base)}))


def _find(markdown: str, base: str) -> Iterator[str]:
    for found in _FOUND.finditer(markdown):
        kind = found.lastgroup
        if kind is None or kind == "fence":
            continue
        text = found[kind][:4000].replace("\\", "").replace("&amp;", "&")
        text = text if kind == "target" else _without_punctuation(text)
        if kind == "url" and text.startswith("www."):
            text = f"https://{text}"
        if kind not in ("url", "target"):
            yield identifier(kind, text)
        elif url := normal_url(text, base):
            yield reference_of(url)


def _without_punctuation(text: str) -> str:
    """A bracket at the end is the sentence's, unless the address opened it."""
    while (text := text.rstrip(_CLOSING)).endswith(")") and text.count(")") > text.count("("):
        text = text[:-1]
    return text
