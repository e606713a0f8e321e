"""`doctor`: what goes wrong on real machines. It changes no page and no record."""

import contextlib
import os
import re
import shutil
import sqlite3
import stat
import threading
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from openkbd.catalog import snapshot
from openkbd.errors import OpenkbdError, describe
from openkbd.kb import privacy
from openkbd.kb.layout import ENV_FILE, RAW, STATE, WIKI, Layout
from openkbd.kb.settings import load_settings

OLDEST_SQLITE = (3, 34)
LEAST_ROOM = 200 * 2**20  # bytes
_SHARED = re.compile(
    r"nfs\d?|cifs|smb\w*|9p|afs|ceph|vboxsf|davfs|fuse\.(?:sshfs|rclone|s3fs|gvfs.*)"
)
_SYNC_MARKS = {
    ".dropbox.cache": "Dropbox",
    ".stfolder": "Syncthing",
    ".sync/ID": "Resilio Sync",
    ".nextcloudsync.log": "Nextcloud",
    ".sync_*.db": "Nextcloud or ownCloud",
}
_SYNC_FOLDER = re.compile(
    r"Dropbox( \(.*\))?|OneDrive( ?- ?.*)?|Google Drive|Mobile Documents|CloudStorage"
)
_CONFLICT = re.compile(r"conflicted copy|sync-conflict", re.IGNORECASE)
_PACKAGE = re.compile(r"OCR lacks .*apt install tesseract-ocr-([\w-]+)")
_INOTIFY = Path("/proc/sys/fs/inotify")


class Check(Struct, frozen=True):
    name: str
    ok: bool
    advice: str | None


class Diagnosis(Struct, frozen=True):
    ok: bool
    checks: list[Check]


def doctor(layout: Layout) -> Diagnosis:
    checks = []
    for name, check in _CHECKS.items():
        try:
            advice = check(layout)
        except OpenkbdError as error:
            advice = str(error)
        except OSError as error:
            advice = f"cannot check {error.filename or 'it'}: {describe(error)}"
        checks.append(Check(name, advice is None, advice))
    return Diagnosis(all(check.ok for check in checks), checks)


def _sqlite(_: Layout) -> str | None:
    advice = f"use a Python with SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, FTS5 and JSON"
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        return f"SQLite {sqlite3.sqlite_version} is too old; {advice}"
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as db:
            db.executescript("CREATE VIRTUAL TABLE t USING fts5(a); SELECT json('1')")
    except sqlite3.Error as error:
        return f"this SQLite lacks a part ({error}); {advice}"
    return None


def _settings(layout: Layout) -> None:
    load_settings(layout)


def _file_system(layout: Layout) -> str | None:
    folders = [layout.path(folder) for folder in (STATE, WIKI, RAW) if layout.path(folder).exists()]
    if len({folder.stat().st_dev for folder in folders}) > 1:
        return f"{WIKI}/, {RAW}/ and {STATE}/ are on different file systems; put them on one"
    if _SHARED.fullmatch(kind := _kind_of_volume(layout.root)):
        return f"locks and flushes are not safe on {kind}; keep the base on a disk of this machine"
    if kind in ("vfat", "msdos", "exfat"):
        return f"{kind} has no permissions, and a power cut can corrupt it; use another disk"
    return None


def _kind_of_volume(path: Path) -> str:
    """Only Linux tells."""
    kinds = {}
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/mounts").read_bytes().splitlines():
            _, point, kind, *_ = line.split()
            point = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point)
            kinds[os.fsdecode(point)] = os.fsdecode(kind)
    return next((kinds[str(at)] for at in (path, *path.parents) if str(at) in kinds), "")


def _sync_tool(layout: Layout) -> str | None:
    state = layout.path(STATE).resolve()
    advice = f"it can damage the journal, so move the base, or have it leave out {STATE}"
    if any(_CONFLICT.search(file.name) for file in (*state.glob("*"), *state.glob("journal/*"))):
        return f"a sync tool has left conflicted copies in {state}; {advice}"
    for folder in state.parents:
        tools = [tool for mark, tool in _SYNC_MARKS.items() if any(folder.glob(mark))]
        rules = folder / ".stignore"
        if rules.is_file() and STATE.encode() in rules.read_bytes():
            continue
        if tools or _SYNC_FOLDER.fullmatch(folder.name):
            return f"{(tools or ['a sync tool'])[0]} seems to sync {folder}; {advice}"
    return next(iter(privacy.tracked_by_git(layout)), None)


