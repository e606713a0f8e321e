"""Whatever its format, a document's links reach the frontier. Nothing here is fetched."""

import io
import zipfile

from tests.harness import write
from tests.samples import (
    RELATIONSHIPS,
    archive,
    pdf,
    pdf_text,
    relationships,
    word_document,
    xlsx,
)

SITE = "http://127.0.0.1:9"


def hyperlink(path):
    link = relationships(("hyperlink", SITE + path))
    return link.replace("/>", ' TargetMode="External"/>')


def linked_pdf():
    """On both pages, one link lies on the words and one beside them."""
    boxes = {"/pdf-words#part": "70 715 300 735", "/pdf-margin": "10 10 50 50"}
    links = "".join(
        f"<< /Subtype /Link /Rect [{box}] /A << /S /URI /URI ({SITE}{path}) >> >>"
        for path, box in boxes.items()
    )
    pages = [pdf_text("Tidal power turns the mill."), pdf_text("The salt marsh floods.")]
    return pdf(pages, page=f"/Annots [{links}]")


def linked_docx():
    body = '<w:p><w:hyperlink r:id="r1"><w:r><w:t>The survey</w:t></w:r></w:hyperlink></w:p>'
    return word_document(body, {"word/_rels/document.xml.rels": hyperlink("/docx_(1)#part")})


def linked_xlsx():
    book = zipfile.ZipFile(io.BytesIO(xlsx({"Sources": [["The survey"]]})))
    parts = {name: book.read(name).decode() for name in book.namelist()}
    link = f'<hyperlinks><hyperlink xmlns:r="{RELATIONSHIPS}" ref="A1" r:id="r1"/></hyperlinks>'
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace("</worksheet>", f"{link}</worksheet>")
    return archive(parts | {"xl/worksheets/_rels/sheet1.xml.rels": hyperlink("/xlsx?a=1&amp;b=2")})


def test_links_are_found_in_every_kind_of_document(kb, docs):
    files = {
        "paper.pdf": linked_pdf(),
        "letter.docx": linked_docx(),
        "book.xlsx": linked_xlsx(),
        "note.md": f"---\nsource: {SITE}/front\n---\nSee {SITE}/body#part, {SITE}/docx_(1).",
    }
    kb.run("add", write(docs, files))
    frontier = kb.json("crawl", "--dry-run")["frontier"]
    assert {entry["url"].removeprefix(SITE): entry["cited_by"] for entry in frontier} == {
        "/pdf-words": ["paper"],
        "/pdf-margin": ["paper"],
        "/docx_(1)": ["letter", "note"],
        "/xlsx?a=1&b=2": ["book"],
        "/front": ["note"],
        "/body": ["note"],
    }
    assert kb.page("sources/paper").count("/pdf-margin") == 1
    assert SITE not in kb.page("summaries/paper") + kb.page("summaries/book")
