"""reStructuredText, with Sphinx's common additions. What is not understood stays as text."""

import re
import textwrap
from collections.abc import Iterator

from openkbd.text.decoding import decode
from openkbd.prepare.convert.draft import Draft
from openkbd.prepare.convert.syntax import code_span, escape, fence, link, one_line
from openkbd.prepare.convert.text import to_markdown

_BLOCK = re.compile(
    r"""
      ^(?:(?P<over>(?P<mark>[=\-~^"'`#*+_:.])(?P=mark){2,}+)\ *\n\ *)?
       (?P<title>[^\s].*)\n(?P<under>[=\-~^"'`#*+_:.])(?P=under){2,}+\ *$
    | ^(?P<table>(?:\ *\+[-=]++\+.*\n(?:\ *[+|].*\n)++|=++(?:\ +=++)++\n(?:.+\n)++))
    | ^(?P<indent>\ *+)\.\.(?=\s)(?P<explicit>.*)(?P<body>(?:\n++(?P=indent)\ .*)*+)
    | ^(?P<margin>\ *+)(?P<lead>.*)::\ *\n(?P<literal>(?:\n++(?P=margin)\ .*)++)
    """,
    re.VERBOSE | re.MULTILINE,
)
_DIRECTIVE = re.compile(r" +(\|[^|]+\| +)?([\w:-]+?)::(?: +(.*))?$")
_OPTIONS = re.compile(r"(?:\n +:[\w-]+:.*)*")
_INLINE = re.compile(
    r"""``(?P<code>(?:[^`]|`(?!`))++)``
    | (?::(?P<role>[\w:+-]{1,30}):)?
      `(?P<label>[^`<]*+)(?:<(?P<target>[^`<>]++)>)?`(?P<link>__?)?""",
    re.VERBOSE,
)
_CODE = {"code", "code-block", "sourcecode", "math", "raw", "doctest", "csv-table", "toctree"}
_PROSE_ROLES = {None, "ref", "doc", "term", "abbr", "dfn", "guilabel", "menuselection"}


def read(data: bytes, draft: Draft) -> str:
    markdown = "".join(_blocks(decode(data).expandtabs() + "\n", [], draft))
    return re.sub(r"\n{3,}", "\n\n", markdown)


def _blocks(text: str, adornments: list[tuple[bool, str]], draft: Draft) -> Iterator[str]:
    position = 0
    for block in _BLOCK.finditer(text):
        yield _inline(text[position : block.start()])
        position = block.end()
        if block["title"]:
            # A heading's level is the order in which its kind of underline first appeared.
            adornment = (bool(block["over"]), block["under"])
            if adornment not in adornments:
                adornments.append(adornment)
            yield f"{'#' * min(adornments.index(adornment) + 1, 6)} {_inline(block['title'])}\n"
        elif block["table"]:
            yield fence(textwrap.dedent(block["table"])) + "\n"
        elif block["literal"]:
            lead = block["lead"].rstrip()
            yield lead and f"{block['margin']}{_inline(lead)}:\n\n"
            yield fence(textwrap.dedent(block["literal"]))
        else:
            yield _explicit(block["explicit"], block["body"], draft)
    yield _inline(text[position:])


def _explicit(line: str, body: str, draft: Draft) -> str:
    """Convert a block that opens with two dots: a directive, a footnote, a target or a comment."""
    directive = _DIRECTIVE.match(line)
    if directive is None:
        shown = line.lstrip().startswith("[") or (line.lstrip().startswith("_") and "://" in line)
        return _inline(one_line(line + body).lstrip("_")) + "\n" if shown else ""
    substitution, name, argument = directive.groups("")
    content = textwrap.dedent(_OPTIONS.sub("", body, count=1))
    if substitution:
        return ""
    if name in _CODE:
        return fence(content or argument, argument if argument.isalnum() and content else "")
    if name in ("image", "figure"):
        alt = found[1] if (found := re.search(r":alt: *(.*)", body)) else ""
        linked = draft.images.follow(argument, alt)
        opening = "!" + link(escape(alt), argument) if linked is None else linked
    else:
        opening = f"**{name.capitalize()}:** {_inline(argument)}".rstrip()
    return opening + "".join(_blocks(content + "\n", [], draft))


def _inline(text: str) -> str:
    pieces, position = [], 0
    for span in _INLINE.finditer(text):
        pieces += [to_markdown(text[position : span.start()]), _span(span)]
        position = span.end()
    return "".join([*pieces, to_markdown(text[position:])])


def _span(span: re.Match[str]) -> str:
    label = one_line(span["code"] or span["label"] or span["target"] or "")
    if span["code"] or span["role"] not in _PROSE_ROLES:
        return code_span(label if span["code"] else label.lstrip("~!"))
    if span["link"] and span["target"]:
        return link(to_markdown(label), "".join(span["target"].split()))
    return to_markdown(label)
