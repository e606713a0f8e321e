"""The word lists: general English, and the words that tell what a name stands for."""

import re
from pathlib import Path


def _read(file_name: str) -> dict[str, frozenset[str]]:
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    _, *parts = re.split(r"\n\[(.+)\].*", text)
    return {
        section: frozenset(word.replace("_", " ") for word in words.split())
        for section, words in zip(parts[::2], parts[1::2], strict=True)
    }


ENGLISH = _read("english.txt")
NAMES = _read("names.txt")
DOCUMENTS = _read("documents.txt")
