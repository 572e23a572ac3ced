"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

FilePath = str | os.PathLike[str]


@contextmanager
def writing_whole(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    output = Path(os.path.realpath(path))  # Write through a link rather than replace it.
    draft = output.with_name(f".nbfast-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        draft.touch(exist_ok=False)  # tempfile would make the output private, whatever the umask.
        if output.exists():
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
