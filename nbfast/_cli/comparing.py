"""`nbfast compare`."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import nbfast
from nbfast._base.files import writing_whole

from . import console
from .drawing import draw, on_axes
from .files import ReadOptions, check_output, read_dataset
from .files.writing import write_columns

WRITTEN = "results.csv", "tables.md", "tables.tex", "ranks.png", "ranks.pdf", "sweep.png", "sweep.pdf"
NO_TABLES = ".md", ".names", ".pdf", ".html", ".json", ".png", ".py"


def _may_be_table(path: Path) -> bool:
    """A link that leads nowhere counts, so that its table is not dropped in silence."""
    is_file = os.path.isfile(path) or not os.path.exists(path)  # noqa: PTH110, PTH113  these never raise
    return is_file and path.suffix.lower() not in NO_TABLES


def compare(file: str, output: str, sets: Sequence[str] = (), force: bool = False, **flags: Any) -> None:
    folder, reading = Path(output), {field.name for field in fields(ReadOptions)} & flags.keys()
    paths = [path for path in sorted(Path(file).glob("[!.]*")) if _may_be_table(path)]
    stems = [path.name.partition(".")[0] for path in paths]
    named = {
        stem if stems.count(stem) == 1 else path.name: path for stem, path in zip(stems, paths, strict=True)
    }
    if (unknown := [name for name in sets if name not in named]) or not named:
        raise ValueError(f"{file} holds no table" + (f" named {unknown[0]!r}" if sets else ""))
    if folder.resolve() == Path(file).resolve():
        raise ValueError("--output must be another folder than that of the tables")
    folder.mkdir(parents=True, exist_ok=True)
    for name in WRITTEN:
        check_output(folder / name, file, suffixes=None, force=force)
    options, datasets = ReadOptions(**{name: flags.pop(name) for name in reading}), {}
    for name in sets or named:
        try:
            dataset = read_dataset(named[name], options)
        except (ValueError, OSError, MemoryError) as error:
            cause = getattr(error, "strerror", None) or str(error) or "out of memory"
            console.warn(f"{name} is left out: {cause}")
            continue
        console.say(f"{name}: {len(dataset.X):,} x {dataset.X.shape[1]:,}, with the target {dataset.target}")
        for warning in dataset.warnings:
            console.warn(f"{name}: {warning}")
        told = {"groups": dataset.groups, "categorical_features": dataset.listed, "task": options.task}
        datasets[name] = dataset.X, dataset.labels, told
    if not datasets:
        raise ValueError(f"no table in {file} could be read")
    found = nbfast.compare(datasets, **flags, cache=folder / "cells", progress=console.shows_progress())
    console.say(f"\n{found}")
    results = found.results.assign(features=found.results["features"].str.join("; "))
    write_columns(folder / "results.csv", [(name, column.to_numpy()) for name, column in results.items()])
    made = {"tables.md": found.to_markdown().encode(), "tables.tex": found.to_latex().encode()}
    if len(ranks := found.ranks()) and ranks.shape[1] > 1:
        plots = {"ranks": nbfast.plot.critical_difference, "sweep": nbfast.plot.held_out_sweep}
        for name in list(plots)[: 1 if found.sweep.empty else 2]:
            made |= {
                f"{name}.{kind}": draw(on_axes(plots[name], found, 9, 4), kind) for kind in ("png", "pdf")
            }
    for name in set(WRITTEN[1:]) - made.keys():  # of an earlier run
        (folder / name).unlink(missing_ok=True)
    for name, content in made.items():
        with writing_whole(folder / name) as draft:
            draft.write_bytes(content)
    console.say(f"Wrote results.csv, {', '.join(made)} to {output}.")
