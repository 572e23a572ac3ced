"""Draws the chart of docs/how/speed.md from the results that `make bench` leaves in build/bench.json."""

import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from workloads import RADII

ROOT = Path(__file__).parents[1]
results = json.loads((ROOT / "build" / "bench.json").read_text())
figure = Figure(figsize=(7, 3.2), layout="constrained")
ax = figure.subplots()
for offset, (kind, radius) in zip((-0.2, 0.2), RADII.items(), strict=True):
    work = f"{kind}={radius}, long tables, against the compiled loop"
    rows = [row for row in results if row["work"] == work]
    ratios = [row["baseline"] / row["seconds"] for row in rows]
    ax.bar_label(ax.bar(np.arange(len(rows)) + offset, ratios, 0.4, label=f"{kind}={radius}"), fmt="%.1f")
    ax.set_xticks(range(len(rows)), [row["data"] for row in rows])
ax.set(ylabel="times as fast as the compiled loop", title="A whole selection on one thread")
ax.margins(y=0.12)
ax.spines[["top", "right"]].set_visible(False)
ax.legend(frameon=False, loc="upper left")
figure.savefig(ROOT / "docs" / "images" / "speed.png", dpi=110)
