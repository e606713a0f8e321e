"""The phrases that a document dwells on, though they are not among its own terms.

If other documents do too, a phrase gets a page, and then needs a name and something to quote.
"""

import itertools
from collections.abc import Iterable, Set

from openkbd.kb.digest import Term
from openkbd.prepare.embedded.candidates import Candidate
from openkbd.prepare.embedded.document import Document
from openkbd.prepare.embedded.everyday import is_everyday
from openkbd.prepare.embedded.evidence import choose_quotes
from openkbd.prepare.embedded.phrases import name_phrase
from openkbd.prepare.embedded.ranking import is_vague
from openkbd.prepare.embedded.weight import assess
from openkbd.text.terms import term_key

MAX_RUNNERS_UP = 80


def runners_up(
    document: Document,
    ranked: Iterable[Candidate],
    proper: set[str],
    taken: Set[str],
    scores: list[float],
) -> tuple[Term, ...]:
    """`taken` has the keys of the document's own terms."""
    terms: dict[str, Term] = {}
    phrases = (p for p in ranked if len(p.words) > 1 and p.all_uses > 1 and p.mentions)
    specific = (p for p in phrases if not (is_vague(p) or p.is_padded or p.words[0].tag == "C"))
    for phrase in itertools.islice(specific, MAX_RUNNERS_UP):
        name = phrase.name = phrase.name or name_phrase(document, phrase, proper)
        if (key := term_key(name)) not in taken and (how := assess(document, phrase)).in_prose:
            quotes = choose_quotes(document, phrase, how.definition, scores)[:1]
            terms.setdefault(
                key, Term(name, how.weight, quotes, everyday=is_everyday(document, phrase))
            )
    return tuple(terms.values())
