"""Writing the overview and the topics' pages."""

from collections import Counter
from collections.abc import Iterable

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.topics import Topic, encode_topics
from openkbd.commit.render import Renderer
from openkbd.commit.writer import PageWriter
from openkbd.kb.layout import OVERVIEW, SUMMARY, TOPICS, TOPICS_FILE, page_file


def write_topics(writer: PageWriter, renderer: Renderer, topics: list[Topic]) -> None:
    """Notes on a topic that has gone follow most of its documents."""
    pages = {topic.page for topic in topics}
    gone = [topic for topic in renderer.outline.stored if topic.page not in pages]
    renderer.outline.stored = topics
    writer.file(TOPICS_FILE, encode_topics(topics) if topics else None)
    homes = {name: topic.page for topic in (topics if gone else ()) for name in topic.names()}
    former: dict[str, list[str]] = {page: [] for page in pages}
    for topic in gone:
        if heirs := Counter(filter(None, map(homes.get, topic.names()))):
            former[heirs.most_common(1)[0][0]].append(topic.page)
    _write(writer, renderer, topics, former)
    _write(writer, renderer, gone, {})
    for page in sorted(renderer.former_pages(writer.seen, [TOPICS])):
        writer.page(page, None, is_known=False)


def keep_outline(writer: PageWriter, renderer: Renderer, catalog: Catalog) -> None:
    """End a transaction: take what it has changed or dropped off these pages.

    Beyond that, the overview keeps pace with the index, and topics wait for their job.
    """
    if not writer.seen:
        return
    changed = writer.dropped | set(map(SUMMARY.page, writer.documents))
    topics = [t for t in renderer.outline.resting_on(changed) if t.page not in writer.seen]
    _write(writer, renderer, topics, {})
    changed.update(topic.page for topic in topics)
    is_due = catalog.listed or not changed.isdisjoint(renderer.links_on(OVERVIEW))
    if is_due and OVERVIEW not in writer.seen:
        generated = renderer.page(OVERVIEW)
        if generated or catalog.written.has_file(page_file(OVERVIEW)):
            writer.page(OVERVIEW, generated)


def _write(
    writer: PageWriter, renderer: Renderer, topics: Iterable[Topic], former: dict[str, list[str]]
) -> None:
    for topic in topics:
        if renderer.overview(topic.key) is None:
            writer.overview(topic.key, None)
        writer.page(topic.page, renderer.page(topic.page), former_pages=former.get(topic.page, ()))
