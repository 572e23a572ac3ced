"""The command line. It imports nothing slow or optional, so that --help is quick and always works."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from nbfast._data.encoding import SCALES
from nbfast._kernels.pairs.index import METRICS
from nbfast._methods.choice import METHODS
from nbfast._methods.radius.criteria import CRITERIA
from nbfast._methods.radius.method import RadiusMethod
from nbfast._methods.radius.neighborhood import DEFAULT_RELATIVE_RADIUS, ON_EMPTY
from nbfast._methods.radius.search import DIRECTIONS, STOPS
from nbfast._methods.soft.method import CRITERIA as SOFT_CRITERIA
from nbfast._methods.soft.method import SoftMethod
from nbfast._methods.soft.sampling import DEFAULT_MAX_ROWS
from nbfast._search.running import Running
from nbfast._targets.reading import TASKS
from nbfast._version import __version__

from . import console

ESTIMATORS = ("knn", "svm", "tree", "forest", "linear", "logistic")
_FORMATS = (
    "delimited text, Excel, Parquet, Stata, ARFF, KEEL, Orange, LIBSVM, MATLAB, .h5ad, Matrix Market or a "
    "10x folder, GCT, or a GEO series matrix; also zipped"
)
_FORCE = "replace a file that exists"
_COLUMNS = "A COLUMN is a name, or its number in the file from 1. COLUMNS are separated by commas."


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Absent flags are left to the library's defaults. Abbreviations would break as flags are added.
        super().__init__(**settings, argument_default=argparse.SUPPRESS, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise console.UsageError(f"{message}; see {self.prog} --help")

    def print_help(self, file: object = None) -> None:
        console.say(self.format_help().rstrip())


def parse(argv: Sequence[str] | None) -> dict[str, Any]:
    """Return the flags that were given, under the names of the library's options."""
    purpose = "Select the columns that predict best, and make a model of them."
    parser = _Parser(prog="nbfast", description=purpose)
    parser.add_argument("--version", action="version", version=f"nbfast {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    search = _add_search, _add_rows, _add_radius, _add_paper_search
    for name, summary, groups in (
        (
            "select",
            "choose the columns that predict a file's target best",
            (_add_outputs, _add_size_folds, *search),
        ),
        ("relevance", "find every column that is linked with the target", (_add_question, _add_outputs)),
        ("evaluate", "score the model of fit on held-out rows", (_add_folds, _add_judging, *search)),
        ("fit", "select, score on held-out rows, and save a model", (_add_model, _add_folds, *search[:3])),
        (
            "predict",
            "predict a file's rows with a saved model, and score it if they have labels",
            (_add_model, _add_predictions),
        ),
        ("compare", "score several algorithms on a folder of files", (_add_design,)),
    ):
        usage = f"%(prog)s FILE {'--model PATH ' * (_add_model in groups)}[flags]"
        usage = "%(prog)s FOLDER --output FOLDER [flags]" if name == "compare" else usage
        command = commands.add_parser(
            name, help=summary, description=summary, usage=usage, epilog=_COLUMNS, prog=f"nbfast {name}"
        )
        command.add_argument("file", metavar=usage.split()[1], help=_FORMATS)
        for add_flags in (*[_add_columns] * (name != "predict"), *groups, _add_reading):
            add_flags(command)
    namespace, unknown = parser.parse_known_args(argv)
    if unknown:
        commands.choices[namespace.command].error(f"unrecognized arguments: {' '.join(unknown)}")
    flags = vars(namespace)
    if flags.get("scale") == "none":
        flags["scale"] = None
    return flags


def _default(option: str) -> str:
    return f"(default: {(SoftMethod.defaults() | RadiusMethod.defaults() | Running.defaults())[option]})"


def _add_columns(parser: _Parser) -> None:
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COLUMN", help="what to predict (default: as declared, else the last column)")
    holds = "whether it holds classes or a quantity (default: a quantity if it has fractions)"
    add("--task", choices=TASKS[1:], help=holds)
    add("--drop", metavar="COLUMNS", action="append", help="leave these out; repeatable")
    categorical = "--categorical", "--categorical-features"
    add(*categorical, metavar="COLUMNS", action="append", help="read these as categories; repeatable")
    add("--missing-as-category", action="store_true", help="among categories, a missing cell is one more")


def _add_outputs(parser: _Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", dest="as_json", help="print the result as JSON, and nothing else")
    add("--output", metavar="PATH", help="write the reduced table: .csv, .tsv or .xlsx")
    _add_pictures(add, "the result")


def _add_pictures(add: Callable[..., object], what: str) -> None:
    add("--plot", metavar="PATH", help=f"draw {what}: .png, .svg or .pdf")
    page = "a page with the data's summary, the result and its plots"
    add("--report", metavar="PATH", help=f"write {page}: .html")
    add("--force", action="store_true", help=_FORCE)


def _add_question(parser: _Parser) -> None:
    add = parser.add_argument_group("tests").add_argument
    share = "the share of those found that may be chance"
    add("--fdr", type=float, metavar="RATE", help=f"{share} (default: 0.1)")
    add("--groups", metavar="COLUMN", help="rows that agree here, such as a patient's, are not independent")
    _add_order(add)
    add("--covariates", metavar="COLUMNS", action="append", help="count only what adds to these; repeatable")
    add("--random-state", type=seed, metavar="N", help="the seed of a long table's sample (default: 0)")
    add("--n-jobs", type=int, metavar="N", help=f"threads; -1 is every core {_default('n_jobs')}")


def _add_size_folds(parser: _Parser) -> None:
    what = "the number of folds that choose the size, for the soft method (default: 5)"
    parser.add_argument_group("folds").add_argument("--cv", type=int, metavar="N", help=what)


def _add_folds(parser: _Parser) -> None:
    add = parser.add_argument_group("folds").add_argument
    add("--cv", type=int, metavar="N", help="the number of stratified folds (default: 5)")
    add("--repeats", type=int, metavar="N", help="split the rows N times, for a steadier score (default: 1)")
    add("--n-permutations", type=int, metavar="N", help="shuffle the labels N times, for a p-value")
    add("--scoring", metavar="NAME", help="a scikit-learn score, such as accuracy (default: AUC or R²)")
    _add_pictures(add, "the held-out results")
    add = parser.add_argument_group("the decision").add_argument
    rules = "a probability, balanced, or a least rate as in sensitivity=0.9 or specificity=0.9"
    add("--threshold", type=threshold, metavar="RULE", help=f"when to name the positive class: {rules}")
    add(
        "--pos-label",
        metavar="LABEL",
        help="the positive class (default: 1 if the other is 0, else the rarer)",
    )


def _add_judging(parser: _Parser) -> None:
    add = parser.add_argument_group("evaluation").add_argument
    add("--estimator", choices=ESTIMATORS, help="judge by this kind of model (default: nbfast's own)")
    add("--json", action="store_true", dest="as_json", help="print the evaluation as JSON, and nothing else")


def _add_design(parser: _Parser) -> None:
    add = parser.add_argument_group("the experiment (LIST is separated by commas)").add_argument
    add("--output", metavar="FOLDER", required=True, help="for the tables, the plots, and the finished cells")
    add("--force", action="store_true", help=_FORCE)
    for flag, what in (
        ("--sets", "the files, without their suffixes (default: all)"),
        ("--methods", "algorithms, such as auc,dependency,fuzzy_dependency,soft (default: six)"),
        ("--judges", "some of 3-NN,CART,SVM,neighborhood (default: all)"),
    ):
        add(flag, type=lambda text: text.split(","), metavar="LIST", help=what)
    for flag, kind in (("--radius", radii), ("--relative-radius", radii), ("--n-neighbors", counts)):
        add(flag, type=kind, metavar="LIST", help="of the radius methods; several are swept")
    add("--cv", type=int, metavar="N", help="the number of stratified folds (default: 5)")
    add("--scoring", metavar="NAME", help="a scikit-learn score (default: accuracy)")
    add("--groups", metavar="COLUMN", help="rows that agree here share a fold")
    add("--random-state", type=seed, metavar="N", help="the seed that shuffles the rows (default: 0)")
    add("--n-jobs", type=int, metavar="N", help=f"processes; -1 is every core {_default('n_jobs')}")


def radii(text: str, kind: type = float) -> Any:
    return list(map(kind, text.split(","))) if "," in text else kind(text)


def counts(text: str) -> Any:
    return radii(text, int)


def _add_model(parser: _Parser) -> None:
    add = parser.add_argument
    add("--model", metavar="PATH", required=True, help="the model's file; it holds training rows")


def _add_predictions(parser: _Parser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--output", metavar="PATH", help="write .csv, .tsv or .xlsx (default: CSV on standard output)")
    add("--force", action="store_true", help=_FORCE)
    add("--target", metavar="COLUMN", help="the labels to score the model by (default: the column of fit)")
    share = "the share of rows that the prediction interval should hold"
    add("--interval", type=float, metavar="P", help=f"{share} (default: 0.9)")
    add(
        "--groups",
        metavar="COLUMN",
        help="rows that agree here count as one for the scores (default: as in fit)",
    )
    add("--report", metavar="PATH", help="write a page with the scores and their plots: .html")
    add("--explain", action="store_true", help="add each row's three main reasons to the output")
    add("--keep", metavar="COLUMNS", action="append", help="copy these, such as ids, to the output")
    add("--n-jobs", type=int, metavar="N", help=f"threads; -1 is every core {_default('n_jobs')}")


def _add_rows(parser: _Parser) -> None:
    add = parser.add_argument_group(
        "rows (for the soft method; folds heed groups, order and seed)"
    ).add_argument
    add("--groups", metavar="COLUMN", help="rows that agree here share a fold, and never vote for each other")
    _add_order(add)
    add("--weights", metavar="COLUMN", help="each row's weight")
    add("--class-weight", type=class_weight, metavar="WEIGHTS", help="balanced, or as in ill=3,well=1")
    add("--max-rows", type=int, metavar="N", help=f"use a sample of so many (default: {DEFAULT_MAX_ROWS})")
    add("--random-state", type=seed, metavar="N", help="the seed that shuffles the rows (default: 0)")


def _add_order(add: Callable[..., object]) -> None:
    what = "the rows follow this column of times; alone, they follow the file (default: look for an order)"
    add("--order", nargs="?", const=True, metavar="COLUMN", help=what)
    add("--no-order", action="store_false", dest="order", help="the rows do not depend on their neighbors")


def class_weight(text: str) -> str | dict[str, float]:
    if text == "balanced":
        return text
    if "=" not in text:
        raise argparse.ArgumentTypeError(f"must be balanced, or as in ill=3,well=1, not {text}")
    pairs = (item.rpartition("=") for item in text.split(","))
    return {label.strip(): float(weight) for label, _, weight in pairs}


def threshold(text: str) -> float | str | dict[str, float]:
    rate, _, number = text.replace(">=", "=").rpartition("=")
    if rate.strip() not in ("", "sensitivity", "specificity"):
        raise argparse.ArgumentTypeError(f"takes a least sensitivity or specificity, not {rate}")
    return text if text == "balanced" else {rate.strip(): float(number)} if rate else float(number)


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"must be from 0 to {2**32 - 1}, not {text}")
    return int(text)


def _add_radius(parser: _Parser) -> None:
    group = parser.add_argument_group("neighborhoods (for --method radius)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--radius", type=float, metavar="R", help="one radius for all rows")
    reach = f"0 reaches its nearest row, 1 all (default: {DEFAULT_RELATIVE_RADIUS})"
    add("--relative-radius", type=float, metavar="W", help=f"each row's own: {reach}")
    add("--n-neighbors", type=int, metavar="K", help="each row's K nearest, and those that tie with the last")
    add = group.add_argument
    add("--metric", choices=METRICS, help=f"the distance {_default('metric')}")
    scales = [scale or "none" for scale in SCALES]
    add("--scale", choices=scales, help=f"for numeric columns {_default('scale')}")


def _add_search(parser: _Parser) -> None:
    add = parser.add_argument_group("search").add_argument
    add("--method", choices=METHODS, help="radius is the paper's (default: soft, unless a flag needs radius)")
    add("--n-features-to-select", type=int, metavar="N", help="select exactly N columns")
    add("--max-features", type=int, metavar="N", help="select at most N columns")
    add("--fixed-features", metavar="COLUMNS", action="append", help="always select these; repeatable")
    add("--feature-groups", metavar="COLUMNS", action="append", help="select these together; once a group")
    add("--n-jobs", type=int, metavar="N", help=f"threads; -1 is every core {_default('n_jobs')}")


def _add_paper_search(parser: _Parser) -> None:
    add = parser.add_argument_group("the search of --method radius").add_argument
    criteria = [*CRITERIA, *SOFT_CRITERIA]
    add("--criterion", choices=criteria, metavar="NAME", help=f"{', '.join(CRITERIA)} (default: auc)")
    add("--beta", type=float, metavar="B", help=f"the precision of --criterion dependency {_default('beta')}")
    add("--on-empty", choices=ON_EMPTY, help=f"for a row with no neighbor {_default('on_empty')}")
    add("--stop", choices=STOPS, help=f"when no step gains, or on matching all columns {_default('stop')}")
    add("--tol", type=float, metavar="T", help=f"the difference that --stop ignores {_default('tol')}")
    add("--direction", choices=DIRECTIONS, help=f"add or remove columns {_default('direction')}")
    add("--floating", action="store_true", help="undo earlier steps where that gains")
    add("--patience", type=int, metavar="N", help=f"try N more steps that do not gain {_default('patience')}")
    add("--prune", action="store_true", help="remove redundant columns after a forward search")


def _add_reading(parser: _Parser) -> None:
    add = parser.add_argument_group("reading the file (each overrides what is inferred)").add_argument
    add(
        "--samples",
        metavar="FILE",
        help="a sample sheet, joined by id, or a CLS file: the target, groups and more",
    )
    add("--id", metavar="[COLUMN=]COLUMN", help="the ids that join them: the table's column, and the sheet's")
    add(
        "--missing",
        metavar="TEXT",
        action="append",
        help="another text that means a missing value; repeatable",
    )
    kept = "a far-off number, as in --not-missing=-200, is a measurement; repeatable"
    add("--not-missing", metavar="NUMBER", action="append", help=kept)
    add("--skip-unlabelled", action="store_true", help="leave out the rows that lack a target")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or gbk")
    add("--delimiter", metavar="MARK", help="one character, tab or space")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--header-rows", type=int, metavar="N", help="the names, and the rows of types or units under them")
    add("--skip-rows", type=int, metavar="N", help="lines to skip at the top")
    add("--skip-footer", type=int, metavar="N", help="lines to skip at the end")
    add("--transpose", action="store_true", help="turn a table whose samples lie in the columns")
    add("--sheet", help="a sheet's name, or its number from 1")
    add("--variable", metavar="NAME", help="the MATLAB matrix, or the layer of an .h5ad, or its raw")
