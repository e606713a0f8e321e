"""Holding an order file against what `add` finds, before anything changes."""

import os

from openkbd.errors import UsageError, describe
from openkbd.kb.layout import Layout
from openkbd.ordering import read_manifest
from openkbd.prepare.convert import ConversionError
from openkbd.scan.walk import FolderScan
from openkbd.stop import Stop
from openkbd.text.decoding import NotText, decode

MAX_MANIFEST_BYTES = 64 * 2**20


def listed_inputs(
    layout: Layout, file: str, paths: list[bytes], stop: Stop, *, ocr_pictures: bool
) -> list[bytes]:
    """Return the keys of the documents at `paths`, which are absolute, in the file's order."""
    folders = {path for path in paths if os.path.isdir(path)}
    scan = FolderScan(layout, stop, roots=folders, ocr_pictures=ocr_pictures)
    for folder in folders:
        scan.add_folder(folder)
    inputs = {*map(layout.absolute, scan.files), *(set(paths) - folders)}
    others = {*map(layout.absolute, (*scan.passed_over, *scan.unreadable))} - inputs
    text, itself = _read(file), layout.locate(file)
    if itself in inputs:  # it need not list itself
        inputs.remove(itself)
        others.add(itself)
    folder = os.path.commonpath([p if p in folders else os.path.dirname(p) for p in paths])
    listed = read_manifest(text, folder, sorted(inputs), sorted(others))
    return list(map(layout.key, listed))


def _read(file: str) -> str:
    try:
        with open(file, "rb") as opened:
            data = opened.read(MAX_MANIFEST_BYTES + 1)
        if len(data) > MAX_MANIFEST_BYTES:
            raise ConversionError(f"it is over the limit of {MAX_MANIFEST_BYTES >> 20} MB")
        return decode(data)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}; check the path") from None
    except (ConversionError, NotText) as error:
        raise UsageError(f"cannot use {file} as an order file: {error}") from None
