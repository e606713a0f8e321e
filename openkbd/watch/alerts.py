"""What the daemon wants a person to know: in its log, in `status`, and in systemd's status line."""

import itertools
import logging
from collections.abc import Iterable

from openkbd.kb.progress import Progress
from openkbd.owner.owner import Owner
from openkbd.watch.folder import Folder

MOST_ALERTS = 20
OVER_BUDGET = "today's budget of {:,} tokens is used up, so new work waits until midnight"

log = logging.getLogger(__name__)


class Alerts:
    def __init__(self, owner: Owner, folders: list[Folder]) -> None:
        self._owner = owner
        self._folders = folders
        self._shown = Progress()
        self.bad_settings: str | None = None
        self.blockage: str | None = None  # it has been logged, with the time of the next try

    def report(self, page_faults: Iterable[str], settling: int, spent_budget: int | None) -> None:
        """Each alert is logged once, when `status` already shows it."""
        everything = itertools.chain(*(folder.alerts() for folder in self._folders), page_faults)
        alerts = list(itertools.islice(everything, MOST_ALERTS))
        if self.bad_settings:
            alerts.insert(0, self.bad_settings)
        if spent_budget is not None:
            alerts.insert(0, OVER_BUDGET.format(spent_budget))
        new = [alert for alert in alerts if alert not in self._shown.alerts]
        self._shown = Progress(
            folders=[folder.root for folder in self._folders],
            unsupported=sum(folder.unsupported for folder in self._folders),
            alerts=[self.blockage, *alerts] if self.blockage else alerts,
            settling=settling,
        )
        self._owner.show_in_status(self._shown)
        for alert in new:
            log.warning("%s", alert)

    def headline(self) -> str:
        waiting = self._shown.settling + self._owner.queued
        parts = ["Paused"] * self._owner.catalog.is_paused + [f"{waiting:,} to go"] * bool(waiting)
        return "; ".join(parts + self._shown.alerts[:1]) or "Watching"
