"""reStructuredText, which docutils reads and writes out as a web page."""

import functools
import re
import threading
from collections import defaultdict
from html import escape
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives, roles, states
from docutils.parsers.rst.directives.tables import CSVTable
from docutils.readers.standalone import Reader
from docutils.writers.html5_polyglot import HTMLTranslator, Writer

from openkbd.prepare.convert import html, limits, text
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.rst_states import LazyMachine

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

# Only these are left to docutils, so no other can read a file or the clock, or change a setting.
_DIRECTIVES = "image figure table list-table replace unicode contents parsed-literal"
_ROLES = "emphasis strong literal sub subscript sup superscript"
_STRUCK = "del strike strikeout strikethrough"
_CODE = "code code-block sourcecode raw doctest toctree"
_PROSE = "ref doc term abbr dfn guilabel menuselection"
_SERIES = {
    "pep": "https://peps.python.org/pep-{:04}/",
    "rfc": "https://www.rfc-editor.org/rfc/rfc{}",
}
_TITLED = re.compile(r"(.*\S)\s+<([^<>]+)>", re.DOTALL)
_FROM_A_FILE = re.compile(r"^ *\.\. +(raw|csv-table)::.*(?:\n +:.*)*?\n +:(?:file|url):", re.M)
_HEADER = re.compile(r"(?:[\w-]+:(?: .*)?\n(?:[ \t]+\S.*\n)*+){2}")  # as in an e-mail
_ADDRESS_SIGN = re.compile(r":\S|@")
_ANY_OPTION: Any = defaultdict(lambda: directives.unchanged, name=directives.unchanged)
_LOCK = threading.Lock()


class _TooLong(Exception):
    """It is past one of the limits that keep docutils' time linear."""


def read(data: bytes, draft: Draft) -> str:
    source = draft.decode(data)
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
    document = _parse(source, draft.warnings)
    if _generated_length(document) > limits.MAX_RST_CHARACTERS:
        raise _TooLong
    document.transformer.populate_from_components([Reader(), Parser()])
    document.transformer.apply_transforms()
    document.walkabout(translator := _Translator(document))
    return "".join(translator.fragment)


def _parse(source: str, warnings: list[str]) -> nodes.document:
    """Projects add their own roles and directives, which keep their text.

    docutils has no hook for unknown names, so its two look-ups are replaced, as in Sphinx.
    """
    including = {"include", "literalinclude", *_FROM_A_FILE.findall(source)}
    own = {"csv-table": _Table, "math": _Math, "role": _Role, "default-role": _Role}

    def directive(name: str, *context: Any) -> Any:
        if name.lower() in including:
            warnings.append("included files were left out")
        if name.lower() in own:
            return own[name.lower()], []
        if name.lower() in _DIRECTIVES.split():
            return usual[0](name, *context)
        return _Code if name.lower() in _CODE.split() else _Labelled, []

    def role(name: str, *context: Any) -> Any:
        name = document["roles"].get(name.lower(), name.lower())
        if name in _ROLES.split():
            return usual[1](name, *context)
        return lambda _, *used: _role(name, *used), []

    document = utils.new_document("", _SETTINGS)
    document["roles"] = {}  # what each that the document defines stands for
    with _LOCK:
        usual: tuple[Any, Any, Any] = directives.directive, roles.role, states.RSTState.nested_sm
        directives.directive, roles.role = directive, role  # type: ignore[assignment]
        states.RSTState.nested_sm = LazyMachine
        try:
            Parser(bool(_HEADER.match(source)), _bounded_inliner()).parse(source, document)
        finally:
            directives.directive, roles.role, states.RSTState.nested_sm = usual
    return document


def _bounded_inliner() -> Any:
    """docutils searches a paragraph anew from each marker, and a word from each of its signs."""
    inliner: Any = states.Inliner()  # a subclass would not find its patterns
    usual, find_addresses, steps = inliner.parse, inliner.implicit_inline, 0

    def parse(paragraph: str, *context: object) -> Any:
        nonlocal steps
        steps += len(paragraph) * sum(map(paragraph.count, "*`|_"))
        steps += sum(len(word) ** 2 for word in paragraph.split())
        if steps > limits.MAX_RST_STEPS:
            raise _TooLong
        return usual(paragraph, *context)

    def implicit_inline(text: str, line: int) -> Any:
        return (
            find_addresses(text, line)
            if not text or _ADDRESS_SIGN.search(text)
            else [nodes.Text(text)]
        )

    inliner.parse, inliner.implicit_inline = parse, implicit_inline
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

    if not (document.substitution_defs or document.transformer.transforms):
        return 0
    entries = sum(_CONTENTS_ENTRY + len(title.astext()) for title in document.findall(nodes.title))
    return substituted(document) + entries * len(list(document.findall(nodes.pending)))


