"""A digest as the wiki sees it, after aliases and blocked terms have been applied."""

import functools
import itertools
import re
import zlib
from collections.abc import Iterable
from pathlib import PurePath

from msgspec import Struct

from openkbd.kb.digest import Digest, Quote, Term
from openkbd.kb.layout import CONCEPT, ENTITY
from openkbd.kb.names import name_candidates
from openkbd.kb.records import PageSettings, Rank
from openkbd.kb.stored import Published
from openkbd.text.characters import clean
from openkbd.text.genres import distinct_title
from openkbd.text.terms import slug, term_key

NEAR_TERMS = 4
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "of", "on", "the", "to", "with"))


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """One document's evidence for one term."""

    term: str  # what all spellings share
    page: str  # where this document would put the term's page
    label: str
    type: str  # empty for a concept
    weight: int
    quotes: tuple[Quote, ...]
    aliases: tuple[str, ...]


class EvidenceRow(Struct, frozen=True, array_like=True, gc=False):
    """All that a term's page needs of one document, so that its digest need not be unpacked."""

    name: str
    title: str
    path: bytes
    rank: Rank | None
    fingerprint: int
    is_modelled: bool
    mention: Mention
    near: tuple[tuple[str, str], ...]  # terms and their labels
    description: str  # of the document, if it has nothing to quote


class IndexedDigest:
    def __init__(self, published: Published, vocabulary: "Vocabulary") -> None:
        self.published = published
        self.name = published.name
        self.digest = published.content.digest()
        self.title = title_of(published, self.digest)
        self.description = self.digest.description or self.title or self.name
        self.mentions = vocabulary.mentions(self.digest)
        self.restyled = vocabulary.listed_in(self.digest)
        self._near: dict[str, list[Mention]] = {}

    @property
    def fingerprint(self) -> int:
        """It changes with the document's bytes and with its digest."""
        return zlib.crc32(self.published.hash + self.published.content.packed_digest)

    @property
    def label(self) -> str:
        """For a list of documents, in which several may have one title."""
        date = self.published.date
        return f"{self.title} ({date})" if date and date not in self.title else self.title

    def row(self, term: str) -> EvidenceRow:
        mention = self.mentions[term]
        return EvidenceRow(
            *(self.name, self.title, self.published.path, self.published.rank, self.fingerprint),
            is_modelled=self.digest.model is not None,
            mention=mention,
            near=tuple((other.term, other.label) for other in self.near(term)),
            description="" if mention.quotes else self.digest.description,
        )

    def near(self, term: str) -> list[Mention]:
        """Return the few terms that this document ties to `term`: in a sentence, or by weight."""
        if term not in self._near:
            text = " ".join(quote.text for quote in self.mentions[term].quotes).lower()
            others = [mention for mention in self.mentions.values() if mention.term != term]
            others.sort(key=lambda mention: (mention.label.lower() not in text, -mention.weight))
            self._near[term] = others[:NEAR_TERMS]
        return self._near[term]


class Vocabulary:
    """The style's say in which terms exist and what they are called."""

    def __init__(self, style: PageSettings) -> None:
        self.min_sources = style.min_sources
        self._blocked = {term_key(name) for name in style.blocked_terms}
        self._renamed = {term_key(name): name for name in style.aliases.values()}
        self._renamed |= {term_key(alias): name for alias, name in style.aliases.items()}

    def key(self, name: str) -> str:
        """Return the key of the term that a name stands for."""
        return term_key(self._renamed.get(term_key(name), name))

    def listed_in(self, digest: Digest) -> set[str]:
        """Return the keys that the style lists, and that one of this digest's terms has."""
        if not (self._blocked or self._renamed):
            return set()
        names = [term.name for term in (*digest.concepts, *digest.entities)]
        keys = {*map(term_key, names), *map(self.key, names)}
        return {key for key in keys if key in self._blocked or key in self._renamed}

    def mentions(self, digest: Digest) -> dict[str, Mention]:
        """Return a digest's terms by key, heaviest first."""
        found: dict[str, Mention] = {}
        terms = [(term, "") for term in digest.concepts]
        terms += [(term, term.type or "other") for term in digest.entities]
        for term, kind in sorted(terms, key=lambda pair: -pair[0].weight):
            if mention := self._mention(term, kind):
                found.setdefault(mention.term, mention)
        return found

    def _mention(self, term: Term, kind: str) -> Mention | None:
        own_key, _ = spell(term.name)
        label = self._renamed.get(own_key, term.name)
        key, file_name = spell(label)
        if not key or own_key in self._blocked or key in self._blocked:
            return None
        page = (ENTITY if kind else CONCEPT).page(file_name)
        aliases = term.aliases if key == own_key else (term.name, *term.aliases)
        return Mention(key, page, label, kind, term.weight, term.quotes, aliases)


def best_description(label: str, mentions: Iterable[Mention]) -> str:
    """Return a definition, else a sentence that opens with the term, else any whole sentence."""
    quotes = [quote for mention in mentions for quote in mention.quotes if not quote.fragment]
    articles = ("", "a ", "an ") if label.islower() else ("", "the ")  # "the valve" is one case
    openings = tuple(f"{article}{label.lower()}{s} " for article in articles for s in ("", "s"))
    defining = (quote for quote in quotes if quote.defines)
    opening = (quote for quote in quotes if quote.text.lower().startswith(openings))
    return next((quote.text for quote in itertools.chain(defining, opening, quotes)), label)


def title_of(published: Published, digest: Digest) -> str:
    """Return the title as the wiki shows it."""
    return distinct_title(digest.title, published.date, published.name) or _as_title(published)


def _as_title(published: Published) -> str:
    """Keep a file name that was typed as words, and give capitals to one that has none."""
    name, stem = published.name, PurePath(published.path.decode(errors="replace")).stem
    is_typed = " " in stem and name == next(name_candidates(published.path))
    words = (clean(stem) if is_typed else re.sub(r"_|(?<!\d)-|-(?!\d)", " ", name)).split()
    if name.islower():
        words = [w if n and w in _SMALL_WORDS else w.capitalize() for n, w in enumerate(words)]
    return " ".join(words)


@functools.lru_cache(maxsize=20_000)
def spell(name: str) -> tuple[str, str]:
    return term_key(name), slug(name)
