"""Which files are not documents: built-in patterns, and `.openkbdignore` in gitignore syntax."""

import fnmatch
import functools
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from openkbd.errors import describe
from openkbd.kb.layout import INSIDE, Layout
from openkbd.prepare.containers import as_packed, is_container

IGNORE_FILE = b".openkbdignore"
IGNORED = "an .openkbdignore file excludes it"

_END = "/\0"  # no name holds it
_ANCHORED_EXCEPTION = re.compile(r"^!(?:/|(?=.*/[^/\s]))")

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


class Patterns:
    """The lines of one ignore file. As in git, each is held against a path, not its folders."""

    def __init__(self, lines: Iterable[str]) -> None:
        from pathspec import PathSpec

        rules = [rule for line in lines if (rule := _as_rule(line))]
        self._for_folders = PathSpec.from_lines("gitignore", (text for text, _ in rules))
        self._for_files = PathSpec.from_lines("gitignore", (t for t, folder in rules if not folder))

    def verdict(self, relative: bytes, *, is_folder: bool) -> bool | None:
        # Patterns are composed text, whatever the locale and however a Mac spelt the name.
        text = unicodedata.normalize("NFC", relative.decode(errors="surrogateescape"))
        spec = self._for_folders if is_folder else self._for_files
        return spec.check_file(text + _END).include


_patterns = functools.lru_cache(2048)(Patterns)


class Rules(NamedTuple):
    """The patterns in force in one folder, each with the folder that it starts from."""

    layers: tuple[tuple[bytes, Patterns], ...] = ()  # the first that has a say decides

    def verdict(self, path: bytes, *, is_folder: bool) -> bool | None:
        if (packed := as_packed(path)) != path and self.verdict(packed, is_folder=is_folder):
            return True
        for base, patterns in self.layers:
            if (verdict := patterns.verdict(path[len(base) :], is_folder=is_folder)) is not None:
                return verdict
        return None

    def without(self, patterns: Patterns) -> "Rules":
        return Rules(tuple(layer for layer in self.layers if layer[1] is not patterns))

    def ignores(self, path: bytes, name: bytes, *, is_folder: bool) -> bool:
        """The built-in patterns count too."""
        if (verdict := self.verdict(path, is_folder=is_folder)) is not None:
            return verdict
        return _FILE.match(name) is not None and not (is_folder and _SCRATCH.fullmatch(name))


class IgnoreFiles:
    """The ignore files that bear on any path, each as it was when first needed.

    The own file of the knowledge base at `base` starts from a *root*: the outermost folder that was
    ever added or watched. It also starts from the base, but for patterns such as `*`, which would
    shut every root out. An unusable file raises OSError, since going on without it could leak.
    """

    def __init__(self, base: bytes, is_root: Callable[[bytes], bool]) -> None:
        self._base = base
        self._is_root = is_root
        self._rules: dict[bytes, Rules | None] = {}
        self._roots: dict[bytes, bytes | None] = {}

    def excludes(self, path: bytes) -> bool:
        """Say whether a person's pattern matches this absolute path, or a folder above it."""
        rules = self.rules_in(os.path.dirname(path))
        return rules is None or bool(rules.verdict(path, is_folder=False))

    def hides(self, path: bytes) -> bool:
        """Likewise, but in doubt it does."""
        try:
            return self.excludes(path)
        except OSError:
            return True

    def root_of(self, path: bytes) -> bytes | None:
        """Return the root above a file, if it has one."""
        if (folder := os.path.dirname(path)) not in self._roots:
            above = (folder[: slash.start() or 1] for slash in re.finditer(b"/", folder + b"/"))
            self._roots[folder] = next(filter(self._is_root, above), None)
        return self._roots[folder]

    def rules_in(self, folder: bytes) -> Rules | None:
        """Return None if the folder is itself excluded."""
        unknown = []
        while folder not in self._rules:
            unknown.append(folder)
            if folder == b"/":
                break
            folder = os.path.dirname(folder)
        rules = self._rules.get(folder, Rules())
        for folder in reversed(unknown):
            if rules is not None:
                rules = None if self._is_shut_out(folder, rules) else self.entering(folder, rules)
            self._rules[folder] = rules
        return rules

    def entering(self, folder: bytes, outside: Rules) -> Rules:
        layers, prefix = outside.layers, os.path.join(folder, b"")
        if self._own and self._holds_base(folder):  # from the nearest folder that holds both
            layers = (*outside.without(self._own[1]).layers, (prefix, self._own[1]))
        if self._own and all(self._own[0] is not p for _, p in layers) and self._is_root(folder):
            index = next(n for n, layer in enumerate(layers) if layer[1] is self._own[1])
            layers = (*layers[:index], (prefix, self._own[0]), *layers[index:])
        if folder != self._base and (lines := _read(folder)):
            layers = ((prefix, _patterns(lines)), *layers)
        return Rules(layers)

    def _is_shut_out(self, folder: bytes, outside: Rules) -> bool:
        if self._own and self._holds_base(folder):
            outside = outside.without(self._own[1])
        file = (folder + b"/").removesuffix(INSIDE)  # a container takes its members along
        if is_container(file) and outside.verdict(file, is_folder=False):
            return not os.path.isdir(folder) or bool(outside.verdict(folder, is_folder=True))
        return folder != b"/" and bool(outside.verdict(folder, is_folder=True))

    def _holds_base(self, folder: bytes) -> bool:
        return os.path.join(self._base, b"").startswith(os.path.join(folder, b""))

    @functools.cached_property
    def _own(self) -> tuple[Patterns, Patterns] | None:
        """The base's patterns: for use from the root, and from anywhere."""
        if not (lines := _read(self._base)):
            return None
        specific = (line for line in lines if line.strip("*/ "))
        floating = tuple(_ANCHORED_EXCEPTION.sub("!**/", line) for line in specific)
        # The comments keep the layers apart, should their lines be the same.
        return _patterns((*lines, "# from the root")), _patterns((*floating, "# from the base"))


def ignore_files(layout: Layout, root: bytes) -> list[bytes]:
    """Return where the files would be that bear on `root` from outside it."""
    folders = [layout.root, *Path(os.fsdecode(root)).parents]
    return [os.path.join(bytes(folder), IGNORE_FILE) for folder in folders]


def _read(folder: bytes) -> tuple[str, ...]:
    if not os.path.isfile(file := os.path.join(folder, IGNORE_FILE)):
        return ()
    from openkbd.text.decoding import NotText, decode

    unusable = f"the ignore rules in {file.decode(errors='backslashreplace')} are unusable"
    try:
        with open(file, "rb") as opened:
            lines = tuple(decode(opened.read()).splitlines())
    except FileNotFoundError:
        return ()
    except (OSError, NotText) as error:
        cause = describe(error) if isinstance(error, OSError) else error
        raise OSError(f"{unusable} ({cause}); fix that") from None
    for number, line in enumerate(lines, 1):
        try:
            _patterns((line,))
        except (ValueError, re.error):
            advice = "write \\[ and \\\\ for a plain [ and \\"
            raise OSError(f"{unusable} (line {number} is no pattern); {advice}") from None
    return lines


def _as_rule(line: str) -> tuple[str, bool] | None:
    """Return a pattern that matches only a whole path and `_END`, and whether it is for folders."""
    line = line if line.endswith("\\ ") else line.rstrip(" ")
    sign, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    if line.startswith("#") or not (bare := pattern.removesuffix("/")):
        return None
    anchored = bare if "/" in bare else f"**/{bare}"
    return sign + anchored + ("/*" if bare.endswith("/**") else "") + _END, bare != pattern
