"""Which files are not documents: built-in patterns, and `.openkbdignore` in gitignore syntax."""

import fnmatch
import os
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = b".openkbdignore"

_DEFAULTS = {
    "hidden, which covers most editors' and sync tools' own files": ".*",
    "editors": "*~ #*# *.swp *.bak *.orig 4913 *___jb_???___ *.kate-swp",
    "Office": "~$* ~*.tmp *.tmp *.temp *.asd " + "[0-9A-F]" * 8,
    "downloads": "*.part *.partial *.crdownload *.download *.opdownload *.filepart *.!qb *.aria2",
    "sync tools": "~syncthing~* *.!sync @eaDir #recycle #snapshot",
    "systems": "Thumbs.db desktop.ini $RECYCLE.BIN System?Volume?Information lost+found __MACOSX",
    "build tools": "__pycache__ node_modules",
}
# Matched against a file's own name. No folder is one of Excel's eight-digit scratch files.
_NAMES = [pattern for patterns in _DEFAULTS.values() for pattern in patterns.split()]
_FILE = re.compile("|".join(map(fnmatch.translate, _NAMES)).encode(), re.IGNORECASE)
_SCRATCH = re.compile(rb"[0-9A-Fa-f]{8}")

# As Dropbox, Nextcloud, Obsidian Sync, Seafile, Syncthing and ownCloud name them.
_CONFLICT = re.compile(
    rb" ?\([^()]*(conflicted copy|SFConflict )[^()]*\)"
    rb"|(\.sync-|_)conflict-\d{8}-[0-9A-Z-]+",
    re.IGNORECASE,
)


def is_conflicted_copy(name: bytes) -> bool:
    return b"conflict" in name.lower() and _CONFLICT.search(name) is not None


def original_of(conflicted_copy: bytes) -> bytes:
    folder, name = os.path.split(conflicted_copy)
    return os.path.join(folder, _CONFLICT.sub(b"", name))


class Rules:
    """The rules in force in one folder. As in git, the nearest file that has a say decides."""

    def __init__(self, specs: tuple[tuple[bytes, "GitIgnoreSpec"], ...] = ()) -> None:
        self._specs = specs

    def with_file(self, file: bytes, base: bytes) -> "Rules":
        """Add the patterns in `file`, if there is one, as relative to the folder `base`."""
        if not os.path.isfile(file):
            return self
        from pathspec import GitIgnoreSpec

        from openkbd.prepare.convert import ConversionError
        from openkbd.prepare.convert.decoding import decode

        try:
            with open(file, "rb") as patterns:
                spec = GitIgnoreSpec.from_lines(decode(patterns.read() or b"#").splitlines())
        except (ValueError, ConversionError) as error:
            shown = file.decode(errors="backslashreplace")
            raise OSError(f"its ignore rules in {shown} are unusable ({error})") from None
        return Rules(((os.path.join(base, b""), spec), *self._specs))

    def ignores(self, path: bytes, name: bytes, *, is_folder: bool) -> bool:
        for base, spec in self._specs:
            # Patterns are composed text, whatever the locale and however a Mac spelt the name.
            text = unicodedata.normalize("NFC", path[len(base) :].decode(errors="surrogateescape"))
            if (verdict := spec.check_file(text + "/" * is_folder).include) is not None:
                return verdict
        return _FILE.match(name) is not None and not (is_folder and _SCRATCH.fullmatch(name))
