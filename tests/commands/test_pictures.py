"""Which pictures are documents, under `add` and under the daemon."""

import io

from PIL import Image

from tests.harness import SlowFile, outcomes, wait_for, write


def picture(kind, shade):
    Image.new("L", (400, 300), shade).save(out := io.BytesIO(), kind)
    return out.getvalue()


def test_a_scan_is_read_and_a_photo_only_on_request(kb, docs, tmp_path):
    ocr = SlowFile(tmp_path / "unused.pdf", tmp_path / "tools")
    ocr.finish()
    photos = {"named.png": picture("PNG", 250), "other.jpg": picture("JPEG", 251)}
    write(docs, {"scan.tif": picture("TIFF", 252), **photos})
    report = kb.json("add", docs, docs / "named.png", env=ocr.env)
    assert outcomes(report) == {"named.png": "added", "other.jpg": "skipped", "scan.tif": "added"}
    assert "turns a mill" in kb.page("sources/scan")

    kb.configure("ocr_pictures = true")
    assert outcomes(kb.json("add", docs, env=ocr.env))["other.jpg"] == "added"
    write(kb.raw, {"late.png": picture("PNG", 253)})
    daemon = kb.watch(env=ocr.env)
    wait_for(lambda: kb.has("sources/late"))
    daemon.stop()
