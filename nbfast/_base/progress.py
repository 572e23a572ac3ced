"""Progress reporters: a silent one, and a one-line bar on standard error."""

import math
import sys
import time

WIDTH = 24
REDRAW_SECONDS = 0.1


class Progress:
    """Hears how far a search has come, and says nothing."""

    def begin(self, label: str, total: float) -> None: ...

    def advance(self, units: float) -> None: ...

    def close(self) -> None: ...


SILENT = Progress()


class ProgressBar(Progress):
    def __init__(self) -> None:
        self.label = ""
        self.done, self.total = 0.0, 1.0
        self.drawn_at = -math.inf
        self.longest = 0

    def begin(self, label: str, total: float) -> None:
        self.label, self.done, self.total = label, 0.0, total
        self._draw()

    def advance(self, units: float) -> None:
        self.done += units
        if time.monotonic() - self.drawn_at >= REDRAW_SECONDS:
            self._draw()

    def close(self) -> None:
        self._write("")
        sys.stderr.write("\r")
        sys.stderr.flush()

    def _draw(self) -> None:
        share = min(self.done / self.total, 1)
        self._write(f"[{'#' * round(share * WIDTH):-<{WIDTH}}] {share:4.0%} {self.label}")
        self.drawn_at = time.monotonic()

    def _write(self, line: str) -> None:
        self.longest = max(self.longest, len(line))
        sys.stderr.write("\r" + line.ljust(self.longest))
        sys.stderr.flush()
