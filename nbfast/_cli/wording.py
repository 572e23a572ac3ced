"""The library's messages in the command's terms: flags for options, the file's numbers for positions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from nbfast._base.messages import Column, Message, Option, Remedy, Row, TableName
from nbfast._cli.files.raw_table import Source

from . import console

REMEDIES = {
    "subject": "give --groups {first}, or --drop {all} for select by radius; if it is a true predictor, "
    "give --categorical {all} or --fixed-features {all}",
    "numbers": "write them as plain numbers",
    "dates": "write them as in 2024-01-31",
}


def reword(part: object, dataset: Source) -> str:
    match part:
        case BaseException(args=(Message() as message,)):
            return reword(message, dataset)
        case Message():
            return "".join(reword(inner, dataset) for inner in part.parts)
        case Option(name, value):
            flag = "--weights" if name == "sample_weight" else f"--{name.replace('_', '-')}"
            flag = "--no-order" if value is False and name == "order" else flag
            return flag if value is None or isinstance(value, bool) else f"{flag} {part.shown}"
        case Column():
            return dataset.title(part.position)
        case Row():
            return dataset.table.place(part)
        case Remedy(kind, _, positions):
            numbers = [str(dataset.indices[j] + 1) for j in positions]
            return REMEDIES[kind].format(all=",".join(numbers), first="".join(numbers[:1]))
        case TableName("y") if dataset.target_index is not None:
            return f"the target, {dataset.table.title(dataset.target_index)},"
    return "the table" if isinstance(part, TableName) else str(part)


def warn_once(source: Source, text: str) -> None:
    """Once; and it is kept for the report."""
    if text not in source.table.warnings:
        source.table.warnings.append(text)
        console.warn(text)


@contextmanager
def in_terms_of(source: Source) -> Iterator[None]:
    """Put what the library has to say in the command's terms."""

    def show(message: Warning | str, *_: object, **__: object) -> None:
        warn_once(source, reword(message, source))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show
        try:
            yield
        except ValueError as error:
            raise ValueError(reword(error, source)) from error
        except MemoryError as error:
            raise MemoryError(reword(error, source)) from error
