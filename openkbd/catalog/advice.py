"""Settings that are valid, but do nothing."""

from collections.abc import Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.kb.layout import SETTINGS


def unmatched_settings(catalog: Catalog) -> Iterator[str]:
    """Name the entries that match no document's term, as a misspelt one does not."""
    style, term_index = catalog.style, TermIndex(catalog)
    for setting, names in (("aliases", style.aliases), ("blocked_terms", style.blocked_terms)):
        for name in names:
            if catalog.documents.has_published() and not term_index.is_found(name):
                import difflib

                close = difflib.get_close_matches(name, term_index.labels_near(name), n=1)
                advice = f'did you mean "{close[0]}"?' if close else "correct it, or delete it"
                entry = f'"{name}", of `{setting}` in {SETTINGS}'
                yield f"no document has the term {entry}; {advice}"
