"""Files in and out of the command: bytes -> table of cells -> typed columns -> dataset.

A format is a module that returns a `RawTable`, and a case in `formats.py`.
"""

from .dataset import Dataset, read_dataset
from .options import ReadOptions
from .writing import check_output, write_table

__all__ = ["Dataset", "ReadOptions", "check_output", "read_dataset", "write_table"]
