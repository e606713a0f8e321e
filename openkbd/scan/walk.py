"""Listing the documents in a folder, with `stat` data only."""

import contextlib
import os
import stat
from collections.abc import Collection, Container, Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.catalog.documents import Document
from openkbd.errors import describe
from openkbd.kb.layout import INSIDE, SETTINGS, Layout, is_output_folder
from openkbd.kb.records import Member, Stamp, stamp_of
from openkbd.prepare.containers import is_container, is_supported
from openkbd.prepare.convert import is_photo
from openkbd.prepare.ignore import IGNORED, Rules, is_conflicted_copy
from openkbd.prepare.reasons import PHOTO, unsupported
from openkbd.scan.files import file_content, ignore_files_of
from openkbd.scan.members import inside_of, split
from openkbd.stop import Stop

CONFLICTED = "a sync tool's conflicted copy; merge it into the original, or rename it to add it"
HIDDEN = "hidden, or a program's own; name it to `openkbd add` if you want it"


class FolderScan:
    """What a walk found, by key."""

    def __init__(
        self,
        layout: Layout,
        stop: Stop,
        catalog: Catalog | None = None,
        roots: Container[bytes] = (),
        *,
        ocr_pictures: bool = False,
    ) -> None:
        self._layout = layout
        self._catalog = catalog
        self._ocr_pictures = ocr_pictures
        self._stop = stop
        self._output = layout.output_prefixes()
        self._ignore_files = ignore_files_of(layout, catalog, roots)
        self._excluded: list[bytes] = []  # by a person's rule
        self._hidden: list[bytes] = []  # by a built-in pattern, and perhaps documents
        self._excluded_members: dict[bytes, Stamp] = {}  # by hash
        self.files: dict[bytes, Stamp] = {}
        self.passed_over: dict[bytes, str] = {}  # not documents, with the reason
        self.unreadable: dict[bytes, str] = {}  # folders whose content is unknown
        self.bad_rules: set[str] = set()  # that left a question about a document open

    def add_folder(self, root: bytes) -> None:
        if self.admits(root, is_folder=True):
            self._walk(root, None)

    def add_container(self, key: bytes, stamp: Stamp | None) -> None:
        """Add its members, unless it has changed since they were listed. It is not opened."""
        if stamp and self._catalog and self._catalog.members.listed_at(key) == stamp:
            self.add_members(key)

    def add_members(self, key: bytes) -> None:
        """Add them as they were last listed. Nothing new comes out of a removed container."""
        assert self._catalog is not None
        documents, inside = self._catalog.documents, inside_of(self._layout, key)
        try:
            rules = self._ignore_files.rules_in(inside)
        except OSError as error:
            self.unreadable[self._layout.key(inside)] = _cannot_list(error)
            return
        if rules is None:
            self._excluded.append(inside)
            return
        is_removed = bool((container := documents.get(key)) and container.settled == "removed")
        is_shadowed = os.path.isdir(inside)
        for member in self._catalog.members.of(key):
            self._stop.check()
            path = key + INSIDE + member.name
            if is_removed and not ((known := documents.get(path)) and known.name):
                continue
            if not is_shadowed or split(self._layout, path)[0] == split(self._layout, key)[0]:
                self._add_member(path, member, inside, rules)

    def admits(self, named: bytes, *, is_folder: bool) -> bool:
        """Say whether the ignore files let in what a person named. If not, note why."""
        files = self._ignore_files
        try:
            is_excluded = files.rules_in(named) is None if is_folder else files.excludes(named)
        except OSError as error:
            self.unreadable[self._layout.key(named)] = _cannot_list(error)
            return False
        if is_excluded:
            self.passed_over[self._layout.key(named)] = IGNORED
        return not is_excluded

    def excludes(self, key: bytes) -> bool:
        """Say whether a person's pattern surely matches a document, whose file may have gone."""
        try:
            return self._ignore_files.excludes(self._layout.absolute(key))
        except OSError as error:
            self.bad_rules.add(str(error))
            return False

    def left_out(self) -> dict[bytes, str]:
        """Return what was found and not taken, with the reason. A folder stands for its own."""
        hidden = {
            self._layout.key(path): HIDDEN for path in self._hidden if not self.is_output(path)
        }
        excluded = dict.fromkeys(map(self._layout.key, self._excluded), IGNORED)
        return hidden | excluded | self.passed_over | self.unreadable

    def moved_out_of_sight(self, gone: Collection[Document]) -> dict[bytes, Stamp]:
        """Return those whose files have moved to an ignored place, with their new stamps."""
        wanted = {(d.size, d.modified): d for d in gone if d.published or d.settled == "unpacked"}
        found, pending = {}, list(set(self._excluded)) if wanted else []
        while pending:
            self._stop.check()
            with contextlib.suppress(OSError):
                if stat.S_ISDIR((status := os.lstat(path := pending.pop())).st_mode):
                    pending += (os.path.join(path, name) for name in os.listdir(path))
                elif document := wanted.get(stamp_of(status)[:2]):
                    if document.published is None:  # an archive may be too large to read here
                        found[document.path] = stamp_of(status)
                    elif (read := file_content(path)) and read[0] == document.published:
                        found[document.path] = read[1]
        for document in gone if found or self._excluded_members else ():
            file, names = split(self._layout, document.path)
            stamp = self._excluded_members.get(document.published or b"?")
            if stamp := stamp or (found.get(file) if names else None):
                found[document.path] = stamp
        return found

    def add_path(self, path: bytes, root: bytes) -> None:
        """Add what a walk of `root` would find at or below `path`."""
        if (rules := self._rules_at(path, root)) is None:
            return
        try:
            mode = os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self.unreadable[self._layout.key(os.path.dirname(path))] = _cannot_list(error)
            return
        if self._layout.is_former_name(path):
            return
        name = os.path.basename(path)
        if not stat.S_ISDIR(mode):
            self._add_file(path, name, rules, is_link=stat.S_ISLNK(mode))
        elif self._enters(path, name, rules):
            self._walk(path, rules)

    def reaches(self, folder: bytes, root: bytes) -> bool:
        """Say whether a walk of `root` would enter `folder`."""
        if folder == root or not folder.startswith(os.path.join(root, b"")):
            return False
        rules = self._rules_at(folder, root)
        return rules is not None and self._enters(folder, os.path.basename(folder), rules)

    def is_output(self, path: bytes) -> bool:
        """Say whether `path` leads to what openkbd wrote, for this knowledge base or another."""
        path = os.path.realpath(path)
        if (path + b"/").startswith(self._output):
            return True
        while path != b"/" and not is_output_folder(path):
            path = os.path.dirname(path)
        return path != b"/"

    def _is_ignored(self, path: bytes, name: bytes, rules: Rules, *, is_folder: bool) -> bool:
        is_ignored = rules.ignores(path, name, is_folder=is_folder)
        if is_ignored and rules.verdict(path, is_folder=is_folder):
            self._excluded.append(path)
        elif is_ignored and (is_folder or is_supported(path)):
            self._hidden.append(path)
        return is_ignored

    def _enters(self, folder: bytes, name: bytes, rules: Rules) -> bool:
        return not (
            self._is_ignored(folder, name, rules, is_folder=True)
            or folder + b"/" in self._output
            or is_output_folder(folder)
        )

    def _rules_at(self, path: bytes, root: bytes) -> Rules | None:
        """Return the rules for `path`, or None if a walk of `root` would not come to it."""
        files, folder = self._ignore_files, root
        try:
            for part in os.path.relpath(path, root).split(b"/")[:-1]:
                rules, folder = files.rules_in(folder), os.path.join(folder, part)
                if rules is None or os.path.islink(folder) or not self._enters(folder, part, rules):
                    return None
            return files.rules_in(folder)
        except OSError as error:
            self.unreadable[self._layout.key(folder)] = _cannot_list(error)
            return None

    def _walk(self, top: bytes, outside: Rules | None) -> None:
        files, pending = self._ignore_files, [(top, outside)]
        while pending:
            folder, outside = pending.pop()
            try:
                rules = files.entering(folder, outside) if outside else files.rules_in(folder)
                assert rules is not None
                pending += ((path, rules) for path in self._list(folder, rules))
            except (FileNotFoundError, NotADirectoryError):
                continue  # it went while we looked
            except OSError as error:
                self.unreadable[self._layout.key(folder)] = _cannot_list(error)

    def _list(self, folder: bytes, rules: Rules) -> Iterator[bytes]:
        """Add a folder's files, and yield the folders to enter."""
        with os.scandir(folder) as entries:
            for entry in entries:
                self._stop.check()
                if not entry.is_dir(follow_symlinks=False):
                    self._add_file(entry.path, entry.name, rules, is_link=entry.is_symlink())
                elif self._enters(entry.path, entry.name, rules):
                    yield entry.path

    def _add_member(self, key: bytes, member: Member, inside: bytes, rules: Rules) -> None:
        path, parts = inside, member.name.split(b"/")
        for count, name in enumerate(parts, 1):
            path += b"/" + name
            if self._is_ignored(path, name, rules, is_folder=count < len(parts)):
                if rules.verdict(path, is_folder=count < len(parts)):
                    self._excluded_members[member.hash] = member.stamp
                return
        if member.is_link:
            self.passed_over[key] = "a link, which is not followed inside a container"
        elif self._is_document(key, path, parts[-1]):
            self._take(key, member.stamp)

    def _add_file(self, path: bytes, name: bytes, rules: Rules, *, is_link: bool) -> None:
        is_ignored = self._is_ignored(path, name, rules, is_folder=False)
        if is_ignored or (is_link and self.is_output(path)):
            return
        key = self._layout.key(path)
        if is_link and os.path.isdir(path):
            self.passed_over[key] = "a link to a folder, which is not followed; name it to add it"
        elif self._is_document(key, path, name):
            try:
                status = os.stat(path)
            except OSError as error:
                if is_link:
                    self.passed_over[key] = f"a broken link ({describe(error)})"
                elif not isinstance(error, FileNotFoundError):
                    self.unreadable[key] = f"cannot read the file: {describe(error)}"
                return
            if stat.S_ISREG(status.st_mode):
                self._take(key, stamp_of(status))
            else:
                self.passed_over[key] = "not a regular file"

    def _is_document(self, key: bytes, path: bytes, name: bytes) -> bool:
        """Judge by its name. If it is none, note why."""
        if not is_supported(path):
            if key != os.fsencode(SETTINGS):
                self.passed_over[key] = unsupported(path)
        elif is_conflicted_copy(name):
            self.passed_over[key] = CONFLICTED
        else:
            return True
        return False

    def _take(self, key: bytes, stamp: Stamp) -> None:
        if is_photo(key.decode("latin-1")) and not self._wants_photo(key, stamp):
            self.passed_over[key] = PHOTO
            return
        self.files[key] = stamp
        if is_container(key):
            self.add_container(key, stamp)

    def _wants_photo(self, key: bytes, stamp: Stamp) -> bool:
        """One that a person once named is followed like any document, also when it moves."""
        if self._ocr_pictures or self._catalog is None:
            return self._ocr_pictures
        documents = self._catalog.documents
        return bool(documents.get(key) or documents.stamped_like(stamp))


def _cannot_list(error: OSError) -> str:
    return f"cannot read the folder: {describe(error)}"
