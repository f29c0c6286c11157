"""Draws ratios as SVG: a row for each way to run Parley, and a dot for each case."""

import html
import math
import statistics

LEFT, WIDTH, ROW, TOP = 210, 520, 30, 34
LOW, HIGH = 0.25, 16


def x(ratio: float) -> float:
    return round(LEFT + WIDTH * math.log(min(max(ratio, LOW), HIGH) / LOW, HIGH / LOW), 1)


def draw(rows: dict[str, dict[str, float]]) -> str:
    bottom = TOP + ROW * len(rows)
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {LEFT + WIDTH + 20} {bottom + 26}" font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{LEFT}" y="18">Speed over the fastest peer: a dot for each case, a bar at the geometric mean</text>']
    for tick in (0.25, 0.5, 1, 2, 4, 8, 16):
        lines.append(f'<path d="M{x(tick)} {TOP}V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>'
                     f'<text x="{x(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}x</text>')
    for i, (label, dots) in enumerate(rows.items()):
        y = TOP + ROW * i + ROW // 2
        lines.append(f'<text x="{LEFT - 10}" y="{y + 4}" text-anchor="end">{html.escape(label)}</text>')
        for name, ratio in dots.items():
            lines.append(f'<circle cx="{x(ratio)}" cy="{y}" r="4" opacity=".5" fill="{"#0072b2" if ratio >= 1 else "#d55e00"}">'
                         f'<title>{html.escape(name)}: {ratio:.2f}</title></circle>')
        lines.append(f'<path d="M{x(statistics.geometric_mean(dots.values()))} {y - 11}v22" stroke="black" stroke-width="3"/>')
    return "\n".join([*lines, "</svg>\n"])
