"""The options that everything with labels and a radius takes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from nbfast._base.arrays import LabelsLike, TableLike
from nbfast._base.checks import ColumnList, check_choice, check_number
from nbfast._base.messages import Message, Option
from nbfast._base.progress import SILENT, Progress
from nbfast._base.threads import Workers, count_threads
from nbfast._data.encoding import SCALES
from nbfast._data.table import Table, read_table
from nbfast._kernels.pairs.index import METRICS, Rule

ON_EMPTY = ("prior", "nearest", "error")
NEAREST = Option("on_empty", "nearest")
DEFAULT_RELATIVE_RADIUS = 0.1


@dataclass(frozen=True, kw_only=True)
class Neighborhood:
    """Which rows are a row's neighbors, checked once. The public docstrings take their entries from here.

    Parameters
    ----------
    X
        An array, a nested list, a DataFrame or a SciPy sparse matrix. Category, text and bool columns are
        categorical. A missing value is NaN or None.
    y
        A class label for each row, of at least two classes.
    on_empty
        What a row with no neighbor gets: the class shares of all rows ("prior"), the votes of its nearest
        rows ("nearest"), or a ValueError ("error").
    radius
        Rows within this distance are neighbors. Not with `relative_radius`.
    relative_radius
        Gives each row its own radius, from the distance to its nearest other row (0) to that to its
        farthest (1). With neither radius given, it is 0.1.
    metric
        "euclidean", "manhattan" or "chebyshev".
    scale
        How numeric columns are brought to [0, 1]: "minmax", or "rank", which resists outliers. None leaves
        them as they are.
    categorical_features
        Further columns whose values are only equal or different, as names, positions or a mask.
    n_jobs
        The number of threads, as in scikit-learn. -1 is every core that the process may use.
    """

    on_empty: str = "prior"
    radius: float | None = None
    relative_radius: float | None = None
    metric: str = "euclidean"
    scale: str | None = "minmax"
    categorical_features: ColumnList | None = None
    n_jobs: int | None = -1

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From those of the arguments that are options."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def __post_init__(self) -> None:
        for name, choices in (("on_empty", ON_EMPTY), ("metric", METRICS), ("scale", SCALES)):
            check_choice(name, getattr(self, name), choices)
        if self.radius is None:
            share = DEFAULT_RELATIVE_RADIUS if self.relative_radius is None else self.relative_radius
            vars(self)["relative_radius"] = check_number("relative_radius", share, 1)
        elif self.relative_radius is None:
            vars(self)["radius"] = check_number("radius", self.radius)
        else:
            raise ValueError("give radius or relative_radius, not both")
        if isinstance(self.categorical_features, Iterator):  # it may be read more than once
            vars(self)["categorical_features"] = list(self.categorical_features)
        count_threads(self.n_jobs)

    @property
    def rule(self) -> Rule:
        relative, metric = self.radius is None, METRICS.index(self.metric)
        reach_nearest = self.on_empty == "nearest" and not relative
        return Rule(self.radius or self.relative_radius or 0.0, relative, metric, reach_nearest)

    def with_radius(self, option: str, value: float) -> Self:
        radii: dict[str, Any] = {"radius": None, "relative_radius": None, option: value}
        return replace(self, **radii)

    def workers(self, progress: Progress = SILENT) -> Workers:
        return Workers(count_threads(self.n_jobs), progress)

    def read(self, X: TableLike, y: LabelsLike) -> Table:
        """With all its columns, whatever they are."""
        return read_table(X, y, self.metric, self.scale, self.categorical_features)

    def check_empty(self, n_empty: int, n_rows: int, where: str = "") -> None:
        if n_empty and self.on_empty == "error":
            found = Message(f"{n_empty} of {n_rows} rows have no neighbor", where)
            others = Message(Option("relative_radius"), ", or ", Option("on_empty", "prior"), " or ", NEAREST)
            raise ValueError(
                Message(found, ", and ", Option("on_empty", "error"), ". Use a larger radius, ", others)
            )
