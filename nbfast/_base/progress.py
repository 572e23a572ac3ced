"""The progress bar, on standard error."""

from tqdm import tqdm

REDRAW_SECONDS = 0.1


class Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # or a thread would outlive the call

    def __init__(self) -> None:
        look = {"bar_format": "[{bar:24}] {percentage:3.0f}% {desc}", "ascii": "-#", "leave": False}
        size = {"ncols": 80, "nrows": 24}  # some terminals report none, and would get no bar
        super().__init__(**look, **size, mininterval=REDRAW_SECONDS, miniters=0)  # type: ignore[call-overload]
