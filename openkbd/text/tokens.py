"""How much of a model's window a text takes, whatever it is made of."""

import re

BYTES_PER_TOKEN = 3  # fewer than in English prose, as tables and code need

# What tokenisers join. Anything else is a token a character: digits, signs, Greek, Chinese.
_JOINED = re.compile(r" ?(?:[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[А-Я]?[а-я]{1,2})| {2,8}|-{2,8}")
_SPLIT = re.compile("[\U00010000-\U0010ffff]")  # emoji and rare scripts take several each


def cautious_tokens(text: str) -> int:
    """It errs on the high side, for the tokenisers in common use."""
    rest, joined = _JOINED.subn("", text)
    return joined + len(rest) + 2 * len(_SPLIT.findall(rest))


def bulk(text: str) -> int:
    """Return its bytes, or if it is denser than prose, those of prose that takes as many tokens."""
    return max(len(text.encode(errors="replace")), BYTES_PER_TOKEN * cautious_tokens(text))


def cut_to(text: str, most: int) -> str:
    """Return a beginning of `text` whose bulk is at most `most`."""
    text = text.encode()[: max(0, most)].decode(errors="ignore")
    while text and (size := bulk(text)) > most:
        text = text[: len(text) * most // size]
    return text
