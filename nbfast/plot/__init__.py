"""Plots of selections, votes and rough sets. Each draws on `ax`, or on a new figure, and returns the Axes."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as _error:
    if _error.name != "matplotlib":  # it is there but broken, which its own message explains better
        raise
    raise ModuleNotFoundError(
        'nbfast.plot needs matplotlib; in the nbfast source folder, run: pip install ".[plot]"',
        name="matplotlib",
    ) from None

from nbfast.plot._selection import radius_sweep, selection_path

__all__ = ["radius_sweep", "selection_path"]
