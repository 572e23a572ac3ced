"""Files in and out of the command: bytes -> table of cells -> typed columns -> dataset."""

from .dataset import Dataset, read_dataset
from .options import ReadOptions
from .writing import check_output, write_table, writing_whole

__all__ = ["Dataset", "ReadOptions", "check_output", "read_dataset", "write_table", "writing_whole"]
