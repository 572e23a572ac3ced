"""A sample of a table's rows, standardised, as the kernels' blocks."""

from collections.abc import Sequence

import numpy as np

from nbfast._base.arrays import aligned_empty
from nbfast._base.threads import Workers
from nbfast._data.table import Table
from nbfast._kernels.soft.block import PANEL_ROWS, Block, to_panels
from nbfast._soft.coordinates import Standardiser
from nbfast._soft.sampling import Sample

CELLS_AT_ONCE = 2**16  # they stay in the cache through the passes of standardising


def make_blocks(
    table: Table, columns: Sequence[int], sample: Sample, workers: Workers
) -> tuple[list[Block], Standardiser]:
    (n_blocks, n_rows), picked = sample.rows.shape, np.array(columns, np.intp)
    panels = aligned_empty((n_blocks, -(-n_rows // PANEL_ROWS), len(picked), PANEL_ROWS), np.float32)
    categorical, fitted = table.encoding.categorical[picked], np.empty((5, len(picked), 1))
    width = max(1, CELLS_AT_ONCE // sample.rows.size)

    def standardise(start: int, stop: int) -> None:
        for run in (slice(i * width, (i + 1) * width) for i in range(start, stop)):
            values = table.points.columns[picked[run, None], sample.rows.ravel()]
            standardiser = Standardiser.fit(values, categorical[run])
            fitted[:, run] = list(vars(standardiser).values())
            for i, coordinates in enumerate(np.hsplit(standardiser.apply(values), n_blocks)):
                panels[i, :, run] = to_panels(coordinates)

    workers.run(standardise, -(-len(picked) // width), 20 * width * sample.rows.size)
    labels = table.labels[sample.rows[0]]
    blocks = [
        Block.of(values, categorical, labels, table.n_classes, weights, groups)
        for values, weights, groups in zip(panels, sample.weights, sample.groups, strict=True)
    ]
    return blocks, Standardiser(*fitted)
