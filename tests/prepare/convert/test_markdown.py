"""Front matter, and the images that a note refers to."""

import base64
import os

import pytest

from openkbd.prepare.convert import convert, images
from openkbd.prepare.convert.neighbours import FolderPictures
from tests.samples import png


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "notes/art").mkdir(parents=True)
    (tmp_path / "notes/art/my map.png").write_bytes(png())
    (tmp_path / "private.png").write_bytes(png(1))
    return tmp_path / "notes"


def note(text, folder=None):
    return convert(
        text.encode(), "markdown", neighbours=folder and FolderPictures(bytes(folder / "a.md"))
    )


def test_front_matter_gives_title_and_date_and_stays_visible():
    result = note("---\ntitle: 1.10\ndate: 2024-03-05T10:00\n---\nBody\n")
    assert (result.title, result.date) == ("1.10", "2024-03-05")
    assert result.markdown == "```yaml\ntitle: 1.10\ndate: 2024-03-05T10:00\n```\n\nBody\n"


def test_toml_front_matter_is_read_too():
    result = note('+++\ntitle = "Tides"\ndate = 2024-03-05\n+++\nBody')
    assert (result.title, result.date) == ("Tides", "2024-03-05")


def test_an_ambiguous_date_is_not_guessed():
    assert note("---\ndate: 01/02/2024\n---\nBody").date == "2024"


def test_broken_front_matter_is_text_with_a_warning():
    result = note("---\ntitle: [oops\n---\nBody")
    assert result.markdown == "title: [oops\n\nBody\n"
    assert result.warnings == ("the front matter is not valid YAML; read as text",)


def test_a_leading_rule_cannot_be_taken_for_front_matter():
    assert note("---\nProse\n---\nMore").markdown == "\n---\nProse\n---\nMore\n"


@pytest.mark.parametrize(
    "written",
    [
        "![Map](art/my%20map.png)",
        "![Map](art/my map.png)",
        '![Map](<./art/my map.png> "The title")',
        "![Map](art\\my%20map.png?raw=true)",
        "![Map][m]\n\n[M]: art/my%20map.png",
        '<img width=50 src="art/my map.png" alt="Map">',
    ],
)
def test_an_image_below_the_folder_is_taken_in(folder, written):
    result = note(written, folder)
    assert result.markdown.startswith("![Map](openkbd-image:my-map.png)\n")
    assert result.images == {"my-map.png": png()}


def test_an_obsidian_embed_is_taken_in(folder):
    assert note("![[art/my map.png|300]]", folder).images == {"my-map.png": png()}


def test_an_inline_image_is_taken_out():
    result = note(f"![Dot](data:image/png;base64,{base64.b64encode(png()).decode()})")
    assert result.markdown == "![Dot](openkbd-image:img_001.png)\n"
    assert result.images == {"img_001.png": png()}


@pytest.mark.parametrize(
    "reference",
    [
        "../private.png",
        "%2e%2e/private.png",
        "{outside}/private.png",
        "link.png",
        "pipe.png",
        "secrets.png",
        "absent.png",
        "nul%00.png",
        "openkbd-image:x.png",
    ],
)
def test_only_images_in_the_folder_are_read(folder, reference):
    (folder / "link.png").symlink_to(folder.parent / "private.png")
    (folder / "secrets.png").write_text("not an image")
    os.mkfifo(folder / "pipe.png")
    result = note(f"![Map]({reference.format(outside=folder.parent)})", folder)
    assert (result.markdown, result.images, len(result.warnings)) == ("Map\n", {}, 1)


def test_without_a_folder_no_neighbour_is_read(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert note("![Map](art/my%20map.png)").images == {}


@pytest.mark.parametrize(
    "text",
    [
        "Write `![a](b.png)` for it.\n",
        "~~~\n![a](b.png)\n~~~\n",
        "\\![a](b.png)\n",
    ],
)
def test_code_is_left_as_written(text):
    result = note(text)
    assert (result.markdown, result.warnings) == (text, ())


def test_image_names_are_ascii_and_differ_in_more_than_case(folder):
    for shade, name in enumerate(["a.png", "art/A.png", "地图.png"]):
        (folder / name).write_bytes(png(shade))
    result = note("![](a.png) ![](art/A.png) ![](地图.png) ![](a.png)", folder)
    assert list(result.images) == ["a.png", "A-2.png", "img_003.png"]


def test_images_past_the_limit_are_left_out_with_a_warning(folder, monkeypatch):
    monkeypatch.setattr(images, "MAX_IMAGE_BYTES", len(png()) + 30)
    (folder / "b.png").write_bytes(png(9))
    result = note("![](art/my%20map.png) ![](b.png)", folder)
    assert list(result.images) == ["my-map.png"]
    assert "past the limit" in result.warnings[0]
