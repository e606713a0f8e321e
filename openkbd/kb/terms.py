"""When two spellings are one term, and what its page is called."""

import re
import unicodedata


def slug(name: str) -> str:
    """Return the file name for a term's page, or "" if it has no letters or digits."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def term_key(name: str) -> str:
    """Return what all spellings of a term share. It depends on `slug(name)` alone."""
    return slug(name).replace("-", "").removesuffix("s")
