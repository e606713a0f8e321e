"""The documents that `rebuild` prepares again."""

import hashlib
from collections.abc import Iterator

from journal import Disk
from openkbd.ingest.ledger import Ledger
from openkbd.kb import layout
from openkbd.kb.digest import EMBEDDED, NO_MODEL
from openkbd.kb.evidence import Evidence
from openkbd.kb.settings import load_settings
from openkbd.kb.stored import Published
from openkbd.llm.brief import Brief
from openkbd.prepare.convert import CONVERTER_VERSION
from openkbd.stop import Stop


def outdated_documents(ledger: Ledger, model: str | None, stop: Stop) -> Iterator[bytes]:
    """What a warning is about, such as a missing OCR program, may have been put right since."""
    evidence = Evidence(ledger.catalog)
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
                or not has_its_images(ledger.store.disk, card.published)
            ):
                yield card.published.path


def has_its_images(disk: Disk, published: Published) -> bool:
    return all(
        hashlib.sha256(disk.read(layout.image_file(published.name, image)) or b"").digest()
        == content
        for image, content in published.content.images.items()
    )
