"""Creating a knowledge base. Every step may be repeated, and the journal comes last."""

import contextlib
from importlib import resources

from journal import Store
from journal.disk import make_folders_for, save
from openkbd.kb import privacy
from openkbd.kb.layout import (
    OPENKB_CONFIG,
    OPENKB_LOCK,
    OPENKB_REGISTRY,
    SETTINGS,
    STAGING,
    page_file,
)


def create(store: Store) -> None:
    """Add whatever a knowledge base lacks, keeping the files that are there."""
    templates = resources.files(__package__) / "templates"
    files = {
        SETTINGS: (templates / "openkbd.toml").read_bytes(),
        page_file("AGENTS"): (templates / "AGENTS.md").read_bytes(),
        page_file("log"): b"# Operations Log\n\n",
        OPENKB_CONFIG: b"language: en\n",
        OPENKB_REGISTRY: b"{}\n",
        OPENKB_LOCK: b"",
        privacy.GITIGNORE: privacy.missing_git_rules(b""),
    }
    scratch = f"{STAGING}/new"
    make_folders_for(store.disk, [*files, scratch])
    for path, data in files.items():
        if store.disk.size(path) is None:
            with contextlib.suppress(FileExistsError):  # a dangling link, or made just now
                save(store.disk, path, data, scratch=scratch)
    with contextlib.suppress(PermissionError):  # the root may be new too
        store.disk.flush("..")
    store.create()  # it first flushes the folders of these files, which are all permanent
