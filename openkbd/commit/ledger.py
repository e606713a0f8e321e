"""The journal and the catalog, kept in step."""

from collections.abc import Sequence

from journal import Record, Snapshot, Store, Transaction
from journal.records import Ending
from openkbd.catalog.catalog import Catalog
from openkbd.commit.ownership import Ownership
from openkbd.kb.layout import Layout
from openkbd.openkb.documents import OpenkbRegistry


class Ledger:
    """Noted records show in the catalog to this process at once, and to others once durable."""

    def __init__(self, layout: Layout, store: Store, catalog: Catalog) -> None:
        self.layout = layout
        self.store = store
        self.disk = store.disk
        self.catalog = catalog
        self.ownership = Ownership(store.disk, catalog)
        self.registry = OpenkbRegistry(layout)
        self.files_changed = 0  # by this owner
        self._noted: list[Record] = []

    def note(self, records: Sequence[Record]) -> None:
        self.catalog.apply(records)
        self._noted += records

    def flush(self) -> None:
        if self._noted:
            records, self._noted = self._noted, []
            self.store.append(records)
            self.catalog.commit(self.store.position)

    def commit(self, transaction: Transaction) -> Ending:
        """Make the noted records take effect together with the transaction's files."""
        records, self._noted = self._noted, []
        ending = self.store.commit(transaction, records)
        self.files_changed += len(transaction.intent.changes)
        self.catalog.apply([transaction.intent, ending])
        self.catalog.commit(self.store.position)
        return ending

    def compact(self, recalled: Sequence[Record], state: Sequence[Record]) -> None:
        """Nothing may have been noted since `state` was taken."""
        self.store.compact(recalled, state)
        self.catalog.apply([Snapshot(len(recalled)), *state])
        self.catalog.commit(self.store.position)

    def discard(self) -> None:
        """Forget what was noted, and take up the Abort if the journal logged one."""
        self._noted = []
        self.catalog.rollback()
        if (position := self.catalog.position) != self.store.position:
            self.catalog.apply(entry.record for entry in self.store.reader().entries(position))
            self.catalog.commit(self.store.position)
