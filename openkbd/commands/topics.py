"""`topics`: the groups that the documents fall into."""

from msgspec import Struct

from journal import RealDisk
from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.commit.outline import OutlineRenderer
from openkbd.kb.layout import Layout


class ShownTopic(Struct, frozen=True):
    page: str  # a file, relative to wiki/
    title: str
    terms: list[str]
    documents: list[str]  # by name, best first


def topics(layout: Layout) -> list[ShownTopic]:
    """Return them largest first, as they were last found, less what has gone since."""

    def question(catalog: Catalog) -> list[ShownTopic]:
        term_index = TermIndex(catalog)
        outline = OutlineRenderer(RealDisk(layout.root), catalog, term_index)
        published = set(term_index.names())
        shown = (
            ShownTopic(
                f"{topic.page}.md",
                topic.title,
                [term.label for term in outline.terms_of(topic)],
                [name for name in topic.names() if name in published],
            )
            for topic in outline.topics()
        )
        return sorted(shown, key=lambda topic: -len(topic.documents))

    return snapshot.read_indexed(layout, question)
