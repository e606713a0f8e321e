"""What a document says of one possible term."""

from typing import NamedTuple

from msgspec import Struct, field

from openkbd.prepare.embedded.tokens import Word


class Mention(NamedTuple):
    sentence: int  # an index into the document's sentences
    start: int  # indexes into the sentence's words
    end: int


class Candidate(Struct, gc=False):
    words: list[Word]
    name: str = ""
    mentions: list[Mention] = field(default_factory=list)
    nested: list[Mention] = field(default_factory=list)  # as part of a longer phrase
    aliases: list[str] = field(default_factory=list)
    type: str = ""  # empty for a concept
    is_padded: bool = False  # a commoner term plus an everyday noun, as "hash table code" is

    @property
    def all_uses(self) -> int:
        return len(self.mentions) + len(self.nested)

    def absorb(self, other: "Candidate", *, as_alias: bool = True) -> None:
        """Count another candidate's mentions as this one's."""
        self.mentions = sorted({*self.mentions, *other.mentions})
        self.nested = sorted({*self.nested, *other.nested})
        self.aliases += [other.name, *other.aliases] if as_alias else other.aliases


def key_of(words: list[Word]) -> str:
    """Return what a phrase's spellings share within one document."""
    return "".join([word.stem for word in words])
