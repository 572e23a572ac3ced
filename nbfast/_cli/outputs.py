"""What a command writes beside its text: checked before the work, and then written all or none."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import nbfast
from nbfast._base.files import writing_whole

from . import console, page
from . import report as wording
from .drawing import draw
from .files import Dataset, check_output, write_table
from .files.writing import TABLE_SUFFIXES

PLOTS = {
    "Selection": "The score as each column is added",
    "Relevance": "The q-values of the surest columns",
    "Evaluation": "The held-out predictions, and how often each column was chosen",
}
CURVE = "The held-out score at each size"
SUFFIXES = {"plot": (".png", ".svg", ".pdf"), "report": (".html", ".htm"), "output": TABLE_SUFFIXES}


@dataclass(frozen=True)
class Outputs:
    file: str  # the input
    samples: str | None = None  # and its sample sheet
    as_json: bool = False
    plot: str | None = None
    report: str | None = None
    output: str | None = None  # the reduced table
    force: bool = False

    @classmethod
    def take(cls, file: str, flags: dict[str, Any]) -> Self:
        """Its flags are removed from the others."""
        own = cls.__dataclass_fields__.keys() & flags.keys() - {"samples"}
        return cls(file, flags.get("samples"), **{name: flags.pop(name) for name in own})

    def __post_init__(self) -> None:
        for name, suffixes in SUFFIXES.items():
            if (path := getattr(self, name)) is not None:
                check_output(
                    path, self.file, self.samples, suffixes=suffixes, flag=f"--{name}", force=self.force
                )

    def tell(self, text: str) -> None:
        """Of anything but the result."""
        (console.note if self.as_json else console.say)(text)

    def show(
        self,
        title: str,
        dataset: Dataset,
        lines: Sequence[str],
        result: Any,
        brief: Sequence[str] = (),
        save: Callable[[], object] | None = None,
    ) -> None:
        """The plot and the page stay drafts until the table is written, and `save` has written the rest.

        `brief` is what the terminal gets, if not the `lines`.
        """
        try:
            with ExitStack() as stack:
                if self.plot is not None:
                    drawn = draw(result, Path(self.plot).suffix[1:].lower())
                    stack.enter_context(writing_whole(self.plot)).write_bytes(drawn)
                if self.report is not None:
                    results = result, *_path_of(result)
                    plots = {PLOTS[type(one).__name__]: draw(one, "png") for one in results}
                    if getattr(selection := results[-1], "curve", ()):
                        plots[CURVE] = draw(selection, "png", nbfast.plot.curve)
                    heading = f"{title} {dataset.target} in {Path(self.file).absolute().name}"
                    text = page.render(heading, dataset.facts(), dataset.warnings, lines, plots)
                    stack.enter_context(writing_whole(self.report)).write_text(text, "utf-8")
                if self.output is not None:
                    write_table(self.output, dataset, result.features)
                if save:
                    save()
        finally:  # A full disk must not cost the result of a long search.
            shown = "\n".join(["", *(brief or lines)])
            console.say(wording.as_json(result, dataset) if self.as_json else shown)


def _path_of(result: Any) -> list[Any]:
    """An evaluation's subset, without the less exact held-out score of the rows that chose its size."""
    return [replace(result.selection, held_out_score=None)] if hasattr(result, "selection") else []
