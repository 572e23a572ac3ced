"""The library's messages in the command's terms: flags for options, the file's numbers for positions."""

import inspect
import re

from nbfast._files import Dataset
from nbfast._selection.select import select_features

_OPTIONS = "|".join([*inspect.getfullargspec(select_features).kwonlyargs, "cv", "random_state"])
_TERM = re.compile(
    rf"""
      column\ (?P<column>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")(?:\ of\ X)?
    | in\ row\ (?P<row>\d+)
    | \b(?P<option>{_OPTIONS})=(?:True|"(?P<word>\w+)"|(?P<number>[-+.\w]*\w))
    # Bare words such as radius are plain English, unless they open a message or stand in brackets.
    | (?:^|(?<=\()|\b(?=[a-z]+_))(?P<bare>{_OPTIONS})\b
    | \b(?P<table>X)\b
    """,
    re.VERBOSE,
)


def reword(message: str, dataset: Dataset) -> str:
    positions = {repr(name): j for j, name in enumerate(dataset.X.columns)}

    def translate(term: re.Match[str]) -> str:
        if term["column"] in positions:
            return dataset.title(positions[term["column"]])
        if term["row"]:
            return f"in {dataset.row_word} {dataset.row_numbers[int(term['row'])]}"
        if option := term["option"] or term["bare"]:
            return f"--{option.replace('_', '-')} {term['word'] or term['number'] or ''}".rstrip()
        return "the table" if term["table"] else term[0]

    return _TERM.sub(translate, message)
