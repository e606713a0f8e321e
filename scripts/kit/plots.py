"""The manual's two plots, as small SVG files."""

from html import escape

_SERIES = {"wall time": "#0072b2", "CPU in the owner": "#d55e00", "CPU in workers": "#999999"}
_STYLES = {
    "path": ("#0072b2", "none"),
    "cost": ("#009e73", "2 3"),
    "quality": ("#d55e00", "none"),
    "greedy": ("#777777", "6 4"),
}
_WIDTH, _HEIGHT = 280, 180  # of a panel
_LEFT, _TOP, _GAP = 60, 34, 40


def coverage(curves):
    """`curves` is `{collection: {order: pages touched by the first 0, 1, 2... documents}}`."""
    width, height = _LEFT + len(curves) * (_WIDTH + _GAP), _TOP + _HEIGHT + 72
    parts = [
        f'<text transform="translate(14 {_TOP + _HEIGHT // 2}) rotate(-90)">'
        "concept pages touched</text>",
    ]
    for number, (name, orders) in enumerate(curves.items()):
        parts.append(f'<g transform="translate({_LEFT + number * (_WIDTH + _GAP)} {_TOP})">')
        parts += _panel(name, orders, has_scale=number == 0)
        parts.append("</g>")
    for number, order in enumerate(_STYLES):
        x, y = _LEFT + 76 * number, height - 14
        parts.append(_line(order, [(x, y - 4), (x + 20, y - 4)]))
        parts.append(f'<text x="{x + 24}" y="{y}" text-anchor="start">{order}</text>')
    return _svg(width, height, "middle", parts)


def scale(per_document):
    """`per_document` is `{size: milliseconds of each series}`."""
    left, bar, row_height, longest = 150, 16, 68, 380
    unit, height = (
        longest / max(map(max, per_document.values())),
        64 + row_height * len(per_document),
    )
    parts = [f'<text x="{left}" y="20" font-weight="bold">Milliseconds per document</text>']

    def draw(x, y, length, colour, label):
        parts.append(f'<rect x="{x}" y="{y}" width="{length}" height="{bar}" fill="{colour}"/>')
        parts.append(f'<text x="{x + length + 5}" y="{y + 12}">{label}</text>')

    for row, (size, values) in enumerate(per_document.items()):
        top, label = 34 + row * row_height, f"{size:,} documents"
        parts.append(f'<text x="{left - 10}" y="{top + 30}" text-anchor="end">{label}</text>')
        for number, (value, colour) in enumerate(zip(values, _SERIES.values(), strict=True)):
            draw(left, top + number * (bar + 2), round(value * unit), colour, f"{value:.2f}")
    for number, (name, colour) in enumerate(_SERIES.items()):
        draw(left + 135 * number, height - 28, bar, colour, name)
    return _svg(left + longest + 70, height, "start", parts)


def _svg(width, height, anchor, parts):
    frame = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' font-family="sans-serif" font-size="12" text-anchor="{anchor}">'
        '<rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([frame, *parts, "</svg>\n"])


def _panel(name, orders, *, has_scale):
    yield f'<text x="{_WIDTH // 2}" y="-14" font-weight="bold">{escape(name)}</text>'
    yield f'<text x="{_WIDTH // 2}" y="{_HEIGHT + 34}">documents committed</text>'
    for percent in range(0, 101, 25):
        x, y = _WIDTH * percent // 100, _HEIGHT - _HEIGHT * percent // 100
        yield f'<path d="M{x} 0V{_HEIGHT}M0 {y}H{_WIDTH}" stroke="#e4e4e4" fill="none"/>'
        yield f'<text x="{x}" y="{_HEIGHT + 16}">{percent}%</text>'
        if has_scale:
            yield f'<text x="-6" y="{y + 4}" text-anchor="end">{percent}%</text>'
    for order in _STYLES:
        counts = orders[order]
        step, scale = _WIDTH / (len(counts) - 1), _HEIGHT / (counts[-1] or 1)
        yield _line(order, [(n * step, _HEIGHT - count * scale) for n, count in enumerate(counts)])


def _line(order, points):
    colour, dashes = _STYLES[order]
    places = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return (
        f'<polyline points="{places}" fill="none" stroke="{colour}" stroke-width="2"'
        f' stroke-dasharray="{dashes}"/>'
    )
