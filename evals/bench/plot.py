"""Draws the times of the answers as SVG: a bar to the median, and a line on to p90 and p99."""

from collections.abc import Iterator

from evals.bench import Report

WIDTH, LEFT, RIGHT, BAR = 760, 150, 130, 15
OURS, STOCK, INK = "#1f6f5c", "#b0763a", "#333"

Row = tuple[str, list[tuple[Report, str]]]


def draw(report: Report) -> str:
    stock = report.get("baseline_kinds", {})
    whole = {key.removeprefix("baseline_"): value for key, value in report.items() if key.startswith("baseline_")}
    pairs = {"all but writes": (report, whole)} | {kind: (f, stock.get(kind)) for kind, f in report["kinds"].items()}
    kinds = [(name, [(ours, OURS)] + [(theirs, STOCK)] * bool(theirs)) for name, (ours, theirs) in pairs.items()]
    stages = [(name, [(figures, OURS)]) for name, figures in report["stages"].items()]
    key = f'<tspan fill="{OURS}">OnRecord</tspan>' + f' and <tspan fill="{STOCK}">stock Pipecat</tspan>' * bool(stock)
    shapes, top = list[str](), 0
    for title, rows in ((f"Last word to first audio: {key}", kinds), ("OnRecord's stages, which overlap", stages)):
        shapes += _panel(title, rows, top)
        top += 44 + sum(len(bars) * BAR + 8 for _, bars in rows)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" font-family="sans-serif" font-size="12" '
        f'fill="{INK}">\n<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _panel(title: str, rows: list[Row], top: int) -> Iterator[str]:
    scale = (WIDTH - LEFT - RIGHT) / max(figures["p99_ms"] for _, bars in rows for figures, _ in bars)
    yield f'<text x="12" y="{top + 22}" font-size="14" font-weight="bold">{title}</text>'
    yield f'<text x="{WIDTH - 12}" y="{top + 22}" text-anchor="end">p50 / p90 / p99, ms</text>'
    y = top + 36
    for name, bars in rows:
        yield f'<text x="{LEFT - 10}" y="{y + 10}" text-anchor="end">{name.replace("_", " ")}</text>'
        for figures, colour in bars:
            times = [figures[f"p{p}_ms"] for p in (50, 90, 99)]
            p50, p90, p99 = (round(LEFT + time * scale) for time in times)
            yield f'<rect x="{LEFT}" y="{y}" width="{p50 - LEFT}" height="{BAR - 3}" fill="{colour}"/>'
            yield f'<path d="M{p50} {y + 6}H{p99}M{p90} {y + 1}v10M{p99} {y + 3}v6" stroke="{colour}"/>'
            yield f'<text x="{p99 + 6}" y="{y + 10}" font-size="11">{" / ".join(f"{t:,}" for t in times)}</text>'
            y += BAR
        y += 8
