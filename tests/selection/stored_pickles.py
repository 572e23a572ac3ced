"""Opens the fixtures of earlier releases."""

import pickle


def unpickle(path):
    return pickle.loads(path.read_bytes())


def assert_keeps(written, stored):
    """A selection is written in today's format, which has more keys."""
    if isinstance(stored, dict):
        for key in stored.keys() - {"format_version"}:
            assert_keeps(written[key], stored[key])
    elif isinstance(stored, list):
        for pair in zip(written, stored, strict=True):
            assert_keeps(*pair)
    else:
        assert written == stored
