"""reStructuredText, which docutils reads and writes out as a web page."""

import re
from html import escape

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser
from docutils.readers.standalone import Reader
from docutils.writers.html5_polyglot import HTMLTranslator, Writer

from openkbd.prepare.convert import html, sphinx, text
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.limits import MAX_RST_BLOCK, MAX_RST_CHARACTERS
from openkbd.text.decoding import decode

_SETTINGS = frontend.get_default_settings(Parser, Reader, Writer)  # which reads no docutils.conf
vars(_SETTINGS).update(
    file_insertion_enabled=False,
    raw_enabled=False,
    stylesheet_path=[],
    report_level=5,  # no mistake is printed, and none stops the reading
    halt_level=5,
    line_length_limit=MAX_RST_BLOCK,
    doctitle_xform=False,
    docinfo_xform=False,
    initial_header_level=1,
    footnote_backlinks=False,
)


def read(data: bytes, draft: Draft) -> str:
    source, cause = decode(data), "is too long to be read as reStructuredText"
    blocks = re.split(r"\n[ \t]*\n", source)
    if len(source) <= MAX_RST_CHARACTERS and max(map(len, blocks)) <= MAX_RST_BLOCK:
        try:
            page = _as_html(source, draft)
        except Exception:  # docutils has no error of its own for markup that it cannot handle
            cause = "could not be read as reStructuredText"
        else:
            return html.to_markdown(page, draft)
    draft.warnings.append(f"the file {cause}, so it is shown as plain text")
    return text.to_markdown(source)


def _as_html(source: str, draft: Draft) -> str:
    document, parser = utils.new_document("", _SETTINGS), Parser()
    with sphinx.markup(draft.warnings):
        parser.parse(source, document)
    document.transformer.populate_from_components([Reader(), parser])
    document.transformer.apply_transforms()
    document.walkabout(translator := _Translator(document))
    return "".join(translator.fragment)


class _Translator(HTMLTranslator):
    """It writes plain tags where docutils relies on its style sheet."""

    def _write(self, tags: str) -> None:
        self.body.append(tags)
        raise nodes.SkipNode

    def visit_literal(self, node: nodes.Element) -> None:
        self._write(f"<code>{escape(' '.join(node.astext().split()))}</code>")

    def visit_literal_block(self, node: nodes.Element) -> None:
        language = f' class="language-{node["language"]}"' if node.get("language") else ""
        self._write(f"<pre><code{language}>{escape(node.astext())}</code></pre>")

    def visit_paragraph(self, node: nodes.Element) -> None:
        """A list of plain items stays tight."""
        if isinstance(node.parent, nodes.list_item) and len(node.parent) == 1:
            raise nodes.SkipDeparture
        self.body.append("<p>")

    def visit_image(self, node: nodes.Element) -> None:
        """docutils would open the file, to measure or embed it."""
        tag = f'<img src="{escape(node["uri"])}" alt="{escape(node.get("alt", ""))}">'
        self._write(tag if isinstance(node.parent, nodes.TextElement) else f"<p>{tag}</p>")

    def visit_label(self, node: nodes.Element) -> None:
        """A footnote's number, or a field's name, opens its first paragraph."""
        label = f"[{node.astext()}] " if isinstance(node, nodes.label) else f"{node.astext()}: "
        if (paragraph := node.parent.next_node(nodes.paragraph)) is not None:
            paragraph.insert(0, nodes.Text(label))
        self._write("" if paragraph else escape(label))

    visit_field_name, visit_caption = visit_label, visit_paragraph

    def visit_reference(self, node: nodes.reference) -> None:
        if node.get("refuri") == f"mailto:{node.astext()}":
            self._write(escape(node.astext()))
        super().visit_reference(node)

    def visit_problematic(self, node: nodes.Element) -> None:
        self._write(escape(node.astext()))

    def visit_system_message(self, node: nodes.Element) -> None:
        """An error quotes the text that it dropped, which is kept as code."""
        quoted = node.findall(nodes.literal_block) if node["type"] in ("ERROR", "SEVERE") else ()
        self._write("".join(f"<pre>{escape(block.astext())}</pre>" for block in quoted))
