"""The documents that `rebuild` prepares again."""

import hashlib
import os
from collections.abc import Iterator

from journal import Disk
from openkbd.catalog.catalog import Catalog
from openkbd.catalog.term_index import TermIndex
from openkbd.commit.ledger import Ledger
from openkbd.kb.digest import EMBEDDED, NO_MODEL
from openkbd.kb.inputs import input_files
from openkbd.kb.layout import Layout, image_file
from openkbd.kb.settings import load_settings
from openkbd.kb.stored import Published
from openkbd.llm.prompt_settings import PromptSettings
from openkbd.prepare.convert import CONVERTER_VERSION
from openkbd.prepare.ignore import IgnoreFiles
from openkbd.scan.files import content_of, ignore_files_of, is_gone
from openkbd.stop import Stop


def outdated_documents(ledger: Ledger, model: str | None, stop: Stop) -> Iterator[bytes]:
    """What a warning is about, such as a missing OCR program, may have been put right since."""
    term_index = TermIndex(ledger.catalog)
    ignore_files = ignore_files_of(ledger.layout, ledger.catalog)
    compiler = EMBEDDED
    if model is not None and model != NO_MODEL:
        settings = load_settings(ledger.layout, model=model)
        compiler = PromptSettings.load(model, settings, ledger.layout).compiler
    for name in term_index.names():
        stop.check()
        term_index.forget()
        if indexed := term_index.indexed(name):
            content = indexed.published.content
            if (
                (indexed.digest.compiler != compiler and (model or not indexed.digest.model))
                or content.converter != CONVERTER_VERSION
                or content.warnings
                or shows_ignored_picture(
                    ledger.layout, ledger.catalog, ignore_files, indexed.published
                )
                or not has_its_images(ledger.disk, indexed.published)
            ):
                yield indexed.published.path


def outdated_archives(ledger: Ledger) -> Iterator[bytes]:
    """Another release may find other members in the same bytes, or read one that it could not."""
    for path in ledger.catalog.members.listed_by_another(CONVERTER_VERSION):
        archive = ledger.catalog.documents.get(path)
        is_open = archive and archive.settled == "unpacked"
        if is_open and not is_gone(ledger.layout, ledger.catalog, path):
            yield path


def shows_ignored_picture(
    layout: Layout, catalog: Catalog, ignore_files: IgnoreFiles, published: Published
) -> bool:
    files = input_files(layout.absolute(published.path), published.content.inputs)
    hidden = (file for file in files if ignore_files.hides(os.path.realpath(file)))
    contents = (content_of(layout, catalog, file) for file in hidden)
    return any(found and found[0] in published.content.images.values() for found in contents)


def has_its_images(disk: Disk, published: Published) -> bool:
    return all(
        hashlib.sha256(disk.read(image_file(published.name, image)) or b"").digest() == content
        for image, content in published.content.images.items()
    )
