"""Columns as the terms of a regression: a number is one, and so is each common level of a category."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nbfast._base.arrays import Floats, Indices, Singles
from nbfast._kernels.soft.block import Block

MOST_LEVELS = 32  # of one column


class BlockTerms(NamedTuple):
    owners: Indices  # each term's column; the numbers come first
    codes: Floats  # each term's level, or NaN for a number

    @classmethod
    def of(cls, block: Block, columns: Sequence[int]) -> Self:
        every = np.array(columns, np.intp)
        is_categorical = np.isfinite(block.caps[every])
        numeric = every[~is_categorical]
        levels = [(j, code) for j in every[is_categorical] for code in _commonest(block, j)]
        owners, codes = np.reshape(levels, (-1, 2)).T
        return cls(np.r_[numeric, owners.astype(np.intp)], np.r_[np.full(len(numeric), np.nan), codes])

    def values(self, block: Block, places: Indices) -> Singles:
        """[term of these][row]"""
        terms, codes = block.cells(self.owners[places]), self.codes[places]
        are_levels = ~np.isnan(codes)
        terms[are_levels] = math.sqrt(2) * (terms[are_levels] == codes[are_levels, None])
        return terms

    def products(self, block: Block, vectors: Singles, power: int = 1) -> Singles:
        """[term][vector]: of this power of each with vectors[vector][row]."""
        by_place, are_numbers = np.zeros((len(block.weights), len(vectors)), np.float32), np.isnan(self.codes)
        by_place[: block.n_rows] = vectors.T
        of_levels = self.values(block, np.flatnonzero(~are_numbers)) ** power @ vectors.T
        return np.vstack([block.products(by_place, self.owners[are_numbers], power), of_levels])


def _commonest(block: Block, column: int) -> Singles:
    codes, counts = np.unique(block.cells([column]), return_counts=True)
    return codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
