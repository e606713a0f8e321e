"""Fonts that draw other signs for the letters, so that "m" is a μ and "þ" a ticked box."""

_PRIVATE = 0xF000  # Windows moves a symbol font's codes here


def _codes(runs: dict[int, str]) -> dict[int, str]:
    codes = {code: sign for first, signs in runs.items() for code, sign in enumerate(signs, first)}
    return codes | {_PRIVATE + code: sign for code, sign in codes.items()}


# By the font's name in lower case: a table for `str.translate`.
SYMBOL_FONTS = {
    "symbol": _codes(
        {
            0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_",
            0x60: "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
            0xA1: "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
            0xF1: "⟩∫",
        }
    ),
    "wingdings": _codes(
        {
            0x28: "☎✆✉",
            0x4A: "☺😐☹",
            0x6C: "●○■☐☐☐☐◆◆◆❖◆",
            0x9E: "·•▪○○○◉◎○▪☐",
            0xAB: "★",
            0xD8: "➢",
            0xDF: "←→↑↓",
            0xE7: "←→↑↓",
            0xEF: "⇦⇨⇧⇩",
            0xFB: "✗✓☒☑",
        }
    ),
    "wingdings 2": _codes({0x4F: "✗✓☒☑☒☒", 0x97: "•", 0xA3: "☐"}),
}
