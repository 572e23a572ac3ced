"""What a command writes beside its text: checked before the work, and then written all or none."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nbfast._base.files import writing_whole

from . import console, page
from . import report as wording
from .drawing import draw, pictures_of
from .files import Dataset, check_output, write_table
from .files.writing import TABLE_SUFFIXES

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
        model: Any = None,
        model_path: str = "",
    ) -> None:
        """`brief` is what the terminal gets, if not the `lines`. A model is saved too."""
        try:
            with self.drafts(
                f"{title} {dataset.target} in", dataset.facts(), dataset.warnings, lines, result, model
            ):
                if self.output is not None:
                    write_table(self.output, dataset, result.features)
                if model is not None:
                    model.save(model_path)
        finally:  # A full disk must not cost the result of a long search.
            shown = "\n".join(["", *(brief or lines)])
            console.say(wording.as_json(result, dataset) if self.as_json else shown)

    @contextmanager
    def drafts(
        self,
        title: str,
        facts: Mapping[str, str],
        warnings: Sequence[str],
        lines: Sequence[str],
        result: Any,
        model: Any = None,
    ) -> Iterator[None]:
        """The plot and the page, which stay drafts until the rest is written. The file ends the title."""
        with ExitStack() as stack:
            if self.plot is not None:
                drawn = draw(next(iter(pictures_of(result).values())), Path(self.plot).suffix[1:].lower())
                stack.enter_context(writing_whole(self.plot)).write_bytes(drawn)
            if self.report is not None:
                plots = {name: draw(picture, "png") for name, picture in pictures_of(result, model).items()}
                text = page.render(
                    f"{title} {Path(self.file).absolute().name}", facts, warnings, lines, plots
                )
                stack.enter_context(writing_whole(self.report)).write_text(text, "utf-8")
            yield


def refuse_same(output: str, model: str, flag: str) -> None:
    if Path(output).resolve() == Path(model).resolve():
        raise ValueError(f"{flag} {output!r} is the model's file")
