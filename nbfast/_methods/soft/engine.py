"""Scores subsets by the log score or the R² of their soft votes, over blocks here or on a cluster."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from nbfast._base.arrays import Subset, hash_factors
from nbfast._base.workers import Workers
from nbfast._kernels.soft._race import Race
from nbfast._kernels.soft.block import FEWEST_MIXED, PANEL_ROWS, Block
from nbfast._targets.classes.loss import mean_area

BLOCK_ROWS = 1024  # the least, where there are several blocks
USUAL_ROWS = 250  # a block with fewer gets wider votes and a heavier prior, and one with more the opposite
# The multiples of the usual width, of which a subset takes the best. `prefix_shares` takes them in fours.
ZOOMS = 0.25, 0.5, 1.0, 2.0
# In a race, each stage sees four times the rows of the one before, and only the leading few run the last.
STAGES, LEADERS = 3, 8
Task = Callable[..., Any]
Spans = list[tuple[int, slice]]  # some blocks, each with a span of its rows


class SubsetScore(NamedTuple):
    score: float
    zoom: float
    losses: bytes  # a float32 for each row


class SoftEngine:
    def __init__(self, blocks: list[Block], workers: Workers) -> None:
        self.blocks, self.workers, self._host = blocks, workers, workers.host((blocks, workers))
        self.n_rows, self.n_places = sum(block.n_rows for block in blocks), blocks[0].order.size * len(blocks)
        self.prior = USUAL_ROWS / self.blocks[0].n_rows  # in votes
        self.smoothing = math.sqrt(self.prior)
        self._scores: dict[frozenset[int], SubsetScore] = {}
        ends = [self.n_places]
        while min(blocks[0].n_rows, ends[0]) >= FEWEST_MIXED and len(ends) < STAGES:
            ends.insert(0, ends[0] // (4 * PANEL_ROWS) * PANEL_ROWS)
        self._stages = [self.spans(start, stop) for start, stop in pairwise([0, *ends])]

    def spans(self, start: int, stop: int) -> Spans:
        """Of the blocks' rows in turn, which begin again after the last."""
        size = self.n_places // len(self.blocks)
        return [
            (i % len(self.blocks), slice(max(0, start - i * size), stop - i * size))
            for i in range(start // size, -(-stop // size))
        ]

    def map(self, task: Task, spans: Spans, *arguments: Any) -> list[Any]:
        """task(block, span, *arguments, workers) for each."""
        return list(
            self._host.collect([self._host.submit(0, _on_block, task, *one, *arguments) for one in spans])
        )

    def score(self, subset: Subset) -> SubsetScore:
        if (key := frozenset(subset)) not in self._scores:
            self._score(subset, b"")
        return self._scores[key]

    def score_prefixes(self, subset: Subset) -> list[float]:
        """Of its first column, its first two, and so on."""
        known = [self._scores.get(frozenset(subset[:size])) for size in range(1, len(subset) + 1)]
        missing, found = [size for size, one in enumerate(known, 1) if one is None], dict[int, float]()
        if missing:
            sizes = range(missing[0], missing[-1] + 1)
            widths = np.outer(list(map(self._width, sizes)), ZOOMS).astype(np.float32)
            given = np.array(subset[: missing[-1]], np.intp), widths, self.prior
            losses = np.mean(self.map(Block.prefix_losses, self.spans(0, self.n_places), *given), axis=0)
            found = dict(zip(sizes, (1 - losses.min(axis=1)).tolist(), strict=True))
        return [one.score if one else found[size] for size, one in enumerate(known, 1)]

    def beats(self, subset: Subset, rival: Subset) -> bool:
        """A subset that falls far behind is not scored to the end."""
        to_beat = self.score(rival)
        found = self._scores.get(frozenset(subset)) or self._score(subset, to_beat.losses)
        return found is not None and found.score > to_beat.score

    def score_additions(self, selected: Subset, units: Sequence[Subset]) -> list[float]:
        """All at the zoom that suits the selected columns. Those that were dropped have estimates."""
        zoom = self.score(selected).zoom if selected else 1.0

        def race(shared: Subset, candidates: list[int]) -> list[float]:
            width = zoom * self._width(len(shared) + bool(candidates))
            return self._race(shared, candidates, [width] * (len(candidates) or 1)).scores()

        singles = [unit[0] for unit in units if len(unit) == 1]
        found = iter(race(selected, singles) if singles else [])
        return [next(found) if len(unit) == 1 else race(selected + unit, [])[0] for unit in units]

    def auc(self, subset: Subset) -> float | None:
        """The weighted leave-one-out AUC of the votes behind `score`; None for votes that are a mean."""
        if self.blocks[0].has_numbers or not subset:
            return None if self.blocks[0].has_numbers else 0.5
        width = self.score(subset).zoom * self._width(len(subset))
        return fmean(self.map(_auc, self.spans(0, self.n_places), subset, width, self.prior))

    def _width(self, size: int) -> float:
        return 2 * math.sqrt(size) * self.smoothing

    def _score(self, subset: Subset, rival: bytes) -> SubsetScore | None:
        widths = [zoom * self._width(len(subset)) for zoom in ZOOMS]
        race = self._race(sorted(subset), [], widths, rival)  # sorted, or the order would change the rounding
        if race.n_seen == self.n_places:
            found = SubsetScore(race.score, ZOOMS[race.leader], race.leading_losses())
            self._scores[frozenset(subset)] = found
        return self._scores.get(frozenset(subset))

    def _race(self, shared: Sequence[int], added: list[int], widths: list[float], rival: bytes = b"") -> Race:
        """Of the widths, each with its added column if there are any. It ends once all trail the `rival`."""
        race = Race(len(widths), self.n_places, len(self.blocks))
        for stage, spans in enumerate(self._stages, 1):
            candidates = [added[i] for i in race.running] if added else []
            columns = np.array([*shared, *candidates], np.intp)
            running = np.array([widths[i] for i in race.running], np.float32)
            race.add(self.map(Block.losses, spans, columns, len(shared), running, self.prior))
            if stage == len(self._stages) or (rival and race.cannot_beat(rival)):
                break
            race.drop_hopeless(LEADERS if stage + 1 == len(self._stages) else len(widths))
            if added and len(race.running) == 1:  # the search will score that subset anyway
                race.score = self.score((*shared, added[race.leader])).score
                break
        return race


def _on_block(held: tuple[list[Block], Workers], task: Task, index: int, *arguments: Any) -> Any:
    blocks, workers = held
    return task(blocks[index], *arguments, workers)


def _auc(block: Block, _: slice, subset: Subset, width: float, prior: float, workers: Workers) -> float:
    n = block.n_rows
    dense, places = block.part(subset)
    votes = dense.class_votes(dense.values, places, np.array([width]), workers)[0, :, :n]
    votes = votes.astype(np.float64)  # a very light class has shares that float32 rounds to ties
    shares = (votes + prior * block.class_shares[:, None]) / (votes.sum(axis=0) + prior)
    auc = partial(mean_area, block.labels[:n].astype(np.intc), weights=block.weights[:n].astype(np.float64))
    bits = block.cells(subset).view(np.int32)
    distinct, kinds = np.unique(np.einsum("j,ji->i", hash_factors(len(subset)), bits), return_inverse=True)
    if len(distinct) == n:
        return auc(shares)
    # Leaving a row out puts it just under its twins of other classes, though no classifier can tell them
    # apart. The last two terms differ only in the pairs of twins, and so make those ties.
    by_kind = kinds + 0 * shares
    return auc(shares) + auc(by_kind) - auc(by_kind + shares / 2)
