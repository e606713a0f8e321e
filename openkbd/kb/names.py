"""Document names, by OpenKB's rules but unique on file systems that ignore case."""

import hashlib
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator

from openkbd.kb.records import Rank
from openkbd.text.marks import normalize

# Leaves room within a 255-byte file name for a suffix, an extension and a rescue prefix.
MAX_NAME_BYTES = 180


def name_candidates(path: bytes) -> Iterator[str]:
    """Yield the names that the document at `path` may take, best first."""
    stem = os.path.splitext(os.path.basename(path))[0].decode(errors="replace")
    name = re.sub(r"[^\w-]+", _separator, normalize("NFKC", stem))
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip("-") or "document"
    yield name
    name += "-" + hashlib.sha256(path).hexdigest()[:8]
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def _separator(gap: re.Match[str]) -> str:
    """Indic scripts and Thai write their vowels as marks, which belong to the letter before."""
    follows_letter = gap.string[max(0, gap.start() - 1) : gap.start()].isalpha()
    marks = "".join(itertools.takewhile(_is_mark, gap[0])) if follows_letter else ""
    return marks if marks == gap[0] else marks + "-"


def _is_mark(char: str) -> bool:
    return unicodedata.category(char) in ("Mn", "Mc")


def name_key(name: str) -> str:
    return normalize("NFKC", name.casefold())


def path_order(path: bytes) -> tuple[bytes, bytes]:
    """Sort paths alike whether a file system stores their accents composed or not."""
    if path.isascii():
        return path, path
    text = normalize("NFC", path.decode(errors="surrogateescape"))
    return text.encode(errors="surrogateescape"), path


def reading_order(rank: Rank | None, path: bytes) -> tuple[bool, Rank | None, tuple[bytes, bytes]]:
    """Documents that were put in an order come first, in that order. The rest go by path."""
    return rank is None, rank, path_order(path)
