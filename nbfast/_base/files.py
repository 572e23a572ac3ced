"""Writes a file whole or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FilePath = str | os.PathLike[str]
ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(BaseException):
    pass


@contextmanager
def _ending_late() -> Iterator[None]:
    """A signal that would end the process at once first unwinds the block."""

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise _Terminated

    is_main, received = threading.current_thread() is threading.main_thread(), list[int]()
    caught = [number for number in ENDINGS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, unwind)
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def writing_whole(path: FilePath, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    output = Path(os.path.realpath(path))  # Write through a link rather than replace it.
    draft = output.with_name(f".nbfast-{secrets.token_hex(8)}{Path(path).suffix}")
    with _ending_late():
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            if output.exists() and not private:
                shutil.copymode(output, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(output)
        except OSError as error:
            if error.errno and error.filename in (None, draft, str(draft)):  # The user knows of no draft.
                raise OSError(error.errno, error.strerror, os.fspath(path)) from error
            raise
        finally:
            with suppress(OSError):
                draft.unlink()
