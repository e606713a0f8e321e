"""The roles and directives of reStructuredText. Projects add their own, which keep their text."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docutils import nodes, utils
from docutils.parsers.rst import Directive, directives, roles, states
from docutils.parsers.rst.directives.tables import CSVTable

# Only these are left to docutils, so no other can read a file or the clock, or change a setting.
_DIRECTIVES = "image figure table list-table replace unicode contents parsed-literal"
_ROLES = "emphasis strong literal sub subscript sup superscript"
_CODE = "code code-block sourcecode math raw doctest toctree"
_PROSE = "ref doc term abbr dfn guilabel menuselection"
_SERIES = {
    "pep": "https://peps.python.org/pep-{:04}/",
    "rfc": "https://www.rfc-editor.org/rfc/rfc{}",
}
_TITLED = re.compile(r"(.*\S)\s+<([^<>]+)>", re.DOTALL)
_FROM_A_FILE = re.compile(r"^ *\.\. +(raw|csv-table)::.*(?:\n +:.*)*?\n +:(?:file|url):", re.M)
_ANY_OPTION: Any = defaultdict(lambda: directives.unchanged, name=directives.unchanged)
_LOCK = threading.Lock()


@contextmanager
def markup(source: str, warnings: list[str]) -> Iterator[None]:
    """docutils has no hook for unknown names, so its two look-ups are replaced, as in Sphinx."""
    including = {"include", "literalinclude", *_FROM_A_FILE.findall(source)}

    def directive(name: str, *context: Any) -> Any:
        if name.lower() in including:
            warnings.append("included files were left out")
        if name.lower() == "csv-table":
            return _Table, []
        if name.lower() in _DIRECTIVES.split():
            return usual[0](name, *context)
        return _Code if name.lower() in _CODE.split() else _Labelled, []

    def role(name: str, *context: Any) -> Any:
        return usual[1](name, *context) if name in _ROLES.split() else (_role, [])

    with _LOCK:
        usual: tuple[Any, Any] = directives.directive, roles.role
        directives.directive, roles.role = directive, role  # type: ignore[assignment]
        try:
            yield
        finally:
            directives.directive, roles.role = usual


def _role(name: str, source: str, text: str, *_: object) -> tuple[list[nodes.Node], list[Any]]:
    text, name = utils.unescape(text, restore_backslashes=name == "math"), name.lower()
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


class _Code(_Labelled):
    def run(self) -> list[nodes.Node]:
        if isinstance(self.state, states.SubstitutionDef):  # raw markup, such as a line break
            return [nodes.Text(" ")]
        first, lines = self.block_text.partition("\n")[0].partition("::")[2].strip(), self.content
        is_language = re.fullmatch(r"[\w+#-]+", first) and len(lines) > 1 and self.name != "math"
        code = "\n".join(lines[1:] if is_language else lines).strip("\n")
        return [nodes.literal_block(code, code, language=first if is_language else "")]
