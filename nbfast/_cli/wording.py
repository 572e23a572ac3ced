"""The library's messages in the command's terms: flags for options, the file's numbers for positions."""

from nbfast._base.messages import Column, Message, Option, Row, TableName
from nbfast._cli.files import Dataset
from nbfast._cli.files.new_rows import UnlabelledRows


def reword(part: object, dataset: Dataset | UnlabelledRows) -> str:
    match part:
        case BaseException(args=(Message() as message,)):
            return reword(message, dataset)
        case Message():
            return "".join(reword(inner, dataset) for inner in part.parts)
        case Option(name, value):
            flag = "--weights" if name == "sample_weight" else f"--{name.replace('_', '-')}"
            return flag if value is None or value is True else f"{flag} {part.shown}"
        case Column():
            return dataset.title(part.position)
        case Row():
            return dataset.place(part)
    return "the table" if isinstance(part, TableName) else str(part)
