"""Which rows each fold trains on, and which it holds out. All that hold rows out ask a `Splitter`."""

import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np

from nbfast._base.arrays import Indices, LabelsLike, TableLike
from nbfast._base.checks import check_count
from nbfast._base.messages import Message, Option, Row
from nbfast._data.annotated import as_table
from nbfast._data.containers import take, with_row_access
from nbfast._data.labels import read_groups
from nbfast._data.sparse import unnamed
from nbfast._held_out.dealing import deal
from nbfast._kinship.order import Order, cut
from nbfast._tables.table import Reading

Splits: TypeAlias = list[tuple[Indices, Indices]]  # each fold's training and held-out rows
N_FOLDS = 5
MOST_INSIDE = 10  # folds of a fit, each of which costs a search


@dataclass(frozen=True)
class Splitter:
    """Of one table. No fold trains on a row that shares a group with, or copies, one that it holds out.

    Interpolated rows are in no fold. Rows in an order are held out in whole stretches.
    """

    X: TableLike
    table: Reading
    cv: Any = N_FOLDS  # a number of folds, a scikit-learn splitter, or a list of splits
    seed: Any = 0
    groups: LabelsLike = None  # as the caller gave them, for a scikit-learn splitter
    turn: float = 0.0  # how far the cuts between stretches are moved

    def __post_init__(self) -> None:
        if self.cv is None or isinstance(self.cv, Integral):
            vars(self)["cv"] = check_count("cv", N_FOLDS if self.cv is None else self.cv, 2)
        elif not hasattr(self.cv, "split") or isinstance(self.cv, str | type):
            if isinstance(self.cv, str) or not np.iterable(self.cv):
                raise ValueError(Message(Option("cv", self.cv), " is no number, splitter or list of splits"))
            vars(self)["cv"] = list(self.cv)

    @property
    def makes_folds(self) -> bool:
        """Whether it was given only their number."""
        return isinstance(self.cv, int)

    @property
    def is_random(self) -> bool:
        """Whether any of its folds is a fair sample of the rows."""
        return self.makes_folds and self.table.kinship.order is None

    @property
    def looks_ahead(self) -> bool:
        """Whether `split` predicts later rows from earlier ones."""
        order = self.table.kinship.order
        return self.makes_folds and order is not None and order.is_given

    def split(self) -> Splits:
        """The folds of a score that is reported. Any that cannot be used are an error."""
        splits, target = self._kept_apart(self._ask(self._as_scikit_learn_takes_it())), self.table.target
        for number, (train, _) in enumerate(splits, 1):
            if len(np.unique(target.strata[train])) < 2:
                left = f"hold only one {target.words.stratum}" if train.size else "are none"
                why = ", without those of the groups that it holds out" * (self.groups is not None)
                lack = f"the training rows of fold {number} {left}{why}"
                raise ValueError(Message(lack, "; use other folds (", Option("cv"), ")"))
        return splits

    def split_for_fit(self, rows: Indices | None = None) -> Splits:
        """The folds inside a fit, on these real rows or all, less those with too little to train on.

        There may be none. Random ones need no scikit-learn, which is slow to import.
        """
        strata = self.table.target.strata
        if self.makes_folds:
            splits = self._own_folds(self._real_rows if rows is None else rows)
        else:
            splits = self._kept_apart(self._merged(self._ask(self.cv)))
            if rows is not None:
                splits = [(np.intersect1d(train, rows), np.intersect1d(test, rows)) for train, test in splits]
        return [(train, test) for train, test in splits if test.size and train.size and np.ptp(strata[train])]

    def reseeded(self) -> Self:
        """With other random folds."""
        random = (
            self.seed if isinstance(self.seed, np.random.RandomState) else np.random.RandomState(self.seed)
        )
        return replace(self, seed=random.randint(2**31))

    def inside(self, rows: Indices | None = None, table: Reading | None = None) -> Self:
        """The same kind of split, for a fit on all rows, or on these and their table."""
        inner = replace(self, cv=N_FOLDS, turn=0.0) if self.makes_folds else self
        if rows is None or table is None:
            return inner
        groups = None if self.groups is None else np.ravel(np.asarray(self.groups))[rows]
        inner = replace(inner, X=take(with_row_access(self.X), rows), table=table, groups=groups)
        if self.makes_folds or (hasattr(self.cv, "split") and inner._can_ask()):
            return inner
        # What is left of each split of the whole, by the places of its rows among these.
        places = [[np.flatnonzero(np.isin(rows, side)) for side in split] for split in self._ask(self.cv)]
        left = [(train, test) for train, test in places if train.size and test.size]
        return replace(inner, cv=left or N_FOLDS)

    @property
    def _n_rows(self) -> int:
        return len(self.table.target.strata)

    @property
    def _real_rows(self) -> Indices:
        return np.flatnonzero(self.table.kinship.are_real(self._n_rows))

    def _as_scikit_learn_takes_it(self) -> Any:
        from sklearn.model_selection import KFold, StratifiedKFold

        if not self.makes_folds:
            return self.cv
        asked, kinship = Option("cv", self.cv), self.table.kinship
        if self.cv > self._n_rows:
            raise ValueError(Message(asked, f" needs as many rows, but there are {self._n_rows}"))
        if kinship.is_none:
            kind = StratifiedKFold if self.cv <= self.table.target.sizes.max() else KFold
            return kind(self.cv, shuffle=True, random_state=self.seed)
        if self.cv > (n_groups := len(np.unique(self.table.groups[self._real_rows]))):
            raise ValueError(Message(asked, f" needs as many groups, but there are {n_groups}"))
        if kinship.order and self.looks_ahead:
            return self._ahead(kinship.order)
        return self.reseeded()._own_folds(self._real_rows)

    def _own_folds(self, rows: Indices) -> Splits:
        """A row is held out if it and its group lie in the fold's stretch, and trains if neither does."""
        if (order := (kinship := self.table.kinship).order) is None:
            return self._deal(rows, kinship.groups, self.cv)
        shares = np.array([order.progress, kinship.of_group(order.progress)])[:, rows]
        folds = cut((shares + self.turn) % 1 if self.turn else shares, self.cv)
        return [(rows[(folds != k).all(axis=0)], rows[(folds == k).all(axis=0)]) for k in range(self.cv)]

    def _ahead(self, order: Order) -> Splits:
        """Each period is predicted from those before it, as soon as they have something to learn."""
        rows, strata, splits = np.flatnonzero(order.counts), self.table.target.strata, []
        own, of_group = cut(
            np.array([order.times, self.table.kinship.of_group(order.times)])[:, rows], self.cv + 1
        )
        for k in range(1, self.cv + 1):
            train, test = rows[(own < k) & (of_group != k)], rows[(own == k) & (of_group == k)]
            if test.size and train.size and np.ptp(strata[train]) and np.ptp(self.table.groups[train]):
                splits.append((train, test))
        if not splits:
            lack = f"no earlier rows with more than one {self.table.target.words.stratum}"
            raise ValueError(Message(Option("order"), f" leaves {lack} to learn from"))
        return splits

    def _deal(self, rows: Indices, groups: Indices | None, n_folds: int) -> Splits:
        folds = deal(
            self.table.target.strata[rows], None if groups is None else groups[rows], n_folds, self.seed
        )
        return [(rows[folds != k], rows[folds == k]) for k in range(n_folds)]

    def _ask(self, cv: Any) -> Splits:
        """The splits of a scikit-learn splitter, or of a list."""
        if hasattr(cv, "split"):
            is_column = np.shape(self.groups) == (self._n_rows, 1)
            groups = np.ravel(np.asarray(self.groups)) if is_column else self.groups
            with warnings.catch_warnings():
                # A class that is absent from some folds is allowed for, and so are ignored groups.
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
                cv = list(cv.split(unnamed(as_table(self.X)), self.table.target.for_splitters(), groups))
        rows = np.arange(self._n_rows)
        try:
            splits = [(rows[train], rows[test]) for train, test in cv if len(test)]
        except IndexError as error:
            raise ValueError(Message(Option("cv"), f" names rows that X does not have: {error}")) from None
        except (TypeError, ValueError):
            raise ValueError(
                Message(Option("cv"), " must list pairs of training and held-out rows")
            ) from None
        if not splits:
            raise ValueError(
                "cv gives no fold with held-out rows; a generator of splits can be used only once"
            )
        for number, (train, test) in enumerate(splits, 1):
            if (both := train[np.isin(train, test)]).size:
                found = f": fold {number} holds out rows that it also trains on, such as ", Row(both[0])
                raise ValueError(Message(Option("cv"), *found))
        return splits

    def _can_ask(self) -> bool:
        """A splitter may need more rows or groups than a part of a table has, or be made for the whole."""
        try:
            return not hasattr(self.cv, "test_fold") and bool(self._ask(self.cv))
        except (ValueError, IndexError):
            return False

    def _merged(self, splits: Splits) -> Splits:
        """Very many folds become a few, unless they leave rows out of training, as folds in time do."""
        if len(splits) <= MOST_INSIDE or any(len(train) + len(test) < self._n_rows for train, test in splits):
            return splits
        last_held_out = np.full(self._n_rows, -1)
        for number, (_, test) in enumerate(splits):
            last_held_out[test] = number
        return self._deal(np.arange(self._n_rows), last_held_out, N_FOLDS)

    def _kept_apart(self, splits: Splits) -> Splits:
        """The caller's folds may know nothing of the groups, the copies or the interpolated rows."""
        given = None if self.groups is None else read_groups(self.groups, self._n_rows)
        for codes in given, self.table.kinship.copies:
            if codes is not None:
                splits = [(train[~np.isin(codes[train], codes[test])], test) for train, test in splits]
        are_real = self.table.kinship.are_real(self._n_rows)
        return [
            (train[are_real[train]], test[are_real[test]]) for train, test in splits if are_real[test].any()
        ]
