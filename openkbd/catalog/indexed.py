"""A digest as the wiki sees it, after the vocabulary has been applied."""

import functools
import re
import zlib
from pathlib import PurePath

from msgspec import Struct

from openkbd.catalog.synonyms import Form, forms_in
from openkbd.catalog.tallies import Mark, Uses
from openkbd.catalog.vocabulary import Vocabulary, spell
from openkbd.kb.digest import MAX_WEIGHT, Digest, Quote, Term
from openkbd.kb.layout import CONCEPT, ENTITY
from openkbd.kb.names import name_candidates
from openkbd.kb.records import Rank
from openkbd.kb.stored import Published
from openkbd.text.characters import clean
from openkbd.text.genres import distinct_title
from openkbd.text.terms import slug, term_key

NEAR_TERMS = 4
_PHRASES_OF_A_SHORT_TEXT = 120  # about 6 KB
_WEIGHT_OF_A_SUBJECT = 300  # nine uses, or a definition
_CENTRAL_WEIGHT = 450  # sixteen
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "of", "on", "the", "to", "with"))


class Mention(Struct, frozen=True, array_like=True, gc=False):
    """One document's evidence for one term."""

    term: str  # what all spellings share
    page: str  # where this document would put the term's page; empty if it is pinned or merged here
    label: str
    type: str  # empty for a concept
    weight: int
    quotes: tuple[Quote, ...]
    aliases: tuple[str, ...]
    is_minor: bool = False  # the document dwells on it, but it is not one of its own terms
    is_titled: bool = False
    is_everyday: bool = False


class EvidenceRow(Struct, frozen=True, array_like=True, gc=False):
    """All that a term's page needs of one document, so that its digest need not be unpacked."""

    name: str
    title: str
    label: str  # with its date
    path: bytes
    rank: Rank | None
    fingerprint: int
    is_modelled: bool
    mention: Mention
    near: tuple[tuple[str, str], ...]  # terms and their labels
    description: str  # of the document, if it has nothing to quote


