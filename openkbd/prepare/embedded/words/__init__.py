"""The word lists: general language, and the words that tell what a name stands for."""

import re
from pathlib import Path

Lists = dict[str, frozenset[str]]


def read(file_name: str) -> Lists:
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    _, *parts = re.split(r"\n\[(.+)\].*", text)
    return {
        section: frozenset(word.replace("_", " ") for word in words.split())
        for section, words in zip(parts[::2], parts[1::2], strict=True)
    }


def tags_of(lists: Lists, sections: dict[str, str]) -> dict[str, str]:
    """Give each word its section's tag. Where a word is in two, the later one wins."""
    return {word: tag for section, tag in sections.items() for word in lists[section]}


ENGLISH = read("english.txt")
NAMES = read("names.txt")
DOCUMENTS = read("documents.txt")
