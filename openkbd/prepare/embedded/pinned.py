"""Looking for the terms that a person has asked for, whatever the compiler made of them."""

import re
from collections.abc import Iterable, Iterator

from openkbd.kb.digest import MAX_WEIGHT, Converted, Term
from openkbd.prepare.embedded.document import read_document
from openkbd.prepare.embedded.evidence import quote, readability

_REACH = 1000  # characters to either side of a use, in which its sentence is looked for
_ADDRESS = re.compile(r"\]\([^()\s]*\)|://\S+")
_LETTER = r"[^\W_\u3000-\u9fff]"  # Chinese and Japanese have no spaces


def find_terms(markdown: str, names: Iterable[str]) -> Iterator[Term]:
    """Yield those that the text uses, in any number, each with a sentence."""
    text = _ADDRESS.sub(lambda address: "]()" * (address[0][0] == "]"), markdown)
    for name in names:
        pattern = _pattern(name)
        if starts := [use.start() for use in pattern.finditer(text)]:
            start = max(0, starts[0] - _REACH)
            start = max(start, text.rfind("\n\n", start, starts[0]))
            passage = Converted(text[start : starts[0] + _REACH], is_untitled=True)
            using = (s for s in read_document(passage).sentences if pattern.search(s.text))
            best = max(using, key=readability, default=None)
            weight = MAX_WEIGHT * len(starts) // (len(starts) + 20)
            yield Term(name, weight, (quote(best),) if best else ())


def _pattern(name: str) -> re.Pattern[str]:
    """Case is ignored, unless the name is one word in capitals: "US" is not "us"."""
    *words, last = map(re.escape, name.replace("-", " ").split() or [name])
    last = f"{last[:-1]}(?:ys?|ies)" if last.endswith("y") else f"{last}(?:e?s)?"
    phrase = r"[\s*_`‐-]{0,9}".join([*words, last])
    flags = re.NOFLAG if name.isupper() and not words else re.IGNORECASE
    return re.compile(rf"(?<!{_LETTER}){phrase}(?!{_LETTER})", flags)
