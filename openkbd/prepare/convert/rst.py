"""reStructuredText, which docutils reads and writes out as a web page."""

import functools
import re
from html import escape
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.readers.standalone import Reader
from docutils.writers.html5_polyglot import HTMLTranslator, Writer

from openkbd.prepare.convert import html, limits, sphinx, text
from openkbd.prepare.convert.draft import Draft
from openkbd.text.decoding import decode

_SETTINGS = frontend.get_default_settings(Parser, Reader, Writer)  # which reads no docutils.conf
vars(_SETTINGS).update(
    file_insertion_enabled=False,
    raw_enabled=False,
    stylesheet_path=[],
    report_level=5,  # no mistake is printed, and none stops the reading
    halt_level=5,
    line_length_limit=limits.MAX_RST_BLOCK,
    doctitle_xform=False,
    docinfo_xform=False,
    initial_header_level=1,
    footnote_backlinks=False,
)
_CONTENTS_ENTRY = 50  # characters that take as long to read


class _TooLong(Exception):
    """It is past one of the limits that keep docutils' time linear."""


def read(data: bytes, draft: Draft) -> str:
    source = decode(data)
    try:
        page = _as_html(source, draft)
    except Exception as error:  # docutils has no error of its own for what it cannot handle
        cause = "is too long or intricate to" if isinstance(error, _TooLong) else "could not"
        outcome = "so it is shown as plain text"
        draft.warnings.append(f"the file {cause} be read as reStructuredText, {outcome}")
        return text.to_markdown(source)
    return html.to_markdown(page, draft)


def _as_html(source: str, draft: Draft) -> str:
    if (
        len(source) > limits.MAX_RST_CHARACTERS
        or source.count("\n") > limits.MAX_RST_LINES
        or max(map(len, re.split(r"\n[ \t]*\n", source))) > limits.MAX_RST_BLOCK
    ):
        raise _TooLong
    document, parser = utils.new_document("", _SETTINGS), Parser(inliner=_bounded_inliner())
    with sphinx.markup(source, draft.warnings):
        parser.parse(source, document)
    if _generated_length(document) > limits.MAX_RST_CHARACTERS:
        raise _TooLong
    document.transformer.populate_from_components([Reader(), parser])
    document.transformer.apply_transforms()
    document.walkabout(translator := _Translator(document))
    return "".join(translator.fragment)


def _bounded_inliner() -> Any:
    """docutils searches a paragraph anew from each marker, and a word from each of its signs."""
    inliner: Any = states.Inliner()  # a subclass would not find its patterns
    usual, steps = inliner.parse, 0

    def parse(paragraph: str, *context: object) -> Any:
        nonlocal steps
        steps += len(paragraph) * sum(map(paragraph.count, "*`|_"))
        steps += sum(len(word) ** 2 for word in paragraph.split())
        if steps > limits.MAX_RST_STEPS:
            raise _TooLong
        return usual(paragraph, *context)

    inliner.parse = parse
    return inliner


def _generated_length(document: nodes.document) -> int:
    """About how many characters the substitutions and the tables of contents will add."""

    def substituted(node: nodes.Element) -> int:
        return sum(length(use["refname"]) for use in node.findall(nodes.substitution_reference))

    @functools.cache
    def length(name: str) -> int:
        names, definitions = document.substitution_names, document.substitution_defs
        found = definitions.get(name if name in definitions else names.get(name.lower(), ""))
        return 0 if found is None else len(found.rawsource) + substituted(found)

    entries = sum(_CONTENTS_ENTRY + len(title.astext()) for title in document.findall(nodes.title))
    return substituted(document) + entries * len(list(document.findall(nodes.pending)))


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
        paragraphs = node.parent.findall(nodes.paragraph)
        shown = (p for p in paragraphs if not isinstance(p.parent, nodes.system_message))
        if (paragraph := next(shown, None)) is not None:
            paragraph.insert(0, nodes.Text(label))
        self._write("" if paragraph else escape(label))

    visit_field_name, visit_caption = visit_label, visit_paragraph

    def visit_reference(self, node: nodes.reference) -> None:
        if "refid" in node:  # anchors do not survive, so only the words stay
            raise nodes.SkipDeparture
        if node.get("refuri") == f"mailto:{node.astext()}":
            self._write(escape(node.astext()))
        super().visit_reference(node)

    def visit_problematic(self, node: nodes.Element) -> None:
        self._write(escape(node.astext()))

    def visit_system_message(self, node: nodes.Element) -> None:
        """An error quotes the text that it dropped, which is kept as code."""
        quoted = node.findall(nodes.literal_block) if node["type"] in ("ERROR", "SEVERE") else ()
        self._write("".join(f"<pre>{escape(block.astext())}</pre>" for block in quoted))
