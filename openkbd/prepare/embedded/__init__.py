"""The embedded compiler: a document's digest, from its own words alone."""

import re
from collections import Counter

from openkbd.kb.digest import MAX_WEIGHT, Converted, Digest, Quote, Term
from openkbd.kb.terms import term_key

COMPILER = "embedded/1"

_FUNCTION = (
    "a about according after an and are as at be between by can for from had has have in is it "
    "of on or over should since than that the there this to was when with without would"
)
_BREAK = re.compile(rf"\b(?:{_FUNCTION.replace(' ', '|')})\b|[^\w ]|\d", re.IGNORECASE)


def compile_digest(converted: Converted) -> Digest:
    """Return the title, key sentences, concepts and entities of one document."""
    text = converted.markdown[:1_000_000]
    heading = re.search(r"^#+ (.{1,200})", text, re.MULTILINE)
    prose = " ".join(re.sub(r"(?m)^(#|<!--).*|[*_]", "", text).split())
    sentences = [s[:400] for s in re.split(r"(?<=[.!?]) ", prose) if s]
    counts: Counter[str] = Counter()
    found: dict[str, tuple[str, str]] = {}
    for sentence in sentences:
        for phrase in map(str.strip, _BREAK.split(sentence)):
            if 1 <= phrase.count(" ") <= 2:
                counts[key := term_key(phrase)] += 1
                found.setdefault(key, (phrase, sentence))
    terms = [
        Term(found[k][0], min(MAX_WEIGHT, 50 * n), (Quote(found[k][1]),), incidental=n < 2)
        for k, n in counts.most_common(20)
    ]
    return Digest(
        COMPILER,
        converted.title or (heading[1] if heading else ""),
        sentences[0][:200] if sentences else "",
        tuple(map(Quote, sentences[:3])),
        tuple(t for t in terms if not t.name.istitle()),
        tuple(
            Term(t.name, t.weight, t.quotes, "other", (), t.incidental)
            for t in terms
            if t.name.istitle()
        ),
    )
