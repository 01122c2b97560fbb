"""Draws the table of `activate` in docs/recall.md: `python -m benchmarks.recall_chart`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DOCS = Path(__file__).parents[1] / "docs"
PUBLIC_SETS = 5
COLOURS = {"Vector search": "#c3cad2", "Vector + BM25": "#7f8b99", "langchain-slowave": "#2563a8"}


def main() -> None:
    rows: dict[str, list[str]] = {}
    page = (DOCS / "recall.md").read_text(encoding="utf-8")
    for line in page.partition("images/recall.svg")[2].splitlines():
        if line.startswith("| "):
            name, *cells = (cell.strip() for cell in line.split("|")[1:-1])
            rows.setdefault(name, cells[:PUBLIC_SETS])
    figure, axes = plt.subplots(figsize=(9, 3.4), layout="constrained")
    places = np.arange(PUBLIC_SETS)
    for step, (name, colour) in enumerate(COLOURS.items(), -1):
        values = list(map(float, rows[name]))
        bars = axes.bar(places + 0.28 * step, values, 0.26, label=name, color=colour)
        axes.bar_label(bars, fmt="%.2f", fontsize=9)
    axes.set_xticks(places, rows[""])
    axes.set(ylim=(0, 1.05), ylabel="Recall")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(COLOURS), frameon=False)
    figure.savefig(DOCS / "images" / "recall.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
