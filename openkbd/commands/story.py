"""A document's history, and the latest changes to all, in plain words."""

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.history import COMPACTED, RELEASED
from openkbd.kb.layout import Layout
from openkbd.kb.records import Step
from openkbd.protocol.events import GONE

MOST_STEPS = 500
_BY_STATE = {
    "missing": "file deleted or unavailable",
    "duplicate": "found to be a duplicate",
    "removed": "removed",
    "committed": "file is back",
}


class Change(Struct, frozen=True):
    story: int
    what: str
    detail: str
    path: str
    name: str | None  # if it is in the wiki now
    label: str  # its title, or its file's name
    command: str
    time: float | None  # when its run began


class Story(Struct, frozen=True):
    path: str  # its last
    name: str | None
    state: str
    changes: list[Change]  # the latest first


def story(
    layout: Layout, *, number: int | None = None, name: str | None = None, path: bytes = b""
) -> Story | None:
    """Find it by its number, or else by the last document that had this name or path."""

    def question(view: snapshot.Snapshot) -> Story | None:
        catalog, history = view.catalog, view.catalog.history
        document = (
            catalog.documents.named(name) if name else catalog.documents.get(layout.key(path))
        )
        if document and document.settled is None and not number:
            return Story(layout.shown(document.path), None, document.state, [])
        if name:
            found = history.story_named(document.name or name if document else name)
        else:
            found = number or history.story_at(layout.key(path))
        if not (steps := history.steps(found or 0, MOST_STEPS)):
            return None
        changes = [_change(layout, catalog, step) for step in steps]
        now = (
            catalog.documents.get(steps[0].path)
            if history.story_at(steps[0].path) == found
            else None
        )
        state = now.state if now and now.settled else "gone"
        return Story(changes[0].path, changes[0].name, state, changes)

    return snapshot.read(layout, question)


def recent_changes(layout: Layout, limit: int) -> list[Change]:
    return snapshot.read(
        layout,
        lambda view: [_change(layout, view.catalog, s) for s in view.catalog.history.recent(limit)],
    )


def _change(layout: Layout, catalog: Catalog, step: Step) -> Change:
    path, run = layout.shown(step.path), catalog.runs.get(step.run)
    is_current = step.name and catalog.history.story_named(step.name) == step.story
    name = step.name if is_current and catalog.documents.named(step.name or "") else None
    moved = f"from {layout.shown(step.moved_from)}" if step.moved_from else None
    reason = (
        step.reason
        if step.state not in ("missing", "committed") or step.verdict != "skipped"
        else ""
    )
    return Change(
        *(step.story, _what(step), "; ".join(filter(None, (moved, reason))), path, name),
        label=catalog.links.label(name or "") or path.rpartition("/")[2],
        command=run.command if run else "",
        time=run.time if run else None,
    )


def _what(step: Step) -> str:
    if step.verdict == RELEASED:
        return "queued again after a crash"
    if step.verdict == COMPACTED:
        return "earlier history was dropped"
    if step.verdict != "skipped":
        return step.verdict
    if step.state is None:
        return "file deleted" if step.reason == GONE else "no longer followed"
    return "moved" if step.moved_from else _BY_STATE.get(step.state, step.state)