def _permissions(layout: Layout) -> str | None:
    for name in (*privacy.CLOSED_FOLDERS, ENV_FILE):
        if not (path := layout.path(name)).exists():
            continue
        if not os.access(path, os.R_OK | os.W_OK * path.is_dir()):
            return (
                f"you cannot {'write' if path.is_dir() else 'read'} {path}; run this as its owner"
            )
        if path.stat().st_mode & stat.S_IRWXO:
            return f"other users can read {path}; unless you meant that, run `chmod o= {path}`"
    return None


def _free_space(layout: Layout) -> str | None:
    room = os.statvfs(layout.root)
    if (free := room.f_bavail * room.f_frsize) < LEAST_ROOM:
        return f"only {free // 2**20} MB are free; free some space, or run `openkbd compact`"
    if room.f_files and room.f_favail < 1000:
        return f"the disk has room for only {room.f_favail} more files; delete some"
    return None


def _inotify(layout: Layout) -> str | None:
    if not _INOTIFY.is_dir() or load_settings(layout).poll:
        return None
    roots = snapshot.read(layout, lambda view: view.catalog.roots()) or [os.fsencode(RAW)]
    folders = {folder for root in roots for folder, _, _ in os.walk(layout.absolute(root))}
    needs = {"watches": len(folders) + 5, "instances": len(roots) + 1}
    for kind, needed in needs.items():
        files = (_INOTIFY / f"max_user_{kind}", Path(f"/proc/sys/user/max_inotify_{kind}"))
        limit = min(int(file.read_text()) for file in files if file.exists())
        if 2 * needed > limit:  # other programs need theirs too
            advice = f"run `sudo sysctl fs.inotify.max_user_{kind}={4 * needed}`, or set `poll`"
            return f"the daemon needs {needed:,} of your {limit:,} inotify {kind}; {advice}"
    return None


def _ocr(layout: Layout) -> str | None:
    """It is needed only by the documents that have asked for it."""
    from openkbd.prepare.convert.pdf.ocr import Ocr

    def complaints(view: snapshot.Snapshot) -> list[str]:
        documents = view.catalog.documents
        failures = (document.reason or "" for document in documents.in_state("failed"))
        return [
            text
            for text in (*documents.first_warnings().values(), *failures)
            if "tesseract" in text
        ]

    said = snapshot.read(layout, complaints)
    if shutil.which("tesseract") is None:
        is_needed = said or load_settings(layout).ocr_pictures
        return "scans need OCR; install tesseract, and run `openkbd retry`" if is_needed else None
    installed = {language.replace("_", "-") for language in Ocr().installed}
    if lacking := sorted(set(_PACKAGE.findall(" ".join(said))) - installed):
        packages = " ".join(f"tesseract-ocr-{language}" for language in lacking)
        return f"some scans are in a language that OCR lacks; install {packages}"
    return None


def _model(layout: Layout) -> str | None:
    """It is asked one short question, which holds nothing of the documents."""
    from openkbd.llm.address import resolve
    from openkbd.llm.answer import Evidence, answer_question
    from openkbd.llm.endpoint import Endpoint, Rejected
    from openkbd.llm.prompt_settings import PromptSettings

    settings = load_settings(layout)
    if not (settings.model and settings.has_model):
        return None
    prompt_settings = PromptSettings.load(settings.model, settings, None)
    probe = answer_question(prompt_settings, "What is rain?", [Evidence("", "")]).probe()
    address = resolve(settings.model, layout.path(ENV_FILE))
    endpoint = Endpoint(address, 1, settings.model_timeout, 0)
    try:
        endpoint.complete(probe, probe, None, threading.Event())
    except Rejected as rejection:
        return f"{address.server} answers only now and then ({rejection}); look at its log"
    return None


def _embeddings(layout: Layout) -> None:
    from openkbd.search.vectors.encoder import Encoder

    if name := load_settings(layout).embeddings:
        Encoder(layout, name, may_download=False)


_CHECKS: dict[str, Callable[[Layout], str | None]] = {
    "sqlite": _sqlite,
    "settings": _settings,
    "file system": _file_system,
    "sync tool": _sync_tool,
    "permissions": _permissions,
    "free space": _free_space,
    "inotify": _inotify,
    "ocr": _ocr,
    "model": _model,
    "embeddings": _embeddings,
}