def _role(name: str, source: str, text: str, *_: object) -> tuple[list[nodes.Node], list[Any]]:
    text = utils.unescape(text, restore_backslashes=name == "math")
    if name == "math":
        return [nodes.math(source, text)], []
    if name in _STRUCK.split():
        return [nodes.inline(source, text, is_struck=True)], []
    title, target = titled.groups() if (titled := _TITLED.fullmatch(text)) else ("", text)
    number, mark, anchor = target.partition("#")
    if name in _SERIES and number.isdecimal():
        url = _SERIES[name].format(int(number)) + mark + anchor
        return [nodes.reference(source, title or f"{name.upper()} {number}", refuri=url)], []
    if not name or name in _PROSE.split():
        return [nodes.Text(title if name and title else text)], []
    return [nodes.literal(source, title or text.lstrip("~!"))], []


class _Table(CSVTable):
    def extend_short_rows_with_empty_cells(self, columns: int, parts: Any) -> None:
        if columns * sum(map(len, parts)) > len(self.block_text):
            raise self.error("one long row would multiply the others")  # so it is shown as code
        super().extend_short_rows_with_empty_cells(columns, parts)


class _Labelled(Directive):
    has_content = True
    option_spec = _ANY_OPTION

    def run(self) -> list[nodes.Node]:
        body = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, body)
        is_on_one_line = not self.block_text.partition("\n")[0].endswith("::")
        opening = body[0] if is_on_one_line and len(body) else None
        if not isinstance(opening, nodes.paragraph):
            body.insert(0, opening := nodes.paragraph())
        opening[:0] = [nodes.strong("", f"{self.name.capitalize()}:"), nodes.Text(" ")]
        return [body]


class _Role(_Labelled):
    """docutils would define it for all later documents too."""

    def run(self) -> list[nodes.Node]:
        first = self.block_text.partition("\n")[0].partition("::")[2].lower()
        name, _, base = (part.strip(" )") for part in first.partition("("))
        if self.name.lower() == "default-role":
            name, base = "", name
        looks = set(self.options.get("class", name).split())
        is_struck = not looks.isdisjoint(_STRUCK.split())
        self.state.document["roles"][name] = "del" if is_struck else base
        return []


class _Math(_Labelled):
    def run(self) -> list[nodes.Node]:
        formulas = "\n".join(self.content).split("\n\n")
        return [nodes.math_block(latex, latex) for latex in formulas if latex.strip()]


class _Code(_Labelled):
    def run(self) -> list[nodes.Node]:
        if isinstance(self.state, states.SubstitutionDef):  # raw markup, such as a line break
            return [nodes.Text(" ")]
        first, lines = self.block_text.partition("\n")[0].partition("::")[2].strip(), self.content
        is_language = re.fullmatch(r"[\w+#-]+", first) and len(lines) > 1
        code = "\n".join(lines[1:] if is_language else lines).strip("\n")
        block = nodes.literal_block(code, code, language=first if is_language else "")
        caption = self.options.get("caption")
        return [nodes.paragraph("", caption), block] if caption else [block]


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

    def visit_math(self, node: nodes.Element) -> None:
        self._write(f'<script type="math/tex">{node.astext().replace("</", "< /")}</script>')

    def visit_math_block(self, node: nodes.Element) -> None:
        latex = node.astext().replace("</", "< /")
        if (
            re.search(r"\\\\|(?<!\\)&", latex) and "\\begin" not in latex
        ):  # lines, which docutils aligns
            latex = f"\\begin{{aligned}}{latex}\\end{{aligned}}"
        self._write(f'<p><script type="math/tex; mode=display">{latex}</script></p>')

    def visit_inline(self, node: nodes.inline) -> None:
        if node.get("is_struck"):
            self._write(f"<del>{escape(node.astext())}</del>")
        super().visit_inline(node)

    def visit_enumerated_list(self, node: nodes.Element) -> None:
        style = re.sub("^(lower|upper)", r"\1-", node.get("enumtype", ""))
        self.body.append(f'<ol start="{node.get("start", 1)}" style="list-style-type: {style}">')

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