class IndexedDigest:
    def __init__(
        self, published: Published, vocabulary: Vocabulary, pinned: tuple[Term, ...] = ()
    ) -> None:
        self.published = published
        self.name = published.name
        self.digest = published.digest()
        self.title = title_of(published, self.digest)
        self.description = self.digest.description or self.title or self.name
        self._vocabulary, self._pinned = vocabulary, pinned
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
            *(self.name, self.title, self.label, self.published.path, self.published.rank),
            fingerprint=self.fingerprint,
            is_modelled=self.digest.model is not None,
            mention=mention,
            near=tuple((other.term, other.label) for other in self.near(term)),
            description="" if mention.quotes else self.digest.description,
        )

    def near(self, term: str) -> list[Mention]:
        """Return the few terms that this document ties to `term`: in a sentence, or by weight."""
        if term not in self._near:
            text = " ".join(quote.text for quote in self.mentions[term].quotes).lower()
            others = [mention for mention in self._own if mention.term != term]
            others.sort(key=lambda mention: (mention.label.lower() not in text, -mention.weight))
            self._near[term] = others[:NEAR_TERMS]
        return self._near[term]

    @functools.cached_property
    def mentions(self) -> dict[str, Mention]:
        """The terms that it has evidence for, by key. Its own come first, heaviest first."""
        digest, vocabulary = self.digest, self._vocabulary
        own = [(term, "") for term in digest.concepts]
        own += [(term, term.type or "other") for term in digest.entities]
        own.sort(key=lambda pair: -pair[0].weight)
        left_out = vocabulary.blocked | {""}
        title, found = f"-{slug(self.title)}-", dict[str, Mention]()
        terms = [*own, *((term, "") for term in (*digest.runners_up, *self._pinned))]
        for place, (term, kind) in enumerate(terms):
            own_key, own_file = spell(term.name)
            label = vocabulary.renamed.get(own_key, term.name)
            key, file = spell(label)
            if key in found or key in left_out or own_key in left_out:
                continue
            has_vote = key == own_key and place < len(terms) - len(self._pinned)
            kind = vocabulary.type_of(key, kind)
            found[key] = Mention(
                *(key, (ENTITY if kind else CONCEPT).page(file) if has_vote else "", label, kind),
                *(term.weight, term.quotes),
                aliases=term.aliases if key == own_key else (term.name, *term.aliases),
                is_minor=place >= len(own),
                is_titled=f"-{own_file}-" in title or f"-{own_file}s-" in title,
                is_everyday=term.everyday,
            )
        return found

    @functools.cached_property
    def shown(self) -> dict[str, Mention]:
        """Its mentions, less those that a person has hidden in it."""
        hidden = self._vocabulary.hidden_from(self.name)
        return {key: mention for key, mention in self.mentions.items() if key not in hidden}

    @functools.cached_property
    def _own(self) -> list[Mention]:
        return [mention for mention in self.shown.values() if not mention.is_minor]

    def uses(self) -> Uses:
        """Return how it uses each of its terms, and each phrase that could be another's."""
        uses: dict[str, tuple[int, int]] = {}
        for usage in self.digest.usage:
            marks = Mark.REPEATED * (usage.times > 1) | Mark.APART * usage.is_apart
            marks |= Mark.NAMELIKE * usage.is_namelike
            uses.update(dict.fromkeys(usage.keys.split(), (usage.times, marks)))
        for key in self._vocabulary.blocked & uses.keys():
            del uses[key]
        for key in sorted(self._vocabulary.renamed.keys() & uses.keys()):
            times, marks = uses.pop(key)
            other_times, others = uses.get(final := self._vocabulary.final(key), (0, 0))
            uses[final] = (times + other_times, marks | others | Mark.NAMELIKE * (final != key))
        is_short = len(uses) < _PHRASES_OF_A_SHORT_TEXT
        for key, mention in self.mentions.items():
            times, marks = uses.get(key, (1, 0))
            marks |= Mark.MINOR if mention.is_minor else Mark.MAIN
            marks |= Mark.TITLED * mention.is_titled | Mark.EVERYDAY * mention.is_everyday
            # A model names only what a document is about.
            weight = MAX_WEIGHT if self.digest.model and not mention.is_minor else mention.weight
            marks |= Mark.TREATED * (is_short or weight >= _WEIGHT_OF_A_SUBJECT)
            marks |= Mark.CENTRAL * (weight >= _CENTRAL_WEIGHT)
            uses[key] = (times, marks | Mark.DEFINED * any(q.defines for q in mention.quotes))
        return uses

    def forms(self) -> set[Form]:
        final = self._vocabulary.final
        return {form._replace(key=final(form.key)) for form in forms_in(self.digest)}

    def restyled(self) -> set[str]:
        """Return the keys that it has, but that `uses` may not show: listed ones, and forms."""
        digest, keys = self.digest, set[str]()
        if listed := self._vocabulary.listed:
            terms = (*digest.concepts, *digest.entities, *digest.runners_up, *self._pinned)
            keys.update(term_key(term.name) for term in terms)
            keys.update(key for usage in digest.usage for key in usage.keys.split())
            keys &= listed
        keys.update(form.key for form in forms_in(digest))
        return keys | set(map(self._vocabulary.final, keys))


def title_of(published: Published, digest: Digest) -> str:
    """Return the title as the wiki shows it."""
    if published.override and published.override.title:
        return published.override.title
    return distinct_title(digest.title, published.date, published.name) or _as_title(published)


def _as_title(published: Published) -> str:
    """Keep a file name that was typed as words, and give capitals to one that has none."""
    name, stem = published.name, PurePath(published.path.decode(errors="replace")).stem
    is_typed = " " in stem and name == next(name_candidates(published.path))
    words = (clean(stem) if is_typed else re.sub(r"_|(?<!\d)-|-(?!\d)", " ", name)).split()
    if name.islower():
        words = [w if n and w in _SMALL_WORDS else w.capitalize() for n, w in enumerate(words)]
    return " ".join(words)
