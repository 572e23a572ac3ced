"""Parquet."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from .raw_table import RawTable
from .source import check_bytes, check_cells, parsing
from .times import spelled_as_times

_CELL_BYTES = 24


def read_parquet(content: bytes) -> RawTable:
    with parsing("Parquet"):
        stored = pq.read_metadata(pa.BufferReader(content))
        groups = [stored.row_group(index) for index in range(stored.num_row_groups)]
        cells = sum(group.column(j).num_values for group in groups for j in range(group.num_columns))
    check_bytes(sum(group.total_byte_size for group in groups))
    check_cells(cells, memory=cells * _CELL_BYTES)
    with parsing("Parquet"):
        # As dictionaries, a long text that many rows share is held once.
        every = range(stored.num_columns)
        read = pq.ParquetFile(pa.BufferReader(content), read_dictionary=every).read()
        columns = list(map(_cells, read.columns))
        notes = read.schema.pandas_metadata or {"columns": [], "index_columns": []}
    coded = {entry.get("field_name") for entry in notes["columns"] if entry["pandas_type"] == "categorical"}
    fields = list(enumerate(read.schema))
    return RawTable(
        names=read.column_names,
        columns=columns,
        form=["Parquet"],
        row_numbers=range(1, read.num_rows + 1),
        categorical={j for j, field in fields if field.name in coded or _is_text(field.type, columns[j])},
        ignored={
            j for j, field in fields if field.name in notes["index_columns"] or pa.types.is_nested(field.type)
        },
    )


def _cells(column: Any) -> NDArray[Any]:
    # Whole numbers past 2**53, as ids may be, keep their digits as text.
    is_exact = pa.types.is_integer(column.type) and all(
        abs(end or 0) <= 2**53 for end in pc.min_max(column).as_py().values()
    )
    if is_exact or pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(), np.float64)
    if pa.types.is_dictionary(column.type):
        column = column.combine_chunks()
        texts = np.array([*map(_text, column.dictionary.to_pylist()), ""], object)
        return np.asarray(texts[column.indices.fill_null(-1).to_numpy()])
    return np.array([_text(value) for value in column.to_pylist()], object)


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)


def _is_text(kind: Any, cells: NDArray[Any]) -> bool:
    """A text column stays one, unless it holds times as a CSV file would."""
    return pa.types.is_dictionary(kind) and not spelled_as_times(list(set(cells) - {""}))
