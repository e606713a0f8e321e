"""MathML, as LaTeX. Signs stay in Unicode, which reads better and which typesetters accept."""

import re

from selectolax.lexbor import LexborNode

_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "{}#$%&_"},
        "\\": r"\backslash ",
        "^": r"\hat{}",
        "~": r"\sim ",
        "\u2212": "-",
        "\xa0": " ",
        **dict.fromkeys("\u2061\u2062\u2063\u2064", ""),  # invisible operators
    }
)
_FONTS = {
    "bold": "mathbf",
    "bold-italic": "boldsymbol",
    "double-struck": "mathbb",
    "script": "mathcal",
    "fraktur": "mathfrak",
    "sans-serif": "mathsf",
    "monospace": "mathtt",
}
_ACCENTS = {
    **dict.fromkeys("^\u02c6\u0302", "hat"),
    **dict.fromkeys("~\u02dc\u0303", "tilde"),
    **dict.fromkeys("\xaf\u203e\u2015\u0304\u0305_", "overline"),
    **dict.fromkeys("\u2192\u20d7", "vec"),
    "\u02d9": "dot",
    "\xa8": "ddot",
    "\u23de": "overbrace",
}
_LIMITED = re.compile(r"[∑∏∐∫∬∭∮⋀⋁⋂⋃]|\\operatorname\{\w+\}")
# By element: what to write with its children.
_FORMS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{base}^{{{1}}}",
    "msub": "{base}_{{{1}}}",
    "msubsup": "{base}_{{{1}}}^{{{2}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": r"\underset{{{1}}}{{\overset{{{2}}}{{{0}}}}}",
}
_AS_SCRIPTS = {"mover": "msup", "munder": "msub", "munderover": "msubsup"}
_MEDIAWIKI = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_UNSHOWN = ("annotation", "annotation-xml", "mphantom", "none")


def to_latex(math: LexborNode) -> str:
    """The author's own LaTeX is best, where the page has kept it."""
    for note in math.css("annotation[encoding*=tex i]:not([encoding^=text i])"):
        if (above := note.parent) and above.parent and above.parent.mem_id == math.mem_id:
            latex = note.text().strip()
            return wrapped[1] if (wrapped := _MEDIAWIKI.fullmatch(latex)) else latex
    return _latex(math).strip()


def _latex(node: LexborNode) -> str:
    if node.is_text_node:
        return (node.text_content or "").strip().translate(_ESCAPES)
    name, said = _name(node), node.attributes
    if name in _UNSHOWN:
        return ""
    if name in ("mi", "mn", "mo", "mtext", "ms"):
        return _token(name, node.text(), said.get("mathvariant") or "")
    children = [child for child in node.iter() if child.is_element_node]
    parts = [_latex(child) for child in children or node.iter(include_text=True)]
    if name in _FORMS:
        return _scripted(name, node, children, [*parts, "", "", ""])
    match name:
        case "msqrt":
            return rf"\sqrt{{{_row(parts)}}}"
        case "mfenced":
            ends = said.get("open", "(") or "", said.get("close", ")") or ""
            gap = (said.get("separators", ",") or "").strip()[:1]
            return ends[0].translate(_ESCAPES) + gap.join(parts) + ends[1].translate(_ESCAPES)
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
        case "mtr" | "mlabeledtr":
            return " & ".join(parts)
        case "menclose":
            notation = said.get("notation") or ""
            kinds = (("strike", "cancel"), ("radical", "sqrt"), ("top", "overline"), ("", "boxed"))
            return rf"\{next(to for part, to in kinds if part in notation)}{{{_row(parts)}}}"
        case "mmultiscripts" if children:
            cut = next(
                (at for at, c in enumerate(children) if _name(c) == "mprescripts"), len(parts)
            )
            return f"{_pairs(parts[cut + 1 :])}{{{parts[0]}}}{_pairs(parts[1:cut])}"
        case "mspace":
            return r"\ "
        case "semantics" | "maction":
            return "".join(parts[:1])
        case "apply" if children:  # content markup names its operator first
            return rf"\operatorname{{{parts[0] or _name(children[0])}}}({', '.join(parts[1:])})"
    return _row(parts)


def _name(node: LexborNode) -> str:
    return (node.tag or "").rpartition(":")[2]


def _token(name: str, text: str, variant: str) -> str:
    if name in ("mtext", "ms"):
        return rf"\text{{{text.translate(_ESCAPES)}}}" if text.strip() else r"\ "
    latex = (text := text.strip()).translate(_ESCAPES)
    if variant in _FONTS:
        return rf"\{_FONTS[variant]}{{{latex}}}"
    return rf"\operatorname{{{latex}}}" if len(text) > 1 and text.isalpha() else latex


def _row(parts: list[str]) -> str:
    """Two numbers in a row must not become one."""
    joined: list[str] = []
    for part in filter(None, parts):
        joined += [r"\,"] * bool(joined and joined[-1][-1].isdigit() and part[0].isdigit()) + [part]
    return "".join(joined)


def _scripted(name: str, node: LexborNode, children: list[LexborNode], parts: list[str]) -> str:
    if name == "mfrac" and re.fullmatch(r"0+[a-z]*", node.attributes.get("linethickness") or ""):
        return rf"{{{parts[0]} \atop {parts[1]}}}"
    is_short = name == "mover" and len(children) == 2 and len(parts[1]) < 8
    if is_short and (accent := _ACCENTS.get(children[1].text().strip())):
        return rf"\{accent}{{{parts[0]}}}"
    is_atom = len(parts[0]) == 1 or parts[0].isdigit()
    if _LIMITED.fullmatch(parts[0]):
        name, is_atom = _AS_SCRIPTS.get(name, name), True
    return _FORMS[name].format(*parts, base=parts[0] if is_atom else f"{{{parts[0]}}}")


def _pairs(scripts: list[str]) -> str:
    pairs = zip(scripts[::2], scripts[1::2], strict=False)
    return "".join(f"{{}}_{{{lower}}}^{{{upper}}}" for lower, upper in pairs)
