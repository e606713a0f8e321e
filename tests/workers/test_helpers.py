"""Idle workers help with a long PDF, and its pages are those that one worker would give."""

import os
import signal
import sys

import pytest
from PIL import Image

from tests.harness import is_alive, note, wait_for, write
from tests.samples import hocr, pdf, pdf_picture, pdf_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has helpers")


class Book:
    """Eight pages. The first and the last are scans, and the first takes long enough to share."""

    def __init__(self, docs, tools, pictured):
        image = f"BI /W 64 /H 64 /CS /G /BPC 8 /F /AHx ID {bytes(range(64)).hex() * 64}> EI"
        figure = f"q 150 0 0 150 200 200 cm {image} Q "
        pages = [pdf_text(note(n)) + figure * (n in pictured) for n in range(2, 8)]
        write(docs, {"book.pdf": pdf([pdf_picture(), *pages, pdf_picture(600)])})
        self._calls, self.hold = tools / "calls", tools / "hold"
        script = f"""#!/bin/sh
            case "$1" in --*) printf 'Languages:\\neng\\n'; exit;; esac
            cat >/dev/null
            [ "$3" = -l ] || exec echo 'Rotate: 0 Orientation confidence: 9'
            if [ -e '{self._calls}' ]; then is_first=; else is_first=yes; sleep 0.3; fi
            echo $PPID >>'{self._calls}'
            while [ -z "$is_first" ] && [ -e '{self.hold}' ] && kill -0 $PPID; do sleep 0.02; done
            echo '{hocr("A mill of 1837 stood on the tide.", confidence=70)}'
        """
        write(tools, {"tesseract": script}).joinpath("tesseract").chmod(0o755)
        self.env = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}

    def readers(self):
        return list(map(int, self._calls.read_text().split())) if self._calls.exists() else []

    def helper(self):
        return wait_for(lambda: [pid for pid in self.readers() if pid != self.readers()[0]])[0]


@pytest.mark.parametrize(("pictured", "shown"), [((7,), 7), ((3, 7), 3)])
def test_the_pages_are_those_of_one_worker(new_base, docs, tmp_path, pictured, shown):
    book, shared, alone = Book(docs, tmp_path / "tools", pictured), new_base("a"), new_base("b")
    report = shared.json("add", docs, "--jobs", 2, env=book.env)
    assert len(set(book.readers())) == 2
    assert "low confidence in pages 1, 8" in str(report)
    figures = [file.stem for file in shared.wiki.glob("sources/images/book/*")]
    assert [stem for stem in figures if stem[1] not in "18"] == [f"p{shown}_img1"]

    assert alone.json("add", docs, "--jobs", 1, env=book.env) == report
    assert len(set(book.readers())) == 3
    assert shared.pages() == alone.pages()


def test_a_tiff_is_shared_too(new_base, docs, tmp_path):
    book, shared, alone = Book(docs, tmp_path / "tools", ()), new_base("a"), new_base("b")
    (docs / "book.pdf").unlink()
    first, *rest = (Image.new("L", (90, 120), 200 + shade) for shade in range(6))
    first.save(docs / "book.tiff", save_all=True, append_images=rest)
    report = shared.json("add", docs, "--jobs", 2, env=book.env)
    assert (len(book.readers()), len(set(book.readers()))) == (6, 2)
    assert alone.json("add", docs, "--jobs", 1, env=book.env) == report
    assert shared.pages() == alone.pages()


def test_a_helpers_death_costs_nothing(kb, docs, tmp_path):
    (book := Book(docs, tmp_path / "tools", ())).hold.touch()
    add = kb.start("add", docs, "--jobs", 2, env=book.env)
    os.kill(book.helper(), signal.SIGKILL)
    book.hold.unlink()
    add.wait()
    assert "A mill of 1837" in kb.page("sources/book").partition("<!-- page 8 -->")[2]


@pytest.mark.cold
def test_no_helper_outlives_the_owner(kb, docs, tmp_path):
    (book := Book(docs, tmp_path / "tools", ())).hold.touch()
    add = kb.start("add", docs, "--jobs", 2, env=book.env)
    helper = book.helper()
    add.kill()
    wait_for(lambda: not is_alive(helper), "the helper to die")
