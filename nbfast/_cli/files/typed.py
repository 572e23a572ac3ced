"""Parquet and Stata, whose columns have types."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nbfast._base.arrays import without

from . import source
from .raw_table import RawTable, as_text
from .source import check_bytes, check_cells, parsing
from .times import spelled_as_times

_CELL_BYTES = 24


def read_parquet(content: bytes) -> RawTable:
    with parsing("Parquet"):
        stored = pq.read_metadata(pa.BufferReader(content))
        groups = [stored.row_group(index) for index in range(stored.num_row_groups)]
        chunks = [(j, group.column(j)) for group in groups for j in range(group.num_columns)]
    check_bytes(sum(group.total_byte_size for group in groups))
    check_cells(cells := sum(chunk.num_values for _, chunk in chunks), memory=cells * _CELL_BYTES)
    with parsing("Parquet"):
        # As a dictionary, a long text that many rows share is held once. Deltas cannot be read as one.
        in_deltas = {j for j, chunk in chunks if "DELTA" in "".join(chunk.encodings)}
        shared = without(range(stored.num_columns), in_deltas)
        buffer = pa.BufferReader(content)
        file = pq.ParquetFile(buffer, read_dictionary=shared, coerce_int96_timestamp_unit="us")
        return from_arrow(file.read(), "Parquet")


def read_stata(content: bytes) -> RawTable:
    reader: Any
    with parsing("Stata"), pd.read_stata(io.BytesIO(content), iterator=True) as reader:
        most_rows = source.MAX_CELLS // len(reader.variable_labels()) + 1
        frame = reader.read(most_rows, convert_categoricals=False)
        label_sets = reader.value_labels()
        set_names = reader._lbllist  # Nothing public says which column has which set.
    check_cells(frame.size)
    table = from_arrow(pa.Table.from_pandas(frame, preserve_index=False), "Stata")
    for index, name in enumerate(set_names):
        labels = {float(code): label for code, label in label_sets.get(name, {}).items() if label}
        if labels and table.columns[index].dtype != object:
            table.value_labels[index] = labels
    return table


def from_arrow(read: Any, form: str) -> RawTable:
    notes, fields = read.schema.pandas_metadata or {"columns": [], "index_columns": []}, read.schema
    in_pandas = {entry.get("field_name"): entry for entry in notes["columns"]}
    columns, categorical = list[NDArray[Any]](), set[int]()
    for j, (field, column) in enumerate(zip(fields, read.columns, strict=True)):
        entry = in_pandas.get(field.name, {"numpy_type": "", "pandas_type": ""})
        if entry["numpy_type"].startswith("period"):  # It is stored as a count of periods.
            counts = column.cast(pa.int64()).fill_null(-(2**63)).to_numpy()
            column = pa.array(pd.arrays.PeriodArray(counts, entry["numpy_type"]).to_timestamp())
        columns.append(cells := _cells(column))
        # A text column stays one, unless it holds times as a CSV file would.
        is_text = re.match("dictionary|(large_)?(string|binary)", str(field.type))
        if entry["pandas_type"] == "categorical" or (
            is_text and not spelled_as_times(list(set(cells) - {""}))
        ):
            categorical.add(j)
    ignored = {j for j, one in enumerate(fields) if one.name in notes["index_columns"] or one.type.num_fields}
    rows = range(1, read.num_rows + 1)
    return RawTable(read.column_names, columns, [form], rows, categorical=categorical, ignored=ignored)


def _cells(column: Any) -> NDArray[Any]:
    # Whole numbers past 2**53, as ids may be, keep their digits as text.
    is_exact = pa.types.is_integer(column.type) and all(
        abs(end or 0) <= 2**53 for end in pc.min_max(column).as_py().values()
    )
    if is_exact or pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(), np.float64 if is_exact else None)
    if pa.types.is_dictionary(column.type):
        column = column.combine_chunks()
        texts = np.array([*map(_text, column.dictionary.to_pylist()), ""], object)
        return np.asarray(texts[column.indices.fill_null(-1).to_numpy()])
    return np.array([_text(value) for value in column.to_pylist()], object)


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else as_text(value)
