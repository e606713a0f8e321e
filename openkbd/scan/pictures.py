"""Whether the pictures of a published document are still the ones that it would be given."""

import functools
import os
import time
from collections.abc import Iterator

from openkbd.catalog.catalog import Catalog
from openkbd.kb.inputs import SEARCH, input_files
from openkbd.kb.layout import INSIDE, Layout
from openkbd.prepare.ignore import IgnoreFiles
from openkbd.prepare.picture_index import container_index, search_folder
from openkbd.scan.members import split


class _Changes:
    """When pictures may last have come, moved or gone. No process trusts an older list of them."""

    last_ns = 0

    def note(self) -> None:
        self.last_ns = time.monotonic_ns()


picture_changes = _Changes()


def current_inputs(
    layout: Layout, catalog: Catalog, ignore_files: IgnoreFiles, name: str
) -> set[bytes] | None:
    """Return the inputs that it may read, or None if a search now finds a file that is none."""
    if (published := catalog.documents.digest(name)) is None:
        return set()
    path, inputs = layout.absolute(published.path), published.content.inputs
    names = split(layout, published.path)[1]
    top = path[: -len(names[-1]) - 1] if names else ignore_files.root_of(path)
    files = input_files(path, inputs, top or os.path.dirname(path))
    if top is None or not (searches := [name for name in inputs if name.startswith(SEARCH)]):
        return files
    if names:
        container = layout.key(top + b"/").removesuffix(INSIDE)

        def members() -> Iterator[bytes]:
            yield from (member.name for member in catalog.members.of(container))

        search = container_index(top, catalog.members.listed_at(container), members()).find
    else:
        search = functools.partial(search_folder, bytes(layout.root), top, picture_changes.last_ns)
    found = (search(wanted, path, ignore_files.hides) for wanted in searches)
    return files if files.issuperset(filter(None, found)) else None
