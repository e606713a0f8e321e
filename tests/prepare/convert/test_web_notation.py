"""What a web page says with more than letters: raised, struck and ticked text, and formulas."""

import pytest

from openkbd.prepare.convert import convert
from openkbd.prepare.convert.neighbours import FolderPictures

TEX = '<semantics><mi>y</mi><annotation encoding="application/x-tex">x^2</annotation></semantics>'


def markdown(page):
    result = convert(page.encode(), "html")
    assert not result.warnings
    return result.markdown.strip()


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("10<sup>-5</sup> H<sub>2</sub>O e<sup>-<i>x</i></sup>", "10⁻⁵ H₂O e<sup>-*x*</sup>"),
        ("2<sup>2<sup>3</sup></sup>", "2<sup>2³</sup>"),
        ('212<sup><a href="#n">1</a></sup> 7<a href="n"><sup>2</sup></a>', "212¹ 7[²](n)"),
        ('10<span style="VERTICAL-ALIGN: super">5</span>', "10⁵"),
        ("<style>.a{vertical-align:sub}</style>O<b class=a>3</b>", "O<sub>**3**</sub>"),
        ('9<font style="font-size:6pt;position:relative;top:-3pt">2</font>', "9²"),
        ('$19<span style="font-size:60%;vertical-align:top">99</span>', "$19⁹⁹"),
        ('In <span style="font-size:9pt;vertical-align:top">2019</span>', "In 2019"),
        ('<div style="vertical-align:super">5</div>', "5"),
        ("<pre>10<sup>5</sup> e<sup>x</sup></pre>", "```\n10⁵ e^(x)\n```"),
    ],
)
def test_raised_and_lowered_text_stays_apart(page, expected):
    assert markdown(page) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<strike>nine <s>old</s> <b>pounds</b></strike> six", "~~nine old **pounds**~~ six"),
        ("was<del>(9)</del>6", "was ~~(9)~~ 6"),
        ('<p style="text-decoration: red line-through">a<br>b</p>c', "~~a~~  \n~~b~~\n\nc"),
        ("<del><h2>a</h2><ul><li>b<li><code>c</code></ul></del>", "## ~~a~~\n\n- ~~b~~\n- ~~`c`~~"),
        (
            "<style>p{text-decoration-line:line-through}.now{text-decoration:none}</style>"
            "<p>a<p class=now>b",
            "~~a~~\n\nb",
        ),
        (
            "<table><tr><th>a<th>b<tr style='text-decoration:line-through'><td>c<td>d</table>",
            "| a | b |\n| --- | --- |\n| ~~c~~ | ~~d~~ |",
        ),
    ],
)
def test_struck_text_is_marked(page, expected):
    assert markdown(page) == expected


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<input type=radio checked>Tea <input type=RADIO>Milk", "☒ Tea ☐ Milk"),
        ("<label><input type=checkbox checked hidden>Paid</label>", "☒ Paid"),
        ("<span role=checkbox aria-checked=false></span>Paid", "☐ Paid"),
        ("<input type=checkbox id=menu-toggle>Text", "Text"),
        ("Name<input value=Ann><input type=password value=x><input hidden value=y>", "Name Ann"),
        ("Size<select><option>S<option selected>M</select>", "Size M"),
        (
            "<table><tr><th>a<th>b<tr><td><i class='fa fa-check'></i>"
            "<td><svg aria-label=No></svg></table>",
            "| a | b |\n| --- | --- |\n| ✓ | No |",
        ),
        (
            "5 <font face=Symbol><i>m</i></font>g, <b style='font-family:Wingdings'>ü</b>",
            "5 *\u03bc*g, **✓**",
        ),
        ("<ol type=i start=3><li><p>x<li>y</ol>", "- iii. x\n\n- iv. y"),
        ("<ol><li>x<li value=7>y</ol>", "- 1\\. x\n- 7\\. y"),
        ("<style>ol{list-style:upper-roman inside}</style><ol><li>x</ol>", "- I. x"),
        ("""<ul style='list-style:"☐ "'><li>x<li>y</ul>""", "- ☐ x\n- ☐ y"),
        (
            r"<style>.a:before{content:'\2611'} .b::after{content:'%'} .c::before{content:'»'}"
            ".d::before{content:'✓';opacity:0}</style><p class='a b'>5<p class='c d'>6",
            "☑ 5%\n\n6",
        ),
        ("<h2><button aria-expanded>Why?</button></h2><h2><button>Copy</button></h2>", "## Why?"),
    ],
)
def test_ticks_answers_symbols_and_labels_are_kept(page, expected):
    assert markdown(page) == expected


