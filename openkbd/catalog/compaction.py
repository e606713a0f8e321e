"""The records that stand for all of a journal: the catalog's own tables, written out again.

`Catalog.apply` of these gives a catalog that differs only in its history, runs and old proofs.
"""

from collections.abc import Collection, Container, Iterator

from journal import Record
from openkbd.catalog.catalog import Catalog
from openkbd.kb import records

# Bytes of a snapshot, roughly.
_FOR_A_DOCUMENT, _FOR_A_FILE = 150, 80
_WORTH_FROM, _WORTH_TIMES = 64_000, 4


def is_worth_it(catalog: Catalog, journal_bytes: int, documents: int) -> bool:
    """Say whether a snapshot would be much smaller than the journal."""
    spare = journal_bytes - _WORTH_FROM - _WORTH_TIMES * documents * (_FOR_A_DOCUMENT + _FOR_A_FILE)
    if spare < 0:  # which saves counting
        return False
    query = """SELECT (SELECT count(DISTINCT file) FROM written) + (SELECT count(*) FROM members)
                      + (SELECT 3 * count(*) FROM urls) + (SELECT count(*) FROM former_names)"""
    return bool(spare > _WORTH_TIMES * _FOR_A_FILE * catalog.db.execute(query).fetchone()[0])


def subjects_of(catalog: Catalog) -> set[str]:
    """Return the keys of all that can have an overview. Only the digests tell the terms."""
    query = "SELECT term FROM terms UNION ALL SELECT key FROM topics"
    return {key for (key,) in catalog.db.execute(query)}


def state_of(
    catalog: Catalog, runs: Collection[int] | None, subjects: Container[str]
) -> Iterator[Record]:
    """Yield all but the proofs. Of the runs that no work needs, only `runs` are kept, or all."""
    execute, documents = catalog.db.execute, catalog.documents
    yield from _runs(catalog, runs)
    for day, *counts in execute("SELECT * FROM spending ORDER BY day"):
        yield records.Spent(0, "", day, *counts)
    yield from (document.as_record() for document in documents)
    yield from (records.FormerName(*former) for former in documents.all_former_names())
    for path, *stamp, converter in execute("SELECT * FROM containers"):
        yield records.Unpacked(path, tuple(stamp), list(catalog.members.of(path)), [], converter)
    yield from map(records.Root, catalog.roots())
    yield from (records.Linked(*row) for row in execute("SELECT path, target FROM links"))
    yield from catalog.references.records()
    yield records.Carried(
        kept_out=documents.all_kept_out(),
        leads=execute("SELECT reference, path FROM leads").fetchall(),
        stale_files=catalog.stale_files(),
    )
    overviews = execute("SELECT * FROM overviews")
    yield from (records.Overviewed(*row) for row in overviews if row[0] in subjects)
    yield from catalog.corrections.entries()
    yield records.Mounted(catalog.mounts)
    yield records.Paused(catalog.is_paused)
    yield from [records.Closed()] * catalog.is_closed
    yield from [records.Listed()] * catalog.listed
    # A style leaves the topics due, so it comes last if they are.
    topics = records.Clustered(execute("SELECT * FROM topics").fetchall())
    style = [records.Styled(catalog.style)] * catalog.is_rendered
    yield from [topics, *style] if catalog.outline.is_due else [*style, topics]


def _runs(catalog: Catalog, wanted: Collection[int] | None) -> Iterator[Record]:
    """A queue needs its runs, and `resume` those since the last that drained."""
    rows = catalog.db.execute(
        """SELECT run, stop_reason, stop_reason IS NULL
                  OR run >= (SELECT ifnull(max(run), 0) FROM runs WHERE stop_reason = 'drained')
                  OR run IN (SELECT run FROM documents WHERE state IN ('queued', 'claimed'))
           FROM runs ORDER BY run"""
    )
    for number, stop_reason, is_needed in rows.fetchall():
        if (is_needed or wanted is None or number in wanted) and (run := catalog.runs.get(number)):
            yield run
            if stop_reason:
                yield records.RunEnded(number, stop_reason, catalog.documents.queued_by(number))
