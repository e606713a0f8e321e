"""The cost of a document at each size of import, as a small SVG."""

_SERIES = (("wall time", "#0072b2"), ("CPU in the owner", "#d55e00"), ("CPU in workers", "#999999"))
_BAR, _ROW, _LEFT, _LENGTH = 16, 68, 150, 380


def plot(per_document):
    """`per_document` is `{size: milliseconds of each series}`."""
    scale = _LENGTH / max(map(max, per_document.values()))
    height = 64 + _ROW * len(per_document)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _LENGTH + 70}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LEFT}" y="20" font-weight="bold">Milliseconds per document</text>',
    ]
    for row, (size, values) in enumerate(per_document.items()):
        top = 34 + row * _ROW
        label = f"{size:,} documents"
        parts.append(f'<text x="{_LEFT - 10}" y="{top + 30}" text-anchor="end">{label}</text>')
        for number, (value, (_, colour)) in enumerate(zip(values, _SERIES, strict=True)):
            y, length = top + number * (_BAR + 2), round(value * scale)
            parts.append(_bar(_LEFT, y, length, colour, f"{value:.2f}"))
    for number, (name, colour) in enumerate(_SERIES):
        parts.append(_bar(_LEFT + 135 * number, height - 28, _BAR, colour, name))
    return "\n".join([*parts, "</svg>\n"])


def _bar(x, y, length, colour, label):
    return (
        f'<rect x="{x}" y="{y}" width="{length}" height="{_BAR}" fill="{colour}"/>'
        f'<text x="{x + length + 5}" y="{y + 12}">{label}</text>'
    )