@pytest.mark.parametrize(
    ("mathml", "latex"),
    [
        ("<mroot><mn>8</mn><mn>3</mn></mroot>", r"\sqrt[3]{8}"),
        ("<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>", r"\frac{a+1}{2}"),
        ("<msup><mfenced><mi>a</mi><mi>b</mi></mfenced><mn>2</mn></msup>", "{(a,b)}^{2}"),
        ("<munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover>", "∑_{i}^{n}"),
        ("<mover><mi>x</mi><mo>¯</mo></mover><mtext>in %</mtext>", r"\overline{x}\text{in \%}"),
        ("<mi>sin</mi><mn>1</mn><mn>2</mn><mphantom>3</mphantom>", r"\operatorname{sin}1\,2"),
        (
            "<mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>",
            r"\begin{matrix}1 & 2 \\ 3\end{matrix}",
        ),
        (
            "<mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts>",
            "{}_{}^{14}{C}",
        ),
        (TEX, "x^2"),
    ],
)
def test_mathml_becomes_latex(mathml, latex):
    assert markdown(f"So <math>{mathml}</math>.") == f"So ${latex}$."


@pytest.mark.parametrize(
    "page",
    [
        f'<span class="katex"><math>{TEX}</math><span class="katex-html">x2</span></span>',
        f'<span class="mwe-math-element"><span hidden><math>{TEX}</math></span><img alt=x></span>',
        f"<mjx-container><mjx-c></mjx-c><math>{TEX}</math></mjx-container>",
        '<span class="MathJax_Preview">x</span><span class="MathJax">x2</span>'
        '<script type="math/tex">x^2</script>',
        '<img class="math" src="a.png" alt="x^2">',
        r'<span class="math">\(x^2\)</span>',
        "<script>MathJax = {inlineMath: [['$', '$']]}</script>$x^2$",
    ],
)
def test_a_typeset_formula_is_read_once(page):
    assert markdown(f"<p>For $5, {page} it is.") == r"For \$5, $x^2$ it is."


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (f"<math display=block>{TEX}</math>", "$$x^2$$"),
        ("<script src=mathjax.js></script>\\[a*b*c % why\n&lt;d\\]", "$$a*b*c < d$$"),
        ("<table><tr><th><math>|a|</math><th>b</table>", "| $\\|a\\|$ | b |\n| --- | --- |"),
        (r"\(a\) and $b$", r"\\(a\\) and \$b\$"),
        ("__init__ `a` f[0](x) &amp;lt; ~~b~~", r"\_\_init\_\_ \`a\` f[0]\(x) \&lt; \~\~b\~\~"),
        ("<p>#a %%b ==c== <mark>d</mark> <code>_e_ #f</code>", r"\#a \%%b \==c== **d** `_e_ #f`"),
        ("&lt;<s></s>&#xfdd5;script>", r"\<script>"),
    ],
)
def test_formulas_and_text_are_told_apart(page, expected):
    assert markdown(page) == expected


@pytest.mark.parametrize(
    ("page", "warning"),
    [
        (f"<math hidden>{TEX}</math>", "hidden text was left out"),
        ("<mjx-container><svg></svg></mjx-container>", "a formula is only drawn"),
        ("<iframe srcdoc=Pump></iframe>", "the content of a frame"),
        ("<div id=root></div><script src=a.js></script>", "scripts may add most"),
        ("<link rel=stylesheet href=//example.org/a><p class=strike>", "a style sheet is not"),
        ("<svg><text>Pump</text></svg>", "the text in drawings was left out"),
    ],
)
def test_what_cannot_be_shown_is_named(page, warning):
    result = convert(f"Text {page}".encode(), "html")
    assert result.markdown == "Text\n"
    assert result.warnings[0].startswith(warning)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<b>a</b><i>b</i><b><i>c</i></b> <em>x<em>y</em>z</em>", "**a**b***c*** *xyz*"),
        ("<b><i>a</i></b><b>b</b>", "***a***b"),
        ("<figure><figcaption><p>a<p>b</figure>", "a\n\nb"),
        ("<link rel=stylesheet href=//example.org/a><i class=subscription>a</i>", "*a*"),
        ("in<span><b>(side)</b></span>word <b>Note:</b>a", "in(side)word Note:a"),
        ("(<b>Note:</b>) un<i>like</i>ly <b>To</b><b>tal</b>", "(**Note:**) un*like*ly **Total**"),
    ],
)
def test_emphasis_leaves_no_stray_asterisk(page, expected):
    assert markdown(page) == expected


def test_a_style_sheet_in_the_folder_is_read(tmp_path):
    sheet = ".a{text-decoration:line-through} .b{vertical-align:super} .c{display:none}"
    (folder := tmp_path / "site").mkdir()
    for place in (folder, tmp_path):
        (place / "s.css").write_text(sheet)

    def read(link="s.css", more="", **options):
        page = f"<link rel=stylesheet href={link}>{more}"
        page += "<span class=a>80</span> 10<span class=b>3</span> <span class=c>tab</span>"
        return convert(
            page.encode(), "html", neighbours=FolderPictures(bytes(folder / "a"), **options)
        )

    assert (read().markdown, read().inputs) == ("~~80~~ 10³\n", ("s.css",))
    assert read(more="<script></script>").markdown == "~~80~~ 10³ tab\n"
    assert read("../s.css").markdown == read(is_ignored=bool).markdown == "80 103 tab\n"
    assert convert(
        b"<link rel=stylesheet href=s.css>Hi", "html"
    ).lacks_images  # so a cluster hands it back
