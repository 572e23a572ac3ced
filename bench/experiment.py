"""The experiment of Zhang and Dou (2017): AUC and column count before and after selection, by radius.

The paper leaves the kind of radius and the stopping rule open, so there is a table for each reading.
"""

import argparse
import warnings
from collections.abc import Mapping, Sequence
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from datasets import Dataset, load_sets

import nbfast

RADII = (0.1, 0.2, 0.3, 0.4)
TIE = 1e-12  # as in the search: closer scores are equal


class Reading(NamedTuple):
    radius_option: str
    stop: str

    def __str__(self) -> str:
        return f'`{self.radius_option}`, `stop="{self.stop}"`'


class Outcome(NamedTuple):
    """Of one selection, or the mean of several."""

    auc_before: float
    auc_after: float
    size_before: float
    size_after: float
    empty_before: float
    empty_after: float


READINGS = [Reading(*pair) for pair in product(("relative_radius", "radius"), ("match_full", "no_gain"))]
Results = Mapping[str, Sequence[Outcome]]  # for each set, an outcome a radius


def measure(data: Dataset, reading: Reading, radius: float, criterion: str) -> Outcome:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nbfast.RadiusWarning)  # unsuitable radii are part of the experiment
        found = nbfast.select_features(
            data.X, data.y, criterion=criterion, stop=reading.stop, **{reading.radius_option: radius}
        )
    return Outcome(
        found.full_score,
        found.score,
        data.X.shape[1],
        len(found.features),
        found.full_empty_share,
        found.empty_share,
    )


def run(sets: Mapping[str, Dataset], reading: Reading, criterion: str) -> Results:
    results = {}
    for name, data in sets.items():
        try:
            results[name] = [measure(data, reading, radius, criterion) for radius in RADII]
        except (TypeError, ValueError) as error:
            raise SystemExit(f"{name}: {error}") from None
    return results


def mean(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(*map(fmean, zip(*outcomes, strict=True)))


def means_by_radius(results: Results) -> list[Outcome]:
    return [mean(outcomes) for outcomes in zip(*results.values(), strict=True)]


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(map(line, [header, rule, *rows]))


def tables(results: Results) -> str:
    """AUC, column count and empty share: for each set and radius."""
    rows = [*results.items(), ("**mean**", means_by_radius(results))]
    cells = {
        "AUC": lambda outcome: f"{outcome.auc_before:.3f} → {outcome.auc_after:.3f}",
        "columns": lambda outcome: f"{round(outcome.size_before, 1)} → {round(outcome.size_after, 1)}",
        "empty": lambda outcome: f"{outcome.empty_before:.0%} → {outcome.empty_after:.0%}",
    }
    any_empty = any(outcome.empty_before or outcome.empty_after for _, row in rows for outcome in row)
    parts = [
        markdown([title, *map(str, RADII)], [[name, *map(cell, row)] for name, row in rows])
        if title != "empty" or any_empty
        else "Empty neighborhoods: 0% throughout."
        for title, cell in cells.items()
    ]
    return "\n\n".join(parts)


def findings(results: Results) -> dict[str, str]:
    """The paper's three findings, as counts."""
    runs = [outcome for row in results.values() for outcome in row]
    gains = [outcome.auc_after - outcome.auc_before for outcome in runs]

    def sets_falling(field: str) -> str:
        series = [[getattr(outcome, field) for outcome in row] for row in results.values()]
        return f"{sum(all(a > b + TIE for a, b in pairwise(aucs)) for aucs in series)} of {len(series)}"

    return {
        "runs where AUC rises": f"{sum(gain > TIE for gain in gains)} of {len(runs)}",
        "runs where it drops": f"{sum(gain < -TIE for gain in gains)} of {len(runs)}",
        "mean gain": f"{fmean(gains):+.3f}",
        "columns kept": f"{mean(runs).size_after / mean(runs).size_before:.0%}",
        "sets falling, before": sets_falling("auc_before"),
        "sets falling, after": sets_falling("auc_after"),
    }


def summary(by_reading: Mapping[Reading, Results]) -> str:
    found = {reading: findings(results) for reading, results in by_reading.items()}
    header = ["reading", *next(iter(found.values()))]
    return markdown(header, [[str(reading), *row.values()] for reading, row in found.items()])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        help="CSV files with a header row and the label last (default: sets bundled with scikit-learn)",
    )
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="file names without .csv (default: all)")
    parser.add_argument(
        "--criterion",
        choices=("pooled_auc", "auc"),
        default="pooled_auc",
        help="pooled_auc, the default, is the paper's; auc adds nbfast's rule for twins",
    )
    parser.add_argument("--held-out", action="store_true", help="also compare the readings on held-out rows")
    options = parser.parse_args(arguments)
    try:
        sets = load_sets(options.folder, options.sets)
    except (OSError, TypeError, ValueError) as error:
        raise SystemExit(f"cannot read the sets in {options.folder}: {error}") from None

    print(f'Leave-one-out `criterion="{options.criterion}"`. The scores are in-sample.')
    print("Under each radius stands: all columns → selected columns.")
    by_reading = {}
    for reading in READINGS:
        by_reading[reading] = run(sets, reading, options.criterion)
        print(f"\n### {reading}\n\n{tables(by_reading[reading])}", flush=True)
    print(f"\n### Summary\n\n{summary(by_reading)}")
    print("\nA run is one set at one radius. A set is falling if its AUC drops at each larger radius.")
    if options.held_out:
        methods = {
            f"{option}, {stop}": {"criterion": options.criterion, "stop": stop, option: RADII}
            for option, stop in READINGS
        }
        print(f"\n### Held out\n\n{nbfast.compare(sets, methods, progress=True).to_markdown()}")


if __name__ == "__main__":
    main()
