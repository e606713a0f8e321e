"""Finding the formulas of a web page: MathML, and what MathJax, KaTeX and MediaWiki write."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from openkbd.prepare.convert import mathml
from openkbd.prepare.convert.notation import formula
from openkbd.prepare.convert.standins import Standins
from openkbd.text.runs import FORMULA

_MATHML = r"math, m\:math, mml\:math"
_SCRIPT = "script[type^='math/tex']"
# Each of these holds a formula several times over: as a source, and as one or more drawings.
_DRAWN = """.katex-display, .katex, .mwe-math-element, mjx-container,
    .MathJax, .MathJax_Display, .MathJax_CHTML, .MathJax_SVG, .MathJax_SVG_Display, .MJXc-display"""
_PICTURES = "img.math[alt], img.latex[alt], img.tex[alt], .math img[alt]"
_TYPESETTER = re.compile(r"mathjax|katex", re.IGNORECASE)
_DOLLAR_SETTING = re.compile(r"""['"]\$['"]""")
_UNTYPESET = r"""
      \\\( (?P<inline>(?:[^\\]|\\[^()])*+) \\\)
    | \\\[ (?P<block>(?:[^\\]|\\[^\[\]])*+) \\\]
    | \$\$ (?P<dollars>[^$]++) \$\$
    | (?P<whole>\\begin\{(\w+\*?)\} (?:(?!\\(?:begin|end)\{\5\})[^$]){0,10000}+ \\end\{\5\})"""


def take(tree: LexborHTMLParser, standins: Standins, warnings: list[str]) -> None:
    """Leave a stand-in inside each formula's element, so that it goes if that is hidden."""
    found = tree.css(f"{_DRAWN}, {_MATHML}, {_SCRIPT}, {_PICTURES}, .MathJax_Preview")
    outermost = []
    inside: set[int] = set()
    for node in found:
        if node.mem_id not in inside:
            outermost.append(node)
            inside.update(below.mem_id for below in node.traverse())
    for node in outermost:
        if node.tag != "script" and _precedes_script(node):
            node.decompose()
        elif not (latex := _latex(node)):
            if node.text().strip() or node.css_first("svg, mjx-c"):
                warnings.append("a formula is only drawn on the page, so it may read wrongly")
        elif node.tag in ("script", "img"):
            node.replace_with(standins.keep(formula(latex, is_block=_is_block(node))))
        else:
            standin = standins.keep(formula(latex, is_block=_is_block(node)))
            for child in list(node.iter(include_text=True)):
                child.decompose()
            node.insert_child(standin)


def delimiters(tree: LexborHTMLParser) -> re.Pattern[str] | None:
    """Return what marks LaTeX in the text, if the page leaves that to a script to typeset."""
    scripts = [html for node in tree.css("script") if _TYPESETTER.search(html := node.html or "")]
    if not scripts and not tree.css_first(".math, .arithmatex"):
        return None
    has_dollars = any(map(_DOLLAR_SETTING.search, scripts))
    return re.compile(_UNTYPESET + f"| (?P<dollar>{FORMULA.pattern})" * has_dollars, re.VERBOSE)


def keep(found: re.Match[str], standins: Standins) -> str:
    kind = found.lastgroup or ""
    latex = found[kind][1:-1] if kind == "dollar" else found[kind]
    return standins.keep(formula(latex, is_block=kind not in ("inline", "dollar")))


def _precedes_script(node: LexborNode) -> bool:
    """MathJax 2 puts a preview and a drawing before the source."""
    for _ in range(2):
        if "jax" not in (node.attributes.get("class") or "").lower().replace("mjx", "jax"):
            break
        if (following := node.next) is None or not following.is_element_node:
            break
        if (following.attributes.get("type") or "").startswith("math/tex"):
            return True
        node = following
    return False


def _latex(node: LexborNode) -> str:
    if node.tag == "script":
        return node.text().replace("% <![CDATA[", "").replace("%]]>", "").strip()
    if math := node.css_first(_MATHML):
        return mathml.to_latex(math)
    if source := node.css_first("[data-latex], img[alt]"):
        return source.attributes.get("data-latex") or source.attributes.get("alt") or ""
    return ""


def _is_block(node: LexborNode) -> bool:
    said = {**node.attributes, **((node.css_first(_MATHML) or node).attributes)}
    names = f"{node.attributes.get('class')} {said.get('type')}".lower()
    return said.get("display") in ("block", "true") or "display" in names
