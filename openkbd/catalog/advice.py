"""Settings and corrections that are valid but do nothing, and what they may have meant."""

import difflib
from collections.abc import Iterable, Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.kb.layout import CORRECTIONS, SETTINGS

MOST_UNMATCHED = 20


def unmatched(catalog: Catalog) -> Iterator[str]:
    """Name the entries that match no term or document, as a misspelt one does not."""
    if not catalog.documents.has_published():
        return
    term_index = TermIndex(catalog)
    lost = [
        (name, is_term, where)
        for name, is_term, where in _listed(catalog)
        if not (term_index.is_found(name) if is_term else catalog.documents.named(name))
    ]
    for name, is_term, where in lost[:MOST_UNMATCHED]:
        what, near = ("term", near_terms) if is_term else ("name", near_documents)
        advice = near(term_index, name) or "correct it, or delete it"
        yield f'no document has the {what} "{name}", of {where}; {advice}'
    if len(lost) > MOST_UNMATCHED:
        yield f"{len(lost) - MOST_UNMATCHED:,} more entries match nothing"


def near_terms(term_index: TermIndex, typed: str) -> str:
    return _did_you_mean(typed, term_index.labels_near(typed))


def near_documents(term_index: TermIndex, typed: str) -> str:
    return _did_you_mean(typed, term_index.names())


def _did_you_mean(typed: str, names: Iterable[str]) -> str:
    spelt = {name.lower(): name for name in names}
    close = [f'"{spelt[name]}"' for name in difflib.get_close_matches(typed.lower(), spelt)]
    return f"did you mean {' or '.join(close)}?" if close else ""


def _listed(catalog: Catalog) -> Iterator[tuple[str, bool, str]]:
    """Yield each name, whether it is a term's, and where it stands."""
    style = catalog.style
    for setting, names in (("aliases", style.aliases), ("blocked_terms", style.blocked_terms)):
        yield from ((name, True, f"`{setting}` in {SETTINGS}") for name in names)
    for entry in catalog.corrections.entries():
        where = f"[{entry.action}] in {CORRECTIONS}"
        yield entry.name, entry.action != "set", where
        if isinstance(entry.value, tuple):
            yield from ((name, False, where) for name in entry.value)
