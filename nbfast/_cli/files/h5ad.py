"""AnnData's .h5ad. Only one matrix, its names and `obs` are read, however much else the file holds."""

from typing import IO

import anndata.io
import h5py
import pyarrow as pa

from .options import ReadOptions
from .raw_table import USUALLY_MISSING, RawTable, abridge, name_for_ids
from .source import check_cells, parsing
from .typed import from_arrow

_CELL_BYTES = 32


def read_h5ad(file: IO[bytes], options: ReadOptions) -> RawTable:
    with parsing("h5ad"):
        stored = h5py.File(file)
    with stored:
        with parsing("h5ad"):
            places = {name: f"layers/{name}" for name in stored.get("layers", ())} | {
                "X": "X",
                "raw": "raw/X",
            }
            places = {name: place for name, place in places.items() if place in stored}
            has_frames = all(isinstance(stored.get(name), h5py.Group) for name in ("obs", "var"))
        if not has_frames:
            raise ValueError(
                "the file is no AnnData, or one from before 2020; open it in anndata and save it"
            )
        with parsing("h5ad"):
            obs = anndata.io.read_elem(stored["obs"])
            obs = obs.reset_index(names=name_for_ids(obs))
            sheet = from_arrow(pa.Table.from_pandas(obs, preserve_index=False), "h5ad")
        sheet.sheet, sheet.ids, sheet.missing = list(range(obs.shape[1])), 0, options.markers(USUALLY_MISSING)
        if options.is_sheet:
            return sheet
        if (name := options.variable or "X") not in places:
            choice = f"; choose with --variable, from {abridge(list(places))}" * bool(places)
            raise ValueError(f"the file has no matrix {name!r}{choice}")
        with parsing("h5ad"):
            element = stored[places[name]]
            n_filled = (element["data"] if isinstance(element, h5py.Group) else element).size
        check_cells(n_filled, memory=n_filled * _CELL_BYTES)
        with parsing("h5ad"):
            genes = anndata.io.read_elem(stored["raw/var" if places[name] == "raw/X" else "var"]).index
            matrix = anndata.io.read_elem(element)
            if matrix.shape != (len(obs), len(genes)) or matrix.dtype.kind not in "biuf":
                raise ValueError(f"{name} does not hold a real number for each row of obs and of var")
            if isinstance(element, h5py.Group):
                matrix.check_format()  # With damaged indices, SciPy would write out of bounds.
    table = RawTable.of_matrix(matrix, list(map(str, genes)), f"h5ad, matrix {name}")
    table.attach(sheet)
    return table
