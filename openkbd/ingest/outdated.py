"""The documents that `rebuild` prepares again."""

import hashlib
import os
from collections.abc import Iterator

from journal import Disk
from openkbd.scan.files import content_of, ignore_files_of
from openkbd.commit.ledger import Ledger
from openkbd.kb import layout
from openkbd.kb.digest import EMBEDDED, NO_MODEL
from openkbd.catalog.term_index import Evidence
from openkbd.kb.inputs import input_files
from openkbd.kb.settings import load_settings
from openkbd.kb.stored import Published
from openkbd.llm.prompt_settings import Brief
from openkbd.prepare.convert import CONVERTER_VERSION
from openkbd.prepare.ignore import IgnoreFiles
from openkbd.stop import Stop


def outdated_documents(ledger: Ledger, model: str | None, stop: Stop) -> Iterator[bytes]:
    """What a warning is about, such as a missing OCR program, may have been put right since."""
    evidence = Evidence(ledger.catalog)
    ignore_files = ignore_files_of(ledger.kb, ledger.catalog)
    compiler = EMBEDDED
    if model is not None and model != NO_MODEL:
        compiler = Brief.load(model, load_settings(ledger.kb, model=model), ledger.kb).compiler
    for name in evidence.names():
        stop.check()
        evidence.forget()
        if card := evidence.card(name):
            content = card.published.content
            if (
                (card.digest.compiler != compiler and (model or not card.digest.model))
                or content.converter != CONVERTER_VERSION
                or content.warnings
                or shows_ignored_picture(ledger.kb, ignore_files, card.published)
                or not has_its_images(ledger.store.disk, card.published)
            ):
                yield card.published.path


def shows_ignored_picture(
    kb: layout.Layout, ignore_files: IgnoreFiles, published: Published
) -> bool:
    files = input_files(kb.absolute(published.path), published.content.inputs)
    contents = (
        content_of(kb, file) for file in files if ignore_files.hides(os.path.realpath(file))
    )
    return any(found and found[0] in published.content.images.values() for found in contents)


def has_its_images(disk: Disk, published: Published) -> bool:
    return all(
        hashlib.sha256(disk.read(layout.image_file(published.name, image)) or b"").digest()
        == content
        for image, content in published.content.images.items()
    )
