"""The secret that opens the browser view. The base keeps it, so that bookmarks last."""

import contextlib
import logging
import os
import re
import secrets
import stat
import tempfile
import time
from pathlib import Path

from openkbd.errors import describe
from openkbd.kb import privacy
from openkbd.kb.layout import STATE, Layout
from openkbd.kb.lock import try_lock

TOKEN_FILE = f"{STATE}/serve.token"
_BYTES = 32
_FORM = re.compile(rb"[0-9a-f]{%d}" % (2 * _BYTES))
_READING = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

log = logging.getLogger(__name__)


def load_token(layout: Layout) -> str:
    """Return the base's token, made if need be. Where none can be kept, it serves one run."""
    path = layout.path(TOKEN_FILE)
    with contextlib.suppress(OSError), open(os.open(path, _READING), "rb") as file:
        if token := _read(file.fileno(), path):
            return token
    try:
        if (path.parent if path.parent.exists() else layout.root).stat().st_uid == os.geteuid():
            path.parent.mkdir(privacy.private_mode(), exist_ok=True)
            privacy.hide_state_from_git(layout)
            return _renew(path)
        cause = "the base belongs to another user"  # who could not read a file of ours
    except OSError as error:
        cause = describe(error)
    log.warning("cannot keep a token in %s (%s), so the address works for this run", path, cause)
    return secrets.token_hex(_BYTES)


def _read(descriptor: int, path: Path) -> str | None:
    """Return None if it is damaged, or if another user could know it."""
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_mode & 0o077:
        return None
    if status.st_uid not in (os.geteuid(), path.parent.stat().st_uid):
        return None
    token = os.pread(descriptor, 4 * _BYTES, 0).strip()
    return token.decode() if _FORM.fullmatch(token) else None


def _renew(path: Path) -> str:
    """Servers that start together take turns, and so end up with one token."""
    while True:
        with open(os.open(path, _READING | os.O_CREAT, 0o600), "rb") as file:
            while not try_lock(file):
                time.sleep(0.01)
            if not os.path.samestat(status := os.fstat(file.fileno()), path.lstat()):
                continue
            if token := _read(file.fileno(), path):
                return token
            _replace(path, token := secrets.token_hex(_BYTES))
            if status.st_size:
                log.warning("%s was damaged or open to other users, so the token is new", path)
            return token


def _replace(path: Path, token: str) -> None:
    """With a new file, since another user may hold the old one open."""
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")
    try:
        with open(descriptor, "w") as file:
            print(token, file=file, flush=True)
            os.fsync(descriptor)
        os.replace(scratch, path)
    except OSError:
        os.unlink(scratch)
        raise
