"""Deferred work pauses for a file that has just come, but not for one that lingers."""

import time

from openkbd.watch.settle import NEW_SECONDS, Arrivals


def test_a_file_is_a_newcomer_only_at_first_however_often_it_changes(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: now)
    now, arrivals = 100.0, Arrivals(lambda _: None, 0.2, lambda _: False)
    assert not arrivals.has_newcomer
    arrivals.saw(b"log.txt", (1, 1, 1))
    assert arrivals.has_newcomer
    now += NEW_SECONDS
    arrivals.saw(b"log.txt", (2, 2, 2))
    assert not arrivals.has_newcomer
