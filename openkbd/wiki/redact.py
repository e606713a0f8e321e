"""Taking documents out of an old copy of a page, which a person may have edited anywhere."""

import re
from collections.abc import Callable, Set

from openkbd.kb.layout import CONCEPT, OVERVIEW, SUMMARY, TERM_FOLDERS, TOPICS
from openkbd.wiki.index import INDEX
from openkbd.wiki.pages import looks_generated

_TERMS = "|".join(TERM_FOLDERS)
_DOCUMENT = re.compile(rf"\[\[{SUMMARY.folder}/([^\]|\n]+)[|\]]")
_SUBJECT = re.compile(rf"\[\[((?:{_TERMS}|{TOPICS})/[^\]|\n\0]{{1,200}})[|\]]")
_EVIDENCE = re.compile(r"^\*\*\[\[.*\n(?:(?!\*\*\[\[|## |<!-- |Also mentioned in:).*\n)*", re.M)
_ITEM = re.compile(r"^(?:[-*+] |[ \t]+\S).*\n", re.MULTILINE)
_DEFINITION = re.compile(r"(?:^>.*\n)+", re.MULTILINE)
# These do not say which document they were taken from.
_UNATTRIBUTED = re.compile(
    rf"^(?:description: .*(?:\n +\S.*)*|Also called .*|.* \(\[\[{SUMMARY.folder}/.*\]\]\)\r?)\n",
    re.MULTILINE,
)
_DESCRIBED_TERM = re.compile(rf"^([-*+] \[\[(?:{_TERMS})/[^\]\n]+\]\])[^\r\n]*", re.MULTILINE)


def is_shared_page(data: bytes) -> bool:
    """Say whether it is a generated page, and no one document's."""
    text = data.decode(errors="replace")
    return any(looks_generated(kind, text) for kind in (CONCEPT.folder, TOPICS, OVERVIEW, INDEX))


def without_documents(data: bytes, names: Set[str], exists: Callable[[str], bool]) -> bytes | None:
    """Return None if it rests on no others. `exists` says which pages the wiki still has."""

    def names_one(part: str) -> bool:
        return not names.isdisjoint(_DOCUMENT.findall(part))

    def is_theirs(line: str) -> bool:
        return names_one(line) or not all(map(exists, _SUBJECT.findall(line)))

    text = data.decode(errors="surrogateescape")
    sources, is_index = set(_DOCUMENT.findall(text)), looks_generated(INDEX, text)
    is_generated = "<!-- openkbd:" in text or looks_generated(SUMMARY.folder, text)
    # In a long index, the terms are on other pages than the documents.
    is_concerned = sources & names or (is_index and names and not sources)
    if not (is_concerned and (is_generated or is_shared_page(data))):
        return data
    if is_index:
        text = _DESCRIBED_TERM.sub(r"\1", text)
    elif looks_generated(CONCEPT.folder, text) or looks_generated(TOPICS, text):
        if sources <= names:
            return None
        text = _UNATTRIBUTED.sub("", text)
    text = _EVIDENCE.sub(lambda m: _ITEM.sub("", m[0]) if names_one(m[0]) else m[0], text)
    text = _DEFINITION.sub(lambda m: "" if names_one(m[0]) else m[0], text)
    lines = (line for line in text.split("\n") if not is_theirs(line))
    return "\n".join(lines).encode(errors="surrogateescape")
